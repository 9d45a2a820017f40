// Findings for a person: the verdict, what is in the way, where the heap went, and what fits.
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "replay/cli/console.h"
#include "replay/cli/table.h"
#include "replay/dumps/views.h"
#include "replay/results/present.h"
#include "sim/base/arithmetic.h"
#include "sim/base/units.h"

enum { CLASSES_PER_HOLE_ROW = 2, MOST_PIN_CLASSES = 5 };

static void say_runtime(const hs_graph *graph) {
    hs_runtime runtime = graph->origin.runtime;
    bool is_android = runtime == HS_RUNTIME_DALVIK || runtime == HS_RUNTIME_ART;
    hs_text line = {0};
    hs_text_printf(&line, "%s", hs_runtime_names[runtime]);
    if (graph->origin.version)
        hs_text_printf(&line, ", %s %" PRIu32, is_android ? "API level" : "JDK",
                       graph->origin.version);
    if (graph->collector)
        hs_text_printf(&line, ", %s", graph->collector);
    for (size_t i = 0; i < graph->spaces.count; i++) {
        const hs_space *space = &graph->spaces.items[i];
        if (space->unit_bytes >= 64 * HS_KIB && space->reuses_holes)
            hs_text_printf(&line, " with regions of %s", hs_size_label(space->unit_bytes).text);
    }
    say_text("Runtime      ", &line);
}

static void say_layout(const hs_graph *graph) {
    const hs_layout *layout = &graph->origin.layout;
    hs_text line = {0};
    hs_text_printf(&line, "%s: %" PRIu32 "-byte headers, %" PRIu32 "-byte references",
                   graph->layout->name, layout->header_bytes, layout->reference_bytes);
    if (layout->alignment_bytes > 8)
        hs_text_printf(&line, ", aligned to %" PRIu32, layout->alignment_bytes);
    if (graph->neighbours)
        hs_text_printf(&line, "; matches %.1f%% of the addresses",
                       hs_percent(graph->exact_neighbours, graph->neighbours));
    else if (!graph->layout_was_given)
        hs_text_printf(&line, "; assumed");
    say_text("Layout       ", &line);
}

static void say_origin(const dump_findings *findings) {
    const hs_graph *graph = &findings->dumps.graph;
    if (graph->dump_count > 1)
        say("%-13s%s, --dump %" PRIu64 " of 0 to %" PRIu64, "Input", findings->input,
            graph->dump_index, graph->dump_count - 1);
    else
        say_field("Input", "%s", findings->input);
    say_wrapped("Format       ", "%s: %s", findings->format->name, findings->format->summary);
    time_t seconds = (time_t)(graph->milliseconds / 1000);
    struct tm time;
    char date[64];
    if (seconds && gmtime_r(&seconds, &time) && strftime(date, sizeof date, "%F %T", &time))
        say_field("Taken", "%s", date);
    say_runtime(graph);
    if (console_is_verbose())
        say_layout(graph);
}

static void print_classes(const dump_findings *findings) {
    static const char *const PLAIN[] = {">bytes", ">share", ">objects", "class", NULL};
    static const char *const TRACED[] = {">bytes", ">share", ">objects", ">live", "class", NULL};
    const hs_class_list *classes = &findings->survey.classes;
    bool is_traced = findings->dumps.graph.is_traced;
    if (!findings->question.top_count)
        return;
    table rows = table_start(is_traced ? TRACED : PLAIN);
    for (size_t i = 0; i < hs_min(classes->count, findings->question.top_count); i++) {
        const hs_class_tally *own = &classes->items[i];
        table_add(&rows, "%s", hs_size_label(own->bytes).text);
        table_add(&rows, "%.1f%%", hs_percent(own->bytes, findings->survey.all_classes.bytes));
        table_add(&rows, "%s", hs_count_label(own->objects).text);
        if (is_traced)
            table_add(&rows, "%s", hs_size_label(own->live_bytes).text);
        table_add(&rows, "%s", own->name);
    }
    say_heading("Classes");
    table_print(&rows);
}

