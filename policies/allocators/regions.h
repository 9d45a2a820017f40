// ART's RegionSpace: equal regions that fill by bumping a pointer and are released only whole.
// Half of them are held back, so that a collection has somewhere to copy to.
#pragma once

#include "policies/allocators/first_fit.h"
#include "sim/roster.h"

enum { HS_REGION_BYTES = 256 * 1024 }; // RegionSpace::kRegionSize

// An object larger than a region has a run of them, and the first stands for the whole run.
typedef struct {
    hs_roster roster;       // The `age` of a clump is the dead bytes that lie just before it.
    uint64_t run_length;    // 0 unless the region is in use and first in its run.
    uint64_t top_bytes;     // Where its objects end, dead ones included.
    uint64_t object_count;  // Likewise with the dead.
    uint64_t charged_bytes; // The collector's to use, as are these two.
    bool is_new;
    bool is_measured;
} hs_region;

// Set `row.unit_count` and zero the rest.
typedef struct {
    hs_first_fit row;
    HS_ARRAY(hs_region) regions; // Up to the highest ever used. Taking a region may move them.
    uint64_t top_bytes;          // Of all regions.
} hs_regions;

// How many more regions the reserve rule grants the application.
uint64_t hs_regions_available(const hs_regions *space);

// Each returns the index of the first region, or HS_NO_FIT. Evacuation may use the reserve.
uint64_t hs_regions_take(hs_regions *space, uint64_t run_length);
uint64_t hs_regions_take_at(hs_regions *space, uint64_t index, uint64_t run_length);
uint64_t hs_regions_take_for_evacuation(hs_regions *space, uint64_t run_length);
void hs_regions_release(hs_regions *space, uint64_t index);

static inline hs_region *hs_region_at(const hs_regions *space, uint64_t index) {
    return &space->regions.items[index];
}

static inline uint64_t hs_region_room_bytes(const hs_region *region) {
    return region->run_length * HS_REGION_BYTES - region->top_bytes;
}

// These append to a region that has room. The first returns the clump's offset in the space.
uint64_t hs_regions_append(hs_regions *space, uint64_t index, hs_clump clump, uint64_t gap_bytes);
void hs_regions_append_span(hs_regions *space, uint64_t index, const hs_span *span, uint64_t count);

// Drops dead objects from the roster, whose bytes are then the live bytes. Nothing moves.
void hs_region_mark(const hs_world *world, hs_region *region, hs_soft_rule rule);

void hs_regions_walk(const hs_world *world, const hs_regions *space, uint32_t space_index,
                     hs_extent_visitor visitor);
void hs_regions_free(hs_regions *space);
