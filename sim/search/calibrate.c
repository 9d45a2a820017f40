#include "sim/search/calibrate.h"

#include <math.h>

#include "sim/analysis/run_totals.h"
#include "sim/base/arithmetic.h"
#include "sim/base/units.h"

// A collector that sees other costs may collect at other times, so the fit is repeated.
enum { MOST_ROUNDS = 4 };
#define SETTLED 0.02
// Real pauses of equal work scatter, so the longest of them pass the model's by about this much.
#define SCATTER 1.2
// Two runs whose counts of collections differ by more than this factor are not to be compared.
#define ALIKE 1.5

static hs_run_totals without_full_pauses(hs_run_totals totals) {
    totals.timed = hs_minus(totals.timed, totals.full_pauses);
    totals.pause_nanoseconds = hs_minus(totals.pause_nanoseconds, totals.full_nanoseconds);
    return totals;
}

static bool is_mostly_full(const hs_run_totals *totals) {
    return totals->full_nanoseconds / 3 > without_full_pauses(*totals).pause_nanoseconds;
}

static double mean_full(const hs_run_totals *totals) {
    return (double)totals->full_nanoseconds / (double)totals->full_pauses;
}

// A run has few full collections, and one more or less would sway its total. So the others set the
// scale, and full ones are compared one with one: the more of them, the more they count.
static bool correct(hs_calibration *used, const hs_run_totals *real, const hs_run_totals *replayed,
                    bool are_forced) {
    hs_run_totals real_rest = without_full_pauses(*real),
                  replayed_rest = without_full_pauses(*replayed);
    double before = used->work_scale;
    if ((!are_forced && (is_mostly_full(real) || is_mostly_full(replayed))) ||
        !hs_calibration_correct(used, &real_rest, &replayed_rest))
        return !are_forced && hs_calibration_correct(used, real, replayed);
    double change = used->work_scale / before;
    if (real->full_nanoseconds && real->full_pauses && replayed->full_nanoseconds) {
        double count = (double)hs_min(real->full_pauses, replayed->full_pauses);
        double own = used->full_scale * mean_full(real) / (change * mean_full(replayed));
        used->full_scale = pow(own, count / (count + 1));
    }
    return true;
}

static bool fit(hs_source source, const hs_trial *like, const hs_figures *real,
                hs_calibration *calibration, hs_run_totals *replayed, hs_error *error) {
    *calibration = hs_calibration_start(real->checked_gc_threads);
    calibration->steers = true;
    calibration->tail_scale = SCATTER;
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        *replayed = (hs_run_totals){0};
        hs_trial trial = {.policy = like->policy,
                          .config = like->config,
                          .calibration = *calibration,
                          .verdict_only = true,
                          .forces_gc = like->forces_gc,
                          .listener = hs_run_totals_listener(replayed)};
        hs_stream stream = {0};
        hs_result result;
        bool ok = hs_replay(source, &stream, &trial, 1, (hs_replay_options){0}, &result, error);
        bool differs = result.refusals && !real->logged.has_failed;
        hs_result_free(&result);
        hs_stream_free(&stream);
        if (!ok)
            return false;
        if (differs)
            return hs_fail(
                error,
                "the input runs out of memory in this log's heap of %s, which the logged "
                "program did not: they are not the same workload, or that heap is too "
                "near the minimum",
                hs_size_label(like->config.heap_bytes).text);
        if (!replayed->timed)
            return hs_fail(error,
                           "the input causes no collection in this log's heap of %s: record for "
                           "longer, or log a run in a smaller heap",
                           hs_size_label(like->config.heap_bytes).text);
        if (!correct(calibration, &real->logged, replayed, like->forces_gc))
            return hs_fail(error, "calibration needs a log of every collection, with sizes and "
                                  "pause times, and at least three of them");
        if (fabs(calibration->work_scale / trial.calibration.work_scale - 1) < SETTLED)
            break;
    }
    return true;
}

bool hs_calibrate(hs_source source, const hs_trial *like, const hs_figures *real,
                  hs_calibration *calibration, hs_error *error) {
    return fit(source, like, real, calibration, &(hs_run_totals){0}, error);
}

// A pause depends on how much was allocated before it. The JVM may have grown its young generation
// beyond the model's share of the committed heap, so that heap grows until both collect as often.
bool hs_calibrate_on_sample(hs_source source, hs_trial *like, const hs_figures *real,
                            hs_calibration *calibration) {
    like->forces_gc = real->logged.full_pauses > 0;
    like->config.heap_bytes = real->committed_heap_bytes;
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        like->config.heap_bytes =
            hs_round_up(like->config.heap_bytes, like->policy->heap_step_bytes);
        hs_run_totals replayed;
        if (!fit(source, like, real, calibration, &replayed, &(hs_error){0}))
            return false;
        double excess = (double)without_full_pauses(replayed).timed /
                        (double)without_full_pauses(real->logged).timed;
        if (excess <= ALIKE)
            return excess >= 1 / ALIKE;
        like->config.heap_bytes = (uint64_t)fmin(excess * (double)like->config.heap_bytes, 0x1p50);
    }
    return false;
}
