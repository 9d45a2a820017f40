#include "policies/allocators/rosalloc.h"

#include <stdio.h>
#include <string.h>

#include "policies/allocators/extents.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"

enum { PAGE_BYTES = HS_ROSALLOC_PAGE_BYTES, MAX_SLOTS = 512, LAST_EVEN_STEP_BYTES = 512 };

typedef enum { RUN_FULL, RUN_PARTIAL, RUN_SHARED, RUN_OF_THREAD } run_state;

struct hs_rosalloc_run {
    hs_rosalloc_bracket *bracket;
    uint64_t page;
    run_state state;
    bool needs_sorting;
    uint16_t free_count, pending_count;
    // The free list is a stack at the front. Slots freed while a thread owns the run are pending:
    // they stack up from the back.
    uint16_t slots[];
};

static const struct {
    uint32_t fine_step_until_bytes; // Brackets are 8 bytes apart up to here, and then 16.
    uint32_t largest_local_bytes;
    uint32_t pages[6]; // Of a run with slots of up to 64, 128, 256, 512, 1024 and 2048 bytes.
    bool has_bitmaps;  // In the header, in place of a free list: the lowest free slot goes first.
} GEOMETRIES[] = {
    [HS_ROSALLOC_ANDROID_5_0] = {0, 176, {1, 2, 4, 8, 16, 32}, true},
    [HS_ROSALLOC_ANDROID_5_1] = {0, 128, {1, 1, 4, 8, 16, 32}, true},
    [HS_ROSALLOC_ANDROID_7] = {128, 128, {1, 1, 1, 1, 2, 4}, false},
};

static uint64_t raw_header_bytes(hs_rosalloc_geometry geometry, uint64_t slot_count) {
    return GEOMETRIES[geometry].has_bitmaps ? 8 + 12 * hs_divide_up(slot_count, 32) : 80;
}

uint32_t hs_rosalloc_slot_bytes(hs_rosalloc_geometry geometry, uint64_t bytes) {
    if (bytes > LAST_EVEN_STEP_BYTES)
        return (uint32_t)hs_bit(hs_highest_bit(bytes - 1) + 1);
    uint64_t fine_bytes = hs_round_up(hs_max(bytes, 1), 8);
    bool is_fine = fine_bytes <= GEOMETRIES[geometry].fine_step_until_bytes;
    return (uint32_t)(is_fine ? fine_bytes : hs_round_up(fine_bytes, 16));
}

hs_rosalloc_bracket hs_rosalloc_bracket_of(hs_rosalloc_geometry geometry, uint64_t bytes) {
    uint32_t slot_bytes = hs_rosalloc_slot_bytes(geometry, bytes);
    unsigned size_class = slot_bytes <= 64 ? 0 : hs_highest_bit(slot_bytes - 1) - 5;
    uint32_t page_count = GEOMETRIES[geometry].pages[size_class];
    uint32_t run_bytes = page_count * PAGE_BYTES, slot_count = run_bytes / slot_bytes;
    while (hs_round_up(raw_header_bytes(geometry, slot_count), slot_bytes) >
           run_bytes - slot_count * slot_bytes)
        slot_count--;
    return (hs_rosalloc_bracket){
        .slot_bytes = slot_bytes,
        .slot_count = slot_count,
        .page_count = page_count,
        .header_bytes = run_bytes - slot_count * slot_bytes,
        .is_thread_local = slot_bytes <= GEOMETRIES[geometry].largest_local_bytes,
    };
}

void hs_rosalloc_start(hs_rosalloc_space *space, hs_rosalloc_geometry geometry,
                       uint64_t capacity_bytes) {
    *space = (hs_rosalloc_space){geometry, .pages.unit_count = capacity_bytes / PAGE_BYTES};
    uint32_t slot_bytes = 0, words = 0;
    for (uint8_t index = 0; slot_bytes < HS_ROSALLOC_LARGEST_SLOT_BYTES; index++) {
        space->brackets[index] = hs_rosalloc_bracket_of(geometry, slot_bytes + 1);
        slot_bytes = space->brackets[index].slot_bytes;
        for (; words * 8 <= slot_bytes; words++)
            space->bracket_by_words[words] = index;
    }
}

