// heapsim report: one page to hand to a colleague.
#include "plots/gnuplot.h"
#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "replay/report/sections.h"
#include "replay/tune/ranking.h"

static const option_spec OPTIONS[] = {
    {"output", "FILE", "where the page goes", 'o'},
    {"heap", "SIZE", "the heap that the program has or is to get", 0},
    {"request", "SIZE", "for a dump: would an array of this size fit", 0},
    {0},
};

// NULL if it has none that is known. So has a pipe, since looking into it would use it up.
static const hs_format *format_at(const arguments *given, size_t index) {
    if (index >= given->operand_count || !is_regular_file(given->operands[index]))
        return NULL;
    arguments one = arguments_with_operands(given, index, 1);
    hs_files files = input_files(&one);
    const hs_format *format = hs_files_format(&files, &(hs_error){0});
    hs_files_close(&files);
    return format;
}

// NULL if the file stands alone. A rotated file with no collection in it goes with its neighbours.
static const hs_format *series_format(const arguments *given, size_t index) {
    const hs_format *format = format_at(given, index);
    if (format || !is_regular_file(given->operands[index]))
        return format && format->reads_series ? format : NULL;
    size_t neighbours[] = {index + 1, index - 1};
    for (size_t i = 0; i < HS_LENGTH(neighbours); i++)
        if ((format = format_at(given, neighbours[i])) && (format->families & HS_FAMILY_LOG))
            return format->reads_series ? format : NULL;
    return NULL;
}

static int run(const arguments *given) {
    if (!option_is_given(given, "output"))
        exit_bad_usage(given, "say where the page goes, as in -o report.html");
    hs_error error;
    if (!hs_gnuplot_check(&error))
        exit_failure(&error);
    output_file output = output_open(given, option_text(given, "output"), WRITES_PAGE);
    hs_page page = {0};
    hs_page_start(&page, basename(given->operands[0]));
    console_write_to(&page);
    for (size_t first = 0, end = 1; first < given->operand_count; first = end++) {
        const hs_format *format = series_format(given, first);
        while (format && end < given->operand_count && series_format(given, end) == format)
            end++;
        arguments input = arguments_with_operands(given, first, end - first);
        report_on(&input, &page);
    }
    console_write_to(NULL);
    hs_page_finish(&page);
    progress_clear();
    fwrite(page.html.items, 1, page.html.count, output.file);
    output_commit(&output);
    announce_file(option_text(given, "output"), "open it in a browser");
    hs_array_free(&page.html);
    return EXIT_SUCCESS;
}

const command report_command = {
    .name = "report",
    .summary = "Write one self-contained HTML page about recordings, dumps or logs",
    .synopsis = "INPUT... -o OUT.html",
    .description = "Neighbouring dumps or logs of one format are taken as a series.",
    .example = "heapsim report app.hst --heap 24m -o report.html",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {OPTIONS, goal_options, model_options, study_options, input_options},
    .run = run,
};
