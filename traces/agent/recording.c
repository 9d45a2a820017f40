// The full recording: every birth, and every death at the first checkpoint after it.
#include "sim/base/memory.h"
#include "traces/agent/audit.h"
#include "traces/agent/schedule.h"
#include "traces/agent/soft.h"

#define TICK_BYTES (256 * HS_KIB)
// A waiting allocation is saved after a second, as long as that takes a twentieth of the time.
#define CATCH_UP_NANOSECONDS HS_SECOND
#define CATCH_UP_COST_RATIO 20
// Soft references are a cache if clearings in a row, none of them slight, free this much. The JDK's
// own hold less.
#define LEAST_CACHE_BYTES (3 * HS_MIB / 2)
#define SLIGHT_CLEARING_BYTES (128 * HS_KIB)
// A thread's births are numbered in batches. Threads that take turns at every object would leave
// no runs of neighbours that die together, on which a file's size and a replay's speed depend.
#define BATCH_BYTES (32 * HS_KIB)
// The tracker's entry, and the JVM's slot for the weak handle with its share of a block.
enum { BYTES_PER_TRACKED_OBJECT = 22 };

typedef struct {
    jweak handle;
    uint32_t shape;
} birth;

typedef struct {
    HS_ARRAY(birth) births;
    uint64_t bytes;
    bool is_listed; // Among the waiting threads.
} batch;

typedef struct {
    hs_capture *capture;
    hs_tracker tracker;
    hs_schedule schedule;
    HS_ARRAY(uint32_t) kinds; // By shape.
    hs_audit audit;

    HS_ARRAY(batch) batches; // By thread.
    HS_ARRAY(uint32_t) waiting_threads;

    hs_soft soft;
    bool has_cache;
    uint64_t soft_bytes, clearing_count, cleared_bytes;

    hs_clock clock;
    uint64_t untimed_bytes;               // Allocated since the clock was told.
    uint64_t checkpoint_wall_nanoseconds; // When the last one ended.
} recording;

typedef enum {
    ROUTINE,
    HEAP_IS_FULL, // So the recorder must not allocate.
    LAST,
} occasion;

static void tell_birth(recording *self, birth born) {
    hs_tracker_add(&self->tracker, hs_builder_birth(&self->capture->builder, born.shape),
                   born.handle, born.shape);
}

static void tell_batch(recording *self, uint32_t thread) {
    batch *own = &self->batches.items[thread];
    if (own->births.count)
        hs_builder_thread(&self->capture->builder, thread);
    for (size_t i = 0; i < own->births.count; i++)
        tell_birth(self, own->births.items[i]);
    own->births.count = own->bytes = 0;
}

// Frees the batches too, since a thread may never allocate again.
static void tell_all_batches(recording *self) {
    for (size_t i = 0; i < self->waiting_threads.count; i++) {
        batch *each = &self->batches.items[self->waiting_threads.items[i]];
        tell_batch(self, self->waiting_threads.items[i]);
        hs_array_free(&each->births);
        each->is_listed = false;
    }
    self->waiting_threads.count = 0;
}

static void add_to_batch(recording *self, uint32_t thread, birth born, uint64_t bytes) {
    hs_array_extend(&self->batches, (size_t)thread + 1);
    batch *own = &self->batches.items[thread];
    if (!own->is_listed)
        hs_array_push(&self->waiting_threads, thread);
    own->is_listed = true;
    hs_array_push(&own->births, born);
    own->bytes += bytes;
    if (own->bytes >= BATCH_BYTES)
        tell_batch(self, thread);
}

static void tell_time(recording *self) {
    tell_all_batches(self);
    hs_clock_tick(&self->clock);
    hs_builder_clock(&self->capture->builder, self->clock.program_nanoseconds);
    self->untimed_bytes = 0;
    self->capture->recorder_bytes = hs_max(self->capture->recorder_bytes,
                                           self->tracker.handles.count * BYTES_PER_TRACKED_OBJECT);
}

