// A leak grows with the time that the program runs, so its trend is found on a clock that stops
// during pauses. The pauses to come are then added: the usual share until the heap is tight, and
// from there one full collection after another.
#include "sim/gclog/outlook.h"

#include <math.h>

#include "sim/base/arithmetic.h"

enum { TIMED_COLLECTIONS = 32, OLDEST_AGE = 16 };

// A heap is full from this share of its ceiling on, and until it falls below the second.
static const double FULL_SHARE = 0.98, RECOVERED_SHARE = 0.9;
// The usual rule of thumb, for a log that has timed no full collection: a second for each live GiB.
static const double USUAL_SECONDS_PER_BYTE = 1.0 / HS_GIB;
// The time in full collections may be this much shorter, as one larger request can end it, or
// longer.
static const double LEAST_STRUGGLE_SHARE = 0.4, MOST_STRUGGLE_SHARE = 1.35;
// No range reaches less far than these shares of the whole run. Real programs tend to fail late.
static const double LEAST_SOONER = 0.06, LEAST_LATER = 0.2;

// A program has started when this share of its class metadata is there, or after ten minutes.
static const double LOADED_SHARE = 0.9, LONGEST_START_SECONDS = 600;

// The points up to the failure, and the levels up to where the heap became full.
typedef struct {
    const hs_live_point *first, *last;
    const hs_live_point *filling; // NULL if it is not full.
    HS_ARRAY(hs_level) levels;
    // Over the later half of those levels:
    double allocated_bytes_per_second;
    double slowdown; // Time on the log's clock for each second of running.
} history;

static bool is_after(const hs_log_entry *entry, const hs_log_failure *failure) {
    return isnan(failure->seconds) ? entry->collection.index >= failure->entries_before
                                   : hs_entry_end_seconds(entry) > failure->seconds;
}

static void find_extent(history *past, const hs_live_set *live, uint64_t ceiling_bytes,
                        const hs_log_failure *failure) {
    for (size_t i = 0; i < live->points.count; i++) {
        const hs_live_point *point = &live->points.items[i];
        if (isnan(point->running_seconds) || (failure && is_after(point->entry, failure)))
            continue;
        past->first = past->first ? past->first : point;
        past->last = point;
        double share = ceiling_bytes ? (double)point->trend_bytes / (double)ceiling_bytes : 0;
        if (point->is_measured && share < RECOVERED_SHARE)
            past->filling = NULL;
        else if (point->is_measured && share > FULL_SHARE && !past->filling)
            past->filling = point;
    }
}

// Returns what growth that no collection has measured is known by. It is of old objects if what
// survives once goes on to the old generation, and not because it overflows the survivor space.
static hs_evidence find_habits(history *past, const hs_live_point *end) {
    double middle = (past->first->running_seconds + end->running_seconds) / 2;
    double fresh_bytes = 0, ageing_bytes = 0, promoted_bytes = 0, young_seconds = 0;
    const hs_live_point *point = end;
    for (; point > past->first && !(point->running_seconds <= middle); point--) {
        fresh_bytes += (double)point->fresh_bytes;
        ageing_bytes += (double)point->ageing_bytes;
        promoted_bytes += (double)point->promoted_bytes;
        if (point->entry->collection.kind != HS_COLLECTION_FULL)
            young_seconds += fmax(point->entry->collection.pause_seconds, 0);
    }
    double seconds = fmax(end->running_seconds - point->running_seconds, 1e-6);
    past->allocated_bytes_per_second = fresh_bytes / seconds;
    past->slowdown = 1 + young_seconds / seconds;
    return ageing_bytes <= OLDEST_AGE * promoted_bytes &&
                   (double)hs_minus(end->left_bytes, point->left_bytes) <
                       HS_SURVIVOR_SHARE * fresh_bytes
               ? HS_EVIDENCE_AGED
               : HS_EVIDENCE_NONE;
}

static void find_levels(history *past) {
    const hs_live_point *end = past->filling ? past->filling : past->last;
    hs_evidence unmeasured = find_habits(past, end);
    for (const hs_live_point *point = past->first; point <= end; point++)
        if (hs_is_known(point->trend_bytes) && !isnan(point->running_seconds))
            hs_array_push(&past->levels,
                          (hs_level){point->running_seconds, point->trend_bytes,
                                     point->entry->collection.allocated_bytes,
                                     point->is_measured ? HS_EVIDENCE_MEASURED : unmeasured});
}

