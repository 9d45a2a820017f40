// ART's RosAlloc, the "runs of slots" allocator. A small object takes a slot in a run of pages that
// holds one size bracket only; a larger one takes whole pages. Nothing moves.
#pragma once

#include "policies/allocators/first_fit.h"
#include "policies/allocators/ledger.h"

typedef enum {
    HS_ROSALLOC_ANDROID_5_0,
    HS_ROSALLOC_ANDROID_5_1, // And 6.
    HS_ROSALLOC_ANDROID_7,   // And later.
} hs_rosalloc_geometry;

enum {
    HS_ROSALLOC_PAGE_BYTES = 4096,
    HS_ROSALLOC_LARGEST_SLOT_BYTES = 2048, // kLargeSizeThreshold
    HS_ROSALLOC_MAX_BRACKETS = 42,
    HS_ROSALLOC_MAX_LOCAL_BRACKETS = 16,
};

// As a thread: use the shared runs for every bracket, as a compaction does.
#define HS_ROSALLOC_NO_THREAD UINT32_MAX

typedef struct hs_rosalloc_run hs_rosalloc_run;

typedef struct {
    uint32_t slot_bytes, slot_count, page_count;
    uint32_t header_bytes; // With padding: the offset of the first slot.
    bool is_thread_local;
    hs_rosalloc_run *shared_run;
    HS_ARRAY(uint64_t) partial_runs; // A bit for the first page of each that is not current.
    size_t first_partial_word;       // None is in an earlier word.
} hs_rosalloc_bracket;

typedef struct {
    hs_rosalloc_run *runs[HS_ROSALLOC_MAX_LOCAL_BRACKETS];
} hs_rosalloc_thread;

typedef struct {
    hs_rosalloc_geometry geometry;
    hs_first_fit pages;
    HS_ARRAY(hs_rosalloc_run *) runs_by_page;
    HS_ARRAY(hs_rosalloc_thread) threads;
    hs_rosalloc_bracket brackets[HS_ROSALLOC_MAX_BRACKETS];
    uint8_t bracket_by_words[HS_ROSALLOC_LARGEST_SLOT_BYTES / 8 + 1];
    uint64_t block_bytes;    // Slots and pages that hold objects.
    uint64_t header_bytes;   // Of all runs.
    uint64_t reserved_bytes; // Slots that threads can still take from their own runs.
} hs_rosalloc_space;

// For an object of at most HS_ROSALLOC_LARGEST_SLOT_BYTES, without a space.
uint32_t hs_rosalloc_slot_bytes(hs_rosalloc_geometry geometry, uint64_t bytes);
hs_rosalloc_bracket hs_rosalloc_bracket_of(hs_rosalloc_geometry geometry, uint64_t bytes);

void hs_rosalloc_start(hs_rosalloc_space *space, hs_rosalloc_geometry geometry,
                       uint64_t capacity_bytes);
void hs_rosalloc_free(hs_rosalloc_space *space);

// NULL for an object that takes whole pages.
static inline const hs_rosalloc_bracket *hs_rosalloc_bracket_for(const hs_rosalloc_space *space,
                                                                 uint64_t bytes) {
    if (bytes > HS_ROSALLOC_LARGEST_SLOT_BYTES)
        return NULL;
    return &space->brackets[space->bracket_by_words[(bytes + 7) / 8]];
}

// The slot or the pages that an object takes.
static inline uint64_t hs_rosalloc_block_bytes(const hs_rosalloc_space *space, uint64_t bytes) {
    const hs_rosalloc_bracket *bracket = hs_rosalloc_bracket_for(space, bytes);
    return bracket ? bracket->slot_bytes : hs_round_up(bytes, HS_ROSALLOC_PAGE_BYTES);
}

// Succeeds only if the thread's own run has a slot ready.
bool hs_rosalloc_allocate_local(hs_rosalloc_space *space, uint32_t thread, uint64_t bytes,
                                uint64_t *offset_bytes);
bool hs_rosalloc_allocate(hs_rosalloc_space *space, uint32_t thread, uint64_t bytes,
                          uint64_t *offset_bytes);
// False if no object of that size can lie there. Offsets must ascend.
bool hs_rosalloc_allocate_at(hs_rosalloc_space *space, uint64_t bytes, uint64_t offset_bytes);

// Free and BulkFree. They differ in that only the first gives up an empty shared run.
void hs_rosalloc_release(hs_rosalloc_space *space, hs_place place);
void hs_rosalloc_release_all(hs_rosalloc_space *space, const hs_place *places, size_t count);
// Takes every thread's runs back, as a collection does before it sweeps.
void hs_rosalloc_revoke(hs_rosalloc_space *space);

// Free bytes are free pages and free slots. `objects` must hold all that is allocated.
hs_space_usage hs_rosalloc_usage(const hs_rosalloc_space *space, const hs_ledger *objects);
// What the objects would cost beyond their own bytes even if every other run were full.
uint64_t hs_rosalloc_overhead_bytes(const hs_rosalloc_space *space, const hs_ledger *objects);
// Why the space has just refused that many bytes.
void hs_rosalloc_explain(const hs_rosalloc_space *space, const hs_ledger *objects, uint64_t bytes,
                         hs_obstacle *obstacle);
void hs_rosalloc_walk(const hs_rosalloc_space *space, const hs_ledger *objects,
                      const hs_world *world, hs_extent_visitor visitor);
