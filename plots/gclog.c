#include "plots/gclog.h"

#include <math.h>

#include "sim/base/arithmetic.h"

// Of the collections that fall on one of the columns, only the extremes are drawn.
enum { WIDTH_PIXELS = 1100, ROW_PIXELS = 290, COLUMN_COUNT = 1000, FARTHEST_CEILING = 4 };

// A forecast further off than this many lengths of the log would squeeze the log out of sight.
static const double LONGEST_OUTLOOK = 3;

typedef struct {
    hs_plot *plot;
    const hs_gclog *log;
    bool has_clock;
    double start, end;   // Seconds, or with no clock the numbers of collections.
    double x_unit;       // In the same.
    hs_plot_unit y_unit; // Of sizes.
} chart;

static double place_of(const chart *self, double seconds, size_t index) {
    return self->has_clock ? seconds : (double)index;
}

static double column_of(const chart *self, double place) {
    return floor((place - self->start) / (self->end - self->start) * COLUMN_COUNT);
}

static void add_row(const chart *self, double place, const uint64_t *sizes, size_t count) {
    hs_plot_add_data(self->plot, "%.9g", place / self->x_unit);
    for (size_t i = 0; i < count; i++)
        hs_plot_add_data(self->plot, " %g",
                         hs_is_known(sizes[i]) ? (double)sizes[i] / self->y_unit.amount : NAN);
    hs_plot_add_data(self->plot, "\n");
}

enum { BEFORE, AFTER, CAPACITY, YOUNG, OLD, LARGE, EXTERNAL, SIZE_COUNT };

static void merge_sizes(const hs_log_entry *entry, uint64_t sizes[SIZE_COUNT]) {
    const hs_collection *collection = &entry->collection;
    const uint64_t added[SIZE_COUNT] = {collection->heap.before_bytes,
                                        collection->heap.after_bytes,
                                        collection->heap.capacity_bytes,
                                        collection->young.after_bytes,
                                        collection->old.after_bytes,
                                        entry->large_object_bytes,
                                        entry->external_bytes};
    for (size_t i = 0; i < SIZE_COUNT; i++)
        if (hs_is_known(added[i]))
            sizes[i] = i == AFTER ? hs_min(sizes[i], added[i])
                                  : hs_max(hs_known_or(sizes[i], 0), added[i]);
}

// Returns a bit for each size that is ever above 0.
static uint64_t add_sizes(const chart *self) {
    uint64_t sizes[SIZE_COUNT], present = 0;
    double place = NAN;
    hs_plot_start_data(self->plot, "sizes");
    for (size_t i = 0; i < self->log->entries.count; i++) {
        const hs_log_entry *entry = &self->log->entries.items[i];
        double next = place_of(self, entry->collection.seconds, i);
        if (!hs_entry_has_level(entry) || isnan(next))
            continue;
        if (column_of(self, next) != column_of(self, place)) {
            if (!isnan(place))
                add_row(self, place, sizes, SIZE_COUNT);
            memset(sizes, 0xff, sizeof sizes);
        }
        place = next;
        merge_sizes(entry, sizes);
        for (size_t s = 0; s < SIZE_COUNT; s++)
            present |= hs_known_or(sizes[s], 0) ? hs_bit(s) : 0;
    }
    if (!isnan(place))
        add_row(self, place, sizes, SIZE_COUNT);
    return present;
}

static void add_measurements(const chart *self, const hs_live_set *live) {
    double last_column = NAN;
    hs_plot_start_data(self->plot, "measured");
    for (size_t i = 0; i < live->points.count; i++) {
        const hs_live_point *point = &live->points.items[i];
        double place = place_of(self, point->seconds, point->entry->collection.index);
        if (point->is_measured && !isnan(place) && column_of(self, place) != last_column) {
            add_row(self, place, &point->left_bytes, 1);
            last_column = column_of(self, place);
        }
    }
    hs_plot_set_number(self->plot, "has_measured", !isnan(last_column));
}

// With no clock, pauses are spread evenly over the collections.
static void add_pauses(const chart *self, hs_collection_kind kind) {
    const hs_gclog *log = self->log;
    double place = NAN, longest_seconds = 0;
    hs_plot_start_data(self->plot, hs_collection_kind_names[kind]);
    for (size_t i = 0; i < log->pauses.count; i++) {
        const hs_log_pause *pause = &log->pauses.items[i];
        double next = place_of(self, pause->seconds, i * log->entries.count / log->pauses.count);
        if (pause->kind != kind || isnan(next) || !(pause->pause_seconds > 0))
            continue;
        if (!isnan(place) && column_of(self, next) != column_of(self, place)) {
            hs_plot_add_data(self->plot, "%.9g %g\n", place / self->x_unit, 1000 * longest_seconds);
            longest_seconds = 0;
        }
        place = next;
        longest_seconds = fmax(longest_seconds, pause->pause_seconds / pause->count);
    }
    if (!isnan(place))
        hs_plot_add_data(self->plot, "%.9g %g\n", place / self->x_unit, 1000 * longest_seconds);
}

