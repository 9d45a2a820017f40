// Would an allocation succeed in a dumped heap: now, after a collection, or after a compaction?
#pragma once

#include "sim/graph/rules.h"
#include "sim/result.h"

typedef enum {
    HS_MOMENT_NOW,
    HS_MOMENT_COLLECTED, // After all that the runtime tries before it throws.
    HS_MOMENT_COMPACTED, // If every live object were packed, whether the runtime can or not.
    HS_MOMENT_COUNT
} hs_moment;

typedef struct {
    const hs_graph *graph;
    hs_room *rooms[HS_MOMENT_COUNT]; // By space.
    uint64_t live_bytes;
    uint64_t heap_bytes;
    bool heap_is_given;
} hs_outlook;

// A `heap_bytes` of 0 stands for a heap that may not grow. The graph must outlive the outlook.
hs_outlook hs_outlook_of(const hs_graph *graph, uint64_t heap_bytes);
void hs_outlook_free(hs_outlook *outlook);

// Sums over the spaces of the heap.
hs_room hs_outlook_total(const hs_outlook *outlook, hs_moment moment);
uint64_t hs_outlook_largest_request(const hs_outlook *outlook, hs_moment moment);

typedef struct {
    uint64_t request_bytes;
    bool fits[HS_MOMENT_COUNT];
    hs_obstacle obstacle;      // After a collection.
    hs_cause cause;            // If it does not fit then.
    uint64_t least_heap_bytes; // The limit under which it would, if it does not; or HS_UNKNOWN.
} hs_fit_verdict;

hs_fit_verdict hs_outlook_verdict(const hs_outlook *outlook, uint64_t request_bytes);

// For a runtime's `offer`.
hs_room hs_demand_total(const hs_demand *demand);
// The holes of the heap, and one free end that reaches to the limit.
hs_offer hs_offer_holes_and_end(const hs_demand *demand, uint64_t needed_bytes);