static size_t bracket_index(const hs_rosalloc_space *space, uint64_t bytes) {
    return space->bracket_by_words[(bytes + 7) / 8];
}

static hs_rosalloc_run *run_at(const hs_rosalloc_space *space, uint64_t page) {
    return page < space->runs_by_page.count ? space->runs_by_page.items[page] : NULL;
}

static uint64_t first_slot_offset(const hs_rosalloc_bracket *bracket, uint64_t page) {
    return page * PAGE_BYTES + bracket->header_bytes;
}

static void set_state(hs_rosalloc_run *run, run_state state) {
    hs_rosalloc_bracket *bracket = run->bracket;
    if ((run->state == RUN_PARTIAL) != (state == RUN_PARTIAL)) {
        hs_array_extend(&bracket->partial_runs, run->page / 64 + 1);
        bracket->partial_runs.items[run->page / 64] ^= hs_bit(run->page % 64);
        bracket->first_partial_word = hs_min(bracket->first_partial_word, run->page / 64);
    }
    run->state = state;
}

static hs_rosalloc_run *lowest_partial_run(hs_rosalloc_space *space, hs_rosalloc_bracket *bracket) {
    for (size_t *word = &bracket->first_partial_word; *word < bracket->partial_runs.count; ++*word)
        if (bracket->partial_runs.items[*word])
            return run_at(space, *word * 64 + hs_lowest_bit(bracket->partial_runs.items[*word]));
    return NULL;
}

static hs_rosalloc_run *open_run(hs_rosalloc_space *space, hs_rosalloc_bracket *bracket,
                                 uint64_t page) {
    uint16_t count = (uint16_t)bracket->slot_count;
    hs_rosalloc_run *run = hs_resize(NULL, 1, sizeof *run + count * sizeof *run->slots);
    *run = (hs_rosalloc_run){.bracket = bracket, .page = page, .free_count = count};
    for (uint16_t i = 0; i < count; i++)
        run->slots[i] = (uint16_t)(count - 1 - i);
    hs_array_extend(&space->runs_by_page, page + bracket->page_count);
    for (uint32_t i = 0; i < bracket->page_count; i++)
        space->runs_by_page.items[page + i] = run;
    space->header_bytes += bracket->header_bytes;
    return run;
}

static void close_run(hs_rosalloc_space *space, hs_rosalloc_run *run) {
    hs_rosalloc_bracket *bracket = run->bracket;
    if (run->state == RUN_SHARED)
        bracket->shared_run = NULL;
    set_state(run, RUN_FULL);
    for (uint32_t i = 0; i < bracket->page_count; i++)
        space->runs_by_page.items[run->page + i] = NULL;
    hs_first_fit_give_back(&space->pages, run->page, bracket->page_count);
    space->header_bytes -= bracket->header_bytes;
    free(run);
}

// For a run that is nobody's current one.
static void shelve_run(hs_rosalloc_space *space, hs_rosalloc_run *run) {
    if (run->free_count == run->bracket->slot_count)
        close_run(space, run);
    else
        set_state(run, run->free_count ? RUN_PARTIAL : RUN_FULL);
}

static void push_free_slot(const hs_rosalloc_space *space, hs_rosalloc_run *run, uint16_t slot) {
    run->slots[run->free_count++] = slot;
    run->needs_sorting = GEOMETRIES[space->geometry].has_bitmaps;
}

static void merge_pending(const hs_rosalloc_space *space, hs_rosalloc_run *run) {
    uint16_t pending[MAX_SLOTS];
    memcpy(pending, &run->slots[run->bracket->slot_count - run->pending_count],
           run->pending_count * sizeof *pending);
    while (run->pending_count)
        push_free_slot(space, run, pending[--run->pending_count]);
}

static void put_lowest_slot_on_top(hs_rosalloc_run *run) {
    uint64_t is_free[MAX_SLOTS / 64] = {0};
    for (size_t i = 0; i < run->free_count; i++)
        is_free[run->slots[i] / 64] |= hs_bit(run->slots[i] % 64);
    size_t place = run->free_count;
    for (size_t word = 0; word < HS_LENGTH(is_free); word++)
        for (uint64_t bits = is_free[word]; bits; bits &= bits - 1)
            run->slots[--place] = (uint16_t)(word * 64 + hs_lowest_bit(bits));
    run->needs_sorting = false;
}

