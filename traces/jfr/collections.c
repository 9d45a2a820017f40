// Puts each collection together from the events that share its gcId.
#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "traces/jfr/events.h"
#include "traces/logs/hotspot.h"
#include "traces/logs/scan.h"

typedef enum {
    UNFINISHED, // Its GarbageCollection event has not come.
    STOPPED,
    MARKING, // A cycle of G1 or CMS, whose pauses are steps that free little.
    CONCURRENT,
} manner;

typedef struct {
    hs_log_entry entry;
    manner manner;
    double longest_pause_seconds;
    uint32_t pause_count;
    bool is_mixed, became_full;
} collection;

typedef struct {
    size_t collection;
    const char *name;
    double seconds, pause_seconds;
} pause;

struct hs_jfr_collections {
    HS_ARRAY(collection) list;
    hs_idmap indices; // By gcId.
    HS_ARRAY(pause) pauses;
    double error_seconds; // Of an OutOfMemoryError, or NAN.
};

hs_jfr_collections *hs_jfr_collections_start(void) {
    hs_jfr_collections *self = hs_alloc(1, sizeof *self);
    self->error_seconds = NAN;
    return self;
}

static collection *collection_of(hs_jfr_run *run, hs_jfr_value event) {
    hs_jfr_collections *self = run->collections;
    uint64_t id = hs_jfr_number(event, "gcId"), index = hs_idmap_get(&self->indices, id);
    if (index == HS_ABSENT) {
        hs_idmap_put(&self->indices, id, index = self->list.count);
        run->log->first_number = hs_min(run->log->first_number, id);
        hs_array_push(&self->list, (collection){.entry = hs_log_entry_of(HS_COLLECTION_YOUNG)});
    }
    return &self->list.items[index];
}

static double seconds_of(const hs_jfr_run *run, hs_jfr_value event) {
    return run->chunk_seconds + hs_jfr_start_seconds(event);
}

static void take_collection(hs_jfr_run *run, hs_jfr_value event) {
    static const struct {
        const char *name, *collector;
        hs_collection_kind kind;
        manner manner;
    } KINDS[] = {
        {"G1New", "G1", HS_COLLECTION_YOUNG, STOPPED},
        {"G1Old", "G1", HS_COLLECTION_CYCLE, MARKING},
        {"G1Full", "G1", HS_COLLECTION_FULL, STOPPED},
        {"ParallelScavenge", "Parallel", HS_COLLECTION_YOUNG, STOPPED},
        {"ParallelOld", "Parallel", HS_COLLECTION_FULL, STOPPED},
        {"PSMarkSweep", "Parallel", HS_COLLECTION_FULL, STOPPED},
        {"DefNew", "Serial", HS_COLLECTION_YOUNG, STOPPED},
        {"SerialOld", NULL, HS_COLLECTION_FULL, STOPPED}, // Other collectors fall back on it.
        {"ParNew", "CMS", HS_COLLECTION_YOUNG, STOPPED},
        {"ConcurrentMarkSweep", "CMS", HS_COLLECTION_CYCLE, MARKING},
        {"Shenandoah", "Shenandoah", HS_COLLECTION_CYCLE, CONCURRENT},
        {"Z", "ZGC", HS_COLLECTION_CYCLE, CONCURRENT},
        {"ZGC Major", "ZGC", HS_COLLECTION_CYCLE, CONCURRENT},
        {"ZGC Minor", "ZGC", HS_COLLECTION_YOUNG, CONCURRENT},
    };
    const char *name = hs_jfr_text(event, "name", &run->text);
    size_t k = 0;
    while (k < HS_LENGTH(KINDS) && strcmp(name, KINDS[k].name) != 0)
        k++;
    if (k == HS_LENGTH(KINDS)) {
        hs_notes_add(&run->log->warnings, "Collections that are unnamed, or of a collector that "
                                          "heapsim does not know, are left out.");
        return;
    }
    if (KINDS[k].collector)
        run->log->setup.collector = KINDS[k].collector;
    collection *found = collection_of(run, event);
    hs_collection *figures = &found->entry.collection;
    found->manner = KINDS[k].manner;
    found->longest_pause_seconds = hs_jfr_duration(event, "longestPause");
    figures->kind = KINDS[k].kind;
    figures->seconds = seconds_of(run, event);
    figures->total_seconds = hs_jfr_duration(event, "duration");
    figures->pause_seconds = hs_jfr_duration(event, "sumOfPauses");
    const char *cause = hs_jfr_text(event, "cause", &run->text);
    hs_hotspot_set_cause(run->log, &found->entry, (hs_slice){cause, run->text.count});
}

