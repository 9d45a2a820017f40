// What lay at which address as a run went on: a grid of fixed size, whose cells grow with the run.
#pragma once

#include "sim/engine/replay.h"

enum { HS_HISTORY_ROWS = 512, HS_HISTORY_COLUMNS = 256 };

// Bytes by hs_extent_kind.
typedef float hs_history_cell[HS_EXTENT_KIND_COUNT];

typedef struct {
    const char *name;
    uint64_t row_bytes;
    uint64_t top_bytes;     // The end of the highest object seen.
    hs_history_cell *cells; // Column by column; NULL while the space has held nothing.
} hs_space_history;

// A zeroed one is empty. Column c shows the heap once c x column_bytes had been allocated.
typedef struct {
    hs_space_history spaces[HS_MAX_SPACES];
    size_t column_count;
    uint64_t column_bytes;
} hs_address_history;

// For a run of known length. It then paints no column that it would drop.
hs_address_history hs_address_history_for(uint64_t allocated_bytes);
// Call this from the listener's `sampled`. It walks the heap when a column is due.
void hs_address_history_sample(hs_address_history *history, const hs_world *world);
void hs_address_history_free(hs_address_history *history);
