// Results in sentences, for the terminal and for the report. Each adds to `sentences`.
#pragma once

#include "replay/cli/json.h"

// When it fails and why, or how long it survives and what is to come.
void tell_outcome(const json_t *result, hs_notes *sentences);
// What sets the minimum, and the larger heaps that fail.
void tell_minimum(const json_t *result, hs_notes *sentences);
// What a wide error bar means, and how to narrow it.
void tell_range(const json_t *document, hs_notes *sentences);
// The basis, the assumptions, and how far each policy was checked.
void tell_caveats(const json_t *document, hs_notes *sentences);

extern const char *const COMFORT_RULE;
