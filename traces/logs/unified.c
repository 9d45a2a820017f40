// HotSpot's unified logging (-Xlog:gc, JDK 9 and later), with any decorators or none.
// The details of a collection come first, and the line with its sizes and its pause ends it.
#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "traces/logs/hotspot.h"
#include "traces/logs/numbering.h"
#include "traces/logs/scan.h"
#include "traces/registry.h"

// G1 counts its generations in regions.
typedef struct {
    uint64_t before, after;
} region_count;

typedef struct {
    bool is_given;
    region_count young, old, humongous;
    uint64_t young_capacity;
} region_counts;

// A concurrent cycle that has had pauses. ZGC runs a minor one inside a major one.
typedef struct {
    uint64_t id;
    double start_seconds, pause_seconds;
    uint64_t allocated_bytes, live_bytes;
} open_cycle;

typedef struct {
    hs_hotspot_reader hotspot;
    hs_log_reading *reading;
    hs_gclog *log;
    bool has_started;
    hs_numbering numbering;

    const char *line;
    const char *message; // Where its decorators end.
    uint64_t id;         // Its number in GC(n).

    hs_log_entry entry; // Details so far.
    region_counts regions;
    uint64_t last_id;           // Of the last entry.
    uint64_t upgraded_id;       // Of the last degenerated cycle that became a full collection.
    uint64_t least_limit_bytes; // As far as ZGC's percentages show it.
    open_cycle major, minor;
    open_cycle *cycle; // The one that this line belongs to.
    // The kind of Shenandoah's cycle whose first cleanup is the last entry; else the count of
    // kinds.
    hs_collection_kind unfinished_kind;
} unified_reader;

// Uptime is preferred. Milliseconds too many for an uptime count from 1970, and nanoseconds may
// count from anywhere.
static double line_seconds(unified_reader *reader) {
    const double longest_uptime_seconds = 1e9;
    hs_log_clock *clock = &reader->reading->clock;
    double uptime = NAN, nanosecond_time = NAN, date = NAN, value;
    for (const char *at = reader->line; (at = memchr(at, '[', (size_t)(reader->message - at)));) {
        const char *next = ++at;
        if (!hs_is_digit(*at))
            continue;
        if (!hs_scan_duration(&next, &value))
            hs_scan_date(&next, &date);
        else if (next[-2] == 'n')
            nanosecond_time = value;
        else if (value > longest_uptime_seconds)
            date = value;
        else
            uptime = value;
    }
    if (isnan(uptime) && isnan(date) && isnan(nanosecond_time))
        date = hs_log_margin_seconds(reader->reading);
    if (isnan(clock->first_date_seconds))
        clock->first_date_seconds = date;
    if (!isnan(uptime))
        return hs_log_uptime(reader->reading, uptime);
    return hs_log_time_of_day(reader->reading, isnan(date) ? nanosecond_time : date);
}

// A line is stamped when what it reports has ended.
static double started(unified_reader *reader, double seconds_ago) {
    double seconds = line_seconds(reader) - seconds_ago;
    return seconds < 0 ? 0 : seconds;
}

// Without gc+init the size of a region shows in how many of them the heap filled.
static uint64_t region_bytes_of(unified_reader *reader) {
    const region_counts *regions = &reader->regions;
    uint64_t count = regions->young.before + regions->old.before + regions->humongous.before;
    if (reader->log->setup.region_bytes || !count)
        return reader->log->setup.region_bytes;
    uint64_t filled_bytes = hs_max(reader->entry.collection.heap.before_bytes / count, HS_MIB);
    return hs_bit(hs_highest_bit(filled_bytes - 1) + 1);
}

static void convert_regions(unified_reader *reader) {
    const region_counts *regions = &reader->regions;
    hs_collection *collection = &reader->entry.collection;
    uint64_t region_bytes = reader->log->setup.region_bytes = region_bytes_of(reader);
    uint64_t young_capacity_bytes = regions->young_capacity * region_bytes;
    collection->young = (hs_occupancy){regions->young.before * region_bytes,
                                       regions->young.after * region_bytes, young_capacity_bytes};
    collection->old =
        (hs_occupancy){regions->old.before * region_bytes, regions->old.after * region_bytes,
                       hs_minus(collection->heap.capacity_bytes, young_capacity_bytes)};
    reader->entry.large_object_bytes = regions->humongous.after * region_bytes;
}

