// The book of placed objects: rows of up to 64 objects over one array of packed places.
#include "policies/allocators/ledger.h"

#include <string.h>

// An entry is offset, tag and size, from its highest bits down.
enum { TAG_SHIFT = 16, OFFSET_SHIFT = 24, LARGE = (1 << TAG_SHIFT) - 1 };

// Gaps are closed once they pass this count and half of what is held.
enum { TOLERATED_GAPS = 4096 };

static uint64_t pack(hs_ledger *ledger, hs_place place) {
    if (place.bytes >= LARGE)
        hs_idmap_put(&ledger->large_sizes, place.offset_bytes, place.bytes);
    return place.offset_bytes << OFFSET_SHIFT | (uint64_t)place.tag << TAG_SHIFT |
           hs_min(place.bytes, LARGE);
}

static hs_place unpack_fields(uint64_t entry) {
    return (hs_place){entry >> OFFSET_SHIFT, entry & LARGE, (uint8_t)(entry >> TAG_SHIFT)};
}

static hs_place unpack(const hs_ledger *ledger, uint64_t entry) {
    hs_place place = unpack_fields(entry);
    if (place.bytes == LARGE)
        place.bytes = hs_idmap_get(&ledger->large_sizes, place.offset_bytes);
    return place;
}

// For an entry that is leaving the ledger.
static hs_place retire(hs_ledger *ledger, uint64_t entry) {
    hs_place place = unpack_fields(entry);
    if (place.bytes == LARGE)
        place.bytes = hs_idmap_remove(&ledger->large_sizes, place.offset_bytes);
    return place;
}

// Members of a cohort share their low bits, and count up in the bits above.
static unsigned counting_shift(hs_object object) {
    return hs_is_cohort_member(object) ? HS_OBJECT_NUMBER_BITS : 0;
}

static unsigned bit_of(hs_object object) {
    return (object >> counting_shift(object)) % HS_GROUP_OBJECTS;
}

static hs_object member_at(const hs_ledger_row *row, unsigned bit) {
    return row->first + (((uint64_t)bit - bit_of(row->first)) << counting_shift(row->first));
}

static bool belongs_in(const hs_ledger_row *row, hs_object object) {
    return object >= row->first && member_at(row, bit_of(object)) == object;
}

static uint64_t birth_rank(hs_object object) {
    return object << (64 - HS_OBJECT_NUMBER_BITS) | object >> HS_OBJECT_NUMBER_BITS;
}

static size_t end_of(const hs_ledger_row *row) {
    return row->first_entry + hs_bit_count(row->members);
}

static inline uint64_t live_members(const hs_ledger_row *row, const hs_world *world,
                                    hs_soft_rule rule) {
    if (!hs_is_cohort_member(row->first))
        return row->members & hs_live_members(world, row->first / HS_GROUP_OBJECTS, rule);
    // The oldest members of a cohort die first.
    uint64_t live = row->members;
    while (live && !hs_is_live(world, member_at(row, hs_lowest_bit(live)), rule))
        live &= live - 1;
    return live;
}

// The last row if the object can go at its end, or else a new one.
static hs_ledger_row *row_to_extend(hs_ledger *ledger, hs_object object) {
    if (ledger->rows.count > ledger->marked_rows) {
        hs_ledger_row *last = hs_array_last(&ledger->rows);
        if (belongs_in(last, object) && last->members >> bit_of(object) == 0 &&
            end_of(last) == ledger->entries.count)
            return last;
    }
    hs_array_push(&ledger->rows, (hs_ledger_row){object, 0, ledger->entries.count});
    return hs_array_last(&ledger->rows);
}

void hs_ledger_add(hs_ledger *ledger, hs_object object, hs_place place) {
    row_to_extend(ledger, object)->members |= hs_bit(bit_of(object));
    hs_array_push(&ledger->entries, pack(ledger, place));
    ledger->object_count++;
    ledger->object_bytes += place.bytes;
}

