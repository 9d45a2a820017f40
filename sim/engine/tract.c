#include "sim/engine/tract.h"

#include "sim/engine/world.h"

hs_tract hs_tract_of(const hs_world *world, const hs_roster *roster, size_t first, size_t count,
                     hs_soft_rule rule) {
    hs_tract tract = {.first = first,
                      .count = count,
                      .low_page = UINT64_MAX,
                      .block_number = world->census->block_number,
                      .rule = rule};
    for (size_t i = first; i < first + count; i++) {
        const hs_clump *clump = &roster->clumps.items[i];
        bool is_cohort = clump->kind == HS_CLUMP_COHORT;
        uint64_t page = hs_census_page_index(clump->group, is_cohort);
        tract.bytes += clump->bytes;
        tract.object_count += is_cohort ? hs_clump_count(clump) : hs_bit_count(clump->members);
        tract.low_page = hs_min(tract.low_page, page);
        tract.high_page = hs_max(tract.high_page, page);
    }
    return tract;
}

bool hs_tract_is_intact(const hs_world *world, const hs_tract *tract, hs_soft_rule rule) {
    const hs_census *census = world->census;
    bool clears_more = rule == HS_CLEAR_SOFT && tract->rule == HS_KEEP_SOFT && census->has_soft;
    // Scattered clumps are quicker to prune than their pages are to ask about.
    bool is_scattered = tract->high_page - tract->low_page >= 4 * tract->count;
    if (!hs_world_takes_shortcuts(world) || clears_more || is_scattered)
        return false;
    for (uint64_t page = tract->low_page; page <= tract->high_page; page++)
        if (census->last_loss[page % HS_WATCHED_PAGES] >= tract->block_number)
            return false;
    return true;
}
