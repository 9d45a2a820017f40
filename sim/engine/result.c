#include "sim/engine/result.h"

#include <math.h>

#include "sim/base/arithmetic.h"

// A heap whose live bytes come within one part in this many of what it can hold is full.
enum { FULL_MARGIN_DIVISOR = 50 };

#define THRASHING_EFFORT 5.0
#define THRASHING_OCCUPANCY 0.75
#define COSTLY_SHARE 0.1
#define EASE_MARGIN 0.25
#define NEGLIGIBLE_STALL_SHARE 0.0025

const char *const hs_cause_names[] = {"full", "fragmentation", "sizing-rule", "overhead-limit"};

hs_cause hs_judge(uint64_t live_bytes, uint64_t request_bytes, uint64_t usable_bytes,
                  const hs_obstacle *obstacle) {
    if (obstacle->is_overhead_limit)
        return HS_CAUSE_OVERHEAD_LIMIT;
    if (live_bytes + request_bytes >= usable_bytes - usable_bytes / FULL_MARGIN_DIVISOR)
        return HS_CAUSE_FULL;
    if (obstacle->free_bytes >= obstacle->needed_bytes &&
        obstacle->largest_free_bytes < obstacle->needed_bytes)
        return HS_CAUSE_FRAGMENTATION;
    return HS_CAUSE_SIZING_RULE;
}

void hs_space_usage_add(hs_space_usage *total, const hs_space_usage *space) {
    total->object_bytes += space->object_bytes;
    total->waste_bytes += space->waste_bytes;
    total->free_bytes += space->free_bytes;
    total->largest_free_bytes = hs_max(total->largest_free_bytes, space->largest_free_bytes);
}

hs_space_usage hs_usage_total(const hs_usage *usage) {
    hs_space_usage total = {.name = "heap"};
    for (size_t i = 0; i < usage->space_count; i++)
        hs_space_usage_add(&total, &usage->spaces[i]);
    return total;
}

double hs_fragmentation(uint64_t largest_free_bytes, uint64_t free_bytes) {
    return free_bytes ? 1 - (double)hs_min(largest_free_bytes, free_bytes) / (double)free_bytes : 0;
}

double hs_usage_fragmentation(const hs_usage *usage) {
    uint64_t largest_bytes = 0;
    for (size_t i = 0; i < usage->space_count; i++)
        largest_bytes += usage->spaces[i].largest_free_bytes;
    return hs_fragmentation(largest_bytes, hs_usage_total(usage).free_bytes);
}

uint64_t hs_result_young_collections(const hs_result *result) {
    return result->collections[HS_COLLECTION_YOUNG] + result->collections[HS_COLLECTION_MIXED];
}

double hs_result_gc_share(const hs_result *result) {
    double lost_seconds = result->pauses.total_seconds + result->stall_seconds;
    return result->program_seconds > 0 ? lost_seconds / (result->program_seconds + lost_seconds)
                                       : NAN;
}

bool hs_result_is_costly(const hs_result *result) {
    return hs_result_gc_share(result) > COSTLY_SHARE;
}

double hs_result_effort(const hs_result *result) {
    return (double)(result->work.marked_bytes + result->work.copied_bytes) /
           (double)hs_max(result->end.allocated_bytes, 1);
}

double hs_result_covered_seconds(const hs_result *result, const hs_heap_state *moment) {
    return moment->seconds - result->opening_seconds;
}

bool hs_result_is_thrashing(const hs_result *result) {
    return hs_result_effort(result) >= THRASHING_EFFORT &&
           (double)result->peak_live_bytes >=
               THRASHING_OCCUPANCY * (double)result->end.usage.usable_bytes;
}

bool hs_result_keeps_up(const hs_result *result) {
    return !hs_result_has_failed(result) && !result->stopping_collections &&
           result->stall_seconds <= NEGLIGIBLE_STALL_SHARE * result->clock_seconds;
}

bool hs_effort_is_at_ease(double effort, double roomy_effort) {
    return effort <= roomy_effort + EASE_MARGIN;
}

bool hs_result_has_failed(const hs_result *result) {
    return result->did_not_start || result->refusals;
}

const char *hs_result_cause_name(const hs_result *result) {
    if (result->did_not_start)
        return hs_cause_names[HS_CAUSE_SIZING_RULE];
    return result->refusals ? hs_cause_names[result->failure.cause] : NULL;
}

hs_result hs_result_copy(const hs_result *result) {
    hs_result copy = *result;
    copy.assumptions = (hs_notes){0};
    hs_notes_add_all(&copy.assumptions, &result->assumptions);
    return copy;
}

void hs_result_free(hs_result *result) {
    hs_notes_free(&result->assumptions);
}

uint64_t hs_result_soft_cache_bytes(const hs_result *result) {
    enum { LEAST_PERCENT = 5 };
    uint64_t bytes = hs_minus(result->peak_held_bytes, result->peak_live_bytes);
    bool matters = bytes >= hs_max(HS_MIB, result->peak_live_bytes * LEAST_PERCENT / 100);
    return matters && !hs_result_has_failed(result) ? bytes : 0;
}

bool hs_result_empties_soft_cache(const hs_result *result) {
    return hs_result_soft_cache_bytes(result) &&
           result->peak_held_bytes > result->end.usage.usable_bytes;
}
