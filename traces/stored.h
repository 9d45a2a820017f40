// What the two stored forms of a stream, .hst and CSV, have in common.
#pragma once

#include <stddef.h>
#include <string.h>

#include "sim/stream/stream.h"

// The sizes of a layout, by the names that they have in files.
static const struct {
    const char *key;
    size_t offset;
} HS_LAYOUT_SIZES[] = {
    {"header_bytes", offsetof(hs_layout, header_bytes)},
    {"reference_bytes", offsetof(hs_layout, reference_bytes)},
    {"array_base_bytes", offsetof(hs_layout, array_base_bytes)},
    {"wide_array_base_bytes", offsetof(hs_layout, wide_array_base_bytes)},
    {"alignment_bytes", offsetof(hs_layout, alignment_bytes)},
    {"narrowest_field_bytes", offsetof(hs_layout, narrowest_field_bytes)},
};

static inline uint32_t *hs_layout_size(hs_layout *layout, size_t index) {
    return (uint32_t *)((char *)layout + HS_LAYOUT_SIZES[index].offset);
}

// The members of hs_figures, likewise.
static const struct {
    const char *key;
    size_t offset;
} HS_FIGURES[] = {
    {"peak_less_bytes", offsetof(hs_figures, peak_less_bytes)},
    {"peak_more_bytes", offsetof(hs_figures, peak_more_bytes)},
    {"peak_error_ppm", offsetof(hs_figures, peak_error_ppm)},
    {"lower_bound", offsetof(hs_figures, is_lower_bound)},
    {"footprint_bytes", offsetof(hs_figures, footprint_bytes)},
    {"opens_mid_run", offsetof(hs_figures, opens_mid_run)},
    {"trend", offsetof(hs_figures, trend)},
    {"growth_bytes_per_day", offsetof(hs_figures, growth_bytes_per_day)},
    {"slowest_bytes_per_day", offsetof(hs_figures, slowest_bytes_per_day)},
    {"fastest_bytes_per_day", offsetof(hs_figures, fastest_bytes_per_day)},
    {"checked_heap_bytes", offsetof(hs_figures, checked_heap_bytes)},
    {"checked_initial_bytes", offsetof(hs_figures, checked_initial_bytes)},
    {"checked_gc_threads", offsetof(hs_figures, checked_gc_threads)},
    {"logged_young", offsetof(hs_figures, logged.young)},
    {"logged_full", offsetof(hs_figures, logged.full)},
    {"logged_peak_after_bytes", offsetof(hs_figures, logged.peak_after_bytes)},
    {"logged_failure", offsetof(hs_figures, logged.has_failed)},
    {"logged_timed", offsetof(hs_figures, logged.timed)},
    {"logged_allocated_bytes", offsetof(hs_figures, logged.allocated_bytes)},
    {"logged_pause_nanoseconds", offsetof(hs_figures, logged.pause_nanoseconds)},
    {"logged_cycle_nanoseconds", offsetof(hs_figures, logged.cycle_nanoseconds)},
    {"logged_program_nanoseconds", offsetof(hs_figures, logged.program_nanoseconds)},
    {"logged_full_pauses", offsetof(hs_figures, logged.full_pauses)},
    {"logged_full_nanoseconds", offsetof(hs_figures, logged.full_nanoseconds)},
    {"replayed_young", offsetof(hs_figures, replayed.young)},
    {"replayed_full", offsetof(hs_figures, replayed.full)},
    {"replayed_peak_after_bytes", offsetof(hs_figures, replayed.peak_after_bytes)},
    {"replayed_failure", offsetof(hs_figures, replayed.has_failed)},
    {"peak_resident_bytes", offsetof(hs_figures, peak_resident_bytes)},
    {"committed_heap_bytes", offsetof(hs_figures, committed_heap_bytes)},
    {"beside_heap_bytes", offsetof(hs_figures, beside_heap_bytes)},
    {"replayed_allocated_bytes", offsetof(hs_figures, replayed.allocated_bytes)},
    {"replayed_pause_nanoseconds", offsetof(hs_figures, replayed.pause_nanoseconds)},
    {"replayed_cycle_nanoseconds", offsetof(hs_figures, replayed.cycle_nanoseconds)},
};

static inline uint64_t *hs_figure(hs_figures *figures, size_t index) {
    return (uint64_t *)((char *)figures + HS_FIGURES[index].offset);
}

// Whether a writer has yet to write that figure. It is then noted in `written`.
static inline bool hs_figure_is_news(hs_figures *written, hs_figures figures, size_t index) {
    bool is_news = *hs_figure(written, index) != *hs_figure(&figures, index);
    *hs_figure(written, index) = *hs_figure(&figures, index);
    return is_news;
}

// Each new property is compared with all before it, so a file may not bring any number of them.
static inline bool hs_properties_check(const hs_stream *stream, hs_error *error) {
    enum { MAX_PROPERTIES = 1000 };
    return stream->properties.count <= MAX_PROPERTIES ||
           hs_fail(error, "more than %d properties, which is the limit", MAX_PROPERTIES);
}

// Whether a writer has yet to write this value. It is then noted in `written`.
static inline bool hs_property_is_news(hs_stream *written, const hs_property *property) {
    const char *value = hs_stream_property(written, property->name);
    if (value && strcmp(value, property->value) == 0)
        return false;
    hs_stream_set_property(written, property->name, property->value);
    return true;
}
