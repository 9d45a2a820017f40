// dlmalloc's free chunks, found by size or by either end.
//
// The real allocator keeps large chunks in tries, but their shape never decides anything: it takes
// the smallest chunk that fits, and among equals the newest small one or the oldest large one. So
// one list for each size does here.
#pragma once

#include "sim/base/array.h"
#include "sim/base/idmap.h"

enum {
    HS_CHUNK_ALIGNMENT_BYTES = 8,
    HS_SMALL_CHUNK_LIMIT_BYTES = 256, // MIN_LARGE_SIZE
    HS_LISTED_SIZES = 64 * 64,        // Larger chunks are few, and kept in one sorted array.
};

// An index in `chunks`. 0 is no chunk.
typedef uint32_t hs_chunk_id;

typedef struct {
    uint64_t offset_bytes, bytes;
} hs_chunk;

typedef struct {
    hs_chunk chunk;             // Of 0 bytes in a spare record.
    hs_chunk_id previous, next; // In the ring of its size. `next` also links spare records.
    bool is_indexed, awaits_index;
} hs_binned_chunk;

// Zeroed bins are empty.
typedef struct {
    uint64_t bytes;
    HS_ARRAY(hs_binned_chunk) chunks;
    hs_chunk_id first_spare;

    hs_chunk_id heads[HS_LISTED_SIZES];
    uint64_t has_size[HS_LISTED_SIZES / 64]; // A bit for each list that is not empty.
    uint64_t has_sizes;                      // A bit for each of those words that is not 0.
    HS_ARRAY(hs_chunk_id) unlisted;          // By size, then oldest first.

    // Most chunks are used up before the next sweep, so they are indexed only when it comes.
    hs_idmap by_end;
    HS_ARRAY(hs_chunk_id) unindexed;
} hs_bins;

void hs_bins_put(hs_bins *bins, hs_chunk chunk);
hs_chunk hs_bins_take(hs_bins *bins, hs_chunk_id id);

// The chunk that dlmalloc prefers among those of at least `bytes`.
hs_chunk_id hs_bins_best_fit(const hs_bins *bins, uint64_t bytes);
uint64_t hs_bins_largest_bytes(const hs_bins *bins);

// A small chunk of `bytes` or of the next size up, which is too close to split.
static inline hs_chunk_id hs_bins_close_fit(const hs_bins *bins, uint64_t bytes) {
    uint64_t list = bytes / HS_CHUNK_ALIGNMENT_BYTES;
    uint32_t small_sizes = (uint32_t)bins->has_size[0] >> list;
    return small_sizes & 3 ? bins->heads[list + (~small_sizes & 1)] : 0;
}

// The two searches see only the chunks that were there at the last hs_bins_index.
void hs_bins_index(hs_bins *bins);
hs_chunk_id hs_bins_starting_at(const hs_bins *bins, uint64_t offset_bytes);
hs_chunk_id hs_bins_ending_at(const hs_bins *bins, uint64_t offset_bytes);

void hs_bins_free(hs_bins *bins);
