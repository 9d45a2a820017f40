// Seeded pseudo-random numbers (SplitMix64): the same sequence on every machine.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state; // Start it at the seed.
} hs_random;

static inline uint64_t hs_random_next(hs_random *random) {
    uint64_t value = random->state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

// From 0 to bound - 1.
static inline uint64_t hs_random_below(hs_random *random, uint64_t bound) {
    return hs_random_next(random) % bound;
}

// At least 0 and below 1.
static inline double hs_random_fraction(hs_random *random) {
    return (double)(hs_random_next(random) >> 11) * 0x1p-53;
}
