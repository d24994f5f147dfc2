#pragma once
#include "lib/base/base.h"

#include <stdlib.h>

/* Lets one process speak for a job whose MPI pdiag cannot ask. */
static inline bool launched_as_first_rank(void) {
    static const char *const names[] = {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *rank = getenv(names[i]);
        if (rank)
            return strcmp(rank, "0") == 0;
    }
    return true;
}
