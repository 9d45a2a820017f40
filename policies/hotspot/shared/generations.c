// What Serial and Parallel have in common.
#include "policies/hotspot/shared/generations.h"

#include <stdio.h>

#include "sim/base/units.h"

enum {
    PROMOTION_WEIGHT = 10, // AdaptiveSizePolicyWeight
    FIRST_JDK_THAT_LOADS_ARCHIVE = 18,
};

bool hs_generations_start(hs_generations *heap, const hs_config *config, hs_world *world,
                          hs_log_names names, hs_error *error) {
    if (!hs_geometry_hold_startup(&heap->geometry, &heap->settings, error))
        return false;
    const hs_origin *origin = hs_world_origin(world);
    bool is_snapshot = origin->basis == HS_BASIS_SNAPSHOT;
    if (is_snapshot) // No collection will come to grow it.
        heap->geometry.young.initial_bytes = heap->geometry.young.largest_bytes;
    heap->world = world;
    hs_young_start(&heap->young, config, &heap->settings, &heap->geometry);
    heap->old.capacity_bytes = heap->geometry.old.initial_bytes;
    heap->old.base_bytes = heap->old.top_bytes = heap->settings.startup_bytes;
    heap->promoted.weight_percent = PROMOTION_WEIGHT;
    heap->journal = (hs_journal){
        .world = world, .young = &heap->young, .names = names, .jdk = heap->settings.jdk};
    heap->is_snapshot = is_snapshot;
    heap->loads_archive = origin->runtime == HS_RUNTIME_HOTSPOT && origin->deaths_at_checkpoints &&
                          heap->settings.jdk >= FIRST_JDK_THAT_LOADS_ARCHIVE;
    return true;
}

void hs_generations_destroy(void *heap) {
    hs_generations *generations = heap;
    hs_young_free(&generations->young);
    hs_bump_free(&generations->old);
    free(generations);
}

static void expand_old(hs_generations *heap, uint64_t bytes) {
    bytes = hs_round_up(hs_max(bytes, heap->growth_bytes), heap->growth_grain_bytes);
    heap->old.capacity_bytes =
        hs_min(heap->old.capacity_bytes + bytes, heap->geometry.old.largest_bytes);
}

void hs_old_make_room(hs_generations *heap, uint64_t bytes) {
    if (bytes > hs_bump_room(&heap->old))
        expand_old(heap, bytes);
}

bool hs_old_allocate(hs_generations *heap, const hs_request *request, uint64_t *offset_bytes) {
    hs_old_make_room(heap, request->bytes);
    return hs_bump_allocate(&heap->old, request, offset_bytes);
}

static void promote(void *context, const hs_world *world, hs_clump *clump) {
    hs_generations *heap = context;
    uint64_t missing_bytes = hs_minus(clump->bytes, hs_bump_room(&heap->old));
    // The VM expands for one object at a time, so small ones add the least step again and again.
    if (missing_bytes)
        expand_old(heap, clump->kind == HS_CLUMP_SINGLE
                             ? clump->bytes
                             : hs_round_up(missing_bytes, heap->growth_bytes));
    clump->age = 0;
    hs_bump_take(&heap->old, world, clump);
}

hs_destination hs_old_destination(hs_generations *heap) {
    return (hs_destination){promote, heap};
}

hs_work hs_generations_mark(hs_generations *heap, hs_soft_rule rule) {
    hs_bump_space *old = &heap->old;
    hs_work work = hs_young_mark(&heap->young, heap->world, rule);
    work.traced_objects += hs_bump_mark(old, heap->world, rule);
    work.swept_bytes += old->top_bytes;
    work.marked_bytes += old->base_bytes + old->objects.bytes;
    return work;
}

static hs_old_state old_state(const hs_generations *heap) {
    return (hs_old_state){heap->old.top_bytes, heap->old.capacity_bytes};
}

void hs_generations_begin(hs_generations *heap) {
    hs_journal_begin(&heap->journal, old_state(heap));
}

double hs_generations_end(hs_generations *heap, hs_collection_kind kind, const char *cause,
                          hs_work work) {
    hs_collection collection = {.kind = kind, .cause = cause, .work = work};
    hs_journal_end(&heap->journal, old_state(heap), &collection);
    return collection.pause_seconds;
}

void hs_generations_measure(const hs_generations *heap, uint64_t eden_limit_bytes,
                            hs_usage *usage) {
    const hs_geometry *geometry = &heap->geometry;
    hs_young_measure(&heap->young, geometry->young.largest_bytes, eden_limit_bytes, usage);
    hs_space_usage *old = &usage->spaces[HS_OLD];
    *old = hs_bump_usage(&heap->old, "old");
    old->free_bytes = old->largest_free_bytes = hs_old_room(heap);
    usage->used_bytes += heap->old.top_bytes;
    usage->committed_bytes += heap->old.capacity_bytes;
    usage->usable_bytes = geometry->old.largest_bytes - heap->old.base_bytes + eden_limit_bytes;
}

void hs_generations_walk(const void *heap, hs_extent_visitor visitor) {
    const hs_generations *generations = heap;
    hs_young_walk(&generations->young, generations->world, visitor);
    hs_bump_walk(&generations->old, generations->world, HS_OLD, visitor);
    hs_visit_range(visitor, HS_OLD, HS_EXTENT_FREE, generations->old.top_bytes,
                   generations->geometry.old.largest_bytes);
}

void hs_generations_log(const void *heap, const hs_collection *collection, hs_text *log) {
    hs_journal_log(&((const hs_generations *)heap)->journal, collection, log);
}

void hs_explain_generation_split(const hs_young *young, uint64_t old_bytes, uint64_t old_free_bytes,
                                 uint64_t request_bytes, hs_obstacle *obstacle) {
    bool is_pretenured = request_bytes >= young->pretenure_bytes;
    uint64_t eden_free_bytes = is_pretenured ? 0 : hs_bump_room(&young->eden);
    obstacle->needed_bytes = request_bytes;
    obstacle->free_bytes = obstacle->largest_free_bytes = hs_max(eden_free_bytes, old_free_bytes);
    snprintf(obstacle->rule, sizeof obstacle->rule,
             "The generations never lend each other space, and %s fits neither: old has %s free of "
             "%s, and eden %s of %s%s.",
             hs_size_label(request_bytes).text, hs_size_label(old_free_bytes).text,
             hs_size_label(old_bytes).text, hs_size_label(hs_bump_room(&young->eden)).text,
             hs_size_label(young->eden.capacity_bytes).text,
             is_pretenured ? ", which PretenureSizeThreshold closes to it" : "");
}

void hs_generations_explain(const void *heap, const hs_request *request, hs_obstacle *obstacle) {
    const hs_generations *generations = heap;
    hs_explain_generation_split(&generations->young, generations->geometry.old.largest_bytes,
                                hs_old_room(generations), request->bytes, obstacle);
}
