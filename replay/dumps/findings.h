// All that is worked out from a dump, or from a series of them, for `frag`, `info` and `report`.
#pragma once

#include "replay/cli/command.h"
#include "sim/dump/survey.h"
#include "traces/dumps/dump.h"

extern const option_spec dump_options[]; // How to read a dump, for commands that read nothing else.

typedef struct {
    hs_dump_depth depth;
    uint64_t heap_bytes;    // 0 if the limit is not known.
    uint64_t request_bytes; // 0 for none.
    size_t top_count;       // How many classes a table lists.
    bool lists_classes;     // In the text of `frag`, even without --verbose.
} dump_question;

typedef struct {
    dump_question question;
    const char *input; // The path of the dump; of a series, the latest.
    const hs_format *format;
    hs_dumps dumps;
    hs_survey survey;
    hs_growth_list growth; // Of a series.
} dump_findings;

// Exits if the files cannot be read, or are not dumps.
dump_findings *dump_read(hs_files *files, dump_question question);
// The same, with the survey and the growth.
dump_findings *dump_examine(hs_files *files, dump_question question);
void dump_findings_free(dump_findings *findings);
