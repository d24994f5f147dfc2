#include "lib/base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

static char own_folder[PATH_MAX];

/* Runs at load time, because a relative path means nothing once the program changes directory. */
__attribute__((constructor)) static void find_own_folder(void) {
    Dl_info place;
    struct link_map *self;
    if (*own_folder || !dladdr1(own_folder, &place, (void **)&self, RTLD_DL_LINKMAP))
        return;
    /* A program has no name here, and its argv[0] need not be a path. */
    if (realpath(*self->l_name ? self->l_name : "/proc/self/exe", own_folder))
        *strrchr(own_folder, '/') = '\0';
}

void library_sibling(const char *name, char *path, size_t capacity) {
    find_own_folder();
    if (snprintf(path, capacity, "%s/%s", own_folder, name) >= (int)capacity)
        *path = '\0';
}

bool library_import(const char *const *sonames, const struct import *imports, size_t count) {
    for (; *sonames; sonames++) {
        void *library = dlopen(*sonames, RTLD_LAZY | RTLD_LOCAL);
        size_t found = 0;
        while (library && found < count &&
               (*(void **)imports[found].slot = dlsym(library, imports[found].name)))
            found++;
        if (found == count)
            return true;
        dlerror();
    }
    return false;
}
