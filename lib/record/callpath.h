/* Call paths without unwinding each time. An unwind notes where on the stack each return address
 * and frame pointer lay; a later call from the same place only compares those words. */
#pragma once
#include "lib/record/thread.h"

enum { PATH_BUCKETS = 1024, CACHED_PATHS = 2048, MOST_PATH_WORDS = 2 * MOST_FRAMES + 16 };

struct call_type {
    const char *name;
    enum call_kind kind;
};

struct cached_path {
    struct cached_path *next;
    const void *frame;
    const struct call_type *call;
    uint64_t stamp;
    struct site *site;
    size_t word_count;
    /* Innermost first, so a word is read only while the frames inside it are the same. */
    struct stack_word {
        const uintptr_t *at;
        uintptr_t value;
    } words[MOST_PATH_WORDS];
};

struct path_cache {
    struct cached_path *buckets[PATH_BUCKETS];
    size_t used;
    int64_t unwind_ticks;
    struct cached_path paths[CACHED_PATHS];
};

void path_cache_clear(struct path_cache *cache);
/* Loads libunwind. Without it, a path is only the caller. */
void callpath_start(void);
/* The site of these frames in the current region, or the one that a full table folds them into. */
struct site *site_for(struct thread *thread, const struct call_type *call, const code_t *frames, int depth);
EXPORT struct site *pdiag_path_miss(struct thread *thread, const struct call_type *call, const void *frame);

/* `frame` is a wrapper's frame record: the caller's frame pointer, then the return address. */
HOT struct cached_path **path_bucket(struct path_cache *cache, const void *frame) {
    uint64_t mixed = (((const uintptr_t *)frame)[1] ^ (uintptr_t)frame << 7) * 0x9e3779b97f4a7c15ULL;
    return &cache->buckets[mixed >> 54];
}

__attribute__((no_sanitize("address", "thread"))) static inline bool
path_matches(const struct cached_path *path) {
    const struct stack_word *word = path->words, *end = word + path->word_count;
    for (; word < end; word++)
        if (*word->at != word->value)
            return false;
    return true;
}

HOT struct site *site_of_call(struct thread *thread, const struct call_type *call, const void *frame) {
    uint64_t stamp = LOAD(pdiag_recorder.stamp);
    for (struct cached_path *path = *path_bucket(thread->paths, frame); path; path = path->next)
        if (LIKELY(path->frame == frame && path->call == call && path->stamp == stamp && path_matches(path)))
            return path->site;
    return pdiag_path_miss(thread, call, frame);
}
