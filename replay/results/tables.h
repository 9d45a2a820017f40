// Results as tables, for the terminal and for the report.
#pragma once

#include "replay/cli/json.h"
#include "replay/cli/table.h"

table outcome_table(const json_t *results);
// Each result's heap at its failure, or else at its peak.
table occupancy_table(const json_t *results);
table minimum_table(const json_t *results);
table space_table(const json_t *heap);
// Of {name, objects, bytes}; `headings` names those columns as bytes, share, objects and name.
table share_table(const char *const *headings, const json_t *shares, uint64_t whole_bytes);

extern const char *const TYPE_HEADINGS[], *const SITE_HEADINGS[];

void print_results_csv(const json_t *results);
void print_minima_csv(const json_t *results);
// One column for each path, which ends with NULL. A dot in a heading becomes an underscore.
void print_records_csv(const json_t *records, const char *const *paths);
