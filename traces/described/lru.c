#include "traces/described/lru.h"

static void unlink_entry(hs_lru_entry *ring, size_t place) {
    ring[ring[place].older].newer = ring[place].newer;
    ring[ring[place].newer].older = ring[place].older;
}

static void link_as_newest(hs_lru_entry *ring, size_t place) {
    ring[place].older = ring[0].older;
    ring[place].newer = 0;
    ring[ring[0].older].newer = place;
    ring[0].older = place;
}

bool hs_lru_touch(hs_lru *cache, uint64_t key) {
    uint64_t place = hs_idmap_get(&cache->places, key);
    if (place == HS_ABSENT)
        return false;
    unlink_entry(cache->ring.items, place);
    link_as_newest(cache->ring.items, place);
    return true;
}

void hs_lru_add(hs_lru *cache, uint64_t key, uint64_t object, uint64_t bytes) {
    hs_array_extend(&cache->ring, 1);
    size_t place =
        cache->spare.count ? cache->spare.items[--cache->spare.count] : cache->ring.count;
    hs_array_extend(&cache->ring, place + 1);
    cache->ring.items[place] = (hs_lru_entry){.key = key, .object = object, .bytes = bytes};
    link_as_newest(cache->ring.items, place);
    hs_idmap_put(&cache->places, key, place);
    cache->bytes += bytes;
}

uint64_t hs_lru_evict(hs_lru *cache) {
    size_t place = cache->ring.items[0].newer;
    hs_lru_entry oldest = cache->ring.items[place];
    unlink_entry(cache->ring.items, place);
    hs_array_push(&cache->spare, place);
    hs_idmap_remove(&cache->places, oldest.key);
    cache->bytes -= oldest.bytes;
    return oldest.object;
}

void hs_lru_free(hs_lru *cache) {
    hs_array_free(&cache->ring);
    hs_array_free(&cache->spare);
    hs_idmap_free(&cache->places);
}
