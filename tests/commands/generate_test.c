// heapsim generate: described workloads against arithmetic, and against real JVMs.
#include <math.h>
#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/array.h"
#include "tests/traces/support/imported.h"

static const char *generated(const char *description) {
    run_ok("heapsim generate %s -o %s", description, scratch_path("made.hst"));
    return scratch_path("made.hst");
}

static json_t *info_on(const char *description) {
    return info_json(generated(description));
}

static json_t *result_of(const char *description, const char *policy, const char *heap) {
    return json_at(run_json("heapsim replay %s --policy %s --heap %s --json",
                            generated(description), policy, heap),
                   "results.0");
}

static void size_is_the_whole_object_and_length_its_elements(void **state) {
    (void)state;
    json_t *info = info_on("keep count=200 size=4m");
    assert_string_equal(string_at(info, "basis"), "described");
    assert_totals(info, 200, 800 * HS_MIB, 0, 800 * HS_MIB);
    assert_totals(info_on("'KEEP:count=2k:length=3:type=int[]'"), 2000, 2000 * 32, 0, 2000 * 32);
    assert_totals(info_on("keep total=1k size=300"), 4, 1200, 0, 1200);
}

static void steps_of_a_phase_are_mixed_evenly_and_phases_follow_each_other(void **state) {
    (void)state;
    assert_string_equal(story_of(generated("keep count=2 size=8 and churn count=4 size=8")),
                        "+0 +1 -1 +2 -2 +3 +4 -4 +5 -5");
    assert_string_equal(story_of(generated("keep count=2 size=8 then churn count=2 size=8")),
                        "+0 +1 +2 -2 +3 -3");
}

static void lifetimes_count_bytes_allocated_or_seconds(void **state) {
    (void)state;
    assert_string_equal(story_of(generated("churn count=4 size=8 lifetime=16")),
                        "+0 +1 +2 -0 +3 -1");
    json_t *timed = info_on("churn rate=1m/s size=1k lifetime=2s for=10s then wait for=1min");
    assert_totals(timed, 10240, 10 * HS_MIB, 10240, 2 * HS_MIB);
    assert_near(number_at(timed, "seconds"), 70, 1e-9);
    // By Little's law, a steady state holds the mean lifetime.
    const char *means[] = {"mean-lifetime=256k", "lifetime=0..512k"};
    for (size_t i = 0; i < HS_LENGTH(means); i++)
        assert_near(
            integer_at(info_on(text_of("churn count=100k size=64 %s", means[i])), "end_live_bytes"),
            256 * HS_KIB, 12 * HS_KIB);
}

static void a_leak_at_a_rate_fails_when_arithmetic_says(void **state) {
    (void)state;
    json_t *result = result_of("leak rate=6m/min size=1k for=1h", "ideal", "30m");
    assert_near(number_at(result, "oom.seconds"), 300, 0.4);
    assert_near(number_at(info_on("leak total=8m rate=1m/2s size=1k"), "seconds"), 16, 1e-9);
}

static void sizes_follow_their_ranges_and_weights(void **state) {
    (void)state;
    const struct {
        const char *sizes;
        double mean_bytes;
    } cases[] = {{"size=16..256", 136},
                 {"size=24@90%/1k..3k@10%", 0.9 * 24 + 0.1 * 2048},
                 {"size=1k..1m spread=log", (1048576 - 1024) / log(1024)},
                 {"length=0..1m", 524288}};
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        json_t *info = info_on(text_of("churn count=100k %s", cases[i].sizes));
        assert_near(number_at(info, "allocated_bytes") / 1e5 / cases[i].mean_bytes, 1, 0.03);
    }
}

static void a_cache_evicts_the_least_recently_used_down_to_its_budget(void **state) {
    (void)state;
    assert_string_equal(story_of(generated("cache count=4 size=8 budget=16")), "+0 +1 +2 -0 +3 -1");
    assert_totals(info_on("cache count=10k keys=50 size=8 budget=400"), 50, 400, 0, 400);
    // With even demand, the share of hits is the share of the keys that fit.
    assert_near(integer_at(info_on("cache count=100k keys=1000 size=8 budget=2000"), "allocations"),
                75000, 1000);
    // Two keys, asked for 3 : 1 by the area under 1/x^2, in a cache of one: 2 x 3/4 x 1/4 miss.
    assert_near(
        integer_at(info_on("cache count=100k keys=2 skew=2 size=8 budget=8"), "allocations"), 37500,
        1000);
}

static void free_drops_what_was_kept_under_a_name(void **state) {
    (void)state;
    assert_string_equal(story_of(generated("keep count=4 size=8 name=a then keep count=1 size=8 "
                                           "free name=a every=2 keep count=1 size=8 free name=a")),
                        "+0 +1 +2 +3 +4 -1 -3 +5 -0 -2");
    assert_contains(run_ok("heapsim generate keep count=1 size=8 soft=yes gc background foreground "
                           "-o - | cut -d, -f1"),
                    "alloc\nsoft\ngc\nbackground\nforeground\n");
}

static void the_seed_alone_decides_the_stream(void **state) {
    (void)state;
    const char *command =
        "heapsim generate churn count=99 size=8..1k mean-lifetime=1k --seed %d -o - "
        "| grep -v seed";
    assert_string_equal(run_ok(command, 5), run_ok(command, 5));
    assert_string_not_equal(run_ok(command, 5), run_ok(command, 6));
}

