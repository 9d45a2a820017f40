// The settings that ZGC and Shenandoah share, and the time that their threads take.
#pragma once

#include "policies/hotspot/shared/pages.h"

// clang-format off
#define HS_CONCURRENT_PARAMETERS                                                                   \
    HS_CLOCK_PARAMETERS("200m"),                                                                   \
    {.name = "conc-threads", .type = HS_PARAMETER_COUNT, .fallback = "1", .minimum = 1,      \
     .maximum = 1024, .help = "workers beside the program (ConcGCThreads): a quarter of the CPUs"}, \
    {.name = "busy-cpus", .type = HS_PARAMETER_SWITCH, .fallback = "off",                          \
     .help = "those workers have to share the CPUs with every thread that allocates"},             \
    {.name = "soft-max", .type = HS_PARAMETER_SIZE, .minimum = 1,                                  \
     .help = "size that cycles try to stay under (SoftMaxHeapSize); by default the heap"}
// clang-format on

// Of hs_policy, for a heap that starts with its hs_pages. The costs and a recording's clock may
// each be off by a factor of 2, so a cautious run has a quarter of the speed.
#define HS_CONCURRENT_MEMBERS                                                                      \
    HS_GC_SPEED_MEMBERS, .cautious_parameters = "gc-speed=0.25:busy-cpus=on",                      \
                         .allocate_span = hs_pages_allocate_span, .walk = hs_pages_walk,           \
                         .check = hs_pages_check

typedef struct {
    hs_jvm_settings jvm;
    uint64_t thread_count;
    bool shares_cpus;
    uint64_t soft_max_bytes;
    bool is_snapshot; // A dump's objects are not allocations, and start no cycle ahead of need.
} hs_concurrent_settings;

// `first_jdk` is the first that has the collector, which is called `name`.
bool hs_concurrent_settings_read(hs_concurrent_settings *settings, const hs_config *config,
                                 hs_world *world, const char *name, uint32_t first_jdk,
                                 hs_error *error);

// How long the workers take over this part of a cycle.
double hs_concurrent_seconds(const hs_concurrent_settings *settings, const hs_pages *pages,
                             hs_collection_kind kind, hs_work work);

// What any marking takes besides the heap's objects: roots, references, classes and handshakes.
#define HS_ROOT_WORK ((hs_work){.traced_objects = 80000})

static inline void hs_work_add(hs_work *sum, hs_work work) {
    sum->marked_bytes += work.marked_bytes;
    sum->copied_bytes += work.copied_bytes;
    sum->swept_bytes += work.swept_bytes;
    sum->traced_objects += work.traced_objects;
}
