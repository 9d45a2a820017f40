// The concurrent cycle: when it starts, what it frees, and which regions it leaves to mixed pauses.
#include "policies/hotspot/g1/heap.h"

#include <math.h>

enum {
    LIVE_THRESHOLD_PERCENT = 85, // G1MixedGCLiveThresholdPercent
    HEAP_WASTE_PERCENT = 5,      // G1HeapWastePercent
    MIXED_PAUSE_TARGET = 8,      // G1MixedGCCountTarget
    INITIAL_SAMPLES = 3,         // G1AdaptiveIHOPNumInitialSamples
};

static uint64_t committed_bytes(const hs_g1 *heap) {
    return hs_g1_bytes_of(&heap->regions, hs_g1_committed_count(&heap->regions));
}

static uint64_t threshold_bytes(const hs_g1 *heap) {
    const hs_g1_settings *settings = &heap->settings;
    const hs_g1_cycle *cycle = &heap->cycle;
    if (!settings->adapts_ihop || cycle->seconds_to_mixed.samples < INITIAL_SAMPLES ||
        cycle->old_bytes_per_second.samples < INITIAL_SAMPLES)
        return committed_bytes(heap) * settings->ihop_percent / 100;

    // Start so that the old regions reach this target just as the first mixed pause comes.
    uint64_t limit_bytes = hs_g1_bytes_of(&heap->regions, heap->regions.count);
    uint64_t target_bytes =
        hs_min(limit_bytes * (100 - settings->reserve_percent - HEAP_WASTE_PERCENT) / 100,
               committed_bytes(heap) * (100 - HEAP_WASTE_PERCENT) / 100);
    double needed_bytes = hs_g1_series_predict(&cycle->seconds_to_mixed) *
                              hs_g1_series_predict(&cycle->old_bytes_per_second) +
                          (double)hs_g1_bytes_of(&heap->regions, heap->young.desired_count);
    return (uint64_t)fmax(0, (double)target_bytes - needed_bytes);
}

bool hs_g1_needs_marking(const hs_g1 *heap, uint64_t request_bytes) {
    const uint32_t *counts = heap->regions.headcount.counts;
    uint64_t old_count = counts[HS_G1_OLD] + counts[HS_G1_HUMONGOUS] + counts[HS_G1_ARCHIVE];
    return heap->cycle.phase == HS_G1_YOUNG_ONLY &&
           hs_g1_bytes_of(&heap->regions, old_count) + request_bytes > threshold_bytes(heap);
}

static bool is_marked_through(const hs_g1_region *region) {
    return region->role == HS_G1_OLD || (region->role == HS_G1_HUMONGOUS && region->top_bytes);
}

// The program goes on allocating while the concurrent threads do this work.
static void schedule_step(hs_g1 *heap, hs_g1_phase phase, hs_work work) {
    heap->cycle.phase = phase;
    hs_set_alarm(heap->world, hs_work_seconds(heap->world, HS_COLLECTION_CYCLE, work), UINT64_MAX);
}

// Marking sees the heap as it was at its start, so what dies later is kept.
void hs_g1_start_marking(hs_g1 *heap) {
    hs_g1_cycle *cycle = &heap->cycle;
    cycle->marking = (hs_work){0};
    HS_G1_EACH_IN_USE(index, &heap->regions) {
        hs_g1_region *region = &heap->regions.items[index];
        cycle->marking.traced_objects += is_marked_through(region)
                                             ? hs_g1_mark(heap->world, region, HS_KEEP_SOFT)
                                             : hs_roster_count(&region->objects);
        if (!region->is_primitive_array)
            cycle->marking.marked_bytes += hs_g1_kept_bytes(region);
    }
    cycle->started_at = hs_clock_seconds(heap->world);
    cycle->is_timing = true;
    schedule_step(heap, HS_G1_MARKING, cycle->marking);
}

static bool is_worth_evacuating(const hs_g1 *heap, uint32_t index) {
    const hs_g1_region *region = &heap->regions.items[index];
    return region->role == HS_G1_OLD && index != heap->old_target &&
           hs_g1_kept_bytes(region) < heap->regions.region_bytes * LIVE_THRESHOLD_PERCENT / 100;
}

// Remembered sets are rebuilt by a pass over what was marked.
static hs_work rebuilding(const hs_g1_cycle *cycle) {
    return (hs_work){.swept_bytes = cycle->marking.marked_bytes,
                     .traced_objects = cycle->marking.traced_objects};
}

static void remark(hs_g1 *heap) {
    hs_g1_begin_pause(heap, HS_G1_PAUSE_REMARK, "Remark");
    heap->pause.record.work = heap->cycle.marking;
    heap->cycle.failed.count = 0; // They are judged with the rest.
    HS_G1_EACH_IN_USE(index, &heap->regions) {
        hs_g1_region *region = &heap->regions.items[index];
        if (!is_marked_through(region))
            continue;
        region->is_remembered = true;
        if (!region->objects.clumps.count && !region->own_bytes) {
            hs_g1_release(&heap->regions, index);
            if (index == heap->old_target)
                heap->old_target = HS_G1_NO_REGION;
        } else if (is_worth_evacuating(heap, index)) {
            hs_array_push(&heap->cycle.candidates, index);
        }
    }
    hs_g1_resize_by_occupancy(heap);
    schedule_step(heap, HS_G1_REBUILDING, rebuilding(&heap->cycle));
    hs_g1_end_pause(heap);
}

