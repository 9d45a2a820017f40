// The three ways in which `heapsim info` shows a stream.
#pragma once

#include "replay/dumps/views.h"
#include "sim/analysis/statistics.h"
#include "traces/format.h"

typedef struct {
    const char *input;
    const hs_format *format;
    const hs_stream *stream;
    const hs_statistics *statistics;
    size_t top_count;            // How many types, sites and threads to list.
    const dump_findings *series; // Of several histograms; else NULL.
} stream_info;

void info_print_text(const stream_info *info);
// Only the types and sites that allocate most.
void info_print_allocators(const stream_info *info);
void info_print_json(const stream_info *info);
void info_print_csv(const stream_info *info);
