/* Requests under MPI_THREAD_MULTIPLE, where another thread may be given a handle as soon as a wait
 * has freed it, and before that wait has been noted. */
#include "pmpi/requests.h"

struct request_slot request_slots[REQUEST_SETS][REQUEST_WAYS];

static bool hold_if_free(struct request_slot *slot, uintptr_t handle) {
    if (!request_hold(slot))
        return false;
    bool is_free = LOAD(slot->handle) == handle || !LOAD(slot->ticket);
    if (!is_free)
        request_release(slot);
    return is_free;
}

struct request_slot *request_claim_shared(uintptr_t handle) {
    struct request_slot *set = request_set(handle), *slot = request_peek(handle);
    if (slot && !hold_if_free(slot, handle)) {
        if (LOAD(slot->handle) == handle)
            return NULL;
        slot = NULL;
    }
    for (int way = 0; !slot && way < REQUEST_WAYS; way++)
        slot = hold_if_free(&set[way], handle) ? &set[way] : NULL;
    if (!slot && !request_hold(slot = &set[REQUEST_WAYS - 1]))
        return NULL;
    STORE(slot->handle, handle);
    STORE(slot->ticket, (uint32_t)++slot->claims << 1 | 1);
    return slot;
}

void requests_copy(struct request_copy *copies, int count, const MPI_Request *requests) {
    for (int i = 0; i < count; i++) {
        struct request_slot *slot = copies[i].slot = request_find(requests[i]);
        if (!slot)
            continue;
        copies[i].ticket = LOAD(slot->ticket);
        copies[i].operation = slot->operation;
        request_release(slot);
    }
}

void request_finish_copy(const struct request_copy *copy) {
    uint32_t ticket = copy->ticket;
    __atomic_compare_exchange_n(&copy->slot->ticket, &ticket, 0, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
}
