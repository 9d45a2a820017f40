// The models for an input, where the command line may have named none.
#pragma once

#include "replay/results/study.h"

#define OWN_POLICIES_HELP                                                                          \
    "Unless others are named, the policies are those of the input's own runtime.\n"                \
    "With --json, --csv or a --fail-on option they are " DEFAULT_POLICIES "."

typedef enum {
    DEFAULTS_FOR_TEXT, // The input's own runtime, but the released default for what scripts read.
    DEFAULTS_OWN,
    DEFAULTS_ALL_OWN, // Its collectors that stall too.
} defaults;

// They are calibrated if --calibrate was given. The study must be one that can be read again.
model_choice study_models(study *subject, defaults wanted, uint64_t heap_bytes);
