// RosAlloc with no collector above it: a fixed capacity, and a death frees its object at once.
#include "policies/allocators/rosalloc.h"
#include "policies/art/profile.h"
#include "sim/base/memory.h"

typedef struct {
    const hs_world *world;
    hs_rosalloc_space space;
    hs_ledger objects;
} bare_heap;

static const hs_parameter PARAMETERS[] = {
    {"android", HS_PARAMETER_REAL, "7", "release whose size brackets to use: 5.0, 5.1, 6, or 7 on",
     5, 16, NULL},
    {0},
};

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    (void)error;
    bare_heap *heap = hs_alloc(1, sizeof *heap);
    heap->world = world;
    hs_art_profile profile = hs_art_profile_of_release(hs_config_real(config, "android"));
    hs_rosalloc_start(&heap->space, profile.geometry, config->heap_bytes);
    return heap;
}

static void destroy(void *context) {
    bare_heap *heap = context;
    hs_rosalloc_free(&heap->space);
    hs_ledger_free(&heap->objects);
    free(heap);
}

static bool allocate(void *context, const hs_request *request, uint64_t *offset_bytes) {
    bare_heap *heap = context;
    if (!hs_rosalloc_allocate(&heap->space, request->thread, request->bytes, offset_bytes))
        return false;
    hs_ledger_add(&heap->objects, request->object, (hs_place){*offset_bytes, request->bytes, 0});
    return true;
}

static void release(void *context, hs_object object) {
    bare_heap *heap = context;
    hs_place place;
    if (hs_ledger_remove(&heap->objects, object, &place))
        hs_rosalloc_release(&heap->space, place);
}

static void explain(const void *context, const hs_request *request, hs_obstacle *obstacle) {
    const bare_heap *heap = context;
    hs_rosalloc_explain(&heap->space, &heap->objects, request->bytes, obstacle);
}

static void measure(const void *context, hs_usage *usage) {
    const bare_heap *heap = context;
    usage->used_bytes = heap->space.block_bytes;
    usage->committed_bytes = heap->space.pages.unit_count * HS_ROSALLOC_PAGE_BYTES;
    usage->usable_bytes =
        usage->committed_bytes - hs_rosalloc_overhead_bytes(&heap->space, &heap->objects);
    usage->spaces[usage->space_count++] = hs_rosalloc_usage(&heap->space, &heap->objects);
}

static void walk(const void *context, hs_extent_visitor visitor) {
    const bare_heap *heap = context;
    hs_rosalloc_walk(&heap->space, &heap->objects, heap->world, visitor);
}

const hs_policy hs_rosalloc = {
    .version = HS_POLICY_VERSION,
    .name = "rosalloc",
    .summary = "ART's runs-of-slots allocator alone: fixed capacity, a death frees at once",
    .checked = "against the real allocator of Android 11, address for address; the brackets of "
               "Android 5 and 6 from source only",
    .parameters = PARAMETERS,
    .heap_step_bytes = HS_ROSALLOC_PAGE_BYTES,
    .largest_heap_bytes = HS_LEDGER_LIMIT_BYTES,
    .create = create,
    .destroy = destroy,
    .allocate = allocate,
    .explain = explain,
    .release = release,
    .measure = measure,
    .walk = walk,
};
