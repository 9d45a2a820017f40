// Allocation in eden, the copying collection, and young's part in a full collection.
#include "policies/hotspot/shared/young.h"

#include <string.h>

// The smallest object of any layout: a compact header alone.
enum { SMALLEST_OBJECT_BYTES = 8 };

static void divide(hs_young *young, const hs_geometry *geometry, uint64_t bytes) {
    young->eden.capacity_bytes = hs_eden_bytes(geometry, bytes);
    young->from.capacity_bytes = young->to.capacity_bytes = hs_survivor_bytes(geometry, bytes);
}

void hs_young_start(hs_young *young, const hs_config *config, const hs_jvm_settings *settings,
                    const hs_geometry *geometry) {
    uint64_t pretenure_bytes = hs_config_integer(config, "pretenure");
    *young = (hs_young){.use_tlabs = settings->use_tlabs,
                        .pretenure_bytes = pretenure_bytes ? pretenure_bytes : UINT64_MAX,
                        .tenuring_threshold = settings->max_tenuring};
    divide(young, geometry, geometry->young.initial_bytes);
    hs_tlabs_start(&young->tlabs, young->eden.capacity_bytes, UINT64_MAX);
}

void hs_young_free(hs_young *young) {
    hs_bump_free(&young->eden);
    hs_bump_free(&young->from);
    hs_bump_free(&young->to);
    hs_tlabs_free(&young->tlabs);
}

static bool fits_directly(const hs_young *young, uint64_t bytes) {
    return bytes <= hs_bump_room(&young->eden) && bytes < young->pretenure_bytes;
}

bool hs_young_allocate_directly(hs_young *young, const hs_request *request,
                                uint64_t *offset_bytes) {
    return fits_directly(young, request->bytes) &&
           hs_bump_allocate(&young->eden, request, offset_bytes);
}

// Finds room in eden for an object that missed its TLAB. Changes nothing if there is none.
static bool reserve_past_tlab(hs_young *young, hs_tlab *tlab, uint64_t bytes,
                              uint64_t *offset_bytes) {
    hs_bump_space *eden = &young->eden;
    uint64_t refill_bytes = hs_tlab_refill_bytes(&young->tlabs, tlab, bytes, hs_bump_room(eden));
    if (refill_bytes) {
        hs_tlab_refill(tlab, eden->top_bytes, refill_bytes);
        eden->top_bytes += refill_bytes;
        return hs_tlab_bump(tlab, bytes, offset_bytes);
    }
    if (!fits_directly(young, bytes))
        return false;
    hs_tlab_bypass(tlab, bytes);
    *offset_bytes = eden->top_bytes;
    eden->top_bytes += bytes;
    return true;
}

bool hs_young_allocate(hs_young *young, const hs_request *request, uint64_t *offset_bytes) {
    if (!young->use_tlabs)
        return hs_young_allocate_directly(young, request, offset_bytes);
    hs_tlab *tlab = hs_tlab_of(&young->tlabs, request->thread);
    if (!hs_tlab_bump(tlab, request->bytes, offset_bytes) &&
        !reserve_past_tlab(young, tlab, request->bytes, offset_bytes)) {
        hs_tlab_bypass(tlab, request->bytes);
        return false;
    }
    hs_roster_add(&young->eden.objects, hs_clump_of(request));
    return true;
}

static uint64_t reserve_span_in_tlabs(hs_young *young, const hs_span *span) {
    hs_tlab *tlab = hs_tlab_of(&young->tlabs, span->thread);
    uint64_t count = hs_tlab_bump_span(tlab, span), offset_bytes;
    while (count < span->count) {
        hs_span rest = hs_span_after(span, count);
        if (!reserve_past_tlab(young, tlab, hs_span_bytes(&rest, 1), &offset_bytes))
            break;
        if (++count == span->count)
            break;
        rest = hs_span_after(span, count);
        count += hs_tlab_bump_span(tlab, &rest);
    }
    return count;
}

