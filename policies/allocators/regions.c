#include "policies/allocators/regions.h"

#include "policies/allocators/extents.h"
#include "sim/base/arithmetic.h"

uint64_t hs_regions_available(const hs_regions *space) {
    return hs_minus(space->row.unit_count / 2, space->row.taken_count);
}

static uint64_t open_run(hs_regions *space, uint64_t index, uint64_t run_length) {
    if (index != HS_NO_FIT) {
        hs_array_extend(&space->regions, index + 1);
        hs_region_at(space, index)->run_length = run_length;
    }
    return index;
}

uint64_t hs_regions_take_for_evacuation(hs_regions *space, uint64_t run_length) {
    return open_run(space, hs_first_fit_take(&space->row, run_length), run_length);
}

uint64_t hs_regions_take(hs_regions *space, uint64_t run_length) {
    if (run_length > hs_regions_available(space))
        return HS_NO_FIT;
    return hs_regions_take_for_evacuation(space, run_length);
}

uint64_t hs_regions_take_at(hs_regions *space, uint64_t index, uint64_t run_length) {
    if (run_length > hs_regions_available(space) ||
        !hs_first_fit_take_at(&space->row, index, run_length))
        return HS_NO_FIT;
    return open_run(space, index, run_length);
}

void hs_regions_release(hs_regions *space, uint64_t index) {
    hs_region *region = hs_region_at(space, index);
    hs_first_fit_give_back(&space->row, index, region->run_length);
    space->top_bytes -= region->top_bytes;
    hs_roster_clear(&region->roster);
    *region = (hs_region){.roster = region->roster};
}

static void raise_top(hs_regions *space, hs_region *region, uint64_t bytes, uint64_t objects) {
    region->top_bytes += bytes;
    region->object_count += objects;
    space->top_bytes += bytes;
}

uint64_t hs_regions_append(hs_regions *space, uint64_t index, hs_clump clump, uint64_t gap_bytes) {
    hs_region *region = hs_region_at(space, index);
    clump.age = (uint32_t)gap_bytes;
    if (gap_bytes) { // It must not merge with a clump that has an equal gap.
        hs_array_push(&region->roster.clumps, clump);
        region->roster.bytes += clump.bytes;
    } else {
        hs_roster_add(&region->roster, clump);
    }
    raise_top(space, region, gap_bytes + clump.bytes, hs_clump_count(&clump));
    return index * HS_REGION_BYTES + region->top_bytes - clump.bytes;
}

void hs_regions_append_span(hs_regions *space, uint64_t index, const hs_span *span,
                            uint64_t count) {
    hs_region *region = hs_region_at(space, index);
    hs_roster_add_span(&region->roster, span, count);
    raise_top(space, region, hs_span_bytes(span, count), count);
}

void hs_region_mark(const hs_world *world, hs_region *region, hs_soft_rule rule) {
    hs_roster *roster = &region->roster;
    size_t kept = 0;
    uint64_t gap_bytes = 0;
    for (size_t i = 0; i < roster->clumps.count; i++) {
        hs_clump clump = roster->clumps.items[i];
        uint64_t dead_bytes = hs_clump_prune(world, &clump, rule);
        roster->bytes -= dead_bytes;
        gap_bytes += clump.age;
        if (clump.members) {
            clump.age = (uint32_t)gap_bytes;
            roster->clumps.items[kept++] = clump;
            gap_bytes = 0;
        }
        gap_bytes += dead_bytes;
    }
    roster->clumps.count = kept;
}

void hs_regions_walk(const hs_world *world, const hs_regions *space, uint32_t space_index,
                     hs_extent_visitor visitor) {
    hs_extent_cursor cursor = {visitor, space_index, 0};
    for (uint64_t index = 0; index < space->regions.count; index++) {
        const hs_region *region = hs_region_at(space, index);
        if (!region->run_length)
            continue;
        uint64_t start_bytes = index * HS_REGION_BYTES;
        hs_extents_reach(&cursor, HS_EXTENT_FREE, start_bytes);
        for (size_t i = 0; i < region->roster.clumps.count; i++) {
            hs_clump *clump = &region->roster.clumps.items[i];
            hs_extents_add(&cursor, HS_EXTENT_GARBAGE, clump->age);
            hs_extents_add_roster(&cursor, world, &(hs_roster){{clump, 1, 1}, clump->bytes});
        }
        hs_extents_reach(&cursor, HS_EXTENT_GARBAGE, start_bytes + region->top_bytes);
        hs_extents_add(&cursor, HS_EXTENT_WASTE, hs_region_room_bytes(region));
    }
    hs_extents_reach(&cursor, HS_EXTENT_FREE, space->row.unit_count * HS_REGION_BYTES);
}

void hs_regions_free(hs_regions *space) {
    for (size_t i = 0; i < space->regions.count; i++)
        hs_roster_free(&space->regions.items[i].roster);
    hs_array_free(&space->regions);
    hs_first_fit_free(&space->row);
}
