// Small integer helpers for byte counts and bit masks.
#pragma once

#include <stdint.h>

#define HS_KIB UINT64_C(1024)
#define HS_MIB (1024 * HS_KIB)
#define HS_GIB (1024 * HS_MIB)

static inline uint64_t hs_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t hs_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t hs_clamp(uint64_t value, uint64_t low, uint64_t high) {
    return hs_max(low, hs_min(value, high));
}

// a - b, or 0 when b is larger.
static inline uint64_t hs_minus(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

static inline uint64_t hs_divide_up(uint64_t value, uint64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline uint64_t hs_round_up(uint64_t value, uint64_t multiple) {
    return hs_divide_up(value, multiple) * multiple;
}

static inline uint64_t hs_round_down(uint64_t value, uint64_t multiple) {
    return value / multiple * multiple;
}

static inline double hs_percent(uint64_t part, uint64_t whole) {
    return whole ? 100 * (double)part / (double)whole : 0;
}

// For qsort comparators.
static inline int hs_order(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static inline int hs_ascending(const void *a, const void *b) {
    return hs_order(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline unsigned hs_bit_count(uint64_t mask) {
    return (unsigned)__builtin_popcountll(mask);
}

// The mask must not be 0.
static inline unsigned hs_lowest_bit(uint64_t mask) {
    return (unsigned)__builtin_ctzll(mask);
}

// The mask must not be 0.
static inline unsigned hs_highest_bit(uint64_t mask) {
    return 63 - (unsigned)__builtin_clzll(mask);
}

static inline uint64_t hs_bit(uint64_t index) {
    return UINT64_C(1) << index;
}

// The lowest `count` bits, for a count from 0 to 64.
static inline uint64_t hs_bits_below(uint64_t count) {
    return count >= 64 ? UINT64_MAX : hs_bit(count) - 1;
}
