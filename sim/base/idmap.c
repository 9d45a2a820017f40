// Open addressing with linear probing. Removal shifts entries back, so there are no tombstones and
// a map that follows a live set stays as quick as a fresh one.
#include "sim/base/idmap.h"

#include <stdlib.h>
#include <string.h>

#include "sim/base/memory.h"

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 29;
}

static uint64_t word_at(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

// Every line of a log is hashed. Two chains of multiplications run side by side, and the last words
// overlap so that no loop takes single bytes.
uint64_t hs_hash(const void *bytes, size_t length) {
    const size_t word = sizeof(uint64_t);
    const uint8_t *at = bytes;
    uint64_t even = mix(length), odd = 0;
    if (length < word) {
        for (size_t i = 0; i < length; i++)
            odd = odd << 8 | at[i];
        return mix(even ^ odd);
    }
    const uint8_t *end = at + length;
    for (; (size_t)(end - at) > 2 * word; at += 2 * word) {
        even = mix(even ^ word_at(at));
        odd = mix(odd ^ word_at(at + word));
    }
    even = mix(even ^ word_at(length < 2 * word ? at : end - 2 * word));
    return mix(mix(even) + mix(odd ^ word_at(end - word)));
}

static size_t home_of(const hs_idmap *map, uint64_t key) {
    return (size_t)(mix(key) * UINT64_C(0x9e3779b97f4a7c15) >> 24) & (map->slot_count - 1);
}

// The slot that holds the key, or the empty one where it belongs.
static hs_idmap_slot *slot_for(const hs_idmap *map, uint64_t key) {
    size_t at = home_of(map, key);
    while (map->slots[at].value_plus_one && map->slots[at].key != key)
        at = (at + 1) & (map->slot_count - 1);
    return &map->slots[at];
}

static void grow(hs_idmap *map) {
    hs_idmap old = *map;
    size_t slot_count = old.slot_count ? 2 * old.slot_count : 16;
    map->slots = hs_alloc(slot_count, sizeof *map->slots);
    map->slot_count = slot_count;
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].value_plus_one)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint64_t hs_idmap_get(const hs_idmap *map, uint64_t key) {
    return map->count ? slot_for(map, key)->value_plus_one - 1 : HS_ABSENT;
}

uint64_t hs_idmap_put(hs_idmap *map, uint64_t key, uint64_t value) {
    if (4 * (map->count + 1) > 3 * map->slot_count)
        grow(map);
    hs_idmap_slot *slot = slot_for(map, key);
    uint64_t before = slot->value_plus_one - 1;
    map->count += before == HS_ABSENT;
    *slot = (hs_idmap_slot){key, value + 1};
    return before;
}

uint64_t hs_idmap_remove(hs_idmap *map, uint64_t key) {
    if (!map->count)
        return HS_ABSENT;
    size_t wrap = map->slot_count - 1;
    size_t gap = (size_t)(slot_for(map, key) - map->slots);
    uint64_t before = map->slots[gap].value_plus_one - 1;
    if (before == HS_ABSENT)
        return before;
    for (size_t at = (gap + 1) & wrap; map->slots[at].value_plus_one; at = (at + 1) & wrap) {
        size_t displacement = (at - home_of(map, map->slots[at].key)) & wrap;
        if (displacement >= ((at - gap) & wrap)) {
            map->slots[gap] = map->slots[at];
            gap = at;
        }
    }
    map->slots[gap].value_plus_one = 0;
    map->count--;
    return before;
}

void hs_idmap_add(hs_idmap *map, uint64_t key, uint64_t amount) {
    uint64_t value = hs_idmap_get(map, key), sum;
    bool overflows = __builtin_add_overflow(value == HS_ABSENT ? 0 : value, amount, &sum);
    hs_idmap_put(map, key, overflows || sum == HS_ABSENT ? HS_ABSENT - 1 : sum);
}

bool hs_idmap_next(const hs_idmap *map, size_t *position, uint64_t *key, uint64_t *value) {
    while (*position < map->slot_count) {
        const hs_idmap_slot *slot = &map->slots[(*position)++];
        if (slot->value_plus_one) {
            *key = slot->key;
            *value = slot->value_plus_one - 1;
            return true;
        }
    }
    return false;
}

void hs_idmap_free(hs_idmap *map) {
    free(map->slots);
    *map = (hs_idmap){0};
}
