// heapsim gclog, and logs as the input of replays. Expected values come from arithmetic on logs
// that the tests write, and from the real runs in tests/validation/measured.
#include <glob.h>
#include <stdlib.h>

#include "sim/base/arithmetic.h"
#include "sim/base/text.h"
#include "tests/support/support.h"

#define MEASURED "tests/validation/measured/logs/"

// A Serial heap of 300 MiB with an eden of 80. Pause n of `count` ends at n minutes and takes n ms.
// `left_mib` gives what it leaves; a negative figure is a full collection.
static const char *written_log(int count, int (*left_mib)(int n)) {
    hs_text log = {0};
    hs_text_printf(&log, "[0.0s][gc] Using Serial\n[0.0s][gc,init] Version: 17\n"
                         "[0.0s][gc,init] Heap Max Capacity: 300M\n");
    for (int n = 1, earlier = 0; n <= count; earlier = abs(left_mib(n++)))
        hs_text_printf(
            &log, "[%d.000s][gc] GC(%d) Pause %s (Allocation Failure) %dM->%dM(290M) %dms\n",
            60 * n, 2 * n, left_mib(n) < 0 ? "Full" : "Young", earlier + 80, abs(left_mib(n)), n);
    const char *path = scratch_file("written.log", log.items);
    hs_array_free(&log);
    return path;
}

static int sawtooth(int n) {
    return n % 10 ? 50 + 15 * (n % 10) : -50;
}

static int leak(int n) {
    return (n % 10 ? 1 : -1) * (20 + n);
}

static int warm_up(int n) {
    return (n % 5 ? 1 : -1) * (n < 20 ? 5 * n : 100);
}

static int late_leak(int n) {
    return n < 80 ? -50 : -50 - 4 * (n - 80);
}

static int steps(int n) {
    return 20 + 30 * (n / 20);
}

static json_t *gclog(const char *path) {
    return run_json("heapsim gclog %s --json", path);
}

static void totals_and_percentiles_are_those_of_the_lines(void **state) {
    (void)state;
    json_t *answer = gclog(written_log(100, sawtooth));
    assert_int_equal(integer_at(answer, "pauses"), 100);
    assert_int_equal(integer_at(answer, "full_collections"), 10);
    assert_near(number_at(answer, "total_pause_seconds"), 5.05, 1e-9);
    assert_near(number_at(answer, "throughput"), 1 - 5.05 / 5940.001, 1e-9);
    assert_near(number_at(answer, "pauses_by_kind.all.median_seconds"), 0.050, 1e-6);
    assert_near(number_at(answer, "pauses_by_kind.all.p99_seconds"), 0.099, 1e-6);
    assert_near(number_at(answer, "pauses_by_kind.full.p90_seconds"), 0.090, 1e-6);
    assert_int_equal(integer_at(answer, "allocated_bytes"), 8000 * HS_MIB);
    assert_near(number_at(answer, "allocated_bytes_per_second"), 80.0 * HS_MIB / 60, 100);
    assert_int_equal(integer_at(answer, "live_set.measured_peak_bytes"), 50 * HS_MIB);
    assert_int_equal(integer_at(answer, "areas.heap.peak_bytes"), (185 + 80) * HS_MIB);
    assert_int_equal(json_array_size(json_at(answer, "findings")), 0);

    const char *rows =
        run_ok("heapsim gclog %s --csv | sed -n '1p;11p;$='", scratch_path("written.log"));
    assert_contains(rows, "line,seconds,kind,cause,count,pause_seconds,total_seconds,heap_before");
    assert_contains(rows, "\n13,599.990000,full,Allocation Failure,1,0.010000,0.010000,277872640,"
                          "52428800,304087040,,,,,,,83886080,,");
    assert_contains(rows, "\n101\n");
}

static void a_cause_stays_text_in_csv(void **state) {
    (void)state;
    const char *path =
        scratch_file("odd.log", "GC(0) Pause Full (=SUM(A1),\x1b[2J) 9M->1M(30M) 1ms\n");
    assert_contains(run_ok("heapsim gclog %s --csv", path), ",\"'=SUM(A1),\\x1b[2J\",");
}

