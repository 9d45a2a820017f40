// Printing a document of results in the style that the command line asks for.
#pragma once

#include "replay/cli/command.h"
#include "replay/cli/json.h"
#include "sim/search/knee.h"

extern const option_spec gate_options[]; // --fail-on-oom

// Sends the warnings to standard error, and prints the JSON or CSV if one was asked for. True if
// text is wanted, which the caller prints and ends with say_caveats.
bool present(const arguments *given, json_t *document, void (*print_csv)(const json_t *results));
void say_caveats(const json_t *document);
// The line under a table of GC times; nothing if they are calibrated, or if all caveats are shown.
void say_if_uncalibrated(const hs_run_summaries *runs);
// Those that always hold are left to --verbose.
void say_assumptions(const hs_notes *all);
int exit_status_of(const arguments *given, const hs_run_summaries *runs);

// For a plot: the document's input, and how many more there were. It lasts until the next call.
const char *title_of(const json_t *document);

void say_paragraphs(hs_notes *sentences); // Releases them.
