// Pauses, --calibrate and tune.
#include <string.h>

#include "sim/base/arithmetic.h"
#include "tests/support/support.h"

// 10 MiB stay, and 400 MiB pass through in 10 s.
static const char *service(void) {
    static const char *path;
    if (!path)
        run_ok(
            "heapsim generate keep total=10m size=256 then churn rate=40m/s size=512 lifetime=2m "
            "for=10s -o %s",
            path = scratch_path("service.hst"));
    return path;
}

static json_t *pauses_of(const char *arguments) {
    return json_at(run_json("heapsim replay %s %s --json", service(), arguments),
                   "results.0.pauses");
}

// The model's own log, as if each pause had taken three times as long.
static const char *slow_log(void) {
    const char *path = scratch_path("slow.log");
    run_ok("heapsim replay %s --policy hotspot-serial --heap 48m --gc-log - | awk '/Pause.*ms$/ "
           "{ $NF = sprintf(\"%%.3fms\", 3 * $NF) } 1' >%s",
           service(), path);
    return path;
}

static void the_pauses_of_a_result_are_those_of_its_log(void **state) {
    (void)state;
    const char *log = scratch_path("own.log");
    json_t *pauses = pauses_of(text_of("--policy hotspot-serial --heap 18m --gc-log %s", log));
    const char *sorted = text_of("grep -o '[0-9.]*ms$' %s | sort -g", log);
    uint64_t count = strtoull(run_ok("%s | wc -l", sorted), NULL, 10);
    assert_int_equal(integer_at(pauses, "count"), count);
    const struct {
        const char *key;
        uint64_t rank;
    } ranks[] = {{"p50_seconds", hs_divide_up(count, 2)},
                 {"p99_seconds", hs_divide_up(99 * count, 100)},
                 {"longest_seconds", count}};
    for (size_t i = 0; i < 3; i++) {
        double seconds = strtod(run_ok("%s | sed -n %lup", sorted, ranks[i].rank), NULL) / 1000;
        assert_near(number_at(pauses, ranks[i].key), seconds, 0.011 * seconds);
    }
    double total = strtod(run_ok("%s | awk '{ s += $1 } END { print s }'", sorted), NULL) / 1000;
    assert_near(number_at(pauses, "total_seconds"), total, 0.001 * total);
    assert_near(number_at(pauses, "share"), total / (10 + total), 0.001 * total);
    assert_false(json_is_true(json_at(pauses, "calibrated")));
}

static void more_threads_shorten_only_parallel_pauses(void **state) {
    (void)state;
    const char *format = "--policy hotspot-%s:gc-threads=%d --heap 48m";
    assert_true(number_at(pauses_of(text_of(format, "parallel", 8)), "longest_seconds") <
                0.7 * number_at(pauses_of(text_of(format, "parallel", 2)), "longest_seconds"));
    assert_true(json_equal(pauses_of(text_of(format, "serial", 8)),
                           pauses_of(text_of(format, "serial", 2))));
}

static void a_log_of_a_slower_machine_scales_other_sizes(void **state) {
    (void)state;
    const char *converted = scratch_path("slow.hst"), *logs[] = {slow_log(), converted};
    run_ok("heapsim convert %s -o %s", logs[0], converted);
    double plain = number_at(pauses_of("--policy hotspot-serial --heap 96m"), "total_seconds");
    for (size_t i = 0; i < 2; i++) {
        json_t *pauses =
            pauses_of(text_of("--policy hotspot-serial --heap 96m --calibrate %s", logs[i]));
        assert_near(number_at(pauses, "total_seconds"), 3 * plain, 0.1 * plain);
        assert_true(json_is_true(json_at(pauses, "calibrated")));
    }
}

static void a_calibrated_pause_is_no_longer_than_all_pauses(void **state) {
    (void)state;
    // Eden is 4/15 of the heap, so 410 MiB fill it once.
    json_t *pauses =
        pauses_of(text_of("--policy hotspot-serial --heap 1g --calibrate %s", slow_log()));
    assert_int_equal(integer_at(pauses, "count"), 1);
    double total = number_at(pauses, "total_seconds");
    assert_near(number_at(pauses, "longest_seconds"), total, 0.001 * total);
    assert_near(number_at(pauses, "p99_seconds"), total, 0.001 * total);
}

static void full_collections_are_calibrated_apart_from_young_ones(void **state) {
    (void)state;
    const char *stream = scratch_path("cache.hst"), *log = scratch_path("cache.log");
    run_ok("heapsim generate churn rate=40m/s size=512 lifetime=20m for=30s -o %s", stream);
    run_ok(
        "heapsim replay %s --policy hotspot-serial --heap 60m --gc-log - | awk '/Pause Full.*ms$/ "
        "{ $NF = sprintf(\"%%.3fms\", 2 * $NF) } 1' >%s",
        stream, log);
    const char *command = "heapsim replay %s --policy hotspot-serial --heap 24m %s --json";
    const char *key = "results.0.pauses.total_seconds";
    // In so tight a heap nearly all the time goes to full collections.
    double plain = number_at(run_json(command, stream, ""), key);
    assert_near(number_at(run_json(command, stream, text_of("--calibrate %s", log)), key),
                2 * plain, 0.2 * plain);
}

