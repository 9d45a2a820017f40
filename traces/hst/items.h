// The CBOR items of a .hst file, one at a time, whether they are in zstd frames or plain.
#pragma once

#include <zstd.h>

#include "sim/base/array.h"
#include "traces/hst/value.h"

// Set `input`; zero the rest.
typedef struct {
    hs_input *input;
    uint64_t offset; // In the input: of the last item, or of the frame that holds it.
    ZSTD_DCtx *decompressor;
    bool is_in_frame;
    HS_ARRAY(uint8_t) unpacked;
    size_t start; // Of the unread bytes in `unpacked`.
} hs_hst_items;

typedef enum { HS_ITEM_READ, HS_ITEM_NONE_LEFT, HS_ITEM_CUT, HS_ITEM_CORRUPT } hs_item_status;

// The item is valid until the next call. The error gives only the cause.
hs_item_status hs_hst_next_item(hs_hst_items *items, hs_cbor_value *item, hs_error *error);
void hs_hst_items_free(hs_hst_items *items);

// Whether the first item is a .hst header.
bool hs_hst_recognises(hs_bytes head);
