// Growable text, and lists of sentences for the user. Zeroed values are empty.
#pragma once

#include <stdarg.h>

#include "sim/base/array.h"
#include "sim/base/error.h"

// `count` leaves out the terminating NUL. Release with hs_array_free.
typedef HS_ARRAY(char) hs_text;

void hs_text_add(hs_text *text, const void *bytes, size_t length);
void hs_text_printf(hs_text *text, const char *format, ...) HS_PRINTF(2, 3);
void hs_text_vprintf(hs_text *text, const char *format, va_list arguments) HS_PRINTF(2, 0);
const char *hs_text_string(const hs_text *text);

// Appends text from a user's file as valid UTF-8 on one line: control characters and stray bytes
// become visible escapes such as \n and \x1b.
void hs_text_add_legible(hs_text *text, const char *raw);

// Warnings or assumptions.
typedef HS_ARRAY(char *) hs_notes;

// A sentence that is already there is not added again.
void hs_notes_add(hs_notes *notes, const char *format, ...) HS_PRINTF(2, 3);
void hs_notes_add_all(hs_notes *notes, const hs_notes *more);
void hs_notes_free(hs_notes *notes);
