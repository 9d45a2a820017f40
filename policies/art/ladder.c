// Heap::AllocateInternalWithGc: what ART tries between a refused request and an OutOfMemoryError.
#include <math.h>

#include "policies/art/heap.h"

static const double COMPACTION_INTERVAL_SECONDS = 100; // Between two that stave off an error.

// compaction=often is the best luck with that clock short of compacting for every few objects.
enum { OFTEN_DIVISOR = 20 };

typedef struct {
    hs_art_heap *heap;
    const hs_request *request;
    bool (*place)(hs_art_heap *heap, const hs_request *request, uint64_t *offset_bytes);
    uint64_t offset_bytes;
    uint64_t freed_bytes; // By its last collection.
} attempt;

static bool fits(attempt *try) {
    return try->place(try->heap, try->request, &try->offset_bytes);
}

static void collect(attempt *try, hs_art_gc_type type, bool is_last_resort) {
    hs_art_gc gc = {type, HS_ART_FOR_ALLOCATION, .is_last_resort = is_last_resort};
    try->freed_bytes = hs_art_collect(try->heap, gc);
}

static bool fits_after(attempt *try, hs_art_gc_type type) {
    collect(try, type, false);
    return fits(try);
}

static bool fits_after_other_types(attempt *try, hs_art_gc_type tried) {
    bool has_type[] = {
        [HS_ART_GC_STICKY] = hs_art_has_sticky_gc(try->heap),
        [HS_ART_GC_PARTIAL] = try->heap->collector->kind == HS_ART_MARK_SWEEP,
        [HS_ART_GC_FULL] = true,
    };
    for (hs_art_gc_type type = 0; type < HS_LENGTH(has_type); type++)
        if (has_type[type] && type != tried && fits_after(try, type))
            return true;
    return false;
}

static bool fits_after_clearing_soft_references(attempt *try) {
    collect(try, HS_ART_GC_FULL, true);
    return fits(try);
}

static bool may_compact(const hs_art_heap *heap, double seconds) {
    if (heap->compaction == HS_ART_NEVER || !hs_art_has(heap, HS_ART_COMPACTS_BEFORE_OOM))
        return false;
    if (heap->compaction == HS_ART_OFTEN)
        return hs_allocated_bytes(heap->world) >= heap->next_compaction_bytes;
    if (heap->compaction == HS_ART_ALWAYS ||
        seconds - heap->oom_compaction_seconds > COMPACTION_INTERVAL_SECONDS)
        return true;
    if (isnan(hs_seconds(heap->world)))
        hs_assume(heap->world, "ART compacts before an OutOfMemoryError at most every 100 s. The "
                               "input has no clock, so it did so only once; compaction=always "
                               "lifts that.");
    return false;
}

static bool fits_after_compaction(attempt *try) {
    hs_art_heap *heap = try->heap;
    if (heap->collector->kind != HS_ART_MARK_SWEEP || try->place != heap->collector->place)
        return false;
    double seconds = isnan(hs_seconds(heap->world)) ? 0 : hs_seconds(heap->world);
    if (!may_compact(heap, seconds))
        return false;
    heap->oom_compaction_seconds = seconds;
    heap->next_compaction_bytes =
        hs_allocated_bytes(heap->world) + heap->footprint.limit_bytes / OFTEN_DIVISOR;
    hs_art_collect(heap, (hs_art_gc){HS_ART_GC_FULL, .cause = HS_ART_FOR_COMPACTION});
    return fits(try);
}

// Up to Android 11. Its step that lets the target grow is not here: with a concurrent collector the
// target has refused nothing.
static bool climb_every_type(attempt *try) {
    hs_art_gc_type planned = try->heap->next_type;
    return fits_after(try, planned) ||                 //
           fits_after_other_types(try, planned) ||     //
           fits_after_clearing_soft_references(try) || //
           fits_after_compaction(try);
}

static bool is_persistent(const attempt *try) {
    return try->heap->footprint.profile.ladder == HS_ART_LADDER_PERSISTENT;
}

// The size of the request plays no part in this.
static bool reclaimed_enough(const attempt *try) {
    const hs_art_footprint *footprint = &try->heap->footprint;
    return hs_art_headroom_bytes(footprint) * 100 >= footprint->limit_bytes ||
           (is_persistent(try) && try->freed_bytes * 20 >= footprint->limit_bytes);
}

static bool is_worth_repeating(const attempt *try) {
    uint64_t limit_bytes = try->heap->footprint.limit_bytes;
    return is_persistent(try) && try->freed_bytes > limit_bytes / 20 + try->request->bytes;
}

// From Android 12.
static bool climb_with_one_percent_rule(attempt *try) {
    collect(try, try->heap->next_type, false);
    if (reclaimed_enough(try) && fits(try))
        return true;
    do {
        collect(try, HS_ART_GC_FULL, true);
        if (reclaimed_enough(try) && fits(try))
            return true;
    } while (is_worth_repeating(try));
    return false;
}

static bool succeeds(attempt *try) {
    if (fits(try))
        return true;
    try->heap->last_request_bytes = try->request->bytes;
    if (try->heap->footprint.profile.ladder == HS_ART_LADDER_EVERY_TYPE)
        return climb_every_type(try);
    return climb_with_one_percent_rule(try);
}

static bool place_non_moving(hs_art_heap *heap, const hs_request *request, uint64_t *offset_bytes) {
    if (!hs_art_is_within_limit(&heap->footprint, request->bytes))
        return false;
    *offset_bytes = hs_art_add_non_moving(heap, hs_clump_of(request));
    return true;
}

// Native code holds the address of a bitmap's pixels, so they must not move.
static bool needs_non_moving_space(const hs_art_heap *heap, const hs_request *request) {
    return request->traits & HS_TRAIT_EXTERNAL && !hs_art_has(heap, HS_ART_NATIVE_BITMAPS) &&
           hs_art_non_moving_has_room(heap, request->bytes);
}

static bool succeeds_in_some_space(attempt *try) {
    hs_art_heap *heap = try->heap;
    if (hs_art_is_large_object(try->request)) {
        try->place = hs_art_place_large;
        if (succeeds(try))
            return true;
        // ART throws, discards the error, and starts again in the ordinary space.
        heap->discarded = (hs_art_refusal){try->request->bytes, heap->footprint.charged_bytes,
                                           heap->footprint.target_bytes};
    }
    bool is_pinned = needs_non_moving_space(heap, try->request);
    try->place = is_pinned ? place_non_moving : heap->collector->place;
    return succeeds(try);
}

bool hs_art_allocate(void *heap, const hs_request *request, uint64_t *offset_bytes) {
    hs_art_catch_up(heap);
    attempt try = {.heap = heap, .request = request};
    if (!succeeds_in_some_space(&try))
        return false;
    *offset_bytes = try.offset_bytes;
    return true;
}
