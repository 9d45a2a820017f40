// heapsim record --adb, against the stand-in for adb in support/. Its app plays back what the real
// agent wrote of tests/art/programs/Gallery.smali on ART 11.
#include <string.h>
#include <unistd.h>

#include "sim/base/arithmetic.h"
#include "sim/base/array.h"
#include "tests/support/support.h"

#define RECORD "heapsim record --adb com.example.app -o $DEVICE/app.hst"

// The app's steps. It runs in the agent's folder.
#define PLAY "tail -c +$(($(grep -abm1 '^$' $EVENTS | cut -d: -f1) + 2)) $EVENTS"
#define PLAY_ALL PLAY " >>events; "
#define PLAY_SOME PLAY " | head -c 20000 >>events; "
#define END_WHEN_ASKED "while [ -e wanted ]; do sleep 0.05; done; rm busy"

// Measured on that ART: its count of the program's allocations, and the least heap that it runs in.
enum { GALLERY_ALLOCATIONS = 2802, GALLERY_MINIMUM_MIB = 47 };

static const char *device;

static void set_file(const char *name, const char *content) {
    scratch_file(text_of("device/%s", name), text_of("%s\n", content));
}

static void set_property(const char *name, const char *value) {
    run_ok("sed -i '1i [%s]: [%s]' %s/properties", name, value, device);
}

static void set_app(const char *steps) {
    set_file("attach",
             text_of("#!/bin/sh\n[ -f \"${1%%%%=*}\" ] && cd \"${1#*,}\" || exit\n%s", steps));
    run_ok("chmod +x %s/attach", device);
}

static int new_device(void **state) {
    (void)state;
    device = scratch_path("device");
    run_ok("rm -rf %1$s && mkdir -p %1$s/data %1$s/tmp", device);
    set_file("devices", "emulator-5554\tdevice");
    set_file("package", "com.example.app");
    set_file("pid", "4242");
    set_file("dumpsys", "    primaryCpuAbi=null\n    flags=[ DEBUGGABLE HAS_CODE ]");
    set_file("properties", "[dalvik.vm.heapgrowthlimit]: [40m]\n[dalvik.vm.heapsize]: [256m]\n"
                           "[dalvik.vm.heapstartsize]: [4m]\n[ro.build.version.sdk]: [30]\n"
                           "[ro.product.cpu.abi]: [arm64-v8a]\n[ro.product.model]: [Phone 7]");
    set_app(PLAY_ALL END_WHEN_ASKED);
    return 0;
}

static run_result on_device(const char *command) {
    if (access(build_path("android/x86_64/libheapsim-agent.so"), F_OK) != 0)
        skip();
    return run("export DEVICE=%s EVENTS=$PWD/tests/data/art/gallery.events ANDROID_SERIAL= "
               "PATH=$PWD/tests/commands/support:$PATH; %s",
               device, command);
}

static void assert_device_is_clean(void) {
    assert_string_equal(run_ok("find %1$s/data %1$s/tmp -mindepth 1", device), "");
}

static void record_briefly(void) {
    assert_int_equal(on_device(RECORD " --duration 1ms").status, 0);
    assert_device_is_clean();
}

static json_t *answer_of(const char *command, const char *options) {
    return run_json("heapsim %s %s/app.hst %s --json", command, device, options);
}

static void assert_is_refused(const char *command, const char *message) {
    set_file("app.hst", "precious");
    run_result result = on_device(command);
    assert_contains(result.err, message);
    assert_int_equal(result.status, 1);
    assert_string_equal(run_ok("cat %s/app.hst*", device), "precious\n");
    assert_device_is_clean();
}

static void assert_pushed(const char *abi) {
    run_ok("cmp %s/pushed %s/libheapsim-agent.so", device, build_path(text_of("android/%s", abi)));
}

static void ctrl_c_ends_a_recording_that_has_every_allocation(void **state) {
    (void)state;
    run_result result = on_device("mkfifo $DEVICE/said; " RECORD " 2>$DEVICE/said & "
                                  "{ head -n 1; kill -INT $!; cat; } <$DEVICE/said; wait $!");
    assert_int_equal(result.status, 0);
    assert_contains(result.out, "recording com.example.app on emulator-5554");
    assert_contains(result.out, "next: heapsim minheap");
    assert_null(strstr(result.out, "warning"));
    assert_device_is_clean();
    assert_pushed("arm64-v8a");
    assert_string_equal(
        run_ok("heapsim convert %s/app.hst -o - | sed '1,/^checkpoint/d' | grep -c ^alloc", device),
        text_of("%d\n", GALLERY_ALLOCATIONS));
}

