/* Whom a call in progress waits for. This runs in a signal handler, so it asks MPI nothing. */
#include "pmpi/lifecycle.h"
#include "pmpi/requests.h"

/* Of several requests, a receive is the likeliest to be the one that is stuck. */
static void describe_requests(const struct thread *thread, struct stop_row *stop) {
    const MPI_Request *requests = thread->scratch;
    bool has_receive = false;
    for (int i = 0; i < thread->call.awaited.request_count && !has_receive; i++) {
        const struct request_slot *slot = request_peek(HANDLE(requests[i]));
        if (!slot || !slot->is_pending || !slot->operation.is_active)
            continue;
        has_receive = slot->operation.flags & EVENT_RECEIVE;
        bool is_collective = slot->operation.flags & EVENT_COLLECTIVE;
        stop->peer = is_collective ? NO_PEER : slot->operation.peer;
        stop->comm = slot->operation.comm;
        stop->comm_size = is_collective ? slot->operation.peer : 0;
    }
}

void describe_wait(const struct thread *thread, struct stop_row *stop) {
    const struct awaited *awaited = &thread->call.awaited;
    stop->world_collectives = world.collectives;
    if (!stop->site)
        return;
    const struct group *group = group_find(awaited->comm);
    describe_requests(thread, stop);
    if (!group)
        return;
    stop->comm = group->id;
    if (thread->call.site->kind != CALL_POINT_TO_POINT) {
        stop->comm_size = group->size;
        stop->collective = group->collectives;
    } else if (awaited->peer == MPI_ANY_SOURCE) {
        stop->peer = ANY_PEER;
    } else if (group->has_members) {
        stop->peer = world_rank(&group->members, awaited->peer);
    }
}
