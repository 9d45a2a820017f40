// What the readers of exact traces share: turning a tracer's numbers for objects, classes, sites
// and threads into the stream's own.
#pragma once

#include "traces/exact/names.h"
#include "traces/format.h"

typedef struct {
    hs_input *input;
    hs_stream *stream;
    bool is_hexadecimal; // How the trace writes numbers, and so how labels show them.
    hs_trace_names names;
    bool has_used_names;
    hs_idmap types[2], sites, threads; // The second map of types is for arrays.
    uint64_t last_thread_id;
    uint32_t last_thread;

    // Most ids count up and most objects die young, so an id first takes the slot that its low bits
    // name. It moves to `oldest_by_id` only when another needs that slot.
    hs_idmap_slot *recent;
    uint64_t highest_id;
    // Ids that are hash codes can collide. Live objects with one id then form a queue.
    hs_idmap oldest_by_id, newest_by_id, next_with_same_id;
    uint64_t births, deaths, unknown_deaths, duplicate_ids;
} hs_trace;

// Loads --names. `trace` must be freed after a failure too.
bool hs_trace_start(hs_trace *trace, const hs_reading *reading, hs_error *error);

// Each gives an index in the catalog, or HS_NONE and an error.
uint32_t hs_trace_type(hs_trace *trace, uint64_t class_id, bool is_array, hs_error *error);
uint32_t hs_trace_type_named(hs_trace *trace, const char *jvm_name, hs_error *error);
uint32_t hs_trace_site(hs_trace *trace, uint64_t site_id, hs_error *error);
uint32_t hs_trace_thread(hs_trace *trace, uint64_t thread_id, hs_error *error);

void hs_trace_note_birth(hs_trace *trace, uint64_t id, uint64_t object);
// The object that dies, or HS_ABSENT if none with that id is live.
uint64_t hs_trace_note_death(hs_trace *trace, uint64_t id);

// Warns of what was noted: no births, no deaths, unknown and duplicate ids.
void hs_trace_report(const hs_trace *trace);
// The part of that which is about --names, for a reader that keeps its own ids.
void hs_trace_report_names(const hs_trace *trace);
void hs_trace_free(hs_trace *trace);
