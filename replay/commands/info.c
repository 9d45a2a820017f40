// heapsim info: what an input is and holds.
#include "plots/statistics.h"
#include "replay/cli/console.h"
#include "replay/cli/inputs.h"
#include "replay/cli/output.h"
#include "replay/dumps/views.h"
#include "replay/info/views.h"
#include "traces/dumps/histograms.h"

static const option_spec OPTIONS[] = {
    {"top", "N", "how many types, sites and threads to list" TOP_DEFAULT_HELP, 0},
    {0},
};

static int info_of_stream(const arguments *given, hs_files *files, hs_source source,
                          const dump_findings *series) {
    output_style style = output_style_of(given);
    bool wants_plot = plot_is_wanted(given);
    hs_stream stream = {0};
    hs_statistics statistics = {0};
    stream_info info = {given->operands[0], input_format(files), &stream,
                        &statistics,        top_count_of(given), series};
    hs_error error;
    if (!hs_statistics_read(source, &stream, &statistics, &error))
        exit_failure(&error);
    progress_clear();
    warn_all(&stream.warnings);
    if (style == STYLE_JSON)
        info_print_json(&info);
    else if (style == STYLE_CSV)
        info_print_csv(&info);
    else
        info_print_text(&info);
    if (wants_plot)
        plot_write(given, hs_plot_statistics(&statistics, info.input));
    hs_statistics_free(&statistics);
    hs_stream_free(&stream);
    return EXIT_SUCCESS;
}

static int info_of_histograms(const arguments *given, hs_files *files) {
    hs_histograms histograms = {0};
    hs_error error;
    hs_input *const *inputs = hs_files_inputs(files, &error);
    if (!inputs || !hs_histograms_read(inputs, files->input_count, &histograms, &error))
        exit_failure(&error);
    dump_findings series = {.question.top_count = top_count_of(given),
                            .dumps.series = histograms.series,
                            .growth = hs_series_growth(&histograms.series)};
    int status = info_of_stream(given, files, hs_histograms_source(&histograms),
                                histograms.series.dumps.count > 1 ? &series : NULL);
    hs_array_free(&series.growth);
    hs_histograms_free(&histograms);
    return status;
}

// Tracing takes several times as long as reading, so only the heap map asks for it.
static int info_of_dump(const arguments *given, hs_files *files) {
    output_style style = output_style_of(given);
    bool wants_plot = plot_is_wanted(given);
    dump_question question = {.depth = wants_plot ? HS_DEPTH_TRACED : HS_DEPTH_SIZES,
                              .top_count = top_count_of(given)};
    dump_findings *findings = dump_examine(files, question);
    warn_all(&findings->survey.warnings);
    if (style == STYLE_JSON)
        json_print(dump_info_document(findings));
    else if (style == STYLE_CSV)
        dump_info_print_csv(findings);
    else
        dump_info_print_text(findings);
    if (wants_plot)
        plot_write(given, dump_heap_map(findings));
    dump_findings_free(findings);
    return EXIT_SUCCESS;
}

static int run(const arguments *given) {
    hs_files files = input_files(given);
    unsigned families = input_format(&files)->families;
    int status = families & HS_FAMILY_DUMP ? info_of_dump(given, &files)
                 : families & HS_FAMILY_HISTOGRAM
                     ? info_of_histograms(given, &files)
                     : info_of_stream(given, &files, hs_files_source(&files), NULL);
    hs_files_close(&files);
    return status;
}

const command info_command = {
    .name = "info",
    .summary = "Show what an input is and holds: totals, top types and sites, sizes, lifetimes",
    .synopsis = "INPUT",
    .example = "heapsim info app.hst --plot info.png",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {OPTIONS, style_options, plot_options, input_options},
    .run = run,
};
