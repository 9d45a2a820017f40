// Between two collections, objects are of three kinds. Garbage dies at once. Survivors live to the
// next collection, and those that it finds alive again become elders. Elders die oldest first, as
// many as keeps the live set where the log has it. Where a log gives tenuring ages, survivors
// stay such for as many collections as it shows, and die at the ages that it shows.
#include "sim/gclog/cohorts.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/units.h"
#include "sim/gclog/details.h"
#include "sim/roster.h"
#include "sim/stream/builder.h"

enum {
    // Small enough for no collector to take them for large objects.
    SMALLEST_MEMBER_BYTES = 256,
    LARGEST_MEMBER_BYTES = 4096,
    WANTED_MEMBERS = 1 << 23,
    // The live set moves in this many strides between two collections.
    FEWEST_STRIDES = 2,
    MOST_STRIDES = 16,
    WANTED_STRIDES = 1 << 17,
    // A cohort of garbage is live while it is born, so a stride's garbage comes in slices.
    FEWEST_SLICES = 8,
    MOST_SLICES = 32,
    WANTED_SLICES = 1 << 20,
    FINEST_SLICE_DIVISOR = 1024, // Of the peak live set. Finer slices would only cost time.
    SHORTFALL_DIVISOR = 50,      // The margin within which a heap counts as full.
};

// Twelve days at 1 GiB a second.
#define MAX_ALLOCATED_BYTES (UINT64_C(1) << 50)

typedef struct {
    uint64_t number, count, member_bytes;
} cohort;

// Oldest first.
typedef struct {
    HS_ARRAY(cohort) cohorts;
    size_t first;
    uint64_t bytes;
} queue;

typedef struct {
    hs_builder builder;
    hs_catalog *catalog;
    hs_error *error;
    uint64_t member_bytes, stride_count, slice_count;
    hs_type_dealer types;
    uint32_t array_type;
    queue newcomers, survivors[HS_OLDEST_AGE], elders;
    size_t age_count;      // Of the survivors' queues that are in use.
    uint64_t unborn_bytes; // Allocation that was too little for a whole member.
    double seconds;
} writer;

static void enqueue(queue *line, cohort added) {
    if (line->first > line->cohorts.count / 2) {
        line->cohorts.count -= line->first;
        memmove(line->cohorts.items, line->cohorts.items + line->first,
                line->cohorts.count * sizeof added);
        line->first = 0;
    }
    hs_array_push(&line->cohorts, added);
    line->bytes += added.count * added.member_bytes;
}

static void move_all(queue *from, queue *to) {
    for (size_t i = from->first; i < from->cohorts.count; i++)
        enqueue(to, from->cohorts.items[i]);
    from->cohorts.count = from->first = from->bytes = 0;
}

static void shrink_to(writer *self, queue *line, uint64_t bytes) {
    while (line->bytes > bytes) {
        cohort *oldest = &line->cohorts.items[line->first];
        uint64_t count =
            hs_min(oldest->count, hs_divide_up(line->bytes - bytes, oldest->member_bytes));
        hs_builder_deaths(&self->builder, HS_DEATH_COHORT, oldest->number, count);
        line->bytes -= count * oldest->member_bytes;
        oldest->count -= count;
        line->first += !oldest->count;
    }
}

static uint64_t surviving_bytes(const writer *self) {
    uint64_t bytes = 0;
    for (size_t age = 0; age < self->age_count; age++)
        bytes += self->survivors[age].bytes;
    return bytes;
}

// With no queue to join, they die at once.
static void bear(writer *self, uint32_t shape, uint64_t member_bytes, uint64_t count, queue *line) {
    while (count) {
        uint32_t taken = (uint32_t)hs_min(count, HS_MAX_COHORT_COUNT);
        uint64_t number = hs_builder_cohort(&self->builder, shape, taken);
        if (line)
            enqueue(line, (cohort){number, taken, member_bytes});
        else
            hs_builder_deaths(&self->builder, HS_DEATH_COHORT, number, taken);
        count -= taken;
    }
}

static void bear_count(writer *self, uint64_t count, queue *line) {
    for (uint64_t dealt; (dealt = count); count -= dealt) {
        uint32_t shape = hs_type_dealer_next(&self->types, &dealt);
        bear(self, shape, self->member_bytes, dealt, line);
    }
}

