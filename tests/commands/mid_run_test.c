// Inputs that begin in the middle of a run.
#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/array.h"
#include "tests/support/support.h"

// 30 collections of 10 ms, a second apart, from the middle of a run with 400 MiB in the old
// generation. `cause` is that of a full collection among them, or empty.
static const char *rotated_log(int first_second, const char *cause) {
    const char *log = scratch_path("rotated.log");
    run_ok("awk -v t=%d -v cause='%s' 'BEGIN { print \"[0.0s][gc] Using Serial\"; "
           "for (n = 0; n < 30; n++) printf \"[%%d.0s][gc] GC(%%d) Pause %%s %%dM->%%dM(989M) "
           "10ms\\n\", "
           "t + n, 900 + n, cause && n == 15 ? \"Full (\" cause \")\" : \"Young (Allocation "
           "Failure)\", "
           "672, 400 }' >%s",
           first_second, cause, log);
    return log;
}

static void what_a_rotated_log_began_with_takes_no_pause(void **state) {
    (void)state;
    const char *log = rotated_log(900, "");
    json_t *pauses =
        json_at(run_json("heapsim replay %s --policy hotspot-serial --heap 1g --json", log),
                "results.0.pauses");
    assert_near(integer_at(pauses, "count"), 29, 2);
    assert_true(number_at(pauses, "longest_seconds") < 0.02);
    assert_near(number_at(pauses, "share"), 0.01, 0.001);
}

// 300 MiB are there already. Each second then brings 100 MiB of garbage, and replaces 3 MiB.
static const char *part_of_a_run(void) {
    const char *path = scratch_path("part.csv");
    run_ok("awk 'BEGIN { print \"op,id,size,count,time,value\\nfigure,opens_mid_run,,,,1\\n"
           "alloc,old,128,2457600,,\\ncheckpoint,,,,0,\"; for (n = 1; n <= 400; n++) printf "
           "\"alloc,g,1024,10240,%%g,\\nfree,g,,,,\\nalloc,%%d,128,2457,,\\nfree,old,,2457,,\\n\", "
           "n / 10, n }' >%s",
           path);
    return path;
}

// In 40 s, 80 young collections promote 120 MiB or more. A full one would mark 2.5 million objects,
// at 90 ns each. It is among the longest 0.25% unless old has room for 5 times as much.
static void a_full_collection_that_is_still_to_come_counts(void **state) {
    (void)state;
    const char *command = "heapsim tune %s --policy hotspot-serial:max-young=64m %s --json";
    json_t *brief = run_json(command, part_of_a_run(), "--max-pause 100ms");
    assert_true(integer_at(brief, "results.0.heap_bytes") > (64 + 300 + 5 * 120) * HS_MIB);
    json_t *cheap = run_json(command, part_of_a_run(), "--max-gc 5%");
    assert_int_equal(integer_at(cheap, "results.0.collections.full"), 0);
    assert_near(number_at(cheap, "results.0.later_full_pause_seconds"), 0.225, 0.03);
}

// The old generation has 40 MiB of room, so 120 MiB of promotions take about 3 full collections.
static void rebuilding_a_heap_does_not_put_serial_off_young_collections(void **state) {
    (void)state;
    json_t *run =
        run_json("heapsim replay %s --policy hotspot-serial --heap 510m --json", part_of_a_run());
    assert_in_range(integer_at(run, "results.0.collections.full"), 2, 4);
}

// 30 young collections, with 620 to 650 MiB in an old generation of 683.
static void parallel_is_stuck_in_a_tight_heap_unless_its_log_shows_otherwise(void **state) {
    (void)state;
    const char *log = scratch_path("tight.log");
    run_ok("awk 'BEGIN { print \"[0.0s][gc] Using Parallel\"; for (n = 900; n < 930; n++) printf "
           "\"[%%d.0s][gc] GC(%%d) Pause Young (Allocation Failure) %%dM->%%dM(1012M) 10ms\\n\", "
           "n, n, n + 36, n - 280 }' >%s",
           log);
    json_t *own = run_json("heapsim replay %s --policy hotspot-parallel --heap 1g --json", log);
    assert_int_equal(integer_at(own, "results.0.collections.full"), 0);
    const char *text = "heapsim replay %s --policy hotspot-parallel --heap 510m";
    assert_contains(run_ok(text, part_of_a_run()), "only full");
}

