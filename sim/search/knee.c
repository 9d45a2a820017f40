#include "sim/search/knee.h"

#include <stdio.h>

// The knee is at least this many times the largest heap that fails.
#define HEADROOM 1.25

hs_run_summary hs_summarise_run(const hs_model *model, const hs_result *result) {
    return (hs_run_summary){
        .label = model->label,
        .runtime = model->trial.policy->runtime,
        .heap_bytes = model->trial.config.heap_bytes,
        .peak_live_bytes = result->peak_live_bytes,
        .young_collections = hs_result_young_collections(result),
        .full_collections = result->collections[HS_COLLECTION_FULL],
        .cycles =
            model->trial.policy->cautious_parameters ? result->collections[HS_COLLECTION_CYCLE] : 0,
        .gc_share = hs_result_gc_share(result),
        .p99_seconds = result->pauses.p99_seconds,
        .effort = hs_result_effort(result),
        .is_calibrated = result->is_calibrated,
        .is_thrashing = hs_result_is_thrashing(result),
        .empties_soft_cache = hs_result_empties_soft_cache(result),
        .did_not_start = result->did_not_start,
        .oom_cause = hs_result_cause_name(result),
        .oom_allocated_bytes = result->failure.heap.allocated_bytes,
        .oom_seconds = result->forecast.oom_seconds,
    };
}

hs_label hs_cycles_label(const hs_run_summary *run) {
    hs_label label = {""};
    if (run->cycles)
        snprintf(label.text, sizeof label.text, " (%.20s cycle%s)",
                 hs_count_label(run->cycles).text, run->cycles == 1 ? "" : "s");
    return label;
}

hs_run_summaries hs_summarise_runs(const hs_answer *answer) {
    hs_run_summaries runs = {0};
    for (size_t i = 0; i < answer->count; i++)
        hs_array_push(&runs, hs_summarise_run(&answer->models[i], &answer->results[i]));
    return runs;
}

hs_knee hs_knee_from(const hs_run_summaries *runs, size_t first) {
    const hs_run_summary *at = runs->items;
    size_t end = first;
    while (end < runs->count && strcmp(at[end].label, at[first].label) == 0)
        end++;
    size_t safe = end, knee = end;
    while (safe > first && !at[safe - 1].oom_cause)
        safe--;
    while (knee > safe && hs_effort_is_at_ease(at[knee - 1].effort, at[end - 1].effort))
        knee--;
    size_t ample = end; // The first above every failure, and every heap that empties a soft cache.
    while (ample > safe && !at[ample - 1].empties_soft_cache)
        ample--;
    double failing_bytes = ample > first ? (double)at[ample - 1].heap_bytes : 0;
    while (knee + 1 < end && (double)at[knee].heap_bytes < HEADROOM * failing_bytes)
        knee++;
    return (hs_knee){first, end, safe, knee};
}
