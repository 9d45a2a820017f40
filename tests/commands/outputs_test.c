// An output appears whole or not at all, and never at the cost of an existing file.
#include <string.h>

#include "replay/cli/progress.h"
#include "sim/base/array.h"
#include "tests/support/support.h"

#define SAMPLE "traces/samples/gallery.hst"

// Each is followed by the name of a file with that ending.
static const struct {
    const char *command, *ending;
} WRITERS[] = {
    {"convert %s -o", "hst"},
    {"convert %s -o", "csv"},
    {"report %s --policy ideal -o", "html"},
    {"replay %s --policy art --heap 32m --plot", "svg"},
    {"replay %s --policy art --heap 32m --gc-log", "log"},
    {"replay %s --policy art --heap 32m --placements", "txt"},
};

static const char *old_file(const char *ending) {
    run_ok("rm -rf %1$s && mkdir %1$s", scratch_path("out"));
    return scratch_file(text_of("out/old.%s", ending), "precious");
}

static void assert_untouched(const char *path) {
    assert_string_equal(file_content(path, NULL), "precious");
    assert_string_equal(run_ok("ls -A %s | wc -l", scratch_path("out")), "1\n");
}

static void a_run_that_fails_midway_leaves_the_old_file(void **state) {
    (void)state;
    const char *bad = scratch_file("bad.csv", "op,id,size\nalloc,1,16\nfree,2,\n");
    for (size_t i = 0; i < HS_LENGTH(WRITERS); i++) {
        const char *path = old_file(WRITERS[i].ending);
        run_result result = run("heapsim %s %s", text_of(WRITERS[i].command, bad), path);
        assert_int_equal(result.status, 1);
        assert_contains(result.err, "line 3");
        assert_untouched(path);
    }
}

static void so_does_a_disk_that_fills(void **state) {
    (void)state;
    for (size_t i = 0; i < HS_LENGTH(WRITERS); i++) {
        const char *path = old_file(WRITERS[i].ending);
        run_result result =
            run("ulimit -f 8; heapsim %s %s", text_of(WRITERS[i].command, SAMPLE), path);
        assert_int_equal(result.status, 1);
        assert_contains(result.err, "cannot");
        assert_untouched(path);
    }
    assert_int_equal(run("heapsim info --help >/dev/full").status, 1);
    run_result result = run("heapsim info " SAMPLE " >/dev/full");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "No space left");
}

static void so_does_an_interruption(void **state) {
    (void)state;
    static const char *const signals[] = {"INT", "TERM", "HUP"};
    for (size_t i = 0; i < HS_LENGTH(signals); i++) {
        const char *path = old_file("hst");
        assert_int_equal(
            run("timeout -s %s 0.3 heapsim generate churn count=1e10 size=16 lifetime=1k -o %s",
                signals[i], path)
                .status,
            124);
        assert_untouched(path);
    }
}

static void an_input_is_never_the_output(void **state) {
    (void)state;
    const char *content = "op,id,size\nalloc,1,16\n";
    for (size_t i = 0; i < HS_LENGTH(WRITERS); i++) {
        const char *path = scratch_file(text_of("both.%s", WRITERS[i].ending), content);
        run_result result = run("heapsim %s %s/./both.%s", text_of(WRITERS[i].command, path),
                                scratch_path(""), WRITERS[i].ending);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, "is also the input");
        assert_string_equal(file_content(path, NULL), content);
    }
}

static void a_closed_pipe_ends_the_command_quietly(void **state) {
    (void)state;
    run_result result = run("heapsim convert " SAMPLE " -o - | head -c 2");
    assert_string_equal(result.out, "op");
    assert_string_equal(result.err, "");
}

static void a_recording_never_replaces_a_file_of_the_program(void **state) {
    (void)state;
    const char *jar = old_file("jar");
    run_result result = run("heapsim record -o %1$s -- java -cp lib:%1$s Main", jar);
    assert_int_equal(result.status, 2);
    assert_contains(result.err, "is also the input");
    assert_untouched(jar);
}

static void two_outputs_cannot_share_a_file(void **state) {
    (void)state;
    const char *path = old_file("log");
    run_result result = run("heapsim replay " SAMPLE " --policy art --heap 32m --gc-log %s "
                            "--placements %s",
                            path, scratch_path("out/./old.log"));
    assert_int_equal(result.status, 2);
    assert_contains(result.err, "two outputs");
    assert_untouched(path);
}

