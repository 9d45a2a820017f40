// Lays the objects of a heap dump into the generations of Serial or Parallel.
//
// A dump lists objects by address. Sent through eden in that order they would start collections
// that never happened, and a large array that comes last could find old taken by small objects.
#include "policies/hotspot/shared/generations.h"

static void close_holes(hs_generations *heap) {
    hs_bump_slide(&heap->old, 0);
    // Eden's top also covers the TLABs that threads still hold.
    hs_tlabs_retire(&heap->young.tlabs, 0);
    hs_bump_slide(&heap->young.eden, 0);
    hs_bump_slide(&heap->young.from, 0);
}

// Moves objects from old to young until old has the room, or young has none.
static void make_room_in_old(hs_generations *heap, uint64_t bytes) {
    hs_bump_space *old = &heap->old;
    hs_bump_mark(old, heap->world, HS_KEEP_SOFT);
    size_t kept = 0;
    for (size_t i = 0; i < old->objects.clumps.count; i++) {
        hs_clump clump = old->objects.clumps.items[i];
        hs_bump_space *spaces[] = {&heap->young.eden, &heap->young.from};
        for (size_t s = 0; s < HS_LENGTH(spaces) && clump.members; s++)
            if (old->base_bytes + old->objects.bytes + bytes > heap->geometry.old.largest_bytes)
                old->objects.bytes -= hs_bump_take(spaces[s], heap->world, &clump);
        if (clump.members)
            old->objects.clumps.items[kept++] = clump;
    }
    old->objects.clumps.count = kept;
    old->tracts.count = 0;
    hs_bump_slide(old, 0);
}

static bool place_anywhere(hs_generations *heap, const hs_request *request,
                           uint64_t *offset_bytes) {
    return hs_old_allocate(heap, request, offset_bytes) ||
           hs_bump_allocate(&heap->young.eden, request, offset_bytes) ||
           hs_bump_allocate(&heap->young.from, request, offset_bytes);
}

bool hs_generations_settle(hs_generations *heap, const hs_request *request,
                           uint64_t *offset_bytes) {
    if (request->bytes <= hs_old_room(heap))
        return hs_old_allocate(heap, request, offset_bytes);
    close_holes(heap);
    if (place_anywhere(heap, request, offset_bytes))
        return true;
    if (request->bytes > heap->geometry.old.largest_bytes)
        return false;
    make_room_in_old(heap, request->bytes);
    return hs_old_allocate(heap, request, offset_bytes);
}

uint64_t hs_generations_settle_span(hs_generations *heap, const hs_span *span) {
    uint64_t count = hs_span_fit(span, hs_bump_room(&heap->old));
    hs_bump_add_span(&heap->old, span, count);
    return count;
}

uint64_t hs_residence_hole(hs_residence *previous, const hs_residence *residence, uint64_t bytes) {
    bool is_same_space =
        previous->role == residence->role && previous->space_address == residence->space_address;
    uint64_t hole_bytes =
        hs_minus(residence->address, is_same_space ? previous->address : residence->space_address);
    *previous = *residence;
    previous->address += bytes;
    return hs_min(hole_bytes, HS_JVM_LARGEST_HEAP_BYTES);
}

bool hs_generations_adopt(void *heap, const hs_request *request, const hs_residence *residence) {
    hs_generations *generations = heap;
    uint64_t hole_bytes = hs_residence_hole(&generations->previous, residence, request->bytes);
    uint64_t offset_bytes;
    hs_bump_space *eden = &generations->young.eden, *old = &generations->old;
    if (residence->role == HS_SPACE_YOUNG && hole_bytes + request->bytes <= hs_bump_room(eden)) {
        hs_bump_skip(eden, hole_bytes);
        return hs_bump_allocate(eden, request, &offset_bytes);
    }
    if (residence->role != HS_SPACE_YOUNG &&
        hole_bytes + request->bytes <= hs_old_room(generations)) {
        hs_old_make_room(generations, hole_bytes);
        hs_bump_skip(old, hole_bytes);
    }
    return hs_generations_settle(generations, request, &offset_bytes);
}
