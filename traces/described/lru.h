// The entries of a described cache, in order of last use. A zeroed one is empty.
#pragma once

#include "sim/base/array.h"
#include "sim/base/idmap.h"

typedef struct {
    uint64_t key, object, bytes;
    size_t older, newer;
} hs_lru_entry;

typedef struct {
    HS_ARRAY(hs_lru_entry) ring; // Entry 0 joins the newest to the oldest.
    HS_ARRAY(size_t) spare;
    hs_idmap places;
    uint64_t bytes;
} hs_lru;

// Whether the key is there. It is then the newest.
bool hs_lru_touch(hs_lru *cache, uint64_t key);
void hs_lru_add(hs_lru *cache, uint64_t key, uint64_t object, uint64_t bytes);
// Removes the oldest entry, which must exist, and returns its object.
uint64_t hs_lru_evict(hs_lru *cache);
void hs_lru_free(hs_lru *cache);
