#include "sim/search/minheap.h"

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/search/peak_live.h"
#include "sim/search/range.h"

enum {
    // A scan tries as many sizes on each side of the edge as this many allocations pay for.
    SCAN_BUDGET_ALLOCATIONS = 16000000,
    LEAST_SCAN_REACH = 3,
    MOST_SCAN_REACH = 64,
    CHEAP_SCAN_REACH = 16,
    MOST_SCAN_ROUNDS = 8,
};

// The candidates for a comfortable heap, in quarters of the minimum.
static const unsigned COMFORT_QUARTERS[] = {5, 6, 7, 8, 10, 12, 16};
// The same for a collector that stalls, which needs room for all that is allocated in a cycle.
static const unsigned CALM_QUARTERS[] = {6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 96, 128};
// A dump shows no churn to judge by, so it gets the customary factor of two.
enum { SNAPSHOT_QUARTERS = 8 };

// Whether a heap was full so far short of the peak that the step from it to the minimum does not
// explain the survival there. The collector's usable share then varies from size to size, as when
// Parallel resizes its survivor spaces, and bisection may have stopped well above the minimum.
static bool has_erratic_share(const hs_search *self) {
    uint64_t minimum = hs_search_smallest_survivor(self);
    const hs_probe *below = hs_search_probe(self, hs_search_largest_failure(self, minimum));
    if (minimum == HS_UNKNOWN || !below || below->result.failure.cause != HS_CAUSE_FULL)
        return false;
    uint64_t usable_bytes = below->result.failure.heap.usage.usable_bytes;
    return hs_minus(self->peak_live_bytes, usable_bytes) > minimum - below->heap_bytes;
}

// Tries sizes spread from the peak of live bytes up to the smallest survivor.
static bool look_below_erratic_edges(const hs_campaign *all) {
    for (hs_search *each = all->searches; each < all->searches + all->count; each++) {
        if (!has_erratic_share(each))
            continue;
        uint64_t gap_bytes = hs_minus(hs_search_smallest_survivor(each), each->peak_live_bytes);
        uint64_t stride = hs_round_up(gap_bytes / CHEAP_SCAN_REACH + 1, each->bracket.step_bytes);
        for (uint64_t distance = stride; distance <= gap_bytes; distance += stride)
            hs_search_ask(each, each->peak_live_bytes + gap_bytes - distance);
    }
    return hs_campaign_run(all);
}

// Tries the sizes below the smallest survivor and above the largest failure.
static bool ask_around_edges(hs_search *self, const hs_result *unlimited) {
    uint64_t reach = hs_clamp(SCAN_BUDGET_ALLOCATIONS / hs_max(unlimited->end.allocations, 1),
                              LEAST_SCAN_REACH, MOST_SCAN_REACH);
    uint64_t step = self->bracket.step_bytes, minimum = hs_search_smallest_survivor(self);
    if (minimum == HS_UNKNOWN ||
        (reach < CHEAP_SCAN_REACH && !hs_search_depends_on_placement(self) &&
         hs_search_largest_failure(self, HS_UNKNOWN) < minimum))
        return false;
    uint64_t top = hs_max(minimum - step, hs_search_largest_failure(self, HS_UNKNOWN));
    bool has_asked = false;
    for (uint64_t distance = step; distance <= reach * step; distance += step) {
        if (hs_minus(minimum, distance) >= unlimited->peak_live_bytes)
            has_asked |= hs_search_ask(self, hs_minus(minimum, distance));
        if (minimum + distance < top)
            has_asked |= hs_search_ask(self, minimum + distance);
        has_asked |= hs_search_ask(self, top + distance);
    }
    return has_asked;
}

static bool scan_edges(const hs_campaign *all, const hs_minimum *minima) {
    bool has_asked = true;
    for (unsigned round = 0; has_asked && round < MOST_SCAN_ROUNDS; round++) {
        has_asked = false;
        for (size_t i = 0; i < all->count; i++)
            has_asked |= ask_around_edges(&all->searches[i], &minima[i].unlimited);
        if (!hs_campaign_run(all))
            return false;
    }
    return true;
}

