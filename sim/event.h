// The event stream, a block at a time. See docs/architecture.md.
//
// Objects are numbered from 0 in order of birth. A cohort of like objects takes one number.
// A block holds three columns: births, deaths and everything else. Deaths and other events say
// where they fall among the births: `at` is how many of the block's births come before them.
#pragma once

#include <stdint.h>

#include "sim/base/array.h"
#include "sim/base/error.h"

enum {
    HS_BLOCK_CAPACITY = 1 << 16, // Of each column.
    HS_GROUP_OBJECTS = 64,       // Object n is bit n % 64 of group n / 64.
    HS_OBJECT_NUMBER_BITS = 36,
    HS_MAX_COHORT_COUNT = (1 << 28) - 1,
};

typedef enum {
    HS_DEATH_OBJECTS, // `members` is a mask of the objects of `group` that die, lowest first.
    HS_DEATH_SOFTLY,  // The same, but they stay softly reachable until they die or are cleared.
    HS_DEATH_COHORT,  // `group` is a cohort's number; its `members` oldest members die.
    HS_DEATH_KIND_COUNT
} hs_death_kind;

typedef struct {
    uint32_t at;
    hs_death_kind kind;
    uint64_t group;
    uint64_t members;
} hs_death;

// These numbers are in .hst files: append only.
typedef enum {
    HS_EVENT_THREAD,      // Thread `value` makes the allocations that follow.
    HS_EVENT_CLOCK,       // It is `value` nanoseconds since the start. Never goes back.
    HS_EVENT_CHECKPOINT,  // Every death so far has been told.
    HS_EVENT_EXPLICIT_GC, // The program calls System.gc().
    HS_EVENT_COHORT,      // The next birth stands for `value` like objects.
    HS_EVENT_FOREGROUND,
    HS_EVENT_BACKGROUND,
    HS_EVENT_SPACE,   // Addresses that follow lie in a space at `value`, whose role is `detail`.
    HS_EVENT_ADDRESS, // The next birth already lives at `value`. Ascending within a space.
    HS_EVENT_KIND_COUNT
} hs_event_kind;

// These numbers are in .hst files: append only.
typedef enum {
    HS_SPACE_MAIN,
    HS_SPACE_YOUNG,
    HS_SPACE_LARGE_OBJECTS,
    HS_SPACE_NON_MOVING,
    HS_SPACE_ZYGOTE,
    HS_SPACE_ROLE_COUNT
} hs_space_role;

typedef struct {
    uint32_t at;
    uint32_t deaths_before; // How many of the block's deaths come before it.
    hs_event_kind kind;
    uint32_t detail;
    uint64_t value;
} hs_event;

// Such an event is in the same block as its birth.
static inline bool hs_event_describes_birth(const hs_event *event) {
    return event->kind == HS_EVENT_COHORT || event->kind == HS_EVENT_ADDRESS;
}

typedef struct {
    uint64_t first_object;
    HS_ARRAY(uint32_t) births; // The shape of each.
    HS_ARRAY(hs_death) deaths;
    HS_ARRAY(hs_event) events;
} hs_block;

// Empties the block and numbers it on from where it ended.
void hs_block_advance(hs_block *block);
void hs_block_copy(hs_block *to, const hs_block *from);
void hs_block_free(hs_block *block);

// Checks a block from outside: columns in order, indices in range, no death before its birth.
// Whether an object dies twice is found in replay.
bool hs_block_check(const hs_block *block, size_t shape_count, size_t thread_count,
                    hs_error *error);
