/* Unusual but legal arguments to MPI, on four ranks. */
#include <mpi.h>

#include "test/hazards/hazard.h"
#include <errno.h>
#include <sys/mman.h>

/* Reading through this would crash. */
static int *volatile rubbish = (int *)8;
static int data[64], result[64];
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;

NAMED void ignored(void) {
    int counts[] = {1, 2, 3, 4}, starts[] = {0, 1, 3, 6}, ones[] = {1, 1, 1, 1},
        places[] = {0, 1, 2, 3};
    if (rank == 0) {
        MPI_Gatherv(MPI_IN_PLACE, -7, MPI_DATATYPE_NULL, result, counts, starts, MPI_INT, 0, WORLD);
        MPI_Scatterv(data, counts, starts, MPI_INT, MPI_IN_PLACE, -7, MPI_DATATYPE_NULL, 0, WORLD);
    } else {
        MPI_Gatherv(data, rank + 1, MPI_INT, NULL, rubbish, rubbish, MPI_DATATYPE_NULL, 0, WORLD);
        MPI_Scatterv(NULL, rubbish, rubbish, MPI_DATATYPE_NULL, result, rank + 1, MPI_INT, 0,
                     WORLD);
    }
    result[rank] = rank;
    MPI_Allgather(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, result, 1, MPI_INT, WORLD);
    CHECK(result[3] == 3);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, result, ones, places, MPI_INT,
                  WORLD);
    MPI_Send(data, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD);
}

