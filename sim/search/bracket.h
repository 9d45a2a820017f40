// Closes in on the heap size at which failure turns into survival, one probe at a time: outwards
// from a guess in growing strides until both outcomes are seen, then by halves.
#pragma once

#include "sim/policy.h"

typedef struct {
    uint64_t step_bytes, smallest_bytes, largest_bytes;
    uint64_t guess_bytes, stride_bytes;
    uint64_t floor_bytes;     // After hs_bracket_aim: smaller sizes are known to fail.
    uint64_t failing_bytes;   // The largest size seen to fail; 0 if none.
    uint64_t surviving_bytes; // The smallest seen to survive; HS_UNKNOWN if none.
} hs_bracket;

hs_bracket hs_bracket_start(const hs_policy *policy, uint64_t guess_bytes);
// Rules out smaller sizes. Call it before the search begins.
void hs_bracket_raise(hs_bracket *bracket, uint64_t least_bytes);
// Starts again, above the failures so far, from a guess that is likely to be within a step or two.
// Call it while no size has survived, and some are left to try.
void hs_bracket_aim(hs_bracket *bracket, uint64_t guess_bytes);
// The size to try next, or 0 when the edge is found or no size that the policy takes survives.
uint64_t hs_bracket_next(const hs_bracket *bracket);
void hs_bracket_learn(hs_bracket *bracket, uint64_t heap_bytes, bool has_survived);