// The last line counts in MiB, and the lines of the generations in KiB.
static void refine_sizes(unified_reader *reader) {
    hs_collection *collection = &reader->entry.collection;
    const hs_occupancy *young = &collection->young, *old = &collection->old;
    if (reader->regions.is_given) {
        convert_regions(reader);
    } else if (hs_is_known(young->capacity_bytes) && hs_is_known(old->capacity_bytes)) {
        collection->heap = (hs_occupancy){young->before_bytes + old->before_bytes,
                                          young->after_bytes + old->after_bytes,
                                          young->capacity_bytes + old->capacity_bytes};
        reader->log->resolution_bytes = HS_KIB;
    }
}

// A young collection that gave up at once has only the line in MiB, amid entries in KiB. Whatever
// it found, the full collection after it finds too.
static void refine_abandoned_young(unified_reader *reader) {
    hs_collection *last = &hs_array_last(&reader->log->entries)->collection;
    uint64_t found_bytes = reader->entry.collection.heap.before_bytes;
    if (last->kind == HS_COLLECTION_YOUNG && !hs_is_known(last->young.after_bytes) &&
        last->heap.before_bytes == last->heap.after_bytes &&
        last->heap.after_bytes == hs_round_down(found_bytes, HS_MIB))
        last->heap.before_bytes = last->heap.after_bytes = found_bytes;
}

// Up to JDK 12 a full collection is logged inside the young one that needed it, which ends later
// and shows the result of both.
static void unnest_young(hs_gclog *log) {
    hs_log_entry *pair = hs_array_last(&log->entries) - 1;
    hs_log_entry full = pair[0], young = pair[1];
    log->nested_pause_seconds += full.collection.pause_seconds;
    full.collection.heap = young.collection.heap;
    full.collection.young = young.collection.young;
    full.collection.old = young.collection.old;
    young.collection.heap.after_bytes = young.collection.heap.before_bytes;
    young.collection.young.after_bytes = young.collection.young.before_bytes;
    young.collection.old.after_bytes = young.collection.old.before_bytes;
    young.collection.pause_seconds = young.collection.total_seconds =
        fmax(young.collection.pause_seconds - full.collection.pause_seconds, 0);
    pair[0] = young;
    pair[1] = full;
}

static void end_entry(unified_reader *reader) {
    hs_gclog *log = reader->log;
    hs_collection_kind kind = reader->entry.collection.kind;
    bool encloses_full = kind == HS_COLLECTION_YOUNG && log->entries.count &&
                         reader->id + 1 == reader->last_id &&
                         !(reader->reading->next_marks & HS_MARK_RESTART) &&
                         hs_array_last(&log->entries)->collection.kind == HS_COLLECTION_FULL;
    refine_sizes(reader);
    if (kind == HS_COLLECTION_FULL && log->entries.count)
        refine_abandoned_young(reader);
    hs_log_add(reader->reading, &reader->entry);
    if (encloses_full)
        unnest_young(log);
    reader->last_id = reader->id;
    reader->unfinished_kind = HS_COLLECTION_KIND_COUNT;
    reader->entry = hs_log_entry_of(HS_COLLECTION_YOUNG);
    reader->regions = (region_counts){0};
}

// From JDK 22 the reasons follow: "Evacuation Failure: Allocation / Pinned".
static uint32_t evacuation_marks(hs_slice failure) {
    if (!memmem(failure.start, failure.length, "Pinned", strlen("Pinned")))
        return HS_MARK_EVACUATION_FAILED;
    return hs_starts_with(failure.start, "Evacuation Failure: Pinned")
               ? HS_MARK_PINNED
               : HS_MARK_PINNED | HS_MARK_EVACUATION_FAILED;
}

