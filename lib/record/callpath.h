/* Call paths without unwinding each time. An unwind notes where on the stack each return address
 * and frame pointer lay; a later call from the same place only compares those words. */
#pragma once
#include "lib/record/thread.h"

enum { PATH_BUCKET_BITS = 12, PATH_CACHE_BYTES = 2 << 20, MOST_PATH_WORDS = 2 * MOST_FRAMES + 16 };

struct call_type {
    const char *name;
    enum call_kind kind;
};

struct cached_path {
    uint64_t key;
    struct cached_path *successor; /* the path that came next last time: the first guess */
    struct site *site;
    struct cached_path *next; /* in its bucket */
    struct stack_word *words_end;
    /* Innermost first, so a word is read only while the frames inside it are the same. */
    struct stack_word {
        const uintptr_t *at;
        uintptr_t value;
    } words[MOST_PATH_WORDS];
};

struct path_cache {
    struct cached_path *buckets[1 << PATH_BUCKET_BITS];
    size_t used;
    struct cached_path none; /* matches no call */
    int64_t unwind_ticks;
    _Alignas(64) char paths[PATH_CACHE_BYTES]; /* each ends at its last word */
};

void path_cache_clear(struct thread *thread);
/* Loads libunwind. Without it, a path is only the caller. */
void callpath_start(void);
/* The site of these frames in the current region, or the one that a full table folds them into. */
struct site *site_for(struct thread *thread, const struct call_type *call, const code_t *frames,
                      int depth);
EXPORT struct site *pdiag_path_search(struct thread *thread, const struct call_type *call,
                                      const void *frame);

/* `frame` is a wrapper's frame record: the caller's frame pointer, then the return address. */
HOT uint64_t path_key(const struct call_type *call, const void *frame) {
    return ((uintptr_t)call + (LOAD(pdiag_recorder.stamp) << 40)) * 0x9e3779b97f4a7c15ULL +
           (uintptr_t)frame;
}

__attribute__((no_sanitize("address", "thread"))) static inline bool
path_matches(const struct cached_path *path) {
    const struct stack_word *word = path->words, *end = path->words_end;
    do
        if (UNLIKELY(*word->at != word->value))
            return false;
    while (++word < end);
    return true;
}

HOT struct site *site_of_call(struct thread *thread, const struct call_type *call,
                              const void *frame) {
    struct cached_path *guess = thread->path->successor;
    if (UNLIKELY(guess->key != path_key(call, frame) || !path_matches(guess)))
        return pdiag_path_search(thread, call, frame);
    thread->path = guess;
    return guess->site;
}
