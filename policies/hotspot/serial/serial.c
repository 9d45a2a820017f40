// The Serial collector: a copying young generation, and an old one compacted by sliding.
#include "policies/hotspot/flags/flag.h"
#include "policies/hotspot/shared/generations.h"
#include "policies/registry.h"
#include "sim/base/memory.h"

enum {
    ALWAYS_COMPACT_COUNT = 4,       // MarkSweepAlwaysCompactCount
    NEARLY_FULL_FREE_BYTES = 10000, // TenuredGeneration::should_collect
};

typedef struct {
    hs_generations heap;
    hs_old_sizer sizer;
    uint64_t dead_percent;
    bool has_short_ladder;
    uint64_t full_count;
    uint64_t pause_old_bytes; // The capacity of old when the present pause began.
    bool is_tight;            // A full collection could not empty eden: requests may go to old.
} serial_heap;

static bool is_promotion_safe(const hs_generations *heap) {
    uint64_t room_bytes = hs_old_room(heap);
    return hs_bump_is_empty(&heap->young.to) && (room_bytes >= hs_average_padded(&heap->promoted) ||
                                                 room_bytes >= hs_young_used_bytes(&heap->young));
}

static void resize_young(hs_generations *heap) {
    hs_young_resize(&heap->young, &heap->geometry,
                    hs_young_bytes_for(&heap->geometry, &heap->settings, heap->old.capacity_bytes));
}

// False if it was unsafe or its promotion failed.
static bool collect_young(serial_heap *serial) {
    hs_generations *heap = &serial->heap;
    hs_young *young = &heap->young;
    bool is_safe = is_promotion_safe(heap);
    // Older versions count, log and sample an attempt that they abandon.
    if (!is_safe && serial->has_short_ladder)
        return false;

    hs_generations_begin(heap);
    hs_scavenge scavenge = {0};
    if (is_safe) {
        scavenge = hs_young_scavenge(young, heap->world, hs_old_destination(heap));
        hs_young_swap(young);
    }
    bool has_succeeded = is_safe && !scavenge.has_failed;
    if (has_succeeded || !serial->has_short_ladder)
        hs_average_add_promotion(&heap->promoted, scavenge.promoted_bytes);
    if (has_succeeded) {
        young->tenuring_threshold =
            hs_tenuring_threshold(&young->ages, young->to.capacity_bytes, &heap->settings);
        serial->is_tight = false;
        resize_young(heap);
    }
    heap->journal.remark = scavenge.has_failed ? hs_promotion_failed : NULL;
    hs_generations_end(heap, HS_COLLECTION_YOUNG, hs_allocation_failure, scavenge.work);
    return has_succeeded;
}

// Dead runs at the bottom of old stay while they fit the budget, which saves moving what is above.
static uint64_t dead_wood_end(const hs_bump_space *old, uint64_t budget_bytes) {
    for (size_t i = 0; i < old->runs.count; i++) {
        if (old->runs.items[i].bytes > budget_bytes)
            return old->runs.items[i].offset_bytes;
        budget_bytes -= old->runs.items[i].bytes;
    }
    return old->top_bytes;
}

// Clearing soft references is the last resort, which also leaves no dead wood.
static void collect_full(serial_heap *serial, const char *cause, hs_soft_rule rule) {
    hs_generations *heap = &serial->heap;
    hs_bump_space *old = &heap->old;
    hs_generations_begin(heap);
    uint64_t old_before_bytes = old->top_bytes;
    hs_work work = hs_generations_mark(heap, rule);
    bool is_thorough = ++serial->full_count % ALWAYS_COMPACT_COUNT == 0 || rule == HS_CLEAR_SOFT;
    uint64_t budget_bytes = is_thorough ? 0 : old->capacity_bytes * serial->dead_percent / 100;
    work.copied_bytes += hs_bump_slide(old, dead_wood_end(old, budget_bytes));
    hs_young_compact(&heap->young, heap->world, hs_bump_destination(old));

    old->capacity_bytes = hs_old_sizer_capacity(&serial->sizer, heap->geometry.old, old->top_bytes,
                                                old->capacity_bytes, serial->pause_old_bytes);
    resize_young(heap);
    if (serial->has_short_ladder)
        hs_average_add_promotion(&heap->promoted, hs_minus(old->top_bytes, old_before_bytes));
    serial->is_tight = !hs_bump_is_empty(&heap->young.eden) &&
                       (serial->has_short_ladder || !is_promotion_safe(heap));
    hs_generations_end(heap, HS_COLLECTION_FULL, cause, work);
    serial->pause_old_bytes = old->capacity_bytes;
}

static bool is_from_space_open(const serial_heap *serial) {
    return serial->is_tight && !serial->has_short_ladder;
}

static bool try_young(serial_heap *serial, const hs_request *request, uint64_t *offset_bytes) {
    hs_young *young = &serial->heap.young;
    return hs_young_allocate_directly(young, request, offset_bytes) ||
           (is_from_space_open(serial) && request->bytes < young->pretenure_bytes &&
            hs_bump_allocate(&young->from, request, offset_bytes));
}

static bool try_committed(serial_heap *serial, const hs_request *request, uint64_t *offset_bytes) {
    return try_young(serial, request, offset_bytes) ||
           hs_bump_allocate(&serial->heap.old, request, offset_bytes);
}

static bool is_young_collection_enough(serial_heap *serial, uint64_t request_bytes) {
    const hs_generations *heap = &serial->heap;
    if (request_bytes >= heap->young.pretenure_bytes)
        return false;
    if (serial->has_short_ladder)
        return collect_young(serial);
    return !serial->is_tight && collect_young(serial) &&
           request_bytes <= hs_bump_room(&heap->young.eden) &&
           hs_bump_room(&heap->old) >= NEARLY_FULL_FREE_BYTES &&
           heap->old.capacity_bytes == serial->pause_old_bytes;
}