// Without a handle on failure.
static birth follow(recording *self, hs_vm vm, const hs_allocation *allocation) {
    hs_capture *capture = self->capture;
    uint32_t shape = hs_shape_of(&capture->shapes, vm, allocation, &capture->error);
    jweak handle = shape == HS_NONE ? NULL : hs_capture_follow(capture, vm, allocation->object);
    if (!handle)
        return (birth){0};
    uint32_t type = capture->stream.catalog.shapes.items[shape].type;
    if (shape == self->kinds.count)
        hs_array_push(&self->kinds, hs_schedule_kind(&self->schedule, type, allocation->bytes));
    if (capture->shapes.classes.items[type].is_soft_reference)
        hs_soft_watch(&self->soft, vm, allocation->object);
    hs_schedule_birth(&self->schedule, self->kinds.items[shape], allocation->bytes);
    return (birth){handle, shape};
}

static bool adopt(void *context, hs_vm vm, const hs_allocation *stray) {
    recording *self = context;
    birth born = follow(self, vm, stray);
    if (born.handle)
        tell_birth(self, born);
    return born.handle && hs_builder_wants_more(&self->capture->builder);
}

// The schedule counts only what is strongly reachable.
static void note_death(void *context, uint32_t shape, bool was_soft) {
    recording *self = context;
    uint64_t bytes = self->capture->stream.catalog.shapes.items[shape].bytes;
    if (was_soft)
        self->soft_bytes -= bytes;
    else
        hs_schedule_death(&self->schedule, self->kinds.items[shape], bytes);
}

static void note_softening(void *context, uint32_t shape, bool was_soft) {
    recording *self = context;
    note_death(self, shape, was_soft);
    self->soft_bytes += self->capture->stream.catalog.shapes.items[shape].bytes;
}

static bool tell_deaths(recording *self, hs_vm vm, bool clears_soft, occasion why) {
    if (clears_soft)
        hs_soft_age(&self->soft, vm);
    if (!hs_collect(&self->capture->collector, vm, why == ROUTINE))
        return false;
    hs_tracker_sweep(&self->tracker, vm, &self->capture->builder, (hs_mourner){note_death, self});
    return true;
}

// One collection that clears is cheaper than two, but does not show how much was soft.
static bool clears_at_once(recording *self, occasion why) {
    if (self->has_cache)
        return false;
    if (why != ROUTINE)
        return true;
    return !self->cleared_bytes && hs_schedule_expects_rise(&self->schedule) &&
           hs_bit_count(++self->clearing_count) > 1;
}

static bool clear_and_look_for_cache(recording *self, hs_vm vm) {
    uint64_t before_bytes = hs_schedule_live_bytes(&self->schedule);
    bool has_cleared = tell_deaths(self, vm, true, ROUTINE);
    uint64_t freed_bytes = before_bytes - hs_schedule_live_bytes(&self->schedule);
    self->cleared_bytes =
        freed_bytes > SLIGHT_CLEARING_BYTES ? self->cleared_bytes + freed_bytes : 0;
    self->has_cache =
        self->cleared_bytes > hs_max(LEAST_CACHE_BYTES, hs_audit_tolerance(before_bytes));
    return has_cleared;
}

static void note_stacks(recording *self, uint32_t type, size_t first_adopted) {
    const hs_catalog *catalog = &self->capture->stream.catalog;
    if (strcmp(catalog->types.items[type].name, HS_STACK_TYPE) != 0)
        return;
    hs_stacks adopted = {0}, live = {0};
    for (size_t i = 0; i < self->tracker.shapes.count; i++) {
        const hs_shape *shape = &catalog->shapes.items[self->tracker.shapes.items[i]];
        if (shape->type != type)
            continue;
        live = (hs_stacks){live.count + 1, live.bytes + shape->bytes};
        if (i >= first_adopted)
            adopted = (hs_stacks){adopted.count + 1, adopted.bytes + shape->bytes};
    }
    hs_audit_note_stacks(&self->audit, self->capture, adopted, live);
}

