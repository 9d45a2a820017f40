// heapsim replay and heapsim compare: one run in detail, and several side by side.
#include "replay/cli/console.h"
#include "replay/results/calibration.h"
#include "replay/results/observer.h"
#include "replay/results/present.h"
#include "replay/results/study.h"
#include "replay/results/tables.h"
#include "replay/results/verdicts.h"
#include "sim/base/arithmetic.h"
#include "sim/search/batches.h"

enum { MAX_PANELS = 16, BRIEF_SHARE_COUNT = 3 };

static const option_spec RUN_OPTIONS[] = {
    {"heap", "SIZE", "the hard limit: -Xmx, or Android's growth limit", 0},
    {"keep-going", NULL,
     "go on after a failed allocation, as a program that catches the error does", 0},
    {0},
};

static const option_spec DETAIL_OPTIONS[] = {
    {"gc-log", "FILE", "write the collections in the runtime's own log format", 0},
    {"placements", "FILE", "write each allocation's offset in its space, as CSV", 0},
    {0},
};

static void say_heap(const char *moment, const hs_heap_state *heap, const hs_result *result) {
    say_blank_line();
    say("%s: %s live, %s garbage", moment, hs_size_label(heap->live_bytes).text,
        hs_size_label(hs_minus(hs_usage_total(&heap->usage).object_bytes, heap->live_bytes)).text);
    table rows = space_table(&heap->usage, result);
    table_print(&rows);
}

static void say_figures(const hs_model *model, const hs_result *result) {
    hs_run_summary run = hs_summarise_run(model, result);
    say_field("Peak live", "%s", hs_size_label(result->peak_live_bytes).text);
    say_field("Collections", "%s young, %s full%s", hs_count_label(run.young_collections).text,
              hs_count_label(run.full_collections).text, hs_cycles_label(&run).text);
    if (!result->has_peak)
        return;
    if (console_is_verbose())
        say_field("GC work", "%s marked, %s copied, %s swept",
                  hs_size_label(result->work.marked_bytes).text,
                  hs_size_label(result->work.copied_bytes).text,
                  hs_size_label(result->work.swept_bytes).text);
    const hs_pause_totals *pauses = &result->pauses;
    if (!(result->gc_seconds > 0))
        return;
    say_field("Pauses", "%s in all; median %s, p99 %s, longest %s (%s)",
              hs_duration_label(pauses->total_seconds).text,
              hs_duration_label(pauses->median_seconds).text,
              hs_duration_label(pauses->p99_seconds).text,
              hs_duration_label(pauses->longest_seconds).text,
              result->is_calibrated ? "calibrated" : "not calibrated");
    if (result->stall_seconds > 0)
        say_field("Stalls", "%s waiting for memory", hs_duration_label(result->stall_seconds).text);
    if (hs_result_gc_share(result) >= 0)
        say_field("Time in GC", "%.1f%%", 100 * hs_result_gc_share(result));
}

static void say_what_fills_heap(const hs_answer *found, size_t index) {
    const hs_failure *failure = &found->results[index].failure;
    size_t top_count = console_is_verbose() ? SIZE_MAX : BRIEF_SHARE_COUNT;
    if (console_is_verbose() || !failure->sites.count)
        say_table(share_table(failure, &found->stream.catalog, false, top_count));
    say_table(share_table(failure, &found->stream.catalog, true, top_count));
}

static void say_outcome(const hs_answer *found, size_t index) {
    hs_notes verdict = {0};
    tell_outcome(found, index, &verdict);
    say_wrapped("", "%s", verdict.items[0]);
    hs_notes_free(&verdict);
}

static void say_remedy(const hs_result *result) {
    if (remedy_for(result))
        say_wrapped("", "%s", remedy_for(result));
}

static void print_detail(const hs_answer *found) {
    const hs_result *result = &found->results[0];
    say_outcome(found, 0);
    say_remedy(result);
    say_what_fills_heap(found, 0);
    say_blank_line();
    say_figures(found->models, result);
    if (result->has_peak && console_is_verbose())
        say_heap("At the peak of the heap after GC", &result->at_peak, result);
    if (result->refusals && console_is_verbose())
        say_heap("At the failure", &result->failure.heap, result);
}

static void say_policies(const hs_answer *found, bool have_failed) {
    hs_text names = {0};
    for (size_t i = 0; i < found->count; i++)
        if (hs_result_has_failed(&found->results[i]) == have_failed)
            hs_text_printf(&names, "%s%s", names.count ? ", " : "", found->models[i].label);
    say_text(have_failed ? "Out of memory  " : "Survives       ", &names);
}

// The first run that fails; else the first with a leak; else the first.
static size_t worst_run(const hs_answer *found) {
    size_t worst = 0;
    for (size_t i = 0; i < found->count; i++) {
        if (hs_result_has_failed(&found->results[i]))
            return i;
        if (!remedy_for(&found->results[worst]) && remedy_for(&found->results[i]))
            worst = i;
    }
    return worst;
}

