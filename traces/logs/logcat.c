// The GC lines of Dalvik and ART in a logcat. Messages are known by their words, because tags vary.
// A logcat mixes processes: each gets a log of its own, and one of them is the result.
#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "traces/logs/dialect.h"
#include "traces/logs/logcat_prefix.h"
#include "traces/logs/scan.h"
#include "traces/registry.h"

enum { MAX_PROCESSES = 1 << 16, PAGE_BYTES = 4096 };

typedef struct {
    hs_gclog *log;
    uint32_t next_marks;
    uint64_t next_request_bytes;
} process;

typedef struct logcat_reader logcat_reader;

// The figures start where the pattern ends.
typedef struct {
    const char *pattern;
    bool (*take)(logcat_reader *reader, const char *figures);
} message;

enum { MESSAGE_COUNT = 9 };

struct logcat_reader {
    hs_log_reading *reading;
    hs_logcat_prefixes prefixes;
    hs_pattern *keyword, *patterns[MESSAGE_COUNT];
    HS_ARRAY(process) processes;
    hs_idmap process_indices;
    uint64_t growth_limit_bytes, heap_size_bytes; // The device's properties.
    hs_logcat_prefix heading;                     // With `-v long` it has a line of its own.

    // Of the current line:
    process *process;
    const hs_pattern *match;
    double seconds;
};

// "4ms+7ms" or "788us,3.346ms"
static bool scan_pauses(logcat_reader *reader, const char **at, hs_collection *collection) {
    collection->pause_seconds = 0;
    double lengths[8];
    size_t count = 0;
    do {
        lengths[count] = 0;
        if (!hs_scan_duration(at, &lengths[count]) && !hs_scan_word(at, "0"))
            return false;
        collection->pause_seconds += lengths[count++];
    } while (count < HS_LENGTH(lengths) && (**at == '+' || **at == ',') && hs_is_digit((*at)[1]) &&
             ++*at);
    collection->total_seconds = collection->pause_seconds;
    if (hs_scan_word(at, ", total ") || hs_scan_word(at, " total "))
        hs_scan_duration(at, &collection->total_seconds);
    if (hs_is_digit(**at) || **at == '+') // Cut inside a figure.
        return false;
    collection->seconds = reader->seconds - fmin(collection->total_seconds, reader->seconds);
    for (size_t i = 0; i < count; i++)
        hs_gclog_add_pause(reader->process->log, collection->kind, collection->seconds, lengths[i]);
    return true;
}

static hs_log_entry start_entry(logcat_reader *reader, hs_collection_kind kind, hs_slice cause) {
    hs_log_entry entry = hs_log_entry_of(kind);
    entry.collection.cause = hs_gclog_keep_text(reader->process->log, cause.start, cause.length);
    entry.line = reader->reading->line;
    entry.marks = reader->process->next_marks;
    entry.request_bytes = reader->process->next_request_bytes;
    if (hs_slice_is(cause, "GC_EXPLICIT") || hs_slice_is(cause, "Explicit"))
        entry.marks |= HS_MARK_EXPLICIT;
    return entry;
}

static void add_entry(logcat_reader *reader, const hs_log_entry *entry) {
    hs_array_push(&reader->process->log->entries, *entry);
    reader->process->next_marks = 0;
    reader->process->next_request_bytes = HS_UNKNOWN;
}

// "12% free 12674K/14384K". Some vendors put details in brackets after the first size.
static bool scan_heap(const char **at, uint64_t freed_bytes, hs_occupancy *heap) {
    hs_slice details;
    uint64_t percent;
    if (!hs_scan_count(at, &percent) || !hs_scan_word(at, "% free"))
        return false;
    *at += strspn(*at, ", ");
    if (!hs_scan_size(at, &heap->after_bytes))
        return false;
    hs_scan_bracketed(at, &details.start, &details.length);
    heap->before_bytes = heap->after_bytes + freed_bytes;
    return hs_scan_word(at, "/") && hs_scan_size(at, &heap->capacity_bytes);
}

// Up to Android 2.2: "1433 objects / 89096 bytes in 21ms". What it frees was once allocated.
static bool take_early_dalvik(logcat_reader *reader, const char *at, hs_log_entry *entry) {
    uint64_t objects;
    return hs_scan_count(&at, &objects) && hs_scan_word(&at, " objects / ") &&
           hs_scan_count(&at, &entry->unseen_bytes) && entry->unseen_bytes < HS_MAX_OBJECT_BYTES &&
           hs_scan_word(&at, " bytes in ") && scan_pauses(reader, &at, &entry->collection);
}

