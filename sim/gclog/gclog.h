// What a GC log says about one process, whatever its format: a series of collections and pauses.
#pragma once

#include "sim/base/text.h"
#include "sim/catalog.h"
#include "sim/collection.h"
#include "sim/origin.h"

typedef enum {
    HS_MARK_EXPLICIT = 1 << 0,          // The program or a tool asked for it.
    HS_MARK_PROMOTION_FAILED = 1 << 1,  // The old generation had no room for a survivor.
    HS_MARK_EVACUATION_FAILED = 1 << 2, // No free region was left for one.
    HS_MARK_CYCLE_OVERTAKEN = 1 << 3,   // The heap filled before a concurrent cycle could end.
    HS_MARK_LAST_RESORT = 1 << 4,       // It cleared soft references to avoid an error.
    HS_MARK_METASPACE = 1 << 5,         // Class metadata caused it.
    HS_MARK_LARGE_REQUEST = 1 << 6,     // A humongous object caused it.
    HS_MARK_WHOLE_CYCLE = 1 << 7,       // Of a cycle: not one step, but all, over the whole heap.
    HS_MARK_AFTER_CYCLE = 1 << 8,       // A cycle over the old generation has just ended.
    HS_MARK_RESTART = 1 << 9,           // The first collection of another run of the program.
    HS_MARK_PINNED = 1 << 10,  // Native code held an object, so its region could not be emptied.
    HS_MARK_BY_TOOL = 1 << 11, // Explicit, and no part of the program.
} hs_mark;

// Sizes that the log does not give are HS_UNKNOWN.
typedef struct {
    // Its allocated_bytes are set by hs_gclog_settle, and its live_bytes where the log gives them.
    hs_collection collection;
    uint64_t line;
    uint32_t marks;
    uint32_t count;         // More than 1 where a sample stands for several collections.
    uint64_t unseen_bytes;  // Allocated since the entry before, beyond what occupancy shows.
    uint64_t request_bytes; // Of the allocation that it served.
    // After the collection:
    uint64_t large_object_bytes;
    uint64_t external_bytes;
    uint64_t metaspace_bytes;
    // In the old generation's free lists, before the collection:
    uint64_t free_bytes, largest_free_bytes;
    size_t age_table; // From 1, among the log's. 0 if it has none.
} hs_log_entry;

enum { HS_OLDEST_AGE = 15 };

// What a young collection left in the survivor space, by how many it has survived, less one.
typedef struct {
    uint64_t bytes[HS_OLDEST_AGE];
} hs_age_table;

typedef struct {
    double seconds; // When it started.
    double pause_seconds;
    hs_collection_kind kind;
    uint32_t count; // As in an entry; pause_seconds is their sum.
} hs_log_pause;

typedef struct {
    double seconds;
    uint64_t line;
    uint64_t request_bytes;
    size_t entries_before;
    bool is_overhead_limit;
} hs_log_failure;

// Collections from before the first sample, known only by their totals.
typedef struct {
    uint64_t count;
    double pause_seconds;
} hs_log_backlog;

typedef struct {
    uint64_t id;      // HS_UNKNOWN where the lines name none.
    const char *name; // Or NULL.
    size_t collections, failures;
} hs_log_process;

// The size of a generation in a log that gives only percentages.
#define HS_NOMINAL_CAPACITY UINT64_C(100000000)

// How the runtime was set up. What the log does not say is 0 or NULL.
typedef struct {
    hs_runtime runtime;
    uint32_t version;      // As in hs_origin.
    const char *collector; // As the runtime names it.
    const char *flags;
    uint64_t limit_bytes, initial_bytes, young_limit_bytes;
    uint64_t region_bytes;
    uint64_t gc_threads;
    bool is_generational; // Of a concurrent collector that can run either way.
} hs_log_setup;

// Of the whole process. What the log does not say is 0.
typedef struct {
    uint64_t container_limit_bytes;
    uint64_t peak_tracked_bytes; // Committed, by Native Memory Tracking.
    uint64_t peak_resident_bytes, committed_heap_bytes, beside_heap_bytes; // As in hs_figures.
} hs_log_memory;

// The weight of the samples of one type and site.
typedef struct {
    const char *type, *site; // The site may be NULL.
    uint64_t bytes;
} hs_log_allocation;

typedef struct {
    const char *name, *value;
} hs_log_property;

// 0 where the log shows none.
typedef struct {
    uint64_t heap_bytes, young_bytes, old_bytes;
} hs_log_capacities;

