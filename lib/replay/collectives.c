/* Matches the members of each collective, and sums its superstep over them. */
#include "lib/replay/state.h"

static uint64_t member_key(uint32_t key) {
    return hash_mix(key, EVENT_COLLECTIVE);
}

int collective_event(struct player *player, uint32_t key) {
    return *index_at(&player->events, member_key(key), false);
}

struct relay *relay_for(struct player *player, uint32_t key, int level) {
    int number = *index_at(&player->relays_by_key, hash_mix(key, (uint64_t)level), false);
    return number == NONE ? NULL : (struct relay *)player->relays.bytes + number;
}

/* False if the call does not end a superstep. */
static bool step_metrics(const struct played_call *call, int64_t metrics[STEP_METRICS]) {
    const struct event *step = &call->event[call->event_count - 1];
    if (!(step->flags & EVENT_ENDS_STEP))
        return false;
    metrics[STEP_COMPUTE] = step->step_compute;
    metrics[STEP_CLOSING] = call_length(call);
    metrics[STEP_OTHER_MPI] = step->step_mpi - call_length(call);
    metrics[STEP_BYTES] = step->bytes;
    return true;
}

static void join(const struct play *play, struct player *player) {
    for (size_t i = 0; i < player->input->event_count; i++) {
        const struct event *event = &player->input->events[i];
        if (!(event->flags & EVENT_COLLECTIVE))
            continue;
        if (event->flags & EVENT_COMPLETES)
            *index_at(&player->events, member_key(event->key), true) = (int32_t)i;
        if (!(event->flags & EVENT_STARTS))
            continue;
        const struct played_call *call = &player->calls[player->partners[i].call];
        struct gathering own = {.last = {event->enter, player->rank, player->partners[i].call},
                                .root.rank = NONE,
                                .count = 1,
                                .size = event->peer,
                                .level = 1,
                                .lowest_segment = call->segment,
                                .highest_segment = call->segment};
        if (event->flags & EVENT_IS_ROOT)
            own.root = own.last;
        own.steps = step_metrics(call, own.lowest);
        memcpy(own.highest, own.lowest, sizeof own.highest);
        own.compute = own.lowest[STEP_COMPUTE];
        post(player, relay_rank(play, player->rank, 1, event->key), LETTER_JOIN, event->key, &own,
             sizeof own);
    }
}

static void gathering_add(struct gathering *sum, const struct gathering *more) {
    if (more->last.at > sum->last.at)
        sum->last = more->last;
    if (more->root.rank != NONE)
        sum->root = more->root;
    sum->count += more->count;
    sum->steps += more->steps;
    sum->compute += more->compute;
    sum->lowest_segment = (int32_t)least(sum->lowest_segment, more->lowest_segment);
    sum->highest_segment = (int32_t)most(sum->highest_segment, more->highest_segment);
    for (int metric = 0; metric < STEP_METRICS; metric++) {
        sum->lowest[metric] = least(sum->lowest[metric], more->lowest[metric]);
        sum->highest[metric] = most(sum->highest[metric], more->highest[metric]);
    }
}

static size_t relay_count(const struct player *player) {
    return player->relays.size / sizeof(struct relay);
}

static void gather_inbox(struct player *player, int level) {
    size_t letters = player->box->in.size / (sizeof(struct letter) + sizeof(struct gathering));
    player->failed |= !index_reserve(&player->relays_by_key, relay_count(player) + letters);
    for (size_t i = 0; i < relay_count(player) && !player->failed; i++) {
        const struct relay *relay = (struct relay *)player->relays.bytes + i;
        *index_at(&player->relays_by_key, hash_mix(relay->key, (uint64_t)relay->sum.level), true) =
            (int32_t)i;
    }
    EACH_LETTER (player->box->in, letter) {
        if (player->failed)
            return;
        struct relay *relay = relay_for(player, letter->key, level);
        if (relay) {
            gathering_add(&relay->sum, LETTER_BODY(letter));
        } else if ((relay = pdiag_buffer_extend(&player->relays, sizeof *relay))) {
            *relay = (struct relay){.sum = *(struct gathering *)LETTER_BODY(letter),
                                    .key = letter->key,
                                    .first_child = NONE};
            *index_at(&player->relays_by_key, hash_mix(letter->key, (uint64_t)level), true) =
                (int32_t)relay_count(player) - 1;
        } else {
            player->failed = true;
            return;
        }
        relay->missing++;
        list_push(player, &relay->first_child, letter->from, 0);
    }
}

static void tell_children(struct player *player, const struct relay *relay,
                          struct gathering outcome) {
    outcome.level = relay->sum.level - 1;
    for (const struct list_item *child = list_at(player, relay->first_child); child;
         child = list_at(player, child->next))
        post(player, child->rank, LETTER_OUTCOME, relay->key, &outcome, sizeof outcome);
}

