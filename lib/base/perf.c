#include "lib/base/perf.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(struct perf_event_attr attributes) {
    attributes.size = sizeof attributes;
    attributes.exclude_kernel = attributes.exclude_hv = 1;
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_open_sampler(int64_t period_ns) {
    return open_event((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                               .config = PERF_COUNT_SW_TASK_CLOCK,
                                               .sample_period = (uint64_t)period_ns,
                                               .sample_type = PERF_SAMPLE_IP});
}

bool perf_counts_instructions(void) {
    int file = open_event(
        (struct perf_event_attr){.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS});
    uint64_t count = 0;
    bool counts = file >= 0 && read(file, &count, sizeof count) == sizeof count && count;
    if (file >= 0)
        close(file);
    return counts;
}