// Start it with hs_gclog_start. Seconds are on the log's clock, and NAN if it has none.
typedef struct {
    const char *format;
    hs_log_setup setup;
    HS_ARRAY(hs_log_entry) entries; // In the order in which they ended.
    size_t last_run;                // The index of its first entry. Set by hs_gclog_settle.
    hs_log_capacities largest;      // In that run. Set by hs_gclog_settle.
    HS_ARRAY(hs_log_pause) pauses;
    HS_ARRAY(hs_log_failure) failures; // OutOfMemoryErrors that the log names.
    uint64_t first_number;             // The JVM's own, of the first collection; or HS_UNKNOWN.
    hs_log_backlog backlog[HS_COLLECTION_KIND_COUNT];
    double nested_pause_seconds; // Of pauses that are also part of another.
    uint64_t stalls;             // Threads that had to wait for a concurrent collection.
    double stall_seconds;

    uint64_t footprint_bytes; // The most that a heap which moves no object took, holes included.

    bool has_exit;
    double exit_seconds;
    uint64_t exit_used_bytes;

    bool omits_collections;    // The runtime logs only some.
    bool is_sampled;           // Entries are estimated from counters read now and then.
    bool is_mixed;             // Its lines are those of several JVMs.
    bool is_relative;          // Sizes are shares of HS_NOMINAL_CAPACITY.
    uint64_t resolution_bytes; // Sizes are rounded down to this.
    double dead_wood_share;    // Of the old generation: garbage that a full collection may leave.

    // What only a flight recording has:
    HS_ARRAY(hs_age_table) age_tables;
    HS_ARRAY(hs_log_allocation) allocations; // Of the last run.
    HS_ARRAY(hs_log_property) properties;
    hs_log_memory memory;

    hs_log_process process;
    HS_ARRAY(hs_log_process) processes; // All in the file, if it can hold several.
    uint64_t unparsed_lines;
    hs_notes unparsed_examples;
    hs_notes warnings;
    hs_names texts; // Owns the causes and names above.
} hs_gclog;

hs_gclog hs_gclog_start(void);
void hs_gclog_free(hs_gclog *log);

// A copy that lasts as long as the log.
const char *hs_gclog_keep_text(hs_gclog *log, const char *text, size_t length);

// One collection, of which nothing else is known yet.
hs_log_entry hs_log_entry_of(hs_collection_kind kind);
// Appends the entry, and its pause if it has one.
void hs_gclog_add_paused(hs_gclog *log, const hs_log_entry *entry);
void hs_gclog_add_pause(hs_gclog *log, hs_collection_kind kind, double seconds,
                        double pause_seconds);

// Numbers the entries and works out what was allocated before each. Call it before any analysis.
void hs_gclog_settle(hs_gclog *log);
// The same for a log that has grown: the entries before `first` are settled already.
void hs_gclog_settle_from(hs_gclog *log, size_t first);

hs_log_capacities hs_gclog_capacities(const hs_gclog *log);
// The JVM had collected before the log begins, as in a rotated file or a late flight recording.
bool hs_gclog_opens_mid_run(const hs_gclog *log);
bool hs_gclog_has_clock(const hs_gclog *log);
// Allocated since the entry before.
uint64_t hs_gclog_fresh_bytes(const hs_gclog *log, size_t index);

// Whether it gives what a collection left, and not only the occupancy at a step of a cycle.
bool hs_entry_has_level(const hs_log_entry *entry);
// Whether it collected the old generation too.
bool hs_entry_is_thorough(const hs_log_entry *entry);
double hs_entry_end_seconds(const hs_log_entry *entry);
// HS_UNKNOWN unless it is a young collection that shows its generations.
uint64_t hs_entry_promoted_bytes(const hs_log_entry *entry);
// Gives the entry a table if it has none. An age out of range is ignored.
void hs_gclog_set_age(hs_gclog *log, hs_log_entry *entry, uint64_t age, uint64_t bytes);
// NULL if it has none.
const hs_age_table *hs_entry_ages(const hs_gclog *log, const hs_log_entry *entry);
uint64_t hs_ages_total(const hs_age_table *ages);

static inline bool hs_is_known(uint64_t bytes) {
    return bytes != HS_UNKNOWN;
}

static inline uint64_t hs_known_or(uint64_t bytes, uint64_t fallback) {
    return hs_is_known(bytes) ? bytes : fallback;
}

// Lower case, as in CSV and JSON.
extern const char *const hs_collection_kind_names[HS_COLLECTION_KIND_COUNT];
