// Every model at every size, or one shard of that.
#pragma once

#include "replay/results/study.h"
#include "replay/sweep/sizes.h"

// Shard `index` takes every `count`th point. A count of 0 is the whole sweep.
typedef struct {
    uint64_t index, count;
} shard;

// The results are in order of model, then size, and each has its place in that order as `point`.
json_t *sweep_run(study *subject, const model_choice *models, const size_plan *plan, shard part);
