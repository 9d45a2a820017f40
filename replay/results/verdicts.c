#include "replay/results/verdicts.h"

#include <math.h>

#include "replay/results/causes.h"

static void add_progress(const hs_result *result, const hs_heap_state *heap, hs_text *text) {
    hs_text_printf(text, "%s allocated", hs_size_label(heap->allocated_bytes).text);
    double seconds = hs_result_covered_seconds(result, heap);
    if (seconds > 0)
        hs_text_printf(text, " in %s", hs_duration_label(seconds).text);
}

static void tell_failure(const hs_result *result, const hs_catalog *catalog, hs_text *text) {
    const hs_failure *failure = &result->failure;
    hs_text_printf(text, "runs out of memory at allocation %s (",
                   hs_count_label(failure->heap.allocations).text);
    add_progress(result, &failure->heap, text);
    hs_text_printf(text, "), asking for %s for a %s. Cause: %s. ",
                   hs_size_label(failure->request_bytes).text,
                   catalog->types.items[failure->type].name, hs_result_cause_name(result));
}

static void tell_forecast(const hs_forecast *forecast, hs_text *text) {
    if (isnan(forecast->oom_seconds))
        return;
    hs_text_printf(text, " If the live set keeps growing by %s a minute, it fails at %s",
                   hs_size_label((uint64_t)(60 * forecast->bytes_per_second)).text,
                   hs_duration_label(forecast->oom_seconds).text);
    if (forecast->low_seconds < forecast->high_seconds)
        hs_text_printf(text, " (%s to %s)", hs_duration_label(forecast->low_seconds).text,
                       hs_duration_label(forecast->high_seconds).text);
    hs_text_printf(text, ".");
}

static void tell_survival(const hs_result *result, hs_text *text) {
    hs_text_printf(text, "survives to the end of the input: %s objects, ",
                   hs_count_label(result->end.allocations).text);
    add_progress(result, &result->end, text);
    hs_text_printf(text, ".");
    if (hs_result_is_thrashing(result))
        hs_text_printf(text, " It thrashes: the heap is so full that each GC frees very little.");
    tell_forecast(&result->forecast, text);
}

static void add_sentence(hs_notes *sentences, hs_text *text) {
    hs_notes_add(sentences, "%s", text->items);
    hs_array_free(text);
}

void tell_outcome(const hs_answer *answer, size_t index, hs_notes *sentences) {
    const hs_result *result = &answer->results[index];
    uint64_t heap_bytes = answer->models[index].trial.config.heap_bytes;
    hs_text text = {0};
    if (!result->did_not_start)
        hs_text_printf(&text, "%s with %s ", answer->models[index].label,
                       hs_size_label(heap_bytes).text);
    if (result->refusals)
        tell_failure(result, &answer->stream.catalog, &text);
    if (hs_result_has_failed(result))
        explain_failure(result, heap_bytes, &text);
    else
        tell_survival(result, &text);
    if (result->refusals > 1)
        hs_text_printf(&text, " In all, %s requests are refused.",
                       hs_count_label(result->refusals).text);
    add_sentence(sentences, &text);
}

const char *remedy_for(const hs_result *result) {
    if (result->forecast.trend == HS_TREND_LEAK)
        return LEAK_REMEDY;
    if (!result->refusals)
        return NULL;
    if (result->failure.cause == HS_CAUSE_FRAGMENTATION)
        return "Reuse or split large arrays, or raise the limit: 'heapsim minheap' says how far.";
    return "Hold less memory, or raise the limit: 'heapsim minheap' says how far.";
}

static const char *meaning_of_basis(const char *basis) {
    static const char *const meanings[HS_BASIS_COUNT] = {
        [HS_BASIS_RECORDED] = "every allocation of one run, and how long each object lived",
        [HS_BASIS_SAMPLED] = "a sample of one run's allocations, scaled up",
        [HS_BASIS_SNAPSHOT] = ("it shows what fits now, but not when the heap will fail; a second "
                               "dump or 'heapsim record' would"),
        [HS_BASIS_INFERRED] = "object lifetimes are estimated; 'heapsim record' measures them",
        [HS_BASIS_DESCRIBED] = "exactly the workload that was described",
    };
    for (size_t i = 0; i < HS_BASIS_COUNT; i++)
        if (strcmp(basis, hs_basis_names[i]) == 0)
            return meanings[i];
    return "unknown";
}

bool always_holds(const char *assumption) {
    static const char *const PHRASES[] = {
        (HS_CHECKPOINT_ASSUMPTION),
        "GC times are not calibrated",
        "objects are resized to its layout",
        "is inferred from a GC log",
        "for the JDK's archived objects",
        "A dump does not hold the heap's limit",
        "the VM fills its gaps",
        "allocated in the zygote's heap again",
    };
    for (size_t i = 0; i < HS_LENGTH(PHRASES); i++)
        if (strstr(assumption, PHRASES[i]))
            return true;
    return false;
}

void tell_caveats(const json_t *document, bool wants_all, hs_notes *sentences) {
    const char *basis = json_text_at(document, "basis");
    bool is_exact = strcmp(basis, hs_basis_names[HS_BASIS_RECORDED]) == 0 ||
                    strcmp(basis, hs_basis_names[HS_BASIS_DESCRIBED]) == 0;
    if (wants_all || !is_exact)
        hs_notes_add(sentences, "Basis: %s (%s).", basis, meaning_of_basis(basis));
    hs_notes assumptions = notes_of_json(json_find(document, "assumptions"));
    for (size_t i = 0; i < assumptions.count; i++)
        if (wants_all || !always_holds(assumptions.items[i]))
            hs_notes_add(sentences, "%s", assumptions.items[i]);
    hs_notes_free(&assumptions);
    const json_t *results = json_find(document, "results");
    for (size_t i = 0; wants_all && i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (*json_text_at(result, "checked"))
            hs_notes_add(sentences, "How far %s was checked: %s.", json_text_at(result, "policy"),
                         json_text_at(result, "checked"));
    }
}
