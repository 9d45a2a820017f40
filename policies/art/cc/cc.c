// Concurrent Copying, the collector of Android 8 and later: threads fill regions, and a collection
// copies the survivors out of those that are new or sparse.
#include <inttypes.h>
#include <stdio.h>

#include "policies/allocators/regions.h"
#include "policies/art/cc/copy_order.h"
#include "policies/art/heap.h"
#include "sim/base/units.h"

enum {
    TLAB_STEP_BYTES = 16 * 1024, // kPartialTlabSize
    EVACUATE_BELOW_PERCENT = 75, // kEvacuateLivePercentThreshold
};

typedef HS_ARRAY(uint64_t) region_list;

typedef struct {
    hs_art_heap art;
    hs_regions space;
    region_list tlabs;                         // By thread: the region that it owns, plus one.
    region_list partial_tlabs;                 // Given up with room to spare.
    uint64_t shared_region, evacuation_region; // Or HS_NO_FIT.
    region_list new_regions;                   // Taken by the app since the last collection.
    region_list condemned;
    hs_copy_order copy_order;
    bool copies_at_random;
} cc_heap;

static uint64_t tlab_of(const cc_heap *heap, uint32_t thread) {
    return thread < heap->tlabs.count ? heap->tlabs.items[thread] - 1 : HS_NO_FIT;
}

static bool has_room(const cc_heap *heap, uint64_t index, uint64_t bytes) {
    return index != HS_NO_FIT && bytes <= hs_region_room_bytes(hs_region_at(&heap->space, index));
}

static void charge_up_to(cc_heap *heap, uint64_t index, uint64_t end_bytes) {
    hs_region *region = hs_region_at(&heap->space, index);
    uint64_t more_bytes = hs_minus(end_bytes, region->charged_bytes);
    region->charged_bytes += more_bytes;
    hs_art_charge(&heap->art.footprint, more_bytes);
}

// Outside a TLAB the charge follows the objects.
static uint64_t append_and_charge(cc_heap *heap, uint64_t index, hs_clump clump,
                                  uint64_t gap_bytes) {
    uint64_t offset_bytes = hs_regions_append(&heap->space, index, clump, gap_bytes);
    const hs_region *region = hs_region_at(&heap->space, index);
    bool is_whole = region->run_length > 1 && hs_art_has(&heap->art, HS_ART_CHARGES_WHOLE_REGIONS);
    charge_up_to(heap, index, is_whole ? region->run_length * HS_REGION_BYTES : region->top_bytes);
    return offset_bytes;
}

static uint64_t run_length_for(uint64_t bytes) {
    return hs_max(hs_divide_up(bytes, HS_REGION_BYTES), 1);
}

static uint64_t take_new_regions(cc_heap *heap, uint64_t run_length) {
    uint64_t index = hs_regions_take(&heap->space, run_length);
    if (index != HS_NO_FIT) {
        hs_region_at(&heap->space, index)->is_new = true;
        hs_array_push(&heap->new_regions, index);
    }
    return index;
}

// A thread owns its whole region, but is charged for it in steps.
static bool extend_tlab(cc_heap *heap, uint64_t index, uint64_t bytes) {
    const hs_region *region = hs_region_at(&heap->space, index);
    if (region->top_bytes + bytes <= region->charged_bytes)
        return true;
    uint64_t step_end = hs_min(region->charged_bytes + TLAB_STEP_BYTES, HS_REGION_BYTES);
    uint64_t end_bytes = hs_max(region->top_bytes + bytes, step_end);
    if (!hs_art_is_within_limit(&heap->art.footprint, end_bytes - region->charged_bytes))
        return false;
    charge_up_to(heap, index, end_bytes);
    return true;
}

static uint64_t take_roomiest_partial_tlab(cc_heap *heap, uint64_t bytes) {
    uint64_t *best = NULL;
    for (size_t i = 0; i < heap->partial_tlabs.count; i++) {
        uint64_t *candidate = &heap->partial_tlabs.items[i];
        if (has_room(heap, *candidate, bytes)) {
            best = candidate;
            bytes = hs_region_room_bytes(hs_region_at(&heap->space, *best)) + 1;
        }
    }
    if (!best)
        return HS_NO_FIT;
    uint64_t index = *best;
    *best = heap->partial_tlabs.items[--heap->partial_tlabs.count];
    return index;
}