uint64_t hs_young_allocate_span(hs_young *young, const hs_span *span) {
    if (young->use_tlabs) {
        uint64_t count = reserve_span_in_tlabs(young, span);
        if (count)
            hs_roster_add_span(&young->eden.objects, span, count);
        return count;
    }
    if (young->pretenure_bytes < HS_BULK_LIMIT_BYTES)
        return 0;
    uint64_t count = hs_span_fit(span, hs_bump_room(&young->eden));
    hs_bump_add_span(&young->eden, span, count);
    return count;
}

// How many of the first `count` objects are, without a break, larger than `bytes`.
static uint64_t count_larger(const hs_span *span, uint64_t count, uint64_t bytes) {
    if (!span->starts)
        return span->member_bytes > bytes ? count : 0;
    uint64_t larger = 0;
    while (larger < count && span->starts[larger + 1] - span->starts[larger] > bytes)
        larger++;
    return larger;
}

uint64_t hs_young_overflow_span(hs_young *young, const hs_span *span, bool is_from_space_open,
                                hs_bump_space *old) {
    hs_tlab *tlab = young->use_tlabs ? hs_tlab_of(&young->tlabs, span->thread) : NULL;
    if ((tlab && tlab->room_bytes) || young->pretenure_bytes < HS_BULK_LIMIT_BYTES)
        return 0;
    hs_bump_space *space = &young->from;
    uint64_t earlier_room_bytes = hs_bump_room(&young->eden); // In the spaces that come first.
    if (!is_from_space_open || hs_span_bytes(span, 1) > hs_bump_room(space)) {
        if (is_from_space_open)
            earlier_room_bytes = hs_max(earlier_room_bytes, hs_bump_room(space));
        space = old;
    }
    if (!space)
        return 0;
    uint64_t count = count_larger(span, hs_span_fit(span, hs_bump_room(space)), earlier_room_bytes);
    if (tlab)
        hs_tlab_bypass(tlab, hs_span_bytes(span, count));
    hs_bump_add_span(space, span, count);
    return count;
}

// What neither to-space nor old takes stays in the clump.
static void evacuate(hs_young *young, const hs_world *world, hs_clump *clump, hs_destination old,
                     hs_scavenge *scavenge) {
    if (clump->age < young->tenuring_threshold) {
        clump->age++;
        if (hs_bump_room(&young->to) >= SMALLEST_OBJECT_BYTES)
            young->ages.bytes[clump->age] += hs_bump_take(&young->to, world, clump);
        if (!clump->members)
            return;
        scavenge->has_overflowed = true;
    }
    uint64_t bytes = clump->bytes;
    old.take(old.context, world, clump);
    scavenge->promoted_bytes += bytes - clump->bytes;
    scavenge->has_failed |= clump->members != 0;
}

// The space keeps its top, and the objects that found no room.
static void evacuate_space(hs_young *young, const hs_world *world, hs_bump_space *space,
                           hs_destination old, hs_scavenge *scavenge) {
    hs_clump *clumps = space->objects.clumps.items;
    size_t count = space->objects.clumps.count;
    uint64_t top_bytes = space->top_bytes;
    hs_bump_clear(space);
    for (size_t i = 0; i < count; i++) {
        hs_clump clump = clumps[i];
        hs_clump_prune(world, &clump, HS_KEEP_SOFT);
        if (!clump.members)
            continue;
        scavenge->work.traced_objects += hs_clump_count(&clump);
        evacuate(young, world, &clump, old, scavenge);
        if (clump.members)
            hs_roster_add(&space->objects, clump); // In place: it never passes clump i.
    }
    space->top_bytes = top_bytes;
}

hs_scavenge hs_young_scavenge(hs_young *young, const hs_world *world, hs_destination old) {
    hs_tlabs_retire(&young->tlabs, young->eden.top_bytes);
    young->ages = (hs_age_table){0};
    hs_scavenge scavenge = {0};
    // The VM copies in the order of its traversal, which no stream holds. This is that of birth.
    evacuate_space(young, world, &young->from, old, &scavenge);
    evacuate_space(young, world, &young->eden, old, &scavenge);
    if (!scavenge.has_failed)
        young->eden.top_bytes = young->from.top_bytes = 0;
    scavenge.survived_bytes = young->to.top_bytes;
    scavenge.work.copied_bytes = scavenge.survived_bytes + scavenge.promoted_bytes;
    return scavenge;
}

