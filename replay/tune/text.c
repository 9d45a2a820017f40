// A tuning in words: what to set, then the runners-up and the real run.
#include <math.h>

#include "replay/cli/console.h"
#include "replay/results/tables.h"
#include "replay/tune/ranking.h"

static const char *const LIMITS[HS_BINDS_COUNT] = {
    [HS_BINDS_SURVIVAL] = "the risk of running out of memory",
    [HS_BINDS_STALLS] = "allocation stalls",
    [HS_BINDS_PAUSE] = "the pause goal",
    [HS_BINDS_SHARE] = "the goal for time in GC",
    [HS_BINDS_LENGTH] = "an input too short to show its collections (capture for longer)",
};

static void add_figures(hs_text *text, double pause_seconds, double gc_share, const char *bound) {
    if (isfinite(pause_seconds))
        hs_text_printf(text, "p99 pause %s%s", bound, hs_duration_label(pause_seconds).text);
    if (isfinite(gc_share))
        hs_text_printf(text, "%s%s%.1f%% of the time in GC", isfinite(pause_seconds) ? " and " : "",
                       bound, 100 * gc_share);
    if (!isfinite(pause_seconds) && !isfinite(gc_share))
        hs_text_printf(text, "no collection");
}

static void say_settings(const ranking *ranked) {
    const ranked_tuning *best = &ranked->list.items[0];
    if (best->tuning->trial.policy->runtime == HS_RUNTIME_HOTSPOT) {
        say_field("Flags", "%s", best->flags.items);
        say_container(&best->box, ranked->outside);
    } else {
        say_device(ranked->limits, best->tuning->trial.config.heap_bytes);
    }
}

void say_tuning_verdict(const ranking *ranked) {
    const ranked_tuning *best = &ranked->list.items[0];
    const hs_tuning *tuning = best->tuning;
    uint64_t heap_bytes = tuning->trial.config.heap_bytes;
    hs_text goals = {0}, predicted = {0};
    add_figures(&goals, ranked->goals.pause_seconds, ranked->goals.gc_share, "under ");
    add_figures(&predicted, tuning->result.pauses.p99_seconds, hs_result_gc_share(&tuning->result),
                "");
    if (tuning->meets_goals)
        say_wrapped("",
                    "The least memory that is predicted to give %s is a heap of %s under %s. Less "
                    "is ruled out by %s.",
                    goals.items, hs_size_label(heap_bytes).text, best->model.label,
                    LIMITS[tuning->binding]);
    else if (isinf(tuning->shortfall))
        say_wrapped("", "No heap up to %s will do, because of %s.", hs_size_label(heap_bytes).text,
                    LIMITS[tuning->binding]);
    else
        say_wrapped("",
                    "Nothing tried gives %s with a safe margin, because of %s. The nearest is %s "
                    "with a heap of %s.",
                    goals.items, LIMITS[tuning->binding], best->model.label,
                    hs_size_label(heap_bytes).text);
    if (!isinf(tuning->shortfall)) {
        if (best->flags.count)
            say_settings(ranked);
        say_field("Predicted", "%s", predicted.items);
        if (tuning->owed_pause_seconds > 0)
            say_field("Later", "a full GC of about %s, once the old generation has filled",
                      hs_duration_label(tuning->owed_pause_seconds).text);
        if (isinf(ranked->goals.gc_share) && hs_result_is_costly(&tuning->result))
            say_field("Caution", "only pauses were a goal; add --max-gc to limit the time in GC");
    }
    hs_array_free(&goals);
    hs_array_free(&predicted);
}

static void add_pauses(table *rows, const hs_pause_totals *pauses, double gc_share) {
    table_add(rows, "%s", hs_duration_label(pauses->p99_seconds).text);
    table_add(rows, "%s", hs_duration_label(pauses->longest_seconds).text);
    add_percent(rows, gc_share);
}

