// Keeps the region table, its sets and its totals in step.
#include "policies/hotspot/g1/regions.h"

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"

// No group or cohort has this number.
#define OWN_GROUP UINT64_MAX

void hs_g1_regions_start(hs_g1_regions *regions, uint32_t count, uint64_t region_bytes) {
    *regions = (hs_g1_regions){.items = hs_alloc(count, sizeof *regions->items),
                               .count = count,
                               .region_bytes = region_bytes,
                               .headcount.counts[HS_G1_UNCOMMITTED] = count};
    hs_g1_set_start(&regions->free, count, false);
    hs_g1_set_start(&regions->uncommitted, count, true);
    hs_g1_set_start(&regions->vacant, count, true);
}

void hs_g1_regions_free(hs_g1_regions *regions) {
    for (uint32_t index = 0; index < regions->count; index++)
        if (regions->items[index].objects.clumps.items)
            hs_roster_free(&regions->items[index].objects);
    free(regions->items);
    hs_g1_set_free(&regions->free);
    hs_g1_set_free(&regions->uncommitted);
    hs_g1_set_free(&regions->vacant);
}

uint64_t hs_g1_used_bytes(const hs_g1_headcount *headcount) {
    uint64_t bytes = 0;
    for (int role = 0; role < HS_G1_ROLE_COUNT; role++)
        bytes += headcount->used_bytes[role];
    return bytes;
}

void hs_g1_assign(hs_g1_regions *regions, uint32_t index, hs_g1_role role) {
    hs_g1_region *region = &regions->items[index];
    hs_g1_headcount *headcount = &regions->headcount;
    headcount->counts[region->role]--;
    headcount->used_bytes[region->role] -= region->top_bytes;
    headcount->counts[role]++;
    headcount->used_bytes[role] += region->top_bytes;
    region->role = (uint8_t)role;
    hs_g1_set_put(&regions->free, index, role == HS_G1_FREE);
    hs_g1_set_put(&regions->uncommitted, index, role == HS_G1_UNCOMMITTED);
    hs_g1_set_put(&regions->vacant, index, role == HS_G1_FREE || role == HS_G1_UNCOMMITTED);
}

void hs_g1_commit(hs_g1_regions *regions, uint64_t count) {
    for (; count && regions->headcount.counts[HS_G1_UNCOMMITTED]; count--)
        hs_g1_assign(regions, hs_g1_set_lowest(&regions->uncommitted), HS_G1_FREE);
}

void hs_g1_uncommit(hs_g1_regions *regions, uint64_t count) {
    for (; count && regions->headcount.counts[HS_G1_FREE]; count--)
        hs_g1_assign(regions, hs_g1_set_highest(&regions->free), HS_G1_UNCOMMITTED);
}

uint32_t hs_g1_claim(hs_g1_regions *regions, hs_g1_role role) {
    bool is_young = role == HS_G1_EDEN || role == HS_G1_SURVIVOR;
    uint32_t index =
        is_young ? hs_g1_set_highest(&regions->free) : hs_g1_set_lowest(&regions->free);
    if (index != HS_G1_NO_REGION)
        hs_g1_assign(regions, index, role);
    return index;
}

void hs_g1_set_top(hs_g1_regions *regions, uint32_t index, uint64_t top_bytes) {
    hs_g1_region *region = &regions->items[index];
    regions->headcount.used_bytes[region->role] += top_bytes - region->top_bytes;
    region->top_bytes = top_bytes;
}

void hs_g1_release(hs_g1_regions *regions, uint32_t index) {
    hs_g1_region *region = &regions->items[index];
    uint64_t count = hs_max(1, hs_divide_up(region->top_bytes, regions->region_bytes));
    hs_g1_set_top(regions, index, 0);
    hs_roster_clear(&region->objects);
    *region = (hs_g1_region){.objects = region->objects, .role = region->role};
    for (uint32_t i = 0; i < count; i++)
        hs_g1_assign(regions, index + i, HS_G1_FREE);
}

hs_g1_region *hs_g1_place_humongous(hs_g1_regions *regions, uint32_t first, hs_clump object) {
    uint64_t count = hs_divide_up(object.bytes, regions->region_bytes);
    for (uint32_t i = 0; i < count; i++)
        hs_g1_assign(regions, first + i, HS_G1_HUMONGOUS);
    // A filler object pads the last region, and the JVM counts it as used.
    hs_g1_set_top(regions, first, hs_g1_bytes_of(regions, count));
    hs_roster_add(&regions->items[first].objects, object);
    return &regions->items[first];
}

void hs_g1_prune(const hs_world *world, hs_g1_region *region, hs_soft_rule rule) {
    region->dead_bytes += hs_roster_prune(world, &region->objects, rule);
    region->marked = (hs_tract){0};
}

uint64_t hs_g1_mark(const hs_world *world, hs_g1_region *region, hs_soft_rule rule) {
    bool has_gained = region->objects.bytes != region->marked.bytes ||
                      region->objects.clumps.count != region->marked.count;
    if (has_gained || !hs_tract_is_intact(world, &region->marked, rule)) {
        hs_g1_prune(world, region, rule);
        region->marked =
            hs_tract_of(world, &region->objects, 0, region->objects.clumps.count, rule);
    }
    return region->marked.object_count;
}

void hs_g1_unload(hs_g1_region *region, hs_roster *cargo) {
    hs_roster spare = *cargo;
    hs_roster_clear(&spare);
    *cargo = region->objects;
    region->objects = spare;
    region->marked = (hs_tract){0};
    if (region->own_bytes) {
        hs_clump own = {
            .group = OWN_GROUP, .members = 1, .bytes = region->own_bytes, .age = region->own_age};
        hs_array_push(&cargo->clumps, own);
        cargo->bytes += own.bytes;
    }
    region->own_bytes = region->own_age = 0;
}

void hs_g1_keep(hs_g1_region *region, hs_clump clump) {
    if (clump.group != OWN_GROUP) {
        hs_roster_add(&region->objects, clump);
        return;
    }
    region->own_bytes += (uint32_t)clump.bytes;
    region->own_age = (uint8_t)clump.age;
}

static hs_clump take(const hs_world *world, hs_clump *clump, uint64_t room_bytes) {
    hs_clump part = *clump;
    if (part.bytes <= room_bytes) {
        clump->members = clump->bytes = 0;
        return part;
    }
    if (clump->group != OWN_GROUP)
        return hs_clump_take(world, clump, room_bytes);
    // The JVM's own objects are small enough to be split anywhere.
    part.bytes = room_bytes;
    clump->bytes -= room_bytes;
    return part;
}

uint64_t hs_g1_pour(const hs_world *world, hs_g1_regions *regions, uint32_t index,
                    hs_clump *clump) {
    hs_g1_region *region = &regions->items[index];
    hs_clump part = take(world, clump, hs_g1_room_bytes(regions, index));
    hs_g1_keep(region, part);
    hs_g1_set_top(regions, index, region->top_bytes + part.bytes);
    return part.bytes;
}
