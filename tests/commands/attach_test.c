// heapsim record --pid and --sample, on JVMs that the tests start. Subject's `service` holds 40
// MiB, and the JVM itself one or two more.
#include <string.h>
#include <unistd.h>

#include "sim/base/arithmetic.h"
#include "tests/traces/support/recorded.h"

#define LIVE_BYTES (41 * HS_MIB)

// Runs `script` in a new folder while the JVM serves; $jvm is its process. `await` waits for a
// command to succeed.
static run_result with_service(const char *name, const char *command, const char *script) {
    return run(
        "mkdir %s && cd %s && mkfifo in || exit; "
        "await() { for i in $(seq 2400); do eval \"$1\" && break; sleep 0.05; done; }; "
        "%s <in >log 2>&1 & service=$!; jvm=$!; exec 3>in; await 'grep -qs ready log'; "
        "(exec 3>&-; %s); status=$?; exec 3>&-; wait $service || echo the JVM failed; exit $status",
        scratch_path(name), scratch_path(name), command, script);
}

static json_t *info_of(const char *name, const char *file) {
    return run_json("heapsim info %s/%s --json", scratch_path(name), file);
}

static void assert_whole_sample(const char *name, const char *file) {
    json_t *info = info_of(name, file);
    assert_string_equal(string_at(info, "basis"), "sampled");
    assert_int_equal(json_array_size(json_at(info, "warnings")), 0);
    assert_near(integer_at(info, "end_live_bytes"), LIVE_BYTES, 0.08 * LIVE_BYTES);
}

static void a_second_attach_follows_the_duration_and_ctrl_c_ends_it(void **state) {
    int jdk = *(int *)*state;
    const char *name = text_of("twice%d", jdk);
    run_result result = with_service(
        name, subject_command(jdk, "-XX:+UseG1GC -Xmx128m", "service"),
        "heapsim record -o a.hst --pid $jvm --duration 200ms || exit; "
        "env --default-signal=INT heapsim record -o b.hst --pid $jvm & await 'test -s b.hst'; "
        "heapsim record -o c.hst --pid $jvm; kill -INT $!; wait $! || exit; "
        "await '! grep -qs heapsim /proc/$jvm/task/*/comm'; "
        "grep -s heapsim /proc/$jvm/task/*/comm; ls -l /proc/$jvm/fd | grep hst; ls");
    assert_int_equal(result.status, 0);
    assert_string_equal(result.out, "a.hst\nb.hst\nin\nlog\n");
    assert_true(strstr(result.err, "Each pauses the program") <
                strstr(result.err, "paused the program"));
    assert_contains(result.err, "already recording this JVM");
    assert_whole_sample(name, "a.hst");
    assert_whole_sample(name, "b.hst");
    assert_contains(run_ok("heapsim convert %s/a.hst -o -", scratch_path(name)),
                    ",double[],1048576,");
}

static void the_recording_ends_whole_when_heapsim_is_killed(void **state) {
    (void)state;
    run_result result = with_service(
        "killed", subject_command(17, "-XX:+UseZGC -XX:-UsePerfData -Xmx256m", "service"),
        "heapsim record -o a.hst --pid $jvm & await 'test -s a.hst'; kill -9 $!; "
        "await '! grep -qs heapsim /proc/$jvm/task/*/comm'");
    assert_string_equal(result.out, "");
    json_t *info = info_of("killed", "a.hst");
    assert_null(strstr(json_text_of(json_at(info, "warnings")), "truncated"));
    assert_near(integer_at(info, "end_live_bytes"), LIVE_BYTES, 0.08 * LIVE_BYTES);
}

static void a_jvm_in_namespaces_of_its_own_is_reached(void **state) {
    (void)state;
    const char *java = subject_command(17, "-Xmx128m", "service");
    if (run("unshare -Urmpf --mount-proc true").status != 0)
        skip();
    // Its /tmp is empty but for its classes, and it is process 1.
    const char *command =
        text_of("unshare -Urmpf --mount-proc sh -c 'cd %s; mount -t tmpfs none /tmp; mkdir -p %s; "
                "cp -r classes %s; exec %s'",
                scratch_path(""), scratch_path(""), scratch_path(""), java);
    run_result result = with_service("inside", command,
                                     "jvm=$(cat /proc/$jvm/task/$jvm/children); jvm=${jvm% }; "
                                     "heapsim record -o a.hst --pid $jvm --duration 200ms || exit; "
                                     "ls -A /proc/$jvm/root/tmp | grep '^\\.'");
    assert_string_equal(result.out, ".java_pid1\n");
    assert_whole_sample("inside", "a.hst");
}

static void only_a_jvm_that_accepts_attaching_is_signalled(void **state) {
    (void)state;
    const struct {
        const char *command, *cause;
    } cases[] = {
        {"sh -c 'trap \"echo signalled\" QUIT; echo ready; read line; true'", "is not a JVM"},
        {subject_command(17, "-XX:+DisableAttachMechanism", "serve"), "+DisableAttachMechanism"},
        {subject_command(17, "-XX:+DisableAttachMechanism -XX:-UsePerfData", "serve"),
         "+DisableAttachMechanism"},
        {subject_command(17, "-XX:-EnableDynamicAgentLoading", "serve"),
         "+EnableDynamicAgentLoading"},
    };
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        const char *name = text_of("refused%zu", i);
        run_result result =
            with_service(name, text_of("env --default-signal=QUIT %s", cases[i].command),
                         "echo old >a.hst; heapsim record -o a.hst --pid $jvm");
        assert_int_equal(result.status, 1);
        assert_contains(result.err, cases[i].cause);
        assert_string_equal(run_ok("cd %s; cat log *.hst*", scratch_path(name)), "ready\nold\n");
    }
}