static uint64_t replace_tlab(cc_heap *heap, const hs_request *request) {
    uint64_t old = tlab_of(heap, request->thread);
    if (hs_art_has(&heap->art, HS_ART_REUSES_TLABS) && has_room(heap, old, TLAB_STEP_BYTES))
        hs_array_push(&heap->partial_tlabs, old);
    uint64_t tlab_bytes = hs_max(request->bytes, TLAB_STEP_BYTES);
    uint64_t index = take_roomiest_partial_tlab(heap, tlab_bytes);
    if (index == HS_NO_FIT)
        index = take_new_regions(heap, 1);
    hs_array_extend(&heap->tlabs, (size_t)request->thread + 1);
    heap->tlabs.items[request->thread] = index + 1;
    if (index != HS_NO_FIT)
        charge_up_to(heap, index, hs_region_at(&heap->space, index)->top_bytes + tlab_bytes);
    return index;
}

static uint64_t region_outside_tlabs(cc_heap *heap, uint64_t bytes) {
    if (!hs_art_is_within_limit(&heap->art.footprint, bytes))
        return HS_NO_FIT;
    if (has_room(heap, heap->shared_region, bytes))
        return heap->shared_region;
    uint64_t index = take_new_regions(heap, run_length_for(bytes));
    if (index != HS_NO_FIT && bytes <= HS_REGION_BYTES)
        heap->shared_region = index;
    return index;
}

// Heap::AllocWithNewTLAB
static uint64_t region_for(cc_heap *heap, const hs_request *request) {
    uint64_t index = tlab_of(heap, request->thread);
    if (has_room(heap, index, request->bytes))
        return extend_tlab(heap, index, request->bytes) ? index : HS_NO_FIT;
    bool may_have_tlab = request->bytes <= HS_REGION_BYTES &&
                         hs_art_is_within_limit(&heap->art.footprint, HS_REGION_BYTES);
    index = may_have_tlab ? replace_tlab(heap, request) : HS_NO_FIT;
    return index != HS_NO_FIT ? index : region_outside_tlabs(heap, request->bytes);
}

static bool place(hs_art_heap *art, const hs_request *request, uint64_t *offset_bytes) {
    cc_heap *heap = (cc_heap *)art;
    uint64_t index = region_for(heap, request);
    if (index == HS_NO_FIT)
        return false;
    *offset_bytes = append_and_charge(heap, index, hs_clump_of(request), 0);
    return true;
}

// Objects in a span are smaller than a step, so several steps can be taken as one.
static uint64_t allocate_span(void *context, const hs_span *span) {
    cc_heap *heap = context;
    uint64_t index = tlab_of(heap, span->thread);
    if (index == HS_NO_FIT || heap->art.footprint.wants_collection)
        return 0;
    const hs_region *region = hs_region_at(&heap->space, index);
    uint64_t steps_bytes = hs_round_down(hs_art_quiet_bytes(&heap->art.footprint), TLAB_STEP_BYTES);
    uint64_t end_bytes = hs_min(region->charged_bytes + steps_bytes, HS_REGION_BYTES);
    uint64_t count = hs_span_fit(span, end_bytes - region->top_bytes);
    hs_regions_append_span(&heap->space, index, span, count);
    steps_bytes = hs_round_up(hs_minus(region->top_bytes, region->charged_bytes), TLAB_STEP_BYTES);
    charge_up_to(heap, index, hs_min(region->charged_bytes + steps_bytes, HS_REGION_BYTES));
    return count;
}

// The gap before an object is dead bytes in a region that was not evacuated: still charged.
static hs_art_adoption adopt(hs_art_heap *art, const hs_request *request, uint64_t offset_bytes) {
    cc_heap *heap = (cc_heap *)art;
    uint64_t index = offset_bytes / HS_REGION_BYTES, within_bytes = offset_bytes % HS_REGION_BYTES;
    uint64_t run_length = run_length_for(within_bytes + request->bytes);
    if (index + run_length > heap->space.row.unit_count || heap->new_regions.count)
        return HS_ART_NO_ROOM;
    bool is_open =
        index < heap->space.regions.count && hs_region_at(&heap->space, index)->run_length;
    uint64_t top_bytes = is_open ? hs_region_at(&heap->space, index)->top_bytes : 0;
    if (within_bytes < top_bytes || (run_length > 1 && within_bytes))
        return HS_ART_MISFIT;
    uint64_t gap_bytes = within_bytes - top_bytes;
    if (!hs_art_is_within_limit(&art->footprint, gap_bytes + request->bytes) ||
        (!is_open && hs_regions_take_at(&heap->space, index, run_length) == HS_NO_FIT))
        return HS_ART_NO_ROOM;
    append_and_charge(heap, index, hs_clump_of(request), gap_bytes);
    return HS_ART_ADOPTED;
}

