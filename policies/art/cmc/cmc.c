// Concurrent Mark-Compact, the collector of Android 14 and later where the kernel allows: threads
// cut buffers from the end of one space, and every collection slides all survivors down.
#include <stdio.h>

#include "policies/allocators/extents.h"
#include "policies/art/heap.h"

enum { PAGE_BYTES = 4096 };

// Buffers that one thread took in a row. Their lost tails are shown together, after the objects.
typedef struct {
    hs_roster roster;
    uint64_t end_bytes;
} block;

typedef struct {
    size_t block; // Block 0 is no thread's, so 0 means that there is no buffer.
    uint64_t top_bytes, end_bytes;
} tlab;

typedef struct {
    hs_art_heap art;
    // In address order. The first holds what the last collection left. Those past `block_count` are
    // empty, and kept for their memory.
    HS_ARRAY(block) blocks;
    size_t block_count;
    HS_ARRAY(tlab) tlabs; // By thread.
    uint64_t object_bytes, object_count;
} cmc_heap;

static block *last_block(const cmc_heap *heap) {
    return &heap->blocks.items[heap->block_count - 1];
}

static uint64_t tlab_bytes_for(uint64_t bytes) {
    return hs_round_down(bytes + HS_ART_TLAB_BYTES, PAGE_BYTES);
}

static tlab *tlab_of(cmc_heap *heap, uint32_t thread) {
    hs_array_extend(&heap->tlabs, (size_t)thread + 1);
    return &heap->tlabs.items[thread];
}

// There is no smaller buffer to fall back on. The space is never smaller than the limit.
static bool make_room(cmc_heap *heap, tlab *own, uint64_t bytes) {
    if (own->block && bytes <= own->end_bytes - own->top_bytes)
        return true;
    uint64_t tlab_bytes = tlab_bytes_for(bytes), start_bytes = last_block(heap)->end_bytes;
    if (!hs_art_is_within_limit(&heap->art.footprint, tlab_bytes))
        return false;
    if (!own->block || own->block != heap->block_count - 1) {
        heap->block_count++;
        hs_array_extend(&heap->blocks, heap->block_count);
    }
    *own = (tlab){heap->block_count - 1, start_bytes, start_bytes + tlab_bytes};
    last_block(heap)->end_bytes = own->end_bytes;
    hs_art_charge(&heap->art.footprint, tlab_bytes);
    return true;
}

static void count_objects(cmc_heap *heap, uint64_t bytes, uint64_t count) {
    heap->object_bytes += bytes;
    heap->object_count += count;
}

static bool place(hs_art_heap *art, const hs_request *request, uint64_t *offset_bytes) {
    cmc_heap *heap = (cmc_heap *)art;
    tlab *own = tlab_of(heap, request->thread);
    if (!make_room(heap, own, request->bytes))
        return false;
    *offset_bytes = own->top_bytes;
    own->top_bytes += request->bytes;
    hs_roster_add(&heap->blocks.items[own->block].roster, hs_clump_of(request));
    count_objects(heap, request->bytes, 1);
    return true;
}

static uint64_t allocate_span(void *context, const hs_span *span) {
    cmc_heap *heap = context;
    const hs_art_footprint *footprint = &heap->art.footprint;
    tlab *own = tlab_of(heap, span->thread);
    hs_span rest = *span;
    while (rest.count && !footprint->wants_collection &&
           make_room(heap, own, hs_span_bytes(&rest, 1))) {
        // The object whose buffer asks for a collection is the last before it.
        uint64_t count =
            footprint->wants_collection ? 1 : hs_span_fit(&rest, own->end_bytes - own->top_bytes);
        hs_roster_add_span(&heap->blocks.items[own->block].roster, &rest, count);
        own->top_bytes += hs_span_bytes(&rest, count);
        count_objects(heap, hs_span_bytes(&rest, count), count);
        rest = hs_span_after(&rest, count);
    }
    return span->count - rest.count;
}

// Gaps are the tails of buffers. A longer one shows that the dump comes from another collector.
static hs_art_adoption adopt(hs_art_heap *art, const hs_request *request, uint64_t offset_bytes) {
    cmc_heap *heap = (cmc_heap *)art;
    block *first = &heap->blocks.items[0];
    if (offset_bytes < first->end_bytes)
        return HS_ART_MISFIT;
    uint64_t gap_bytes = offset_bytes - first->end_bytes;
    if (heap->block_count > 1 || gap_bytes > HS_ART_TLAB_BYTES ||
        !hs_art_is_within_limit(&art->footprint, gap_bytes + request->bytes))
        return HS_ART_NO_ROOM;
    hs_roster_add(&first->roster, hs_clump_of(request));
    first->end_bytes = offset_bytes + request->bytes;
    count_objects(heap, request->bytes, 1);
    hs_art_charge(&art->footprint, gap_bytes + request->bytes);
    return HS_ART_ADOPTED;
}

