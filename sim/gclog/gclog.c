#include "sim/gclog/gclog.h"

#include <math.h>
#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"

enum { RECENT_CAUSES = 3 };

const char *const hs_collection_kind_names[HS_COLLECTION_KIND_COUNT] = {"young", "mixed", "full",
                                                                        "cycle"};

hs_gclog hs_gclog_start(void) {
    return (hs_gclog){.exit_seconds = NAN,
                      .exit_used_bytes = HS_UNKNOWN,
                      .first_number = HS_UNKNOWN,
                      .resolution_bytes = HS_KIB,
                      .process.id = HS_UNKNOWN};
}

void hs_gclog_free(hs_gclog *log) {
    hs_array_free(&log->entries);
    hs_array_free(&log->pauses);
    hs_array_free(&log->failures);
    hs_array_free(&log->processes);
    hs_array_free(&log->age_tables);
    hs_array_free(&log->allocations);
    hs_array_free(&log->properties);
    hs_notes_free(&log->unparsed_examples);
    hs_notes_free(&log->warnings);
    hs_names_free(&log->texts);
}

static bool is_same_text(const char *kept, const char *text, size_t length) {
    return kept && strncmp(kept, text, length) == 0 && strlen(kept) == length;
}

const char *hs_gclog_keep_text(hs_gclog *log, const char *text, size_t length) {
    // Most collections have the cause of one just before.
    for (size_t i = log->entries.count; i > hs_minus(log->entries.count, RECENT_CAUSES); i--)
        if (is_same_text(log->entries.items[i - 1].collection.cause, text, length))
            return log->entries.items[i - 1].collection.cause;
    char *copy = hs_copy_substring(text, length);
    uint32_t index = hs_names_intern(&log->texts, copy);
    free(copy);
    return log->texts.names.items[index];
}

hs_log_entry hs_log_entry_of(hs_collection_kind kind) {
    const hs_occupancy unknown = {HS_UNKNOWN, HS_UNKNOWN, HS_UNKNOWN};
    return (hs_log_entry){.collection = {.kind = kind,
                                         .cause = "",
                                         .heap = unknown,
                                         .young = unknown,
                                         .old = unknown,
                                         .live_bytes = HS_UNKNOWN,
                                         .seconds = NAN,
                                         .pause_seconds = NAN,
                                         .total_seconds = NAN},
                          .count = 1,
                          .request_bytes = HS_UNKNOWN,
                          .large_object_bytes = HS_UNKNOWN,
                          .external_bytes = HS_UNKNOWN,
                          .metaspace_bytes = HS_UNKNOWN,
                          .free_bytes = HS_UNKNOWN,
                          .largest_free_bytes = HS_UNKNOWN};
}

void hs_gclog_add_pause(hs_gclog *log, hs_collection_kind kind, double seconds,
                        double pause_seconds) {
    hs_array_push(&log->pauses, (hs_log_pause){seconds, pause_seconds, kind, 1});
}

void hs_gclog_add_paused(hs_gclog *log, const hs_log_entry *entry) {
    const hs_collection *collection = &entry->collection;
    hs_array_push(&log->entries, *entry);
    if (isnan(collection->pause_seconds))
        return;
    hs_array_last(&log->entries)->collection.total_seconds = collection->pause_seconds;
    hs_array_push(&log->pauses, (hs_log_pause){collection->seconds, collection->pause_seconds,
                                               collection->kind, entry->count});
}

bool hs_entry_has_level(const hs_log_entry *entry) {
    return hs_is_known(entry->collection.heap.after_bytes) &&
           (entry->collection.kind != HS_COLLECTION_CYCLE || entry->marks & HS_MARK_WHOLE_CYCLE);
}

bool hs_entry_is_thorough(const hs_log_entry *entry) {
    return entry->collection.kind == HS_COLLECTION_FULL || entry->marks & HS_MARK_WHOLE_CYCLE;
}

double hs_entry_end_seconds(const hs_log_entry *entry) {
    const hs_collection *collection = &entry->collection;
    return collection->seconds + (isnan(collection->total_seconds) ? 0 : collection->total_seconds);
}

uint64_t hs_entry_promoted_bytes(const hs_log_entry *entry) {
    const hs_occupancy *old = &entry->collection.old;
    if (entry->collection.kind != HS_COLLECTION_YOUNG || !hs_is_known(old->before_bytes) ||
        !hs_is_known(old->after_bytes))
        return HS_UNKNOWN;
    return hs_minus(old->after_bytes, old->before_bytes);
}

void hs_gclog_set_age(hs_gclog *log, hs_log_entry *entry, uint64_t age, uint64_t bytes) {
    if (age < 1 || age > HS_OLDEST_AGE)
        return;
    if (!entry->age_table) {
        hs_array_push(&log->age_tables, (hs_age_table){0});
        entry->age_table = log->age_tables.count;
    }
    log->age_tables.items[entry->age_table - 1].bytes[age - 1] = bytes;
}

const hs_age_table *hs_entry_ages(const hs_gclog *log, const hs_log_entry *entry) {
    return entry->age_table ? &log->age_tables.items[entry->age_table - 1] : NULL;
}

