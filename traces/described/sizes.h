// Draws the shapes of a described step's objects.
#pragma once

#include "traces/described/description.h"

// A range is cut into at most this many sizes, so that the catalog does not grow with the stream.
enum { HS_SIZES_PER_RANGE = 4096 };

typedef struct {
    hs_size_range range;
    uint64_t last_draw; // A random number up to this one picks it, or a range before it.
    uint64_t grain, size_count;
    uint32_t *shapes; // HS_NONE until first drawn.
} hs_size_table;

typedef struct {
    const hs_step *step;
    hs_catalog *catalog;
    uint32_t type, site;
    HS_ARRAY(hs_size_table) tables;
} hs_sizes;

// `sizes` must be freed after a failure too.
bool hs_sizes_start(hs_sizes *sizes, const hs_step *step, hs_catalog *catalog, hs_error *error);
// The same random number always gives the same shape. HS_NONE on failure.
uint32_t hs_sizes_draw(hs_sizes *sizes, uint64_t random, hs_error *error);
void hs_sizes_free(hs_sizes *sizes);
