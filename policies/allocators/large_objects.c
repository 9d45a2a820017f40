#include "policies/allocators/large_objects.h"

#include <string.h>

#include "sim/base/arithmetic.h"

static bool fits_better(const hs_large_hole *a, const hs_large_hole *b) {
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes;
    if (a->next_block_bytes != b->next_block_bytes)
        return a->next_block_bytes < b->next_block_bytes;
    return a->offset_bytes < b->offset_bytes;
}

// Where the hole is in the list, or would be.
static size_t rank_of(const hs_large_objects *space, const hs_large_hole *hole) {
    size_t low = 0, high = space->holes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fits_better(&space->holes.items[middle], hole))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static hs_large_hole hole_between(const hs_large_objects *space, uint64_t start, uint64_t end) {
    return (hs_large_hole){end - start, hs_idmap_get(&space->blocks_by_start, end), start};
}

static void add_hole(hs_large_objects *space, uint64_t start, uint64_t end) {
    if (start == end)
        return;
    hs_large_hole hole = hole_between(space, start, end);
    size_t rank = rank_of(space, &hole);
    hs_array_push(&space->holes, hole);
    hs_large_hole *place = &space->holes.items[rank];
    memmove(place + 1, place, (space->holes.count - 1 - rank) * sizeof hole);
    *place = hole;
    hs_idmap_put(&space->holes_by_start, start, hole.bytes);
    hs_idmap_put(&space->holes_by_end, end, hole.bytes);
}

static void remove_hole(hs_large_objects *space, uint64_t start, uint64_t end) {
    hs_large_hole hole = hole_between(space, start, end);
    size_t rank = rank_of(space, &hole);
    hs_large_hole *place = &space->holes.items[rank];
    memmove(place, place + 1, (--space->holes.count - rank) * sizeof hole);
    hs_idmap_remove(&space->holes_by_start, start);
    hs_idmap_remove(&space->holes_by_end, end);
}

static void add_block(hs_large_objects *space, uint64_t start, uint64_t bytes) {
    hs_idmap_put(&space->blocks_by_start, start, bytes);
    space->block_bytes += bytes;
}

uint64_t hs_large_objects_block_bytes(uint64_t object_bytes) {
    return hs_round_up(hs_max(object_bytes, 1), HS_LARGE_OBJECT_PAGE_BYTES);
}

bool hs_large_objects_allocate_at(hs_large_objects *space, uint64_t object_bytes,
                                  uint64_t offset_bytes) {
    uint64_t bytes = hs_large_objects_block_bytes(object_bytes);
    if (offset_bytes < space->end_bytes || offset_bytes % HS_LARGE_OBJECT_PAGE_BYTES ||
        bytes > hs_minus(space->capacity_bytes, offset_bytes))
        return false;
    add_block(space, offset_bytes, bytes);
    add_hole(space, space->end_bytes, offset_bytes);
    space->end_bytes = offset_bytes + bytes;
    return true;
}

bool hs_large_objects_allocate(hs_large_objects *space, uint64_t object_bytes,
                               uint64_t *offset_bytes) {
    uint64_t bytes = hs_large_objects_block_bytes(object_bytes);
    size_t rank = rank_of(space, &(hs_large_hole){.bytes = bytes});
    if (rank == space->holes.count) {
        *offset_bytes = space->end_bytes;
        return hs_large_objects_allocate_at(space, object_bytes, space->end_bytes);
    }
    uint64_t start = space->holes.items[rank].offset_bytes;
    uint64_t end = start + space->holes.items[rank].bytes;
    remove_hole(space, start, end);
    add_block(space, start, bytes);
    add_hole(space, start + bytes, end);
    *offset_bytes = start;
    return true;
}

void hs_large_objects_release(hs_large_objects *space, uint64_t offset_bytes) {
    uint64_t start = offset_bytes, end = start + hs_idmap_get(&space->blocks_by_start, start);
    space->block_bytes -= end - start;
    uint64_t hole_before = hs_idmap_get(&space->holes_by_end, start);
    if (hole_before != HS_ABSENT) {
        remove_hole(space, start - hole_before, start);
        start -= hole_before;
    }
    uint64_t hole_after = hs_idmap_get(&space->holes_by_start, end);
    if (hole_after != HS_ABSENT) {
        remove_hole(space, end, end + hole_after);
        end += hole_after;
    }
    hs_idmap_remove(&space->blocks_by_start, offset_bytes);
    if (end == space->end_bytes)
        space->end_bytes = start;
    else
        add_hole(space, start, end);
}

uint64_t hs_large_objects_largest_hole_bytes(const hs_large_objects *space) {
    return space->holes.count ? hs_array_last(&space->holes)->bytes : 0;
}

void hs_large_objects_free(hs_large_objects *space) {
    hs_array_free(&space->holes);
    hs_idmap_free(&space->blocks_by_start);
    hs_idmap_free(&space->holes_by_start);
    hs_idmap_free(&space->holes_by_end);
}
