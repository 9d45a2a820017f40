#include "traces/logs/hotspot.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "traces/logs/scan.h"

// MarkSweepDeadRatio. G1 leaves regions that are 95% live alone, which comes to no more.
static const double DEAD_WOOD_SHARE = 0.05;
// Free lists count in words. Their statistics do not say how wide those are.
enum { WORD_BYTES = 8 };

void hs_hotspot_start_log(hs_gclog *log) {
    log->setup.runtime = HS_RUNTIME_HOTSPOT;
    log->dead_wood_share = DEAD_WOOD_SHARE;
}

hs_hotspot_reader hs_hotspot_start(hs_log_reading *reading) {
    hs_hotspot_start_log(reading->log);
    return (hs_hotspot_reader){
        .reading = reading,
        .generation_line = hs_pattern_compile(
            "^(?:(def new generation|par new generation|PSYoungGen|DefNew)|tenured generation|"
            "Tenured|concurrent mark-sweep generation|PSOldGen|ParOldGen|(garbage-first heap))"
            " +total (?:reserved \\d+K, committed )?\\d+K, used (\\d{1,12})K"
            " \\[0x([[:xdigit:]]+), ?(?:0x[[:xdigit:]]+, ?)?0x([[:xdigit:]]+)\\)")};
}

void hs_hotspot_finish(hs_hotspot_reader *reader) {
    hs_pattern_free(reader->generation_line);
}

hs_hotspot_area hs_hotspot_scan_area(hs_hotspot_reader *reader, const char **at) {
    static const struct {
        const char *name;
        hs_hotspot_area area;
        const char *collector;
    } AREAS[] = {
        {"PSYoungGen", HS_AREA_YOUNG, "Parallel"},
        {"ParOldGen", HS_AREA_OLD, "Parallel"},
        {"Metaspace", HS_AREA_METASPACE, NULL},
        {"ParNew", HS_AREA_YOUNG, "CMS"},
        {"DefNew", HS_AREA_YOUNG, "Serial"},
        {"Tenured", HS_AREA_OLD, "Serial"},
        {"PSOldGen", HS_AREA_OLD, "Parallel"},
        {"PSPermGen", HS_AREA_METASPACE, NULL},
        {"Perm", HS_AREA_METASPACE, NULL},
        {"CMS Perm", HS_AREA_METASPACE, NULL},
        {"CMS", HS_AREA_OLD, "CMS"},
    };
    hs_log_setup *setup = &reader->reading->log->setup;
#pragma GCC unroll 16
    for (size_t i = 0; i < HS_LENGTH(AREAS); i++)
        if (hs_scan_word(at, AREAS[i].name)) {
            if (!setup->collector)
                setup->collector = AREAS[i].collector;
            return AREAS[i].area;
        }
    return HS_AREA_OTHER;
}

void hs_hotspot_set_area(hs_log_entry *entry, hs_hotspot_area area, hs_occupancy occupancy) {
    if (area == HS_AREA_YOUNG)
        entry->collection.young = occupancy;
    else if (area == HS_AREA_OLD)
        entry->collection.old = occupancy;
    else if (area == HS_AREA_METASPACE)
        entry->metaspace_bytes = occupancy.after_bytes;
}

void hs_hotspot_set_cause(hs_gclog *log, hs_log_entry *entry, hs_slice cause) {
    static const struct {
        const char *start;
        uint32_t mark;
    } CAUSES[] = {
        {"System", HS_MARK_EXPLICIT},
        {"Diagnostic Command", HS_MARK_EXPLICIT | HS_MARK_BY_TOOL},
        {"Heap Dump", HS_MARK_EXPLICIT | HS_MARK_BY_TOOL},
        {"Heap Inspection", HS_MARK_EXPLICIT | HS_MARK_BY_TOOL},
        {"JvmtiEnv", HS_MARK_EXPLICIT | HS_MARK_BY_TOOL},
        {"Metadata GC", HS_MARK_METASPACE},
        {"Permanent Generation", HS_MARK_METASPACE},
        {"Last ditch", HS_MARK_METASPACE},
        {"G1 Humongous", HS_MARK_LARGE_REQUEST},
    };
    const char *text = hs_gclog_keep_text(log, cause.start, cause.length);
    entry->collection.cause = text;
#pragma GCC unroll 16
    for (size_t i = 0; i < HS_LENGTH(CAUSES); i++)
        if (hs_starts_with(text, CAUSES[i].start))
            entry->marks |= CAUSES[i].mark;
}

