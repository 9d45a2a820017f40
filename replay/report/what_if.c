#include "replay/report/what_if.h"

#include "replay/cli/console.h"
#include "replay/results/charts.h"
#include "replay/results/present.h"
#include "replay/results/records.h"
#include "replay/results/tables.h"
#include "replay/results/verdicts.h"
#include "replay/sweep/sweep.h"
#include "sim/base/arithmetic.h"

#define JVM_POLICIES "hotspot-serial,hotspot-parallel,hotspot-g1"

enum { MAX_MODELS = 16 };

// A dump or a log is about one deployment, so other runtimes are beside the point.
static const char *policies_for(const hs_origin *origin) {
    if (origin->basis == HS_BASIS_RECORDED || origin->basis == HS_BASIS_DESCRIBED ||
        origin->runtime == HS_RUNTIME_UNKNOWN)
        return "dalvik,art," JVM_POLICIES;
    bool is_android = origin->runtime == HS_RUNTIME_DALVIK || origin->runtime == HS_RUNTIME_ART;
    return is_android ? "dalvik,art-cms,art-cc,art-cmc" : JVM_POLICIES;
}

// The record with the smallest minimum that at least `rank` of them reach.
static const json_t *ranked_minimum(const json_t *results, size_t rank) {
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(results); i++) {
        uint64_t bytes = json_count_at(json_array_get(results, i), "min_heap_bytes");
        size_t reached = 0;
        for (size_t other = 0; other < json_array_size(results); other++)
            reached += json_count_at(json_array_get(results, other), "min_heap_bytes") <= bytes;
        if (reached >= rank && bytes < json_count_at(best, "min_heap_bytes"))
            best = json_array_get(results, i);
    }
    return best;
}

static uint64_t telling_heap(const json_t *results) {
    const json_t *median = ranked_minimum(results, json_array_size(results) / 2 + 1);
    return median ? json_count_at(median, "min_heap_bytes")
                  : json_count_at(json_array_get(results, 0), "limited_by.heap_bytes");
}

what_if what_if_run(study *subject, const hs_origin *origin) {
    const arguments *given = subject->given;
    what_if answers = {
        .models = models_choose(given, policies_for(origin), option_size(given, "heap", 0))};
    if (answers.models.list.count > MAX_MODELS)
        exit_bad_usage(given, "a report holds at most %d policies", MAX_MODELS);
    answers.is_heap_given = answers.models.list.items[0].trial.config.heap_bytes != 0;
    answers.minima = study_minheap(subject, &answers.models);
    bool has_lifetimes = origin->basis != HS_BASIS_SNAPSHOT;
    if (has_lifetimes && ranked_minimum(json_find(answers.minima, "results"), 1)) {
        size_plan plan = size_plan_parse(given, "0.8x..6x");
        answers.sweep = sweep_run(subject, &answers.models, &plan, (shard){0});
        hs_array_free(&plan.ranges);
    }
    for (size_t i = 0; i < answers.models.list.count; i++) {
        hs_trial *trial = &answers.models.list.items[i].trial;
        trial->may_not_start = true;
        if (!trial->config.heap_bytes)
            trial->config.heap_bytes = telling_heap(json_find(answers.minima, "results"));
    }
    answers.observers = observers_attach(
        &answers.models,
        (observer){.keeps_usage = true,
                   .keeps_addresses = origin->basis != HS_BASIS_INFERRED && has_lifetimes});
    answers.runs = study_replay(subject, &answers.models);
    json_add_notes(answers.minima, answers.runs, "assumptions");
    json_add_notes(answers.minima, answers.runs, "warnings");
    return answers;
}

void what_if_free(what_if *answers) {
    observers_free(answers->observers, answers->models.list.count);
    models_free(&answers->models);
    json_decref(answers->minima);
    json_decref(answers->runs);
    json_decref(answers->sweep);
}

