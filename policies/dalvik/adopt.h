// Starting a Dalvik heap from a dump.
#pragma once

#include "sim/policy.h"

// A member of hs_policy.
bool hs_dalvik_adopt(void *self, const hs_request *request, const hs_residence *residence);
