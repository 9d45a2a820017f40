// What Dalvik writes to logcat. Both are members of hs_policy.
#pragma once

#include "sim/policy.h"

void hs_dalvik_log_collection(const void *self, const hs_collection *collection, hs_text *log);
void hs_dalvik_log_refusal(const void *self, const hs_request *request, hs_text *log);
