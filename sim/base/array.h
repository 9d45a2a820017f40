// The growable array. A zeroed one is empty. The macros evaluate `array` more than once.
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define HS_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

#define HS_LENGTH(fixed_array) (sizeof(fixed_array) / sizeof(fixed_array)[0])

void *hs_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes);
void *hs_array_grow_zeroed(void *items, size_t *count, size_t *capacity, size_t wanted,
                           size_t item_bytes);

#define hs_array_reserve(array, wanted)                                                            \
    ((wanted) > (array)->capacity                                                                  \
         ? (void)((array)->items = hs_array_grow((array)->items, &(array)->capacity, (wanted),     \
                                                 sizeof *(array)->items))                          \
         : (void)0)

// Appends zeroed items until there are at least `wanted`.
#define hs_array_extend(array, wanted)                                                             \
    ((wanted) > (array)->count ? (void)((array)->items = hs_array_grow_zeroed(                     \
                                            (array)->items, &(array)->count, &(array)->capacity,   \
                                            (wanted), sizeof *(array)->items))                     \
                               : (void)0)

// The value must not be read from the array itself through a pointer: the items may move.
#define hs_array_push(array, ...)                                                                  \
    (hs_array_reserve(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),  \
     (void)(array)->count++)

#define hs_array_append(array, values, added)                                                      \
    ((added) ? (hs_array_reserve(array, (array)->count + (added)),                                 \
                memcpy((array)->items + (array)->count, values, (added) * sizeof *(array)->items), \
                (void)((array)->count += (added)))                                                 \
             : (void)0)

#define hs_array_last(array) (&(array)->items[(array)->count - 1])

#define hs_array_sort(array, compare)                                                              \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)   \
                        : (void)0)

#define hs_array_free(array)                                                                       \
    (free((array)->items), (array)->items = NULL, (void)((array)->count = (array)->capacity = 0))
