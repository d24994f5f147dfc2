#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include "lib/base/base.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(...) \
    int main(void) { \
        static const struct CMUnitTest tests[] = {__VA_ARGS__}; \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }
#define CASE cmocka_unit_test
#define assert_near(value, expected, share) \
    assert_float_equal((float)(value), (float)(expected), (float)((share) * (expected)))
#define assert_contains(text, part) assert_string_equal(strstr(text, part) ? (part) : (text), part)

/* A seeded stream of numbers below `bound`. */
static inline int64_t draw(uint64_t *seed, int64_t bound) {
    *seed = hash_mix(*seed, 1);
    return (int64_t)(*seed % (uint64_t)bound);
}
