#include "sim/gclog/live.h"

#include <math.h>

#include "sim/base/arithmetic.h"

// However calm the measurements, a peak between two of them may be this much higher.
static const double UNSEEN_PEAK_SHARE = 0.15;
// Two measurements within this share of each other have seen the same peak.
static const double SAME_PEAK_SHARE = 0.25;
// Of overflow that no collection has looked at since. Few programs could keep it all and go on.
static const double OVERFLOW_DYING_SHARE = 2.0 / 3;
// With more measurements than this, less and less of a swing can have escaped them all.
static const double FEW_MEASUREMENTS = 8;
// A survivor space that is this full has overflowed.
static const double BRIMMING_SHARE = 0.95;
// Where less than this share of the growth outlasts a measurement, the levels are a sawtooth.
static const double SAWTOOTH_KEPT_SHARE = 0.5;

// ZGC leaves pages that are under a quarter garbage as they are. So this much of a page is live, on
// average, and the heap is full that much sooner.
static const double PAGE_LIVE_SHARE = 0.875;

static uint64_t share_of(uint64_t bytes, double share) {
    return (uint64_t)((double)bytes * share);
}

// One that failed says nothing of what survived.
static void note_survivors(const hs_gclog *log, const hs_log_entry *entry, hs_live_point *point) {
    const hs_occupancy *young = &entry->collection.young;
    uint64_t promoted_bytes = hs_entry_promoted_bytes(entry);
    if (hs_is_known(promoted_bytes) && hs_known_or(young->after_bytes, 0) != young->before_bytes &&
        !(entry->marks & (HS_MARK_PROMOTION_FAILED | HS_MARK_EVACUATION_FAILED | HS_MARK_PINNED))) {
        point->ageing_bytes = hs_known_or(young->after_bytes, 0);
        point->promoted_bytes = promoted_bytes;
        point->ages = hs_entry_ages(log, entry);
    }
}

static void add_to_point(const hs_gclog *log, const hs_log_entry *entry, hs_live_point *point) {
    point->entry = entry;
    point->left_bytes = entry->collection.heap.after_bytes;
    if (hs_is_known(entry->collection.live_bytes))
        point->left_bytes =
            hs_min(point->left_bytes, entry->collection.live_bytes + log->resolution_bytes);
    point->request_bytes = hs_known_or(entry->request_bytes, point->request_bytes);
    point->is_measured |= hs_entry_is_thorough(entry);
    if (hs_entry_is_thorough(entry))
        point->is_explicit |= (entry->marks & (HS_MARK_EXPLICIT | HS_MARK_METASPACE)) != 0;
    else
        note_survivors(log, entry, point);
}

static bool is_plain_young(const hs_live_point *point) {
    const hs_collection *collection = &point->entry->collection;
    return !point->is_measured && collection->kind == HS_COLLECTION_YOUNG &&
           !collection->is_concurrent && !hs_is_known(collection->young.after_bytes) &&
           collection->heap.after_bytes < collection->heap.before_bytes;
}

// For a log that does not show the generations. A young collection never shrinks the old one, so
// what a later one frees was still ageing, and the rest of the growth was promoted.
static void infer_survivors(hs_live_point *points, size_t count) {
    uint64_t old_bytes = HS_UNKNOWN;
    for (size_t i = count; i-- > 0;) {
        bool is_plain = is_plain_young(&points[i]);
        uint64_t later_old_bytes = old_bytes;
        old_bytes = hs_min(old_bytes, points[i].left_bytes);
        if (hs_is_known(later_old_bytes))
            points[i + 1].promoted_bytes = later_old_bytes - old_bytes;
        if (is_plain)
            points[i].ageing_bytes =
                hs_min(points[i].left_bytes - old_bytes, points[i].fresh_bytes);
        else
            old_bytes = HS_UNKNOWN;
    }
}

// In a log that counts in MiB, a heap that is nearly full seems to allocate nothing between
// collections; each full collection is a point all the same.
static bool continues(const hs_live_set *live, uint64_t fresh_bytes) {
    return live->points.count && !fresh_bytes && !hs_array_last(&live->points)->is_measured;
}

// After a concurrent cycle, the old generation is cleanest at the lowest level before the next.
typedef struct {
    bool is_open;
    bool has_seen_step; // Of a cycle, since the level last fell.
    size_t lowest;
} trough_search;

static void close_trough(trough_search *search, hs_live_set *live) {
    if (search->is_open)
        live->points.items[search->lowest].is_measured = true;
    search->is_open = false;
}

