// The bounds-checked cursor that all binary readers share. A read past the end gives zeros and sets
// `overrun`, so a reader can take a whole record and test once.
#pragma once

#include <endian.h>
#include <stdbool.h>

#include "traces/input.h"

typedef struct {
    const uint8_t *next, *end;
    bool overrun;
} hs_cursor;

static inline hs_cursor hs_cursor_over(hs_bytes bytes) {
    return (hs_cursor){bytes.bytes, bytes.length ? bytes.bytes + bytes.length : bytes.bytes, false};
}

static inline size_t hs_cursor_left(const hs_cursor *cursor) {
    return (size_t)(cursor->end - cursor->next);
}

// The next `length` bytes, or NULL.
static inline const uint8_t *hs_cursor_take(hs_cursor *cursor, uint64_t length) {
    const uint8_t *start = cursor->next;
    if (length > hs_cursor_left(cursor)) {
        cursor->next = cursor->end;
        cursor->overrun = true;
        return NULL;
    }
    if (length)
        cursor->next += length;
    return start;
}

// A big-endian number of 1 to 8 bytes.
static inline uint64_t hs_cursor_number(hs_cursor *cursor, unsigned width_bytes) {
    const uint8_t *bytes = hs_cursor_take(cursor, width_bytes);
    uint64_t value = 0;
    if (bytes && hs_cursor_left(cursor) >= sizeof value) {
        __builtin_memcpy(&value, bytes, sizeof value);
        return be64toh(value) >> (64 - 8 * width_bytes);
    }
    for (unsigned i = 0; bytes && i < width_bytes; i++)
        value = value << 8 | bytes[i];
    return value;
}

static inline uint8_t hs_cursor_u8(hs_cursor *cursor) {
    return (uint8_t)hs_cursor_number(cursor, 1);
}

static inline uint16_t hs_cursor_u16(hs_cursor *cursor) {
    return (uint16_t)hs_cursor_number(cursor, 2);
}

static inline uint32_t hs_cursor_u32(hs_cursor *cursor) {
    return (uint32_t)hs_cursor_number(cursor, 4);
}

// Unsigned LEB128.
static inline uint64_t hs_cursor_varint(hs_cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->next != cursor->end; shift += 7) {
        uint8_t byte = *cursor->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->overrun = true;
    return 0;
}
