// What has to be known of a runtime to make sense of its logs and errors. policies/ defines these.
#pragma once

#include "sim/gclog/gclog.h"
#include "sim/result.h"

// How a collector comes to its end under a leak.
typedef struct {
    uint64_t usable_bytes;     // The most live bytes that it can hold.
    uint64_t tight_room_bytes; // With less room than this, every collection is a full one.
    uint64_t last_room_bytes;  // With less than this it gives up.
    double least_running_share; // It also gives up when the program gets less of the time; or 0.
} hs_log_ceiling;

// A line that may report a failure, and what the text around it adds.
typedef struct {
    const char *text;
    const hs_gclog *log;    // Of the same process. It may be empty.
    size_t entries_before;  // Those that precede the line.
    uint64_t request_bytes; // If the log gives it apart from the line; else HS_UNKNOWN.
    uint64_t limit_bytes;   // As the user or the text around gives it; else 0.
} hs_incident;

typedef enum {
    HS_VERDICT_NOT_HEAP = HS_CAUSE_COUNT, // The verdicts before it are the causes.
    HS_VERDICT_UNKNOWN,
} hs_verdict;

typedef struct {
    unsigned verdict;       // An hs_cause or an hs_verdict.
    uint64_t request_bytes; // Or HS_UNKNOWN.
    uint64_t limit_bytes;   // In force; or 0.
    hs_text reasoning;      // Sentences, with the arithmetic.
    hs_text remedy;
    hs_text next_step; // How to capture what is missing.
} hs_diagnosis;

const char *hs_verdict_name(unsigned verdict);
void hs_diagnosis_free(hs_diagnosis *diagnosis);

// A word of a log and what it means. A table of these ends with a NULL word.
typedef struct {
    const char *word;
    const char *meaning;
} hs_gloss;

// That of the first word with which the text starts, or NULL.
const char *hs_gloss_for(const hs_gloss *glossary, const char *text);

typedef struct {
    hs_runtime runtime;
    const char *name;
    const hs_gloss *causes; // Each meaning continues "It ran because ...".
    const char *how_to_measure; // A sentence: what makes the log show the peak of the live set.

    // Whether the line is one of this runtime's errors.
    bool (*recognises)(const char *text);
    // For such a line, or for one at which this runtime's log shows a failure in another way.
    void (*diagnose)(const hs_incident *incident, hs_diagnosis *diagnosis);
    // The entry at which the runtime tried its last resort in vain, if the log may end before the
    // error or never names it. NULL if there is none.
    const hs_log_entry *(*silent_failure)(const hs_gclog *log);

    // `limit_bytes` is 0 where the largest capacity in the log has to stand in for the limit.
    hs_log_ceiling (*ceiling)(const hs_gclog *log, uint64_t limit_bytes);
    // Optional: the policy that models the logged run, or NULL; and its "key=value:...".
    const hs_policy *(*model)(const hs_gclog *log, hs_text *parameters);
} hs_log_rules;

// The largest that any entry gives; 0 if none does.
uint64_t hs_gclog_largest_capacity(const hs_gclog *log);
// The last entry before the line that shows what it left, or NULL.
const hs_log_entry *hs_incident_last_entry(const hs_incident *incident);
