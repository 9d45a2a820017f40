// CMS's old generation: objects that stay where the free lists put them, until a full collection.
#pragma once

#include "policies/allocators/bump_space.h"
#include "policies/allocators/ledger.h"
#include "policies/hotspot/cms/free_lists.h"

typedef struct {
    uint64_t capacity_bytes, largest_bytes;
    uint64_t base_bytes; // Taken for good by objects that the stream does not hold.
    hs_cms_lists lists;
    hs_ledger objects;

    // The chunks that marking found dead, ascending. The sweep has freed the leading ones.
    hs_located_list dead;
    size_t swept_count;
    uint64_t dead_bytes, swept_end_bytes;

    uint64_t taken_bytes; // Ever, by promotion or by the program.
    bool has_expanded;    // For an allocation, since this was last cleared.
} hs_cms_old;

// Zero it and set the three sizes first.
void hs_cms_old_start(hs_cms_old *old, uint32_t worker_count);
void hs_cms_old_free(hs_cms_old *old);

static inline uint64_t hs_cms_old_used_bytes(const hs_cms_old *old) {
    return old->capacity_bytes - old->lists.free_bytes;
}

// With what it can still grow by.
static inline uint64_t hs_cms_old_room(const hs_cms_old *old) {
    return old->largest_bytes - hs_cms_old_used_bytes(old);
}

// Does nothing unless that is more than it has.
void hs_cms_old_grow_to(hs_cms_old *old, uint64_t capacity_bytes);

bool hs_cms_old_allocate(hs_cms_old *old, const hs_request *request, uint64_t *offset_bytes);
bool hs_cms_old_expand_and_allocate(hs_cms_old *old, const hs_request *request,
                                    uint64_t *offset_bytes);
// For a dump, while objects come in order of address: leaves a hole before the next one.
bool hs_cms_old_adopt(hs_cms_old *old, const hs_request *request, uint64_t hole_bytes);
// Expands where it must.
hs_destination hs_cms_old_promotion(hs_cms_old *old);

// Finds the dead, which keep their places until they are swept.
void hs_cms_old_mark(hs_cms_old *old, const hs_world *world);
void hs_cms_old_sweep_to(hs_cms_old *old, uint64_t end_bytes);

// Slides the live objects down and leaves one free chunk. Returns the bytes that moved.
uint64_t hs_cms_old_compact(hs_cms_old *old, const hs_world *world, hs_soft_rule rule);
// These two are for a space that has just been compacted.
hs_destination hs_cms_old_tail(hs_cms_old *old);
void hs_cms_old_resize(hs_cms_old *old, uint64_t capacity_bytes);

hs_space_usage hs_cms_old_usage(const hs_cms_old *old);
void hs_cms_old_walk(const hs_cms_old *old, const hs_world *world, uint32_t space,
                     hs_extent_visitor visitor);
// Objects and free chunks must cover the space exactly.
bool hs_cms_old_check(const hs_cms_old *old, const hs_world *world, hs_error *error);
