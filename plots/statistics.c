#include "plots/statistics.h"

#include "sim/base/arithmetic.h"
#include "sim/base/units.h"

enum { WIDTH_PIXELS = 1100, ROW_PIXELS = 350, BAR_COUNT = 8, MAX_AXIS_LABELS = 7 };

// The end of a qualified name says most.
static const char *short_name(const char *name) {
    enum { MAX_BYTES = 56 };
    while (strlen(name) > MAX_BYTES && strchr(name, '.'))
        name = strchr(name, '.') + 1;
    return name;
}

// Rows of: place from the top, share of the bytes, label.
static void add_bars(hs_plot *plot, const char *name, const hs_statistics *statistics,
                     const hs_allocator_totals *totals, bool is_at_peak) {
    hs_plot_start_data(plot, name);
    for (size_t i = 0; i < hs_min(totals->count, BAR_COUNT); i++) {
        const hs_allocator_total *total = &totals->items[i];
        uint64_t bytes = is_at_peak ? total->at_peak.bytes : total->allocated.bytes;
        uint64_t whole = is_at_peak ? statistics->at_peak.bytes : statistics->allocated.bytes;
        hs_text label = {0};
        hs_text_printf(&label, "%s, %s", short_name(total->name), hs_size_label(bytes).text);
        hs_plot_add_data(plot, "%zu %g", i, hs_percent(bytes, whole));
        hs_plot_add_label(plot, label.items);
        hs_plot_add_data(plot, "\n");
        hs_array_free(&label);
    }
    if (!totals->count)
        hs_plot_add_data(plot, "0 0 none\n");
}

static void add_rankings(hs_plot *plot, const char *name, const char *peak_name,
                         const hs_statistics *statistics, const hs_allocator_totals *totals) {
    hs_allocator_totals by_peak = hs_totals_by_peak(totals);
    add_bars(plot, name, statistics, totals, false);
    add_bars(plot, peak_name, statistics, &by_peak, true);
    hs_array_free(&by_peak);
}

// Rows of: bin, share of the objects, share of the bytes, label on the axis.
static void add_bin(hs_plot *plot, hs_bin_range range, size_t bin, double objects, double bytes) {
    size_t step = hs_divide_up(range.end - range.first, MAX_AXIS_LABELS);
    hs_plot_add_data(plot, "%zu %g %g", bin, objects, bytes);
    hs_plot_add_label(plot,
                      (bin - range.first) % step ? "" : hs_size_label(hs_bin_start(bin)).text);
    hs_plot_add_data(plot, "\n");
}

static void add_sizes(hs_plot *plot, const hs_statistics *statistics) {
    hs_bin_range range = hs_statistics_size_bins(statistics);
    range.end++; // For the label at the end of the last bin.
    hs_plot_start_data(plot, "sizes");
    for (size_t bin = range.first; bin < range.end; bin++)
        add_bin(plot, range, bin,
                hs_percent(statistics->by_size[bin].objects, statistics->allocated.objects),
                hs_percent(statistics->by_size[bin].bytes, statistics->allocated.bytes));
}

static void add_survival(hs_plot *plot, const hs_statistics *statistics) {
    hs_bin_range range = hs_statistics_age_bins(statistics);
    if (range.end < range.first + 2)
        range = (hs_bin_range){0, range.first + 1};
    hs_plot_start_data(plot, "survival");
    for (size_t bin = range.first; bin < range.end; bin++) {
        hs_survival survival = hs_statistics_survival(statistics, bin);
        add_bin(plot, range, bin, 100 * survival.objects, 100 * survival.bytes);
    }
}

hs_plot *hs_plot_statistics(const hs_statistics *statistics, const char *title) {
    unsigned row_count = statistics->sites.count ? 3 : 2;
    hs_plot *plot = hs_plot_create("statistics", WIDTH_PIXELS, row_count * ROW_PIXELS);
    hs_plot_set_text(plot, "heading", title);
    hs_plot_set_number(plot, "row_count", row_count);
    hs_plot_set_number(plot, "bar_count", BAR_COUNT);
    add_rankings(plot, "types", "types_at_peak", statistics, &statistics->types);
    add_rankings(plot, "sites", "sites_at_peak", statistics, &statistics->sites);
    add_sizes(plot, statistics);
    add_survival(plot, statistics);
    return plot;
}