static void a_recording_replays_under_its_own_device(void **state) {
    (void)state;
    record_briefly();
    json_t *answer = answer_of("replay", "");
    assert_string_equal(string_at(answer, "results.0.policy"), "art-cc");
    assert_int_equal(integer_at(answer, "results.0.heap_bytes"), 40 * HS_MIB);
    assert_string_equal(string_at(answer, "results.0.outcome"), "oom");
    assert_contains(json_text_of(json_at(answer, "assumptions")), "Phone 7");
    // Without the 2 MB that the zygote holds, this would be 2 MiB less.
    assert_in_range(integer_at(answer_of("minheap", "--policy art"), "results.0.min_heap_bytes"),
                    (GALLERY_MINIMUM_MIB - 1) * HS_MIB, (GALLERY_MINIMUM_MIB + 1) * HS_MIB);
    assert_int_equal(integer_at(answer_of("replay", "--heap 64m"), "results.0.heap_bytes"),
                     64 * HS_MIB);
    answer = answer_of("replay", "--policy art --device phone-xhdpi-1024");
    assert_int_equal(integer_at(answer, "results.0.heap_bytes"), 96 * HS_MIB);
}

static void the_app_decides_its_limit_its_abi_and_its_collector(void **state) {
    (void)state;
    set_property("ro.build.version.sdk", "34");
    set_file("dumpsys", "  primaryCpuAbi=armeabi-v7a\n  flags=[ DEBUGGABLE LARGE_HEAP ]");
    set_file("maps", "02000000-12000000 rw-p 00000000 00:00 0 [anon:dalvik-main space]");
    record_briefly();
    assert_pushed("armeabi-v7a");
    assert_string_equal(string_at(answer_of("replay", ""), "results.0.policy"), "art-cmc");
    assert_int_equal(integer_at(answer_of("replay", ""), "results.0.heap_bytes"), 256 * HS_MIB);

    const char *minima = run_ok("heapsim minheap %s/app.hst", device);
    assert_contains(minima, "art-cmc");
    assert_null(strstr(minima, "hotspot"));

    // An emulator translates an app's ARM libraries, but not its runtime.
    set_property("ro.product.cpu.abi", "x86_64");
    set_file("dumpsys", "  primaryCpuAbi=arm64-v8a");
    set_file("maps",
             "12c00000-2ac00000 rw-p 00000000 00:00 0 [anon:dalvik-main space (region space)]");
    record_briefly();
    assert_pushed("x86_64");
    assert_string_equal(string_at(answer_of("replay", ""), "results.0.policy"), "art-cc");
}

static void a_missing_or_doubtful_device_is_named(void **state) {
    (void)state;
    assert_is_refused(text_of("PATH=/nowhere %s/" RECORD, build_path(".")), "adb is not on PATH");
    assert_is_refused(RECORD " --serial other", "device other is not connected");
    set_file("devices", "");
    assert_is_refused(RECORD, "no Android device is connected");
    set_file("devices", "R5CT\tunauthorized");
    assert_is_refused(RECORD, "allow USB debugging");
    set_file("devices", "R5CT\toffline");
    assert_is_refused(RECORD, "offline");
    set_file("devices", "emulator-5554\tdevice\nR5CT\tdevice");
    assert_is_refused(RECORD, "(emulator-5554, R5CT); choose one with --serial");
    assert_int_equal(on_device(RECORD " --duration 1ms --serial emulator-5554").status, 0);
    assert_int_equal(on_device("ANDROID_SERIAL=emulator-5554 " RECORD " --duration 1ms").status, 0);
}

static void an_app_that_cannot_be_recorded_is_told_why(void **state) {
    (void)state;
    assert_is_refused("heapsim record --adb com.example.typo -o $DEVICE/app.hst", "not installed");
    run_ok("rm %s/attach", device);
    assert_is_refused(RECORD, "would not attach the agent");
    set_file("full", "");
    assert_is_refused(RECORD, "the device's disk is full");
    set_property("ro.product.cpu.abi", "x86");
    assert_is_refused(RECORD, "runs as x86");
    run_ok("rm %s/pid", device);
    assert_is_refused(RECORD, "com.example.app is not running");
    set_file("release", "");
    assert_is_refused(RECORD, "com.example.app is not debuggable");
    set_property("ro.build.version.sdk", "25");
    assert_is_refused(RECORD, "needs Android 8 or later");
}

