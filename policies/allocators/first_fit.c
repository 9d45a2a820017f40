#include "policies/allocators/first_fit.h"

#include "sim/base/arithmetic.h"

// The first unit from `from` on that is free (or taken); `limit` if there is none below that.
static uint64_t next_unit(const hs_first_fit *row, uint64_t from, uint64_t limit, bool is_free) {
    uint64_t flip = is_free ? UINT64_MAX : 0;
    for (; from < limit && from / 64 < row->taken.count; from = from / 64 * 64 + 64) {
        uint64_t wanted = (row->taken.items[from / 64] ^ flip) >> from % 64;
        if (wanted)
            return hs_min(from + hs_lowest_bit(wanted), limit);
    }
    return is_free ? hs_min(from, limit) : limit;
}

static void flip_units(hs_first_fit *row, uint64_t first, uint64_t count) {
    hs_array_extend(&row->taken, hs_divide_up(first + count, 64));
    while (count) {
        uint64_t in_word = hs_min(count, 64 - first % 64);
        row->taken.items[first / 64] ^= hs_bits_below(in_word) << first % 64;
        first += in_word;
        count -= in_word;
    }
}

static uint64_t lowest_run(const hs_first_fit *row, uint64_t from, uint64_t count) {
    for (;;) {
        uint64_t first = next_unit(row, from, row->unit_count, true);
        if (count > row->unit_count - first)
            return HS_NO_FIT;
        from = next_unit(row, first, first + count, false);
        if (from == first + count)
            return first;
    }
}

uint64_t hs_first_fit_take(hs_first_fit *row, uint64_t count) {
    uint64_t first = lowest_run(row, row->hints[hs_min(count, HS_FIRST_FIT_HINTS) - 1], count);
    if (first == HS_NO_FIT)
        return HS_NO_FIT;
    if (count <= HS_FIRST_FIT_HINTS)
        row->hints[count - 1] = first + count;
    flip_units(row, first, count);
    row->taken_count += count;
    return first;
}

bool hs_first_fit_take_at(hs_first_fit *row, uint64_t first, uint64_t count) {
    if (first > row->unit_count || count > row->unit_count - first ||
        next_unit(row, first, first + count, false) != first + count)
        return false;
    flip_units(row, first, count);
    row->taken_count += count;
    return true;
}

void hs_first_fit_give_back(hs_first_fit *row, uint64_t first, uint64_t count) {
    flip_units(row, first, count);
    row->taken_count -= count;
    for (uint64_t i = 0; i < HS_FIRST_FIT_HINTS; i++)
        row->hints[i] = hs_min(row->hints[i], hs_minus(first, i));
}

uint64_t hs_first_fit_longest_run(const hs_first_fit *row, uint64_t enough) {
    if (hs_minus(row->unit_count, row->taken.count * 64) >= enough)
        return enough;
    uint64_t longest = 0;
    for (uint64_t end = row->hints[0]; end < row->unit_count && longest < enough;) {
        uint64_t first = next_unit(row, end, row->unit_count, true);
        end = next_unit(row, first, row->unit_count, false);
        longest = hs_max(longest, end - first);
    }
    return hs_min(longest, enough);
}

void hs_first_fit_free(hs_first_fit *row) {
    hs_array_free(&row->taken);
}