// Takes "Young (Normal) (G1 Evacuation Pause) ", up to the sizes or the duration.
static void scan_title(unified_reader *reader, const char **at) {
    hs_log_entry *entry = &reader->entry;
    hs_slice cause = {*at, strcspn(*at, "(0123456789")}, part;
    bool is_own_cause = hs_starts_with(*at, "Degenerated"); // Its brackets name a phase.
    *at += cause.length;
    cause.length -= cause.length && cause.start[cause.length - 1] == ' ';
    for (; hs_scan_bracketed(at, &part.start, &part.length); hs_scan_blanks(at)) {
        if (hs_starts_with(part.start, "Mixed"))
            entry->collection.kind = HS_COLLECTION_MIXED;
        else if (hs_starts_with(part.start, "Evacuation Failure"))
            entry->marks |= evacuation_marks(part);
        else if (!is_own_cause)
            cause = part;
    }
    hs_hotspot_set_cause(reader->log, entry, cause);
}

static open_cycle *current_cycle(unified_reader *reader) {
    if (reader->cycle->id != reader->id)
        *reader->cycle = (open_cycle){
            .id = reader->id, .start_seconds = NAN, .pause_seconds = NAN, .live_bytes = HS_UNKNOWN};
    return reader->cycle;
}

// Pauses of ZGC and Shenandoah give no sizes. They are parts of a cycle that is logged later.
static void add_cycle_pause(unified_reader *reader, double pause_seconds) {
    open_cycle *cycle = current_cycle(reader);
    double seconds = started(reader, pause_seconds);
    cycle->start_seconds = fmin(cycle->start_seconds, seconds);
    cycle->pause_seconds = fmax(cycle->pause_seconds, 0) + pause_seconds;
    hs_gclog_add_pause(reader->log,
                       cycle == &reader->minor ? HS_COLLECTION_YOUNG : HS_COLLECTION_CYCLE, seconds,
                       pause_seconds);
}

static hs_collection_kind kind_of_pause(const char *title) {
    if (hs_starts_with(title, "Young") || hs_starts_with(title, "Initial Mark ("))
        return HS_COLLECTION_YOUNG;
    if (hs_starts_with(title, "Full"))
        return HS_COLLECTION_FULL;
    return hs_starts_with(title, "Mixed") ? HS_COLLECTION_MIXED : HS_COLLECTION_CYCLE;
}

// Shenandoah finishes a cycle in a pause, and keeps that title if it turns to a full collection.
static void set_degenerated(unified_reader *reader, const char *title) {
    hs_log_entry *entry = &reader->entry;
    entry->marks |= HS_MARK_CYCLE_OVERTAKEN;
    if (reader->upgraded_id == reader->id)
        entry->collection.kind = HS_COLLECTION_FULL;
    else if (strstr(title, "(Young)"))
        entry->collection.kind = HS_COLLECTION_YOUNG;
    else
        entry->marks |= HS_MARK_WHOLE_CYCLE;
}

// Until then, what its first cleanup left is no measurement.
static void finish_shenandoah_cycle(unified_reader *reader) {
    if (reader->unfinished_kind == HS_COLLECTION_KIND_COUNT)
        return;
    hs_log_entry *entry = hs_array_last(&reader->log->entries);
    entry->collection.kind = reader->unfinished_kind;
    entry->marks |= entry->collection.kind == HS_COLLECTION_CYCLE ? HS_MARK_WHOLE_CYCLE : 0;
    reader->unfinished_kind = HS_COLLECTION_KIND_COUNT;
}

