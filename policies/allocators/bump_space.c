// Allocation, marking and sliding in a contiguous space, at one step a clump.
#include "policies/allocators/bump_space.h"

#include <string.h>

enum { TRACT_CLUMPS = 256 };

bool hs_bump_allocate(hs_bump_space *space, const hs_request *request, uint64_t *offset_bytes) {
    if (request->bytes > hs_bump_room(space))
        return false;
    *offset_bytes = space->top_bytes;
    space->top_bytes += request->bytes;
    hs_roster_add(&space->objects, hs_clump_of(request));
    return true;
}

void hs_bump_add_span(hs_bump_space *space, const hs_span *span, uint64_t count) {
    if (!count)
        return;
    space->top_bytes += hs_span_bytes(span, count);
    hs_roster_add_span(&space->objects, span, count);
}

static uint64_t objects_end(const hs_bump_space *space) {
    return space->base_bytes + space->objects.bytes + space->run_bytes;
}

static uint64_t run_end(const hs_dead_run *run) {
    return run->offset_bytes + run->bytes;
}

static void add_run(hs_dead_runs *runs, uint64_t offset_bytes, uint64_t bytes) {
    if (runs->count && run_end(hs_array_last(runs)) == offset_bytes)
        hs_array_last(runs)->bytes += bytes;
    else if (bytes)
        hs_array_push(runs, (hs_dead_run){offset_bytes, bytes});
}

void hs_bump_skip(hs_bump_space *space, uint64_t bytes) {
    add_run(&space->runs, objects_end(space), bytes);
    space->run_bytes += bytes;
    space->top_bytes += bytes;
}

uint64_t hs_bump_take(hs_bump_space *space, const hs_world *world, hs_clump *clump) {
    hs_clump taken = *clump;
    if (clump->bytes <= hs_bump_room(space))
        clump->members = clump->bytes = 0;
    else
        taken = hs_clump_take(world, clump, hs_bump_room(space));
    hs_roster_add(&space->objects, taken);
    space->top_bytes += taken.bytes;
    return taken.bytes;
}

static void take_without_age(void *space, const hs_world *world, hs_clump *clump) {
    clump->age = 0;
    hs_bump_take(space, world, clump);
}

hs_destination hs_bump_destination(hs_bump_space *space) {
    return (hs_destination){take_without_age, space};
}

// A pass over a space. Kept clumps move down over the emptied ones.
typedef struct {
    hs_bump_space *space;
    const hs_world *world;
    hs_soft_rule rule;
    hs_dead_runs earlier;
    size_t next_run, next_clump, kept;
    uint64_t offset_bytes, died_bytes, object_count;
} marking;

static void add_tract(marking *pass, hs_tract tract) {
    pass->object_count += tract.object_count;
    if (tract.count >= TRACT_CLUMPS / 4)
        hs_array_push(&pass->space->tracts, tract);
}

static void mark_clump(marking *pass) {
    hs_clump *clumps = pass->space->objects.clumps.items, *clump = &clumps[pass->next_clump++];
    uint64_t dead_bytes = 0;
    while (pass->next_run < pass->earlier.count &&
           pass->earlier.items[pass->next_run].offset_bytes <= pass->offset_bytes + dead_bytes)
        dead_bytes += pass->earlier.items[pass->next_run++].bytes;
    uint64_t pruned_bytes = hs_clump_prune(pass->world, clump, pass->rule);
    pass->died_bytes += pruned_bytes;
    dead_bytes += pruned_bytes;
    if (dead_bytes)
        add_run(&pass->space->runs, pass->offset_bytes, dead_bytes);
    pass->offset_bytes += dead_bytes + clump->bytes;
    clump->age = 0;
    if (clump->members)
        clumps[pass->kept++] = *clump;
}

static void mark_until(marking *pass, size_t end) {
    while (pass->next_clump < end) {
        size_t first = pass->kept;
        while (pass->next_clump < end && pass->kept - first < TRACT_CLUMPS)
            mark_clump(pass);
        add_tract(pass, hs_tract_of(pass->world, &pass->space->objects, first, pass->kept - first,
                                    pass->rule));
    }
}

static void pass_over(marking *pass, hs_tract intact) {
    pass->offset_bytes += intact.bytes;
    for (; pass->next_run < pass->earlier.count; pass->next_run++) {
        hs_dead_run run = pass->earlier.items[pass->next_run];
        if (run.offset_bytes >= pass->offset_bytes)
            break;
        add_run(&pass->space->runs, run.offset_bytes, run.bytes);
        pass->offset_bytes += run.bytes;
    }
    hs_clump *clumps = pass->space->objects.clumps.items;
    if (pass->kept != intact.first)
        memmove(clumps + pass->kept, clumps + intact.first, intact.count * sizeof *clumps);
    intact.first = pass->kept;
    pass->kept += intact.count;
    pass->next_clump += intact.count;
    add_tract(pass, intact);
}

uint64_t hs_bump_mark(hs_bump_space *space, const hs_world *world, hs_soft_rule rule) {
    marking pass = {space, world, rule, space->runs, .offset_bytes = space->base_bytes};
    space->runs = space->spare_runs;
    space->runs.count = 0;
    hs_tracts known = space->tracts;
    space->tracts = (hs_tracts){0};
    for (size_t i = 0; i < known.count; i++)
        if (hs_tract_is_intact(world, &known.items[i], rule)) {
            mark_until(&pass, known.items[i].first);
            pass_over(&pass, known.items[i]);
        }
    hs_array_free(&known);
    mark_until(&pass, space->objects.clumps.count);
    add_run(&space->runs, pass.offset_bytes, objects_end(space) - pass.offset_bytes);

    // The last clump may yet gain members.
    hs_tract *last = space->tracts.count ? hs_array_last(&space->tracts) : NULL;
    space->tracts.count -= last && last->first + last->count == pass.kept;
    space->objects.clumps.count = pass.kept;
    space->objects.bytes -= pass.died_bytes;
    space->run_bytes += pass.died_bytes;
    space->spare_runs = pass.earlier;
    return pass.object_count;
}

