#pragma once
#include "lib/base/base.h"

/* The name that the programmer wrote: C++ without parameters, Fortran as module::procedure, and
 * without the suffixes of clones and outlined OpenMP bodies. Empty for a body with no name. */
void demangle(const char *symbol, char *name, size_t capacity);
