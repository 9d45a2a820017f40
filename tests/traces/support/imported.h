// What the command makes of a file. `input` is a path, and may be followed by options.
#pragma once

#include "tests/support/support.h"

json_t *info_json(const char *input);
// Its births and deaths in order, by object number: "+0 +1 -0".
const char *story_of(const char *input);
// All warnings and assumptions, a line each.
const char *notes_of(const char *input);
// Reading it must end with status 1 and print no result. Returns the message.
const char *refusal_of(const char *input);

#define assert_totals(info, allocations, bytes, deaths, peak_bytes)                                \
    assert_string_equal(totals_of(info),                                                           \
                        text_of("%lld objects, %lld bytes, %lld deaths, peak %lld",                \
                                (long long)(allocations), (long long)(bytes), (long long)(deaths), \
                                (long long)(peak_bytes)))

const char *totals_of(json_t *info);

// The rows of a folder's EXPECTED.tsv in the corpus, as objects by column name, with "path" added.
// Release it with json_decref.
json_t *expected_rows(const char *folder);
