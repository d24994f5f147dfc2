/* Makes sends slow by sleeping, so that eight ranks on two cores behave as on a real network. It is
 * a PMPI layer like any other tool's, below pdiag's. */
#include <mpi.h>

#include "test/gallery/gallery.h"

static double latency, per_mib;

void slow_network(double latency_ms, double ms_per_mib) {
    latency = latency_ms;
    per_mib = ms_per_mib;
}

static void travel(int count, MPI_Datatype type, int dest) {
    int size;
    if (dest == MPI_PROC_NULL || (!latency && !per_mib))
        return;
    PMPI_Type_size(type, &size);
    nap(latency + per_mib * count * size / (1 << 20));
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
    travel(count, type, dest);
    return PMPI_Send(buffer, count, type, dest, tag, comm);
}
