#include "replay/cli/output.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plots/gnuplot.h"
#include "replay/cli/console.h"
#include "sim/base/units.h"
#include "sim/catalog.h"

enum { MAX_OPEN_OUTPUTS = 8, MAX_LINKS = 40 };

const option_spec style_options[] = {
    {"json", NULL, "write the result as JSON", 0},
    {"csv", NULL, "write the result as CSV", 0},
    {"verbose", NULL, "show every table and assumption, and not just a screenful", 'v'},
    {0},
};

const option_spec plot_options[] = {
    {"plot", "FILE", "draw a plot: .svg, .png, .pdf, or - for the terminal", 0},
    {"keep-data", NULL, "also write the gnuplot script with its data, as FILE.gp", 0},
    {0},
};

static char *volatile unfinished_paths[MAX_OPEN_OUTPUTS];

output_style output_style_of(const arguments *given) {
    bool is_json = option_is_given(given, "json"), is_csv = option_is_given(given, "csv");
    if (is_json && is_csv)
        exit_bad_usage(given, "give --json or --csv, not both");
    return is_json ? STYLE_JSON : is_csv ? STYLE_CSV : STYLE_TEXT;
}

size_t top_count_of(const arguments *given) {
    bool is_brief = output_style_of(given) == STYLE_TEXT && !console_is_verbose();
    return option_count(given, "top", is_brief ? BRIEF_TOP_COUNT : FULL_TOP_COUNT);
}

static void remove_unfinished(void) {
    for (size_t i = 0; i < MAX_OPEN_OUTPUTS; i++)
        if (unfinished_paths[i])
            unlink(unfinished_paths[i]);
}