static void bear_members(writer *self, uint64_t bytes, queue *line) {
    uint64_t count = hs_min(bytes, self->unborn_bytes) / self->member_bytes;
    bear_count(self, count, line);
    self->unborn_bytes -= count * self->member_bytes;
}

static bool is_large(uint64_t request_bytes) {
    return request_bytes >= HS_BULK_LIMIT_BYTES && request_bytes <= HS_MAX_OBJECT_BYTES;
}

static void bear_array(writer *self, uint64_t bytes, queue *line) {
    uint32_t shape = hs_catalog_shape(
        self->catalog, (hs_shape){.type = self->array_type, .site = HS_NONE, .bytes = bytes},
        self->error);
    if (shape != HS_NONE)
        bear(self, shape, bytes, 1, line);
}

// What happens between two collections.
typedef struct {
    uint64_t fresh_bytes;
    uint64_t request_bytes; // Of the first allocation.
    // At its end:
    uint64_t newcomer_bytes, survivor_bytes[HS_OLDEST_AGE], elder_bytes;
    const hs_age_table *ages;
    double seconds;
} interval;

static uint64_t part_way(uint64_t from, uint64_t to, double share) {
    return (uint64_t)((double)from + ((double)to - (double)from) * share);
}

// An interval in which nothing is born and nothing dies.
static interval standstill(const writer *self) {
    interval now = {.newcomer_bytes = self->newcomers.bytes,
                    .elder_bytes = self->elders.bytes,
                    .seconds = self->seconds};
    for (size_t age = 0; age < self->age_count; age++)
        now.survivor_bytes[age] = self->survivors[age].bytes;
    return now;
}

static void grow_older(writer *self, const hs_age_table *ages) {
    for (size_t age = self->age_count; age-- > 0;) {
        bool stays_young = ages && age + 1 < self->age_count && ages->bytes[age + 1];
        move_all(&self->survivors[age], stays_young ? &self->survivors[age + 1] : &self->elders);
    }
    move_all(&self->newcomers, &self->survivors[0]);
}

static void tell_time(writer *self, double seconds) {
    self->seconds = seconds;
    hs_builder_clock(&self->builder, (uint64_t)fmin(seconds * 1e9, 0x1p63));
}

static void write_interval(writer *self, interval plan) {
    if (is_large(plan.request_bytes) && plan.request_bytes <= plan.fresh_bytes) {
        bool survives = plan.request_bytes <= plan.newcomer_bytes;
        bear_array(self, plan.request_bytes, survives ? &self->newcomers : NULL);
        plan.fresh_bytes -= plan.request_bytes;
    }
    interval start = standstill(self);
    for (uint64_t stride = 1; stride <= self->stride_count; stride++) {
        double share = (double)stride / (double)self->stride_count;
        uint64_t fresh_bytes = part_way(0, plan.fresh_bytes, share);
        self->unborn_bytes += fresh_bytes - start.fresh_bytes;
        start.fresh_bytes = fresh_bytes;
        shrink_to(self, &self->elders, part_way(start.elder_bytes, plan.elder_bytes, share));
        for (size_t age = 0; age < self->age_count; age++)
            shrink_to(self, &self->survivors[age],
                      part_way(start.survivor_bytes[age], plan.survivor_bytes[age], share));
        uint64_t wanted_bytes = part_way(start.newcomer_bytes, plan.newcomer_bytes, share);
        uint64_t lacking_bytes = hs_minus(wanted_bytes, self->newcomers.bytes);
        for (uint64_t left = self->slice_count; left; left--)
            bear_members(self, hs_minus(self->unborn_bytes, lacking_bytes) / left, NULL);
        bear_members(self, lacking_bytes, &self->newcomers);
        if (plan.seconds >= start.seconds)
            tell_time(self, start.seconds + (plan.seconds - start.seconds) * share);
    }
    grow_older(self, plan.ages);
}

