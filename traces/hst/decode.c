#include "traces/hst/decode.h"

#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "traces/hst/schema.h"
#include "traces/stored.h"

// `count` if it is none of them.
static unsigned index_of_name(hs_cbor_value value, const char *const *names, unsigned count) {
    unsigned index = 0;
    while (index < count && !hs_cbor_is_text(value, names[index]))
        index++;
    return index;
}

static bool decode_layout(hs_cbor_map map, hs_layout *layout, hs_error *error) {
    for (size_t i = 0; i < HS_LENGTH(HS_LAYOUT_SIZES); i++)
        *hs_layout_size(layout, i) = hs_cbor_small_number(&map, HS_LAYOUT_SIZES[i].key);
    layout->field_rule = hs_cbor_small_number(&map, "field_rule");
    layout->external_is_native = hs_cbor_flag(&map, "external_is_native");
    return hs_cbor_map_check(&map, error) && hs_layout_check(layout, error);
}

bool hs_hst_decode_origin(hs_cbor_map *header, hs_origin *origin, hs_error *error) {
    origin->basis = index_of_name(hs_cbor_member(header, "basis", HS_CBOR_STRING), hs_basis_names,
                                  HS_BASIS_COUNT);
    if (origin->basis == HS_BASIS_COUNT) {
        origin->basis = HS_BASIS_RECORDED;
        return hs_fail(error, "the header names no known basis");
    }
    origin->runtime = index_of_name(hs_cbor_member(header, "runtime", HS_CBOR_STRING),
                                    hs_runtime_names, HS_RUNTIME_COUNT);
    if (origin->runtime == HS_RUNTIME_COUNT)
        origin->runtime = HS_RUNTIME_UNKNOWN;
    origin->version = hs_cbor_small_number(header, "runtime_version");
    origin->region_bytes = hs_cbor_small_number(header, "region_bytes");
    origin->lacks_archive = hs_cbor_flag(header, "lacks_archive");
    origin->deaths_at_checkpoints = hs_cbor_flag(header, "deaths_at_checkpoints");
    hs_cbor_value layout = hs_cbor_member(header, "layout", HS_CBOR_MAP);
    return !layout.kind || decode_layout((hs_cbor_map){.value = layout}, &origin->layout, error);
}

// The caller frees it. NULL on failure.
static char *copy_text(hs_cbor_value value, hs_error *error) {
    if (value.kind == HS_CBOR_STRING && !memchr(value.content.bytes, 0, value.content.length))
        return hs_copy_substring((const char *)value.content.bytes, value.content.length);
    hs_fail(error, "a name or a note is not text");
    return NULL;
}

static bool add_type(hs_cbor_value entry, hs_stream *stream, hs_error *error) {
    hs_cbor_map map = {.value = entry};
    bool has_superclass = hs_cbor_member(&map, "superclass", HS_CBOR_NUMBER).kind;
    hs_type type = {
        .is_array = hs_cbor_member(&map, "element", HS_CBOR_NUMBER).kind,
        .is_opaque = hs_cbor_flag(&map, "opaque"),
        .is_external = hs_cbor_flag(&map, "external"),
        .element = hs_cbor_small_number(&map, "element"),
        .superclass = has_superclass ? hs_cbor_small_number(&map, "superclass") : HS_NONE,
    };
    hs_cursor fields = hs_cursor_over(hs_cbor_member(&map, "fields", HS_CBOR_ARRAY).content);
    for (size_t width = 0; width < HS_WIDTH_COUNT; width++) {
        hs_cbor_value count = hs_cbor_next(&fields);
        if (count.kind && count.kind != HS_CBOR_NUMBER)
            map.wrong_key = "fields";
        type.fields[width] = (uint32_t)hs_min(count.number, UINT32_MAX);
    }
    char *name = copy_text(hs_cbor_member(&map, "name", HS_CBOR_STRING), error);
    type.name = name;
    bool is_added = name && hs_cbor_map_check(&map, error) &&
                    hs_catalog_add_type(&stream->catalog, &type, error) != HS_NONE;
    free(name);
    return is_added;
}

// Sites and shapes are numbered by their place in the file, so one that came twice would shift all
// that follow.
static bool is_new(uint32_t index, size_t count_before, hs_error *error) {
    return index != HS_NONE &&
           (index == count_before || hs_fail(error, "a site or a shape is defined twice"));
}

static bool add_site(hs_cbor_value entry, hs_stream *stream, hs_error *error) {
    size_t count = stream->catalog.sites.names.count;
    char *name = copy_text(entry, error);
    bool is_added = name && is_new(hs_catalog_site(&stream->catalog, name, error), count, error);
    free(name);
    return is_added;
}