static bool take_pause(unified_reader *reader, const char *title) {
    const char *duration = strrchr(title, ' '), *at = title;
    hs_collection *collection = &reader->entry.collection;
    bool has_sizes = strchr(title, '>');
    double pause_seconds;
    // The line that announces a pause has no figures.
    if (!duration || !hs_is_digit(*++duration))
        return !has_sizes;
    if (!hs_scan_duration(&duration, &pause_seconds) || *duration)
        return false;
    if (!has_sizes) {
        if (title + strcspn(title, "0123456789") <= strrchr(title, ' '))
            return false; // Sizes, with something else for their arrow.
        // A cycle that finds only empty regions has no second cleanup.
        if (hs_starts_with(title, "Init Mark") || hs_starts_with(title, "Final Roots"))
            finish_shenandoah_cycle(reader);
        add_cycle_pause(reader, pause_seconds);
        return true;
    }
    collection->kind = kind_of_pause(title);
    if (hs_starts_with(title, "Degenerated"))
        set_degenerated(reader, title);
    scan_title(reader, &at);
    if (!hs_scan_change(&at, &collection->heap))
        return false;
    collection->pause_seconds = pause_seconds;
    collection->seconds = started(reader, pause_seconds);
    if (!reader->log->setup.collector && hs_starts_with(collection->cause, "G1 "))
        reader->log->setup.collector = "G1";
    end_entry(reader);
    if (hs_starts_with(title, "Cleanup"))
        reader->reading->next_marks |= HS_MARK_AFTER_CYCLE;
    return true;
}

static void end_cycle(unified_reader *reader, hs_collection_kind kind, double total_seconds) {
    hs_collection *collection = &reader->entry.collection;
    const open_cycle *cycle = current_cycle(reader);
    collection->kind = kind;
    collection->is_concurrent = true;
    collection->pause_seconds = NAN;
    collection->total_seconds = fmax(total_seconds, line_seconds(reader) - cycle->start_seconds);
    collection->seconds = started(reader, collection->total_seconds);
    reader->entry.unseen_bytes = cycle->allocated_bytes;
    reader->log->dead_wood_share = 0;
    end_entry(reader);
    hs_array_last(&reader->log->entries)->collection.pause_seconds = cycle->pause_seconds;
}

// "8M(12%)" is under 12.5% of the limit, which is a whole number of granules.
static void note_z_share(unified_reader *reader, uint64_t bytes, const char *bracket) {
    const uint64_t granule_bytes = 2 * HS_MIB;
    uint64_t percent;
    if (bracket && hs_scan_word(&bracket, "(") && hs_scan_count(&bracket, &percent) &&
        hs_clamp(percent, 10, 100) == percent)
        reader->least_limit_bytes = hs_max(
            reader->least_limit_bytes, hs_round_up(bytes * 200 / (2 * percent + 1), granule_bytes));
}

// "Major Collection (Warmup) 8M(12%)->6M(9%) 0.011s"
static bool take_z_cycle(unified_reader *reader, const char *at, hs_collection_kind kind) {
    hs_log_setup *setup = &reader->log->setup;
    hs_occupancy *heap = &reader->entry.collection.heap;
    double total_seconds = 0;
    if (!strpbrk(at, ">%"))
        return true;
    setup->is_generational = !hs_starts_with(at, "Garbage");
    scan_title(reader, &at);
    const char *sizes = at;
    if (!hs_scan_change(&at, heap))
        return false;
    note_z_share(reader, heap->before_bytes, strchr(sizes, '('));
    note_z_share(reader, heap->after_bytes, strrchr(sizes, '('));
    hs_scan_blanks(&at);
    hs_scan_duration(&at, &total_seconds);
    if (setup->limit_bytes || reader->least_limit_bytes)
        heap->capacity_bytes = setup->limit_bytes ? setup->limit_bytes : reader->least_limit_bytes;
    setup->collector = "ZGC";
    reader->cycle = kind == HS_COLLECTION_YOUNG ? &reader->minor : &reader->major;
    if (kind == HS_COLLECTION_CYCLE) {
        reader->entry.marks |= HS_MARK_WHOLE_CYCLE;
        reader->entry.collection.live_bytes = current_cycle(reader)->live_bytes;
    }
    end_cycle(reader, kind, total_seconds);
    return true;
}

