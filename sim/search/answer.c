#include "sim/search/answer.h"

#include <math.h>
#include <string.h>

#include "sim/base/memory.h"
#include "sim/base/units.h"
#include "sim/search/batches.h"
#include "sim/search/peak_live.h"
#include "sim/search/range.h"

// Starts the answer. The caller frees the trials.
static hs_trial *trials_for(hs_answer *answer, const hs_model *models, size_t count) {
    *answer = (hs_answer){.models = models, .count = count};
    hs_trial *trials = hs_alloc(count, sizeof *trials);
    for (size_t i = 0; i < count; i++)
        trials[i] = models[i].trial;
    return trials;
}

static void tell_soft_cache(hs_stream *stream, const hs_result *whole) {
    if (!hs_result_soft_cache_bytes(whole))
        return;
    const char *recorded = hs_stream_property(stream, HS_SOFT_CACHE);
    hs_notes_add(
        &stream->warnings,
        "The program has a soft cache: %s. It survives in a heap too small for that, but "
        "the collector then keeps emptying the cache. Recommended sizes leave room for it.",
        recorded ? recorded : hs_size_label(hs_result_soft_cache_bytes(whole)).text);
}

// Once, though each object layout has a figure of its own.
static void tell_possible_spike(hs_stream *stream, const hs_result *whole) {
    static const char START[] = "A brief spike of up to";
    if (hs_result_has_failed(whole) || !hs_has_loose_bound(whole, stream))
        return;
    for (size_t i = 0; i < stream->assumptions.count; i++)
        if (strstr(stream->assumptions.items[i], START))
            return;
    hs_notes_add(&stream->assumptions,
                 "%s %s live could be missed; 'record --precision high' rules it out.", START,
                 hs_size_label(whole->unseen_peak.possible_bytes).text);
}

void hs_answer_qualify(hs_answer *answer, const hs_result *modelled, const hs_result *whole) {
    hs_stream *stream = &answer->stream;
    if (!modelled->did_not_start)
        hs_notes_add_all(&stream->assumptions, &modelled->assumptions);
    tell_soft_cache(stream, whole);
    tell_possible_spike(stream, whole);
    if (modelled->pauses.total_seconds > 0 && !modelled->is_calibrated)
        hs_notes_add(
            &stream->assumptions,
            "GC times are not calibrated. On two x86 cores HotSpot's are off by a factor of "
            "up to 2 in the median, and Android's were never checked. --calibrate LOG fits "
            "them to your machine.");
    bool ends_at_peak = isnan(whole->end.seconds) && stream->origin.basis != HS_BASIS_SNAPSHOT &&
                        whole->end.live_bytes && whole->end.live_bytes >= whole->peak_live_bytes;
    bool is_growing = whole->forecast.trend == HS_TREND_LEAK ||
                      (whole->forecast.trend == HS_TREND_UNPROVEN && whole->forecast.is_confirmed);
    if (!hs_result_has_failed(whole) && (is_growing || ends_at_peak))
        hs_notes_add(&stream->warnings, "The live set was still growing when the input ended. A "
                                        "heap that survives this long may not survive longer.");
}

bool hs_answer_replays(hs_source source, const hs_model *models, size_t count, unsigned jobs,
                       hs_answer *answer, hs_error *error) {
    hs_trial *trials = trials_for(answer, models, count);
    answer->results = hs_alloc(count, sizeof *answer->results);
    bool ok = hs_replay_in_batches(source, &answer->stream, trials, count,
                                   (hs_replay_options){.jobs = jobs}, answer->results, error);
    for (size_t i = 0; ok && i < count; i++)
        hs_answer_qualify(answer, &answer->results[i], &answer->results[i]);
    free(trials);
    return ok;
}

bool hs_answer_peaks(hs_source source, const hs_model *models, size_t count, hs_answer *answer,
                     hs_error *error) {
    hs_trial *trials = trials_for(answer, models, count);
    answer->results = hs_alloc(count, sizeof *answer->results);
    bool ok = hs_measure_peak_live(source, &answer->stream, trials, count, answer->results, error);
    free(trials);
    return ok;
}

bool hs_answer_minima(const hs_minheap_request *request, const hs_model *models, size_t count,
                      hs_answer *answer, hs_error *error) {
    hs_trial *trials = trials_for(answer, models, count);
    answer->minima = hs_alloc(count, sizeof *answer->minima);
    bool ok = hs_minheap(request, &answer->stream, trials, count, answer->minima, error);
    for (size_t i = 0; ok && i < count; i++)
        hs_answer_qualify(answer, &answer->minima[i].at_minimum, &answer->minima[i].unlimited);
    free(trials);
    return ok;
}

void hs_answer_free(hs_answer *answer) {
    for (size_t i = 0; i < answer->count; i++)
        if (answer->results)
            hs_result_free(&answer->results[i]);
        else
            hs_minimum_free(&answer->minima[i]);
    free(answer->results);
    free(answer->minima);
    hs_stream_free(&answer->stream);
}

size_t hs_answer_ranked(const hs_answer *answer, size_t rank) {
    size_t best = answer->count;
    uint64_t best_bytes = HS_UNKNOWN;
    for (size_t i = 0; i < answer->count; i++) {
        uint64_t bytes = answer->minima[i].min_heap_bytes;
        size_t reached = 0;
        for (size_t other = 0; other < answer->count; other++)
            reached += answer->minima[other].min_heap_bytes <= bytes;
        if (reached >= rank && bytes < best_bytes) {
            best = i;
            best_bytes = bytes;
        }
    }
    return best;
}
