// All that heapsim has to say about a GC log, and the forms in which it says it.
#pragma once

#include <jansson.h>

#include "plots/plot.h"
#include "sim/gclog/findings.h"
#include "sim/gclog/outlook.h"
#include "sim/gclog/source.h"
#include "traces/logs/log.h"

typedef struct {
    const char *input;
    const hs_gclog *log;
    const hs_log_rules *rules;
    hs_log_summary summary;
    hs_findings findings;
    hs_live_set live;
    hs_log_ceiling ceiling;
    hs_log_outlook outlook;
    bool is_limit_given;           // By the log or the user; else it is inferred from capacities.
    const hs_log_entry *last_gasp; // After it came an error that the log does not name; or NULL.
} log_analysis;

// Exits if the files are no GC log. The caller frees it.
hs_gclog log_read_files(hs_files *files);
hs_logged_run log_read_run(hs_files *files);

// The log must be settled, and outlive the analysis. A `limit_bytes` of 0 leaves that to the log.
log_analysis log_analyse(const char *input, const hs_gclog *log, uint64_t limit_bytes);
void log_analysis_free(log_analysis *analysis);

// What `gclog --json` prints.
json_t *log_document(const log_analysis *analysis);
hs_plot *log_plot(const log_analysis *analysis);
// A failure, a leak, a full heap, or too much time in GC.
bool log_shows_trouble(const log_analysis *analysis);
// The forecast, what to do, and the findings.
void log_print_verdict(const log_analysis *analysis);
// On a page, which has the verdict at its top, it leaves that out.
void log_print_text(const log_analysis *analysis);
// Appends the forecast as sentences.
void log_describe_outlook(const log_analysis *analysis, hs_text *text);

void log_print_csv_heading(void);
void log_print_csv_row(const hs_gclog *log, size_t index);
