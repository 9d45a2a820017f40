// Minimum heaps in words: the answer, the table, and how to read them.
#pragma once

#include "policies/android/devices.h"
#include "sim/search/answer.h"

void say_minima_verdict(const hs_answer *answer, hs_app_limits limits);
// With `wants_all`, also why each policy fails just below its minimum, and the rules for the sizes.
void say_minima_details(const hs_answer *answer, bool wants_all);
