#include "replay/results/minima.h"

#include "policies/advice.h"
#include "replay/cli/console.h"
#include "replay/results/causes.h"
#include "replay/results/containers.h"
#include "replay/results/present.h"
#include "replay/results/tables.h"
#include "replay/results/verdicts.h"

#define WIDE_RANGE 1.25

enum { MAX_LISTED_HEAPS = 8 };

static void tell_larger_failures(const hs_minimum *minimum, hs_text *text) {
    size_t count = minimum->failing_heaps.count;
    if (!count)
        return;
    hs_text_printf(text, " A larger heap can fail where a smaller one survives, since objects land "
                         "in other places and spaces get other sizes: it also fails with ");
    for (size_t i = 0; i < count; i++) {
        hs_label size = hs_size_flag_label(minimum->failing_heaps.items[i]);
        if (i + 1 == count && count > MAX_LISTED_HEAPS)
            hs_text_printf(text, " and %zu more up to %s", count + 1 - MAX_LISTED_HEAPS, size.text);
        else if (i + 1 < MAX_LISTED_HEAPS || count == MAX_LISTED_HEAPS)
            hs_text_printf(text, "%s%s", i ? ", " : "", size.text);
    }
    hs_text_printf(text, ".");
}

// A heap that is simply too small needs no telling.
static void tell_limit(const char *label, const hs_minimum *minimum, bool wants_all,
                       hs_notes *sentences) {
    hs_cause cause = minimum->failed.failure.cause;
    bool is_hopeless = minimum->min_heap_bytes == HS_UNKNOWN;
    if (!hs_result_has_failed(&minimum->failed) ||
        !(wants_all || is_hopeless || minimum->failing_heaps.count ||
          cause == HS_CAUSE_FRAGMENTATION || cause == HS_CAUSE_SIZING_RULE))
        return;
    hs_text text = {0};
    hs_text_printf(&text, "%s fails %swith %s (%s). ", label,
                   is_hopeless ? "even at its largest, " : "",
                   hs_size_flag_label(minimum->failed_heap_bytes).text,
                   hs_result_cause_name(&minimum->failed));
    explain_failure(&minimum->failed, minimum->failed_heap_bytes, &text);
    tell_larger_failures(minimum, &text);
    hs_notes_add(sentences, "%s", text.items);
    hs_array_free(&text);
}

static void tell_range(hs_basis basis, hs_notes *sentences) {
    if (basis == HS_BASIS_SNAPSHOT)
        hs_notes_add(sentences, "A dump shows no allocation rate, so its recommended size is at "
                                "least twice the minimum.");
    if (basis == HS_BASIS_INFERRED)
        hs_notes_add(sentences, "Lifetimes are inferred, so the recommended size also clears the "
                                "top of the range, up to 4 times the minimum.");
    if (basis == HS_BASIS_SAMPLED)
        hs_notes_add(sentences,
                     "The range includes the sampling error, and a peak between two forced "
                     "collections. The recommended size clears its top.");
}

static void tell_thrashing(const hs_answer *answer, hs_notes *sentences) {
    size_t count = 0;
    hs_text text = {0};
    for (size_t i = 0; i < answer->count; i++)
        if (answer->minima[i].min_heap_bytes != HS_UNKNOWN &&
            hs_result_is_thrashing(&answer->minima[i].at_minimum))
            hs_text_printf(&text, "%s%s", count++ ? ", " : "", answer->models[i].label);
    if (count)
        hs_notes_add(sentences, "Do not deploy the minimum: GC thrashes there under %s.",
                     count > 1 && count == answer->count ? "every collector" : text.items);
    hs_array_free(&text);
}

static void tell_stalls(const hs_model *model, const hs_minimum *minimum, hs_notes *sentences) {
    if (!model->trial.policy->cautious_parameters || minimum->min_heap_bytes == HS_UNKNOWN)
        return;
    if (minimum->comfortable_heap_bytes == HS_UNKNOWN)
        hs_notes_add(sentences,
                     "%s may stall even in 32 times its minimum heap: it needs more GC threads "
                     "(conc-threads).",
                     model->label);
    hs_notes_add(sentences, "A concurrent collector stalls the program when it falls behind, so "
                            "its minimum is no size to use. Its recommended size has next to no "
                            "stalls even if collections take three times as long as estimated.");
}

