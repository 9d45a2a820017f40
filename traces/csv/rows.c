#include "traces/csv/rows.h"

#include <string.h>
#include <strings.h>

enum { MAX_TITLE_LINES = 100, MAX_ROW_BYTES = 1 << 20 };

// NULL at the end. A NUL would hide the rest of its line, so it becomes a visible character.
static char *next_line(hs_csv_rows *rows) {
    char *line = rows->rest_of_line;
    size_t length;
    if (line)
        rows->lone_returns++;
    else if ((line = hs_input_line(rows->input, &length)))
        for (char *nul = line; (nul = memchr(nul, '\0', length - (size_t)(nul - line)));)
            *nul = '\x1a';
    else
        return NULL;
    char *end = strchr(line, '\r');
    rows->rest_of_line = end && end[1] ? end + 1 : NULL;
    if (end)
        *end = '\0';
    return line;
}

static bool is_padding(const hs_csv_rows *rows, char character) {
    return (character == ' ' || character == '\t') && character != rows->separator;
}

// Copies from after an opening quote, and returns the place after the closing one, or NULL.
static const char *copy_quoted(hs_csv_rows *rows, const char *next, bool may_span_lines) {
    while (next && rows->text.count <= MAX_ROW_BYTES) {
        size_t length = strcspn(next, "\"");
        hs_text_add(&rows->text, next, length);
        next += length;
        if (next[0] == '"' && next[1] != '"') {
            hs_array_reserve(&rows->text, rows->text.count + strlen(next) + 1);
            return next + 1;
        }
        hs_text_add(&rows->text, *next ? "\"" : "\n", 1);
        next = *next ? next + 2 : may_span_lines ? next_line(rows) : NULL;
    }
    return NULL;
}

// False if a quote is left open.
static bool split(hs_csv_rows *rows, const char *next, bool may_span_lines) {
    const char separator = rows->separator;
    rows->text.count = rows->starts.count = 0;
    hs_array_reserve(&rows->text, strlen(next) + 1);
    do {
        hs_array_push(&rows->starts, rows->text.count);
        while (is_padding(rows, *next))
            next++;
        if (*next == '"' && !(next = copy_quoted(rows, next + 1, may_span_lines)))
            return false;
        char *start = rows->text.items + *hs_array_last(&rows->starts);
        char *to = rows->text.items + rows->text.count;
        while (*next && *next != separator)
            *to++ = *next++;
        while (to > start && is_padding(rows, to[-1]))
            to--;
        *to++ = '\0';
        rows->text.count = (size_t)(to - rows->text.items);
    } while (*next++);
    return true;
}

static char *cell_at(const hs_csv_rows *rows, size_t position) {
    char *cell = rows->text.items + rows->starts.items[position];
    while (*cell == ' ')
        cell++;
    return cell;
}

static hs_csv_column column_named(const char *name) {
    hs_csv_column column = 0;
    while (column < HS_CSV_COLUMN_COUNT && strcasecmp(name, HS_CSV_COLUMN_NAMES[column]) != 0)
        column++;
    return column;
}

static bool names_column(const hs_csv_rows *rows, hs_csv_column column) {
    for (size_t i = 0; i < rows->starts.count; i++)
        if (column_named(cell_at(rows, i)) == column)
            return true;
    return false;
}

static bool is_header(hs_csv_rows *rows, const char *line) {
    for (const char *separator = ",;\t|"; *separator; separator++) {
        rows->separator = *separator;
        // Two of the three are enough, so that the one missing can be named.
        if (split(rows, line, false) && names_column(rows, HS_CSV_OP) +
                                                names_column(rows, HS_CSV_ID) +
                                                names_column(rows, HS_CSV_SIZE) >=
                                            2)
            return true;
    }
    return false;
}

static char *start_row(hs_csv_rows *rows) {
    char *line = next_line(rows);
    rows->line_number = hs_input_line_number(rows->input) + rows->lone_returns;
    return line;
}

bool hs_csv_find_header(hs_csv_rows *rows) {
    for (const char *line; rows->line_number < MAX_TITLE_LINES && (line = start_row(rows));)
        if (*line != '#' && strlen(line) <= MAX_ROW_BYTES && is_header(rows, line))
            return true;
    return false;
}

bool hs_csv_take_header(hs_csv_rows *rows, hs_notes *warnings, hs_error *error) {
    bool is_present[HS_CSV_COLUMN_COUNT + 1] = {false};
    rows->meanings.count = 0;
    for (size_t i = 0; i < rows->starts.count; i++) {
        const char *name = cell_at(rows, i);
        hs_csv_column column = column_named(name);
        if (column == HS_CSV_COLUMN_COUNT && *name)
            hs_notes_add(warnings, "%s: the column '%.100s' is unknown and was ignored",
                         hs_input_name(rows->input), name);
        if (column != HS_CSV_COLUMN_COUNT && is_present[column])
            return hs_fail(error, "two columns are named '%s'; remove one", name);
        is_present[column] = true;
        hs_array_push(&rows->meanings, column);
    }
    return (is_present[HS_CSV_OP] && is_present[HS_CSV_ID]) ||
           hs_fail(error, "the header has no column '%s'; a stream needs op, id and size",
                   is_present[HS_CSV_OP] ? "id" : "op");
}

static hs_row_status assign_cells(hs_csv_rows *rows, hs_error *error) {
    for (size_t column = 0; column < HS_CSV_COLUMN_COUNT; column++)
        rows->cells[column] = &rows->text.items[rows->text.count - 1];
    for (size_t i = 0; i < rows->starts.count; i++) {
        char *cell = cell_at(rows, i);
        if (i >= rows->meanings.count && *cell) {
            hs_fail(error,
                    "the row has more cells than the header; put quotes round a value that "
                    "holds a '%c'",
                    rows->separator);
            return HS_ROW_BAD;
        }
        if (i < rows->meanings.count && rows->meanings.items[i] != HS_CSV_COLUMN_COUNT)
            rows->cells[rows->meanings.items[i]] = cell;
    }
    return HS_ROW_READ;
}

hs_row_status hs_csv_next_row(hs_csv_rows *rows, hs_error *error) {
    for (const char *line; (line = start_row(rows));) {
        // Where the ids come first, one may well start with #.
        if (*line == '#' &&
            (rows->meanings.items[0] == HS_CSV_OP || !strchr(line, rows->separator)))
            continue;
        if (strlen(line) > MAX_ROW_BYTES) {
            hs_fail(error, "the row is longer than the limit of 1 MiB");
            return HS_ROW_BAD;
        }
        if (!split(rows, line, true)) {
            hs_fail(error, "a quote is never closed; write a quote within quotes twice");
            return HS_ROW_BAD;
        }
        bool is_empty = rows->text.count == rows->starts.count;
        if (!is_empty)
            return assign_cells(rows, error);
    }
    return HS_ROW_NONE_LEFT;
}

void hs_csv_rows_free(hs_csv_rows *rows) {
    hs_array_free(&rows->text);
    hs_array_free(&rows->starts);
    hs_array_free(&rows->meanings);
}
