// The rules, which docs/logs.md explains:
//  1. The first quarter is start-up, and a few seconds prove nothing.
//  2. Levels grow if a line through their floor rises clear of drift and scatter, and keeps its
//  pace.
//  3. Growth is a leak once it is measured often, or is measured and in proportion to allocation,
//  or
//     has used up the heap. Until it is measured, data that expires in old age looks the same.
// Lines are Theil-Sen lines, which a spike or a late full collection does not tilt.
#include "sim/analysis/forecast.h"

#include <math.h>
#include <stdlib.h>

#include "sim/base/arithmetic.h"

const char *const hs_trend_names[HS_TREND_COUNT] = {"unknown", "steady", "unproven", "leak"};

enum { MAX_FLOORS = 32, RECENT_HALVINGS = 5, DAY_SECONDS = 86400 };

static const double AFTER_START_SHARE = 0.75, LEAST_SECONDS = 5;
// Growth is at least this share of the level, and this many times the scatter about its line.
static const double LEAST_GROWTH = 0.05, LEAST_SIGNAL = 6;
// A program that builds up its data slows down; a leak keeps this share of its pace.
static const double LEAST_PACE = 0.4;
// Enough to outvote a stray one. Of levels that are not measured, it takes twice as many.
static const size_t ENOUGH_LEVELS = 4;
// Levels are in proportion to allocation if none is further off than this share of their rise.
static const double STRAIGHT_SHARE = 0.08;
// Levels that have risen by this factor since the middle have grown, whatever their shape.
static const double CLEAR_RISE = 1.25;
// The pace follows the load, and some of the growth is garbage, so the time left may be this much
// shorter or longer than any of the lines has it.
static const double LEAST_TIME_SHARE = 0.9, MOST_TIME_SHARE = 1.75;

typedef struct {
    double slope;
    double last_bytes; // On the line, at the last point.
    double scatter_bytes, span;
} line;

static int compare_reals(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double hs_median(double *values, size_t count) {
    if (count == 0)
        return 0;
    qsort(values, count, sizeof *values, compare_reals);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

// The lowest level of each of MAX_FLOORS equal stretches of time, and few levels as they are.
static size_t find_floors(const hs_level *levels, size_t count, hs_level floors[MAX_FLOORS]) {
    double start = levels[0].seconds, span = levels[count - 1].seconds - start;
    size_t floor_count = 0;
    double last_stretch = -1;
    for (size_t i = 0; i < count; i++) {
        double place =
            count <= MAX_FLOORS ? (double)i : (levels[i].seconds - start) / span * MAX_FLOORS;
        double stretch = fmin(floor(place), MAX_FLOORS - 1);
        if (stretch > last_stretch) {
            floors[floor_count++] = levels[i];
            last_stretch = stretch;
        } else if (levels[i].bytes < floors[floor_count - 1].bytes) {
            floors[floor_count - 1] = levels[i];
        }
    }
    return floor_count;
}

static double time_of(const hs_level *level) {
    return level->seconds;
}

static double allocation_of(const hs_level *level) {
    return (double)level->allocated_bytes;
}

// Through the last `share` of the floors, and at least `fewest` if there are that many.
static line line_through(const hs_level *floors, size_t floor_count, double share, size_t fewest,
                         double (*axis)(const hs_level *)) {
    size_t count = hs_min(hs_max((size_t)ceil((double)floor_count * share), fewest), floor_count);
    const hs_level *points = floors + floor_count - count;
    double values[MAX_FLOORS * MAX_FLOORS / 2], end = axis(&points[count - 1]);
    size_t slope_count = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count; j++)
            if (axis(&points[j]) > axis(&points[i]))
                values[slope_count++] = ((double)points[j].bytes - (double)points[i].bytes) /
                                        (axis(&points[j]) - axis(&points[i]));
    line found = {.slope = hs_median(values, slope_count), .span = end - axis(points)};
    for (size_t i = 0; i < count; i++)
        values[i] = (double)points[i].bytes + found.slope * (end - axis(&points[i]));
    found.last_bytes = hs_median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - found.last_bytes);
    found.scatter_bytes = hs_median(values, count);
    return found;
}