// A log without details does not say when a sweep has ended, but its level falls then.
static void follow_trough(trough_search *search, hs_live_set *live) {
    size_t last = live->points.count - 1;
    const hs_live_point *points = live->points.items, *point = &points[last];
    bool has_fallen = search->has_seen_step && last && !point->ageing_bytes &&
                      point->left_bytes < points[last - 1].left_bytes;
    if (point->is_measured) {
        *search = (trough_search){0};
    } else if (point->entry->marks & HS_MARK_AFTER_CYCLE || (has_fallen && !search->is_open)) {
        close_trough(search, live);
        *search = (trough_search){.is_open = true, .lowest = last};
    } else if (search->is_open && point->left_bytes < points[search->lowest].left_bytes) {
        search->lowest = last;
    }
}

// For a log with no clock. Counting collections would stretch the end of a leak, where they come
// one after another, into a plateau.
static double progress_at(const hs_gclog *log, size_t index) {
    return (double)(log->is_relative ? index
                                     : log->entries.items[index].collection.allocated_bytes);
}

static void find_points(const hs_gclog *log, hs_live_set *live) {
    trough_search search = {0};
    uint64_t fresh_bytes = 0;
    double paused_seconds = 0;
    bool has_clock = hs_gclog_has_clock(log);
    hs_array_reserve(&live->points, log->entries.count - log->last_run);
    for (size_t i = log->last_run; i < log->entries.count; i++) {
        const hs_log_entry *entry = &log->entries.items[i];
        const hs_collection *collection = &entry->collection;
        fresh_bytes += hs_gclog_fresh_bytes(log, i);
        if (hs_entry_has_level(entry)) {
            if (!continues(live, fresh_bytes) || log->is_sampled)
                hs_array_push(&live->points,
                              (hs_live_point){.seconds = collection->seconds,
                                              .running_seconds =
                                                  has_clock ? collection->seconds - paused_seconds
                                                            : progress_at(log, i),
                                              .fresh_bytes = fresh_bytes});
            add_to_point(log, entry, hs_array_last(&live->points));
            live->has_marked |= hs_is_known(collection->live_bytes);
            follow_trough(&search, live);
            fresh_bytes = 0;
        } else {
            close_trough(&search, live);
            search.has_seen_step = true;
        }
        paused_seconds += fmax(collection->pause_seconds, 0);
    }
    close_trough(&search, live);
}

static void set_bounds(hs_live_point *point, uint64_t low_bytes, uint64_t likely_bytes,
                       uint64_t high_bytes) {
    low_bytes = hs_min(low_bytes, point->left_bytes);
    likely_bytes = hs_clamp(likely_bytes, low_bytes, point->left_bytes);
    point->live_bytes[HS_PLACE_EARLIEST] = low_bytes;
    point->live_bytes[HS_PLACE_LIKELY] = likely_bytes;
    point->live_bytes[HS_PLACE_LATEST] = hs_clamp(high_bytes, likely_bytes, point->left_bytes);
}

static uint64_t survived_bytes(const hs_live_point *point) {
    return point->ageing_bytes + point->promoted_bytes;
}

// Even a full collection may leave garbage, and a concurrent one keeps all that was born during it.
static uint64_t least_measured_bytes(const hs_gclog *log, const hs_live_point *point) {
    const hs_collection *collection = &point->entry->collection;
    uint64_t old_bytes = hs_known_or(collection->old.capacity_bytes,
                                     hs_known_or(collection->heap.capacity_bytes, 0));
    uint64_t garbage_bytes = share_of(old_bytes, log->dead_wood_share);
    if (collection->kind != HS_COLLECTION_FULL)
        garbage_bytes += share_of(point->left_bytes, SAME_PEAK_SHARE);
    return point->left_bytes - hs_min(garbage_bytes, point->left_bytes / 2);
}

// Use after a cycle of ZGC or Shenandoah includes all that was born during it.
static bool is_overstated(const hs_gclog *log, const hs_live_point *point) {
    const hs_collection *collection = &point->entry->collection;
    return log->setup.runtime == HS_RUNTIME_HOTSPOT && collection->is_concurrent &&
           !hs_is_known(collection->live_bytes);
}

// The more of the time such cycles run, the less they say; with no duration they bound only above.
static void bound_measurement(const hs_gclog *log, hs_live_point *point, bool is_first) {
    uint64_t low_bytes = least_measured_bytes(log, point), newborn_bytes = 0;
    if (is_overstated(log, point)) {
        double since = hs_entry_end_seconds(point->entry) -
                       (is_first ? 0 : hs_entry_end_seconds(point[-1].entry));
        double cycle_seconds = point->entry->collection.total_seconds;
        double busy_share = cycle_seconds > 0 ? fmin(cycle_seconds / fmax(since, 0), 1) : 1;
        if (cycle_seconds > 0)
            newborn_bytes = hs_min(share_of(point->fresh_bytes, busy_share), point->left_bytes / 2);
        low_bytes = share_of(hs_minus(low_bytes, newborn_bytes), 1 - busy_share);
    }
    set_bounds(point, low_bytes, point->left_bytes - newborn_bytes, point->left_bytes);
}