static bool audit(recording *self, hs_vm vm, const hs_allocation *newborn) {
    uint64_t own_bytes =
        hs_schedule_live_bytes(&self->schedule) + self->soft_bytes + (newborn ? newborn->bytes : 0);
    uint64_t tolerance_bytes = hs_audit_tolerance(hs_max(own_bytes, self->schedule.peak_bytes));
    if (!hs_audit_wants_walk(&self->audit, own_bytes, tolerance_bytes))
        return true;
    hs_strays strays;
    size_t first_adopted = self->tracker.shapes.count;
    if (!hs_adopt_strays(self->capture, vm, &self->tracker, newborn, tolerance_bytes,
                         (hs_adopter){adopt, self}, &strays))
        return false;
    self->schedule.adopted_bytes += strays.adopted_bytes;
    hs_audit_learn(&self->audit, strays.adopted_bytes <= tolerance_bytes / 2);
    // Less than this may be what other threads are waiting to report.
    if (strays.adopted_bytes > tolerance_bytes &&
        !self->capture->stream.catalog.types.items[strays.main_type].is_array)
        hs_audit_tell_adoption(&self->audit, self->capture, strays.main_type);
    note_stacks(self, strays.main_type, first_adopted);
    if (strays.missing_bytes > strays.adopted_bytes + tolerance_bytes)
        hs_audit_tell_unexplained(self->capture, strays.missing_bytes - strays.adopted_bytes);
    return true;
}

// Tells every death so far, unless the JVM will not collect. `newborn` is an object that is alive,
// but whose birth is still to be told, or NULL.
static bool checkpoint(recording *self, hs_vm vm, const hs_allocation *newborn, occasion why,
                       bool *is_taken) {
    tell_time(self);
    uint64_t newborn_bytes = newborn ? newborn->bytes : 0;
    bool knows_soft = clears_at_once(self, why);
    *is_taken = tell_deaths(self, vm, knows_soft, why);
    bool must_know_soft =
        *is_taken && !knows_soft && hs_schedule_found_rise(&self->schedule, newborn_bytes);
    if (must_know_soft && !self->has_cache)
        knows_soft = clear_and_look_for_cache(self, vm);
    if (*is_taken && !audit(self, vm, newborn))
        return false;
    if (must_know_soft && !knows_soft && self->has_cache && why != HEAP_IS_FULL) {
        knows_soft = true;
        if (!hs_soft_trace(&self->soft, self->capture, vm, &self->tracker,
                           (hs_mourner){note_softening, self}, (hs_adopter){adopt, self}))
            return false;
    }
    if (*is_taken)
        hs_builder_mark(&self->capture->builder, HS_EVENT_CHECKPOINT);
    else
        hs_capture_miss_checkpoint(self->capture);
    hs_schedule_checkpoint(&self->schedule, newborn_bytes, self->clock.cpu,
                           hs_clock_skip(&self->clock), *is_taken && knows_soft);
    self->checkpoint_wall_nanoseconds = self->clock.last_wall_nanoseconds;
    return true;
}

static bool save_checkpoint(recording *self, hs_vm vm, occasion why) {
    return checkpoint(self, vm, NULL, why, &(bool){false}) && hs_capture_save(self->capture);
}

static void *create(hs_capture *capture, hs_vm vm) {
    recording *self = hs_alloc(1, sizeof *self);
    self->capture = capture;
    self->schedule.precision = capture->options.precision;
    hs_soft_start(&self->soft, vm);
    JVMTI(vm, SetHeapSamplingInterval, 0);
    return self;
}

static bool start(void *context, hs_vm vm) {
    recording *self = context;
    hs_capture *capture = self->capture;
    // Running threads would go on allocating unreported, in the TLABs that they have.
    if (capture->options.delay_seconds > 0 && !hs_capture_collect(capture, vm))
        return false;
    if (!hs_adopt_all(capture, vm, (hs_adopter){adopt, self}))
        return false;
    // A program that has warmed up may have filled a cache, which clearing would cost it.
    self->has_cache = capture->options.delay_seconds > 0;
    if (self->has_cache &&
        !hs_soft_trace(&self->soft, capture, vm, &self->tracker, (hs_mourner){note_softening, self},
                       (hs_adopter){adopt, self}))
        return false;
    self->has_cache = self->soft_bytes > LEAST_CACHE_BYTES;
    hs_builder_mark(&capture->builder, HS_EVENT_CHECKPOINT);
    hs_builder_clock(&capture->builder, ++self->clock.program_nanoseconds);
    hs_schedule_checkpoint(&self->schedule, 0, self->clock.cpu, 0, true);
    hs_clock_skip(&self->clock);
    self->checkpoint_wall_nanoseconds = self->clock.last_wall_nanoseconds;
    return capture->has_checkpoint = hs_capture_save(capture);
}

