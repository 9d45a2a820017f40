// The sampled recording: one object in every so many bytes stands for a cohort of its like. The
// JVM's own collections show which die young, for free. Only a forced one shows all that have died,
// and makes a checkpoint.
#include <math.h>

#include "sim/base/memory.h"
#include "traces/agent/gc_timing.h"
#include "traces/agent/hotspot.h"
#include "traces/agent/pauses.h"
#include "traces/agent/survey.h"

// The error in live bytes is about sqrt(interval / live), and an array of 8 intervals is all but
// sure to be sampled.
enum { WANTED_LIVE_SAMPLES = 2000, CERTAIN_INTERVALS = 8 };
#define LEAST_INTERVAL_BYTES (16 * HS_KIB)
#define USUAL_INTERVAL_BYTES (64 * HS_KIB)
// A program that allocates fast gets longer intervals, to keep the cost within a share of its CPU.
#define LONGEST_INTERVAL_BYTES (128 * HS_KIB)
#define SAMPLE_SECONDS 2.5e-6
#define CPU_SHARE 0.015

#define TICK_NANOSECONDS (HS_SECOND / 200)
// A level is a new peak if it passes the old one by this factor.
#define PEAK_MARGIN 1.03
// A concurrent collector leaves up to a quarter of a page unused, and much of the heap besides.
#define CONCURRENT_SLACK_SHARE 0.35
#define CONCURRENT_SLACK_BYTES (32 * HS_MIB)
#define SHORTEST_WAIT_SECONDS 0.25
// Without forced collections: how long the walk waits for eden to be emptied, the share of the old
// bytes whose death shows an old collection, and the garbage that such a one may leave.
#define LONGEST_WAIT_SECONDS 10
#define OLD_COLLECTION_SHARE 0.05
#define FLOATING_SHARE 0.2
// The sample's entry, and the JVM's slot for the weak handle.
enum { BYTES_PER_SAMPLE = sizeof(hs_sample) + 10 };

typedef struct {
    hs_sample sample;
    uint32_t thread;
    uint64_t nanoseconds;
} birth;

typedef struct {
    hs_capture *capture;
    hs_samples samples;
    hs_random random;
    hs_audit audit;
    hs_pauses pauses;
    hs_gc_timing timing;

    uint64_t interval_bytes;
    uint64_t paced_sample_count, paced_cpu_nanoseconds; // Since the interval was last reviewed.
    uint64_t start_nanoseconds, skipped_nanoseconds;

    uint64_t known_collections;
    uint64_t old_sweep_nanoseconds; // When the old were last swept.
    uint64_t unswept_bytes;         // Born since the last sweep.
    bool has_natural_sweep;         // Since the last checkpoint.
    uint64_t level_bytes, peak_bytes, largest_fall_bytes, lowest_trough_bytes; // At checkpoints.

    // Those born during a concurrent collection were not judged by it, so they come after it.
    bool is_collecting;
    HS_ARRAY(birth) held_back;
    uint64_t held_back_bytes, most_unjudged_bytes;
} sampler;

static uint64_t now_nanoseconds(const sampler *self) {
    return hs_wall_nanoseconds() - self->start_nanoseconds - self->skipped_nanoseconds;
}

static double now_seconds(const sampler *self) {
    return (double)now_nanoseconds(self) / HS_SECOND;
}

static void set_interval(sampler *self, hs_vm vm, uint64_t bytes) {
    self->interval_bytes = bytes;
    JVMTI(vm, SetHeapSamplingInterval, (jint)bytes);
    hs_text text = {0};
    hs_text_printf(&text, "one allocation in every %s", hs_size_label(bytes).text);
    hs_stream_set_property(&self->capture->stream, "sample", text.items);
    hs_array_free(&text);
}

