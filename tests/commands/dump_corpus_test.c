// Other people's dumps, against the counts of independent readers.
#include "tests/commands/support/hprof_writer.h"

static const char *dump_path(const char *name) {
    return corpus_path(text_of("dumps/%s", name));
}

enum { FILE_NAME, DUMP, CLASSES = 4, ADDRESS_CHECK = 10, COLUMNS };

static void expect_layout(const char *check, const char *layout) {
    const char *const names[][2] = {{"layout 32/", "hotspot-32"},
                                    {"layout 64/", "hotspot-uncompressed"},
                                    {"layout coops/", "hotspot-compressed"},
                                    {"fake arrays", "dalvik-x86"},
                                    {"array header 12", "ibm-classic"},
                                    {"array header 16", "j9-32"},
                                    {"sizes from the file", "j9-compressed"}};
    for (size_t i = 0; i < HS_LENGTH(names); i++) {
        if (strstr(check, names[i][0])) {
            assert_string_equal(layout, names[i][1]);
            return;
        }
    }
    fail_msg("no layout is known for: %s", check);
}

static void expect_row(char *const *cells) {
    static const char *const KINDS[] = {"classes", "instances", "object_arrays",
                                        "primitive_arrays"};
    const char *input = text_of("%s --dump %s --json", dump_path(cells[FILE_NAME]), cells[DUMP]);
    json_t *records = json_at(run_json("heapsim info %s", input), "records");
    for (size_t i = 0; i < HS_LENGTH(KINDS); i++)
        assert_int_equal(integer_at(records, KINDS[i]), strtoull(cells[CLASSES + i], NULL, 10));
    json_t *frag = run_json("heapsim frag %s", input);
    if (strstr(cells[ADDRESS_CHECK], "NOT addresses")) {
        assert_true(json_is_null(json_at(frag, "total.hole_bytes")));
        return;
    }
    assert_int_equal(integer_at(frag, "overlaps"), 0);
    assert_true(json_is_integer(json_at(frag, "total.hole_bytes")));
    expect_layout(cells[ADDRESS_CHECK], string_at(frag, "layout"));
}

static void every_file_has_its_counts_and_layout(void **state) {
    (void)state;
    char *rest = strchr(file_content(dump_path("EXPECTED.tsv"), NULL), '\n') + 1;
    size_t row_count = 0;
    for (char *line; (line = strsep(&rest, "\n")) && *line; row_count++) {
        char *cells[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            cells[i] = strsep(&line, "\t");
        expect_row(cells);
    }
    assert_true(row_count >= 18);
}

// The expected figures count the 40 bytes that dlmalloc loses in its first page as a hole.
static void dalvik_holes_equal_those_counted_from_the_addresses(void **state) {
    (void)state;
    const char *const names[] = {"dialer.android-hprof", "leak_service_binder_ignored.hprof"};
    const uint64_t hole_bytes[] = {40, 169872};
    for (size_t i = 0; i < HS_LENGTH(names); i++) {
        json_t *frag = run_json("heapsim frag %s/%s --json", dump_path("android"), names[i]);
        assert_near(integer_at(entry_named(frag, "spaces", "app"), "hole_bytes"), hole_bytes[i],
                    40);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_file_has_its_counts_and_layout),
        cmocka_unit_test(dalvik_holes_equal_those_counted_from_the_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
