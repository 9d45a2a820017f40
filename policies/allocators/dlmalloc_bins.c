// dlmalloc's free chunks: a ring for each size, a bitmap over the rings, and an index of both ends.
#include "policies/allocators/dlmalloc_bins.h"

#include <string.h>

#include "sim/base/arithmetic.h"

static uint64_t list_of(uint64_t bytes) {
    return bytes / HS_CHUNK_ALIGNMENT_BYTES;
}

// Offsets are even, so both ends of a chunk can share a map.
static uint64_t end_key(uint64_t end_offset_bytes) {
    return end_offset_bytes + 1;
}

static uint64_t bytes_of(const hs_bins *bins, hs_chunk_id id) {
    return bins->chunks.items[id].chunk.bytes;
}

static size_t count_unlisted_below(const hs_bins *bins, uint64_t bytes) {
    size_t low = 0, high = bins->unlisted.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (bytes_of(bins, bins->unlisted.items[middle]) < bytes)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_unlisted(hs_bins *bins, hs_chunk_id id) {
    size_t at = count_unlisted_below(bins, bytes_of(bins, id) + 1);
    hs_array_reserve(&bins->unlisted, bins->unlisted.count + 1);
    hs_chunk_id *slot = bins->unlisted.items + at;
    memmove(slot + 1, slot, (bins->unlisted.count++ - at) * sizeof *slot);
    *slot = id;
}

static void remove_unlisted(hs_bins *bins, hs_chunk_id id) {
    size_t at = count_unlisted_below(bins, bytes_of(bins, id));
    while (bins->unlisted.items[at] != id)
        at++;
    hs_chunk_id *slot = bins->unlisted.items + at;
    memmove(slot, slot + 1, (--bins->unlisted.count - at) * sizeof *slot);
}

static void add_listed(hs_bins *bins, hs_chunk_id id) {
    hs_binned_chunk *chunks = bins->chunks.items;
    uint64_t bytes = chunks[id].chunk.bytes, list = list_of(bytes);
    hs_chunk_id head = bins->heads[list];
    if (!head) {
        bins->heads[list] = chunks[id].previous = chunks[id].next = id;
        bins->has_size[list / 64] |= hs_bit(list % 64);
        bins->has_sizes |= hs_bit(list / 64);
        return;
    }
    chunks[id].next = head;
    chunks[id].previous = chunks[head].previous;
    chunks[chunks[head].previous].next = id;
    chunks[head].previous = id;
    if (bytes < HS_SMALL_CHUNK_LIMIT_BYTES)
        bins->heads[list] = id;
}

static void remove_listed(hs_bins *bins, hs_chunk_id id) {
    hs_binned_chunk *chunks = bins->chunks.items;
    uint64_t list = list_of(chunks[id].chunk.bytes);
    hs_chunk_id previous = chunks[id].previous, next = chunks[id].next;
    if (next == id) {
        bins->heads[list] = 0;
        bins->has_size[list / 64] &= ~hs_bit(list % 64);
        if (!bins->has_size[list / 64])
            bins->has_sizes &= ~hs_bit(list / 64);
        return;
    }
    chunks[previous].next = next;
    chunks[next].previous = previous;
    if (bins->heads[list] == id)
        bins->heads[list] = next;
}

static hs_chunk_id new_record(hs_bins *bins) {
    hs_chunk_id id = bins->first_spare;
    if (id) {
        bins->first_spare = bins->chunks.items[id].next;
        return id;
    }
    id = (hs_chunk_id)hs_max(bins->chunks.count, 1);
    hs_array_extend(&bins->chunks, (size_t)id + 1);
    return id;
}

void hs_bins_put(hs_bins *bins, hs_chunk chunk) {
    hs_chunk_id id = new_record(bins);
    hs_binned_chunk *record = &bins->chunks.items[id];
    record->chunk = chunk;
    if (!record->awaits_index)
        hs_array_push(&bins->unindexed, id);
    record->awaits_index = true;
    if (list_of(chunk.bytes) < HS_LISTED_SIZES)
        add_listed(bins, id);
    else
        add_unlisted(bins, id);
    bins->bytes += chunk.bytes;
}

hs_chunk hs_bins_take(hs_bins *bins, hs_chunk_id id) {
    hs_binned_chunk *record = &bins->chunks.items[id];
    hs_chunk chunk = record->chunk;
    if (list_of(chunk.bytes) < HS_LISTED_SIZES)
        remove_listed(bins, id);
    else
        remove_unlisted(bins, id);
    if (record->is_indexed) {
        hs_idmap_remove(&bins->by_end, chunk.offset_bytes);
        hs_idmap_remove(&bins->by_end, end_key(chunk.offset_bytes + chunk.bytes));
        record->is_indexed = false;
    }
    record->chunk.bytes = 0;
    record->next = bins->first_spare;
    bins->first_spare = id;
    bins->bytes -= chunk.bytes;
    return chunk;
}

hs_chunk_id hs_bins_best_fit(const hs_bins *bins, uint64_t bytes) {
    uint64_t list = list_of(bytes);
    if (list < HS_LISTED_SIZES) {
        uint64_t near = bins->has_size[list / 64] >> list % 64;
        if (near)
            return bins->heads[list + hs_lowest_bit(near)];
        uint64_t later_words = bins->has_sizes & ~hs_bits_below(list / 64 + 1);
        if (later_words) {
            unsigned word = hs_lowest_bit(later_words);
            return bins->heads[word * 64 + hs_lowest_bit(bins->has_size[word])];
        }
    }
    size_t at = count_unlisted_below(bins, bytes);
    return at < bins->unlisted.count ? bins->unlisted.items[at] : 0;
}

uint64_t hs_bins_largest_bytes(const hs_bins *bins) {
    if (bins->unlisted.count)
        return bytes_of(bins, *hs_array_last(&bins->unlisted));
    if (!bins->has_sizes)
        return 0;
    uint64_t word = hs_highest_bit(bins->has_sizes);
    return (word * 64 + hs_highest_bit(bins->has_size[word])) * HS_CHUNK_ALIGNMENT_BYTES;
}

void hs_bins_index(hs_bins *bins) {
    for (size_t i = 0; i < bins->unindexed.count; i++) {
        hs_chunk_id id = bins->unindexed.items[i];
        hs_binned_chunk *record = &bins->chunks.items[id];
        hs_chunk chunk = record->chunk;
        record->awaits_index = false;
        record->is_indexed = chunk.bytes > 0;
        if (record->is_indexed) {
            hs_idmap_put(&bins->by_end, chunk.offset_bytes, id);
            hs_idmap_put(&bins->by_end, end_key(chunk.offset_bytes + chunk.bytes), id);
        }
    }
    bins->unindexed.count = 0;
}

static hs_chunk_id look_up(const hs_bins *bins, uint64_t key) {
    uint64_t id = hs_idmap_get(&bins->by_end, key);
    return id == HS_ABSENT ? 0 : (hs_chunk_id)id;
}

hs_chunk_id hs_bins_starting_at(const hs_bins *bins, uint64_t offset_bytes) {
    return look_up(bins, offset_bytes);
}

hs_chunk_id hs_bins_ending_at(const hs_bins *bins, uint64_t offset_bytes) {
    return look_up(bins, end_key(offset_bytes));
}

void hs_bins_free(hs_bins *bins) {
    hs_array_free(&bins->chunks);
    hs_array_free(&bins->unlisted);
    hs_array_free(&bins->unindexed);
    hs_idmap_free(&bins->by_end);
}
