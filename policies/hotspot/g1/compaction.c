// The full collection: each worker slides the objects of its own regions downward.
#include "policies/hotspot/g1/heap.h"

#include "sim/base/memory.h"

enum {
    DEAD_PERCENT = 5,         // MarkSweepDeadRatio: a region with less garbage is left as it is.
    WORKER_WASTE_PERCENT = 5, // G1HeapWastePercent, at half a region for each worker.
    HEAP_BYTES_PER_WORKER = 43620760, // HeapSizePerGCThread
};

typedef struct {
    hs_g1_region_list regions; // Ascending.
    uint64_t live_bytes;
} queue;

static bool is_left_as_it_is(const hs_g1 *heap, const hs_g1_region *region, hs_g1_full_mode mode) {
    if (region->role == HS_G1_HUMONGOUS || region->role == HS_G1_ARCHIVE)
        return true;
    return mode != HS_G1_FULL_MAXIMAL && heap->settings.profile->compacts_in_parallel &&
           hs_g1_kept_bytes(region) > heap->regions.region_bytes * (100 - DEAD_PERCENT) / 100;
}

// Frees dead humongous objects, and makes every young region old.
static void mark(hs_g1 *heap, hs_soft_rule rule) {
    HS_G1_EACH_IN_USE(index, &heap->regions) {
        hs_g1_region *region = &heap->regions.items[index];
        heap->pause.record.work.traced_objects += hs_g1_mark(heap->world, region, rule);
        if (!region->is_primitive_array)
            heap->pause.record.work.marked_bytes += hs_g1_kept_bytes(region);
        // Remembered sets are dropped, and eager reclaim waits for a cycle to rebuild them.
        region->is_remembered = false;
        if (region->role == HS_G1_EDEN || region->role == HS_G1_SURVIVOR)
            hs_g1_assign(&heap->regions, index, HS_G1_OLD);
        else if (region->role == HS_G1_HUMONGOUS && region->dead_bytes)
            hs_g1_release(&heap->regions, index);
    }
    heap->young.eden.count = heap->young.survivors.count = 0;
    heap->young.ages = (hs_age_table){0};
    heap->old_target = HS_G1_NO_REGION;
}

static size_t worker_count(const hs_g1 *heap) {
    const hs_g1_regions *regions = &heap->regions;
    if (!heap->settings.profile->compacts_in_parallel)
        return 1;
    uint64_t committed_count = hs_g1_committed_count(regions);
    uint64_t by_waste = 2 * (committed_count * WORKER_WASTE_PERCENT / 100);
    uint64_t by_size = hs_max(2, hs_g1_bytes_of(regions, committed_count) / HEAP_BYTES_PER_WORKER);
    uint64_t by_use = regions->count - hs_g1_vacant_count(regions);
    return hs_clamp(hs_min(by_waste, hs_min(by_size, by_use)), 1, heap->settings.jvm.gc_threads);
}

// Where workers claim regions as they go, the next goes to the one that has had least to do.
static queue *idlest(queue *queues, size_t count) {
    queue *best = queues;
    for (size_t i = 1; i < count; i++)
        if (queues[i].live_bytes < best->live_bytes)
            best = &queues[i];
    return best;
}

// Shares out the regions that are to be compacted, free ones included.
static void share_out(const hs_g1 *heap, hs_g1_full_mode mode, queue *queues, size_t count,
                      hs_g1_region_list *all) {
    const hs_g1_regions *regions = &heap->regions;
    for (uint32_t index = hs_g1_set_next_absent(&regions->uncommitted, 0); index != HS_G1_NO_REGION;
         index = hs_g1_set_next_absent(&regions->uncommitted, index + 1)) {
        if (is_left_as_it_is(heap, &regions->items[index], mode))
            continue;
        queue *worker = heap->settings.profile->deals_regions_in_turn ? &queues[all->count % count]
                                                                      : idlest(queues, count);
        hs_array_push(&worker->regions, index);
        worker->live_bytes += hs_g1_kept_bytes(&regions->items[index]);
        hs_array_push(all, index);
    }
}