// A cycle of Shenandoah frees empty regions after marking, and again after it has evacuated.
static bool take_shenandoah_cleanup(unified_reader *reader, const char *at) {
    hs_occupancy heap;
    bool is_young = hs_starts_with(at, " (Young)");
    at += strcspn(at, "0123456789");
    if (!hs_scan_change(&at, &heap))
        return !strchr(at, '>') && !strstr(at, "M)");
    hs_gclog *log = reader->log;
    log->setup.collector = "Shenandoah";
    if (!log->entries.count || reader->last_id != reader->id) {
        finish_shenandoah_cycle(reader);
        reader->entry.collection.heap = heap;
        reader->entry.collection.cause = "Concurrent";
        end_cycle(reader, HS_COLLECTION_CYCLE, 0);
        reader->unfinished_kind = is_young ? HS_COLLECTION_YOUNG : HS_COLLECTION_CYCLE;
        return true;
    }
    finish_shenandoah_cycle(reader);
    hs_log_entry *entry = hs_array_last(&log->entries);
    entry->unseen_bytes += hs_minus(heap.before_bytes, entry->collection.heap.after_bytes);
    entry->collection.heap.after_bytes = heap.after_bytes;
    entry->collection.pause_seconds = current_cycle(reader)->pause_seconds;
    entry->collection.total_seconds = line_seconds(reader) - entry->collection.seconds;
    return true;
}

// "6->0(27)"
static bool take_regions(unified_reader *reader, const char *at, region_count *sum) {
    uint64_t before, after, capacity;
    if (!hs_scan_count(&at, &before) || !hs_scan_word(&at, "->") || !hs_scan_count(&at, &after) ||
        before > UINT32_MAX || after > UINT32_MAX)
        return false;
    sum->before += before;
    sum->after += after;
    if (hs_scan_word(&at, "(") && hs_scan_count(&at, &capacity))
        reader->regions.young_capacity += after ? after : capacity;
    reader->regions.is_given = true;
    reader->log->setup.collector = "G1";
    return true;
}

// "DefNew: 13184K(14784K)->1599K(14784K) Eden: 13184K(13184K)->0K(13184K) From: ..."
static bool take_generation(unified_reader *reader, const char *at, hs_hotspot_area area) {
    hs_occupancy occupancy;
    if (!hs_scan_word(&at, ": ") || !hs_scan_change(&at, &occupancy))
        return !strchr(at, '>');
    hs_hotspot_set_area(&reader->entry, area, occupancy);
    return true;
}

// The last column of ZGC's table is the end of the cycle.
static void take_z_allocated(unified_reader *reader, const char *at) {
    while ((at = strchr(at, ' '))) {
        hs_scan_blanks(&at);
        hs_scan_size(&at, &current_cycle(reader)->allocated_bytes);
    }
}

// "Live:  -  51M (10%)  ...": what marking found. A major cycle has such a row for each generation.
static void take_z_live(unified_reader *reader, const char *at) {
    open_cycle *cycle = current_cycle(reader);
    uint64_t bytes;
    at += strcspn(at, "0123456789");
    if (hs_scan_size(&at, &bytes))
        cycle->live_bytes = hs_known_or(cycle->live_bytes, 0) + bytes;
}

static void take_remark(unified_reader *reader, const char *at) {
    if (hs_starts_with(at, "To-space exhausted"))
        reader->entry.marks |= HS_MARK_EVACUATION_FAILED;
    else if (hs_starts_with(at, "Promotion failed"))
        reader->entry.marks |= HS_MARK_PROMOTION_FAILED;
    else if (hs_starts_with(at, "Concurrent mode failure"))
        reader->entry.marks |= HS_MARK_CYCLE_OVERTAKEN;
    else if (hs_starts_with(at, "Degenerated GC upgrading") ||
             hs_starts_with(at, "Cancelling GC: Upgrade To Full"))
        reader->upgraded_id = reader->id;
    else if (hs_starts_with(at, "Attempting maxim"))
        reader->entry.marks |= HS_MARK_LAST_RESORT;
    else if (hs_starts_with(at, "Request concurrent") || hs_starts_with(at, "Attempt heap exp"))
        hs_hotspot_take_request(at, &reader->entry);
    else if (!hs_hotspot_take_free_lists(&reader->hotspot, at, &reader->entry))
        hs_hotspot_take_heap_printout(&reader->hotspot, at);
}

