#include "replay/results/calibration.h"

#include "policies/hotspot/flags/flags.h"
#include "policies/own.h"
#include "policies/registry.h"
#include "replay/cli/console.h"
#include "sim/base/units.h"
#include "sim/search/calibrate.h"

// A log's stream says how the run was set up and what it took, so a converted log serves too.
static bool read_real_run(study *subject, const char *path, hs_stream *real, hs_trial *like,
                          hs_error *error) {
    const hs_read_options *own = &subject->files.options;
    hs_files files = {.paths = &path,
                      .path_count = 1,
                      .options = {.dump_rules = own->dump_rules, .log_rules = own->log_rules}};
    bool is_read = hs_source_skim(hs_files_source(&files), true, real, error);
    hs_files_close(&files);
    if (!is_read)
        return false;
    const char *model = hs_stream_property(real, HS_CHECKED_POLICY);
    // The name is a file's word, so it may choose only among the built-in policies.
    if (!model || !real->figures.checked_heap_bytes ||
        !hs_policy_named(strndupa(model, strcspn(model, ":"))))
        return hs_fail(error, "%s is no GC log or JFR file of a collector that heapsim models",
                       path);
    if (!hs_policy_choose(model, &like->policy, &like->config, error))
        return hs_fail_within(error, "%s", path);
    like->config.heap_bytes = real->figures.checked_heap_bytes;
    like->config.initial_heap_bytes = real->figures.checked_initial_bytes;
    return true;
}

// A log of a model's own collector goes before one of another.
static void apply(hs_calibration fitted, const hs_policy *logged, model_choice *choice) {
    for (size_t i = 0; i < choice->list.count; i++) {
        hs_trial *trial = &choice->list.items[i].trial;
        if (trial->policy == logged)
            trial->calibration = fitted;
        else if (trial->policy->runtime == logged->runtime && trial->calibration.work_scale == 0)
            trial->calibration = hs_calibration_for_another(fitted);
    }
}

// False unless the input is a sample that can be read again.
static bool read_sample(study *subject, hs_stream *sample) {
    if (!(subject->format->families & HS_FAMILY_STREAM) || subject->sequel.dump_name ||
        !(subject->files.will_reread || is_regular_file(subject->given->operands[0])))
        return false;
    hs_stream start = {0};
    hs_error left_to_the_replay;
    bool is_sample = hs_source_skim(study_source(subject), false, &start, &left_to_the_replay) &&
                     start.origin.basis == HS_BASIS_SAMPLED;
    hs_stream_free(&start);
    return is_sample && hs_source_skim(study_source(subject), true, sample, &left_to_the_replay);
}

static bool choose_sampled_jvm(const hs_stream *sample, hs_trial *like) {
    const char *name = hs_policy_of_collector(hs_stream_property(sample, "collector"));
    hs_jvm_choice jvm = {0};
    hs_error ignored;
    bool is_known = name && hs_policy_choose(name, &like->policy, &like->config, &ignored);
    // The flags of a JVM that has run are right, but need not name its collector or its size.
    if (is_known && hs_jvm_choose(hs_stream_property(sample, "flags"), 0, &jvm, &ignored))
        is_known = hs_config_suggest_all(&like->config, hs_text_string(&jvm.parameters), &ignored);
    hs_jvm_choice_free(&jvm);
    return is_known;
}

static void calibrate_on_sample(study *subject, model_choice *choice) {
    hs_stream sample = {0};
    hs_trial like = {0};
    hs_calibration fitted;
    if (read_sample(subject, &sample) && choose_sampled_jvm(&sample, &like) &&
        hs_calibrate_on_sample(study_source(subject), &like, &sample.figures, &fitted)) {
        apply(fitted, like.policy, choice);
        const hs_run_totals *timed = &sample.figures.logged;
        hs_notes_add(&choice->assumptions,
                     "GC times are calibrated on the sampled JVM's own %s pauses under %s, where "
                     "they are %.2f times the model's. Other collectors take that factor, and are "
                     "less certain.",
                     hs_count_label(timed->timed - timed->full_pauses).text, like.policy->name,
                     fitted.work_scale);
    }
    hs_stream_free(&sample);
}

void calibrate_models(study *subject, model_choice *choice) {
    const arguments *given = subject->given;
    if (!option_is_given(given, "calibrate"))
        calibrate_on_sample(subject, choice);
    for (size_t i = 0; i < given->options.count; i++) {
        if (strcmp(given->options.items[i].name, "calibrate") != 0)
            continue;
        const char *path = given->options.items[i].value;
        hs_stream real = {0};
        hs_trial like = {0};
        hs_calibration fitted;
        hs_error error;
        if (!read_real_run(subject, path, &real, &like, &error) ||
            !(hs_calibrate(study_source(subject), &like, &real.figures, &fitted, &error) ||
              hs_fail_within(&error, "%s", path)))
            exit_failure(&error);
        apply(fitted, like.policy, choice);
        hs_notes_add(&choice->assumptions,
                     "GC times are calibrated on %s (%s, %s), where they are %.2f times the "
                     "model's. A collector with no log of its own takes the first log's factor, "
                     "and is less certain.",
                     path, like.policy->name, hs_size_label(like.config.heap_bytes).text,
                     fitted.work_scale);
        hs_stream_free(&real);
    }
}
