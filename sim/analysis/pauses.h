// How long pauses are, in a log or a replay. Unknown figures are NAN.
#pragma once

#include <stdint.h>

#include "sim/base/array.h"

typedef struct {
    uint64_t count;
    double total_seconds;
    double median_seconds, p90_seconds, p99_seconds, longest_seconds; // By nearest rank.
    double p99_75_seconds; // What the p99 would be if long pauses came four times as often.
} hs_pause_totals;

hs_pause_totals hs_no_pauses(void);
// Once `count` is final, call this in ascending order. `shorter` pauses came before.
void hs_pause_totals_rank(hs_pause_totals *totals, uint64_t shorter, double seconds);
// Lengthens the p99 and the longest pause, which still cannot pass the total.
void hs_pause_totals_scale_tail(hs_pause_totals *totals, double scale);

// Any number of pauses in fixed memory: those within 1% of each other count as the longest of them.
typedef struct {
    uint64_t count;
    double longest_seconds;
} hs_pause_bin;

// Zero it, and release it with hs_array_free.
typedef HS_ARRAY(hs_pause_bin) hs_pause_bins;

void hs_pause_bins_add(hs_pause_bins *bins, double seconds);
void hs_pause_bins_rank(const hs_pause_bins *bins, hs_pause_totals *totals);
