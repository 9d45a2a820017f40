#include "sim/base/memory.h"

#include <stdlib.h>
#include <string.h>

static void (*out_of_memory_handler)(void);

void hs_on_out_of_memory(void (*handler)(void)) {
    out_of_memory_handler = handler;
}

static void *checked(void *memory) {
    if (memory)
        return memory;
    if (out_of_memory_handler)
        out_of_memory_handler();
    abort();
}

void *hs_alloc(size_t count, size_t item_bytes) {
    return checked(calloc(count ? count : 1, item_bytes));
}

void *hs_resize(void *memory, size_t count, size_t item_bytes) {
    return checked(reallocarray(memory, count ? count : 1, item_bytes));
}

char *hs_copy_string(const char *text) {
    return checked(strdup(text));
}

char *hs_copy_substring(const char *text, size_t length) {
    return checked(strndup(text, length));
}
