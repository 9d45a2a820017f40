// The concurrent cycle of CMS: when it starts, and how far it has come.
#include "policies/hotspot/cms/heap.h"
#include "policies/registry.h"

enum {
    BOOTSTRAP_PERCENT = 50,     // CMSBootstrapOccupancy
    SAFETY_PERCENT = 10,        // CMSIncrementalSafetyFactor
    POLL_SECONDS = 2,           // CMSWaitDuration
    MOST_PRECLEAN_SECONDS = 5,  // CMSMaxAbortablePrecleanTime
    SMALL_EDEN_BYTES = 2 << 20, // CMSScheduleRemarkEdenSizeThreshold
    REMARK_EDEN_PERCENT = 50,   // CMSScheduleRemarkEdenPenetration
    SAMPLING_EDEN_PERCENT = 10, // That, over CMSScheduleRemarkSamplingRatio.
};

const char hs_cms_initial_mark[] = "CMS Initial Mark";
const char hs_cms_final_remark[] = "CMS Final Remark";

void hs_cms_cycle_start(hs_cms_cycle *cycle, const hs_config *config) {
    hs_average average = {.weight_percent = HS_CMS_AVERAGE_WEIGHT};
    *cycle = (hs_cms_cycle){.occupancy_percent = hs_config_integer(config, "occupancy"),
                            .is_by_occupancy_only = hs_config_integer(config, "occupancy-only"),
                            .cycle_length = average,
                            .scavenge_length = average,
                            .consumed_bytes = average};
}

static uint64_t length_of(const hs_cms *heap, double seconds) {
    return (uint64_t)fmin(seconds / heap->pace.seconds_per_byte, (double)(UINT64_MAX / 8));
}

static void enter(hs_cms_cycle *cycle, hs_cms_phase phase, uint64_t length) {
    cycle->phase = phase;
    cycle->phase_started_at = cycle->phase_ends_at;
    cycle->phase_ends_at += length;
}

// A short pause, after which the concurrent thread does the work.
static void pause_and_enter(hs_cms *heap, const char *cause, hs_cms_phase phase, hs_work work) {
    double seconds =
        hs_pace_duration(&heap->pace, &hs_hotspot_cms.costs[HS_COLLECTION_CYCLE], work);
    enter(&heap->cycle, phase, length_of(heap, seconds));
    hs_collection pause = {
        .kind = HS_COLLECTION_CYCLE, .cause = cause, .is_concurrent = true, .work = work};
    hs_journal_begin(&heap->journal, hs_cms_old_state(heap));
    hs_journal_end(&heap->journal, hs_cms_old_state(heap), &pause);
}

// The remark waits to fall halfway between two scavenges, unless it is cheap now or old is short.
static uint64_t preclean_length(const hs_cms *heap) {
    const hs_bump_space *eden = &heap->young.eden;
    uint64_t used_bytes =
        hs_minus(eden->top_bytes, hs_allocated_bytes(heap->world) - heap->cycle.phase_ends_at);
    if (used_bytes <= SMALL_EDEN_BYTES || heap->is_tight || !hs_cms_is_promotion_safe(heap))
        return 0;
    uint64_t percent = REMARK_EDEN_PERCENT;
    if (used_bytes >= eden->capacity_bytes * SAMPLING_EDEN_PERCENT / 100)
        percent += 100;
    return hs_min(eden->capacity_bytes * percent / 100 - used_bytes,
                  length_of(heap, MOST_PRECLEAN_SECONDS));
}

static void finish(hs_cms *heap) {
    hs_cms_cycle *cycle = &heap->cycle;
    hs_cms_old *old = &heap->old;
    hs_cms_old_sweep_to(old, UINT64_MAX);
    // Without compaction old can only grow.
    hs_cms_old_grow_to(old,
                       hs_cms_old_used_bytes(old) * 100 / (100 - heap->sizer.min_free_percent));
    hs_average_add_to_mean(&cycle->cycle_length, (float)(cycle->phase_ends_at - cycle->started_at));
    cycle->phase = HS_CMS_IDLE;
    cycle->polled_at = cycle->phase_ends_at;
    heap->is_tight = false;
}

