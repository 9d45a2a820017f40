#include "replay/cli/stream_output.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "traces/csv/writer.h"
#include "traces/hst/writer.h"

const option_spec stream_output_options[] = {
    {"output", "FILE", "where to write: OUT.hst, or OUT.csv or - for the text form", 'o'},
    {"to", "FORM", "hst or csv, whatever the name; `-o - --to hst` is the fast way into a pipe", 0},
    {0},
};

static bool wants_text(const arguments *given, const char *path) {
    const char *form = option_text(given, "to"), *ending = strrchr(path, '.');
    if (form && strcasecmp(form, "hst") != 0 && strcasecmp(form, "csv") != 0)
        exit_bad_usage(given, "--to takes hst or csv, not '%s'", form);
    if (form)
        return strcasecmp(form, "csv") == 0;
    if (ending && ending - path >= 4 && strncasecmp(ending - 4, ".csv", 4) == 0 &&
        strcasecmp(ending, ".hst") != 0 && strcasecmp(ending, ".csv") != 0 && !strchr(ending, '/'))
        exit_bad_usage(given, "to compress the text form, pipe it: -o - | gzip >%s", path);
    return strcmp(path, "-") == 0 || (ending && strcasecmp(ending, ".csv") == 0);
}

static bool write_text(hs_source source, hs_stream *stream, FILE *file, const char *name,
                       hs_error *error) {
    hs_csv_writer *writer = hs_csv_writer_create(file, name);
    bool is_written = source.read(source.context, stream, hs_csv_writer_sink(writer), error) &&
                      hs_csv_writer_finish(writer, error);
    hs_csv_writer_destroy(writer);
    return is_written;
}

static bool write_hst(hs_source source, hs_stream *stream, FILE *file, const char *name,
                      hs_error *error) {
    hs_hst_writer *writer = hs_hst_writer_create(file, name);
    bool is_written = source.read(source.context, stream, hs_hst_writer_sink(writer), error) &&
                      hs_hst_writer_finish(writer, error);
    hs_hst_writer_destroy(writer);
    return is_written;
}

void write_stream(const arguments *given, hs_source source) {
    const char *path = option_text(given, "output");
    if (!path)
        exit_bad_usage(given, "say where to write: -o OUT.hst, -o OUT.csv, or -o - for text");
    bool is_text = wants_text(given, path);
    output_file output = output_open(given, path, is_text ? "csv" : "hst");
    if (!is_text && isatty(fileno(output.file)))
        exit_bad_usage(given, "a .hst stream is binary: send it to a file or a pipe");
    const char *name = output.file == stdout ? "standard output" : path;
    hs_stream stream = {0};
    hs_error error;
    if (!(is_text ? write_text : write_hst)(source, &stream, output.file, name, &error))
        exit_failure(&error);
    output_commit(&output);
    progress_clear();
    announce_file(path, "'heapsim minheap' finds the heap that it needs");
    warn_all(&stream.warnings);
    hs_stream_free(&stream);
}
