#include "replay/results/present.h"

#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "replay/results/verdicts.h"

const option_spec gate_options[] = {
    {"fail-on-oom", NULL, "exit with status 3 if any run is out of memory", 0},
    {0},
};

bool present(const arguments *given, json_t *document, void (*print_csv)(const json_t *results)) {
    output_style style = output_style_of(given);
    hs_notes notes = notes_of_json(json_find(document, "warnings"));
    warn_all(&notes);
    hs_notes_free(&notes);
    if (style == STYLE_JSON)
        json_print(json_incref(document));
    else if (style == STYLE_CSV)
        print_csv(json_find(document, "results"));
    return style == STYLE_TEXT;
}

void say_caveats(const json_t *document) {
    hs_notes notes = {0};
    tell_caveats(document, console_is_verbose(), &notes);
    say_notes("Assumptions", &notes);
    hs_notes_free(&notes);
}

void say_if_uncalibrated(const hs_run_summaries *runs) {
    bool is_calibrated = false;
    for (size_t i = 0; i < runs->count; i++)
        is_calibrated |= runs->items[i].is_calibrated;
    if (!is_calibrated && !console_is_verbose())
        say("GC times are rough estimates; --calibrate LOG fits them to your machine.");
}

void say_assumptions(const hs_notes *all) {
    hs_notes shown = {0};
    for (size_t i = 0; i < all->count; i++)
        if (console_is_verbose() || !always_holds(all->items[i]))
            hs_notes_add(&shown, "%s", all->items[i]);
    say_notes("Assumptions", &shown);
    hs_notes_free(&shown);
}

int exit_status_of(const arguments *given, const hs_run_summaries *runs) {
    for (size_t i = 0; i < runs->count; i++)
        if (option_is_given(given, "fail-on-oom") && runs->items[i].oom_cause)
            return EXIT_OOM_PREDICTED;
    return EXIT_SUCCESS;
}

const char *title_of(const json_t *document) {
    static hs_text title;
    title.count = 0;
    hs_text_printf(&title, "%s", json_text_at(document, "input"));
    uint64_t input_count = json_count_at(document, "input_count");
    if (input_count != HS_UNKNOWN && input_count > 1)
        hs_text_printf(&title, " and %s more", hs_count_label(input_count - 1).text);
    return title.items;
}

void say_paragraphs(hs_notes *sentences) {
    for (size_t i = 0; i < sentences->count; i++) {
        say_blank_line();
        say_wrapped("", "%s", sentences->items[i]);
    }
    hs_notes_free(sentences);
}
