// From a collector's work to seconds: the policy's table, the number of GC threads, and what a
// real run says of this program on this machine.
#pragma once

#include "sim/policy.h"
#include "sim/stream/stream.h"

// Real times over modelled ones. Zeroed, it is no calibration.
typedef struct {
    double work_scale;
    double full_scale;               // Full collections get this too.
    double tail_scale;               // For the p99 and the longest pause.
    double cycle_pause_scale;        // For the short pauses of a concurrent collection.
    double program_seconds_per_byte; // Outside pauses; 0 if unknown.
    uint64_t gc_threads;             // Of the real run; 0 if unknown.
    bool is_borrowed;                // From a run of another collector.
    bool steers;                     // The collector's own decisions see the scale too.
} hs_calibration;

// Times as modelled, for a run that is to be set against a real one.
hs_calibration hs_calibration_start(uint64_t gc_threads);
// Corrects `used`, under which a replay took `replayed`. False if either run says too little.
bool hs_calibration_correct(hs_calibration *used, const hs_run_totals *real,
                            const hs_run_totals *replayed);
// The same factor for a collector that the real run did not have.
hs_calibration hs_calibration_for_another(hs_calibration own);

typedef struct {
    hs_calibration calibration;
    double parallel_scale; // For the work of pauses that GC threads share.
} hs_costs;

hs_costs hs_costs_of(hs_calibration calibration, const hs_config *config);
// Before calibration.
double hs_costs_seconds(const hs_costs *costs, const hs_policy *policy, hs_collection_kind kind,
                        hs_work work);
// Sets its pause and its total.
void hs_costs_apply(const hs_costs *costs, const hs_policy *policy, hs_collection *collection);