static void a_file_that_is_being_appended_to_keeps_its_start(void **state) {
    (void)state;
    const char *path = old_file("log");
    run_ok("heapsim generate keep count=1 size=16 --to csv -o /dev/stdout >>%s", path);
    assert_contains(file_content(path, NULL), "preciousop,");
}

static void a_link_is_followed_to_a_file_that_is_yet_to_be_made(void **state) {
    (void)state;
    run_ok("ln -s target.csv %1$s && heapsim generate keep count=1 size=16 -o %1$s && test -L %1$s",
           scratch_path("link.csv"));
    assert_contains(file_content(scratch_path("target.csv"), NULL), "alloc");
}

static void a_read_only_file_stays(void **state) {
    (void)state;
    for (size_t i = 0; i < HS_LENGTH(WRITERS); i++) {
        const char *path = old_file(WRITERS[i].ending);
        run_result result =
            run("chmod a-w %2$s; heapsim %1$s %2$s", text_of(WRITERS[i].command, SAMPLE), path);
        assert_int_equal(result.status, 1);
        assert_contains(result.err, "read-only");
        assert_untouched(path);
    }
}

static void only_an_input_of_the_format_being_written_is_replaced(void **state) {
    (void)state;
    static const struct {
        const char *path, *ending;
    } INPUTS[] = {{"tests/data/streams/version1.hst", "hst"},
                  {"tests/data/streams/every_event.csv", "csv"},
                  {"tests/validation/measured/logs/h2-17-serial-56.log.xz", "log"},
                  {"tests/fuzz/inputs/hprof/dalvik", "hprof"}};
    const char *tiny = scratch_file("tiny.csv", "op,id,size\nalloc,1,16\n");
    for (size_t i = 0; i < HS_LENGTH(WRITERS); i++)
        for (size_t n = 0; n < HS_LENGTH(INPUTS); n++) {
            const char *path = old_file(WRITERS[i].ending);
            bool is_alike = strcmp(WRITERS[i].ending, INPUTS[n].ending) == 0;
            run_result result = run("cp %1$s %3$s; heapsim %2$s %3$s", INPUTS[n].path,
                                    text_of(WRITERS[i].command, tiny), path);
            assert_int_equal(result.status, is_alike ? 0 : 2);
            assert_int_equal(run("cmp %s %s", INPUTS[n].path, path).status, is_alike ? 1 : 0);
        }
}

static void a_report_that_quotes_a_log_is_still_a_report(void **state) {
    (void)state;
    const char *page = scratch_path("again.html");
    run_ok("(echo '<!DOCTYPE html>'; cat tests/fuzz/inputs/logcat/art) >%s", page);
    run_ok("heapsim report tests/data/streams/version1.hst --policy ideal -o %s", page);
}

static void progress_tells_the_time_left(void **state) {
    (void)state;
    const struct {
        unsigned pass;
        uint64_t done, total;
        double seconds;
        const char *line;
    } cases[] = {
        {1, 25, 100, 2, "reading: 25%, 6 s left"},
        {3, 10, 100, 60, "reading, pass 3: 10%, 9 min left in this pass"},
        {1, 0, 100, 2, "reading: 0%"},
        {1, 3 << 20, 0, 2, "reading: 3 MiB"},
    };
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        hs_text line = progress_line("reading", cases[i].pass, cases[i].done, cases[i].total,
                                     cases[i].seconds);
        assert_string_equal(line.items, cases[i].line);
        hs_array_free(&line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(progress_tells_the_time_left),
        cmocka_unit_test(a_run_that_fails_midway_leaves_the_old_file),
        cmocka_unit_test(so_does_a_disk_that_fills),
        cmocka_unit_test(so_does_an_interruption),
        cmocka_unit_test(an_input_is_never_the_output),
        cmocka_unit_test(a_closed_pipe_ends_the_command_quietly),
        cmocka_unit_test(a_recording_never_replaces_a_file_of_the_program),
        cmocka_unit_test(two_outputs_cannot_share_a_file),
        cmocka_unit_test(a_file_that_is_being_appended_to_keeps_its_start),
        cmocka_unit_test(a_link_is_followed_to_a_file_that_is_yet_to_be_made),
        cmocka_unit_test(a_read_only_file_stays),
        cmocka_unit_test(only_an_input_of_the_format_being_written_is_replaced),
        cmocka_unit_test(a_report_that_quotes_a_log_is_still_a_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
