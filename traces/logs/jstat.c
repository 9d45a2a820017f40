// The tables of `jstat -gc`, `-gcutil` and `-gccause`, also after a trip through a spreadsheet.
// A row is a sample of counters. The collections between two rows become one entry of each kind.
#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "traces/logs/hotspot.h"
#include "traces/logs/scan.h"
#include "traces/registry.h"

// clang-format off
typedef enum {
    TIMESTAMP, S0C, S1C, S0U, S1U, EC, EU, OC, OU, MU, PU, EDEN_PERCENT, OLD_PERCENT,
    YGC, YGCT, FGC, FGCT, CGC, CGCT, COLUMN_COUNT
} column;

static const char *const COLUMN_NAMES[COLUMN_COUNT] = {
    "Timestamp", "S0C", "S1C", "S0U", "S1U", "EC", "EU", "OC", "OU", "MU", "PU", "E", "O",
    "YGC", "YGCT", "FGC", "FGCT", "CGC", "CGCT"};
// clang-format on

static const struct {
    hs_collection_kind kind;
    column count, seconds;
} COUNTERS[] = {{HS_COLLECTION_YOUNG, YGC, YGCT},
                {HS_COLLECTION_CYCLE, CGC, CGCT},
                {HS_COLLECTION_FULL, FGC, FGCT}};

enum { MAX_CELLS = 48 };

static const double FULL_OLD_SHARE = 0.99, SLIGHT_SHARE = 0.05;

typedef struct {
    double values[COLUMN_COUNT]; // 0 for a column that the table lacks.
    bool is_dash[COLUMN_COUNT];  // The collector has no such counter.
    double seconds;
} sample;

typedef struct {
    const char *start;
    size_t length;
} cell;

typedef struct {
    hs_log_reading *reading;
    char separator; // A blank for any run of blanks.
    size_t cell_count;
    size_t positions[COLUMN_COUNT]; // MAX_CELLS for a column that the table lacks.
    size_t sample_count;
    sample last;
    sample told;             // Of each counter, how much is in entries so far.
    uint64_t promoted_bytes; // By one young collection, when last seen; or HS_UNKNOWN.
} jstat_reader;

static size_t split(const char *at, char separator, cell cells[MAX_CELLS]) {
    const char ends[] = {separator, separator == ' ' ? '\t' : '\0', '\0'};
    size_t count = 0;
    for (hs_scan_blanks(&at); *at && count < MAX_CELLS; hs_scan_blanks(&at)) {
        bool is_quoted = hs_scan_word(&at, "\"");
        cell found = {at, strcspn(at, is_quoted ? "\"" : ends)};
        at += found.length;
        at += strcspn(at, ends);
        at += *at != '\0';
        while (found.length && found.start[found.length - 1] == ' ')
            found.length--;
        cells[count++] = found;
    }
    return count;
}

static bool has_column(const jstat_reader *reader, column wanted) {
    return reader->positions[wanted] != MAX_CELLS;
}

static void take_header(jstat_reader *reader, const char *line) {
    const char *separator = strpbrk(line, ";,|");
    cell cells[MAX_CELLS];
    reader->separator = (char)(separator ? *separator : ' ');
    size_t count = split(line, reader->separator, cells);
    for (column c = 0; c < COLUMN_COUNT; c++) {
        reader->positions[c] = MAX_CELLS;
        for (size_t i = 0; i < count; i++)
            if (cells[i].length == strlen(COLUMN_NAMES[c]) &&
                strncasecmp(cells[i].start, COLUMN_NAMES[c], cells[i].length) == 0)
                reader->positions[c] = i;
    }
    // The causes of -gccause have blanks in them, so a row has more words than the header.
    reader->cell_count = strcasestr(line, "LGCC") ? 0 : count;
    reader->reading->log->is_relative = !has_column(reader, OC);
}

// Only times have three decimals. Elsewhere, three digits after a mark are thousands.
static bool parse_cell(cell text, bool is_time, double *value) {
    char number[32] = {0}, *end;
    memcpy(number, text.start, hs_min(text.length, sizeof number - 1));
    char *mark = strpbrk(number, ".,");
    if (mark)
        *mark = '.';
    *value = strtod(number, &end);
    return hs_is_digit(*number) && !*end && *value < 0x1p40 &&
           (is_time || !mark || end - mark != 4);
}