// Measured on OpenJDK 17. The first count is 10 or 11 there, by the initial heap.
static void it_reproduces_failures_of_real_jvms(void **state) {
    (void)state;
    const char *allocation = "oom.allocation";
    assert_in_range(
        integer_at(result_of("keep count=99 length=4m", "hotspot-g1:region=4m:archive=on", "100m"),
                   allocation),
        10, 11);
    assert_int_equal(integer_at(result_of("keep count=99 length=4194288",
                                          "hotspot-g1:region=4m:archive=on", "100m"),
                                allocation),
                     22);
    assert_int_equal(
        integer_at(result_of("keep count=99 length=1m", "hotspot-g1:region=1m:archive=on", "128m"),
                   allocation),
        62);
    const char *policies[] = {"hotspot-g1", "hotspot-serial", "hotspot-parallel"};
    for (size_t i = 0; i < HS_LENGTH(policies); i++) {
        const char *array = "keep count=1 length=400m";
        assert_string_equal(string_at(result_of(array, policies[i], "600m"), "outcome"),
                            i ? "oom" : "ok");
        assert_string_equal(string_at(result_of(array, policies[i], "700m"), "outcome"), "ok");
    }
}

static void a_gallery_fragments_dalvik_where_its_bytes_would_fit(void **state) {
    (void)state;
    const char *gallery = "cache count=400 length=256k..6m budget=12m external=yes name=photos and "
                          "keep count=400 length=16k external=yes name=thumbnails";
    assert_string_equal(string_at(result_of(gallery, "dalvik", "32m"), "oom.cause"),
                        "fragmentation");
    assert_string_equal(string_at(result_of(gallery, "ideal", "32m"), "outcome"), "ok");
}

static void a_mistake_is_bad_usage_and_names_its_cure(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"''", "describe a workload"},
        {"kep count=1", "'kep' is neither"},
        {"count=1", "must follow a step"},
        {"keep count=1 then size=8", "must follow a step"},
        {"keep cuont=1", "takes count, total"},
        {"keep count=1 size=8 lifetime=1m", "this step takes"},
        {"gc count=1", "no settings"},
        {"keep count=1 size=8 length=8", "its size already"},
        {"keep count=1", "how large"},
        {"keep size=8", "how much"},
        {"keep count=1.000 size=8", "whole number"},
        {"keep count=1,000 size=8", "whole number"},
        {"keep count=1 size=1,5m", "comma"},
        {"keep count=1 size=0", "above 0"},
        {"keep count=1 size=9..8", "smaller end"},
        {"keep count=1 size=8@0", "weight"},
        {"keep count=1 size=2t", "1 TiB"},
        {"keep count=1 length=8 type=Node", "no array"},
        {"keep count=1 size=8 soft=maybe", "yes or no"},
        {"keep count=1 total=8 size=8", "neither total"},
        {"leak rate=1m size=8 for=1s", "10m/s"},
        {"leak rate=1m/s size=8", "needs a duration"},
        {"leak count=1 size=8 for=1s leak count=1 size=8 for=2s", "cannot last both"},
        {"churn count=1 size=8 lifetime=1s", "takes time"},
        {"churn count=1 size=8 mean-lifetime=1..2", "one value"},
        {"cache count=1 size=8", "budget"},
        {"cache count=1 size=8 budget=8 skew=1", "keys"},
        {"keep count=1 size=8 free name=other", "earlier keep"},
        {"wait", "how long"},
        {"churn total=100t size=16", "the limit is 2^36"},
        {"churn count=1g size=1t", "1 EiB"},
        {"wait for=99999d", "30 years"},
    };
    const char *old = scratch_file("old.hst", "precious");
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        run_result result = run("heapsim generate %s -o %s", cases[i][0], old);
        assert_contains(result.err, cases[i][1]);
        assert_int_equal(result.status, 2);
    }
    assert_string_equal(file_content(old, NULL), "precious");
}

static void steps_share_a_type_in_the_list_of_what_fills_the_heap(void **state) {
    (void)state;
    json_t *answer =
        run_json("heapsim generate keep count=2 size=1m then keep count=9 size=2m -o - | "
                 "heapsim replay - --policy ideal --heap 5m --json");
    assert_int_equal(json_array_size(json_at(answer, "results.0.oom.types")), 1);
    assert_int_equal(integer_at(answer, "results.0.oom.types.0.bytes"), 4 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(size_is_the_whole_object_and_length_its_elements),
        cmocka_unit_test(steps_of_a_phase_are_mixed_evenly_and_phases_follow_each_other),
        cmocka_unit_test(lifetimes_count_bytes_allocated_or_seconds),
        cmocka_unit_test(a_leak_at_a_rate_fails_when_arithmetic_says),
        cmocka_unit_test(sizes_follow_their_ranges_and_weights),
        cmocka_unit_test(a_cache_evicts_the_least_recently_used_down_to_its_budget),
        cmocka_unit_test(free_drops_what_was_kept_under_a_name),
        cmocka_unit_test(the_seed_alone_decides_the_stream),
        cmocka_unit_test(it_reproduces_failures_of_real_jvms),
        cmocka_unit_test(a_gallery_fragments_dalvik_where_its_bytes_would_fit),
        cmocka_unit_test(a_mistake_is_bad_usage_and_names_its_cure),
        cmocka_unit_test(steps_share_a_type_in_the_list_of_what_fills_the_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
