// The costs of the chosen models, fitted to real runs.
#pragma once

#include "replay/results/study.h"

// To the logs of --calibrate, or else to the pauses that a sample timed. Exits on a failure.
void calibrate_models(study *subject, model_choice *choice);
