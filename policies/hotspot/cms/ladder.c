// Where CMS puts an object, and the pauses that it tries before it gives up.
#include "policies/hotspot/cms/heap.h"
#include "policies/hotspot/shared/generations.h"

enum { YOUNG_BUFFER_BYTES = 32 * 1024 }; // YoungPLABSize

static void end_pause(hs_cms *heap, hs_collection_kind kind, const char *cause, hs_work work) {
    hs_cms_lists_settle(&heap->old.lists);
    hs_young_resize(&heap->young, &heap->geometry,
                    hs_young_bytes_for(&heap->geometry, &heap->settings, heap->old.capacity_bytes));
    hs_collection collection = {.kind = kind, .cause = cause, .work = work};
    hs_journal_end(&heap->journal, hs_cms_old_state(heap), &collection);
}

// False if it was unsafe or its promotion failed. The VM logs an attempt that it abandons too.
static bool collect_young(hs_cms *heap) {
    hs_young *young = &heap->young;
    hs_journal_begin(&heap->journal, hs_cms_old_state(heap));
    bool is_safe = hs_cms_is_promotion_safe(heap);
    uint64_t taken_bytes = heap->old.taken_bytes;
    hs_scavenge scavenge = {0};
    if (is_safe) {
        scavenge = hs_young_scavenge(young, heap->world, hs_cms_old_promotion(&heap->old));
        if (scavenge.survived_bytes)
            hs_waste_copy_buffers(&young->to, heap->settings.gc_threads, YOUNG_BUFFER_BYTES);
        hs_young_swap(young);
        young->tenuring_threshold =
            hs_tenuring_threshold(&young->ages, young->to.capacity_bytes, &heap->settings);
    }
    hs_average_add_promotion(&heap->promoted, heap->old.taken_bytes - taken_bytes);
    hs_cms_note_scavenge(heap);
    heap->journal.remark = scavenge.has_failed ? hs_promotion_failed : NULL;
    end_pause(heap, HS_COLLECTION_YOUNG, hs_allocation_failure, scavenge.work);
    return is_safe && !scavenge.has_failed;
}

// One thread compacts the whole heap. If young could not be collected, old grows to its maximum.
static void collect_full(hs_cms *heap, const char *cause, hs_soft_rule rule, bool is_young_stuck) {
    hs_young *young = &heap->young;
    hs_cms_old *old = &heap->old;
    hs_journal_begin(&heap->journal, hs_cms_old_state(heap));
    if (heap->cycle.phase != HS_CMS_IDLE)
        heap->journal.remark =
            cause == hs_system_gc ? "concurrent mode interrupted" : "concurrent mode failure";
    heap->cycle.phase = HS_CMS_IDLE;

    hs_work work = hs_young_mark(young, heap->world, rule);
    work.swept_bytes += hs_cms_old_used_bytes(old);
    work.copied_bytes += hs_cms_old_compact(old, heap->world, rule);
    work.marked_bytes += hs_cms_old_used_bytes(old);
    work.traced_objects += old->objects.object_count;
    uint64_t taken_bytes = old->taken_bytes;
    hs_young_compact(young, heap->world, hs_cms_old_tail(old));
    old->taken_bytes = taken_bytes;

    uint64_t capacity_bytes =
        hs_old_sizer_capacity(&heap->sizer, heap->geometry.old, hs_cms_old_used_bytes(old),
                              old->capacity_bytes, old->capacity_bytes);
    hs_cms_old_resize(old, is_young_stuck ? old->largest_bytes : capacity_bytes);
    heap->is_tight = heap->is_from_space_open =
        !hs_bump_is_empty(&young->eden) && !hs_cms_is_promotion_safe(heap);
    end_pause(heap, HS_COLLECTION_FULL, cause, work);
}

static bool try_young(hs_cms *heap, const hs_request *request, uint64_t *offset_bytes) {
    hs_young *young = &heap->young;
    return hs_young_allocate_directly(young, request, offset_bytes) ||
           (heap->is_from_space_open && request->bytes < young->pretenure_bytes &&
            hs_bump_allocate(&young->from, request, offset_bytes));
}