// The end of a leak, as far as it has been seen.
typedef struct {
    double pause_seconds; // Of a full collection at the ceiling.
    double tight_count;   // Full collections so far that left the heap nearly full.
} struggle;

static struggle struggle_so_far(const history *past, uint64_t usable_bytes) {
    double costs[TIMED_COLLECTIONS];
    size_t count = 0;
    struggle seen = {0};
    for (const hs_live_point *point = past->last; point > past->first; point--) {
        const hs_collection *collection = &point->entry->collection;
        if (!hs_entry_is_thorough(point->entry) || point->left_bytes <= usable_bytes / 8)
            continue;
        if ((double)point->left_bytes > RECOVERED_SHARE * (double)usable_bytes)
            seen.tight_count += point->entry->count;
        if (count < TIMED_COLLECTIONS && collection->total_seconds > 0)
            costs[count++] =
                collection->total_seconds / point->entry->count / (double)point->left_bytes;
    }
    // Marking costs next to nothing for a large array.
    double large_share = (double)hs_known_or(past->last->entry->large_object_bytes, 0) /
                         fmax((double)past->last->left_bytes, 1);
    seen.pause_seconds =
        (double)usable_bytes *
        (count ? hs_median(costs, count) : USUAL_SECONDS_PER_BYTE * fmax(1 - large_share, 0));
    return seen;
}

// Each full collection makes the same room less the share that leaked, so the room shrinks
// geometrically.
static double collections_to_shrink(double room_bytes, double last_bytes, double leaked_share) {
    return room_bytes > last_bytes && leaked_share < 1
               ? log(room_bytes / fmax(last_bytes, 1)) / -log1p(-leaked_share)
               : 0;
}

static double collections_to_fail(const history *past, const hs_log_ceiling *ceiling,
                                  const struggle *seen, double room_bytes, double leaked_share) {
    if (ceiling->region_bytes)
        return fmax((double)ceiling->last_region_count / fmin(leaked_share, 1) - seen->tight_count,
                    0);
    double last_bytes = (double)ceiling->last_room_bytes;
    if (ceiling->least_running_share > 0)
        last_bytes = fmin(last_bytes, past->allocated_bytes_per_second * seen->pause_seconds *
                                          ceiling->least_running_share);
    return collections_to_shrink(room_bytes, last_bytes, leaked_share) + ceiling->patience;
}

// Moves the forecast to the log's clock.
static void add_pauses(const history *past, const hs_log_ceiling *ceiling,
                       hs_log_outlook *outlook) {
    hs_forecast *forecast = &outlook->forecast;
    struggle seen = struggle_so_far(past, ceiling->usable_bytes);
    double leaked_share =
        fmax(forecast->leaked_share, forecast->bytes_per_second / past->allocated_bytes_per_second);
    double room_bytes = (double)hs_min(hs_minus(ceiling->usable_bytes, outlook->last_bytes),
                                       ceiling->tight_room_bytes);
    double struggle_seconds =
        seen.pause_seconds * collections_to_fail(past, ceiling, &seen, room_bytes, leaked_share);

    double now = hs_entry_end_seconds(past->last->entry), running = past->last->running_seconds;
    double left = fmax(forecast->oom_seconds - running, 0) * past->slowdown;
    double least = fmax(forecast->low_seconds - running, 0) * past->slowdown;
    double most = fmax(forecast->high_seconds - running, 0) * past->slowdown;
    double overdue = fmax(now - outlook->full_seconds, 0);
    // The pace of the leak and the cost of a collection err independently.
    double sooner = hypot(left - least, struggle_seconds * (1 - LEAST_STRUGGLE_SHARE));
    double later = hypot(most - left, struggle_seconds * (MOST_STRUGGLE_SHARE - 1));
    // A heap that is full may hold out for as long again, and may fail at once. One that is down
    // to its last resort for a request has no more to count on.
    bool is_at_last_resort = past->filling && past->last->entry->marks & HS_MARK_LAST_RESORT;
    double likely = fmax(is_at_last_resort ? 0 : left + struggle_seconds, overdue / 2);
    later += fmax(left + struggle_seconds - likely, 0);
    double whole = now + likely - past->first->seconds;
    forecast->oom_seconds = now + likely;
    forecast->low_seconds =
        now + (overdue > 0 ? 0 : fmax(likely - fmax(sooner, LEAST_SOONER * whole), 0));
    forecast->high_seconds = now + likely + fmax(fmax(later, overdue), LEAST_LATER * whole);
    if (past->filling)
        return;
    double margin_bytes = (1 - FULL_SHARE) * (double)ceiling->usable_bytes;
    outlook->full_seconds =
        fmin(now + fmax(left - margin_bytes / forecast->bytes_per_second, 0) +
                 seen.pause_seconds * collections_to_shrink(room_bytes, margin_bytes, leaked_share),
             forecast->oom_seconds);
}

