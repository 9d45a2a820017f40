#include "traces/profiles/profile.h"

#include <inttypes.h>
#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/units.h"
#include "traces/profiles/lifetimes.h"

enum {
    MAX_SINGLE_BIRTHS = 2 * 1000 * 1000, // A larger profile streams as cohorts,
    COHORT_COUNT = 400 * 1000,           // of which there are about this many.
    CLOCK_READINGS = 1000,
    ALIGNMENT_BYTES = 8,
};

static const double MAX_TOTAL = 0x1p50;  // Of objects, and of bytes.
static const double RUN_LENGTH = 0x1p52; // Positions in the run go from 0 to this.

// Like objects, born at even intervals.
typedef struct {
    uint32_t shape;
    bool survives;
    uint64_t left;
    uint64_t cohort_size, interval;
} batch;

typedef struct {
    hs_stream *stream;
    hs_lifetimes model;
    uint64_t scale;
    double scaled_objects, surviving_objects; // Running sums: their fractions carry over.
    HS_ARRAY(batch) batches;
    uint64_t objects, bytes, survivors;
} expansion;

bool hs_is_platform_frame(const char *frame) {
    static const char *const PACKAGES[] = {"java.",    "javax.",  "jdk.",     "sun.",
                                           "android.", "dalvik.", "libcore.", "com.android."};
    for (size_t i = 0; i < HS_LENGTH(PACKAGES); i++)
        if (strncmp(frame, PACKAGES[i], strlen(PACKAGES[i])) == 0)
            return true;
    return false;
}

bool hs_profile_begin_report(hs_profile *profile, const hs_read_options *options, hs_error *error) {
    uint64_t wanted = profile->report_count;
    if (options->dump && !hs_parse_count(options->dump, &wanted, error))
        return hs_fail_within(error, "--dump");
    profile->is_chosen = wanted == profile->report_count++;
    if (profile->is_chosen)
        profile->rows.count = 0;
    return true;
}

static bool check_report(const hs_profile *profile, const hs_reading *reading, hs_error *error) {
    uint64_t wanted = 0;
    const char *name = hs_input_name(reading->inputs[0]), *dump = reading->options->dump;
    if (dump && hs_parse_count(dump, &wanted, error) && wanted >= profile->report_count)
        return hs_fail(error, "%s: there is no dump %s: they are numbered 0 to %" PRIu64, name,
                       dump, profile->report_count - 1);
    if (!dump && profile->report_count > 1)
        hs_notes_add(&reading->stream->assumptions,
                     "The last of the file's %" PRIu64 " reports is used (--dump N).",
                     profile->report_count);
    double objects = 0, bytes = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        objects += (double)profile->rows.items[i].objects;
        bytes += (double)profile->rows.items[i].bytes;
    }
    if (objects == 0)
        hs_notes_add(&reading->stream->warnings, "%s: the profile holds no allocations", name);
    return fmax(objects, bytes) <= MAX_TOTAL ||
           hs_fail(error, "%s: the profile allocates more than 1 PiB, which is the limit", name);
}

bool hs_profile_scale(const hs_reading *reading, uint64_t *scale, hs_error *error) {
    *scale = 1;
    const char *text = reading->options->scale;
    if (text && (!hs_parse_count(text, scale, error) || !*scale))
        return hs_fail(error, "--scale takes a whole number of 1 or more, not '%.100s'", text);
    if (*scale == 1)
        return true;
    hs_notes_add(&reading->stream->assumptions,
                 "The profile is scaled down to one object in %s (--scale), survivors included.",
                 hs_count_label(*scale).text);
    hs_notes_add(&reading->stream->warnings,
                 "With --scale, sizes and verdicts are those of the thinned stream: the program "
                 "itself needs up to %s times the heap.",
                 hs_count_label(*scale).text);
    return true;
}

// The whole part of what `sum` gains, so that many small shares add up to the right total.
static uint64_t carry(double *sum, double gain) {
    double before = round(*sum);
    *sum += gain;
    return (uint64_t)(round(*sum) - before);
}

static bool add_batch(expansion *self, hs_shape shape, uint64_t count, bool survives,
                      hs_error *error) {
    if (self->scale > 1)
        count = carry(&self->scaled_objects, (double)count / (double)self->scale);
    if (!count)
        return true;
    uint32_t index = hs_catalog_shape(&self->stream->catalog, shape, error);
    hs_array_push(&self->batches, (batch){index, survives, .left = count});
    self->objects += count;
    self->bytes += count * shape.bytes;
    self->survivors += survives ? count : 0;
    return index != HS_NONE;
}

// Two neighbouring sizes make up the bytes exactly.
static bool add_objects(expansion *self, const hs_profile_row *row, uint64_t count, uint64_t bytes,
                        bool survives, hs_error *error) {
    if (!count)
        return true;
    bytes = hs_max(bytes, count);
    bool is_aligned = bytes % ALIGNMENT_BYTES == 0 && bytes / count >= ALIGNMENT_BYTES;
    uint64_t grain = is_aligned ? ALIGNMENT_BYTES : 1;
    hs_shape smaller = {row->type, row->site, .bytes = hs_round_down(bytes / count, grain)};
    hs_shape larger = {row->type, row->site, .bytes = smaller.bytes + grain};
    uint64_t larger_count = (bytes - count * smaller.bytes) / grain;
    return add_batch(self, smaller, count - larger_count, survives, error) &&
           add_batch(self, larger, larger_count, survives, error);
}

