// Takes one policy's heap through a stream, a block at a time.
#pragma once

#include "sim/engine/world.h"

// Set the world's census, view, trial, origin and result, and zero the rest.
bool hs_trial_start(hs_world *world, hs_error *error);
// Runs the block that the census holds.
void hs_trial_run_block(hs_world *world);
// Completes the result, unless a failure already has.
void hs_trial_end(hs_world *world);
void hs_trial_release(hs_world *world);