static void print_series_dumps(const hs_series *series) {
    static const char *const HEADINGS[] = {">time", ">live", "dump", NULL};
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i < series->dumps.count; i++) {
        double seconds = hs_series_seconds(series, i);
        table_add(&rows, "%s", isnan(seconds) ? "-" : i ? hs_duration_label(seconds).text : "0");
        table_add(&rows, "%s", hs_size_label(series->dumps.items[i].live_bytes).text);
        table_add(&rows, "%s", series->dumps.items[i].name);
    }
    say_heading("The series");
    table_print(&rows);
}

static void say_trend(const hs_series *series) {
    hs_forecast forecast = hs_series_trend(series);
    hs_label hourly =
        hs_size_label((uint64_t)fmin(fmax(3600 * forecast.bytes_per_second, 0), 0x1p63));
    if (forecast.trend == HS_TREND_LEAK)
        say("A leak: the live set grows by %s an hour.", hourly.text);
    else if (forecast.trend == HS_TREND_UNPROVEN)
        say_wrapped("",
                    "Undecided: the live set grows by %s an hour, but it takes four snapshots that "
                    "all show it, over more than a few seconds, to tell a leak from a phase.",
                    hourly.text);
    else if (forecast.trend == HS_TREND_STEADY)
        say("No leak seen: the live set does not keep growing.");
}

void dump_print_growth(const dump_findings *findings) {
    static const char *const HEADINGS[] = {">growth",  ">an hour", ">first", ">last",
                                           ">objects", ">rose in", "class",  NULL};
    const hs_series *series = &findings->dumps.series;
    if (!series->dumps.count)
        return;
    say_trend(series);
    print_series_dumps(series);
    double hours = hs_series_seconds(series, series->dumps.count - 1) / 3600;
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i < hs_min(findings->growth.count, findings->question.top_count); i++) {
        const hs_growth *own = &findings->growth.items[i];
        uint64_t bytes = hs_minus(own->last_bytes, own->first_bytes);
        if (!bytes)
            break;
        table_add(&rows, "%s", hs_size_label(bytes).text);
        table_add(&rows, "%s",
                  isnan(hours) ? "-"
                               : hs_size_label((uint64_t)fmin((double)bytes / hours, 0x1p63)).text);
        table_add(&rows, "%s", hs_size_label(own->first_bytes).text);
        table_add(&rows, "%s", hs_size_label(own->last_bytes).text);
        table_add(&rows, "%c%s", own->last_objects < own->first_objects ? '-' : '+',
                  hs_count_label(hs_max(own->first_objects, own->last_objects) -
                                 hs_min(own->first_objects, own->last_objects))
                      .text);
        table_add(&rows, "%" PRIu64 " of %zu", own->rises, series->dumps.count - 1);
        table_add(&rows, "%s", own->name);
    }
    say_heading(rows.cells.count ? "Growth of live bytes, by class" : "No class has grown.");
    if (rows.cells.count)
        table_print(&rows);
    say("For the time to an OutOfMemoryError, give the same files to `heapsim compare --heap "
        "SIZE`.");
}

void dump_info_print_text(const dump_findings *findings) {
    const hs_record_counts *records = &findings->dumps.graph.records;
    const hs_class_tally *all = &findings->survey.all_classes;
    say("The dump holds %s in %s objects, garbage included.", hs_size_label(all->bytes).text,
        hs_count_label(all->objects).text);
    say("'heapsim holders' names who keeps them alive, and 'heapsim frag' measures fragmentation.");
    dump_print_growth(findings);
    say_blank_line();
    say_origin(findings);
    say_field("Records", "%s classes, %s instances, %s object arrays, %s primitive arrays",
              hs_count_label(records->classes).text, hs_count_label(records->instances).text,
              hs_count_label(records->object_arrays).text,
              hs_count_label(records->primitive_arrays).text);
    print_classes(findings);
}

static void add_size_if(bool is_known, table *rows, uint64_t bytes) {
    table_add(rows, "%s", is_known ? hs_size_label(bytes).text : "-");
}