static bool add_thread(hs_cbor_value entry, hs_stream *stream, hs_error *error) {
    char *name = copy_text(entry, error);
    bool is_added = name && hs_catalog_add_thread(&stream->catalog, name, error) != HS_NONE;
    free(name);
    return is_added;
}

static bool add_property(hs_cbor_value entry, hs_stream *stream, hs_error *error) {
    hs_cursor pair = hs_cursor_over(entry.kind == HS_CBOR_ARRAY ? entry.content : (hs_bytes){0});
    char *name = copy_text(hs_cbor_next(&pair), error);
    char *value = copy_text(hs_cbor_next(&pair), error);
    bool is_added = name && value;
    if (is_added)
        hs_stream_set_property(stream, name, value);
    free(name);
    free(value);
    return is_added && hs_properties_check(stream, error);
}

static bool add_note(hs_cbor_value entry, hs_notes *notes, hs_error *error) {
    char *note = copy_text(entry, error);
    if (!note)
        return false;
    hs_notes_add(notes, "%s", note);
    free(note);
    return true;
}

static bool add_assumption(hs_cbor_value entry, hs_stream *stream, hs_error *error) {
    return add_note(entry, &stream->assumptions, error);
}

static bool add_warning(hs_cbor_value entry, hs_stream *stream, hs_error *error) {
    return add_note(entry, &stream->warnings, error);
}

// Too large a number stays too large, for the checks that follow.
static inline uint32_t next_index(hs_cursor *column) {
    return (uint32_t)hs_min(hs_cursor_varint(column), HS_MAX_CATALOG_ENTRIES + 1);
}

static bool add_shapes(hs_cursor column, hs_catalog *catalog, hs_error *error) {
    while (hs_cursor_left(&column)) {
        hs_shape shape;
        shape.type = next_index(&column);
        shape.site = next_index(&column) - 1;
        shape.length = hs_cursor_varint(&column);
        shape.bytes = hs_cursor_varint(&column);
        if (column.overrun)
            return hs_fail(error, "a shape is incomplete");
        size_t count = catalog->shapes.count;
        if (!is_new(hs_catalog_shape(catalog, shape, error), count, error))
            return false;
    }
    return true;
}

static bool set_figures(hs_cbor_map map, hs_figures *figures, hs_error *error) {
    for (size_t i = 0; i < HS_LENGTH(HS_FIGURES); i++) {
        hs_cbor_value value = hs_cbor_member(&map, HS_FIGURES[i].key, HS_CBOR_NUMBER);
        if (value.kind)
            *hs_figure(figures, i) = value.number;
    }
    return !map.value.kind || hs_cbor_map_check(&map, error);
}

bool hs_hst_decode_additions(hs_cbor_map *item, hs_stream *stream, hs_error *error) {
    static const struct {
        const char *key;
        bool (*add)(hs_cbor_value entry, hs_stream *stream, hs_error *error);
    } LISTS[] = {
        {"types", add_type},
        {"sites", add_site},
        {"threads", add_thread},
        {"properties", add_property},
        {"assumptions", add_assumption},
        {"warnings", add_warning},
    };
    for (size_t i = 0; i < HS_LENGTH(LISTS); i++) {
        hs_cursor list = hs_cursor_over(hs_cbor_member(item, LISTS[i].key, HS_CBOR_ARRAY).content);
        while (hs_cursor_left(&list))
            if (!LISTS[i].add(hs_cbor_next(&list), stream, error))
                return false;
    }
    hs_cbor_map figures = {.value = hs_cbor_member(item, "figures", HS_CBOR_MAP)};
    return set_figures(figures, &stream->figures, error) &&
           add_shapes(hs_cursor_over(hs_cbor_member(item, "shapes", HS_CBOR_STRING).content),
                      &stream->catalog, error);
}

// Called with a constant width, and in runs of a constant length, it compiles to vector code.
static inline void widen(uint32_t *restrict to, const uint8_t *restrict from, size_t count,
                         size_t width) {
    for (size_t i = 0; i < count; i++) {
        uint16_t half;
        uint32_t word;
        if (width == 1)
            to[i] = from[i];
        else if (width == 2)
            to[i] = le16toh(*(uint16_t *)memcpy(&half, from + 2 * i, 2));
        else
            to[i] = le32toh(*(uint32_t *)memcpy(&word, from + 4 * i, 4));
    }
}

