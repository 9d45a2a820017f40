// The slow path of a window: going back to the input for more.
#include "traces/dumps/window.h"

bool hs_window_slide(hs_window *window, uint64_t skipped_bytes, size_t wanted_bytes) {
    hs_input *input = window->input;
    uint64_t used_bytes = hs_window_offset(window) - hs_input_offset(input) + skipped_bytes;
    bool is_skipped = hs_input_skip(input, used_bytes) == used_bytes;
    hs_bytes next = hs_input_peek(input, wanted_bytes);
    window->cursor = hs_cursor_over(next);
    window->end_offset = hs_input_offset(input) + next.length;
    if (!is_skipped || next.length < wanted_bytes) {
        window->cursor.next = window->cursor.end;
        window->has_ended = true;
    }
    return !window->has_ended;
}

int hs_window_peek(hs_window *window) {
    bool had_ended = window->has_ended;
    int next = hs_window_need(window, 1) ? *window->cursor.next : -1;
    window->has_ended = had_ended;
    return next;
}
