#include "sim/roster.h"

#include "sim/engine/world.h"

// A cohort's clump keeps its first member in the high half of `members` and its count in the low.
enum { COHORT_COUNT_BITS = 32 };

static uint64_t first_member(const hs_clump *clump) {
    return clump->members >> COHORT_COUNT_BITS;
}

static uint64_t member_range(uint64_t first, uint64_t count) {
    return count ? first << COHORT_COUNT_BITS | count : 0;
}

uint64_t hs_span_fit(const hs_span *span, uint64_t room_bytes) {
    if (hs_span_bytes(span, span->count) <= room_bytes)
        return span->count;
    if (!span->starts)
        return room_bytes / span->member_bytes;
    uint64_t limit = span->starts[0] + room_bytes, fitting = 0;
    for (uint64_t open = span->count; open > 1; open -= open / 2)
        fitting += span->starts[fitting + open / 2] <= limit ? open / 2 : 0;
    return fitting;
}

hs_object hs_span_object(const hs_span *span, uint64_t index) {
    return span->first + (span->starts ? index : index << HS_OBJECT_NUMBER_BITS);
}

hs_span hs_span_after(const hs_span *span, uint64_t count) {
    hs_span rest = *span;
    rest.first = hs_span_object(span, count);
    rest.count -= count;
    if (rest.starts)
        rest.starts += count;
    return rest;
}

hs_clump hs_clump_of(const hs_request *request) {
    hs_object object = request->object;
    hs_clump clump = {.bytes = request->bytes};
    if (hs_is_cohort_member(object)) {
        clump.kind = HS_CLUMP_COHORT;
        clump.group = hs_object_number(object);
        clump.members = member_range(hs_member_index(object), 1);
    } else {
        bool is_loner =
            request->bytes >= HS_BULK_LIMIT_BYTES || request->traits & HS_TRAIT_EXTERNAL;
        clump.kind = is_loner ? HS_CLUMP_SINGLE : HS_CLUMP_GROUP;
        clump.group = object / HS_GROUP_OBJECTS;
        clump.members = hs_bit(object % HS_GROUP_OBJECTS);
    }
    return clump;
}

uint64_t hs_clump_count(const hs_clump *clump) {
    return clump->kind == HS_CLUMP_COHORT ? clump->members & hs_bits_below(COHORT_COUNT_BITS)
                                          : hs_bit_count(clump->members);
}

static hs_clump take_cohort_members(hs_clump *clump, uint64_t count) {
    uint64_t first = first_member(clump), all = hs_clump_count(clump);
    hs_clump taken = *clump;
    taken.members = member_range(first, count);
    taken.bytes = count ? clump->bytes / all * count : 0;
    clump->members = member_range(first + count, all - count);
    clump->bytes -= taken.bytes;
    return taken;
}

static uint64_t prune_cohort(const hs_world *world, hs_clump *clump) {
    uint64_t first_live =
        hs_world_first_live_member(world, hs_census_cohort_of(world->census, clump->group));
    uint64_t dead = hs_min(hs_minus(first_live, first_member(clump)), hs_clump_count(clump));
    return take_cohort_members(clump, dead).bytes;
}

static inline uint64_t prune(const hs_world *world, hs_clump *clump, hs_soft_rule rule) {
    if (clump->kind == HS_CLUMP_COHORT)
        return prune_cohort(world, clump);
    uint64_t live = clump->members & hs_world_members(world, clump->group, rule);
    if (live == clump->members)
        return 0;
    uint64_t before_bytes = clump->bytes;
    clump->members = live;
    clump->bytes = live ? hs_view_live_bytes(world->view, world->census, clump->group, live,
                                             world->deaths_passed)
                        : 0;
    return before_bytes - clump->bytes;
}

uint64_t hs_clump_prune(const hs_world *world, hs_clump *clump, hs_soft_rule rule) {
    return prune(world, clump, rule);
}

static hs_object first_object(const hs_clump *clump) {
    return clump->group * HS_GROUP_OBJECTS + hs_lowest_bit(clump->members);
}

hs_clump hs_clump_take(const hs_world *world, hs_clump *clump, uint64_t room_bytes) {
    hs_clump taken = *clump;
    if (clump->bytes <= room_bytes) {
        clump->members = clump->bytes = 0;
        return taken;
    }
    if (clump->kind == HS_CLUMP_COHORT)
        return take_cohort_members(clump, room_bytes / (clump->bytes / hs_clump_count(clump)));
    const uint64_t *bytes_by_shape = world->view->bytes_by_shape.items;
    for (taken.bytes = 0;; clump->members &= clump->members - 1) {
        uint64_t bytes = bytes_by_shape[hs_census_shape(world->census, first_object(clump))];
        if (taken.bytes + bytes > room_bytes)
            break;
        taken.bytes += bytes;
    }
    taken.members &= ~clump->members;
    clump->bytes -= taken.bytes;
    return taken;
}

