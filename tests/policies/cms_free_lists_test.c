// The search, split and merge rules of CMS's free lists.
#include <stdlib.h>

#include "policies/hotspot/cms/free_lists.h"
#include "tests/support/support.h"

enum { FAR = 1 << 24 };

static hs_cms_lists *lists;

static int start(void **state) {
    (void)state;
    lists = calloc(1, sizeof *lists);
    hs_cms_lists_start(lists, 2);
    return 0;
}

static int finish(void **state) {
    (void)state;
    hs_cms_lists_free(lists);
    free(lists);
    return 0;
}

static void add(uint64_t offset_bytes, uint64_t bytes) {
    hs_cms_lists_add(lists, (hs_located){offset_bytes, bytes});
}

static uint64_t taken(bool (*take)(hs_cms_lists *, uint64_t, uint64_t *), uint64_t bytes) {
    uint64_t offset_bytes;
    return take(lists, bytes, &offset_bytes) ? offset_bytes : UINT64_MAX;
}

static size_t chunk_count(void) {
    hs_located_list chunks = {0};
    hs_cms_list_chunks(lists, &chunks);
    size_t count = chunks.count;
    hs_array_free(&chunks);
    return count;
}

static void a_split_never_leaves_less_than_three_words(void **state) {
    (void)state;
    for (uint64_t bytes = 4000; bytes <= 400000; bytes *= 100) {
        hs_cms_lists_clear(lists);
        add(0, bytes + 16);
        assert_int_equal(taken(hs_cms_take_best_fit, bytes), UINT64_MAX);
        add(FAR, 2 * bytes);
        add(2 * FAR, bytes + 24);
        assert_int_equal(taken(hs_cms_take_best_fit, bytes), 2 * FAR);
        assert_int_equal(taken(hs_cms_take_best_fit, bytes + 16), 0);
        assert_int_equal(lists->free_bytes, 2 * bytes + 24);
    }
}

static void promotion_splits_only_small_chunks_that_divide_evenly(void **state) {
    (void)state;
    add(0, 104);
    assert_int_equal(taken(hs_cms_take_for_promotion, 32), UINT64_MAX);
    add(1000, 96);
    for (uint64_t i = 0; i < 3; i++)
        assert_int_equal(taken(hs_cms_take_for_promotion, 32), 1000 + 32 * i);
    assert_int_equal(taken(hs_cms_take_for_program, 32), 0);
}

static void workers_take_more_chunks_at_once_of_a_size_in_use(void **state) {
    (void)state;
    add(0, FAR);
    assert_int_equal(taken(hs_cms_take_for_promotion, 32), 0);
    assert_int_equal(taken(hs_cms_take_for_promotion, 40), 16 * 32);
    for (int i = 1; i < 800; i++)
        taken(hs_cms_take_for_promotion, 32);
    hs_cms_lists_settle(lists);
    // 800 objects, two workers and four refills each.
    uint64_t offset_bytes = taken(hs_cms_take_for_promotion, 32);
    assert_int_equal(taken(hs_cms_take_for_promotion, 48), offset_bytes + 100 * 32);
}

static void tiny_objects_of_the_program_share_a_block_of_128_kib(void **state) {
    (void)state;
    add(0, FAR);
    assert_int_equal(taken(hs_cms_take_for_program, 24), 0);
    assert_int_equal(taken(hs_cms_take_for_program, 128), 128 * 1024);
    assert_int_equal(taken(hs_cms_take_for_program, 120), 24);
    assert_int_equal(lists->free_bytes, FAR - 24 - 128 - 120);
}

static void sweep_neighbours(uint64_t offset_bytes) {
    hs_located dead[100];
    for (uint64_t i = 0; i < 100; i++)
        dead[i] = (hs_located){offset_bytes + 32 * i, 32};
    hs_cms_lists_estimate_demand(lists);
    hs_cms_lists_sweep(lists, dead, 100, 0, UINT64_MAX);
}

static void ask_for_32_bytes(int times) {
    for (int i = 0; i < times; i++) {
        add(0, 32);
        taken(hs_cms_take_for_promotion, 32);
    }
}

static void a_sweep_keeps_apart_the_sizes_that_are_in_demand(void **state) {
    (void)state;
    add(FAR, FAR);
    ask_for_32_bytes(200);
    sweep_neighbours(0);
    assert_int_equal(chunk_count(), 101);
    assert_int_equal(lists->free_bytes, FAR + 3200);
}

static void a_sweep_merges_everything_near_the_largest_chunk(void **state) {
    (void)state;
    add(FAR, FAR);
    ask_for_32_bytes(200);
    sweep_neighbours(FAR - 3200);
    assert_int_equal(chunk_count(), 1);
    assert_int_equal(hs_cms_largest_chunk(lists).offset_bytes, FAR - 3200);
}

static void growth_joins_a_largest_chunk_that_lies_at_the_end(void **state) {
    (void)state;
    add(0, 4096);
    hs_cms_lists_extend(lists, (hs_located){4096, 4096});
    assert_int_equal(hs_cms_largest_chunk(lists).value, 8192);
    hs_cms_lists_extend(lists, (hs_located){FAR, 4096});
    assert_int_equal(chunk_count(), 2);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_split_never_leaves_less_than_three_words),
        TEST(promotion_splits_only_small_chunks_that_divide_evenly),
        TEST(workers_take_more_chunks_at_once_of_a_size_in_use),
        TEST(tiny_objects_of_the_program_share_a_block_of_128_kib),
        TEST(a_sweep_keeps_apart_the_sizes_that_are_in_demand),
        TEST(a_sweep_merges_everything_near_the_largest_chunk),
        TEST(growth_joins_a_largest_chunk_that_lies_at_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