static void say_real_run(const ranking *ranked) {
    static const char *const headings[] = {"",        ">pauses", ">p99", ">longest", ">time in GC",
                                           ">memory", NULL};
    const real_run *real = &ranked->real;
    const ranked_tuning *best = &ranked->list.items[0];
    say_blank_line();
    if (real->status)
        say("The real run failed, with exit status %d.", real->status);
    else if (!real->pauses.count && best->tuning->result.pauses.count)
        say("The real run never collected, so it does not test the prediction.");
    else
        say("The real run %s the goals.", real_run_meets(real, ranked->goals) ? "meets" : "misses");
    table rows = table_start(headings);
    table_add(&rows, "predicted");
    table_add(&rows, "%s", hs_count_label(best->tuning->result.pauses.count).text);
    add_pauses(&rows, &best->tuning->result.pauses, hs_result_gc_share(&best->tuning->result));
    add_size(&rows, best->box.limit_bytes);
    table_add(&rows, "real");
    table_add(&rows, "%s", hs_count_label(real->pauses.count).text);
    add_pauses(&rows, &real->pauses, real->gc_share);
    add_size(&rows, real->resident_bytes);
    table_print(&rows);
    if (best->box.limit_bytes && real->resident_bytes > best->box.limit_bytes)
        say_wrapped("", "Its resident set is over the container's limit. %s",
                    strstr(hs_text_string(&best->flags), "UseZGC")
                        ? "ZGC with one generation maps its heap three times, which inflates that "
                          "figure: try the limit in a real container."
                        : "Give --outside-heap the non-heap memory of this run.");
}

static const char *verdict_on(const hs_tuning *tuning, hs_goals goals) {
    static const char *const MISSES[HS_BINDS_COUNT] = {"out of memory", "stalls", "pauses too long",
                                                       "too much GC", "input too short"};
    if (tuning->meets_goals)
        return "met";
    if (tuning->binding == HS_BINDS_PAUSE &&
        tuning->owed_pause_seconds > tuning->result.pauses.p99_seconds)
        return "a later full GC";
    bool is_within = !(tuning->result.pauses.p99_seconds > goals.pause_seconds) &&
                     !(hs_result_gc_share(&tuning->result) > goals.gc_share);
    return isfinite(tuning->shortfall) && is_within ? "too little margin" : MISSES[tuning->binding];
}

void say_ranking(const ranking *ranked) {
    static const char *const headings[] = {"collector",   ">heap", ">p99", ">longest",
                                           ">time in GC", "goals", NULL};
    static const char *const flag_headings[] = {"runner-up", "flags", NULL};
    if (ranked->is_verified)
        say_real_run(ranked);
    table rows = table_start(headings), flags = table_start(flag_headings);
    for (size_t i = 0; ranked->list.count > 1 && i < ranked->list.count; i++) {
        const ranked_tuning *row = &ranked->list.items[i];
        const hs_tuning *tuning = row->tuning;
        table_add(&rows, "%s", row->model.label);
        add_size(&rows, tuning->trial.config.heap_bytes);
        add_pauses(&rows, &tuning->result.pauses, hs_result_gc_share(&tuning->result));
        table_add(&rows, "%s", verdict_on(tuning, ranked->goals));
        if (i && console_is_verbose() && tuning->meets_goals && row->box.limit_bytes) {
            table_add(&flags, "%s", row->model.label);
            table_add(&flags, "%s", row->flags.items);
        }
    }
    say_table(rows);
    say_table(flags);
    say_blank_line();
    say_wrapped("",
                "%sAs a safety margin, predicted "
                "pauses were multiplied by at least %.2g and time in GC by at least %.3g.%s",
                ranked->is_verified ? ""
                : ranked->list.items[0].box.limit_bytes
                    ? "Confirm this with a real run, as --verify does. "
                    : "Confirm this with a real run. ",
                ranked->margins.pause_seconds, ranked->margins.gc_share,
                ranked->list.items[0].tuning->result.is_calibrated
                    ? ""
                    : " These times are not calibrated: --calibrate LOG fits them to your machine, "
                      "and narrows the margin.");
}