static uint64_t difference(uint64_t whole, uint64_t part) {
    return hs_is_known(whole) && hs_is_known(part) ? hs_minus(whole, part) : HS_UNKNOWN;
}

static hs_occupancy rest_of(const hs_occupancy *heap, const hs_occupancy *part) {
    return (hs_occupancy){difference(heap->before_bytes, part->before_bytes),
                          difference(heap->after_bytes, part->after_bytes),
                          difference(heap->capacity_bytes, part->capacity_bytes)};
}

void hs_hotspot_complete(hs_log_entry *entry) {
    hs_collection *collection = &entry->collection;
    if (!hs_is_known(collection->old.after_bytes))
        collection->old = rest_of(&collection->heap, &collection->young);
    else if (!hs_is_known(collection->young.after_bytes))
        collection->young = rest_of(&collection->heap, &collection->old);
}

static uint64_t address_in(const hs_pattern *pattern, unsigned group) {
    return strtoull(hs_pattern_group(pattern, group).start, NULL, 16);
}

// A generation's addresses span the most that it can grow to. Young is printed first.
static void take_generation(hs_hotspot_reader *reader) {
    const hs_pattern *line = reader->generation_line;
    hs_gclog *log = reader->reading->log;
    uint64_t reserved_bytes = hs_minus(address_in(line, 5), address_in(line, 4));
    if (reader->is_at_exit)
        log->exit_used_bytes =
            hs_known_or(log->exit_used_bytes, 0) + hs_pattern_count(line, 3) * HS_KIB;
    if (reserved_bytes > HS_MAX_OBJECT_BYTES * 64)
        return;
    if (hs_pattern_group(line, 1).start)
        log->setup.young_limit_bytes = reserved_bytes;
    else if (!log->setup.limit_bytes)
        log->setup.limit_bytes = log->setup.young_limit_bytes + reserved_bytes;
}

bool hs_hotspot_take_heap_printout(hs_hotspot_reader *reader, const char *text) {
    hs_gclog *log = reader->reading->log;
    if (hs_scan_word(&text, "Heap") || hs_scan_word(&text, "{Heap")) {
        reader->is_at_exit = !*text;
        if (reader->is_at_exit) {
            log->has_exit = true;
            log->exit_seconds = reader->reading->clock.latest_seconds;
            log->exit_used_bytes = HS_UNKNOWN;
        }
        return true;
    }
    if (hs_scan_word(&text, "region size "))
        return hs_scan_size(&text, &log->setup.region_bytes);
    bool has_news = reader->is_at_exit || !log->setup.limit_bytes;
    if (!has_news || !hs_pattern_find(reader->generation_line, text, strlen(text)))
        return false;
    take_generation(reader);
    return true;
}

// The first block of a collection is the one that matters: the old generation's large chunks, as
// promotion found them.
bool hs_hotspot_take_free_lists(hs_hotspot_reader *reader, const char *text, hs_log_entry *entry) {
    uint64_t words;
    if (hs_scan_word(&text, "Total Free Space: ") && hs_scan_count(&text, &words)) {
        reader->statistics_free_bytes = words * WORD_BYTES;
        return true;
    }
    if (!hs_scan_word(&text, "Max   Chunk Size: ") || !hs_scan_count(&text, &words))
        return false;
    if (!hs_is_known(entry->free_bytes) && words * WORD_BYTES <= reader->statistics_free_bytes) {
        entry->free_bytes = reader->statistics_free_bytes;
        entry->largest_free_bytes = words * WORD_BYTES;
    }
    return true;
}

// The line may be wrapped inside the message. With the heap full, even printing the error can fail.
static bool names_heap_error(const char *text) {
    static const char *const MESSAGES[] = {": Java heap space", ": GC overhead limit",
                                           " thrown from the UncaughtExceptionHandler"};
    const char *at = strstr(text, "OutOfMemoryError");
    if (!at)
        return hs_starts_with(text, "Java heap space") ||
               hs_starts_with(text, "GC overhead limit e");
    at += strlen("OutOfMemoryError");
    size_t length = strlen(at);
    for (size_t i = 0; i < HS_LENGTH(MESSAGES); i++)
        if (strstr(at, MESSAGES[i]) || (length > strlen(": ") && !strncmp(at, MESSAGES[i], length)))
            return true;
    return false;
}