static void add_minimum_verdict(const json_t *results, hs_page *page) {
    const json_t *least = ranked_minimum(results, 1), *most = NULL;
    for (size_t rank = json_array_size(results); rank && !most; rank--)
        most = ranked_minimum(results, rank);
    hs_text text = {0};
    if (!least)
        hs_text_printf(&text, "No heap that these policies take is large enough.");
    else
        hs_text_printf(&text,
                       "The smallest heap that survives is %s under %s, with %s live at the peak",
                       size_at(least, "min_heap_bytes").text, json_text_at(least, "label"),
                       size_at(least, "peak_live_bytes").text);
    if (most != least)
        hs_text_printf(&text, ". It is %s under %s, with %s live",
                       size_at(most, "min_heap_bytes").text, json_text_at(most, "label"),
                       size_at(most, "peak_live_bytes").text);
    hs_text_printf(&text, "%s", least ? "." : "");
    hs_page_paragraph(page, least ? "verdict" : "failure", text.items);
    hs_array_free(&text);
}

static void add_outcomes(const json_t *results, hs_page *page) {
    for (size_t i = 0; i < json_array_size(results); i++) {
        hs_notes sentence = {0};
        tell_outcome(json_array_get(results, i), &sentence);
        hs_page_paragraph(page, record_is_oom(json_array_get(results, i)) ? "failure" : "verdict",
                          sentence.items[0]);
        hs_notes_free(&sentence);
    }
}

void what_if_add_verdict(const what_if *answers, hs_page *page) {
    if (answers->is_heap_given)
        add_outcomes(json_find(answers->runs, "results"), page);
    add_minimum_verdict(json_find(answers->minima, "results"), page);
    hs_notes warnings = notes_of_json(json_find(answers->minima, "warnings"));
    for (size_t i = 0; i < warnings.count; i++)
        hs_page_paragraph(page, "warning", warnings.items[i]);
    warn_all(&warnings);
    hs_notes_free(&warnings);
}

void what_if_add_policies(const what_if *answers, hs_page *page) {
    const json_t *runs = json_find(answers->runs, "results");
    hs_page_heading(page, 2, "Policies");
    say_minima(answers->minima);
    say_heading(answers->is_heap_given ? "In the heap that was asked for"
                                       : "In a heap that is just enough for most");
    say_table(outcome_table(runs));
    say_table(occupancy_table(runs));
}

void add_figure(hs_page *page, hs_plot *plot, const char *caption) {
    hs_error error;
    if (!hs_page_figure(page, plot, caption, &error))
        exit_failure(&error);
    hs_plot_destroy(plot);
}

void what_if_add_plots(const what_if *answers, hs_page *page) {
    hs_page_heading(page, 2, "Plots");
    add_figure(page, chart_of_minima(answers->minima),
               "The minimum heap of each policy, and what it is spent on.");
    if (!answers->sweep)
        return;
    add_figure(page, observers_plot(answers->observers, answers->runs, HS_VIEW_HEAP),
               "The heap over time.");
    add_figure(page, chart_of_work(answers->sweep),
               "The collector's work at each heap size, and the sizes that fail.");
    if (json_is_true(
            json_find(json_array_get(json_find(answers->runs, "results"), 0), "forecast.leak")) ||
        strcmp(json_text_at(answers->runs, "basis"), hs_basis_names[HS_BASIS_INFERRED]) == 0)
        add_figure(page, chart_of_failure_times(answers->sweep), "When each heap size runs out.");
    if (answers->observers[0].keeps_addresses)
        add_figure(
            page, observers_plot(answers->observers, answers->runs, HS_VIEW_ADDRESSES),
            "What lies at each address as the program allocates. White between objects is a hole.");
}

void what_if_add_assumptions(const what_if *answers, hs_page *page) {
    hs_notes caveats = {0};
    tell_caveats(answers->minima, &caveats);
    hs_page_heading(page, 2, "Assumptions");
    for (size_t i = 0; i < caveats.count; i++)
        hs_page_entry(page, "•", caveats.items[i]);
    hs_notes_free(&caveats);
}
