// The interface between the replay engine and a model of a heap. See docs/architecture.md.
//
// A policy keeps no global state and touches no simulated memory. Plug-ins are built against this
// header: docs/plugins.md says which of its structures may grow, and how.
#pragma once

#include "sim/base/text.h"
#include "sim/collection.h"
#include "sim/config.h"
#include "sim/event.h"
#include "sim/origin.h"

// Rises when hs_policy or hs_collection gains a member.
#define HS_POLICY_VERSION 2

// An object's number, or a member of a cohort. Ordinary objects ascend in order of birth.
typedef uint64_t hs_object;

// What the engine knows, as of the allocation or event that a policy is handling.
typedef struct hs_world hs_world;

typedef enum {
    HS_KEEP_SOFT,  // What only soft references hold survives.
    HS_CLEAR_SOFT, // It does not.
} hs_soft_rule;

bool hs_is_live(const hs_world *world, hs_object object, hs_soft_rule rule);
// Strongly reachable bytes, at the sizes of the policy's layout.
uint64_t hs_live_bytes(const hs_world *world);
uint64_t hs_allocated_bytes(const hs_world *world);
// On the stream's clock; NAN if it has not told the time yet.
double hs_seconds(const hs_world *world);
const hs_origin *hs_world_origin(const hs_world *world);
// The stream is rebuilding the heap of a program that was already running, and ends that with an
// explicit collection. All of it survives, which says nothing of the program's habits.
bool hs_is_opening(const hs_world *world);

// Adds a sentence to the result's assumptions.
void hs_assume(hs_world *world, const char *format, ...) HS_PRINTF(2, 3);

// Call this as each collection ends, with the heap in order: the engine may measure, walk and check
// it. The engine completes the record.
void hs_collected(hs_world *world, hs_collection *collection);

// The clock for concurrent work. It starts at 0, follows the stream's clock if there is one, runs
// on while the program is idle or stalled, and stands during a pause.
double hs_clock_seconds(const hs_world *world);
// How long this work takes by the policy's costs, and all pauses so far; both at `gc-speed`.
double hs_work_seconds(const hs_world *world, hs_collection_kind kind, hs_work work);
double hs_paused_seconds(const hs_world *world);
// Calls `wake` once this much time has passed or the program has allocated this many more bytes,
// whichever comes first; INFINITY and UINT64_MAX never do. It replaces the alarm set before.
void hs_set_alarm(hs_world *world, double seconds, uint64_t bytes);
// For `allocate`: the program waits this long, or until the alarm's time and its `wake`.
void hs_stall(hs_world *world, double most_seconds);

// The rows of a parameter table by which users set the clock. `rate` is a size, such as "200m".
// clang-format off
#define HS_CLOCK_PARAMETERS(rate)                                                                  \
    {.name = "gc-speed", .type = HS_PARAMETER_REAL, .fallback = "1", .minimum = 1e-3,              \
     .maximum = 1e3, .help = "speed of collections against the cost model, in rules that use time"}, \
    {.name = "allocation-rate", .type = HS_PARAMETER_SIZE, .fallback = (rate), .minimum = 1,       \
     .help = "bytes a second; the default holds only for an input that has no clock"}
// clang-format on

enum {
    HS_TRAIT_PRIMITIVE_ARRAY = 1,
    HS_TRAIT_REFERENCE_ARRAY = 2,
    HS_TRAIT_EXTERNAL = 4, // Bitmap pixels.
    HS_TRAIT_BITMAP = 8,   // Android's Bitmap object, which owns such pixels.
    HS_TRAIT_STRING = 16,
};

typedef struct {
    hs_object object;
    uint64_t bytes; // Under the policy's layout.
    uint32_t thread;
    uint32_t traits;
} hs_request;

// Where an object of a heap dump really was.
typedef struct {
    hs_space_role role;
    uint64_t space_address;
    uint64_t address;
} hs_residence;

enum { HS_MAX_SPACES = 8 };

// object_bytes + waste_bytes + free_bytes is the capacity of the space.
typedef struct {
    const char *name;      // A static string.
    uint64_t object_bytes; // Live and garbage.
    uint64_t waste_bytes;
    uint64_t free_bytes; // With what the space can still grow by, counted in one space only.
    uint64_t largest_free_bytes;
} hs_space_usage;

enum { HS_AGES = 16 };

typedef struct {
    uint64_t used_bytes;      // As the runtime's own log would count it.
    uint64_t committed_bytes; // The size that the heap has grown to, or may use before it collects.
    uint64_t usable_bytes; // The most live bytes it could ever hold: limit less standing overhead.
    uint32_t space_count;
    hs_space_usage spaces[HS_MAX_SPACES];
    uint64_t bytes_by_age[HS_AGES]; // In survivor spaces, where there are ages.
    // Optional, for a heap of one space whose regions change roles: the object_bytes of each role.
    struct {
        const char *name; // A static string; NULL after the last.
        uint64_t object_bytes;
    } roles[HS_MAX_SPACES];
} hs_usage;

typedef enum {
    HS_EXTENT_LIVE,
    HS_EXTENT_GARBAGE,
    HS_EXTENT_WASTE,
    HS_EXTENT_FREE,
    HS_EXTENT_KIND_COUNT
} hs_extent_kind;

