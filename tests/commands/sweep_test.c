// minheap, sweep, merge and diff.
#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/array.h"
#include "tests/support/support.h"

#define SAMPLE "traces/samples/gallery.hst"

static const char *holding(const char *name, int cache_bytes) {
    return scratch_file(name, text_of("op,id,size,type\nalloc,1,%d,Cache\nalloc,2,400,Buffer\n"
                                      "free,2,,\nalloc,3,100,Buffer\n",
                                      cache_bytes));
}

static const char *peak_of_1000(void) {
    return holding("1000.csv", 600);
}

static const char *column(const char *arguments, int number) {
    return run_ok("heapsim sweep %s %s --csv | tail -n +2 | cut -d, -f%d | xargs", peak_of_1000(),
                  arguments, number);
}

static void the_ideal_minimum_is_peak_live_to_the_byte(void **state) {
    (void)state;
    json_t *result = json_at(
        run_json("cat %s | heapsim minheap - --policy ideal --json", peak_of_1000()), "results.0");
    assert_int_equal(integer_at(result, "min_heap_bytes"), 1000);
    assert_int_equal(integer_at(result, "low_bytes"), 1000);
    assert_int_equal(integer_at(result, "high_bytes"), 1000);
    assert_int_equal(integer_at(result, "comfortable_heap_bytes"), 1250);
    assert_int_equal(integer_at(result, "limited_by.heap_bytes"), 999);
}

static void a_minimum_survives_and_one_step_less_does_not(void **state) {
    (void)state;
    json_t *answer = run_json("heapsim minheap " SAMPLE " --policy art,hotspot --json");
    for (int i = 0; i < 2; i++) {
        json_t *result = json_at(answer, text_of("results.%d", i));
        uint64_t step = (i + 1) * HS_MIB, minimum = integer_at(result, "min_heap_bytes");
        assert_int_equal(minimum % step, 0);
        assert_in_range(minimum, integer_at(result, "low_bytes"), integer_at(result, "high_bytes"));
        assert_string_equal(run_ok("heapsim sweep " SAMPLE
                                   " --policy %s --heap %ju,%ju --csv | cut -d, -f4 | xargs",
                                   string_at(result, "policy"), minimum - step, minimum),
                            "outcome oom ok\n");
    }
}

static void an_object_larger_than_any_heap_has_no_minimum(void **state) {
    (void)state;
    const char *path = scratch_file("huge.csv", "op,id,size\nalloc,1,1500000000\n");
    assert_true(json_is_null(json_at(run_json("heapsim minheap %s --policy dalvik --json", path),
                                     "results.0.min_heap_bytes")));
    assert_contains(run_ok("heapsim minheap %s --policy dalvik --plot -", path),
                    "fails even at its largest");
}

static void sizes_are_lists_ranges_or_multiples(void **state) {
    (void)state;
    assert_string_equal(column("--policy ideal --heap '3k, 1K,2048,1k'", 3), "1024 2048 3072\n");
    assert_string_equal(column("--policy ideal --heap 900..1100:100", 4), "oom ok ok\n");
    assert_string_equal(column("--policy ideal --heap 0.5x..2X:0.5x", 3), "500 1000 1500 2000\n");
    assert_string_equal(column("--policy hotspot --heap 4m..8m", 3), "4194304 6291456 8388608\n");
    assert_string_equal(column("--policy hotspot-g1:region=1m/2m --heap 16m", 2),
                        "hotspot-g1:region=1m hotspot-g1:region=2m\n");
    json_t *doubling =
        run_json("heapsim sweep %s --policy ideal --heap 1m..524288m --json", peak_of_1000());
    assert_int_equal(json_array_size(json_at(doubling, "results")), 20);
    assert_near(integer_at(doubling, "results.10.heap_bytes"), HS_GIB, 1);
}

static void doubtful_sizes_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"32..512m", "'32' has no unit"}, {"1,5g", "'1' has no unit"},
        {"64m..32m", "small to large"},   {"1x..64m", "not both"},
        {"1m..1g:1", "no unit"},          {"1m..1g:1k", "limit is 4096"},
        {"1m..2m:0m", "above 0"},         {"8m --shard 3/2", "I/N"},
        {"8m --shard 1/9", "more than"},
    };
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        run_result result = run("heapsim sweep %s --heap %s", peak_of_1000(), cases[i][0]);
        assert_contains(result.err, cases[i][1]);
        assert_int_equal(result.status, 2);
    }
}

static void advice_stays_clear_of_failures_and_sizes_a_container(void **state) {
    (void)state;
    json_t *tight =
        run_json("heapsim sweep %s --policy ideal --heap 900..1300:100 --json", peak_of_1000());
    assert_int_equal(integer_at(tight, "advice.0.safe_heap_bytes"), 1000);
    assert_int_equal(integer_at(tight, "advice.0.knee_heap_bytes"), 1200); // 1.25 x 900 is 1125.
    const char *command =
        text_of("heapsim sweep %s --policy hotspot-g1 --heap 2g,4g", peak_of_1000());
    json_t *advice = json_at(run_json("%s --json", command), "advice.0");
    assert_string_equal(string_at(advice, "flags"), "-XX:+UseG1GC -Xms2g -Xmx2g");
    assert_int_equal(integer_at(advice, "container.memory_limit_bytes"), 2560 * HS_MIB);
    assert_near(number_at(advice, "container.max_ram_percentage"), 80, 1e-9);
    assert_contains(run_ok("%s --outside-heap 100%%", command),
                    "container of 4g, replace -Xms and -Xmx with -XX:InitialRAMPercentage=50.0");
    assert_int_equal(
        run("heapsim sweep %s --policy ideal --heap 999,1000 --fail-on-oom", peak_of_1000()).status,
        3);
}