// What a collection promotes is taken to be, first of all, the oldest of what the one before left
// ageing. Sets how many of the survivors outlast it, and gives the bytes of the newcomers that do.
static uint64_t follow_survivors(const writer *self, const hs_live_point *before,
                                 const hs_live_point *point, uint64_t *lasting_bytes) {
    hs_age_table earlier = before->ages ? *before->ages : (hs_age_table){{before->ageing_bytes}};
    uint64_t promoted_bytes = point->promoted_bytes,
             newcomer_bytes = point->ages ? hs_ages_total(point->ages) : point->ageing_bytes;
    for (size_t age = self->age_count; age-- > 0;) {
        bool may_stay = point->ages && age + 1 < self->age_count;
        uint64_t staying_bytes =
            may_stay ? hs_min(point->ages->bytes[age + 1], earlier.bytes[age]) : 0;
        uint64_t tenured_bytes = hs_min(earlier.bytes[age] - staying_bytes, promoted_bytes);
        promoted_bytes -= tenured_bytes;
        newcomer_bytes -= staying_bytes;
        lasting_bytes[age] = hs_minus(self->survivors[age].bytes,
                                      earlier.bytes[age] - staying_bytes - tenured_bytes);
    }
    return newcomer_bytes + promoted_bytes;
}

// Survivors and elders together must make up `kept_bytes`. The youngest give way first.
static void fit_survivors(const writer *self, uint64_t kept_bytes, interval *plan) {
    uint64_t lasting_bytes = 0;
    for (size_t age = 0; age < self->age_count; age++)
        lasting_bytes += plan->survivor_bytes[age];
    uint64_t wanted_bytes =
        hs_max(hs_min(lasting_bytes, kept_bytes), hs_minus(kept_bytes, self->elders.bytes));
    for (size_t age = 0; age < self->age_count; age++) {
        uint64_t others_bytes = lasting_bytes - plan->survivor_bytes[age];
        plan->survivor_bytes[age] =
            hs_min(hs_minus(wanted_bytes, others_bytes), self->survivors[age].bytes);
        lasting_bytes = others_bytes + plan->survivor_bytes[age];
    }
    plan->elder_bytes = kept_bytes - wanted_bytes;
}

static interval plan_interval(const writer *self, const hs_live_point *before,
                              const hs_live_point *point, hs_placement placement,
                              double *surviving_share) {
    interval plan = {.fresh_bytes = point->fresh_bytes,
                     .request_bytes = before->request_bytes,
                     .ages = point->ages,
                     .seconds = point->seconds};
    uint64_t live_bytes = point->live_bytes[placement];
    uint64_t newcomer_bytes = follow_survivors(self, before, point, plan.survivor_bytes);
    // A full collection does not tell the young from the old.
    if (!newcomer_bytes && point->is_measured)
        newcomer_bytes = (uint64_t)(*surviving_share * (double)point->fresh_bytes);
    else if (point->fresh_bytes)
        *surviving_share = fmin((double)newcomer_bytes / (double)point->fresh_bytes, 1);

    uint64_t earlier_bytes = surviving_bytes(self) + self->elders.bytes;
    plan.newcomer_bytes = hs_clamp(newcomer_bytes, hs_minus(live_bytes, earlier_bytes),
                                   hs_min(live_bytes, point->fresh_bytes));
    plan.fresh_bytes = hs_max(plan.fresh_bytes, plan.newcomer_bytes);
    fit_survivors(self, live_bytes - plan.newcomer_bytes, &plan);
    return plan;
}

// Allocated after the last collection, where the log ends with a printout of the heap.
static uint64_t final_bytes(const hs_gclog *log) {
    if (!log->entries.count || !hs_is_known(log->exit_used_bytes))
        return 0;
    return hs_minus(log->exit_used_bytes,
                    hs_array_last(&log->entries)->collection.heap.after_bytes);
}

// For each byte allocated since the measurement before the last.
static double last_growth_share(const hs_live_set *live) {
    const hs_live_point *last = hs_array_last(&live->points), *point = last;
    uint64_t fresh_bytes = 0;
    for (; point > live->points.items && (point == last || !point->is_measured); point--)
        fresh_bytes += point->fresh_bytes;
    uint64_t grown_bytes =
        hs_minus(last->live_bytes[HS_PLACE_LIKELY], point->live_bytes[HS_PLACE_LIKELY]);
    return fresh_bytes ? fmin((double)grown_bytes / (double)fresh_bytes, 1) : 0;
}

// Nothing tells how much of what came after the last collection was live. At worst it is all of
// it, or where the log knows its live set, as much as continues that set's growth.
static uint64_t final_growth(const hs_gclog *log, const hs_live_set *live, hs_placement placement) {
    if (placement != HS_PLACE_LATEST)
        return 0;
    return part_way(0, final_bytes(log), live->is_peak_known ? last_growth_share(live) : 1);
}

