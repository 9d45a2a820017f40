#include "replay/cli/json.h"

#include <math.h>

#include "replay/cli/console.h"
#include "sim/collection.h"

json_t *json_text(const char *raw) {
    if (!raw)
        return json_null();
    json_t *exact = json_string(raw);
    if (exact)
        return exact;
    hs_text legible = {0};
    hs_text_add_legible(&legible, raw);
    json_t *escaped = json_string(hs_text_string(&legible));
    hs_array_free(&legible);
    return escaped;
}

json_t *json_bytes(uint64_t count) {
    return count == HS_UNKNOWN ? json_null() : json_integer((json_int_t)count);
}

json_t *json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_notes(const hs_notes *notes) {
    json_t *list = json_array();
    for (size_t i = 0; i < notes->count; i++)
        json_array_append_new(list, json_text(notes->items[i]));
    return list;
}

json_t *json_forecast(const hs_forecast *forecast) {
    return json_pack("{sb so so so so}", "leak", forecast->is_leak, "growth_bytes_per_second",
                     json_number(forecast->bytes_per_second), "oom_seconds",
                     json_number(forecast->oom_seconds), "low_seconds",
                     json_number(forecast->low_seconds), "high_seconds",
                     json_number(forecast->high_seconds));
}

json_t *json_document(const char *input, const char *format, const hs_notes *warnings) {
    return json_pack("{so so so}", "input", json_text(input), "format", json_text(format),
                     "warnings", json_notes(warnings));
}

void json_print(json_t *document) {
    progress_clear();
    // ASCII alone, so that no control character of a user's file reaches a terminal.
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    putchar('\n');
    json_decref(document);
}
