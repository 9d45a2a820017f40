// What ART's collectors share: the accounting, the spaces beside the main one, the choice of the
// next collection and the ladder to an OutOfMemoryError. A collector adds its main space to this.
// See docs/android.md.
#pragma once

#include "policies/allocators/large_objects.h"
#include "policies/allocators/ledger.h"
#include "policies/android/timing.h"
#include "policies/art/footprint.h"

// References have 32 bits in a 64-bit process too, so every space lies in the lowest 4 GiB.
#define HS_ART_LARGEST_HEAP_BYTES (4 * HS_GIB)

typedef struct hs_art_heap hs_art_heap;

// A collector that has no such type runs a whole-heap collection instead.
typedef enum {
    HS_ART_GC_STICKY,  // Only objects allocated since the last collection can die.
    HS_ART_GC_PARTIAL, // All but the zygote's.
    HS_ART_GC_FULL,
} hs_art_gc_type;

typedef enum {
    HS_ART_FOR_BACKGROUND,
    HS_ART_FOR_ALLOCATION,
    HS_ART_FOR_EXPLICIT,
    HS_ART_FOR_TRANSITION, // The app has left the foreground.
    HS_ART_FOR_COMPACTION, // Homogeneous space compaction.
} hs_art_gc_cause;

typedef struct {
    hs_art_gc_type type;
    hs_art_gc_cause cause;
    bool is_last_resort; // ART's clear_soft_references.
    // hs_art_collect fills the rest, with the collector's help.
    hs_soft_rule rule;
    hs_work work;
    uint64_t freed_objects, freed_large_objects, freed_large_bytes;
    uint64_t revoked_bytes; // Unused slots that threads gave back. ART does not call them freed.
} hs_art_gc;

typedef enum { HS_ART_MARK_SWEEP, HS_ART_COPYING, HS_ART_MARK_COMPACT } hs_art_collector_kind;

typedef enum {
    HS_ART_ADOPTED,
    HS_ART_NO_ROOM, // This heap is too small for that address.
    HS_ART_MISFIT,  // The address contradicts the object's size or its neighbours.
} hs_art_adoption;

// The main space and its collector. Each function keeps the footprint's count up to date.
typedef struct {
    hs_art_collector_kind kind;
    hs_art_releases releases;
    const char *name;
    size_t state_bytes; // Of the collector's structure, which starts with an hs_art_heap.
    // One try, with the limit test and no collection.
    bool (*place)(hs_art_heap *heap, const hs_request *request, uint64_t *offset_bytes);
    hs_art_adoption (*adopt)(hs_art_heap *heap, const hs_request *request, uint64_t offset_bytes);
    void (*collect)(hs_art_heap *heap, hs_art_gc *gc);
    // Free bytes here ignore the limit. Returns the space's standing overhead.
    uint64_t (*measure)(const hs_art_heap *heap, hs_space_usage *usage);
    // The bytes that the limit test would use.
    uint64_t (*tested_bytes)(const hs_art_heap *heap, const hs_request *request);
    // Why the space refuses a request that the limit allows.
    void (*explain)(const hs_art_heap *heap, const hs_request *request, hs_obstacle *obstacle);
    void (*walk)(const hs_art_heap *heap, hs_extent_visitor visitor);
    void (*free_space)(hs_art_heap *heap);
} hs_art_collector;

// A space whose holes are not modelled: objects never move, and only their bytes count.
typedef struct {
    hs_roster roster;
    uint64_t object_count;
    uint64_t waste_bytes;
} hs_art_plain_space;

typedef enum { HS_ART_AUTO, HS_ART_ALWAYS, HS_ART_NEVER, HS_ART_OFTEN } hs_art_choice;

// The figures of an OutOfMemoryError's message.
typedef struct {
    uint64_t request_bytes, charged_bytes, target_bytes;
} hs_art_refusal;

struct hs_art_heap {
    hs_world *world;
    const hs_art_collector *collector;
    hs_art_footprint footprint;
    uint64_t capacity_bytes; // dalvik.vm.heapsize

    hs_large_objects large_space;
    hs_ledger large_objects;
    hs_art_plain_space non_moving, zygote;
    uint64_t uncharged_bytes;                      // Of the zygote's objects.
    uint64_t space_addresses[HS_SPACE_ROLE_COUNT]; // In a dump; 0 until one is seen.
    bool takes_addresses;

    hs_art_gc_type next_type;
    hs_art_choice sticky, compaction;
    hs_timing timing;
    bool times_collections; // One ends on time, if that comes before the end of the overlap.
    uint64_t collection_count, survived_bytes;
    double whole_freed_bytes, whole_seconds; // Sums over the collections that were not sticky.

    // On the stream's clock; NAN for never.
    double transition_seconds, launch_seconds, oom_compaction_seconds;
    uint64_t launch_target_bytes, next_compaction_bytes;