// The points between two measurements, and what became of the growth across them.
typedef struct {
    uint64_t from_bytes, grown_bytes;
    double kept_share;
} stretch;

static stretch bound_stretch(hs_live_point *points, size_t first, size_t end, uint64_t high_bytes) {
    uint64_t to_bytes = points[end].left_bytes, top_bytes = to_bytes;
    stretch found = {.from_bytes = first ? points[first - 1].left_bytes : 0};
    for (size_t i = first; i < end; i++)
        top_bytes = hs_max(top_bytes, points[i].left_bytes);
    found.grown_bytes = hs_minus(top_bytes, found.from_bytes);
    double change = (double)to_bytes - (double)found.from_bytes;
    double kept_share = found.grown_bytes ? change / (double)found.grown_bytes : 0;
    for (size_t i = first; i < end; i++) {
        double grown = (double)hs_minus(points[i].left_bytes, found.from_bytes);
        set_bounds(&points[i], survived_bytes(&points[i]),
                   (uint64_t)fmax((double)found.from_bytes + kept_share * grown, 0), high_bytes);
        points[i].trend_bytes =
            kept_share < SAWTOOTH_KEPT_SHARE ? HS_UNKNOWN : points[i].live_bytes[HS_PLACE_LIKELY];
    }
    found.kept_share = fmax(kept_share, 0);
    return found;
}

// The share of allocation that overflows the survivor space, in the later half of these points.
static double late_overflow_share(const hs_live_point *points, size_t count) {
    uint64_t fresh_bytes = 0, overflow_bytes = 0;
    for (size_t i = hs_max(count / 2, 1); i < count; i++) {
        const hs_live_point *point = &points[i];
        uint64_t grown_bytes = hs_minus(point->left_bytes, points[i - 1].left_bytes);
        fresh_bytes += point->fresh_bytes;
        if (hs_max(point->ageing_bytes, grown_bytes) >=
            share_of(point->fresh_bytes, HS_SURVIVOR_SHARE * BRIMMING_SHARE))
            overflow_bytes += grown_bytes;
    }
    return fresh_bytes ? fmin((double)overflow_bytes / (double)fresh_bytes, 1) : 0;
}

// After the last measurement, growth goes as it did before, for as far as it has been seen to.
// Growth beyond that is taken to be live, but for part of an overflow that never lets up.
static void bound_tail(hs_live_point *points, size_t count, const stretch *seen,
                       uint64_t high_bytes) {
    double dying_share = late_overflow_share(points, count) * OVERFLOW_DYING_SHARE;
    uint64_t older_bytes = 0; // Allocated before the last interval, whose survivors are live.
    for (hs_live_point *point = points; point < points + count; point++) {
        uint64_t grown_bytes = hs_minus(point->left_bytes, seen->from_bytes);
        uint64_t familiar_bytes = hs_min(grown_bytes, seen->grown_bytes);
        uint64_t known_bytes = seen->from_bytes + share_of(familiar_bytes, seen->kept_share);
        uint64_t new_bytes = grown_bytes - familiar_bytes;
        uint64_t dead_bytes =
            hs_min(share_of(older_bytes, dying_share), share_of(new_bytes, OVERFLOW_DYING_SHARE));
        older_bytes += point->fresh_bytes;
        set_bounds(point, survived_bytes(point), known_bytes + new_bytes - dead_bytes,
                   hs_is_known(high_bytes) ? hs_max(known_bytes, high_bytes) + new_bytes
                                           : HS_UNKNOWN);
    }
}

// Someone who asks for a collection picks the moment. Not one who does so before the program has
// begun to fill the heap, or after it has let go of most of it.
static bool is_chosen_moment(const hs_live_set *live, const hs_live_point *peak) {
    return peak->entry->marks & HS_MARK_EXPLICIT && peak > live->points.items &&
           peak->left_bytes > peak[-1].left_bytes / 2;
}