static void findings_name_the_trouble(void **state) {
    (void)state;
    const char *path = scratch_file(
        "trouble.log",
        "1.0: [GC Before GC:\nTotal Free Space: 262144\nMax   Chunk Size: 1024\n"
        "[ParNew (promotion failed): 900K->900K(1000K), 0.1 secs][CMS: 8000K->7900K(8000K), 2.0 "
        "secs] 8900K->7900K(9000K), 2.1 secs]\n"
        "4.0: [GC [ParNew: 900K->50K(1000K), 0.1 secs] 8800K->7960K(9000K), 0.1 secs]\n");
    static const char *const NAMES[] = {"full-after-full-gc", "gc-time", "long-pauses",
                                        "fragmentation", "promotion-failure"};
    json_t *answer = gclog(path);
    for (size_t i = 0; i < HS_LENGTH(NAMES); i++)
        assert_string_equal(string_at(answer, text_of("findings.%zu.name", i)), NAMES[i]);
    assert_near(number_at(answer, "fragmentation.fragmentation"), 1 - 1.0 / 256, 1e-9);
    assert_int_equal(integer_at(answer, "promoted_bytes"), 10 * HS_KIB);
    assert_contains(run_ok("heapsim gclog %s", path), "2 MiB free, the largest block 8 KiB");
    assert_contains(run_ok("heapsim gclog %s | sed -n 1p", path), "too much time to GC");
}

static void a_leak_reaches_what_the_collector_can_hold(void **state) {
    (void)state;
    const char *path = written_log(100, leak);
    json_t *forecast = json_at(gclog(path), "forecast");
    assert_true(json_is_true(json_at(forecast, "leak")));
    assert_near(number_at(forecast, "ceiling_bytes"), 290 * HS_MIB, 1024);
    // 1 MiB a minute from 20; the full collections at the end add little to that.
    assert_near(number_at(forecast, "oom_seconds"), 270 * 60, 270);
    assert_true(number_at(forecast, "full_seconds") < number_at(forecast, "oom_seconds"));
    forecast = json_at(run_json("heapsim gclog %s --heap 600m --json", path), "forecast");
    assert_near(number_at(forecast, "oom_seconds"), 560 * 60, 560);

    const char *untimed = run_ok("sed 's/^[^]]*]//' %s | heapsim gclog -", path);
    assert_contains(untimed, "A leak");
    assert_contains(untimed, "timestamps");
}

static void other_shapes_are_not_called_a_leak(void **state) {
    (void)state;
    static const struct {
        int (*left_mib)(int n);
        const char *trend;
    } CASES[] = {
        {sawtooth, "steady"}, {warm_up, "steady"}, {late_leak, "unproven"}, {steps, "unknown"}};
    for (size_t i = 0; i < HS_LENGTH(CASES); i++) {
        json_t *answer = gclog(written_log(99, CASES[i].left_mib));
        assert_false(json_is_true(json_at(answer, "forecast.leak")));
        assert_string_equal(string_at(answer, "forecast.trend"), CASES[i].trend);
    }
    assert_false(
        json_is_true(json_at(gclog(MEASURED "steady-h2-17-g1-96.log.xz"), "forecast.leak")));
}

static void real_leaks_fail_inside_the_range(void **state) {
    (void)state;
    static const struct {
        const char *name;
        double cut_seconds, real_seconds;
        const char *trend; // By 9 s, Parallel has not collected its old generation.
    } RUNS[] = {{"leak4-17-serial-48", 12, 21.5, "leak"},
                {"leak3-17-parallel-64", 9, 22.5, "unproven"},
                {"leak15-21-g1-256", 13, 22.2, "leak"}};
    for (size_t i = 0; i < HS_LENGTH(RUNS); i++) {
        json_t *answer = run_json("xz -dc " MEASURED "%s.log.xz | awk -F'[[s]' '$2 < %g' | "
                                  "heapsim gclog - --json",
                                  RUNS[i].name, RUNS[i].cut_seconds);
        assert_string_equal(string_at(answer, "forecast.trend"), RUNS[i].trend);
        assert_true(number_at(answer, "forecast.low_seconds") < RUNS[i].real_seconds);
        assert_true(number_at(answer, "forecast.high_seconds") > RUNS[i].real_seconds);
    }
}

