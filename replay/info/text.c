// `heapsim info` for a person: what the input does first, then who allocates, then the
// distributions.
#include <inttypes.h>
#include <math.h>

#include "replay/cli/console.h"
#include "replay/cli/table.h"
#include "replay/info/views.h"
#include "replay/results/present.h"
#include "sim/base/arithmetic.h"
#include "sim/base/units.h"

// A table has a row for each fourfold step, where JSON and CSV have every doubling.
enum { BINS_PER_ROW = 2 };

static void say_amount(const char *lead, hs_amount amount, const char *rest) {
    say_field(lead, "%s in %s object%s%s", hs_size_label(amount.bytes).text,
              hs_count_label(amount.objects).text, amount.objects == 1 ? "" : "s", rest);
}

static void say_count(const char *lead, uint64_t count) {
    if (count)
        say_field(lead, "%s", hs_count_label(count).text);
}

static bool is_snapshot(const stream_info *info) {
    return info->stream->origin.basis == HS_BASIS_SNAPSHOT;
}

static void say_origin(const stream_info *info) {
    const hs_origin *origin = &info->stream->origin;
    if (console_is_verbose())
        say_field("Input", "%s", info->input);
    say_wrapped("Format       ", "%s: %s", info->format->name, info->format->summary);
    say_field("Basis", "%s", hs_basis_names[origin->basis]);
    if (origin->runtime && origin->version)
        say_field("Runtime", "%s %" PRIu32, hs_runtime_names[origin->runtime], origin->version);
    else if (origin->runtime)
        say_field("Runtime", "%s", hs_runtime_names[origin->runtime]);
    if (!console_is_verbose())
        return;
    if (origin->layout.header_bytes)
        say_field("Layout", "%" PRIu32 "-byte headers, %" PRIu32 "-byte references",
                  origin->layout.header_bytes, origin->layout.reference_bytes);
    for (size_t i = 0; i < info->stream->properties.count; i++) {
        const hs_property *property = &info->stream->properties.items[i];
        say_wrapped(i ? "             " : "Properties   ", "%s: %s", property->name,
                    property->value);
    }
}

static void say_totals(const hs_statistics *statistics) {
    hs_text rate = {0}, when = {0};
    if (statistics->seconds > 0) {
        double per_second = (double)statistics->allocated.bytes / statistics->seconds;
        hs_text_printf(&rate, ", %s/s", hs_size_label((uint64_t)fmin(per_second, 0x1p63)).text);
    }
    hs_text_printf(&when, ", after %s of allocation",
                   hs_size_label(statistics->allocated_bytes_at_peak).text);
    if (!isnan(statistics->seconds_at_peak))
        hs_text_printf(&when, " (at %s)", hs_duration_label(statistics->seconds_at_peak).text);
    say_amount("Allocated", statistics->allocated, hs_text_string(&rate));
    say_amount("Peak live", statistics->at_peak, hs_text_string(&when));
    say_amount("Live at end", statistics->at_end, "");
    say_field("Objects died", "%s", hs_count_label(statistics->deaths).text);
    say_count("Softly held", statistics->softened_objects);
    if (statistics->seconds > 0)
        say_field("Duration", "%s", hs_duration_label(statistics->seconds).text);
    say_count("Threads", statistics->threads.count);
    say_count("Forced GCs", statistics->checkpoints);
    say_count("System.gc()", statistics->explicit_collections);
    hs_array_free(&rate);
    hs_array_free(&when);
}

static void say_resident(const hs_figures *figures) {
    if (figures->peak_resident_bytes)
        say_field("Resident", "%s at most, with %s of heap committed; up to %s non-heap",
                  hs_size_label(figures->peak_resident_bytes).text,
                  hs_size_label(figures->committed_heap_bytes).text,
                  hs_size_label(figures->beside_heap_bytes).text);
}

static void print_ranking(const stream_info *info, const char *heading,
                          const hs_allocator_totals *totals, bool is_at_peak) {
    if (!totals->count || !info->top_count)
        return;
    const char *headings[] = {">bytes", ">share", ">objects", heading, NULL};
    table rows = table_start(headings);
    hs_amount whole = is_at_peak ? info->statistics->at_peak : info->statistics->allocated;
    for (size_t i = 0; i < hs_min(totals->count, info->top_count); i++) {
        const hs_allocator_total *total = &totals->items[i];
        hs_amount amount = is_at_peak ? total->at_peak : total->allocated;
        table_add(&rows, "%s", hs_size_label(amount.bytes).text);
        table_add(&rows, "%.1f%%", hs_percent(amount.bytes, whole.bytes));
        table_add(&rows, "%s", hs_count_label(amount.objects).text);
        table_add(&rows, "%s", *total->name ? total->name : "(unnamed)");
    }
    say_heading("%s, by %s", is_at_peak ? "Live at the peak" : "Allocated", heading);
    table_print(&rows);
}

static void print_rankings(const stream_info *info, const char *heading,
                           const hs_allocator_totals *totals) {
    hs_allocator_totals by_peak = hs_totals_by_peak(totals);
    if (!is_snapshot(info))
        print_ranking(info, heading, totals, false);
    print_ranking(info, heading, &by_peak, true);
    hs_array_free(&by_peak);
}

void info_print_allocators(const stream_info *info) {
    print_ranking(info, "type", &info->statistics->types, false);
    print_ranking(info, "site", &info->statistics->sites, false);
}

