// Policies across heap sizes: the curves of a sweep, and the bars of minimum heaps.
#pragma once

#include <stdint.h>

#include "plots/plot.h"

typedef struct {
    const char *label; // Points of one label are neighbours, in ascending heap size.
    uint64_t heap_bytes;
    bool is_oom;
    double effort;
    double oom_seconds; // Of the failure, or forecast for a leak that survived; else NAN.
    uint64_t oom_allocated_bytes;
} hs_sweep_point;

// GC work against heap size, with the sizes at which each policy fails.
hs_plot *hs_plot_work(const hs_sweep_point *points, size_t count, const char *title);
// When each heap size fails: by the clock, or by allocation if there is none.
hs_plot *hs_plot_failure_times(const hs_sweep_point *points, size_t count, const char *title);

typedef struct {
    const char *label;
    uint64_t live_bytes, waste_bytes, fragmented_bytes;                     // Parts of the minimum.
    uint64_t min_heap_bytes, low_bytes, high_bytes, comfortable_heap_bytes; // Or UINT64_MAX.
} hs_minimum_bar;

hs_plot *hs_plot_minima(const hs_minimum_bar *bars, size_t count, const char *title);
