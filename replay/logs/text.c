// A GC log's analysis for people: what matters first, then the tables.
#include <inttypes.h>
#include <math.h>

#include "replay/cli/console.h"
#include "replay/cli/table.h"
#include "replay/logs/analysis.h"
#include "sim/base/arithmetic.h"
#include "sim/base/units.h"
#include "sim/gclog/cohorts.h"

enum { MOST_ROWS = 8, BRIEF_PROCESS_ROWS = 4 };

static hs_label size_cell(uint64_t bytes) {
    return hs_is_known(bytes) ? hs_size_label(bytes) : (hs_label){"-"};
}

static hs_label rate_label(double bytes_per_second) {
    static const struct {
        double seconds;
        const char *name;
    } PERIODS[] = {{1, "s"}, {60, "min"}, {3600, "h"}, {86400, "day"}};
    size_t i = 0;
    while (i + 1 < HS_LENGTH(PERIODS) && bytes_per_second * PERIODS[i].seconds < 100 * 1024)
        i++;
    hs_label label;
    snprintf(label.text, sizeof label.text, "%.24s/%s",
             hs_size_label((uint64_t)fmin(bytes_per_second * PERIODS[i].seconds, 0x1p62)).text,
             PERIODS[i].name);
    return label;
}

static void describe_setup(const hs_gclog *log, hs_text *text) {
    static const char *const NAMES[HS_RUNTIME_COUNT] = {"Android", "HotSpot", "Dalvik", "ART",
                                                        "OpenJ9"};
    const hs_log_setup *setup = &log->setup;
    hs_text_printf(text, "%s", NAMES[setup->runtime]);
    if (setup->runtime == HS_RUNTIME_HOTSPOT && setup->version > 8)
        hs_text_printf(text, " %" PRIu32, setup->version);
    if (setup->collector)
        hs_text_printf(text, ", %s", setup->collector);
    if (hs_is_known(log->process.id))
        hs_text_printf(text, ", process %" PRIu64, log->process.id);
    if (log->process.name)
        hs_text_printf(text, " (%s)", log->process.name);
}

static void describe_growth(const log_analysis *analysis, hs_text *text) {
    const hs_log_outlook *outlook = &analysis->outlook;
    double rate = outlook->forecast.bytes_per_second;
    hs_text_printf(text, "%s: ",
                   outlook->forecast.trend == HS_TREND_UNPROVEN ? "Undecided"
                   : outlook->forecast.is_confirmed             ? "A leak"
                                                                : "Probably a leak");
    if (isnan(rate))
        hs_text_printf(text, "the heap after GC keeps growing.");
    else if (analysis->log->is_relative)
        hs_text_printf(text, "the old generation fills by %.2g%% a minute.",
                       rate * 60 * 100 / (double)HS_NOMINAL_CAPACITY);
    else
        hs_text_printf(text, "the heap after GC grows by %s.", rate_label(rate).text);
    if (outlook->has_failed)
        return;
    if (outlook->is_starting)
        hs_text_printf(text, " But classes are still being loaded, so this may be start-up.");
    else if (outlook->forecast.is_brief && outlook->forecast.trend == HS_TREND_UNPROVEN)
        hs_text_printf(text, " But a few seconds cannot tell a leak from start-up.");
    else if (!outlook->forecast.is_confirmed)
        hs_text_printf(
            text, " No recent old-generation collection shows whether that is live or garbage.");
    else if (outlook->forecast.trend == HS_TREND_UNPROVEN)
        hs_text_printf(text, outlook->forecast.is_recent
                                 ? " That growth is recent, and may be a phase."
                                 : " Its measurements are too few or too uneven to be sure.");
}

static void describe_times(const log_analysis *analysis, hs_text *text) {
    const hs_log_outlook *outlook = &analysis->outlook;
    const hs_forecast *forecast = &outlook->forecast;
    if (isnan(outlook->last_seconds)) {
        hs_text_printf(text, outlook->is_full
                                 ? " The heap is full, and may fail at any time."
                                 : " To say when the heap fills, the log needs timestamps.");
        return;
    }
    if (isnan(forecast->oom_seconds)) {
        if (!outlook->ceiling_bytes)
            hs_text_printf(text,
                           " The log does not give the heap's limit; with --heap, heapsim says "
                           "when it is reached.");
        return;
    }
    hs_text_printf(text, " %s heap %s full at %s",
                   outlook->forecast.trend == HS_TREND_UNPROVEN ? "If it goes on, the" : "The",
                   outlook->full_seconds > outlook->last_seconds ? "is" : "was",
                   hs_duration_label(outlook->full_seconds).text);
    if (!analysis->log->is_relative)
        hs_text_printf(text, " (it can hold %s)", hs_size_label(outlook->ceiling_bytes).text);
    hs_text_printf(text,
                   " and fails at about %s, between %s and %s. That is %s after the log ends.",
                   hs_duration_label(forecast->oom_seconds).text,
                   hs_duration_label(forecast->low_seconds).text,
                   hs_duration_label(forecast->high_seconds).text,
                   hs_duration_label(forecast->oom_seconds - outlook->last_seconds).text);
    if (!analysis->is_limit_given)
        hs_text_printf(text, " The largest capacity in the log is taken for the limit%s.",
                       analysis->log->is_relative ? "" : "; if the heap can grow, give --heap");
}

