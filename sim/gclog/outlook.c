// A leak grows with the time that the program runs, so its trend is fitted on a clock that stops
// during pauses. The pauses to come are then added: the usual share until the heap is tight, and
// from there one full collection after another.
#include "sim/gclog/outlook.h"

#include <math.h>

#include "sim/base/arithmetic.h"

const char *const hs_trend_names[HS_TREND_COUNT] = {"unknown", "steady", "unproven", "leak"};

enum { LEAST_LEVELS = 4, LEAST_UNCONFIRMED_LEVELS = 8, TIMED_COLLECTIONS = 8, OLDEST_AGE = 16 };

// Levels within this share of the ceiling can grow no further, and are left out of the trend.
static const double FULL_SHARE = 0.98;
// A survivor space is this share of eden. Faster growth overflows it, and then proves no long life.
static const double SURVIVOR_SHARE = 1.0 / 8;
// The usual rule of thumb, for a log that has timed no full collection: a second for each live GiB.
static const double USUAL_SECONDS_PER_BYTE = 1.0 / HS_GIB;
// The factor by which the time in full collections may be off, when timed and when not.
static const double TIMED_DOUBT = 1.5, UNTIMED_DOUBT = 2;

typedef struct {
    const hs_live_point *first, *last;
    HS_ARRAY(hs_level) levels; // On the clock that stops during pauses.
    size_t measured_count;
    double last_measured_seconds;
    double full_seconds; // On the log's clock, if it has come.
} history;

static history history_of(const hs_live_set *live, uint64_t ceiling_bytes, double end_seconds) {
    history past = {.first = live->points.items, .last_measured_seconds = NAN, .full_seconds = NAN};
    for (size_t i = 0; i < live->points.count; i++) {
        const hs_live_point *point = &live->points.items[i];
        if (point->seconds > end_seconds)
            break;
        if (isnan(point->seconds))
            continue;
        past.last = point;
        bool is_full = point->is_measured && ceiling_bytes &&
                       (double)point->left_bytes > FULL_SHARE * (double)ceiling_bytes;
        if (point->is_measured && !is_full)
            past.full_seconds = NAN;
        if (point->is_sawtooth || !isnan(past.full_seconds))
            continue;
        hs_array_push(&past.levels, (hs_level){point->running_seconds, point->left_bytes});
        past.full_seconds = is_full ? point->seconds : NAN;
        past.measured_count += point->is_measured;
        if (point->is_measured)
            past.last_measured_seconds = point->running_seconds;
    }
    return past;
}

// What the second half of the history was like.
typedef struct {
    double allocated_bytes_per_second; // Of running time.
    double slowdown;                   // Time on the log's clock for each second of running.
    bool is_all_tenured;               // What survives once goes on to the old generation.
} habits;

static habits habits_of(const history *past) {
    const hs_live_point *middle = past->last;
    double half_seconds = (past->first->running_seconds + past->last->running_seconds) / 2;
    double fresh_bytes = 0, ageing_bytes = 0, promoted_bytes = 0;
    double young_seconds = 0;
    for (; middle > past->first && middle->running_seconds > half_seconds; middle--) {
        fresh_bytes += (double)middle->fresh_bytes;
        ageing_bytes += (double)middle->ageing_bytes;
        promoted_bytes += (double)middle->promoted_bytes;
        if (middle->entry->collection.kind != HS_COLLECTION_FULL)
            young_seconds += fmax(middle->entry->collection.pause_seconds, 0);
    }
    double seconds = past->last->running_seconds - middle->running_seconds;
    return (habits){fresh_bytes / seconds, 1 + young_seconds / seconds,
                    ageing_bytes <= OLDEST_AGE * promoted_bytes};
}

// Per live byte, of the latest ones. NAN if none was near enough to the ceiling to go by.
static double full_collection_cost(const history *past, uint64_t ceiling_bytes) {
    double seconds = 0, bytes = 0;
    size_t count = 0;
    for (const hs_live_point *point = past->last; point > past->first; point--) {
        const hs_collection *collection = &point->entry->collection;
        if (collection->kind != HS_COLLECTION_FULL || point->left_bytes < ceiling_bytes / 8 ||
            !(collection->total_seconds > 0))
            continue;
        seconds += collection->total_seconds / point->entry->count;
        bytes += (double)point->left_bytes;
        if (++count == TIMED_COLLECTIONS)
            break;
    }
    return count ? seconds / bytes : NAN;
}

// Each full collection makes the same room less the share that leaked, so the room shrinks
// geometrically, down to where the collector gives up.
static double struggle_seconds(const hs_log_ceiling *ceiling, double room_bytes,
                               double leaked_share, double pause_seconds, const habits *usual) {
    double starved_bytes =
        usual->allocated_bytes_per_second * pause_seconds * ceiling->least_running_share;
    double last_bytes = fmax((double)ceiling->last_room_bytes, starved_bytes);
    double first_bytes = fmin(room_bytes, (double)ceiling->tight_room_bytes);
    if (first_bytes <= last_bytes || !(leaked_share < 1))
        return pause_seconds;
    return pause_seconds * log(first_bytes / last_bytes) / -log1p(-leaked_share);
}

