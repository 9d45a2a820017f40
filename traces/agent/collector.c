#include "traces/agent/collector.h"

#include <sched.h>

#include "traces/agent/clock.h"

#define PATIENCE_NANOSECONDS (HS_SECOND / 2)
// In milliseconds: older than any SoftRefLRUPolicyMSPerMB keeps, and far from overflow.
#define LONG_AGO (-(INT64_C(1) << 60))

static jobject new_canary(const hs_collector *collector, hs_vm vm) {
    jobject local = JNI(vm, AllocObject, collector->object_class);
    if (!local)
        hs_vm_clear_exception(vm);
    jobject canary = JNI(vm, NewGlobalRef, local);
    JNI(vm, DeleteLocalRef, local);
    return canary;
}

void hs_collector_start(hs_collector *collector, hs_vm vm) {
    collector->object_class = JNI(vm, NewGlobalRef, JNI(vm, FindClass, "java/lang/Object"));
    jclass soft_class = JNI(vm, FindClass, "java/lang/ref/SoftReference");
    collector->last_use_field = JNI(vm, GetFieldID, soft_class, "timestamp", "J");
    hs_vm_clear_exception(vm);
    collector->old_canary = new_canary(collector, vm);
    collector->young_canary = new_canary(collector, vm);
}

void hs_collector_watch_soft_reference(hs_collector *collector, hs_vm vm, jobject reference) {
    if (collector->last_use_field)
        hs_array_push(&collector->soft_references, JNI(vm, NewWeakGlobalRef, reference));
}

// HotSpot clears a soft reference by the time of its last use. No flag makes it clear a busy one.
void hs_collector_age_soft_references(hs_collector *collector, hs_vm vm) {
    size_t kept = 0;
    for (size_t i = 0; i < collector->soft_references.count; i++) {
        jweak handle = collector->soft_references.items[i];
        jobject reference = JNI(vm, NewLocalRef, handle);
        if (!reference) {
            JNI(vm, DeleteWeakGlobalRef, handle);
            continue;
        }
        JNI(vm, SetLongField, reference, collector->last_use_field, LONG_AGO);
        JNI(vm, DeleteLocalRef, reference);
        collector->soft_references.items[kept++] = handle;
    }
    collector->soft_references.count = kept;
}

// Up to JDK 21, a collection is skipped without a word while any thread is in a JNI critical
// section. The last thread to leave one holds the others back for a moment, so retries get through.
static bool collect_until_dead(hs_vm vm, jweak canary) {
    uint64_t deadline = hs_wall_nanoseconds() + PATIENCE_NANOSECONDS;
    do {
        (*vm.tool)->ForceGarbageCollection(vm.tool);
        if (JNI(vm, IsSameObject, canary, NULL))
            return true;
        sched_yield();
    } while (hs_wall_nanoseconds() < deadline);
    return false;
}

bool hs_collect(hs_collector *collector, hs_vm vm, bool may_allocate) {
    jweak canary = JNI(vm, NewWeakGlobalRef, collector->old_canary);
    JNI(vm, DeleteGlobalRef, collector->old_canary);
    bool has_collected = collect_until_dead(vm, canary);
    if (has_collected) {
        collector->old_canary = collector->young_canary;
        collector->young_canary = may_allocate ? new_canary(collector, vm) : NULL;
    } else {
        collector->old_canary = JNI(vm, NewGlobalRef, canary);
    }
    JNI(vm, DeleteWeakGlobalRef, canary);
    return has_collected;
}