void hs_ledger_add_span(hs_ledger *ledger, const hs_span *span, const hs_place *places,
                        size_t count) {
    hs_array_reserve(&ledger->entries, ledger->entries.count + count);
    for (size_t done = 0; done < count;) {
        hs_object first = hs_span_object(span, done);
        size_t taken = hs_min(count - done, HS_GROUP_OBJECTS - bit_of(first));
        row_to_extend(ledger, first)->members |= hs_bits_below(taken) << bit_of(first);
        uint64_t *entries = ledger->entries.items + ledger->entries.count;
        for (size_t i = 0; i < taken; i++)
            entries[i] = pack(ledger, places[done + i]);
        ledger->entries.count += taken;
        done += taken;
    }
    ledger->object_count += count;
    ledger->object_bytes += hs_span_bytes(span, count);
}

void hs_ledger_tag_last(hs_ledger *ledger, uint8_t tag) {
    hs_place place = unpack(ledger, *hs_array_last(&ledger->entries));
    place.tag = tag;
    *hs_array_last(&ledger->entries) = pack(ledger, place);
}

static void close_gaps_if_many(hs_ledger *ledger) {
    if (ledger->entries.count - ledger->object_count <= ledger->object_count / 2 + TOLERATED_GAPS)
        return;
    size_t row_count = 0, entry_count = 0, marked_rows = 0;
    for (size_t i = 0; i < ledger->rows.count; i++) {
        hs_ledger_row row = ledger->rows.items[i];
        size_t count = hs_bit_count(row.members);
        if (count == 0)
            continue;
        memmove(ledger->entries.items + entry_count, ledger->entries.items + row.first_entry,
                count * sizeof *ledger->entries.items);
        row.first_entry = entry_count;
        entry_count += count;
        ledger->rows.items[row_count++] = row;
        marked_rows += i < ledger->marked_rows;
    }
    ledger->rows.count = row_count;
    ledger->entries.count = entry_count;
    ledger->marked_rows = marked_rows;
}

// The last row that starts at or before the object, or NULL.
static hs_ledger_row *find_row(hs_ledger *ledger, hs_object object) {
    size_t low = 0, high = ledger->rows.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (birth_rank(ledger->rows.items[middle].first) <= birth_rank(object))
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &ledger->rows.items[low - 1] : NULL;
}

bool hs_ledger_remove(hs_ledger *ledger, hs_object object, hs_place *place) {
    hs_ledger_row *row = find_row(ledger, object);
    uint64_t bit = hs_bit(bit_of(object));
    if (!row || !belongs_in(row, object) || !(row->members & bit))
        return false;
    // The earlier members move up, so that the last row can still be extended.
    uint64_t *entries = ledger->entries.items + row->first_entry;
    size_t earlier = hs_bit_count(row->members & (bit - 1));
    *place = retire(ledger, entries[earlier]);
    memmove(entries + 1, entries, earlier * sizeof *entries);
    row->first_entry++;
    row->members &= ~bit;
    ledger->object_count--;
    ledger->object_bytes -= place->bytes;
    close_gaps_if_many(ledger);
    return true;
}

void hs_ledger_mark(hs_ledger *ledger) {
    ledger->marked_rows = ledger->rows.count;
}

static void hand_over(hs_ledger *ledger, const hs_ledger_sweeper *sweeper, const uint64_t *dead,
                      size_t count) {
    hs_place places[HS_GROUP_OBJECTS];
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        places[i] = retire(ledger, dead[i]);
        bytes += places[i].bytes;
    }
    ledger->object_count -= count;
    ledger->object_bytes -= bytes;
    if (sweeper->reclaim)
        sweeper->reclaim(sweeper->context, places, count);
}

static void hand_over_sorted(hs_ledger *ledger, const hs_ledger_sweeper *sweeper,
                             hs_located_list *dead) {
    hs_sort_by_offset(dead);
    for (size_t done = 0; done < dead->count; done += HS_GROUP_OBJECTS) {
        uint64_t entries[HS_GROUP_OBJECTS];
        size_t count = hs_min(dead->count - done, HS_GROUP_OBJECTS);
        for (size_t i = 0; i < count; i++)
            entries[i] = dead->items[done + i].value;
        hand_over(ledger, sweeper, entries, count);
    }
}

