// How CMS finds, splits and merges free chunks.
#include "policies/hotspot/cms/free_lists.h"

enum {
    WORD_BYTES = HS_CMS_WORD_BYTES,
    TREE_BYTES = HS_CMS_SMALL_WORDS * WORD_BYTES,
    TINY_BYTES = 16 * WORD_BYTES,         // SmallForLinearAlloc
    BLOCK_BYTES = 16 * 1024 * WORD_BYTES, // _smallLinearAllocBlock
    LEAST_REFILL = 16,                    // CMSOldPLABMin
    MOST_REFILL = 1024,                   // CMSOldPLABMax
    REFILLS_PER_SCAVENGE = 4,             // CMSOldPLABNumRefills
    PROMOTION_WEIGHT = 50,                // OldPLABWeight
    DEMAND_WEIGHT = 75,                   // CMS_FLSWeight
};

#define COALESCE_SURPLUS 1.05F // CMSSmallCoalSurplusPercent
#define NEAR_LARGEST 0.99      // FLSLargestBlockCoalesceProximity

void hs_cms_lists_start(hs_cms_lists *lists, uint32_t worker_count) {
    lists->worker_count = worker_count;
    for (size_t words = 0; words < HS_CMS_SMALL_WORDS; words++) {
        lists->records[words].demand.weight_percent = DEMAND_WEIGHT;
        lists->records[words].promotions.weight_percent = PROMOTION_WEIGHT;
    }
}

void hs_cms_lists_free(hs_cms_lists *lists) {
    for (size_t words = 0; words < HS_CMS_LISTED_WORDS; words++)
        hs_array_free(&lists->offsets_by_words[words]);
    hs_array_free(&lists->unlisted);
}

// The first list from `words` on that is not empty, or HS_CMS_LISTED_WORDS.
static uint64_t next_list(const hs_cms_lists *lists, uint64_t words) {
    for (; words < HS_CMS_LISTED_WORDS; words = hs_round_down(words, 64) + 64) {
        uint64_t bits = lists->has_words[words / 64] >> words % 64;
        if (bits)
            return words + hs_lowest_bit(bits);
    }
    return HS_CMS_LISTED_WORDS;
}

#define EACH_LIST(words, lists)                                                                    \
    for (uint64_t words = next_list(lists, 0); (words) < HS_CMS_LISTED_WORDS;                      \
         (words) = next_list(lists, (words) + 1))

static void clear_chunks(hs_cms_lists *lists) {
    EACH_LIST(words, lists) {
        lists->offsets_by_words[words].count = 0;
    }
    memset(lists->has_words, 0, sizeof lists->has_words);
    lists->unlisted.count = 0;
    lists->free_bytes = lists->block.value;
}

void hs_cms_lists_clear(hs_cms_lists *lists) {
    lists->block.value = 0;
    clear_chunks(lists);
}

