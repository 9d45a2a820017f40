#include "sim/gclog/live.h"

#include <math.h>

#include "sim/base/arithmetic.h"

// Two measurements within this share of each other have seen the same peak.
static const double SAME_PEAK_SHARE = 0.25;
// Of promoted bytes that no collection has looked at since: halfway between none and all.
static const double UNKNOWN_KEPT_SHARE = 0.5;
// Where less than this share of the growth outlasts a measurement, the levels are a sawtooth.
static const double SAWTOOTH_KEPT_SHARE = 0.75;

static uint64_t share_of(uint64_t bytes, double share) {
    return (uint64_t)((double)bytes * share);
}

// Without the generations, all that shows is what the heap grew by.
static void note_survivors(const hs_log_entry *entry, uint64_t earlier_bytes,
                           hs_live_point *point) {
    const hs_collection *collection = &entry->collection;
    bool has_failed = entry->marks & (HS_MARK_PROMOTION_FAILED | HS_MARK_EVACUATION_FAILED) ||
                      collection->young.after_bytes == collection->young.before_bytes;
    uint64_t promoted_bytes = hs_entry_promoted_bytes(entry);
    if (hs_is_known(promoted_bytes) && !has_failed) {
        point->ageing_bytes = hs_known_or(collection->young.after_bytes, 0);
        point->promoted_bytes = promoted_bytes;
    } else if (!hs_is_known(collection->young.after_bytes) &&
               collection->heap.after_bytes < collection->heap.before_bytes) {
        point->promoted_bytes = hs_minus(collection->heap.after_bytes, earlier_bytes);
    }
}

