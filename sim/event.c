#include "sim/event.h"

#include <inttypes.h>

#include "sim/base/arithmetic.h"

void hs_block_advance(hs_block *block) {
    block->first_object += block->births.count;
    block->births.count = block->deaths.count = block->events.count = 0;
}

void hs_block_copy(hs_block *to, const hs_block *from) {
    hs_block_advance(to);
    to->first_object = from->first_object;
    hs_array_append(&to->births, from->births.items, from->births.count);
    hs_array_append(&to->deaths, from->deaths.items, from->deaths.count);
    hs_array_append(&to->events, from->events.items, from->events.count);
}

void hs_block_free(hs_block *block) {
    hs_array_free(&block->births);
    hs_array_free(&block->deaths);
    hs_array_free(&block->events);
}

static bool check_births(const hs_block *block, size_t shape_count, hs_error *error) {
    enum { RUN = 256 }; // Runs of a constant length compile to vector code.
    const uint32_t *shapes = block->births.items;
    uint32_t limit = (uint32_t)shape_count, is_undefined = 0;
    size_t done = 0;
    for (; done + RUN <= block->births.count; done += RUN)
        for (size_t i = 0; i < RUN; i++)
            is_undefined |= shapes[done + i] >= limit;
    for (; done < block->births.count; done++)
        is_undefined |= shapes[done] >= limit;
    if (is_undefined)
        return hs_fail(error, "an object has an undefined shape");
    return block->first_object + block->births.count < hs_bit(HS_OBJECT_NUMBER_BITS) ||
           hs_fail(error, "more than 2^%d objects, which is the limit", HS_OBJECT_NUMBER_BITS);
}

static bool check_deaths(const hs_block *block, hs_error *error) {
    uint32_t previous_at = 0;
    for (size_t i = 0; i < block->deaths.count; i++) {
        const hs_death *death = &block->deaths.items[i];
        if (death->at < previous_at || death->at > block->births.count)
            return hs_fail(error, "the deaths are out of order");
        if (death->kind >= HS_DEATH_KIND_COUNT || !death->members ||
            death->group >= hs_bit(HS_OBJECT_NUMBER_BITS))
            return hs_fail(error, "a death names no object");
        uint64_t youngest = death->kind == HS_DEATH_COHORT
                                ? death->group
                                : death->group * HS_GROUP_OBJECTS + hs_highest_bit(death->members);
        if (youngest >= block->first_object + death->at)
            return hs_fail(error, "object %" PRIu64 " dies before it is born", youngest);
        previous_at = death->at;
    }
    return true;
}

static bool falls_in_order(const hs_block *block, const hs_event *event, const hs_event *previous) {
    const hs_death *deaths = block->deaths.items;
    size_t before = event->deaths_before;
    return event->at >= previous->at && event->at <= block->births.count &&
           before >= previous->deaths_before && before <= block->deaths.count &&
           (before == 0 || deaths[before - 1].at <= event->at) &&
           (before == block->deaths.count || deaths[before].at >= event->at);
}

static bool has_valid_value(const hs_block *block, const hs_event *event, size_t thread_count) {
    switch (event->kind) {
    case HS_EVENT_THREAD:
        return event->value == 0 || event->value < thread_count;
    case HS_EVENT_COHORT:
        return event->at < block->births.count && event->value >= 1 &&
               event->value <= HS_MAX_COHORT_COUNT;
    case HS_EVENT_ADDRESS:
        return event->at < block->births.count;
    case HS_EVENT_SPACE:
        return event->detail < HS_SPACE_ROLE_COUNT;
    default:
        return event->kind < HS_EVENT_KIND_COUNT;
    }
}

static bool check_events(const hs_block *block, size_t thread_count, hs_error *error) {
    const hs_event *previous = &(hs_event){0};
    uint64_t cohort_at = UINT64_MAX;
    for (size_t i = 0; i < block->events.count; i++) {
        const hs_event *event = &block->events.items[i];
        if (!falls_in_order(block, event, previous))
            return hs_fail(error, "the events are out of order");
        if (!has_valid_value(block, event, thread_count) ||
            (event->kind == HS_EVENT_COHORT && event->at == cohort_at))
            return hs_fail(error, "an event of kind %u has the impossible value %" PRIu64,
                           (unsigned)event->kind, event->value);
        if (event->kind == HS_EVENT_COHORT)
            cohort_at = event->at;
        previous = event;
    }
    return true;
}

bool hs_block_check(const hs_block *block, size_t shape_count, size_t thread_count,
                    hs_error *error) {
    if (hs_max(block->births.count, hs_max(block->deaths.count, block->events.count)) >
        HS_BLOCK_CAPACITY)
        return hs_fail(error, "a column has more than %d entries", HS_BLOCK_CAPACITY);
    return check_births(block, shape_count, error) && check_deaths(block, error) &&
           check_events(block, thread_count, error);
}