// Marks the region, and says whether its survivors move: RegionSpace::Region::ShouldBeEvacuated.
static bool mark_and_judge(const cc_heap *heap, hs_region *region, const hs_art_gc *gc) {
    // Before the generational collector, the choice rests on the count of the collection before.
    bool counts_first = hs_art_has(&heap->art, HS_ART_GENERATIONAL_COPYING);
    uint64_t counted_bytes = region->is_measured ? region->roster.bytes : HS_REGION_BYTES;
    hs_region_mark(heap->art.world, region, gc->rule);
    region->is_measured = true;
    if (counts_first)
        counted_bytes = region->roster.bytes;

    bool is_forced = gc->is_last_resort || gc->cause == HS_ART_FOR_EXPLICIT ||
                     gc->cause == HS_ART_FOR_TRANSITION;
    if (!region->roster.clumps.count)
        return true;
    if (region->run_length > 1)
        return is_forced && !hs_art_has(&heap->art, HS_ART_PINS_LARGE_REGIONS);
    return is_forced || region->is_new ||
           counted_bytes * 100 < (uint64_t)EVACUATE_BELOW_PERCENT * HS_REGION_BYTES;
}

static void condemn_or_keep(cc_heap *heap, uint64_t index, hs_art_gc *gc) {
    hs_region *region = hs_region_at(&heap->space, index);
    if (mark_and_judge(heap, region, gc))
        hs_array_push(&heap->condemned, index);
    region->is_new = false;
    gc->work.marked_bytes += region->roster.bytes;
}

static void copy_small(cc_heap *heap, hs_clump clump) {
    while (!has_room(heap, heap->evacuation_region, clump.bytes)) {
        uint64_t index = heap->evacuation_region;
        if (index != HS_NO_FIT) {
            uint64_t room_bytes = hs_region_room_bytes(hs_region_at(&heap->space, index));
            hs_clump head = hs_clump_take(heap->art.world, &clump, room_bytes);
            if (head.members)
                append_and_charge(heap, index, head, 0);
        }
        heap->evacuation_region = hs_regions_take_for_evacuation(&heap->space, 1);
        if (heap->evacuation_region == HS_NO_FIT) {
            hs_art_add_non_moving(&heap->art, clump);
            return;
        }
    }
    append_and_charge(heap, heap->evacuation_region, clump, 0);
}

// A large object with no run of regions to go to is copied to the non-moving space.
static void copy_large(cc_heap *heap, hs_clump clump) {
    uint64_t index = hs_regions_take_for_evacuation(&heap->space, run_length_for(clump.bytes));
    if (index == HS_NO_FIT)
        hs_art_add_non_moving(&heap->art, clump);
    else
        append_and_charge(heap, index, clump, 0);
}

static void evacuate(cc_heap *heap, hs_art_gc *gc) {
    hs_copy_order *order = &heap->copy_order;
    for (size_t i = 0; i < heap->condemned.count; i++) {
        const hs_region *from = hs_region_at(&heap->space, heap->condemned.items[i]);
        gc->work.copied_bytes += from->roster.bytes;
        gc->freed_objects += from->object_count - hs_roster_count(&from->roster);
        hs_copy_order_add(order, heap->art.world, &from->roster);
    }
    if (hs_timing_coin_or(&heap->art.timing, heap->copies_at_random))
        hs_copy_order_shuffle(order, &heap->art.timing.random);
    else
        hs_copy_order_sort(order);
    for (size_t i = 0; i < order->clumps.count; i++) {
        hs_clump clump = hs_copy_order_at(order, i);
        if (clump.bytes > HS_REGION_BYTES)
            copy_large(heap, clump);
        else
            copy_small(heap, clump);
    }
    hs_copy_order_clear(order);
}

static void collect(hs_art_heap *art, hs_art_gc *gc) {
    cc_heap *heap = (cc_heap *)art;
    if (gc->type == HS_ART_GC_STICKY) {
        for (size_t i = 0; i < heap->new_regions.count; i++)
            condemn_or_keep(heap, heap->new_regions.items[i], gc);
    } else {
        for (uint64_t index = 0; index < heap->space.regions.count; index++)
            if (hs_region_at(&heap->space, index)->run_length)
                condemn_or_keep(heap, index, gc);
    }
    heap->tlabs.count = heap->partial_tlabs.count = heap->new_regions.count = 0;
    heap->shared_region = heap->evacuation_region = HS_NO_FIT;

    evacuate(heap, gc);
    // Only now: no copy can go to a region that this collection empties.
    for (size_t i = 0; i < heap->condemned.count; i++) {
        uint64_t index = heap->condemned.items[i];
        art->footprint.charged_bytes -= hs_region_at(&heap->space, index)->charged_bytes;
        hs_regions_release(&heap->space, index);
    }
    heap->condemned.count = 0;
}