// "47K, 77% free 238K/1024K, external 0K/0K, paused 15ms"
static bool take_later_dalvik(logcat_reader *reader, const char *at, hs_log_entry *entry) {
    enum { GINGERBREAD = 10, ICE_CREAM_SANDWICH = 15, KITKAT = 19 };
    hs_slice objects;
    uint64_t freed_bytes = 0, external_limit_bytes;
    if (!hs_scan_word(&at, "<1K") && !hs_scan_size(&at, &freed_bytes))
        return false;
    hs_scan_blanks(&at);
    hs_scan_bracketed(&at, &objects.start, &objects.length);
    if (!hs_scan_word(&at, ", ") || !scan_heap(&at, freed_bytes, &entry->collection.heap))
        return false;
    bool has_external = hs_scan_word(&at, ", external ") &&
                        hs_scan_size(&at, &entry->external_bytes) && hs_scan_word(&at, "/") &&
                        hs_scan_size(&at, &external_limit_bytes);
    const char *total = strchr(at, 't');
    bool has_total = total && hs_starts_with(total, "total");
    reader->process->log->setup.version = has_external ? GINGERBREAD
                                          : has_total  ? KITKAT
                                                       : ICE_CREAM_SANDWICH;
    return hs_scan_word(&at, ", paused ") && scan_pauses(reader, &at, &entry->collection);
}

static void note_footprint(logcat_reader *reader, uint64_t bytes) {
    hs_gclog *log = reader->process->log;
    log->footprint_bytes = hs_max(log->footprint_bytes, bytes);
}

static bool take_dalvik_collection(logcat_reader *reader, const char *at) {
    hs_slice cause = hs_pattern_group(reader->match, 1);
    hs_log_entry entry = start_entry(reader, HS_COLLECTION_FULL, cause);
    entry.collection.is_concurrent = hs_slice_is(cause, "GC_CONCURRENT");
    if (hs_slice_is(cause, "GC_BEFORE_OOM"))
        entry.marks |= HS_MARK_LAST_RESORT;
    bool is_early = hs_starts_with(at + strspn(at, "0123456789"), " objects / ");
    if (!(is_early ? take_early_dalvik : take_later_dalvik)(reader, at, &entry))
        return false;
    reader->process->log->setup.runtime = HS_RUNTIME_DALVIK;
    reader->process->log->setup.collector = "mark sweep";
    note_footprint(reader, hs_known_or(entry.collection.heap.capacity_bytes, 0) +
                               hs_known_or(entry.external_bytes, 0));
    add_entry(reader, &entry);
    return true;
}

// "33100(2MB)", or a size alone. A copying collection can report less than nothing.
static bool scan_art_freed(const char **at, uint64_t *bytes) {
    const char *bracket = *at + strspn(*at, "-0123456789");
    if (*bracket == '(')
        *at = bracket + 1;
    bool is_negative = hs_scan_word(at, "-");
    is_negative |= hs_scan_word(at, "17179869183GB"); // ART 14 prints it as an unsigned number.
    if (!is_negative && !hs_scan_size(at, bytes))
        return false;
    *bytes = is_negative ? 0 : *bytes;
    *at += strcspn(*at, ",");
    return hs_scan_word(at, ", ");
}

static bool take_art_collection(logcat_reader *reader, const char *at) {
    hs_gclog *log = reader->process->log;
    hs_slice scope = hs_pattern_group(reader->match, 2);
    hs_slice collector = hs_pattern_group(reader->match, 3);
    bool is_young = scope.start && !hs_slice_is(scope, "partial");
    hs_log_entry entry = start_entry(reader, is_young ? HS_COLLECTION_YOUNG : HS_COLLECTION_FULL,
                                     hs_pattern_group(reader->match, 1));
    hs_collection *collection = &entry.collection;
    collection->is_concurrent = hs_slice_starts_with(collector, "concurrent");
    uint64_t small_bytes, large_bytes;
    if (!scan_art_freed(&at, &small_bytes) || !scan_art_freed(&at, &large_bytes) ||
        !scan_heap(&at, small_bytes + large_bytes, &collection->heap) ||
        !hs_scan_word(&at, ", paused ") || !scan_pauses(reader, &at, collection))
        return false;
    if (collection->heap.after_bytes % HS_MIB == 0)
        log->resolution_bytes = HS_MIB;
    if (!log->setup.collector || (collection->is_concurrent && *log->setup.collector != 'c'))
        log->setup.collector = hs_gclog_keep_text(log, collector.start, collector.length);
    log->setup.runtime = HS_RUNTIME_ART;
    log->omits_collections = true;
    add_entry(reader, &entry);
    return true;
}