static void the_answer_is_the_same_with_any_number_of_threads(void **state) {
    (void)state;
    const char *command =
        "heapsim sweep " SAMPLE " --policy art,hotspot,hotspot-g1,dalvik --heap 14m..32m:6m --json";
    assert_string_equal(run_ok("%s --jobs 1", command), run_ok("%s --jobs 5", command));
}

static void more_points_than_one_batch_can_come_from_a_pipe(void **state) {
    (void)state;
    assert_string_equal(
        run_ok("cat %s | heapsim sweep - --policy ideal --heap 901..1100:1 --csv | grep -c ,oom,",
               peak_of_1000()),
        "99\n");
}

static void shards_merge_into_the_whole_sweep(void **state) {
    (void)state;
    const char *command = "heapsim sweep " SAMPLE " --policy art,hotspot --heap 12m..20m:2m --json";
    const char *stem = scratch_path("shard");
    run_ok("parallel --will-cite '%s --shard {}/3 >%s-{}.json' ::: 1 2 3", command, stem);
    json_t *merged = run_json("heapsim merge %s-3.json %s-[12].json --json", stem, stem),
           *whole = run_json("%s", command);
    assert_true(json_equal(json_at(merged, "results"), json_at(whole, "results")));
    assert_true(json_equal(json_at(merged, "advice"), json_at(whole, "advice")));

    assert_contains(run("heapsim merge %s-[13].json", stem).err, "shard 2/3 is missing");
    assert_contains(run("heapsim merge %s-1.json %s-?.json", stem, stem).err,
                    "shard 1 is given twice");
    run_ok("heapsim generate keep count=1 size=16 -o - --to hst | heapsim sweep - --policy "
           "art,hotspot --heap 12m..20m:2m --json --shard 2/3 >%s-2.json",
           stem);
    assert_contains(run("heapsim merge %s-?.json", stem).err, "different inputs");
    run_ok("%s --heap 12m..22m:2m --shard 2/3 >%s-2.json", command, stem);
    assert_contains(run("heapsim merge %s-?.json", stem).err, "another sweep");
    assert_contains(run("heapsim merge %s", scratch_file("empty.json", "{}")).err,
                    "not the output of");
    assert_contains(run("heapsim merge %s", peak_of_1000()).err, ":1: this is not JSON");
}

static void diff_finds_the_type_that_grew(void **state) {
    (void)state;
    const char *command =
        text_of("heapsim diff %s %s --policy ideal", peak_of_1000(), holding("1200.csv", 800));
    json_t *answer = run_json("%s --json", command);
    assert_int_equal(integer_at(answer, "results.0.min_heap_bytes.before"), 1000);
    assert_int_equal(integer_at(answer, "results.0.min_heap_bytes.change"), 200);
    assert_int_equal(json_array_size(json_at(answer, "types")), 1);
    assert_string_equal(string_at(answer, "types.0.name"), "Cache");
    assert_contains(run_ok("%s", command), "+200 B  larger");
    assert_contains(run_ok("%s --csv", command), "ideal,ideal,1000,1200,200,");
    assert_int_equal(run("%s --fail-on-growth 19%%", command).status, 3);
    assert_int_equal(run("%s --fail-on-growth 20%%", command).status, 0);
    assert_int_equal(run("%s --fail-on-growth 199", command).status, 3);
}

static void no_advice_empties_a_soft_cache(void **state) {
    (void)state;
    const char *path = scratch_path("soft.hst");
    run_ok("heapsim generate keep total=40m size=1k soft=yes then churn total=200m size=1k -o %s",
           path);
    const char *line = "heapsim sweep %s --policy hotspot-serial --heap %s --json";
    assert_true(integer_at(run_json(line, path, "8m..128m:8m"), "advice.0.knee_heap_bytes") >
                40 << 20);
    assert_true(json_is_null(json_at(run_json(line, path, "8m,16m"), "advice.0.flags")));
    json_t *minimum = run_json("heapsim minheap %s --policy hotspot-serial --json", path);
    assert_true(integer_at(minimum, "results.0.comfortable_heap_bytes") > 40 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ideal_minimum_is_peak_live_to_the_byte),
        cmocka_unit_test(a_minimum_survives_and_one_step_less_does_not),
        cmocka_unit_test(an_object_larger_than_any_heap_has_no_minimum),
        cmocka_unit_test(sizes_are_lists_ranges_or_multiples),
        cmocka_unit_test(doubtful_sizes_are_refused),
        cmocka_unit_test(advice_stays_clear_of_failures_and_sizes_a_container),
        cmocka_unit_test(the_answer_is_the_same_with_any_number_of_threads),
        cmocka_unit_test(more_points_than_one_batch_can_come_from_a_pipe),
        cmocka_unit_test(shards_merge_into_the_whole_sweep),
        cmocka_unit_test(diff_finds_the_type_that_grew),
        cmocka_unit_test(no_advice_empties_a_soft_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
