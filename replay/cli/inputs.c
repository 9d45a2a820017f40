#include "replay/cli/inputs.h"

#include <sys/stat.h>

#include "policies/dump_rules.h"
#include "policies/log_rules.h"
#include "replay/cli/console.h"
#include "sim/dump/sizes.h"
#include "sim/gclog/source.h"
#include "traces/profiles/lifetimes.h"

const option_spec input_options[] = {
    {"format", "NAME", "the input's format, if it is not to be found by content", 0},
    {"dump", "N", "which of several dumps in a file, from 0; by default the last", 0},
    {"layout", "NAME", "a dump's object layout, if it is not to be inferred", 0},
    {"without", "NAME", "as if this holder or field of the dump were cleared; several with commas",
     0},
    {"names", "FILE", "the names that go with an Elephant Tracks or GarCoSim trace", 0},
    {"lifetimes", "MODEL", "how long the objects of a profile or a log live", 0},
    {"scale", "N", "replay one object in N of a profile", 0},
    {"pid", "N", "which process of a logcat", 0},
    {0},
};

// The readers parse these again, but to them a wrong value is bad input and not bad usage.
static void check_values(const arguments *given) {
    const char *format = option_text(given, "format"), *lifetimes = option_text(given, "lifetimes");
    hs_error error, for_logs;
    if ((format && !hs_format_named(format, &error)) ||
        !hs_layout_choice_parse(option_text(given, "layout"), &hs_builtin_dump_rules,
                                &(hs_layout_choice){0}, &error))
        exit_bad_usage(given, "%s", error.message);
    if (!hs_log_placement_named(lifetimes, &(hs_placement){0}, &for_logs) &&
        !hs_lifetimes_parse(lifetimes, &(hs_lifetimes){0}, &error))
        exit_bad_usage(given, "%s; %s", error.message, for_logs.message);
    for (size_t i = 0; i < given->options.count; i++)
        if (strcmp(given->options.items[i].name, "without") == 0 &&
            given->options.items[i].value != option_text(given, "without"))
            exit_bad_usage(given, "give --without once, with commas between the names");
    option_count(given, "dump", 0);
    if (option_count(given, "scale", 1) == 0)
        exit_bad_usage(given, "--scale takes a whole number of 1 or more");
}

static void warn_if_idle(const char *name, const char *value, bool applies,
                         const hs_format *format) {
    if (value && !applies)
        inform("heapsim: warning: --%s has no effect on %s input", name, format->name);
}

hs_files input_files(const arguments *given) {
    check_values(given);
    return (hs_files){.paths = (const char *const *)given->operands,
                      .path_count = given->operand_count,
                      .options = {.format = option_text(given, "format"),
                                  .dump = option_text(given, "dump"),
                                  .layout = option_text(given, "layout"),
                                  .without = option_is_given(given, "from")
                                                 ? NULL
                                                 : option_text(given, "without"),
                                  .names = option_text(given, "names"),
                                  .lifetimes = option_text(given, "lifetimes"),
                                  .scale = option_text(given, "scale"),
                                  .process = option_text(given, "pid"),
                                  .dump_rules = &hs_builtin_dump_rules,
                                  .log_rules = hs_log_rules_of,
                                  .progress = progress_start("reading"),
                                  .tracing_progress = progress_start("tracing")}};
}

const hs_format *input_format(hs_files *files) {
    hs_error error;
    bool was_opened = files->opened;
    const hs_format *format = hs_files_format(files, &error);
    if (!format)
        exit_failure(&error);
    if (was_opened)
        return format;
    const hs_read_options *options = &files->options;
    bool is_profile = format->families & HS_FAMILY_PROFILE,
         is_log = format->families & HS_FAMILY_LOG;
    if (options->without && !(format->families & HS_FAMILY_DUMP)) {
        hs_fail(&error, "%s: --without needs a heap dump, as the input or after --from",
                files->paths[0]);
        exit_failure(&error);
    }
    warn_if_idle("names", options->names, format->families & HS_FAMILY_TRACE, format);
    warn_if_idle("lifetimes", options->lifetimes, is_profile || is_log, format);
    warn_if_idle("scale", options->scale, is_profile, format);
    warn_if_idle("pid", options->process, is_log, format);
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
    files.options.without = option_text(given, "without");
    files.options.names = files.options.lifetimes = NULL;
    files.options.scale = files.options.process = NULL;
    input_format(&files);
    return files;
}

bool is_regular_file(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}
