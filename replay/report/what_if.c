#include "replay/report/what_if.h"

#include "plots/sizing.h"
#include "policies/hotspot/flags/knobs.h"
#include "replay/cli/console.h"
#include "replay/results/defaults.h"
#include "replay/results/minima.h"
#include "replay/results/present.h"
#include "replay/results/tables.h"
#include "replay/results/verdicts.h"
#include "sim/base/arithmetic.h"

enum { MAX_MODELS = 16, LONG_INPUT_ALLOCATIONS = 20000000 };

model_choice what_if_models(study *subject) {
    model_choice models =
        study_models(subject, DEFAULTS_OWN, option_size(subject->given, "heap", 0));
    if (models.list.count > MAX_MODELS)
        exit_bad_usage(subject->given, "a report holds at most %d policies", MAX_MODELS);
    return models;
}

static bool has_lifetimes(const what_if *answers) {
    return answers->peaks.stream.origin.basis != HS_BASIS_SNAPSHOT;
}

// A dump is quick to replay, and its holders have been judged under every model already.
static void abridge_if_long(what_if *answers, const study *subject) {
    answers->is_abridged = answers->peaks.results[0].end.allocations > LONG_INPUT_ALLOCATIONS &&
                           !answers->has_goals && !option_is_given(subject->given, "policy") &&
                           !(subject->format->families & HS_FAMILY_DUMP);
    while (answers->is_abridged && answers->models.list.count > 1)
        free(answers->models.list.items[--answers->models.list.count].label);
}

static void tune(what_if *answers, study *subject, hs_goals goals) {
    hs_tune_request request = {study_source(subject), goals, subject->jobs, hs_jvm_vary};
    const model_choice *models = &answers->models;
    if (hs_tune(&request, models->list.items, models->list.count, &answers->tuned,
                &answers->tuning_refusal))
        answers->ranked = ranking_of(&answers->tuned, goals, models, (outside_heap){0});
}

// Unasked, the tuning leads only where the recommended heap would spend too long in GC.
static bool tuning_leads(const what_if *answers) {
    if (!answers->ranked.list.count)
        return false;
    return answers->has_goals ||
           (answers->ranked.list.items[0].tuning->meets_goals &&
            hs_result_is_costly(&answers->minima.found.minima[0].at_comfortable));
}

// The tuned or the recommended heap; failing that the logged one, or one with room to show the
// growth.
static uint64_t heap_to_show(const what_if *answers, size_t model) {
    const hs_minimum *minima = answers->minima.found.minima;
    if (tuning_leads(answers) && answers->tuned.tunings[model].meets_goals)
        return answers->tuned.tunings[model].trial.config.heap_bytes;
    if (minima && hs_is_known(minima[model].comfortable_heap_bytes))
        return minima[model].comfortable_heap_bytes;
    if (answers->peaks.stream.figures.checked_heap_bytes)
        return answers->peaks.stream.figures.checked_heap_bytes;
    const hs_policy *policy = answers->models.list.items[model].trial.policy;
    return hs_round_up(
        hs_max(2 * answers->peaks.results[0].peak_live_bytes + 1, policy->smallest_heap_bytes),
        policy->heap_step_bytes);
}

static void run_each(what_if *answers, study *subject) {
    for (size_t i = 0; i < answers->models.list.count; i++) {
        hs_trial *trial = &answers->models.list.items[i].trial;
        trial->may_not_start = true;
        if (!trial->config.heap_bytes)
            trial->config.heap_bytes = heap_to_show(answers, i);
    }
    hs_basis basis = answers->peaks.stream.origin.basis;
    observer wanted = {.keeps_usage = true,
                       .keeps_addresses =
                           basis == HS_BASIS_RECORDED || basis == HS_BASIS_DESCRIBED};
    // A heap that the user chose may fail early.
    if (!answers->is_heap_given && !answers->leaks)
        wanted.addresses = hs_address_history_for(answers->peaks.results[0].end.allocated_bytes);
    answers->observers = observers_attach(&answers->models, wanted);
    answers->runs = study_replay(subject, &answers->models);
    answers->summaries = hs_summarise_runs(&answers->runs.found);
}

