// The census's block in bytes, under one layout. Models with the same layout share a view.
#pragma once

#include "sim/analysis/forecast.h"
#include "sim/analysis/unseen_peak.h"
#include "sim/engine/census.h"

// Copied from the catalog, which the source may be growing while the models run.
typedef struct {
    uint32_t type, site, traits;
} hs_shape_facts;

// Set the sizer's layouts and zero the rest.
typedef struct {
    hs_sizer sizer;
    HS_ARRAY(uint64_t) bytes_by_shape;
    HS_ARRAY(hs_shape_facts) facts_by_shape;
    bool has_external;

    // Running totals since the stream began, before each birth or death of the block and after the
    // last. Live bytes anywhere are one subtraction.
    HS_ARRAY(uint64_t) born_bytes, dead_bytes, peak_live_bytes;
    uint64_t soft_bytes, peak_held_bytes; // At the block's end. Held is strongly or softly.
    HS_ARRAY(uint32_t) loners;            // Births that may not be in a span, then the block's end.

    // For each page of the census, the strongly reachable bytes of each group at the block's end.
    // A collection mostly asks for just that, and so need not add up single objects.
    HS_ARRAY(uint64_t *) group_bytes;
    HS_ARRAY(uint64_t) changed_pages; // In this block, so the census may release them next.

    HS_ARRAY(hs_level) levels;       // Live bytes at clock events, thinned evenly.
    uint64_t clock_count, thinnings; // Each thinning halves the share of clock events kept.
    HS_ARRAY(hs_checkpoint) checkpoints;
} hs_view;

// After each hs_census_admit, first the one and then the other. Only the first reads the catalog.
void hs_view_size_shapes(hs_view *view, const hs_catalog *catalog);
bool hs_view_update(hs_view *view, const hs_census *census, hs_error *error);
void hs_view_free(hs_view *view);

// Of members of a group that are alive at some point of the block.
uint64_t hs_view_bytes(const hs_view *view, const hs_census *census, uint64_t group,
                       uint64_t members);
// The same, but quicker for most of those that are alive after so many of the block's deaths.
uint64_t hs_view_live_bytes(const hs_view *view, const hs_census *census, uint64_t group,
                            uint64_t members, size_t deaths_passed);
