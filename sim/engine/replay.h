// The replay loop: reads a stream once and runs any number of trials over it.
#pragma once

#include "sim/engine/costs.h"
#include "sim/engine/result.h"
#include "sim/stream/stream.h"

// Where to put a death that is known only to a checkpoint.
typedef enum {
    HS_PLACE_LIKELY,   // Most of the young die soon; live bytes run between the measured values.
    HS_PLACE_EARLIEST, // A lower bound on live bytes.
    HS_PLACE_LATEST,   // An upper bound.
} hs_placement;

// Every callback is optional. Those of one trial never run at the same time, but they may run on
// any thread.
typedef struct {
    void (*collected)(void *context, const hs_world *world, const hs_collection *collection);
    // At the start, the end, each failure, and about a thousand even steps of allocation for each
    // doubling of the bytes allocated.
    void (*sampled)(void *context, const hs_world *world);
    // `offset_bytes` is HS_UNKNOWN for a refusal. Listening to this turns the fast path off.
    void (*placed)(void *context, uint64_t allocation, uint64_t offset_bytes);
    // Lines of the runtime's own GC log.
    void (*logged)(void *context, const char *lines);
    void *context;
} hs_listener;

// An assumption of every recording.
#define HS_CHECKPOINT_ASSUMPTION                                                                   \
    "Deaths are known only to a checkpoint. Between two, most of the young die soon after "        \
    "birth and live bytes run from one measured value to the next."

// For listeners.
hs_heap_state hs_world_state(const hs_world *world);
void hs_world_walk(const hs_world *world, hs_extent_visitor visitor);

typedef struct {
    const hs_policy *policy;
    hs_config config;
    hs_calibration calibration; // Without one, that of the log that the stream came from.
    bool keep_going;            // After a refusal, as a program that catches the error does.
    bool check;                 // The invariants, after every collection and at the end. Slow.
    bool verdict_only;          // Skips the forecast, and what fills the heap at a failure.
    bool forces_gc;             // At each checkpoint, as the recorder or another tool did.
    bool may_not_start; // A configuration that the policy rejects is then a result, not an error.
    hs_listener listener;
} hs_trial;

// In another heap, which the runtime may refuse.
hs_trial hs_trial_resized(const hs_trial *trial, uint64_t heap_bytes);

typedef struct {
    hs_placement placement;
    unsigned jobs; // Threads; 0 is one. The results do not depend on it.
} hs_replay_options;

// Fills a result for each trial, and `stream`, which must be zeroed. The caller frees them all,
// after a failure too. A predicted OutOfMemoryError is a result, not a failure.
bool hs_replay(hs_source source, hs_stream *stream, const hs_trial *trials, size_t trial_count,
               hs_replay_options options, hs_result *results, hs_error *error);

// The same source with every death at its place, and nothing after the last checkpoint.
typedef struct {
    hs_source source;
    hs_placement placement;
} hs_placed_source;

// `placed` must outlive the source returned.
hs_source hs_source_with_placed_deaths(hs_placed_source *placed);
