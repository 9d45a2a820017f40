// A set of region numbers, searched in address order.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HS_G1_NO_REGION UINT32_MAX

typedef struct {
    uint64_t *words;
    uint32_t limit;     // Every member is below it.
    uint32_t low, high; // Every member is at least `low` and below `high`.
} hs_g1_region_set;

typedef struct {
    uint32_t first, count;
} hs_g1_run;

void hs_g1_set_start(hs_g1_region_set *set, uint32_t limit, bool is_full);
void hs_g1_set_free(hs_g1_region_set *set);

bool hs_g1_set_has(const hs_g1_region_set *set, uint32_t index);
void hs_g1_set_put(hs_g1_region_set *set, uint32_t index, bool is_member);

// These give HS_G1_NO_REGION where there is none.
uint32_t hs_g1_set_next(const hs_g1_region_set *set, uint32_t from);
uint32_t hs_g1_set_next_absent(const hs_g1_region_set *set, uint32_t from);
uint32_t hs_g1_set_lowest(hs_g1_region_set *set);
uint32_t hs_g1_set_highest(hs_g1_region_set *set);
// The start of the lowest `count` adjacent members at or above `from`.
uint32_t hs_g1_set_first_fit(const hs_g1_region_set *set, uint32_t from, uint64_t count);

// The next stretch of adjacent members; of count 0 at the end.
hs_g1_run hs_g1_set_next_run(const hs_g1_region_set *set, uint32_t from);
uint32_t hs_g1_set_longest_run(const hs_g1_region_set *set);
