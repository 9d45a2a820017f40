// A GC log over time: the heap with its forecast, the generations, and the pauses.
#pragma once

#include "plots/plot.h"
#include "sim/gclog/outlook.h"

hs_plot *hs_plot_gclog(const hs_gclog *log, const hs_live_set *live, const hs_log_outlook *outlook,
                       const char *title);