// The cache's line gains objects too, but only in place of those that have no site.
static void the_line_that_leaks_is_named_and_the_cache_is_not(void **state) {
    (void)state;
    run_result result = with_service(
        "leak", subject_command(17, "-XX:+UseSerialGC -Xmx512m -Dleaks=true", "service"),
        "heapsim record -o a.hst --pid $jvm --sites --sample=4k & await 'test -s a.hst'; "
        "lines=$(wc -l <log); await 'test $(wc -l <log) -gt $((lines + 5))'; kill $!; wait $!");
    const char *line = run_ok("grep -n LEAKED.add tests/data/recorder/Subject.java");
    const char *site = text_of("Subject.turnOver(Subject.java:%ld)", strtol(line, NULL, 10));
    assert_contains(result.err, site);
    json_t *info = info_of("leak", "a.hst");
    assert_int_equal(json_array_size(json_at(info, "growing_sites")), 1);
    assert_string_equal(string_at(info, "growing_sites.0.name"), site);
}

static void no_gc_forces_none_and_its_range_reaches_down(void **state) {
    (void)state;
    with_service("gentle",
                 subject_command(17, "-XX:+UseSerialGC -Xmx256m -Xmn2m -Xlog:gc", "service"),
                 "heapsim record -o a.hst --pid $jvm --no-gc --duration 500ms");
    assert_null(strstr(file_content(scratch_path("gentle/log"), NULL), "JvmtiEnv"));
    json_t *answer =
        run_json("heapsim minheap %s --policy ideal --json", scratch_path("gentle/a.hst"));
    assert_in_range(LIVE_BYTES, integer_at(answer, "results.0.low_bytes"),
                    integer_at(answer, "results.0.high_bytes"));
    assert_contains(string_at(answer, "warnings.0"), "No collection was forced");
}

static double figure_of(const char *stream, const char *key) {
    return strtod(
        run_ok("heapsim convert %s -o - | grep '^figure,%s,' | tail -1 | grep -o '[0-9]*$'", stream,
               key),
        NULL);
}

static void a_sample_times_the_jvm_s_pauses_and_calibrates_on_them(void **state) {
    (void)state;
    with_service("timed",
                 subject_command(17, "-XX:+UseSerialGC -Xmx256m -Xmn5m -Xlog:gc", "service"),
                 "heapsim record -o a.hst --pid $jvm & await 'test -s a.hst'; lines=$(wc -l <log); "
                 "await 'test $(wc -l <log) -gt $((lines + 20))'; kill $!; wait $!");
    const char *sample = scratch_path("timed/a.hst");
    char *rest;
    double count =
        strtod(run_ok("awk '/Pause Young/ && began { n++; ms += $NF } /Pause Full/ "
                      "{ began = 1; count = n; total = ms } END { print count, total }' %s",
                      scratch_path("timed/log")),
               &rest);
    assert_near(figure_of(sample, "logged_timed") - figure_of(sample, "logged_full_pauses"), count,
                2);
    // The JVM's events enclose what its log counts.
    assert_true(figure_of(sample, "logged_pause_nanoseconds") -
                    figure_of(sample, "logged_full_nanoseconds") >
                0.5e6 * strtod(rest, NULL));
    json_t *pauses = json_at(
        run_json("heapsim replay %s --policy hotspot-serial:young=5m --heap 256m --json", sample),
        "results.0.pauses");
    assert_true(json_is_true(json_at(pauses, "calibrated")));
    assert_near(integer_at(pauses, "count"), count, 0.25 * count);
}

// `spike` allocates 128 MiB of garbage and 12 MiB of rows: about 9,000 samples, so 1% of error.
static void a_sample_from_the_start_works_in_every_command(void **state) {
    (void)state;
    const char *path = scratch_path("start.hst");
    run_ok("heapsim record --sample=16k -o %s -- %s", path,
           subject_command(17, "-Xmx64m", "spike"));
    assert_near(integer_at(run_json("heapsim info %s --json", path), "allocated_bytes"),
                141 * HS_MIB, 9 * HS_MIB);
    const char *commands[] = {"replay --heap 64m --policy hotspot-g1", "compare --heap 64m",
                              "sweep --heap 32m,64m --policy hotspot", "minheap --policy hotspot"};
    for (size_t i = 0; i < HS_LENGTH(commands); i++)
        assert_string_equal(string_at(run_json("heapsim %s %s --json", commands[i], path), "basis"),
                            "sampled");
    assert_contains(run_ok("heapsim convert %s -o - | heapsim info -", path), "sampled");
}

#define ON_JDK(test, jdk) cmocka_unit_test_prestate(test, &(int){jdk})

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_JDK(a_second_attach_follows_the_duration_and_ctrl_c_ends_it, 11),
        ON_JDK(a_second_attach_follows_the_duration_and_ctrl_c_ends_it, 17),
        ON_JDK(a_second_attach_follows_the_duration_and_ctrl_c_ends_it, 25),
        cmocka_unit_test(the_recording_ends_whole_when_heapsim_is_killed),
        cmocka_unit_test(a_jvm_in_namespaces_of_its_own_is_reached),
        cmocka_unit_test(only_a_jvm_that_accepts_attaching_is_signalled),
        cmocka_unit_test(the_line_that_leaks_is_named_and_the_cache_is_not),
        cmocka_unit_test(no_gc_forces_none_and_its_range_reaches_down),
        cmocka_unit_test(a_sample_times_the_jvm_s_pauses_and_calibrates_on_them),
        cmocka_unit_test(a_sample_from_the_start_works_in_every_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
