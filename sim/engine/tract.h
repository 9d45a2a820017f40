// Consecutive clumps of a roster, as a collection left them. Near the minimum heap little dies from
// one full collection to the next, which can then pass over most tracts without looking inside.
#pragma once

#include "sim/engine/census.h"
#include "sim/roster.h"

// A zeroed one is never intact.
typedef struct {
    size_t first, count; // Clumps.
    uint64_t bytes, object_count;
    uint64_t low_page, high_page; // Of the census.
    uint64_t block_number;        // In which it was pruned,
    hs_soft_rule rule;            // and how.
} hs_tract;

// Of clumps that have just been pruned by that rule.
hs_tract hs_tract_of(const hs_world *world, const hs_roster *roster, size_t first, size_t count,
                     hs_soft_rule rule);
// True only if pruning by this rule would drop nothing. The caller knows whether the clumps are
// still the same.
bool hs_tract_is_intact(const hs_world *world, const hs_tract *tract, hs_soft_rule rule);