static void print_comparison(const hs_answer *found) {
    size_t worst = worst_run(found);
    say_policies(found, true);
    say_policies(found, false);
    say_remedy(&found->results[worst]);
    hs_run_summaries runs = hs_summarise_runs(found);
    say_table(outcome_table(&runs));
    say_if_uncalibrated(&runs);
    hs_array_free(&runs);
    for (size_t i = 0; i < found->count; i++) {
        if (i != worst && !console_is_verbose() && !found->results[i].did_not_start)
            continue;
        say_blank_line();
        say_outcome(found, i);
        if (i == worst)
            say_what_fills_heap(found, i);
    }
    if (console_is_verbose())
        say_table(occupancy_table(found));
}

static model_choice choose(const arguments *given, const char *default_policies) {
    uint64_t heap_bytes = option_size(given, "heap", 0);
    model_choice choice = models_choose(given, default_policies, heap_bytes);
    for (size_t i = 0; i < choice.list.count; i++) {
        hs_trial *trial = &choice.list.items[i].trial;
        if (!trial->config.heap_bytes || (option_is_given(given, "heap") && !heap_bytes))
            exit_bad_usage(given, "give the heap's size, as in --heap 64m ('heapsim minheap' "
                                  "finds the smallest that survives)");
        trial->keep_going = option_is_given(given, "keep-going");
        // One policy's limits should not cost the user the others' results.
        trial->may_not_start = choice.list.count > 1;
    }
    return choice;
}

static output_file open_if_given(const arguments *given, const char *option, const char *written) {
    const char *path = option_text(given, option);
    return path ? output_open(given, path, written) : (output_file){0};
}

static int run_models(const arguments *given, model_choice *choice, bool is_comparison) {
    output_style_of(given);
    hs_run_view view = view_of(given);
    bool wants_plot = plot_is_wanted(given);
    if (wants_plot && choice->list.count > MAX_PANELS)
        exit_bad_usage(given, "a plot holds at most %d policies; 'heapsim sweep' draws more",
                       MAX_PANELS);
    study subject;
    study_open(&subject, given, choice->list.count > HS_BATCH_TRIALS);
    calibrate_models(&subject, choice);
    output_file extras[] = {open_if_given(given, "gc-log", WRITES_GC_LOG),
                            open_if_given(given, "placements", WRITES_OTHER)};
    observer wanted = {.keeps_usage = wants_plot,
                       .keeps_addresses = view == HS_VIEW_ADDRESSES,
                       .gc_log = extras[0].file,
                       .placements = extras[1].file};
    if (wanted.placements)
        fputs("allocation,offset\n", wanted.placements);
    observer *observers = observers_attach(choice, wanted);
    answer done = study_replay(&subject, choice);
    hs_run_summaries runs = hs_summarise_runs(&done.found);
    for (size_t i = 0; i < HS_LENGTH(extras); i++)
        if (extras[i].file)
            output_commit(&extras[i]);
    if ((view == HS_VIEW_FRAGMENTATION || view == HS_VIEW_ADDRESSES) &&
        done.found.results[0].has_cohorts)
        json_add_note(
            json_find(done.document, "warnings"),
            "This input tells of objects in bulk, so the holes in the plot are not real ones.");
    if (wanted.gc_log != stdout && wanted.placements != stdout &&
        present(given, done.document, print_results_csv)) {
        if (is_comparison)
            print_comparison(&done.found);
        else
            print_detail(&done.found);
        say_caveats(done.document);
        say_what_verbose_adds("the heap at its peak and at a failure, and every assumption");
    }
    if (wants_plot)
        plot_write(given, observers_plot(observers, &runs, view, title_of(done.document)));
    int status = exit_status_of(given, &runs);
    hs_array_free(&runs);
    answer_free(&done);
    observers_free(observers, choice->list.count);
    models_free(choice);
    study_close(&subject);
    return status;
}

static int run_replay(const arguments *given) {
    model_choice choice = choose(given, "");
    const hs_policy *policy = choice.list.items[0].trial.policy;
    if (choice.list.count > 1)
        exit_bad_usage(given, "replay takes one policy; 'heapsim compare' takes several");
    if (option_is_given(given, "gc-log") && !policy->log_collection)
        exit_bad_usage(given, "--gc-log: %s models no runtime with a GC log", policy->name);
    return run_models(given, &choice, false);
}

static int run_compare(const arguments *given) {
    model_choice choice = choose(given, DEFAULT_POLICIES);
    return run_models(given, &choice, true);
}

const command replay_command = {
    .name = "replay",
    .summary = "Replay an input under one policy and heap size, in detail",
    .synopsis = "INPUT --policy P --heap SIZE",
    .example =
        "heapsim replay app.hst --policy hotspot-g1 --heap 24m --gc-log simulated.log\n"
        "heapsim replay app.hst --policy dalvik --heap 32m --plot holes.png --view addresses",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {RUN_OPTIONS, model_options, DETAIL_OPTIONS, gate_options, style_options,
                plot_options, view_options, study_options, input_options},
    .run = run_replay,
};

const command compare_command = {
    .name = "compare",
    .summary = "Replay an input under several policies, side by side",
    .synopsis = "INPUT [--policy P,P...] --heap SIZE",
    .description = "The policies are " DEFAULT_POLICIES " unless others are named.",
    .example = "heapsim compare app.hst --heap 24m --plot compare.png",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {RUN_OPTIONS, model_options, gate_options, style_options, plot_options, view_options,
                study_options, input_options},
    .run = run_compare,
};