static bool take_allocation(void *context, hs_vm vm, uint32_t thread, hs_allocation allocation) {
    recording *self = context;
    hs_capture *capture = self->capture;
    if (hs_is_adopted(vm, &allocation))
        return true;
    bool has_checkpoint = false;
    if (self->untimed_bytes + allocation.bytes >= TICK_BYTES || hs_clock_is_behind(&self->clock)) {
        tell_time(self);
        if (hs_schedule_is_due(&self->schedule, allocation.bytes, self->clock.cpu) &&
            !checkpoint(self, vm, &allocation, ROUTINE, &has_checkpoint))
            return false;
    }
    hs_clock_enter(&self->clock);
    self->untimed_bytes += allocation.bytes;
    allocation.site = capture->options.wants_sites ? hs_current_site(&capture->sites, vm) : HS_NONE;
    birth born = follow(self, vm, &allocation);
    if (!born.handle)
        return false;
    add_to_batch(self, thread, born, allocation.bytes);
    hs_clock_exit(&self->clock);
    if (!has_checkpoint)
        return hs_builder_wants_more(&capture->builder);
    // The deaths came before this birth and none since, so one collection stands for a checkpoint
    // on either side of it. That pins down a growing array: the old and the new are both alive.
    if (allocation.bytes >= TICK_BYTES)
        hs_builder_mark(&capture->builder, HS_EVENT_CHECKPOINT);
    return hs_capture_save(capture);
}

static bool take_explicit_gc(void *context, hs_vm vm) {
    recording *self = context;
    if (!checkpoint(self, vm, NULL, ROUTINE, &(bool){false}))
        return false;
    hs_builder_mark(&self->capture->builder, HS_EVENT_EXPLICIT_GC);
    return hs_capture_save(self->capture);
}

static bool take_out_of_memory(void *context, hs_vm vm) {
    return save_checkpoint(context, vm, HEAP_IS_FULL);
}

// Takes a checkpoint if allocations have waited long for one, as on a quiet server.
static bool catch_up(void *context, hs_vm vm) {
    recording *self = context;
    uint64_t waited = hs_wall_nanoseconds() - self->checkpoint_wall_nanoseconds;
    if (!self->schedule.born_count || waited < CATCH_UP_NANOSECONDS ||
        (double)waited / HS_SECOND < CATCH_UP_COST_RATIO * self->schedule.last_cost_seconds)
        return true;
    return save_checkpoint(self, vm, ROUTINE);
}

static bool finish(void *context, hs_vm vm) {
    return save_checkpoint(context, vm, LAST);
}

static void destroy(void *context, hs_vm vm) {
    recording *self = context;
    for (batch *each = self->batches.items; self->batches.count--; each++) {
        for (size_t i = 0; i < each->births.count; i++)
            JNI(vm, DeleteWeakGlobalRef, each->births.items[i].handle);
        hs_array_free(&each->births);
    }
    hs_array_free(&self->batches);
    hs_array_free(&self->waiting_threads);
    hs_tracker_free(&self->tracker, vm);
    hs_schedule_free(&self->schedule);
    hs_soft_free(&self->soft, vm);
    hs_array_free(&self->kinds);
    free(self);
}

const hs_recorder hs_full_recorder = {
    .create = create,
    .start = start,
    .allocation = take_allocation,
    .explicit_gc = take_explicit_gc,
    .out_of_memory = take_out_of_memory,
    .catch_up = catch_up,
    .finish = finish,
    .destroy = destroy,
};