// Its first full collection, at 71 s, frees two thirds of the heap.
static void sessions_that_expire_in_the_old_generation_are_no_leak(void **state) {
    (void)state;
    const char *path = scratch_path("sessions.log");
    run_ok("xz -dc " MEASURED
           "shop-expiring-waves-25-serial-64.log.xz | awk -F'[[s]' '$2 < 60' >%s",
           path);
    assert_string_equal(string_at(gclog(path), "forecast.trend"), "unproven");
    assert_contains(run_ok("heapsim gclog %s", path), "GC.run");
    json_t *replayed = run_json("heapsim replay %s --policy hotspot --heap 64m --json", path);
    assert_true(number_at(replayed, "results.0.forecast.oom_seconds") > 60);
    assert_contains(string_at(replayed, "warnings.0"), "still growing");
}

static void a_failure_that_the_log_does_not_name_is_found(void **state) {
    (void)state;
    const char *path = scratch_path("ended.log");
    run_ok("{ xz -dc " MEASURED
           "leak4-17-serial-48.log.xz; echo '[21.5s][info][gc,heap,exit] Heap'; } >%s",
           path);
    assert_near(number_at(gclog(path), "forecast.oom_seconds"), 21.476, 0.001);
    assert_contains(run_ok("heapsim gclog %s", path), "Probably an OutOfMemoryError");
    json_t *answer = run_json("heapsim minheap %s --policy hotspot-serial --json", path);
    assert_contains(string_at(answer, "warnings.0"), "only a lower bound");
    assert_true(integer_at(answer, "results.0.min_heap_bytes") > 48 * HS_MIB);
}

static void a_log_and_its_stored_streams_give_one_answer(void **state) {
    (void)state;
    static const char *const LOGS[] = {"leak4-17-serial-48", "h2-17-serial-112"};
    static const char *const KEYS[] = {"results", "warnings", "assumptions", "fit", "lower_bound"};
    for (size_t i = 0; i < HS_LENGTH(LOGS); i++) {
        const char *log = text_of(MEASURED "%s.log.xz", LOGS[i]);
        const char *search = "--policy hotspot-serial --json";
        json_t *direct = run_json("heapsim minheap %s %s", log, search);
        json_t *stored = run_json("heapsim convert %s -o - | heapsim convert - -o - --to hst | "
                                  "heapsim minheap - %s",
                                  log, search);
        assert_true(integer_at(direct, "results.0.low_bytes") <
                    integer_at(direct, "results.0.high_bytes"));
        assert_int_equal(json_is_true(json_at(direct, "lower_bound")), i == 0);
        for (size_t key = 0; key < HS_LENGTH(KEYS); key++)
            assert_true(json_equal(json_at(direct, KEYS[key]), json_at(stored, KEYS[key])));
    }
}

static void doubt_in_a_stream_widens_the_range_of_its_minimum(void **state) {
    (void)state;
    const char *path = scratch_file("doubt.csv", "op,id,size,value\nalloc,a,1000,\n"
                                                 "figure,peak_more_bytes,,300\n"
                                                 "figure,peak_error_ppm,,50000\n");
    json_t *answer = run_json("heapsim minheap %s --policy ideal --json", path);
    assert_int_equal(integer_at(answer, "results.0.low_bytes"), 950);
    assert_int_equal(integer_at(answer, "results.0.high_bytes"), 1350);
}

static void a_leak_and_its_error_need_no_clock(void **state) {
    (void)state;
    static const char *const ERRORS[] = {
        "", "java.lang.OutOfMemoryError: GC overhead limit exceeded",
        "java.lang.OutOfMemoryError: Java heap\nspace",
        "Exception: java.lang.OutOfMemoryError thrown from the UncaughtExceptionHandler in thread"};
    for (size_t i = 0; i < HS_LENGTH(ERRORS); i++) {
        const char *path = scratch_path("untimed.log");
        run_ok("{ xz -dc " MEASURED
               "leak3-17-parallel-64.log.xz | sed 's/^.*] //'; echo '%s'; } >%s",
               ERRORS[i], path);
        json_t *forecast = json_at(gclog(path), "forecast");
        assert_true(json_is_true(json_at(forecast, "leak")));
        assert_true(json_is_null(json_at(forecast, "oom_seconds")));
        if (*ERRORS[i]) {
            assert_true(json_is_true(json_at(forecast, "failed")));
            assert_contains(string_at(forecast, "text"), "ran out of memory.");
        }
    }
}

