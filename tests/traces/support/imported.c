#include "tests/traces/support/imported.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

json_t *info_json(const char *input) {
    return run_json("heapsim info %s --json", input);
}

const char *story_of(const char *input) {
    run_ok("heapsim convert %s -o %s", input, scratch_path("story.csv"));
    return run_ok(
        "awk -F, '$1 == \"alloc\" || $1 == \"free\" { printf \"%%s%%s%%s\", n++ ? \" \" : "
        "\"\", $1 == \"free\" ? \"-\" : \"+\", $2 }' %s",
        scratch_path("story.csv"));
}

const char *notes_of(const char *input) {
    static const char *const KEYS[] = {"warnings", "assumptions"};
    json_t *info = info_json(input);
    const char *notes = "";
    for (size_t key = 0; key < 2; key++) {
        json_t *list = json_at(info, KEYS[key]);
        for (size_t i = 0; i < json_array_size(list); i++)
            notes = text_of("%s%s\n", notes, json_string_value(json_array_get(list, i)));
    }
    return notes;
}

const char *refusal_of(const char *input) {
    run_result result = run("heapsim info %s", input);
    if (result.status != 1 || *result.out || strstr(result.err, "Sanitizer"))
        fail_msg("%s gave status %d: %s%s", input, result.status, result.out, result.err);
    return result.err;
}

const char *totals_of(json_t *info) {
    return text_of("%" PRIu64 " objects, %" PRIu64 " bytes, %" PRIu64 " deaths, peak %" PRIu64,
                   integer_at(info, "allocations"), integer_at(info, "allocated_bytes"),
                   integer_at(info, "deaths"), integer_at(info, "peak_live_bytes"));
}

json_t *expected_rows(const char *folder) {
    const char *table = file_content(corpus_path(text_of("%s/EXPECTED.tsv", folder)), NULL);
    char *rest = (char *)text_of("%s", table), *header = strsep(&rest, "\n");
    json_t *rows = json_array();
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        json_t *row = json_object();
        char *names = (char *)text_of("%s", header);
        const char *file = strsep(&line, "\t");
        json_object_set_new(row, "path", json_string(corpus_path(text_of("%s/%s", folder, file))));
        for (strsep(&names, "\t"); names && line;) {
            const char *name = strsep(&names, "\t");
            json_object_set_new(row, name, json_integer(strtoll(strsep(&line, "\t"), NULL, 10)));
        }
        json_array_append_new(rows, row);
    }
    assert_true(json_array_size(rows) > 0);
    return rows;
}
