// Allocation that never returns NULL, so that models and readers need no error path for it.
#pragma once

#include <stddef.h>

// Zeroed. Release with free().
void *hs_alloc(size_t count, size_t item_bytes);
void *hs_resize(void *memory, size_t count, size_t item_bytes);
void hs_prefer_huge_pages(void *memory, size_t bytes);
char *hs_copy_string(const char *text);
char *hs_copy_substring(const char *text, size_t length);

// The handler must not return: it exits or jumps. Without one, the process aborts.
void hs_on_out_of_memory(void (*handler)(void));
