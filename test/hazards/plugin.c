/* A library that is loaded and unloaded. It also clashes with the names of pdiag's own libraries.
 */
#include <mpi.h>
#include <stdlib.h>

int plugin_barrier(void) {
    return MPI_Barrier(MPI_COMM_WORLD) + 1;
}

void json_object(void) {
    abort();
}

void json_object_get(void) {
    abort();
}

void dwfl_begin(void) {
    abort();
}

void PAPI_library_init(void) {
    abort();
}
