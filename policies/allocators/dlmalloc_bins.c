// dlmalloc's free chunks: a list for each size, and a bitmap over the lists.
#include "policies/allocators/dlmalloc_bins.h"

#include <string.h>

enum { ZONE_BYTES = 512 };

static uint64_t list_of(uint64_t bytes) {
    return bytes / HS_CHUNK_ALIGNMENT_BYTES;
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
    __builtin_prefetch(&chunks[chunk.next]);
    if (!list->head) {
        bins->has_size[size / 64] &= ~hs_bit(size % 64);
        if (!bins->has_size[size / 64])
            bins->has_sizes &= ~hs_bit(size / 64);
    }
}

static hs_chunk_id new_record(hs_bins *bins) {
    if (bins->spares.count)
        return bins->spares.items[--bins->spares.count];
    hs_chunk_id id = (hs_chunk_id)hs_max(bins->chunks.count, 1);
    hs_array_extend(&bins->chunks, (size_t)id + 1);
    return id;
}

static uint64_t offset_of(const hs_bins *bins, hs_edge edge) {
    const hs_binned_chunk *chunk = &bins->chunks.items[edge / 2];
    return (uint64_t)chunk->offset_bytes + (edge % 2 ? chunk->bytes : 0);
}

static void add_to_index(hs_bins *bins, hs_chunk_id id) {
    hs_array_extend(&bins->first_edges, offset_of(bins, 2 * id + 1) / ZONE_BYTES + 1);
    hs_array_extend(&bins->next_edges, 2 * (size_t)id + 2);
    for (hs_edge edge = 2 * id; edge <= 2 * id + 1; edge++) {
        hs_edge *first = &bins->first_edges.items[offset_of(bins, edge) / ZONE_BYTES];
        bins->next_edges.items[edge] = *first;
        *first = edge;
    }
}

static void remove_from_index(hs_bins *bins, hs_chunk_id id) {
    for (hs_edge edge = 2 * id; edge <= 2 * id + 1; edge++) {
        hs_edge *link = &bins->first_edges.items[offset_of(bins, edge) / ZONE_BYTES];
        while (*link != edge)
            link = &bins->next_edges.items[*link];
        *link = bins->next_edges.items[edge];
    }
}

// Free chunks never touch, so at most one has an edge there. 0 if none has.
static hs_chunk_id find_chunk_at(const hs_bins *bins, uint64_t offset_bytes) {
    size_t zone = offset_bytes / ZONE_BYTES;
    hs_edge edge = zone < bins->first_edges.count ? bins->first_edges.items[zone] : 0;
    while (edge && offset_of(bins, edge) != offset_bytes)
        edge = bins->next_edges.items[edge];
    return edge / 2;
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
    if (bins->is_indexed)
        remove_from_index(bins, id);
    record->bytes = 0;
    hs_array_push(&bins->spares, id);
    bins->bytes -= chunk.bytes;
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
    const hs_chunk_id ids[] = {find_chunk_at(bins, chunk.offset_bytes),
                               find_chunk_at(bins, chunk.offset_bytes + chunk.bytes)};
    for (size_t i = 0; i < HS_LENGTH(ids); i++)
        if (ids[i])
            hs_array_push(list, located(bins, ids[i]));
}

void hs_bins_drop_index(hs_bins *bins) {
    bins->first_edges.count = 0;
    bins->is_indexed = false;
}

void hs_bins_free(hs_bins *bins) {
    hs_array_free(&bins->chunks);
    hs_array_free(&bins->spares);
    hs_array_free(&bins->unlisted);
    hs_array_free(&bins->first_edges);
    hs_array_free(&bins->next_edges);
}
