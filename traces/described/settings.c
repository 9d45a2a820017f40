#include "traces/described/settings.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"

enum { MAX_SIZE_RANGES = 64 };

typedef bool number_parser(const char *text, uint64_t *value, hs_error *error);

// 2500, 2.5k, 1m, 1g, 1e9: decimal, unlike sizes.
static bool parse_quantity(const char *text, uint64_t *count, hs_error *error) {
    static const char SUFFIXES[] = "kmg";
    char *rest;
    double value = strtod(text, &rest);
    const char *suffix = *rest ? strchr(SUFFIXES, tolower((unsigned char)*rest)) : NULL;
    if (suffix) {
        value *= pow(1000, (double)(suffix - SUFFIXES + 1));
        rest++;
    }
    bool has_bare_point = !suffix && strchr(text, '.') && !strpbrk(text, "eE");
    if (!isdigit((unsigned char)*text) || *rest || has_bare_point || value < 1 || value > 0x1p53 ||
        fabs(value - round(value)) > 1e-4)
        return hs_fail(error, "give a whole number of 1 or more, such as 2500, 10k or 1e9");
    *count = (uint64_t)llround(value);
    return true;
}

static bool parse_nanoseconds(const char *text, uint64_t *nanoseconds, hs_error *error) {
    double seconds;
    if (!hs_parse_duration(text, &seconds, error))
        return false;
    *nanoseconds = (uint64_t)llround(fmin(seconds, 2e9) * 1e9);
    return true;
}

static bool parse_positive_size(const char *text, uint64_t *bytes, hs_error *error) {
    return hs_parse_size(text, bytes, error) && (*bytes || hs_fail(error, "it must be above 0"));
}

// VALUE or LOW..HIGH.
static bool parse_range(const char *text, number_parser *parse, uint64_t *low, uint64_t *high,
                        hs_error *error) {
    const char *dots = strstr(text, "..");
    char *first = hs_copy_substring(text, dots ? (size_t)(dots - text) : strlen(text));
    bool is_parsed = parse(first, low, error) && parse(dots ? dots + 2 : text, high, error);
    free(first);
    return is_parsed && (*low <= *high || hs_fail(error, "put the smaller end of a range first"));
}

// RANGE[@WEIGHT]
static bool add_size_range(hs_step *step, char *text, hs_error *error) {
    hs_size_range range = {.weight = 1};
    char *weight = strchr(text, '@');
    if (weight) {
        *weight++ = '\0';
        if (*weight && weight[strlen(weight) - 1] == '%')
            weight[strlen(weight) - 1] = '\0';
        if (!hs_parse_real(weight, &range.weight, error))
            return false;
    }
    if (!parse_range(text, step->sizes_are_lengths ? hs_parse_size : parse_positive_size,
                     &range.low, &range.high, error))
        return false;
    if (range.weight == 0)
        return hs_fail(error, "a weight must be above 0");
    if (range.high > HS_MAX_OBJECT_BYTES)
        return hs_fail(error, "an object is larger than the limit of 1 TiB");
    if (step->sizes.count == MAX_SIZE_RANGES)
        return hs_fail(error, "more than %d sizes, which is the limit", MAX_SIZE_RANGES);
    hs_array_push(&step->sizes, range);
    return true;
}

static bool set_size(hs_step *step, const char *value, hs_error *error) {
    char *choices = hs_copy_string(value), *rest = choices;
    bool is_set = true;
    for (char *choice; is_set && (choice = strsep(&rest, "/"));)
        is_set = add_size_range(step, choice, error);
    free(choices);
    return is_set;
}

static bool set_length(hs_step *step, const char *value, hs_error *error) {
    step->sizes_are_lengths = true;
    return set_size(step, value, error);
}

static bool parse_either(const char *value, const char *yes, const char *no, bool *is_yes,
                         hs_error *error) {
    *is_yes = strcasecmp(value, yes) == 0;
    return *is_yes || strcasecmp(value, no) == 0 || hs_fail(error, "say %s or %s", yes, no);
}

static bool set_spread(hs_step *step, const char *value, hs_error *error) {
    return parse_either(value, "log", "even", &step->sizes_are_logarithmic, error);
}

static bool set_external(hs_step *step, const char *value, hs_error *error) {
    return parse_either(value, "yes", "no", &step->is_external, error);
}

static bool set_soft(hs_step *step, const char *value, hs_error *error) {
    return parse_either(value, "yes", "no", &step->is_soft, error);
}

static bool set_count(hs_step *step, const char *value, hs_error *error) {
    return parse_quantity(value, &step->count, error);
}

static bool set_total(hs_step *step, const char *value, hs_error *error) {
    return parse_positive_size(value, &step->total_bytes, error);
}

