// What the engine does when a policy refuses an allocation.
#pragma once

#include "sim/engine/world.h"

// Describes the first refusal in the result. With keep_going, notes that the object is not in the
// heap; a refused member of a cohort takes the rest of its cohort with it.
void hs_refusal_note(hs_world *world, const hs_request *request, uint32_t shape);

// Takes refused objects out of the block's death at `index`, and returns what is left of its
// `members`: those that the heap holds.
uint64_t hs_refusal_discount(hs_world *world, size_t index);
