// From a concurrent cycle to a degenerated one, a full collection and an OutOfMemoryError.
#include "policies/hotspot/shared/journal.h"
#include "policies/hotspot/shenandoah/heap.h"

enum {
    MOST_DEGENERATED = 3, // ShenandoahFullGCThreshold
    MOST_FUTILE = 5,      // ShenandoahNoProgressThreshold
    FIRST_JDK_THAT_GIVES_UP = 22,
    MOST_FUTILE_BEFORE_THAT = 50, // The model's own limit.
    CRITICAL_FREE_PERCENT = 1,    // ShenandoahCriticalFreeThreshold
};

static void report(hs_shenandoah *heap, hs_collection collection, uint64_t before_bytes) {
    collection.heap =
        (hs_occupancy){before_bytes, hs_shenandoah_used_bytes(heap), heap->pages.limit_bytes};
    hs_shenandoah_learn(heap, &collection);
    hs_collected(heap->pages.world, &collection);
}

static bool has_made_progress(const hs_shenandoah *heap, uint64_t before_bytes) {
    const hs_pages *pages = &heap->pages;
    return hs_shenandoah_available_bytes(heap) >=
               pages->limit_bytes / 100 * CRITICAL_FREE_PERCENT &&
           hs_shenandoah_used_bytes(heap) + pages->unit_bytes <= before_bytes;
}

static void collect_fully(hs_shenandoah *heap) {
    uint64_t before_bytes = hs_shenandoah_used_bytes(heap);
    hs_work work = hs_shenandoah_compact(heap);
    heap->degenerated_count = 0;
    heap->futile_count = has_made_progress(heap, before_bytes) ? 0 : heap->futile_count + 1;
    report(
        heap,
        (hs_collection){.kind = HS_COLLECTION_FULL, .cause = hs_allocation_failure, .work = work},
        before_bytes);
}

// Finishes the cycle in a pause, or runs a whole one. False if that got nowhere.
static bool degenerate(hs_shenandoah *heap) {
    hs_shenandoah_cycle *cycle = &heap->cycle;
    uint64_t before_bytes = hs_shenandoah_used_bytes(heap);
    hs_shenandoah_phase phase = cycle->phase;
    if (phase == HS_SHENANDOAH_IDLE)
        hs_shenandoah_start_cycle(heap, hs_allocation_failure, HS_CLEAR_SOFT);
    cycle->degenerated_in = phase;
    hs_work work = hs_shenandoah_finish_cycle(heap);
    heap->degenerated_count++;
    bool has_helped = has_made_progress(heap, before_bytes) && !cycle->has_failed_to_evacuate;
    heap->futile_count = has_helped ? 0 : heap->futile_count;
    report(
        heap,
        (hs_collection){.kind = HS_COLLECTION_CYCLE, .cause = hs_allocation_failure, .work = work},
        before_bytes);
    return has_helped;
}

static bool gives_up(const hs_shenandoah *heap) {
    if (heap->settings.jvm.jdk >= FIRST_JDK_THAT_GIVES_UP)
        return heap->futile_count > MOST_FUTILE;
    if (heap->futile_count < MOST_FUTILE_BEFORE_THAT)
        return false;
    hs_assume(heap->pages.world,
              "%d full collections in a row that leave under 1%% free count as an "
              "OutOfMemoryError. Before JDK %d, Shenandoah itself may go on thrashing.",
              MOST_FUTILE_BEFORE_THAT, FIRST_JDK_THAT_GIVES_UP);
    return true;
}

static bool climb_ladder(hs_shenandoah *heap, const hs_request *request, uint64_t *offset_bytes) {
    if (gives_up(heap)) {
        collect_fully(heap); // For the requests after this one.
        return false;
    }
    while (heap->degenerated_count <= MOST_DEGENERATED && degenerate(heap))
        if (hs_shenandoah_place(heap, request, offset_bytes))
            return true;
    collect_fully(heap);
    return hs_shenandoah_place(heap, request, offset_bytes);
}

static void start_cycle_if_due(hs_shenandoah *heap) {
    if (heap->cycle.phase != HS_SHENANDOAH_IDLE || heap->settings.is_snapshot)
        return;
    const char *trigger = hs_shenandoah_trigger(heap);
    if (trigger)
        hs_shenandoah_start_cycle(heap, trigger, HS_KEEP_SOFT);
}

bool hs_shenandoah_allocate(void *context, const hs_request *request, uint64_t *offset_bytes) {
    hs_shenandoah *heap = context;
    if (hs_pages_place_in_buffer(&heap->pages, request, offset_bytes))
        return true;
    start_cycle_if_due(heap);
    hs_shenandoah_pace(heap, request->bytes);
    return hs_shenandoah_place(heap, request, offset_bytes) ||
           climb_ladder(heap, request, offset_bytes);
}

void hs_shenandoah_wake(void *context) {
    hs_shenandoah *heap = context;
    const hs_shenandoah_cycle *cycle = &heap->cycle;
    if (cycle->phase == HS_SHENANDOAH_IDLE)
        return;
    hs_shenandoah_advance_cycle(heap);
    if (cycle->has_failed_to_evacuate) {
        collect_fully(heap);
    } else if (cycle->phase == HS_SHENANDOAH_IDLE) {
        heap->degenerated_count = heap->futile_count = 0;
        report(heap,
               (hs_collection){.kind = HS_COLLECTION_CYCLE,
                               .cause = cycle->cause,
                               .is_concurrent = true,
                               .work = cycle->work},
               cycle->used_before_bytes);
    }
}

static void finish_at_once(hs_shenandoah *heap) {
    while (heap->cycle.phase != HS_SHENANDOAH_IDLE)
        hs_shenandoah_wake(heap);
}

// System.gc() runs a concurrent cycle. The program waits for it, but that is no stall.
void hs_shenandoah_notify(void *context, hs_event_kind event) {
    hs_shenandoah *heap = context;
    if (event == HS_EVENT_CLOCK) {
        start_cycle_if_due(heap);
    } else if (hs_jvm_is_asked_to_collect(&heap->settings.jvm, heap->pages.world, event)) {
        finish_at_once(heap);
        hs_shenandoah_start_cycle(heap, hs_system_gc, HS_CLEAR_SOFT);
        finish_at_once(heap);
    }
}
