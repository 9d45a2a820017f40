#include "sim/base/array.h"

#include <string.h>

#include "sim/base/memory.h"

void *hs_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes) {
    size_t grown = *capacity + *capacity / 2 + 4;
    if (grown < wanted)
        grown = wanted;
    items = hs_resize(items, grown, item_bytes);
    *capacity = grown;
    return items;
}

void *hs_array_grow_zeroed(void *items, size_t *count, size_t *capacity, size_t wanted,
                           size_t item_bytes) {
    if (wanted > *capacity)
        items = hs_array_grow(items, capacity, wanted, item_bytes);
    memset((char *)items + *count * item_bytes, 0, (wanted - *count) * item_bytes);
    *count = wanted;
    return items;
}
