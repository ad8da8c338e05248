#include "testing.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/decimal.h"
#include "base/endings.h"
#include "base/files.h"
#include "base/sort.h"
#include "base/threads.h"

static void expect_as_printf(int64_t value) {
    char ours[WIDEST_INTEGER + 1], theirs[WIDEST_INTEGER];
    *write_integer(ours, value) = '\0';
    snprintf(theirs, sizeof theirs, "%" PRId64, value);
    assert_string_equal(ours, theirs);
}

TEST(integers_are_written_as_printf_writes_them) {
    uint64_t random = 1;
    for (int64_t value = -20000; value <= 20000; value++)
        expect_as_printf(value);
    for (int64_t power = 10; power <= INT64_MAX / 10; power *= 10)
        for (int64_t near = -1; near <= 1; near++)
            expect_as_printf(power + near);
    for (int i = 0; i < 200000; i++)
        expect_as_printf((int64_t)(next_random(&random) >> i % 64));
    expect_as_printf(INT64_MAX);
    expect_as_printf(INT64_MIN);
}

TEST(a_quota_of_cpu_time_is_rounded_up_to_cores) {
    assert_int_equal(cores_of_quota("400000 100000\n"), 4);
    assert_int_equal(cores_of_quota("150000 100000\n"), 2);
    assert_int_equal(cores_of_quota("1000 100000\n"), 1);
    assert_int_equal(cores_of_quota("max 100000\n"), INT_MAX);
    assert_int_equal(cores_of_quota("1 0\n"), INT_MAX);
}

TEST(sorting_is_stable) {
    enum { COUNT = 5000 };
    static Keyed items[COUNT];
    uint64_t random = 2;
    for (size_t i = 0; i < COUNT; i++)
        items[i] = (Keyed){next_random(&random) & UINT64_C(0x8100000000030001), i};
    assert_true(sort_keyed(items, COUNT));
    for (size_t i = 1; i < COUNT; i++)
        assert_true(items[i - 1].key < items[i].key ||
                    (items[i - 1].key == items[i].key && items[i - 1].index < items[i].index));
}

TEST(endings_are_whole_components_and_as_short_as_they_can_be) {
    const char *paths[] = {"/w/a/util.h", "/w/ba/util.h", "/x/a/util.h", "/w/only.h", "util.h"};
    const char *expected[] = {"w/a/util.h", "ba/util.h", "x/a/util.h", "only.h", "util.h"}, *endings[COUNT_OF(paths)];
    assert_true(shortest_unique_endings(paths, COUNT_OF(paths), endings));
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_string_equal(endings[i], expected[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_written_as_printf_writes_them),
        cmocka_unit_test(a_quota_of_cpu_time_is_rounded_up_to_cores),
        cmocka_unit_test(sorting_is_stable),
        cmocka_unit_test(endings_are_whole_components_and_as_short_as_they_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