static void how_long_the_jvm_had_been_up_changes_nothing(void **state) {
    (void)state;
    const char *command = "heapsim minheap %s --policy hotspot-shenandoah,hotspot-zgc";
    const char *early = run_ok(command, rotated_log(900, ""));
    assert_contains(early, "covers 29.0");
    assert_string_equal(run_ok(command, rotated_log(260000, "")), early);
}

static void a_log_without_generations_or_numbers_is_known_by_its_first_level(void **state) {
    (void)state;
    const char *command =
        "awk 'BEGIN { for (n = 0; n < 9; n++) printf \"%%d.000: [GC (Allocation Failure)  "
        "%%dK->%%dK(158400K), 0.01 secs]\\n\", n + 1, %d + 40000 + 99 * n, %d + 99 * (n + 1) }' | "
        "heapsim convert - -o -";
    assert_contains(run_ok(command, 60000, 60000), "opens_mid_run");
    assert_null(strstr(run_ok(command, 0, 0), "opens_mid_run"));
}

static void a_collection_that_a_tool_forced_is_not_the_programs(void **state) {
    (void)state;
    const char *command = "heapsim replay %s --policy hotspot-serial --heap 2g --json";
    const char *full = "results.0.collections.full";
    assert_int_equal(integer_at(run_json(command, rotated_log(900, "System.gc()")), full), 1);
    json_t *dumped = run_json(command, rotated_log(900, "Heap Dump Initiated GC"));
    assert_int_equal(integer_at(dumped, full), 0);
    assert_int_equal(integer_at(dumped, "fit.replay.full"), 1);
}

static void disabling_explicit_collections_does_not_stop_a_tools(void **state) {
    (void)state;
    static const char *const COLLECTORS[] = {"serial", "parallel", "cms",
                                             "g1",     "zgc",      "shenandoah"};
    const char *command = "heapsim replay %s --policy hotspot-%s:explicit-gc=%s --heap 900m --json";
    const char *input = part_of_a_run();
    for (size_t i = 0; i < HS_LENGTH(COLLECTORS); i++)
        assert_true(json_equal(
            json_at(run_json(command, input, COLLECTORS[i], "on"), "results.0.pauses"),
            json_at(run_json(command, input, COLLECTORS[i], "off"), "results.0.pauses")));
}

static void a_log_narrows_the_margins_of_its_own_collector_alone(void **state) {
    (void)state;
    const char *command = "heapsim tune %s --policy hotspot-%s --max-gc 20%% --json";
    const char *log = rotated_log(900, "System.gc()");
    assert_near(number_at(run_json(command, log, "serial"), "margins.share"), 1.25, 1e-9);
    assert_near(number_at(run_json(command, log, "parallel"), "margins.share"), 2, 1e-9);
}

static void a_report_takes_a_rotated_set_whose_newest_file_has_no_collection(void **state) {
    (void)state;
    const char *newest = scratch_path("newest.log");
    run_ok("echo '[930.1s][gc,heap,exit]  Metaspace used 254K' >%s", newest);
    run_result done =
        run("heapsim report %s %s -o %s", newest, rotated_log(900, ""), scratch_path("set.html"));
    assert_int_equal(done.status, 0);
    assert_contains(done.err, "newest.log was left out");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_rotated_log_began_with_takes_no_pause),
        cmocka_unit_test(a_full_collection_that_is_still_to_come_counts),
        cmocka_unit_test(rebuilding_a_heap_does_not_put_serial_off_young_collections),
        cmocka_unit_test(parallel_is_stuck_in_a_tight_heap_unless_its_log_shows_otherwise),
        cmocka_unit_test(how_long_the_jvm_had_been_up_changes_nothing),
        cmocka_unit_test(a_log_without_generations_or_numbers_is_known_by_its_first_level),
        cmocka_unit_test(a_collection_that_a_tool_forced_is_not_the_programs),
        cmocka_unit_test(disabling_explicit_collections_does_not_stop_a_tools),
        cmocka_unit_test(a_log_narrows_the_margins_of_its_own_collector_alone),
        cmocka_unit_test(a_report_takes_a_rotated_set_whose_newest_file_has_no_collection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
