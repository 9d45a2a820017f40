#include "replay/cli/output.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plots/gnuplot.h"
#include "replay/cli/console.h"
#include "sim/base/memory.h"

enum { MAX_OPEN_OUTPUTS = 8 };

const option_spec style_options[] = {
    {"json", NULL, "write the result as JSON", 0},
    {"csv", NULL, "write the result as CSV", 0},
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

static void guard_against_exits(void) {
    static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ};
    static bool is_guarded;
    if (is_guarded)
        return;
    is_guarded = true;
    atexit(remove_unfinished);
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

static bool is_same_file(const char *path, const struct stat *file) {
    struct stat other;
    int status = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &other) : stat(path, &other);
    return status == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool is_input(const arguments *given, const struct stat *file) {
    static const char *const input_option_names[] = {"from", "names", "baseline"};
    for (size_t i = 0; i < given->operand_count; i++)
        if (is_same_file(given->operands[i], file))
            return true;
    for (size_t i = 0; i < HS_LENGTH(input_option_names); i++) {
        const char *path = option_text(given, input_option_names[i]);
        if (path && is_same_file(path, file))
            return true;
    }
    return false;
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

// Through a symbolic link, it is the file behind it that is replaced.
static char *final_path(const char *path) {
    char *resolved = realpath(path, NULL);
    return resolved ? resolved : hs_copy_string(path);
}

output_file output_open(const arguments *given, const char *path) {
    output_file output = {.file = stdout, .path = path};
    if (strcmp(path, "-") == 0)
        return output;
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) {
        output.file = fopen(path, "wbe");
    } else {
        if (exists && is_input(given, &existing))
            exit_bad_usage(given, "%s is also the input: write to another file", path);
        char *place = final_path(path);
        hs_text name = {0};
        hs_text_printf(&name, "%s.part-XXXXXX", place);
        free(place);
        output.unfinished_path = name.items;
        guard_against_exits();
        int descriptor = mkstemp(output.unfinished_path);
        replace_unfinished(NULL, output.unfinished_path);
        if (descriptor < 0 || fchmod(descriptor, exists ? existing.st_mode : new_file_mode()) != 0)
            exit_cannot_write(path);
        output.file = fdopen(descriptor, "wb");
    }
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
        char *place = final_path(output->path);
        int status = rename(output->unfinished_path, place);
        free(place);
        if (status != 0)
            exit_cannot_write(output->path);
        replace_unfinished(output->unfinished_path, NULL);
        free(output->unfinished_path);
    }
    *output = (output_file){0};
}

void output_write_all(const arguments *given, const char *path, const hs_text *content) {
    output_file output = output_open(given, path);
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
        output_write_all(given, script_path.items, &script);
    }
    if (!hs_plot_render(plot, image_format(given), &image, &error))
        exit_failure(&error);
    output_write_all(given, path, &image);
    hs_array_free(&image);
    hs_array_free(&script);
    hs_array_free(&script_path);
    hs_plot_destroy(plot);
}
