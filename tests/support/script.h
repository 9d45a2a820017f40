// Streams written by a function in a test, and replays of them with every invariant checked.
#pragma once

#include "sim/engine/replay.h"
#include "sim/stream/builder.h"

typedef struct script script;

struct script {
    void (*write)(script *self);
    const void *argument;
    hs_origin origin;
    // Set while `write` runs.
    hs_builder builder;
    hs_catalog *catalog;
    hs_stream *stream;
};

// An object of exactly that size. Returns its number.
uint64_t script_allocate(script *self, uint64_t bytes); // A byte array.
uint64_t script_allocate_type(script *self, const char *type_name, uint64_t bytes);
uint32_t script_shape(script *self, const char *type_name, uint64_t bytes);
void script_free(script *self, uint64_t object);

hs_source script_source(script *self);

// `parameters` is "key=value:..." or "". Checking is on.
hs_trial trial_of(const hs_policy *policy, uint64_t heap_bytes, const char *parameters);
// Fails the test on an error. The result needs no freeing, and has no assumptions.
hs_result script_replay(script *self, hs_trial trial);
