#include "sim/engine/census.h"

#include <inttypes.h>

#include "sim/base/memory.h"

enum { PAGE_OBJECTS = HS_PAGE_GROUPS * HS_GROUP_OBJECTS };

static hs_census_page *page_of(const hs_census *census, uint64_t group) {
    return census->pages.items[group / HS_PAGE_GROUPS];
}

static hs_census_cohort *find_cohort(const hs_census *census, uint64_t number) {
    uint64_t index = hs_idmap_get(&census->cohorts_by_number, number);
    return index == HS_ABSENT ? NULL : &census->cohorts.items[index];
}

const hs_census_cohort *hs_census_cohort_of(const hs_census *census, uint64_t number) {
    return find_cohort(census, number);
}

static const uint32_t *stored_shape(const hs_census_page *page, const hs_census_group *group,
                                    unsigned member) {
    return &page->shapes[group->first_shape + hs_bit_count(group->stored & (hs_bit(member) - 1))];
}

uint32_t hs_census_shape(const hs_census *census, uint64_t object) {
    if (object >= census->block.first_object)
        return census->block.births.items[object - census->block.first_object];
    uint64_t group = object / HS_GROUP_OBJECTS;
    const hs_census_page *page = page_of(census, group);
    return *stored_shape(page, &page->groups[group % HS_PAGE_GROUPS], object % HS_GROUP_OBJECTS);
}

uint64_t hs_census_bytes(const hs_census *census, uint64_t group, uint64_t members,
                         const uint64_t *bytes_by_shape) {
    uint64_t elders = members & hs_census_elders(census, group), bytes = 0;
    uint64_t first_birth = group * HS_GROUP_OBJECTS - census->block.first_object;
    for (uint64_t left = members & ~elders; left; left &= left - 1)
        bytes += bytes_by_shape[census->block.births.items[first_birth + hs_lowest_bit(left)]];
    if (!elders)
        return bytes;
    const hs_census_page *page = page_of(census, group);
    const hs_census_group *entry = &page->groups[group % HS_PAGE_GROUPS];
    const uint32_t *shapes = page->shapes + entry->first_shape;
    if (elders == entry->stored) {
        for (unsigned i = 0, count = hs_bit_count(elders); i < count; i++)
            bytes += bytes_by_shape[shapes[i]];
        return bytes;
    }
    for (; elders; elders &= elders - 1)
        bytes += bytes_by_shape[*stored_shape(page, entry, hs_lowest_bit(elders))];
    return bytes;
}

// Keeps the shapes of the page's held objects only, those born in this block among them.
static void repack(hs_census *census, uint64_t page_index) {
    hs_census_page *page = census->pages.items[page_index];
    uint32_t *shapes = hs_resize(NULL, page->held_count, sizeof *shapes), count = 0;
    for (uint64_t i = 0; i < HS_PAGE_GROUPS; i++) {
        hs_census_group *entry = &page->groups[i];
        uint64_t group = page_index * HS_PAGE_GROUPS + i, held = entry->at_end.held;
        uint64_t first_birth = group * HS_GROUP_OBJECTS - census->block.first_object;
        uint32_t first_shape = count;
        for (uint64_t left = held & entry->stored; left; left &= left - 1)
            shapes[count++] = *stored_shape(page, entry, hs_lowest_bit(left));
        if (held == UINT64_MAX && !entry->stored) {
            memcpy(shapes + count, census->block.births.items + first_birth,
                   HS_GROUP_OBJECTS * sizeof *shapes);
            count += HS_GROUP_OBJECTS;
        } else {
            for (uint64_t left = held & ~entry->stored; left; left &= left - 1)
                shapes[count++] = census->block.births.items[first_birth + hs_lowest_bit(left)];
        }
        entry->first_shape = first_shape;
        entry->stored = held;
    }
    free(page->shapes);
    page->shapes = shapes;
    page->shape_count = count;
}

static void release_page(hs_census *census, uint64_t page_index) {
    hs_census_page *page = census->pages.items[page_index];
    if (page)
        free(page->shapes);
    free(page);
    census->pages.items[page_index] = NULL;
}

static void settle_page(hs_census *census, uint64_t page_index, bool has_births) {
    const hs_census_page *page = census->pages.items[page_index];
    if (!page || !page->held_count)
        release_page(census, page_index);
    else if (has_births || page->held_count < page->shape_count / 4)
        repack(census, page_index);
}

static void settle_cohort(hs_census *census, uint64_t number) {
    hs_census_cohort *cohort = find_cohort(census, number);
    if (!cohort)
        return;
    cohort->state.last_death = 0;
    if (cohort->state.at_end.strong)
        return;
    *cohort = census->cohorts.items[--census->cohorts.count];
    hs_idmap_put(&census->cohorts_by_number, cohort->number,
                 (uint64_t)(cohort - census->cohorts.items));
    hs_idmap_remove(&census->cohorts_by_number, number);
}

