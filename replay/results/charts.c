#include "replay/results/charts.h"

#include <inttypes.h>

#include "plots/sizing.h"
#include "replay/results/records.h"
#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"

hs_text chart_heading(const json_t *document) {
    hs_text heading = {0};
    hs_text_printf(&heading, "%s", json_text_at(document, "input"));
    uint64_t input_count = json_count_at(document, "input_count");
    if (input_count != HS_UNKNOWN && input_count > 1)
        hs_text_printf(&heading, " and %" PRIu64 " more", input_count - 1);
    return heading;
}

// What lies between peak live and the minimum is split as the heap was at the failure just below.
static hs_minimum_bar bar_of(const json_t *result) {
    hs_minimum_bar bar = {.label = json_text_at(result, "label"),
                          .live_bytes = json_count_at(result, "peak_live_bytes"),
                          .min_heap_bytes = json_count_at(result, "min_heap_bytes"),
                          .low_bytes = json_count_at(result, "low_bytes"),
                          .high_bytes = json_count_at(result, "high_bytes"),
                          .comfortable_heap_bytes =
                              json_count_at(result, "comfortable_heap_bytes")};
    const json_t *limit = json_find(result, "limited_by");
    if (!json_is_object(limit) || bar.min_heap_bytes == HS_UNKNOWN)
        return bar;
    uint64_t excess_bytes = hs_minus(bar.min_heap_bytes, bar.live_bytes);
    bar.waste_bytes = hs_min(json_count_at(limit, "waste_bytes"), excess_bytes);
    double scattered_bytes =
        json_real_at(limit, "fragmentation") * json_real_at(limit, "free_bytes");
    if (strcmp(json_text_at(limit, "cause"), hs_cause_names[HS_CAUSE_FRAGMENTATION]) == 0)
        bar.fragmented_bytes = excess_bytes - bar.waste_bytes;
    else if (scattered_bytes > 0)
        bar.fragmented_bytes = hs_min((uint64_t)scattered_bytes, excess_bytes - bar.waste_bytes);
    return bar;
}

hs_plot *chart_of_minima(const json_t *document) {
    const json_t *results = json_find(document, "results");
    size_t count = json_array_size(results);
    hs_minimum_bar *bars = hs_alloc(count, sizeof *bars);
    for (size_t i = 0; i < count; i++)
        bars[i] = bar_of(json_array_get(results, i));
    hs_text heading = chart_heading(document);
    hs_plot *plot = hs_plot_minima(bars, count, heading.items);
    hs_array_free(&heading);
    free(bars);
    return plot;
}

static hs_plot *chart_of_sweep(const json_t *document,
                               hs_plot *(*draw)(const hs_sweep_point *, size_t, const char *)) {
    const json_t *results = json_find(document, "results");
    size_t count = json_array_size(results);
    hs_sweep_point *points = hs_alloc(count, sizeof *points);
    for (size_t i = 0; i < count; i++) {
        const json_t *result = json_array_get(results, i);
        points[i] =
            (hs_sweep_point){.label = json_text_at(result, "label"),
                             .heap_bytes = json_count_at(result, "heap_bytes"),
                             .is_oom = record_is_oom(result),
                             .effort = json_real_at(result, "gc.effort"),
                             .oom_seconds = json_real_at(result, "forecast.oom_seconds"),
                             .oom_allocated_bytes = json_count_at(result, "oom.allocated_bytes")};
    }
    hs_text heading = chart_heading(document);
    hs_plot *plot = draw(points, count, heading.items);
    hs_array_free(&heading);
    free(points);
    return plot;
}

hs_plot *chart_of_work(const json_t *document) {
    return chart_of_sweep(document, hs_plot_work);
}

hs_plot *chart_of_failure_times(const json_t *document) {
    return chart_of_sweep(document, hs_plot_failure_times);
}
