// HotSpot's running averages (AdaptiveWeightedAverage and its padded kinds). They are kept in
// 32-bit floats as in the VM, since a comparison with them decides which collection runs.
#pragma once

#include <math.h>

#include "sim/base/arithmetic.h"

// Set `weight_percent` and zero the rest.
typedef struct {
    uint32_t weight_percent; // Of a new sample. Early ones weigh more: sample n at least 100 / n.
    uint32_t samples;
    float mean, deviation, last;
} hs_average;

static inline void hs_average_forget(hs_average *average) {
    *average = (hs_average){.weight_percent = average->weight_percent};
}

static inline float hs_average_blend(const hs_average *average, float old, float value) {
    float weight = (float)hs_max(average->weight_percent, 100 / average->samples);
    return (100.0F - weight) * old / 100.0F + weight * value / 100.0F;
}

// Leaves the deviation alone.
static inline void hs_average_add_to_mean(hs_average *average, float value) {
    average->samples += average->samples < UINT32_MAX;
    average->mean = hs_average_blend(average, average->mean, value);
    average->last = value;
}

static inline void hs_average_add(hs_average *average, float value) {
    hs_average_add_to_mean(average, value);
    average->deviation =
        hs_average_blend(average, average->deviation, fabsf(value - average->mean));
}

// For promoted bytes, where a run of zeros must not widen the padding.
static inline void hs_average_add_promotion(hs_average *average, uint64_t bytes) {
    if (bytes)
        hs_average_add(average, (float)bytes);
    else
        hs_average_add_to_mean(average, 0);
}

// The mean plus three deviations (PromotedPadding, SurvivorPadding).
static inline uint64_t hs_average_padded(const hs_average *average) {
    return (uint64_t)(average->mean + 3 * average->deviation);
}