static void review_interval(sampler *self, hs_vm vm) {
    uint64_t wanted_bytes = self->interval_bytes;
    while (wanted_bytes < USUAL_INTERVAL_BYTES &&
           self->level_bytes / WANTED_LIVE_SAMPLES >= 2 * wanted_bytes)
        wanted_bytes *= 2;
    uint64_t cpu = hs_nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    double cpu_seconds = (double)(cpu - self->paced_cpu_nanoseconds) / HS_SECOND;
    if (cpu_seconds > 0.5) {
        if ((double)self->paced_sample_count * SAMPLE_SECONDS > CPU_SHARE * cpu_seconds)
            wanted_bytes =
                hs_max(wanted_bytes, hs_min(2 * self->interval_bytes, LONGEST_INTERVAL_BYTES));
        self->paced_sample_count = 0;
        self->paced_cpu_nanoseconds = cpu;
    }
    if (wanted_bytes != self->interval_bytes && !self->capture->options.interval_bytes)
        set_interval(self, vm, wanted_bytes);
}

// One over the chance of being sampled, rounded up or down at random.
static uint32_t cohort_count(sampler *self, uint64_t bytes) {
    if (bytes >= CERTAIN_INTERVALS * self->interval_bytes)
        return 1;
    double chance = -expm1(-(double)bytes / (double)self->interval_bytes);
    return (uint32_t)(1 / chance + hs_random_fraction(&self->random));
}

static void tell_birth(sampler *self, const birth *next) {
    hs_builder *builder = &self->capture->builder;
    if (next->nanoseconds >= builder->nanoseconds + TICK_NANOSECONDS)
        hs_builder_clock(builder, next->nanoseconds);
    hs_builder_thread(builder, next->thread);
    hs_samples_add(&self->samples, next->sample);
    uint64_t bytes = next->sample.count * hs_sample_member_bytes(&self->samples, &next->sample);
    self->unswept_bytes += bytes;
    self->timing.allocated_bytes += bytes;
}

// Two standard errors.
static double chance_error_bytes(const sampler *self, uint64_t live_bytes) {
    return 2 * sqrt((double)self->interval_bytes * (double)live_bytes);
}

// What the recording cannot know widens the range. A peak between two checkpoints is taken to rise
// as far above them as the live set was seen to fall.
static void tell_doubt(sampler *self) {
    hs_figures *figures = &self->capture->stream.figures;
    double error_bytes = fmax(chance_error_bytes(self, self->peak_bytes),
                              (double)hs_audit_tolerance(self->peak_bytes));
    figures->peak_error_ppm = (uint64_t)(1e6 * fmin(error_bytes / (double)self->peak_bytes, 1));
    figures->peak_more_bytes = hs_max(self->largest_fall_bytes, self->most_unjudged_bytes);
    if (self->capture->options.forbids_gc)
        figures->peak_less_bytes =
            self->peak_bytes - (uint64_t)((1 - FLOATING_SHARE) * (double)self->lowest_trough_bytes);
}

static void mark_checkpoint(sampler *self, bool is_last) {
    hs_capture *capture = self->capture;
    hs_builder_clock(&capture->builder, capture->has_checkpoint ? now_nanoseconds(self) : 0);
    hs_builder_mark(&capture->builder, HS_EVENT_CHECKPOINT);
    // A program drops everything as it exits.
    if (!is_last && !capture->options.forbids_gc)
        self->largest_fall_bytes =
            hs_max(self->largest_fall_bytes, hs_minus(self->level_bytes, self->samples.bytes));
    self->level_bytes = self->samples.bytes;
    self->peak_bytes = hs_max(self->peak_bytes, self->level_bytes);
    self->unswept_bytes = 0;
    self->has_natural_sweep = false;
    capture->has_checkpoint = true;
    tell_doubt(self);
}

// After a collection of the JVM's own. A concurrent one is no use: it passes over the objects born
// while it runs, and the minor ones of ZGC take a weak handle for a strong one.
static void notice_collection(sampler *self, hs_vm vm) {
    hs_capture *capture = self->capture;
    if (self->known_collections == capture->jvm_pauses->count || capture->is_concurrent)
        return;
    self->known_collections = capture->jvm_pauses->count;
    hs_gc_timing_count_own(&self->timing, now_nanoseconds(self));
    if (!hs_samples_lost_newborn(&self->samples, vm))
        return;
    capture->recorder_bytes =
        hs_max(capture->recorder_bytes, self->samples.all.count * BYTES_PER_SAMPLE);
    uint64_t now = now_nanoseconds(self);
    bool skips_old = !capture->options.forbids_gc && now < self->old_sweep_nanoseconds + HS_SECOND;
    if (!skips_old)
        self->old_sweep_nanoseconds = now;
    uint64_t old_bytes = hs_samples_sweep(&self->samples, vm, skips_old);
    self->unswept_bytes = 0;
    self->has_natural_sweep = true;
    if (!capture->options.forbids_gc ||
        (double)old_bytes < OLD_COLLECTION_SHARE * (double)self->samples.bytes)
        return;
    if (!self->lowest_trough_bytes || self->samples.bytes < self->lowest_trough_bytes)
        self->lowest_trough_bytes = self->samples.bytes;
    mark_checkpoint(self, false);
}

