// libzstd is used directly because libarchive drops whole frames that come just before a cut.
#include "traces/hst/items.h"

#include <string.h>

#include "sim/base/arithmetic.h"
#include "traces/hst/schema.h"

enum {
    // A frame up to this size passes its checksum before any of it is used. A larger one, as when
    // a whole file was compressed again, is used as it comes.
    CHECKED_FRAME_BYTES = 8 * 1024 * 1024,
    UNPACK_STEP_BYTES = 512 * 1024,
    HEADER_MARK_WITHIN_BYTES = 1024,
};

static bool starts_frame(hs_bytes bytes) {
    return bytes.length >= 4 && memcmp(bytes.bytes, "\x28\xb5\x2f\xfd", 4) == 0;
}

static bool starts_header(const uint8_t *bytes, size_t length) {
    static const char MARK[] = "\146format\147" HS_HST_FORMAT_NAME;
    enum { MAJOR_TYPE_MAP = 5 };
    return length && bytes[0] >> 5 == MAJOR_TYPE_MAP && memmem(bytes, length, MARK, strlen(MARK));
}

bool hs_hst_recognises(hs_bytes head) {
    if (!starts_frame(head))
        return starts_header(head.bytes, hs_min(head.length, HEADER_MARK_WITHIN_BYTES));
    uint8_t start[HEADER_MARK_WITHIN_BYTES];
    ZSTD_outBuffer out = {start, sizeof start, 0};
    ZSTD_DCtx *decompressor = ZSTD_createDCtx();
    if (decompressor)
        ZSTD_decompressStream(decompressor, &out, &(ZSTD_inBuffer){head.bytes, head.length, 0});
    ZSTD_freeDCtx(decompressor);
    return starts_header(start, out.pos);
}

// Unpacks up to the end of a frame.
static bool unpack_frame(hs_hst_items *items, hs_error *error) {
    if (!items->is_in_frame)
        items->offset = hs_input_offset(items->input);
    size_t enough = items->unpacked.count + CHECKED_FRAME_BYTES;
    do {
        hs_bytes stored = hs_input_peek(items->input, 1);
        hs_array_reserve(&items->unpacked, items->unpacked.count + UNPACK_STEP_BYTES);
        ZSTD_inBuffer in = {stored.bytes, stored.length, 0};
        ZSTD_outBuffer out = {items->unpacked.items, items->unpacked.capacity,
                              items->unpacked.count};
        size_t result = ZSTD_decompressStream(items->decompressor, &out, &in);
        if (ZSTD_isError(result))
            return hs_fail(error, "zstd: %s", ZSTD_getErrorName(result));
        if (!in.pos && out.pos == items->unpacked.count)
            break;
        hs_input_skip(items->input, in.pos);
        items->unpacked.count = out.pos;
        items->is_in_frame = result != 0;
    } while (items->is_in_frame && items->unpacked.count < enough);
    return true;
}

static hs_bytes unread(hs_hst_items *items) {
    if (!items->decompressor)
        return hs_input_peek(items->input, 0);
    return (hs_bytes){items->unpacked.items + items->start, items->unpacked.count - items->start};
}

// HS_ITEM_READ if there is more to measure.
static hs_item_status fetch_more(hs_hst_items *items, hs_error *error) {
    size_t had = unread(items).length;
    if (items->decompressor) {
        if (items->start)
            memmove(items->unpacked.items, unread(items).bytes, had);
        items->unpacked.count = had;
        items->start = 0;
        do {
            if (!unpack_frame(items, error))
                return HS_ITEM_CORRUPT;
        } while (items->unpacked.count == had && hs_input_peek(items->input, 1).length);
    } else {
        hs_input_peek(items->input, had + 1);
    }
    if (unread(items).length > had)
        return HS_ITEM_READ;
    return had || items->is_in_frame ? HS_ITEM_CUT : HS_ITEM_NONE_LEFT;
}

hs_item_status hs_hst_next_item(hs_hst_items *items, hs_cbor_value *item, hs_error *error) {
    if (!hs_input_offset(items->input) && starts_frame(hs_input_peek(items->input, 4))) {
        items->decompressor = ZSTD_createDCtx();
        hs_array_reserve(&items->unpacked, UNPACK_STEP_BYTES);
    }
    if (!items->decompressor)
        items->offset = hs_input_offset(items->input);
    hs_cbor_scan scan = {.missing_values = 1};
    hs_cbor_state state;
    while ((state = hs_cbor_measure(&scan, unread(items))) == HS_CBOR_PARTIAL &&
           unread(items).length <= HS_HST_MAX_ITEM_BYTES) {
        hs_item_status status = fetch_more(items, error);
        if (status != HS_ITEM_READ)
            return status;
    }
    if (state != HS_CBOR_WHOLE) {
        if (state == HS_CBOR_MALFORMED)
            hs_fail(error, "this is not CBOR with definite lengths");
        else
            hs_fail(error, "a block is larger than the limit of %d MiB",
                    HS_HST_MAX_ITEM_BYTES >> 20);
        return HS_ITEM_CORRUPT;
    }
    hs_cursor cursor = hs_cursor_over((hs_bytes){unread(items).bytes, scan.length});
    *item = hs_cbor_next(&cursor);
    if (items->decompressor)
        items->start += scan.length;
    else
        hs_input_skip(items->input, scan.length);
    return HS_ITEM_READ;
}

void hs_hst_items_free(hs_hst_items *items) {
    ZSTD_freeDCtx(items->decompressor);
    hs_array_free(&items->unpacked);
}
