/* A helper that a profiled program runs, with system() say, is not a job of its own. A recording
 * process has a named mapping, which its descendants can see in /proc; its environment stays as it
 * is. */
#include "lib/base/files.h"
#include "lib/job/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define RUNNING_MARK "pdiag-is-recording"

void mark_as_running(void) {
    int mark = memfd_create(RUNNING_MARK, MFD_CLOEXEC);
    if (mark >= 0) {
        (void)mmap(NULL, 1, PROT_NONE, MAP_SHARED, mark, 0);
        close(mark);
    }
}

static pid_t parent_of(pid_t child) {
    char path[64], status[512];
    snprintf(path, sizeof path, "/proc/%d/stat", child);
    const char *after_name = file_peek(path, status, sizeof status) ? strrchr(status, ')') : NULL;
    return after_name ? (pid_t)strtol(after_name + 4, NULL, 10) : 0;
}

bool has_profiled_ancestor(void) {
    bool found = false;
    for (pid_t ancestor = getppid(); ancestor > 1 && !found; ancestor = parent_of(ancestor)) {
        char path[64], line[PATH_MAX];
        snprintf(path, sizeof path, "/proc/%d/maps", ancestor);
        FILE *maps = fopen(path, "re");
        while (maps && !found && fgets(line, sizeof line, maps))
            found = strstr(line, RUNNING_MARK);
        if (maps)
            fclose(maps);
    }
    return found;
}
