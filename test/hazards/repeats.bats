#!/usr/bin/env bats
# A call that a habit takes is recorded just as it would be otherwise. MPI= picks the MPI.

load ../common

# Everything in a profile that does not depend on time. The key of a superstep's event is a time.
counts() {
    jq -S 'def rows(name): .data.tables[name] as $t | [$t.rows[] | [$t.columns, .] | transpose | map({(.[0]): .[1]}) | add];
        def timeless(name): [rows(name)[] | with_entries(select(.key | test("_ns$|^bytes_(over|under)$|^buffer$") | not))] | sort;
        {sites: timeless("sites"), sizes: timeless("sizes"), traffic: timeless("traffic"), links: timeless("links"),
         events: (if rows("run")[0].stored_level > 0 then "thinned"
            else timeless("events") | map(if .flags == 513 then del(.key) else . end) | sort end)}' "$1"
}

# same_without_habits RANKS CASE SHARE: habits take that share of the calls at least. A user's object turns them off.
same_without_habits() {
    PDIAG_OBJECTS='side = rank' profile "$1" "$PROGRAMS/repeats.$MPI" "$2"
    mv p.json without.json
    expect without.json 'rows("run")[0].habit_calls == 0'
    undisturbed "$LAUNCH" "$MPI" "$1" "$PROGRAMS/repeats.$MPI" "$2"
    diff <(counts without.json) <(counts p.json)
    expect p.json "rows(\"run\")[0].habit_calls > $3 * ([.mpi_calls[].count] | add)"
    [ "$2" = many_places ] || expect p.json 'rows("run")[0].stored_level == 0'
    layers_add_up p.json
}

@test "habits follow sizes, tags, peers, types, roots and regions" {
    same_without_habits 2 changing_arguments 0.8
    expect p.json '.mpi_calls.MPI_Send | .count == 3000 and .bytes_sent == 2 * (4 * (44850 + 300 + 15150 + 300) + 3600)'
    expect p.json '[rows("traffic")[].tag] | unique == [-1, 0, 5, 6]'
    expect p.json 'all(rows("links")[] | select(.region != 0); .sends == 450 and .turns == 899 and .leads == 450 and .opens == 1)'
}

@test "habits do not outlive a communicator or a derived type" {
    same_without_habits 2 reused_handles 0.7
    expect p.json '[rows("links")[].sends] == [900, 900, 900, 900]'
}

@test "habits and wildcards, null peers, cancelled receives, errors and handlers that jump out" {
    same_without_habits 2 exceptions 0.4
}

@test "more habits than fit" {
    same_without_habits 1 many_places 0.2
}

@test "threads that take each other's request handles lose no message" {
    undisturbed "$LAUNCH" "$MPI" 1 --bind-to none "$PROGRAMS/repeats.$MPI" threads
    expect p.json 'rows("links") | map([.sends, .receives, .bytes_out, .bytes_in]) == [[80000, 80000, 800000, 800000]]'
}
