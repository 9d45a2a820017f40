// How a Dalvik heap sets its limits, and allocation within them: HeapSource in Dalvik's source.
#pragma once

#include "policies/dalvik/heap.h"

enum { HS_DALVIK_UTILIZATION_SCALE = 1024 }; // HEAP_UTILIZATION_MAX

// Reads the settings and opens the app's heap. The profile must be set.
bool hs_dalvik_open(hs_dalvik_heap *heap, const hs_config *config, hs_error *error);

// The size at which `live_bytes` would meet a utilization, within the bounds on free space.
uint64_t hs_dalvik_target_bytes(const hs_dalvik_heap *heap, uint64_t live_bytes,
                                uint64_t utilization);
// After a collection.
void hs_dalvik_resize(hs_dalvik_heap *heap);
// Lowers the limits to what is allocated now.
void hs_dalvik_snap(hs_dalvik_heap *heap);

bool hs_dalvik_allocate_within_limits(hs_dalvik_heap *heap, const hs_request *request,
                                      uint64_t *offset_bytes);
// Lifts the limits as far as the cap allows.
bool hs_dalvik_allocate_and_grow(hs_dalvik_heap *heap, const hs_request *request,
                                 uint64_t *offset_bytes);
