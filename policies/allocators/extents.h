// Describes a space from its base upwards, for a policy's `walk`. Empty extents are left out.
#pragma once

#include "sim/roster.h"

typedef struct {
    hs_extent_visitor visitor;
    uint32_t space;
    uint64_t offset_bytes;
} hs_extent_cursor;

static inline void hs_extents_add(hs_extent_cursor *cursor, hs_extent_kind kind, uint64_t bytes) {
    hs_extent extent = {cursor->space, kind, cursor->offset_bytes, bytes};
    if (bytes)
        cursor->visitor.visit(cursor->visitor.context, &extent);
    cursor->offset_bytes += bytes;
}

// Everything from the cursor to `end_bytes` is of that kind.
static inline void hs_extents_reach(hs_extent_cursor *cursor, hs_extent_kind kind,
                                    uint64_t end_bytes) {
    if (end_bytes > cursor->offset_bytes)
        hs_extents_add(cursor, kind, end_bytes - cursor->offset_bytes);
}

static inline void hs_extents_add_roster(hs_extent_cursor *cursor, const hs_world *world,
                                         const hs_roster *roster) {
    cursor->offset_bytes =
        hs_roster_walk(world, roster, cursor->space, cursor->offset_bytes, cursor->visitor);
}
