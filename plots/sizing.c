#include "plots/sizing.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/units.h"

enum {
    WIDTH_PIXELS = 1000,
    CURVE_PIXELS = 480,
    ZONE_PIXELS = 22,
    BAR_PIXELS = 44,
    FRAME_PIXELS = 150
};

static bool starts_series(const hs_run_summary *points, size_t index) {
    return index == 0 || strcmp(points[index].label, points[index - 1].label) != 0;
}

// A failing size claims the stretch up to half way to its neighbours.
static double zone_edge(const hs_run_summary *points, size_t count, size_t index, bool is_upper) {
    size_t boundary = index + is_upper;
    double bytes = (double)points[index].heap_bytes;
    if (boundary == count || starts_series(points, boundary))
        return bytes * (is_upper ? 1.01 : 0.5);
    return (bytes + (double)points[is_upper ? index + 1 : index - 1].heap_bytes) / 2;
}

typedef struct {
    double (*value_of)(const hs_run_summary *run);
    double unit;
} measure;

enum { MAX_MEASURES = 2 };

static void add_measures(hs_plot *plot, const hs_run_summary *run, const measure *measures,
                         size_t count) {
    for (size_t i = 0; i < MAX_MEASURES; i++) {
        double value = i < count ? measures[i].value_of(run) / measures[i].unit : NAN;
        hs_plot_add_data(plot, " %g", isfinite(value) ? value : -1);
    }
    hs_plot_add_data(plot, "\n");
}

static void set_extremes(hs_plot *plot, const hs_run_summaries *runs, const measure *measures,
                         size_t count) {
    hs_plot_set_number(plot, "panel_count", (double)count);
    hs_plot_declare_array(plot, "least", count);
    hs_plot_declare_array(plot, "most", count);
    for (size_t panel = 0; panel < count; panel++) {
        double least = INFINITY, most = 0;
        for (size_t i = 0; i < runs->count; i++) {
            double value = measures[panel].value_of(&runs->items[i]) / measures[panel].unit;
            least = value > 0 ? fmin(least, value) : least;
            most = fmax(most, value);
        }
        hs_plot_set_number(plot, hs_plot_name("least[%zu]", panel + 1).text, fmin(least, most));
        hs_plot_set_number(plot, hs_plot_name("most[%zu]", panel + 1).text, most);
    }
}

// Adds $seriesN with rows of: heap, whether it fails, the ends of its zone, and the measures.
static hs_plot *plot_series(const char *script, const hs_run_summaries *runs, const char *title,
                            const measure *measures, size_t measure_count) {
    const hs_run_summary *points = runs->items;
    unsigned series_count = 0;
    double smallest = INFINITY, largest = 1;
    for (size_t i = 0; i < runs->count; i++) {
        series_count += starts_series(points, i);
        smallest = fmin(smallest, (double)points[i].heap_bytes);
        largest = fmax(largest, (double)points[i].heap_bytes);
    }
    unsigned height_pixels =
        CURVE_PIXELS + (measure_count > 1 ? CURVE_PIXELS / 3u : 0) + series_count * ZONE_PIXELS;
    hs_plot *plot = hs_plot_create(script, WIDTH_PIXELS, height_pixels);
    hs_plot_unit unit = hs_plot_size_unit(largest);
    hs_plot_set_text(plot, "heading", title);
    hs_plot_set_text(plot, "size_unit", unit.name);
    hs_plot_set_number(plot, "unit_bytes", unit.amount);
    hs_plot_set_number(plot, "smallest", fmin(smallest, largest) / unit.amount);
    hs_plot_set_number(plot, "largest", largest / unit.amount);
    hs_plot_set_number(plot, "series_count", series_count);
    hs_plot_set_number(plot, "height_pixels", height_pixels);
    set_extremes(plot, runs, measures, measure_count);
    hs_plot_declare_array(plot, "name", series_count);
    for (size_t i = 0, series = 0; i < runs->count; i++) {
        if (starts_series(points, i)) {
            hs_plot_set_text(plot, hs_plot_name("name[%zu]", ++series).text, points[i].label);
            hs_plot_start_data(plot, hs_plot_name("series%zu", series).text);
        }
        hs_plot_add_data(plot, "%g %d %g %g", (double)points[i].heap_bytes / unit.amount,
                         points[i].oom_cause != NULL,
                         zone_edge(points, runs->count, i, false) / unit.amount,
                         zone_edge(points, runs->count, i, true) / unit.amount);
        add_measures(plot, &points[i], measures, measure_count);
    }
    return plot;
}

