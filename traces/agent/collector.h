// Makes the JVM collect the whole heap, and clear soft references as it would just before an
// OutOfMemoryError.
#pragma once

#include "traces/agent/vm.h"

typedef struct {
    jclass object_class;
    jfieldID last_use_field; // SoftReference.timestamp
    HS_ARRAY(jweak) soft_references;
    // A canary is released once a full collection has made it old. Its death then proves another.
    jobject old_canary, young_canary;
} hs_collector;

void hs_collector_start(hs_collector *collector, hs_vm vm);
void hs_collector_watch_soft_reference(hs_collector *collector, hs_vm vm, jobject reference);

// The next collection will clear every softly reachable object.
void hs_collector_age_soft_references(hs_collector *collector, hs_vm vm);

// False if the JVM would not do it for now. With `may_allocate` it makes one 16-byte object.
bool hs_collect(hs_collector *collector, hs_vm vm, bool may_allocate);
