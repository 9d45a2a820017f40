// The heap of Serial and Parallel: a young generation, and an old one that is compacted.
//
// A collector's own state starts with this, so the functions that take `void *` serve as its
// hs_policy members.
#pragma once

#include "policies/hotspot/shared/journal.h"

typedef struct {
    hs_world *world;
    hs_jvm_settings settings;
    hs_geometry geometry;
    hs_young young;
    hs_bump_space old;
    uint64_t growth_bytes, growth_grain_bytes; // The least that old grows by, and its rounding.
    hs_average promoted;
    hs_journal journal;

    bool is_snapshot;      // The stream is a dump: its objects come in no order of birth.
    bool loads_archive;    // The objects that a recording starts with go straight to old.
    hs_residence previous; // Where the last adopted object ended.
} hs_generations;

// Set the settings, the geometry and the growth first.
bool hs_generations_start(hs_generations *heap, const hs_config *config, hs_world *world,
                          hs_log_names names, hs_error *error);
void hs_generations_destroy(void *heap);

// With what it can still grow by.
static inline uint64_t hs_old_room(const hs_generations *heap) {
    return heap->geometry.old.largest_bytes - heap->old.top_bytes;
}

// These expand old where they must.
void hs_old_make_room(hs_generations *heap, uint64_t bytes);
bool hs_old_allocate(hs_generations *heap, const hs_request *request, uint64_t *offset_bytes);
hs_destination hs_old_destination(hs_generations *heap);

// For a full collection: marks both generations. Returns the work, short of sliding old.
hs_work hs_generations_mark(hs_generations *heap, hs_soft_rule rule);

void hs_generations_begin(hs_generations *heap);
// Returns the estimated pause.
double hs_generations_end(hs_generations *heap, hs_collection_kind kind, const char *cause,
                          hs_work work);

// Whether objects go through hs_generations_settle. A recording gives those that the JVM starts
// with at time 0.
static inline bool hs_generations_is_loading(const hs_generations *heap) {
    return heap->is_snapshot || (heap->loads_archive && hs_seconds(heap->world) == 0);
}

// Places an object of a dump with no collection, wherever the dump's objects can be made to fit.
bool hs_generations_settle(hs_generations *heap, const hs_request *request, uint64_t *offset_bytes);
uint64_t hs_generations_settle_span(hs_generations *heap, const hs_span *span);
// The hole before an object of a dump. Moves `previous` to the end of that object.
uint64_t hs_residence_hole(hs_residence *previous, const hs_residence *residence, uint64_t bytes);
bool hs_generations_adopt(void *heap, const hs_request *request, const hs_residence *residence);

// `usable_bytes` leaves out from-space, which is the caller's to add.
void hs_generations_measure(const hs_generations *heap, uint64_t eden_limit_bytes, hs_usage *usage);
void hs_generations_walk(const void *heap, hs_extent_visitor visitor);
void hs_generations_log(const void *heap, const hs_collection *collection, hs_text *log);

#define HS_GENERATIONS_MEMBERS                                                                     \
    .layout = hs_jvm_usual_layout, .destroy = hs_generations_destroy,                              \
    .adopt = hs_generations_adopt, .walk = hs_generations_walk,                                    \
    .log_collection = hs_generations_log

// After the last compaction, what is free is split only between the generations.
void hs_explain_generation_split(const hs_young *young, uint64_t old_bytes, uint64_t old_free_bytes,
                                 uint64_t request_bytes, hs_obstacle *obstacle);
void hs_generations_explain(const void *heap, const hs_request *request, hs_obstacle *obstacle);