void log_describe_outlook(const log_analysis *analysis, hs_text *text) {
    const hs_log_outlook *outlook = &analysis->outlook;
    if (outlook->forecast.trend == HS_TREND_STEADY)
        hs_text_printf(text, "No leak seen: the heap after GC does not keep growing.");
    else if (outlook->forecast.trend != HS_TREND_UNKNOWN)
        describe_growth(analysis, text);
    else if (analysis->log->is_mixed)
        hs_text_printf(text, "There is no forecast, because the lines of several JVMs are mixed.");
    else
        hs_text_printf(text,
                       "The log has too few full collections to tell whether the heap leaks.");

    if (outlook->has_failed) {
        if (outlook->full_seconds < 0.99 * outlook->forecast.oom_seconds)
            hs_text_printf(text, " The heap was full at %s.",
                           hs_duration_label(outlook->full_seconds).text);
        hs_text_printf(text, " It %sran out of memory", analysis->last_gasp ? "probably " : "");
        if (!isnan(outlook->forecast.oom_seconds))
            hs_text_printf(text, " at %s", hs_duration_label(outlook->forecast.oom_seconds).text);
        hs_text_printf(text, ".");
    } else if (outlook->forecast.trend >= HS_TREND_UNPROVEN) {
        describe_times(analysis, text);
    } else if (!isnan(outlook->full_seconds)) {
        hs_text_printf(text, " But the heap has been full since %s, and may fail at any time.",
                       hs_duration_label(outlook->full_seconds).text);
    } else if (outlook->is_full) {
        hs_text_printf(text, " But the heap is full, and may fail at any time.");
    }
}

static void print_setup(const log_analysis *analysis) {
    hs_text text = {0};
    describe_setup(analysis->log, &text);
    if (analysis->ceiling.limit_bytes)
        hs_text_printf(&text, ", heap of %s%s", analysis->is_limit_given ? "" : "at least ",
                       hs_size_label(analysis->ceiling.limit_bytes).text);
    const hs_log_memory *memory = &analysis->log->memory;
    if (memory->container_limit_bytes)
        hs_text_printf(&text, ", container of %s",
                       hs_size_label(memory->container_limit_bytes).text);
    if (memory->peak_resident_bytes)
        hs_text_printf(&text, ", up to %s resident",
                       hs_size_label(memory->peak_resident_bytes).text);
    say_text("Runtime     ", &text);
}

static void print_time(const log_analysis *analysis) {
    const hs_log_summary *summary = &analysis->summary;
    hs_text text = {0};
    hs_text_printf(&text, "%s, %s in all", hs_count_label(summary->pauses.count).text,
                   hs_duration_label(summary->pauses.total_seconds).text);
    if (!isnan(summary->pauses.longest_seconds))
        hs_text_printf(&text, ", the longest %s%s", analysis->log->is_sampled ? "at least " : "",
                       hs_duration_label(summary->pauses.longest_seconds).text);
    hs_text_printf(&text, "; full collections: %s",
                   hs_count_label(summary->collections[HS_COLLECTION_FULL]).text);
    say_text("Pauses      ", &text);
    if (!isnan(summary->throughput))
        say_wrapped("Throughput  ", "%s%.2f%% over %s%s",
                    analysis->log->omits_collections ? "at most " : "", 100 * summary->throughput,
                    hs_duration_label(summary->end_seconds - summary->start_seconds).text,
                    analysis->log->stalls ? ", not counting the stalls" : "");
}

static void print_flow(const log_analysis *analysis, const char *lead, uint64_t bytes,
                       double bytes_per_second) {
    const char *bound = analysis->log->omits_collections ? "at least " : "";
    if (hs_is_known(bytes) && isnan(bytes_per_second))
        say_wrapped(lead, "%s%s", bound, hs_size_label(bytes).text);
    else if (hs_is_known(bytes))
        say_wrapped(lead, "%s%s, %s in all", bound, rate_label(bytes_per_second).text,
                    hs_size_label(bytes).text);
}

