// heapsim frag: the real fragmentation of a heap dump.
#include "replay/cli/console.h"
#include "replay/cli/inputs.h"
#include "replay/cli/output.h"
#include "replay/dumps/views.h"

static const option_spec OPTIONS[] = {
    {"request", "SIZE", "would an array of this size, with its header, fit? If not, why", 0},
    {"heap", "SIZE", "the heap's limit: -Xmx, or Android's growth limit", 0},
    {"top", "N", "list this many of the largest classes", 0},
    {0},
};

static uint64_t positive_size(const arguments *given, const char *name) {
    uint64_t bytes = option_size(given, name, 0);
    if (!bytes && option_is_given(given, name))
        exit_bad_usage(given, "--%s must be more than 0", name);
    return bytes;
}

static int run(const arguments *given) {
    output_style style = output_style_of(given);
    bool wants_plot = plot_is_wanted(given);
    dump_question question = {.depth = HS_DEPTH_TRACED,
                              .heap_bytes = positive_size(given, "heap"),
                              .request_bytes = positive_size(given, "request"),
                              .top_count = top_count_of(given),
                              .lists_classes = option_is_given(given, "top")};
    hs_files files = input_files(given);
    files.wanted_families = HS_FAMILY_DUMP;
    dump_findings *findings = dump_examine(&files, question);
    warn_all(&findings->survey.warnings);
    if (style == STYLE_JSON)
        json_print(dump_frag_document(findings));
    else if (style == STYLE_CSV)
        dump_frag_print_csv(findings);
    else
        dump_frag_print_text(findings);
    if (wants_plot)
        plot_write(given, dump_heap_map(findings));
    dump_findings_free(findings);
    hs_files_close(&files);
    return EXIT_SUCCESS;
}

const command frag_command = {
    .name = "frag",
    .summary = "Measure the real fragmentation of a heap dump, and find what causes it",
    .synopsis = "DUMP...",
    .description = "Reads HPROF from HotSpot, Dalvik or ART, and OpenJ9's two formats. Of several\n"
                   "dumps of one process it analyses the latest, and shows which classes grew.\n",
    .example = "heapsim frag app.hprof --plot map.png\n"
               "heapsim frag app.hprof --request 8m --heap 64m",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {OPTIONS, dump_options, style_options, plot_options},
    .run = run,
};
