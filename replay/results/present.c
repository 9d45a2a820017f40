#include "replay/results/present.h"

#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "replay/results/records.h"
#include "replay/results/tables.h"
#include "replay/results/verdicts.h"

const option_spec gate_options[] = {
    {"fail-on-oom", NULL, "exit with status 3 if any run is out of memory", 0},
    {0},
};

void present(const arguments *given, json_t *document, presentation how) {
    output_style style = output_style_of(given);
    hs_notes notes = notes_of_json(json_find(document, "warnings"));
    warn_all(&notes);
    hs_notes_free(&notes);
    if (style == STYLE_JSON) {
        json_print(json_incref(document));
    } else if (style == STYLE_CSV) {
        how.print_csv(json_find(document, "results"));
    } else {
        how.print_text(document);
        tell_caveats(document, &notes);
        say_notes("Assumptions", &notes);
        hs_notes_free(&notes);
    }
}

int exit_status_of(const arguments *given, const json_t *document) {
    const json_t *results = json_find(document, "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        if (option_is_given(given, "fail-on-oom") && record_is_oom(json_array_get(results, i)))
            return EXIT_OOM_PREDICTED;
    return EXIT_SUCCESS;
}

void say_paragraphs(hs_notes *sentences) {
    for (size_t i = 0; i < sentences->count; i++) {
        say_blank_line();
        say_wrapped("", "%s", sentences->items[i]);
    }
    hs_notes_free(sentences);
}

static void say_shares(const json_t *oom, const char *key, const char *const *headings) {
    if (!json_array_size(json_find(oom, key)))
        return;
    table rows = share_table(headings, json_find(oom, key), json_count_at(oom, "live_bytes"));
    say_blank_line();
    table_print(&rows);
}

void say_what_fills_heap(const json_t *oom) {
    say_shares(oom, "types", TYPE_HEADINGS);
    say_shares(oom, "sites", SITE_HEADINGS);
}

static void say_flags(const json_t *results) {
    static const char *const headings[] = {"policy", "for the comfortable size", NULL};
    table rows = table_start(headings);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (!*json_text_at(result, "flags"))
            continue;
        table_add(&rows, "%s", json_text_at(result, "label"));
        table_add(&rows, "%s", json_text_at(result, "flags"));
    }
    say_table(rows);
}

void say_minima(const json_t *document) {
    const json_t *results = json_find(document, "results");
    table rows = minimum_table(results);
    table_print(&rows);
    say_flags(results);
    hs_notes sentences = {0};
    for (size_t i = 0; i < json_array_size(results); i++)
        tell_minimum(json_array_get(results, i), &sentences);
    double seconds = json_real_at(document, "seconds");
    hs_notes_add(&sentences, "To survive is to last through %s allocations%s%s. %s",
                 hs_count_label(json_count_at(document, "allocations")).text,
                 seconds > 0 ? " in " : "", seconds > 0 ? hs_duration_label(seconds).text : "",
                 COMFORT_RULE);
    tell_range(document, &sentences);
    say_paragraphs(&sentences);
}
