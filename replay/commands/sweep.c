// heapsim sweep and heapsim merge: every policy at every heap size, on one machine or many.
#include "replay/sweep/sweep.h"

#include <strings.h>

#include "plots/sizing.h"
#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "replay/results/defaults.h"
#include "replay/results/present.h"
#include "replay/results/tables.h"
#include "replay/sweep/advice.h"
#include "replay/sweep/shards.h"
#include "sim/base/memory.h"

enum { SCREEN_ROWS = 20 };

static const option_spec SWEEP_OPTIONS[] = {
    {"heap", "SIZES", "32m,48m or 32m..512m[:STEP], or multiples of peak live; 1x..6x by default",
     0},
    {"shard", "I/N", "run only the Ith of N parts, from 1, for 'heapsim merge'", 0},
    {0},
};

static const option_spec RESULT_OPTIONS[] = {
    {"view", "NAME", "what --plot draws: pauses (default), work or oom-time", 0},
    {0},
};

// Read before the work, so that a mistake costs nothing.
typedef struct {
    hs_plot *(*chart)(const hs_run_summaries *runs, const char *title); // NULL for none.
    outside_heap outside;
} wishes;

static hs_plot *plot_pauses(const hs_run_summaries *runs, const char *title) {
    return hs_plot_pauses(runs, NULL, title);
}

static wishes wishes_of(const arguments *given) {
    output_style_of(given);
    const char *view = option_text(given, "view");
    wishes wanted = {.chart = plot_is_wanted(given) ? plot_pauses : NULL,
                     .outside = outside_heap_of(given)};
    if (view && !wanted.chart)
        exit_bad_usage(given, "--view needs --plot");
    if (view && strcasecmp(view, "oom-time") == 0)
        wanted.chart = hs_plot_failure_times;
    else if (view && strcasecmp(view, "work") == 0)
        wanted.chart = hs_plot_work;
    else if (view && strcasecmp(view, "pauses") != 0)
        exit_bad_usage(given, "--view: '%s' is none of pauses, work and oom-time", view);
    return wanted;
}

static void print_text(const sweep *done, outside_heap outside) {
    bool is_abridged = done->is_whole && done->runs.count > SCREEN_ROWS && !console_is_verbose();
    hs_run_summaries key = is_abridged ? key_runs(&done->runs) : (hs_run_summaries){0};
    if (done->is_whole)
        say_advice(done, outside);
    else
        say("This is one shard. Write each with --json, and 'heapsim merge' gives the advice.");
    say_table(outcome_table(is_abridged ? &key : &done->runs));
    say_if_uncalibrated(&done->runs);
    say_caveats(done->document);
    say_what_verbose_adds(is_abridged ? "the other sizes, container limits and every assumption"
                                      : "container limits and every assumption");
    hs_array_free(&key);
}

static int finish(const arguments *given, wishes wanted, sweep done) {
    wanted.outside.measured_bytes = done.beside_heap_bytes;
    json_t *advice = done.is_whole ? advice_records(&done, wanted.outside) : json_null();
    json_object_set_new(done.document, "advice", advice);
    if (present(given, done.document, print_results_csv))
        print_text(&done, wanted.outside);
    if (wanted.chart)
        plot_write(given, wanted.chart(&done.runs, title_of(done.document)));
    int status = exit_status_of(given, &done.runs);
    sweep_free(&done);
    return status;
}

// Shard 0 is shard N, so that counting from 0 covers the sweep too.
static shard shard_of(const arguments *given) {
    if (!option_is_given(given, "shard"))
        return (shard){0};
    char *copy = hs_copy_string(option_text(given, "shard")), *count = copy;
    const char *index = strsep(&count, "/");
    shard part;
    hs_error error;
    if (!count || !hs_parse_count(index, &part.index, &error) ||
        !hs_parse_count(count, &part.count, &error) || !part.count || part.index > part.count)
        exit_bad_usage(given, "--shard takes I/N with I from 1 to N, as in 2/8");
    free(copy);
    return (shard){(part.index ? part.index : part.count) - 1, part.count};
}

static int run_sweep(const arguments *given) {
    wishes wanted = wishes_of(given);
    shard part = shard_of(given);
    const char *sizes = option_text(given, "heap");
    size_plan plan = size_plan_parse(given, sizes ? sizes : "1x..6x");
    study subject;
    study_open(&subject, given, true);
    model_choice models = study_models(&subject, DEFAULTS_FOR_TEXT, 0);
    int status = finish(given, wanted, sweep_run(&subject, &models, &plan, part));
    study_close(&subject);
    models_free(&models);
    hs_array_free(&plan.ranges);
    return status;
}

static int run_merge(const arguments *given) {
    wishes wanted = wishes_of(given);
    return finish(given, wanted, shards_merge(given->operands, given->operand_count));
}

const command sweep_command = {
    .name = "sweep",
    .summary = "Replay at many heap sizes and parameter values, and advise on a size",
    .synopsis = "INPUT [--policy P,P...] --heap SIZES",
    .description = OWN_POLICIES_HELP
    "\nA parameter takes several values as in region=1m/2m. A range with no step is 20 sizes.",
    .example = "heapsim sweep app.hst --heap 16m..128m --plot sweep.png\n"
               "heapsim sweep app.hst --heap 1x..6x --policy hotspot-g1:region=1m/2m/4m",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {SWEEP_OPTIONS, model_options, gate_options, style_options, plot_options,
                RESULT_OPTIONS, container_options, study_options, input_options},
    .run = run_sweep,
};

const command merge_command = {
    .name = "merge",
    .summary = "Join the shards of a sweep into one table and plot",
    .synopsis = "SHARD.json...",
    .example = "heapsim merge shard-1.json shard-2.json --plot sweep.png",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {gate_options, style_options, plot_options, RESULT_OPTIONS, container_options},
    .run = run_merge,
};
