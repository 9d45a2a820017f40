// What to take from a sweep: the safe size, the knee, and the flags for it.
#pragma once

#include "replay/cli/command.h"
#include "replay/cli/json.h"
#include "replay/cli/table.h"

// For a JVM's metaspace, code, stacks, GC tables and direct buffers.
#define DEFAULT_OUTSIDE_HEAP ((allowance){.bytes = UINT64_C(256) << 20, .share = 0.25})

// A record for each policy in the results.
json_t *advice_of(const json_t *results, allowance outside_heap);
void tell_advice(const json_t *advice, hs_notes *sentences);
// The flags to paste.
table advice_table(const json_t *advice);

extern const char *const ADVICE_RULE;