static uint64_t measure(const hs_art_heap *art, hs_space_usage *usage) {
    const hs_regions *space = &((const cc_heap *)art)->space;
    uint64_t available = hs_regions_available(space);
    *usage = (hs_space_usage){
        .name = "regions",
        .object_bytes = space->top_bytes,
        .waste_bytes = space->row.taken_count * HS_REGION_BYTES - space->top_bytes,
        .free_bytes = available * HS_REGION_BYTES,
        .largest_free_bytes = hs_first_fit_longest_run(&space->row, available) * HS_REGION_BYTES,
    };
    // After a collection the app cannot use the rest of the last region that it copied into.
    const cc_heap *heap = (const cc_heap *)art;
    bool is_stranded = heap->evacuation_region != HS_NO_FIT && !available;
    return is_stranded ? hs_region_room_bytes(hs_region_at(space, heap->evacuation_region)) : 0;
}

static uint64_t tested_bytes(const hs_art_heap *art, const hs_request *request) {
    (void)art;
    return request->bytes;
}

static void explain(const hs_art_heap *art, const hs_request *request, hs_obstacle *obstacle) {
    const hs_first_fit *row = &((const cc_heap *)art)->space.row;
    hs_space_usage usage;
    measure(art, &usage);
    obstacle->needed_bytes = run_length_for(request->bytes) * HS_REGION_BYTES;
    obstacle->free_bytes = usage.free_bytes;
    obstacle->largest_free_bytes = usage.largest_free_bytes;
    snprintf(obstacle->rule, sizeof obstacle->rule,
             "The app may fill only half of the %" PRIu64 " regions of 256 KiB, as the rest is the "
             "collector's reserve. It holds %" PRIu64 ", with %s unused at their ends, and the "
             "request needs %" PRIu64 " more.",
             row->unit_count, row->taken_count, hs_size_label(usage.waste_bytes).text,
             run_length_for(request->bytes));
}

static void walk(const hs_art_heap *art, hs_extent_visitor visitor) {
    hs_regions_walk(art->world, &((const cc_heap *)art)->space, 0, visitor);
}

static void free_space(hs_art_heap *art) {
    cc_heap *heap = (cc_heap *)art;
    hs_regions_free(&heap->space);
    hs_array_free(&heap->tlabs);
    hs_array_free(&heap->partial_tlabs);
    hs_array_free(&heap->new_regions);
    hs_array_free(&heap->condemned);
    hs_copy_order_free(&heap->copy_order);
}

static const hs_art_collector COLLECTOR = {
    .kind = HS_ART_COPYING,
    .releases = {.first = 8, .last = 16, .usual = 13},
    .name = "art-cc",
    .state_bytes = sizeof(cc_heap),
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
    cc_heap *heap = hs_art_create(&COLLECTOR, config, world, error);
    if (!heap)
        return NULL;
    bool is_clamped = hs_art_has(&heap->art, HS_ART_CLAMPS_REGION_SPACE);
    uint64_t half_bytes = is_clamped ? config->heap_bytes : heap->art.capacity_bytes;
    heap->space.row.unit_count = 2 * hs_divide_up(half_bytes, HS_REGION_BYTES);
    heap->shared_region = heap->evacuation_region = HS_NO_FIT;
    heap->copies_at_random = hs_config_integer(config, "copy-order");
    return heap;
}

static const hs_parameter PARAMETERS[] = {
    {"android", HS_PARAMETER_REAL, NULL, "Android release, 8 to 16; by default a dump's own, or 13",
     8, 16, NULL},
    HS_ART_PARAMETERS,
    HS_ART_STICKY_PARAMETER,
    HS_ART_LAUNCH_PARAMETER,
    {"copy-order", HS_PARAMETER_CHOICE, "birth",
     "stands for the order in which a collection traces, and so copies, the survivors", 0, 0,
     "birth|random"},
    {0},
};

const hs_policy hs_art_cc = {
    HS_ART_POLICY_MEMBERS,
    .name = "art-cc",
    .summary = "Android 8 and later: concurrent copying between regions, young GCs from 10",
    .checked = "against real ART 10, 11 and 14 on x86 Linux, and other releases from source; no "
               "device or ARM processor ran, and GC times are not calibrated",
    .parameters = PARAMETERS,
    .costs = {[HS_COLLECTION_YOUNG] = {.fixed_seconds = 1e-3,
                                       .seconds_per_marked_byte = 2e-9,
                                       .seconds_per_copied_byte = 6e-9},
              [HS_COLLECTION_FULL] = {.fixed_seconds = 3e-3,
                                      .seconds_per_marked_byte = 4e-9,
                                      .seconds_per_copied_byte = 6e-9}},
    .layout = layout,
    .create = create,
    .allocate_span = allocate_span,
    .lucky_parameters = "overlap=128k:sticky=never",
    .unlucky_parameters = "overlap=4m:sticky=always:copy-order=random",
};
