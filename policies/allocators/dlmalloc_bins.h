// dlmalloc's free chunks, by size.
//
// The real allocator keeps large chunks in tries, but their shape never decides anything: it takes
// the smallest chunk that fits, and among equals the newest small one or the oldest large one. So
// one list for each size does here.
#pragma once

#include <stdbool.h>

#include "policies/allocators/sort.h"
#include "sim/base/arithmetic.h"

enum {
    HS_CHUNK_ALIGNMENT_BYTES = 8,
    HS_SMALL_CHUNK_LIMIT_BYTES = 256, // MIN_LARGE_SIZE
    HS_LISTED_SIZES = 64 * 64,        // Larger chunks are few, and kept in one sorted array.
};

// An index in `chunks`. 0 is no chunk.
typedef uint32_t hs_chunk_id;

// A chunk's start is twice its id, and its end one more.
typedef uint32_t hs_edge;

typedef struct {
    uint64_t offset_bytes, bytes;
} hs_chunk;

typedef struct {
    uint32_t offset_bytes, bytes;
    hs_chunk_id previous; // Not kept up at the head of a list.
    hs_chunk_id next;
} hs_binned_chunk;

typedef struct {
    hs_chunk_id head, tail; // The tail is kept up only in lists of large chunks.
} hs_chunk_list;

// Zeroed bins are empty.
typedef struct {
    uint64_t bytes;
    HS_ARRAY(hs_binned_chunk) chunks;
    HS_ARRAY(hs_chunk_id) spares; // Not a list through the records, which would miss the cache.

    hs_chunk_list lists[HS_LISTED_SIZES];
    uint64_t has_size[HS_LISTED_SIZES / 64]; // A bit for each list that is not empty.
    uint64_t has_sizes;                      // A bit for each of those words that is not 0.
    HS_ARRAY(hs_chunk_id) unlisted;          // By size, then oldest first.

    // The index: for each zone of the heap, a chain of the chunks that have an edge there.
    bool is_indexed;
    HS_ARRAY(hs_edge) first_edges; // By zone.
    HS_ARRAY(hs_edge) next_edges;  // By edge.
} hs_bins;

void hs_bins_put(hs_bins *bins, hs_chunk chunk);
hs_chunk hs_bins_take(hs_bins *bins, hs_chunk_id id);

// The chunk that dlmalloc prefers among those of at least `bytes`.
hs_chunk_id hs_bins_best_fit(const hs_bins *bins, uint64_t bytes);
uint64_t hs_bins_largest_bytes(const hs_bins *bins);

// A small chunk of `bytes` or of the next size up, which is too close to split.
static inline hs_chunk_id hs_bins_close_fit(const hs_bins *bins, uint64_t bytes) {
    uint64_t size = bytes / HS_CHUNK_ALIGNMENT_BYTES;
    uint32_t small_sizes = (uint32_t)bins->has_size[0] >> size;
    return small_sizes & 3 ? bins->lists[size + (~small_sizes & 1)].head : 0;
}

// In a list by address, the `value` of a chunk is its size, with its id above if it is in a bin.
enum { HS_CHUNK_ID_SHIFT = 32 };

// Appends every chunk.
void hs_bins_list_all(const hs_bins *bins, hs_located_list *list);
// Appends the chunks that touch `chunk`. The bins then keep an index, until it is dropped.
void hs_bins_list_neighbours(hs_bins *bins, hs_chunk chunk, hs_located_list *list);
void hs_bins_drop_index(hs_bins *bins);

void hs_bins_free(hs_bins *bins);