uint64_t hs_gclog_stream_peak(const hs_gclog *log, const hs_live_set *live,
                              hs_placement placement) {
    return hs_max(hs_live_set_peak(live, placement),
                  hs_array_last(&live->points)->live_bytes[placement] +
                      final_growth(log, live, placement));
}

static void write_end(writer *self, const hs_gclog *log, const hs_live_set *live,
                      hs_placement placement) {
    interval plan = standstill(self);
    plan.fresh_bytes = final_bytes(log);
    plan.newcomer_bytes = final_growth(log, live, placement);
    plan.seconds = log->exit_seconds;
    write_interval(self, plan);
}

// A run that failed on a small request needed more than it had, though no collection shows that.
static void write_failure(writer *self, const hs_log_failure *failure, hs_placement placement) {
    uint64_t live_bytes = surviving_bytes(self) + self->elders.bytes;
    if (is_large(failure->request_bytes))
        bear_array(self, failure->request_bytes, NULL);
    else if (placement != HS_PLACE_EARLIEST)
        bear_count(self, live_bytes / SHORTFALL_DIVISOR / self->member_bytes, NULL);
}

// The clock starts at its end, so that how long the JVM had been up changes no replay.
static void write_opening(writer *self, interval plan) {
    double seconds = plan.seconds;
    plan.seconds = NAN;
    write_interval(self, plan);
    if (seconds >= 0)
        tell_time(self, seconds);
    hs_builder_mark(&self->builder, HS_EVENT_CHECKPOINT);
}

static void write_points(writer *self, const hs_gclog *log, const hs_live_set *live,
                         hs_placement placement, bool opens_mid_run) {
    const hs_log_failure *failures = log->failures.items;
    size_t next = 0;
    double surviving_share = 0;
    for (size_t i = 0; i < live->points.count && hs_builder_wants_more(&self->builder); i++) {
        const hs_live_point *point = &live->points.items[i];
        const hs_live_point *before = i ? point - 1 : &(hs_live_point){0};
        interval plan = plan_interval(self, before, point, placement, &surviving_share);
        if (i == 0 && opens_mid_run) {
            write_opening(self, plan);
        } else {
            write_interval(self, plan);
            if (point->is_explicit)
                hs_builder_mark(&self->builder, point->entry->marks & HS_MARK_BY_TOOL
                                                    ? HS_EVENT_CHECKPOINT
                                                    : HS_EVENT_EXPLICIT_GC);
        }
        size_t entry_count = (size_t)(point->entry - log->entries.items) + 1;
        for (; next < log->failures.count && failures[next].entries_before <= entry_count; next++)
            if (failures[next].entries_before == entry_count)
                write_failure(self, &failures[next], placement);
    }
    write_end(self, log, live, placement);
}

// What a collection left must have been allocated, whatever the log says that it found.
static uint64_t allocated_bytes_of(const hs_gclog *log) {
    uint64_t bytes = final_bytes(log), left_bytes = 0;
    for (size_t i = log->last_run; i < log->entries.count; i++) {
        const hs_log_entry *entry = &log->entries.items[i];
        uint64_t earlier_bytes = left_bytes;
        left_bytes = hs_entry_has_level(entry) ? entry->collection.heap.after_bytes : left_bytes;
        bytes += hs_max(hs_gclog_fresh_bytes(log, i), hs_minus(left_bytes, earlier_bytes));
        bytes = hs_min(bytes, MAX_ALLOCATED_BYTES);
    }
    return bytes;
}

static uint64_t member_bytes_of(const hs_gclog *log) {
    return hs_bit(hs_highest_bit(hs_clamp(allocated_bytes_of(log) / WANTED_MEMBERS,
                                          SMALLEST_MEMBER_BYTES, LARGEST_MEMBER_BYTES)));
}