what_if what_if_run(study *subject, model_choice models, bool leaks) {
    const arguments *given = subject->given;
    hs_goals goals = goals_of(given);
    what_if answers = {.models = models,
                       .is_heap_given = models.list.items[0].trial.config.heap_bytes != 0,
                       .has_goals =
                           option_is_given(given, "max-pause") || option_is_given(given, "max-gc")};
    hs_error error;
    if (!hs_answer_peaks(study_source(subject), models.list.items, 1, &answers.peaks, &error))
        exit_failure(&error);
    answers.leaks = leaks || answers.peaks.results[0].forecast.trend == HS_TREND_LEAK;
    abridge_if_long(&answers, subject);
    if (!answers.leaks) {
        answers.minima = study_minheap(subject, &answers.models);
        if (!answers.is_abridged)
            tune(&answers, subject, goals);
    } else if (has_lifetimes(&answers)) {
        size_plan plan = size_plan_parse(given, "1x..6x:1x");
        answers.sizes = sweep_run(subject, &answers.models, &plan, (shard){0});
        hs_array_free(&plan.ranges);
    }
    run_each(&answers, subject);
    if (!answers.leaks) {
        json_add_notes(answers.runs.document, answers.minima.document, "assumptions");
        json_add_notes(answers.runs.document, answers.minima.document, "warnings");
    }
    const hs_notes *doubts = &answers.tuned.peaks.stream.warnings;
    for (size_t i = 0; tuning_leads(&answers) && i < doubts->count; i++)
        json_add_note(json_find(answers.runs.document, "warnings"), "%s", doubts->items[i]);
    return answers;
}

void what_if_free(what_if *answers) {
    observers_free(answers->observers, answers->models.list.count);
    ranking_free(&answers->ranked);
    hs_tuned_free(&answers->tuned);
    models_free(&answers->models);
    hs_answer_free(&answers->peaks);
    answer_free(&answers->minima);
    answer_free(&answers->runs);
    hs_array_free(&answers->summaries);
    sweep_free(&answers->sizes);
}

static void add_paragraphs(hs_page *page, const char *style, hs_notes *sentences) {
    for (size_t i = 0; i < sentences->count; i++)
        hs_page_paragraph(page, style, sentences->items[i]);
    hs_notes_free(sentences);
}

void what_if_add_verdict(const what_if *answers, bool tells_leak, hs_page *page) {
    const hs_forecast *forecast = &answers->peaks.results[0].forecast;
    hs_notes sentences = {0};
    if (answers->is_heap_given)
        tell_outcome(&answers->runs.found, 0, &sentences);
    add_paragraphs(page, answers->summaries.items[0].oom_cause ? "failure" : "verdict", &sentences);
    hs_page_open_box(page, answers->leaks ? "failure" : "verdict");
    if (tells_leak && forecast->trend == HS_TREND_LEAK)
        say_wrapped("", "A leak: the live set grows by %s a minute.",
                    hs_size_label((uint64_t)(60 * forecast->bytes_per_second)).text);
    if (answers->leaks)
        say_wrapped("",
                    "No heap size is advised, since a larger heap only puts off the failure. %s",
                    has_lifetimes(answers) ? LEAK_REMEDY : "Fix the leak first.");
    else if (tuning_leads(answers))
        say_tuning_verdict(&answers->ranked);
    else
        say_minima_verdict(&answers->minima.found, answers->models.limits);
    hs_page_close_box(page);
    hs_notes warnings = notes_of_json(json_find(answers->runs.document, "warnings"));
    if (answers->has_goals && !answers->leaks && !answers->ranked.list.count)
        hs_notes_add(&warnings, "There is no tuning: %s.", answers->tuning_refusal.message);
    warn_all(&warnings);
    add_paragraphs(page, "warning", &warnings);
}

