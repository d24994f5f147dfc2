/* The generated wrappers, and the back end's way in. */
#include "lib/front/parts.h"
#include "pmpi/lifecycle.h"
#include "pmpi/notes.h"

#include "mpi_wrappers.h"

struct request_slot request_slots[REQUEST_SETS][REQUEST_WAYS];

bool pdiag_mpi_attach(void *(*find)(const char *name), void *const *next, void **wrappers) {
    memcpy(next_functions, next, sizeof next_functions);
    memcpy(wrappers, wrapper_functions, sizeof wrapper_functions);
    return abi_resolve(find);
}

static int do_nothing(const void *buffer, int count, MPI_Datatype type, int dest, int tag,
                      MPI_Comm comm) {
    (void)buffer, (void)count, (void)type, (void)dest, (void)tag, (void)comm;
    return MPI_SUCCESS;
}

double measure_call_cost_ns(void) {
    enum { CALLS = 32, TRIES = 6 };
    size_t send = 0;
    while (wrapper_functions[send] != (void *)wrap_MPI_Send)
        send++;
    void *real = next_functions[send];
    __typeof__(&wrap_MPI_Send) volatile wrapper = wrap_MPI_Send;
    next_functions[send] = (void *)do_nothing;
    int64_t quickest = INT64_MAX;
    for (int try = 0; try < TRIES; try++) {
        int64_t started = pdiag_host_ns();
        for (int i = 0; i < CALLS; i++)
            wrapper(&send, 1, MPI_BYTE, world.rank, 0, MPI_COMM_WORLD);
        quickest = least(quickest, pdiag_host_ns() - started);
    }
    message_key(world.rank, true, 0, 0, -CALLS * TRIES);
    next_functions[send] = real;
    return (double)quickest / CALLS;
}
