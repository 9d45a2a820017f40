// Accounts of a Dalvik heap: what it holds, where, and what stood in the way of a request.
#pragma once

#include "sim/policy.h"

// These are members of hs_policy.
void hs_dalvik_measure(const void *self, hs_usage *usage);
void hs_dalvik_walk(const void *self, hs_extent_visitor visitor);
void hs_dalvik_explain(const void *self, const hs_request *request, hs_obstacle *obstacle);
bool hs_dalvik_check(const void *self, hs_error *error);
