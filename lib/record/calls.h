/* Recording one MPI call: the hot path, inlined into the back end. It knows nothing of mpi.h.
 * A wrapper runs call_enter(), the real call, call_returned(), any notes, then call_leave(). */
#pragma once
#include "lib/record/callpath.h"
#include "lib/record/chores.h"
#include "lib/record/log.h"

EXPORT struct traffic *pdiag_traffic_add(struct thread *thread, uint64_t key, int size_class);
EXPORT struct link *pdiag_link_find(struct thread *thread, uint64_t key, int peer);
/* Decides whether the call that is starting continues a polling loop. */
EXPORT void pdiag_polls_continue(struct thread *thread, const struct site *site, int64_t now);
/* False if an error handler threw or jumped out of the last call; the thread is then back at work.
 */
EXPORT bool pdiag_call_is_running(struct thread *thread, const void *frame);
EXPORT bool pdiag_scratch_grow(struct thread *thread, size_t size);
/* Records a call of no length that ends a stretch of work. Returns its time. */
int64_t call_mark(struct thread *thread, enum call_kind kind);

HOT int length_class_of(int64_t ticks) {
    return UNLIKELY((uint64_t)ticks >> (LENGTH_CLASSES - 1))
               ? (ticks > 0) * (LENGTH_CLASSES - 1)
               : 64 - __builtin_clzll((uint64_t)ticks | 1);
}

HOT void site_add_span(struct site *site, int64_t ticks) {
    struct length_class *class = &site->sums.classes[length_class_of(ticks)];
    class->count++;
    class->ticks += ticks;
}

HOT void call_start(struct thread *thread, struct site *site) {
    struct call *call = &thread->call;
    call->site = site;
    int64_t now = read_ticks();
    if (UNLIKELY(thread->polls.count))
        pdiag_polls_continue(thread, site, now);
    call->enter = thread_switch(thread, now, DOING_MPI);
}

/* NULL if the call is not to be recorded: MPI's own calls to itself are not. */
HOT struct thread *call_enter(const struct call_type *type, const void *frame) {
    struct thread *thread = pdiag_thread;
    if (UNLIKELY(!LOAD(pdiag_recorder.measures_mpi)) ||
        (UNLIKELY(!thread) && !(thread = pdiag_thread_attach(false))))
        return NULL;
    if (UNLIKELY(thread->activity == DOING_MPI) && pdiag_call_is_running(thread, frame))
        return NULL;
    thread->call.frame = frame;
    call_start(thread, site_of_call(thread, type, frame));
    return thread;
}

HOT void call_count(struct thread *thread) {
    struct call *call = &thread->call;
    int64_t exit = read_ticks(),
            gap = UNLIKELY(thread->polls.count) ? 0 : call->enter - thread->last_exit;
    thread->activity = DOING_MPI;
    thread->last_exit = thread_switch(thread, exit, thread->works_as);
    thread->work_ticks += gap;
    call->exit = exit;
    call->site->sums.count++;
    call->site->sums.gap_ticks += gap;
}

HOT void call_clear_notes(struct call *call) {
    call->bytes = call->messages = call->events = 0;
    call->comm = call->tag = call->peer = NO_PEER;
    call->buffer = NULL;
}

/* From here on the call's `enter` is that of the polling loop which it ends, if there is one. */
HOT void call_returned(struct thread *thread) {
    struct call *call = &thread->call;
    call_count(thread);
    if (UNLIKELY(thread->polls.count)) {
        call->site->sums.poll_ticks -= call->enter - thread->polls.started;
        call->enter = thread->polls.started;
        thread->polls.count = 0;
    }
    site_add_span(call->site, call->exit - call->enter);
    call->gap = call->enter - thread->last_logged_exit;
    thread->last_logged_exit = call->exit;
    call->logged = thread->log && log_wants(thread->log, call->enter, call->exit, call->gap);
    call_clear_notes(call);
}

/* Ends a test or probe that found nothing, in place of call_returned() and call_leave(). */
HOT void call_polled_in_vain(struct thread *thread) {
    struct call *call = &thread->call;
    call_count(thread);
    call->site->sums.failed_polls++;
    call->site->sums.poll_ticks += call->exit - call->enter;
    thread->polls.site = call->site;
    if (!thread->polls.count++)
        thread->polls.started = call->enter;
    if (UNLIKELY(pdiag_recorder.has_objects)) {
        call_clear_notes(call);
        pdiag_buckets_add(thread, call->exit, call->exit - call->enter, true);
    }
}

HOT struct event *call_log(struct thread *thread, int flags, int peer, uint32_t key,
                           int64_t bytes) {
    struct call *call = &thread->call;
    struct event_log *log = thread->log;
    if (!call->logged || UNLIKELY(log->count == log->capacity))
        return NULL;
    struct event *event = &log->events[log->count++];
    *event = (struct event){.enter = call->enter,
                            .exit = call->exit,
                            .gap = call->gap,
                            .bytes = bytes,
                            .key = key,
                            .peer = peer,
                            .site = (uint16_t)call->site->number,
                            .flags = (uint16_t)(flags | (call->events++ ? EVENT_SAME_CALL : 0))};
    return event;
}

/* The work since the last message or superstep. If that was a receive, it is booked as following
 * it. */
HOT int64_t work_since_contact(struct thread *thread) {
    int64_t work = thread->work_ticks - thread->last_contact_work;
    struct link_sums *last = thread->last_link ? &thread->last_link->sums : NULL;
    if (last && !last->last_was_send && last->last_work == thread->last_contact_work)
        last->after_receive_ticks += work;
    thread->last_contact_work = thread->work_ticks;
    return work;
}

