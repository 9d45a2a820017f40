#include "traces/hst/value.h"

#include <cbor.h>
#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/array.h"

// What the decoder found at one place: a scalar, a string, or the start of a container.
typedef struct {
    hs_cbor_value value;
    uint64_t nested_values;
    bool is_indefinite;
} head;

static void on_uint64(void *context, uint64_t number) {
    ((head *)context)->value = (hs_cbor_value){.kind = HS_CBOR_NUMBER, .number = number};
}

static void on_uint32(void *context, uint32_t number) {
    on_uint64(context, number);
}

static void on_uint16(void *context, uint16_t number) {
    on_uint64(context, number);
}

static void on_uint8(void *context, uint8_t number) {
    on_uint64(context, number);
}

static void on_flag(void *context, bool flag) {
    ((head *)context)->value = (hs_cbor_value){.kind = HS_CBOR_FLAG, .number = flag};
}

static void on_string(void *context, cbor_data bytes, size_t length) {
    ((head *)context)->value = (hs_cbor_value){.kind = HS_CBOR_STRING, .content = {bytes, length}};
}

// The counts are capped so that sums of them cannot wrap. No item is that long.
static void on_array(void *context, size_t length) {
    *(head *)context = (head){{.kind = HS_CBOR_ARRAY}, hs_min(length, UINT32_MAX), false};
}

static void on_map(void *context, size_t length) {
    *(head *)context = (head){{.kind = HS_CBOR_MAP}, 2 * hs_min(length, UINT32_MAX), false};
}

static void on_tag(void *context, uint64_t tag) {
    (void)tag;
    ((head *)context)->nested_values = 1;
}

static void on_indefinite(void *context) {
    ((head *)context)->is_indefinite = true;
}

static const struct cbor_callbacks CALLBACKS = {
    .uint8 = on_uint8,
    .uint16 = on_uint16,
    .uint32 = on_uint32,
    .uint64 = on_uint64,
    .boolean = on_flag,
    .string = on_string,
    .byte_string = on_string,
    .array_start = on_array,
    .map_start = on_map,
    .tag = on_tag,
    .byte_string_start = on_indefinite,
    .string_start = on_indefinite,
    .indef_array_start = on_indefinite,
    .indef_map_start = on_indefinite,
    .indef_break = on_indefinite,
    .negint8 = cbor_null_negint8_callback,
    .negint16 = cbor_null_negint16_callback,
    .negint32 = cbor_null_negint32_callback,
    .negint64 = cbor_null_negint64_callback,
    .float2 = cbor_null_float2_callback,
    .float4 = cbor_null_float4_callback,
    .float8 = cbor_null_float8_callback,
    .null = cbor_null_null_callback,
    .undefined = cbor_null_undefined_callback,
};

static hs_cbor_state decode_head(hs_bytes bytes, size_t *offset, head *found) {
    *found = (head){.value.kind = HS_CBOR_OTHER};
    if (*offset == bytes.length)
        return HS_CBOR_PARTIAL;
    struct cbor_decoder_result result =
        cbor_stream_decode(bytes.bytes + *offset, bytes.length - *offset, &CALLBACKS, found);
    if (result.status == CBOR_DECODER_NEDATA)
        return HS_CBOR_PARTIAL;
    if (result.status != CBOR_DECODER_FINISHED || found->is_indefinite)
        return HS_CBOR_MALFORMED;
    *offset += result.read;
    return HS_CBOR_WHOLE;
}

hs_cbor_state hs_cbor_measure(hs_cbor_scan *scan, hs_bytes bytes) {
    while (scan->missing_values) {
        head found;
        hs_cbor_state state = decode_head(bytes, &scan->length, &found);
        if (state != HS_CBOR_WHOLE)
            return state;
        scan->missing_values = scan->missing_values - 1 + found.nested_values;
    }
    return HS_CBOR_WHOLE;
}

hs_cbor_value hs_cbor_next(hs_cursor *cursor) {
    hs_bytes bytes = {cursor->next, hs_cursor_left(cursor)};
    size_t head_bytes = 0;
    head found;
    if (decode_head(bytes, &head_bytes, &found) != HS_CBOR_WHOLE)
        return (hs_cbor_value){0};
    hs_cbor_scan scan = {head_bytes, found.nested_values};
    hs_cbor_measure(&scan, bytes);
    if (found.nested_values)
        found.value.content = (hs_bytes){bytes.bytes + head_bytes, scan.length - head_bytes};
    hs_cursor_take(cursor, scan.length);
    return found.value;
}

bool hs_cbor_is_text(hs_cbor_value value, const char *text) {
    return value.kind == HS_CBOR_STRING && value.content.length == strlen(text) &&
           memcmp(value.content.bytes, text, value.content.length) == 0;
}

static hs_cursor remember_members(hs_cbor_map *map) {
    hs_cursor rest = hs_cursor_over(map->value.content);
    hs_cursor_take(&rest, map->remembered_bytes);
    for (; map->member_count < HS_LENGTH(map->members) && hs_cursor_left(&rest);
         map->member_count++) {
        map->members[map->member_count].key = hs_cbor_next(&rest);
        map->members[map->member_count].value = hs_cbor_next(&rest);
    }
    map->remembered_bytes = map->value.content.length - hs_cursor_left(&rest);
    return rest;
}

hs_cbor_value hs_cbor_member(hs_cbor_map *map, const char *key, hs_cbor_kind kind) {
    if (map->value.kind != HS_CBOR_MAP)
        return (hs_cbor_value){0};
    hs_cursor rest = remember_members(map);
    for (size_t i = 0; i < map->member_count || hs_cursor_left(&rest); i++) {
        bool is_remembered = i < map->member_count;
        bool is_wanted =
            hs_cbor_is_text(is_remembered ? map->members[i].key : hs_cbor_next(&rest), key);
        hs_cbor_value value = is_remembered ? map->members[i].value : hs_cbor_next(&rest);
        if (is_wanted && value.kind == kind)
            return value;
        if (is_wanted)
            map->wrong_key = key;
    }
    return (hs_cbor_value){0};
}

uint32_t hs_cbor_small_number(hs_cbor_map *map, const char *key) {
    uint64_t number = hs_cbor_member(map, key, HS_CBOR_NUMBER).number;
    if (number < UINT32_MAX)
        return (uint32_t)number;
    map->wrong_key = key;
    return 0;
}

bool hs_cbor_flag(hs_cbor_map *map, const char *key) {
    return hs_cbor_member(map, key, HS_CBOR_FLAG).number;
}

bool hs_cbor_map_check(const hs_cbor_map *map, hs_error *error) {
    if (map->value.kind != HS_CBOR_MAP)
        return hs_fail(error, "a map was expected");
    return !map->wrong_key || hs_fail(error, "\"%s\" has an impossible value", map->wrong_key);
}
