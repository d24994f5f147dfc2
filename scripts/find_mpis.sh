#!/bin/sh
# Prints "abi:wrapper" for the first compiler wrapper of each ABI among the arguments, or among the
# usual names if there are none.
[ $# -gt 0 ] || set -- mpicc mpicc.openmpi mpicc.mpich
seen=
for wrapper; do
    includes=$("$wrapper" -show 2>/dev/null | tr ' ' '\n' | grep '^-I')
    # shellcheck disable=SC2086 # one word for each -I flag
    macros=$(echo '#include <mpi.h>' | cc $includes -dM -E - 2>/dev/null)
    case $macros in
    *"define OPEN_MPI "*) abi=openmpi ;;
    *"define MPICH_VERSION "*) abi=mpich ;;
    *) continue ;;
    esac
    case $seen in *$abi*) continue ;; esac
    seen="$seen $abi"
    echo "$abi:$wrapper"
done
