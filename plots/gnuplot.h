// Gnuplot as a child process, with no shell between.
#pragma once

#include "sim/base/text.h"

// Appends what the script writes to standard output.
bool hs_gnuplot_run(const hs_text *script, hs_text *output, hs_error *error);

// Fails, with the remedy, if gnuplot cannot be run.
bool hs_gnuplot_check(hs_error *error);
