#include "lib/base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static char own_folder[PATH_MAX];

/* Runs at load time, because a relative path means nothing once the program changes directory. */
__attribute__((constructor)) static void find_own_folder(void) {
    Dl_info self;
    if (!*own_folder && dladdr(own_folder, &self) && realpath(self.dli_fname, own_folder))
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
