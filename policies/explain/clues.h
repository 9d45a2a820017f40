// What the lines around a failure tell: limits in force, figures, and whose JVM it is.
#pragma once

#include "policies/explain/message.h"

typedef enum {
    HS_CLUE_NONE,
    HS_CLUE_HEAP_LIMIT,
    HS_CLUE_KOTLIN_LIMIT, // The heap of the Kotlin daemon.
    HS_CLUE_HEAP_PERCENT, // Of the container's limit.
    HS_CLUE_CONTAINER_LIMIT,
    HS_CLUE_METASPACE_LIMIT,
    HS_CLUE_CLASS_SPACE_LIMIT,
    HS_CLUE_PERMANENT_LIMIT,
    HS_CLUE_DIRECT_LIMIT,
    HS_CLUE_RESIDENT,
    HS_CLUE_MACHINE_MEMORY,
    HS_CLUE_LOCKED_REQUEST, // One that gave up waiting for the GCLocker.
    HS_CLUE_DALVIK_TARGET,  // The size that Dalvik wanted before it clamped it to the limit.
    // Of `dumpsys meminfo`:
    HS_CLUE_APP_JAVA_HEAP,
    HS_CLUE_APP_NATIVE_HEAP,
    HS_CLUE_APP_GRAPHICS,
    HS_CLUE_APP_TOTAL,
    // These have no figure.
    HS_CLUE_LIMITS_HEADING,
    HS_CLUE_KILLED_CONTAINER,
    HS_CLUE_OPENJ9,
    HS_CLUE_32_BIT,
    HS_CLUE_DUMP_WRITTEN,
    HS_CLUE_OTHER_KILLER,
    HS_CLUE_LAUNCHER, // Its source says where that tool takes the JVM's flags.
    HS_CLUE_KIND_COUNT
} hs_clue_kind;

// A table of these ends with a NULL wording. Of one kind, an earlier row outranks a later one.
typedef struct {
    hs_clue_kind kind;
    const char *wording;
    const char *source;  // Continues "from ...".
    uint64_t unit_bytes; // Of a bare figure, and a second one is its thousandths. 0 for bytes.
    hs_clue_kind under;  // It counts only in the few lines below such a clue.
} hs_clue_row;

extern const hs_clue_row hs_launchers[]; // The Kotlin daemon's is the first.

typedef struct {
    const hs_clue_row *row; // NULL if the text has none.
    uint64_t line;
    uint64_t figure; // Or 0.
} hs_clue;

// A zeroed one knows nothing.
typedef struct {
    hs_clue of[HS_CLUE_KIND_COUNT];
} hs_clues;

// The heap limit of the JVM that failed.
const hs_clue *hs_heap_limit_clue(const hs_clues *clues);
// A clue replaces one of the same or a lower rank.
void hs_clues_take(hs_clues *clues, hs_message *message, uint64_t line);