void hs_gclog_state_assumptions(const hs_gclog *log, const hs_live_set *live,
                                hs_notes *assumptions) {
    hs_notes_add(assumptions,
                 "The stream is inferred from a GC log. It has the log's allocation, survival and "
                 "live set, in objects of %s and the large requests that the log names; other "
                 "large objects and their waste are not known.",
                 hs_size_label(member_bytes_of(log)).text);
    if (live->is_peak_known)
        hs_notes_add(assumptions,
                     "The live set peaked at %s where the log measured it, and is taken to be at "
                     "most %s in between. A brief peak that no collection saw would need more.",
                     hs_size_label(live->measured_peak_bytes).text,
                     hs_size_label(hs_live_set_peak(live, HS_PLACE_LATEST)).text);
    else
        hs_notes_add(assumptions,
                     "The log does not pin down the peak of the live set: it is between %s and %s, "
                     "and taken to be %s.",
                     hs_size_label(hs_live_set_peak(live, HS_PLACE_EARLIEST)).text,
                     hs_size_label(hs_live_set_peak(live, HS_PLACE_LATEST)).text,
                     hs_size_label(hs_live_set_peak(live, HS_PLACE_LIKELY)).text);
    if (log->omits_collections && !log->is_sampled)
        hs_notes_add(assumptions,
                     "%s logs only explicit and slow collections. The stream lacks what the "
                     "others freed, so its allocation and its counts of collections are far too "
                     "low.",
                     log->setup.runtime == HS_RUNTIME_ART ? "ART" : "This program");
    if (log->is_sampled)
        hs_notes_add(
            assumptions, "Collections are estimated from samples of counters.%s",
            log->omits_collections ? " Those of a concurrent collector miss most allocation." : "");
}

bool hs_gclog_is_replayable(const hs_gclog *log, hs_error *error) {
    if (log->is_relative)
        return hs_fail(error, "`jstat -gcutil` gives percentages, and a replay needs sizes; "
                              "capture `jstat -gc -t PID 1s`");
    if (allocated_bytes_of(log) == MAX_ALLOCATED_BYTES)
        return hs_fail(error, "it shows %s of allocation or more, which is the limit; give a part",
                       hs_size_label(MAX_ALLOCATED_BYTES).text);
    for (size_t i = log->last_run; i < log->entries.count; i++)
        if (hs_entry_has_level(&log->entries.items[i]))
            return true;
    return hs_fail(error, "no collection in it gives the size of the heap, so there is nothing to "
                          "replay; `heapsim gclog` and `heapsim explain` say what it holds");
}

static writer writer_for(const hs_gclog *log, const hs_live_set *live, hs_catalog *catalog,
                         hs_error *error) {
    writer self = {.catalog = catalog,
                   .error = error,
                   .age_count = log->age_tables.count ? HS_OLDEST_AGE : 1,
                   .member_bytes = member_bytes_of(log),
                   .stride_count =
                       hs_clamp(WANTED_STRIDES / live->points.count, FEWEST_STRIDES, MOST_STRIDES),
                   .array_type = hs_catalog_opaque_type(catalog, "byte[]", error)};
    uint64_t finest_bytes = hs_live_set_peak(live, HS_PLACE_EARLIEST) / FINEST_SLICE_DIVISOR + 1;
    uint64_t slices = hs_min(WANTED_SLICES, allocated_bytes_of(log) / finest_bytes);
    self.slice_count =
        hs_clamp(slices / (live->points.count * self.stride_count), FEWEST_SLICES, MOST_SLICES);
    self.types = hs_type_dealer_for(log, self.member_bytes,
                                    allocated_bytes_of(log) / self.member_bytes, catalog, error);
    return self;
}

bool hs_gclog_write_stream(const hs_gclog *log, const hs_live_set *live, hs_placement placement,
                           hs_stream *stream, hs_sink sink, hs_error *error) {
    stream->origin = (hs_origin){
        .basis = HS_BASIS_INFERRED, .runtime = log->setup.runtime, .version = log->setup.version};
    hs_gclog_describe(log, stream);
    if (log->allocations.count)
        hs_stream_set_property(
            stream, HS_SAMPLED_TYPES,
            "shares of allocation, by samples; their sizes, and which of them live, are not known");
    writer self = writer_for(log, live, &stream->catalog, error);
    hs_builder_start(&self.builder, stream, sink, error);
    write_points(&self, log, live, placement, stream->figures.opens_mid_run);
    hs_array_free(&self.types.shares);
    hs_array_free(&self.newcomers.cohorts);
    for (size_t age = 0; age < self.age_count; age++)
        hs_array_free(&self.survivors[age].cohorts);
    hs_array_free(&self.elders.cohorts);
    return hs_builder_finish(&self.builder);
}