static void say_need(const hs_answer *answer) {
    const hs_minimum *first = &answer->minima[0];
    const hs_heap_state *end = &first->unlimited.end;
    hs_text text = {0};
    if (first->min_heap_bytes == HS_UNKNOWN)
        hs_text_printf(&text, "No heap that %s takes is large enough", answer->models[0].label);
    else
        hs_text_printf(&text, "%s needs a heap of %s%s", answer->models[0].label,
                       answer->stream.figures.is_lower_bound ? "at least " : "",
                       hs_size_label(first->min_heap_bytes).text);
    if (hs_stream_is_estimate(&answer->stream) && first->low_bytes < first->high_bytes &&
        first->high_bytes != HS_UNKNOWN)
        hs_text_printf(&text, " (an estimate, between %s and %s)",
                       hs_size_label(first->low_bytes).text, hs_size_label(first->high_bytes).text);
    hs_text_printf(&text, ", with %s live at the peak.",
                   hs_size_label(first->unlimited.peak_live_bytes).text);
    double seconds = hs_result_covered_seconds(&first->unlimited, end);
    if (seconds > 0)
        hs_text_printf(&text, " The input covers %s (%s allocations).",
                       hs_duration_label(seconds).text, hs_count_label(end->allocations).text);
    say_text("", &text);
}

static void say_cost(const hs_result *result) {
    double share = hs_result_gc_share(result);
    if (!(share > 0))
        return;
    say_field(hs_result_is_costly(result) ? "Caution" : "Predicted",
              "%.1f%% of the time in GC and a p99 pause of %s%s%s", 100 * share,
              hs_duration_label(result->pauses.p99_seconds).text,
              result->is_calibrated ? "" : " (not calibrated)",
              hs_result_is_costly(result) ? "; 'heapsim tune' sizes for less GC" : "");
}

static void say_what_to_do(const hs_answer *answer, hs_app_limits limits) {
    const hs_minimum *first = &answer->minima[0];
    if (first->unlimited.forecast.trend == HS_TREND_LEAK) {
        say_wrapped(
            "", "It leaks %s a minute, so no size will last. " LEAK_REMEDY,
            hs_size_label((uint64_t)(60 * first->unlimited.forecast.bytes_per_second)).text);
        return;
    }
    const hs_trial *trial = &answer->models[0].trial;
    hs_text flags = hs_flags_for(trial, &answer->stream.origin, first->comfortable_heap_bytes);
    if (flags.count)
        say_field("Recommended", "%s", flags.items);
    outside_heap outside = {.measured_bytes = answer->stream.figures.beside_heap_bytes};
    if (flags.count && outside.measured_bytes && trial->policy->runtime == HS_RUNTIME_HOTSPOT) {
        hs_container box = container_for(first->comfortable_heap_bytes, outside);
        say_container(&box, outside);
    }
    if (flags.count && trial->policy->runtime != HS_RUNTIME_HOTSPOT)
        say_device(limits, first->comfortable_heap_bytes);
    if (flags.count)
        say_cost(&first->at_comfortable);
    hs_array_free(&flags);
}

static void say_other_flags(const hs_answer *answer) {
    static const char *const headings[] = {"policy", "recommended flags", NULL};
    table rows = table_start(headings);
    for (size_t i = 1; i < answer->count; i++) {
        hs_text flags = hs_flags_for(&answer->models[i].trial, &answer->stream.origin,
                                     answer->minima[i].comfortable_heap_bytes);
        if (flags.count) {
            table_add(&rows, "%s", answer->models[i].label);
            table_add(&rows, "%s", flags.items);
        }
        hs_array_free(&flags);
    }
    say_table(rows);
}

void say_minima_verdict(const hs_answer *answer, hs_app_limits limits) {
    say_need(answer);
    say_what_to_do(answer, limits);
}

void say_minima_details(const hs_answer *answer, bool wants_all) {
    say_table(minimum_table(answer));
    if (console_is_verbose() && answer->minima[0].unlimited.forecast.trend != HS_TREND_LEAK)
        say_other_flags(answer);
    hs_notes sentences = {0};
    tell_thrashing(answer, &sentences);
    for (size_t i = 0; i < answer->count; i++) {
        if (wants_all || i == 0 || answer->minima[i].min_heap_bytes == HS_UNKNOWN ||
            answer->minima[i].failing_heaps.count)
            tell_limit(answer->models[i].label, &answer->minima[i], wants_all, &sentences);
        tell_stalls(&answer->models[i], &answer->minima[i], &sentences);
        if (answer->stream.origin.basis == HS_BASIS_SAMPLED &&
            (double)answer->minima[i].high_bytes >
                WIDE_RANGE * (double)answer->minima[i].min_heap_bytes)
            hs_notes_add(
                &sentences,
                "If the live set rises and falls, as in batch work, the real minimum "
                "may be near the top of the range. Sample for longer, or with --precision high.");
    }
    if (wants_all)
        tell_range(answer->stream.origin.basis, &sentences);
    if (wants_all)
        hs_notes_add(&sentences,
                     "The recommended size is the smallest of 1.25, 1.5, 1.75, 2, 2.5, 3 and 4 "
                     "times the minimum beyond which more memory saves little GC work.");
    say_paragraphs(&sentences);
}
