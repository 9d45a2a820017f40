#include "sim/engine/view.h"

#include "sim/base/memory.h"
#include "sim/roster.h"

enum { MAX_LEVELS = 2048 };

// Far past any real run, and low enough that no sum of sizes can overflow.
#define MAX_ALLOCATED_BYTES (UINT64_C(1) << 62)

static uint32_t traits_of(const hs_type *type) {
    uint32_t traits = type->is_external ? HS_TRAIT_EXTERNAL : 0;
    if (!strcmp(type->name, "android.graphics.Bitmap") || !strcmp(type->name, "Bitmap"))
        traits |= HS_TRAIT_BITMAP;
    if (!strcmp(type->name, "java.lang.String"))
        traits |= HS_TRAIT_STRING;
    if (!type->is_array)
        return traits;
    return traits | (type->element == HS_WIDTH_REFERENCE ? HS_TRAIT_REFERENCE_ARRAY
                                                         : HS_TRAIT_PRIMITIVE_ARRAY);
}

void hs_view_size_shapes(hs_view *view, const hs_catalog *catalog) {
    for (size_t i = view->bytes_by_shape.count; i < catalog->shapes.count; i++) {
        const hs_shape *shape = &catalog->shapes.items[i];
        const hs_type *type = &catalog->types.items[shape->type];
        hs_array_push(&view->bytes_by_shape, hs_sizer_bytes(&view->sizer, catalog, shape));
        hs_array_push(&view->facts_by_shape,
                      (hs_shape_facts){shape->type, shape->site, traits_of(type)});
        view->has_external |= type->is_external;
    }
}

static void find_loners(hs_view *view, const uint32_t *shapes, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++)
        if (view->bytes_by_shape.items[shapes[i]] >= HS_BULK_LIMIT_BYTES ||
            view->facts_by_shape.items[shapes[i]].traits & HS_TRAIT_EXTERNAL)
            hs_array_push(&view->loners, i);
}

// The hottest loop of a replay: once for every allocation. Loners are rare, and a run of births
// that is smaller than one has none.
static uint64_t sum_births(hs_view *view, const uint32_t *shapes, uint32_t from, uint32_t to,
                           uint64_t total) {
    enum { RUN = 16 };
    const uint64_t *bytes_by_shape = view->bytes_by_shape.items;
    uint64_t *born_bytes = view->born_bytes.items;
    for (; to - from >= RUN; from += RUN) {
        uint64_t before = total;
#pragma GCC unroll 16
        for (size_t i = 0; i < RUN; i++) {
            born_bytes[from + i] = total;
            total += bytes_by_shape[shapes[from + i]];
        }
        if (total - before >= HS_BULK_LIMIT_BYTES || view->has_external)
            find_loners(view, shapes, from, from + RUN);
    }
    find_loners(view, shapes, from, to);
    for (; from < to; from++) {
        born_bytes[from] = total;
        total += bytes_by_shape[shapes[from]];
    }
    return total;
}

static bool total_births(hs_view *view, const hs_block *block) {
    const uint32_t *shapes = block->births.items;
    uint32_t count = (uint32_t)block->births.count, done = 0;
    uint64_t total = view->born_bytes.count ? *hs_array_last(&view->born_bytes) : 0;
    hs_array_reserve(&view->born_bytes, count + 1);
    view->born_bytes.count = count + 1;
    view->loners.count = 0;
    for (size_t i = 0; i < block->events.count; i++) {
        const hs_event *event = &block->events.items[i];
        if (event->kind != HS_EVENT_COHORT)
            continue;
        total = sum_births(view, shapes, done, event->at + 1, total);
        done = event->at + 1;
        uint64_t member_bytes = view->bytes_by_shape.items[shapes[event->at]];
        if (member_bytes > hs_minus(MAX_ALLOCATED_BYTES, total) / event->value)
            return false;
        total += member_bytes * (event->value - 1);
    }
    view->born_bytes.items[count] = sum_births(view, shapes, done, count, total);
    hs_array_push(&view->loners, count);
    return view->born_bytes.items[count] <= MAX_ALLOCATED_BYTES;
}

