// What every way of recording a JVM needs: the file, the stream and its catalog, and the collector.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "sim/stream/builder.h"
#include "traces/agent/collector.h"
#include "traces/agent/options.h"
#include "traces/agent/output.h"
#include "traces/agent/shapes.h"
#include "traces/agent/sites.h"
#include "traces/hst/writer.h"

// The pauses that the JVM has ended, and their length.
typedef struct {
    _Atomic uint64_t count, nanoseconds;
} hs_jvm_pauses;

// Set the first three and zero the rest.
typedef struct {
    hs_agent_options options;
    pthread_mutex_t *turn; // Held during each call of a recorder but `create`.
    const hs_jvm_pauses *jvm_pauses;
    hs_error error;

    hs_output output;
    hs_hst_writer *writer;
    hs_stream stream;
    hs_builder builder;
    bool is_published;

    hs_shapes shapes;
    hs_sites sites;
    hs_collector collector;
    bool is_concurrent;
    bool has_checkpoint;     // The file holds one, and so is of use.
    uint64_t recorder_bytes; // The most memory that following objects has taken.
} hs_capture;

// A way of recording. The caller lets in one thread at a time, and stops the recording as soon as a
// call returns false.
typedef struct {
    // It may run Java code, which the others must not: a thread that waits for its turn may hold
    // any of the program's locks.
    void *(*create)(hs_capture *capture, hs_vm vm);
    // Takes in the objects that are already there.
    bool (*start)(void *self, hs_vm vm);
    bool (*allocation)(void *self, hs_vm vm, uint32_t thread, hs_allocation allocation);
    bool (*explicit_gc)(void *self, hs_vm vm);
    bool (*out_of_memory)(void *self, hs_vm vm);
    // On the agent's own thread, several times a second.
    bool (*catch_up)(void *self, hs_vm vm);
    // Takes the last checkpoint.
    bool (*finish)(void *self, hs_vm vm);
    void (*destroy)(void *self, hs_vm vm);
} hs_recorder;

extern const hs_recorder hs_full_recorder, hs_sampling_recorder;

// Describes the JVM, and refuses one that cannot be recorded. It runs Java code.
bool hs_capture_prepare(hs_capture *capture, hs_vm vm);
// Starts the stream, in the file that the options name unless `output` has one.
bool hs_capture_open(hs_capture *capture);
// The program has proved to run: the file may replace an older one.
bool hs_capture_publish(hs_capture *capture);

// HS_NONE on failure. `thread` is NULL for the current one.
uint32_t hs_capture_add_thread(hs_capture *capture, hs_vm vm, jthread thread);
// NULL on failure.
jweak hs_capture_follow(hs_capture *capture, hs_vm vm, jobject object);
// Up to JDK 18, the gaps in a heap look like arrays of int and plain objects.
bool hs_capture_may_be_filler(const hs_capture *capture, uint32_t type);
// At the start, where a JVM that will not collect is a failure.
bool hs_capture_collect(hs_capture *capture, hs_vm vm);
bool hs_capture_fail_to_collect(hs_capture *capture);
// Later it is a warning.
void hs_capture_miss_checkpoint(hs_capture *capture);

// What is saved survives kill -9.
bool hs_capture_save(hs_capture *capture);
// Writes the end mark.
bool hs_capture_finish(hs_capture *capture);
// Closes the file, finished or not.
void hs_capture_free(hs_capture *capture, hs_vm vm);
