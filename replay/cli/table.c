#include "replay/cli/table.h"

#include <stdio.h>

#include "replay/cli/console.h"
#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"

table table_start(const char *const *headings) {
    table rows = {.headings = headings};
    for (; headings[rows.column_count]; rows.column_count++)
        table_add(&rows, "%s", headings[rows.column_count] + (*headings[rows.column_count] == '>'));
    return rows;
}

void table_add(table *rows, const char *format, ...) {
    hs_text raw = {0}, cell = {0};
    va_list values;
    va_start(values, format);
    hs_text_vprintf(&raw, format, values);
    va_end(values);
    hs_text_add(&cell, "", 0);
    hs_text_add_legible(&cell, raw.items);
    hs_array_push(&rows->cells, cell.items);
    hs_array_free(&raw);
}

static bool is_blank_column(const table *rows, size_t column) {
    for (size_t i = rows->column_count + column; i < rows->cells.count; i += rows->column_count)
        if (strcmp(rows->cells.items[i], "-") != 0)
            return false;
    return rows->cells.count > rows->column_count;
}

// `headings` has room for them all, and takes those that stay.
static void drop_blank_columns(table *rows, const char **headings) {
    size_t column_count = 0, cell_count = 0;
    bool is_kept[rows->column_count];
    for (size_t i = 0; i < rows->column_count; i++)
        if ((is_kept[i] = !i || !is_blank_column(rows, i)))
            headings[column_count++] = rows->headings[i];
    for (size_t i = 0; i < rows->cells.count; i++)
        if (is_kept[i % rows->column_count])
            rows->cells.items[cell_count++] = rows->cells.items[i];
        else
            free(rows->cells.items[i]);
    rows->headings = headings;
    rows->cells.count = cell_count;
    rows->column_count = column_count;
}

void table_print(table *rows) {
    const char *headings[rows->column_count];
    drop_blank_columns(rows, headings);
    if (console_page()) {
        hs_page_table(console_page(), rows->headings, rows->column_count, rows->cells.items,
                      rows->cells.count);
        table_free(rows);
        return;
    }
    size_t *widths = hs_alloc(rows->column_count, sizeof *widths);
    for (size_t i = 0; i < rows->cells.count; i++) {
        const char *cell = rows->cells.items[i];
        size_t *width = &widths[i % rows->column_count];
        *width = hs_max(*width, display_width(cell, strlen(cell)));
    }
    hs_text line = {0};
    for (size_t i = 0; i < rows->cells.count; i++) {
        const char *cell = rows->cells.items[i];
        size_t column = i % rows->column_count;
        int padding = (int)(widths[column] - display_width(cell, strlen(cell)));
        int before = *rows->headings[column] == '>' ? padding : 0;
        hs_text_printf(&line, "%*s%s%*s  ", before, "", cell, padding - before, "");
        if (column + 1 < rows->column_count)
            continue;
        while (line.count && *hs_array_last(&line) == ' ')
            line.count--;
        say("%.*s", (int)line.count, line.items);
        line.count = 0;
    }
    hs_array_free(&line);
    free(widths);
    table_free(rows);
}

static bool looks_like_formula(const char *cell) {
    bool is_number = cell[0] == '-' && cell[1] && !cell[1 + strspn(cell + 1, "0123456789.")];
    return *cell && strchr("=+-@", *cell) && !is_number;
}

static void print_csv_cell(const char *cell) {
    const char *quote = strpbrk(cell, ",;\"") ? "\"" : "";
    printf("%s%s", quote, looks_like_formula(cell) ? "'" : "");
    for (; *cell; cell++) {
        if (*cell == '"')
            putchar('"');
        putchar(*cell);
    }
    fputs(quote, stdout);
}

void table_print_csv_cell(const char *raw) {
    hs_text cell = {0};
    hs_text_add_legible(&cell, raw);
    print_csv_cell(hs_text_string(&cell));
    hs_array_free(&cell);
}

void table_print_csv(table *rows) {
    progress_clear();
    for (size_t i = 0; i < rows->cells.count; i++) {
        print_csv_cell(rows->cells.items[i]);
        putchar((i + 1) % rows->column_count ? ',' : '\n');
    }
    table_free(rows);
}

void table_free(table *rows) {
    for (size_t i = 0; i < rows->cells.count; i++)
        free(rows->cells.items[i]);
    hs_array_free(&rows->cells);
}

void say_table(table rows) {
    if (rows.cells.count > rows.column_count) {
        say_blank_line();
        table_print(&rows);
    }
    table_free(&rows);
}
