#include "sim/analysis/pauses.h"

#include <math.h>

#define SHORTEST_SECONDS 1e-5
#define LONGEST_SECONDS 1e6
#define BINS_PER_E_FOLD 100

hs_pause_totals hs_no_pauses(void) {
    return (hs_pause_totals){0, 0, NAN, NAN, NAN, NAN, NAN};
}

void hs_pause_totals_rank(hs_pause_totals *totals, uint64_t shorter, double seconds) {
    totals->longest_seconds = seconds;
    if (100 * shorter < 50 * totals->count)
        totals->median_seconds = seconds;
    if (100 * shorter < 90 * totals->count)
        totals->p90_seconds = seconds;
    if (100 * shorter < 99 * totals->count)
        totals->p99_seconds = seconds;
    if (400 * shorter < 399 * totals->count)
        totals->p99_75_seconds = seconds;
}

void hs_pause_totals_scale_tail(hs_pause_totals *totals, double scale) {
    double most_seconds = fmax(totals->total_seconds, totals->longest_seconds);
    if (totals->longest_seconds * scale > most_seconds)
        scale = most_seconds / totals->longest_seconds;
    totals->p99_seconds *= scale;
    totals->p99_75_seconds *= scale;
    totals->longest_seconds *= scale;
}

void hs_pause_bins_add(hs_pause_bins *bins, double seconds) {
    double bounded = fmin(fmax(seconds, SHORTEST_SECONDS), LONGEST_SECONDS);
    size_t index = (size_t)(BINS_PER_E_FOLD * log(bounded / SHORTEST_SECONDS));
    hs_array_extend(bins, index + 1);
    bins->items[index].count++;
    bins->items[index].longest_seconds = fmax(bins->items[index].longest_seconds, seconds);
}

void hs_pause_bins_rank(const hs_pause_bins *bins, hs_pause_totals *totals) {
    uint64_t shorter = 0;
    for (size_t i = 0; i < bins->count; shorter += bins->items[i++].count)
        if (bins->items[i].count)
            hs_pause_totals_rank(totals, shorter, bins->items[i].longest_seconds);
}
