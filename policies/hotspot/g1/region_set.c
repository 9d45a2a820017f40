// Region sets as bitmaps.
#include "policies/hotspot/g1/region_set.h"

#include <stdlib.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"

enum { WORD_BITS = 64 };

void hs_g1_set_start(hs_g1_region_set *set, uint32_t limit, bool is_full) {
    *set = (hs_g1_region_set){.words = hs_alloc(limit / WORD_BITS + 1, sizeof *set->words),
                              .limit = limit,
                              .high = limit};
    for (uint32_t first = 0; is_full && first < limit; first += WORD_BITS)
        set->words[first / WORD_BITS] = hs_bits_below(limit - first);
}

void hs_g1_set_free(hs_g1_region_set *set) {
    free(set->words);
}

bool hs_g1_set_has(const hs_g1_region_set *set, uint32_t index) {
    return set->words[index / WORD_BITS] & hs_bit(index % WORD_BITS);
}

void hs_g1_set_put(hs_g1_region_set *set, uint32_t index, bool is_member) {
    if (!is_member) {
        set->words[index / WORD_BITS] &= ~hs_bit(index % WORD_BITS);
        return;
    }
    set->words[index / WORD_BITS] |= hs_bit(index % WORD_BITS);
    set->low = (uint32_t)hs_min(set->low, index);
    set->high = (uint32_t)hs_max(set->high, index + 1);
}

// The next bit that is set once its word is XORed with `flip`.
static uint32_t scan(const hs_g1_region_set *set, uint32_t from, uint32_t end, uint64_t flip) {
    for (; from < end; from += WORD_BITS - from % WORD_BITS) {
        uint64_t rest = (set->words[from / WORD_BITS] ^ flip) >> from % WORD_BITS;
        if (rest) {
            uint32_t found = from + hs_lowest_bit(rest);
            return found < end ? found : HS_G1_NO_REGION;
        }
    }
    return HS_G1_NO_REGION;
}

uint32_t hs_g1_set_next(const hs_g1_region_set *set, uint32_t from) {
    return scan(set, (uint32_t)hs_max(from, set->low), set->high, 0);
}

uint32_t hs_g1_set_next_absent(const hs_g1_region_set *set, uint32_t from) {
    return scan(set, from, set->limit, UINT64_MAX);
}

uint32_t hs_g1_set_lowest(hs_g1_region_set *set) {
    uint32_t lowest = hs_g1_set_next(set, 0);
    set->low = (uint32_t)hs_min(lowest, set->limit);
    return lowest;
}

uint32_t hs_g1_set_highest(hs_g1_region_set *set) {
    while (set->high > set->low) {
        uint32_t word = (set->high - 1) / WORD_BITS;
        if (set->words[word]) {
            set->high = word * WORD_BITS + hs_highest_bit(set->words[word]) + 1;
            return set->high - 1;
        }
        set->high = word * WORD_BITS;
    }
    return HS_G1_NO_REGION;
}

hs_g1_run hs_g1_set_next_run(const hs_g1_region_set *set, uint32_t from) {
    uint32_t first = hs_g1_set_next(set, from);
    if (first == HS_G1_NO_REGION)
        return (hs_g1_run){0};
    uint32_t end = (uint32_t)hs_min(hs_g1_set_next_absent(set, first), set->limit);
    return (hs_g1_run){first, end - first};
}

uint32_t hs_g1_set_first_fit(const hs_g1_region_set *set, uint32_t from, uint64_t count) {
    uint32_t first = hs_g1_set_next(set, from);
    while (first != HS_G1_NO_REGION && first + count <= set->limit) {
        uint32_t gap = scan(set, first, (uint32_t)(first + count), UINT64_MAX);
        if (gap == HS_G1_NO_REGION)
            return first;
        first = hs_g1_set_next(set, gap);
    }
    return HS_G1_NO_REGION;
}

uint32_t hs_g1_set_longest_run(const hs_g1_region_set *set) {
    uint32_t longest = 0;
    for (hs_g1_run run = hs_g1_set_next_run(set, 0); run.count;
         run = hs_g1_set_next_run(set, run.first + run.count))
        longest = (uint32_t)hs_max(longest, run.count);
    return longest;
}
