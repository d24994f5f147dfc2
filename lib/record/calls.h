/* Recording one MPI call: the hot path, inlined into the back end. It knows nothing of mpi.h.
 * A wrapper runs call_enter(), the real call, call_returned(), any notes, then call_leave(). */
#pragma once
#include "lib/record/callpath.h"
#include "lib/record/chores.h"
#include "lib/record/links.h"
#include "lib/record/log.h"

/* Slow paths take a copy of a call, made field by field. Its address, or a copy of the whole, would
 * make the compiler keep the call in memory on the quick path too. */
#define COPY_OF(from) \
    (&(struct call){(from)->thread, (from)->site, (from)->buffer, (from)->enter, (from)->exit, \
                    (from)->gap, (from)->bytes, (from)->comm, (from)->messages, (from)->peer, \
                    (from)->tag, (from)->events, (from)->logged})

EXPORT struct traffic *pdiag_traffic_add(const struct call *call, uint64_t key, int size_class);
/* Books a polling loop that the program has left for other work. */
EXPORT void pdiag_polls_abandon(struct thread *thread);
/* False if an error handler threw or jumped out of the last call; the thread is then back at work.
 */
EXPORT bool pdiag_call_is_running(struct thread *thread, const void *frame);
EXPORT bool pdiag_scratch_grow(struct thread *thread, size_t size);
/* Records a call of no length that ends a stretch of work. */
struct call call_mark(struct thread *thread, enum call_kind kind);

/* The bit length of a time. One that is negative, from a clock that stepped back, is in class 0. */
HOT int length_class_of(int64_t ticks) {
    return ticks < 0 ? 0 : (int)least(bit_length((uint64_t)ticks | 1), LENGTH_CLASSES - 1);
}

HOT void site_add_span(struct site *site, int64_t ticks) {
    struct length_sums *sums = &site->sums.by_length[magnitude_slot((uint64_t)ticks)];
    sums->count++;
    sums->ticks += ticks;
}

HOT int64_t site_calls(const struct site *site) {
    int64_t count = site->sums.failed_polls - site->sums.abandoned_loops;
    for (size_t i = 0; i < COUNT_OF(site->sums.by_length); i++)
        count += site->sums.by_length[i].count;
    return count;
}

HOT bool polls_continue(const struct thread *thread, const struct site *site, int64_t now) {
    /* After this many polls with no work between them, a longer gap is an interrupt. */
    enum { SURELY_SPINNING = 256 };
    return thread->since == thread->polls.ended &&
           (now - thread->since < pdiag_recorder.poll_gap_ticks ||
            (thread->polls.count >= SURELY_SPINNING && site == thread->polls.site));
}

HOT void call_start(struct thread *thread, struct site *site, int64_t now) {
    thread->own_origin.site = site;
    thread->origin = &thread->own_origin;
    if (thread->polls.count && LIKELY(polls_continue(thread, site, now)))
        thread->activity = DOING_MPI;
    else if (UNLIKELY(thread->polls.count))
        pdiag_polls_abandon(thread);
    thread_switch(thread, now, DOING_MPI);
}

/* NULL if the call is not to be recorded: MPI's own calls to itself are not. A wrapper reads `now`
 * first: the processor waits for what comes before a reading, but overlaps what comes after. */
HOT struct thread *call_enter(const struct call_type *type, const void *frame, int64_t now) {
    struct thread *thread = pdiag_thread;
    if (UNLIKELY(!LOAD(pdiag_recorder.measures_mpi)))
        return NULL;
    if (UNLIKELY(!thread)) {
        if (!(thread = pdiag_thread_attach(false)))
            return NULL;
        now = read_ticks();
    }
    if (UNLIKELY(thread->activity == DOING_MPI) && pdiag_call_is_running(thread, frame))
        return NULL;
    struct cached_path *path = path_of_call(thread, type, frame);
    if (UNLIKELY(!path)) {
        path = pdiag_path_learn(thread, type, frame);
        now = read_ticks();
    }
    thread->own_origin.path = path;
    thread->own_origin.frame = frame;
    thread->unfamiliar_calls++;
    call_start(thread, path->site, now);
    return thread;
}

