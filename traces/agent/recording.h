// One recording: turns what happens in the JVM into a stream. The caller lets in one thread at a
// time, and stops the recording as soon as a call returns false.
#pragma once

#include "traces/agent/clock.h"
#include "traces/agent/collector.h"
#include "traces/agent/options.h"
#include "traces/agent/output.h"
#include "traces/agent/schedule.h"
#include "traces/agent/shapes.h"
#include "traces/agent/sites.h"
#include "traces/agent/tracker.h"
#include "traces/hst/writer.h"

// Set `options` and zero the rest.
typedef struct {
    hs_agent_options options;
    hs_error error;

    hs_output output;
    hs_hst_writer *writer;
    hs_stream stream;
    hs_builder builder;
    bool is_published;

    hs_shapes shapes;
    hs_sites sites;
    hs_tracker tracker;
    hs_collector collector;
    hs_schedule schedule;
    HS_ARRAY(uint32_t) kinds; // By shape.

    hs_clock clock;
    uint64_t allocation_count;
    uint64_t untimed_bytes;               // Allocated since the clock was told.
    uint64_t checkpoint_wall_nanoseconds; // When the last one ended.
} hs_recording;

// Opens the file and records the objects that are already there.
bool hs_recording_start(hs_recording *recording, hs_vm vm);
// The program has proved to run: the file may replace an older one.
bool hs_recording_publish(hs_recording *recording);

// HS_NONE on failure. `thread` is NULL for the current one.
uint32_t hs_recording_add_thread(hs_recording *recording, hs_vm vm, jthread thread);
bool hs_recording_allocation(hs_recording *recording, hs_vm vm, uint32_t thread,
                             hs_allocation allocation);
bool hs_recording_explicit_gc(hs_recording *recording, hs_vm vm);
bool hs_recording_out_of_memory(hs_recording *recording, hs_vm vm);
// Takes a checkpoint if allocations have waited long for one, as on a quiet server.
bool hs_recording_catch_up(hs_recording *recording, hs_vm vm);

// Takes the last checkpoint and writes the end mark.
bool hs_recording_finish(hs_recording *recording, hs_vm vm);
// Closes the file, finished or not.
void hs_recording_close(hs_recording *recording);
// Gives the memory back, for a program that goes on.
void hs_recording_release(hs_recording *recording, hs_vm vm);
