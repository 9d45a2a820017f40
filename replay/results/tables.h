// Results as tables, for the terminal and for the report.
#pragma once

#include "replay/cli/json.h"
#include "replay/cli/table.h"
#include "sim/search/knee.h"

// A dash for what is unknown.
void add_size(table *rows, uint64_t bytes);
void add_percent(table *rows, double share);

table outcome_table(const hs_run_summaries *runs);
// Each result's heap at its peak and at its failure.
table occupancy_table(const hs_answer *answer);
table minimum_table(const hs_answer *answer);
table space_table(const hs_usage *usage, const hs_result *result);
// What is live at a failure, by type or by site.
table share_table(const hs_failure *failure, const hs_catalog *catalog, bool is_by_site,
                  size_t top_count);

void print_results_csv(const json_t *results);
void print_minima_csv(const json_t *results);
// One column for each of the paths, which have blanks between them. A dot in a heading becomes an
// underscore.
void print_records_csv(const json_t *records, const char *path_list);
