#include "sim/layout.h"

#include "sim/base/arithmetic.h"

enum { WIDE_BYTES = 8, MAX_LAYOUT_BYTES = 256 };

const hs_layout hs_default_layout = {
    .header_bytes = 12,
    .reference_bytes = 4,
    .array_base_bytes = 16,
    .wide_array_base_bytes = 16,
    .alignment_bytes = 8,
    .narrowest_field_bytes = 1,
    .field_rule = HS_FIELDS_PACKED,
};

bool hs_layout_equal(const hs_layout *a, const hs_layout *b) {
    return a->header_bytes == b->header_bytes && a->reference_bytes == b->reference_bytes &&
           a->array_base_bytes == b->array_base_bytes &&
           a->wide_array_base_bytes == b->wide_array_base_bytes &&
           a->alignment_bytes == b->alignment_bytes &&
           a->narrowest_field_bytes == b->narrowest_field_bytes && a->field_rule == b->field_rule &&
           a->external_is_native == b->external_is_native;
}

bool hs_layout_check(const hs_layout *layout, hs_error *error) {
    if (hs_layout_equal(layout, &(hs_layout){0}))
        return true;
    const uint32_t sizes[] = {layout->header_bytes,     layout->reference_bytes,
                              layout->array_base_bytes, layout->wide_array_base_bytes,
                              layout->alignment_bytes,  layout->narrowest_field_bytes};
    for (size_t i = 0; i < HS_LENGTH(sizes); i++)
        if (sizes[i] == 0 || sizes[i] > MAX_LAYOUT_BYTES)
            return hs_fail(error, "a size in the object layout is outside 1 to %d bytes",
                           MAX_LAYOUT_BYTES);
    return layout->field_rule < HS_FIELD_RULE_COUNT ||
           hs_fail(error, "the object layout has an unknown field rule");
}

static uint64_t width_bytes(const hs_layout *layout, hs_width width) {
    return width == HS_WIDTH_REFERENCE ? layout->reference_bytes
                                       : (uint64_t)WIDE_BYTES >> (width - HS_WIDTH_8);
}

uint64_t hs_layout_array_bytes(const hs_layout *layout, hs_width element, uint64_t length) {
    uint64_t each = width_bytes(layout, element);
    uint64_t base = each == WIDE_BYTES ? layout->wide_array_base_bytes : layout->array_base_bytes;
    return hs_round_up(base + length * each, layout->alignment_bytes);
}

// Places primitive fields widest first. Narrow ones go into the gap that aligning the widest opens.
static uint64_t primitives_end(const hs_layout *layout, uint64_t start_bytes,
                               const uint32_t fields[HS_WIDTH_COUNT]) {
    uint64_t end = start_bytes, gap = 0;
    for (hs_width width = HS_WIDTH_8; width < HS_WIDTH_COUNT; width++) {
        uint64_t each = hs_max(width_bytes(layout, width), layout->narrowest_field_bytes);
        uint64_t in_gap = hs_min(fields[width], gap / each);
        gap -= in_gap * each;
        if (fields[width] > in_gap) {
            gap += hs_round_up(end, each) - end;
            end = hs_round_up(end, each) + (fields[width] - in_gap) * each;
        }
    }
    return end;
}

static uint64_t references_end(const hs_layout *layout, uint64_t start_bytes, uint64_t count) {
    return hs_round_up(start_bytes, layout->reference_bytes) + count * layout->reference_bytes;
}

uint64_t hs_layout_fields_end(const hs_layout *layout, uint64_t start_bytes,
                              const uint32_t fields[HS_WIDTH_COUNT]) {
    uint64_t references = fields[HS_WIDTH_REFERENCE];
    if (layout->field_rule == HS_FIELDS_REFERENCES_FIRST) {
        if (references)
            start_bytes = references_end(layout, start_bytes, references);
        return primitives_end(layout, start_bytes, fields);
    }
    if (layout->field_rule == HS_FIELDS_PADDED) {
        // With no narrow field to fill the gap before a long, a narrow reference does.
        bool no_narrow = !fields[HS_WIDTH_4] && !fields[HS_WIDTH_2] && !fields[HS_WIDTH_1];
        if (no_narrow && references && start_bytes % WIDE_BYTES) {
            start_bytes = references_end(layout, start_bytes, 1);
            references--;
        }
        return references_end(layout, primitives_end(layout, start_bytes, fields), references);
    }
    for (hs_width width = 0; width < HS_WIDTH_COUNT; width++)
        start_bytes += fields[width] * width_bytes(layout, width);
    return start_bytes;
}

static const hs_layout *or_default(const hs_layout *layout) {
    return layout->header_bytes ? layout : &hs_default_layout;
}

// A superclass always comes before its subclasses, so one pass in order sizes a hierarchy.
static void catch_up(hs_sizer *sizer, const hs_catalog *catalog) {
    const hs_layout *own = or_default(&sizer->layout), *recorded = or_default(&sizer->recorded);
    for (size_t i = sizer->fields_ends.count; i < catalog->types.count; i++) {
        const hs_type *type = &catalog->types.items[i];
        bool is_root = type->superclass == HS_NONE;
        uint64_t start = is_root ? own->header_bytes : sizer->fields_ends.items[type->superclass];
        hs_array_push(&sizer->fields_ends, hs_layout_fields_end(own, start, type->fields));
        start =
            is_root ? recorded->header_bytes : sizer->recorded_fields_ends.items[type->superclass];
        hs_array_push(&sizer->recorded_fields_ends,
                      hs_layout_fields_end(recorded, start, type->fields));
    }
}

static uint64_t ruled_bytes(const hs_layout *layout, const hs_type *type, uint64_t fields_end,
                            uint64_t length) {
    return type->is_array ? hs_layout_array_bytes(layout, type->element, length)
                          : hs_round_up(fields_end, layout->alignment_bytes);
}

uint64_t hs_sizer_computed_bytes(hs_sizer *sizer, const hs_catalog *catalog, uint32_t type,
                                 uint64_t length) {
    catch_up(sizer, catalog);
    return ruled_bytes(or_default(&sizer->layout), &catalog->types.items[type],
                       sizer->fields_ends.items[type], length);
}

uint64_t hs_sizer_bytes(hs_sizer *sizer, const hs_catalog *catalog, const hs_shape *shape) {
    const hs_layout *layout = &sizer->layout, *recorded = or_default(&sizer->recorded);
    const hs_type *type = &catalog->types.items[shape->type];
    if (!layout->header_bytes)
        return shape->bytes;
    if (type->is_external && layout->external_is_native)
        return hs_layout_array_bytes(layout, HS_WIDTH_1, 0);
    if (type->is_opaque || hs_layout_equal(layout, recorded))
        return hs_round_up(shape->bytes, layout->alignment_bytes);
    uint64_t computed = hs_sizer_computed_bytes(sizer, catalog, shape->type, shape->length);
    uint64_t explained =
        ruled_bytes(recorded, type, sizer->recorded_fields_ends.items[shape->type], shape->length);
    return hs_round_up(computed + hs_minus(shape->bytes, explained), layout->alignment_bytes);
}

void hs_sizer_free(hs_sizer *sizer) {
    hs_array_free(&sizer->fields_ends);
    hs_array_free(&sizer->recorded_fields_ends);
}