HOT void link_update(struct thread *thread, int peer, bool is_send, int64_t bytes, bool wildcard) {
    uint64_t key =
        ((uint64_t)thread->call.site->region << 32 | (uint32_t)peer) * 0x9e3779b97f4a7c15ULL;
    int64_t just_before = work_since_contact(thread);
    struct link *link = thread->last_link;
    if ((!link || link->key != key) && !(link = pdiag_link_find(thread, key, peer)))
        return;
    struct link_sums *sums = &link->sums;
    int64_t work = thread->work_ticks - sums->last_work;
    if (UNLIKELY(!sums->first_at)) {
        sums->first_at = thread->call.exit;
        sums->first_was_send = is_send;
        sums->first_work = thread->work_ticks;
    } else if (is_send == sums->last_was_send) {
        sums->stream_ticks += work;
    } else if (is_send) {
        sums->turns++;
        sums->reply_ticks += work;
        sums->longest_reply_ticks = most(sums->longest_reply_ticks, work);
    } else {
        sums->turns++;
        sums->away_ticks += work;
    }
    sums->last_work = thread->work_ticks;
    sums->last_at = thread->call.exit;
    sums->last_was_send = is_send;
    int64_t balance = sums->superstep == thread->step.started ? sums->balance : 0;
    sums->balance = balance + (is_send ? 1 : -1);
    sums->superstep = thread->step.started;
    if (is_send) {
        sums->sends++;
        sums->leads += balance >= 0;
        sums->bytes_out += bytes;
        sums->before_send_ticks += just_before;
    } else {
        sums->receives++;
        sums->bytes_in += bytes;
        sums->wildcards += wildcard;
    }
}

/* Data that leaves or reaches this rank, for the superstep's h-relation. */
HOT void call_moves(struct thread *thread, int64_t bytes_out, int64_t bytes_in) {
    thread->bytes_out += bytes_out;
    thread->bytes_in += bytes_in;
}

/* One end of a point-to-point message. `flags` are event flags; `peer` is a world rank or NO_PEER.
 */
HOT void call_message(struct thread *thread, int flags, int peer, uint32_t key, int64_t bytes,
                      bool wildcard) {
    struct call *call = &thread->call;
    bool sent = (flags & (EVENT_SEND | EVENT_STARTS)) == (EVENT_SEND | EVENT_STARTS);
    bool received = (flags & (EVENT_RECEIVE | EVENT_COMPLETES | EVENT_PEEKS)) ==
                    (EVENT_RECEIVE | EVENT_COMPLETES);
    call->peer = peer;
    call->messages++;
    call->bytes += bytes;
    if (sent) {
        call->site->sums.bytes_sent += bytes;
        thread->messages++;
    }
    if (sent || received)
        call_moves(thread, sent ? bytes : 0, sent ? 0 : bytes);
    if (peer < 0)
        return;
    if (sent || received)
        link_update(thread, peer, sent, bytes, wildcard);
    call_log(thread, flags, peer, key, bytes);
}

/* Call after logging a collective that synchronises all ranks. */
HOT void call_ends_superstep(struct thread *thread) {
    struct call *call = &thread->call;
    int64_t compute = thread->work_ticks - thread->step.work_ticks;
    int64_t mpi = call->exit - thread->step.started - compute;
    int64_t bytes =
        most(thread->bytes_out - thread->step.bytes_out, thread->bytes_in - thread->step.bytes_in);
    work_since_contact(thread);
    call->site->sums.supersteps++;
    call->site->sums.step_compute_ticks += compute;
    call->site->sums.step_mpi_ticks += mpi;
    call->site->sums.step_bytes += bytes;
    thread->step = (__typeof__(thread->step)){call->exit, thread->work_ticks, thread->bytes_out,
                                              thread->bytes_in};
    struct event *event = call_log(thread, EVENT_ENDS_STEP, 0, 0, bytes);
    if (event) {
        event->step_compute = compute;
        event->step_mpi = mpi;
    }
}

HOT void call_leave(struct thread *thread) {
    struct call *call = &thread->call;
    struct site *site = call->site;
    if (!call->events)
        call_log(thread, 0, NO_PEER, 0, call->bytes);
    int size_class = bit_length(
        (uint64_t)(LIKELY(call->messages < 2) ? call->bytes : call->bytes / call->messages));
    uint64_t key =
        ((uint64_t)site->number << 40 | (uint64_t)size_class << 32 | (uint32_t)call->peer) *
        0x9e3779b97f4a7c15ULL;
    struct traffic *traffic = site->last_traffic;
    if (UNLIKELY(!traffic || traffic->key != key)) {
        traffic = pool_find(&thread->traffic, key);
        site->last_traffic = traffic =
            traffic ? traffic : pdiag_traffic_add(thread, key, size_class);
    }
    traffic->sums.count++;
    traffic->sums.messages += call->messages;
    traffic->sums.bytes += call->bytes;
    traffic->sums.ticks += call->exit - call->enter;
    if (UNLIKELY(traffic->tag != call->tag || traffic->comm != call->comm)) {
        traffic->tag = traffic->tag == call->tag ? call->tag : -1;
        traffic->comm = traffic->comm == call->comm ? call->comm : -1;
    }
    if (UNLIKELY(pdiag_recorder.has_objects))
        pdiag_buckets_add(thread, call->exit, call->exit - call->enter, true);
}