static void zgc_s_percentages_give_no_more_than_its_limit(void **state) {
    (void)state;
    assert_int_equal(integer_at(gclog(MEASURED "leak7-21-zgc-96.log.xz"), "heap_bytes"),
                     96 * HS_MIB);
    json_t *answer = gclog(scratch_file(
        "z.log", "GC(0) Garbage Collection (Warmup) 6M(19%)->4M(12%)\n"
                 "GC(1) Garbage Collection (Allocation Stall) 32M(100%)->32M(100%)\n"));
    assert_int_equal(integer_at(answer, "heap_bytes"), 32 * HS_MIB);
    assert_contains(string_at(answer, "findings.0.text"), "or cycle");
}

static void a_recorded_leak_gets_a_time_under_each_policy(void **state) {
    (void)state;
    json_t *answer = run_json("heapsim generate leak rate=10k/s size=1k for=10min -o - --to hst | "
                              "heapsim compare - --policy ideal,hotspot-serial --heap 60m --json");
    assert_near(number_at(answer, "results.0.forecast.oom_seconds"), 60 * 102.4, 30);
    // One survivor space, a thirtieth of the heap, stays empty.
    assert_near(number_at(answer, "results.1.forecast.oom_seconds"), 58 * 102.4, 30);
}

static void a_replay_has_the_verdict_of_its_log(void **state) {
    (void)state;
    const char *paths[] = {MEASURED "steady-javac-17-g1-96.log.xz",
                           MEASURED "steady-workers-25-g1-128.log.xz", written_log(100, leak)};
    json_t *forecast = NULL;
    for (size_t i = 0; i < HS_LENGTH(paths); i++) {
        forecast = json_at(run_json("heapsim convert %s -o - --to hst | heapsim replay - --policy "
                                    "ideal --heap 1g --json",
                                    paths[i]),
                           "results.0.forecast");
        assert_string_equal(string_at(forecast, "trend"),
                            string_at(gclog(paths[i]), "forecast.trend"));
        assert_int_equal(json_is_true(json_at(forecast, "leak")), i == 2);
        assert_int_equal(json_is_null(json_at(forecast, "oom_seconds")), i != 2);
    }
    assert_near(number_at(forecast, "oom_seconds"), (1024 - 20) * 60, 120);
}

static void a_few_seconds_are_not_extrapolated(void **state) {
    (void)state;
    json_t *answer = run_json("heapsim generate leak rate=1m/s size=1k for=5s -o - --to hst | "
                              "heapsim replay - --policy ideal --heap 10m --json");
    assert_string_equal(string_at(answer, "results.0.forecast.trend"), "unproven");
    assert_true(json_is_null(json_at(answer, "results.0.forecast.oom_seconds")));
    assert_contains(string_at(answer, "warnings.0"), "still growing");
}

static void follow_shows_a_row_before_the_input_ends(void **state) {
    (void)state;
    const char *path = written_log(100, leak), *seen = scratch_path("seen");
    // The writer goes on only once it has seen the answer to its last line.
    run_ok("{ cat %s; for i in $(seq 500); do grep -qs '100.0 ms' %s && exit; sleep 0.02; done; "
           "echo 'GC(0) Pause Full 1M->late 1ms'; } | heapsim gclog - --follow >%s",
           path, seen, seen);
    const char *output = file_content(seen, NULL);
    assert_null(strstr(output, "Not read"));
    assert_true(strstr(output, "A leak") < strstr(output, "100.0 ms"));
    assert_contains(output, "Throughput");
    assert_string_equal(run_ok("heapsim gclog %s --follow --csv", path),
                        run_ok("heapsim gclog %s --csv", path));
}

static void every_kind_of_log_is_plotted(void **state) {
    (void)state;
    const char *paths[] = {MEASURED "leak5-17-g1-128.log.xz", written_log(100, leak),
                           scratch_file("one.txt", "GC freed 9 objects / 800 bytes in 21ms\n")};
    const char *titles[] = {"After GC, by generation", "forecast", "Pauses"};
    for (size_t i = 0; i < HS_LENGTH(paths); i++) {
        run_ok("heapsim gclog %s --plot %s", paths[i], scratch_path("log.svg"));
        assert_contains(file_content(scratch_path("log.svg"), NULL), titles[i]);
    }
}

