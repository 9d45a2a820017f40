#include "traces/csv/definitions.h"

#include <string.h>
#include <strings.h>

#include "sim/base/arithmetic.h"
#include "sim/base/units.h"
#include "traces/csv/cells.h"
#include "traces/stored.h"

static bool parse_small(const char *text, uint32_t *value, hs_error *error) {
    uint64_t wide;
    if (!hs_parse_count(text, &wide, error))
        return false;
    *value = (uint32_t)wide;
    return wide < UINT32_MAX || hs_fail(error, "the number %s is too large", text);
}

bool hs_csv_define_origin(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error) {
    hs_origin *origin = &known->stream->origin;
    const char *key = row->cells[HS_CSV_ID], *value = row->cells[HS_CSV_VALUE];
    if (strcasecmp(key, "basis") == 0)
        return hs_csv_parse_word(value, hs_basis_names, HS_BASIS_COUNT, &origin->basis, error);
    if (strcasecmp(key, "runtime") == 0)
        return hs_csv_parse_word(value, hs_runtime_names, HS_RUNTIME_COUNT, &origin->runtime,
                                 error);
    if (strcasecmp(key, "runtime_version") == 0)
        return parse_small(value, &origin->version, error);
    if (strcasecmp(key, "region_bytes") == 0)
        return parse_small(value, &origin->region_bytes, error);
    if (strcasecmp(key, "lacks_archive") == 0)
        return hs_csv_parse_flag(value, &origin->lacks_archive, error);
    if (strcasecmp(key, "deaths_at_checkpoints") == 0)
        return hs_csv_parse_flag(value, &origin->deaths_at_checkpoints, error);
    if (strcasecmp(key, "field_rule") == 0)
        return parse_small(value, &origin->layout.field_rule, error);
    if (strcasecmp(key, "external_is_native") == 0)
        return hs_csv_parse_flag(value, &origin->layout.external_is_native, error);
    for (size_t i = 0; i < HS_LENGTH(HS_LAYOUT_SIZES); i++)
        if (strcasecmp(key, HS_LAYOUT_SIZES[i].key) == 0)
            return parse_small(value, hs_layout_size(&origin->layout, i), error);
    return hs_fail(error, "an origin has no '%.100s'; for free text use a property row", key);
}

static uint32_t defined(const hs_csv_ids *ids, const char *what, const char *id, hs_error *error) {
    uint64_t index = hs_csv_ids_get(ids, id);
    if (index != HS_ABSENT)
        return (uint32_t)index;
    hs_fail(error, "no earlier %s row has the id '%.100s'", what, id);
    return HS_NONE;
}

static bool parse_fields(char *counts, uint32_t fields[HS_WIDTH_COUNT], hs_error *error) {
    size_t width = 0;
    for (; counts && width < HS_WIDTH_COUNT; width++)
        if (!parse_small(strsep(&counts, "/"), &fields[width], error))
            return false;
    return (!counts && width == HS_WIDTH_COUNT) ||
           hs_fail(error, "fields= takes five counts, of references and of 8-, 4-, 2- and 1-byte "
                          "fields, such as 1/0/1/0/2");
}

static bool apply_trait(const hs_csv_definitions *known, char *trait, hs_type *type,
                        hs_error *error) {
    enum { SUPER, FIELDS, ELEMENT, INSTANCE, OPAQUE, EXTERNAL };
    static const char *const TRAITS[] = {"super",    "fields", "element",
                                         "instance", "opaque", "external"};
    unsigned which;
    if (!hs_csv_parse_word(strsep(&trait, "="), TRAITS, HS_LENGTH(TRAITS), &which, error))
        return false;
    if ((which <= ELEMENT) != (trait != NULL))
        return hs_fail(error, "'%s' takes %s value", TRAITS[which], trait ? "no" : "a");
    switch (which) {
    case SUPER:
        type->superclass = defined(&known->types_by_id, "type", trait, error);
        return type->superclass != HS_NONE;
    case FIELDS:
        return parse_fields(trait, type->fields, error);
    case ELEMENT:
        type->is_array = true;
        return hs_csv_parse_word(trait, HS_CSV_WIDTH_NAMES, HS_WIDTH_COUNT, &type->element, error);
    case INSTANCE:
        type->is_array = false;
        return true;
    default:
        *(which == OPAQUE ? &type->is_opaque : &type->is_external) = true;
        return true;
    }
}

static bool enter(hs_csv_ids *by_id, const char *id, hs_csv_ids *by_name, const char *name,
                  uint32_t index, hs_error *error) {
    if (index == HS_NONE)
        return false;
    if (hs_csv_ids_get(by_name, name) == HS_ABSENT)
        hs_csv_ids_add(by_name, name, index);
    return !*id || hs_csv_ids_add(by_id, id, index) ||
           hs_fail(error, "the id '%.100s' is defined twice", id);
}