void hs_young_swap(hs_young *young) {
    hs_bump_space from = young->from;
    young->from = young->to;
    young->to = from;
}

void hs_waste_copy_buffers(hs_bump_space *space, uint32_t worker_count, uint64_t buffer_bytes) {
    space->top_bytes += hs_min(worker_count * buffer_bytes / 2, hs_bump_room(space));
}

hs_work hs_young_mark(hs_young *young, const hs_world *world, hs_soft_rule rule) {
    hs_tlabs_retire(&young->tlabs, young->eden.top_bytes);
    young->ages = (hs_age_table){0};
    hs_bump_space *spaces[] = {&young->eden, &young->from, &young->to};
    hs_work work = {.swept_bytes = hs_young_used_bytes(young)};
    for (size_t i = 0; i < HS_LENGTH(spaces); i++) {
        work.traced_objects += hs_bump_mark(spaces[i], world, rule);
        work.marked_bytes += spaces[i]->objects.bytes;
    }
    work.copied_bytes = work.marked_bytes;
    return work;
}

void hs_young_compact(hs_young *young, const hs_world *world, hs_destination old) {
    hs_bump_space *spaces[] = {&young->eden, &young->from, &young->to};
    hs_destination destination = old;
    size_t closed_count = 0;
    for (size_t i = 0; i < HS_LENGTH(spaces); i++) {
        hs_bump_slide(spaces[i], 0);
        while (closed_count <= i && !hs_bump_drain(spaces[i], world, destination, UINT64_MAX))
            destination = hs_bump_destination(spaces[closed_count++]);
    }
}

void hs_young_resize(hs_young *young, const hs_geometry *geometry, uint64_t wanted_bytes) {
    if (!hs_bump_is_empty(&young->from) || !hs_bump_is_empty(&young->to))
        return;
    uint64_t present_bytes = hs_young_capacity_bytes(young) + young->to.capacity_bytes;
    bool may_change = wanted_bytes > present_bytes || hs_bump_is_empty(&young->eden);
    if (may_change && hs_eden_bytes(geometry, wanted_bytes) >= young->eden.top_bytes)
        divide(young, geometry, wanted_bytes);
    hs_tlabs_resize(&young->tlabs, young->eden.capacity_bytes);
}

void hs_young_measure(const hs_young *young, uint64_t largest_bytes, uint64_t eden_limit_bytes,
                      hs_usage *usage) {
    hs_space_usage *eden = &usage->spaces[HS_EDEN], *to = &usage->spaces[HS_TO];
    *eden = hs_bump_usage(&young->eden, "eden");
    eden->free_bytes = eden->largest_free_bytes = eden_limit_bytes - young->eden.top_bytes;
    usage->spaces[HS_FROM] = hs_bump_usage(&young->from, "survivor");
    // No request can have to-space, nor what belongs to none of the three spaces.
    *to = (hs_space_usage){.name = "spare survivor", .object_bytes = young->to.objects.bytes};
    to->waste_bytes =
        largest_bytes - eden_limit_bytes - young->from.capacity_bytes - to->object_bytes;

    usage->space_count = HS_GENERATIONAL_SPACE_COUNT;
    usage->used_bytes = hs_young_used_bytes(young);
    usage->committed_bytes = hs_young_capacity_bytes(young);
    memcpy(usage->bytes_by_age, young->ages.bytes, sizeof usage->bytes_by_age);
}

void hs_young_walk(const hs_young *young, const hs_world *world, hs_extent_visitor visitor) {
    const hs_bump_space *spaces[] = {
        [HS_EDEN] = &young->eden, [HS_FROM] = &young->from, [HS_TO] = &young->to};
    for (uint32_t i = 0; i < HS_LENGTH(spaces); i++) {
        hs_bump_walk(spaces[i], world, i, visitor);
        hs_visit_range(visitor, i, i == HS_TO ? HS_EXTENT_WASTE : HS_EXTENT_FREE,
                       spaces[i]->top_bytes, spaces[i]->capacity_bytes);
    }
}