/* Field by field: a copy of a whole struct stalls on the narrower stores just before it. */
HOT void call_set(struct call *call, struct thread *thread, struct site *site, int64_t enter,
                  int64_t exit) {
    call->thread = thread;
    call->site = site;
    call->enter = enter;
    call->exit = exit;
    call->buffer = NULL;
    call->gap = call->bytes = call->messages = call->events = call->logged = 0;
    call->comm = call->peer = call->tag = NO_PEER;
}

/* Stops the call's clock. The call has no notes yet. */
HOT void call_stop(struct call *call, struct thread *thread) {
    call_set(call, thread, thread->own_origin.site, thread->since, read_ticks());
    thread_switch_from(thread, call->exit, DOING_MPI, thread->works_as);
}

HOT void call_add_work(const struct call *call, int64_t ticks) {
    call->thread->work_ticks += ticks;
    call->site->sums.gap_ticks += ticks;
}

HOT void call_add_span(struct call *call) {
    struct thread *thread = call->thread;
    site_add_span(call->site, call->exit - call->enter);
    call->gap = call->enter - thread->last_exit;
    thread->last_exit = call->exit;
}

/* Decides whether the log takes this call's events. */
HOT bool call_ask_log(struct call *call) {
    return call->logged = log_wants(&call->thread->log, call->enter, call->exit, call->gap);
}

HOT int64_t work_before(const struct call *call) {
    return call->enter - most(call->thread->last_exit, call->thread->polls.ended);
}

/* The call's `enter` is that of the polling loop which it ends, if there is one. */
HOT void call_returned(struct call *call, struct thread *thread) {
    call_stop(call, thread);
    if (UNLIKELY(thread->polls.count)) {
        call->site->sums.poll_ticks -= call->enter - thread->polls.started;
        call->enter = thread->polls.started;
        thread->polls.count = 0;
    } else {
        call_add_work(call, work_before(call));
    }
    call_add_span(call);
    call_ask_log(call);
}

/* Ends a test or probe that found nothing, in place of call_returned() and call_leave(). */
HOT void call_polled_in_vain(struct thread *thread) {
    struct call call;
    call_stop(&call, thread);
    call.site->sums.failed_polls++;
    call.site->sums.poll_ticks += call.exit - call.enter;
    if (!thread->polls.count++) {
        call_add_work(&call, work_before(&call));
        thread->polls.started = call.enter;
    }
    thread->polls.site = call.site;
    thread->polls.ended = thread->since;
    if (UNLIKELY(pdiag_recorder.has_objects))
        pdiag_buckets_add_call(COPY_OF(&call));
}

HOT struct event *call_log(struct call *call, int flags, int peer, uint32_t key, int64_t bytes) {
    struct event_log *log = &call->thread->log;
    if (!call->logged || UNLIKELY(log->count == log->capacity))
        return NULL;
    struct event *event = &log->events[log->count++];
    __builtin_prefetch(event + 16, 1);
    event->enter = call->enter;
    event->exit = call->exit;
    event->gap = call->gap;
    event->bytes = bytes;
    event->key = key;
    event->peer = peer;
    event->site = (uint16_t)call->site->number;
    event->flags = (uint16_t)(flags | (call->events++ ? EVENT_SAME_CALL : 0));
    event->length_class = 0;
    event->is_long = false;
    return event;
}

/* Data that leaves or reaches this rank, for the superstep's h-relation. */
HOT void call_moves(const struct call *call, int64_t bytes_out, int64_t bytes_in) {
    call->thread->step.bytes_out += bytes_out;
    call->thread->step.bytes_in += bytes_in;
}

/* A message counts as sent when its send starts, and as received when its receive completes. */
HOT enum way way_of(int flags) {
    if ((flags & (EVENT_SEND | EVENT_STARTS)) == (EVENT_SEND | EVENT_STARTS))
        return WAY_OUT;
    return (flags & (EVENT_RECEIVE | EVENT_COMPLETES | EVENT_PEEKS)) ==
                   (EVENT_RECEIVE | EVENT_COMPLETES)
               ? WAY_IN
               : WAY_NONE;
}