uint64_t hs_view_bytes(const hs_view *view, const hs_census *census, uint64_t group,
                       uint64_t members) {
    if (hs_census_elders(census, group))
        return hs_census_bytes(census, group, members, view->bytes_by_shape.items);
    // Neighbours mostly share their fate, so take runs of them from the running total.
    const uint64_t *born_bytes =
        view->born_bytes.items + (group * HS_GROUP_OBJECTS - census->block.first_object);
    uint64_t bytes = 0;
    uint64_t firsts = members & ~(members << 1), lasts = members & ~(members >> 1);
    for (; firsts; firsts &= firsts - 1, lasts &= lasts - 1)
        bytes += born_bytes[hs_lowest_bit(lasts) + 1] - born_bytes[hs_lowest_bit(firsts)];
    return bytes;
}

static uint64_t *bytes_of_group(const hs_view *view, uint64_t group) {
    return &view->group_bytes.items[group / HS_PAGE_GROUPS][group % HS_PAGE_GROUPS];
}

// Adds up the members, or else the rest of a whole whose bytes are known.
static uint64_t bytes_of_part(const hs_view *view, const hs_census *census, uint64_t group,
                              uint64_t members, uint64_t whole, uint64_t whole_bytes) {
    if (members == whole)
        return whole_bytes;
    if (members & ~whole || 2 * hs_bit_count(members) <= hs_bit_count(whole))
        return hs_view_bytes(view, census, group, members);
    return whole_bytes - hs_view_bytes(view, census, group, whole & ~members);
}

uint64_t hs_view_live_bytes(const hs_view *view, const hs_census *census, uint64_t group,
                            uint64_t members, size_t deaths_passed) {
    const hs_census_group *entry = hs_census_group_of(census, group);
    uint64_t strong = entry->at_end.strong, bytes = *bytes_of_group(view, group);
    for (uint32_t death = entry->last_death; death > deaths_passed;) {
        bytes += view->dead_bytes.items[death] - view->dead_bytes.items[death - 1];
        strong = census->links.items[death - 1].before.strong;
        death = census->links.items[death - 1].previous_death;
    }
    return bytes_of_part(view, census, group, members, strong, bytes);
}

static void note_change(hs_view *view, uint64_t group) {
    uint64_t page = group / HS_PAGE_GROUPS;
    if (!view->changed_pages.count || *hs_array_last(&view->changed_pages) != page)
        hs_array_push(&view->changed_pages, page);
}

// Follows the census, which has by now released the pages that died in the last block.
static void release_dead_pages(hs_view *view, const hs_census *census) {
    for (size_t i = 0; i < view->changed_pages.count; i++) {
        uint64_t page = view->changed_pages.items[i];
        if (census->pages.items[page])
            continue;
        free(view->group_bytes.items[page]);
        view->group_bytes.items[page] = NULL;
    }
    view->changed_pages.count = 0;
}

static void add_births_to_groups(hs_view *view, const hs_census *census) {
    const hs_block *block = &census->block;
    const uint64_t *born_bytes = view->born_bytes.items;
    hs_array_extend(&view->group_bytes, census->pages.count);
    for (size_t next = 0, end; next < block->births.count; next = end) {
        uint64_t group = (block->first_object + next) / HS_GROUP_OBJECTS;
        uint64_t **page = &view->group_bytes.items[group / HS_PAGE_GROUPS];
        if (!*page)
            *page = hs_alloc(HS_PAGE_GROUPS, sizeof **page);
        end = hs_min((group + 1) * HS_GROUP_OBJECTS - block->first_object, block->births.count);
        *bytes_of_group(view, group) += born_bytes[end] - born_bytes[next];
        note_change(view, group);
    }
    // A cohort is in no group.
    for (size_t i = 0; i < block->events.count; i++) {
        uint32_t at = block->events.items[i].at;
        if (block->events.items[i].kind == HS_EVENT_COHORT)
            *bytes_of_group(view, (block->first_object + at) / HS_GROUP_OBJECTS) -=
                born_bytes[at + 1] - born_bytes[at];
    }
}

