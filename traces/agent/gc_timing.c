#include "traces/agent/gc_timing.h"

#include "sim/base/arithmetic.h"
#include "traces/agent/hotspot.h"

void hs_gc_timing_skip(hs_gc_timing *timing) {
    timing->known_count = timing->capture->jvm_pauses->count;
    timing->known_nanoseconds = timing->capture->jvm_pauses->nanoseconds;
}

void hs_gc_timing_count_own(hs_gc_timing *timing, uint64_t clock_nanoseconds) {
    if (timing->capture->is_concurrent)
        return;
    hs_figures *figures = &timing->capture->stream.figures;
    if (!figures->checked_gc_threads) {
        const uint32_t *threads = hs_hotspot_flag("ParallelGCThreads");
        figures->checked_gc_threads = threads ? *threads : 0;
    }
    hs_gc_timing before = *timing;
    hs_gc_timing_skip(timing);
    hs_run_totals *totals = &figures->logged;
    totals->timed += timing->known_count - before.known_count;
    totals->pause_nanoseconds += timing->known_nanoseconds - before.known_nanoseconds;
    totals->allocated_bytes = timing->allocated_bytes;
    // The recording's clock stands still in a forced collection.
    totals->program_nanoseconds =
        hs_minus(clock_nanoseconds, totals->pause_nanoseconds - totals->full_nanoseconds);
}

void hs_gc_timing_count_forced(hs_gc_timing *timing) {
    if (timing->capture->is_concurrent)
        return;
    uint64_t before_nanoseconds = timing->known_nanoseconds;
    hs_gc_timing_skip(timing);
    hs_run_totals *totals = &timing->capture->stream.figures.logged;
    totals->timed++;
    totals->full_pauses++;
    totals->pause_nanoseconds += timing->known_nanoseconds - before_nanoseconds;
    totals->full_nanoseconds += timing->known_nanoseconds - before_nanoseconds;
}