static inline uint64_t take_slot(hs_rosalloc_space *space, hs_rosalloc_run *run) {
    if (run->needs_sorting)
        put_lowest_slot_on_top(run);
    uint64_t slot_bytes = run->bracket->slot_bytes;
    space->block_bytes += slot_bytes;
    return first_slot_offset(run->bracket, run->page) + run->slots[--run->free_count] * slot_bytes;
}

// Gives `current` a free slot, or makes it NULL.
static bool refill(hs_rosalloc_space *space, hs_rosalloc_bracket *bracket,
                   hs_rosalloc_run **current, run_state state) {
    if (*current) {
        merge_pending(space, *current);
        if ((*current)->free_count)
            return true;
        set_state(*current, RUN_FULL);
    }
    *current = lowest_partial_run(space, bracket);
    if (!*current) {
        uint64_t page = hs_first_fit_take(&space->pages, bracket->page_count);
        if (page == HS_NO_FIT)
            return false;
        *current = open_run(space, bracket, page);
    }
    set_state(*current, state);
    return true;
}

bool hs_rosalloc_allocate_local(hs_rosalloc_space *space, uint32_t thread, uint64_t bytes,
                                uint64_t *offset_bytes) {
    if (thread >= space->threads.count || bytes > GEOMETRIES[space->geometry].largest_local_bytes)
        return false;
    hs_rosalloc_run *run = space->threads.items[thread].runs[bracket_index(space, bytes)];
    if (!run || !run->free_count)
        return false;
    space->reserved_bytes -= run->bracket->slot_bytes;
    *offset_bytes = take_slot(space, run);
    return true;
}

static bool allocate_pages(hs_rosalloc_space *space, uint64_t bytes, uint64_t *offset_bytes) {
    uint64_t count = hs_divide_up(bytes, PAGE_BYTES);
    uint64_t page = hs_first_fit_take(&space->pages, count);
    if (page == HS_NO_FIT)
        return false;
    space->block_bytes += count * PAGE_BYTES;
    *offset_bytes = page * PAGE_BYTES;
    return true;
}

bool hs_rosalloc_allocate(hs_rosalloc_space *space, uint32_t thread, uint64_t bytes,
                          uint64_t *offset_bytes) {
    if (bytes > HS_ROSALLOC_LARGEST_SLOT_BYTES)
        return allocate_pages(space, bytes, offset_bytes);
    size_t index = bracket_index(space, bytes);
    hs_rosalloc_bracket *bracket = &space->brackets[index];
    if (!bracket->is_thread_local || thread == HS_ROSALLOC_NO_THREAD) {
        bool has_slot = bracket->shared_run && bracket->shared_run->free_count;
        if (!has_slot && !refill(space, bracket, &bracket->shared_run, RUN_SHARED))
            return false;
        *offset_bytes = take_slot(space, bracket->shared_run);
        return true;
    }
    hs_array_extend(&space->threads, (size_t)thread + 1);
    hs_rosalloc_run **own = &space->threads.items[thread].runs[index];
    if (!*own || !(*own)->free_count) {
        if (!refill(space, bracket, own, RUN_OF_THREAD))
            return false;
        space->reserved_bytes += (uint64_t)(*own)->free_count * bracket->slot_bytes;
    }
    return hs_rosalloc_allocate_local(space, thread, bytes, offset_bytes);
}

static bool is_slot_offset(const hs_rosalloc_bracket *bracket, uint64_t page, uint64_t offset) {
    uint64_t first = first_slot_offset(bracket, page);
    return offset >= first && (offset - first) % bracket->slot_bytes == 0;
}

// A dump does not say where runs start. First fit leaves few gaps, so the earliest start is likely.
static hs_rosalloc_run *open_run_around(hs_rosalloc_space *space, hs_rosalloc_bracket *bracket,
                                        uint64_t offset_bytes) {
    uint64_t last = offset_bytes / PAGE_BYTES;
    for (uint64_t page = hs_minus(last + 1, bracket->page_count); page <= last; page++)
        if (is_slot_offset(bracket, page, offset_bytes) &&
            hs_first_fit_take_at(&space->pages, page, bracket->page_count))
            return open_run(space, bracket, page);
    return NULL;
}

