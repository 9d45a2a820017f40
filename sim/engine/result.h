// What one run of a policy over a stream came to.
#pragma once

#include "sim/analysis/forecast.h"
#include "sim/analysis/pauses.h"
#include "sim/analysis/unseen_peak.h"
#include "sim/policy.h"

typedef enum {
    HS_CAUSE_FULL,
    HS_CAUSE_FRAGMENTATION,
    HS_CAUSE_SIZING_RULE,
    HS_CAUSE_OVERHEAD_LIMIT,
    HS_CAUSE_COUNT
} hs_cause;

extern const char *const hs_cause_names[HS_CAUSE_COUNT];

// The one place that decides a cause, for replays, dumps and pasted messages alike.
hs_cause hs_judge(uint64_t live_bytes, uint64_t request_bytes, uint64_t usable_bytes,
                  const hs_obstacle *obstacle);

// The heap at one moment.
typedef struct {
    uint64_t allocations;     // Before that moment.
    uint64_t allocated_bytes; // Likewise.
    double seconds;           // NAN without a clock.
    uint64_t live_bytes;
    hs_usage usage;
} hs_heap_state;

// Sums over the spaces; the largest free range is the largest of any.
void hs_space_usage_add(hs_space_usage *total, const hs_space_usage *space);
hs_space_usage hs_usage_total(const hs_usage *usage);
// 1 - largest free range / free bytes, with each space weighted by its free bytes.
double hs_usage_fragmentation(const hs_usage *usage);
double hs_fragmentation(uint64_t largest_free_bytes, uint64_t free_bytes);

// The live objects of one type or site.
typedef struct {
    uint32_t index; // In the catalog.
    uint64_t objects;
    uint64_t bytes;
} hs_share;

enum { HS_TOP_SHARES = 8 };

typedef struct {
    hs_share items[HS_TOP_SHARES]; // Largest first.
    size_t count;
} hs_top_shares;

typedef struct {
    hs_heap_state heap;
    uint64_t request_bytes;
    uint32_t type;
    hs_cause cause;
    hs_obstacle obstacle;
    hs_top_shares types, sites;
} hs_failure;

typedef struct {
    bool did_not_start; // Then the assumptions say why, and the rest is zero.

    // With a failure and no keep_going, the run and these figures end at that failure.
    hs_heap_state end;
    uint64_t peak_live_bytes;
    uint64_t peak_held_bytes;   // With what only soft references hold. Good only without a failure.
    hs_unseen_peak unseen_peak; // Of a recording. Likewise.
    uint64_t collections[HS_COLLECTION_KIND_COUNT];
    hs_work work;
    double gc_seconds; // Like all times, an estimate.
    hs_pause_totals pauses;
    bool is_calibrated;
    double program_seconds; // Outside pauses and stalls; NAN if nothing tells.
    double stall_seconds;   // The program waited for a concurrent collector. Not among the pauses.
    double clock_seconds;   // How long the program ran, stalls included, with or without a clock.
    uint64_t stopping_collections; // Those that were not concurrent.
    // Of a stream that opens mid-run: its clock then, the pause of a full collection, and how much
    // of the old generation's room the run has filled on the way to one.
    double opening_seconds, full_pause_seconds, old_filled_share;

    bool has_peak;
    hs_heap_state at_peak; // After the collection that left most in use.
    uint64_t refusals;
    hs_failure failure; // The first, if there were refusals.

    bool has_cohorts; // Then placement is not realistic, and fragmentation is unknown.
    hs_forecast forecast;
    hs_notes assumptions;
} hs_result;

bool hs_result_has_failed(const hs_result *result);
// NULL if it survives. A runtime that does not start has met a sizing rule.
const char *hs_result_cause_name(const hs_result *result);
uint64_t hs_result_young_collections(const hs_result *result);
// How much of the run the stream had shown by that moment; NAN without a clock.
double hs_result_covered_seconds(const hs_result *result, const hs_heap_state *moment);
// The share of time in pauses and stalls; NAN if nothing tells the time.
double hs_result_gc_share(const hs_result *result);
// So much of it that no one would choose this heap unawares.
bool hs_result_is_costly(const hs_result *result);
// Bytes marked or copied for each byte allocated: the cost of collecting, on any machine.
double hs_result_effort(const hs_result *result);
// The heap is nearly full, and the collector goes over it again and again for little gain.
bool hs_result_is_thrashing(const hs_result *result);
// For a concurrent collector: it never stopped the program, and all but never made it wait.
bool hs_result_keeps_up(const hs_result *result);
// What soft references add to the peak, if that is enough to be a cache that matters; else 0.
uint64_t hs_result_soft_cache_bytes(const hs_result *result);
// The program survives, but only since the collector clears that cache.
bool hs_result_empties_soft_cache(const hs_result *result);
// Whether more memory has stopped paying, given the effort of the same run in a much larger heap.
bool hs_effort_is_at_ease(double effort, double roomy_effort);
hs_result hs_result_copy(const hs_result *result);
void hs_result_free(hs_result *result);
