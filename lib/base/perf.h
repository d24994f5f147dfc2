/* What the kernel's perf interface allows this thread. */
#pragma once
#include "lib/base/base.h"

#define PERF_REMEDY \
    "perf is denied; allow it with 'sysctl kernel.perf_event_paranoid=2', and in a container " \
    "with --cap-add PERFMON"
#define PAPI_SONAMES \
    "libpapi.so", "libpapi.so.7.2", "libpapi.so.7.1", "libpapi.so.7.0", "libpapi.so.6.0"

/* A descriptor that samples this thread's program counter by its CPU time, or -1. */
int perf_open_sampler(int64_t period_ns);
/* PAPI lists hardware events that a virtual machine lacks; only a count above zero tells. */
bool perf_counts_instructions(void);
