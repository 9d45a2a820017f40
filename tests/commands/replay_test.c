// replay, compare and policies, on streams small enough to work out by hand.
#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/text.h"
#include "tests/support/support.h"

#define SAMPLE "traces/samples/gallery.hst"

// 100, 300 and 700 bytes are live in turn, and then 900.
static const char *steps(void) {
    return scratch_file("steps.csv", "op,id,size,type,time\n"
                                     "alloc,a,100,A,0\nalloc,b,200,B,1\nalloc,c,400,B,2\n"
                                     "free,a,,,\nalloc,d,300,D,3\nfree,b,,,\nalloc,e,50,E,4\n");
}

// Half of 12 MiB stays live in pieces of 64 KiB. Then comes a request for 4.5 MiB.
static const char *checkerboard(void) {
    hs_text rows = {0};
    hs_text_printf(&rows, "op,id,size\n");
    for (int i = 0; i < 192; i++)
        hs_text_printf(&rows, "alloc,%d,65536\n", i);
    for (int i = 0; i < 192; i += 2)
        hs_text_printf(&rows, "free,%d,\n", i);
    hs_text_printf(&rows, "alloc,big,4718592\n");
    const char *path = scratch_file("checkerboard.csv", rows.items);
    hs_array_free(&rows);
    return path;
}

static void a_failure_says_when_what_and_why(void **state) {
    (void)state;
    json_t *answer = run_json("heapsim replay %s --policy ideal --heap 899 --json", steps());
    json_t *oom = json_at(answer, "results.0.oom");
    assert_string_equal(string_at(answer, "results.0.outcome"), "oom");
    assert_int_equal(integer_at(oom, "allocation"), 3);
    assert_int_equal(integer_at(oom, "allocated_bytes"), 700);
    assert_near(number_at(oom, "seconds"), 3, 1e-9);
    assert_int_equal(integer_at(oom, "request_bytes"), 300);
    assert_string_equal(string_at(oom, "type"), "D");
    assert_string_equal(string_at(oom, "cause"), "full");
    assert_int_equal(integer_at(oom, "live_bytes"), 600);
    assert_int_equal(integer_at(oom, "free_bytes"), 299);
    assert_string_equal(string_at(oom, "types.0.name"), "B");
    assert_int_equal(integer_at(oom, "types.0.objects"), 2);
    assert_contains(string_at(oom, "explanation"),
                    "600 B of live objects and the request of 300 B make 100.1% of the 899 B");
    assert_contains(run_ok("heapsim replay %s --policy ideal --heap 899", steps()),
                    "at allocation 3 ");
}

static void one_more_byte_survives(void **state) {
    (void)state;
    json_t *result = json_at(
        run_json("heapsim replay - --policy ideal --heap 900 --json <%s", steps()), "results.0");
    assert_string_equal(string_at(result, "outcome"), "ok");
    assert_int_equal(integer_at(result, "peak_live_bytes"), 900);
    assert_int_equal(integer_at(result, "allocated_bytes"), 1050);
    assert_true(json_is_null(json_at(result, "oom")));
    assert_true(json_is_null(json_at(result, "at_peak")));
}

static void placements_go_on_after_a_refusal_when_asked(void **state) {
    (void)state;
    const char *command =
        text_of("heapsim replay %s --policy ideal --heap 800 --placements -", steps());
    assert_string_equal(run_ok("%s", command), "allocation,offset\n0,0\n1,100\n2,300\n3,\n");
    assert_string_equal(run_ok("%s --keep-going", command),
                        "allocation,offset\n0,0\n1,100\n2,300\n3,\n4,400\n");
}

static void only_the_heap_that_cannot_compact_fails_by_fragmentation(void **state) {
    (void)state;
    json_t *answer = run_json(
        "heapsim compare %s --heap 16m --policy dalvik,art-cmc,hotspot,art --json", checkerboard());
    assert_string_equal(string_at(answer, "results.0.policy"), "dalvik-4.4");
    assert_string_equal(string_at(answer, "results.0.oom.cause"), "fragmentation");
    assert_in_range(integer_at(answer, "results.0.oom.free_bytes"), 9 * HS_MIB, 10 * HS_MIB);
    assert_in_range(integer_at(answer, "results.0.oom.largest_free_bytes"), 3 * HS_MIB, 4 * HS_MIB);
    for (int i = 1; i < 4; i++)
        assert_string_equal(string_at(answer, text_of("results.%d.outcome", i)), "ok");
    const char *text = run_ok("heapsim compare %s --heap 16m", checkerboard());
    assert_contains(text, "OOM (fragmentation) after 12 MiB");
    assert_contains(text, "Out of memory  dalvik-4.4\nSurvives       art-cc, hotspot-serial\n");
    assert_contains(text, "96  byte[]");
}

