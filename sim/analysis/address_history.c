#include "sim/analysis/address_history.h"

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"

enum { FIRST_ROW_BYTES = 16, FIRST_COLUMN_BYTES = 256 };

static const size_t COLUMN_SIZE = HS_HISTORY_ROWS * sizeof(hs_history_cell);

static hs_history_cell *column_of(const hs_space_history *space, size_t column) {
    return space->cells + column * HS_HISTORY_ROWS;
}

static void double_rows(hs_space_history *space) {
    for (size_t column = 0; column < HS_HISTORY_COLUMNS; column++) {
        hs_history_cell *cells = column_of(space, column);
        for (size_t row = 0; row < HS_HISTORY_ROWS / 2; row++)
            for (size_t kind = 0; kind < HS_EXTENT_KIND_COUNT; kind++)
                cells[row][kind] = cells[2 * row][kind] + cells[2 * row + 1][kind];
        memset(cells + HS_HISTORY_ROWS / 2, 0, COLUMN_SIZE / 2);
    }
    space->row_bytes *= 2;
}

static void drop_odd_columns(hs_address_history *history) {
    size_t kept_count = (history->column_count + 1) / 2;
    for (hs_space_history *space = history->spaces; space < history->spaces + HS_MAX_SPACES;
         space++) {
        if (!space->cells)
            continue;
        for (size_t column = 1; column < kept_count; column++)
            memcpy(column_of(space, column), column_of(space, 2 * column), COLUMN_SIZE);
        memset(column_of(space, kept_count), 0, (HS_HISTORY_COLUMNS - kept_count) * COLUMN_SIZE);
    }
    history->column_count = kept_count;
    history->column_bytes *= 2;
}

// Free ranges are what is left over, so a space's untouched end does not stretch the picture.
static void paint(void *context, const hs_extent *extent) {
    hs_address_history *history = context;
    if (extent->kind >= HS_EXTENT_FREE || extent->space >= HS_MAX_SPACES || !extent->bytes)
        return;
    hs_space_history *space = &history->spaces[extent->space];
    uint64_t start = extent->offset_bytes, end = start + extent->bytes;
    if (!space->cells) {
        space->cells = hs_alloc(HS_HISTORY_COLUMNS, COLUMN_SIZE);
        space->row_bytes = FIRST_ROW_BYTES;
    }
    if (extent->kind != HS_EXTENT_WASTE)
        space->top_bytes = hs_max(space->top_bytes, end);
    while (space->top_bytes > space->row_bytes * HS_HISTORY_ROWS)
        double_rows(space);
    hs_history_cell *cells = column_of(space, history->column_count);
    for (uint64_t row = start / space->row_bytes; start < end && row < HS_HISTORY_ROWS; row++) {
        uint64_t stop = hs_min(end, (row + 1) * space->row_bytes);
        cells[row][extent->kind] += (float)(stop - start);
        start = stop;
    }
}

hs_address_history hs_address_history_for(uint64_t allocated_bytes) {
    return (hs_address_history){.column_bytes = allocated_bytes / HS_HISTORY_COLUMNS + 1};
}

void hs_address_history_sample(hs_address_history *history, const hs_world *world) {
    uint64_t allocated_bytes = hs_allocated_bytes(world);
    history->column_bytes = hs_max(history->column_bytes, FIRST_COLUMN_BYTES);
    while (allocated_bytes / history->column_bytes >= HS_HISTORY_COLUMNS)
        drop_odd_columns(history);
    size_t due = allocated_bytes / history->column_bytes;
    if (due < history->column_count)
        return;
    hs_heap_state now = hs_world_state(world);
    size_t first_new = history->column_count;
    history->column_count = due;
    hs_world_walk(world, (hs_extent_visitor){paint, history});
    history->column_count++;
    for (size_t i = 0; i < now.usage.space_count; i++) {
        hs_space_history *space = &history->spaces[i];
        space->name = now.usage.spaces[i].name;
        // One large object can span several columns.
        for (size_t column = first_new; space->cells && column < due; column++)
            memcpy(column_of(space, column), column_of(space, due), COLUMN_SIZE);
    }
}

void hs_address_history_free(hs_address_history *history) {
    for (size_t i = 0; i < HS_MAX_SPACES; i++)
        free(history->spaces[i].cells);
}