static void a_log_calibrates_its_own_replays(void **state) {
    (void)state;
    const char *log = "tests/validation/measured/logs/h2-17-serial-112.log.xz";
    double real = number_at(run_json("heapsim gclog %s --json", log), "total_pause_seconds");
    json_t *replayed =
        run_json("heapsim replay %s --policy hotspot-serial --heap 112m --json", log);
    assert_near(number_at(replayed, "results.0.pauses.total_seconds"), real, 0.1 * real);
}

static void what_cannot_calibrate_says_why(void **state) {
    (void)state;
    const char *command = "heapsim replay %s --policy hotspot --heap 64m --calibrate %s";
    assert_contains(run(command, service(), service()).err, "is no GC log");
    const char *tiny = scratch_file("tiny.csv", "op,id,size\nalloc,1,16\n");
    assert_contains(run(command, tiny, slow_log()).err, "causes no collection");
    const char *huge = scratch_file("huge.csv", "op,id,size\nalloc,1,50000000\n");
    assert_contains(run(command, huge, slow_log()).err, "not the same workload");
}

static void the_flags_that_tune_prints_meet_the_goals_and_come_best_first(void **state) {
    (void)state;
    json_t *answer = run_json("heapsim tune %s --max-pause 30ms --max-gc 2%% --json", service());
    assert_true(json_is_true(json_at(answer, "results.0.meets_goals")));
    uint64_t last_bytes = 0;
    for (size_t i = 0; i < json_array_size(json_at(answer, "results")); i++) {
        json_t *result = json_at(answer, text_of("results.%zu", i));
        if (!json_is_true(json_at(result, "meets_goals")))
            continue;
        json_t *pauses = pauses_of(text_of("--jvm-flags '%s'", string_at(result, "flags")));
        assert_true(number_at(pauses, "p99_seconds") <= 0.030 / 2);
        assert_true(number_at(pauses, "share") <= 0.02 / 2);
        assert_true(integer_at(result, "heap_bytes") >= last_bytes);
        last_bytes = integer_at(result, "heap_bytes");
        assert_true(integer_at(result, "container_bytes") > last_bytes);
    }
}

// A smaller young generation copies less at a time.
static void a_setting_changes_where_it_pays_unless_the_user_fixed_it(void **state) {
    (void)state;
    const char *command = "heapsim generate keep total=60m size=256 then churn rate=40m/s size=512 "
                          "lifetime=64k for=4s -o - --to hst | "
                          "heapsim tune - --max-pause 25ms --policy hotspot-serial%s --json";
    json_t *free = json_at(run_json(command, ""), "results.0");
    json_t *fixed = json_at(run_json(command, ":new-ratio=2"), "results.0");
    assert_true(json_is_true(json_at(free, "meets_goals")));
    assert_contains(string_at(free, "flags"), "-XX:NewRatio=");
    assert_contains(string_at(fixed, "flags"), "-XX:NewRatio=2");
    assert_true(integer_at(free, "heap_bytes") < integer_at(fixed, "heap_bytes"));
}

static void a_goal_out_of_reach_is_named(void **state) {
    (void)state;
    const char *command = text_of(
        "heapsim tune %s --policy hotspot-serial --max-gc 50%% --max-pause 0.1ms", service());
    json_t *answer = run_json("%s --json", command);
    assert_false(json_is_true(json_at(answer, "results.0.meets_goals")));
    assert_string_equal(string_at(answer, "results.0.limited_by"), "pause");
    assert_contains(run_ok("%s --plot %s", command, scratch_path("tune.svg")),
                    "because of the pause goal");
    assert_contains(file_content(scratch_path("tune.svg"), NULL), "p99 pause");
    assert_int_equal(run("heapsim tune %s --max-pause 50", service()).status, 2);
    assert_int_equal(run("heapsim tune %s --max-gc 5", service()).status, 2);
}

static void a_leak_and_a_dump_are_not_sized(void **state) {
    (void)state;
    run_result result =
        run("heapsim generate churn rate=1m/s size=512 lifetime=1m for=5min and leak "
            "rate=50k/s size=200 -o - --to hst | heapsim tune -");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "the live set leaks");
    assert_contains(run("heapsim tune tests/fuzz/inputs/hprof/hotspot").err, "one moment");
    assert_contains(run("echo op,id,size | heapsim tune - --max-pause 9ms").err,
                    "allocates nothing");
}