// A program survives with its soft cache emptied, but nobody would want it to. So the heaps to
// recommend start from the minimum with the cache in it.
static uint64_t multiple_of_minimum(const hs_search *self, unsigned quarters) {
    uint64_t bytes = hs_search_smallest_survivor(self) + self->soft_cache_bytes;
    return hs_min(hs_round_up(hs_divide_up(bytes * quarters, 4), self->bracket.step_bytes),
                  self->bracket.largest_bytes);
}

static bool try_roomy_heaps(const hs_campaign *all) {
    for (hs_search *each = all->searches; each < all->searches + all->count; each++)
        for (size_t i = 0;
             i < HS_LENGTH(COMFORT_QUARTERS) && hs_search_smallest_survivor(each) != HS_UNKNOWN;
             i++) {
            each->roomy_bytes = multiple_of_minimum(each, COMFORT_QUARTERS[i]);
            hs_search_ask(each, each->roomy_bytes);
        }
    return hs_campaign_run(all);
}

static uint64_t least_comfortable(const hs_search *self, const hs_minimum *minimum,
                                  const hs_stream *stream) {
    uint64_t least_bytes = hs_search_largest_failure(self, HS_UNKNOWN) + 1;
    if (stream->origin.basis == HS_BASIS_SNAPSHOT)
        least_bytes = hs_max(least_bytes, multiple_of_minimum(self, SNAPSHOT_QUARTERS));
    // The top of a recording's range is remote, but that of an estimate is a real prospect.
    if (hs_stream_is_estimate(stream))
        least_bytes = hs_max(least_bytes, hs_min(minimum->high_bytes, self->roomy_bytes));
    return least_bytes;
}

static uint64_t comfortable_heap(const hs_search *self, const hs_minimum *minimum,
                                 const hs_stream *stream) {
    if (self->trial.policy->cautious_parameters)
        return self->calm_bytes;
    const hs_probe *roomy = hs_search_probe(self, self->roomy_bytes);
    uint64_t least_bytes = least_comfortable(self, minimum, stream);
    for (size_t i = 0; i < HS_LENGTH(COMFORT_QUARTERS); i++) {
        const hs_probe *each =
            hs_search_probe(self, multiple_of_minimum(self, COMFORT_QUARTERS[i]));
        if (each->heap_bytes >= least_bytes && !hs_result_empties_soft_cache(&each->result) &&
            hs_effort_is_at_ease(hs_result_effort(&each->result), hs_result_effort(&roomy->result)))
            return each->heap_bytes;
    }
    return HS_UNKNOWN;
}

static hs_result copy_result(const hs_search *self, uint64_t heap_bytes) {
    const hs_probe *found = hs_search_probe(self, heap_bytes);
    return found ? hs_result_copy(&found->result) : (hs_result){0};
}

static void conclude(const hs_search *self, const hs_stream *stream, hs_minimum *minimum) {
    uint64_t smallest = minimum->min_heap_bytes;
    minimum->failed_heap_bytes = hs_search_largest_failure(self, smallest);
    minimum->failed = copy_result(self, minimum->failed_heap_bytes);
    minimum->comfortable_heap_bytes = minimum->scanned_to_bytes = smallest;
    if (smallest == HS_UNKNOWN)
        return;
    for (size_t i = 0; i < self->probes.count; i++) {
        const hs_probe *each = &self->probes.items[i];
        if (each->heap_bytes > smallest && hs_result_has_failed(&each->result))
            hs_array_push(&minimum->failing_heaps, each->heap_bytes);
    }
    hs_array_sort(&minimum->failing_heaps, hs_ascending);
    while (hs_search_probe(self, minimum->scanned_to_bytes + self->bracket.step_bytes))
        minimum->scanned_to_bytes += self->bracket.step_bytes;
    minimum->comfortable_heap_bytes = comfortable_heap(self, minimum, stream);
    minimum->at_minimum = copy_result(self, smallest);
    minimum->at_comfortable = copy_result(self, minimum->comfortable_heap_bytes);
}