// After a full collection a JVM gives back most of its free heap, and then collects more often
// until it has grown again. The flag against that is one that may be set at run time.
static uint32_t set_most_free_percent(uint32_t percent) {
    uint32_t *flag = hs_hotspot_flag("MaxHeapFreeRatio");
    uint32_t before = flag ? *flag : 0;
    if (before)
        *flag = percent;
    return before;
}

typedef struct {
    uint64_t wall_nanoseconds, cpu_nanoseconds;
    uint32_t most_free_percent;
} pause_start;

static pause_start begin_pause(const sampler *self) {
    return (pause_start){hs_wall_nanoseconds(), hs_nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID),
                         self->capture->is_concurrent ? 0 : set_most_free_percent(100)};
}

static void tell_cost(sampler *self) {
    const hs_pauses *pauses = &self->pauses;
    hs_text text = {0};
    if (self->capture->options.forbids_gc)
        hs_text_printf(&text, "one walk of the heap paused the program for %s",
                       hs_duration_label(pauses->total_seconds).text);
    else if (self->capture->is_concurrent)
        hs_text_printf(&text, "%u forced GCs ran beside the program for %s in all", pauses->count,
                       hs_duration_label(pauses->total_seconds).text);
    else
        hs_text_printf(&text,
                       "%u forced GCs paused the program for %s in all and %s at most, and took "
                       "%s of CPU time",
                       pauses->count, hs_duration_label(pauses->total_seconds).text,
                       hs_duration_label(pauses->longest_seconds).text,
                       hs_duration_label(pauses->cpu_seconds).text);
    hs_stream_set_property(&self->capture->stream, HS_RECORDING_COST, text.items);
    hs_array_free(&text);
}

static void end_pause(sampler *self, pause_start start) {
    if (start.most_free_percent)
        set_most_free_percent(start.most_free_percent);
    uint64_t nanoseconds = hs_wall_nanoseconds() - start.wall_nanoseconds;
    uint64_t cpu_nanoseconds = hs_nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - start.cpu_nanoseconds;
    if (!self->capture->is_concurrent || !self->capture->has_checkpoint)
        self->skipped_nanoseconds += nanoseconds;
    self->known_collections = self->capture->jvm_pauses->count;
    hs_gc_timing_skip(&self->timing);
    hs_pauses_add(&self->pauses, now_seconds(self),
                  (hs_pause){(double)nanoseconds / HS_SECOND, (double)cpu_nanoseconds / HS_SECOND,
                             (double)self->samples.bytes > PEAK_MARGIN * (double)self->peak_bytes});
    tell_cost(self);
}

// Other collectors keep the turn, so that each thread waits at its next sample, and no garbage
// gathers between the collection and the walk.
static bool collect(sampler *self, hs_vm vm) {
    hs_capture *capture = self->capture;
    if (!capture->is_concurrent)
        return hs_collect(&capture->collector, vm, true);
    self->is_collecting = true;
    pthread_mutex_unlock(capture->turn);
    bool has_collected = hs_collect(&capture->collector, vm, true);
    pthread_mutex_lock(capture->turn);
    self->is_collecting = false;
    return has_collected;
}

