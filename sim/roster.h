// Objects in bulk, for policies that move them. A space holds its objects in address order as a
// roster of clumps, so a collection costs one step for up to 64 neighbours, or for any part of a
// cohort, unless some of them have died.
#pragma once

#include "sim/policy.h"

// Objects of this size or more, and external ones, are never in a span and never share a clump.
enum { HS_BULK_LIMIT_BYTES = 8192 };

// Consecutive allocations of one thread, or consecutive members of a cohort.
struct hs_span {
    hs_object first;
    uint64_t count;
    uint32_t thread;
    const uint64_t *starts; // Object i takes starts[i + 1] - starts[i] bytes. NULL in a cohort.
    uint64_t member_bytes;  // In a cohort.
};

// Of the first `count` objects.
static inline uint64_t hs_span_bytes(const hs_span *span, uint64_t count) {
    return span->starts ? span->starts[count] - span->starts[0] : count * span->member_bytes;
}

// How many leading objects fit in `room_bytes`.
uint64_t hs_span_fit(const hs_span *span, uint64_t room_bytes);
// What is left after the first `count` objects.
hs_span hs_span_after(const hs_span *span, uint64_t count);
hs_object hs_span_object(const hs_span *span, uint64_t index);

typedef enum {
    HS_CLUMP_GROUP,  // `members` is a mask of objects of `group`.
    HS_CLUMP_SINGLE, // The same with one object, too large to share.
    HS_CLUMP_COHORT, // `group` is a cohort; `members` holds the first member and a count.
} hs_clump_kind;

// Objects that lie end to end, in order of birth. It is empty when `members` is 0.
typedef struct {
    uint64_t group;
    uint64_t members;
    uint64_t bytes;
    hs_clump_kind kind;
    uint32_t age; // The policy's to use. Clumps of different ages never merge.
} hs_clump;

hs_clump hs_clump_of(const hs_request *request);
uint64_t hs_clump_count(const hs_clump *clump);

// Drops the members that have died, and returns their bytes. The engine forgets the sizes of dead
// objects, so where in the clump they lay is not known.
uint64_t hs_clump_prune(const hs_world *world, hs_clump *clump, hs_soft_rule rule);

// These two need a clump pruned in this collection. They remove what they return.
// The leading members that fit in `room_bytes`; empty if not even the first does.
hs_clump hs_clump_take(const hs_world *world, hs_clump *clump, uint64_t room_bytes);
// The first member, as a request from thread 0.
hs_request hs_clump_take_first(const hs_world *world, hs_clump *clump);

// A zeroed roster is empty.
typedef struct {
    HS_ARRAY(hs_clump) clumps;
    uint64_t bytes;
} hs_roster;

// Each appends, merging with the last clump where that keeps the order. An empty clump is ignored.
void hs_roster_add(hs_roster *roster, hs_clump clump);
void hs_roster_add_span(hs_roster *roster, const hs_span *span, uint64_t count);

// Prunes every clump and closes the gaps. Returns the bytes dropped.
uint64_t hs_roster_prune(const hs_world *world, hs_roster *roster, hs_soft_rule rule);
uint64_t hs_roster_count(const hs_roster *roster);

// Visits the roster as extents from `offset_bytes` on, and returns where it ends. Within a clump
// the live bytes are shown first.
uint64_t hs_roster_walk(const hs_world *world, const hs_roster *roster, uint32_t space,
                        uint64_t offset_bytes, hs_extent_visitor visitor);

// Empties it and keeps its memory.
void hs_roster_clear(hs_roster *roster);
void hs_roster_free(hs_roster *roster);

// For policies that keep an address for each object: which of a group's 64 objects are live.
// Members of cohorts are in no group: ask hs_is_live for those.
uint64_t hs_live_members(const hs_world *world, uint64_t group, hs_soft_rule rule);

static inline bool hs_is_cohort_member(hs_object object) {
    return object >> HS_OBJECT_NUMBER_BITS != 0;
}
