/* Jobs that never reach MPI_Finalize, and long ones that must not grow. */
#include <mpi.h>

#include "test/hazards/hazard.h"
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static int value;

NAMED void deadlock(void) {
    MPI_Barrier(WORLD);
    MPI_Recv(&value, 1, MPI_INT, !rank, 0, WORLD, MPI_STATUS_IGNORE); // where: deadlock
}

/* Rank 0 is stuck in a wait and rank 1 in a receive, each of which has succeeded many times. */
NAMED void late_deadlock(void) {
    for (int i = 0;; i++) {
        MPI_Request request;
        if (i < 50)
            MPI_Send(&i, 1, MPI_INT, !rank, 0, WORLD);
        if (rank) {
            MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        } else {
            MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
    }
}

NAMED void mismatch(void) {
    MPI_Request request;
    if (rank == 0) {
        MPI_Barrier(WORLD);
        return;
    }
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

NAMED void merely_slow(void) {
    if (rank == 1)
        sleep(100);
    MPI_Barrier(WORLD);
}

NAMED void aborts(void) {
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Abort(WORLD, 7);
    MPI_Barrier(WORLD);
}

NAMED void exits(void) {
    MPI_Barrier(WORLD);
    exit(4);
}

static void on_term(int number) {
    value = number;
}

NAMED void own_handler(void) {
    CHECK(signal(SIGTERM, on_term) == SIG_DFL);
    raise(SIGTERM);
    CHECK(value == SIGTERM);
    MPI_Barrier(WORLD);
}

static void leave_at_once(int number) {
    _exit(number == SIGTERM ? 6 : 1);
}

NAMED void handler_exits(void) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = leave_at_once}, NULL);
    raise(SIGTERM);
}

static long resident_kib(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10) * (getpagesize() / 1024);
}

/* Repeats a step as often as the second argument says, and prints the growth after the first tenth.
 */
static void soak(void (*step)(long)) {
    long count = strtol(arguments[2], NULL, 10), early_kib = 0;
    for (long i = 0; i < count; i++) {
        step(i);
        early_kib = i == count / 10 ? resident_kib() : early_kib;
    }
    printf("grew %ld KiB\n", resident_kib() - early_kib);
}

static void swap_with_new_tag(long i) {
    int tag = (int)(i % 200000000), received;
    MPI_Sendrecv(&value, 1, MPI_INT, ranks - 1 - rank, tag, &received, 1, MPI_INT, ranks - 1 - rank,
                 tag, WORLD, MPI_STATUS_IGNORE);
}

static void make_and_free(long i) {
    MPI_Comm copy;
    (void)i;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
}

static void *call_once(void *unused) {
    MPI_Barrier(MPI_COMM_SELF);
    return unused;
}

static void start_and_join(long i) {
    pthread_t id;
    (void)i;
    pthread_create(&id, NULL, call_once, NULL);
    pthread_join(id, NULL);
}

NAMED void new_tags(void) {
    soak(swap_with_new_tag);
}

NAMED void new_communicators(void) {
    soak(make_and_free);
}

NAMED void new_threads(void) {
    soak(start_and_join);
}

HAZARDS(start_mpi(MPI_THREAD_SERIALIZED), MPI_Finalize(), CASE(deadlock), CASE(late_deadlock),
        CASE(mismatch), CASE(merely_slow), CASE(aborts), CASE(exits), CASE(own_handler),
        CASE(handler_exits), CASE(new_tags), CASE(new_communicators), CASE(new_threads))