// What follows "GC(n) ". False if it should have been understood and was not.
static bool take_collection_line(unified_reader *reader, const char *at) {
    reader->cycle = hs_scan_word(&at, "y: ") ? &reader->minor : &reader->major;
    bool is_old_phase = hs_scan_word(&at, "O: ");
    hs_scan_word(&at, "Y: ");
    hs_scan_blanks(&at);
    if (hs_scan_word(&at, "Pause "))
        return take_pause(reader, at);
    if (hs_scan_word(&at, "Concurrent cleanup"))
        return take_shenandoah_cleanup(reader, at);
    if (hs_starts_with(at, "Minor Collection"))
        return take_z_cycle(reader, at, HS_COLLECTION_YOUNG);
    if (hs_starts_with(at, "Major Collection") || hs_starts_with(at, "Garbage Collection"))
        return take_z_cycle(reader, at, HS_COLLECTION_CYCLE);
    if (hs_scan_word(&at, "Eden regions: ") || hs_scan_word(&at, "Survivor regions: "))
        return take_regions(reader, at, &reader->regions.young);
    if (hs_scan_word(&at, "Old regions: ") || hs_scan_word(&at, "Archive regions: "))
        return take_regions(reader, at, &reader->regions.old);
    if (hs_scan_word(&at, "Humongous regions: "))
        return take_regions(reader, at, &reader->regions.humongous);

    const char *name = at;
    hs_hotspot_area area = hs_hotspot_scan_area(&reader->hotspot, &at);
    if (area != HS_AREA_OTHER && *at == ':')
        return take_generation(reader, at, area);
    if (hs_starts_with(name, "Old: "))
        reader->reading->next_marks |= HS_MARK_AFTER_CYCLE;
    else if (hs_starts_with(name, "Allocated: ") && !is_old_phase)
        take_z_allocated(reader, name);
    else if (hs_starts_with(name, "Live: "))
        take_z_live(reader, name);
    else if (hs_scan_word(&name, "Max Capacity: "))
        hs_scan_size(&name, &reader->log->setup.limit_bytes);
    else
        take_remark(reader, name);
    return true;
}

static bool take_setting(unified_reader *reader, const char *at) {
    if (!hs_hotspot_take_setting(reader->reading, at))
        return false;
    if (hs_starts_with(at, "Using ")) {
        reader->least_limit_bytes = 0;
        reader->upgraded_id = HS_UNKNOWN;
    }
    return true;
}

static void take_general_line(unified_reader *reader, const char *at) {
    double seconds;
    if (take_setting(reader, at))
        return;
    if (hs_starts_with(at, "Allocation Stall (")) {
        at = strrchr(at, ' ') + 1;
        reader->log->stalls++;
        reader->log->stall_seconds += hs_scan_duration(&at, &seconds) ? seconds : 0;
    } else if (hs_starts_with(at, "Out Of Memory (")) {
        hs_log_add_failure(reader->log, (hs_log_failure){.seconds = line_seconds(reader),
                                                         .line = reader->reading->line,
                                                         .request_bytes = HS_UNKNOWN});
    } else if (*reader->line != '[' && (strstr(at, "M->") || strstr(at, "%)->"))) {
        hs_log_not_understood(reader->reading, at); // The end of a wrapped line.
    } else if (!hs_hotspot_take_error(&reader->hotspot, reader->line)) {
        if (strcmp(at, "Heap") == 0)
            line_seconds(reader);
        take_remark(reader, at);
    }
}

static const char *after_decorators(const char *line) {
    const char *at = strchr(line, '[');
    if (!at || hs_starts_with(at, "[0x"))
        at = line;
    for (const char *end; *at == '[' && (end = strchr(at, ']'));)
        at = end + 1;
    hs_scan_blanks(&at);
    return at;
}