static void an_oom_is_a_result_unless_it_is_to_fail_a_build(void **state) {
    (void)state;
    const char *command = text_of("heapsim compare %s --policy ideal", steps());
    assert_int_equal(run("%s --heap 899", command).status, 0);
    assert_int_equal(run("%s --heap 899 --fail-on-oom", command).status, 3);
    assert_int_equal(run("%s --heap 900 --fail-on-oom", command).status, 0);
}

static void csv_has_a_row_for_each_policy(void **state) {
    (void)state;
    const char *rows = run_ok(
        "heapsim compare %s --policy ideal --heap 899 --csv | cut -d, -f1,3,4,21,22", steps());
    assert_string_equal(
        rows, "policy,heap_bytes,outcome,oom_cause,oom_allocation\nideal,899,oom,full,3\n");
}

static void a_policy_that_cannot_start_spoils_no_other(void **state) {
    (void)state;
    json_t *answer = run_json("heapsim compare %s --heap 2g --policy dalvik,ideal --json", steps());
    assert_contains(string_at(answer, "results.0.oom.explanation"), "at most 1 GiB");
    assert_string_equal(string_at(answer, "results.1.outcome"), "ok");
    run_result alone = run("heapsim replay %s --heap 2g --policy dalvik", steps());
    assert_int_equal(alone.status, 1);
    assert_contains(alone.err, "at most 1 GiB");
}

static void presets_give_the_heap_and_the_collector(void **state) {
    (void)state;
    json_t *phone =
        run_json("heapsim compare %s --device phone-hdpi-512 --large-heap --json", steps());
    assert_int_equal(integer_at(phone, "results.0.heap_bytes"), 128 * HS_MIB);
    const char *flags =
        "-XX:+UseG1GC -Xms32m -Xmx64m -XX:+DisableExplicitGC -XX:G1HeapRegionSize=2m";
    json_t *server = run_json("heapsim replay %s --jvm-flags '%s' --json", steps(), flags);
    assert_string_equal(string_at(server, "results.0.policy"), "hotspot-g1");
    assert_string_equal(string_at(server, "results.0.flags"), flags);
}

static void a_cut_off_recording_replays_with_a_warning(void **state) {
    (void)state;
    run_result result = run("head -c 50000 " SAMPLE " | heapsim replay - --policy art --heap 64m");
    assert_int_equal(result.status, 0);
    assert_contains(result.err, "warning");
    assert_contains(result.err, "checkpoint");
    assert_contains(result.out, "survives");
}

static void a_leak_that_survives_is_forecast_to_fail(void **state) {
    (void)state;
    hs_text rows = {0};
    hs_text_printf(&rows, "op,id,size,time\n");
    for (int second = 0; second < 200; second++)
        hs_text_printf(&rows, "alloc,%d,1024,%d\n", second, second);
    const char *path = scratch_file("leak.csv", rows.items);
    hs_array_free(&rows);
    json_t *answer = run_json("heapsim replay %s --policy ideal --heap 1000k --json", path);
    assert_near(number_at(answer, "results.0.forecast.oom_seconds"), 1000, 20);
    assert_contains(string_at(answer, "warnings.0"), "still growing");
    assert_contains(run_ok("heapsim replay %s --policy ideal --heap 1000k", path),
                    "60 KiB a minute");
}

static void mistakes_name_the_cause_and_the_remedy(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"--policy hotspot-g2 --heap 1m", "did you mean 'hotspot-g1'"},
        {"--policy hotspot:regoin=1m --heap 8m", "unknown parameter 'regoin'; this policy takes"},
        {"--policy ideal", "--heap 64m"},
        {"--policy ideal --heap 0", "--heap 64m"},
        {"--heap 8m", "name a policy"},
        {"--policy art,dalvik --heap 8m", "heapsim compare"},
        {"--policy ideal --heap -4m", "--heap"},
        {"--policy ideal --heap 8m --gc-log x", "no runtime with a GC log"},
        {"--policy ideal --heap 8m --plot x.jpg", ".svg, .png or .pdf"},
        {"--policy ideal --heap 8m --plot - --view map", "addresses"},
        {"--policy ideal --heap 8m --jobs 0", "--jobs"},
        {"--policy ideal --haep 8m", "did you mean '--heap'"},
        {"--policy dalvic --heap 8m", "did you mean 'dalvik'"},
    };
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        run_result result = run("heapsim replay %s %s", steps(), cases[i][0]);
        assert_contains(result.err, cases[i][1]);
        assert_int_equal(result.status, 2);
    }
}

