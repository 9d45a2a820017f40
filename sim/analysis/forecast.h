// The one leak detector, for logs, replays and series of dumps: whether the live set keeps growing,
// and when it will reach a ceiling.
#pragma once

#include "sim/stream/stream.h"

typedef enum {
    HS_EVIDENCE_MEASURED, // All of it is live.
    HS_EVIDENCE_AGED,     // It grows by objects that reached old age, with few dying on the way.
    HS_EVIDENCE_NONE,     // Any part of it may be garbage.
} hs_evidence;

// The live set, or what a collection left, at one time.
typedef struct {
    double seconds;
    uint64_t bytes;
    uint64_t allocated_bytes; // So far; 0 throughout if unknown.
    hs_evidence evidence;
} hs_level;

// These numbers are in .hst files: append only.
typedef enum {
    HS_TREND_UNKNOWN,  // Too few levels.
    HS_TREND_STEADY,   // Or growth that has slowed, or is lost in the scatter.
    HS_TREND_UNPROVEN, // Growth that may be garbage, start-up or a phase.
    HS_TREND_LEAK,
    HS_TREND_COUNT
} hs_trend;

extern const char *const hs_trend_names[HS_TREND_COUNT];

// Times are on the clock of the levels. What is unknown is NAN. For unproven growth the times say
// what follows if it goes on.
typedef struct {
    hs_trend trend;
    bool is_brief;     // It was seen for a few seconds only.
    bool is_recent;    // It began, or took its present pace, late.
    bool is_confirmed; // A measurement in its later half found it alive.
    bool is_aged;      // None did, but it is of old objects and in proportion to allocation.
    hs_level end;      // On the line of growth.
    double bytes_per_second, slowest_bytes_per_second, fastest_bytes_per_second;
    double leaked_share; // Of what is allocated.
    double oom_seconds, low_seconds, high_seconds;
} hs_forecast;

// It reorders the values. 0 if there are none.
double hs_median(double *values, size_t count);

// Levels ascend in time; there may be none. `is_used_up` says that the heap filled at the last.
hs_forecast hs_forecast_trend(const hs_level *levels, size_t count, bool is_used_up);
// A verdict travels with a stream, because its events do not tell what was measured from what was
// estimated. Only a leak or aged growth takes its pace along.
void hs_forecast_store(const hs_forecast *forecast, hs_figures *figures);
hs_forecast hs_forecast_stored(const hs_figures *figures, hs_level end);
// Sets the times at which the growth reaches the most that the collector can hold.
void hs_forecast_times(hs_forecast *forecast, uint64_t ceiling_bytes);
