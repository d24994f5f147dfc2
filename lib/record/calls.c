/* The slow paths of recording a call. */
#include "lib/record/calls.h"

#include <errno.h>

struct traffic *pdiag_traffic_add(struct thread *thread, uint64_t key, int size_class) {
    enum { RESERVED = 4096 }; /* one row for each site */
    const struct call *call = &thread->call;
    struct traffic *traffic = pool_add(&thread->traffic, key, RESERVED);
    if (traffic) {
        *traffic = (struct traffic){key,       call->site, call->peer,   size_class,
                                    call->tag, call->comm, call->buffer, {0}};
        return traffic;
    }
    STORE(pdiag_recorder.folded, true);
    key = hash_mix(0, call->site->key);
    if ((traffic = pool_find(&thread->traffic, key)))
        return traffic;
    traffic = pool_add(&thread->traffic, key, 0);
    *traffic = (struct traffic){key, call->site, NO_PEER, -1, -1, -1, NULL, {0}};
    return traffic;
}

struct link *pdiag_link_find(struct thread *thread, uint64_t key, int peer) {
    struct link *link = pool_find(&thread->links, key);
    if (!link && (link = pool_add(&thread->links, key, 0))) {
        link->peer = peer;
        link->region = thread->call.site->region;
    }
    return thread->last_link = link;
}

void pdiag_polls_continue(struct thread *thread, const struct site *site, int64_t now) {
    /* After this many polls with no work between them, a longer gap is an interrupt. */
    enum { SURELY_SPINNING = 256 };
    bool spinning = thread->polls.count >= SURELY_SPINNING && site == thread->polls.site;
    if (thread->since == thread->last_exit &&
        (now - thread->since < pdiag_recorder.poll_gap_ticks || spinning)) {
        thread->activity = DOING_MPI;
        return;
    }
    thread->polls.site->sums.poll_ticks -= thread->last_exit - thread->polls.started;
    site_add_span(thread->polls.site, thread->last_exit - thread->polls.started);
    thread->polls.count = 0;
}

bool pdiag_call_is_running(struct thread *thread, const void *frame) {
    if (frame < thread->call.frame && thread->path->key && path_matches(thread->path))
        return true;
    thread->activity = thread->works_as;
    return false;
}

bool pdiag_scratch_grow(struct thread *thread, size_t size) {
    int saved_errno = errno;
    memory_unmap(thread->scratch, thread->scratch_size);
    thread->scratch = pdiag_map(2 * size);
    thread->scratch_size = thread->scratch ? 2 * size : 0;
    errno = saved_errno;
    return thread->scratch;
}

int64_t call_mark(struct thread *thread, enum call_kind kind) {
    static const struct call_type marker = {"(region)", CALL_MARKER},
                                  end = {"MPI_Finalize", CALL_END};
    if (thread->activity == DOING_MPI && kind == CALL_END)
        thread->activity = thread->works_as; /* an error handler jumped out of the last call */
    call_start(thread, site_for(thread, kind == CALL_END ? &end : &marker, NULL, 0));
    call_returned(thread);
    if (kind != CALL_END) /* that one is logged once its length is known */
        call_log(thread, 0, NO_PEER, 0, 0);
    return thread->call.exit;
}
