// The program's own time: what has passed, less what the recorder took.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define HS_SECOND UINT64_C(1000000000)

static inline uint64_t hs_nanoseconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * HS_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t hs_wall_nanoseconds(void) {
    return hs_nanoseconds_on(CLOCK_MONOTONIC);
}

// The CPU time of the whole process.
typedef struct {
    double program_seconds;    // An estimate of what it would have taken unrecorded.
    double allocation_seconds; // The rest, but for checkpoints.
} hs_cpu_use;

enum { HS_CLOCK_SAMPLES = 16 };

// Start it with hs_clock_skip.
typedef struct {
    uint64_t program_nanoseconds;
    hs_cpu_use cpu;
    uint64_t last_wall_nanoseconds, last_cpu_nanoseconds;
    uint64_t allocation_count; // Since the last tick.

    double allocation_nanoseconds; // What recording one costs.
    uint64_t entered_nanoseconds;
    uint32_t periods[HS_CLOCK_SAMPLES], stays[HS_CLOCK_SAMPLES];
} hs_clock;

void hs_clock_sample_entry(hs_clock *clock);
void hs_clock_sample_exit(hs_clock *clock);

// These two bracket the work on an allocation. The first few after each tick are timed.
static inline void hs_clock_enter(hs_clock *clock) {
    if (clock->allocation_count <= HS_CLOCK_SAMPLES)
        hs_clock_sample_entry(clock);
}

static inline void hs_clock_exit(hs_clock *clock) {
    if (clock->allocation_count < HS_CLOCK_SAMPLES)
        hs_clock_sample_exit(clock);
    clock->allocation_count++;
}

// Cheap enough to ask at every allocation.
static inline bool hs_clock_is_behind(const hs_clock *clock) {
    return hs_nanoseconds_on(CLOCK_MONOTONIC_COARSE) >
           clock->last_wall_nanoseconds + HS_SECOND / 100;
}

void hs_clock_tick(hs_clock *clock);
// Leaves out the time since the last tick, and returns the CPU seconds that it took.
double hs_clock_skip(hs_clock *clock);
