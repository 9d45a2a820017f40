// heapsim tune: the least memory, and the flags, that meet goals for pauses.
#include <math.h>

#include "policies/hotspot/flags/knobs.h"
#include "policies/hotspot/shared/settings.h"
#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "replay/results/defaults.h"
#include "replay/results/present.h"
#include "replay/tune/ranking.h"

static const option_spec OPTIONS[] = {
    {"verify", NULL, "run the program after -- once with the best flags, and compare", 0},
    {0},
};

static bool verify_best(ranking *ranked, char *const *program, const hs_origin *origin,
                        hs_error *error) {
    const ranked_tuning *best = &ranked->list.items[0];
    if (!best->box.limit_bytes || isinf(best->tuning->shortfall)) {
        inform("heapsim: warning: there are no JVM flags to verify");
        return true;
    }
    ranked->is_verified =
        verify_flags(program, best->flags.items, hs_jvm_version(&best->model.trial.config, origin),
                     &ranked->real, error);
    return ranked->is_verified;
}

static void warn_if_over_limit(const ranking *ranked, uint64_t limit_bytes, hs_notes *warnings) {
    uint64_t needed_bytes = ranked->list.items[0].box.limit_bytes;
    if (limit_bytes && needed_bytes > limit_bytes)
        hs_notes_add(warnings,
                     "The best result needs a container of %s, and does not fit --container %s: "
                     "raise that limit, or loosen the goals.",
                     hs_size_label(needed_bytes).text, hs_size_label(limit_bytes).text);
}

static int run(const arguments *all) {
    bool verifies = option_is_given(all, "verify");
    size_t input_count = all->operand_count - (verifies ? all->program_length : 0);
    if (verifies && (!all->program_length || !input_count))
        exit_bad_usage(all, "--verify needs an input, and after it the program: -- java ...");
    arguments given = arguments_with_operands(all, 0, input_count);
    output_style_of(&given);
    bool wants_plot = plot_is_wanted(&given);
    outside_heap outside = outside_heap_of(&given);
    hs_goals goals = goals_of(&given);
    study subject;
    study_open(&subject, &given, true);
    model_choice models = study_models(&subject, DEFAULTS_ALL_OWN, 0);
    hs_tune_request request = {study_source(&subject), goals, subject.jobs, hs_jvm_vary};
    hs_tuned tuned;
    hs_error error;
    if (!hs_tune(&request, models.list.items, models.list.count, &tuned, &error))
        exit_failure(&error);
    ranking ranked = ranking_of(&tuned, goals, &models, outside);
    warn_if_over_limit(&ranked, option_size(&given, "container", 0), &tuned.peaks.stream.warnings);
    // The search has taken a while, so its answer is shown even if the real run cannot be made.
    bool ok = !verifies ||
              verify_best(&ranked, all->operands + input_count, &tuned.peaks.stream.origin, &error);
    json_t *document = ranking_document(&ranked, &subject, &models, &tuned);
    if (present(&given, document, print_ranking_csv)) {
        say_tuning_verdict(&ranked);
        say_ranking(&ranked);
        say_caveats(document);
    }
    if (wants_plot)
        plot_write(&given, tuning_plot(&tuned, goals, title_of(document)));
    if (!ok)
        exit_failure(&error);
    json_decref(document);
    ranking_free(&ranked);
    hs_tuned_free(&tuned);
    models_free(&models);
    study_close(&subject);
    return EXIT_SUCCESS;
}

const command tune_command = {
    .name = "tune",
    .summary = "Find the least memory, and the flags, that meet goals for pauses",
    .synopsis = "INPUT [--max-pause TIME] [--max-gc N%] [--verify -- java ...]",
    .description =
        "It searches the collectors of the input's runtime, the heap size, and the young size,\n"
        "region size, pause goal, marking threshold and compact headers.",
    .example =
        "heapsim tune app.hst --max-pause 50ms --max-gc 5% --calibrate gc.log --plot tune.png\n"
        "heapsim tune app.hst --max-gc 5% --verify -- java -jar app.jar",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {goal_options, OPTIONS, model_options, container_options, style_options,
                plot_options, study_options, input_options},
    .run = run,
};
