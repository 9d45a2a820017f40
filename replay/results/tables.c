#include "replay/results/tables.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"

void add_size(table *rows, uint64_t bytes) {
    table_add(rows, "%s", bytes == HS_UNKNOWN ? "-" : hs_size_label(bytes).text);
}

void add_percent(table *rows, double share) {
    table_add(rows, isnan(share) ? "-" : "%.1f%%", 100 * share);
}

static void add_free_space(table *rows, const hs_space_usage *space, double fragmentation) {
    add_size(rows, space->waste_bytes);
    add_size(rows, space->free_bytes);
    add_size(rows, space->largest_free_bytes);
    add_percent(rows, fragmentation);
}

static void add_collections(table *rows, const hs_run_summary *run) {
    table_add(rows, "%s (%s full)",
              hs_count_label(run->young_collections + run->full_collections + run->cycles).text,
              hs_count_label(run->full_collections).text);
}

table outcome_table(const hs_run_summaries *runs) {
    static const char *const headings[] = {"policy",      ">heap",   ">GCs", ">p99 pause",
                                           ">time in GC", "outcome", NULL};
    table rows = table_start(headings);
    for (const hs_run_summary *run = runs->items; run < runs->items + runs->count; run++) {
        table_add(&rows, "%s", run->label);
        add_size(&rows, run->heap_bytes);
        add_collections(&rows, run);
        table_add(&rows, "%s", hs_duration_label(run->p99_seconds).text);
        add_percent(&rows, run->gc_share);
        if (run->did_not_start)
            table_add(&rows, "does not start");
        else if (run->oom_cause)
            table_add(&rows, "OOM (%s) after %s", run->oom_cause,
                      hs_size_label(run->oom_allocated_bytes).text);
        else if (run->empties_soft_cache)
            table_add(&rows, "ok, empties the soft cache");
        else
            table_add(&rows, run->is_thrashing ? "ok, thrashing" : "ok");
    }
    return rows;
}

// Scattered free space refuses nothing in a heap that can still be compacted.
static bool tells_fragmentation(const hs_result *result) {
    return !result->has_cohorts &&
           (!result->work.copied_bytes ||
            (result->refusals && result->failure.cause == HS_CAUSE_FRAGMENTATION));
}

static void add_occupancy(table *rows, const char *label, const char *moment,
                          const hs_heap_state *heap, const hs_result *result) {
    if (!heap->usage.space_count)
        return;
    hs_space_usage total = hs_usage_total(&heap->usage);
    table_add(rows, "%s", label);
    table_add(rows, "%s", moment);
    add_size(rows, heap->live_bytes);
    add_size(rows, hs_minus(total.object_bytes, heap->live_bytes));
    add_free_space(rows, &total,
                   tells_fragmentation(result) ? hs_usage_fragmentation(&heap->usage) : NAN);
}

table occupancy_table(const hs_answer *answer) {
    static const char *const headings[] = {"policy", "at",    ">live",         ">garbage",
                                           ">waste", ">free", ">largest free", ">fragmentation",
                                           NULL};
    table rows = table_start(headings);
    for (size_t i = 0; i < answer->count; i++) {
        const hs_result *result = &answer->results[i];
        const char *label = answer->models[i].label;
        add_occupancy(&rows, label, "peak", &result->at_peak, result);
        add_occupancy(&rows, label, "OOM", &result->failure.heap, result);
    }
    return rows;
}

static void add_range(table *rows, uint64_t low, uint64_t high) {
    if (low == high)
        table_add(rows, "-");
    else if (high == HS_UNKNOWN)
        table_add(rows, "%s or more", hs_size_label(low).text);
    else
        table_add(rows, "%s to %s", hs_size_label(low).text, hs_size_label(high).text);
}

static void add_collections_at(table *rows, const hs_answer *answer, size_t model,
                               const hs_result *result, uint64_t heap_bytes) {
    hs_basis basis = answer->stream.origin.basis;
    hs_run_summary run = hs_summarise_run(&answer->models[model], result);
    if (heap_bytes == HS_UNKNOWN || basis == HS_BASIS_SNAPSHOT)
        table_add(rows, "-");
    else
        add_collections(rows, &run);
}