NAMED void collectives(void) {
    MPI_Request requests[2];
    MPI_Comm line;
    MPI_Bcast(data, 5, MPI_INT, 1, WORLD);
    MPI_Reduce(data, result, 3, MPI_INT, MPI_SUM, 2, WORLD);
    MPI_Alltoall(data, 2, MPI_INT, result, 2, MPI_INT, WORLD);
    MPI_Reduce_scatter_block(data, result, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Iallreduce(data, result, 4, MPI_INT, MPI_SUM, WORLD, &requests[0]);
    MPI_Ibarrier(WORLD, &requests[1]);
    MPI_Waitall(2, requests, no_statuses);
    MPI_Cart_create(WORLD, 1, &ranks, (int[]){0}, 0, &line);
    MPI_Neighbor_alltoall(data, 1, MPI_INT, result, 1, MPI_INT, line);
    MPI_Comm_free(&line);
}

/* Three GiB of untouched pages, in one element. */
NAMED void huge(void) {
    MPI_Datatype mebibyte, whole;
    MPI_Type_contiguous(1 << 20, MPI_BYTE, &mebibyte);
    MPI_Type_contiguous(3072, mebibyte, &whole);
    MPI_Type_commit(&whole);
    void *pages =
        mmap(NULL, (size_t)3 << 30, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    MPI_Bcast(pages, 1, whole, 0, MPI_COMM_SELF);
#if MPI_VERSION >= 4
    MPI_Bcast_c(pages, (MPI_Count)3 << 30, MPI_BYTE, 0, MPI_COMM_SELF);
#endif
    MPI_Type_free(&whole);
    MPI_Type_free(&mebibyte);
}

NAMED void reversed_ring(void) {
    MPI_Comm reversed;
    MPI_Request request;
    int own;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_rank(reversed, &own);
    MPI_Irecv(result, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &request);
    MPI_Send(&rank, 1, MPI_INT, (own + 1) % ranks, 7, reversed);
    MPI_Comm_free(&reversed); /* the receive outlives it */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(result[0] == (rank + 1) % ranks);
}

NAMED void intercommunicator(void) {
    MPI_Comm half, both;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 0, &both);
    int root = rank % 2 ? 0 : rank ? MPI_PROC_NULL : MPI_ROOT;
    data[0] = rank ? 0 : 42;
    MPI_Bcast(data, 1, MPI_INT, root, both);
    CHECK(rank == 2 || data[0] == 42);
    MPI_Gather(data, 2, MPI_INT, result, 2, MPI_INT, root, both);
    MPI_Sendrecv(&rank, 1, MPI_INT, rank / 2, 0, result, 1, MPI_INT, rank / 2, 0, both,
                 MPI_STATUS_IGNORE);
    CHECK(result[0] == (rank ^ 1));
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

NAMED void file(void) {
    MPI_File handle;
    MPI_File_open(WORLD, "hazard.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &handle);
    MPI_File_write_at_all(handle, (MPI_Offset)rank * 40, data, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&handle);
}

NAMED void one_sided(void) {
    MPI_Win window;
    int *base;
    MPI_Win_allocate(sizeof data, sizeof *data, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK(base[0] == (rank + ranks - 1) % ranks);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, result, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP,
                       window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

NAMED void requests(void) {
    MPI_Request list[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status status;
    MPI_Message message;
    int flag, index, indices[3];
    MPI_Waitany(3, list, &index, &status);
    MPI_Testsome(3, list, &flag, indices, no_statuses);
    CHECK(index == MPI_UNDEFINED && flag == MPI_UNDEFINED);
    MPI_Irecv(result, 1, MPI_INT, rank ^ 1, 1, WORLD, &list[0]);
    MPI_Cancel(&list[0]);
    MPI_Wait(&list[0], &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
    MPI_Barrier(WORLD);
    MPI_Send_init(data, 2, MPI_INT, rank ^ 1, 1, WORLD, &list[0]);
    MPI_Recv_init(result, 8, MPI_INT, rank ^ 1, 1, WORLD, &list[1]);
    for (int i = 0; i < 10; i++) {
        MPI_Startall(2, list);
        MPI_Waitall(3, list, no_statuses);
        MPI_Wait(&list[1], MPI_STATUS_IGNORE); /* inactive */
    }
    MPI_Request_free(&list[0]);
    MPI_Request_free(&list[1]);
    for (int i = 0; i < 3; i++)
        MPI_Isend(data, 1, MPI_INT, rank ^ 1, 2, WORLD, &list[i]); /* these may share one handle */
    MPI_Request_free(&list[2]);
    MPI_Recv(result, 1, MPI_INT, rank ^ 1, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Probe(MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(result, 1, MPI_INT, rank ^ 1, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(rank ^ 1, 2, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(result, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Waitall(3, list, no_statuses);
}

static void print_class(int error) {
    int class;
    MPI_Error_class(error, &class);
    printf("error class %d\n", class);
}

NAMED void errors(void) {
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(WORLD, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    print_class(MPI_Send(data, 1, MPI_INT, 99, 0, WORLD));
    print_class(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    print_class(MPI_Barrier(MPI_COMM_NULL));
    print_class(MPI_Waitall(-1, NULL, no_statuses));
    errno = EDOM;
    MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    CHECK(errno == EDOM);
}

/* The same stack pointer is reached along different paths, through frames of varying size. */
NAMED void innermost(int length) {
    volatile char padding[length];
    padding[0] = 0;
    MPI_Barrier(MPI_COMM_SELF);
    CHECK(!padding[0]);
}

#define CALLER(name, times) \
    NAMED void name(int length) { \
        volatile char padding[length]; \
        padding[0] = 0; \
        for (int i = 0; i < (times) + padding[0]; i++) \
            innermost(1024 - length); \
    }
CALLER(left, 1)
CALLER(right, 2)

NAMED void varying_frames(void) {
    for (int length = 16; length < 1024; length += 32) {
        left(length);
        right(1024 - length);
    }
}

HAZARDS(start_mpi(MPI_THREAD_SINGLE), MPI_Finalize(), CASE(ignored), CASE(collectives), CASE(huge),
        CASE(reversed_ring), CASE(intercommunicator), CASE(file), CASE(one_sided), CASE(requests),
        CASE(errors), CASE(varying_frames))
