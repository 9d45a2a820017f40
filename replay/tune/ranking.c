#include "replay/tune/ranking.h"

#include <math.h>

#include "plots/sizing.h"
#include "policies/advice.h"
#include "replay/results/records.h"
#include "replay/results/tables.h"
#include "sim/base/arithmetic.h"

#define DEFAULT_GC_SHARE 0.05

const option_spec goal_options[] = {
    {"max-pause", "TIME", "the longest that 99% of the pauses may take, as in 50ms", 0},
    {"max-gc", "N%", "the most time in pauses and stalls; with no goal at all, 5%", 0},
    {0},
};

hs_goals goals_of(const arguments *given) {
    const char *pause = option_text(given, "max-pause"), *share = option_text(given, "max-gc");
    hs_goals goals = {
        option_duration(given, "max-pause", INFINITY),
        option_allowance(given, "max-gc", (allowance){.share = pause ? INFINITY : DEFAULT_GC_SHARE})
            .share};
    if (pause && (!(goals.pause_seconds > 0) || !strpbrk(pause, "sSmM")))
        exit_bad_usage(given, "--max-pause takes a time with its unit, as in 50ms");
    if (share && !(goals.gc_share > 0 && goals.gc_share <= 1))
        exit_bad_usage(given, "--max-gc takes a percentage, as in 5%%");
    return goals;
}

static int best_first(const void *a, const void *b) {
    const ranked_tuning *left = a, *right = b;
    if (hs_tuning_is_better(left->tuning, right->tuning))
        return -1;
    return hs_tuning_is_better(right->tuning, left->tuning)
               ? 1
               : strcmp(left->model.label, right->model.label);
}

ranking ranking_of(const hs_tuned *tuned, hs_goals goals, const model_choice *models,
                   outside_heap outside) {
    outside.measured_bytes = tuned->peaks.stream.figures.beside_heap_bytes;
    ranking ranked = {
        .outside = outside, .goals = goals, .margins = tuned->margins, .limits = models->limits};
    for (size_t i = 0; i < models->list.count; i++) {
        const hs_trial *trial = &tuned->tunings[i].trial;
        ranked_tuning row = {
            {*trial, models->list.items[i].label},
            &tuned->tunings[i],
            hs_flags_for(trial, &tuned->peaks.stream.origin, trial->config.heap_bytes),
            {0}};
        if (trial->policy->runtime == HS_RUNTIME_HOTSPOT)
            row.box = container_for(trial->config.heap_bytes, outside);
        hs_array_push(&ranked.list, row);
    }
    hs_array_sort(&ranked.list, best_first);
    return ranked;
}

void ranking_free(ranking *ranked) {
    for (size_t i = 0; i < ranked->list.count; i++)
        hs_array_free(&ranked->list.items[i].flags);
    hs_array_free(&ranked->list);
}

static json_t *tuning_record(const ranked_tuning *row, const ranking *ranked) {
    hs_app_limits limits = ranked->limits;
    const hs_tuning *tuning = row->tuning;
    uint64_t heap_bytes = tuning->trial.config.heap_bytes;
    bool is_jvm = row->box.limit_bytes;
    json_t *record = model_record(&row->model);
    json_object_update_new(
        record,
        json_pack(
            "{so so so so so sb ss so so}", "heap_bytes", json_bytes(heap_bytes), "container_bytes",
            json_bytes(is_jvm ? row->box.limit_bytes : HS_UNKNOWN), "flags",
            json_text(hs_text_string(&row->flags)), "pauses", pauses_record(&tuning->result),
            "collections", collections_record(&tuning->result), "meets_goals", tuning->meets_goals,
            "limited_by", hs_binding_names[tuning->binding], "container",
            is_jvm ? container_record(&row->box, ranked->outside) : json_null(), "needs_large_heap",
            limits.usual_bytes ? json_boolean(heap_bytes > limits.usual_bytes) : json_null()));
    json_object_set_new(record, "later_full_pause_seconds",
                        tuning->owed_pause_seconds > 0 ? json_number(tuning->owed_pause_seconds)
                                                       : json_null());
    return record;
}

static json_t *goals_record(hs_goals goals) {
    return json_pack("{so so}", "p99_seconds",
                     json_number(isfinite(goals.pause_seconds) ? goals.pause_seconds : NAN),
                     "share", json_number(isfinite(goals.gc_share) ? goals.gc_share : NAN));
}

static json_t *real_record(const real_run *real, hs_goals goals) {
    return json_pack("{si sb so so}", "status", real->status, "meets_goals",
                     real_run_meets(real, goals), "resident_bytes",
                     json_bytes(real->resident_bytes), "pauses",
                     json_pauses(&real->pauses, real->stall_seconds, real->gc_share));
}

json_t *ranking_document(const ranking *ranked, study *subject, const model_choice *models,
                         const hs_tuned *tuned) {
    json_t *results = json_array();
    for (size_t i = 0; i < ranked->list.count; i++)
        json_array_append_new(results, tuning_record(&ranked->list.items[i], ranked));
    json_t *document = study_document(subject, models, &tuned->peaks.stream, results);
    json_object_update_new(
        document,
        json_pack("{so so so so}", "goals", goals_record(ranked->goals), "margins",
                  goals_record(ranked->margins), "replays", json_bytes(tuned->replay_count),
                  "verified",
                  ranked->is_verified ? real_record(&ranked->real, ranked->goals) : json_null()));
    return document;
}

hs_plot *tuning_plot(const hs_tuned *tuned, hs_goals goals, const char *title) {
    hs_picks picks = {.goals = goals};
    for (size_t i = 0; i < tuned->peaks.count; i++)
        hs_array_push(&picks.runs, hs_summarise_run(&(hs_model){tuned->tunings[i].trial, NULL},
                                                    &tuned->tunings[i].result));
    hs_plot *plot = hs_plot_pauses(&tuned->tried, &picks, title);
    hs_array_free(&picks.runs);
    return plot;
}

void print_ranking_csv(const json_t *results) {
    print_records_csv(results,
                      "policy label meets_goals heap_bytes container_bytes pauses.p99_seconds "
                      "pauses.longest_seconds pauses.share limited_by flags");
}
