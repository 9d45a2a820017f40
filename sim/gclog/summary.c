#include "sim/gclog/summary.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/engine/result.h"

const char *const hs_use_area_names[HS_USE_COUNT] = {"heap",          "young",    "old",
                                                     "large_objects", "external", "metaspace"};

enum { FEW_CAUSES = 16 };

// A sample's pauses all count as their mean.
typedef struct {
    float seconds;
    uint32_t count;
    hs_collection_kind kind;
} ranked_pause;

// Floats that are not negative are in the order of their bits.
static uint8_t byte_of(const ranked_pause *pause, size_t index) {
    uint32_t bits;
    memcpy(&bits, &pause->seconds, sizeof bits);
    return (uint8_t)(bits >> 8 * index);
}

// By radix: on a log of one line a pause, qsort takes a tenth of the whole time.
static void sort_pauses(ranked_pause *pauses, size_t count) {
    ranked_pause *spare = hs_resize(NULL, count, sizeof *spare);
    for (size_t index = 0; index < sizeof pauses->seconds; index++) {
        const ranked_pause *from = index % 2 ? spare : pauses;
        ranked_pause *to = index % 2 ? pauses : spare;
        size_t starts[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            starts[byte_of(&from[i], index) + 1]++;
        for (size_t value = 0; value < UINT8_MAX; value++)
            starts[value + 1] += starts[value];
        for (size_t i = 0; i < count; i++)
            to[starts[byte_of(&from[i], index)]++] = from[i];
    }
    free(spare);
}

static void count_pause(hs_pause_totals *totals, const hs_log_pause *pause) {
    totals->count += pause->count;
    totals->total_seconds += pause->pause_seconds;
}

static void rank_pauses(const ranked_pause *sorted, size_t count, hs_log_summary *summary) {
    uint64_t below = 0, below_by_kind[HS_COLLECTION_KIND_COUNT] = {0};
    for (const ranked_pause *pause = sorted; pause < sorted + count; pause++) {
        hs_pause_totals_rank(&summary->pauses, below, pause->seconds);
        hs_pause_totals_rank(&summary->pauses_by_kind[pause->kind], below_by_kind[pause->kind],
                             pause->seconds);
        below += pause->count;
        below_by_kind[pause->kind] += pause->count;
    }
}

static void add_pauses(const hs_gclog *log, hs_log_summary *summary) {
    ranked_pause *ranked = hs_resize(NULL, log->pauses.count, sizeof *ranked);
    summary->pauses = hs_no_pauses();
    for (hs_collection_kind kind = 0; kind < HS_COLLECTION_KIND_COUNT; kind++)
        summary->pauses_by_kind[kind] = hs_no_pauses();
    for (size_t i = 0; i < log->pauses.count; i++) {
        const hs_log_pause *pause = &log->pauses.items[i];
        ranked[i] =
            (ranked_pause){(float)(pause->pause_seconds / pause->count), pause->count, pause->kind};
        count_pause(&summary->pauses, pause);
        count_pause(&summary->pauses_by_kind[pause->kind], pause);
        summary->start_seconds = fmin(summary->start_seconds, pause->seconds);
        summary->end_seconds = fmax(summary->end_seconds, pause->seconds + pause->pause_seconds);
    }
    sort_pauses(ranked, log->pauses.count);
    rank_pauses(ranked, log->pauses.count, summary);
    free(ranked);

    double span_seconds = summary->end_seconds - summary->start_seconds;
    double paused_seconds = summary->pauses.total_seconds - log->nested_pause_seconds;
    if (log->pauses.count > 1 && span_seconds > 0)
        summary->throughput = fmax(1 - paused_seconds / span_seconds, 0);
}

static void add_backlog(const hs_gclog *log, hs_log_summary *summary) {
    for (hs_collection_kind kind = 0; kind < HS_COLLECTION_KIND_COUNT; kind++) {
        const hs_log_backlog *backlog = &log->backlog[kind];
        summary->collections[kind] += backlog->count;
        summary->pauses.count += backlog->count;
        summary->pauses.total_seconds += backlog->pause_seconds;
        summary->pauses_by_kind[kind].count += backlog->count;
        summary->pauses_by_kind[kind].total_seconds += backlog->pause_seconds;
    }
}

static void raise_to(uint64_t *peak_bytes, uint64_t bytes) {
    if (hs_is_known(bytes))
        *peak_bytes = hs_max(hs_known_or(*peak_bytes, 0), bytes);
}

static inline void add_use(hs_area_use *use, hs_occupancy space) {
    raise_to(&use->peak_bytes, space.before_bytes);
    raise_to(&use->peak_bytes, space.after_bytes);
    raise_to(&use->peak_after_bytes, space.after_bytes);
    raise_to(&use->capacity_bytes, space.capacity_bytes);
    use->last_bytes = hs_known_or(space.after_bytes, use->last_bytes);
}

static hs_occupancy only_after(uint64_t bytes) {
    return (hs_occupancy){HS_UNKNOWN, bytes, HS_UNKNOWN};
}

static void add_areas(const hs_log_entry *entry, hs_area_use areas[HS_USE_COUNT]) {
    add_use(&areas[HS_USE_HEAP], entry->collection.heap);
    add_use(&areas[HS_USE_YOUNG], entry->collection.young);
    add_use(&areas[HS_USE_OLD], entry->collection.old);
    add_use(&areas[HS_USE_LARGE_OBJECTS], only_after(entry->large_object_bytes));
    add_use(&areas[HS_USE_EXTERNAL], only_after(entry->external_bytes));
    add_use(&areas[HS_USE_METASPACE], only_after(entry->metaspace_bytes));
}

// Dalvik's capacity is its footprint, and it names a request only when no hole took it.
static hs_log_holes holes_at(const hs_gclog *log, const hs_log_entry *entry) {
    if (hs_is_known(entry->free_bytes))
        return (hs_log_holes){entry->line, entry->free_bytes, entry->largest_free_bytes, false};
    const hs_occupancy *heap = &entry->collection.heap;
    uint64_t free_bytes = hs_minus(heap->capacity_bytes, heap->after_bytes);
    if (log->setup.runtime == HS_RUNTIME_DALVIK && entry->marks & HS_MARK_LAST_RESORT &&
        hs_is_known(heap->capacity_bytes) && entry->request_bytes < free_bytes)
        return (hs_log_holes){entry->line, free_bytes, entry->request_bytes, true};
    return (hs_log_holes){0};
}

static void keep_worse(hs_log_holes *worst, hs_log_holes holes) {
    if (holes.line &&
        (!worst->line || hs_fragmentation(holes.largest_free_bytes, holes.free_bytes) >
                             hs_fragmentation(worst->largest_free_bytes, worst->free_bytes)))
        *worst = holes;
}

static void add_cause(hs_log_summary *summary, hs_names *names, const hs_log_entry *entry) {
    const hs_collection *collection = &entry->collection;
    if (!*collection->cause)
        return;
    // A log keeps one copy of each text, and has few causes.
    size_t index = 0, few = hs_min(summary->causes.count, FEW_CAUSES);
    while (index < few && summary->causes.items[index].name != collection->cause)
        index++;
    if (index == few)
        index = hs_names_intern(names, collection->cause);
    if (index == summary->causes.count)
        hs_array_push(&summary->causes, (hs_cause_total){collection->cause, 0, 0});
    summary->causes.items[index].count += entry->count;
    summary->causes.items[index].pause_seconds += fmax(collection->pause_seconds, 0);
}

static int compare_causes(const void *a, const void *b) {
    const hs_cause_total *left = a, *right = b;
    int order = hs_order(right->count, left->count);
    return order ? order : strcmp(left->name, right->name);
}

// What the first collection found may have been allocated at any time, so rates start after it.
static void add_rates(const hs_gclog *log, hs_log_summary *summary) {
    if (!log->entries.count || log->is_relative)
        return;
    const hs_log_entry *first = log->entries.items, *last = hs_array_last(&log->entries);
    if (last->collection.allocated_bytes)
        summary->allocated_bytes = last->collection.allocated_bytes;
    double seconds = last->collection.seconds - first->collection.seconds;
    if (!(seconds > 0))
        return;
    if (hs_is_known(summary->allocated_bytes))
        summary->allocated_bytes_per_second =
            (double)(summary->allocated_bytes - first->collection.allocated_bytes) / seconds;
    if (hs_is_known(summary->promoted_bytes))
        summary->promoted_bytes_per_second =
            (double)(summary->promoted_bytes - hs_known_or(hs_entry_promoted_bytes(first), 0)) /
            seconds;
}

static void add_entries(const hs_gclog *log, hs_log_summary *summary) {
    hs_names cause_names = {0};
    for (size_t i = 0; i < log->entries.count; i++) {
        const hs_log_entry *entry = &log->entries.items[i];
        summary->collections[entry->collection.kind] += entry->count;
        add_cause(summary, &cause_names, entry);
        keep_worse(&summary->holes, holes_at(log, entry));
        if (log->is_relative)
            continue;
        if (hs_entry_has_level(entry))
            add_areas(entry, summary->areas);
        uint64_t promoted_bytes = hs_entry_promoted_bytes(entry);
        if (hs_is_known(promoted_bytes))
            summary->promoted_bytes =
                hs_min(hs_known_or(summary->promoted_bytes, 0) + promoted_bytes, INT64_MAX);
    }
    hs_names_free(&cause_names);
    hs_array_sort(&summary->causes, compare_causes);
}

hs_log_summary hs_log_summarise(const hs_gclog *log) {
    hs_log_summary summary = {.start_seconds = NAN,
                              .end_seconds = NAN,
                              .throughput = NAN,
                              .allocated_bytes = HS_UNKNOWN,
                              .promoted_bytes = HS_UNKNOWN,
                              .allocated_bytes_per_second = NAN,
                              .promoted_bytes_per_second = NAN};
    for (hs_use_area area = 0; area < HS_USE_COUNT; area++)
        summary.areas[area] = (hs_area_use){HS_UNKNOWN, HS_UNKNOWN, HS_UNKNOWN, HS_UNKNOWN};
    add_pauses(log, &summary);
    add_backlog(log, &summary);
    add_entries(log, &summary);
    add_rates(log, &summary);
    return summary;
}

void hs_log_summary_free(hs_log_summary *summary) {
    hs_array_free(&summary->causes);
}
