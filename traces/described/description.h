// A workload as a user describes it. See docs/generate.md.
#pragma once

#include "sim/base/text.h"
#include "sim/catalog.h"

typedef enum {
    HS_STEP_KEEP,
    HS_STEP_LEAK,
    HS_STEP_CHURN,
    HS_STEP_CACHE,
    // From here on, a step allocates nothing and is a phase of its own.
    HS_STEP_FREE,
    HS_STEP_WAIT,
    HS_STEP_GC,
    HS_STEP_BACKGROUND,
    HS_STEP_FOREGROUND,
    HS_STEP_KIND_COUNT
} hs_step_kind;

typedef struct {
    uint64_t low, high;
    double weight;
} hs_size_range;

typedef struct {
    uint64_t low, high;  // Evenly spread between these, or with `low` as the mean.
    bool is_exponential; // As opposed to evenly spread.
    bool is_time;        // In nanoseconds, as opposed to bytes allocated.
} hs_lifetime;

typedef struct {
    hs_step_kind kind;
    bool starts_phase;
    const char *name, *type, *thread;

    HS_ARRAY(hs_size_range) sizes;
    bool sizes_are_lengths, sizes_are_logarithmic;
    bool is_external, is_soft;

    uint64_t count, total_bytes; // Exactly one of them is set.
    double bytes_per_second;
    double seconds; // Of its whole phase; 0 if that takes no time.

    hs_lifetime lifetime;        // churn
    uint64_t budget_bytes, keys; // cache. With no keys, every lookup is for a new one.
    double skew;                 // cache
    uint64_t every;              // free
} hs_step;

typedef struct {
    HS_ARRAY(hs_step) steps;
    hs_text text; // The words, joined by spaces.
    hs_names strings;
    uint64_t seed;
} hs_description;

// `words` ends with NULL. `description` must be zeroed, and freed after a failure too.
bool hs_description_parse(char *const *words, hs_description *description, hs_error *error);
void hs_description_free(hs_description *description);

static inline bool hs_step_allocates(const hs_step *step) {
    return step->kind < HS_STEP_FREE;
}

// Where the phase that starts with step `first` ends.
size_t hs_phase_end(const hs_description *description, size_t first);
