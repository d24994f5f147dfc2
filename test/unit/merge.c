/* Merging, the wire format and the log's windows. */
#include "test/unit/unit.h"

#include "lib/profile/wire.h"
#include "lib/replay/event.h"
#include "lib/replay/reduce.h"
#include "test/unit/synthetic.h"
#include <stdlib.h>

static void assert_same(struct profile *a, struct profile *b) {
    struct buffer left = {0}, right = {0};
    profile_sort(a);
    profile_sort(b);
    wire_encode(a, &left);
    wire_encode(b, &right);
    assert_int_equal(left.size, right.size);
    assert_true(memcmp(left.bytes, right.bytes, left.size) == 0);
    pdiag_buffer_free(&left);
    pdiag_buffer_free(&right);
}

/* 1,500 ranks overfill the table of samples, so the cut is part of what must not depend on order.
 */
TEST(merge_order_changes_nothing) {
    for (uint64_t seed = 1; seed <= 4; seed++) {
        uint64_t stream = seed;
        struct synthetic job = {seed == 4 ? 1500 : 10 + (int)draw(&stream, 100), 3};
        struct exchange exchange = memory_exchange(job.ranks);
        struct profile by_tree = {0}, *parts = calloc((size_t)job.ranks, sizeof *parts);
        reduce_profiles(&exchange, synthetic_rank, &job, &by_tree);
        for (int rank = 0; rank < job.ranks; rank++)
            synthetic_rank(&job, rank, &parts[rank]);
        for (int left = job.ranks - 1; left > 0; left--) {
            int64_t taken = draw(&stream, left + 1);
            struct profile part = parts[taken];
            parts[taken] = parts[left];
            profile_merge(&parts[draw(&stream, left)], &part);
            profile_free(&part);
        }
        assert_int_equal(READ_ROW(&by_tree, run, 0)->ranks_seen, job.ranks);
        assert_int_equal(READ_ROW(&by_tree, run, 0)->folded_tables != 0, seed == 4);
        assert_same(&by_tree, parts);
        profile_free(&by_tree);
        profile_free(parts);
        free(parts);
    }
}

TEST(the_wire_keeps_everything_and_notices_damage) {
    struct profile sent = {0}, received = {0};
    struct buffer bytes = {0};
    struct problem problem;
    synthetic_rank(&(struct synthetic){9, 4}, 4, &sent);
    wire_encode(&sent, &bytes);
    assert_false(wire_decode(bytes.bytes, bytes.size - 1, &received, &problem));
    assert_contains(problem.text, "cut off");
    bytes.bytes[200] ^= 1;
    assert_false(wire_decode(bytes.bytes, bytes.size, &received, &problem));
    assert_contains(problem.text, "damaged");
    bytes.bytes[200] ^= 1;
    assert_true(wire_decode(bytes.bytes, bytes.size, &received, &problem));
    assert_same(&sent, &received);
    profile_free(&sent);
    profile_free(&received);
    pdiag_buffer_free(&bytes);
}

TEST(windows_nest_and_keep_their_share) {
    uint64_t seed = 5;
    int kept[7] = {0};
    for (int trial = 0; trial < 200000; trial++) {
        int64_t at = draw(&seed, INT64_C(1) << 36);
        for (int level = 1; level < 7; level++) {
            assert_true(!window_keeps(level, at, at) || window_keeps(level - 1, at, at));
            kept[level] += window_keeps(level, at, at);
        }
    }
    for (int level = 1; level < 7; level++)
        assert_near(kept[level], 200000.0 / (1 << level), 0.05);
}

RUN_TESTS(CASE(merge_order_changes_nothing), CASE(the_wire_keeps_everything_and_notices_damage),
          CASE(windows_nest_and_keep_their_share))
