#include "sim/search/range.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/search/chance.h"

// Of the peak. The recorder neither looks for a smaller rise nor audits a smaller gap.
#define RECORDER_TOLERANCE 0.02
#define CLOSE_BOUND 0.15 // Likewise of the peak.

// If nothing died before a checkpoint, a recording with long intervals would need any heap at all.
// That bound tops the range only where it is close, or where the recorder missed allocations: live
// bytes then move in ways that the stream does not show.
bool hs_has_loose_bound(const hs_result *whole, const hs_stream *stream) {
    double close_bytes = (1 + CLOSE_BOUND) * (double)whole->peak_live_bytes;
    hs_unseen_peak unseen = whole->unseen_peak;
    return stream->origin.basis == HS_BASIS_RECORDED && !stream->figures.peak_more_bytes &&
           (double)unseen.possible_bytes > fmax(close_bytes, (double)unseen.plausible_bytes);
}

// Which way every doubt is settled: deaths, lifetimes and the runtime's own timing.
typedef struct {
    bool is_best;
    hs_placement placement;
    hs_source lifetimes; // Optional.
} luck;

// A failure that depends on where objects lie can come or go with either luck. Other searches need
// only look to their own side of the minimum.
static hs_bracket bracket_around(const hs_search *own, luck way, uint64_t min_heap_bytes) {
    hs_bracket bracket = hs_bracket_start(own->trial.policy, min_heap_bytes);
    if (!way.lifetimes.read)
        hs_bracket_aim(&bracket, min_heap_bytes);
    if (hs_search_depends_on_placement(own))
        return bracket;
    if (way.is_best)
        hs_bracket_learn(&bracket, min_heap_bytes, true);
    else
        hs_bracket_raise(&bracket, min_heap_bytes);
    return bracket;
}

static bool widen_range(const hs_campaign *likely, luck way, const hs_origin *origin,
                        hs_minimum *minima) {
    hs_campaign extreme = {.source = way.lifetimes.read ? way.lifetimes : likely->source,
                           .options = {way.placement, likely->options.jobs},
                           .searches = hs_alloc(likely->count, sizeof(hs_search)),
                           .error = likely->error};
    size_t *owners = hs_alloc(likely->count, sizeof *owners);
    bool moves_deaths =
        way.lifetimes.read || (origin->deaths_at_checkpoints && way.placement != HS_PLACE_LIKELY);
    bool ok = true;
    for (size_t i = 0; ok && i < likely->count; i++) {
        hs_trial trial = likely->searches[i].trial;
        const char *parameters =
            way.is_best ? trial.policy->lucky_parameters : trial.policy->unlucky_parameters;
        if (minima[i].min_heap_bytes == HS_UNKNOWN || !(parameters || moves_deaths))
            continue;
        ok = hs_config_suggest_all(&trial.config, parameters ? parameters : "", likely->error);
        owners[extreme.count] = i;
        extreme.searches[extreme.count++] = (hs_search){
            trial, .bracket = bracket_around(&likely->searches[i], way, minima[i].min_heap_bytes)};
    }
    ok = ok && hs_campaign_close_brackets(&extreme);
    for (size_t i = 0; ok && i < extreme.count; i++) {
        hs_minimum *minimum = &minima[owners[i]];
        uint64_t edge_bytes = extreme.searches[i].bracket.surviving_bytes;
        minimum->low_bytes = hs_min(minimum->low_bytes, edge_bytes);
        minimum->high_bytes = hs_max(minimum->high_bytes, edge_bytes);
    }
    hs_campaign_free(&extreme);
    free(owners);
    return ok;
}

// Bytes of heap for each further live byte, from what the collector can use of two heaps.
static double marginal_heap(const hs_search *self) {
    const hs_probe *tight = hs_search_probe(self, hs_search_smallest_survivor(self));
    const hs_probe *roomy = hs_search_probe(self, self->roomy_bytes);
    uint64_t usable_bytes =
        hs_minus(roomy->result.end.usage.usable_bytes, tight->result.end.usage.usable_bytes);
    return usable_bytes
               ? fmax((double)(roomy->heap_bytes - tight->heap_bytes) / (double)usable_bytes, 1)
               : 1;
}

// How far the real peak of live bytes may be from the stream's.
typedef struct {
    double less_bytes, more_bytes;
} doubt;

static doubt doubt_about(const hs_stream *stream, const hs_result *unlimited, bool is_loose) {
    const hs_figures *figures = &stream->figures;
    double peak_bytes = (double)unlimited->peak_live_bytes;
    double error_bytes = peak_bytes * (double)figures->peak_error_ppm / 1e6;
    bool is_real_run = stream->origin.basis == HS_BASIS_RECORDED &&
                       stream->origin.deaths_at_checkpoints &&
                       stream->origin.runtime != HS_RUNTIME_UNKNOWN;
    double slight_bytes = is_real_run ? RECORDER_TOLERANCE * peak_bytes : 0;
    double unseen_bytes =
        is_loose ? (double)unlimited->unseen_peak.plausible_bytes - peak_bytes : 0;
    return (doubt){(double)figures->peak_less_bytes + error_bytes + slight_bytes,
                   (double)figures->peak_more_bytes + error_bytes +
                       fmax(slight_bytes, unseen_bytes)};
}

static void add_doubt(const hs_search *self, doubt off, hs_minimum *minimum) {
    if (minimum->min_heap_bytes == HS_UNKNOWN)
        return;
    double step = (double)self->bracket.step_bytes, steps_per_byte = marginal_heap(self) / step;
    // Rounding up to a step left some room. Where more is unused, that is not for live objects.
    uint64_t usable_bytes =
        hs_search_probe(self, minimum->min_heap_bytes)->result.end.usage.usable_bytes;
    double spare =
        (double)hs_minus(usable_bytes, minimum->unlimited.peak_live_bytes) * steps_per_byte;
    spare = spare < 1 ? spare : 0.5;
    double less = step * floor(off.less_bytes * steps_per_byte + spare);
    double more = step * ceil(off.more_bytes * steps_per_byte - spare);
    minimum->low_bytes =
        (uint64_t)fmax((double)minimum->low_bytes - less, (double)self->bracket.smallest_bytes);
    double high_bytes = (double)minimum->high_bytes + more;
    minimum->high_bytes =
        high_bytes > (double)self->bracket.largest_bytes ? HS_UNKNOWN : (uint64_t)high_bytes;
}

bool hs_find_ranges(const hs_minheap_request *request, const hs_campaign *all,
                    const hs_stream *stream, hs_minimum *minima) {
    bool is_loose = all->count && hs_has_loose_bound(&minima->unlimited, stream);
    luck best = {true, HS_PLACE_EARLIEST, request->shortest_lived};
    luck worst = {false, is_loose ? HS_PLACE_LIKELY : HS_PLACE_LATEST, request->longest_lived};
    if (!widen_range(all, best, &stream->origin, minima) ||
        !widen_range(all, worst, &stream->origin, minima))
        return false;
    for (size_t i = 0; i < all->count; i++) {
        const hs_search *own = &all->searches[i];
        if (hs_search_depends_on_placement(own) &&
            !hs_widen_by_chance(request, &own->trial, &minima[i], all->error))
            return false;
        add_doubt(own, doubt_about(stream, &minima[i].unlimited, is_loose), &minima[i]);
    }
    return true;
}