static bool set_rate(hs_step *step, const char *value, hs_error *error) {
    const char *slash = strchr(value, '/');
    if (!slash || !slash[1])
        return hs_fail(error, "write a rate as 10m/s, 512k/min or 1g/h");
    char *amount = hs_copy_substring(value, (size_t)(slash - value));
    hs_text period = {0};
    hs_text_printf(&period, "%s%s", isalpha((unsigned char)slash[1]) ? "1" : "", slash + 1);
    uint64_t bytes = 0;
    double seconds = 0;
    bool is_parsed = parse_positive_size(amount, &bytes, error) &&
                     hs_parse_duration(period.items, &seconds, error) &&
                     (seconds > 0 || hs_fail(error, "its period must be above 0"));
    free(amount);
    hs_array_free(&period);
    if (is_parsed)
        step->bytes_per_second = (double)bytes / seconds;
    return is_parsed;
}

static bool set_for(hs_step *step, const char *value, hs_error *error) {
    return hs_parse_duration(value, &step->seconds, error);
}

// 10m is a size here, as it is in -Xmx10m. Ten minutes are 10min.
static bool set_lifetime(hs_step *step, const char *value, hs_error *error) {
    hs_lifetime *lifetime = &step->lifetime;
    lifetime->is_time = strpbrk(value, "sShHdDnN") != NULL;
    return parse_range(value, lifetime->is_time ? parse_nanoseconds : hs_parse_size, &lifetime->low,
                       &lifetime->high, error);
}

static bool set_mean_lifetime(hs_step *step, const char *value, hs_error *error) {
    step->lifetime.is_exponential = true;
    return strstr(value, "..") ? hs_fail(error, "a mean is one value; lifetime= takes a range")
                               : set_lifetime(step, value, error);
}

static bool set_budget(hs_step *step, const char *value, hs_error *error) {
    return parse_positive_size(value, &step->budget_bytes, error);
}

static bool set_keys(hs_step *step, const char *value, hs_error *error) {
    return parse_quantity(value, &step->keys, error);
}

static bool set_skew(hs_step *step, const char *value, hs_error *error) {
    return hs_parse_real(value, &step->skew, error);
}

static bool set_every(hs_step *step, const char *value, hs_error *error) {
    return parse_quantity(value, &step->every, error);
}

static bool set_word(const char **word, const char *value, hs_error *error) {
    *word = value;
    return *value || hs_fail(error, "it needs a value");
}

static bool set_name(hs_step *step, const char *value, hs_error *error) {
    return set_word(&step->name, value, error);
}

static bool set_type(hs_step *step, const char *value, hs_error *error) {
    return set_word(&step->type, value, error);
}

static bool set_thread(hs_step *step, const char *value, hs_error *error) {
    return set_word(&step->thread, value, error);
}

enum {
    CHURN = 1 << HS_STEP_CHURN,
    CACHE = 1 << HS_STEP_CACHE,
    FREE = 1 << HS_STEP_FREE,
    WAIT = 1 << HS_STEP_WAIT,
    ALLOCATING = FREE - 1,
};

static const struct {
    const char *key;
    bool (*set)(hs_step *step, const char *value, hs_error *error);
    unsigned steps;
    bool replaces_previous; // It is another way to say what the row above says.
} SETTINGS[] = {
    {"count", set_count, ALLOCATING, false},
    {"total", set_total, ALLOCATING, false},
    {"rate", set_rate, ALLOCATING, false},
    {"for", set_for, ALLOCATING | WAIT, false},
    {"size", set_size, ALLOCATING, false},
    {"length", set_length, ALLOCATING, true},
    {"spread", set_spread, ALLOCATING, false},
    {"lifetime", set_lifetime, CHURN, false},
    {"mean-lifetime", set_mean_lifetime, CHURN, true},
    {"budget", set_budget, CACHE, false},
    {"keys", set_keys, CACHE, false},
    {"skew", set_skew, CACHE, false},
    {"type", set_type, ALLOCATING, false},
    {"name", set_name, ALLOCATING | FREE, false},
    {"thread", set_thread, ALLOCATING, false},
    {"external", set_external, ALLOCATING, false},
    {"soft", set_soft, ALLOCATING, false},
    {"every", set_every, FREE, false},
};

static bool fail_listing_keys(const hs_step *step, hs_error *error) {
    hs_text keys = {0};
    for (size_t i = 0; i < HS_LENGTH(SETTINGS); i++)
        if (SETTINGS[i].steps & hs_bit(step->kind))
            hs_text_printf(&keys, "%s%s", keys.count ? ", " : "", SETTINGS[i].key);
    hs_fail(error, "this step takes %s", keys.count ? keys.items : "no settings");
    hs_array_free(&keys);
    return false;
}

bool hs_step_set(hs_step *step, const char *key, const char *value, uint32_t *given,
                 hs_error *error) {
    for (size_t i = 0; i < HS_LENGTH(SETTINGS); i++) {
        if (strcasecmp(key, SETTINGS[i].key) != 0 || !(SETTINGS[i].steps & hs_bit(step->kind)))
            continue;
        size_t meaning = i - SETTINGS[i].replaces_previous;
        if (*given & hs_bit(meaning))
            return hs_fail(error, "the step has its %s already", SETTINGS[meaning].key);
        *given |= (uint32_t)hs_bit(meaning);
        return SETTINGS[i].set(step, value, error);
    }
    return fail_listing_keys(step, error);
}
