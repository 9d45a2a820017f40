// How events travel: a source pushes blocks into a sink. Nobody holds a whole stream.
#pragma once

#include "sim/base/text.h"
#include "sim/catalog.h"
#include "sim/event.h"
#include "sim/origin.h"

typedef struct {
    char *name;
    char *value;
} hs_property;

typedef struct {
    uint64_t young, full; // Collections.
    uint64_t peak_after_bytes;
    uint64_t has_failed;
    // Of the `timed` collections that give their times, and the allocation that led to them.
    uint64_t timed, allocated_bytes, pause_nanoseconds, cycle_nanoseconds, program_nanoseconds;
    uint64_t full_pauses, full_nanoseconds; // Of those: full collections that stop the program.
} hs_run_totals;

// What a source knows beyond its events; 0 says nothing. It may set these until it ends. All are
// of one type, so that one table can store them (traces/stored.h).
typedef struct {
    // The real peak of live bytes may be this much lower or higher than the stream's, and a further
    // share either way, in parts per million. Each widens the range of a minimum heap.
    uint64_t peak_less_bytes, peak_more_bytes, peak_error_ppm;
    uint64_t is_lower_bound;  // See hs_stream_set_lower_bound.
    uint64_t footprint_bytes; // That the run really took. Its runtime gets no smaller minimum heap.
    // The leak detector's verdict, where the source saw more than its events show: 1 + an hs_trend,
    // and the pace of a leak.
    uint64_t trend, growth_bytes_per_day, slowest_bytes_per_day, fastest_bytes_per_day;
    // The program had been running, and the births before the first checkpoint only rebuild its
    // heap. Set it before the stream begins.
    uint64_t opens_mid_run;
    // A log's stream, replayed in the log's heap under the property HS_CHECKED_POLICY.
    uint64_t checked_heap_bytes, checked_initial_bytes, checked_gc_threads;
    // A sample has `logged` too. Its full pauses are those that it forced at its checkpoints.
    hs_run_totals logged, replayed;
    // The process's resident set at its peak, the heap that was committed then, and the most that
    // was ever resident outside the heap. The recorder's own memory is left out.
    uint64_t peak_resident_bytes, committed_heap_bytes, beside_heap_bytes;
} hs_figures;

#define HS_CHECKED_POLICY "checked with"
#define HS_SAMPLED_TYPES "types and sites" // Set where they say nothing of what is live.
#define HS_SOFT_CACHE "soft cache"         // Its size, and what it holds.
#define HS_RECORDING_COST "cost"           // To the program that was sampled.

// All of a stream but its events. The caller zeroes it, the source fills it as it reads, and it
// outlives the reading. The catalog holds what a block refers to before that block is sent.
typedef struct {
    const char *format; // A static string.
    hs_origin origin;
    hs_catalog catalog;
    HS_ARRAY(hs_property) properties; // For people: the VM, its flags, the command.
    hs_notes assumptions;
    hs_notes warnings;
    hs_figures figures;
} hs_stream;

// Copies both strings. Replaces an earlier value.
void hs_stream_set_property(hs_stream *stream, const char *name, const char *value);
// NULL if it is not set.
const char *hs_stream_property(const hs_stream *stream, const char *name);
// The program needs more than the stream shows, by an unknown amount. `reason` starts a warning.
void hs_stream_set_lower_bound(hs_stream *stream, const char *reason);
// Adds the other's properties and notes, and takes its figures.
void hs_stream_add_knowledge(hs_stream *stream, const hs_stream *other);
// Its peak live set was not seen whole: it is inferred or sampled, or its source doubts it.
bool hs_stream_is_estimate(const hs_stream *stream);
void hs_stream_free(hs_stream *stream);

typedef enum {
    HS_FLOW_MORE,
    HS_FLOW_ENOUGH, // The sink needs no more: the source stops and reports success.
    HS_FLOW_FAILED,
} hs_flow;

typedef struct {
    // Once, before any block, when the origin is final.
    hs_flow (*begin)(void *context, hs_stream *stream, hs_error *error);
    // The block is valid only during the call, and passes hs_block_check.
    hs_flow (*take)(void *context, const hs_block *block, hs_error *error);
    void *context;
} hs_sink;

// Searches read a source several times, and expect the same stream each time.
typedef struct {
    bool (*read)(void *context, hs_stream *stream, hs_sink sink, hs_error *error);
    void *context;
} hs_source;

// Fills `stream` and passes over the events: all of them, or none if only its start is wanted.
bool hs_source_skim(hs_source source, bool to_end, hs_stream *stream, hs_error *error);