static void add_space_row(table *rows, const dump_findings *findings, size_t index) {
    const hs_graph *graph = &findings->dumps.graph;
    const hs_space *space = &graph->spaces.items[index];
    const hs_space_tally *tally = &findings->survey.spaces.items[index];
    bool has_holes = !space->is_scattered;
    table_add(rows, "%s%s", space->name, space->is_outside_heap ? " *" : "");
    table_add(rows, "%s", hs_count_label(tally->objects).text);
    add_size_if(true, rows, tally->live_bytes);
    add_size_if(graph->is_traced, rows, tally->garbage_bytes);
    add_size_if(graph->shows_holes, rows, tally->waste_bytes);
    add_size_if(has_holes, rows, tally->hole_bytes);
    table_add(rows, "%s", has_holes ? hs_count_label(tally->holes).text : "-");
    add_size_if(has_holes, rows, tally->largest_hole_bytes);
    // Scattered holes can refuse a request only where objects are allocated into them, and only
    // if a GC leaves them.
    if (has_holes && space->reuses_holes && !findings->survey.is_packed &&
        !hs_is_trivial(tally->hole_bytes, tally->live_bytes + tally->garbage_bytes))
        table_add(rows, "%.0f%%",
                  100 * hs_fragmentation(tally->largest_hole_bytes, tally->hole_bytes));
    else
        table_add(rows, "-");
}

static void print_spaces(const dump_findings *findings) {
    static const char *const HEADINGS[] = {"space",          ">objects",  ">live",  ">garbage",
                                           ">waste",         ">in holes", ">holes", ">largest hole",
                                           ">fragmentation", NULL};
    const hs_graph *graph = &findings->dumps.graph;
    bool has_outsider = false;
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i < graph->spaces.count; i++) {
        add_space_row(&rows, findings, i);
        has_outsider |= graph->spaces.items[i].is_outside_heap;
    }
    say_table(rows);
    if (has_outsider)
        say("* does not count against the heap's limit");
}

static void print_prospects(const dump_findings *findings) {
    static const char *const HEADINGS[] = {"", ">heap in use, with holes", ">largest allocation",
                                           NULL};
    static const char *const MOMENTS[HS_MOMENT_COUNT] = {"now", "after a GC", "if compacted"};
    const hs_prospects *prospects = &findings->survey.prospects;
    table rows = table_start(HEADINGS);
    hs_range largest[HS_MOMENT_COUNT];
    for (hs_moment moment = 0; moment < HS_MOMENT_COUNT; moment++) {
        hs_range own = largest[moment] = hs_prospects_largest_request(prospects, moment);
        table_add(&rows, "%s", MOMENTS[moment]);
        add_size_if(true, &rows, hs_spanned_bytes(hs_prospects_total(prospects, moment)));
        if (own.start == own.end)
            add_size_if(true, &rows, own.start);
        else
            table_add(&rows, "%s to %s", hs_size_label(own.start).text,
                      hs_size_label(own.end).text);
    }
    if (prospects->heap_is_given)
        say_heading("What fits under a limit of %s", hs_size_label(prospects->heap_bytes).text);
    else
        say_heading("What fits if the heap may not grow");
    table_print(&rows);
    if (hs_min(largest[HS_MOMENT_COLLECTED].start, largest[HS_MOMENT_COMPACTED].start) <
        largest[HS_MOMENT_NOW].start)
        say("Less fits later because live objects move into the free range, as from young to old.");
    for (hs_moment moment = 0; !prospects->heap_is_given && moment < HS_MOMENT_COUNT; moment++) {
        if (largest[moment].end > hs_spanned_bytes(hs_prospects_total(prospects, moment))) {
            say_wrapped(
                "",
                "The heap keeps its present size of %s, so what a GC frees can be allocated again.",
                hs_size_label(prospects->heap_bytes).text);
            break;
        }
    }
}

static void print_hole_sizes(const hs_space_tally *total) {
    static const char *const HEADINGS[] = {">from", ">below", ">holes", ">bytes", ">share", NULL};
    if (!total->holes)
        return;
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i + CLASSES_PER_HOLE_ROW < HS_HOLE_CLASSES; i += CLASSES_PER_HOLE_ROW) {
        const hs_hole_class *own = &total->histogram[i];
        uint64_t holes = own[0].holes + own[1].holes, bytes = own[0].bytes + own[1].bytes;
        if (!holes)
            continue;
        add_size_if(true, &rows, hs_bit(i));
        add_size_if(true, &rows, hs_bit(i + CLASSES_PER_HOLE_ROW));
        table_add(&rows, "%s", hs_count_label(holes).text);
        add_size_if(true, &rows, bytes);
        table_add(&rows, "%.1f%%", hs_percent(bytes, total->hole_bytes));
    }
    say_heading("Hole sizes, in the spaces that still take objects");
    table_print(&rows);
}