// A figure with no unit after it may have lost digits.
static bool scan_request(const char *at, uint64_t *bytes) {
    uint64_t count;
    if (!hs_scan_grouped_count(&at, &count) || !*at)
        return false;
    *bytes = count;
    return true;
}

// The heap grows only after a collection has failed to make room.
static bool take_growth(logcat_reader *reader, const char *at) {
    hs_gclog *log = reader->process->log;
    const char *size = hs_pattern_group(reader->match, 1).start;
    uint64_t bytes;
    if (hs_scan_size(&size, &bytes))
        note_footprint(reader, bytes);
    return !log->entries.count || scan_request(at, &hs_array_last(&log->entries)->request_bytes);
}

static bool take_clamp(logcat_reader *reader, const char *at) {
    return hs_scan_size(&at, &reader->process->log->setup.limit_bytes);
}

static bool take_last_resort(logcat_reader *reader, const char *at) {
    uint64_t *request_bytes = &reader->process->next_request_bytes;
    reader->process->next_marks |= HS_MARK_LAST_RESORT;
    return hs_scan_size(&at, request_bytes) || scan_request(at, request_bytes);
}

static bool take_failure(logcat_reader *reader, const char *at) {
    hs_gclog *log = reader->process->log;
    hs_log_failure failure = {.seconds = reader->seconds, .line = reader->reading->line};
    if (!hs_scan_grouped_count(&at, &failure.request_bytes))
        return false;
    hs_log_add_failure(log, failure);
    log->setup.runtime = *at == '-' ? HS_RUNTIME_DALVIK : HS_RUNTIME_ART;
    uint64_t limit_bytes;
    if ((at = strstr(at, "growth limit ")) && hs_scan_word(&at, "growth limit ") &&
        hs_scan_grouped_count(&at, &limit_bytes) && limit_bytes < HS_MAX_OBJECT_BYTES &&
        limit_bytes % PAGE_BYTES == 0) // Else the line was cut inside it.
        log->setup.limit_bytes = limit_bytes;
    return true;
}

static bool take_wait(logcat_reader *reader, const char *at) {
    double seconds;
    if (hs_scan_duration(&at, &seconds) && seconds > 0) {
        reader->process->log->stalls++;
        reader->process->log->stall_seconds += seconds;
    }
    return true;
}

static bool refuse(logcat_reader *reader, const char *at) {
    (void)reader, (void)at;
    return false;
}

#define FIGURE "\\d[\\d,.']*+"

static const message MESSAGES[MESSAGE_COUNT] = {
    {"\\b(GC_[A-Z_]++|GC(?= freed \\d++ objects)) freed ", take_dalvik_collection},
    {"\\b([A-Z][A-Za-z]++) (?:(young|sticky|partial) )?((?:concurrent|mark|semi)[a-z +]{0,40}?)"
     "(?: \\(sampled\\))? GC freed ",
     take_art_collection},
    {"Grow heap \\(frag case\\) to (\\S++) for ", take_growth},
    {"Clamp target GC heap from \\S++ to ", take_clamp},
    {"Forcing collection of SoftReferences for ", take_last_resort},
    {"Failed to allocate a (?=" FIGURE " byte)|Out of memory on a (?=" FIGURE "-)", take_failure},
    {"\\b(?=" FIGURE "-byte external allocation too large)", take_failure},
    {"WAIT_FOR_CONCURRENT_GC blocked |WaitForGcToComplete blocked (?:\\w++ on \\w++ )?for ",
     take_wait},
    // With what is left of the others where their lines are wrapped.
    {"GC\\w*+ freed|^ ?freed [<\\d]|% free,? \\d++[KM]B?/|"
     "^[+,\\dmus.]*+ total \\d|(?:allocate|memory on) a(?: " FIGURE ")?$",
     refuse},
};

// Every message above has one of these.
static const char KEYWORDS[] = "free| total |GC heap|Grow heap|SoftReferences|byte |allocate "
                               "a|memory on a|blocked|dalvik\\.vm";

// "[dalvik.vm.heapgrowthlimit]: [256m]", as in a bug report.
static void take_property(logcat_reader *reader, const char *at) {
    uint64_t *bytes = hs_scan_word(&at, "[dalvik.vm.heapgrowthlimit]: [")
                          ? &reader->growth_limit_bytes
                      : hs_scan_word(&at, "[dalvik.vm.heapsize]: [") ? &reader->heap_size_bytes
                                                                     : NULL;
    uint64_t mebibytes;
    if (bytes && hs_scan_count(&at, &mebibytes) && *at == 'm' && mebibytes < UINT32_MAX)
        *bytes = mebibytes * HS_MIB;
}

