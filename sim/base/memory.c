#include "sim/base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, LARGE_BYTES = 8 << 20 };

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

void hs_prefer_huge_pages(void *memory, size_t bytes) {
    size_t into_page = (uintptr_t)memory % PAGE_BYTES;
    madvise((char *)memory - into_page, bytes + into_page, MADV_HUGEPAGE);
}

// Faulting in a large array a small page at a time costs as much as parsing what fills it.
void *hs_resize(void *memory, size_t count, size_t item_bytes) {
    memory = checked(reallocarray(memory, count ? count : 1, item_bytes));
    if (count * item_bytes >= LARGE_BYTES)
        hs_prefer_huge_pages(memory, count * item_bytes);
    return memory;
}

char *hs_copy_string(const char *text) {
    return checked(strdup(text));
}

char *hs_copy_substring(const char *text, size_t length) {
    return checked(strndup(text, length));
}
