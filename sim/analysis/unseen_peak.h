// How high live bytes may have gone between the checkpoints of a recording.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t allocated_bytes, live_bytes;
} hs_checkpoint;

typedef struct {
    // If live bytes rose in an interval as they did just before it, or jumped as they do elsewhere.
    uint64_t plausible_bytes;
    uint64_t possible_bytes; // If nothing died before the interval's end.
} hs_unseen_peak;

hs_unseen_peak hs_unseen_peak_of(const hs_checkpoint *checkpoints, size_t count);