static int compare_fullest_first(const void *a, const void *b, void *context) {
    const hs_g1_region *regions = context;
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    int order = hs_order(hs_g1_kept_bytes(&regions[right]), hs_g1_kept_bytes(&regions[left]));
    return order ? order : hs_order(right, left);
}

// The fullest are left alone for as long as their garbage is within the allowed waste.
static void rank_candidates(hs_g1 *heap) {
    hs_g1_region_list *candidates = &heap->cycle.candidates;
    if (!candidates->count)
        return;
    qsort_r(candidates->items, candidates->count, sizeof *candidates->items, compare_fullest_first,
            heap->regions.items);
    size_t most_dropped = candidates->count - hs_divide_up(candidates->count, MIXED_PAUSE_TARGET);
    size_t dropped = 0;
    for (uint64_t waste_bytes = 0; dropped < most_dropped; dropped++) {
        waste_bytes += heap->regions.region_bytes -
                       hs_g1_kept_bytes(&heap->regions.items[candidates->items[dropped]]);
        if (waste_bytes > committed_bytes(heap) * HEAP_WASTE_PERCENT / 100)
            break;
    }
    candidates->count -= dropped;
    for (size_t i = 0; i < candidates->count; i++)
        candidates->items[i] = candidates->items[i + dropped];
    heap->cycle.least_per_pause = (uint32_t)hs_divide_up(candidates->count, MIXED_PAUSE_TARGET);
}

static void clean_up(hs_g1 *heap) {
    hs_g1_cycle *cycle = &heap->cycle;
    hs_g1_begin_pause(heap, HS_G1_PAUSE_CLEANUP, "Cleanup");
    heap->pause.record.work = rebuilding(cycle);
    rank_candidates(heap);
    cycle->phase = cycle->candidates.count ? HS_G1_BEFORE_MIXED : HS_G1_YOUNG_ONLY;
    hs_g1_end_pause(heap);
}

void hs_g1_advance_marking(void *context) {
    hs_g1 *heap = context;
    if (heap->cycle.phase == HS_G1_MARKING)
        remark(heap);
    else if (heap->cycle.phase == HS_G1_REBUILDING)
        clean_up(heap);
}

static uint64_t old_bytes(const hs_g1 *heap) {
    const uint64_t *used_bytes = heap->regions.headcount.used_bytes;
    return used_bytes[HS_G1_OLD] + used_bytes[HS_G1_HUMONGOUS];
}

static void restart_sample(hs_g1 *heap) {
    heap->cycle.sampled_at = hs_clock_seconds(heap->world);
    heap->cycle.old_bytes_at_sample = old_bytes(heap);
}

static void sample_for_threshold(hs_g1 *heap) {
    hs_g1_cycle *cycle = &heap->cycle;
    double now = hs_clock_seconds(heap->world), seconds = now - cycle->sampled_at;
    if (heap->pause.type != HS_G1_PAUSE_MIXED && seconds > 0)
        hs_g1_series_add(&cycle->old_bytes_per_second,
                         (double)hs_minus(old_bytes(heap), cycle->old_bytes_at_sample) / seconds);
    if (heap->pause.type == HS_G1_PAUSE_MIXED && cycle->is_timing) {
        hs_g1_series_add(&cycle->seconds_to_mixed, now - cycle->started_at);
        cycle->is_timing = false;
    }
    restart_sample(heap);
}

// Of the regions that failed to evacuate, only the sparse are tried again.
static void sift_failed_regions(hs_g1 *heap) {
    hs_g1_region_list *failed = &heap->cycle.failed;
    size_t kept = 0;
    for (size_t i = 0; i < failed->count; i++)
        if (is_worth_evacuating(heap, failed->items[i]))
            failed->items[kept++] = failed->items[i];
    failed->count = kept;
}

void hs_g1_cycle_after_evacuation(hs_g1 *heap) {
    hs_g1_cycle *cycle = &heap->cycle;
    if (cycle->phase == HS_G1_BEFORE_MIXED || cycle->phase == HS_G1_MIXED)
        cycle->phase = cycle->candidates.count ? HS_G1_MIXED : HS_G1_YOUNG_ONLY;
    if (heap->pause.type != HS_G1_PAUSE_CONCURRENT_START)
        cycle->is_requested = hs_g1_needs_marking(heap, 0);
    sift_failed_regions(heap);
    sample_for_threshold(heap);
}

void hs_g1_cycle_after_compaction(hs_g1 *heap) {
    hs_g1_cycle *cycle = &heap->cycle;
    // An aborted cycle has not wound down yet, so it cannot be asked for again.
    bool was_running = cycle->phase == HS_G1_MARKING || cycle->phase == HS_G1_REBUILDING;
    cycle->phase = HS_G1_YOUNG_ONLY;
    cycle->candidates.count = cycle->failed.count = 0;
    cycle->is_requested = !was_running && hs_g1_needs_marking(heap, 0);
    restart_sample(heap);
}
