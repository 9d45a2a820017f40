// The heap sizes of a sweep, as typed: 32m,48m or 32m..512m[:16m] or 1x..6x[:0.5x].
#pragma once

#include "replay/cli/command.h"

enum { MAX_SWEEP_POINTS = 4096 };

typedef struct {
    double first, last, step; // Bytes, or multiples of peak live. A step of 0 is geometric.
    bool is_relative;
} size_range;

typedef struct {
    HS_ARRAY(size_range) ranges;
    bool has_relative;
} size_plan;

typedef HS_ARRAY(uint64_t) size_list;

// Exits on a mistake.
size_plan size_plan_parse(const arguments *given, const char *text);

// Ascending, without repeats. Sizes that the user did not spell out are rounded to a step: the
// policy's own for multiples, and otherwise one that all policies share.
size_list size_plan_expand(const size_plan *plan, uint64_t peak_bytes, uint64_t own_step_bytes,
                           uint64_t shared_step_bytes);
