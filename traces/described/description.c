#include "traces/described/description.h"

#include <math.h>
#include <strings.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"
#include "sim/event.h"
#include "sim/layout.h"
#include "traces/described/settings.h"

enum { MAX_STEPS = 1000 };

// Keeps nanoseconds well inside 64 bits.
static const double MAX_SECONDS = 1e9;

static const char *const STEP_NAMES[HS_STEP_KIND_COUNT] = {
    "keep", "leak", "churn", "cache", "free", "wait", "gc", "background", "foreground",
};

typedef struct {
    hs_description *description;
    bool phase_has_ended;
    uint32_t given_settings; // Of the last step.
} parser;

static bool add_step(parser *self, const char *word, hs_error *error) {
    hs_step_kind kind = 0;
    while (kind < HS_STEP_KIND_COUNT && strcasecmp(word, STEP_NAMES[kind]) != 0)
        kind++;
    if (kind == HS_STEP_KIND_COUNT)
        return hs_fail(error,
                       "'%.100s' is neither a setting (key=value) nor one of keep, leak, churn, "
                       "cache, free, wait, gc, background, foreground, and, then",
                       word);
    if (self->description->steps.count == MAX_STEPS)
        return hs_fail(error, "more than %d steps, which is the limit", MAX_STEPS);
    hs_step step = {.kind = kind, .name = STEP_NAMES[kind], .type = "byte[]", .thread = "main"};
    step.every = 1;
    step.starts_phase = self->phase_has_ended || !hs_step_allocates(&step);
    if (kind == HS_STEP_FREE)
        step.name = NULL;
    hs_array_push(&self->description->steps, step);
    self->phase_has_ended = !hs_step_allocates(&step);
    self->given_settings = 0;
    return true;
}

static bool take_word(parser *self, char *word, hs_error *error) {
    hs_description *description = self->description;
    char *equals = strchr(word, '=');
    if (strcasecmp(word, "then") == 0)
        self->phase_has_ended = true;
    if (strcasecmp(word, "then") == 0 || strcasecmp(word, "and") == 0)
        return true;
    if (!equals)
        return add_step(self, word, error);
    hs_step *step = description->steps.count ? hs_array_last(&description->steps) : NULL;
    if (!step || (self->phase_has_ended && hs_step_allocates(step)))
        return hs_fail(error, "%.100s must follow a step, such as keep or churn", word);
    *equals = '\0';
    uint32_t value = hs_names_intern(&description->strings, equals + 1);
    return hs_step_set(step, word, description->strings.names.items[value], &self->given_settings,
                       error) ||
           hs_fail_within(error, "%s %.100s=%.100s", STEP_NAMES[step->kind], word, equals + 1);
}

static bool take_words(hs_description *description, hs_error *error) {
    parser self = {description, .phase_has_ended = true};
    char *words = hs_copy_string(hs_text_string(&description->text)), *rest = words;
    bool is_taken = true;
    for (char *word; is_taken && (word = strsep(&rest, " \t\r\n:"));)
        is_taken = !*word || take_word(&self, word, error);
    free(words);
    return is_taken;
}

size_t hs_phase_end(const hs_description *description, size_t first) {
    size_t end = first + 1;
    while (end < description->steps.count && !description->steps.items[end].starts_phase)
        end++;
    return end;
}

// The steps of a phase run side by side, so one duration holds for all of them.
static bool share_duration(hs_step *first, hs_step *end, hs_error *error) {
    double seconds = 0;
    for (hs_step *step = first; step < end; step++) {
        double implied =
            step->bytes_per_second != 0 ? (double)step->total_bytes / step->bytes_per_second : 0;
        const double claims[] = {step->seconds, implied};
        for (size_t i = 0; i < HS_LENGTH(claims); i++) {
            if (claims[i] != 0 && seconds != 0 && fabs(claims[i] - seconds) > 1e-9 * seconds)
                return hs_fail(error,
                               "one phase cannot last both %s and %s; put 'then' between steps "
                               "that follow each other",
                               hs_duration_label(seconds).text, hs_duration_label(claims[i]).text);
            seconds = fmax(seconds, claims[i]);
        }
    }
    for (hs_step *step = first; step < end; step++)
        step->seconds = seconds;
    return true;
}

static bool settle_amount(hs_step *step, hs_error *error) {
    if (step->count && (step->total_bytes || step->bytes_per_second != 0))
        return hs_fail(error, "count= goes with neither total= nor rate=; to pace it, add for=");
    if (step->bytes_per_second != 0 && step->seconds == 0)
        return hs_fail(error, "a rate needs a duration, such as for=10min, or a total");
    if (step->bytes_per_second * step->seconds > 0x1p60)
        return hs_fail(error, "that is more than 1 EiB, which is the limit");
    if (step->bytes_per_second != 0 && !step->total_bytes)
        step->total_bytes = hs_max(1, (uint64_t)llround(step->bytes_per_second * step->seconds));
    if (step->count || step->total_bytes)
        return true;
    return hs_fail(error, "say how much: count=200, total=1g, or rate=10m/s for=1min");
}