static void policies_lists_every_name_of_the_contract(void **state) {
    (void)state;
    assert_string_equal(
        run_ok("heapsim policies --csv | cut -d, -f1,2 | xargs"),
        "name,alias dalvik-4.4,dalvik dalvik-4.0, dalvik-2.3, art-cc,art art-cms, art-cmc, "
        "hotspot-serial,hotspot hotspot-parallel, hotspot-g1, hotspot-cms, hotspot-zgc, "
        "hotspot-shenandoah, ideal, dlmalloc, rosalloc,\n");
    assert_contains(run_ok("heapsim policies --verbose"), "phone-xhdpi-2048");
    assert_contains(run_ok("heapsim policies hotspot-g1"), "region=size");
    assert_string_equal(string_at(run_json("heapsim policies ART --json"), "policies.0.name"),
                        "art-cc");
}

static void settings_that_do_not_go_together_are_named(void **state) {
    (void)state;
    const char *replay = "heapsim replay traces/samples/gallery.hst";
    assert_contains(
        run_ok("%s --policy hotspot --jvm-flags '-Xmx64m -XX:G1HeapRegionSize=4m'", replay),
        "hotspot-serial ignores: -XX:G1HeapRegionSize=4m");
    assert_int_equal(run("%s --device tablet --container 512Mi", replay).status, 2);
    assert_contains(run_ok("%s --policy hotspot-g1:region=16m --heap 32m", replay), "can use none");
}

// 10 MiB stay. Then 1 MiB objects come and go: 30 with a checkpoint each, and `unseen` with one.
static const char *answer_with_gap(const char *command, int unseen) {
    return run_ok("awk 'BEGIN { print \"op,id,size,type,value\"; "
                  "print \"origin,deaths_at_checkpoints,,,1\"; print \"alloc,0,10485760,,\"; "
                  "print \"checkpoint,,,,\"; for (i = 1; i <= 30 + %d; i++) { "
                  "print \"alloc,\" i \",1048576,,\"; print \"free,\" i \",,,\"; "
                  "if (i <= 30) print \"checkpoint,,,,\" } print \"checkpoint,,,,\" }' >%s && "
                  "heapsim %s %s --policy hotspot-serial | tr -s '\\n ' ' '",
                  unseen, scratch_path("gap.csv"), command, scratch_path("gap.csv"));
}

static void an_answer_that_leaves_out_a_possible_spike_says_so(void **state) {
    (void)state;
    const char *commands[] = {"minheap", "sweep", "tune --max-pause 1s", "replay --heap 24m"};
    for (size_t i = 0; i < HS_LENGTH(commands); i++) {
        assert_contains(answer_with_gap(commands[i], 20), "up to 30 MiB live could be missed");
        assert_null(strstr(answer_with_gap(commands[i], 1), "spike"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_says_when_what_and_why),
        cmocka_unit_test(one_more_byte_survives),
        cmocka_unit_test(placements_go_on_after_a_refusal_when_asked),
        cmocka_unit_test(only_the_heap_that_cannot_compact_fails_by_fragmentation),
        cmocka_unit_test(an_oom_is_a_result_unless_it_is_to_fail_a_build),
        cmocka_unit_test(csv_has_a_row_for_each_policy),
        cmocka_unit_test(a_policy_that_cannot_start_spoils_no_other),
        cmocka_unit_test(presets_give_the_heap_and_the_collector),
        cmocka_unit_test(a_cut_off_recording_replays_with_a_warning),
        cmocka_unit_test(a_leak_that_survives_is_forecast_to_fail),
        cmocka_unit_test(mistakes_name_the_cause_and_the_remedy),
        cmocka_unit_test(policies_lists_every_name_of_the_contract),
        cmocka_unit_test(settings_that_do_not_go_together_are_named),
        cmocka_unit_test(an_answer_that_leaves_out_a_possible_spike_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