// "GC(", or NULL. It is nearly always at the first round bracket, which is quicker to find.
static const char *find_number(const char *line) {
    const char *bracket = strchr(line, '(');
    if (bracket && bracket - line >= 2 && hs_starts_with(bracket - 2, "GC"))
        return bracket - 2;
    return bracket ? strstr(bracket, "GC(") : NULL;
}

static void take_line(void *context, const char *line, size_t length) {
    (void)length;
    unified_reader *reader = context;
    const char *number = find_number(line);
    reader->line = line;
    reader->message = number ? number : after_decorators(line);
    if (!reader->has_started)
        reader->has_started = !isnan(line_seconds(reader));
    if (!number || !hs_scan_word(&number, "GC(") || !hs_scan_count(&number, &reader->id) ||
        !hs_scan_word(&number, ")")) {
        take_general_line(reader, after_decorators(line));
        return;
    }
    hs_scan_blanks(&number);
    if (!hs_numbering_take(&reader->numbering, reader->reading, reader->id, number))
        return;
    bool has_lost_time =
        reader->has_started && reader->message == line && !reader->reading->clock.is_borrowed;
    if (has_lost_time || !take_collection_line(reader, number))
        hs_log_not_understood(reader->reading, line);
}

static void *start(hs_log_reading *reading) {
    unified_reader *reader = hs_alloc(1, sizeof *reader);
    *reader = (unified_reader){.hotspot = hs_hotspot_start(reading),
                               .reading = reading,
                               .log = reading->log,
                               .entry = hs_log_entry_of(HS_COLLECTION_YOUNG),
                               .upgraded_id = HS_UNKNOWN,
                               .unfinished_kind = HS_COLLECTION_KIND_COUNT,
                               .major.id = HS_UNKNOWN,
                               .minor.id = HS_UNKNOWN};
    reading->log->resolution_bytes = HS_MIB;
    return reader;
}

static bool finish(void *context, hs_error *error) {
    (void)error;
    unified_reader *reader = context;
    hs_hotspot_finish(&reader->hotspot);
    hs_numbering_finish(&reader->numbering, reader->log);
    free(reader);
    return true;
}

// The first decorator in its own unit, or else the number of a pause that has ended.
static double time_of(const char *line) {
    double time;
    hs_scan_blanks(&line);
    if (hs_scan_word(&line, "GC("))
        return hs_scan_real(&line, &time) && hs_starts_with(line, ") Pause") && strchr(line, '>')
                   ? time
                   : NAN;
    const char *at = line + 1;
    if (*line != '[' || !hs_scan_real(&at, &time))
        return NAN;
    if (*at != '-')
        return *at == 's' || *at == 'm' || *at == 'n' ? time : NAN;
    at = line + 1;
    return hs_scan_date(&at, &time) && (hs_starts_with(at, "][") || hs_starts_with(at, "] GC("))
               ? time
               : NAN;
}

#define DECORATOR "\\[[^][]*+\\]"
#define SURE_DECORATOR "\\[(?:\\d[\\d.,]*+[mn]?s|gc(?:,\\w++)*+|safepoint|info|debug) *+\\]"

const hs_format hs_unified_log_format = {
    .name = "unified-log",
    .summary = "a HotSpot GC log of JDK 9 or later (-Xlog:gc)",
    .families = HS_FAMILY_LOG,
    .reads_series = true,
    .mark = "\\bGC\\(\\d+\\) +(?:[yYO]: )?(?:Pause|Concurrent|(?:Garbage|Major|Minor) Collection)"
            "|\\[gc *\\] Using [A-Z]|\\bAllocation Stall \\(.*\\) [\\d.,]+ms",
    .read = hs_log_read_stream,
    .dialect = &(const hs_log_dialect){.grammar = {"(?:" DECORATOR ")*" SURE_DECORATOR
                                                   "(?:" DECORATOR ")*+ (?!\\[\\d)|(?:(?:" DECORATOR
                                                   ")++ )?GC\\(\\d++\\) ",
                                                   time_of},
                                       .start = start,
                                       .take_line = take_line,
                                       .finish = finish},
};
