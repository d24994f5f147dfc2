/* Merges the ranks' profiles up a binomial tree. */
#pragma once
#include "lib/profile/profile.h"
#include "lib/replay/exchange.h"

typedef void profile_source(void *context, int rank, struct profile *profile);

/* Asks `source` for each local rank in turn. On return, the process that plays rank 0 holds the
 * job's profile. A rank that ran out of memory is missing from it, with those below it. */
void reduce_profiles(struct exchange *exchange, profile_source *source, void *context,
                     struct profile *merged);