static void add_to_point(const hs_log_entry *entry, uint64_t earlier_bytes, hs_live_point *point) {
    point->entry = entry;
    point->left_bytes = entry->collection.heap.after_bytes;
    point->request_bytes = hs_known_or(entry->request_bytes, point->request_bytes);
    point->is_measured |= hs_entry_is_thorough(entry);
    if (hs_entry_is_thorough(entry))
        point->is_explicit |= (entry->marks & (HS_MARK_EXPLICIT | HS_MARK_METASPACE)) != 0;
    else
        note_survivors(entry, earlier_bytes, point);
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

static void find_points(const hs_gclog *log, hs_live_set *live) {
    trough_search search = {0};
    uint64_t fresh_bytes = 0, earlier_bytes = HS_UNKNOWN;
    double paused_seconds = 0;
    for (size_t i = hs_gclog_last_run(log); i < log->entries.count; i++) {
        const hs_log_entry *entry = &log->entries.items[i];
        const hs_collection *collection = &entry->collection;
        fresh_bytes += hs_gclog_fresh_bytes(log, i);
        if (hs_entry_has_level(entry)) {
            if (!continues(live, fresh_bytes) || log->is_sampled)
                hs_array_push(
                    &live->points,
                    (hs_live_point){.seconds = collection->seconds,
                                    .running_seconds = collection->seconds - paused_seconds,
                                    .fresh_bytes = fresh_bytes,
                                    .found_bytes = hs_known_or(collection->heap.before_bytes, 0)});
            add_to_point(entry, earlier_bytes, hs_array_last(&live->points));
            follow_trough(&search, live);
            earlier_bytes = collection->heap.after_bytes;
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
static void bound_measured(const hs_gclog *log, hs_live_point *point) {
    const hs_collection *collection = &point->entry->collection;
    uint64_t old_bytes = hs_known_or(collection->old.capacity_bytes,
                                     hs_known_or(collection->heap.capacity_bytes, 0));
    uint64_t garbage_bytes = share_of(old_bytes, log->dead_wood_share);
    if (collection->kind != HS_COLLECTION_FULL)
        garbage_bytes += share_of(point->left_bytes, SAME_PEAK_SHARE);
    set_bounds(point, hs_minus(point->left_bytes, hs_min(garbage_bytes, point->left_bytes / 2)),
               point->left_bytes, point->left_bytes);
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
        points[i].is_sawtooth = kept_share < SAWTOOTH_KEPT_SHARE;
    }
    found.kept_share = fmax(kept_share, 0);
    return found;
}

// After the last measurement, growth goes as it did before, for as far as it has been seen to.
static void bound_tail(hs_live_point *point, const stretch *seen) {
    uint64_t grown_bytes = hs_minus(point->left_bytes, seen->from_bytes);
    uint64_t familiar_bytes = hs_min(grown_bytes, seen->grown_bytes);
    uint64_t known_bytes = seen->from_bytes + share_of(familiar_bytes, seen->kept_share);
    uint64_t new_bytes = grown_bytes - familiar_bytes;
    uint64_t low_bytes = survived_bytes(point);
    uint64_t floor_bytes = hs_max(known_bytes, low_bytes);
    uint64_t unknown_bytes = hs_minus(known_bytes + new_bytes, floor_bytes);
    set_bounds(point, low_bytes, floor_bytes + share_of(unknown_bytes, UNKNOWN_KEPT_SHARE),
               share_of(known_bytes, 1 + HS_UNSEEN_PEAK_SHARE) + new_bytes);
}

// True if the highest measurement is borne out by another.
static bool find_measured_peak(hs_live_set *live) {
    uint64_t second_bytes = 0;
    for (size_t i = 0; i < live->points.count; i++) {
        const hs_live_point *point = &live->points.items[i];
        if (!point->is_measured)
            continue;
        live->measured_count++;
        second_bytes = hs_max(second_bytes, hs_min(point->left_bytes, live->measured_peak_bytes));
        live->measured_peak_bytes = hs_max(live->measured_peak_bytes, point->left_bytes);
    }
    return second_bytes > share_of(live->measured_peak_bytes, 1 - SAME_PEAK_SHARE);
}

static void bound_points(const hs_gclog *log, hs_live_set *live) {
    hs_live_point *points = live->points.items;
    bool is_peak_confirmed = find_measured_peak(live);
    uint64_t high_bytes = is_peak_confirmed
                              ? share_of(live->measured_peak_bytes, 1 + HS_UNSEEN_PEAK_SHARE)
                              : HS_UNKNOWN;
    stretch seen = {0};
    size_t first = 0;
    bool is_sawtooth = false;
    for (size_t i = 0; i < live->points.count; i++) {
        if (!points[i].is_measured)
            continue;
        bound_measured(log, &points[i]);
        stretch last = bound_stretch(points, first, i, high_bytes);
        // The first stretch is the program's start, and says nothing of how it goes on.
        if (first)
            seen = (stretch){0, hs_max(seen.grown_bytes, last.grown_bytes), last.kept_share};
        seen.from_bytes = points[i].left_bytes;
        is_sawtooth = first < i ? points[first].is_sawtooth : is_sawtooth;
        first = i + 1;
    }
    for (size_t i = first; i < live->points.count; i++) {
        bound_tail(&points[i], &seen);
        points[i].is_sawtooth = is_sawtooth;
    }
}

hs_live_set hs_live_set_of(const hs_gclog *log) {
    hs_live_set live = {0};
    find_points(log, &live);
    bound_points(log, &live);
    live.is_peak_known = hs_live_set_peak(&live, HS_PLACE_LATEST) <
                         share_of(live.measured_peak_bytes, 1 + SAME_PEAK_SHARE);
    return live;
}

void hs_live_set_free(hs_live_set *live) {
    hs_array_free(&live->points);
}

uint64_t hs_live_set_peak(const hs_live_set *live, hs_placement placement) {
    uint64_t peak_bytes = 0;
    for (size_t i = 0; i < live->points.count; i++)
        peak_bytes = hs_max(peak_bytes, live->points.items[i].live_bytes[placement]);
    return peak_bytes;
}