typedef struct {
    uint32_t space; // Its index in hs_usage.
    hs_extent_kind kind;
    uint64_t offset_bytes; // From the base of the space.
    uint64_t bytes;
} hs_extent;

typedef struct {
    void (*visit)(void *context, const hs_extent *extent);
    void *context;
} hs_extent_visitor;

// The facts of a refusal, from which the engine names its cause.
typedef struct {
    uint64_t needed_bytes;       // The request after the allocator's rounding.
    uint64_t free_bytes;         // Where this object may go.
    uint64_t largest_free_bytes; // The largest piece of that.
    bool is_overhead_limit;
    // The rule that denies it, as a sentence with its figures. Shown when the heap is neither full
    // nor fragmented.
    char rule[400];
} hs_obstacle;

// The cost model: seconds of one collection = fixed + the sum of work x rate.
typedef struct {
    double fixed_seconds;
    double seconds_per_marked_byte;
    double seconds_per_copied_byte;
    double seconds_per_swept_byte;
    double seconds_per_traced_object;
} hs_cost;

static inline double hs_cost_seconds(const hs_cost *cost, hs_work work) {
    return cost->fixed_seconds + cost->seconds_per_marked_byte * (double)work.marked_bytes +
           cost->seconds_per_copied_byte * (double)work.copied_bytes +
           cost->seconds_per_swept_byte * (double)work.swept_bytes +
           cost->seconds_per_traced_object * (double)work.traced_objects;
}

typedef struct hs_span hs_span;

// Optional members may be NULL or 0.
typedef struct {
    uint32_t version; // HS_POLICY_VERSION
    const char *name;
    const char *summary;
    const char *checked; // How far: against a real VM, the real allocator, or from source only.
    hs_runtime runtime;
    const hs_parameter *parameters;          // Optional.
    uint64_t heap_step_bytes;                // Heap sizes that the runtime tells apart.
    uint64_t smallest_heap_bytes;            // Optional: the runtime does not start with less.
    uint64_t largest_heap_bytes;             // Optional: nor with more.
    hs_cost costs[HS_COLLECTION_KIND_COUNT]; // Optional.

    // Optional: without it, recorded sizes stand.
    hs_layout (*layout)(const hs_config *config, const hs_origin *origin);
    // NULL and an error for a configuration that the runtime would not start with.
    void *(*create)(const hs_config *config, hs_world *world, hs_error *error);
    void (*destroy)(void *heap);

    // Places one object, collecting as the runtime would, and gives its offset in its space.
    // False is an OutOfMemoryError; the heap must stay usable after it.
    bool (*allocate)(void *heap, const hs_request *request, uint64_t *offset_bytes);
    // Optional. Asked straight after a refusal; the obstacle starts as the totals of `measure`.
    void (*explain)(const void *heap, const hs_request *request, hs_obstacle *obstacle);

    // Optional fast path, like a VM's inline allocation: takes as many leading objects of the span
    // as it can without collecting or asking the world anything, and returns their count. The heap
    // must end exactly as if each had gone through `allocate`. See sim/roster.h.
    uint64_t (*allocate_span)(void *heap, const hs_span *span);
    // Optional, for bare allocators: told of each death at once, in order. Excludes allocate_span.
    void (*release)(void *heap, hs_object object);
    // Optional: explicit GC, foreground, background, and the clock.
    void (*notify)(void *heap, hs_event_kind event);
    // Optional: takes an object of a dump from the policy's own runtime at its real address.
    // On false the object goes through `allocate`.
    bool (*adopt)(void *heap, const hs_request *request, const hs_residence *residence);

    // Called after every collection, so it must not visit every object. `usage` starts zeroed.
    void (*measure)(const void *heap, hs_usage *usage);
    // Visits every byte that holds an object, ascending within each space. Free and wasted ranges
    // may be left out only where they have no address.
    void (*walk)(const void *heap, hs_extent_visitor visitor);
    // Optional: invariants of its own. The engine checks overlap, sums and live bytes from `walk`.
    bool (*check)(const void *heap, hs_error *error);

    // Optional: appends whole lines of the runtime's own GC log. Called from hs_collected.
    void (*log_collection)(const void *heap, const hs_collection *collection, hs_text *log);
    void (*log_refusal)(const void *heap, const hs_request *request, hs_text *log);

    // Optional, for a runtime whose rules depend on wall-clock time or thread timing: parameters
    // ("key=value:...") for its best and its worst luck. They widen the range of a minimum heap.
    const char *lucky_parameters;
    const char *unlucky_parameters;

    // From version 2. Optional: the alarm of hs_set_alarm. Called between two allocations.
    void (*wake)(void *heap);
    // For built-in policies: the runtime's flags that select and tune it.
    const struct hs_flag *flags;
    // Optional, for a collector that stalls: its comfortable heap is one that all but never does,
    // even with these parameters.
    const char *cautious_parameters;
    // A bit for each kind of collection whose work is shared by the parameter `gc-threads`. Its
    // costs are those of two threads.
    uint32_t parallel_kinds;
} hs_policy;
