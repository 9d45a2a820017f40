// Each runtime's rules for its logs and errors.
#pragma once

#include "sim/gclog/rules.h"

extern const hs_log_rules hs_hotspot_log_rules, hs_art_log_rules, hs_dalvik_log_rules,
    hs_openj9_log_rules;

// Those for HS_RUNTIME_UNKNOWN know only that an OutOfMemoryError is one.
const hs_log_rules *hs_log_rules_of(hs_runtime runtime);

typedef struct {
    hs_report report;
    const hs_log_rules *rules;
    const hs_other_error *other_error; // If it is not about the heap.
} hs_error_line;

// What a line reports, by the rules of the first runtime that knows its words.
hs_error_line hs_error_line_of(const char *line);