static void every_policy_s_own_log_reads_back(void **state) {
    (void)state;
    static const char *const POLICIES[] = {"dalvik-4.4",       "dalvik-4.0",
                                           "dalvik-2.3",       "art-cc",
                                           "art-cms",          "art-cmc",
                                           "hotspot-serial",   "hotspot-serial:jdk=8",
                                           "hotspot-parallel", "hotspot-parallel:jdk=8",
                                           "hotspot-g1",       "hotspot-g1:jdk=25",
                                           "hotspot-cms"};
    const char *stream = scratch_path("leak.hst"), *log = scratch_path("own.log");
    run_ok("heapsim generate churn rate=20m/s size=64..40k lifetime=1m for=8s and leak rate=3m/s "
           "size=1k -o %s",
           stream);
    for (size_t i = 0; i < HS_LENGTH(POLICIES); i++) {
        json_t *replayed =
            json_at(run_json("heapsim replay %s --policy %s --heap 20m --gc-log %s --json", stream,
                             POLICIES[i], log),
                    "results.0");
        json_t *read = gclog(log);
        assert_int_equal(integer_at(read, "unparsed_lines"), 0);
        assert_int_equal(integer_at(read, "full_collections"),
                         integer_at(replayed, "collections.full"));
        assert_int_equal(integer_at(read, "collections.young") +
                             integer_at(read, "collections.mixed"),
                         integer_at(replayed, "collections.young"));
        assert_true(integer_at(read, "full_collections") > 0);
    }
}

static void the_stream_has_the_log_s_allocation_and_live_set(void **state) {
    (void)state;
    const char *path = written_log(100, sawtooth);
    json_t *answer = run_json("heapsim info %s --json", path);
    assert_near(number_at(answer, "allocated_bytes"), 8000 * HS_MIB, 4096);
    assert_near(number_at(answer, "peak_live_bytes"), 50 * HS_MIB, HS_MIB);

    answer = run_json("heapsim replay - --policy hotspot-serial --heap 150m --json <%s", path);
    assert_string_equal(string_at(answer, "basis"), "inferred");
    assert_near(integer_at(answer, "results.0.collections.young"), 200, 20);
    assert_int_equal(integer_at(answer, "fit.heap_bytes"), 300 * HS_MIB);
    assert_int_equal(integer_at(answer, "fit.log.young"), 90);
    assert_near(integer_at(answer, "fit.replay.young"), 100, 10);
    assert_contains(run("heapsim replay %s --policy ideal --heap 1g --lifetimes brief", path).err,
                    "shortest, likely");
}

static void a_request_that_the_log_names_is_replayed(void **state) {
    (void)state;
    const char *path = scratch_file(
        "bitmap.txt", "GC_FOR_ALLOC freed 100K, 9% free 2048K/3000K, paused 9ms, total 9ms\n"
                      "Grow heap (frag case) to 12.0MB for 8388608-byte allocation\n"
                      "GC_FOR_ALLOC freed 100K, 9% free 10240K/12000K, paused 9ms, total 9ms\n"
                      "Out of memory on a 20000000-byte allocation.\n");
    const char *replay = "heapsim replay %s --policy dalvik --heap %s --json";
    assert_int_equal(integer_at(run_json(replay, path, "8m"), "results.0.oom.request_bytes"),
                     8388608);
    assert_int_equal(integer_at(run_json(replay, path, "24m"), "results.0.oom.request_bytes"),
                     20000000);

    path =
        scratch_file("art.txt", "Explicit concurrent copying GC freed 9(4MB) AllocSpace objects, "
                                "0(0B) LOS objects, 49% free, 6MB/12MB, paused 1ms total 9ms\n");
    assert_contains(run_ok("heapsim minheap %s --policy art", path), "ART logs only");
}

