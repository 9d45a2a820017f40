// Talking to the user. All of these make text from users' files legible before it is shown.
#pragma once

#include "plots/page.h"
#include "replay/cli/progress.h"

// Until it is called with NULL, what would go to standard output goes into the page.
void console_write_to(hs_page *destination);
hs_page *console_page(void);

// Whether to show every table and assumption, and not just a screenful. A page always does.
void console_set_verbose(bool wanted);
bool console_is_verbose(void);
// The last line of a screenful: "--verbose adds WHAT."
void say_what_verbose_adds(const char *what);

// One line on standard output.
void say(const char *format, ...) HS_PRINTF(1, 2);
void say_blank_line(void);
void say_heading(const char *format, ...) HS_PRINTF(1, 2);
// A label, and its value in a column beside it.
void say_field(const char *label, const char *format, ...) HS_PRINTF(2, 3);
// A paragraph on standard output, wrapped at spaces. Its first line starts with `lead`, and the
// others line up under the end of it.
void say_wrapped(const char *lead, const char *format, ...) HS_PRINTF(2, 3);
// A heading and a list, which a page folds away; nothing if the list is empty.
void say_notes(const char *heading, const hs_notes *notes);
// Wraps the text as a paragraph, unless it is empty, and releases it.
void say_text(const char *lead, hs_text *text);

// On standard error.
void warn_all(const hs_notes *warnings);
void inform(const char *format, ...) HS_PRINTF(1, 2);
_Noreturn void exit_failure(const hs_error *error);

// The characters in legible text.
size_t display_width(const char *text, size_t length);
