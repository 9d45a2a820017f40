// CBOR values, read in place with libcbor's streaming decoder: no length in a file leads to an
// allocation.
#pragma once

#include "traces/cursor.h"

typedef enum {
    HS_CBOR_ABSENT,
    HS_CBOR_NUMBER, // Unsigned.
    HS_CBOR_FLAG,
    HS_CBOR_STRING, // Text or bytes.
    HS_CBOR_ARRAY,
    HS_CBOR_MAP,
    HS_CBOR_OTHER,
} hs_cbor_kind;

typedef struct {
    hs_cbor_kind kind;
    uint64_t number;  // Also a flag's value.
    hs_bytes content; // A string's bytes, or a container's encoded members.
} hs_cbor_value;

// The search for a value's end, which can go on when more bytes have come.
typedef struct {
    size_t length;
    uint64_t missing_values; // Start it at 1.
} hs_cbor_scan;

typedef enum { HS_CBOR_WHOLE, HS_CBOR_PARTIAL, HS_CBOR_MALFORMED } hs_cbor_state;

// Indefinite lengths count as malformed.
hs_cbor_state hs_cbor_measure(hs_cbor_scan *scan, hs_bytes bytes);

// The cursor must be over values that were measured whole. Absent at its end.
hs_cbor_value hs_cbor_next(hs_cursor *cursor);

enum { HS_CBOR_REMEMBERED_MEMBERS = 24 };

// A map whose members are asked for by key and kind. One that is left out reads as zero or empty,
// and so does a wrong one, which is noted: a reader can take them all and test once. Set `value`
// and zero the rest.
typedef struct {
    hs_cbor_value value;
    const char *wrong_key;
    // To step over a member is to decode all that it holds, so each is stepped over once.
    struct {
        hs_cbor_value key, value;
    } members[HS_CBOR_REMEMBERED_MEMBERS];
    size_t member_count, remembered_bytes;
} hs_cbor_map;

hs_cbor_value hs_cbor_member(hs_cbor_map *map, const char *key, hs_cbor_kind kind);
uint32_t hs_cbor_small_number(hs_cbor_map *map, const char *key);
bool hs_cbor_flag(hs_cbor_map *map, const char *key);
bool hs_cbor_map_check(const hs_cbor_map *map, hs_error *error);

bool hs_cbor_is_text(hs_cbor_value value, const char *text);
