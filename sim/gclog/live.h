// The live set over the last run of a log. A young collection leaves the old generation's garbage
// in place, so between the collections that measure it the live set has only bounds and an
// estimate.
#pragma once

#include "sim/engine/replay.h"
#include "sim/gclog/gclog.h"

enum { HS_PLACEMENT_COUNT = HS_PLACE_LATEST + 1 };

// One collection, or several with no allocation between them.
typedef struct {
    const hs_log_entry *entry; // The last of them.
    double seconds;            // When the first began.
    double running_seconds;    // The same, less all pauses before it; or a stand-in for a clock.
    uint64_t fresh_bytes;      // Allocated since the point before.
    uint64_t left_bytes;       // In use after, or found by marking: no more than this is live.
    uint64_t ageing_bytes;     // Left in survivor spaces.
    const hs_age_table *ages;  // Of those, or NULL.
    uint64_t promoted_bytes;
    uint64_t request_bytes; // 0 if the log does not give it.
    uint64_t live_bytes[HS_PLACEMENT_COUNT];
    uint64_t trend_bytes; // To find a trend in. HS_UNKNOWN on a tooth that is mostly garbage.
    bool is_measured;     // The old generation was collected too.
    bool is_explicit;
} hs_live_point;

typedef struct {
    HS_ARRAY(hs_live_point) points;
    uint64_t peak_bytes[HS_PLACEMENT_COUNT];
    size_t measured_count;
    uint64_t measured_peak_bytes;
    bool is_peak_known; // Else the upper bound is little more than what was in use.
    bool has_marked;    // The log gives what marking found alive.
    bool is_overstated; // Measurements include what was allocated while their cycles ran.
} hs_live_set;

// A survivor space is this share of eden. Faster growth overflows it, and proves no long life.
#define HS_SURVIVOR_SHARE 0.125

// The log must outlive it, unchanged.
hs_live_set hs_live_set_of(const hs_gclog *log);
void hs_live_set_free(hs_live_set *live);

uint64_t hs_live_set_peak(const hs_live_set *live, hs_placement placement);
