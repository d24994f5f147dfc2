/* An MPI of no known ABI, with -DLIBRARY; otherwise a program that probes for one and uses it. */
#include <stdio.h>

#ifdef LIBRARY
int MPI_Init(int *count, char ***arguments) {
    return count || arguments;
}

int MPI_Barrier(long comm) {
    return (int)comm + 1;
}
#else
int MPI_Init(int *count, char ***arguments);
int MPI_Barrier(long comm);
__attribute__((weak)) int MPI_Initialized(int *flag);
__attribute__((weak)) int MPI_Barrier_init(void);

int main(void) {
    int started = MPI_Init(NULL, NULL);
    printf("%d %d %d %d\n", started, MPI_Barrier(41), MPI_Initialized != NULL,
           MPI_Barrier_init != NULL);
    return 0;
}
#endif
