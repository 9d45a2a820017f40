// Sizes and durations as people type them, and names made legible.
#include "sim/base/units.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/text.h"
#include "tests/support/support.h"

static void sizes_are_binary_in_every_spelling(void **state) {
    (void)state;
    static const char *const spellings[] = {"1536m",   "1536M", "1536MB",   "1536MiB",   "1536Mi",
                                            "1536 mb", "1.5g",  "1572864k", "1610612736"};
    for (size_t i = 0; i < HS_LENGTH(spellings); i++) {
        uint64_t bytes = 0;
        hs_error error;
        assert_true(hs_parse_size(spellings[i], &bytes, &error));
        assert_int_equal(bytes, 1536 * HS_MIB);
    }
}

static void what_is_no_size_is_refused(void **state) {
    (void)state;
    static const char *const wrong[] = {
        "", "m", "-1m", "1q", "1.2.3m", "nan", "1024m1", "99999999999999999999", "2000t"};
    for (size_t i = 0; i < HS_LENGTH(wrong); i++) {
        uint64_t bytes;
        hs_error error;
        if (hs_parse_size(wrong[i], &bytes, &error))
            fail_msg("'%s' was read as a size", wrong[i]);
    }
}

static void durations_take_a_unit_or_are_seconds(void **state) {
    (void)state;
    static const char *const spellings[] = {"5400",  "5400s", "5400000ms", "90m",
                                            "90min", "1.5h",  "0.0625d"};
    for (size_t i = 0; i < HS_LENGTH(spellings); i++) {
        double seconds = 0;
        hs_error error;
        assert_true(hs_parse_duration(spellings[i], &seconds, &error));
        assert_near(seconds, 5400, 1e-6);
    }
}

static void a_flag_is_exact_where_a_label_rounds(void **state) {
    (void)state;
    assert_string_equal(hs_size_label(21 * HS_MIB + 100 * HS_KIB).text, "21.1 MiB");
    assert_string_equal(hs_size_flag_label(21 * HS_MIB + 100 * HS_KIB).text, "21604k");
    assert_string_equal(hs_count_label(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

static void an_unknown_duration_is_a_dash(void **state) {
    (void)state;
    assert_string_equal(hs_duration_label(NAN).text, "-");
    assert_string_equal(hs_duration_label(840).text, "14.0 min");
}

static void only_what_disturbs_a_display_is_escaped(void **state) {
    (void)state;
    hs_text text = {0};
    hs_text_add_legible(&text, "Größe\t\x1b[0m\xc0\xaf\xed\xa0\x80\xc2\x9b");
    assert_string_equal(text.items, "Größe\\t\\x1b[0m\\xc0\\xaf\\xed\\xa0\\x80\\xc2\\x9b");
    hs_array_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_binary_in_every_spelling),
        cmocka_unit_test(what_is_no_size_is_refused),
        cmocka_unit_test(durations_take_a_unit_or_are_seconds),
        cmocka_unit_test(a_flag_is_exact_where_a_label_rounds),
        cmocka_unit_test(an_unknown_duration_is_a_dash),
        cmocka_unit_test(only_what_disturbs_a_display_is_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