static bool check_allocating_step(hs_step *step, hs_error *error) {
    bool is_array = hs_type_named(step->type).is_array;
    if (!step->sizes.count)
        return hs_fail(error, "say how large its objects are: size=4m, or length=1000 for arrays");
    if (step->sizes_are_lengths && !is_array)
        return hs_fail(error, "%.100s is no array, so it has no length; use size=", step->type);
    if (step->kind == HS_STEP_CACHE && !step->budget_bytes)
        return hs_fail(error, "say how much it may hold: budget=16m");
    if (step->skew != 0 && !step->keys)
        return hs_fail(error, "skew= needs a number of keys: keys=1000");
    if (!settle_amount(step, error))
        return false;
    if (step->lifetime.is_time && step->seconds == 0)
        return hs_fail(error, "a lifetime in seconds needs a phase that takes time: add for=1min");
    return true;
}

static bool check_step(const hs_description *description, hs_step *step, hs_error *error) {
    if (hs_step_allocates(step))
        return check_allocating_step(step, error);
    if (step->kind == HS_STEP_WAIT && step->seconds == 0)
        return hs_fail(error, "say how long: for=10s");
    if (step->kind != HS_STEP_FREE)
        return true;
    for (const hs_step *earlier = description->steps.items; earlier < step; earlier++)
        if (earlier->kind <= HS_STEP_LEAK && step->name && strcmp(earlier->name, step->name) == 0)
            return true;
    return hs_fail(error, "name an earlier keep or leak: keep name=buffers ... free name=buffers");
}

// Close enough to refuse at once what would pass a limit only after hours.
static double mean_bytes(const hs_step *step) {
    double sum = 0, weights = 0;
    for (size_t i = 0; i < step->sizes.count; i++) {
        hs_size_range range = step->sizes.items[i];
        double low = (double)range.low, high = (double)range.high;
        bool is_logarithmic = step->sizes_are_logarithmic && low > 0 && high > low;
        sum += range.weight * (is_logarithmic ? (high - low) / log(high / low) : (low + high) / 2);
        weights += range.weight;
    }
    if (!step->sizes_are_lengths)
        return sum / weights;
    return (double)hs_layout_array_bytes(&hs_default_layout, hs_type_named(step->type).element,
                                         (uint64_t)(sum / weights));
}

static bool check_totals(const hs_description *description, hs_error *error) {
    double objects = 0, bytes = 0, seconds = 0;
    for (size_t i = 0; i < description->steps.count; i++) {
        const hs_step *step = &description->steps.items[i];
        seconds += step->starts_phase ? step->seconds : 0;
        if (hs_step_allocates(step)) {
            objects += (double)step->count + (double)step->total_bytes / mean_bytes(step);
            bytes += (double)step->count * mean_bytes(step) + (double)step->total_bytes;
        }
    }
    if (objects >= (double)hs_bit(HS_OBJECT_NUMBER_BITS))
        return hs_fail(error, "that is about %.3g objects, and the limit is 2^%d", objects,
                       HS_OBJECT_NUMBER_BITS);
    if (bytes > 0x1p60)
        return hs_fail(error, "that is more than 1 EiB, which is the limit");
    return seconds <= MAX_SECONDS || hs_fail(error, "that lasts over 30 years, which is the limit");
}

bool hs_description_parse(char *const *words, hs_description *description, hs_error *error) {
    for (size_t i = 0; words[i]; i++)
        hs_text_printf(&description->text, "%s%s", i ? " " : "", words[i]);
    if (!take_words(description, error))
        return false;
    hs_step *steps = description->steps.items;
    if (!description->steps.count)
        return hs_fail(error, "describe a workload, such as: keep count=200 size=4m");
    for (size_t i = 0; i < description->steps.count; i++) {
        if (steps[i].starts_phase &&
            !share_duration(&steps[i], &steps[hs_phase_end(description, i)], error))
            return false;
        if (!check_step(description, &steps[i], error))
            return hs_fail_within(error, "step %zu (%s)", i + 1, STEP_NAMES[steps[i].kind]);
    }
    return check_totals(description, error);
}

void hs_description_free(hs_description *description) {
    for (size_t i = 0; i < description->steps.count; i++)
        hs_array_free(&description->steps.items[i].sizes);
    hs_array_free(&description->steps);
    hs_array_free(&description->text);
    hs_names_free(&description->strings);
}