static void name_panels(hs_plot *plot, const char *first, const char *second) {
    hs_plot_declare_array(plot, "y_name", MAX_MEASURES);
    hs_plot_set_text(plot, "y_name[1]", first);
    hs_plot_set_text(plot, "y_name[2]", second);
}

static double effort_of(const hs_run_summary *point) {
    return point->oom_cause ? NAN : point->effort;
}

hs_plot *hs_plot_work(const hs_run_summaries *runs, const char *title) {
    hs_plot *plot = plot_series("curves", runs, title, &(measure){effort_of, 1}, 1);
    name_panels(plot, "bytes marked or copied per byte allocated", "");
    return plot;
}

static double p99_of(const hs_run_summary *run) {
    return run->oom_cause ? NAN : run->p99_seconds;
}

static double share_of(const hs_run_summary *run) {
    return run->oom_cause ? NAN : run->gc_share;
}

static void add_picks(hs_plot *plot, const hs_picks *picks, const measure *measures) {
    const double goals[] = {picks->goals.pause_seconds, picks->goals.gc_share};
    hs_plot_declare_array(plot, "goal", MAX_MEASURES);
    for (size_t i = 0; i < MAX_MEASURES; i++)
        hs_plot_set_number(plot, hs_plot_name("goal[%zu]", i + 1).text,
                           isfinite(goals[i]) ? goals[i] / measures[i].unit : 0);
    uint64_t largest_bytes = 0;
    hs_plot_start_data(plot, "picks");
    for (size_t i = 0; i < picks->runs.count; i++) {
        largest_bytes = hs_max(largest_bytes, picks->runs.items[i].heap_bytes);
        hs_plot_add_data(plot, "%g %zu 0 0", (double)picks->runs.items[i].heap_bytes, i + 1);
        add_measures(plot, &picks->runs.items[i], measures, MAX_MEASURES);
    }
    hs_plot_set_number(plot, "largest_pick", (double)largest_bytes);
}

hs_plot *hs_plot_pauses(const hs_run_summaries *runs, const hs_picks *picks, const char *title) {
    static const measure MEASURES[] = {{p99_of, 1e-3}, {share_of, 1e-2}};
    bool has_pauses = false, has_clock = false;
    for (size_t i = 0; i < runs->count; i++) {
        has_pauses |= p99_of(&runs->items[i]) > 0;
        has_clock |= share_of(&runs->items[i]) > 0;
    }
    if (!has_pauses)
        return hs_plot_work(runs, title);
    hs_plot *plot = plot_series("curves", runs, title, MEASURES, has_clock ? 2 : 1);
    name_panels(plot, "p99 pause (ms)", "time in GC (%)");
    if (picks)
        add_picks(plot, picks, MEASURES);
    return plot;
}

static double seconds_of(const hs_run_summary *point) {
    return point->oom_seconds;
}

static double allocation_of(const hs_run_summary *point) {
    return point->oom_cause ? (double)point->oom_allocated_bytes : NAN;
}

