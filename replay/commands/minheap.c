// heapsim minheap: the smallest heap that survives, and a recommended one.
#include "plots/sizing.h"
#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "replay/results/defaults.h"
#include "replay/results/minima.h"
#include "replay/results/present.h"
#include "replay/results/study.h"
#include "replay/results/tables.h"

static const option_spec OPTIONS[] = {
    {"no-range", NULL, "skip the range, which takes most of the time", 0},
    {0},
};

static int run(const arguments *given) {
    output_style_of(given);
    bool wants_plot = plot_is_wanted(given);
    study subject;
    study_open(&subject, given, true);
    model_choice choice = study_models(&subject, DEFAULTS_FOR_TEXT, 0);
    answer done = study_minheap(&subject, &choice);
    if (present(given, done.document, print_minima_csv)) {
        say_minima_verdict(&done.found, choice.limits);
        say_minima_details(&done.found, console_is_verbose());
        say_caveats(done.document);
        say_what_verbose_adds("flags for each collector, and why each fails below its minimum");
    }
    if (wants_plot)
        plot_write(given, hs_plot_minima(&done.found, title_of(done.document)));
    answer_free(&done);
    models_free(&choice);
    study_close(&subject);
    return EXIT_SUCCESS;
}

const command minheap_command = {
    .name = "minheap",
    .summary = "Find the smallest heap that survives, and a recommended one",
    .synopsis = "INPUT [--policy P,P...]",
    .description = OWN_POLICIES_HELP,
    .example = "heapsim minheap app.hst --policy hotspot-serial,hotspot-g1 --plot minheap.png",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {model_options, OPTIONS, style_options, plot_options, study_options, input_options},
    .run = run,
};
