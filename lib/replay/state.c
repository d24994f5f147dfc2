#include "lib/replay/state.h"

struct index_slot {
    uint32_t check; /* 0: empty */
    int32_t number;
};

bool index_reserve(struct index *index, size_t count) {
    index->slots.size = 0;
    return pdiag_buffer_extend(&index->slots, sizeof(struct index_slot)
                                                  << bit_length(count * 3 / 2 + 2));
}

int32_t *index_at(struct index *index, uint64_t key, bool add) {
    static int32_t absent = NONE;
    struct index_slot *slots = (struct index_slot *)index->slots.bytes;
    size_t mask = index->slots.size / sizeof *slots - 1, at = key & mask;
    uint32_t check = (uint32_t)(key >> 32) | 1;
    while (slots[at].check && slots[at].check != check)
        at = (at + 1) & mask;
    if (!slots[at].check && add)
        slots[at] = (struct index_slot){check, NONE};
    return slots[at].check ? &slots[at].number : &absent;
}

void post(struct player *player, int to, enum letter_type type, uint32_t key, const void *body,
          size_t size) {
    size_t whole = sizeof(struct letter) + (size + 7) / 8 * 8;
    struct letter *letter = pdiag_buffer_extend(&player->box->out, whole);
    if (!letter)
        return;
    *letter = (struct letter){to, player->rank, (uint16_t)type, (uint16_t)whole, key};
    if (size)
        memcpy(LETTER_BODY(letter), body, size);
}

bool play_round(struct play *play, bool has_more) {
    enum round state = has_more ? ROUND_BUSY : ROUND_QUIET;
    if (play->failed)
        return false;
    EACH_LOCAL (play, player)
        state = player->failed ? ROUND_FAILED : state;
    state = play->job->exchange->deliver(play->job->exchange, play->boxes, state);
    play->failed = state == ROUND_FAILED;
    /* An inbox that could not grow has lost letters; the other ranks learn that next round. */
    EACH_LOCAL (play, player)
        player->failed |= player->box->in.failed;
    return state == ROUND_BUSY;
}

void list_push(struct player *player, int32_t *head, int rank, int value) {
    struct list_item *item = pdiag_buffer_extend(&player->lists, sizeof *item);
    player->failed |= !item;
    if (!item)
        return;
    *item = (struct list_item){rank, value, *head};
    *head = (int32_t)(item - (struct list_item *)player->lists.bytes);
}

int relay_rank(const struct play *play, int member, int level, uint32_t key) {
    int first = member >> level * FAN_IN_BITS << level * FAN_IN_BITS;
    return first +
           (int)(key % least(INT64_C(1) << level * FAN_IN_BITS, play->job->exchange->size - first));
}