static bool audit(sampler *self, hs_vm vm) {
    uint64_t own_bytes = self->samples.bytes + self->held_back_bytes;
    uint64_t tolerance_bytes = hs_audit_tolerance(hs_max(self->samples.bytes, self->peak_bytes));
    uint64_t slack_bytes =
        self->capture->is_concurrent
            ? CONCURRENT_SLACK_BYTES + (uint64_t)(CONCURRENT_SLACK_SHARE * (double)own_bytes)
            : 0;
    // The JVM's figure is too high itself, so it can hide a sample that is.
    bool may_be_false_peak = !self->capture->is_concurrent &&
                             own_bytes > self->peak_bytes + tolerance_bytes / 2 &&
                             chance_error_bytes(self, own_bytes) > (double)tolerance_bytes;
    return !(hs_audit_wants_walk(&self->audit, own_bytes, tolerance_bytes + slack_bytes) ||
             may_be_false_peak) ||
           hs_survey_correct(&self->samples, vm, &self->random, &self->audit, tolerance_bytes);
}

// A concurrent collection may find an object dead whose replacement is held back. Those are taken
// to survive as often as the ones born before them.
static void note_unjudged(sampler *self) {
    double survival = (double)hs_samples_first_survivor_bytes(&self->samples) /
                      (double)hs_max(self->unswept_bytes, 1);
    self->most_unjudged_bytes = hs_max(
        self->most_unjudged_bytes, (uint64_t)(fmin(survival, 1) * (double)self->held_back_bytes));
}

static bool force_checkpoint(sampler *self, hs_vm vm, bool is_last) {
    hs_gc_timing_count_own(&self->timing, now_nanoseconds(self));
    pause_start start = begin_pause(self);
    bool has_collected = collect(self, vm), is_good = true;
    if (has_collected) {
        hs_gc_timing_count_forced(&self->timing);
        hs_samples_sweep(&self->samples, vm, false);
        note_unjudged(self);
        is_good = audit(self, vm);
    }
    end_pause(self, start);
    if (has_collected)
        mark_checkpoint(self, is_last);
    else
        hs_capture_miss_checkpoint(self->capture);
    for (size_t i = 0; i < self->held_back.count; i++)
        if (is_last)
            JNI(vm, DeleteWeakGlobalRef, self->held_back.items[i].sample.handle);
        else
            tell_birth(self, &self->held_back.items[i]);
    self->held_back.count = self->held_back_bytes = 0;
    return is_good && hs_capture_save(self->capture);
}

static bool take_in_heap(sampler *self, hs_vm vm) {
    hs_capture *capture = self->capture;
    self->start_nanoseconds = hs_wall_nanoseconds();
    pause_start start = begin_pause(self);
    bool is_good =
        capture->options.forbids_gc || collect(self, vm) || hs_capture_fail_to_collect(capture);
    is_good = is_good && hs_survey_take_in(&self->samples, vm, &self->random);
    end_pause(self, start);
    if (!is_good)
        return false;
    mark_checkpoint(self, false);
    hs_builder_clock(&capture->builder, 1);
    self->paced_cpu_nanoseconds = hs_nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    review_interval(self, vm);
    return hs_capture_save(capture);
}

static void *create(hs_capture *capture, hs_vm vm) {
    sampler *self = hs_alloc(1, sizeof *self);
    const hs_agent_options *options = &capture->options;
    self->capture = self->samples.capture = self->timing.capture = capture;
    self->random.state = hs_wall_nanoseconds();
    self->pauses = (hs_pauses){.precision = options->precision,
                               .spacing_seconds = capture->stream.figures.opens_mid_run ? 2 : 0.1};
    set_interval(self, vm,
                 options->interval_bytes ? options->interval_bytes : LEAST_INTERVAL_BYTES);
    return self;
}

static bool start(void *context, hs_vm vm) {
    sampler *self = context;
    hs_stream *stream = &self->capture->stream;
    hs_notes_add(&stream->assumptions,
                 "A sample counts soft caches as live, and can miss a peak that came and went "
                 "between two checkpoints.");
    self->start_nanoseconds = hs_wall_nanoseconds();
    self->known_collections = self->capture->jvm_pauses->count;
    if (self->capture->options.forbids_gc)
        hs_notes_add(
            &stream->warnings,
            "No collection was forced, so garbage in the old generation counts as live. The "
            "minimum heap may be far too high, as the bottom of its range shows.");
    return stream->figures.opens_mid_run || take_in_heap(self, vm);
}

