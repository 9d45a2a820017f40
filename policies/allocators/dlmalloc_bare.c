// The `dlmalloc` policy: the allocator alone, in a fixed capacity, freeing each object as it dies.
#include <stdio.h>

#include "policies/allocators/dlmalloc_space.h"
#include "policies/registry.h"
#include "sim/base/memory.h"

typedef struct {
    hs_world *world;
    hs_dlmalloc_space space;
} bare_heap;

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    (void)error;
    bare_heap *heap = hs_alloc(1, sizeof *heap);
    uint64_t capacity_bytes = hs_round_down(config->heap_bytes, HS_CHUNK_ALIGNMENT_BYTES);
    heap->world = world;
    hs_mspace_start(&heap->space.mspace, HS_DLMALLOC_2_8_6, capacity_bytes, capacity_bytes);
    return heap;
}

static void destroy(void *self) {
    bare_heap *heap = self;
    hs_dlmalloc_space_destroy(&heap->space);
    free(heap);
}

static bool allocate(void *self, const hs_request *request, uint64_t *offset_bytes) {
    bare_heap *heap = self;
    return hs_dlmalloc_space_allocate(&heap->space, request, offset_bytes);
}

static void explain(const void *self, const hs_request *request, hs_obstacle *obstacle) {
    (void)self;
    obstacle->needed_bytes = hs_chunk_bytes_for(request->bytes);
    snprintf(obstacle->rule, sizeof obstacle->rule,
             "dlmalloc cuts a chunk from its free end only if something is left over.");
}

static void release(void *self, hs_object object) {
    bare_heap *heap = self;
    hs_dlmalloc_space_release(&heap->space, object);
}

static void measure(const void *self, hs_usage *usage) {
    const bare_heap *heap = self;
    hs_space_usage space = hs_dlmalloc_space_measure(&heap->space, "mspace", 0);
    usage->used_bytes = heap->space.mspace.allocated_bytes;
    usage->committed_bytes = heap->space.mspace.footprint_bytes;
    usage->usable_bytes = space.object_bytes + space.free_bytes;
    usage->spaces[usage->space_count++] = space;
}

static void walk(const void *self, hs_extent_visitor visitor) {
    const bare_heap *heap = self;
    hs_dlmalloc_space_walk(&heap->space, heap->world, 0, visitor);
}

static bool check(const void *self, hs_error *error) {
    const bare_heap *heap = self;
    return hs_dlmalloc_space_check(&heap->space, heap->world, error);
}

const hs_policy hs_dlmalloc = {
    .version = HS_POLICY_VERSION,
    .name = "dlmalloc",
    .summary = "Dalvik's allocator alone: a fixed capacity, and a death frees at once",
    .checked = "against the real allocator: every address and failure of six recorded sequences",
    .heap_step_bytes = HS_MSPACE_PAGE_BYTES,
    .smallest_heap_bytes = HS_MSPACE_PAGE_BYTES,
    .largest_heap_bytes = 4 * HS_GIB,
    .create = create,
    .destroy = destroy,
    .allocate = allocate,
    .explain = explain,
    .release = release,
    .measure = measure,
    .walk = walk,
    .check = check,
};