static void collect(hs_art_heap *art, hs_art_gc *gc) {
    cmc_heap *heap = (cmc_heap *)art;
    uint64_t old_end_bytes = last_block(heap)->end_bytes;
    block *first = &heap->blocks.items[0];
    hs_roster_prune(art->world, &first->roster, gc->rule);
    for (size_t i = 1; i < heap->block_count; i++) {
        hs_roster *roster = &heap->blocks.items[i].roster;
        hs_roster_prune(art->world, roster, gc->rule);
        for (size_t k = 0; k < roster->clumps.count; k++)
            hs_roster_add(&first->roster, roster->clumps.items[k]);
        hs_roster_clear(roster);
    }
    heap->block_count = 1;
    heap->tlabs.count = 0;
    first->end_bytes = hs_round_up(first->roster.bytes, PAGE_BYTES);
    art->footprint.charged_bytes = art->footprint.charged_bytes - old_end_bytes + first->end_bytes;

    uint64_t survivor_count = 0;
    for (size_t i = 0; i < first->roster.clumps.count; i++)
        survivor_count += hs_clump_count(&first->roster.clumps.items[i]);
    gc->freed_objects += heap->object_count - survivor_count;
    heap->object_count = survivor_count;
    heap->object_bytes = first->roster.bytes;
    gc->work.marked_bytes += heap->object_bytes;
    gc->work.copied_bytes += heap->object_bytes;
}

static uint64_t free_bytes(const cmc_heap *heap) {
    return hs_minus(heap->art.capacity_bytes, last_block(heap)->end_bytes);
}

static uint64_t measure(const hs_art_heap *art, hs_space_usage *usage) {
    const cmc_heap *heap = (const cmc_heap *)art;
    uint64_t waste_bytes = last_block(heap)->end_bytes - heap->object_bytes;
    *usage = (hs_space_usage){"main", heap->object_bytes, waste_bytes, free_bytes(heap),
                              free_bytes(heap)};
    return HS_ART_TLAB_BYTES; // The last object needs a whole buffer.
}

static uint64_t tested_bytes(const hs_art_heap *art, const hs_request *request) {
    (void)art;
    return tlab_bytes_for(request->bytes);
}

static void explain(const hs_art_heap *art, const hs_request *request, hs_obstacle *obstacle) {
    obstacle->needed_bytes = tlab_bytes_for(request->bytes);
    obstacle->free_bytes = obstacle->largest_free_bytes = free_bytes((const cmc_heap *)art);
    snprintf(obstacle->rule, sizeof obstacle->rule,
             "An allocation takes a buffer 32 KiB larger than its object, or fails.");
}

static void walk(const hs_art_heap *art, hs_extent_visitor visitor) {
    const cmc_heap *heap = (const cmc_heap *)art;
    hs_extent_cursor cursor = {.visitor = visitor};
    for (size_t i = 0; i < heap->block_count; i++) {
        hs_extents_add_roster(&cursor, art->world, &heap->blocks.items[i].roster);
        hs_extents_reach(&cursor, HS_EXTENT_WASTE, heap->blocks.items[i].end_bytes);
    }
    hs_extents_add(&cursor, HS_EXTENT_FREE, free_bytes(heap));
}

static void free_space(hs_art_heap *art) {
    cmc_heap *heap = (cmc_heap *)art;
    for (size_t i = 0; i < heap->blocks.count; i++)
        hs_roster_free(&heap->blocks.items[i].roster);
    hs_array_free(&heap->blocks);
    hs_array_free(&heap->tlabs);
}

static const hs_art_collector COLLECTOR = {
    .kind = HS_ART_MARK_COMPACT,
    .releases = {.first = 14, .last = 16, .usual = 15},
    .name = "art-cmc",
    .state_bytes = sizeof(cmc_heap),
    .place = place,
    .adopt = adopt,
    .collect = collect,
    .measure = measure,
    .tested_bytes = tested_bytes,
    .explain = explain,
    .walk = walk,
    .free_space = free_space,
};

static hs_layout layout(const hs_config *config, const hs_origin *origin) {
    return hs_art_layout(hs_art_choose_profile(config, origin, COLLECTOR.releases));
}

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    cmc_heap *heap = hs_art_create(&COLLECTOR, config, world, error);
    if (!heap)
        return NULL;
    heap->block_count = 1;
    hs_array_extend(&heap->blocks, 1);
    return heap;
}

static const hs_parameter PARAMETERS[] = {
    {"android", HS_PARAMETER_REAL, NULL,
     "Android release, 14 to 16; by default a dump's own, or 15", 14, 16, NULL},
    HS_ART_PARAMETERS,
    HS_ART_LAUNCH_PARAMETER,
    {0},
};

const hs_policy hs_art_cmc = {
    HS_ART_POLICY_MEMBERS,
    .name = "art-cmc",
    .summary = "Android 14 and later: concurrent mark and compact in one space",
    .checked = "against a real ART 14 on x86 Linux, and later releases from source; no device or "
               "ARM processor ran, and GC times are not calibrated",
    .parameters = PARAMETERS,
    .costs = {[HS_COLLECTION_FULL] = {.fixed_seconds = 3e-3,
                                      .seconds_per_marked_byte = 4e-9,
                                      .seconds_per_copied_byte = 2e-9}},
    .layout = layout,
    .create = create,
    .allocate_span = allocate_span,
    .lucky_parameters = "overlap=128k",
    .unlucky_parameters = "overlap=4m",
};
