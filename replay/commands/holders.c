// heapsim holders: who keeps a dumped heap alive, and what releasing the largest holder would save.
#include "policies/dump_rules.h"
#include "replay/cli/console.h"
#include "replay/cli/inputs.h"
#include "replay/cli/output.h"
#include "replay/holders/views.h"

static const option_spec OPTIONS[] = {
    {"depth", "N", "show the dominator tree to this depth", 0},
    {"classes", NULL, "show the retained size of each class", 0},
    {"paths", "CLASS", "show who holds the objects of this class, and by what paths", 0},
    {"top", "N", "how many entries to list" TOP_DEFAULT_HELP, 0},
    {"heap", "SIZE", "the heap's limit, for the time at which several dumps reach it", 0},
    {0},
};

static holders_question question_of(const arguments *given) {
    uint64_t depth = option_count(given, "depth", 0);
    if (depth > HS_DEEPEST_BRANCH || (!depth && option_is_given(given, "depth")))
        exit_bad_usage(given, "--depth must be from 1 to %d", HS_DEEPEST_BRANCH);
    if (top_count_of(given) == 0)
        exit_bad_usage(given, "--top must be 1 or more");
    return (holders_question){.top_count = top_count_of(given),
                              .tree_depth = (uint32_t)depth,
                              .lists_classes = option_is_given(given, "classes"),
                              .paths_class = option_text(given, "paths")};
}

static int run(const arguments *given) {
    output_style style = output_style_of(given);
    bool wants_plot = plot_is_wanted(given);
    holders_question question = question_of(given);
    uint64_t heap_bytes = option_size(given, "heap", 0);
    hs_files files = input_files(given);
    dump_findings *dump = dump_read(&files, (dump_question){.depth = HS_DEPTH_HOLDERS});
    model_choice models = models_choose(given, hs_policy_of_dump(&dump->dumps.graph), heap_bytes);
    holders_findings findings;
    holders_examine(&findings, dump, question, &models);
    warn_all(&dump->dumps.graph.warnings);
    if (style == STYLE_JSON)
        json_print(holders_document(&findings));
    else if (style == STYLE_CSV)
        holders_print_csv(&findings);
    else
        holders_print_text(&findings);
    if (wants_plot)
        plot_write(given, holders_plot(&findings));
    holders_findings_free(&findings);
    models_free(&models);
    dump_findings_free(dump);
    hs_files_close(&files);
    return EXIT_SUCCESS;
}

const command holders_command = {
    .name = "holders",
    .summary = "Name who keeps a heap dump's objects alive, and what a fix would save",
    .synopsis = "DUMP...",
    .description =
        "Finds the static fields, threads, ThreadLocals and class loaders that retain most,\n"
        "and Android's destroyed components. Of several dumps of one process it shows which\n"
        "holder grows. The minimum heap is for the dump's own collector unless one is named.\n",
    .example = "heapsim holders app.hprof --plot holders.png\n"
               "heapsim holders app.hprof --depth 4 --classes --paths 'byte[]'",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {OPTIONS, dump_options, model_options, style_options, plot_options},
    .run = run,
};