static bool is_wanted(const logcat_reader *reader, const hs_log_process *candidate) {
    const char *wanted = reader->reading->request->process, *end = wanted;
    uint64_t id;
    if (hs_scan_count(&end, &id) && !*end)
        return id == candidate->id;
    return candidate->name && strcmp(candidate->name, wanted) == 0;
}

// NULL if there are too many.
static process *process_of(logcat_reader *reader, const hs_logcat_prefix *prefix) {
    bool has_only_name = !hs_is_known(prefix->process) && prefix->name.start;
    uint64_t key =
        has_only_name ? hs_hash(prefix->name.start, prefix->name.length) : prefix->process;
    uint64_t index = hs_idmap_get(&reader->process_indices, key);
    if (index == HS_ABSENT) {
        if (reader->processes.count == MAX_PROCESSES)
            return NULL;
        index = reader->processes.count;
        hs_idmap_put(&reader->process_indices, key, index);
        hs_gclog *log = hs_alloc(1, sizeof *log);
        *log = hs_gclog_start();
        log->format = hs_logcat_format.name;
        log->process.id = prefix->process;
        hs_array_push(&reader->processes, (process){log, 0, HS_UNKNOWN});
    }
    process *found = &reader->processes.items[index];
    if (prefix->name.start && !found->log->process.name)
        found->log->process.name =
            hs_gclog_keep_text(found->log, prefix->name.start, prefix->name.length);
    return found;
}

static bool take_message(logcat_reader *reader, const char *line, size_t index) {
    const hs_log_request *request = reader->reading->request;
    hs_slice words = hs_pattern_group(reader->patterns[index], 0);
    size_t prefix_length = (size_t)(words.start - line);
    hs_logcat_prefix prefix = hs_logcat_prefix_of(&reader->prefixes, line, prefix_length);
    if (isnan(prefix.seconds) && !hs_is_known(prefix.process) && !prefix.name.start)
        prefix = reader->heading;
    reader->match = reader->patterns[index];
    reader->seconds = hs_log_time_of_day(
        reader->reading,
        isnan(prefix.seconds) ? hs_log_margin_seconds(reader->reading) : prefix.seconds);
    if (!(reader->process = process_of(reader, &prefix)))
        return false;

    hs_gclog *log = reader->process->log;
    size_t entry_count = log->entries.count;
    if (!MESSAGES[index].take(reader, words.start + words.length))
        return false;
    if (request->watcher.grew && log->entries.count > entry_count &&
        (!request->process || is_wanted(reader, &log->process)))
        request->watcher.grew(request->watcher.context, log, entry_count);
    return true;
}

static void take_line(void *context, const char *line, size_t length) {
    logcat_reader *reader = context;
    if (hs_starts_with(line, "[ ") && line[length - 1] == ']') {
        reader->heading = hs_logcat_prefix_of(&reader->prefixes, line, length);
        reader->heading.name = (hs_slice){0};
    }
    const char *percent = strchr(line, '%'); // A short cut for the commonest messages.
    if (!(percent && hs_starts_with(percent, "% free")) &&
        !hs_pattern_find(reader->keyword, line, length))
        return;
    take_property(reader, line);
    for (size_t i = 0; i < MESSAGE_COUNT; i++)
        if (hs_pattern_find(reader->patterns[i], line, length)) {
            if (!take_message(reader, line, i))
                hs_log_not_understood(reader->reading, line);
            return;
        }
}

static void *start(hs_log_reading *reading) {
    logcat_reader *reader = hs_alloc(1, sizeof *reader);
    reader->reading = reading;
    reader->prefixes = hs_logcat_prefixes_start();
    reader->heading = (hs_logcat_prefix){.seconds = NAN, .process = HS_UNKNOWN};
    reader->keyword = hs_pattern_compile(KEYWORDS);
    for (size_t i = 0; i < MESSAGE_COUNT; i++)
        reader->patterns[i] = hs_pattern_compile(MESSAGES[i].pattern);
    return reader;
}

static bool is_in_more_trouble(const hs_gclog *a, const hs_gclog *b) {
    if (!a->failures.count != !b->failures.count)
        return a->failures.count;
    return a->entries.count > b->entries.count;
}

static hs_gclog *chosen_log(const logcat_reader *reader) {
    hs_gclog *chosen = NULL;
    for (size_t i = 0; i < reader->processes.count; i++) {
        hs_gclog *log = reader->processes.items[i].log;
        if ((!reader->reading->request->process || is_wanted(reader, &log->process)) &&
            (!chosen || is_in_more_trouble(log, chosen)))
            chosen = log;
    }
    return chosen;
}