static bool decode_births(hs_cursor *column, size_t count, hs_block *block) {
    enum { RUN = 64 };
    size_t width = count ? hs_cursor_left(column) / count : 1, done = 0;
    if (width != 1 && width != 2 && width != 4)
        return false;
    const uint8_t *from = hs_cursor_take(column, count * width);
    hs_array_reserve(&block->births, count);
    uint32_t *to = block->births.items;
    for (; width == 1 && done + RUN <= count; done += RUN)
        widen(to + done, from + done, RUN, 1);
    for (; width == 2 && done + RUN <= count; done += RUN)
        widen(to + done, from + 2 * done, RUN, 2);
    if (done < count)
        widen(to + done, from + width * done, count - done, width);
    block->births.count = count;
    return true;
}

static inline uint32_t advance(uint32_t position, hs_cursor *gaps) {
    return (uint32_t)hs_min((uint64_t)position + next_index(gaps), UINT32_MAX);
}

static void decode_deaths(hs_cursor *columns, hs_block *block) {
    size_t count = hs_cursor_left(&columns[HS_COLUMN_DEATH_FORMS]);
    const uint8_t *forms = hs_cursor_take(&columns[HS_COLUMN_DEATH_FORMS], count);
    hs_array_reserve(&block->deaths, count);
    hs_death death = {.group = block->first_object / HS_GROUP_OBJECTS};
    for (size_t i = 0; i < count; i++) {
        death.at = advance(death.at, &columns[HS_COLUMN_DEATH_GAPS]);
        death.group += hs_unzigzag(hs_cursor_varint(&columns[HS_COLUMN_DEATH_GROUPS]));
        if (forms[i] < HS_FORM_WITH_MEMBERS) {
            death.kind = HS_DEATH_OBJECTS;
            death.members = hs_bit(forms[i]);
        } else {
            death.kind = (hs_death_kind)(forms[i] - HS_FORM_WITH_MEMBERS);
            death.members = __builtin_bswap64(
                hs_cursor_number(&columns[HS_COLUMN_DEATH_MEMBERS], sizeof death.members));
        }
        block->deaths.items[i] = death;
    }
    block->deaths.count = count;
}

static bool decode_events(hs_cursor *columns, hs_block *block) {
    size_t count = hs_cursor_left(&columns[HS_COLUMN_EVENT_KINDS]);
    const uint8_t *kinds = hs_cursor_take(&columns[HS_COLUMN_EVENT_KINDS], count);
    hs_cursor *values = &columns[HS_COLUMN_EVENT_VALUES];
    hs_array_reserve(&block->events, count);
    hs_event event = {0};
    uint64_t last_values[HS_EVENT_KIND_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        if (kinds[i] >= HS_EVENT_KIND_COUNT)
            return false;
        event.kind = kinds[i];
        event.at = advance(event.at, &columns[HS_COLUMN_EVENT_GAPS]);
        event.deaths_before = advance(event.deaths_before, &columns[HS_COLUMN_EVENT_DEATH_GAPS]);
        event.value = last_values[event.kind] += hs_unzigzag(hs_cursor_varint(values));
        event.detail = event.kind == HS_EVENT_SPACE ? next_index(values) : 0;
        block->events.items[i] = event;
    }
    block->events.count = count;
    return true;
}

bool hs_hst_decode_block(hs_cbor_map *item, hs_block *block, hs_error *error) {
    hs_cursor columns[HS_COLUMN_COUNT];
    for (size_t i = 0; i < HS_COLUMN_COUNT; i++)
        columns[i] =
            hs_cursor_over(hs_cbor_member(item, HS_HST_COLUMN_KEYS[i], HS_CBOR_STRING).content);
    hs_cbor_value first_object = hs_cbor_member(item, "first_object", HS_CBOR_NUMBER);
    size_t birth_count = hs_cbor_small_number(item, "births");
    if (!hs_cbor_map_check(item, error))
        return false;
    if (first_object.kind && first_object.number != block->first_object)
        return hs_fail(error, "a block is missing or out of place");
    if (birth_count > HS_BLOCK_CAPACITY ||
        hs_cursor_left(&columns[HS_COLUMN_DEATH_FORMS]) > HS_BLOCK_CAPACITY ||
        hs_cursor_left(&columns[HS_COLUMN_EVENT_KINDS]) > HS_BLOCK_CAPACITY)
        return hs_fail(error, "a column has more than %d entries", HS_BLOCK_CAPACITY);
    if (!decode_births(&columns[HS_COLUMN_BIRTH_SHAPES], birth_count, block))
        return hs_fail(error, "\"birth_shapes\" does not fit the number of births");
    decode_deaths(columns, block);
    if (!decode_events(columns, block))
        return hs_fail(error, "an event is of an unknown kind");
    for (size_t i = 0; i < HS_COLUMN_COUNT; i++)
        if (columns[i].overrun || hs_cursor_left(&columns[i]))
            return hs_fail(error, "\"%s\" does not fit the other columns", HS_HST_COLUMN_KEYS[i]);
    return true;
}