static void set_times(const history *past, const hs_log_ceiling *ceiling, const habits *usual,
                      hs_log_outlook *outlook) {
    hs_forecast *forecast = &outlook->forecast;
    double usable_bytes = (double)ceiling->usable_bytes;
    double cost = full_collection_cost(past, ceiling->usable_bytes);
    double doubt = isnan(cost) ? UNTIMED_DOUBT : TIMED_DOUBT;
    double pause_seconds = (isnan(cost) ? USUAL_SECONDS_PER_BYTE : cost) * usable_bytes;
    double leaked_share = forecast->bytes_per_second / usual->allocated_bytes_per_second;
    double room_bytes = usable_bytes - (double)outlook->last_bytes;
    double struggle = struggle_seconds(ceiling, room_bytes, leaked_share, pause_seconds, usual);

    double now = hs_entry_end_seconds(past->last->entry), running = past->last->running_seconds;
    double left = fmax(forecast->oom_seconds - running, 0) * usual->slowdown;
    double least = fmax(forecast->low_seconds - running, 0) * usual->slowdown;
    double most = fmax(forecast->high_seconds - running, 0) * usual->slowdown;
    forecast->oom_seconds = now + left + struggle;
    forecast->low_seconds = now + least + struggle / doubt;
    forecast->high_seconds = now + most + struggle * doubt;
    if (!isnan(past->full_seconds))
        return;
    hs_log_ceiling nearly = *ceiling;
    double margin_bytes = (1 - FULL_SHARE) * usable_bytes;
    nearly.last_room_bytes = hs_max(nearly.last_room_bytes, (uint64_t)margin_bytes);
    outlook->full_seconds =
        fmin(now + fmax(left - margin_bytes / forecast->bytes_per_second, 0) +
                 struggle_seconds(&nearly, room_bytes, leaked_share, pause_seconds, usual),
             forecast->oom_seconds);
}

static bool is_confirmed(const history *past) {
    double start = past->levels.items[0].seconds, end = hs_array_last(&past->levels)->seconds;
    return past->last_measured_seconds > (start + end) / 2;
}

// Growth that no collection has tested is still a leak if objects reach the old generation by
// age, not by overflow, and hardly any that survive once die on the way.
static bool is_leak(const history *past, const hs_log_outlook *outlook, const habits *usual) {
    if (outlook->is_confirmed)
        return past->levels.count >= LEAST_LEVELS;
    return past->levels.count >= LEAST_UNCONFIRMED_LEVELS && usual->is_all_tenured &&
           outlook->forecast.bytes_per_second < SURVIVOR_SHARE * usual->allocated_bytes_per_second;
}

static void judge_trend(const history *past, const hs_log_ceiling *ceiling,
                        hs_log_outlook *outlook) {
    hs_forecast *forecast = &outlook->forecast;
    *forecast = hs_forecast_levels(past->levels.items, past->levels.count,
                                   ceiling->usable_bytes ? ceiling->usable_bytes : UINT64_MAX);
    outlook->is_confirmed = is_confirmed(past);
    if (!forecast->is_leak) {
        if (past->measured_count > 1 || past->levels.count >= LEAST_UNCONFIRMED_LEVELS)
            outlook->trend = HS_TREND_STEADY;
        return;
    }
    habits usual = habits_of(past);
    forecast->is_leak = is_leak(past, outlook, &usual);
    outlook->trend = forecast->is_leak ? HS_TREND_LEAK : HS_TREND_UNPROVEN;
    if (ceiling->usable_bytes)
        set_times(past, ceiling, &usual, outlook);
}

hs_log_outlook hs_log_outlook_of(const hs_gclog *log, const hs_live_set *live,
                                 hs_log_ceiling ceiling, double failure_seconds) {
    if (log->is_relative || log->omits_collections)
        ceiling.tight_room_bytes = 0; // Without the allocation rate the struggle has no length.
    history past = history_of(live, ceiling.usable_bytes, failure_seconds);
    hs_log_outlook outlook = {.forecast = {false, NAN, NAN, NAN, NAN},
                              .full_seconds = past.full_seconds,
                              .last_seconds = past.last ? past.last->seconds : NAN,
                              .last_bytes = past.last ? past.last->live_bytes[HS_PLACE_LATEST] : 0,
                              .ceiling_bytes = ceiling.usable_bytes,
                              .has_failed = !isnan(failure_seconds)};
    if (past.levels.count > 1)
        judge_trend(&past, &ceiling, &outlook);
    if (outlook.has_failed) {
        outlook.full_seconds = past.full_seconds;
        outlook.forecast.oom_seconds = outlook.forecast.low_seconds =
            outlook.forecast.high_seconds = failure_seconds;
    }
    hs_array_free(&past.levels);
    return outlook;
}
