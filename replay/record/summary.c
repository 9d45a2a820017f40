#include "replay/record/summary.h"

#include <sys/stat.h>

#include "replay/cli/console.h"
#include "sim/analysis/statistics.h"
#include "sim/base/arithmetic.h"
#include "sim/base/units.h"
#include "traces/format.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+"

void add_quoted(hs_text *text, const char *word) {
    const char *quote = word[strspn(word, PLAIN_CHARACTERS)] ? "'" : "";
    hs_text_printf(text, "%s", quote);
    for (; *word; word++)
        hs_text_printf(text, *word == '\'' ? "'\"%c\"'" : "%c", *word);
    hs_text_printf(text, "%s", quote);
}

enum { SHOWN_GROWERS = 5 };

typedef struct {
    hs_stream stream;
    uint64_t objects, bytes;
} totals;

static hs_flow begin_totals(void *context, hs_stream *stream, hs_error *error) {
    (void)context, (void)stream, (void)error;
    return HS_FLOW_MORE;
}

static hs_flow add_to_totals(void *context, const hs_block *block, hs_error *error) {
    (void)error;
    totals *sum = context;
    const hs_shape *shapes = sum->stream.catalog.shapes.items;
    sum->objects += block->births.count;
    for (size_t i = 0; i < block->births.count; i++)
        sum->bytes += shapes[block->births.items[i]].bytes;
    for (size_t i = 0; i < block->events.count; i++) {
        const hs_event *event = &block->events.items[i];
        if (event->kind != HS_EVENT_COHORT)
            continue;
        sum->objects += event->value - 1;
        sum->bytes += (event->value - 1) * shapes[block->births.items[event->at]].bytes;
    }
    return HS_FLOW_MORE;
}

static void name_growers(hs_source source) {
    hs_stream stream = {0};
    hs_statistics statistics = {0};
    if (hs_statistics_read(source, &stream, &statistics, &(hs_error){0}) &&
        !statistics.growers.count)
        inform("heapsim: no site's live objects kept growing");
    for (size_t i = 0; i < hs_min(statistics.growers.count, SHOWN_GROWERS); i++) {
        const hs_grower *each = &statistics.growers.items[i];
        inform("heapsim: live objects keep growing by %s a minute at %s, mostly %s",
               hs_size_label(hs_grower_bytes_per_minute(each)).text, each->site, each->type);
    }
    hs_statistics_free(&statistics);
    hs_stream_free(&stream);
}

void describe_recording(const char *path, const char *shown_path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return;
    hs_files files = {.paths = &path, .path_count = 1, .will_reread = true};
    hs_source source = hs_files_source(&files);
    totals sum = {0};
    hs_error error;
    if (source.read(source.context, &sum.stream, (hs_sink){begin_totals, add_to_totals, &sum},
                    &error)) {
        hs_text word = {0};
        add_quoted(&word, shown_path);
        warn_all(&sum.stream.warnings);
        inform("heapsim: %s %s allocations (%s) in %s (%s); next: heapsim minheap %s",
               sum.stream.origin.basis == HS_BASIS_SAMPLED ? "sampled about" : "recorded",
               hs_count_label(sum.objects).text, hs_size_label(sum.bytes).text, shown_path,
               hs_size_label((uint64_t)status.st_size).text, word.items);
        hs_array_free(&word);
        if (sum.stream.catalog.sites.names.count)
            name_growers(source);
        const char *cost = hs_stream_property(&sum.stream, HS_RECORDING_COST);
        if (cost)
            inform("heapsim: %s", cost);
    } else {
        inform("heapsim: %s", error.message);
    }
    hs_stream_free(&sum.stream);
    hs_files_close(&files);
}
