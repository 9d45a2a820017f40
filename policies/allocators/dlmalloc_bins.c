// dlmalloc's free chunks: a list for each size, and a bitmap over the lists.
#include "policies/allocators/dlmalloc_bins.h"

#include <string.h>

static uint64_t list_of(uint64_t bytes) {
    return bytes / HS_CHUNK_ALIGNMENT_BYTES;
}

// Offsets are even, so both ends of a chunk can share a map.
static uint64_t end_key(uint64_t end_offset_bytes) {
    return end_offset_bytes + 1;
}

static uint64_t bytes_of(const hs_bins *bins, hs_chunk_id id) {
    return bins->chunks.items[id].bytes;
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

static void add_listed(hs_bins *bins, hs_chunk_id id, uint64_t bytes) {
    hs_binned_chunk *chunks = bins->chunks.items;
    uint64_t size = list_of(bytes);
    hs_chunk_list *list = &bins->lists[size];
    if (bytes < HS_SMALL_CHUNK_LIMIT_BYTES) {
        chunks[id].next = list->head;
        chunks[list->head].previous = id;
        list->head = id;
    } else {
        chunks[id].previous = list->tail;
        *(list->head ? &chunks[list->tail].next : &list->head) = id;
        list->tail = id;
    }
    bins->has_size[size / 64] |= hs_bit(size % 64);
    bins->has_sizes |= hs_bit(size / 64);
}

static void remove_listed(hs_bins *bins, hs_chunk_id id) {
    hs_binned_chunk *chunks = bins->chunks.items, chunk = chunks[id];
    uint64_t size = list_of(chunk.bytes);
    hs_chunk_list *list = &bins->lists[size];
    if (list->head != id) {
        chunks[chunk.previous].next = chunk.next;
        *(chunk.next ? &chunks[chunk.next].previous : &list->tail) = chunk.previous;
        return;
    }
    list->head = chunk.next;
    if (!list->head) {
        bins->has_size[size / 64] &= ~hs_bit(size % 64);
        if (!bins->has_size[size / 64])
            bins->has_sizes &= ~hs_bit(size / 64);
    }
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

static void add_to_index(hs_bins *bins, hs_chunk_id id) {
    hs_binned_chunk chunk = bins->chunks.items[id];
    hs_idmap_put(&bins->by_end, chunk.offset_bytes, id);
    hs_idmap_put(&bins->by_end, end_key(chunk.offset_bytes + chunk.bytes), id);
}

void hs_bins_put(hs_bins *bins, hs_chunk chunk) {
    hs_chunk_id id = new_record(bins);
    bins->chunks.items[id] = (hs_binned_chunk){.offset_bytes = (uint32_t)chunk.offset_bytes,
                                               .bytes = (uint32_t)chunk.bytes};
    bins->bytes += chunk.bytes;
    if (list_of(chunk.bytes) < HS_LISTED_SIZES)
        add_listed(bins, id, chunk.bytes);
    else
        add_unlisted(bins, id);
    if (bins->is_indexed)
        add_to_index(bins, id);
}

hs_chunk hs_bins_take(hs_bins *bins, hs_chunk_id id) {
    hs_binned_chunk *record = &bins->chunks.items[id];
    hs_chunk chunk = {record->offset_bytes, record->bytes};
    if (list_of(chunk.bytes) < HS_LISTED_SIZES)
        remove_listed(bins, id);
    else
        remove_unlisted(bins, id);
    *record = (hs_binned_chunk){.next = bins->first_spare};
    bins->first_spare = id;
    bins->bytes -= chunk.bytes;
    if (bins->is_indexed) {
        hs_idmap_remove(&bins->by_end, chunk.offset_bytes);
        hs_idmap_remove(&bins->by_end, end_key(chunk.offset_bytes + chunk.bytes));
    }
    return chunk;
}

hs_chunk_id hs_bins_best_fit(const hs_bins *bins, uint64_t bytes) {
    uint64_t list = list_of(bytes);
    if (list < HS_LISTED_SIZES) {
        uint64_t near = bins->has_size[list / 64] >> list % 64;
        if (near)
            return bins->lists[list + hs_lowest_bit(near)].head;
        uint64_t later_words = bins->has_sizes & ~hs_bits_below(list / 64 + 1);
        if (later_words) {
            unsigned word = hs_lowest_bit(later_words);
            return bins->lists[word * 64 + hs_lowest_bit(bins->has_size[word])].head;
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

static hs_located located(const hs_bins *bins, uint64_t id) {
    hs_binned_chunk chunk = bins->chunks.items[id];
    return (hs_located){chunk.offset_bytes, id << HS_CHUNK_ID_SHIFT | chunk.bytes};
}

void hs_bins_list_all(const hs_bins *bins, hs_located_list *list) {
    hs_array_reserve(list, list->count + bins->chunks.count);
    size_t count = list->count;
    // Spare records are written too, and then overwritten: that is quicker than a branch.
    for (uint64_t id = 1, left_bytes = bins->bytes; left_bytes > 0; id++) {
        list->items[count] = located(bins, id);
        count += bins->chunks.items[id].bytes > 0;
        left_bytes -= bins->chunks.items[id].bytes;
    }
    list->count = count;
}

void hs_bins_list_neighbours(hs_bins *bins, hs_chunk chunk, hs_located_list *list) {
    for (hs_chunk_id id = 1; !bins->is_indexed && id < bins->chunks.count; id++)
        if (bytes_of(bins, id))
            add_to_index(bins, id);
    bins->is_indexed = true;
    const uint64_t keys[] = {end_key(chunk.offset_bytes), chunk.offset_bytes + chunk.bytes};
    for (size_t i = 0; i < HS_LENGTH(keys); i++) {
        uint64_t id = hs_idmap_get(&bins->by_end, keys[i]);
        if (id != HS_ABSENT)
            hs_array_push(list, located(bins, id));
    }
}

void hs_bins_drop_index(hs_bins *bins) {
    hs_idmap_free(&bins->by_end);
    bins->is_indexed = false;
}

void hs_bins_free(hs_bins *bins) {
    hs_array_free(&bins->chunks);
    hs_array_free(&bins->unlisted);
    hs_idmap_free(&bins->by_end);
}