static void what_cannot_be_had_is_not_promised(void **state) {
    (void)state;
    assert_contains(run("heapsim tune %s --policy hotspot-serial,ideal", service()).err,
                    "ideal has no pauses");
    json_t *answer = run_json("heapsim tune %s --container 32m --max-gc 2%% --json", service());
    assert_contains(string_at(answer, "warnings.0"), "does not fit --container 32");
    // Only a heap that outlasts the log has no pause at all.
    answer = run_json("heapsim tune tests/validation/measured/logs/h2-17-serial-112.log.xz "
                      "--policy hotspot-serial --max-gc 0.001%% --json");
    assert_false(json_is_true(json_at(answer, "results.0.meets_goals")));
}

static void a_device_says_whether_a_large_heap_is_needed(void **state) {
    (void)state;
    const char *command =
        "heapsim generate keep total=%s size=4k then churn rate=1m/s size=4k lifetime=1m "
        "for=1min -o - --to hst | heapsim tune - --device phone-xhdpi-2048 --max-gc 50%% --json";
    assert_true(json_is_false(json_at(run_json(command, "20m"), "results.0.needs_large_heap")));
    assert_true(json_is_true(json_at(run_json(command, "200m"), "results.0.needs_large_heap")));
}

// 100 MiB pass through in 1 s. Only an eden that holds much of that keeps GC so rare.
static void a_report_that_opens_with_a_tuning_keeps_its_warning(void **state) {
    (void)state;
    const char *stream = scratch_path("brief.hst"), *page = scratch_path("brief.html");
    run_ok("heapsim generate churn rate=100m/s size=512 lifetime=10m for=1s -o %s", stream);
    run_ok("heapsim report %s --policy hotspot-serial --max-gc 2%% -o %s", stream, page);
    run_ok("grep -q 'hotspot-serial hardly collects' %s", page);
}

static void verify_runs_the_program_under_the_advised_flags(void **state) {
    (void)state;
    const char *java = java_path(0), *command = "heapsim tune %s --policy hotspot-serial --verify";
    run_result result = run("%s --json -- %s -Xmx3g -XX:+PrintFlagsFinal -version >%s",
                            text_of(command, service()), java, scratch_path("verified.json"));
    json_t *answer = run_json("cat %s", scratch_path("verified.json"));
    assert_contains(strstr(result.err, " MaxHeapSize"),
                    text_of("= %lu ", integer_at(answer, "results.0.heap_bytes")));
    assert_int_equal(integer_at(answer, "verified.status"), 0);
    assert_true(integer_at(answer, "verified.resident_bytes") > 10 * HS_MIB);
    result = run("%s -- true", text_of(command, service()));
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "wrote no GC log");
    assert_contains(result.out, "-XX:+UseSerialGC -Xms");
    assert_contains(run("%s -- %s -XX:+UseG1GC -version", text_of(command, service()), java).err,
                    "-XX:+UseG1GC conflicts with the best flags, -XX:+UseSerialGC");
    assert_contains(run("%s -- %s -version", text_of(command, service()), java).out,
                    "never collected");
    // A JVM that touches its whole heap needs more than 1 MiB beside it, and less than 2 GiB.
    const char *touching = "%s --outside-heap %s -- %s -XX:+AlwaysPreTouch -version";
    const char *excess = "over the container's limit";
    assert_contains(run(touching, text_of(command, service()), "1m", java).out, excess);
    assert_null(strstr(run(touching, text_of(command, service()), "2g", java).out, excess));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pauses_of_a_result_are_those_of_its_log),
        cmocka_unit_test(more_threads_shorten_only_parallel_pauses),
        cmocka_unit_test(a_log_of_a_slower_machine_scales_other_sizes),
        cmocka_unit_test(a_calibrated_pause_is_no_longer_than_all_pauses),
        cmocka_unit_test(full_collections_are_calibrated_apart_from_young_ones),
        cmocka_unit_test(a_log_calibrates_its_own_replays),
        cmocka_unit_test(what_cannot_calibrate_says_why),
        cmocka_unit_test(the_flags_that_tune_prints_meet_the_goals_and_come_best_first),
        cmocka_unit_test(a_setting_changes_where_it_pays_unless_the_user_fixed_it),
        cmocka_unit_test(a_goal_out_of_reach_is_named),
        cmocka_unit_test(a_leak_and_a_dump_are_not_sized),
        cmocka_unit_test(what_cannot_be_had_is_not_promised),
        cmocka_unit_test(a_device_says_whether_a_large_heap_is_needed),
        cmocka_unit_test(a_report_that_opens_with_a_tuning_keeps_its_warning),
        cmocka_unit_test(verify_runs_the_program_under_the_advised_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
