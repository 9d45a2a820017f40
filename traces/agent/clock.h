// The program's own time: what has passed, less what the recorder took.
#pragma once

#include <stdint.h>
#include <time.h>

#include "sim/base/arithmetic.h"

#define HS_SECOND UINT64_C(1000000000)

static inline uint64_t hs_nanoseconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * HS_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t hs_wall_nanoseconds(void) {
    return hs_nanoseconds_on(CLOCK_MONOTONIC);
}

// A few milliseconds behind, and cheap enough to read at every allocation.
static inline uint64_t hs_coarse_nanoseconds(void) {
    return hs_nanoseconds_on(CLOCK_MONOTONIC_COARSE);
}

static inline uint64_t hs_cpu_nanoseconds(void) {
    return hs_nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

typedef struct {
    uint64_t program_nanoseconds;
    uint64_t last_wall_nanoseconds;
} hs_program_clock;

// Moves on to `wall_nanoseconds`. The overhead since the last call is an estimate, so the program
// is granted a twentieth of the time whatever it says.
static inline void hs_program_clock_advance(hs_program_clock *clock, uint64_t wall_nanoseconds,
                                            uint64_t overhead_nanoseconds) {
    uint64_t passed = wall_nanoseconds - clock->last_wall_nanoseconds;
    clock->program_nanoseconds += hs_max(hs_minus(passed, overhead_nanoseconds), passed / 20);
    clock->last_wall_nanoseconds = wall_nanoseconds;
}

// Moves on without counting the time since the last call.
static inline void hs_program_clock_skip(hs_program_clock *clock, uint64_t wall_nanoseconds) {
    clock->last_wall_nanoseconds = wall_nanoseconds;
}
