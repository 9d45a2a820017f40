#include "replay/results/tables.h"

#include <math.h>

#include "replay/results/records.h"
#include "sim/base/memory.h"

const char *const TYPE_HEADINGS[] = {">live", ">share", ">objects", "type", NULL};
const char *const SITE_HEADINGS[] = {">live", ">share", ">objects", "allocated at", NULL};

static void add_size(table *rows, const json_t *record, const char *path) {
    table_add(rows, "%s", size_at(record, path).text);
}

static void add_percent(table *rows, double share) {
    if (isfinite(share))
        table_add(rows, "%.1f%%", 100 * share);
    else
        table_add(rows, "-");
}

static void add_free_space(table *rows, const json_t *record) {
    add_size(rows, record, "waste_bytes");
    add_size(rows, record, "free_bytes");
    add_size(rows, record, "largest_free_bytes");
    add_percent(rows, json_real_at(record, "fragmentation"));
}

static void add_outcome(table *rows, const json_t *result) {
    if (!record_is_oom(result))
        table_add(rows, json_is_true(json_find(result, "gc.thrashing")) ? "ok, thrashing" : "ok");
    else if (json_count_at(result, "oom.request_bytes") == HS_UNKNOWN)
        table_add(rows, "does not start");
    else
        table_add(rows, "OOM (%s) after %s", json_text_at(result, "oom.cause"),
                  hs_size_label(json_count_at(result, "oom.allocated_bytes")).text);
}

table outcome_table(const json_t *results) {
    static const char *const headings[] = {"policy",    ">heap",         ">peak live", ">young GCs",
                                           ">full GCs", ">est. GC time", "outcome",    NULL};
    table rows = table_start(headings);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        table_add(&rows, "%s", json_text_at(result, "label"));
        add_size(&rows, result, "heap_bytes");
        add_size(&rows, result, "peak_live_bytes");
        table_add(&rows, "%s", count_at(result, "collections.young").text);
        table_add(&rows, "%s", count_at(result, "collections.full").text);
        table_add(&rows, "%s", duration_at(result, "gc.seconds").text);
        add_outcome(&rows, result);
    }
    return rows;
}

table occupancy_table(const json_t *results) {
    static const char *const headings[] = {"policy", "at",    ">live",         ">garbage",
                                           ">waste", ">free", ">largest free", ">fragmentation",
                                           NULL};
    static const char *const moments[][2] = {{"at_peak", "peak"}, {"oom", "OOM"}};
    table rows = table_start(headings);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        for (size_t moment = 0; moment < HS_LENGTH(moments); moment++) {
            const json_t *heap = json_find(result, moments[moment][0]);
            if (!json_array_size(json_find(heap, "spaces")))
                continue;
            table_add(&rows, "%s", json_text_at(result, "label"));
            table_add(&rows, "%s", moments[moment][1]);
            add_size(&rows, heap, "live_bytes");
            add_size(&rows, heap, "garbage_bytes");
            add_free_space(&rows, heap);
        }
    }
    return rows;
}

static void add_range(table *rows, const json_t *result) {
    uint64_t low = json_count_at(result, "low_bytes"), high = json_count_at(result, "high_bytes");
    if (low == high)
        table_add(rows, "-");
    else if (high == HS_UNKNOWN)
        table_add(rows, "%s or more", hs_size_label(low).text);
    else
        table_add(rows, "%s to %s", hs_size_label(low).text, hs_size_label(high).text);
}

static void add_collections(table *rows, const json_t *run) {
    if (json_is_object(run))
        table_add(rows, "%s + %s", count_at(run, "collections.young").text,
                  count_at(run, "collections.full").text);
    else
        table_add(rows, "-");
}

table minimum_table(const json_t *results) {
    static const char *const headings[] = {
        "policy",        ">peak live",   ">minimum",      ">range",
        ">young + full", ">comfortable", ">young + full", NULL};
    table rows = table_start(headings);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        table_add(&rows, "%s", json_text_at(result, "label"));
        add_size(&rows, result, "peak_live_bytes");
        add_size(&rows, result, "min_heap_bytes");
        add_range(&rows, result);
        add_collections(&rows, json_find(result, "at_minimum"));
        add_size(&rows, result, "comfortable_heap_bytes");
        add_collections(&rows, json_find(result, "at_comfortable"));
    }
    return rows;
}

table space_table(const json_t *heap) {
    static const char *const headings[] = {"space",         ">objects",       ">waste", ">free",
                                           ">largest free", ">fragmentation", NULL};
    table rows = table_start(headings);
    const json_t *spaces = json_find(heap, "spaces");
    for (size_t i = 0; i < json_array_size(spaces); i++) {
        const json_t *space = json_array_get(spaces, i);
        table_add(&rows, "%s", json_text_at(space, "name"));
        add_size(&rows, space, "object_bytes");
        add_free_space(&rows, space);
    }
    return rows;
}

table share_table(const char *const *headings, const json_t *shares, uint64_t whole_bytes) {
    table rows = table_start(headings);
    for (size_t i = 0; i < json_array_size(shares); i++) {
        const json_t *share = json_array_get(shares, i);
        add_size(&rows, share, "bytes");
        add_percent(&rows, json_real_at(share, "bytes") / (double)whole_bytes);
        table_add(&rows, "%s", count_at(share, "objects").text);
        table_add(&rows, "%s", json_text_at(share, "name"));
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

void print_records_csv(const json_t *records, const char *const *paths) {
    table rows = table_start(paths);
    for (size_t column = 0; column < rows.column_count; column++)
        for (char *dot; (dot = strchr(rows.cells.items[column], '.'));)
            *dot = '_';
    for (size_t i = 0; i < json_array_size(records); i++)
        for (const char *const *path = paths; *path; path++)
            add_plain_value(&rows, json_find(json_array_get(records, i), *path));
    table_print_csv(&rows);
}

void print_results_csv(const json_t *results) {
    static const char *const paths[] = {"policy",
                                        "label",
                                        "heap_bytes",
                                        "outcome",
                                        "peak_live_bytes",
                                        "collections.young",
                                        "collections.full",
                                        "gc.marked_bytes",
                                        "gc.copied_bytes",
                                        "gc.swept_bytes",
                                        "gc.effort",
                                        "gc.seconds",
                                        "gc.pause_seconds",
                                        "gc.longest_pause_seconds",
                                        "gc.thrashing",
                                        "at_peak.live_bytes",
                                        "at_peak.waste_bytes",
                                        "at_peak.free_bytes",
                                        "at_peak.largest_free_bytes",
                                        "at_peak.fragmentation",
                                        "oom.cause",
                                        "oom.allocation",
                                        "oom.allocated_bytes",
                                        "oom.seconds",
                                        "oom.request_bytes",
                                        "oom.type",
                                        "forecast.oom_seconds",
                                        NULL};
    print_records_csv(results, paths);
}

void print_minima_csv(const json_t *results) {
    static const char *const paths[] = {"policy",
                                        "label",
                                        "min_heap_bytes",
                                        "low_bytes",
                                        "high_bytes",
                                        "comfortable_heap_bytes",
                                        "peak_live_bytes",
                                        "limited_by.cause",
                                        NULL};
    print_records_csv(results, paths);
}