// The most that is live where only measurements bound it, or HS_UNKNOWN. It takes a highest
// measurement that another bears out or that was asked for, and that no survivors exceed.
static uint64_t find_measured_peak(const hs_gclog *log, hs_live_set *live) {
    const hs_live_point *peak = NULL;
    uint64_t second_bytes = 0, most_survived_bytes = 0, swing_bytes = 0;
    for (size_t i = 0; i < live->points.count; i++) {
        const hs_live_point *point = &live->points.items[i];
        most_survived_bytes = hs_max(most_survived_bytes, survived_bytes(point));
        if (!point->is_measured)
            continue;
        live->measured_count++;
        swing_bytes = hs_max(swing_bytes, hs_minus(live->measured_peak_bytes, point->left_bytes));
        second_bytes = hs_max(second_bytes, hs_min(point->left_bytes, live->measured_peak_bytes));
        peak = point->left_bytes >= live->measured_peak_bytes ? point : peak;
        live->measured_peak_bytes = peak->left_bytes;
    }
    if (!peak || most_survived_bytes > peak->left_bytes ||
        (second_bytes < share_of(peak->left_bytes, 1 - SAME_PEAK_SHARE) &&
         !is_chosen_moment(live, peak)))
        return HS_UNKNOWN;
    // A live set that has fallen this far from a peak may have risen as far.
    double unseen_share = fmin(FEW_MEASUREMENTS / (double)live->measured_count, 1);
    return hs_max(peak->left_bytes + share_of(swing_bytes, unseen_share),
                  share_of(least_measured_bytes(log, peak), 1 + UNSEEN_PEAK_SHARE));
}

static void bound_points(const hs_gclog *log, hs_live_set *live, uint64_t high_bytes) {
    hs_live_point *points = live->points.items;
    stretch seen = {0};
    size_t first = 0;
    bool is_sawtooth = false;
    for (size_t i = 0; i < live->points.count; i++) {
        points[i].trend_bytes = points[i].left_bytes;
        if (!points[i].is_measured)
            continue;
        bound_measurement(log, &points[i], i == 0);
        live->is_overstated |= is_overstated(log, &points[i]);
        stretch last = bound_stretch(points, first, i, high_bytes);
        // What the first stretch kept is the program's start, and says nothing of how it goes on.
        if (first || hs_is_known(high_bytes))
            seen = (stretch){0, hs_max(seen.grown_bytes, last.grown_bytes),
                             first ? last.kept_share : 0};
        seen.from_bytes = points[i].left_bytes;
        is_sawtooth = first < i ? last.kept_share < SAWTOOTH_KEPT_SHARE : is_sawtooth;
        first = i + 1;
    }
    if (first < live->points.count)
        bound_tail(points + first, live->points.count - first, &seen, high_bytes);
    for (size_t i = first; is_sawtooth && i < live->points.count; i++)
        points[i].trend_bytes = HS_UNKNOWN;
}

// Where marking has counted the live bytes, levels of use would only blur their trend.
static void prefer_marked_trend(hs_live_set *live) {
    bool has_marked = false;
    for (size_t i = 0; i < live->points.count; i++) {
        hs_live_point *point = &live->points.items[i];
        const hs_collection *collection = &point->entry->collection;
        has_marked |= hs_is_known(collection->live_bytes);
        if (hs_is_known(collection->live_bytes))
            point->trend_bytes =
                hs_min(collection->heap.after_bytes,
                       (uint64_t)fmin((double)point->left_bytes / PAGE_LIVE_SHARE, 0x1p63));
        else if (has_marked && !point->is_measured)
            point->trend_bytes = HS_UNKNOWN;
    }
}

hs_live_set hs_live_set_of(const hs_gclog *log) {
    hs_live_set live = {0};
    find_points(log, &live);
    infer_survivors(live.points.items, live.points.count);
    uint64_t high_bytes = find_measured_peak(log, &live);
    bound_points(log, &live, high_bytes);
    if (live.has_marked)
        prefer_marked_trend(&live);
    for (size_t i = 0; i < live.points.count; i++) {
        hs_live_point *point = &live.points.items[i];
        // The true peak may have come between two collections, where no point shows it.
        if (hs_is_known(high_bytes) && point->is_measured &&
            point->left_bytes == live.measured_peak_bytes)
            point->live_bytes[HS_PLACE_LATEST] = high_bytes;
        for (size_t placement = 0; placement < HS_PLACEMENT_COUNT; placement++)
            live.peak_bytes[placement] =
                hs_max(live.peak_bytes[placement], point->live_bytes[placement]);
    }
    uint64_t reached_bytes = live.peak_bytes[HS_PLACE_LATEST];
    live.is_peak_known = hs_is_known(high_bytes) && !live.is_overstated &&
                         reached_bytes < share_of(live.measured_peak_bytes, 1 + SAME_PEAK_SHARE);
    return live;
}

void hs_live_set_free(hs_live_set *live) {
    hs_array_free(&live->points);
}

uint64_t hs_live_set_peak(const hs_live_set *live, hs_placement placement) {
    return live->peak_bytes[placement];
}
