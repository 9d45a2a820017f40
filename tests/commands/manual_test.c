// Runs what the README, the manual and each --help show, as a reader would.
#include <glob.h>
#include <string.h>

#include "sim/base/array.h"
#include "tests/support/support.h"

// The files that the examples speak of.
static const char *reader_folder(void) {
    static const char *folder;
    if (folder)
        return folder;
    const char *java = java_path(0), *made = scratch_path("reader");
    run_ok("mkdir %1$s && cp traces/samples/Gallery.java %1$s && cp "
           "tests/fuzz/inputs/pasted/android %1$s/error.txt && "
           "cd %1$s && sed -i 's/sleep(30)/sleep(1)/; s/tag < 1500/tag < 50/' Gallery.java && "
           "%2$sc Gallery.java && "
           "$(dirname $(readlink -f $(command -v %2$s)))/jar -cfe app.jar Gallery *.class && "
           "%2$s -XX:+UseSerialGC -Xmx24m '-Xlog:gc*:file=gc.log' -jar app.jar && "
           "! %2$s -XX:+UseSerialGC -Xmx6m -XX:+HeapDumpOnOutOfMemoryError "
           "-XX:HeapDumpPath=app.hprof -jar app.jar && "
           "heapsim record -o app.hst -- %2$s -jar app.jar && cp app.hst before.hst && cp app.hst "
           "after.hst",
           made, java);
    return folder = made;
}

// `make` is what runs this test, so its lines are left out.
static void the_page_runs(void **state) {
    const char *page = *state, *script = scratch_path("page.sh");
    run_ok("awk '/^```/ { is_code = $0 == \"```sh\"; next } is_code && !/^make /' %s >%s", page,
           script);
    run_ok("cd %s && bash -e -o pipefail %s </dev/null", reader_folder(), script);
    assert_string_equal(run_ok("grep -o ']([^):#]*' %1$s | cut -c3- | while read -r link; do "
                               "[ -e \"$(dirname %1$s)/$link\" ] || echo \"$link\"; done",
                               page),
                        "");
}

static void every_command_has_an_example_that_parses(void **state) {
    (void)state;
    char *names = (char *)run_ok("heapsim --help | awk '/^  [a-z]/ { print $1 }'");
    for (char *name; *(name = strsep(&names, "\n"));) {
        const char *help = run_ok("heapsim %s --help", name);
        assert_contains(help, "\nExample:\n");
        assert_contains(strstr(help, "\nExample:\n"), text_of("heapsim %s", name));
        // With --help at its end, a line has its options checked and is not run.
        run_ok("heapsim %1$s --help | sed -n '/^Example:/,$p' | grep '^  heapsim %1$s' | "
               "sed 's/ -- .*//; s/\\\\$//; s/ | .*//; s/$/ --help/' | sh -e",
               name);
    }
}

static void every_page_that_the_source_cites_exists(void **state) {
    (void)state;
    assert_string_equal(run_ok("grep -rIoh 'docs/[a-z-]*\\.md' sim policies traces plots replay | "
                               "sort -u | while read -r page; do [ -e $page ] || echo $page; done"),
                        "");
}

static void a_file_alone_gets_the_command_that_it_calls_for(void **state) {
    (void)state;
    static const char *const CASES[][2] = {{"explain", "tests/fuzz/inputs/pasted/android"},
                                           {"gclog", "tests/fuzz/inputs/unified-log/g1"},
                                           {"holders", "tests/fuzz/inputs/hprof/hotspot"},
                                           {"info", "tests/fuzz/inputs/histogram/series.txt"},
                                           {"minheap", "tests/fuzz/inputs/aprof/report"}};
    for (size_t i = 0; i < HS_LENGTH(CASES); i++)
        assert_string_equal(run_ok("heapsim %s --json", CASES[i][1]),
                            run_ok("heapsim %s %s --json", CASES[i][0], CASES[i][1]));
}

// A screen has 25 lines of 100 columns.
static void answers_come_first_and_fit_a_screen(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"explain error.txt", "(ART, line"},
        {"holders app.hprof", "retains"},
        {"frag app.hprof", "ragment"},
        {"gclog gc.log", "leak"},
        {"info app.hst", "live at the peak"},
        {"minheap app.hst", "hotspot-g1 needs a heap of"},
        {"sweep app.hst", "hotspot-g1 survives from"},
        {"tune app.hst --max-gc 20%", "time in GC"},
        {"replay app.hst --policy hotspot --heap 6m", "runs out of memory"},
        {"compare app.hst --heap 64m", "Survives"},
        {"diff before.hst after.hst", "is the same"},
        {"policies", "Choose with --policy"},
    };
    for (size_t i = 0; i < HS_LENGTH(CASES); i++) {
        const char *path = scratch_path("screen.txt");
        run_ok("cd %s && heapsim %s >%s", reader_folder(), CASES[i][0], path);
        assert_contains(run_ok("sed -n 1p %s", path), CASES[i][1]);
        assert_string_equal(run_ok("fold -w 100 %s | sed -n '26,$p'", path), "");
    }
}

static void a_mistyped_command_gets_a_suggestion(void **state) {
    (void)state;
    run_result result = run("heapsim minhaep app.hst");
    assert_int_equal(result.status, 2);
    assert_contains(result.err, "did you mean 'minheap'");
    assert_contains(run_ok("heapsim --version"), "trace format 1");
}

int main(void) {
    glob_t pages;
    glob("{README,docs/*}.md", GLOB_BRACE, NULL, &pages);
    HS_ARRAY(struct CMUnitTest) tests = {0};
    hs_array_push(&tests,
                  (struct CMUnitTest)cmocka_unit_test(every_command_has_an_example_that_parses));
    hs_array_push(&tests,
                  (struct CMUnitTest)cmocka_unit_test(a_mistyped_command_gets_a_suggestion));
    hs_array_push(&tests,
                  (struct CMUnitTest)cmocka_unit_test(every_page_that_the_source_cites_exists));
    hs_array_push(&tests, (struct CMUnitTest)cmocka_unit_test(
                              a_file_alone_gets_the_command_that_it_calls_for));
    hs_array_push(&tests, (struct CMUnitTest)cmocka_unit_test(answers_come_first_and_fit_a_screen));
    for (char **page = pages.gl_pathv; *page; page++)
        hs_array_push(&tests, (struct CMUnitTest){*page, the_page_runs, NULL, NULL, *page});
    int failures = _cmocka_run_group_tests("manual", tests.items, tests.count, NULL, NULL);
    hs_array_free(&tests);
    globfree(&pages);
    return failures;
}
