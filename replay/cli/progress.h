// A line on standard error while work takes a while, if that is a terminal.
#pragma once

#include "sim/base/text.h"
#include "traces/input.h"

// A report of less than the one before starts another pass over the input.
hs_progress progress_start(const char *activity);
// Before anything else is printed.
void progress_clear(void);

// As in "replaying, pass 3: 25%, 6 s left in this pass", after `seconds` of that pass.
hs_text progress_line(const char *activity, unsigned pass, uint64_t done, uint64_t total,
                      double seconds);
