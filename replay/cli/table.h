// A table of text cells, printed in aligned columns or as CSV.
#pragma once

#include "sim/base/text.h"

typedef struct {
    size_t column_count;
    const char *const *headings;
    HS_ARRAY(char *) cells;
} table;

// The headings end with NULL and must outlive the table. One that starts with '>' is aligned right.
table table_start(const char *const *headings);
// Cells fill the rows from left to right.
void table_add(table *rows, const char *format, ...) HS_PRINTF(2, 3);
// Both print to standard output and release the table. A column of only dashes is left out of
// the text.
void table_print(table *rows);
// A cell that a spreadsheet would run as a formula gets a leading apostrophe.
void table_print_csv(table *rows);
// One cell of text, for rows that are too many to keep.
void table_print_csv_cell(const char *raw);
void table_free(table *rows);
// Prints it after a blank line, unless it has no rows, and releases it.
void say_table(table rows);
