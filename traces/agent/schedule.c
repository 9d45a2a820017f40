#include "traces/agent/schedule.h"

#include <math.h>

#include "sim/base/arithmetic.h"

// Replay holds an interval in memory.
#define MAX_INTERVAL_OBJECTS 2000000
#define MIN_STEP_BYTES (256 * HS_KIB)
// A kind is taken to stay alive until it has allocated well over this much and shown otherwise.
#define DOUBT_BYTES 1024.0
// What a checkpoint leaves of the weight of earlier intervals.
#define MEMORY 0.25
// How many checkpoints' worth of the budget is kept for an approach to a new peak.
#define RESERVED_CHECKPOINTS 16

typedef struct {
    double slowdown;      // The whole recording's CPU time to aim for, over the program's own.
    double least_share;   // Checkpoints get this share of the other CPU time even beyond that.
    double grant_seconds; // And this much from the start, for the sake of short programs.
    double peak_share;    // How far live bytes may pass the known peak unseen: this share of it,
    uint64_t peak_bytes;  // or this much, if that is more.
} level;

static const level LEVELS[HS_PRECISION_COUNT] = {
    [HS_PRECISION_LOW] = {0, 0.15, 0.1, 0.10, 4 * HS_MIB},
    [HS_PRECISION_NORMAL] = {4.2, 0.4, 0.3, 0.02, HS_MIB},
    [HS_PRECISION_HIGH] = {4.2, 0.4, 0.3, 0.01, MIN_STEP_BYTES},
};

// At high precision, live bytes cannot pass the known peak by more than this share, at any cost.
#define GUARANTEED_SHARE 0.07

uint32_t hs_schedule_kind(hs_schedule *schedule, uint32_t type, uint64_t bytes) {
    uint64_t key = (uint64_t)type << 32 | hs_highest_bit(bytes | 1);
    uint64_t kind = hs_idmap_get(&schedule->kinds_by_key, key);
    if (kind == HS_ABSENT) {
        kind = schedule->kinds.count;
        hs_array_push(&schedule->kinds, (hs_kind){.growth = 1});
        hs_idmap_put(&schedule->kinds_by_key, key, kind);
    }
    return (uint32_t)kind;
}

// The CPU seconds that all checkpoints so far may have taken.
static double budget_seconds(const hs_schedule *schedule, hs_cpu_use cpu) {
    const level *chosen = &LEVELS[schedule->precision];
    double other_seconds = cpu.total_seconds - schedule->spent_seconds;
    double program_seconds = other_seconds - cpu.allocation_seconds;
    return chosen->grant_seconds + fmax(chosen->slowdown * program_seconds - other_seconds,
                                        chosen->least_share * other_seconds);
}

static bool passes_peak(const hs_schedule *schedule, double bytes, double share,
                        uint64_t least_bytes) {
    double peak_bytes = (double)schedule->peak_bytes;
    return bytes > peak_bytes + fmax(share * peak_bytes, (double)least_bytes);
}

bool hs_schedule_is_due(const hs_schedule *schedule, uint64_t newborn_bytes, hs_cpu_use cpu) {
    const level *chosen = &LEVELS[schedule->precision];
    uint64_t interval_bytes = schedule->born_bytes + newborn_bytes;
    double at_most_bytes = (double)(schedule->live_bytes + interval_bytes);
    double likely_bytes = schedule->expected_bytes + (double)newborn_bytes;
    double budget = budget_seconds(schedule, cpu), credit = budget - schedule->spent_seconds;
    double reserve = fmin(budget / 2, RESERVED_CHECKPOINTS * schedule->last_cost_seconds);
    bool has_spare = credit > reserve + schedule->last_cost_seconds;

    if (schedule->born_count >= MAX_INTERVAL_OBJECTS)
        return true;
    if (passes_peak(schedule, likely_bytes, chosen->peak_share, chosen->peak_bytes) &&
        (credit > 0 || schedule->precision == HS_PRECISION_HIGH))
        return true;
    if (schedule->precision == HS_PRECISION_HIGH &&
        passes_peak(schedule, at_most_bytes, GUARANTEED_SHARE, MIN_STEP_BYTES))
        return true;
    if (passes_peak(schedule, at_most_bytes, chosen->peak_share, MIN_STEP_BYTES))
        return has_spare;
    // Far below the peak, checkpoints only sharpen lifetimes.
    return has_spare && interval_bytes > hs_max(schedule->peak_bytes / 8, MIN_STEP_BYTES);
}

// Growth is net of deaths, so a cache that has filled up counts as growing no more.
static void learn(hs_kind *kind) {
    double born_bytes = (double)kind->born_bytes;
    double kept_bytes = (double)hs_minus(kind->born_bytes, kind->dead_bytes);
    kind->past_born_bytes = MEMORY * kind->past_born_bytes + born_bytes;
    kind->past_kept_bytes = MEMORY * kind->past_kept_bytes + kept_bytes;
    kind->growth = (kind->past_kept_bytes + DOUBT_BYTES) / (kind->past_born_bytes + DOUBT_BYTES);
    kind->born_bytes = kind->dead_bytes = 0;
}

void hs_schedule_checkpoint(hs_schedule *schedule, uint64_t newborn_bytes, double cost_seconds) {
    schedule->live_bytes += schedule->born_bytes;
    for (size_t i = 0; i < schedule->kinds.count; i++) {
        schedule->live_bytes -= schedule->kinds.items[i].dead_bytes;
        learn(&schedule->kinds.items[i]);
    }
    schedule->peak_bytes = hs_max(schedule->peak_bytes, schedule->live_bytes + newborn_bytes);
    schedule->expected_bytes = (double)schedule->live_bytes;
    schedule->born_bytes = schedule->born_count = 0;
    schedule->spent_seconds += cost_seconds;
    schedule->last_cost_seconds = cost_seconds;
}

void hs_schedule_free(hs_schedule *schedule) {
    hs_array_free(&schedule->kinds);
    hs_idmap_free(&schedule->kinds_by_key);
}
