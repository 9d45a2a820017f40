// Adds up a sampled JVM's pauses in the stream's figures, for replays to be calibrated on. The
// pauses of a concurrent collector say nothing of its work, and are left out.
#pragma once

#include "traces/agent/capture.h"

// Set `capture` and zero the rest.
typedef struct {
    hs_capture *capture;
    uint64_t allocated_bytes; // The caller adds each birth.
    uint64_t known_count, known_nanoseconds;
} hs_gc_timing;

// Each takes the pauses since the last call: as the JVM's own, as one forced collection, or as
// none of the program's.
void hs_gc_timing_count_own(hs_gc_timing *timing, uint64_t clock_nanoseconds);
void hs_gc_timing_count_forced(hs_gc_timing *timing);
void hs_gc_timing_skip(hs_gc_timing *timing);
