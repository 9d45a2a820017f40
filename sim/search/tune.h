// The least memory, and the settings, with which a model meets goals for its pauses.
#pragma once

#include "sim/search/knee.h"

// INFINITY is no goal.
typedef struct {
    double pause_seconds; // The 99th percentile.
    double gc_share;      // Pauses and stalls, of all time.
} hs_goals;

typedef enum {
    HS_BINDS_SURVIVAL, // Also with a little less memory, since the minimum is not exact.
    HS_BINDS_STALLS,
    HS_BINDS_PAUSE,
    HS_BINDS_SHARE,
    HS_BINDS_LENGTH, // Of an input that is only part of a run, and hardly collects in that heap.
    HS_BINDS_COUNT
} hs_binding;

extern const char *const hs_binding_names[HS_BINDS_COUNT];

typedef HS_ARRAY(hs_config) hs_configs;

typedef struct {
    hs_source source;
    hs_goals goals;
    unsigned jobs;
    // Appends configurations that differ from the trial's in one setting worth trying. It leaves
    // alone those that `fixed` gives.
    void (*vary)(const hs_trial *trial, const hs_config *fixed, const hs_origin *origin,
                 hs_goals goals, hs_configs *variants);
} hs_tune_request;

typedef struct {
    hs_trial trial; // With its heap size. If the goals cannot be met, the one that comes nearest.
    hs_result result;
    bool meets_goals;          // With the margin.
    double shortfall;          // How many times over its nearest goal it is, margin included.
    hs_binding binding;        // What rules out less memory, or all.
    double owed_pause_seconds; // Of a full collection after the input ends, if it counts; else 0.
} hs_tuning;

typedef struct {
    hs_answer peaks;        // With the stream, and what qualifies the answer.
    hs_tuning *tunings;     // One for each model.
    hs_run_summaries tried; // Each model as it was given, at a ladder of sizes.
    hs_goals margins;       // Predictions had to be below the goals by these factors.
    uint64_t replay_count;
} hs_tuned;

// Refuses an input that leaks, has no lifetimes or is only a lower bound. The caller frees the
// answer, after a failure too.
bool hs_tune(const hs_tune_request *request, const hs_model *models, size_t count, hs_tuned *tuned,
             hs_error *error);
void hs_tuned_free(hs_tuned *tuned);

// One that meets the goals in less memory; or if neither does, the nearer miss.
bool hs_tuning_is_better(const hs_tuning *tuning, const hs_tuning *other);