static void print_live_set(const log_analysis *analysis) {
    const hs_live_set *live = &analysis->live;
    if (!live->points.count || analysis->log->is_relative)
        return;
    hs_text text = {0};
    const hs_live_point *last = hs_array_last(&live->points);
    while (last > live->points.items && !last->is_measured)
        last--;
    if (live->measured_count)
        hs_text_printf(
            &text, "at most %s after a full GC or concurrent cycle, and %s after the last.",
            hs_size_label(live->measured_peak_bytes).text, hs_size_label(last->left_bytes).text);
    else
        hs_text_printf(&text, "not measured, since no collection of the old generation shows it.");
    if (live->is_overstated)
        hs_text_printf(&text, " That includes what was allocated during the cycle.");
    if (!live->is_peak_known &&
        hs_live_set_peak(live, HS_PLACE_EARLIEST) < hs_live_set_peak(live, HS_PLACE_LATEST))
        hs_text_printf(&text, " Its peak is between %s and %s.",
                       hs_size_label(hs_live_set_peak(live, HS_PLACE_EARLIEST)).text,
                       hs_size_label(hs_live_set_peak(live, HS_PLACE_LATEST)).text);
    say_text("Live set    ", &text);
}

static void print_summary(const log_analysis *analysis) {
    const hs_log_summary *summary = &analysis->summary;
    const hs_log_holes *holes = &summary->holes;
    if (summary->pauses.count || !analysis->log->is_sampled)
        print_time(analysis);
    print_flow(analysis, "Allocation  ", summary->allocated_bytes,
               summary->allocated_bytes_per_second);
    print_flow(analysis, "Promotion   ", summary->promoted_bytes,
               summary->promoted_bytes_per_second);
    print_live_set(analysis);
    if (holes->line)
        say_wrapped("Free space  ", "at worst %s%.0f%% fragmented: %s free, the largest block %s%s",
                    holes->is_bound ? "over " : "",
                    100 * hs_fragmentation(holes->largest_free_bytes, holes->free_bytes),
                    hs_size_label(holes->free_bytes).text, holes->is_bound ? "under " : "",
                    hs_size_label(holes->largest_free_bytes).text);
    if (analysis->log->omits_collections && !analysis->log->is_sampled)
        say_wrapped("Note        ",
                    "%s logs only explicit and slow collections, so most are "
                    "missing from these figures.",
                    analysis->log->setup.runtime == HS_RUNTIME_ART ? "ART" : "This program");
}

static void print_findings(const hs_findings *findings) {
    for (size_t i = 0; i < findings->count; i++)
        say_wrapped("  - ", "%s", hs_text_string(&findings->items[i].text));
}

static void print_pauses(const hs_log_summary *summary) {
    static const char *const HEADINGS[] = {"Pauses", ">count", ">total",   ">median",
                                           ">90%",   ">99%",   ">longest", NULL};
    table rows = table_start(HEADINGS);
    for (hs_collection_kind kind = 0; kind < HS_COLLECTION_KIND_COUNT; kind++) {
        const hs_pause_totals *totals = &summary->pauses_by_kind[kind];
        const double seconds[] = {totals->total_seconds, totals->median_seconds,
                                  totals->p90_seconds, totals->p99_seconds,
                                  totals->longest_seconds};
        if (!totals->count)
            continue;
        table_add(&rows, "%s", hs_collection_kind_names[kind]);
        table_add(&rows, "%s", hs_count_label(totals->count).text);
        for (size_t i = 0; i < HS_LENGTH(seconds); i++)
            table_add(&rows, "%s", hs_duration_label(seconds[i]).text);
    }
    say_table(rows);
}

static void print_areas(const hs_log_summary *summary) {
    static const char *const HEADINGS[] = {"Space",          ">peak",     ">peak after GC",
                                           ">after last GC", ">capacity", NULL};
    table rows = table_start(HEADINGS);
    for (hs_use_area area = 0; area < HS_USE_COUNT; area++) {
        const hs_area_use *use = &summary->areas[area];
        const uint64_t sizes[] = {use->peak_bytes, use->peak_after_bytes, use->last_bytes,
                                  use->capacity_bytes};
        if (!hs_known_or(use->peak_bytes, 0))
            continue;
        table_add(&rows, "%s",
                  area == HS_USE_LARGE_OBJECTS ? "humongous" : hs_use_area_names[area]);
        for (size_t i = 0; i < HS_LENGTH(sizes); i++)
            table_add(&rows, "%s", size_cell(sizes[i]).text);
    }
    say_table(rows);
}

