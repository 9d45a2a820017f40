// A sweep's safe sizes and knees, with the flags for them, as JSON and in words.
#pragma once

#include "replay/results/containers.h"
#include "replay/sweep/sweep.h"

// A record for each model.
json_t *advice_records(const sweep *whole, outside_heap outside);
void say_advice(const sweep *whole, outside_heap outside);
// Of each model: the largest size that fails, the safe size and the advised one.
hs_run_summaries key_runs(const hs_run_summaries *runs);