static void print_growers(const stream_info *info) {
    static const char *const HEADINGS[] = {">gained", ">a minute", "type", "site", NULL};
    const hs_growers *growers = &info->statistics->growers;
    if (!growers->count || !info->top_count)
        return;
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i < hs_min(growers->count, info->top_count); i++) {
        const hs_grower *each = &growers->items[i];
        table_add(&rows, "%s", hs_size_label(each->bytes).text);
        table_add(&rows, "%s", hs_size_label(hs_grower_bytes_per_minute(each)).text);
        table_add(&rows, "%s", each->type);
        table_add(&rows, "%s", each->site);
    }
    say_heading("Sites whose live objects keep growing, in the last two thirds of the time");
    table_print(&rows);
}

static hs_amount sum_of_bins(const hs_amount *bins, size_t first, size_t end) {
    hs_amount sum = {0};
    for (size_t bin = first; bin < hs_min(end, HS_BIN_COUNT); bin++) {
        sum.objects += bins[bin].objects;
        sum.bytes += bins[bin].bytes;
    }
    return sum;
}

static void add_shares(table *rows, hs_amount amount, hs_amount whole) {
    table_add(rows, "%s", hs_count_label(amount.objects).text);
    table_add(rows, "%.1f%%", hs_percent(amount.objects, whole.objects));
    table_add(rows, "%s", hs_size_label(amount.bytes).text);
    table_add(rows, "%.1f%%", hs_percent(amount.bytes, whole.bytes));
}

static void print_sizes(const hs_statistics *statistics) {
    static const char *const HEADINGS[] = {">from",  ">below", ">objects", ">share",
                                           ">bytes", ">share", NULL};
    hs_bin_range range = hs_statistics_size_bins(statistics);
    table rows = table_start(HEADINGS);
    for (size_t bin = range.first; bin < range.end; bin += BINS_PER_ROW) {
        hs_amount amount = sum_of_bins(statistics->by_size, bin, bin + BINS_PER_ROW);
        if (!amount.objects)
            continue;
        table_add(&rows, "%s", hs_size_label(hs_bin_start(bin)).text);
        table_add(&rows, "%s", hs_size_label(hs_bin_start(bin + BINS_PER_ROW)).text);
        add_shares(&rows, amount, statistics->allocated);
    }
    say_heading("Object sizes");
    table_print(&rows);
}

static void print_lifetimes(const stream_info *info) {
    static const char *const HEADINGS[] = {">age",   ">died before it",  ">share",         ">bytes",
                                           ">share", ">objects survive", ">bytes survive", NULL};
    const hs_statistics *statistics = info->statistics;
    hs_bin_range range = hs_statistics_age_bins(statistics);
    if (range.first == range.end)
        return;
    table rows = table_start(HEADINGS);
    for (size_t from = 0, bin = range.first; from + 1 < range.end;
         from = bin, bin = hs_min(bin + BINS_PER_ROW, range.end - 1)) {
        hs_survival survival = hs_statistics_survival(statistics, bin);
        table_add(&rows, "%s", hs_size_label(hs_bin_start(bin)).text);
        add_shares(&rows, sum_of_bins(statistics->by_lifetime, from, bin), statistics->allocated);
        table_add(&rows, "%.2f%%", 100 * survival.objects);
        table_add(&rows, "%.2f%%", 100 * survival.bytes);
    }
    say_heading("Lifetimes, where age is the bytes allocated since an object's birth");
    table_print(&rows);
    if (info->stream->origin.deaths_at_checkpoints && statistics->checkpoints)
        say_wrapped("",
                    "Dead objects were found by a forced GC every %s on average, so shorter "
                    "lifetimes are estimates.",
                    hs_size_label(statistics->allocated.bytes / statistics->checkpoints).text);
}

static void say_verdict(const stream_info *info) {
    const hs_statistics *statistics = info->statistics;
    hs_text text = {0};
    if (is_snapshot(info)) {
        hs_text_printf(&text, "The heap holds %s in %s objects.",
                       hs_size_label(statistics->at_peak.bytes).text,
                       hs_count_label(statistics->at_peak.objects).text);
    } else {
        hs_text_printf(&text, "The program allocates %s in %s objects",
                       hs_size_label(statistics->allocated.bytes).text,
                       hs_count_label(statistics->allocated.objects).text);
        if (statistics->seconds > 0)
            hs_text_printf(&text, " over %s", hs_duration_label(statistics->seconds).text);
        hs_text_printf(&text, ", with %s live at the peak.",
                       hs_size_label(statistics->at_peak.bytes).text);
    }
    say_text("", &text);
    if (statistics->growers.count)
        say_wrapped("", "Live objects keep growing at %s: look there for a leak.",
                    statistics->growers.items[0].site);
    else
        say("'heapsim minheap' finds the heap that it needs.");
}

static void print_details(const stream_info *info) {
    const hs_statistics *statistics = info->statistics;
    print_rankings(info, "site", &statistics->sites);
    if (statistics->threads.count > 1)
        print_ranking(info, "thread", &statistics->threads, false);
    if (statistics->allocated.objects)
        print_sizes(statistics);
    if (statistics->deaths || statistics->softened_objects)
        print_lifetimes(info);
}

void info_print_text(const stream_info *info) {
    if (info->series) {
        dump_print_growth(info->series);
        say_assumptions(&info->stream->assumptions);
        return;
    }
    if (!console_page())
        say_verdict(info);
    say_blank_line();
    say_origin(info);
    if (console_is_verbose())
        say_totals(info->statistics);
    say_resident(&info->stream->figures);
    print_growers(info);
    print_rankings(info, "type", &info->statistics->types);
    if (console_is_verbose())
        print_details(info);
    say_assumptions(&info->stream->assumptions);
    say_what_verbose_adds("totals, allocation sites, threads, object sizes and lifetimes");
}
