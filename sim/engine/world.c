// What policies and listeners may ask of the engine, and tell it.
#include "sim/engine/world.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "sim/engine/invariants.h"
#include "sim/engine/versions.h"
#include "sim/roster.h"

uint64_t hs_live_members(const hs_world *world, uint64_t group, hs_soft_rule rule) {
    return hs_world_members(world, group, rule);
}

uint64_t hs_world_first_live_member(const hs_world *world, const hs_census_cohort *cohort) {
    if (!cohort)
        return HS_MAX_COHORT_COUNT;
    return cohort->count -
           hs_census_liveness(world->census, &cohort->state, world->deaths_passed).strong;
}

bool hs_is_live(const hs_world *world, hs_object object, hs_soft_rule rule) {
    if (!hs_is_cohort_member(object))
        return hs_world_members(world, object / HS_GROUP_OBJECTS, rule) &
               hs_bit(object % HS_GROUP_OBJECTS);
    const hs_census_cohort *cohort = hs_census_cohort_of(world->census, hs_object_number(object));
    return hs_member_index(object) >= hs_world_first_live_member(world, cohort);
}

uint64_t hs_world_allocations(const hs_world *world) {
    return world->census->block.first_object + world->births_passed + world->extra_allocations +
           world->members_passed;
}

uint64_t hs_allocated_bytes(const hs_world *world) {
    const hs_view *view = world->view;
    uint64_t bytes = view->born_bytes.items[world->births_passed];
    if (world->members_passed) {
        uint32_t shape = world->census->block.births.items[world->births_passed];
        bytes += world->members_passed * view->bytes_by_shape.items[shape];
    }
    return bytes;
}

uint64_t hs_live_bytes(const hs_world *world) {
    return hs_allocated_bytes(world) - world->view->dead_bytes.items[world->deaths_passed] -
           world->refused_live_bytes;
}

double hs_seconds(const hs_world *world) {
    return world->seconds;
}

const hs_origin *hs_world_origin(const hs_world *world) {
    return &world->origin;
}

bool hs_is_opening(const hs_world *world) {
    return world->is_opening;
}

void hs_assume(hs_world *world, const char *format, ...) {
    hs_text sentence = {0};
    va_list arguments;
    va_start(arguments, format);
    hs_text_vprintf(&sentence, format, arguments);
    va_end(arguments);
    hs_notes_add(&world->result->assumptions, "%s", hs_text_string(&sentence));
    hs_array_free(&sentence);
}

hs_request hs_world_request(const hs_world *world, hs_object object, uint32_t shape) {
    return (hs_request){.object = object,
                        .bytes = world->view->bytes_by_shape.items[shape],
                        .traits = world->view->facts_by_shape.items[shape].traits};
}

hs_heap_state hs_world_state(const hs_world *world) {
    hs_heap_state state = {.allocations = hs_world_allocations(world),
                           .allocated_bytes = hs_allocated_bytes(world),
                           .seconds = world->seconds,
                           .live_bytes = hs_live_bytes(world)};
    world->policy->measure(world->heap, &state.usage);
    state.usage.space_count = (uint32_t)hs_min(state.usage.space_count, HS_MAX_SPACES);
    return state;
}

void hs_world_walk(const hs_world *world, hs_extent_visitor visitor) {
    world->policy->walk(world->heap, visitor);
}

void hs_world_send_log(hs_world *world) {
    if (world->log.count)
        world->trial->listener.logged(world->trial->listener.context, world->log.items);
    world->log.count = 0;
}

void hs_world_check(hs_world *world) {
    if (!world->trial->check || world->is_broken || hs_invariants_hold(world, &world->error))
        return;
    hs_fail_within(&world->error, "%s breaks an invariant at allocation %" PRIu64,
                   world->policy->name, hs_world_allocations(world));
    world->is_broken = world->has_ended = true;
}

static void complete_record(hs_world *world, hs_collection *collection) {
    collection->index = 0;
    for (size_t kind = 0; kind < HS_COLLECTION_KIND_COUNT; kind++)
        collection->index += world->result->collections[kind];
    collection->allocated_bytes = hs_allocated_bytes(world);
    collection->live_bytes = hs_live_bytes(world);
    // The stream's clock is the program's own; the pauses and stalls of this run come on top.
    collection->seconds =
        world->seconds + world->result->pauses.total_seconds + world->result->stall_seconds;
    collection->stall_seconds = world->result->stall_seconds - world->reported_stall_seconds;
    world->reported_stall_seconds = world->result->stall_seconds;
    hs_costs_apply(&world->costs, world->policy, collection);
}

static void add_to_result(hs_world *world, const hs_collection *collection) {
    hs_result *result = world->result;
    result->collections[collection->kind]++;
    result->stopping_collections += !collection->is_concurrent;
    result->work.marked_bytes += collection->work.marked_bytes;
    result->work.copied_bytes += collection->work.copied_bytes;
    result->work.swept_bytes += collection->work.swept_bytes;
    result->work.traced_objects += collection->work.traced_objects;
    result->gc_seconds += collection->total_seconds;
    result->pauses.count++;
    result->pauses.total_seconds += collection->pause_seconds;
    hs_pause_bins_add(&world->pause_bins, collection->pause_seconds);
    if (world->figures.opens_mid_run && collection->old.capacity_bytes > world->old_floor_bytes)
        result->old_filled_share =
            (double)hs_minus(collection->old.after_bytes, world->old_floor_bytes) /
            (double)(collection->old.capacity_bytes - world->old_floor_bytes);
    if (!result->has_peak || collection->heap.after_bytes > result->at_peak.usage.used_bytes) {
        result->at_peak = hs_world_state(world);
        result->has_peak = true;
    }
}

static void note_opening(hs_world *world, const hs_collection *collection) {
    world->result->full_pause_seconds = collection->pause_seconds;
    world->old_floor_bytes = collection->old.after_bytes;
}

void hs_collected(hs_world *world, hs_collection *collection) {
    const hs_listener *listener = &world->trial->listener;
    // The record of an older plug-in is shorter.
    size_t known_bytes = HS_VERSIONS[world->policy->version].collection_bytes;
    hs_collection whole = {0};
    memcpy(&whole, collection, known_bytes);
    complete_record(world, &whole);
    memcpy(collection, &whole, known_bytes);
    (world->is_opening ? note_opening : add_to_result)(world, &whole);
    hs_world_check(world);
    if (world->is_opening)
        return;
    if (listener->collected)
        listener->collected(listener->context, world, &whole);
    if (listener->logged && world->policy->log_collection) {
        world->policy->log_collection(world->heap, &whole, &world->log);
        hs_world_send_log(world);
    }
}