// What a death takes from the strongly reachable bytes.
static uint64_t take_death(hs_view *view, const hs_census *census, size_t index) {
    const hs_death *death = &census->block.deaths.items[index];
    if (death->kind == HS_DEATH_COHORT)
        return death->members *
               view->bytes_by_shape.items[hs_census_cohort_of(census, death->group)->shape];
    uint64_t strong = census->links.items[index].before.strong;
    uint64_t *group_bytes = bytes_of_group(view, death->group);
    uint64_t lost_bytes =
        bytes_of_part(view, census, death->group, death->members & strong, strong, *group_bytes);
    *group_bytes -= lost_bytes;
    if (death->kind == HS_DEATH_SOFTLY)
        view->soft_bytes += lost_bytes;
    else if (death->members & ~strong)
        view->soft_bytes -= hs_view_bytes(view, census, death->group, death->members & ~strong);
    note_change(view, death->group);
    return lost_bytes;
}

static void total_deaths(hs_view *view, const hs_census *census) {
    size_t count = census->block.deaths.count;
    bool is_first_block = !view->dead_bytes.count;
    uint64_t dead = is_first_block ? 0 : *hs_array_last(&view->dead_bytes);
    uint64_t peak = is_first_block ? 0 : *hs_array_last(&view->peak_live_bytes);
    view->dead_bytes.count = view->peak_live_bytes.count = 0;
    for (size_t i = 0;; i++) {
        hs_array_push(&view->dead_bytes, dead);
        hs_array_push(&view->peak_live_bytes, peak);
        if (i == count)
            return;
        uint64_t live_bytes = view->born_bytes.items[census->block.deaths.items[i].at] - dead;
        peak = hs_max(peak, live_bytes);
        view->peak_held_bytes = hs_max(view->peak_held_bytes, live_bytes + view->soft_bytes);
        hs_census_fetch_ahead(census, &census->block, i);
        dead += take_death(view, census, i);
    }
}

static uint64_t live_bytes_at(const hs_view *view, const hs_event *event) {
    return view->born_bytes.items[event->at] - view->dead_bytes.items[event->deaths_before];
}

static void add_level(hs_view *view, const hs_event *clock) {
    if (view->clock_count++ & hs_bits_below(view->thinnings))
        return;
    if (view->levels.count == MAX_LEVELS) {
        view->levels.count /= 2;
        for (size_t i = 0; i < view->levels.count; i++)
            view->levels.items[i] = view->levels.items[2 * i];
        view->thinnings++;
    }
    hs_array_push(&view->levels, (hs_level){.seconds = (double)clock->value / 1e9,
                                            .bytes = live_bytes_at(view, clock)});
}

bool hs_view_update(hs_view *view, const hs_census *census, hs_error *error) {
    const hs_block *block = &census->block;
    if (!total_births(view, block))
        return hs_fail(error, "the stream allocates more than 4 EiB, which is the limit");
    release_dead_pages(view, census);
    add_births_to_groups(view, census);
    total_deaths(view, census);
    for (size_t i = 0; i < block->events.count; i++) {
        const hs_event *event = &block->events.items[i];
        if (event->kind == HS_EVENT_CLOCK)
            add_level(view, event);
        else if (event->kind == HS_EVENT_CHECKPOINT)
            hs_array_push(&view->checkpoints, (hs_checkpoint){view->born_bytes.items[event->at],
                                                              live_bytes_at(view, event)});
    }
    return true;
}

void hs_view_free(hs_view *view) {
    hs_sizer_free(&view->sizer);
    hs_array_free(&view->bytes_by_shape);
    hs_array_free(&view->facts_by_shape);
    hs_array_free(&view->born_bytes);
    hs_array_free(&view->dead_bytes);
    hs_array_free(&view->peak_live_bytes);
    hs_array_free(&view->loners);
    for (size_t i = 0; i < view->group_bytes.count; i++)
        free(view->group_bytes.items[i]);
    hs_array_free(&view->group_bytes);
    hs_array_free(&view->changed_pages);
    hs_array_free(&view->levels);
    hs_array_free(&view->checkpoints);
}