void add_figure(hs_page *page, hs_plot *plot, const char *caption) {
    hs_error error;
    // The page's own heading names the input.
    hs_plot_set_text(plot, "heading", "");
    if (!hs_page_figure(page, plot, caption, &error))
        exit_failure(&error);
    hs_plot_destroy(plot);
}

static void add_minima(const what_if *answers, hs_page *page) {
    hs_page_heading(page, 2, "Simulated: the minimum heap");
    if (tuning_leads(answers))
        say_minima_verdict(&answers->minima.found, answers->models.limits);
    say_minima_details(&answers->minima.found, false);
    if (answers->is_abridged)
        say_wrapped("", "The input is long, so only one collector was simulated, and not tuned. "
                        "Give --policy for others, or --max-gc 5%% for a tuning.");
    add_figure(page, hs_plot_minima(&answers->minima.found, ""),
               "The minimum heap of each policy, and what it is spent on.");
}

static void add_tuning(const what_if *answers, hs_page *page) {
    hs_page_heading(page, 2, "Simulated: tuning for pauses");
    if (!tuning_leads(answers))
        say_tuning_verdict(&answers->ranked);
    say_ranking(&answers->ranked);
    add_figure(page, tuning_plot(&answers->tuned, answers->ranked.goals, ""),
               "Pauses and time in GC at each heap size, and the sizes that fail.");
}

static void add_runs(const what_if *answers, hs_page *page) {
    hs_page_heading(page, 2, "Simulated: a run of each collector");
    if (tuning_leads(answers) && !answers->is_heap_given)
        say("Each has its tuned heap size, and otherwise its default flags.");
    hs_notes outcomes = {0};
    for (size_t i = 1; answers->is_heap_given && i < answers->summaries.count; i++)
        tell_outcome(&answers->runs.found, i, &outcomes);
    say_paragraphs(&outcomes);
    say_table(outcome_table(&answers->summaries));
    say_table(occupancy_table(&answers->runs.found));
    if (!has_lifetimes(answers))
        return;
    const observer *seen = answers->observers;
    add_figure(page, observers_plot(seen, &answers->summaries, HS_VIEW_HEAP, ""),
               "The heap over time.");
    hs_run_summaries first = {.items = answers->summaries.items, .count = 1};
    add_figure(page, observers_plot(seen, &first, HS_VIEW_SPACES, ""),
               "The objects in each space, live or not.");
    if (seen->keeps_addresses)
        add_figure(
            page, observers_plot(seen, &answers->summaries, HS_VIEW_ADDRESSES, ""),
            "What lies at each address as the program allocates. White between objects is a hole.");
}

static bool is_among(const hs_notes *notes, const char *note) {
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->items[i], note) == 0)
            return true;
    return false;
}

static void add_assumptions(const json_t *document, hs_page *page) {
    hs_notes particular = {0}, all = {0}, others = {0};
    tell_caveats(document, false, &particular);
    tell_caveats(document, true, &all);
    hs_page_heading(page, 2, "Assumptions");
    for (size_t i = 0; i < particular.count; i++)
        hs_page_entry(page, "•", particular.items[i]);
    for (size_t i = 0; i < all.count; i++)
        if (!is_among(&particular, all.items[i]))
            hs_notes_add(&others, "%s", all.items[i]);
    say_notes("What always holds, and how far each model was checked", &others);
    hs_notes_free(&others);
    hs_notes_free(&particular);
    hs_notes_free(&all);
}

void what_if_add_sections(const what_if *answers, hs_page *page) {
    if (!answers->leaks)
        add_minima(answers, page);
    if (answers->ranked.list.count)
        add_tuning(answers, page);
    if (answers->sizes.runs.count) {
        hs_page_heading(page, 2, "Simulated: how long a heap lasts");
        add_figure(page, hs_plot_failure_times(&answers->sizes.runs, ""),
                   "When each heap size runs out.");
    }
    if (has_lifetimes(answers) || answers->is_heap_given)
        add_runs(answers, page);
    add_assumptions(answers->runs.document, page);
}
