#!/usr/bin/env bats
# Each planted fault is the top finding, with the right culprit and line; in its twin it is gone.
# cases.txt has the rows. COMPILER= picks gcc or clang for the OpenMP ones, and MPI= the MPI.

load ../common

diagnosed() {
    local program=$1 name=$2 toolchain=$MPI ranks id culprit pattern lines
    [ "$program" != threads ] || toolchain=${COMPILER:-gcc}
    read -r _ _ _ ranks _ id culprit _ pattern _ < <(grep -E "^$name +$program " "$ROOT/test/gallery/cases.txt")
    [ "$toolchain" != mpich ] || [ "$ranks" -le "$(nproc)" ] || skip "MPICH spins, so it needs a core for each rank"
    "$ROOT/test/gallery/run" "$program" "$name" "$toolchain" fault fault.json
    "$ROOT/test/gallery/run" "$program" "$name" "$toolchain" fixed fixed.json
    expect fault.json "top.id == \"$id\""
    [ "$culprit" = - ] || expect fault.json "top.ranks[0] == $culprit"
    [ "$pattern" = - ] || expect fault.json "(.pattern | tostring) == \"$pattern\""
    for place in where cause; do
        lines=$(marked_lines "gallery/$program.c" "$place: $name")
        [ "$lines" = "[]" ] || expect fault.json "top.$place | (.file | endswith(\"/$program.c\")) and (.line | IN(${lines}[]))"
    done
    expect fixed.json "gain(\"$id\") < $(jq '.findings[0].gain_s' fault.json) / 5"
    layers_add_up fault.json
    expect fault.json '.core_seconds.other / .run.threads - .run.own_cost_s < 0.02 * .run.wall_s'
}

@test "ranks: imbalance" { diagnosed ranks imbalance; }
@test "ranks: moving_imbalance" { diagnosed ranks moving_imbalance; }
@test "ranks: late_sender" { diagnosed ranks late_sender; }
@test "ranks: late_receiver" { diagnosed ranks late_receiver; }
@test "ranks: serialisation" { diagnosed ranks serialisation; }
@test "ranks: turns_of_four" { diagnosed ranks turns_of_four; }
@test "ranks: turns_at_barriers" { diagnosed ranks turns_at_barriers; }
@test "ranks: small_messages" { diagnosed ranks small_messages; }
@test "ranks: bandwidth" { diagnosed ranks bandwidth; }
@test "ranks: uneven_traffic" { diagnosed ranks uneven_traffic; }
@test "ranks: io" { diagnosed ranks io; }
@test "ranks: file_output" { diagnosed ranks file_output; }
@test "ranks: polling" { diagnosed ranks polling; }
@test "ranks: one_stretch" { diagnosed ranks one_stretch; }
@test "ranks: one_long_wait" { diagnosed ranks one_long_wait; }
@test "ranks: every_16th" { diagnosed ranks every_16th; }
@test "threads: imbalance" { diagnosed threads imbalance; }
@test "threads: serial" { diagnosed threads serial; }
@test "threads: single" { diagnosed threads single; }
@test "threads: lock_contention" { diagnosed threads lock_contention; }
@test "threads: fork_join" { diagnosed threads fork_join; }
@test "threads: small_tasks" { diagnosed threads small_tasks; }
@test "threads: scheduling" { diagnosed threads scheduling; }
@test "threads: chunks" { diagnosed threads chunks; }
@test "threads: shared_core" { diagnosed threads shared_core; }
@test "threads: oversubscribed" { diagnosed threads oversubscribed; }
@test "threads: task_split" { diagnosed threads task_split; }
@test "threads: task_merge" { diagnosed threads task_merge; }
@test "threads: task_uneven" { diagnosed threads task_uneven; }
@test "hybrid: idle_during_mpi" { diagnosed hybrid idle_during_mpi; }
@test "hybrid: slow_rank" { diagnosed hybrid slow_rank; }
@test "master_worker: saturated" { diagnosed master_worker saturated; }
@test "master_worker: fine_grain" { diagnosed master_worker fine_grain; }
@test "master_worker: last_task" { diagnosed master_worker last_task; }
@test "master_worker: serial_phase" { diagnosed master_worker serial_phase; }
@test "tree: bad_pivot" { diagnosed tree bad_pivot; }
@test "tree: quicksort" { diagnosed tree quicksort; }
@test "tree: mergesort" { diagnosed tree mergesort; }
@test "tree: data_movement" { diagnosed tree data_movement; }
@test "wavefront: pipeline_fill" { diagnosed wavefront pipeline_fill; }
@test "wavefront: direction_change" { diagnosed wavefront direction_change; }
@test "wavefront: handshake" { diagnosed wavefront handshake; }
@test "wavefront: small_blocks" { diagnosed wavefront small_blocks; }
@test "halo: uneven_partition" { diagnosed halo uneven_partition; }
@test "halo: rotating" { diagnosed halo rotating; }
@test "halo: surface_to_volume" { diagnosed halo surface_to_volume; }
@test "halo: serialised_exchange" { diagnosed halo serialised_exchange; }
@test "halo: drifting_load" { diagnosed halo drifting_load; }
@test "halo: regrid_cost" { diagnosed halo regrid_cost; }