static bool collect_and_allocate(serial_heap *serial, const hs_request *request,
                                 uint64_t *offset_bytes) {
    hs_generations *heap = &serial->heap;
    serial->pause_old_bytes = heap->old.capacity_bytes;
    if (!is_young_collection_enough(serial, request->bytes))
        collect_full(serial, hs_allocation_failure, HS_KEEP_SOFT);
    if (try_committed(serial, request, offset_bytes) ||
        hs_old_allocate(heap, request, offset_bytes))
        return true;
    serial->pause_old_bytes = heap->old.capacity_bytes;
    collect_full(serial, hs_allocation_failure, HS_CLEAR_SOFT);
    return try_committed(serial, request, offset_bytes) ||
           (serial->has_short_ladder && hs_old_allocate(heap, request, offset_bytes));
}

static bool allocate(void *state, const hs_request *request, uint64_t *offset_bytes) {
    serial_heap *serial = state;
    hs_generations *heap = &serial->heap;
    if (hs_generations_is_loading(heap) && hs_generations_settle(heap, request, offset_bytes))
        return true;
    if (hs_young_allocate(&heap->young, request, offset_bytes))
        return true;
    bool may_leave_eden = serial->is_tight || request->bytes > heap->young.eden.capacity_bytes ||
                          request->bytes >= heap->young.pretenure_bytes;
    if (may_leave_eden && try_committed(serial, request, offset_bytes))
        return true;
    return collect_and_allocate(serial, request, offset_bytes);
}

static uint64_t allocate_span(void *state, const hs_span *span) {
    serial_heap *serial = state;
    hs_young *young = &serial->heap.young;
    if (hs_generations_is_loading(&serial->heap))
        return hs_generations_settle_span(&serial->heap, span);
    uint64_t count = hs_young_allocate_span(young, span);
    if (count || !serial->is_tight)
        return count;
    return hs_young_overflow_span(young, span, is_from_space_open(serial), &serial->heap.old);
}

static void notify(void *state, hs_event_kind event) {
    serial_heap *serial = state;
    if (!hs_jvm_is_asked_to_collect(&serial->heap.settings, serial->heap.world, event))
        return;
    serial->pause_old_bytes = serial->heap.old.capacity_bytes;
    collect_full(serial, hs_system_gc, HS_KEEP_SOFT);
    if (hs_is_opening(serial->heap.world))
        hs_average_forget(&serial->heap.promoted);
}

static void measure(const void *state, hs_usage *usage) {
    const serial_heap *serial = state;
    const hs_generations *heap = &serial->heap;
    const hs_geometry *geometry = &heap->geometry;
    uint64_t eden_limit_bytes = hs_max(hs_eden_bytes(geometry, geometry->young.largest_bytes),
                                       heap->young.eden.capacity_bytes);
    hs_generations_measure(heap, eden_limit_bytes, usage);
    usage->usable_bytes +=
        serial->has_short_ladder ? heap->young.from.top_bytes : heap->young.from.capacity_bytes;
}

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    serial_heap *serial = hs_alloc(1, sizeof *serial);
    hs_generations *heap = &serial->heap;
    if (hs_jvm_settings_read(&heap->settings, config, hs_world_origin(world), error) &&
        hs_old_sizer_read(&serial->sizer, config, error)) {
        hs_jvm_note_release(world, heap->settings.jdk);
        serial->dead_percent = hs_config_integer(config, "dead-ratio");
        serial->has_short_ladder = heap->settings.jdk >= HS_FIRST_JDK_WITH_SHORT_SERIAL_LADDER;
        heap->geometry = hs_geometry_of(&heap->settings, HS_SERIAL_GRAIN_BYTES, UINT64_MAX);
        heap->growth_bytes = HS_SERIAL_GROWTH_BYTES;
        heap->growth_grain_bytes = HS_PAGE_BYTES;
        hs_log_names names = {"Serial", "DefNew", "Tenured", .are_generations_timed = true};
        if (hs_generations_start(heap, config, world, names, error))
            return serial;
    }
    free(serial);
    return NULL;
}

static const hs_parameter PARAMETERS[] = {
    HS_JVM_PARAMETERS,
    HS_FREE_RATIO_PARAMETERS,
    HS_PRETENURE_PARAMETER,
    {.name = "dead-ratio",
     .type = HS_PARAMETER_COUNT,
     .fallback = "5",
     .maximum = 100,
     .help = "percent of old that a full collection may leave as garbage (MarkSweepDeadRatio)"},
    {0},
};

static const hs_flag FLAGS[] = {
    {.name = "UseSerialGC"},
    {0},
};

const hs_policy hs_hotspot_serial = {
    HS_JVM_POLICY_MEMBERS(1, HS_JVM_LARGEST_HEAP_BYTES),
    HS_GENERATIONS_MEMBERS,
    .name = "hotspot-serial",
    .summary = "HotSpot's Serial collector: copies the young, compacts the old",
    .checked = "against real JVMs: JDK 8, 17 and 25",
    .parameters = PARAMETERS,
    .flags = FLAGS,
    .costs =
        {
            [HS_COLLECTION_YOUNG] = HS_JVM_COST(0.3, 100, 0.6),
            [HS_COLLECTION_FULL] = HS_JVM_COST(4, 90, 0.3),
        },
    .create = create,
    .allocate = allocate,
    .explain = hs_generations_explain,
    .allocate_span = allocate_span,
    .notify = notify,
    .measure = measure,
    .log_refusal = hs_log_heap_space_error,
};