bool hs_csv_define_type(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error) {
    if (!*row->cells[HS_CSV_TYPE])
        return hs_fail(error, "a type row needs a name in the column 'type'");
    hs_type type = hs_type_named(hs_csv_name(row->cells[HS_CSV_TYPE]));
    type.is_opaque = false;
    for (char *traits = row->cells[HS_CSV_VALUE], *trait; (trait = strsep(&traits, " "));)
        if (*trait && !apply_trait(known, trait, &type, error))
            return false;
    return enter(&known->types_by_id, row->cells[HS_CSV_ID], &known->types_by_name, type.name,
                 hs_catalog_add_type(&known->stream->catalog, &type, error), error);
}

bool hs_csv_define_thread(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error) {
    const char *name = hs_csv_name(row->cells[HS_CSV_THREAD]);
    return enter(&known->threads_by_id, row->cells[HS_CSV_ID], &known->threads_by_name, name,
                 hs_catalog_add_thread(&known->stream->catalog, name, error), error);
}

uint32_t hs_csv_thread_of(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error) {
    if (*row->cells[HS_CSV_THREAD_ID])
        return defined(&known->threads_by_id, "thread", row->cells[HS_CSV_THREAD_ID], error);
    const char *name = hs_csv_name(row->cells[HS_CSV_THREAD]);
    uint64_t thread = hs_csv_ids_get(&known->threads_by_name, name);
    if (thread == HS_ABSENT) {
        thread = hs_catalog_add_thread(&known->stream->catalog, name, error);
        hs_csv_ids_add(&known->threads_by_name, name, thread);
    }
    return (uint32_t)thread;
}

// The type of a name that no row defines.
static uint32_t implied_type(hs_csv_definitions *known, const char *name, bool is_opaque,
                             bool is_external, hs_error *error) {
    hs_csv_ids *types = &known->implied_types[is_opaque][is_external];
    uint64_t index = hs_csv_ids_get(types, name);
    if (index == HS_ABSENT) {
        hs_type type = hs_type_named(name);
        type.is_opaque |= is_opaque;
        type.is_external = is_external;
        index = hs_catalog_add_type(&known->stream->catalog, &type, error);
        hs_csv_ids_add(types, name, index);
    }
    return (uint32_t)index;
}

static uint32_t type_of(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error) {
    char *const *cells = row->cells;
    bool has_size = *cells[HS_CSV_SIZE], is_external;
    if (!hs_csv_parse_flag(cells[HS_CSV_EXTERNAL], &is_external, error)) {
        hs_fail_within(error, "external");
        return HS_NONE;
    }
    if (*cells[HS_CSV_TYPE_ID])
        return defined(&known->types_by_id, "type", cells[HS_CSV_TYPE_ID], error);
    const char *name = *cells[HS_CSV_TYPE] ? hs_csv_name(cells[HS_CSV_TYPE]) : "byte[]";
    uint64_t index = hs_csv_ids_get(&known->types_by_name, name);
    if (index != HS_ABSENT) {
        const hs_type *type = &known->stream->catalog.types.items[index];
        bool lacks_length = type->is_array && !type->is_opaque && !*cells[HS_CSV_LENGTH];
        if (!lacks_length && (type->is_external || !is_external))
            return (uint32_t)index;
    }
    return implied_type(known, name, has_size, is_external, error);
}

static bool find_size(hs_csv_definitions *known, hs_csv_rows *row, hs_shape *shape,
                      hs_error *error) {
    const char *size = row->cells[HS_CSV_SIZE], *length = row->cells[HS_CSV_LENGTH];
    const hs_catalog *catalog = &known->stream->catalog;
    const hs_type *type = &catalog->types.items[shape->type];
    if (*length && !hs_csv_parse_count(length, row->separator, &shape->length, error))
        return hs_fail_within(error, "length");
    if (*size)
        return hs_csv_parse_size(size, row->separator, &shape->bytes, error);
    if (type->is_opaque || (type->is_array && !*length))
        return hs_fail(error, "the allocation has no size: give its bytes in the column 'size', "
                              "or an array type such as byte[] with its 'length'");
    known->sizer.layout = known->sizer.recorded = known->stream->origin.layout;
    shape->bytes = hs_sizer_computed_bytes(&known->sizer, catalog, shape->type,
                                           hs_min(shape->length, HS_MAX_OBJECT_BYTES));
    return true;
}

uint32_t hs_csv_shape_of(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error) {
    hs_catalog *catalog = &known->stream->catalog;
    hs_shape shape = {.type = type_of(known, row, error), .site = HS_NONE};
    if (shape.type == HS_NONE || !find_size(known, row, &shape, error))
        return HS_NONE;
    char *site = row->cells[HS_CSV_SITE];
    if (*site && (shape.site = hs_catalog_site(catalog, hs_csv_name(site), error)) == HS_NONE)
        return HS_NONE;
    return hs_catalog_shape(catalog, shape, error);
}

void hs_csv_definitions_free(hs_csv_definitions *known) {
    hs_csv_ids_free(&known->types_by_id);
    hs_csv_ids_free(&known->threads_by_id);
    hs_csv_ids_free(&known->types_by_name);
    hs_csv_ids_free(&known->threads_by_name);
    for (size_t i = 0; i < 4; i++)
        hs_csv_ids_free(&known->implied_types[i / 2][i % 2]);
    hs_sizer_free(&known->sizer);
}
