#include "traces/described/sizes.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/layout.h"

static hs_size_table table_of(const hs_step *step, hs_size_range range, double share_so_far) {
    hs_size_table table = {.range = range, .last_draw = (uint64_t)(share_so_far * UINT32_MAX)};
    table.grain = step->sizes_are_lengths ? 1 : hs_default_layout.alignment_bytes;
    table.size_count = hs_min((range.high - range.low) / table.grain + 1, HS_SIZES_PER_RANGE);
    if (step->sizes_are_logarithmic && table.size_count > 1)
        table.size_count = HS_SIZES_PER_RANGE;
    table.shapes = hs_alloc(table.size_count, sizeof *table.shapes);
    for (size_t i = 0; i < table.size_count; i++)
        table.shapes[i] = HS_NONE;
    return table;
}

// Steps that describe the same type share it.
static uint32_t find_or_add_type(hs_catalog *catalog, const hs_type *type, hs_error *error) {
    for (uint32_t i = 0; i < catalog->types.count; i++) {
        const hs_type *known = &catalog->types.items[i];
        if (known->is_opaque == type->is_opaque && known->is_external == type->is_external &&
            strcmp(known->name, type->name) == 0)
            return i;
    }
    return hs_catalog_add_type(catalog, type, error);
}

bool hs_sizes_start(hs_sizes *sizes, const hs_step *step, hs_catalog *catalog, hs_error *error) {
    *sizes = (hs_sizes){.step = step, .catalog = catalog};
    double all_weights = 0, weights = 0;
    for (size_t i = 0; i < step->sizes.count; i++)
        all_weights += step->sizes.items[i].weight;
    for (size_t i = 0; i < step->sizes.count; i++) {
        weights += step->sizes.items[i].weight;
        hs_array_push(&sizes->tables, table_of(step, step->sizes.items[i], weights / all_weights));
    }
    hs_type type = hs_type_named(step->type);
    type.is_opaque = !step->sizes_are_lengths;
    type.is_external = step->is_external;
    return (sizes->type = find_or_add_type(catalog, &type, error)) != HS_NONE &&
           (sizes->site = hs_catalog_site(catalog, step->name, error)) != HS_NONE;
}

static uint64_t size_at(const hs_size_table *table, uint64_t index, bool is_logarithmic) {
    uint64_t low = table->range.low, grains = (table->range.high - low) / table->grain;
    double fraction = (double)index / (double)hs_max(table->size_count - 1, 1);
    double offset = fraction * (double)grains;
    if (is_logarithmic) {
        double start = (double)hs_max(low, 1), end = (double)hs_max(table->range.high, 1);
        offset = (start * pow(end / start, fraction) - (double)low) / (double)table->grain;
    }
    return low + table->grain * hs_min((uint64_t)llround(offset), grains);
}

static uint32_t define_shape(const hs_sizes *sizes, uint64_t size, hs_error *error) {
    hs_shape shape = {.type = sizes->type, .site = sizes->site, .bytes = size};
    if (sizes->step->sizes_are_lengths) {
        hs_width element = sizes->catalog->types.items[sizes->type].element;
        shape.length = size;
        shape.bytes = hs_layout_array_bytes(&hs_default_layout, element, size);
    }
    return hs_catalog_shape(sizes->catalog, shape, error);
}

// The high half of the number picks the range, and the low half the size within it.
uint32_t hs_sizes_draw(hs_sizes *sizes, uint64_t random, hs_error *error) {
    hs_size_table *table = sizes->tables.items;
    while (table < hs_array_last(&sizes->tables) && random >> 32 > table->last_draw)
        table++;
    uint64_t index = (random & UINT32_MAX) * table->size_count >> 32;
    if (table->shapes[index] == HS_NONE)
        table->shapes[index] =
            define_shape(sizes, size_at(table, index, sizes->step->sizes_are_logarithmic), error);
    return table->shapes[index];
}

void hs_sizes_free(hs_sizes *sizes) {
    for (size_t i = 0; i < sizes->tables.count; i++)
        free(sizes->tables.items[i].shapes);
    hs_array_free(&sizes->tables);
}
