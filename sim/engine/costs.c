#include "sim/engine/costs.h"

#include <math.h>

// The cost tables were measured with this many threads.
enum { TABLE_THREADS = 2 };
// One or two pauses say more about page faults than about the collector.
enum { LEAST_COLLECTIONS = 3 };

// For Amdahl's law: root scanning, termination and the like.
#define UNSHARED_WORK 0.1

hs_calibration hs_calibration_start(uint64_t gc_threads) {
    return (hs_calibration){.work_scale = 1,
                            .full_scale = 1,
                            .tail_scale = 1,
                            .cycle_pause_scale = 1,
                            .gc_threads = gc_threads};
}

static double per_byte(uint64_t nanoseconds, const hs_run_totals *run) {
    return (double)nanoseconds / 1e9 / (double)run->allocated_bytes;
}

// Runs are compared by time for each byte allocated, so they need not be equally long, and a model
// that collects a little too often is corrected along with its costs.
bool hs_calibration_correct(hs_calibration *used, const hs_run_totals *real,
                            const hs_run_totals *replayed) {
    if (real->timed < LEAST_COLLECTIONS || !real->pause_nanoseconds || !real->allocated_bytes ||
        !replayed->pause_nanoseconds || !replayed->allocated_bytes)
        return false;
    double pauses =
        per_byte(real->pause_nanoseconds, real) / per_byte(replayed->pause_nanoseconds, replayed);
    used->cycle_pause_scale *= pauses;
    used->work_scale *= real->cycle_nanoseconds && replayed->cycle_nanoseconds
                            ? per_byte(real->cycle_nanoseconds, real) /
                                  per_byte(replayed->cycle_nanoseconds, replayed)
                            : pauses;
    used->program_seconds_per_byte = per_byte(real->program_nanoseconds, real);
    return true;
}

hs_calibration hs_calibration_for_another(hs_calibration own) {
    own.cycle_pause_scale = own.work_scale;
    own.is_borrowed = true;
    return own;
}

static double time_with(uint64_t threads) {
    return UNSHARED_WORK + (1 - UNSHARED_WORK) / (double)threads;
}

hs_costs hs_costs_of(hs_calibration calibration, const hs_config *config) {
    if (calibration.work_scale == 0)
        calibration = hs_calibration_start(TABLE_THREADS);
    uint64_t threads = hs_config_integer(config, "gc-threads");
    bool differs = hs_config_is_given(config, "gc-threads") && threads && calibration.gc_threads;
    return (hs_costs){calibration,
                      differs ? time_with(threads) / time_with(calibration.gc_threads) : 1};
}

double hs_costs_seconds(const hs_costs *costs, const hs_policy *policy, hs_collection_kind kind,
                        hs_work work) {
    const hs_cost *cost = &policy->costs[kind];
    double seconds = hs_cost_seconds(cost, work);
    if (policy->parallel_kinds >> kind & 1)
        seconds += (seconds - cost->fixed_seconds) * (costs->parallel_scale - 1);
    return kind == HS_COLLECTION_FULL ? seconds * costs->calibration.full_scale : seconds;
}

void hs_costs_apply(const hs_costs *costs, const hs_policy *policy, hs_collection *collection) {
    collection->total_seconds = costs->calibration.work_scale *
                                hs_costs_seconds(costs, policy, collection->kind, collection->work);
    collection->pause_seconds =
        collection->is_concurrent
            ? costs->calibration.cycle_pause_scale * policy->costs[collection->kind].fixed_seconds
            : collection->total_seconds;
    collection->total_seconds = fmax(collection->total_seconds, collection->pause_seconds);
}