hs_plot *hs_plot_failure_times(const hs_run_summaries *runs, const char *title) {
    double seconds = 0, bytes = 0;
    for (size_t i = 0; i < runs->count; i++) {
        seconds = fmax(seconds, seconds_of(&runs->items[i]));
        bytes = fmax(bytes, allocation_of(&runs->items[i]));
    }
    hs_plot_unit unit = seconds > 0 ? hs_plot_time_unit(seconds) : hs_plot_size_unit(bytes);
    hs_plot *plot =
        plot_series("failure_times", runs, title,
                    &(measure){seconds > 0 ? seconds_of : allocation_of, unit.amount}, 1);
    hs_plot_set_text(plot, "y_name", seconds > 0 ? "time of the OOM" : "allocated before the OOM");
    hs_plot_set_text(plot, "y_unit", unit.name);
    return plot;
}

typedef struct {
    uint64_t waste_bytes, fragmented_bytes;
} excess;

// What lies between peak live and the minimum is split as the heap was at the failure just below.
static excess excess_of(const hs_minimum *minimum) {
    if (!minimum->failed.refusals || minimum->min_heap_bytes == HS_UNKNOWN)
        return (excess){0};
    const hs_failure *failure = &minimum->failed.failure;
    hs_space_usage total = hs_usage_total(&failure->heap.usage);
    uint64_t bytes = hs_minus(minimum->min_heap_bytes, minimum->unlimited.peak_live_bytes);
    uint64_t waste_bytes = hs_min(total.waste_bytes, bytes), scattered_bytes = bytes;
    if (failure->cause != HS_CAUSE_FRAGMENTATION)
        scattered_bytes = minimum->failed.has_cohorts
                              ? 0
                              : (uint64_t)(hs_usage_fragmentation(&failure->heap.usage) *
                                           (double)total.free_bytes);
    return (excess){waste_bytes, hs_min(scattered_bytes, bytes - waste_bytes)};
}

hs_plot *hs_plot_minima(const hs_answer *answer, const char *title) {
    const hs_minimum *bars = answer->minima;
    size_t count = answer->count;
    double largest = 1;
    for (size_t i = 0; i < count; i++) {
        const uint64_t ends[] = {bars[i].unlimited.peak_live_bytes, bars[i].min_heap_bytes,
                                 bars[i].high_bytes, bars[i].comfortable_heap_bytes};
        for (size_t end = 0; end < HS_LENGTH(ends); end++)
            largest = ends[end] == UINT64_MAX ? largest : fmax(largest, (double)ends[end]);
    }
    hs_plot *plot =
        hs_plot_create("minima", WIDTH_PIXELS, FRAME_PIXELS + (unsigned)count * BAR_PIXELS);
    hs_plot_unit unit = hs_plot_size_unit(largest);
    hs_plot_set_text(plot, "heading", title);
    hs_plot_set_text(plot, "size_unit", unit.name);
    hs_plot_set_number(plot, "largest", largest / unit.amount);
    hs_plot_set_number(plot, "bar_count", (double)count);
    hs_plot_start_data(plot, "bars");
    for (size_t i = 0; i < count; i++) {
        const hs_minimum *bar = &bars[i];
        uint64_t live_bytes = bar->unlimited.peak_live_bytes;
        excess above = excess_of(bar);
        const uint64_t sizes[] = {live_bytes,
                                  live_bytes + above.waste_bytes,
                                  live_bytes + above.waste_bytes + above.fragmented_bytes,
                                  bar->min_heap_bytes,
                                  bar->low_bytes,
                                  bar->high_bytes,
                                  bar->comfortable_heap_bytes};
        hs_text label = {0};
        hs_text_printf(&label, "%s, %s", answer->models[i].label,
                       bar->min_heap_bytes == UINT64_MAX ? "none"
                                                         : hs_size_label(bar->min_heap_bytes).text);
        hs_plot_add_data(plot, "%zu", i);
        hs_plot_add_label(plot, label.items);
        for (size_t column = 0; column < HS_LENGTH(sizes); column++)
            hs_plot_add_data(plot, " %g",
                             sizes[column] == UINT64_MAX ? NAN
                                                         : (double)sizes[column] / unit.amount);
        hs_plot_add_data(plot, "\n");
        hs_array_free(&label);
    }
    return plot;
}