/* One end of a point-to-point message. `flags` are event flags. */
HOT void call_count_message(struct call *call, int flags, int64_t bytes) {
    call->messages++;
    call->bytes += bytes;
    if (way_of(flags) == WAY_OUT) {
        call->site->sums.bytes_sent += bytes;
        call->thread->messages++;
        call_moves(call, bytes, 0);
    } else if (way_of(flags) == WAY_IN) {
        call_moves(call, 0, bytes);
    }
}

/* The same, with its link and its event. `peer` is a world rank or NO_PEER. */
HOT void call_message(struct call *call, int flags, int peer, uint32_t key, int64_t bytes,
                      bool wildcard) {
    call->peer = peer;
    call_count_message(call, flags, bytes);
    if (peer < 0)
        return;
    if (way_of(flags)) {
        struct link *link = link_with(call->thread, call->site->region, peer);
        link_add_message(call->thread, link, way_of(flags), bytes, call->exit);
        if (wildcard && way_of(flags) == WAY_IN)
            link->sums.wildcards++;
    }
    call_log(call, flags, peer, key, bytes);
}

struct superstep {
    int64_t compute_ticks, mpi_ticks, bytes;
};

/* For a collective that synchronises all ranks. The bytes are those that it has moved, if they have
 * not been through call_moves(). */
HOT struct superstep superstep_close(const struct call *call, int64_t bytes_out, int64_t bytes_in) {
    struct thread *thread = call->thread;
    struct link *start = &thread->step.start;
    struct site *site = call->site;
    bytes_out += thread->step.bytes_out;
    bytes_in += thread->step.bytes_in;
    thread->step.bytes_out = thread->step.bytes_in = 0;
    thread->step.earlier_bytes_out += bytes_out;
    int64_t work = thread->work_ticks, compute = work - start->sums.last_work;
    struct superstep step = {compute, call->exit - thread->step.started - compute,
                             most(bytes_out, bytes_in)};
    thread->step.started = call->exit;
    site->sums.supersteps++;
    site->sums.step_compute_ticks += step.compute_ticks;
    site->sums.step_mpi_ticks += step.mpi_ticks;
    site->sums.step_bytes += step.bytes;
    if (thread->last_link != start)
        link_follow_last(thread, start);
    start->sums.last_work = work;
    return step;
}

/* Its event follows the collective's own. */
HOT void superstep_log(struct call *call, struct superstep step) {
    struct event *event = call_log(call, EVENT_ENDS_STEP, 0, 0, step.bytes);
    if (event) {
        event->step_compute = step.compute_ticks;
        event->step_mpi = step.mpi_ticks;
    }
}

HOT void call_ends_superstep(struct call *call) {
    superstep_log(call, superstep_close(call, 0, 0));
}

/* The size by which a call is classed. */
HOT int64_t mean_message_bytes(const struct call *call) {
    return LIKELY(call->messages < 2) ? call->bytes : call->bytes / call->messages;
}

/* A row's tag and communicator become -1 once they have varied. */
HOT struct traffic *traffic_of(const struct call *call, int size_class) {
    struct site *site = call->site;
    uint64_t key =
        ((uint64_t)site->number << 40 | (uint64_t)size_class << 32 | (uint32_t)call->peer) *
        GOLDEN_HASH;
    struct traffic *traffic = site->last_traffic;
    if (UNLIKELY(!traffic || traffic->key != key)) {
        traffic = pool_find(&call->thread->traffic, key);
        site->last_traffic = traffic =
            LIKELY(traffic) ? traffic : pdiag_traffic_add(COPY_OF(call), key, size_class);
    }
    if (traffic->tag != call->tag)
        traffic->tag = -1;
    if (UNLIKELY(traffic->comm != call->comm))
        traffic->comm = -1;
    return traffic;
}

HOT void traffic_add_call(struct traffic *traffic, const struct call *call) {
    traffic->sums.count++;
    traffic->sums.extra_messages += call->messages - 1;
    traffic->sums.bytes += call->bytes;
    traffic->sums.ticks += call->exit - call->enter;
}

HOT void call_leave(struct call *call) {
    if (!call->events)
        call_log(call, 0, NO_PEER, 0, call->bytes);
    traffic_add_call(traffic_of(call, bit_length((uint64_t)mean_message_bytes(call))), call);
    if (UNLIKELY(pdiag_recorder.has_objects))
        pdiag_buckets_add_call(COPY_OF(call));
}
