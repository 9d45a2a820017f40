// What must hold of every policy's heap, whatever its rules.
#pragma once

#include "sim/policy.h"

// No overlap, the walk agrees with the measure, nothing live is lost, and the policy's own check.
bool hs_invariants_hold(const hs_world *world, hs_error *error);