void hs_cms_advance(hs_cms *heap) {
    hs_cms_cycle *cycle = &heap->cycle;
    hs_pace_now(&heap->pace, heap->world);
    uint64_t now = hs_allocated_bytes(heap->world);
    if (cycle->phase == HS_CMS_MARKING && now >= cycle->phase_ends_at)
        enter(cycle, HS_CMS_PRECLEANING, preclean_length(heap));
    if (cycle->phase == HS_CMS_PRECLEANING && now >= cycle->phase_ends_at)
        pause_and_enter(
            heap, hs_cms_final_remark, HS_CMS_SWEEPING,
            (hs_work){.swept_bytes = hs_cms_old_used_bytes(&heap->old),
                      .traced_objects = heap->old.objects.object_count + heap->old.dead.count});
    if (cycle->phase != HS_CMS_SWEEPING)
        return;
    if (now >= cycle->phase_ends_at) {
        finish(heap);
        return;
    }
    double share = (double)(now - cycle->phase_started_at) /
                   (double)(cycle->phase_ends_at - cycle->phase_started_at);
    hs_cms_old_sweep_to(&heap->old, (uint64_t)(share * (double)heap->old.capacity_bytes));
}

void hs_cms_note_scavenge(hs_cms *heap) {
    hs_cms_cycle *cycle = &heap->cycle;
    uint64_t now = hs_allocated_bytes(heap->world);
    hs_average_add_to_mean(&cycle->scavenge_length, (float)(now - cycle->scavenged_at));
    hs_average_add_to_mean(&cycle->consumed_bytes,
                           (float)(heap->old.taken_bytes - cycle->taken_bytes));
    cycle->scavenged_at = now;
    cycle->taken_bytes = heap->old.taken_bytes;
}

// Whether old would fill during one cycle and one more scavenge (CMSStats::time_until_cms_start).
static bool is_running_late(const hs_cms *heap) {
    const hs_cms_cycle *cycle = &heap->cycle;
    uint64_t next_promotion_bytes =
        hs_min(hs_young_capacity_bytes(&heap->young), hs_average_padded(&heap->promoted));
    uint64_t spare_bytes =
        hs_minus(heap->old.lists.free_bytes, next_promotion_bytes) * (100 - SAFETY_PERCENT) / 100;
    double scavenges = 1 + cycle->cycle_length.mean / fmax(cycle->scavenge_length.mean, 1);
    return scavenges * cycle->consumed_bytes.mean >= (double)spare_bytes;
}

// CMSCollector::shouldConcurrentCollect
static bool is_cycle_due(const hs_cms *heap) {
    const hs_cms_cycle *cycle = &heap->cycle;
    const hs_cms_old *old = &heap->old;
    double percent = 100 * (double)hs_cms_old_used_bytes(old) / (double)old->capacity_bytes;
    if (percent > (double)cycle->occupancy_percent || heap->is_tight ||
        !hs_cms_is_promotion_safe(heap))
        return true;
    if (cycle->is_by_occupancy_only)
        return false;
    bool has_statistics = cycle->cycle_length.samples && cycle->scavenge_length.samples;
    return old->has_expanded ||
           (has_statistics ? is_running_late(heap) : percent >= BOOTSTRAP_PERCENT);
}

// Marking keeps whatever was live at its start.
void hs_cms_consider_cycle(hs_cms *heap) {
    hs_cms_cycle *cycle = &heap->cycle;
    cycle->polled_at = hs_allocated_bytes(heap->world);
    if (cycle->phase != HS_CMS_IDLE || !is_cycle_due(heap))
        return;
    heap->old.has_expanded = false;
    hs_cms_old_mark(&heap->old, heap->world);
    cycle->started_at = cycle->phase_ends_at = cycle->polled_at;
    const hs_ledger *live = &heap->old.objects;
    pause_and_enter(
        heap, hs_cms_initial_mark, HS_CMS_MARKING,
        (hs_work){.marked_bytes = live->object_bytes, .traced_objects = live->object_count});
}

void hs_cms_poll(hs_cms *heap) {
    if (hs_allocated_bytes(heap->world) - heap->cycle.polled_at <= length_of(heap, POLL_SECONDS))
        return;
    hs_cms_advance(heap);
    hs_cms_consider_cycle(heap);
}