static bool take_allocation(void *context, hs_vm vm, uint32_t thread, hs_allocation allocation) {
    sampler *self = context;
    hs_capture *capture = self->capture;
    if (!capture->has_checkpoint)
        return true;
    notice_collection(self, vm);
    allocation.site = capture->options.wants_sites ? hs_current_site(&capture->sites, vm) : HS_NONE;
    birth next = {.thread = thread, .nanoseconds = now_nanoseconds(self)};
    next.sample.shape = hs_shape_of(&capture->shapes, vm, &allocation, &capture->error);
    if (next.sample.shape == HS_NONE)
        return false;
    next.sample.count = cohort_count(self, allocation.bytes);
    next.sample.handle = hs_capture_follow(capture, vm, allocation.object);
    if (!next.sample.handle)
        return false;
    self->paced_sample_count++;
    if (self->is_collecting) {
        hs_array_push(&self->held_back, next);
        self->held_back_bytes += next.sample.count * allocation.bytes;
    } else {
        tell_birth(self, &next);
    }
    return hs_builder_wants_more(&capture->builder);
}

static bool take_explicit_gc(void *context, hs_vm vm) {
    (void)vm;
    hs_capture *capture = ((sampler *)context)->capture;
    if (capture->has_checkpoint)
        hs_builder_mark(&capture->builder, HS_EVENT_EXPLICIT_GC);
    return true;
}

// The JVM has just collected all that it can.
static bool take_out_of_memory(void *context, hs_vm vm) {
    sampler *self = context;
    if (!self->capture->has_checkpoint || self->is_collecting)
        return true;
    hs_samples_sweep(&self->samples, vm, false);
    mark_checkpoint(self, false);
    return hs_capture_save(self->capture);
}

static bool may_be_at_peak(const sampler *self) {
    uint64_t bound_bytes =
        self->samples.bytes - (self->has_natural_sweep ? self->unswept_bytes : 0);
    return (double)bound_bytes > PEAK_MARGIN * (double)self->peak_bytes;
}

// A running thread has drawn its next sample from the JVM's own, long interval. Until it gets
// there, it would not wait for the walk, but leave garbage for it to find.
static bool is_time_to_take_in(const sampler *self) {
    if (!self->capture->options.forbids_gc)
        return now_seconds(self) > SHORTEST_WAIT_SECONDS;
    return self->known_collections != self->capture->jvm_pauses->count ||
           now_seconds(self) > LONGEST_WAIT_SECONDS;
}

static bool catch_up(void *context, hs_vm vm) {
    sampler *self = context;
    hs_capture *capture = self->capture;
    if (self->is_collecting) // The thread that starts the JVM is still at the first collection.
        return true;
    if (!capture->has_checkpoint)
        return !is_time_to_take_in(self) || take_in_heap(self, vm);
    notice_collection(self, vm);
    review_interval(self, vm);
    bool has_news = self->unswept_bytes || self->has_natural_sweep;
    if (capture->options.forbids_gc || !has_news ||
        !hs_pauses_is_due(&self->pauses, now_seconds(self), may_be_at_peak(self)))
        return hs_builder_wants_more(&capture->builder);
    return force_checkpoint(self, vm, false);
}

static bool finish(void *context, hs_vm vm) {
    sampler *self = context;
    if (!self->capture->has_checkpoint)
        return take_in_heap(self, vm);
    if (!self->capture->options.forbids_gc)
        return force_checkpoint(self, vm, true);
    notice_collection(self, vm);
    hs_samples_drop_newborn(&self->samples);
    mark_checkpoint(self, true);
    return true;
}

static void destroy(void *context, hs_vm vm) {
    sampler *self = context;
    hs_samples_free(&self->samples, vm);
    hs_array_free(&self->held_back);
    free(self);
}

const hs_recorder hs_sampling_recorder = {
    .create = create,
    .start = start,
    .allocation = take_allocation,
    .explicit_gc = take_explicit_gc,
    .out_of_memory = take_out_of_memory,
    .catch_up = catch_up,
    .finish = finish,
    .destroy = destroy,
};
