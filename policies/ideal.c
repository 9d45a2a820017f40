// The yardstick: a heap that reclaims every object as it dies and packs the rest perfectly.
#include "policies/registry.h"
#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/roster.h"

typedef struct {
    const hs_world *world;
    uint64_t capacity_bytes;
    uint64_t room_bytes; // At least this much is free: deaths since the last look are not counted.
} ideal_heap;

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    (void)error;
    ideal_heap *heap = hs_alloc(1, sizeof *heap);
    *heap = (ideal_heap){.world = world, .capacity_bytes = config->heap_bytes};
    return heap;
}

static bool allocate(void *context, const hs_request *request, uint64_t *offset_bytes) {
    ideal_heap *heap = context;
    *offset_bytes = hs_live_bytes(heap->world);
    heap->room_bytes = heap->capacity_bytes - *offset_bytes;
    if (request->bytes > heap->room_bytes)
        return false;
    heap->room_bytes -= request->bytes;
    return true;
}

static uint64_t allocate_span(void *context, const hs_span *span) {
    ideal_heap *heap = context;
    uint64_t count = hs_span_fit(span, heap->room_bytes);
    heap->room_bytes -= hs_span_bytes(span, count);
    return count;
}

static void measure(const void *context, hs_usage *usage) {
    const ideal_heap *heap = context;
    uint64_t live_bytes = hs_live_bytes(heap->world),
             free_bytes = heap->capacity_bytes - live_bytes;
    usage->used_bytes = live_bytes;
    usage->committed_bytes = usage->usable_bytes = heap->capacity_bytes;
    usage->spaces[usage->space_count++] = (hs_space_usage){.name = "heap",
                                                           .object_bytes = live_bytes,
                                                           .free_bytes = free_bytes,
                                                           .largest_free_bytes = free_bytes};
}

static void walk(const void *context, hs_extent_visitor visitor) {
    const ideal_heap *heap = context;
    visitor.visit(visitor.context, &(hs_extent){0, HS_EXTENT_LIVE, 0, hs_live_bytes(heap->world)});
}

const hs_policy hs_ideal = {
    .version = HS_POLICY_VERSION,
    .name = "ideal",
    .summary = "Packs perfectly and frees at once, so its minimum heap is peak live",
    .checked = "by arithmetic; it models no runtime",
    .heap_step_bytes = 1,
    .create = create,
    .destroy = free,
    .allocate = allocate,
    .allocate_span = allocate_span,
    .measure = measure,
    .walk = walk,
};
