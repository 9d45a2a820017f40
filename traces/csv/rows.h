// The rows of a CSV file, with their cells found by the names in its header.
#pragma once

#include "sim/base/text.h"
#include "traces/csv/schema.h"
#include "traces/input.h"

// Set `input`; zero the rest.
typedef struct {
    hs_input *input;
    char separator;
    uint64_t line_number;             // Where the current row starts.
    char *cells[HS_CSV_COLUMN_COUNT]; // Trimmed. Empty where the row or the file has none.

    char *rest_of_line; // After a lone CR, which also ends a row.
    uint64_t lone_returns;
    hs_text text;
    HS_ARRAY(size_t) starts;          // In `text`, of each cell in the file's order.
    HS_ARRAY(hs_csv_column) meanings; // In that order; HS_CSV_COLUMN_COUNT for an unknown column.
} hs_csv_rows;

// Passes over a title or the like, up to the first row that names columns of ours.
bool hs_csv_find_header(hs_csv_rows *rows);
// Takes that row as the header. The errors, here and below, give only the cause.
bool hs_csv_take_header(hs_csv_rows *rows, hs_notes *warnings, hs_error *error);

typedef enum { HS_ROW_READ, HS_ROW_NONE_LEFT, HS_ROW_BAD } hs_row_status;

// Passes over empty rows and # comments.
hs_row_status hs_csv_next_row(hs_csv_rows *rows, hs_error *error);
void hs_csv_rows_free(hs_csv_rows *rows);
