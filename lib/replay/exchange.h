/* How ranks talk at the end of a job. pmpi/ implements it with MPI; memory_exchange() plays all the
 * ranks in one process. Every call is made by all processes, whatever has failed on one of them. */
#pragma once
#include "lib/base/memory.h"

/* A letter's body follows it. */
struct letter {
    int32_t to, from;
    uint16_t type, size; /* of the whole letter, a multiple of 8 */
    uint32_t key;
};

struct mailbox {
    struct buffer in, out;
};

#define LETTER_BODY(letter) ((void *)((letter) + 1))
#define EACH_LETTER(buffer, letter_) \
    for (struct letter *letter_ = (struct letter *)(buffer).bytes; \
         letter_ && (char *)letter_ < (buffer).bytes + (buffer).size; \
         letter_ = (struct letter *)((char *)letter_ + letter_->size))

enum round { ROUND_QUIET, ROUND_BUSY, ROUND_FAILED };

struct exchange {
    int size;         /* ranks in the job */
    int first, local; /* the ranks that this process plays */
    /* Replaces each local inbox with what was sent to it, and empties the outboxes. The result is
     * the same everywhere: the largest of what each process has or passes as `state`. */
    enum round (*deliver)(struct exchange *exchange, struct mailbox *boxes, enum round state);
    /* Replaces each value with the largest that any process has. */
    void (*maximum)(struct exchange *exchange, int64_t *values, int count);
    /* One process hands bytes to another; a failed buffer arrives as failed. */
    void (*give)(struct exchange *exchange, int to, const struct buffer *bytes);
    void (*take)(struct exchange *exchange, int from, struct buffer *bytes);
};

struct exchange memory_exchange(int ranks);
