// The search, on a policy whose answer at each heap size is written down here.
#include "sim/search/minheap.h"

#include "policies/registry.h"
#include "sim/base/arithmetic.h"
#include "sim/search/bracket.h"
#include "tests/support/script.h"
#include "tests/support/support.h"

static uint64_t failing_sizes; // Bit n: a heap of n KiB fails.

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    hs_config changed = *config;
    uint64_t kib = config->heap_bytes / HS_KIB;
    if (kib < 64 && failing_sizes & hs_bit(kib))
        changed.heap_bytes = 1;
    return hs_ideal.create(&changed, world, error);
}

static hs_minimum search(script *stream, const hs_policy *policy) {
    hs_trial trial = trial_of(policy, 0, "");
    hs_stream read = {0};
    hs_minimum minimum;
    hs_error error;
    assert_true(hs_minheap(&(hs_minheap_request){.likely = script_source(stream)}, &read, &trial, 1,
                           &minimum, &error));
    hs_stream_free(&read);
    return minimum;
}

static void ten_kib(script *self) {
    script_allocate(self, 10 * HS_KIB);
}

static void survivors_below_and_failures_above_the_edge_are_found(void **state) {
    (void)state;
    hs_policy fickle = hs_ideal;
    fickle.heap_step_bytes = HS_KIB;
    fickle.create = create;
    failing_sizes = (hs_bits_below(20) & ~hs_bit(14)) | hs_bit(25);
    hs_minimum minimum = search(&(script){.write = ten_kib}, &fickle);
    assert_int_equal(minimum.min_heap_bytes, 14 * HS_KIB);
    assert_int_equal(minimum.failed_heap_bytes, 13 * HS_KIB);
    assert_int_equal(minimum.failing_heaps.count, 6); // 15 to 19, and 25.
    assert_int_equal(*hs_array_last(&minimum.failing_heaps), 25 * HS_KIB);
    assert_int_equal(minimum.comfortable_heap_bytes, 28 * HS_KIB); // 1.75 times is 25.
    hs_minimum_free(&minimum);
}

// Below 110 KiB it can use only 90, except at 103 and 104.
static void *create_erratic(const hs_config *config, hs_world *world, hs_error *error) {
    hs_config changed = *config;
    uint64_t kib = config->heap_bytes / HS_KIB;
    if (kib < 110 && kib != 103 && kib != 104)
        changed.heap_bytes = 90 * HS_KIB;
    return hs_ideal.create(&changed, world, error);
}

// Too long for a scan of the neighbouring sizes to be cheap.
static void churn_then_100_kib(script *self) {
    for (int i = 0; i < 1100000; i++)
        script_free(self, script_allocate(self, 64));
    for (int i = 0; i < 1600; i++)
        script_allocate(self, 64);
}

static void a_survivor_below_sizes_that_use_less_of_themselves_is_found(void **state) {
    (void)state;
    hs_policy erratic = hs_ideal;
    erratic.heap_step_bytes = HS_KIB;
    erratic.create = create_erratic;
    hs_minimum minimum = search(&(script){.write = churn_then_100_kib}, &erratic);
    assert_int_equal(minimum.min_heap_bytes, 103 * HS_KIB);
    assert_int_equal(minimum.failing_heaps.count, 5); // 105 to 109.
    hs_minimum_free(&minimum);
}

// One object stays, and ten come and go between two checkpoints.
static void unseen_garbage(script *self) {
    script_allocate(self, 10 * HS_MIB);
    hs_builder_mark(&self->builder, HS_EVENT_CHECKPOINT);
    for (int i = 0; i < 10; i++)
        script_allocate(self, HS_MIB);
    for (int i = 1; i <= 10; i++)
        script_free(self, i);
    hs_builder_mark(&self->builder, HS_EVENT_CHECKPOINT);
}

static void the_range_runs_from_dying_at_birth_to_dying_at_the_checkpoint(void **state) {
    (void)state;
    script stream = {.write = unseen_garbage, .origin = {.deaths_at_checkpoints = true}};
    hs_minimum minimum = search(&stream, &hs_ideal);
    assert_int_equal(minimum.low_bytes, 11 * HS_MIB);
    assert_int_equal(minimum.high_bytes, 20 * HS_MIB);
    assert_int_equal(minimum.min_heap_bytes, 11 * HS_MIB);
    hs_minimum_free(&minimum);
}