// 0 for one that is so far above a steady heap that it would flatten the curves.
static uint64_t ceiling_in_sight(const hs_gclog *log, const hs_log_outlook *outlook) {
    bool is_near = outlook->has_failed || outlook->forecast.trend >= HS_TREND_UNPROVEN;
    for (size_t i = 0; i < log->entries.count && !is_near; i++)
        is_near = hs_known_or(log->entries.items[i].collection.heap.before_bytes, 0) >=
                  outlook->ceiling_bytes / FARTHEST_CEILING;
    return is_near ? outlook->ceiling_bytes : 0;
}

static void add_outlook(chart *self, const hs_log_outlook *outlook) {
    const hs_forecast *forecast = &outlook->forecast;
    hs_plot *plot = self->plot;
    double horizon = self->end + LONGEST_OUTLOOK * (self->end - self->start);
    bool shows_failure = outlook->has_failed && !isnan(forecast->oom_seconds);
    bool is_ahead = !outlook->has_failed && forecast->oom_seconds < horizon;
    hs_plot_set_number(plot, "ceiling",
                       (double)ceiling_in_sight(self->log, outlook) / self->y_unit.amount);
    hs_plot_set_number(plot, "has_failed", shows_failure);
    hs_plot_set_number(plot, "is_ahead", is_ahead);
    hs_plot_set_text(plot, "outlook_title",
                     outlook->has_failed                ? "out of memory"
                     : forecast->trend == HS_TREND_LEAK ? "forecast"
                                                        : "if it goes on");
    hs_plot_start_data(plot, "outlook");
    if (shows_failure)
        add_row(self, forecast->oom_seconds, &outlook->last_bytes, 1);
    if (!is_ahead)
        return;
    add_row(self, outlook->last_seconds, &outlook->last_bytes, 1);
    if (outlook->full_seconds > outlook->last_seconds)
        add_row(self, outlook->full_seconds, &outlook->ceiling_bytes, 1);
    add_row(self, forecast->oom_seconds, &outlook->ceiling_bytes, 1);
    self->end = fmin(forecast->high_seconds, horizon);
    hs_plot_set_number(plot, "earliest", forecast->low_seconds / self->x_unit);
    hs_plot_set_number(plot, "latest", self->end / self->x_unit);
}

static void choose_time_axis(chart *self) {
    static const struct {
        double seconds;
        const char *name;
    } UNITS[] = {{1, "seconds"}, {60, "minutes"}, {3600, "hours"}, {86400, "days"}};
    const hs_gclog *log = self->log;
    self->start = self->end = NAN;
    for (size_t i = 0; i < log->entries.count; i++) {
        self->start = fmin(self->start, log->entries.items[i].collection.seconds);
        self->end = fmax(self->end, hs_entry_end_seconds(&log->entries.items[i]));
    }
    self->has_clock = self->end > self->start;
    if (!self->has_clock) {
        self->start = 0;
        self->end = (double)hs_max(log->entries.count, 2) - 1;
    }
    size_t unit = 0;
    while (self->has_clock && unit + 1 < HS_LENGTH(UNITS) &&
           self->end > 3 * UNITS[unit + 1].seconds)
        unit++;
    self->x_unit = UNITS[unit].seconds;
    hs_plot_set_text(self->plot, "x_name", self->has_clock ? UNITS[unit].name : "collection");
}

static bool has_generations(const hs_gclog *log) {
    for (size_t i = 0; i < log->entries.count && !log->is_relative; i++)
        if (hs_is_known(log->entries.items[i].collection.old.after_bytes) ||
            hs_known_or(log->entries.items[i].external_bytes, 0))
            return true;
    return false;
}

hs_plot *hs_plot_gclog(const hs_gclog *log, const hs_live_set *live, const hs_log_outlook *outlook,
                       const char *title) {
    unsigned row_count = has_generations(log) ? 3 : 2;
    uint64_t largest_bytes = hs_max(outlook->ceiling_bytes, hs_gclog_capacities(log).heap_bytes);
    chart self = {.plot = hs_plot_create("gclog", WIDTH_PIXELS, row_count * ROW_PIXELS),
                  .log = log,
                  .y_unit = hs_plot_size_unit((double)largest_bytes / FARTHEST_CEILING)};
    if (log->is_relative)
        self.y_unit = (hs_plot_unit){(double)HS_NOMINAL_CAPACITY / 100, "% of old"};
    choose_time_axis(&self);
    hs_plot_set_text(self.plot, "heading", title);
    hs_plot_set_text(self.plot, "y_name", self.y_unit.name);
    hs_plot_set_number(self.plot, "row_count", row_count);
    hs_plot_set_number(self.plot, "present", (double)add_sizes(&self));
    add_measurements(&self, live);
    for (hs_collection_kind kind = 0; kind < HS_COLLECTION_KIND_COUNT; kind++)
        add_pauses(&self, kind);
    add_outlook(&self, outlook);
    // A moment late in a long run would leave the two ends the same in print.
    double margin = fmax((self.end - self.start) / 100, self.end / 10000);
    hs_plot_set_number(self.plot, "x_start", (self.start - margin) / self.x_unit);
    hs_plot_set_number(self.plot, "x_end", (self.end + margin) / self.x_unit);
    return self.plot;
}