// Sets the pace, and returns whether that is growth.
static bool find_growth(const hs_level *levels, size_t count, hs_forecast *forecast) {
    hs_level floors[MAX_FLOORS];
    size_t floor_count = find_floors(levels, count, floors);
    line whole = line_through(floors, floor_count, AFTER_START_SHARE, ENOUGH_LEVELS, time_of);
    line half = line_through(floors, floor_count, 0.5, ENOUGH_LEVELS, time_of);
    line latest = line_through(floors, floor_count, 0.25, ENOUGH_LEVELS, time_of);
    // With few levels those three lines are one, and would show a pace that never varies.
    double last_slope = line_through(floors, floor_count, 0.25, 2, time_of).slope;
    forecast->end = floors[floor_count - 1];
    forecast->end.bytes = (uint64_t)fmax(half.last_bytes, 0);
    forecast->bytes_per_second = half.slope;
    forecast->slowest_bytes_per_second =
        fmax(fmin(whole.slope, fmin(half.slope, last_slope)), LEAST_PACE * whole.slope);
    forecast->fastest_bytes_per_second = fmax(whole.slope, fmax(half.slope, last_slope));
    forecast->leaked_share =
        line_through(floors, floor_count, 0.5, ENOUGH_LEVELS, allocation_of).slope;
    double growth_bytes = whole.slope * (forecast->end.seconds - floors[0].seconds);
    return growth_bytes > LEAST_GROWTH * whole.last_bytes &&
           growth_bytes > LEAST_SIGNAL * whole.scatter_bytes &&
           half.slope > LEAST_PACE * whole.slope &&
           latest.slope + 2 * latest.scatter_bytes / latest.span > LEAST_PACE * whole.slope;
}

// The index of the first level in the last `share` of the time; another at least follows.
static size_t start_of_last(const hs_level *levels, size_t count, double share) {
    double end = levels[count - 1].seconds, start = end - share * (end - levels[0].seconds);
    size_t first = count - 2;
    while (first && levels[first - 1].seconds >= start)
        first--;
    return first;
}

typedef struct {
    size_t measured_count;
    uint64_t highest_bytes, fall_bytes; // The fall is the deepest from one measurement to the next.
} survey;

static survey survey_of(const hs_level *levels, size_t count) {
    survey seen = {0};
    uint64_t measured_bytes = 0;
    for (const hs_level *level = levels; level < levels + count; level++) {
        seen.highest_bytes = hs_max(seen.highest_bytes, level->bytes);
        if (level->evidence != HS_EVIDENCE_MEASURED)
            continue;
        seen.measured_count++;
        seen.fall_bytes = hs_max(seen.fall_bytes, hs_minus(measured_bytes, level->bytes));
        measured_bytes = level->bytes;
    }
    return seen;
}

// The speed of the machine and the load bend a line against time, but not one against allocation.
static bool is_straight(const hs_level *levels, size_t count) {
    if (count < 2 * ENOUGH_LEVELS)
        return false;
    const hs_level *first = &levels[count / 8], *last = &levels[count - 1];
    double span = allocation_of(last) - allocation_of(first);
    double rise = (double)last->bytes - (double)first->bytes;
    for (const hs_level *level = first; level <= last; level++) {
        double share = (allocation_of(level) - allocation_of(first)) / span;
        if (!(fabs((double)level->bytes - (double)first->bytes - share * rise) <=
              STRAIGHT_SHARE * rise))
            return false;
    }
    return true;
}

static bool is_proven(const hs_level *levels, size_t count) {
    survey seen = survey_of(levels, count);
    uint64_t rise_bytes = hs_minus(levels[count - 1].bytes,
                                   levels[start_of_last(levels, count, AFTER_START_SHARE)].bytes);
    return (seen.measured_count >= ENOUGH_LEVELS && rise_bytes > 2 * seen.fall_bytes) ||
           is_straight(levels, count);
}

// The longest end of the levels that is measured to climb above all before it. Returns where it
// starts, or 0.
static size_t find_recent_growth(const hs_level *levels, size_t count, hs_forecast *forecast) {
    for (int halving = 1; halving <= RECENT_HALVINGS; halving++) {
        size_t first = start_of_last(levels, count, ldexp(1, -halving));
        hs_forecast recent = *forecast;
        if (count - first >= ENOUGH_LEVELS && levels[count - 1].seconds > levels[first].seconds &&
            survey_of(levels + first, count - first).measured_count &&
            levels[count - 1].bytes > survey_of(levels, first + 1).highest_bytes &&
            find_growth(levels + first, count - first, &recent)) {
            *forecast = recent;
            return first;
        }
    }
    return 0;
}

