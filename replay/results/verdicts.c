#include "replay/results/verdicts.h"

#include <math.h>

#include "replay/results/records.h"

#define WIDE_RANGE 1.25

enum { MAX_LISTED_HEAPS = 8 };

const char *const COMFORT_RULE =
    "Comfortable is the smallest of 1.25, 1.5, 1.75, 2, 2.5, 3 and 4 times the minimum at which "
    "the collector marks and copies at most 0.25 more bytes per allocated byte than at 4 times.";

static void add_progress(const json_t *record, hs_text *text) {
    hs_text_printf(text, "%s allocated", size_at(record, "allocated_bytes").text);
    double seconds = json_real_at(record, "seconds");
    if (seconds > 0)
        hs_text_printf(text, " in %s", hs_duration_label(seconds).text);
}

static void tell_failure(const json_t *result, hs_text *text) {
    const json_t *oom = json_find(result, "oom");
    if (json_count_at(oom, "request_bytes") != HS_UNKNOWN) {
        hs_text_printf(text, "%s with %s runs out of memory at allocation %s (",
                       json_text_at(result, "label"), size_at(result, "heap_bytes").text,
                       count_at(oom, "allocation").text);
        add_progress(oom, text);
        hs_text_printf(text, "), asking for %s for a %s. Cause: %s. ",
                       size_at(oom, "request_bytes").text, json_text_at(oom, "type"),
                       json_text_at(oom, "cause"));
    }
    hs_text_printf(text, "%s", json_text_at(oom, "explanation"));
    if (json_real_at(result, "refusals") > 1)
        hs_text_printf(text, " In all, %s requests are refused.",
                       count_at(result, "refusals").text);
}

static void tell_forecast(const json_t *forecast, hs_text *text) {
    double seconds = json_real_at(forecast, "oom_seconds");
    double low = json_real_at(forecast, "low_seconds"),
           high = json_real_at(forecast, "high_seconds");
    if (!json_is_true(json_find(forecast, "leak")) || isnan(seconds))
        return;
    hs_text_printf(
        text, " If the live set keeps growing by %s a minute, it fails at %s",
        hs_size_label((uint64_t)(60 * json_real_at(forecast, "growth_bytes_per_second"))).text,
        hs_duration_label(seconds).text);
    if (low < high)
        hs_text_printf(text, " (%s to %s)", hs_duration_label(low).text,
                       hs_duration_label(high).text);
    hs_text_printf(text, ".");
}

static void tell_survival(const json_t *result, hs_text *text) {
    hs_text_printf(text, "%s with %s survives to the end of the input: %s objects, ",
                   json_text_at(result, "label"), size_at(result, "heap_bytes").text,
                   count_at(result, "allocations").text);
    add_progress(result, text);
    hs_text_printf(text, ".");
    if (json_is_true(json_find(result, "gc.thrashing")))
        hs_text_printf(text,
                       " It thrashes: the collector marks and copies %.0f bytes for each byte "
                       "allocated.",
                       json_real_at(result, "gc.effort"));
    tell_forecast(json_find(result, "forecast"), text);
}

static void add_sentence(hs_notes *sentences, hs_text *text) {
    if (text->count)
        hs_notes_add(sentences, "%s", text->items);
    hs_array_free(text);
}

void tell_outcome(const json_t *result, hs_notes *sentences) {
    hs_text text = {0};
    if (record_is_oom(result))
        tell_failure(result, &text);
    else
        tell_survival(result, &text);
    add_sentence(sentences, &text);
}

static void tell_larger_failures(const json_t *result, hs_text *text) {
    const json_t *heaps = json_find(result, "larger_heaps_that_fail");
    size_t count = json_array_size(heaps);
    if (!count)
        return;
    hs_text_printf(text, " A larger heap can fail where a smaller one survives, since objects lie "
                         "differently: it also fails with ");
    for (size_t i = 0; i < count; i++) {
        uint64_t bytes = (uint64_t)json_integer_value(json_array_get(heaps, i));
        if (i + 1 == count && count > MAX_LISTED_HEAPS)
            hs_text_printf(text, " and %zu more up to %s", count + 1 - MAX_LISTED_HEAPS,
                           hs_size_flag_label(bytes).text);
        else if (i + 1 < MAX_LISTED_HEAPS || count == MAX_LISTED_HEAPS)
            hs_text_printf(text, "%s%s", i ? ", " : "", hs_size_flag_label(bytes).text);
    }
    hs_text_printf(text, ".");
}

void tell_minimum(const json_t *result, hs_notes *sentences) {
    const json_t *limit = json_find(result, "limited_by");
    if (!json_is_object(limit))
        return;
    hs_text text = {0};
    bool is_hopeless = json_count_at(result, "min_heap_bytes") == HS_UNKNOWN;
    hs_text_printf(&text, "%s fails %swith %s (%s). %s", json_text_at(result, "label"),
                   is_hopeless ? "even at its largest, " : "",
                   hs_size_flag_label(json_count_at(limit, "heap_bytes")).text,
                   json_text_at(limit, "cause"), json_text_at(limit, "explanation"));
    tell_larger_failures(result, &text);
    add_sentence(sentences, &text);
}

void tell_range(const json_t *document, hs_notes *sentences) {
    const json_t *results = json_find(document, "results");
    const char *basis = json_text_at(document, "basis");
    if (strcmp(basis, hs_basis_names[HS_BASIS_SNAPSHOT]) == 0)
        hs_notes_add(sentences, "A dump shows no churn to judge by, so its comfortable size is at "
                                "least twice the minimum.");
    if (strcmp(basis, hs_basis_names[HS_BASIS_INFERRED]) == 0)
        hs_notes_add(sentences, "Lifetimes are inferred, so the comfortable size also clears the "
                                "top of the range, up to 4 times the minimum.");
    if (strcmp(basis, hs_basis_names[HS_BASIS_RECORDED]) != 0)
        return;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (json_real_at(result, "high_bytes") > WIDE_RANGE * json_real_at(result, "low_bytes"))
            hs_notes_add(sentences, "The top of the range has every object live until a checkpoint "
                                    "finds it dead, and the runtime's timing at its worst. "
                                    "'heapsim record --precision high' narrows the first.");
    }
}

static const char *meaning_of_basis(const char *basis) {
    static const char *const meanings[HS_BASIS_COUNT] = {
        [HS_BASIS_RECORDED] = "the births and deaths of one run",
        [HS_BASIS_SNAPSHOT] = ("one moment, with no lifetimes, so it shows what fits now and not "
                               "when it will fail; a second dump or 'heapsim record' gives that"),
        [HS_BASIS_INFERRED] = "estimates under a lifetime model; 'heapsim record' gives real ones",
        [HS_BASIS_DESCRIBED] = "exactly the workload that was described",
    };
    for (size_t i = 0; i < HS_BASIS_COUNT; i++)
        if (strcmp(basis, hs_basis_names[i]) == 0)
            return meanings[i];
    return "unknown";
}

void tell_caveats(const json_t *document, hs_notes *sentences) {
    const char *basis = json_text_at(document, "basis");
    hs_notes_add(sentences, "Basis: %s (%s).", basis, meaning_of_basis(basis));
    hs_notes assumptions = notes_of_json(json_find(document, "assumptions"));
    hs_notes_add_all(sentences, &assumptions);
    hs_notes_free(&assumptions);
    const json_t *results = json_find(document, "results");
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (*json_text_at(result, "checked"))
            hs_notes_add(sentences, "How far %s was checked: %s.", json_text_at(result, "policy"),
                         json_text_at(result, "checked"));
    }
}
