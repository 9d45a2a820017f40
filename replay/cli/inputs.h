// A command's operands as files to read.
#pragma once

#include "replay/cli/command.h"
#include "traces/format.h"

extern const option_spec input_options[]; // --format and the options of particular readers.

// Close the result with hs_files_close.
hs_files input_files(const arguments *given);
// Exits if the files cannot be opened or are of no known format.
const hs_format *input_format(hs_files *files);
// The dump at `*path`, on which the workload runs. Exits as input_format does.
hs_files input_dump_files(const arguments *given, const hs_files *workload,
                          const char *const *path);

// Else it may be a pipe, which can be read only once.
bool is_regular_file(const char *path);