static void pass_up(const struct play *play, struct player *player, int level) {
    for (size_t i = 0; i < relay_count(player); i++) {
        const struct relay *relay = (struct relay *)player->relays.bytes + i;
        struct gathering sum = relay->sum;
        if (sum.level++ != level)
            continue;
        if (level < play->top_level)
            post(player, relay_rank(play, player->rank, level + 1, relay->key), LETTER_JOIN,
                 relay->key, &sum, sizeof sum);
        else if (sum.count == sum.size)
            tell_children(player, relay, sum);
    }
}

/* A member that left before the last one came depended on the root at most. */
static void learn_outcome(struct player *player, const struct letter *letter) {
    const struct gathering *all = LETTER_BODY(letter);
    int number = collective_event(player, letter->key);
    if (number == NONE)
        return;
    const struct event *event = &player->input->events[number];
    struct partner *partner = &player->partners[number];
    bool is_root = event->flags & EVENT_IS_ROOT, from_root = event->flags & EVENT_FROM_ROOT;
    bool needs_all = !(from_root || (event->flags & EVENT_TO_ROOT && !is_root));
    enum { SURELY_WAITED_NS = 20 * MICROSECOND_NS };
    bool root_in_time =
        from_root && !is_root && all->root.rank != NONE && all->root.at < event->exit;
    int64_t ready = most(event->enter, root_in_time ? all->root.at : 0);
    if (all->last.at < event->exit && (needs_all || all->last.at > ready + SURELY_WAITED_NS)) {
        partner->entry = all->last;
    } else if (root_in_time) {
        partner->entry = all->root;
        partner->on_root = true;
    }
    /* A long stay that no entry explains was a wait for some inner node of MPI's own tree. */
    int64_t usual = SURELY_WAITED_NS + 2 * event->bytes;
    partner->found = all->last.at < event->exit || (!needs_all && event->exit - ready < usual);
    partner->segment = all->lowest_segment == all->highest_segment ? all->lowest_segment : NONE;
}

void match_collectives(struct play *play) {
    EACH_LOCAL (play, player)
        if (!play->failed)
            join(play, player);
    for (int level = 1; level <= play->top_level; level++) {
        play_round(play, false);
        EACH_LOCAL (play, player) {
            if (play->failed)
                return;
            gather_inbox(player, level);
            pass_up(play, player, level);
        }
    }
    for (int level = play->top_level - 1; level >= 0 && play_round(play, true); level--)
        EACH_LOCAL (play, player)
            EACH_LETTER (player->box->in, letter) {
                if (level)
                    tell_children(player, relay_for(player, letter->key, level),
                                  *(struct gathering *)LETTER_BODY(letter));
                else
                    learn_outcome(player, letter);
            }
}

static void book_spread(struct player *player, const struct played_call *call,
                        const struct gathering *all, const int64_t own[STEP_METRICS]) {
    struct site_row *site = &site_of(player, call)->row;
    int64_t over[STEP_METRICS], under[STEP_METRICS];
    for (int metric = 0; metric < STEP_METRICS; metric++) {
        over[metric] =
            (int64_t)((double)call->count_weight * (double)(all->highest[metric] - own[metric]));
        under[metric] =
            (int64_t)((double)call->count_weight * (double)(own[metric] - all->lowest[metric]));
    }
    site->compute_over_ns += over[STEP_COMPUTE];
    site->compute_under_ns += under[STEP_COMPUTE];
    site->comm_over_ns += over[STEP_OTHER_MPI];
    site->comm_under_ns += under[STEP_OTHER_MPI];
    site->idle_over_ns += over[STEP_CLOSING];
    site->step_idle_ns += under[STEP_CLOSING];
    site->bytes_over += over[STEP_BYTES];
    site->bytes_under += under[STEP_BYTES];
    if (site->region == PAUSED_REGION)
        return;
    /* Where one rank works and the others hardly do, they are taking turns. */
    int64_t busiest = all->highest[STEP_COMPUTE];
    bool alone = (all->compute - busiest) * 25 < busiest * (all->count - 1);
    ADD_ROW(player->input->profile, run, .steps_over_ns = over[STEP_COMPUTE],
            .steps_alone_ns = alone ? over[STEP_COMPUTE] : 0);
}

void book_supersteps(const struct play *play, struct player *player) {
    EACH_LETTER (player->box->in, letter) {
        const struct gathering *all = LETTER_BODY(letter);
        int number = collective_event(player, letter->key);
        int64_t own[STEP_METRICS];
        struct played_call *call =
            number == NONE ? NULL : &player->calls[player->partners[number].call];
        if (!call || all->steps != play->job->exchange->size || !step_metrics(call, own))
            continue;
        call->even_scale =
            (float)ratio((double)all->compute / all->count, (double)own[STEP_COMPUTE]);
        if (player->input->profile)
            book_spread(player, call, all, own);
    }
    float scale = 1;
    for (int i = player->call_count - 1; player->calls && i >= 0; i--)
        scale = player->calls[i].even_scale =
            player->calls[i].even_scale > 0 ? player->calls[i].even_scale : scale;
}