static bool try_without_collecting(hs_cms *heap, const hs_request *request,
                                   uint64_t *offset_bytes) {
    bool may_go_to_old = heap->is_tight || request->bytes > heap->young.eden.capacity_bytes ||
                         request->bytes >= heap->young.pretenure_bytes;
    return try_young(heap, request, offset_bytes) ||
           (may_go_to_old && hs_cms_old_allocate(&heap->old, request, offset_bytes));
}

static bool try_everywhere(hs_cms *heap, const hs_request *request, uint64_t *offset_bytes) {
    return try_young(heap, request, offset_bytes) ||
           hs_cms_old_expand_and_allocate(&heap->old, request, offset_bytes);
}

static bool collect_and_allocate(hs_cms *heap, const hs_request *request, uint64_t *offset_bytes) {
    bool is_pretenured = request->bytes >= heap->young.pretenure_bytes;
    bool is_young_stuck = heap->is_tight || (!is_pretenured && !collect_young(heap));
    if (!is_young_stuck)
        heap->is_from_space_open = false;
    if (is_young_stuck || is_pretenured || request->bytes > hs_bump_room(&heap->young.eden))
        collect_full(heap, hs_allocation_failure, HS_KEEP_SOFT, is_young_stuck);
    if (request->bytes <= hs_bump_room(&heap->young.eden)) // Else the pause may not be over.
        hs_cms_consider_cycle(heap);
    if (try_everywhere(heap, request, offset_bytes))
        return true;
    collect_full(heap, hs_allocation_failure, HS_CLEAR_SOFT, heap->is_tight);
    return try_everywhere(heap, request, offset_bytes);
}

// A dump lists objects by address, not by birth, so they start no collections. Small ones go to
// young first, which leaves old to a large array that may come last.
static bool settle(hs_cms *heap, const hs_request *request, uint64_t *offset_bytes) {
    hs_young *young = &heap->young;
    if (request->bytes >= HS_BULK_LIMIT_BYTES &&
        hs_cms_old_expand_and_allocate(&heap->old, request, offset_bytes))
        return true;
    return hs_bump_allocate(&young->eden, request, offset_bytes) ||
           hs_bump_allocate(&young->from, request, offset_bytes) ||
           hs_cms_old_expand_and_allocate(&heap->old, request, offset_bytes);
}

bool hs_cms_adopt(void *state, const hs_request *request, const hs_residence *residence) {
    hs_cms *heap = state;
    uint64_t hole_bytes = hs_residence_hole(&heap->previous, residence, request->bytes);
    return residence->role != HS_SPACE_YOUNG && hs_cms_old_adopt(&heap->old, request, hole_bytes);
}

bool hs_cms_allocate(void *state, const hs_request *request, uint64_t *offset_bytes) {
    hs_cms *heap = state;
    if ((heap->is_snapshot && settle(heap, request, offset_bytes)) ||
        hs_young_allocate(&heap->young, request, offset_bytes) ||
        try_without_collecting(heap, request, offset_bytes))
        return true;
    hs_cms_sweep(heap);
    return try_without_collecting(heap, request, offset_bytes) ||
           collect_and_allocate(heap, request, offset_bytes);
}

uint64_t hs_cms_allocate_span(void *state, const hs_span *span) {
    hs_cms *heap = state;
    if (heap->is_snapshot)
        return 0;
    uint64_t count = hs_young_allocate_span(&heap->young, span);
    return count || !heap->is_from_space_open
               ? count
               : hs_young_overflow_span(&heap->young, span, true, NULL);
}

void hs_cms_notify(void *state, hs_event_kind event) {
    hs_cms *heap = state;
    if (event == HS_EVENT_CLOCK) {
        hs_cms_poll(heap);
    } else if (hs_jvm_is_asked_to_collect(&heap->settings, heap->world, event)) {
        hs_cms_sweep(heap);
        collect_full(heap, hs_system_gc, HS_KEEP_SOFT, heap->is_tight);
        if (hs_is_opening(heap->world))
            hs_average_forget(&heap->promoted);
    }
}
