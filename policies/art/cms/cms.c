// Concurrent Mark Sweep over RosAlloc, the collector of Android 5 to 7. Objects move only in a
// homogeneous space compaction, which copies them all into a second RosAlloc space.
#include "policies/allocators/rosalloc.h"
#include "policies/art/heap.h"
#include "sim/base/memory.h"

enum { SPAN_BATCH = 256 };

typedef struct {
    hs_art_heap art;
    hs_rosalloc_space *space;
    hs_ledger objects;
    uint64_t old_bytes; // What the last collection left.
} cms_heap;

static uint64_t charged_bytes(const cms_heap *heap) {
    bool has_reserved = hs_art_has(&heap->art, HS_ART_CHARGES_WHOLE_RUNS);
    return heap->space->block_bytes + (has_reserved ? heap->space->reserved_bytes : 0);
}

static uint64_t tested_bytes(const hs_art_heap *art, const hs_request *request) {
    if (!hs_art_has(art, HS_ART_CHARGES_WHOLE_RUNS))
        return request->bytes;
    const hs_rosalloc_bracket *bracket =
        hs_rosalloc_bracket_for(((const cms_heap *)art)->space, request->bytes);
    bool takes_run = bracket && bracket->is_thread_local;
    return takes_run ? (uint64_t)bracket->slot_count * bracket->slot_bytes : request->bytes;
}

static inline bool find_place(cms_heap *heap, uint32_t thread, uint64_t bytes,
                              uint64_t *offset_bytes) {
    if (hs_art_has(&heap->art, HS_ART_CHARGES_WHOLE_RUNS) &&
        hs_rosalloc_allocate_local(heap->space, thread, bytes, offset_bytes))
        return true;
    hs_art_footprint *footprint = &heap->art.footprint;
    uint64_t before_bytes = charged_bytes(heap);
    if (!hs_art_is_within_limit(footprint,
                                tested_bytes(&heap->art, &(hs_request){.bytes = bytes})) ||
        !hs_rosalloc_allocate(heap->space, thread, bytes, offset_bytes))
        return false;
    hs_art_charge(footprint, charged_bytes(heap) - before_bytes);
    return true;
}

static bool place(hs_art_heap *art, const hs_request *request, uint64_t *offset_bytes) {
    cms_heap *heap = (cms_heap *)art;
    if (!find_place(heap, request->thread, request->bytes, offset_bytes))
        return false;
    hs_ledger_add(&heap->objects, request->object, (hs_place){*offset_bytes, request->bytes, 0});
    return true;
}

static uint64_t allocate_span(void *context, const hs_span *span) {
    cms_heap *heap = context;
    hs_span rest = *span;
    size_t count;
    do {
        hs_place places[SPAN_BATCH];
        size_t wanted = hs_min(rest.count, SPAN_BATCH);
        for (count = 0; count < wanted && !heap->art.footprint.wants_collection; count++) {
            hs_place *next = &places[count];
            next->bytes = hs_span_bytes(&rest, count + 1) - hs_span_bytes(&rest, count);
            next->tag = 0;
            if (!find_place(heap, rest.thread, next->bytes, &next->offset_bytes))
                break;
        }
        hs_ledger_add_span(&heap->objects, &rest, places, count);
        rest = hs_span_after(&rest, count);
    } while (count == SPAN_BATCH);
    return span->count - rest.count;
}

static hs_art_adoption adopt(hs_art_heap *art, const hs_request *request, uint64_t offset_bytes) {
    cms_heap *heap = (cms_heap *)art;
    const hs_rosalloc_bracket *bracket = hs_rosalloc_bracket_for(heap->space, request->bytes);
    uint64_t reach_bytes = bracket ? bracket->page_count * HS_ROSALLOC_PAGE_BYTES : request->bytes;
    if (!hs_rosalloc_allocate_at(heap->space, request->bytes, offset_bytes))
        return offset_bytes + reach_bytes > art->footprint.limit_bytes ? HS_ART_NO_ROOM
                                                                       : HS_ART_MISFIT;
    hs_ledger_add(&heap->objects, request->object, (hs_place){offset_bytes, request->bytes, 0});
    hs_art_charge(&art->footprint, hs_rosalloc_block_bytes(heap->space, request->bytes));
    return HS_ART_ADOPTED;
}

static void release_all(void *space, const hs_place *dead, size_t count) {
    hs_rosalloc_release_all(space, dead, count);
}

static void sweep(cms_heap *heap, hs_art_gc *gc) {
    bool is_sticky = gc->type == HS_ART_GC_STICKY;
    uint64_t spared_bytes = is_sticky ? heap->old_bytes : 0;
    gc->work.swept_bytes += heap->objects.object_bytes - spared_bytes;
    uint64_t before_bytes = charged_bytes(heap);
    hs_rosalloc_revoke(heap->space);
    gc->revoked_bytes = before_bytes - charged_bytes(heap);
    hs_ledger_sweep_changes(&heap->objects, heap->art.world,
                            (hs_ledger_sweeper){.rule = gc->rule,
                                                .only_recent = is_sticky,
                                                .in_address_order = !is_sticky,
                                                .reclaim = release_all,
                                                .context = heap->space});
    gc->work.marked_bytes += heap->objects.object_bytes - spared_bytes;
}