bool hs_hotspot_take_error(hs_hotspot_reader *reader, const char *text) {
    if (!names_heap_error(text))
        return false;
    hs_log_reading *reading = reader->reading;
    const hs_gclog *log = reading->log;
    const hs_log_entry *last = log->entries.count ? hs_array_last(&log->entries) : NULL;
    hs_log_add_failure(reading->log,
                       (hs_log_failure){.seconds = last ? hs_entry_end_seconds(last) : NAN,
                                        .line = reading->line,
                                        .request_bytes = last ? last->request_bytes : HS_UNKNOWN});
    return true;
}

void hs_hotspot_take_request(const char *text, hs_log_entry *entry) {
    const char *request = strcasestr(text, "allocation request: ");
    uint64_t bytes;
    if (!request)
        return;
    request += strlen("allocation request: ");
    if (hs_scan_count(&request, &bytes) && bytes)
        entry->request_bytes = bytes;
}

static bool take_collector_name(hs_log_reading *reading, const char *at) {
    static const char *const NAMES[][2] = {{"Serial", "Serial"},
                                           {"Parallel", "Parallel"},
                                           {"G1", "G1"},
                                           {"Concurrent Mark Sweep", "CMS"},
                                           {"Shenandoah", "Shenandoah"},
                                           {"The Z Garbage Collector", "ZGC"},
                                           {"legacy single-generation mode", "ZGC"}};
    for (size_t i = 0; i < HS_LENGTH(NAMES); i++)
        if (strcmp(at, NAMES[i][0]) == 0) {
            hs_log_restart(reading);
            reading->log->setup.collector = NAMES[i][1];
            return true;
        }
    return false;
}

bool hs_hotspot_take_setting(hs_log_reading *reading, const char *at) {
    hs_log_setup *setup = &reading->log->setup;
    uint64_t version;
    if (hs_scan_word(&at, "Using "))
        return take_collector_name(reading, at);
    if (hs_scan_word(&at, "Version: ") && hs_scan_count(&at, &version) && version < 100) {
        setup->version = (uint32_t)version;
        return true;
    }
    if (hs_scan_word(&at, "Heap address: "))
        return !setup->limit_bytes && (at = strstr(at, "size: ")) && hs_scan_word(&at, "size: ") &&
               hs_scan_size(&at, &setup->limit_bytes);
    if (hs_scan_word(&at, "Parallel Workers: "))
        return hs_scan_count(&at, &setup->gc_threads);
    hs_scan_word(&at, "Heap ");
    if (hs_scan_word(&at, "Max Capacity: "))
        return hs_scan_size(&at, &setup->limit_bytes);
    if (hs_scan_word(&at, "Initial Capacity: "))
        return hs_scan_size(&at, &setup->initial_bytes);
    if (hs_scan_word(&at, "Region Size: ") || hs_scan_word(&at, "region size: "))
        return hs_scan_size(&at, &setup->region_bytes);
    return false;
}

static void take_size_flag(const char *flags, const char *name, uint64_t *bytes) {
    const char *at = strstr(flags, name);
    uint64_t value;
    if (at && hs_scan_word(&at, name) && hs_scan_count(&at, &value) && value < hs_bit(50))
        *bytes = value;
}

bool hs_hotspot_take_flags(hs_gclog *log, const char *flags) {
    static const char *const COLLECTORS[][2] = {{"+UseSerialGC", "Serial"},
                                                {"+UseParallel", "Parallel"},
                                                {"+UseConcMarkSweepGC", "CMS"},
                                                {"+UseG1GC", "G1"}};
    hs_scan_blanks(&flags);
    if (!hs_scan_word(&flags, "CommandLine flags: "))
        return false;
    hs_log_setup *setup = &log->setup;
    setup->flags = hs_gclog_keep_text(log, flags, strlen(flags));
    take_size_flag(flags, ":MaxHeapSize=", &setup->limit_bytes);
    take_size_flag(flags, ":InitialHeapSize=", &setup->initial_bytes);
    take_size_flag(flags, ":MaxNewSize=", &setup->young_limit_bytes);
    take_size_flag(flags, ":G1HeapRegionSize=", &setup->region_bytes);
    for (size_t i = 0; i < HS_LENGTH(COLLECTORS); i++)
        if (strstr(flags, COLLECTORS[i][0]))
            setup->collector = COLLECTORS[i][1];
    return true;
}

double hs_hotspot_legacy_time(const char *line) {
    double date = NAN, uptime;
    hs_scan_blanks(&line);
    if (hs_scan_date(&line, &date) && !hs_scan_word(&line, ": "))
        return NAN;
    return hs_scan_real(&line, &uptime) && hs_starts_with(line, ": ") && strchr("[#", line[2])
               ? uptime
               : date;
}
