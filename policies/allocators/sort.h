// Sorting by address. Sweeps do it at every collection, where qsort would be their largest cost.
#pragma once

#include <stdint.h>

#include "sim/base/array.h"

typedef struct {
    uint64_t offset_bytes;
    uint64_t value;
} hs_located;

typedef HS_ARRAY(hs_located) hs_located_list;

// Ascending and stable.
void hs_sort_by_offset(hs_located_list *list);
