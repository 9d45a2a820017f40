#include "plots/addresses.h"

#include <math.h>

#include "sim/base/arithmetic.h"

enum { PICTURE_ROWS = 280, LEAST_SPACE_ROWS = 2, LEAST_NAMED_ROWS = 7 };

static size_t rows_of(const hs_space_history *space, uint64_t row_bytes) {
    return space->cells ? hs_max(hs_divide_up(space->top_bytes, row_bytes), LEAST_SPACE_ROWS) : 0;
}

// Each space has its own row size, so a row of the picture takes parts of several of them.
static void add_shares(hs_plot *plot, const hs_space_history *space, size_t column, uint64_t start,
                       uint64_t end) {
    double bytes[HS_EXTENT_KIND_COUNT] = {0};
    uint64_t size = space->row_bytes;
    for (uint64_t row = start / size; row * size < end && row < HS_HISTORY_ROWS; row++) {
        uint64_t overlap = hs_min(end, (row + 1) * size) - hs_max(start, row * size);
        for (size_t kind = 0; kind < HS_EXTENT_FREE; kind++)
            bytes[kind] +=
                space->cells[column * HS_HISTORY_ROWS + row][kind] * (double)overlap / (double)size;
    }
    for (size_t kind = 0; kind < HS_EXTENT_FREE; kind++)
        hs_plot_add_data(plot, " %.2g", fmin(1, bytes[kind] / (double)(end - start)));
}

static void add_bands(hs_plot *plot, size_t panel, const hs_address_history *history,
                      uint64_t row_bytes, double row_height) {
    hs_plot_start_data(plot, hs_plot_name("bands%zu", panel).text);
    size_t row = 0;
    for (const hs_space_history *space = history->spaces; space < history->spaces + HS_MAX_SPACES;
         space++) {
        if (!space->cells)
            continue;
        hs_plot_add_data(plot, "%g %g", (double)row * row_height,
                         (double)(row + rows_of(space, row_bytes)) * row_height);
        bool has_room = rows_of(space, row_bytes) >= LEAST_NAMED_ROWS;
        hs_plot_add_label(plot, space->name && has_room ? space->name : "");
        hs_plot_add_data(plot, "\n");
        row += rows_of(space, row_bytes);
    }
    if (!row)
        hs_plot_add_data(plot, "0 1 empty\n");
}

void hs_plot_add_addresses(hs_plot *plot, size_t panel, const hs_address_history *history,
                           double x_unit_bytes, double y_unit_bytes) {
    uint64_t total_bytes = 1;
    for (size_t i = 0; i < HS_MAX_SPACES; i++)
        total_bytes += history->spaces[i].top_bytes;
    uint64_t row_bytes = hs_divide_up(total_bytes, PICTURE_ROWS);
    double row_height = (double)row_bytes / y_unit_bytes;
    add_bands(plot, panel, history, row_bytes, row_height);

    hs_plot_start_data(plot, hs_plot_name("cells%zu", panel).text);
    if (total_bytes == 1)
        hs_plot_add_data(plot, "0 0 0 0 0\n0 1 0 0 0\n\n1 0 0 0 0\n1 1 0 0 0\n");
    for (size_t column = 0; total_bytes > 1 && column < hs_max(history->column_count, 2);
         column++) {
        double x = ((double)column + 0.5) * (double)history->column_bytes / x_unit_bytes;
        size_t rows_below = 0;
        for (const hs_space_history *space = history->spaces;
             space < history->spaces + HS_MAX_SPACES; space++)
            for (size_t row = 0; row < rows_of(space, row_bytes); row++, rows_below++) {
                hs_plot_add_data(plot, "%.6g %.6g", x, ((double)rows_below + 0.5) * row_height);
                add_shares(plot, space, column, row * row_bytes, (row + 1) * row_bytes);
                hs_plot_add_data(plot, "\n");
            }
        hs_plot_add_data(plot, "\n");
    }
}
