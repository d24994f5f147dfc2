/* Sets a replay up, and runs its phases in order. */
#include "lib/replay/state.h"

#include <stdlib.h>

static void group_calls(struct player *player) {
    const struct replay_rank *input = player->input;
    size_t count = 0;
    for (size_t i = 0; i < input->event_count; i++)
        count += !i || !(input->events[i].flags & EVENT_SAME_CALL);
    player->calls = pdiag_buffer_extend(&player->storage[0], count * sizeof *player->calls);
    player->partners =
        pdiag_buffer_extend(&player->storage[1], input->event_count * sizeof *player->partners);
    player->failed =
        !player->calls || !player->partners || !index_reserve(&player->events, input->event_count);
    for (size_t i = 0; i < input->event_count && !player->failed; i++) {
        if (!i || !(input->events[i].flags & EVENT_SAME_CALL))
            player->calls[player->call_count++] = (struct played_call){
                .event = &input->events[i], .late.rank = NONE, .weight = 1, .count_weight = 1};
        player->calls[player->call_count - 1].event_count++;
        player->partners[i] = (struct partner){.call = player->call_count - 1, .entry.rank = NONE};
    }
}

/* A whole log is cut at every so many calls of the busiest rank. */
static void cut_whole_log(struct play *play) {
    struct exchange *exchange = play->job->exchange;
    int64_t busiest = 0, cuts[MOST_SEGMENTS] = {0};
    EACH_LOCAL (play, player)
        busiest = most(busiest, (int64_t)player->call_count * MOST_RANKS + player->rank);
    exchange->maximum(exchange, &busiest, 1);
    int64_t calls = busiest / MOST_RANKS;
    play->segment_count = (int)least(calls / play->job->segment_calls + 1, MOST_SEGMENTS);
    EACH_LOCAL (play, player)
        for (int i = 1; player->rank == busiest % MOST_RANKS && i < play->segment_count; i++)
            cuts[i] = player->calls[calls * i / play->segment_count].event->exit;
    exchange->maximum(exchange, cuts, play->segment_count);
    for (int i = 0; i < play->segment_count; i++)
        play->segments[i] = (struct window){
            cuts[i], i + 1 < play->segment_count ? cuts[i + 1] : play->job->end_ns + 1};
}

static void list_windows(struct play *play) {
    for (struct window window = window_after(play->job->level, 0);
         window.start_ns < play->job->end_ns && play->segment_count < MOST_SEGMENTS;
         window = window_after(play->job->level, window.end_ns))
        play->segments[play->segment_count++] =
            (struct window){window.start_ns, least(window.end_ns, play->job->end_ns + 1)};
}

/* A call belongs to the segment in which it ends, if there is one. */
static void assign_segments(struct play *play) {
    EACH_LOCAL (play, player) {
        int segment = 0;
        for (struct played_call *call = player->calls; call < player->calls + player->call_count;
             call++) {
            int64_t exit = call->event->exit;
            while (segment < play->segment_count && play->segments[segment].end_ns <= exit)
                segment++;
            call->segment =
                segment < play->segment_count && play->segments[segment].start_ns <= exit ? segment
                                                                                          : NONE;
            if (call->segment != NONE)
                play->segment_ends[segment] = most(play->segment_ends[segment], exit);
        }
    }
    play->job->exchange->maximum(play->job->exchange, play->segment_ends, play->segment_count);
}

static void run_phases(struct play *play) {
    EACH_LOCAL (play, player)
        group_calls(player);
    play_round(play, false);
    if (play->failed)
        return;
    if (play->job->level)
        list_windows(play);
    else
        cut_whole_log(play);
    assign_segments(play);
    match_messages(play);
    match_collectives(play);
    if (play->failed)
        return;
    bool books = play->players->input->profile;
    EACH_LOCAL (play, player) {
        find_waits(player);
        if (books) {
            weigh_calls(player);
            book_waits(play, player);
        }
        book_supersteps(play, player);
    }
    if (books) {
        pass_blame(play);
        walk_critical_path(play);
    }
    run_scenarios(play);
}

static void player_free(struct player *player) {
    struct buffer *buffers[] = {&player->storage[0],
                                &player->storage[1],
                                &player->events.slots,
                                &player->lists,
                                &player->relays_by_key.slots,
                                &player->relays,
                                &player->box->in,
                                &player->box->out};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        pdiag_buffer_free(buffers[i]);
}

bool replay(struct replay_job *job) {
    struct exchange *exchange = job->exchange;
    struct play *play = calloc(1, sizeof *play);
    struct player *players = calloc((size_t)exchange->local, sizeof *players);
    struct mailbox *boxes = calloc((size_t)exchange->local, sizeof *boxes);
    int64_t failed = !play || !players || !boxes || !job->ranks, failed_anywhere = failed;
    exchange->maximum(exchange, &failed_anywhere, 1);
    if (!failed && !failed_anywhere) {
        play->job = job;
        play->players = players;
        play->boxes = boxes;
        play->top_level = (int)most(
            (bit_length((uint64_t)exchange->size - 1) + FAN_IN_BITS - 1) / FAN_IN_BITS, 1);
        for (int i = 0; i < exchange->local; i++)
            players[i] = (struct player){
                .input = &job->ranks[i], .box = &boxes[i], .rank = exchange->first + i};
        run_phases(play);
        failed_anywhere = play->failed;
        EACH_LOCAL (play, player)
            player_free(player);
    }
    free(boxes);
    free(players);
    free(play);
    return !failed_anywhere;
}
