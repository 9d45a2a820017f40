// What in a GC log deserves attention.
#pragma once

#include "sim/gclog/summary.h"

typedef struct {
    const char *name; // Lower case with hyphens.
    uint64_t line;    // Where it first shows; 0 if that is no single line.
    uint64_t count;
    hs_text text;
} hs_finding;

typedef HS_ARRAY(hs_finding) hs_findings;

// The gravest first.
hs_findings hs_log_findings(const hs_gclog *log, const hs_log_summary *summary);
void hs_findings_free(hs_findings *findings);

// One or two sentences on what a mark means, or NULL if it means no trouble.
const char *hs_mark_meaning(hs_mark mark);
