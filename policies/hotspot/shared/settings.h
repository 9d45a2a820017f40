// The parameters that every HotSpot collector has, and the object layout that follows from them.
#pragma once

#include "sim/base/arithmetic.h"
#include "sim/policy.h"

// The JVM rounds -Xmx and -Xms up to this.
#define HS_JVM_HEAP_STEP_BYTES (2 * HS_MIB)
#define HS_JVM_LARGEST_HEAP_BYTES (64 * 1024 * HS_GIB)

// The members of hs_policy that every HotSpot collector fills alike.
#define HS_JVM_POLICY_MEMBERS(smallest_step_count, largest_bytes)                                  \
    .version = HS_POLICY_VERSION, .runtime = HS_RUNTIME_HOTSPOT,                                   \
    .heap_step_bytes = HS_JVM_HEAP_STEP_BYTES,                                                     \
    .smallest_heap_bytes = (smallest_step_count)*HS_JVM_HEAP_STEP_BYTES,                           \
    .largest_heap_bytes = (largest_bytes)
// For a collector whose decisions depend on how long its work takes.
#define HS_GC_SPEED_MEMBERS .lucky_parameters = "gc-speed=4", .unlucky_parameters = "gc-speed=0.25"

// From this version a failed allocation always tries a young collection first, and never goes to
// from-space.
enum { HS_FIRST_JDK_WITH_SHORT_SERIAL_LADDER = 23 };

// A row of a collector's cost table: milliseconds a pause, nanoseconds for each object traced, and
// for each byte copied. See docs/hotspot.md for how they were measured.
#define HS_JVM_COST(pause_ms, object_ns, copied_byte_ns)                                           \
    {                                                                                              \
        .fixed_seconds = (pause_ms)*1e-3, .seconds_per_traced_object = (object_ns)*1e-9,           \
        .seconds_per_copied_byte = (copied_byte_ns)*1e-9                                           \
    }

// Rows of a collector's parameter table.
// clang-format off
#define HS_JDK_PARAMETER                                                                           \
    {.name = "jdk", .type = HS_PARAMETER_COUNT, .minimum = 8, .maximum = 99,                       \
     .help = "JDK version; by default that of a HotSpot input, else 17"}
#define HS_COMPRESSED_OOPS_PARAMETER                                                               \
    {.name = "compressed-oops", .type = HS_PARAMETER_SWITCH,                                       \
     .help = "4-byte references; by default as recorded, and always off from 32 GiB"}
#define HS_HEADER_AND_TLAB_PARAMETERS                                                              \
    {.name = "compact-headers", .type = HS_PARAMETER_SWITCH,                                       \
     .help = "8-byte headers (JDK 24 and later); by default as recorded, on from 27"},             \
    {.name = "tlab", .type = HS_PARAMETER_SWITCH, .fallback = "on",                                \
     .help = "thread-local allocation buffers (UseTLAB)"}
#define HS_PROGRAM_PARAMETERS                                                                      \
    {.name = "explicit-gc", .type = HS_PARAMETER_SWITCH, .fallback = "on",                         \
     .help = "obey System.gc(); off is DisableExplicitGC"},                                        \
    {.name = "startup", .type = HS_PARAMETER_SIZE, .fallback = "0",                                \
     .help = "old objects that never die and that the input lacks, such as the JVM's own"}

// The first rows for a collector that pauses to collect a young generation.
#define HS_JVM_PARAMETERS                                                                          \
    HS_JDK_PARAMETER,                                                                              \
    HS_COMPRESSED_OOPS_PARAMETER,                                                                  \
    HS_HEADER_AND_TLAB_PARAMETERS,                                                                 \
    {.name = "gc-threads", .type = HS_PARAMETER_COUNT, .fallback = "2", .minimum = 1,              \
     .maximum = 1024, .help = "workers of a parallel collection (ParallelGCThreads)"},             \
    {.name = "young", .type = HS_PARAMETER_SIZE, .minimum = 1,                                     \
     .help = "fixed size of the young generation (-Xmn); by default the collector's choice"},      \
    {.name = "min-young", .type = HS_PARAMETER_SIZE, .minimum = 1,                                 \
     .help = "first and least size of the young generation (NewSize)"},                            \
    {.name = "max-young", .type = HS_PARAMETER_SIZE, .minimum = 1,                                 \
     .help = "largest size of the young generation (MaxNewSize)"},                                 \
    {.name = "new-ratio", .type = HS_PARAMETER_COUNT, .fallback = "2", .minimum = 1,               \
     .maximum = 1e6, .help = "old size / young size (NewRatio)"},                                  \
    {.name = "survivor-ratio", .type = HS_PARAMETER_COUNT, .fallback = "8", .minimum = 1,          \
     .maximum = 1e6, .help = "eden size / survivor size (SurvivorRatio)"},                         \
    {.name = "max-tenuring", .type = HS_PARAMETER_COUNT, .maximum = 15,                            \
     .help = "oldest age in a survivor space (MaxTenuringThreshold); by default 15, CMS 6"},       \
    {.name = "target-survivor", .type = HS_PARAMETER_COUNT, .fallback = "50", .maximum = 100,      \
     .help = "percent of a survivor space to keep filled (TargetSurvivorRatio)"},                  \
    HS_PROGRAM_PARAMETERS
// clang-format on

typedef struct {
    uint32_t jdk;
    uint64_t heap_bytes, initial_heap_bytes; // Rounded up to the step.
    bool use_tlabs, obeys_explicit_gc;
    uint32_t gc_threads;
    uint64_t least_young_bytes, most_young_bytes; // 0 if not given.
    uint64_t new_ratio, survivor_ratio;
    bool is_new_ratio_given, is_survivor_ratio_given;
    uint32_t max_tenuring, target_survivor_percent;
    // The engine does not know these objects: report them as waste, outside usable_bytes.
    uint64_t startup_bytes;
} hs_jvm_settings;

// False for settings that the JVM would not start with.
bool hs_jvm_settings_read(hs_jvm_settings *settings, const hs_config *config,
                          const hs_origin *origin, hs_error *error);

// Whether the event is a request for a collection that the JVM grants. No flag stops a tool's.
bool hs_jvm_is_asked_to_collect(const hs_jvm_settings *settings, const hs_world *world,
                                hs_event_kind event);

uint32_t hs_jvm_version(const hs_config *config, const hs_origin *origin);
// Says so among the assumptions if that JDK is newer than the models, or has wider strings than the
// input.
void hs_jvm_note_release(hs_world *world, uint32_t jdk);

// A recording's own layout stands unless a parameter or the 32 GiB edge changes it. The edge lies
// below 32 GiB by the collector's largest heap alignment: 2 MiB, and 32 MiB for G1.
hs_layout hs_jvm_layout(const hs_config *config, const hs_origin *origin,
                        uint64_t heap_alignment_bytes);
hs_layout hs_jvm_usual_layout(const hs_config *config, const hs_origin *origin);
// The same with 8-byte references at any size, as under ZGC.
hs_layout hs_jvm_wide_layout(const hs_config *config, const hs_origin *origin);

bool hs_origin_is_zgc(const hs_origin *origin);
