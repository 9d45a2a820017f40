// The ways in which findings are shown. Those of `frag` and the map need HS_DEPTH_TRACED.
#pragma once

#include "plots/plot.h"
#include "replay/cli/json.h"
#include "replay/cli/table.h"
#include "replay/dumps/findings.h"

// Appends the answer to the request, in sentences.
void dump_explain_verdict(const dump_findings *findings, hs_text *answer);

// The keys that every answer about a dump starts with.
json_t *dump_document(const dump_findings *findings, const hs_notes *warnings,
                      const hs_notes *assumptions);
json_t *dump_json_series_dumps(const hs_series *series);
extern const char *const dump_csv_headings[];
// HS_UNKNOWN leaves a cell empty.
void dump_add_row(table *rows, const char *kind, const char *name, uint64_t count, uint64_t bytes);

json_t *dump_frag_document(const dump_findings *findings);
// The answer to the request if there is one; else how fragmented the heap is.
void dump_frag_print_verdict(const dump_findings *findings);
// On a page, which has the verdict at its top, it leaves that out.
void dump_frag_print_text(const dump_findings *findings);
void dump_frag_print_csv(const dump_findings *findings);

json_t *dump_info_document(const dump_findings *findings);
void dump_info_print_text(const dump_findings *findings);
void dump_info_print_csv(const dump_findings *findings);

// These two read only the series, its growth and the question.
void dump_print_growth(const dump_findings *findings);
json_t *dump_json_series(const dump_findings *findings);

hs_plot *dump_heap_map(const dump_findings *findings);
