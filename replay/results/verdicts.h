// Results in sentences. Each function adds to `sentences`.
#pragma once

#include "replay/cli/json.h"
#include "sim/search/answer.h"

void tell_outcome(const hs_answer *answer, size_t index, hs_notes *sentences);
#define LEAK_REMEDY "Fix the leak first: 'heapsim holders' names it in a heap dump."
// What to do about a run, as a sentence; NULL if it needs nothing.
const char *remedy_for(const hs_result *result);
// The assumptions. Those that always hold, and how far each policy was checked, only if
// `wants_all`.
void tell_caveats(const json_t *document, bool wants_all, hs_notes *sentences);
// It holds for every input of its kind, and so says nothing about the answer at hand.
bool always_holds(const char *assumption);