static bool take_slot_at(hs_rosalloc_space *space, hs_rosalloc_run *run, uint64_t offset_bytes) {
    uint64_t slot_bytes = run->bracket->slot_bytes;
    uint64_t slot = (offset_bytes - first_slot_offset(run->bracket, run->page)) / slot_bytes;
    for (size_t i = run->free_count; i-- > 0;) {
        if (run->slots[i] != slot)
            continue;
        memmove(&run->slots[i], &run->slots[i + 1], (--run->free_count - i) * sizeof *run->slots);
        space->block_bytes += slot_bytes;
        shelve_run(space, run);
        return true;
    }
    return false;
}

bool hs_rosalloc_allocate_at(hs_rosalloc_space *space, uint64_t bytes, uint64_t offset_bytes) {
    if (bytes > HS_ROSALLOC_LARGEST_SLOT_BYTES) {
        uint64_t count = hs_divide_up(bytes, PAGE_BYTES);
        if (offset_bytes % PAGE_BYTES ||
            !hs_first_fit_take_at(&space->pages, offset_bytes / PAGE_BYTES, count))
            return false;
        space->block_bytes += count * PAGE_BYTES;
        return true;
    }
    hs_rosalloc_bracket *bracket = &space->brackets[bracket_index(space, bytes)];
    hs_rosalloc_run *run = run_at(space, offset_bytes / PAGE_BYTES);
    if (!run)
        run = open_run_around(space, bracket, offset_bytes);
    return run && run->bracket == bracket && run->state <= RUN_PARTIAL &&
           is_slot_offset(bracket, run->page, offset_bytes) &&
           take_slot_at(space, run, offset_bytes);
}

// Returns the run if it is a shared one, which the caller may want to give up.
static inline hs_rosalloc_run *release_block(hs_rosalloc_space *space, hs_place place) {
    if (place.bytes > HS_ROSALLOC_LARGEST_SLOT_BYTES) {
        uint64_t count = hs_divide_up(place.bytes, PAGE_BYTES);
        hs_first_fit_give_back(&space->pages, place.offset_bytes / PAGE_BYTES, count);
        space->block_bytes -= count * PAGE_BYTES;
        return NULL;
    }
    hs_rosalloc_run *run = space->runs_by_page.items[place.offset_bytes / PAGE_BYTES];
    const hs_rosalloc_bracket *bracket = run->bracket;
    uint32_t within = (uint32_t)(place.offset_bytes - first_slot_offset(bracket, run->page));
    uint16_t slot = (uint16_t)(within / bracket->slot_bytes);
    space->block_bytes -= bracket->slot_bytes;
    if (run->state == RUN_OF_THREAD) {
        run->slots[bracket->slot_count - ++run->pending_count] = slot;
        return NULL;
    }
    push_free_slot(space, run, slot);
    if (run->state == RUN_SHARED)
        return run;
    if (run->state == RUN_FULL || run->free_count == bracket->slot_count)
        shelve_run(space, run);
    return NULL;
}

void hs_rosalloc_release(hs_rosalloc_space *space, hs_place place) {
    hs_rosalloc_run *shared = release_block(space, place);
    if (shared && shared->free_count == shared->bracket->slot_count)
        close_run(space, shared);
}

void hs_rosalloc_release_all(hs_rosalloc_space *space, const hs_place *places, size_t count) {
    for (size_t i = 0; i < count; i++)
        release_block(space, places[i]);
}

void hs_rosalloc_revoke(hs_rosalloc_space *space) {
    for (size_t thread = 0; thread < space->threads.count; thread++) {
        for (size_t i = 0; i < HS_ROSALLOC_MAX_LOCAL_BRACKETS; i++) {
            hs_rosalloc_run *run = space->threads.items[thread].runs[i];
            if (run) {
                merge_pending(space, run);
                shelve_run(space, run);
            }
        }
    }
    space->threads.count = 0;
    space->reserved_bytes = 0;
}