// Moves the row's survivors down to `first_entry`, and the others out to `dead`. Returns the count
// of those.
static size_t split_row(hs_ledger *ledger, hs_ledger_row *row, uint64_t live, size_t first_entry,
                        uint64_t dead[HS_GROUP_OBJECTS]) {
    const uint64_t *from = ledger->entries.items + row->first_entry;
    uint64_t *survivors = ledger->entries.items + first_entry;
    size_t count = hs_bit_count(row->members), live_count = 0;
    if (!live)
        memcpy(dead, from, count * sizeof *dead);
    else
        // Each entry is written both ways, since a branch on liveness cannot be predicted.
        for (uint64_t rest = row->members, i = 0; rest; rest &= rest - 1, i++) {
            survivors[live_count] = dead[i - live_count] = from[i];
            live_count += (live & rest & -rest) != 0;
        }
    row->members = live;
    row->first_entry = first_entry;
    return count - live_count;
}

uint64_t hs_ledger_sweep(hs_ledger *ledger, const hs_world *world, hs_ledger_sweeper sweeper) {
    uint64_t bytes_before = ledger->object_bytes;
    hs_located_list unsorted = {0};
    hs_ledger_row *rows = ledger->rows.items;
    size_t kept = sweeper.only_recent ? ledger->marked_rows : 0, marked_rows = ledger->marked_rows;
    for (size_t i = kept, row_count = ledger->rows.count; i < row_count; i++) {
        hs_ledger_row row = rows[i];
        uint64_t live = live_members(&row, world, sweeper.rule);
        if (live != row.members) {
            uint64_t dead[HS_GROUP_OBJECTS];
            size_t count = split_row(ledger, &row, live, kept ? end_of(&rows[kept - 1]) : 0, dead);
            if (!sweeper.in_address_order)
                hand_over(ledger, &sweeper, dead, count);
            else
                for (size_t d = 0; d < count; d++)
                    hs_array_push(&unsorted, (hs_located){dead[d] >> OFFSET_SHIFT, dead[d]});
        }
        if (live)
            rows[kept++] = row;
        else if (i < marked_rows)
            ledger->marked_rows--;
    }
    ledger->rows.count = kept;
    ledger->entries.count = kept ? end_of(&rows[kept - 1]) : 0;
    hand_over_sorted(ledger, &sweeper, &unsorted);
    hs_array_free(&unsorted);
    close_gaps_if_many(ledger);
    return bytes_before - ledger->object_bytes;
}

// Each value is an entry's index, doubled, plus 1 if `world` is given and the object is live.
static hs_located_list list_by_address(const hs_ledger *ledger, const hs_world *world) {
    hs_located_list list = {0};
    hs_array_reserve(&list, ledger->object_count);
    for (size_t i = 0; i < ledger->rows.count; i++) {
        const hs_ledger_row *row = &ledger->rows.items[i];
        uint64_t live = world ? live_members(row, world, HS_CLEAR_SOFT) : 0;
        size_t entry = row->first_entry;
        for (uint64_t rest = row->members; rest; rest &= rest - 1, entry++)
            hs_array_push(&list, (hs_located){ledger->entries.items[entry] >> OFFSET_SHIFT,
                                              2 * entry + ((live & rest & -rest) != 0)});
    }
    hs_sort_by_offset(&list);
    return list;
}

void hs_ledger_walk(const hs_ledger *ledger, const hs_world *world,
                    void (*visit)(void *context, hs_place place, hs_extent_kind kind),
                    void *context) {
    hs_located_list list = list_by_address(ledger, world);
    for (size_t i = 0; i < list.count; i++) {
        uint64_t value = list.items[i].value;
        visit(context, unpack(ledger, ledger->entries.items[value / 2]),
              value % 2 ? HS_EXTENT_LIVE : HS_EXTENT_GARBAGE);
    }
    hs_array_free(&list);
}

void hs_ledger_relocate(hs_ledger *ledger, void (*move)(void *context, hs_place *place),
                        void *context) {
    hs_located_list list = list_by_address(ledger, NULL);
    // An object may move to the offset of one that has not moved yet.
    hs_ledger before = {.large_sizes = ledger->large_sizes};
    ledger->large_sizes = (hs_idmap){0};
    for (size_t i = 0; i < list.count; i++) {
        uint64_t *entry = &ledger->entries.items[list.items[i].value / 2];
        hs_place place = unpack(&before, *entry);
        move(context, &place);
        *entry = pack(ledger, place);
    }
    hs_ledger_free(&before);
    hs_array_free(&list);
}

void hs_ledger_free(hs_ledger *ledger) {
    hs_array_free(&ledger->rows);
    hs_array_free(&ledger->entries);
    hs_idmap_free(&ledger->large_sizes);
    *ledger = (hs_ledger){0};
}
