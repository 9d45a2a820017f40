// The key=value words of a described step.
#pragma once

#include "traces/described/description.h"

// `value` must outlive the step. `given` starts at 0 for each step, and catches a repeated key.
bool hs_step_set(hs_step *step, const char *key, const char *value, uint32_t *given,
                 hs_error *error);