static bool parse_row(const jstat_reader *reader, const char *line, sample *row) {
    cell cells[MAX_CELLS];
    size_t count = split(line, reader->separator, cells);
    // Only between blanks can a cell go missing without a trace.
    if (reader->cell_count &&
        (count > reader->cell_count || (count < reader->cell_count && reader->separator == ' ')))
        return false;
    for (column c = 0; c < COLUMN_COUNT; c++) {
        bool is_time = c == TIMESTAMP || c == YGCT || c == FGCT || c == CGCT;
        if (!has_column(reader, c))
            continue;
        if (reader->positions[c] >= count)
            return false;
        cell text = cells[reader->positions[c]];
        row->is_dash[c] = text.length == 1 && *text.start == '-';
        if (!row->is_dash[c] && !parse_cell(text, is_time, &row->values[c]))
            return false;
    }
    return true;
}

static uint64_t bytes_in(const sample *row, column size) {
    return (uint64_t)(row->values[size] * 1024);
}

static uint64_t survivor_bytes(const sample *row) {
    return bytes_in(row, S0U) + bytes_in(row, S1U);
}

// What eden holds at a sample came after the last collection, so it is left out of what that left.
static void set_sizes(const sample *before, const sample *after, hs_log_entry *entry) {
    hs_collection *collection = &entry->collection;
    uint64_t eden_bytes = bytes_in(before, EC);
    collection->young =
        (hs_occupancy){eden_bytes + survivor_bytes(before), survivor_bytes(after),
                       bytes_in(after, EC) + hs_max(bytes_in(after, S0C), bytes_in(after, S1C))};
    collection->old =
        (hs_occupancy){bytes_in(before, OU), bytes_in(after, OU), bytes_in(after, OC)};
    // Once the old generation is full, part of eden is live too.
    if (collection->kind == HS_COLLECTION_FULL &&
        after->values[OU] > FULL_OLD_SHARE * after->values[OC])
        collection->young.after_bytes += bytes_in(after, EU);
    collection->heap =
        (hs_occupancy){collection->young.before_bytes + collection->old.before_bytes,
                       collection->young.after_bytes + collection->old.after_bytes,
                       collection->young.capacity_bytes + collection->old.capacity_bytes};
    entry->metaspace_bytes = bytes_in(after, MU) + bytes_in(after, PU);
    if (collection->kind == HS_COLLECTION_YOUNG)
        entry->unseen_bytes =
            (uint64_t)fmin((double)eden_bytes * (entry->count - 1), (double)hs_bit(50));
}

static void set_shares(const sample *before, const sample *after, hs_collection *collection) {
    const double per_percent = (double)HS_NOMINAL_CAPACITY / 100;
    collection->heap = collection->old = (hs_occupancy){
        (uint64_t)(fmin(before->values[OLD_PERCENT], 100) * per_percent),
        (uint64_t)(fmin(after->values[OLD_PERCENT], 100) * per_percent), HS_NOMINAL_CAPACITY};
}

// What the counter has gained. A collection is counted when it starts and timed when it ends, so a
// full one that has no time yet is still under way. The count is 0 if there is nothing new.
static hs_log_entry take_counter(jstat_reader *reader, const sample *row, size_t counter) {
    column count = COUNTERS[counter].count, seconds = COUNTERS[counter].seconds;
    hs_log_entry entry = hs_log_entry_of(COUNTERS[counter].kind);
    double *told = reader->told.values,
           pause_seconds = fmax(row->values[seconds] - told[seconds], 0);
    entry.count = (uint32_t)fmin(fmax(row->values[count] - told[count], 0), UINT32_MAX);
    if (count == FGC && entry.count == 1 && pause_seconds == 0)
        entry.count = 0;
    if (!entry.count)
        return entry;
    told[count] = row->values[count];
    told[seconds] = row->values[seconds];
    entry.collection.pause_seconds = pause_seconds;
    entry.collection.seconds =
        row->seconds - fmin(pause_seconds, row->seconds - reader->last.seconds);
    return entry;
}

// A full collection empties the survivor spaces. If they are in use, young ones have followed it,
// and the row shows what it left only if those promoted next to nothing.
static bool shows_full(const jstat_reader *reader, const sample *row) {
    double young_count = row->values[YGC] - reader->last.values[YGC];
    double promoted_bytes = (double)hs_known_or(reader->promoted_bytes, survivor_bytes(row));
    return !survivor_bytes(row) || row->values[OU] > FULL_OLD_SHARE * row->values[OC] ||
           young_count * promoted_bytes < SLIGHT_SHARE * (double)bytes_in(row, OU);
}