static int compare_processes(const void *a, const void *b) {
    const hs_log_process *left = a, *right = b;
    int order = hs_order(right->collections, left->collections);
    return order ? order : hs_order(left->id, right->id);
}

// Lists the processes, the busiest first. The chosen one has handed its log over.
static void list_processes(const logcat_reader *reader, const hs_gclog *chosen, hs_gclog *result) {
    for (size_t i = 0; i < reader->processes.count; i++) {
        const hs_gclog *log = reader->processes.items[i].log;
        log = log == chosen ? result : log;
        hs_log_process row = {log->process.id, NULL, log->entries.count, log->failures.count};
        if (log->process.name)
            row.name = hs_gclog_keep_text(result, log->process.name, strlen(log->process.name));
        if (row.collections || row.failures)
            hs_array_push(&result->processes, row);
    }
    hs_array_sort(&result->processes, compare_processes);
}

// The result so far holds only warnings and the lines that were not understood.
static void adopt(const logcat_reader *reader, hs_gclog *chosen) {
    hs_gclog *result = reader->reading->log, emptied = *result;
    *result = *chosen;
    *chosen = emptied;
    result->unparsed_lines = emptied.unparsed_lines;
    hs_notes_add_all(&result->unparsed_examples, &emptied.unparsed_examples);
    hs_notes_add_all(&result->warnings, &emptied.warnings);
    if (!result->setup.limit_bytes)
        result->setup.limit_bytes =
            reader->growth_limit_bytes ? reader->growth_limit_bytes : reader->heap_size_bytes;
    list_processes(reader, chosen, result);
    if (result->processes.count > 1 && !reader->reading->request->process)
        hs_notes_add(&result->warnings,
                     "The logcat has GC lines of %zu processes. This is the one %s; choose another "
                     "with --pid.",
                     result->processes.count,
                     result->failures.count ? "that ran out of memory" : "with most collections");
}

static bool finish(void *context, hs_error *error) {
    logcat_reader *reader = context;
    const char *wanted = reader->reading->request->process;
    hs_gclog *chosen = chosen_log(reader);
    if (chosen)
        adopt(reader, chosen);
    for (size_t i = 0; i < reader->processes.count; i++) {
        hs_gclog_free(reader->processes.items[i].log);
        free(reader->processes.items[i].log);
    }
    for (size_t i = 0; i < MESSAGE_COUNT; i++)
        hs_pattern_free(reader->patterns[i]);
    hs_pattern_free(reader->keyword);
    hs_logcat_prefixes_free(&reader->prefixes);
    hs_idmap_free(&reader->process_indices);
    hs_array_free(&reader->processes);
    free(reader);
    return chosen || !wanted ||
           hs_fail(error, "no GC line is from process %s; `heapsim gclog` without --pid lists them",
                   wanted);
}

// Only of GC lines, which are few in most logcats.
static double time_of(const char *line) {
    const char *letter = line;
    while ((letter = strchr(letter, 'G')) && *++letter != 'C')
        ;
    return letter ? hs_logcat_time(line) : NAN;
}

#define DATE "(?:\\d{4}-)?\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d++ ++(?:[+-]\\d{4} ++)?"

const hs_format hs_logcat_format = {
    .name = "logcat",
    .summary = "an Android logcat with the GC lines of Dalvik or ART",
    .families = HS_FAMILY_LOG,
    .reads_series = true,
    // A long logcat may come to its first GC line late, so its prefixes count too.
    .mark = "GC(?:_[A-Z_]++)? freed [<\\d-]|Failed to allocate a " FIGURE " byte"
            "|Out of memory on a " FIGURE "-byte|-byte external allocation too large"
            "|Grow heap \\(frag case|Clamp target GC heap|--------- beginning of "
            "|\\d\\d:\\d\\d\\.\\d{3} ++(?:\\d++ ++\\d++ [VDIWE] |[VDIWE]/|\\d++-\\d++[/ ])",
    .read = hs_log_read_stream,
    .dialect =
        &(const hs_log_dialect){
            .grammar = {"(?:\\[ )?" DATE "(?:(?:\\w++ ++)?\\d++[- :] *+\\d|[VDIWEFA]/)"
                        "|(?:(?<![\\d:.])\\d++\\.\\d++ ++)?(?:\\b[VDIWEFA]/[^(]{1,50}\\([\\w "
                        ":]*\\d\\): |\\b\\d++ ++\\d++ [VDIWEFA] )",
                        time_of},
            .start = start,
            .take_line = take_line,
            .finish = finish},
};
