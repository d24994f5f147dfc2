#include "pmpi/groups.h"

#include "lib/base/memory.h"
#include "lib/record/thread.h"
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

enum { SETS = 1024, WAYS = 8, MOST_LISTS = 1024, MOST_LISTED_RANKS = 1 << 20 };

struct group world;
bool threads_share_mpi;
uint32_t *channels;

/* Readers take no lock: a group's handle is written last, and cleared only when the program frees
 * it. */
static struct group (*known)[WAYS];
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static MPI_Group world_group;

bool groups_start(void) {
    int level;
    mpi.Query_thread(&level);
    threads_share_mpi = level == MPI_THREAD_MULTIPLE;
    world = (struct group){.handle = HANDLE(MPI_COMM_WORLD), .has_members = true};
    mpi.Comm_size(MPI_COMM_WORLD, &world.size);
    mpi.Comm_rank(MPI_COMM_WORLD, &world.rank);
    mpi.Comm_group(MPI_COMM_WORLD, &world_group);
    world.peers = world.size;
    world.members = (struct members){.count = world.size, .stride = 1};
    known = pdiag_map(SETS * sizeof *known);
    channels = pdiag_map(sizeof *channels * 2 * CHANNEL_PEERS * CHANNELS_PER_PEER);
    return known && channels;
}

void groups_stop(void) {
    mpi.Group_free(&world_group);
}

static struct group *slot_holding(uintptr_t handle, uintptr_t wanted) {
    struct group *set = known[hash_mix(0, handle) % SETS];
    for (int way = 0; way < WAYS; way++)
        if (__atomic_load_n(&set[way].handle, __ATOMIC_ACQUIRE) == wanted)
            return &set[way];
    return NULL;
}

struct group *group_find(uintptr_t handle) {
    return handle == world.handle ? &world : handle ? slot_holding(handle, handle) : NULL;
}

/* With no room, the group lasts for one call, and its collectives are not matched. */
static struct group *remember(uintptr_t handle, struct group group) {
    static __thread struct group passing;
    pthread_mutex_lock(&writing);
    struct group *slot = slot_holding(handle, handle);
    if (slot) /* the handle was freed where pdiag could not see it */
        forget_habits();
    slot = slot ? slot : slot_holding(handle, 0);
    if (!slot) {
        slot = &passing;
        group.is_foreign = true;
    }
    size_t skip = sizeof group.handle;
    memcpy((char *)slot + skip, (char *)&group + skip, sizeof group - skip);
    __atomic_store_n(&slot->handle, handle, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&writing);
    return slot;
}

static void translate(MPI_Comm comm, bool remote, int count, const int *ranks, int *world_ranks) {
    MPI_Group group;
    int relation = MPI_UNEQUAL;
    (remote ? mpi.Comm_remote_group : mpi.Comm_group)(comm, &group);
    if (count > 2)
        mpi.Group_compare(group, world_group, &relation);
    if (relation == MPI_IDENT)
        memcpy(world_ranks, ranks, (size_t)count * sizeof *ranks);
    else
        mpi.Group_translate_ranks(group, count, ranks, world_group, world_ranks);
    for (int i = 0; i < count; i++)
        world_ranks[i] = world_ranks[i] == MPI_UNDEFINED ? NO_PEER : world_ranks[i];
    mpi.Group_free(&group);
}

static uint64_t hash_of_ends(MPI_Comm comm, bool remote, int size, bool *is_foreign) {
    int ends[2];
    translate(comm, remote, size > 1 ? 2 : 1, (int[]){0, size - 1}, ends);
    ends[1] = size > 1 ? ends[1] : ends[0];
    *is_foreign |= ends[0] < 0 || ends[1] < 0;
    return hash_mix(hash_bytes(ends, sizeof ends), (uint64_t)size);
}

static struct group *describe(MPI_Comm comm, uint64_t origin) {
    struct group group = {0};
    int saved_errno = errno, is_inter;
    mpi.Comm_size(comm, &group.size);
    mpi.Comm_rank(comm, &group.rank);
    mpi.Comm_test_inter(comm, &is_inter);
    group.peers = group.size;
    uint64_t ends = hash_of_ends(comm, false, group.size, &group.is_foreign);
    if ((group.is_inter = is_inter)) {
        mpi.Comm_remote_size(comm, &group.peers);
        ends += group.peers ? hash_of_ends(comm, true, group.peers, &group.is_foreign) : 0;
    }
    group.id = hash_to_id(hash_mix(origin, ends));
    errno = saved_errno;
    return remember(HANDLE(comm), group);
}

struct group *group_learn(MPI_Comm comm) {
    struct group *group = group_find(HANDLE(comm));
    return group ? group : describe(comm, 0);
}

static uint64_t next_child(struct group *parent) {
    return parent ? hash_mix((uint64_t)parent->id, count_up(&parent->children, 1) + 1) : 0;
}

void group_made(struct group *parent, MPI_Comm made) {
    uint64_t origin = next_child(parent);
    /* Translating takes Open MPI quadratic time, so a large group waits until it has peers to name.
     */
    enum { QUICKLY_TRANSLATED = 256 };
    struct group *group = made == MPI_COMM_NULL ? NULL : describe(made, origin);
    if (group && group->peers <= QUICKLY_TRANSLATED)
        group_learn_members(group, made);
}

void group_copy(struct group *parent, uintptr_t handle) {
    remember(handle, (struct group){.id = hash_to_id(next_child(parent)),
                                    .size = parent->size,
                                    .rank = parent->rank,
                                    .peers = parent->peers,
                                    .is_inter = parent->is_inter,
                                    .is_foreign = parent->is_foreign,
                                    .has_members = true,
                                    .members = parent->members});
}

void group_forget(uintptr_t handle) {
    struct group *group = group_find(handle);
    if (!group || group == &world)
        return;
    __atomic_store_n(&group->handle, 0, __ATOMIC_RELEASE);
    forget_habits();
}

/* Takes the ranks. Past the limits, the group's peers are unknown. */
static struct members share_members(int *ranks, int count) {
    static struct members lists[MOST_LISTS];
    static int list_count, listed_ranks;
    struct members members = {NULL, count, ranks[0], count > 1 ? ranks[1] - ranks[0] : 0};
    int regular = 0;
    while (regular < count && ranks[regular] == world_rank(&members, regular))
        regular++;
    for (int i = 0; regular < count && i < list_count; i++)
        if (lists[i].count == count &&
            memcmp(lists[i].list, ranks, (size_t)count * sizeof *ranks) == 0) {
            members = lists[i];
            regular = count;
        }
    if (regular < count && list_count < MOST_LISTS && listed_ranks + count <= MOST_LISTED_RANKS) {
        listed_ranks += count;
        return lists[list_count++] = (struct members){.list = ranks, .count = count};
    }
    free(ranks);
    return regular == count ? members : (struct members){0};
}

void group_learn_members(struct group *group, MPI_Comm comm) {
    int saved_errno = errno, count = group->peers;
    int *ranks = count > 0 ? calloc(2 * (size_t)count, sizeof *ranks) : NULL;
    for (int i = 0; ranks && i < count; i++)
        ranks[count + i] = i;
    if (ranks)
        translate(comm, group->is_inter, count, ranks + count, ranks);
    pthread_mutex_lock(&writing);
    if (ranks && !group->has_members)
        group->members = share_members(ranks, count);
    else
        free(ranks);
    __atomic_store_n(&group->has_members, true, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&writing);
    errno = saved_errno;
}
