#include "replay/cli/inputs.h"

#include "policies/dump_rules.h"
#include <sys/stat.h>

#include "replay/cli/console.h"

const option_spec input_options[] = {
    {"format", "NAME", "the input's format, if it is not to be found by content", 0},
    {"dump", "N", "which of several dumps in a file, from 0; by default the last", 0},
    {"layout", "NAME", "a dump's object layout, if it is not to be inferred", 0},
    {"names", "FILE", "the names that go with an Elephant Tracks or GarCoSim trace", 0},
    {"lifetimes", "MODEL", "how long the objects of a profile or a log live", 0},
    {"scale", "N", "replay one object in N of a profile", 0},
    {"pid", "N", "which process of a logcat", 0},
    {0},
};

hs_files input_files(const arguments *given) {
    return (hs_files){.paths = (const char *const *)given->operands,
                      .path_count = given->operand_count,
                      .options = {.format = option_text(given, "format"),
                                  .dump = option_text(given, "dump"),
                                  .layout = option_text(given, "layout"),
                                  .names = option_text(given, "names"),
                                  .lifetimes = option_text(given, "lifetimes"),
                                  .scale = option_text(given, "scale"),
                                  .process = option_text(given, "pid"),
                                  .dump_rules = &hs_builtin_dump_rules,
                                  .progress = progress_start("reading"),
                                  .tracing_progress = progress_start("tracing")}};
}

const hs_format *input_format(hs_files *files) {
    hs_error error;
    const hs_format *format = hs_files_format(files, &error);
    if (!format)
        exit_failure(&error);
    return format;
}

hs_files input_dump_files(const arguments *given, const hs_files *workload,
                          const char *const *path) {
    for (size_t i = 0; i < workload->path_count; i++)
        if (strcmp(*path, "-") == 0 && strcmp(workload->paths[i], "-") == 0)
            exit_bad_usage(given, "the dump and the input cannot both be standard input");
    hs_files files = {.paths = path,
                      .path_count = 1,
                      .options = workload->options,
                      .will_reread = workload->will_reread};
    files.options.format = NULL;
    input_format(&files);
    return files;
}

bool is_regular_file(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}