static hs_rosalloc_space *new_space(const hs_art_heap *art) {
    hs_rosalloc_space *space = hs_alloc(1, sizeof *space);
    hs_rosalloc_start(space, art->footprint.profile.geometry, art->footprint.limit_bytes);
    return space;
}

static void discard_space(hs_rosalloc_space *space) {
    hs_rosalloc_free(space);
    free(space);
}

// This cannot fail: full runs with no gaps take no more pages than the objects had before.
static void copy_object(void *space, hs_place *place) {
    hs_rosalloc_allocate(space, HS_ROSALLOC_NO_THREAD, place->bytes, &place->offset_bytes);
}

static void compact(cms_heap *heap, hs_art_gc *gc) {
    hs_ledger_sweep_changes(&heap->objects, heap->art.world, (hs_ledger_sweeper){.rule = gc->rule});
    discard_space(heap->space);
    heap->space = new_space(&heap->art);
    hs_ledger_relocate(&heap->objects, copy_object, heap->space);
    gc->work.marked_bytes += heap->objects.object_bytes;
    gc->work.copied_bytes += heap->objects.object_bytes;
}

static void collect(hs_art_heap *art, hs_art_gc *gc) {
    cms_heap *heap = (cms_heap *)art;
    uint64_t before_bytes = charged_bytes(heap), before_count = heap->objects.object_count;
    if (gc->cause == HS_ART_FOR_COMPACTION)
        compact(heap, gc);
    else
        sweep(heap, gc);
    heap->old_bytes = heap->objects.object_bytes;
    gc->freed_objects += before_count - heap->objects.object_count;
    art->footprint.charged_bytes -= before_bytes - charged_bytes(heap);
}

static uint64_t measure(const hs_art_heap *art, hs_space_usage *usage) {
    const cms_heap *heap = (const cms_heap *)art;
    *usage = hs_rosalloc_usage(heap->space, &heap->objects);
    return hs_rosalloc_overhead_bytes(heap->space, &heap->objects);
}

static void explain(const hs_art_heap *art, const hs_request *request, hs_obstacle *obstacle) {
    const cms_heap *heap = (const cms_heap *)art;
    hs_rosalloc_explain(heap->space, &heap->objects, request->bytes, obstacle);
}

static void walk(const hs_art_heap *art, hs_extent_visitor visitor) {
    const cms_heap *heap = (const cms_heap *)art;
    hs_rosalloc_walk(heap->space, &heap->objects, art->world, visitor);
}

static void free_space(hs_art_heap *art) {
    cms_heap *heap = (cms_heap *)art;
    discard_space(heap->space);
    hs_ledger_free(&heap->objects);
}

static const hs_art_collector COLLECTOR = {
    .kind = HS_ART_MARK_SWEEP,
    .releases = {.first = 5, .last = 7, .usual = 7},
    .name = "art-cms",
    .state_bytes = sizeof(cms_heap),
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
    cms_heap *heap = hs_art_create(&COLLECTOR, config, world, error);
    if (!heap)
        return NULL;
    heap->space = new_space(&heap->art);
    return heap;
}

static const hs_parameter PARAMETERS[] = {
    {"android", HS_PARAMETER_REAL, NULL, "Android release, 5 to 7.1; by default a dump's own, or 7",
     5, 7.1, NULL},
    HS_ART_PARAMETERS,
    HS_ART_STICKY_PARAMETER,
    {"compaction", HS_PARAMETER_CHOICE, "auto",
     "compact before an OutOfMemoryError, from 5.1; auto does so at most every 100 s, often at "
     "most once in each 5% of the limit allocated",
     0, 0, "auto|always|never|often"},
    {0},
};

const hs_policy hs_art_cms = {
    HS_ART_POLICY_MEMBERS,
    .name = "art-cms",
    .summary = "Android 5 to 7: concurrent mark and sweep over RosAlloc, rarely compacted",
    .checked = "against this collector in a real ART 10 on x86 Linux, and from source for what "
               "differs in 5 to 7; no device or ARM processor ran, and GC times are not calibrated",
    .parameters = PARAMETERS,
    .costs = {[HS_COLLECTION_YOUNG] = {.fixed_seconds = 1e-3,
                                       .seconds_per_marked_byte = 6e-9,
                                       .seconds_per_swept_byte = 1e-9},
              [HS_COLLECTION_FULL] = {.fixed_seconds = 3e-3,
                                      .seconds_per_marked_byte = 6e-9,
                                      .seconds_per_copied_byte = 6e-9,
                                      .seconds_per_swept_byte = 1e-9}},
    .layout = layout,
    .create = create,
    .allocate_span = allocate_span,
    .lucky_parameters = "compaction=often:sticky=never",
    .unlucky_parameters = "compaction=never:sticky=always:overlap=1g",
};
