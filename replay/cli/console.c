#include "replay/cli/console.h"

#include <stdio.h>

#include "replay/cli/command.h"

enum { LINE_COLUMNS = 100, LABEL_COLUMNS = 12 };

static hs_page *page;
static bool is_verbose;

static hs_text legible_text(const char *format, va_list values) {
    hs_text raw = {0}, legible = {0};
    hs_text_vprintf(&raw, format, values);
    hs_text_add_legible(&legible, hs_text_string(&raw));
    hs_array_free(&raw);
    return legible;
}

static void print_line(FILE *file, const char *format, va_list values) {
    hs_text line = legible_text(format, values);
    progress_clear();
    fprintf(file, "%s\n", hs_text_string(&line));
    hs_array_free(&line);
}

void console_write_to(hs_page *destination) {
    page = destination;
}

hs_page *console_page(void) {
    return page;
}

void console_set_verbose(bool wanted) {
    is_verbose = wanted;
}

bool console_is_verbose(void) {
    return is_verbose || page;
}

void say_what_verbose_adds(const char *what) {
    if (!console_is_verbose())
        say_wrapped("", "(--verbose adds %s.)", what);
}

void say(const char *format, ...) {
    va_list values;
    va_start(values, format);
    hs_text line = {0};
    if (page)
        line = legible_text(format, values);
    else
        print_line(stdout, format, values);
    va_end(values);
    if (line.count)
        hs_page_paragraph(page, *line.items == ' ' ? "path" : "",
                          line.items + strspn(line.items, " "));
    hs_array_free(&line);
}

void say_heading(const char *format, ...) {
    va_list values;
    va_start(values, format);
    hs_text heading = legible_text(format, values);
    va_end(values);
    say_blank_line();
    if (page)
        hs_page_heading(page, 3, heading.items);
    else
        say("%s", heading.items);
    hs_array_free(&heading);
}

void say_blank_line(void) {
    say("%s", "");
}

size_t display_width(const char *text, size_t length) {
    size_t width = 0;
    for (size_t i = 0; i < length; i++)
        width += ((unsigned char)text[i] & 0xc0) != 0x80;
    return width;
}

static void print_wrapped(const char *lead, const char *paragraph) {
    size_t indent = display_width(lead, strlen(lead)), column = indent;
    progress_clear();
    fputs(lead, stdout);
    for (const char *word = paragraph; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " "), width = display_width(word, length);
        if (column > indent && column + 1 + width > LINE_COLUMNS) {
            printf("\n%*s", (int)indent, "");
            column = indent;
        }
        printf("%s%.*s", column > indent ? " " : "", (int)length, word);
        column += width + (column > indent);
        word += length;
    }
    putchar('\n');
}

void say_wrapped(const char *lead, const char *format, ...) {
    va_list values;
    va_start(values, format);
    hs_text paragraph = legible_text(format, values), legible_lead = {0};
    va_end(values);
    hs_text_add_legible(&legible_lead, lead);
    const char *label = lead + strspn(lead, " ");
    if (!page)
        print_wrapped(hs_text_string(&legible_lead), hs_text_string(&paragraph));
    else if (*lead)
        hs_page_entry(page, *label == '-' ? "•" : lead, hs_text_string(&paragraph));
    else
        hs_page_paragraph(page, "", hs_text_string(&paragraph));
    hs_array_free(&paragraph);
    hs_array_free(&legible_lead);
}

void say_text(const char *lead, hs_text *text) {
    if (text->count)
        say_wrapped(lead, "%s", text->items);
    hs_array_free(text);
}

void say_field(const char *label, const char *format, ...) {
    va_list values;
    va_start(values, format);
    hs_text value = {0}, lead = {0};
    hs_text_vprintf(&value, format, values);
    va_end(values);
    hs_text_printf(&lead, "%-*s ", LABEL_COLUMNS, label);
    say_wrapped(lead.items, "%s", hs_text_string(&value));
    hs_array_free(&value);
    hs_array_free(&lead);
}

void say_notes(const char *heading, const hs_notes *notes) {
    if (!notes->count)
        return;
    if (page) {
        hs_page_fold(page, heading, notes);
        return;
    }
    say_heading("%s", heading);
    for (size_t i = 0; i < notes->count; i++)
        say_wrapped("  - ", "%s", notes->items[i]);
}

void inform(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fflush(stdout);
    print_line(stderr, format, values);
    va_end(values);
}

void warn_all(const hs_notes *warnings) {
    for (size_t i = 0; i < warnings->count; i++)
        inform("heapsim: warning: %s", warnings->items[i]);
}

void exit_failure(const hs_error *error) {
    inform("heapsim: %s", error->message);
    exit(EXIT_BAD_INPUT);
}
