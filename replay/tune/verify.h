// One real run of the user's program under the advised flags.
#pragma once

#include "sim/search/tune.h"

typedef struct {
    int status; // As a shell gives it.
    hs_pause_totals pauses;
    double stall_seconds, gc_share;
    uint64_t resident_bytes; // At its peak.
} real_run;

// The program's output goes to standard error. Fails if it cannot be started or logs nothing.
bool verify_flags(char *const *program, const char *flags, uint32_t jdk, real_run *run,
                  hs_error *error);
bool real_run_meets(const real_run *run, hs_goals goals);
