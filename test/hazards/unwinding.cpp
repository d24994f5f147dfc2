// C++: an error handler throws through the wrapper, destructors must run, and names are demangled.
#include <mpi.h>

#include <cstdio>
#include <unistd.h>

namespace physics {
struct Guard {
    ~Guard() {
        std::puts("destroyed");
    }
};

template <class Number> struct Solver {
    __attribute__((noinline)) Number operator()(Number value) const {
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        return value;
    }
};
} // namespace physics

static void raise_error(MPI_Comm *, int *error, ...) {
    throw *error;
}

int main(int count, char **arguments) {
    MPI_Errhandler handler;
    int rank;
    MPI_Init(&count, &arguments);
    static char buffer[BUFSIZ];
    std::setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_errhandler(raise_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        physics::Guard guard;
        MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    } catch (int) {
        std::puts("caught");
    }
    usleep(rank ? 300000 : 0);
    std::printf("%d\n", physics::Solver<int>()(1));
    MPI_Finalize();
}