static void take_pause(hs_jfr_run *run, hs_jfr_value event) {
    collection *found = collection_of(run, event);
    const char *name = hs_jfr_text(event, "name", &run->text);
    hs_scan_word(&name, "Pause ");
    found->pause_count++;
    found->became_full |= hs_starts_with(name, "Full");
    found->entry.marks |= hs_starts_with(name, "Degenerated") ? HS_MARK_CYCLE_OVERTAKEN : 0;
    hs_array_push(&run->collections->pauses,
                  (pause){(size_t)(found - run->collections->list.items),
                          hs_gclog_keep_text(run->log, name, strlen(name)), seconds_of(run, event),
                          hs_jfr_duration(event, "duration")});
}

static void set_use(hs_jfr_run *run, hs_jfr_value event, hs_occupancy *space, uint64_t used_bytes,
                    uint64_t capacity_bytes) {
    if (hs_starts_with(hs_jfr_text(event, "when", &run->text), "Before")) {
        space->before_bytes = used_bytes;
    } else {
        space->after_bytes = used_bytes;
        space->capacity_bytes = capacity_bytes;
    }
}

static uint64_t sum_of(uint64_t a, uint64_t b) {
    return hs_is_known(a) && hs_is_known(b) ? a + b : HS_UNKNOWN;
}

static void take_heap(hs_jfr_run *run, hs_jfr_value event) {
    set_use(run, event, &collection_of(run, event)->entry.collection.heap,
            hs_jfr_size(event, "heapUsed"),
            hs_jfr_size(hs_jfr_field(event, "heapSpace"), "committedSize"));
}

static void take_g1_spaces(hs_jfr_run *run, hs_jfr_value event) {
    uint64_t survivor_bytes = hs_jfr_size(event, "survivorUsedSize");
    set_use(run, event, &collection_of(run, event)->entry.collection.young,
            sum_of(hs_jfr_size(event, "edenUsedSize"), survivor_bytes),
            sum_of(hs_jfr_size(event, "edenTotalSize"), survivor_bytes));
}

static void take_parallel_spaces(hs_jfr_run *run, hs_jfr_value event) {
    hs_collection *figures = &collection_of(run, event)->entry.collection;
    hs_jfr_value eden = hs_jfr_field(event, "edenSpace"), from = hs_jfr_field(event, "fromSpace");
    hs_jfr_value old = hs_jfr_field(event, "oldObjectSpace");
    set_use(run, event, &figures->young,
            sum_of(hs_jfr_size(eden, "used"), hs_jfr_size(from, "used")),
            sum_of(hs_jfr_size(eden, "size"), hs_jfr_size(from, "size")));
    set_use(run, event, &figures->old, hs_jfr_size(old, "used"), hs_jfr_size(old, "size"));
}

static void take_metaspace(hs_jfr_run *run, hs_jfr_value event) {
    if (hs_starts_with(hs_jfr_text(event, "when", &run->text), "After"))
        collection_of(run, event)->entry.metaspace_bytes =
            hs_jfr_size(hs_jfr_field(event, "metaspace"), "used");
}

static void take_age(hs_jfr_run *run, hs_jfr_value event) {
    hs_gclog_set_age(run->log, &collection_of(run, event)->entry, hs_jfr_number(event, "age"),
                     hs_known_or(hs_jfr_size(event, "size"), 0));
}

static void take_g1_type(hs_jfr_run *run, hs_jfr_value event) {
    collection_of(run, event)->is_mixed =
        strcmp(hs_jfr_text(event, "type", &run->text), "Mixed") == 0;
}

static void take_request(hs_jfr_run *run, hs_jfr_value event) {
    collection_of(run, event)->entry.request_bytes = hs_jfr_size(event, "size");
}

static void take_promotion_failure(hs_jfr_run *run, hs_jfr_value event) {
    collection_of(run, event)->entry.marks |= HS_MARK_PROMOTION_FAILED;
}

static void take_evacuation_failure(hs_jfr_run *run, hs_jfr_value event) {
    collection_of(run, event)->entry.marks |= HS_MARK_EVACUATION_FAILED;
}

static void take_mode_failure(hs_jfr_run *run, hs_jfr_value event) {
    collection_of(run, event)->entry.marks |= HS_MARK_CYCLE_OVERTAKEN;
}

static void take_stall(hs_jfr_run *run, hs_jfr_value event) {
    run->log->stalls++;
    run->log->stall_seconds += hs_jfr_duration(event, "duration");
}

// The JVM records no event when it throws the error, but it says so if it then writes the file.
static void take_dump_reason(hs_jfr_run *run, hs_jfr_value event) {
    if (strcasestr(hs_jfr_text(event, "reason", &run->text), "Out of Memory"))
        run->collections->error_seconds = seconds_of(run, event);
}

