// ART's free-list large-object space (FreeListSpace): whole pages, best fit, nothing moves.
#pragma once

#include "sim/base/array.h"
#include "sim/base/idmap.h"

enum { HS_LARGE_OBJECT_PAGE_BYTES = 4096 };

typedef struct {
    uint64_t bytes;
    uint64_t next_block_bytes; // ART breaks ties by the size of the block that follows.
    uint64_t offset_bytes;
} hs_large_hole;

// Set `capacity_bytes` and zero the rest.
typedef struct {
    uint64_t capacity_bytes;
    uint64_t end_bytes; // Where the free tail starts.
    uint64_t block_bytes;
    HS_ARRAY(hs_large_hole) holes;                          // Best fit first.
    hs_idmap blocks_by_start, holes_by_start, holes_by_end; // Each gives the size.
} hs_large_objects;

// The whole pages that an object takes.
uint64_t hs_large_objects_block_bytes(uint64_t object_bytes);

bool hs_large_objects_allocate(hs_large_objects *space, uint64_t object_bytes,
                               uint64_t *offset_bytes);
// False unless the offset is that of a page in the free tail, with room for the object.
bool hs_large_objects_allocate_at(hs_large_objects *space, uint64_t object_bytes,
                                  uint64_t offset_bytes);
void hs_large_objects_release(hs_large_objects *space, uint64_t offset_bytes);

uint64_t hs_large_objects_largest_hole_bytes(const hs_large_objects *space);

void hs_large_objects_free(hs_large_objects *space);