hs_forecast hs_forecast_trend(const hs_level *levels, size_t count, bool is_used_up) {
    hs_forecast forecast = {
        .bytes_per_second = NAN, .oom_seconds = NAN, .low_seconds = NAN, .high_seconds = NAN};
    if (count < 2 || !(levels[count - 1].seconds > levels[0].seconds))
        return forecast;
    const hs_level *last = &levels[count - 1], *middle = &levels[start_of_last(levels, count, 0.5)];
    survey seen = survey_of(levels, count);
    bool has_risen =
        (double)last->bytes >
        CLEAR_RISE * (double)survey_of(levels, (size_t)(middle - levels) + 1).highest_bytes;
    bool grows = find_growth(levels, count, &forecast);
    size_t first = grows ? 0 : find_recent_growth(levels, count, &forecast);
    grows = (grows || first) && last->bytes > seen.highest_bytes / 2; // Else it has let go.
    size_t later = first + start_of_last(levels + first, count - first, 0.5);
    forecast.is_confirmed = survey_of(levels + later, count - later).measured_count > 0;
    forecast.is_recent = first > 0;
    forecast.is_brief = AFTER_START_SHARE * (last->seconds - levels[0].seconds) < LEAST_SECONDS;
    // A coarse clock can put the middle level at the same moment as the last.
    while (middle > levels &&
           last->seconds - middle->seconds < (last->seconds - levels[0].seconds) / 4)
        middle--;
    if (!grows && is_used_up && has_risen)
        forecast.bytes_per_second = forecast.slowest_bytes_per_second =
            forecast.fastest_bytes_per_second =
                (double)(last->bytes - middle->bytes) / (last->seconds - middle->seconds);
    bool has_lasted = grows && (is_used_up || (!first && !forecast.is_brief));
    forecast.is_aged = has_lasted && !forecast.is_confirmed && last->evidence == HS_EVIDENCE_AGED &&
                       is_straight(levels, count);
    if ((is_used_up && (has_risen || forecast.is_aged)) ||
        (has_lasted && forecast.is_confirmed && is_proven(levels, count)))
        forecast.trend = HS_TREND_LEAK;
    else if (grows && (count > 2 || seen.measured_count == 2))
        forecast.trend = HS_TREND_UNPROVEN;
    else if (seen.measured_count > 1 || (count >= 2 * ENOUGH_LEVELS && !has_risen))
        forecast.trend = HS_TREND_STEADY;
    return forecast;
}

static uint64_t per_day(double bytes_per_second) {
    return (uint64_t)fmin(fmax(bytes_per_second * DAY_SECONDS, 0), 0x1p62);
}

void hs_forecast_store(const hs_forecast *forecast, hs_figures *figures) {
    figures->trend = 1 + forecast->trend;
    if ((forecast->trend != HS_TREND_LEAK && !forecast->is_aged) ||
        isnan(forecast->bytes_per_second))
        return;
    figures->growth_bytes_per_day = per_day(forecast->bytes_per_second);
    figures->slowest_bytes_per_day = per_day(forecast->slowest_bytes_per_second);
    figures->fastest_bytes_per_day = per_day(forecast->fastest_bytes_per_second);
}

hs_forecast hs_forecast_stored(const hs_figures *figures, hs_level end) {
    hs_forecast forecast = hs_forecast_trend(NULL, 0, false);
    forecast.trend =
        figures->trend <= HS_TREND_COUNT ? (hs_trend)(figures->trend - 1) : HS_TREND_UNKNOWN;
    forecast.end = end;
    if (figures->growth_bytes_per_day)
        forecast.bytes_per_second = (double)figures->growth_bytes_per_day / DAY_SECONDS;
    forecast.slowest_bytes_per_second = (double)figures->slowest_bytes_per_day / DAY_SECONDS;
    forecast.fastest_bytes_per_second = (double)figures->fastest_bytes_per_day / DAY_SECONDS;
    return forecast;
}

void hs_forecast_times(hs_forecast *forecast, uint64_t ceiling_bytes) {
    if (forecast->trend < HS_TREND_UNPROVEN || ceiling_bytes == UINT64_MAX ||
        !(forecast->slowest_bytes_per_second > 0))
        return;
    double end = forecast->end.seconds,
           room_bytes = (double)hs_minus(ceiling_bytes, forecast->end.bytes);
    forecast->oom_seconds = end + room_bytes / forecast->bytes_per_second;
    forecast->low_seconds =
        end + room_bytes / forecast->fastest_bytes_per_second * LEAST_TIME_SHARE;
    forecast->high_seconds =
        end + room_bytes / forecast->slowest_bytes_per_second * MOST_TIME_SHARE;
}