const hs_jfr_handler hs_jfr_collection_handlers[] = {
    {"GarbageCollection", take_collection},
    {"GCPhasePause", take_pause},
    {"GCHeapSummary", take_heap},
    {"G1HeapSummary", take_g1_spaces},
    {"PSHeapSummary", take_parallel_spaces},
    {"MetaspaceSummary", take_metaspace},
    {"TenuringDistribution", take_age},
    {"G1GarbageCollection", take_g1_type},
    {"AllocationRequiringGC", take_request},
    {"PromotionFailed", take_promotion_failure},
    {"EvacuationFailed", take_evacuation_failure},
    {"ConcurrentModeFailure", take_mode_failure},
    {"ZAllocationStall", take_stall},
    {"DumpReason", take_dump_reason},
    {"Shutdown", take_dump_reason},
    {0},
};

// Settings may leave the events of pauses out. Their sum and the longest make two at most.
static void add_unrecorded_pauses(hs_jfr_collections *self, size_t index) {
    const collection *each = &self->list.items[index];
    const hs_collection *figures = &each->entry.collection;
    double rest_seconds = figures->pause_seconds - each->longest_pause_seconds;
    if (each->longest_pause_seconds > 0)
        hs_array_push(&self->pauses,
                      (pause){index, "Concurrent", figures->seconds, each->longest_pause_seconds});
    if (rest_seconds > 1e-9)
        hs_array_push(&self->pauses,
                      (pause){index, "Concurrent",
                              hs_entry_end_seconds(&each->entry) - rest_seconds, rest_seconds});
}

// Half a summary is of a collection that began before the recording, or ended after it.
static void drop_if_partial(hs_occupancy *space) {
    if (!hs_is_known(space->before_bytes) || !hs_is_known(space->after_bytes))
        *space = (hs_occupancy){HS_UNKNOWN, HS_UNKNOWN, HS_UNKNOWN};
}

static hs_log_entry entry_of(hs_gclog *log, const collection *each) {
    hs_log_entry entry = each->entry;
    hs_collection *figures = &entry.collection;
    drop_if_partial(&figures->heap);
    drop_if_partial(&figures->young);
    drop_if_partial(&figures->old);
    // As in a GC log, Parallel's empty survivor space is no capacity.
    figures->heap.capacity_bytes =
        hs_known_or(sum_of(figures->young.capacity_bytes, figures->old.capacity_bytes),
                    figures->heap.capacity_bytes);
    hs_hotspot_complete(&entry);
    if (each->became_full || each->is_mixed)
        figures->kind = each->became_full ? HS_COLLECTION_FULL : HS_COLLECTION_MIXED;
    if (each->manner == CONCURRENT) {
        figures->is_concurrent = !each->became_full && !(entry.marks & HS_MARK_CYCLE_OVERTAKEN);
        entry.marks |= figures->kind == HS_COLLECTION_CYCLE ? HS_MARK_WHOLE_CYCLE : 0;
        log->dead_wood_share = 0;
    }
    return entry;
}

static int compare_pauses(const void *a, const void *b) {
    const pause *left = a, *right = b;
    return (left->seconds > right->seconds) - (left->seconds < right->seconds);
}

static int compare_ends(const void *a, const void *b) {
    double left = hs_entry_end_seconds(a), right = hs_entry_end_seconds(b);
    return (left > right) - (left < right);
}

typedef HS_ARRAY(hs_log_entry) entry_list;

static void add_pauses(hs_jfr_run *run, double shift_seconds, entry_list *entries) {
    hs_jfr_collections *self = run->collections;
    hs_array_sort(&self->pauses, compare_pauses);
    for (size_t i = 0; i < self->pauses.count; i++) {
        const pause *each = &self->pauses.items[i];
        const collection *owner = &self->list.items[each->collection];
        hs_collection_kind kind = owner->manner == UNFINISHED
                                      ? HS_COLLECTION_CYCLE
                                      : entry_of(run->log, owner).collection.kind;
        hs_gclog_add_pause(run->log, kind, fmax(each->seconds + shift_seconds, 0),
                           each->pause_seconds);
        if (owner->manner != MARKING)
            continue;
        hs_log_entry step = hs_log_entry_of(HS_COLLECTION_CYCLE);
        step.collection.cause = each->name;
        step.collection.seconds = each->seconds;
        step.collection.pause_seconds = step.collection.total_seconds = each->pause_seconds;
        hs_array_push(entries, step);
    }
}