static void add_collections(jstat_reader *reader, const sample *row) {
    const sample *last = &reader->last;
    hs_log_entry entries[HS_LENGTH(COUNTERS)];
    for (size_t i = 0; i < HS_LENGTH(COUNTERS); i++)
        entries[i] = take_counter(reader, row, i);
    bool has_full =
        entries[HS_LENGTH(COUNTERS) - 1].count || row->values[FGCT] > last->values[FGCT];
    bool ends_with_full = entries[HS_LENGTH(COUNTERS) - 1].count && shows_full(reader, row);
    if (!has_full && entries[0].count && row->values[OU] >= last->values[OU])
        reader->promoted_bytes = (bytes_in(row, OU) - bytes_in(last, OU)) / entries[0].count;
    for (hs_log_entry *entry = entries; entry < entries + HS_LENGTH(entries); entry++) {
        hs_collection *collection = &entry->collection;
        bool is_full = collection->kind == HS_COLLECTION_FULL;
        if (!entry->count)
            continue;
        // The sample shows only what the last collection left.
        const sample *after = ends_with_full && !is_full ? last : row;
        if (collection->kind == HS_COLLECTION_CYCLE)
            collection->cause = "Concurrent";
        else if (reader->reading->log->is_relative)
            set_shares(last, after, collection);
        else if (!is_full || ends_with_full)
            set_sizes(last, after, entry);
        if (!has_full && hs_entry_has_level(entry) &&
            collection->old.after_bytes < collection->old.before_bytes)
            entry->marks |= HS_MARK_AFTER_CYCLE;
        hs_log_add(reader->reading, entry);
    }
}

static uint64_t used_bytes(const sample *row) {
    return bytes_in(row, EU) + survivor_bytes(row) + bytes_in(row, OU);
}

static bool is_collector(const jstat_reader *reader, const char *name) {
    const char *collector = reader->reading->log->setup.collector;
    return collector && strcmp(collector, name) == 0;
}

// ZGC counts the pauses of its cycles. Shenandoah counts every phase, and times the concurrent ones
// too. So for both a cycle shows only as a fall in use while a counter moves.
static void add_concurrent_cycle(jstat_reader *reader, const sample *row) {
    hs_gclog *log = reader->reading->log;
    const sample *last = &reader->last;
    hs_log_entry entry = hs_log_entry_of(HS_COLLECTION_KIND_COUNT);
    hs_collection *collection = &entry.collection;
    for (size_t i = 0; i < HS_LENGTH(COUNTERS); i++) {
        hs_log_entry gain = take_counter(reader, row, i);
        if (gain.count)
            collection->kind = i ? HS_COLLECTION_CYCLE : HS_COLLECTION_YOUNG;
        if (gain.count && is_collector(reader, "ZGC"))
            hs_array_push(&log->pauses,
                          (hs_log_pause){gain.collection.seconds, gain.collection.pause_seconds,
                                         collection->kind, gain.count});
    }
    if (log->is_relative)
        set_shares(last, row, collection);
    else
        collection->heap = (hs_occupancy){used_bytes(last), used_bytes(row),
                                          bytes_in(row, EC) + bytes_in(row, OC)};
    if (collection->kind == HS_COLLECTION_KIND_COUNT ||
        collection->heap.after_bytes >= collection->heap.before_bytes)
        return;
    collection->cause = "Concurrent";
    collection->is_concurrent = true;
    collection->seconds = row->seconds;
    entry.marks = collection->kind == HS_COLLECTION_CYCLE ? HS_MARK_WHOLE_CYCLE : 0;
    entry.metaspace_bytes = bytes_in(row, MU);
    hs_log_add(reader->reading, &entry);
}

// The counters of a run's first row tell of collections that were not watched.
static void add_backlog(jstat_reader *reader, const sample *row) {
    hs_gclog *log = reader->reading->log;
    log->first_number = 0;
    for (size_t i = 0; i < HS_LENGTH(COUNTERS); i++) {
        hs_log_backlog *backlog = &log->backlog[COUNTERS[i].kind];
        log->first_number += (uint64_t)row->values[COUNTERS[i].count];
        backlog->count += (uint64_t)row->values[COUNTERS[i].count];
        backlog->pause_seconds += row->values[COUNTERS[i].seconds];
    }
}