static size_t count_unlisted_of_at_least(const hs_cms_lists *lists, uint64_t bytes) {
    size_t low = 0, high = lists->unlisted.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (lists->unlisted.items[middle].value >= bytes)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void hs_cms_lists_add(hs_cms_lists *lists, hs_located chunk) {
    uint64_t words = chunk.value / WORD_BYTES;
    lists->free_bytes += chunk.value;
    if (words >= HS_CMS_LISTED_WORDS) {
        hs_located_list *unlisted = &lists->unlisted;
        size_t index = count_unlisted_of_at_least(lists, chunk.value);
        hs_array_push(unlisted, chunk);
        memmove(unlisted->items + index + 1, unlisted->items + index,
                (unlisted->count - 1 - index) * sizeof chunk);
        unlisted->items[index] = chunk;
    } else if (words) {
        hs_array_push(&lists->offsets_by_words[words], chunk.offset_bytes);
        lists->has_words[words / 64] |= hs_bit(words % 64);
    }
}

static hs_located take_listed(hs_cms_lists *lists, uint64_t words) {
    size_t left = --lists->offsets_by_words[words].count;
    if (!left)
        lists->has_words[words / 64] &= ~hs_bit(words % 64);
    lists->free_bytes -= words * WORD_BYTES;
    return (hs_located){lists->offsets_by_words[words].items[left], words * WORD_BYTES};
}

// The smallest chunk of `least` to `most` bytes. Of 0 bytes if there is none.
static hs_located take_smallest(hs_cms_lists *lists, uint64_t least_bytes, uint64_t most_bytes) {
    uint64_t words = next_list(lists, least_bytes / WORD_BYTES);
    if (words < HS_CMS_LISTED_WORDS)
        return words * WORD_BYTES <= most_bytes ? take_listed(lists, words) : (hs_located){0};
    hs_located_list *unlisted = &lists->unlisted;
    size_t end = count_unlisted_of_at_least(lists, least_bytes);
    if (!end || unlisted->items[end - 1].value > most_bytes)
        return (hs_located){0};
    hs_located chunk = unlisted->items[end - 1];
    memmove(unlisted->items + end - 1, unlisted->items + end,
            (unlisted->count-- - end) * sizeof chunk);
    lists->free_bytes -= chunk.value;
    return chunk;
}

hs_located hs_cms_largest_chunk(const hs_cms_lists *lists) {
    if (lists->unlisted.count)
        return lists->unlisted.items[0];
    for (size_t i = HS_LENGTH(lists->has_words); i--;)
        if (lists->has_words[i]) {
            uint64_t words = 64 * i + hs_highest_bit(lists->has_words[i]);
            return (hs_located){*hs_array_last(&lists->offsets_by_words[words]),
                                words * WORD_BYTES};
        }
    return (hs_located){0};
}

static uint64_t end_of(hs_located chunk) {
    return chunk.offset_bytes + chunk.value;
}

void hs_cms_lists_extend(hs_cms_lists *lists, hs_located chunk) {
    uint64_t largest_bytes = hs_cms_largest_chunk(lists).value;
    hs_located largest = take_smallest(lists, largest_bytes, largest_bytes);
    if (largest.value && end_of(largest) == chunk.offset_bytes)
        chunk = (hs_located){largest.offset_bytes, largest.value + chunk.value};
    else
        hs_cms_lists_add(lists, largest);
    hs_cms_lists_add(lists, chunk);
}

bool hs_cms_take_best_fit(hs_cms_lists *lists, uint64_t bytes, uint64_t *offset_bytes) {
    hs_located chunk = take_smallest(lists, bytes, bytes);
    if (!chunk.value)
        chunk = take_smallest(lists, bytes + HS_CMS_MIN_CHUNK_BYTES, UINT64_MAX);
    if (!chunk.value)
        return false;
    *offset_bytes = chunk.offset_bytes;
    hs_cms_lists_add(lists, (hs_located){chunk.offset_bytes + bytes, chunk.value - bytes});
    return true;
}

static bool take_from_block(hs_cms_lists *lists, uint64_t bytes, uint64_t *offset_bytes) {
    hs_located *block = &lists->block;
    if (block->value != bytes && block->value < bytes + HS_CMS_MIN_CHUNK_BYTES)
        return false;
    *offset_bytes = block->offset_bytes;
    *block = (hs_located){block->offset_bytes + bytes, block->value - bytes};
    lists->free_bytes -= bytes;
    return true;
}

static void renew_block(hs_cms_lists *lists) {
    lists->free_bytes -= lists->block.value;
    hs_cms_lists_add(lists, lists->block);
    bool is_found = hs_cms_take_best_fit(lists, BLOCK_BYTES, &lists->block.offset_bytes);
    lists->block.value = is_found ? BLOCK_BYTES : 0;
    lists->free_bytes += lists->block.value;
}

bool hs_cms_take_for_program(hs_cms_lists *lists, uint64_t bytes, uint64_t *offset_bytes) {
    uint64_t words = bytes / WORD_BYTES;
    if (bytes < TINY_BYTES && !lists->offsets_by_words[words].count &&
        lists->block.value < bytes + HS_CMS_MIN_CHUNK_BYTES)
        renew_block(lists);
    bool prefers_block = bytes < TINY_BYTES && !lists->offsets_by_words[words].count;
    bool is_taken = (prefers_block && take_from_block(lists, bytes, offset_bytes)) ||
                    hs_cms_take_best_fit(lists, bytes, offset_bytes) ||
                    take_from_block(lists, bytes, offset_bytes);
    if (is_taken && bytes < TREE_BYTES)
        lists->records[words].taken_count++;
    return is_taken;
}

// Cuts up to `count` chunks of `bytes` from the start of a larger one, to be used lowest first.
static void cut_up(hs_cms_lists *lists, hs_located chunk, uint64_t bytes, uint64_t count) {
    count = hs_min(count, chunk.value / bytes);
    uint64_t rest_bytes = chunk.value - count * bytes;
    if (count && rest_bytes && rest_bytes < HS_CMS_MIN_CHUNK_BYTES)
        count--;
    hs_cms_lists_add(lists,
                     (hs_located){chunk.offset_bytes + count * bytes, chunk.value - count * bytes});
    while (count--)
        hs_cms_lists_add(lists, (hs_located){chunk.offset_bytes + count * bytes, bytes});
}

// A worker uses only small chunks that divide evenly, and else the tree (par_get_chunk_of_blocks).
static void refill(hs_cms_lists *lists, uint64_t words) {
    uint64_t bytes = words * WORD_BYTES;
    for (uint64_t multiple = 2 * words; multiple < HS_CMS_SMALL_WORDS; multiple += words)
        if (lists->offsets_by_words[multiple].count) {
            cut_up(lists, take_listed(lists, multiple), bytes, UINT64_MAX);
            return;
        }
    uint64_t usual_count = (uint64_t)lists->records[words].promotions.mean;
    uint64_t count = hs_clamp(usual_count / lists->worker_count / REFILLS_PER_SCAVENGE,
                              LEAST_REFILL, MOST_REFILL);
    uint64_t wanted_bytes =
        hs_min(count * bytes, hs_round_down(hs_cms_largest_chunk(lists).value, bytes));
    cut_up(lists, take_smallest(lists, hs_max(wanted_bytes, TREE_BYTES), UINT64_MAX), bytes, count);
}

bool hs_cms_take_for_promotion(hs_cms_lists *lists, uint64_t bytes, uint64_t *offset_bytes) {
    if (bytes >= TREE_BYTES)
        return hs_cms_take_best_fit(lists, bytes, offset_bytes);
    uint64_t words = bytes / WORD_BYTES;
    if (!lists->offsets_by_words[words].count)
        refill(lists, words);
    if (!lists->offsets_by_words[words].count)
        return false;
    *offset_bytes = take_listed(lists, words).offset_bytes;
    lists->records[words].taken_count++;
    lists->records[words].promoted_count++;
    return true;
}

void hs_cms_lists_settle(hs_cms_lists *lists) {
    for (size_t words = 0; words < HS_CMS_SMALL_WORDS; words++) {
        hs_cms_size_record *record = &lists->records[words];
        if (record->promoted_count)
            hs_average_add_to_mean(&record->promotions, (float)record->promoted_count);
        record->promoted_count = 0;
    }
    if (!lists->block.value)
        renew_block(lists);
}

// The VM turns the count into a rate and multiplies it by the time between sweeps, which cancels.
void hs_cms_lists_estimate_demand(hs_cms_lists *lists) {
    for (size_t words = 0; words < HS_CMS_SMALL_WORDS; words++) {
        hs_average_add(&lists->records[words].demand, (float)lists->records[words].taken_count);
        lists->records[words].taken_count = 0;
    }
}

static void list_all_but_block(const hs_cms_lists *lists, hs_located_list *chunks) {
    EACH_LIST(words, lists) {
        for (size_t i = 0; i < lists->offsets_by_words[words].count; i++)
            hs_array_push(
                chunks, (hs_located){lists->offsets_by_words[words].items[i], words * WORD_BYTES});
    }
    hs_array_append(chunks, lists->unlisted.items, lists->unlisted.count);
}

void hs_cms_list_chunks(const hs_cms_lists *lists, hs_located_list *chunks) {
    list_all_but_block(lists, chunks);
    if (lists->block.value)
        hs_array_push(chunks, lists->block);
}

// Marks a chunk of a sweep that no list has counted yet. Sizes are multiples of a word.
enum { UNCOUNTED = 1 };

typedef struct {
    const hs_cms_lists *lists;
    uint64_t counts[HS_CMS_SMALL_WORDS];
    uint64_t near_largest_bytes;
} sweeper;

static void count_chunk(sweeper *sweep, hs_located *chunk) {
    if (chunk->value & UNCOUNTED && --chunk->value < TREE_BYTES)
        sweep->counts[chunk->value / WORD_BYTES]++;
}

static void uncount_chunk(sweeper *sweep, hs_located *chunk) {
    if (!(chunk->value & UNCOUNTED) && chunk->value++ < TREE_BYTES)
        sweep->counts[chunk->value / WORD_BYTES]--;
}

// A run stays apart from the next chunk while its size is in demand
// (do_post_free_or_garbage_chunk).
static bool should_merge(const sweeper *sweep, hs_located run, hs_located next) {
    run.value &= ~(uint64_t)UNCOUNTED;
    if (end_of(run) != next.offset_bytes)
        return false;
    if (run.value >= TREE_BYTES || next.offset_bytes >= sweep->near_largest_bytes)
        return true;
    uint64_t words = run.value / WORD_BYTES;
    const hs_average *demand = &sweep->lists->records[words].demand;
    return (float)sweep->counts[words] > COALESCE_SURPLUS * (demand->mean + demand->deviation);
}

static int larger_first(const void *a, const void *b) {
    const hs_located *left = a, *right = b;
    int order = hs_order(right->value, left->value);
    return order ? order : hs_order(right->offset_bytes, left->offset_bytes);
}

// Among chunks of one size the lowest is used first.
static void replace_chunks(hs_cms_lists *lists, const hs_located_list *ascending) {
    clear_chunks(lists);
    for (size_t i = ascending->count; i--;) {
        hs_located chunk = ascending->items[i];
        if (chunk.value / WORD_BYTES < HS_CMS_LISTED_WORDS) {
            hs_cms_lists_add(lists, chunk);
        } else {
            hs_array_push(&lists->unlisted, chunk);
            lists->free_bytes += chunk.value;
        }
    }
    hs_array_sort(&lists->unlisted, larger_first);
}

void hs_cms_lists_sweep(hs_cms_lists *lists, const hs_located *dead, size_t dead_count,
                        uint64_t start_bytes, uint64_t end_bytes) {
    double largest_offset_bytes = (double)hs_cms_largest_chunk(lists).offset_bytes;
    sweeper sweep = {lists, .near_largest_bytes = (uint64_t)(NEAR_LARGEST * largest_offset_bytes)};
    for (size_t words = 0; words < HS_CMS_SMALL_WORDS; words++)
        sweep.counts[words] = lists->offsets_by_words[words].count;
    hs_located_list chunks = {0};
    list_all_but_block(lists, &chunks);
    for (size_t i = 0; i < dead_count; i++)
        hs_array_push(&chunks, (hs_located){dead[i].offset_bytes, dead[i].value + UNCOUNTED});
    hs_sort_by_offset(&chunks);

    size_t last = 0;
    for (size_t i = 1; i < chunks.count; i++) {
        hs_located *run = &chunks.items[last], next = chunks.items[i];
        if (next.offset_bytes >= start_bytes && next.offset_bytes < end_bytes &&
            should_merge(&sweep, *run, next)) {
            uncount_chunk(&sweep, run);
            uncount_chunk(&sweep, &next);
            run->value += next.value - UNCOUNTED;
        } else {
            count_chunk(&sweep, run);
            chunks.items[++last] = next;
        }
    }
    if (chunks.count) {
        count_chunk(&sweep, &chunks.items[last]);
        chunks.count = last + 1;
    }
    replace_chunks(lists, &chunks);
    hs_array_free(&chunks);
}