hs_request hs_clump_take_first(const hs_world *world, hs_clump *clump) {
    if (clump->kind == HS_CLUMP_COHORT) {
        hs_object member = hs_cohort_member(clump->group, first_member(clump));
        take_cohort_members(clump, 1);
        return hs_world_request(world, member,
                                hs_census_cohort_of(world->census, clump->group)->shape);
    }
    hs_object object = first_object(clump);
    hs_request request = hs_world_request(world, object, hs_census_shape(world->census, object));
    clump->members &= clump->members - 1;
    clump->bytes -= request.bytes;
    return request;
}

// Joins `next` to the end of `last`, if the members then still lie in order of birth.
static inline bool merge(hs_clump *last, const hs_clump *next) {
    if (last->group != next->group || last->kind != next->kind || last->age != next->age)
        return false;
    if (last->kind == HS_CLUMP_GROUP &&
        hs_highest_bit(last->members) < hs_lowest_bit(next->members))
        last->members |= next->members;
    else if (last->kind == HS_CLUMP_COHORT &&
             first_member(last) + hs_clump_count(last) == first_member(next))
        last->members += hs_clump_count(next);
    else
        return false;
    last->bytes += next->bytes;
    return true;
}

void hs_roster_add(hs_roster *roster, hs_clump clump) {
    if (!clump.members)
        return;
    roster->bytes += clump.bytes;
    if (!roster->clumps.count || !merge(hs_array_last(&roster->clumps), &clump))
        hs_array_push(&roster->clumps, clump);
}

static hs_clump group_clump(const hs_span *span, uint64_t from, uint64_t count) {
    hs_object first = span->first + from;
    return (hs_clump){.group = first / HS_GROUP_OBJECTS,
                      .members = hs_bits_below(count) << first % HS_GROUP_OBJECTS,
                      .bytes = span->starts[from + count] - span->starts[from]};
}

void hs_roster_add_span(hs_roster *roster, const hs_span *span, uint64_t count) {
    if (!span->starts) {
        hs_roster_add(roster,
                      (hs_clump){.group = hs_object_number(span->first),
                                 .members = member_range(hs_member_index(span->first), count),
                                 .bytes = hs_span_bytes(span, count),
                                 .kind = HS_CLUMP_COHORT});
        return;
    }
    // Only the first group can continue the last clump.
    uint64_t done = hs_min(count, HS_GROUP_OBJECTS - span->first % HS_GROUP_OBJECTS);
    hs_roster_add(roster, group_clump(span, 0, done));
    roster->bytes += span->starts[count] - span->starts[done];
    hs_array_reserve(&roster->clumps, roster->clumps.count + count / HS_GROUP_OBJECTS + 1);
    hs_clump *next = roster->clumps.items + roster->clumps.count;
    for (; done < count; done += HS_GROUP_OBJECTS)
        *next++ = group_clump(span, done, hs_min(count - done, HS_GROUP_OBJECTS));
    roster->clumps.count = (size_t)(next - roster->clumps.items);
}

uint64_t hs_roster_prune(const hs_world *world, hs_roster *roster, hs_soft_rule rule) {
    hs_clump *clumps = roster->clumps.items;
    uint64_t dropped_bytes = 0;
    size_t kept = 0;
    for (size_t i = 0, count = roster->clumps.count; i < count; i++) {
        dropped_bytes += prune(world, &clumps[i], rule);
        if (clumps[i].members && (!kept || !merge(&clumps[kept - 1], &clumps[i])))
            clumps[kept++] = clumps[i];
    }
    roster->clumps.count = kept;
    roster->bytes -= dropped_bytes;
    return dropped_bytes;
}

uint64_t hs_roster_count(const hs_roster *roster) {
    uint64_t count = 0;
    for (size_t i = 0; i < roster->clumps.count; i++)
        count += hs_clump_count(&roster->clumps.items[i]);
    return count;
}

uint64_t hs_roster_walk(const hs_world *world, const hs_roster *roster, uint32_t space,
                        uint64_t offset_bytes, hs_extent_visitor visitor) {
    for (size_t i = 0; i < roster->clumps.count; i++) {
        hs_clump clump = roster->clumps.items[i];
        uint64_t dead_bytes = prune(world, &clump, HS_CLEAR_SOFT);
        if (clump.bytes)
            visitor.visit(visitor.context,
                          &(hs_extent){space, HS_EXTENT_LIVE, offset_bytes, clump.bytes});
        offset_bytes += clump.bytes;
        if (dead_bytes)
            visitor.visit(visitor.context,
                          &(hs_extent){space, HS_EXTENT_GARBAGE, offset_bytes, dead_bytes});
        offset_bytes += dead_bytes;
    }
    return offset_bytes;
}

void hs_roster_clear(hs_roster *roster) {
    roster->clumps.count = 0;
    roster->bytes = 0;
}

void hs_roster_free(hs_roster *roster) {
    hs_array_free(&roster->clumps);
    roster->bytes = 0;
}