// ZGC has no full collections, and Shenandoah no eden. G1 has one survivor space, and only Parallel
// sizes its two apart.
static void name_collector(const sample *row, hs_log_setup *setup) {
    // Older releases print zeros for what is missing.
    bool lacks_eden =
        row->is_dash[EC] || row->is_dash[EDEN_PERCENT] ||
        (row->values[OC] > 0 && row->values[FGC] > 0 && row->values[EC] + row->values[YGC] == 0);
    if (row->is_dash[FGC])
        setup->collector = "ZGC";
    else if (!setup->collector && lacks_eden)
        setup->collector = "Shenandoah";
    else if (!setup->collector && row->values[EC] > 0 && row->values[S0C] != row->values[S1C])
        setup->collector = row->values[S0C] > 0 ? "Parallel" : "G1";
}

static void take_sample(jstat_reader *reader, sample *row) {
    bool is_new_run = row->values[YGC] < reader->last.values[YGC];
    if (is_new_run)
        hs_log_restart(reader->reading);
    row->seconds =
        has_column(reader, TIMESTAMP)
            ? hs_log_uptime(reader->reading, row->values[TIMESTAMP])
            : hs_log_time_of_day(reader->reading, hs_log_margin_seconds(reader->reading));
    hs_gclog *log = reader->reading->log;
    name_collector(row, &log->setup);
    log->omits_collections = is_collector(reader, "ZGC") || is_collector(reader, "Shenandoah");
    if (reader->sample_count++ == 0 || is_new_run) {
        reader->told = *row;
        if (!log->omits_collections)
            add_backlog(reader, row);
    } else if (log->omits_collections) {
        add_concurrent_cycle(reader, row);
    } else {
        add_collections(reader, row);
    }
    reader->last = *row;
}

// However damaged, it has more digits than a title.
static bool looks_like_row(const char *line) {
    enum { LEAST_DIGITS = 20 };
    size_t digits = 0, letters = 0;
    for (; *line; line++) {
        digits += hs_is_digit(*line);
        letters += isalpha((unsigned char)*line) != 0;
    }
    return digits >= LEAST_DIGITS || digits > letters;
}

static void take_line(void *context, const char *line, size_t length) {
    (void)length;
    jstat_reader *reader = context;
    sample row = {0};
    if (strcasestr(line, "YGCT"))
        take_header(reader, line);
    else if (reader->separator && parse_row(reader, line, &row))
        take_sample(reader, &row);
    else if (!hs_hotspot_take_setting(reader->reading, line) && looks_like_row(line))
        hs_log_not_understood(reader->reading, line);
}

static void *start(hs_log_reading *reading) {
    jstat_reader *reader = hs_alloc(1, sizeof *reader);
    reader->reading = reading;
    reader->promoted_bytes = HS_UNKNOWN;
    reading->log->setup.runtime = HS_RUNTIME_HOTSPOT;
    reading->log->is_sampled = true;
    return reader;
}

static bool finish(void *context, hs_error *error) {
    jstat_reader reader = *(jstat_reader *)context;
    hs_gclog *log = reader.reading->log;
    free(context);
    if (log->omits_collections)
        hs_notes_add(&log->warnings,
                     "The counters of %s show %s and only some of its cycles and allocation. For "
                     "those, and for stalls, run `jcmd PID VM.log output=gc.log what=gc*`.",
                     log->setup.collector,
                     is_collector(&reader, "ZGC") ? "its pauses," : "no pauses,");
    if (!reader.separator || !has_column(&reader, YGC) || !has_column(&reader, FGC) ||
        !(has_column(&reader, OU) || has_column(&reader, OLD_PERCENT)))
        return hs_fail(error, "the header of `jstat -gc` or `jstat -gcutil` is missing");
    if (!reader.sample_count && log->unparsed_lines)
        return hs_fail(error,
                       "no row has a number without thousands separators under each name of the "
                       "header, as in %s",
                       log->unparsed_examples.items[0]);
    return true;
}

const hs_format hs_jstat_format = {
    .name = "jstat",
    .summary = "the output of jstat -gc or -gcutil",
    .families = HS_FAMILY_LOG,
    .reads_series = true,
    .mark = "(?im)^(?=.{0,400}\\bYGCT\\b)(?=.{0,400}\\bFGC\\b)",
    .read = hs_log_read_stream,
    .dialect =
        &(const hs_log_dialect){
            // Columns of a user's own may stand before those of jstat.
            .grammar = {"^[A-Za-z\\h]*\\bS0C? +S1|(?:Timestamp +)?S0C? +S1", NULL},
            .start = start,
            .take_line = take_line,
            .finish = finish},
};
