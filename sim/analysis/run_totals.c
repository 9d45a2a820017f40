#include "sim/analysis/run_totals.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/engine/world.h"

static uint64_t nanoseconds(double seconds) {
    return (uint64_t)(1e9 * fmin(fmax(seconds, 0), 1e9));
}

// A young collection that gave way to a full one has no say in the peak.
void hs_run_totals_add(hs_run_totals *totals, const hs_collection *collection, uint64_t count) {
    totals->full += collection->kind == HS_COLLECTION_FULL ? count : 0;
    totals->young += collection->kind <= HS_COLLECTION_MIXED ? count : 0;
    if (collection->heap.after_bytes != HS_UNKNOWN &&
        (collection->heap.after_bytes < collection->heap.before_bytes ||
         collection->kind == HS_COLLECTION_FULL))
        totals->peak_after_bytes = hs_max(totals->peak_after_bytes, collection->heap.after_bytes);
    totals->allocated_bytes = hs_max(totals->allocated_bytes, collection->allocated_bytes);
    if (!(collection->pause_seconds >= 0))
        return;
    totals->timed += count;
    totals->pause_nanoseconds += nanoseconds(collection->pause_seconds);
    if (collection->kind == HS_COLLECTION_FULL && !collection->is_concurrent) {
        totals->full_pauses += count;
        totals->full_nanoseconds += nanoseconds(collection->pause_seconds);
    }
    totals->cycle_nanoseconds +=
        collection->is_concurrent ? nanoseconds(collection->total_seconds) : 0;
}

// A sample cannot tell the kinds of the JVM's own collections, so only those that it forced count
// as full.
static void count_replayed(void *context, const hs_world *world, const hs_collection *collection) {
    hs_collection counted = *collection;
    counted.allocated_bytes -= world->opening_bytes;
    if (world->origin.basis == HS_BASIS_SAMPLED && world->trial->forces_gc && !world->is_forcing)
        counted.kind = HS_COLLECTION_YOUNG;
    hs_run_totals_add(context, &counted, 1);
}

hs_listener hs_run_totals_listener(hs_run_totals *totals) {
    return (hs_listener){.collected = count_replayed, .context = totals};
}
