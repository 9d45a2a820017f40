#include "traces/profiles/lifetimes.h"

#include <math.h>
#include <strings.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"

// None of these figures is measured: they are round numbers either side of a young generation.
static const struct {
    const char *name;
    hs_lifetimes model;
} PRESETS[] = {
    {"typical", {HS_MIB, 0, true, false}},
    {"shortest", {0, 0, true, false}},
    {"longest", {16 * HS_MIB, 0.1, true, false}},
};

static bool parse_share(char *text, double *share, hs_error *error) {
    size_t length = strlen(text);
    if (!length || text[length - 1] != '%')
        return hs_fail(error, "give the survivors with a percent sign, as in survivors=2%%");
    text[length - 1] = '\0';
    if (!hs_parse_real(text, share, error))
        return false;
    *share /= 100;
    return *share <= 1 || hs_fail(error, "at most 100%% can survive");
}

static bool apply_word(char *word, hs_lifetimes *model, hs_error *error) {
    char *value = word;
    strsep(&value, "=");
    for (size_t i = 0; !value && i < HS_LENGTH(PRESETS); i++) {
        if (strcasecmp(word, PRESETS[i].name) == 0) {
            *model = PRESETS[i].model;
            return true;
        }
    }
    if (value && strcasecmp(word, "mean") == 0)
        return hs_parse_size(value, &model->mean_bytes, error);
    if (value && strcasecmp(word, "survivors") == 0) {
        model->profile_has_say = false;
        return parse_share(value, &model->survivor_share, error);
    }
    if (value && strcasecmp(word, "born") == 0) {
        model->survivors_accrue = strcasecmp(value, "evenly") == 0;
        if (model->survivors_accrue || strcasecmp(value, "first") == 0)
            return true;
    }
    return hs_fail(error,
                   "for a profile it takes shortest, typical or longest, or settings such as "
                   "mean=4m:survivors=2%%:born=evenly (or born=first)");
}

bool hs_lifetimes_parse(const char *text, hs_lifetimes *model, hs_error *error) {
    *model = PRESETS[0].model;
    if (!text)
        return true;
    char *words = hs_copy_string(text), *rest = words;
    bool is_parsed = true;
    for (char *word; is_parsed && (word = strsep(&rest, ":"));)
        is_parsed = apply_word(word, model, error);
    free(words);
    return is_parsed || hs_fail_within(error, "--lifetimes %.100s", text);
}

void hs_lifetimes_state(const hs_lifetimes *model, hs_stream *stream) {
    if (model->mean_bytes)
        hs_notes_add(
            &stream->assumptions,
            "Other objects die at random, after a mean of %s of allocation, and by the end "
            "at the latest (--lifetimes mean=SIZE).",
            hs_size_label(model->mean_bytes).text);
    else
        hs_notes_add(&stream->assumptions, "Other objects die at once (--lifetimes mean=SIZE).");
}

// An entry's value is the object's number, and above it the size of its cohort.
static void bury_until(hs_population *population, uint64_t now) {
    for (hs_appointment death; hs_agenda_take(&population->deaths, now, &death);) {
        uint64_t object = death.value & hs_bits_below(HS_OBJECT_NUMBER_BITS);
        uint64_t count = death.value >> HS_OBJECT_NUMBER_BITS;
        if (count > 1)
            hs_builder_deaths(&population->builder, HS_DEATH_COHORT, object, count);
        else
            hs_builder_death(&population->builder, object);
    }
}

void hs_population_add(hs_population *population, uint32_t shape, uint64_t each_bytes,
                       uint32_t count, bool survives) {
    uint64_t object = count > 1 ? hs_builder_cohort(&population->builder, shape, count)
                                : hs_builder_birth(&population->builder, shape);
    population->allocated_bytes += each_bytes * count;
    if (!survives) {
        double lifetime =
            -log(1 - hs_random_fraction(&population->random)) * (double)population->mean_bytes;
        hs_agenda_add(&population->deaths, population->allocated_bytes + (uint64_t)lifetime,
                      object | (uint64_t)count << HS_OBJECT_NUMBER_BITS);
    }
    bury_until(population, population->allocated_bytes);
}

bool hs_population_finish(hs_population *population) {
    bury_until(population, UINT64_MAX);
    hs_agenda_free(&population->deaths);
    return hs_builder_finish(&population->builder);
}

void hs_population_abandon(hs_population *population) {
    hs_agenda_free(&population->deaths);
    hs_builder_abandon(&population->builder);
}
