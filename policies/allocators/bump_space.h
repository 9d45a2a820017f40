// A contiguous space that allocates by moving its top, and that a collector empties or slides.
#pragma once

#include "sim/base/arithmetic.h"
#include "sim/engine/tract.h"

// Dead objects that have left the roster but still take up their place.
typedef struct {
    uint64_t offset_bytes, bytes;
} hs_dead_run;

typedef HS_ARRAY(hs_dead_run) hs_dead_runs;
typedef HS_ARRAY(hs_tract) hs_tracts;

// From the bottom: `base_bytes`, the objects with dead runs among them, then waste up to the top.
// A zeroed space is empty; set its capacity.
typedef struct {
    uint64_t capacity_bytes, top_bytes;
    uint64_t base_bytes; // Taken for good by objects that the stream does not hold.
    hs_roster objects;
    hs_dead_runs runs; // Ascending.
    uint64_t run_bytes;
    hs_dead_runs spare_runs;
    // Ascending. Whoever rearranges the clumps empties this.
    hs_tracts tracts;
} hs_bump_space;

// Where a collector sends objects. `take` removes the leading members that it has room for.
typedef struct {
    void (*take)(void *context, const hs_world *world, hs_clump *clump);
    void *context;
} hs_destination;

static inline uint64_t hs_bump_room(const hs_bump_space *space) {
    return space->capacity_bytes - space->top_bytes;
}

static inline bool hs_bump_is_empty(const hs_bump_space *space) {
    return space->top_bytes == 0 && space->objects.clumps.count == 0;
}

bool hs_bump_allocate(hs_bump_space *space, const hs_request *request, uint64_t *offset_bytes);
// The first `count` objects, which must fit.
void hs_bump_add_span(hs_bump_space *space, const hs_span *span, uint64_t count);
// Leaves a dead run at the top. It must fit.
void hs_bump_skip(hs_bump_space *space, uint64_t bytes);

// Moves in the leading members of a pruned clump that fit, and returns their bytes.
uint64_t hs_bump_take(hs_bump_space *space, const hs_world *world, hs_clump *clump);
hs_destination hs_bump_destination(hs_bump_space *space);

// Turns every dead object into part of a dead run. Those of one clump count as one run before it.
// The living lose their ages. Returns their count.
uint64_t hs_bump_mark(hs_bump_space *space, const hs_world *world, hs_soft_rule rule);
// Closes the dead runs from `offset_bytes` on, and the waste. Returns the bytes that moved.
uint64_t hs_bump_slide(hs_bump_space *space, uint64_t offset_bytes);
// Moves leading objects of a space with no dead runs out, until `limit_bytes` have gone or the
// destination refuses one. True if the space is then empty.
bool hs_bump_drain(hs_bump_space *space, const hs_world *world, hs_destination destination,
                   uint64_t limit_bytes);

// The dead bytes below ascending offsets. Start zeroed.
typedef struct {
    size_t run;
    uint64_t bytes;
} hs_dead_cursor;

uint64_t hs_bump_dead_below(const hs_bump_space *space, hs_dead_cursor *cursor,
                            uint64_t offset_bytes);

hs_space_usage hs_bump_usage(const hs_bump_space *space, const char *name);
// Up to the top: what lies above is the caller's to describe.
void hs_bump_walk(const hs_bump_space *space, const hs_world *world, uint32_t index,
                  hs_extent_visitor visitor);

void hs_bump_clear(hs_bump_space *space);
void hs_bump_free(hs_bump_space *space);

// Visits nothing for an empty range.
static inline void hs_visit_range(hs_extent_visitor visitor, uint32_t space, hs_extent_kind kind,
                                  uint64_t start_bytes, uint64_t end_bytes) {
    if (end_bytes > start_bytes)
        visitor.visit(visitor.context,
                      &(hs_extent){space, kind, start_bytes, end_bytes - start_bytes});
}