uint64_t hs_ages_total(const hs_age_table *ages) {
    uint64_t bytes = 0;
    for (size_t age = 0; age < HS_OLDEST_AGE; age++)
        bytes += ages->bytes[age];
    return bytes;
}

// What the last collection left, from which the next one shows what was allocated.
typedef struct {
    uint64_t heap_bytes;
    uint64_t young_bytes;
    bool has_cycle_run;
} remains;

static uint64_t freed_bytes(const hs_occupancy *space) {
    return hs_is_known(space->before_bytes) ? hs_minus(space->before_bytes, space->after_bytes) : 0;
}

// A concurrent sweep hides part of the heap's growth, but none of the young generation's. Where the
// log leaves that out, what a young collection frees is the next best figure.
static uint64_t grown_bytes(const hs_collection *collection, const remains *left) {
    if (!hs_is_known(collection->heap.before_bytes))
        return 0;
    uint64_t bytes = hs_minus(collection->heap.before_bytes, left->heap_bytes);
    if (hs_is_known(collection->young.before_bytes))
        return hs_max(bytes, hs_minus(collection->young.before_bytes, left->young_bytes));
    if (left->has_cycle_run && collection->kind == HS_COLLECTION_YOUNG)
        return hs_max(bytes, freed_bytes(&collection->heap));
    return bytes;
}

static remains remains_of(const hs_collection *collection) {
    return (remains){collection->heap.after_bytes, collection->young.after_bytes, false};
}

static void note_capacities(hs_log_capacities *largest, const hs_collection *collection) {
    largest->heap_bytes =
        hs_max(largest->heap_bytes, hs_known_or(collection->heap.capacity_bytes, 0));
    largest->young_bytes =
        hs_max(largest->young_bytes, hs_known_or(collection->young.capacity_bytes, 0));
    largest->old_bytes = hs_max(largest->old_bytes, hs_known_or(collection->old.capacity_bytes, 0));
}

void hs_gclog_settle(hs_gclog *log) {
    hs_gclog_settle_from(log, 0);
}

void hs_gclog_settle_from(hs_gclog *log, size_t first) {
    while (first && !hs_entry_has_level(&log->entries.items[first - 1]))
        first--;
    const hs_collection *settled = first ? &log->entries.items[first - 1].collection : NULL;
    remains left = settled ? remains_of(settled) : (remains){0};
    uint64_t allocated_bytes = settled ? settled->allocated_bytes : 0;
    for (size_t i = first; i < log->entries.count; i++) {
        hs_log_entry *entry = &log->entries.items[i];
        hs_collection *collection = &entry->collection;
        uint64_t fresh_bytes = entry->unseen_bytes;
        if (entry->marks & HS_MARK_RESTART || !i) {
            left = (remains){0};
            log->last_run = i;
            log->largest = (hs_log_capacities){0};
        }
        note_capacities(&log->largest, collection);
        if (hs_entry_has_level(entry)) {
            fresh_bytes += grown_bytes(collection, &left);
            left = remains_of(collection);
        } else {
            left.heap_bytes = hs_minus(left.heap_bytes, freed_bytes(&collection->heap));
            left.has_cycle_run = true;
        }
        // Saturates, so that absurd sizes cannot make the total run backwards.
        allocated_bytes += hs_min(fresh_bytes, UINT64_MAX / 2 - allocated_bytes);
        collection->index = i;
        collection->allocated_bytes = allocated_bytes;
    }
}

hs_log_capacities hs_gclog_capacities(const hs_gclog *log) {
    return log->largest;
}

// For a log that does not show the generations.
static uint64_t largest_eden_bytes(const hs_gclog *log) {
    uint64_t bytes = 0;
    for (size_t i = 1; i < log->entries.count; i++)
        bytes = hs_max(bytes, hs_gclog_fresh_bytes(log, i));
    return bytes ? bytes : HS_UNKNOWN;
}

bool hs_gclog_opens_mid_run(const hs_gclog *log) {
    if (log->setup.runtime != HS_RUNTIME_HOTSPOT || log->last_run || !log->entries.count)
        return false;
    if (hs_is_known(log->first_number))
        return log->first_number > 0;
    // Until its first collection, a JVM's old generation is all but empty.
    const hs_collection *first = &log->entries.items[0].collection;
    return hs_entry_has_level(&log->entries.items[0]) &&
           hs_known_or(first->young.before_bytes, largest_eden_bytes(log)) <
               first->heap.before_bytes / 10 * 9;
}

bool hs_gclog_has_clock(const hs_gclog *log) {
    for (size_t i = 0; i < log->entries.count; i++)
        if (!isnan(log->entries.items[i].collection.seconds))
            return true;
    return false;
}

uint64_t hs_gclog_fresh_bytes(const hs_gclog *log, size_t index) {
    const hs_log_entry *entries = log->entries.items;
    return entries[index].collection.allocated_bytes -
           (index ? entries[index - 1].collection.allocated_bytes : 0);
}
