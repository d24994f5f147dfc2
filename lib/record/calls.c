/* The slow paths of recording a call-> */
#include "lib/record/traffic.h"

#include <errno.h>

struct traffic *pdiag_traffic_add(const struct call *call, uint64_t key, int size_class) {
    enum { RESERVED = 4096 }; /* one row for each site */
    struct pool *rows = &call->thread->traffic;
    struct traffic *traffic = pool_add(rows, key, RESERVED);
    if (traffic) {
        *traffic = (struct traffic){key,       call->site, call->peer,   size_class,
                                    call->tag, call->comm, call->buffer, {0}};
        return traffic;
    }
    STORE(pdiag_recorder.folded, true);
    key = hash_mix(0, call->site->key);
    if ((traffic = pool_find(rows, key)))
        return traffic;
    traffic = pool_add(rows, key, 0);
    *traffic = (struct traffic){key, call->site, NO_PEER, -1, -1, -1, NULL, {0}};
    return traffic;
}

struct link *pdiag_link_add(struct thread *thread, uint64_t key, int region, int peer) {
    struct link *link = pool_add(&thread->links, key, 0);
    if (!link)
        return &thread->no_link;
    link->peer = peer;
    link->region = region;
    return link;
}

void pdiag_polls_abandon(struct thread *thread) {
    struct site *polled = thread->polls.site;
    polled->sums.poll_ticks -= thread->polls.ended - thread->polls.started;
    polled->sums.abandoned_loops++;
    site_add_span(polled, thread->polls.ended - thread->polls.started);
    thread->polls.count = 0;
}

bool pdiag_call_is_running(struct thread *thread, const void *frame) {
    const struct origin *origin = thread->origin;
    if (frame < origin->frame && path_matches(origin->path))
        return true;
    thread->activity = thread->works_as;
    thread->has_lost_call = true;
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

struct call call_mark(struct thread *thread, enum call_kind kind) {
    static const struct call_type marker = {"(region)", CALL_MARKER},
                                  end = {"MPI_Finalize", CALL_END};
    if (thread->activity == DOING_MPI && kind == CALL_END)
        thread->activity = thread->works_as; /* an error handler jumped out of the last call */
    thread->own_origin.frame = NULL;
    struct site *site = site_for(thread, kind == CALL_END ? &end : &marker, NULL, 0);
    call_start(thread, site, read_ticks());
    struct call call;
    call_returned(&call, thread);
    if (kind != CALL_END) /* that one is logged once its length is known */
        call_log(&call, 0, NO_PEER, 0, 0);
    return call;
}
