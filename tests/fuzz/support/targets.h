// Each parser, with all that heapsim goes on to do with what it parsed. The fuzzer and the damage
// test share these. A target is named after its format, or is one of a few others.
#pragma once

#include "traces/input.h"

// NULL past the last.
const char *target_name(size_t index);
// Whether the bytes were accepted. Aborts if they are refused with no message, or if they lead a
// policy to break an invariant.
bool target_run(const char *name, hs_bytes bytes);