static void an_agent_that_gives_up_is_quoted(void **state) {
    (void)state;
    set_app("printf '\\011\\004oops\\012' >>events; rm busy");
    assert_is_refused(RECORD, "the agent gave up, because oops");
}

static void assert_keeps_a_part(const char *ending, const char *message, int status) {
    set_app(text_of(PLAY_SOME "%s", ending));
    run_result result = on_device(RECORD);
    assert_contains(result.err, message);
    assert_contains(result.err, "good up to its last checkpoint");
    assert_int_equal(result.status, status);
    assert_true(integer_at(answer_of("info", ""), "deaths") > 0);
    assert_device_is_clean();
}

static void a_full_disk_or_a_dead_app_leaves_what_was_recorded(void **state) {
    (void)state;
    assert_keeps_a_part("rm whole busy", "the device's disk is full", 1);
    assert_keeps_a_part("echo 5151 >$DEVICE/pid", "the app died", 0);
    assert_keeps_a_part("rm $DEVICE/pid", "the app died", 0);
}

static void after_a_lost_device_the_commands_shown_bring_the_recording(void **state) {
    (void)state;
    set_app(PLAY_SOME "until [ -e lease ]; do sleep 0.05; done; : >$DEVICE/devices");
    run_result result = on_device(RECORD);
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "the device stopped answering");
    set_file("devices", "emulator-5554\tdevice");
    set_file("said", result.err);
    assert_int_equal(on_device("cd $DEVICE && grep '^  adb' said | sh -e").status, 0);
    assert_int_equal(integer_at(answer_of("replay", ""), "results.0.heap_bytes"), 40 * HS_MIB);
    assert_device_is_clean();
}

static void an_output_that_cannot_be_written_leaves_the_events_on_the_device(void **state) {
    (void)state;
    run_result result =
        on_device("heapsim record --adb com.example.app --duration 1ms -o /dev/full");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "No space left");
    assert_contains(result.err, "still on the device");
    run_ok("heapsim info %s/data/*/events", device);
}

static void names_stay_text(void **state) {
    (void)state;
    static const char *const names[] = {"a.b;touch ran", "$(touch ran)", "a.b ran", "-s", ""};
    for (size_t i = 0; i < HS_LENGTH(names); i++) {
        run_result result =
            on_device(text_of("heapsim record --adb='%s' -o $DEVICE/a.hst", names[i]));
        assert_int_equal(result.status, 2);
    }
    set_property("ro.product.model", "it'\\''s \"$(touch ran)\"; `touch ran`");
    record_briefly();
    assert_contains(run_ok("heapsim info %s/app.hst --verbose", device),
                    "it's \"$(touch ran)\"; `touch ran`");
}

static void each_agent_is_for_its_processor_and_needs_only_libc(void **state) {
    (void)state;
    on_device(":");
    static const char *const machines[][2] = {
        {"arm64-v8a", "AArch64"}, {"armeabi-v7a", " ARM\n"}, {"x86_64", "X86-64"}};
    for (size_t i = 0; i < HS_LENGTH(machines); i++) {
        const char *agent = build_path(text_of("android/%s/libheapsim-agent.so", machines[i][0]));
        assert_contains(run_ok("readelf -h %s | grep Machine", agent), machines[i][1]);
        assert_string_equal(run_ok("readelf -d %s | awk '/NEEDED/ { print $NF }'", agent),
                            "[libc.so]\n");
        assert_string_equal(run_ok("readelf -lW %s | awk '/LOAD/ { print $NF }' | uniq", agent),
                            "0x4000\n");
        assert_string_equal(run_ok("nm -Dj --defined-only %s", agent), "Agent_OnAttach\n");
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup(name, new_device)
    const struct CMUnitTest tests[] = {
        TEST(ctrl_c_ends_a_recording_that_has_every_allocation),
        TEST(a_recording_replays_under_its_own_device),
        TEST(the_app_decides_its_limit_its_abi_and_its_collector),
        TEST(a_missing_or_doubtful_device_is_named),
        TEST(an_app_that_cannot_be_recorded_is_told_why),
        TEST(an_agent_that_gives_up_is_quoted),
        TEST(a_full_disk_or_a_dead_app_leaves_what_was_recorded),
        TEST(after_a_lost_device_the_commands_shown_bring_the_recording),
        TEST(an_output_that_cannot_be_written_leaves_the_events_on_the_device),
        TEST(names_stay_text),
        TEST(each_agent_is_for_its_processor_and_needs_only_libc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