// Packs the objects of these regions into the first of them. Returns the last one that it filled.
static uint32_t slide(hs_g1 *heap, const uint32_t *indices, size_t count) {
    hs_g1_regions *regions = &heap->regions;
    const uint32_t *target = indices;
    for (const uint32_t *source = indices; source < indices + count; source++) {
        hs_g1_region *region = &regions->items[*source];
        if (region->role == HS_G1_FREE)
            continue;
        hs_g1_unload(region, &heap->cargo);
        if (source != target || region->top_bytes != heap->cargo.bytes)
            heap->pause.record.work.copied_bytes += heap->cargo.bytes;
        hs_g1_release(regions, *source);
        for (size_t i = 0; i < heap->cargo.clumps.count; i++) {
            hs_clump clump = heap->cargo.clumps.items[i];
            clump.age = 0;
            for (; clump.members; target += clump.members != 0) {
                if (regions->items[*target].role == HS_G1_FREE)
                    hs_g1_assign(regions, *target, HS_G1_OLD);
                hs_g1_pour(heap->world, regions, *target, &clump);
            }
        }
    }
    return *target;
}

static void slide_humongous(hs_g1 *heap, uint32_t from) {
    hs_g1_regions *regions = &heap->regions;
    HS_G1_EACH_IN_USE(index, regions) {
        const hs_g1_region *region = &regions->items[index];
        if (index < from || region->role != HS_G1_HUMONGOUS || !region->top_bytes)
            continue;
        hs_clump object = region->objects.clumps.items[0];
        bool is_primitive_array = region->is_primitive_array;
        hs_g1_release(regions, index);
        from = hs_g1_set_next(&regions->free, from);
        uint32_t first = hs_g1_set_first_fit(&regions->free, from,
                                             hs_divide_up(object.bytes, regions->region_bytes));
        hs_g1_place_humongous(regions, first, object)->is_primitive_array = is_primitive_array;
        if (first != index)
            heap->pause.record.work.copied_bytes += object.bytes;
    }
}

static void compact(hs_g1 *heap, hs_g1_full_mode mode) {
    size_t count = worker_count(heap);
    queue *queues = hs_alloc(count, sizeof *queues);
    hs_g1_region_list all = {0};
    share_out(heap, mode, queues, count, &all);

    // Each worker leaves its last region partly filled.
    uint32_t lowest_tail = HS_G1_NO_REGION;
    for (queue *worker = queues; worker < queues + count; worker++) {
        if (worker->regions.count)
            lowest_tail = (uint32_t)hs_min(
                lowest_tail, slide(heap, worker->regions.items, worker->regions.count));
        hs_array_free(&worker->regions);
    }

    bool is_last_resort = mode == HS_G1_FULL_MAXIMAL && heap->settings.profile->moves_humongous;
    if (all.count && (is_last_resort || !heap->regions.headcount.counts[HS_G1_FREE])) {
        size_t first = 0;
        while (all.items[first] < lowest_tail)
            first++;
        uint32_t last_filled = slide(heap, all.items + first, all.count - first);
        if (is_last_resort)
            slide_humongous(heap, last_filled);
    }
    hs_array_free(&all);
    free(queues);
}

void hs_g1_collect_fully(hs_g1 *heap, hs_g1_full_mode mode, const char *cause) {
    hs_g1_begin_pause(heap, HS_G1_PAUSE_FULL, cause);
    hs_g1_stop_allocation(heap);
    mark(heap, mode == HS_G1_FULL_ORDINARY ? HS_KEEP_SOFT : HS_CLEAR_SOFT);
    compact(heap, mode);
    hs_g1_resize_by_occupancy(heap);
    hs_g1_cycle_after_compaction(heap);
    hs_g1_size_young(heap);
    hs_g1_end_pause(heap);
}
