#include "sim/base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

// More would not be read, and a file full of faults must not make adding them quadratic.
enum { MAX_NOTES = 200 };

void hs_text_add(hs_text *text, const void *bytes, size_t length) {
    hs_array_reserve(text, text->count + length + 1);
    if (length)
        memcpy(text->items + text->count, bytes, length);
    text->count += length;
    text->items[text->count] = '\0';
}

void hs_text_vprintf(hs_text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    hs_array_reserve(text, text->count + 128);
    size_t room = text->capacity - text->count;
    int written = vsnprintf(text->items + text->count, room, format, arguments);
    size_t length = written > 0 ? (size_t)written : 0;
    if (length >= room) {
        hs_array_reserve(text, text->count + length + 1);
        vsnprintf(text->items + text->count, length + 1, format, again);
    }
    va_end(again);
    text->count += length;
}

void hs_text_printf(hs_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    hs_text_vprintf(text, format, arguments);
    va_end(arguments);
}

const char *hs_text_string(const hs_text *text) {
    return text->count ? text->items : "";
}

// Controls, and the characters that break a line or reverse the direction of what follows.
static bool disturbs_display(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

// The length of the printable UTF-8 character at `bytes`, or 0 if there is none.
static size_t printable_length(const unsigned char *bytes) {
    static const uint32_t smallest_code[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned lead = bytes[0];
    if (lead < 0x80)
        return disturbs_display(lead) ? 0 : 1;
    if (lead < 0xc0 || lead >= 0xf8)
        return 0;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint32_t code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool valid = code >= smallest_code[length] && code <= 0x10ffff && (code & ~0x7ffU) != 0xd800;
    return valid && !disturbs_display(code) ? length : 0;
}

void hs_text_add_legible(hs_text *text, const char *raw) {
    const unsigned char *next = (const unsigned char *)raw;
    while (*next) {
        size_t length = printable_length(next);
        if (length)
            hs_text_add(text, next, length);
        else if (*next == '\n')
            hs_text_printf(text, "\\n");
        else if (*next == '\t')
            hs_text_printf(text, "\\t");
        else
            hs_text_printf(text, "\\x%02x", *next);
        next += length ? length : 1;
    }
}

void hs_notes_add(hs_notes *notes, const char *format, ...) {
    if (notes->count == MAX_NOTES)
        return;
    hs_text note = {0};
    va_list arguments;
    va_start(arguments, format);
    hs_text_vprintf(&note, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->items[i], note.items) == 0) {
            hs_array_free(&note);
            return;
        }
    }
    hs_array_push(notes, note.items);
}

void hs_notes_add_all(hs_notes *notes, const hs_notes *more) {
    for (size_t i = 0; i < more->count; i++)
        hs_notes_add(notes, "%s", more->items[i]);
}

void hs_notes_free(hs_notes *notes) {
    for (size_t i = 0; i < notes->count; i++)
        free(notes->items[i]);
    hs_array_free(notes);
}