static void say_pin_class(const hs_graph *graph, const hs_pin_class *own) {
    const hs_pin *pin = &own->strongest[0];
    hs_text company = {0};
    if (pin->objects > 1)
        hs_text_printf(&company, " with %" PRIu32 " neighbour%s", pin->objects - 1,
                       pin->objects > 2 ? "s" : "");
    say_wrapped("  - ",
                "%s %s (%s in all). Freeing the one at 0x%" PRIx64
                "%s (%s) would join free blocks of %s and %s into one of %s.",
                hs_count_label(own->pins).text, own->name, hs_size_label(own->bytes).text,
                graph->nodes.items[pin->node].address, hs_text_string(&company),
                hs_size_label(pin->bytes).text, hs_size_label(pin->free_before_bytes).text,
                hs_size_label(pin->free_after_bytes).text,
                hs_size_label(hs_range_bytes(pin->opens)).text);
    hs_array_free(&company);
    for (size_t i = 0; i < pin->path.count; i++)
        say("      %s%s", i ? "-> " : "", pin->path.items[i]);
}

static void print_pins(const dump_findings *findings) {
    if (!findings->survey.pins.count)
        return;
    say_heading("Live objects that keep free blocks apart");
    for (size_t i = 0;
         i < hs_min(findings->survey.pins.count, console_is_verbose() ? MOST_PIN_CLASSES : 1); i++)
        say_pin_class(&findings->dumps.graph, &findings->survey.pins.items[i]);
}

static void explain_cause(const dump_findings *findings, hs_text *answer) {
    const hs_fit_verdict *verdict = &findings->survey.verdict;
    const hs_obstacle *obstacle = &verdict->obstacle;
    if (verdict->cause == HS_CAUSE_FULL)
        hs_text_printf(answer, " The heap is full: %s are live under a limit of %s.",
                       hs_size_label(findings->survey.prospects.live_bytes).text,
                       hs_size_label(findings->survey.prospects.heap_bytes).text);
    else if (verdict->cause == HS_CAUSE_FRAGMENTATION)
        hs_text_printf(answer,
                       " The cause is fragmentation: it needs %s of contiguous space. %s is free, "
                       "but the largest free block is %s.",
                       hs_size_label(obstacle->needed_bytes).text,
                       hs_size_label(obstacle->free_bytes).text,
                       hs_size_label(obstacle->largest_free_bytes).text);
    else
        hs_text_printf(answer, " The heap is not full, but a sizing rule denies it. %s",
                       obstacle->rule);
}

static const char *const DOUBTS[] = {
    [HS_DOUBT_TRUNCATED] = "cannot be judged, since this dump is truncated.",
    [HS_DOUBT_HOLES] = "cannot be judged, since this dump does not show its holes.",
    [HS_DOUBT_LIMIT] =
        "fits no hole, even after a GC, so the heap has to grow; give its limit with --heap.",
    [HS_DOUBT_COLLECTOR] =
        ("cannot be judged, since it depends on the collector, which this dump does not show. Give "
         "--layout auto:region=SIZE for G1, or --layout auto:region=0 for any other."),
};