    // For the log and for explanations.
    hs_art_gc last_gc;
    double last_gc_end_seconds;
    uint64_t last_request_bytes;
    hs_art_refusal discarded; // Of the large-object space, if it has not been logged yet.
};

static inline bool hs_art_has(const hs_art_heap *heap, hs_art_feature feature) {
    return heap->footprint.profile.features & feature;
}

// The collector's structure, zeroed beyond its hs_art_heap; or NULL.
void *hs_art_create(const hs_art_collector *collector, const hs_config *config, hs_world *world,
                    hs_error *error);

bool hs_art_has_sticky_gc(const hs_art_heap *heap);
// Returns the charged bytes that it freed.
uint64_t hs_art_collect(hs_art_heap *heap, hs_art_gc gc);
// Runs the concurrent collection that an earlier charge asked for, if any.
void hs_art_catch_up(hs_art_heap *heap);

// The spaces beside the main one.
bool hs_art_is_large_object(const hs_request *request);
bool hs_art_place_large(hs_art_heap *heap, const hs_request *request, uint64_t *offset_bytes);
bool hs_art_non_moving_has_room(const hs_art_heap *heap, uint64_t bytes);
// Charges the clump with no limit test, and returns its offset.
uint64_t hs_art_add_non_moving(hs_art_heap *heap, hs_clump clump);
void hs_art_sweep_side_spaces(hs_art_heap *heap, hs_art_gc *gc);

// Members of hs_policy. `heap` is a collector's structure, which starts with an hs_art_heap.
void hs_art_destroy(void *heap);
bool hs_art_allocate(void *heap, const hs_request *request, uint64_t *offset_bytes);
bool hs_art_adopt(void *heap, const hs_request *request, const hs_residence *residence);
void hs_art_notify(void *heap, hs_event_kind event);
void hs_art_wake(void *heap);
void hs_art_explain(const void *heap, const hs_request *request, hs_obstacle *obstacle);
void hs_art_measure(const void *heap, hs_usage *usage);
void hs_art_walk(const void *heap, hs_extent_visitor visitor);
void hs_art_log_collection(const void *heap, const hs_collection *collection, hs_text *log);
void hs_art_log_refusal(const void *heap, const hs_request *request, hs_text *log);

#define HS_ART_POLICY_MEMBERS                                                                      \
    .version = HS_POLICY_VERSION, .runtime = HS_RUNTIME_ART, .heap_step_bytes = HS_MIB,            \
    .largest_heap_bytes = HS_ART_LARGEST_HEAP_BYTES, .allocate = hs_art_allocate,                  \
    .adopt = hs_art_adopt, .notify = hs_art_notify, .explain = hs_art_explain,                     \
    .measure = hs_art_measure, .walk = hs_art_walk, .log_collection = hs_art_log_collection,       \
    .log_refusal = hs_art_log_refusal, .wake = hs_art_wake, .destroy = hs_art_destroy

// clang-format off
#define HS_ART_PARAMETERS                                                                          \
    {"heap-size", HS_PARAMETER_SIZE, NULL,                                                         \
     "dalvik.vm.heapsize, which sizes address reservations; by default the heap limit",            \
     0, (double)HS_LEDGER_LIMIT_BYTES, NULL},                                                      \
    {"utilization", HS_PARAMETER_REAL, "0.75", "dalvik.vm.heaptargetutilization", 0.1, 0.9, NULL}, \
    {"min-free", HS_PARAMETER_SIZE, "512k", "dalvik.vm.heapminfree", 0, 0, NULL},                  \
    {"max-free", HS_PARAMETER_SIZE, "8m", "dalvik.vm.heapmaxfree", 0, 0, NULL},                    \
    {"large-objects", HS_PARAMETER_CHOICE, "free-list",                                            \
     "the large-object space: free-list on arm64, map elsewhere", 0, 0, "free-list|map"},          \
    {"zygote", HS_PARAMETER_SIZE, "0", "bytes inherited from the zygote, beside a dump's own",     \
     0, 0, NULL},                                                                                  \
    {"background", HS_PARAMETER_SWITCH, "off", "the app starts in the background", 0, 0, NULL},    \
    {"low-ram", HS_PARAMETER_SWITCH, "off",                                                        \
     "ro.config.low_ram: no extra growth in the foreground", 0, 0, NULL},                          \
    {"overlap", HS_PARAMETER_SIZE, "128k",                                                         \
     "bytes that the app allocates while a concurrent collection runs", 16384, 0, NULL},          \
    HS_TIMING_PARAMETER

#define HS_ART_STICKY_PARAMETER                                                                    \
    {"sticky", HS_PARAMETER_CHOICE, "auto",                                                        \
     "whether young collections count as the quicker kind; auto asks the cost model",              \
     0, 0, "auto|always|never"}

#define HS_ART_LAUNCH_PARAMETER                                                                    \
    {"launch", HS_PARAMETER_SWITCH, "off",                                                         \
     "the stream starts as the app does, when Android 10 and later put off collecting", 0, 0, NULL}
// clang-format on