static bool add_row(expansion *self, hs_profile_row row, bool uses_live_counts, hs_error *error) {
    if (!row.objects)
        return true;
    if (!uses_live_counts) {
        row.live_objects =
            carry(&self->surviving_objects, self->model.survivor_share * (double)row.objects);
        row.live_objects = hs_min(row.live_objects, row.objects);
        uint64_t mean = row.bytes / row.objects;
        row.live_bytes = row.live_objects *
                         (mean < ALIGNMENT_BYTES ? mean : hs_round_down(mean, ALIGNMENT_BYTES));
    }
    if (row.live_objects == row.objects || !row.live_objects)
        row.live_bytes = row.live_objects ? row.bytes : 0;
    return add_objects(self, &row, row.live_objects, row.live_bytes, true, error) &&
           add_objects(self, &row, row.objects - row.live_objects, row.bytes - row.live_bytes,
                       false, error);
}

// A cohort dies at one stroke, so it holds no more bytes than its fair share.
static void size_cohorts(expansion *self) {
    uint64_t share_bytes = self->objects > MAX_SINGLE_BIRTHS ? self->bytes / COHORT_COUNT : 0;
    for (size_t i = 0; i < self->batches.count; i++) {
        batch *next = &self->batches.items[i];
        uint64_t each_bytes = self->stream->catalog.shapes.items[next->shape].bytes;
        next->cohort_size = hs_clamp(share_bytes / each_bytes, 1, HS_MAX_COHORT_COUNT);
        next->interval =
            (uint64_t)(RUN_LENGTH / (double)hs_divide_up(next->left, next->cohort_size));
    }
    if (share_bytes)
        hs_notes_add(&self->stream->assumptions,
                     "All %s objects are streamed, in cohorts of up to %s that are born and die "
                     "together; --scale N thins them out instead.",
                     hs_count_label(self->objects).text, hs_size_label(share_bytes).text);
}

static void state_model(const expansion *self, bool uses_live_counts) {
    hs_notes *assumptions = &self->stream->assumptions;
    const char *when = self->model.survivors_accrue ? "born all through the run" : "born first";
    hs_notes_add(assumptions, "A profile has no order and no single sizes: the objects of a site "
                              "have their mean size, and the sites are mixed evenly.");
    if (uses_live_counts)
        hs_notes_add(assumptions,
                     "The objects that the profile counts as live, uncollected garbage included, "
                     "are %s and never die (--lifetimes born=first or born=evenly).",
                     when);
    else
        hs_notes_add(assumptions,
                     "%g%% of the objects are taken to be %s and never to die (--lifetimes "
                     "survivors=N%%).",
                     100 * self->model.survivor_share, when);
    if (self->survivors < self->objects)
        hs_lifetimes_state(&self->model, self->stream);
}

// Plays the batches of one kind, or all of them if survivors accrue.
static void play_batches(expansion *self, hs_population *population, bool survivors,
                         double seconds) {
    hs_agenda turns = {0};
    for (size_t i = 0; i < self->batches.count; i++) {
        const batch *next = &self->batches.items[i];
        if (next->left && (next->survives == survivors || self->model.survivors_accrue))
            hs_agenda_add(&turns, hs_random_below(&population->random, next->interval), i);
    }
    uint64_t next_reading_bytes = 0;
    for (hs_appointment turn; hs_builder_wants_more(&population->builder) &&
                              hs_agenda_take(&turns, UINT64_MAX, &turn);) {
        if (seconds > 0 && population->allocated_bytes >= next_reading_bytes) {
            double progress = (double)population->allocated_bytes / (double)self->bytes;
            hs_builder_clock(&population->builder, (uint64_t)(progress * seconds * 1e9));
            next_reading_bytes = population->allocated_bytes + self->bytes / CLOCK_READINGS;
        }
        batch *next = &self->batches.items[turn.value];
        uint64_t count = hs_min(next->left, next->cohort_size);
        hs_population_add(population, next->shape,
                          self->stream->catalog.shapes.items[next->shape].bytes, (uint32_t)count,
                          next->survives);
        if ((next->left -= count))
            hs_agenda_add(&turns, turn.due + next->interval, turn.value);
    }
    hs_agenda_free(&turns);
}

bool hs_profile_play(const hs_profile *profile, const hs_reading *reading, hs_error *error) {
    expansion self = {.stream = reading->stream};
    bool is_played = check_report(profile, reading, error) &&
                     hs_lifetimes_parse(reading->options->lifetimes, &self.model, error) &&
                     hs_profile_scale(reading, &self.scale, error);
    bool uses_live_counts = profile->counts_live && self.model.profile_has_say;
    for (size_t i = 0; is_played && i < profile->rows.count; i++)
        is_played = add_row(&self, profile->rows.items[i], uses_live_counts, error) ||
                    hs_fail_within(error, "%s", hs_input_name(reading->inputs[0]));
    if (is_played && self.objects >= hs_bit(HS_OBJECT_NUMBER_BITS))
        is_played = hs_fail(error, "%s: its %s objects pass the limit of 2^%d; add --scale N",
                            hs_input_name(reading->inputs[0]), hs_count_label(self.objects).text,
                            HS_OBJECT_NUMBER_BITS);
    if (is_played) {
        state_model(&self, uses_live_counts);
        size_cohorts(&self);
        self.stream->origin.basis = HS_BASIS_INFERRED;
        hs_population population = {.mean_bytes = self.model.mean_bytes};
        hs_builder_start(&population.builder, self.stream, reading->sink, error);
        play_batches(&self, &population, true, profile->seconds);
        play_batches(&self, &population, false, profile->seconds);
        if (profile->seconds > 0 && self.objects)
            hs_builder_clock(&population.builder, (uint64_t)(profile->seconds * 1e9));
        is_played = hs_population_finish(&population);
    }
    hs_array_free(&self.batches);
    return is_played;
}

void hs_profile_free(hs_profile *profile) {
    hs_array_free(&profile->rows);
}
