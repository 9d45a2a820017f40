// What to take from runs at many heap sizes: the safe size, and where more memory stops paying.
#pragma once

#include "sim/base/units.h"
#include "sim/search/answer.h"

// A run in brief, which is all that a merged sweep keeps of it.
typedef struct {
    const char *label;
    hs_runtime runtime;
    uint64_t heap_bytes, peak_live_bytes, young_collections, full_collections;
    uint64_t cycles; // Of a collector that stalls, which does most of its work in those.
    double effort, gc_share, p99_seconds;
    bool is_calibrated, is_thrashing, empties_soft_cache, did_not_start;
    const char *oom_cause; // NULL if it survives.
    uint64_t oom_allocated_bytes;
    double oom_seconds; // Of the failure, or forecast for a leak that survived; else NAN.
} hs_run_summary;

// In a sweep, those of one label are neighbours, in ascending heap size.
typedef HS_ARRAY(hs_run_summary) hs_run_summaries;

hs_run_summary hs_summarise_run(const hs_model *model, const hs_result *result);
// " (12 cycles)", to follow the counts of other collections; empty if there are none.
hs_label hs_cycles_label(const hs_run_summary *run);
hs_run_summaries hs_summarise_runs(const hs_answer *answer);

// Of the runs from `first` to just before `end`, which are one model's. Where the largest size
// fails, the other two are `end`.
typedef struct {
    size_t first, end;
    size_t safe; // The first above every failure.
    size_t knee;
} hs_knee;

hs_knee hs_knee_from(const hs_run_summaries *runs, size_t first);