// Whether the later half of a young run still loads classes.
static bool is_starting(const history *past) {
    const hs_live_point *last = past->last;
    uint64_t last_bytes = hs_known_or(last->entry->metaspace_bytes, 0);
    for (const hs_live_point *point = last;
         point >= past->first && point->seconds >= last->seconds / 2 &&
         last->seconds < LONGEST_START_SECONDS;
         point--)
        if (point->entry->marks & HS_MARK_METASPACE ||
            (double)point->entry->metaspace_bytes < LOADED_SHARE * (double)last_bytes)
            return true;
    return false;
}

// Of the last run. A program that goes on for as long again has got over its error.
static const hs_log_failure *final_failure(const hs_gclog *log) {
    if (!log->entries.count)
        return NULL;
    size_t first = log->last_run;
    double start = fmax(log->entries.items[first].collection.seconds, 0);
    double middle = (start + hs_array_last(&log->entries)->collection.seconds) / 2;
    for (size_t i = 0; i < log->failures.count; i++) {
        const hs_log_failure *failure = &log->failures.items[i];
        bool is_late = isnan(failure->seconds) || isnan(middle)
                           ? 2 * failure->entries_before >= first + log->entries.count
                           : failure->seconds >= middle;
        if (failure->entries_before > first && is_late)
            return failure;
    }
    return NULL;
}

hs_log_outlook hs_log_outlook_of(const hs_gclog *log, const hs_live_set *live,
                                 const hs_log_rules *rules, uint64_t limit_bytes) {
    hs_log_ceiling ceiling = rules->ceiling(log, limit_bytes);
    // Without the allocation rate, the last struggle has no length.
    if (log->is_relative || log->omits_collections)
        ceiling = (hs_log_ceiling){.usable_bytes = ceiling.usable_bytes};
    const hs_log_entry *last_gasp = hs_silent_failure(rules, log, false);
    const hs_log_failure *failure =
        last_gasp ? &(hs_log_failure){.seconds = hs_entry_end_seconds(last_gasp),
                                      .entries_before = last_gasp->collection.index + 1}
                  : final_failure(log);
    history past = {0};
    find_extent(&past, live, ceiling.usable_bytes, failure);
    hs_log_outlook outlook = {.full_seconds = past.filling ? past.filling->seconds : NAN,
                              .last_seconds = past.last ? past.last->seconds : NAN,
                              .ceiling_bytes = ceiling.usable_bytes,
                              .is_full = past.filling != NULL,
                              .has_failed = failure != NULL};
    if (past.last) {
        outlook.last_bytes =
            hs_known_or(past.last->trend_bytes, past.last->live_bytes[HS_PLACE_LIKELY]);
        if (!log->is_mixed)
            find_levels(&past);
    }
    hs_forecast *forecast = &outlook.forecast;
    *forecast = hs_forecast_trend(past.levels.items, past.levels.count, failure || past.filling);
    outlook.is_starting = past.last && !failure && !past.filling && is_starting(&past);
    if (outlook.is_starting && forecast->trend == HS_TREND_LEAK)
        forecast->trend = HS_TREND_UNPROVEN;
    forecast->is_aged &= !outlook.is_starting;
    // What may be start-up is followed only a short way: to a ceiling at most four times as high.
    bool is_far = (forecast->is_brief || outlook.is_starting) &&
                  outlook.last_bytes < ceiling.usable_bytes / 4;
    if (isnan(outlook.last_seconds))
        forecast->bytes_per_second = NAN;
    else if (ceiling.usable_bytes && !failure && !is_far)
        hs_forecast_times(forecast, ceiling.usable_bytes);
    if (failure)
        forecast->oom_seconds = forecast->low_seconds = forecast->high_seconds = failure->seconds;
    else if (past.last && !isnan(forecast->oom_seconds))
        add_pauses(&past, &ceiling, &outlook);
    hs_array_free(&past.levels);
    return outlook;
}
