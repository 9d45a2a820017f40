// A cursor that slides over an input, for binary files too large to hold. Past the end it gives
// zeros and sets `has_ended`, so a reader can take a whole record and test once.
#pragma once

#include "traces/cursor.h"

// Set `input` and zero the rest.
typedef struct {
    hs_input *input;
    hs_cursor cursor;
    uint64_t end_offset; // Of the cursor's end.
    bool has_ended;
} hs_window;

static inline uint64_t hs_window_offset(const hs_window *window) {
    return window->end_offset -
           (uint64_t)((uintptr_t)window->cursor.end - (uintptr_t)window->cursor.next);
}

// Moves on by `skipped_bytes` and makes `wanted_bytes` readable there.
bool hs_window_slide(hs_window *window, uint64_t skipped_bytes, size_t wanted_bytes);

// Whether that many bytes can be read through the cursor.
static inline bool hs_window_need(hs_window *window, size_t bytes) {
    return hs_cursor_left(&window->cursor) >= bytes || hs_window_slide(window, 0, bytes);
}

static inline bool hs_window_skip(hs_window *window, uint64_t bytes) {
    if (hs_cursor_left(&window->cursor) < bytes)
        return hs_window_slide(window, bytes, 0);
    hs_cursor_take(&window->cursor, bytes);
    return true;
}

// Big-endian.
static inline uint64_t hs_window_number(hs_window *window, unsigned width_bytes) {
    return hs_window_need(window, width_bytes) ? hs_cursor_number(&window->cursor, width_bytes) : 0;
}

// The next byte, left unread, or -1 at the end, which this does not count as an overrun.
int hs_window_peek(hs_window *window);
