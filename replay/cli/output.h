// Where results go. A file appears whole or not at all: it is written beside its place and renamed,
// and the unfinished one is removed on any exit or fatal signal.
#pragma once

#include <stdio.h>

#include "plots/plot.h"
#include "replay/cli/protection.h"

extern const option_spec style_options[]; // --json, --csv, --verbose
extern const option_spec plot_options[];  // --plot, --keep-data

typedef enum { STYLE_TEXT, STYLE_JSON, STYLE_CSV } output_style;

output_style output_style_of(const arguments *given);

enum { BRIEF_TOP_COUNT = 5, FULL_TOP_COUNT = 10 };
#define TOP_DEFAULT_HELP "; 5 by default, and 10 with --verbose, --json or --csv"

// How many rows a ranking has: --top, or its default.
size_t top_count_of(const arguments *given);

typedef struct {
    FILE *file;
    const char *path;
    const char *final_path;
    char *unfinished_path; // NULL for standard output, a device or a pipe.
} output_file;

// "-" is standard output. Exits if the path cannot be written, or as protect_existing does.
output_file output_open(const arguments *given, const char *path, const char *written);
// Exits if anything could not be written.
void output_commit(output_file *output);
// Tells a user at a terminal that the file is there, and what to do with it.
void announce_file(const char *path, const char *next_step);

// Whether --plot was given. Ask before the work: it exits if that plot could not be made.
bool plot_is_wanted(const arguments *given);
// Writes the plot where --plot says, and destroys it.
void plot_write(const arguments *given, hs_plot *plot);
