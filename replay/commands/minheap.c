// heapsim minheap: the smallest heap that survives, and a comfortable one.
#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "replay/results/charts.h"
#include "replay/results/present.h"
#include "replay/results/study.h"
#include "replay/results/tables.h"
#include "replay/results/verdicts.h"
#include "sim/base/units.h"

static const option_spec OPTIONS[] = {
    {"no-range", NULL, "skip the error bar, which takes most of the time", 0},
    {0},
};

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

static void print_text(const json_t *document) {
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

static int run(const arguments *given) {
    output_style_of(given);
    bool wants_plot = plot_is_wanted(given);
    model_choice choice = models_choose(given, DEFAULT_POLICIES, 0);
    study subject;
    study_open(&subject, given, true);
    json_t *document = study_minheap(&subject, &choice);
    present(given, document, (presentation){print_text, print_minima_csv});
    if (wants_plot)
        plot_write(given, chart_of_minima(document));
    json_decref(document);
    models_free(&choice);
    study_close(&subject);
    return EXIT_SUCCESS;
}

const command minheap_command = {
    .name = "minheap",
    .summary = "Find the smallest heap that survives, and a comfortable one",
    .synopsis = "INPUT [--policy P,P...]",
    .description = "The policies are " DEFAULT_POLICIES " unless others are named.",
    .example = "heapsim minheap app.hst --policy hotspot-serial,hotspot-g1 --plot minheap.png",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {model_options, OPTIONS, style_options, plot_options, study_options, input_options},
    .run = run,
};
