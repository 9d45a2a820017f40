// What has to be known of a runtime to make sense of its logs. policies/ defines these.
#pragma once

#include "sim/gclog/gclog.h"
#include "sim/policy.h"

// How a collector comes to its end under a leak.
typedef struct {
    uint64_t limit_bytes;  // 0 if nothing in the log hints at it; then so are the others.
    uint64_t usable_bytes; // The most live bytes that it can hold.
    // With less room than the first, every collection is a full one; with less than the second it
    // gives up, though not while the program gets more than that share of the time.
    uint64_t tight_room_bytes, last_room_bytes;
    double least_running_share; // 0 if time does not matter.
    unsigned patience;          // Collections in a row that must be so before it gives up.
    // For a collector that hands out regions: while the last few leak full, each region allocated
    // costs a full collection.
    uint64_t region_bytes, last_region_count;
} hs_log_ceiling;

// A word of a log and what it means. A table of these ends with a NULL word.
typedef struct {
    const char *word;
    const char *meaning;
} hs_gloss;

// That of the first word with which the text starts, or NULL.
const char *hs_gloss_for(const hs_gloss *glossary, const char *text);

// Optional members may be NULL.
typedef struct hs_log_rules {
    hs_runtime runtime;
    const char *name;
    const hs_gloss *causes;     // Each meaning continues "It ran because ...".
    const char *how_to_measure; // A sentence: what makes the log show the peak of the live set.

    // Optional, for a runtime whose log does not name the error: the collection after which it
    // was probably thrown, or NULL. An excerpt is taken to end where it does for a reason.
    const hs_log_entry *(*silent_failure)(const hs_gclog *log, bool is_excerpt);

    // A `limit_bytes` of 0 leaves the limit to the log.
    hs_log_ceiling (*ceiling)(const hs_gclog *log, uint64_t limit_bytes);
    // Optional: the policy that models the logged run, or NULL. Appends its "key=value:...".
    const hs_policy *(*model)(const hs_gclog *log, hs_text *parameters);
} hs_log_rules;

// What the rules find, unless the log names a failure itself.
const hs_log_entry *hs_silent_failure(const hs_log_rules *rules, const hs_gclog *log,
                                      bool is_excerpt);