static void remove_unfinished_and_die(int number) {
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

// Past the limit on file size, a write then fails and says why. Children would inherit SIG_IGN.
static void let_write_fail(int number) {
    signal(number, let_write_fail);
}

static void guard_against_exits(void) {
    static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
    static bool is_guarded;
    if (is_guarded)
        return;
    is_guarded = true;
    atexit(remove_unfinished);
    let_write_fail(SIGXFSZ);
    for (size_t i = 0; i < HS_LENGTH(fatal_signals); i++)
        if (signal(fatal_signals[i], remove_unfinished_and_die) == SIG_IGN)
            signal(fatal_signals[i], SIG_IGN);
}

static void replace_unfinished(const char *old, char *replacement) {
    for (size_t i = 0; i < MAX_OPEN_OUTPUTS; i++) {
        if (unfinished_paths[i] == old) {
            unfinished_paths[i] = replacement;
            return;
        }
    }
}

static _Noreturn void exit_cannot_write(const char *path) {
    hs_error error;
    hs_fail(&error, "cannot write %s: %s", path, strerror(errno));
    exit_failure(&error);
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

// Through a symbolic link, it is the file behind it that is written, even if that is yet to be
// made.
static void find_final_path(const char *path, hs_text *place) {
    char folder[PATH_MAX], name[PATH_MAX];
    hs_text_printf(place, "%s", path);
    for (int links = 0; links < MAX_LINKS; links++) {
        ssize_t length = readlink(place->items, name, sizeof name);
        bool is_link = length > 0;
        if (!is_link)
            length = snprintf(name, sizeof name, "%s", basename(place->items));
        if (!realpath(dirname(place->items), folder))
            exit_cannot_write(path);
        place->count = 0;
        hs_text_printf(place, "%s/%.*s", name[0] == '/' ? "" : folder, (int)length, name);
        if (!is_link)
            return;
    }
    errno = ELOOP;
    exit_cannot_write(path);
}

static void open_unfinished(const arguments *given, output_file *output, mode_t mode) {
    static hs_names places;
    size_t earlier_count = places.names.count;
    hs_text name = {0};
    find_final_path(output->path, &name);
    size_t index = hs_names_intern(&places, name.items);
    if (index < earlier_count)
        exit_bad_usage(given, "%s is named for two outputs: give each its own file", output->path);
    output->final_path = places.names.items[index];
    hs_text_printf(&name, ".part-XXXXXX");
    output->unfinished_path = name.items;
    guard_against_exits();
    int descriptor = mkstemp(output->unfinished_path);
    replace_unfinished(NULL, output->unfinished_path);
    if (descriptor < 0 || fchmod(descriptor, mode) != 0)
        exit_cannot_write(output->path);
    output->file = fdopen(descriptor, "wb");
}

output_file output_open(const arguments *given, const char *path, const char *written) {
    output_file output = {.file = stdout, .path = path};
    if (strcmp(path, "-") == 0)
        return output;
    protect_existing(given, path, written);
    struct stat existing;
    if (stat(path, &existing) != 0)
        open_unfinished(given, &output, new_file_mode());
    else if (!S_ISREG(existing.st_mode))
        output.file = fopen(path, "wbe");
    else if (is_open_as(STDERR_FILENO, path) && !is_open_as(STDOUT_FILENO, path))
        output.file = fdopen(dup(STDERR_FILENO), "wb");
    else if (!is_open_as(STDOUT_FILENO, path)) // As /dev/stdout is, after `>> FILE`.
        open_unfinished(given, &output, existing.st_mode);
    if (!output.file)
        exit_cannot_write(path);
    return output;
}

void output_commit(output_file *output) {
    bool is_stdout = output->file == stdout;
    if (fflush(output->file) != 0 || ferror(output->file) ||
        (!is_stdout && fclose(output->file) != 0))
        exit_cannot_write(is_stdout ? "to standard output" : output->path);
    if (output->unfinished_path) {
        if (rename(output->unfinished_path, output->final_path) != 0)
            exit_cannot_write(output->path);
        replace_unfinished(output->unfinished_path, NULL);
        free(output->unfinished_path);
    }
    *output = (output_file){0};
}

void announce_file(const char *path, const char *next_step) {
    struct stat written;
    if (isatty(STDERR_FILENO) && strcmp(path, "-") != 0 && stat(path, &written) == 0 &&
        S_ISREG(written.st_mode))
        inform("heapsim: wrote %s (%s); %s", path, hs_size_label((uint64_t)written.st_size).text,
               next_step);
}

static void write_all(const arguments *given, const char *path, const hs_text *content) {
    output_file output = output_open(given, path, WRITES_OTHER);
    progress_clear();
    fwrite(hs_text_string(content), 1, content->count, output.file);
    output_commit(&output);
}

static hs_image_format image_format(const arguments *given) {
    hs_image_format format;
    hs_error error;
    if (!hs_image_format_of(option_text(given, "plot"), &format, &error))
        exit_bad_usage(given, "--plot: %s", error.message);
    return format;
}

bool plot_is_wanted(const arguments *given) {
    bool is_wanted = option_is_given(given, "plot");
    bool is_in_terminal = is_wanted && image_format(given) == HS_IMAGE_TERMINAL;
    if (option_is_given(given, "keep-data") && (!is_wanted || is_in_terminal))
        exit_bad_usage(given, "--keep-data needs --plot with the name of a file");
    if (is_in_terminal && output_style_of(given) != STYLE_TEXT)
        exit_bad_usage(given, "a plot in the terminal would spoil the JSON or CSV: plot to a file");
    if (is_wanted && !is_in_terminal)
        protect_existing(given, option_text(given, "plot"), WRITES_OTHER);
    hs_error error;
    if (is_wanted && !hs_gnuplot_check(&error))
        exit_failure(&error);
    return is_wanted;
}

void plot_write(const arguments *given, hs_plot *plot) {
    const char *path = option_text(given, "plot");
    hs_text image = {0}, script = {0}, script_path = {0};
    hs_error error;
    if (option_is_given(given, "keep-data")) {
        hs_plot_script(plot, image_format(given), &script);
        hs_text_printf(&script_path, "%s.gp", path);
        write_all(given, script_path.items, &script);
    }
    if (!hs_plot_render(plot, image_format(given), &image, &error))
        exit_failure(&error);
    write_all(given, path, &image);
    hs_array_free(&image);
    hs_array_free(&script);
    hs_array_free(&script_path);
    hs_plot_destroy(plot);
}