// Rhino makes 15 young collections in 44 MiB, and its minimum heap is 22 MiB.
static void a_real_log_answers_for_another_heap(void **state) {
    (void)state;
    const char *path = MEASURED "rhino-17-serial-88.log.xz";
    json_t *answer = run_json("heapsim replay %s --policy hotspot-serial --heap 44m --json", path);
    assert_near(integer_at(answer, "results.0.collections.young"), 15, 1);
    assert_contains(run_ok("heapsim minheap %s --policy hotspot-serial", path),
                    "To narrow the range");

    answer = run_json("heapsim minheap " MEASURED "rhino-17-serial-88-probed.log.xz --policy "
                      "hotspot-serial --json");
    assert_in_range(integer_at(answer, "results.0.low_bytes"), 18 * HS_MIB, 22 * HS_MIB);
    assert_in_range(integer_at(answer, "results.0.high_bytes"), 22 * HS_MIB, 26 * HS_MIB);
    answer = run_json("heapsim replay " MEASURED
                      "leak8-8-parallel-96.log.xz --policy ideal --heap 1g --json");
    assert_near(integer_at(answer, "fit.replay.young"), 40, 4);
}

static void check_against_row(char *row) {
    enum {
        NAME,
        WARNINGS = 2,
        COUNT,
        SECONDS = 5,
        SAFEPOINTS = 9,
        TEXT_COUNT = 11,
        TEXT_SECONDS,
        ALL
    };
    const char *cells[ALL];
    for (size_t i = 0; i < ALL; i++)
        cells[i] = row ? strsep(&row, "\t") : "";
    json_t *answer = gclog(corpus_path(text_of("gclogs/%s", cells[NAME])));
    double count = number_at(answer, "pauses"), seconds = number_at(answer, "total_pause_seconds");
    if (*cells[TEXT_COUNT]) {
        assert_near(count, strtod(cells[TEXT_COUNT], NULL), 0);
        assert_near(seconds, strtod(cells[TEXT_SECONDS], NULL), 0.0005);
    } else if (strcmp(cells[WARNINGS], "0") == 0 && strcmp(cells[SAFEPOINTS], "0") == 0) {
        assert_near(count, strtod(cells[COUNT], NULL), count / 100);
        assert_near(seconds, strtod(cells[SECONDS], NULL), seconds / 100);
    }
}

static void the_corpus_agrees_with_independent_counts(void **state) {
    (void)state;
    char *rows = strdup(file_content(corpus_path("gclogs/EXPECTED.tsv"), NULL)), *rest = rows;
    strsep(&rest, "\n");
    for (char *row; (row = strsep(&rest, "\n")) && *row;)
        check_against_row(row);
    free(rows);

    glob_t logs;
    assert_int_equal(glob(text_of("%s/*-*.*", corpus_path("gclogs")), 0, NULL, &logs), 0);
    for (size_t i = 0; i < logs.gl_pathc; i++) {
        json_t *answer = gclog(logs.gl_pathv[i]);
        assert_true(integer_at(answer, "unparsed_lines") <= integer_at(answer, "pauses") / 200);
    }
    globfree(&logs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_and_percentiles_are_those_of_the_lines),
        cmocka_unit_test(a_cause_stays_text_in_csv),
        cmocka_unit_test(findings_name_the_trouble),
        cmocka_unit_test(a_leak_reaches_what_the_collector_can_hold),
        cmocka_unit_test(other_shapes_are_not_called_a_leak),
        cmocka_unit_test(real_leaks_fail_inside_the_range),
        cmocka_unit_test(sessions_that_expire_in_the_old_generation_are_no_leak),
        cmocka_unit_test(a_failure_that_the_log_does_not_name_is_found),
        cmocka_unit_test(a_log_and_its_stored_streams_give_one_answer),
        cmocka_unit_test(doubt_in_a_stream_widens_the_range_of_its_minimum),
        cmocka_unit_test(a_leak_and_its_error_need_no_clock),
        cmocka_unit_test(zgc_s_percentages_give_no_more_than_its_limit),
        cmocka_unit_test(a_recorded_leak_gets_a_time_under_each_policy),
        cmocka_unit_test(a_replay_has_the_verdict_of_its_log),
        cmocka_unit_test(a_few_seconds_are_not_extrapolated),
        cmocka_unit_test(follow_shows_a_row_before_the_input_ends),
        cmocka_unit_test(every_kind_of_log_is_plotted),
        cmocka_unit_test(every_policy_s_own_log_reads_back),
        cmocka_unit_test(the_stream_has_the_log_s_allocation_and_live_set),
        cmocka_unit_test(a_request_that_the_log_names_is_replayed),
        cmocka_unit_test(a_real_log_answers_for_another_heap),
        cmocka_unit_test(the_corpus_agrees_with_independent_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
