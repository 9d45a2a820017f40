// The Android agent's events, and the pace of its checkpoints.
#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/array.h"
#include "tests/support/support.h"
#include "traces/agent/android/pace.h"

// The kinds of record, as in traces/android/events.h.
#define TYPE "\001"
#define NEW_THREAD "\002"
#define THREAD "\003"
#define BIRTH "\004"
#define DEATH "\005"
#define CLOCK "\006"
#define CHECKPOINT "\007\000"
#define ZYGOTE "\010"
#define END "\012"

#define HEADER "heapsim android events 1\nro.build.version.sdk=33\n\n"
#define EVENTS(records) scratch_bytes("events", HEADER records, sizeof HEADER records - 1)

static void records_become_events(void **state) {
    (void)state;
    const char *path =
        EVENTS(TYPE "\002[J" TYPE "\005La/B;" BIRTH "\001\050" CHECKPOINT                       //
                   NEW_THREAD "\012main\355\240\275\355\270\200" THREAD "\001" CLOCK "\350\007" //
               BIRTH "\002\014" BIRTH "\002\014" DEATH "\000" DEATH "\002" CHECKPOINT END);
    const char *text = run_ok("heapsim convert %s -o -", path);
    assert_contains(text, "alloc,0,40,long[],3,");
    assert_contains(text, "alloc,1,16,a.B,,main\U0001F600,0.001");
    assert_string_equal(run_ok("heapsim convert %s -o - | grep ^free | cut -d, -f2", path),
                        "0\n2\n");
    assert_int_equal(integer_at(run_json("heapsim info %s --json", path), "allocated_bytes"), 72);
}

static void only_the_zygotes_large_objects_are_charged(void **state) {
    (void)state;
    // Three of 16,385 bytes, of which the two that hold no references take five pages each.
    const char *path = EVENTS(TYPE "\002[B" TYPE "\022Ljava/lang/String;" TYPE "\003[[B" //
                              ZYGOTE "\001\201\200\001" ZYGOTE "\002\201\200\001"        //
                              ZYGOTE "\003\201\200\001" BIRTH "\001\020" CHECKPOINT END);
    assert_contains(run_ok("heapsim info %s --verbose", path), "zygote: 40k\n");
}

static void doubts_become_warnings(void **state) {
    (void)state;
    const char *path = EVENTS(TYPE "\034Ljava/lang/OutOfMemoryError;" CHECKPOINT BIRTH "\001\040"
                                   "\007\003");
    const char *warnings = run("heapsim info %s", path).err;
    assert_contains(warnings, "ran out of memory");
    assert_contains(warnings, "were put off");
    assert_contains(warnings, "was let go on");
    assert_contains(warnings, "cut off");
}

static void assert_is_refused(const char *path, const char *message) {
    run_result result = run("heapsim info %s", path);
    assert_int_equal(result.status, 1);
    assert_contains(result.err, message);
}

static void a_broken_record_is_refused_with_its_offset(void **state) {
    (void)state;
    const char *message = text_of("offset %zu: this is not a record", strlen(HEADER) + 2);
    assert_is_refused(EVENTS(CHECKPOINT BIRTH "\001\020"), message);
    assert_is_refused(EVENTS(CHECKPOINT DEATH "\000"), message);
    assert_is_refused(EVENTS(CHECKPOINT THREAD "\001"), message);
    assert_is_refused(EVENTS(CHECKPOINT "\077\000"), message);
    assert_is_refused(EVENTS(BIRTH "\000\020"), "end before the first checkpoint");
}

// An app of 100 MiB, whose checkpoints take a second. The last ended at 10 s.
static hs_pace pace_at_peak(const char *precision, double dying_share) {
    return (hs_pace){.level = hs_pace_level_named(precision),
                     .live_bytes = 100 * HS_MIB,
                     .peak_bytes = 100 * HS_MIB,
                     .born_bytes = 3 * HS_MIB,
                     .dying_share = dying_share,
                     .last_seconds = 10,
                     .cost_seconds = 1};
}

static void growth_gets_a_checkpoint_at_once_and_churn_waits(void **state) {
    (void)state;
    hs_pace growing = pace_at_peak("normal", 0), churning = pace_at_peak("normal", 1);
    assert_true(hs_pace_is_due(&growing, 16, 10));
    assert_false(hs_pace_is_due(&churning, 16, 10.5));
    assert_true(hs_pace_is_due(&churning, 16, 11));
    assert_true(hs_pace_is_due(&churning, 3 * HS_MIB, 10));
    churning.born_bytes = 26 * HS_MIB;
    assert_true(hs_pace_is_due(&churning, 16, 10));
}

static void a_main_thread_that_was_held_for_long_is_spared(void **state) {
    (void)state;
    hs_pace normal = pace_at_peak("normal", 0), high = pace_at_peak("high", 0);
    hs_pace_main_waited(&normal, 6, 10);
    hs_pace_main_waited(&high, 6, 10);
    assert_false(hs_pace_is_due(&normal, 16, 10));
    assert_true(hs_pace_is_due(&normal, 16, 17));
    assert_true(hs_pace_is_due(&high, 16, 10));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_become_events),
        cmocka_unit_test(only_the_zygotes_large_objects_are_charged),
        cmocka_unit_test(doubts_become_warnings),
        cmocka_unit_test(a_broken_record_is_refused_with_its_offset),
        cmocka_unit_test(growth_gets_a_checkpoint_at_once_and_churn_waits),
        cmocka_unit_test(a_main_thread_that_was_held_for_long_is_spared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