uint64_t hs_bump_slide(hs_bump_space *space, uint64_t offset_bytes) {
    uint64_t first_move_bytes = objects_end(space);
    while (space->runs.count && run_end(hs_array_last(&space->runs)) > offset_bytes) {
        hs_dead_run *run = hs_array_last(&space->runs);
        uint64_t kept_bytes = hs_minus(offset_bytes, run->offset_bytes);
        first_move_bytes = run->offset_bytes + kept_bytes;
        space->run_bytes -= run->bytes - kept_bytes;
        run->bytes = kept_bytes;
        space->runs.count -= kept_bytes == 0;
    }
    space->top_bytes = objects_end(space);
    return space->top_bytes - first_move_bytes;
}

// The clump after those that are gone may have lost members too.
static void drop_leading_clumps(hs_bump_space *space, size_t gone) {
    hs_clump *clumps = space->objects.clumps.items;
    space->objects.clumps.count -= gone;
    if (gone)
        memmove(clumps, clumps + gone, space->objects.clumps.count * sizeof *clumps);
    size_t kept = 0;
    for (size_t i = 0; i < space->tracts.count; i++)
        if (space->tracts.items[i].first > gone) {
            space->tracts.items[kept] = space->tracts.items[i];
            space->tracts.items[kept++].first -= gone;
        }
    space->tracts.count = kept;
}

bool hs_bump_drain(hs_bump_space *space, const hs_world *world, hs_destination destination,
                   uint64_t limit_bytes) {
    hs_clump *clumps = space->objects.clumps.items;
    size_t count = space->objects.clumps.count, gone = 0;
    uint64_t moved_bytes = 0;
    for (; gone < count; gone++) {
        hs_clump rest = clumps[gone], part = rest;
        if (rest.bytes <= limit_bytes - moved_bytes)
            rest.members = 0;
        else
            part = hs_clump_take(world, &rest, limit_bytes - moved_bytes);
        uint64_t offered_bytes = part.bytes;
        if (part.members)
            destination.take(destination.context, world, &part);
        uint64_t taken_bytes = offered_bytes - part.bytes;
        moved_bytes += taken_bytes;
        if (part.members || rest.members) {
            if (taken_bytes)
                hs_clump_take(world, &clumps[gone], taken_bytes);
            break;
        }
    }
    drop_leading_clumps(space, gone);
    space->objects.bytes -= moved_bytes;
    space->top_bytes -= moved_bytes;
    return gone == count;
}

uint64_t hs_bump_dead_below(const hs_bump_space *space, hs_dead_cursor *cursor,
                            uint64_t offset_bytes) {
    for (; cursor->run < space->runs.count; cursor->run++) {
        const hs_dead_run *run = &space->runs.items[cursor->run];
        if (run_end(run) > offset_bytes)
            return cursor->bytes + hs_minus(offset_bytes, run->offset_bytes);
        cursor->bytes += run->bytes;
    }
    return cursor->bytes;
}

hs_space_usage hs_bump_usage(const hs_bump_space *space, const char *name) {
    uint64_t object_bytes = space->objects.bytes + space->run_bytes;
    return (hs_space_usage){.name = name,
                            .object_bytes = object_bytes,
                            .waste_bytes = space->top_bytes - object_bytes,
                            .free_bytes = hs_bump_room(space),
                            .largest_free_bytes = hs_bump_room(space)};
}

void hs_bump_walk(const hs_bump_space *space, const hs_world *world, uint32_t index,
                  hs_extent_visitor visitor) {
    hs_visit_range(visitor, index, HS_EXTENT_WASTE, 0, space->base_bytes);
    uint64_t offset_bytes = space->base_bytes;
    size_t next = 0;
    for (size_t r = 0; r <= space->runs.count; r++) {
        hs_dead_run run =
            r < space->runs.count ? space->runs.items[r] : (hs_dead_run){UINT64_MAX, 0};
        for (; next < space->objects.clumps.count && offset_bytes < run.offset_bytes; next++) {
            hs_clump *clump = &space->objects.clumps.items[next];
            hs_roster one = {.clumps = {clump, 1, 1}, .bytes = clump->bytes};
            offset_bytes = hs_roster_walk(world, &one, index, offset_bytes, visitor);
        }
        hs_visit_range(visitor, index, HS_EXTENT_GARBAGE, offset_bytes, offset_bytes + run.bytes);
        offset_bytes += run.bytes;
    }
    hs_visit_range(visitor, index, HS_EXTENT_WASTE, offset_bytes, space->top_bytes);
}

void hs_bump_clear(hs_bump_space *space) {
    hs_roster_clear(&space->objects);
    space->runs.count = space->tracts.count = 0;
    space->run_bytes = 0;
    space->top_bytes = space->base_bytes;
}

void hs_bump_free(hs_bump_space *space) {
    hs_roster_free(&space->objects);
    hs_array_free(&space->runs);
    hs_array_free(&space->spare_runs);
    hs_array_free(&space->tracts);
}
