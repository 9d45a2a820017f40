// A radix sort, lowest digit first, over only the bits in which the offsets differ.
#include "policies/allocators/sort.h"

#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"

enum { FEW_ITEMS = 48, WIDEST_DIGIT_BITS = 12 };

static void insertion_sort(hs_located *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        hs_located item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].offset_bytes > item.offset_bytes; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void distribute(const hs_located *from, hs_located *to, size_t count, unsigned shift,
                       unsigned digit_bits) {
    size_t starts[1 << WIDEST_DIGIT_BITS];
    uint64_t mask = hs_bits_below(digit_bits);
    memset(starts, 0, sizeof *starts << digit_bits);
    for (size_t i = 0; i < count; i++)
        starts[from[i].offset_bytes >> shift & mask]++;
    for (size_t digit = 0, total = 0; digit <= mask; digit++) {
        size_t with_digit = starts[digit];
        starts[digit] = total;
        total += with_digit;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i].offset_bytes >> shift & mask]++] = from[i];
}

void hs_sort_by_offset(hs_located_list *list) {
    size_t count = list->count;
    if (count <= FEW_ITEMS) {
        insertion_sort(list->items, count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= list->items[i].offset_bytes ^ list->items[0].offset_bytes;
    if (!differing)
        return;

    unsigned low = hs_lowest_bit(differing), high = hs_highest_bit(differing) + 1;
    uint64_t passes = hs_divide_up(high - low, hs_min(hs_highest_bit(count), WIDEST_DIGIT_BITS));
    unsigned digit_bits = (unsigned)hs_divide_up(high - low, passes);
    hs_located *spare = hs_resize(NULL, count, sizeof *spare), *from = list->items, *to = spare;
    for (unsigned shift = low; shift < high; shift += digit_bits) {
        distribute(from, to, count, shift, digit_bits);
        hs_located *sorted = to;
        to = from;
        from = sorted;
    }
    if (from == spare)
        memcpy(list->items, spare, count * sizeof *spare);
    free(spare);
}
