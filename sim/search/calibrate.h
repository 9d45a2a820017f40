// Fits the costs of collection to a real run of the same program.
#pragma once

#include "sim/engine/replay.h"

// `like` has the real run's collector and sizes, and `real` comes from its stream.
bool hs_calibrate(hs_source source, const hs_trial *like, const hs_figures *real,
                  hs_calibration *calibration, hs_error *error);

// The same on the pauses that a sample timed itself. `like` has its JVM's collector and flags, and
// is given the heap. False if it saw too few, or the model does not collect as that JVM did.
bool hs_calibrate_on_sample(hs_source source, hs_trial *like, const hs_figures *real,
                            hs_calibration *calibration);