// Whether a run stalls is partly luck, so the next size up has to keep up too.
static uint64_t smallest_calm_heap(const hs_search *cautious, uint64_t least_bytes) {
    const hs_probe *probes = cautious->probes.items;
    for (size_t i = 0; i < cautious->probes.count; i++)
        if (probes[i].heap_bytes >= least_bytes && hs_result_keeps_up(&probes[i].result) &&
            hs_result_keeps_up(&probes[hs_min(i + 1, cautious->probes.count - 1)].result))
            return probes[i].heap_bytes;
    return HS_UNKNOWN;
}

static bool find_calm_heaps(const hs_campaign *likely, const hs_stream *stream,
                            const hs_minimum *minima) {
    hs_campaign cautious = *likely;
    cautious.searches = hs_alloc(likely->count, sizeof(hs_search));
    bool ok = true;
    for (size_t i = 0; ok && i < likely->count; i++) {
        const hs_search *own = &likely->searches[i];
        const char *parameters = own->trial.policy->cautious_parameters;
        if (!parameters || minima[i].min_heap_bytes == HS_UNKNOWN)
            continue;
        cautious.searches[i] = (hs_search){.trial = own->trial, .bracket = own->bracket};
        ok = hs_config_suggest_all(&cautious.searches[i].trial.config, parameters, likely->error);
        for (size_t rung = 0; rung < HS_LENGTH(CALM_QUARTERS); rung++)
            hs_search_ask(&cautious.searches[i], multiple_of_minimum(own, CALM_QUARTERS[rung]));
    }
    ok = ok && hs_campaign_run(&cautious);
    for (size_t i = 0; ok && i < likely->count; i++) {
        hs_search *own = &likely->searches[i];
        if (!cautious.searches[i].probes.count)
            continue;
        own->calm_bytes =
            smallest_calm_heap(&cautious.searches[i], least_comfortable(own, &minima[i], stream));
        hs_search_ask(own, own->calm_bytes);
    }
    hs_campaign_free(&cautious);
    return ok && hs_campaign_run(likely);
}

bool hs_minheap(const hs_minheap_request *request, hs_stream *stream, const hs_trial *trials,
                size_t trial_count, hs_minimum *minima, hs_error *error) {
    hs_campaign all = {.source = request->likely,
                       .options = {HS_PLACE_LIKELY, request->jobs},
                       .searches = hs_alloc(trial_count, sizeof(hs_search)),
                       .count = trial_count,
                       .error = error};
    hs_result *unlimited = hs_alloc(trial_count, sizeof *unlimited);
    bool ok = hs_measure_peak_live(request->likely, stream, trials, trial_count, unlimited, error);
    for (size_t i = 0; i < trial_count; i++) {
        minima[i] = (hs_minimum){.unlimited = unlimited[i]};
        all.searches[i].trial = trials[i];
        all.searches[i].peak_live_bytes = unlimited[i].peak_live_bytes;
        all.searches[i].soft_cache_bytes = hs_result_soft_cache_bytes(&unlimited[i]);
        all.searches[i].bracket = hs_bracket_start(trials[i].policy, unlimited[i].peak_live_bytes);
        if (trials[i].policy->runtime == stream->origin.runtime)
            hs_bracket_raise(&all.searches[i].bracket, stream->figures.footprint_bytes);
    }
    free(unlimited);
    ok = ok && hs_campaign_close_brackets(&all) && look_below_erratic_edges(&all) &&
         scan_edges(&all, minima) && try_roomy_heaps(&all);
    for (size_t i = 0; ok && i < trial_count; i++)
        minima[i].min_heap_bytes = minima[i].low_bytes = minima[i].high_bytes =
            hs_search_smallest_survivor(&all.searches[i]);
    ok = ok && (request->skips_range || hs_find_ranges(request, &all, stream, minima));
    ok = ok && find_calm_heaps(&all, stream, minima);
    for (size_t i = 0; ok && i < trial_count; i++)
        conclude(&all.searches[i], stream, &minima[i]);
    hs_campaign_free(&all);
    return ok;
}

void hs_minimum_free(hs_minimum *minimum) {
    hs_array_free(&minimum->failing_heaps);
    hs_result_free(&minimum->unlimited);
    hs_result_free(&minimum->at_minimum);
    hs_result_free(&minimum->at_comfortable);
    hs_result_free(&minimum->failed);
}