void hs_rosalloc_free(hs_rosalloc_space *space) {
    for (size_t page = 0; page < space->runs_by_page.count; page++)
        if (run_at(space, page))
            close_run(space, run_at(space, page));
    for (size_t i = 0; i < HS_LENGTH(space->brackets); i++)
        hs_array_free(&space->brackets[i].partial_runs);
    hs_array_free(&space->runs_by_page);
    hs_array_free(&space->threads);
    hs_first_fit_free(&space->pages);
}

hs_space_usage hs_rosalloc_usage(const hs_rosalloc_space *space, const hs_ledger *objects) {
    const hs_first_fit *pages = &space->pages;
    uint64_t taken_bytes = space->block_bytes + space->header_bytes;
    return (hs_space_usage){
        .name = "main",
        .object_bytes = objects->object_bytes,
        .waste_bytes = taken_bytes - objects->object_bytes,
        .free_bytes = pages->unit_count * PAGE_BYTES - taken_bytes,
        .largest_free_bytes = hs_first_fit_longest_run(pages, pages->unit_count) * PAGE_BYTES,
    };
}

uint64_t hs_rosalloc_overhead_bytes(const hs_rosalloc_space *space, const hs_ledger *objects) {
    uint64_t bytes = space->block_bytes - objects->object_bytes + space->header_bytes;
    // On average the run that a bracket is filling is half empty, however well the rest is packed.
    for (size_t i = 0; i < HS_LENGTH(space->brackets); i++) {
        const hs_rosalloc_bracket *bracket = &space->brackets[i];
        if (bracket->shared_run)
            bytes += (uint64_t)bracket->shared_run->free_count * bracket->slot_bytes;
    }
    return bytes + space->reserved_bytes;
}

void hs_rosalloc_explain(const hs_rosalloc_space *space, const hs_ledger *objects, uint64_t bytes,
                         hs_obstacle *obstacle) {
    const hs_rosalloc_bracket *bracket = hs_rosalloc_bracket_for(space, bytes);
    hs_space_usage usage = hs_rosalloc_usage(space, objects);
    obstacle->needed_bytes =
        bracket ? bracket->page_count * PAGE_BYTES : hs_round_up(bytes, PAGE_BYTES);
    obstacle->free_bytes = usage.free_bytes;
    obstacle->largest_free_bytes = usage.largest_free_bytes;
    snprintf(obstacle->rule, sizeof obstacle->rule,
             "RosAlloc needs %s of whole pages for %s, and has %s free; rounding and run headers "
             "take %s.",
             hs_size_label(obstacle->needed_bytes).text,
             bracket ? "a new run of slots" : "this object", hs_size_label(usage.free_bytes).text,
             hs_size_label(usage.waste_bytes).text);
}

typedef struct {
    const hs_rosalloc_space *space;
    hs_extent_cursor cursor;
} walker;

static void visit_object(void *context, hs_place place, hs_extent_kind kind) {
    walker *walk = context;
    const hs_rosalloc_run *run = run_at(walk->space, place.offset_bytes / PAGE_BYTES);
    if (run) {
        hs_extents_reach(&walk->cursor, HS_EXTENT_FREE, run->page * PAGE_BYTES);
        hs_extents_reach(&walk->cursor, HS_EXTENT_WASTE,
                         first_slot_offset(run->bracket, run->page));
    }
    hs_extents_reach(&walk->cursor, HS_EXTENT_FREE, place.offset_bytes);
    hs_extents_add(&walk->cursor, kind, place.bytes);
    hs_extents_add(&walk->cursor, HS_EXTENT_WASTE,
                   hs_rosalloc_block_bytes(walk->space, place.bytes) - place.bytes);
}

void hs_rosalloc_walk(const hs_rosalloc_space *space, const hs_ledger *objects,
                      const hs_world *world, hs_extent_visitor visitor) {
    walker walk = {space, {.visitor = visitor}};
    hs_ledger_walk(objects, world, visit_object, &walk);
    hs_extents_reach(&walk.cursor, HS_EXTENT_FREE, space->pages.unit_count * PAGE_BYTES);
}
