// Which objects are alive, and their shapes. One census serves every model of a replay.
//
// It takes in a whole block at once, and each death remembers the state before it. So a model
// anywhere in the block can ask what is alive there, by how many of the block's deaths it has
// passed, and needs no liveness of its own. Between hs_census_admit calls it is only read.
#pragma once

#include "sim/base/arithmetic.h"
#include "sim/base/idmap.h"
#include "sim/policy.h"

enum { HS_PAGE_GROUPS = 64, HS_WATCHED_PAGES = 4096 };

typedef struct {
    uint64_t strong; // In a cohort: how many members are still alive.
    uint64_t held;   // Strongly or softly.
} hs_liveness;

typedef struct {
    hs_liveness at_end; // Of the block.
    uint64_t stored;    // Members born before this block whose shapes the page still has.
    uint32_t first_shape;
    uint32_t last_death; // Its index in the block plus one, or 0.
} hs_census_group;

// Released when all its objects are dead.
typedef struct {
    hs_census_group groups[HS_PAGE_GROUPS];
    uint32_t *shapes;
    uint32_t shape_count, held_count;
} hs_census_page;

typedef struct {
    hs_census_group state;
    uint64_t number, count;
    uint32_t shape;
} hs_census_cohort;

typedef struct {
    hs_liveness before;
    uint32_t previous_death; // Of the same group, like last_death.
} hs_census_link;

// A zeroed census is empty.
typedef struct {
    hs_block block;
    HS_ARRAY(hs_census_link) links; // One for each death of the block.
    HS_ARRAY(hs_census_page *) pages;
    HS_ARRAY(hs_census_cohort) cohorts;
    hs_idmap cohorts_by_number;
    uint64_t block_number; // From 1.
    // The last block with a death in a page. Pages far apart share an entry, so memory stays flat.
    uint64_t last_loss[HS_WATCHED_PAGES];
    bool has_soft; // Some object has been only softly reachable.
} hs_census;

// Moves on to the next block. Fails if an object dies twice.
bool hs_census_admit(hs_census *census, const hs_block *block, hs_error *error);
void hs_census_free(hs_census *census);

// Of a group, or of a cohort's number.
static inline uint64_t hs_census_page_index(uint64_t group, bool is_cohort) {
    return (is_cohort ? group / HS_GROUP_OBJECTS : group) / HS_PAGE_GROUPS;
}

// NULL once the group's whole page is dead.
static inline const hs_census_group *hs_census_group_of(const hs_census *census, uint64_t group) {
    uint64_t index = group / HS_PAGE_GROUPS;
    const hs_census_page *page = index < census->pages.count ? census->pages.items[index] : NULL;
    return page ? &page->groups[group % HS_PAGE_GROUPS] : NULL;
}

// NULL if that number is no cohort, or one that died in an earlier block.
const hs_census_cohort *hs_census_cohort_of(const hs_census *census, uint64_t number);

static inline hs_liveness hs_census_liveness(const hs_census *census, const hs_census_group *group,
                                             size_t deaths_passed) {
    if (!group)
        return (hs_liveness){0, 0};
    hs_liveness liveness = group->at_end;
    for (uint32_t death = group->last_death; death > deaths_passed;) {
        liveness = census->links.items[death - 1].before;
        death = census->links.items[death - 1].previous_death;
    }
    return liveness;
}

// The members of a group that were born before this block.
static inline uint64_t hs_census_elders(const hs_census *census, uint64_t group) {
    return hs_bits_below(hs_minus(census->block.first_object, group * HS_GROUP_OBJECTS));
}

// Old objects die all over memory, so a walk over deaths mostly waits for it. Call this at each
// step: it fetches the group of a later death, and the shapes of one whose group has come.
static inline void hs_census_fetch_ahead(const hs_census *census, const hs_block *block,
                                         size_t index) {
    enum { LEAD = 8 };
    if (index + 2 * (size_t)LEAD >= block->deaths.count)
        return;
    const hs_death *death = &block->deaths.items[index + LEAD];
    __builtin_prefetch(hs_census_group_of(census, death[LEAD].group));
    const hs_census_group *group = hs_census_group_of(census, death->group);
    if (group && group->stored) {
        const uint32_t *shapes = census->pages.items[death->group / HS_PAGE_GROUPS]->shapes;
        for (unsigned i = 0; i < hs_bit_count(group->stored); i += 16)
            __builtin_prefetch(shapes + group->first_shape + i);
    }
}

// These two know an object that was alive at any point of this block.
uint32_t hs_census_shape(const hs_census *census, uint64_t object);
uint64_t hs_census_bytes(const hs_census *census, uint64_t group, uint64_t members,
                         const uint64_t *bytes_by_shape);

static inline hs_object hs_cohort_member(uint64_t number, uint64_t member) {
    return number | (member + 1) << HS_OBJECT_NUMBER_BITS;
}

static inline uint64_t hs_object_number(hs_object object) {
    return object & hs_bits_below(HS_OBJECT_NUMBER_BITS);
}

static inline uint64_t hs_member_index(hs_object object) {
    return (object >> HS_OBJECT_NUMBER_BITS) - 1;
}