// Forgets the order of events in the block, and the objects that died in it.
static void retire_block(hs_census *census) {
    const hs_block *block = &census->block;
    uint64_t end = block->first_object + block->births.count;
    if (block->births.count)
        for (uint64_t page = block->first_object / PAGE_OBJECTS; page * PAGE_OBJECTS < end; page++)
            settle_page(census, page, true);
    for (size_t i = 0; i < block->deaths.count; i++) {
        uint64_t group = block->deaths.items[i].group;
        if (block->deaths.items[i].kind == HS_DEATH_COHORT) {
            settle_cohort(census, group);
        } else if (page_of(census, group)) {
            page_of(census, group)->groups[group % HS_PAGE_GROUPS].last_death = 0;
            settle_page(census, group / HS_PAGE_GROUPS, false);
        }
    }
}

static void admit_births(hs_census *census) {
    uint64_t next = census->block.first_object, end = next + census->block.births.count;
    hs_array_extend(&census->pages, hs_divide_up(end, PAGE_OBJECTS));
    while (next < end) {
        uint64_t group = next / HS_GROUP_OBJECTS, member = next % HS_GROUP_OBJECTS;
        uint64_t count = hs_min(end - next, HS_GROUP_OBJECTS - member);
        hs_census_page **page = &census->pages.items[group / HS_PAGE_GROUPS];
        if (!*page)
            *page = hs_alloc(1, sizeof **page);
        hs_liveness *liveness = &(*page)->groups[group % HS_PAGE_GROUPS].at_end;
        liveness->strong |= hs_bits_below(count) << member;
        liveness->held |= hs_bits_below(count) << member;
        (*page)->held_count += (uint32_t)count;
        next += count;
    }
}

// A cohort has a record of its own, so its number leaves its group.
static void admit_cohort(hs_census *census, const hs_event *event) {
    uint64_t number = census->block.first_object + event->at, group = number / HS_GROUP_OBJECTS;
    hs_census_page *page = page_of(census, group);
    hs_liveness *liveness = &page->groups[group % HS_PAGE_GROUPS].at_end;
    liveness->strong &= ~hs_bit(number % HS_GROUP_OBJECTS);
    liveness->held &= ~hs_bit(number % HS_GROUP_OBJECTS);
    page->held_count--;
    hs_idmap_put(&census->cohorts_by_number, number, census->cohorts.count);
    hs_array_push(&census->cohorts,
                  (hs_census_cohort){.state.at_end.strong = event->value,
                                     .number = number,
                                     .count = event->value,
                                     .shape = census->block.births.items[event->at]});
}

static void link_death(hs_census *census, hs_census_group *group) {
    hs_array_push(&census->links, (hs_census_link){group->at_end, group->last_death});
    group->last_death = (uint32_t)census->links.count;
}

static bool admit_cohort_death(hs_census *census, const hs_death *death, hs_error *error) {
    hs_census_cohort *cohort = find_cohort(census, death->group);
    if (!cohort || cohort->state.at_end.strong < death->members)
        return hs_fail(error, "more members of cohort %" PRIu64 " die than are alive",
                       death->group);
    link_death(census, &cohort->state);
    cohort->state.at_end.strong -= death->members;
    return true;
}

static bool admit_death(hs_census *census, const hs_death *death, hs_error *error) {
    uint64_t page_index = hs_census_page_index(death->group, death->kind == HS_DEATH_COHORT);
    census->last_loss[page_index % HS_WATCHED_PAGES] = census->block_number;
    census->has_soft |= death->kind == HS_DEATH_SOFTLY;
    if (death->kind == HS_DEATH_COHORT)
        return admit_cohort_death(census, death, error);
    hs_census_page *page = page_of(census, death->group);
    hs_census_group *group = page ? &page->groups[death->group % HS_PAGE_GROUPS] : NULL;
    uint64_t gone = death->members & ~(group ? group->at_end.held : 0);
    if (gone || !group)
        return hs_fail(error, "object %" PRIu64 " dies twice",
                       death->group * HS_GROUP_OBJECTS + hs_lowest_bit(gone));
    link_death(census, group);
    group->at_end.strong &= ~death->members;
    if (death->kind == HS_DEATH_OBJECTS) {
        group->at_end.held &= ~death->members;
        page->held_count -= hs_bit_count(death->members);
    }
    return true;
}

bool hs_census_admit(hs_census *census, const hs_block *block, hs_error *error) {
    retire_block(census);
    hs_block_copy(&census->block, block);
    census->block_number++;
    census->links.count = 0;
    admit_births(census);
    for (size_t i = 0; i < block->events.count; i++)
        if (block->events.items[i].kind == HS_EVENT_COHORT)
            admit_cohort(census, &block->events.items[i]);
    for (size_t i = 0; i < block->deaths.count; i++)
        if (!admit_death(census, &block->deaths.items[i], error))
            return false;
    return true;
}

void hs_census_free(hs_census *census) {
    for (size_t i = 0; i < census->pages.count; i++)
        release_page(census, i);
    hs_block_free(&census->block);
    hs_array_free(&census->links);
    hs_array_free(&census->pages);
    hs_array_free(&census->cohorts);
    hs_idmap_free(&census->cohorts_by_number);
}