static void print_causes(const hs_log_summary *summary) {
    static const char *const HEADINGS[] = {"Cause", ">count", ">paused", NULL};
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i < hs_min(summary->causes.count, MOST_ROWS); i++) {
        const hs_cause_total *cause = &summary->causes.items[i];
        table_add(&rows, "%s", cause->name);
        table_add(&rows, "%s", hs_count_label(cause->count).text);
        table_add(&rows, "%s", hs_duration_label(cause->pause_seconds).text);
    }
    say_table(rows);
}

static void print_processes(const hs_gclog *log) {
    static const char *const HEADINGS[] = {"Process", "name", ">collections", ">failures", NULL};
    table rows = table_start(HEADINGS);
    for (size_t i = 0; log->processes.count > 1 && i < log->processes.count; i++) {
        const hs_log_process *process = &log->processes.items[i];
        if (i >= (console_is_verbose() ? MOST_ROWS : BRIEF_PROCESS_ROWS) && !process->failures)
            continue;
        if (hs_is_known(process->id))
            table_add(&rows, "%" PRIu64, process->id);
        else
            table_add(&rows, "-");
        table_add(&rows, "%s", process->name ? process->name : "-");
        table_add(&rows, "%s", hs_count_label(process->collections).text);
        table_add(&rows, "%s", hs_count_label(process->failures).text);
    }
    say_table(rows);
}

static const char *next_step(const log_analysis *analysis) {
    const hs_log_outlook *outlook = &analysis->outlook;
    if (outlook->forecast.trend == HS_TREND_UNPROVEN && !outlook->has_failed)
        return outlook->is_starting || outlook->forecast.is_brief ? "Log for longer."
                                                                  : analysis->rules->how_to_measure;
    if (console_page())
        return "";
    if (outlook->forecast.trend == HS_TREND_LEAK)
        return "Take a heap dump: 'heapsim holders' names the leak in it.";
    if (outlook->has_failed || analysis->log->failures.count)
        return "'heapsim explain' says why.";
    return hs_gclog_is_replayable(analysis->log, &(hs_error){0})
               ? "'heapsim minheap' estimates the heap it needs, and 'heapsim tune' the flags."
               : "";
}

static bool has_finding(const log_analysis *analysis, const char *name) {
    for (size_t i = 0; i < analysis->findings.count; i++)
        if (strcmp(analysis->findings.items[i].name, name) == 0)
            return true;
    return false;
}

bool log_shows_trouble(const log_analysis *analysis) {
    return analysis->outlook.has_failed || analysis->log->failures.count ||
           analysis->outlook.is_full || analysis->outlook.forecast.trend == HS_TREND_LEAK ||
           has_finding(analysis, "gc-time");
}

void log_print_verdict(const log_analysis *analysis) {
    hs_text text = {0};
    if (analysis->outlook.forecast.trend < HS_TREND_UNPROVEN && !analysis->outlook.has_failed &&
        has_finding(analysis, "gc-time"))
        hs_text_printf(&text, "The program loses too much time to GC. ");
    if (analysis->log->entries.count || analysis->summary.pauses.count)
        log_describe_outlook(analysis, &text);
    else
        hs_text_printf(&text, "The log holds no collections.");
    say_text("", &text);
    if (*next_step(analysis))
        say_wrapped("", "%s", next_step(analysis));
    print_findings(&analysis->findings);
}

void log_print_text(const log_analysis *analysis) {
    const hs_gclog *log = analysis->log;
    if (!console_page())
        log_print_verdict(analysis);
    say_blank_line();
    print_setup(analysis);
    if (log->stalls)
        say_wrapped("Stalls      ",
                    "%s, %s in all: threads waited for the collector to free memory",
                    hs_count_label(log->stalls).text, hs_duration_label(log->stall_seconds).text);
    if (log->entries.count || analysis->summary.pauses.count)
        print_summary(analysis);
    if (log->unparsed_lines)
        say_wrapped("Not read    ", "%s of the lines that look like GC lines",
                    hs_count_label(log->unparsed_lines).text);
    print_pauses(&analysis->summary);
    if (console_is_verbose()) {
        print_areas(&analysis->summary);
        print_causes(&analysis->summary);
    }
    print_processes(log);
    say_what_verbose_adds("the use of each space, and the causes of collections");
}
