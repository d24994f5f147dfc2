/* Nanoseconds for a parallel construct, a barrier and a task. It starts MPI, which TALP needs. */
#include <mpi.h>

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 2000, BATCHES = 41 };
static volatile int sink;

static void region(void) {
    for (int i = 0; i < ROUNDS; i++)
#pragma omp parallel
        (void)sink;
}

static void barrier(void) {
#pragma omp parallel
    for (int i = 0; i < ROUNDS; i++) {
#pragma omp barrier
    }
}

/* Each thread makes and runs its own, so that the time is the runtime's and not contention's. */
static void task(void) {
#pragma omp parallel
    for (int i = 0; i < ROUNDS; i++)
#pragma omp task
        (void)sink;
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, void (*run)(void)) {
    double ns[BATCHES];
    for (int i = 0; i < BATCHES; i++) {
        double started = omp_get_wtime();
        run();
        ns[i] = (omp_get_wtime() - started) * 1e9 / ROUNDS;
    }
    qsort(ns, BATCHES, sizeof *ns, rising);
    printf("cost %s %.1f\n", name, ns[BATCHES / 2]);
}

int main(int count, char **arguments) {
    int provided;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    measure("region", region);
    measure("barrier", barrier);
    measure("task", task);
    return MPI_Finalize();
}
