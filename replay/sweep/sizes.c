#include "replay/sweep/sizes.h"

#include <ctype.h>
#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"

enum { GEOMETRIC_SIZES = 20, MAX_MULTIPLE = 1000 };

typedef struct {
    const arguments *given;
    const char *small_and_bare; // A number that looks like the first half of 1,5g or 32..512m.
    bool has_unit;
} parser;

static double parse_amount(parser *self, char *text, bool *is_relative) {
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        text[--length] = '\0';
    int last = length ? (unsigned char)text[length - 1] : 0;
    *is_relative = last == 'x' || last == 'X';
    if (*is_relative)
        text[length - 1] = '\0';
    double multiple = 0;
    uint64_t bytes = 0;
    hs_error error;
    if (!(*is_relative ? hs_parse_real(text, &multiple, &error)
                       : hs_parse_size(text, &bytes, &error)))
        exit_bad_usage(self->given, "--heap: %s", error.message);
    if (multiple + (double)bytes == 0 || multiple > MAX_MULTIPLE)
        exit_bad_usage(self->given, "--heap: sizes and steps must be above 0, and at most %dx",
                       MAX_MULTIPLE);
    self->has_unit |= !isdigit(last);
    if (isdigit(last) && bytes < HS_KIB)
        self->small_and_bare = text;
    return multiple + (double)bytes;
}

static char *cut_at(char *text, const char *separator) {
    char *found = strstr(text, separator);
    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(separator);
}

static size_range parse_range(parser *self, char *text) {
    char *last = cut_at(text, ".."), *step = last ? cut_at(last, ":") : NULL;
    size_range range = {0};
    range.first = range.last = parse_amount(self, text, &range.is_relative);
    bool is_last_relative = range.is_relative, is_step_relative = range.is_relative;
    if (last)
        range.last = parse_amount(self, last, &is_last_relative);
    if (step)
        range.step = parse_amount(self, step, &is_step_relative);
    if (self->small_and_bare && self->has_unit)
        exit_bad_usage(self->given, "--heap: '%s' has no unit; write 32m..512m, 1.5g or 1x..6x",
                       self->small_and_bare);
    if (is_last_relative != range.is_relative || is_step_relative != range.is_relative)
        exit_bad_usage(self->given, "--heap: a range is all sizes or all multiples, not both");
    if (range.last < range.first)
        exit_bad_usage(self->given, "--heap: a range goes from small to large");
    return range;
}

static double count_of(const size_range *range) {
    if (range->last == range->first)
        return 1;
    return range->step > 0 ? floor((range->last - range->first) / range->step + 1e-9) + 1
                           : GEOMETRIC_SIZES;
}

size_plan size_plan_parse(const arguments *given, const char *text) {
    parser self = {.given = given};
    size_plan plan = {0};
    double count = 0;
    char *copy = hs_copy_string(text), *rest = copy;
    for (char *item; (item = strsep(&rest, ","));) {
        size_range range = parse_range(&self, item);
        hs_array_push(&plan.ranges, range);
        plan.has_relative |= range.is_relative;
        count += count_of(&range);
    }
    free(copy);
    if (count > MAX_SWEEP_POINTS)
        exit_bad_usage(given, "--heap: that is %.0f sizes, and the limit is %d; take a larger step",
                       count, MAX_SWEEP_POINTS);
    return plan;
}

static double amount_at(const size_range *range, size_t index) {
    if (range->step > 0)
        return range->first + (double)index * range->step;
    if (index + 1 == GEOMETRIC_SIZES)
        return range->last;
    return range->first * pow(range->last / range->first, (double)index / (GEOMETRIC_SIZES - 1));
}

size_list size_plan_expand(const size_plan *plan, uint64_t peak_bytes, uint64_t own_step_bytes,
                           uint64_t shared_step_bytes) {
    size_list sizes = {0};
    for (size_t i = 0; i < plan->ranges.count; i++) {
        const size_range *range = &plan->ranges.items[i];
        for (size_t index = 0; index < (size_t)count_of(range); index++) {
            double amount = amount_at(range, index);
            uint64_t bytes = (uint64_t)amount;
            if (range->is_relative)
                bytes = hs_round_up(hs_max((uint64_t)ceil(amount * (double)peak_bytes), 1),
                                    own_step_bytes);
            else if (range->step == 0 && index > 0)
                bytes = hs_min(hs_round_up(bytes, shared_step_bytes), (uint64_t)range->last);
            hs_array_push(&sizes, bytes);
        }
    }
    hs_array_sort(&sizes, hs_ascending);
    size_t kept = 0;
    for (size_t i = 0; i < sizes.count; i++)
        if (!kept || sizes.items[i] != sizes.items[kept - 1])
            sizes.items[kept++] = sizes.items[i];
    sizes.count = kept;
    return sizes;
}
