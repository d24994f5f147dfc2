/* Addresses as a module and an offset, which mean the same on every rank. */
#pragma once
#include "lib/profile/profile.h"
#include "lib/record/thread.h"

enum code_owner {
    OWNER_PROGRAM,
    OWNER_RUNTIME, /* MPI, its bindings, OpenMP and libc: left out of call paths */
    OWNER_PDIAG,
};

/* 0 for an address in no module, such as one on the heap. */
code_t code_at(uintptr_t address);
enum code_owner code_owner(code_t code);
const char *code_module(code_t code);
uint64_t code_offset(code_t code);
int64_t code_id(code_t code);
/* Adds the code to the profile, and returns its id. Async-signal-safe. */
int64_t code_report(struct profile *profile, code_t code);
/* The same for a variable. It looks only at modules that are already known. */
int64_t data_report(struct profile *profile, const void *address);

/* Call when a library is closed. */
void modules_forget_addresses(void);
/* The name of a GPU runtime that the process has loaded, or NULL. */
const char *modules_gpu_runtime(void);
const char *program_path(void);