void dump_explain_verdict(const dump_findings *findings, hs_text *answer) {
    const hs_fit_verdict *verdict = &findings->survey.verdict;
    hs_fit fit = findings->survey.verdict.fits[HS_MOMENT_COLLECTED];
    hs_text_printf(answer, "An object of %s ", hs_size_label(verdict->request_bytes).text);
    if (verdict->request_bytes > HS_LARGEST_ARRAY_BYTES) {
        hs_text_printf(answer, "fits no heap: an array has fewer than 2^31 elements, so even a "
                               "long[] stays below 16 GiB.");
        return;
    }
    if (fit == HS_FIT_YES) {
        hs_text_printf(answer, verdict->fits[HS_MOMENT_NOW] == HS_FIT_YES ? "fits now."
                                                                          : "fits after a GC.");
        if (verdict->request_bytes > 2 * HS_GIB)
            hs_text_printf(answer, " It cannot be a byte[], which ends at 2 GiB.");
        return;
    }
    if (fit == HS_FIT_UNKNOWN) {
        const char *own =
            verdict->doubt == HS_DOUBT_COLLECTOR ? findings->dumps.graph.rules->doubt : NULL;
        hs_text_printf(answer, "%s", own ? own : DOUBTS[verdict->doubt]);
    } else {
        hs_text_printf(answer, findings->dumps.graph.is_traced
                                   ? "does not fit, even after a GC."
                                   : "does not fit, if all the dump's objects are live.");
        explain_cause(findings, answer);
    }
    if (verdict->fits[HS_MOMENT_COMPACTED] == HS_FIT_YES)
        hs_text_printf(answer, " It would fit if the heap were compacted.");
    if (verdict->least_heap_bytes != HS_UNKNOWN)
        hs_text_printf(answer, " It fits under a limit of %s or more.",
                       hs_size_flag_label(verdict->least_heap_bytes).text);
}

static void describe_fragmentation(const dump_findings *findings, hs_text *text) {
    const hs_survey *survey = &findings->survey;
    if (!findings->dumps.graph.shows_holes) {
        hs_text_printf(
            text,
            "This dump does not show the heap's holes, so its fragmentation cannot be measured.");
        return;
    }
    if (survey->is_packed) {
        hs_text_printf(
            text, "The heap is not fragmented: after a GC, compaction would free next to nothing.");
        return;
    }
    hs_text_printf(text, "Fragmentation costs %s, which a GC would not free but compaction would.",
                   hs_size_label(survey->compaction_bytes).text);
    hs_range largest = hs_prospects_largest_request(&survey->prospects, HS_MOMENT_COLLECTED);
    hs_text_printf(text, " After a GC, the largest allocation that fits is %s%s%s.",
                   largest.start < largest.end ? "at least " : "",
                   hs_size_label(largest.start).text,
                   survey->prospects.heap_is_given ? "" : ", unless the heap grows");
}

void dump_frag_print_verdict(const dump_findings *findings) {
    hs_text text = {0};
    if (findings->question.request_bytes)
        dump_explain_verdict(findings, &text);
    else
        describe_fragmentation(findings, &text);
    say_text("", &text);
}

static void say_next_step(const dump_findings *findings) {
    const hs_survey *survey = &findings->survey;
    hs_fit fit = survey->verdict.fits[HS_MOMENT_COLLECTED];
    bool is_asked = survey->verdict.request_bytes, is_refused = is_asked && fit == HS_FIT_NO;
    if (is_refused ? survey->verdict.cause == HS_CAUSE_FULL : survey->is_packed)
        say("'heapsim holders' names who keeps the %s of live objects alive.",
            hs_size_label(survey->total.live_bytes).text);
    else if (is_refused && survey->verdict.cause == HS_CAUSE_FRAGMENTATION)
        say("Reuse or split large arrays, or raise the limit.");
    else if (!is_asked && findings->dumps.graph.shows_holes)
        say("To test an allocation that failed, add --request SIZE and the limit as --heap SIZE.");
}

void dump_frag_print_text(const dump_findings *findings) {
    if (!console_page()) {
        dump_frag_print_verdict(findings);
        say_next_step(findings);
    }
    if (console_is_verbose()) {
        say_blank_line();
        say_origin(findings);
    }
    print_spaces(findings);
    print_pins(findings);
    if (console_is_verbose() && findings->dumps.graph.shows_holes)
        print_prospects(findings);
    if (console_is_verbose())
        print_hole_sizes(&findings->survey.open);
    dump_print_growth(findings);
    if (console_is_verbose() || findings->question.lists_classes)
        print_classes(findings);
    say_assumptions(&findings->survey.assumptions);
    say_what_verbose_adds("the runtime, what fits, hole sizes, classes and every assumption");
}