// Live bytes climb by 1 MiB in each 4 allocated, to 40 MiB, and then `argument` MiB come and go.
static void ramp_then_churn(script *self) {
    for (int i = 0; i < 40; i++) {
        script_allocate(self, HS_MIB);
        for (int garbage = 0; garbage < 3; garbage++)
            script_free(self, script_allocate(self, HS_MIB));
        hs_builder_mark(&self->builder, HS_EVENT_CHECKPOINT);
    }
    for (int i = 0; i < *(const int *)self->argument; i++)
        script_free(self, script_allocate(self, HS_MIB));
    hs_builder_mark(&self->builder, HS_EVENT_CHECKPOINT);
}

static void after_a_ramp_the_range_lets_the_ramp_go_on_for_the_whole_interval(void **state) {
    (void)state;
    script stream = {.write = ramp_then_churn,
                     .argument = &(int){60},
                     .origin = {.deaths_at_checkpoints = true}};
    hs_minimum minimum = search(&stream, &hs_ideal);
    assert_int_equal(minimum.unlimited.unseen_peak.possible_bytes, (40 + 60) * HS_MIB);
    assert_int_equal(minimum.high_bytes, (40 + 60 / 4) * HS_MIB);
    hs_minimum_free(&minimum);
    // An interval longer than all before it is unknown ground.
    stream.argument = &(int){200};
    minimum = search(&stream, &hs_ideal);
    assert_int_equal(minimum.high_bytes, (40 + 200) * HS_MIB);
    hs_minimum_free(&minimum);
}

static void ramp_with_unseen_objects(script *self) {
    ramp_then_churn(self);
    self->stream->figures.peak_more_bytes = 5 * HS_MIB;
}

static void a_recorder_that_missed_objects_leaves_the_strict_bound(void **state) {
    (void)state;
    script stream = {.write = ramp_with_unseen_objects,
                     .argument = &(int){60},
                     .origin = {.deaths_at_checkpoints = true}};
    hs_minimum minimum = search(&stream, &hs_ideal);
    assert_near(minimum.high_bytes, (40 + 60 + 5) * HS_MIB, 1);
    hs_minimum_free(&minimum);
}

static void a_jump_seen_anywhere_may_have_come_at_the_peak(void **state) {
    (void)state;
    // Live bytes stand at 20 and jump to 27 once. They reach 40 in short steps, and stay.
    HS_ARRAY(hs_checkpoint) seen = {0};
    for (uint64_t i = 0; i < 10; i++)
        hs_array_push(&seen, (hs_checkpoint){20 + 10 * i, i == 4 ? 27 : 20});
    for (uint64_t i = 1; i <= 100; i++)
        hs_array_push(&seen, (hs_checkpoint){110 + i, hs_min(20 + i, 40)});
    hs_array_push(&seen, (hs_checkpoint){260, 40});
    hs_unseen_peak peak = hs_unseen_peak_of(seen.items, seen.count);
    assert_int_equal(peak.plausible_bytes, 40 + 7);
    assert_int_equal(peak.possible_bytes, 40 + 50);
    hs_array_free(&seen);
}

static void a_bracket_finds_any_edge_from_any_guess(void **state) {
    (void)state;
    const hs_policy policy = {.version = HS_POLICY_VERSION,
                              .heap_step_bytes = 4,
                              .smallest_heap_bytes = 8,
                              .largest_heap_bytes = 400};
    for (uint64_t edge = 0; edge <= 420; edge += 4)
        for (uint64_t guess = 0; guess <= 420; guess += 7) {
            hs_bracket bracket = hs_bracket_start(&policy, guess);
            unsigned probes = 0;
            for (uint64_t size; (size = hs_bracket_next(&bracket)); probes++) {
                hs_bracket_learn(&bracket, size, size >= edge);
                if (!probes && guess % 2 && size < edge && hs_bracket_next(&bracket))
                    hs_bracket_aim(&bracket, guess * 3 % 420);
            }
            assert_int_equal(bracket.surviving_bytes, edge > 400 ? HS_UNKNOWN : hs_max(edge, 8));
            assert_in_range(probes, 1, 15); // Twice the logarithm of 100 sizes, and one.
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(survivors_below_and_failures_above_the_edge_are_found),
        cmocka_unit_test(a_survivor_below_sizes_that_use_less_of_themselves_is_found),
        cmocka_unit_test(the_range_runs_from_dying_at_birth_to_dying_at_the_checkpoint),
        cmocka_unit_test(after_a_ramp_the_range_lets_the_ramp_go_on_for_the_whole_interval),
        cmocka_unit_test(a_recorder_that_missed_objects_leaves_the_strict_bound),
        cmocka_unit_test(a_jump_seen_anywhere_may_have_come_at_the_peak),
        cmocka_unit_test(a_bracket_finds_any_edge_from_any_guess),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
