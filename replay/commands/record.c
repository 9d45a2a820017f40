// heapsim record: checks the options that its modes share, and picks one.
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/cli/console.h"
#include "replay/cli/protection.h"
#include "replay/record/mode.h"

typedef struct {
    const char *option; // That chooses it. NULL in the last row, which takes a command instead.
    int (*run)(const record_request *request);
    const char *other_options[8]; // That it takes, beside --output and --duration.
} record_mode;

static const record_mode MODES[] = {
    {"adb", record_on_android, {"precision", "serial"}},
    {"pid", record_by_attaching, {"precision", "sites", "sample", "delay", "no-gc"}},
    {NULL, record_by_launching, {"precision", "sites", "sample", "delay", "no-gc"}},
};

static bool takes_option(const record_mode *mode, const char *name) {
    for (const char *const *other = mode->other_options; *other; other++)
        if (strcmp(*other, name) == 0)
            return true;
    return strcmp(name, "output") == 0 || strcmp(name, "duration") == 0 ||
           (mode->option && strcmp(name, mode->option) == 0);
}

static const record_mode *choose_mode(const arguments *given) {
    const record_mode *mode = MODES;
    while (mode->option && !option_is_given(given, mode->option))
        mode++;
    if (mode->option && given->operand_count)
        exit_bad_usage(given, "--%s runs no command, so '%s' is one word too many", mode->option,
                       given->operands[0]);
    if (!mode->option && !given->operand_count)
        exit_bad_usage(given, "something is missing: heapsim record %s", given->command->synopsis);
    for (size_t i = 0; i < given->options.count; i++)
        if (!takes_option(mode, given->options.items[i].name))
            exit_bad_usage(given, "--%s does not go with %s%s", given->options.items[i].name,
                           mode->option ? "--" : "a command", mode->option ? mode->option : "");
    return mode;
}

// Absolute, since a script may change folder. Checked now, so that no long run goes to waste.
static bool resolve_output(const char *path, hs_text *resolved, hs_error *error) {
    char real[PATH_MAX];
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (realpath(path, real))
        hs_text_printf(resolved, "%s", real);
    else if (path[0] != '/' && getcwd(real, sizeof real))
        hs_text_printf(resolved, "%s/%s", real, path);
    else
        hs_text_printf(resolved, "%s", path);
    if (exists && S_ISDIR(status.st_mode))
        return hs_fail(error, "%s is a folder; name a file, such as app.hst", path);
    snprintf(real, sizeof real, "%s", resolved->items);
    bool needs_folder = !exists || S_ISREG(status.st_mode);
    if ((exists && access(path, W_OK) != 0) || (needs_folder && access(dirname(real), W_OK) != 0))
        return hs_fail(error, "cannot write %s: %s", path, strerror(errno));
    return true;
}

static int run_record(const arguments *given) {
    const record_mode *mode = choose_mode(given);
    const char *shown_output = option_text(given, "output");
    if (!shown_output || !*shown_output || strcmp(shown_output, "-") == 0)
        exit_bad_usage(given, "name a file for the recording, such as -o app.hst");
    if (fnmatch("*.csv", shown_output, FNM_CASEFOLD) == 0)
        exit_bad_usage(given, "a recording is a .hst file; `heapsim convert` turns it into CSV");
    protect_existing(given, shown_output, "hst");
    double seconds = option_duration(given, "duration", 0);
    if (option_is_given(given, "duration") && seconds < 0.001)
        exit_bad_usage(given, "--duration must be at least 1ms");
    hs_text output = {0};
    hs_error error;
    if (!resolve_output(shown_output, &output, &error))
        exit_failure(&error);
    int status = mode->run(&(record_request){given, output.items, shown_output, seconds});
    hs_array_free(&output);
    return status;
}

static const option_spec record_options[] = {
    {"output", "FILE", "where the recording goes", 'o'},
    {"pid", "PID", "attach to a running JVM and sample it, until the duration or Ctrl-C", 0},
    {"adb", "PACKAGE", "record a running, debuggable Android app, until the duration or Ctrl-C", 0},
    {"serial", "DEVICE", "with --adb: which of several devices", 0},
    {"sample", "[=SIZE]", "follow one allocation in every SIZE bytes, by default 16k to 128k", 0},
    {"no-gc", NULL, "sample without forcing a collection; the answer is then an upper bound", 0},
    {"precision", "LEVEL", "low, normal (default) or high: higher forces more GCs, and is slower",
     0},
    {"delay", "TIME", "wait out a warm-up before the recording starts", 0},
    {"duration", "TIME", "end the recording after 90s, 10m...; the program goes on", 0},
    {"sites", NULL, "also record where objects are allocated, and name the lines that keep growing",
     0},
    {0},
};

const command record_command = {
    .name = "record",
    .summary = "Record what a Java program or an Android app allocates, and how long it lives",
    .synopsis = "-o OUT.hst [OPTION]... {--pid PID | --adb PACKAGE | -- java ARGUMENT...}",
    .description =
        "A full recording needs JDK 17 or later, and slows the program several times. A sample\n"
        "needs JDK 11 or later, and costs a few percent and a rare full collection. Give the\n"
        "program a roomy heap. The command may also be a script that starts the JVM. Its output\n"
        "and exit status are passed through.\n"
        "\n"
        "--adb needs Android 8 or later. It has run on a real ART, but on no device.\n",
    .example =
        "heapsim record -o app.hst -- java -jar app.jar\n"
        "heapsim record -o live.hst --pid 4242 --duration 1m --sites\n"
        "heapsim record -o phone.hst --adb com.example.app\n"
        "heapsim record -o server.hst --sample --delay 2m --duration 10m -- bin/start-server\n",
    .max_operands = SIZE_MAX,
    .options = {record_options},
    .run = run_record,
};
