/* Tasks: their time, and the span, which is the longest chain of work that had to run in order. */
#include "ompt/model.h"

/* A ticket's fields, from the lowest bit. The span is in units of 256 ticks. */
struct ticket {
    uint64_t is_waiting : 1, generation : 6, parent_thread : 12, parent_depth : 6, span : 39;
};
enum { SPAN_SHIFT = 8, NO_PARENT = MOST_TASK_DEPTH - 1, MOST_GENERATIONS = 63 };

union ticket_bits {
    struct ticket fields;
    uint64_t bits;
};

static struct task_frame *running(struct thread *thread) {
    return &thread->tasks[least(thread->task_depth, MOST_TASK_DEPTH - 1)];
}

static struct ticket origin_of(const struct task_frame *task) {
    return (union ticket_bits){.bits = task->origin}.fields;
}

static void raise_to(int64_t *shared, int64_t value) {
    int64_t seen = LOAD(*shared);
    while (value > seen && !__atomic_compare_exchange_n(shared, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static void open_frame(struct thread *thread, uint64_t ticket) {
    struct task_frame *task = running(thread);
    task->origin = ticket;
    task->span = task->started_span = (int64_t)origin_of(task).span << SPAN_SHIFT;
    task->joined_span = 0;
    task->has_children = false;
    thread->task_mark = thread_work(thread);
}

void tasks_start_implicit(struct thread *thread) {
    open_frame(thread, 0);
}

int64_t task_span(struct thread *thread) {
    int64_t work = thread_work(thread);
    running(thread)->span += work - thread->task_mark;
    thread->task_mark = work;
    return running(thread)->span;
}

/* While generation g of a binary tree splits or merges, 2^g threads at most have work. */
static int64_t idle_thread_ticks(const struct thread *thread, const struct task_frame *task,
                                 int64_t ticks) {
    int64_t busy = INT64_C(1) << least(origin_of(task).generation, 20);
    return ticks * most(thread->account->team_size - busy, 0) / busy;
}

uint64_t task_ticket(void) {
    return (union ticket_bits){
        .fields = {.is_waiting = 1, .generation = 1, .parent_depth = NO_PARENT}}
        .bits;
}

uint64_t task_create(struct thread *thread, struct spot *spot) {
    struct task_frame *parent = running(thread);
    int64_t span = task_span(thread);
    if (!parent->has_children) {
        thread->account->sums.split_ticks +=
            idle_thread_ticks(thread, parent, span - parent->started_span);
        STORE(parent->children_span, 0);
    }
    parent->has_children = true;
    parent->joined_span = 0;
    thread->account->sums.tasks++;
    if (spot)
        spot->sums.count++;
    /* Telling a parent costs a shared write, which tasks from a mere loop are spared. */
    bool tells_parent = origin_of(parent).generation || thread->account->sums.tasks < 1024 ||
                        thread->account->sums.task_depth > 1;
    return (union ticket_bits){
        .fields = {.is_waiting = 1,
                   .generation =
                       (uint64_t)least(origin_of(parent).generation + 1, MOST_GENERATIONS),
                   .parent_thread = (uint64_t)thread->number,
                   .span = (uint64_t)span >> SPAN_SHIFT,
                   .parent_depth =
                       (uint64_t)(tells_parent ? least(thread->task_depth, NO_PARENT) : NO_PARENT)}}
        .bits;
}

int task_start(struct thread *thread, uint64_t ticket) {
    enum activity resumes = thread->activity, works_as = thread->works_as;
    model_switch(thread, thread->works_as = DOING_TASK);
    task_span(thread);
    thread->account->sums.tasks_run++;
    if (++thread->task_depth < MOST_TASK_DEPTH) {
        open_frame(thread, ticket);
        running(thread)->resumes = resumes;
        running(thread)->works_as = works_as;
        thread->account->sums.task_depth =
            most(thread->account->sums.task_depth, origin_of(running(thread)).generation);
    }
    return thread->task_depth;
}

void task_close(struct thread *thread) {
    struct task_frame *task = running(thread);
    int64_t span = task_span(thread);
    if (task->joined_span)
        thread->account->sums.merge_ticks +=
            idle_thread_ticks(thread, task, span - task->joined_span);
    /* Short chains are not worth a write that every thread of the team contends for. */
    enum { NOTABLE_TICKS = 1 << 14 };
    if ((task->has_children || task->origin) && span > LOAD(thread->team->span) + NOTABLE_TICKS)
        raise_to(&thread->team->span, span);
    task->joined_span = 0;
    task->has_children = false;
}

uint64_t task_stop(struct thread *thread, int depth) {
    if (depth > thread->task_depth || depth < 1)
        return task_ticket();
    thread->task_depth = depth;
    struct task_frame *task = running(thread);
    bool has_frame = depth < MOST_TASK_DEPTH;
    model_switch(thread, has_frame ? task->resumes : DOING_TASK);
    union ticket_bits ticket = {.bits = has_frame ? task->origin : task_ticket()};
    if (has_frame) {
        task_close(thread);
        thread->works_as = task->works_as;
        struct thread *parent =
            __atomic_load_n(&pdiag_recorder.threads[ticket.fields.parent_thread], __ATOMIC_ACQUIRE);
        if (ticket.fields.parent_depth != NO_PARENT && parent)
            raise_to(&parent->tasks[ticket.fields.parent_depth].children_span, task->span);
        ticket.fields.span = (uint64_t)task->span >> SPAN_SHIFT;
    }
    thread->task_depth--;
    return ticket.bits;
}

void taskwait_begin(struct thread *thread) {
    model_switch(thread, DOING_TASKWAIT);
}

void taskwait_end(struct thread *thread) {
    model_switch(thread, thread->works_as);
    struct task_frame *task = running(thread);
    if (task->has_children)
        task->joined_span = task->span = most(task_span(thread), LOAD(task->children_span));
}
