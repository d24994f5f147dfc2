#include "pmpi/abi.h"

struct mpi_library mpi;

bool abi_resolve(void *(*find)(const char *name)) {
#define FUNCTION(name) {"PMPI_" #name, (void **)&mpi.name},
#define VARIABLE(name) {#name, &mpi.name},
    static const struct {
        const char *name;
        void **slot;
    } imports[] = {
        MPI_FUNCTIONS(FUNCTION)
#ifdef OPEN_MPI
        MPI_VARIABLES(VARIABLE)
#endif
    };
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        if (!(*imports[i].slot = find(imports[i].name)))
            return false;
    return true;
}
