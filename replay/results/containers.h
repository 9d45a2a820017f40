// What must hold the heap: a JVM's container, or an Android device.
#pragma once

#include "policies/android/devices.h"
#include "policies/hotspot/flags/container.h"
#include "replay/cli/command.h"
#include "replay/cli/json.h"

extern const option_spec container_options[]; // --outside-heap

typedef struct {
    bool is_given;
    allowance given;
    uint64_t measured_bytes; // The input's hs_figures.beside_heap_bytes, once it has been read.
} outside_heap;

// Exits on a mistake.
outside_heap outside_heap_of(const arguments *given);
hs_container container_for(uint64_t heap_bytes, outside_heap outside);
json_t *container_record(const hs_container *box, outside_heap outside);
// Where the allowance comes from, in words.
const char *allowance_origin(outside_heap outside);
void say_container(const hs_container *box, outside_heap outside);
// Whether an Android app gets that heap on the device, and how.
void say_device(hs_app_limits limits, uint64_t heap_bytes);
