#include "traces/agent/schedule.h"

#include <math.h>

#include "sim/base/arithmetic.h"

// Replay holds an interval in memory.
#define MAX_INTERVAL_OBJECTS 2000000
// A kind is taken to stay alive until it has allocated well over this much and shown otherwise.
#define DOUBT_BYTES 1024.0
// What a checkpoint leaves of the weight of earlier intervals.
#define MEMORY 0.25
// Where most bytes go unreported, those that die between two checkpoints leave no trace, not even
// in the range. So the steps towards a peak stay short, whatever they cost.
#define MOST_HIDDEN_STRETCH 3
// Live bytes may rise by this much before soft references are cleared.
#define SOFT_SLACK_BYTES (256 * HS_KIB)

// What checkpoints may cost, as a share of the rest of the recording's CPU time.
typedef struct {
    double slowdown; // The share is what brings the whole to this many times the program's own,
    double least_share, most_share; // within these bounds.
} budget;

typedef struct {
    double unseen_share;   // Live bytes may pass the known peak unseen by this share of it,
    uint64_t unseen_bytes; // or by this much, if that is more.
    double grant_seconds;  // Free to spend, for the sake of short programs.
    budget for_peaks;      // In all, where a new peak is likely.
    budget for_routine;    // From one checkpoint to the next, elsewhere.
    bool is_guaranteed;    // Not even an unlikely peak may go unseen, whatever it costs.
} level;

// A minimum heap goes in steps of 2 MiB: a smaller error in the peak moves it by one step at most.
static const level LEVELS[HS_PRECISION_COUNT] = {
    [HS_PRECISION_LOW] = {0.10, 4 * HS_MIB, 0.05, {0, 0.2, 0.2}, {0, 0.05, 0.05}, false},
    [HS_PRECISION_NORMAL] = {0.02, 3 * HS_MIB / 2, 0.15, {5, 0.6, 4}, {4.2, 0.2, 1}, false},
    [HS_PRECISION_HIGH] = {0.01, 256 * HS_KIB, 1, {0, INFINITY, INFINITY}, {0, 1, 1}, true},
};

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

static double seconds_of(hs_cpu_use cpu) {
    return cpu.program_seconds + cpu.allocation_seconds;
}

static double share_of(budget allowed, hs_cpu_use cpu) {
    double share = allowed.slowdown * cpu.program_seconds / seconds_of(cpu) - 1;
    return fmin(fmax(share, allowed.least_share), allowed.most_share);
}

// Past the budget the steps towards a peak lengthen. To stop taking them would lose the answer.
static double stretch(const hs_schedule *schedule, const level *chosen, hs_cpu_use cpu) {
    double allowed = chosen->grant_seconds + share_of(chosen->for_peaks, cpu) * seconds_of(cpu);
    double overrun = fmax(1, schedule->spent_seconds / allowed);
    return overrun * overrun;
}

// Routine checkpoints are paced, not saved up for, so they spread evenly and never stop.
static bool can_afford_routine(const hs_schedule *schedule, const level *chosen, hs_cpu_use cpu) {
    double since_last_seconds = seconds_of(cpu) - seconds_of(schedule->last_cpu);
    return schedule->spent_seconds < chosen->grant_seconds ||
           schedule->last_cost_seconds < share_of(chosen->for_routine, cpu) * since_last_seconds;
}

bool hs_schedule_is_due(const hs_schedule *schedule, uint64_t newborn_bytes, hs_cpu_use cpu) {
    const level *chosen = &LEVELS[schedule->precision];
    double peak = (double)schedule->peak_bytes, least_step = (double)chosen->unseen_bytes;
    double born =
        (double)schedule->born_bytes * (1 + schedule->most_hidden_growth) + (double)newborn_bytes;
    double likely_excess = schedule->expected_bytes + (double)newborn_bytes - peak;
    double possible_excess = (double)schedule->live_bytes + born - peak;
    double unseen = fmax(chosen->unseen_share * peak, least_step);

    if (schedule->born_count >= MAX_INTERVAL_OBJECTS)
        return true;
    if (chosen->is_guaranteed && possible_excess > fmax(GUARANTEED_SHARE * peak, least_step))
        return true;
    double step_stretch = stretch(schedule, chosen, cpu);
    // A large live set makes each checkpoint dear, so its steps lengthen faster.
    if (likely_excess > step_stretch * fmax(chosen->unseen_share * peak * step_stretch, least_step))
        return true;
    if (schedule->most_hidden_growth > 1 &&
        (likely_excess > unseen * MOST_HIDDEN_STRETCH || possible_excess > unseen * step_stretch))
        return true;
    // One large array can make a brief peak: a table that rehashes, a buffer and its successor.
    if ((double)newborn_bytes > unseen &&
        (step_stretch > 1 ? likely_excess : possible_excess) > unseen)
        return true;
    // Far below the peak, checkpoints only sharpen lifetimes.
    bool is_useful = possible_excess > unseen || born > fmax(peak / 8, least_step);
    return is_useful && can_afford_routine(schedule, chosen, cpu);
}

bool hs_schedule_expects_rise(const hs_schedule *schedule) {
    return schedule->expected_bytes > (double)(schedule->floor_bytes + SOFT_SLACK_BYTES);
}

uint64_t hs_schedule_live_bytes(const hs_schedule *schedule) {
    uint64_t live_bytes = schedule->live_bytes + schedule->born_bytes;
    for (size_t i = 0; i < schedule->kinds.count; i++)
        live_bytes -= schedule->kinds.items[i].dead_bytes;
    return live_bytes;
}

bool hs_schedule_found_rise(const hs_schedule *schedule, uint64_t newborn_bytes) {
    uint64_t live_bytes = hs_schedule_live_bytes(schedule);
    return live_bytes > schedule->floor_bytes + SOFT_SLACK_BYTES &&
           live_bytes + newborn_bytes > schedule->peak_bytes;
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

static void learn_hidden_growth(hs_schedule *schedule) {
    schedule->past_adopted_bytes =
        MEMORY * schedule->past_adopted_bytes + (double)schedule->adopted_bytes;
    schedule->past_reported_bytes = MEMORY * schedule->past_reported_bytes +
                                    (double)(schedule->born_bytes - schedule->adopted_bytes);
    schedule->hidden_growth =
        schedule->past_adopted_bytes / (schedule->past_reported_bytes + DOUBT_BYTES);
    schedule->most_hidden_growth = fmax(schedule->most_hidden_growth, schedule->hidden_growth);
    schedule->adopted_bytes = 0;
}

void hs_schedule_checkpoint(hs_schedule *schedule, uint64_t newborn_bytes, hs_cpu_use cpu,
                            double cost_seconds, bool has_cleared_soft) {
    schedule->live_bytes = hs_schedule_live_bytes(schedule);
    for (size_t i = 0; i < schedule->kinds.count; i++)
        learn(&schedule->kinds.items[i]);
    learn_hidden_growth(schedule);
    schedule->peak_bytes = hs_max(schedule->peak_bytes, schedule->live_bytes + newborn_bytes);
    if (has_cleared_soft || schedule->live_bytes < schedule->floor_bytes)
        schedule->floor_bytes = schedule->live_bytes;
    schedule->expected_bytes = (double)schedule->live_bytes;
    schedule->born_bytes = schedule->born_count = 0;
    schedule->spent_seconds += cost_seconds;
    schedule->last_cost_seconds = cost_seconds;
    schedule->last_cpu = cpu;
}

void hs_schedule_free(hs_schedule *schedule) {
    hs_array_free(&schedule->kinds);
    hs_idmap_free(&schedule->kinds_by_key);
}
