// The table of regions: what each is for, what it holds, and which are free or committed.
#pragma once

#include "policies/hotspot/g1/region_set.h"
#include "sim/engine/tract.h"

typedef enum {
    HS_G1_UNCOMMITTED,
    HS_G1_FREE,
    HS_G1_EDEN,
    HS_G1_SURVIVOR,
    HS_G1_OLD,
    HS_G1_HUMONGOUS,
    HS_G1_ARCHIVE,
    HS_G1_ROLE_COUNT
} hs_g1_role;

// A humongous object is all in the first of its regions, whose top lies beyond its end. The rest
// of them hold nothing.
typedef struct {
    hs_roster objects;
    hs_tract marked;     // All of them, as the last marking left them.
    uint64_t dead_bytes; // Pruned from `objects`, and still in place.
    uint64_t top_bytes;  // With the waste below it.
    uint32_t own_bytes;  // The JVM's own objects, which the stream lacks. They never die.
    uint8_t own_age;
    uint8_t role;            // An hs_g1_role.
    bool is_primitive_array; // Of a humongous object: marking has nothing to scan in it.
    bool is_remembered;      // Of a humongous object: every reference to it is known.
} hs_g1_region;

typedef struct {
    uint32_t counts[HS_G1_ROLE_COUNT];
    uint64_t used_bytes[HS_G1_ROLE_COUNT];
} hs_g1_headcount;

typedef HS_ARRAY(uint32_t) hs_g1_region_list;

typedef struct {
    hs_g1_region *items;
    uint32_t count;
    uint64_t region_bytes;
    hs_g1_headcount headcount;
    hs_g1_region_set free, uncommitted, vacant; // Vacant is either of the others.
} hs_g1_regions;

// All uncommitted.
void hs_g1_regions_start(hs_g1_regions *regions, uint32_t count, uint64_t region_bytes);
void hs_g1_regions_free(hs_g1_regions *regions);

// Visits the regions that are in use, ascending. The body may release them.
#define HS_G1_EACH_IN_USE(index, regions)                                                          \
    for (uint32_t index = hs_g1_set_next_absent(&(regions)->vacant, 0);                            \
         (index) != HS_G1_NO_REGION;                                                               \
         (index) = hs_g1_set_next_absent(&(regions)->vacant, (index) + 1))

static inline uint32_t hs_g1_committed_count(const hs_g1_regions *regions) {
    return regions->count - regions->headcount.counts[HS_G1_UNCOMMITTED];
}

static inline uint32_t hs_g1_vacant_count(const hs_g1_regions *regions) {
    return regions->headcount.counts[HS_G1_FREE] + regions->headcount.counts[HS_G1_UNCOMMITTED];
}

static inline uint64_t hs_g1_bytes_of(const hs_g1_regions *regions, uint64_t region_count) {
    return region_count * regions->region_bytes;
}

static inline uint64_t hs_g1_room_bytes(const hs_g1_regions *regions, uint32_t index) {
    return regions->region_bytes - regions->items[index].top_bytes;
}

// Live as of the last pruning, with all that has come since.
static inline uint64_t hs_g1_kept_bytes(const hs_g1_region *region) {
    return region->objects.bytes + region->own_bytes;
}

uint64_t hs_g1_used_bytes(const hs_g1_headcount *headcount);

// Growth commits the lowest regions, and shrinking gives up the highest free ones. Both stop early
// when there are no more.
void hs_g1_commit(hs_g1_regions *regions, uint64_t count);
void hs_g1_uncommit(hs_g1_regions *regions, uint64_t count);

void hs_g1_assign(hs_g1_regions *regions, uint32_t index, hs_g1_role role);
// Young regions come from the top of the free list and others from the bottom. HS_G1_NO_REGION if
// none is free.
uint32_t hs_g1_claim(hs_g1_regions *regions, hs_g1_role role);
// Frees a region, or all those of a humongous object.
void hs_g1_release(hs_g1_regions *regions, uint32_t index);

void hs_g1_set_top(hs_g1_regions *regions, uint32_t index, uint64_t top_bytes);
// Takes as many vacant regions from `first` on as the object needs.
hs_g1_region *hs_g1_place_humongous(hs_g1_regions *regions, uint32_t first, hs_clump object);

// Finds what has died in a region, and moves nothing.
void hs_g1_prune(const hs_world *world, hs_g1_region *region, hs_soft_rule rule);
// The same for a marking of the whole heap. Returns the count of the living.
uint64_t hs_g1_mark(const hs_world *world, hs_g1_region *region, hs_soft_rule rule);

// Takes the contents out of a pruned region in order to move them. `cargo` gives its memory in
// exchange. The JVM's own objects come last, as a clump that only the next two functions know.
void hs_g1_unload(hs_g1_region *region, hs_roster *cargo);
// Moves the leading members that fit to the top of a region, and returns their bytes.
uint64_t hs_g1_pour(const hs_world *world, hs_g1_regions *regions, uint32_t index, hs_clump *clump);
// Adds a clump to a region without raising its top.
void hs_g1_keep(hs_g1_region *region, hs_clump clump);
