// Plots of the documents that minheap and sweep give.
#pragma once

#include "plots/plot.h"
#include "replay/cli/json.h"

// The document's input, and how many more there were. The caller frees it.
hs_text chart_heading(const json_t *document);

hs_plot *chart_of_minima(const json_t *document);
hs_plot *chart_of_work(const json_t *document);
hs_plot *chart_of_failure_times(const json_t *document);
