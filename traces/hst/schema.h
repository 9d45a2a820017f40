// The keys and codes of a .hst file, shared by its writer and its reader.
// See docs/trace-format.md.
#pragma once

#include <stdint.h>

#define HS_HST_FORMAT_NAME "heapsim"

enum { HS_HST_MAX_ITEM_BYTES = 64 * 1024 * 1024 };

typedef enum {
    HS_COLUMN_BIRTH_SHAPES,
    HS_COLUMN_DEATH_FORMS,
    HS_COLUMN_DEATH_GAPS,
    HS_COLUMN_DEATH_GROUPS,
    HS_COLUMN_DEATH_MEMBERS,
    HS_COLUMN_EVENT_KINDS,
    HS_COLUMN_EVENT_GAPS,
    HS_COLUMN_EVENT_DEATH_GAPS,
    HS_COLUMN_EVENT_VALUES,
    HS_COLUMN_COUNT
} hs_hst_column;

static const char *const HS_HST_COLUMN_KEYS[HS_COLUMN_COUNT] = {
    "birth_shapes", "death_forms", "death_gaps",       "death_groups", "death_members",
    "event_kinds",  "event_gaps",  "event_death_gaps", "event_values",
};

// A lower form is the death of that one object of its group. From here on, a form is this plus an
// hs_death_kind, and the members are in their own column.
enum { HS_FORM_WITH_MEMBERS = 64 };

// Folds a difference so that small ones of either sign are small numbers.
static inline uint64_t hs_zigzag(uint64_t difference) {
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t hs_unzigzag(uint64_t folded) {
    return folded >> 1 ^ -(folded & 1);
}