// Serial and CMS report no generations, but the ages add up to what a survivor space holds.
static void split_by_ages(const hs_gclog *log, hs_log_entry *entry, uint64_t *old_bytes) {
    hs_collection *figures = &entry->collection;
    const hs_age_table *ages = hs_entry_ages(log, entry);
    if (!hs_entry_has_level(entry) || hs_is_known(figures->young.after_bytes))
        return;
    uint64_t before_bytes = *old_bytes;
    bool is_plain = ages && !(entry->marks & HS_MARK_PROMOTION_FAILED);
    *old_bytes = is_plain ? hs_minus(figures->heap.after_bytes, hs_ages_total(ages)) : HS_UNKNOWN;
    if (!is_plain)
        return;
    // After a full collection the young generation is empty, unless the old one has overflowed.
    before_bytes = hs_min(
        hs_known_or(before_bytes, log->entries.count
                                      ? hs_array_last(&log->entries)->collection.heap.after_bytes
                                      : HS_UNKNOWN),
        *old_bytes);
    figures->old = (hs_occupancy){before_bytes, *old_bytes, HS_UNKNOWN};
    hs_hotspot_complete(entry);
}

// An entry that stands for no collection marks the end of a marking cycle.
static void add_entries(hs_jfr_run *run, double shift_seconds, entry_list *entries) {
    hs_log_reading *reading = run->reading;
    uint64_t old_bytes = HS_UNKNOWN;
    hs_array_sort(entries, compare_ends);
    for (size_t i = 0; i < entries->count; i++) {
        hs_log_entry *entry = &entries->items[i];
        if (!entry->count) {
            reading->next_marks |= HS_MARK_AFTER_CYCLE;
            continue;
        }
        split_by_ages(run->log, entry, &old_bytes);
        entry->collection.seconds = fmax(entry->collection.seconds + shift_seconds, 0);
        entry->line = run->log->entries.count + 1;
        entry->marks |= reading->next_marks;
        reading->next_marks = 0;
        reading->clock.latest_seconds =
            fmax(reading->clock.latest_seconds, hs_entry_end_seconds(entry));
        hs_array_push(&run->log->entries, *entry);
    }
}

// Use before and after a concurrent cycle hides what was allocated during it. That is what the
// samples weigh beyond the rest, and each cycle gets its share by its duration.
static void add_unseen_allocation(hs_gclog *log, size_t first) {
    double unseen_bytes = 0, cycle_seconds = 0;
    for (size_t i = 0; i < log->allocations.count; i++)
        unseen_bytes += (double)log->allocations.items[i].bytes;
    for (size_t i = first; i < log->entries.count; i++) {
        const hs_collection *each = &log->entries.items[i].collection;
        cycle_seconds += each->is_concurrent ? each->total_seconds : 0;
        if (i > first && hs_is_known(each->heap.before_bytes))
            unseen_bytes -= (double)hs_minus(each->heap.before_bytes,
                                             log->entries.items[i - 1].collection.heap.after_bytes);
    }
    if (cycle_seconds > 0 && !log->allocations.count)
        hs_notes_add(&log->warnings, "The recording has no allocation samples, so what was "
                                     "allocated during concurrent cycles is not counted.");
    for (size_t i = first; cycle_seconds > 0 && unseen_bytes > 0 && i < log->entries.count; i++) {
        hs_log_entry *entry = &log->entries.items[i];
        if (entry->collection.is_concurrent)
            entry->unseen_bytes = (uint64_t)(fmin(unseen_bytes, 0x1p50) *
                                             entry->collection.total_seconds / cycle_seconds);
    }
}

// The same reason is given when class metadata runs out.
static void add_failure(hs_jfr_run *run, double seconds) {
    hs_gclog *log = run->log;
    const hs_log_entry *last = log->entries.count ? hs_array_last(&log->entries) : NULL;
    if (!isnan(seconds) && last && hs_entry_is_thorough(last) &&
        !(last->marks & (HS_MARK_METASPACE | HS_MARK_EXPLICIT)))
        hs_log_add_failure(log, (hs_log_failure){.seconds = fmax(seconds, 0),
                                                 .line = last->line,
                                                 .request_bytes = last->request_bytes});
}

void hs_jfr_collections_finish(hs_jfr_run *run) {
    hs_jfr_collections *self = run->collections;
    double shift_seconds = run->reading->clock.offset_seconds - run->jvm_start_seconds;
    entry_list entries = {0};
    for (size_t i = 0; i < self->list.count; i++) {
        const collection *each = &self->list.items[i];
        if (each->manner == UNFINISHED)
            continue;
        if (!each->pause_count)
            add_unrecorded_pauses(self, i);
        hs_log_entry entry = entry_of(run->log, each);
        entry.count = each->manner != MARKING;
        // A cycle that was given up has not had its second pause.
        if (entry.count || each->entry.collection.pause_seconds > each->longest_pause_seconds)
            hs_array_push(&entries, entry);
    }
    add_pauses(run, shift_seconds, &entries);
    size_t first = run->log->entries.count;
    add_entries(run, shift_seconds, &entries);
    add_unseen_allocation(run->log, first);
    add_failure(run, self->error_seconds + shift_seconds);
    hs_array_free(&entries);
    hs_array_free(&self->list);
    hs_idmap_free(&self->indices);
    hs_array_free(&self->pauses);
    free(self);
}