table minimum_table(const hs_answer *answer) {
    static const char *const headings[] = {
        "policy", ">minimum", ">range", ">recommended", ">GCs at minimum", ">GCs at recommended",
        NULL};
    bool leaks = answer->minima[0].unlimited.forecast.trend == HS_TREND_LEAK;
    table rows = table_start(headings);
    for (size_t i = 0; i < answer->count; i++) {
        const hs_minimum *minimum = &answer->minima[i];
        uint64_t recommended_bytes = leaks ? HS_UNKNOWN : minimum->comfortable_heap_bytes;
        table_add(&rows, "%s", answer->models[i].label);
        add_size(&rows, minimum->min_heap_bytes);
        add_range(&rows, minimum->low_bytes, minimum->high_bytes);
        add_size(&rows, recommended_bytes);
        add_collections_at(&rows, answer, i, &minimum->at_minimum, minimum->min_heap_bytes);
        add_collections_at(&rows, answer, i, &minimum->at_comfortable, recommended_bytes);
    }
    return rows;
}

table space_table(const hs_usage *usage, const hs_result *result) {
    static const char *const headings[] = {"space",         ">objects",       ">waste", ">free",
                                           ">largest free", ">fragmentation", NULL};
    table rows = table_start(headings);
    for (size_t i = 0; i < usage->space_count; i++) {
        const hs_space_usage *space = &usage->spaces[i];
        table_add(&rows, "%s", space->name);
        add_size(&rows, space->object_bytes);
        add_free_space(&rows, space,
                       tells_fragmentation(result)
                           ? hs_fragmentation(space->largest_free_bytes, space->free_bytes)
                           : NAN);
    }
    return rows;
}

table share_table(const hs_failure *failure, const hs_catalog *catalog, bool is_by_site,
                  size_t top_count) {
    static const char *const by_type[] = {">live", ">share", ">objects", "type", NULL};
    static const char *const by_site[] = {">live", ">share", ">objects", "allocated at", NULL};
    const hs_top_shares *shares = is_by_site ? &failure->sites : &failure->types;
    table rows = table_start(is_by_site ? by_site : by_type);
    for (const hs_share *share = shares->items;
         share < shares->items + hs_min(shares->count, top_count); share++) {
        add_size(&rows, share->bytes);
        table_add(&rows, "%.1f%%", hs_percent(share->bytes, failure->heap.live_bytes));
        table_add(&rows, "%s", hs_count_label(share->objects).text);
        table_add(&rows, "%s",
                  is_by_site ? catalog->sites.names.items[share->index]
                             : catalog->types.items[share->index].name);
    }
    return rows;
}

static void add_plain_value(table *rows, const json_t *value) {
    if (json_is_integer(value))
        table_add(rows, "%lld", json_integer_value(value));
    else if (json_is_real(value))
        table_add(rows, "%.9g", json_real_value(value));
    else if (json_is_boolean(value))
        table_add(rows, json_is_true(value) ? "true" : "false");
    else
        table_add(rows, "%s", json_is_string(value) ? json_string_value(value) : "");
}

void print_records_csv(const json_t *records, const char *path_list) {
    HS_ARRAY(const char *) paths = {0};
    char *copy = hs_copy_string(path_list), *rest = copy;
    do
        hs_array_push(&paths, strsep(&rest, " "));
    while (*hs_array_last(&paths));
    table rows = table_start(paths.items);
    for (size_t column = 0; column < rows.column_count; column++)
        for (char *dot; (dot = strchr(rows.cells.items[column], '.'));)
            *dot = '_';
    for (size_t i = 0; i < json_array_size(records); i++)
        for (const char *const *path = paths.items; *path; path++)
            add_plain_value(&rows, json_find(json_array_get(records, i), *path));
    table_print_csv(&rows);
    hs_array_free(&paths);
    free(copy);
}

void print_results_csv(const json_t *results) {
    print_records_csv(
        results,
        "policy label heap_bytes outcome peak_live_bytes collections.young collections.full "
        "gc.marked_bytes gc.copied_bytes gc.swept_bytes gc.effort gc.seconds gc.pause_seconds "
        "gc.longest_pause_seconds gc.thrashing at_peak.live_bytes at_peak.waste_bytes "
        "at_peak.free_bytes at_peak.largest_free_bytes at_peak.fragmentation oom.cause "
        "oom.allocation oom.allocated_bytes oom.seconds oom.request_bytes oom.type "
        "forecast.oom_seconds pauses.count pauses.p50_seconds pauses.p99_seconds "
        "pauses.stall_seconds pauses.share");
}

void print_minima_csv(const json_t *results) {
    print_records_csv(results, "policy label min_heap_bytes low_bytes high_bytes "
                               "comfortable_heap_bytes peak_live_bytes limited_by.cause");
}
