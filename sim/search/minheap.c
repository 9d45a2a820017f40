// All searches advance together: each round reads the stream once, for one probe of each.
#include "sim/search/minheap.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"
#include "sim/search/batches.h"
#include "sim/search/bracket.h"
#include "sim/search/chance.h"
#include "sim/search/peak_live.h"

enum {
    // A scan tries as many sizes on each side of the edge as this many allocations pay for.
    SCAN_BUDGET_ALLOCATIONS = 16000000,
    LEAST_SCAN_REACH = 3,
    MOST_SCAN_REACH = 64,
    CHEAP_SCAN_REACH = 16,
    MOST_SCAN_ROUNDS = 8,
    LARGE_REQUEST_DIVISOR = 100, // Of the heap.
};

// Both are shares of the peak. The recorder neither looks for a smaller rise nor audits a smaller gap.
#define RECORDER_TOLERANCE 0.02
#define CLOSE_BOUND 0.15

// The candidates for a comfortable heap, in quarters of the minimum.
static const unsigned COMFORT_QUARTERS[] = {5, 6, 7, 8, 10, 12, 16};
// The same for a collector that stalls, which needs room for all that is allocated in a cycle.
static const unsigned CALM_QUARTERS[] = {6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 96, 128};
// A dump shows no churn to judge by, so it gets the customary factor of two.
enum { SNAPSHOT_QUARTERS = 8 };

typedef struct {
    uint64_t heap_bytes;
    bool is_done;
    hs_result result;
} probe;

typedef struct {
    hs_trial trial;
    hs_bracket bracket;
    uint64_t peak_live_bytes, soft_cache_bytes;
    HS_ARRAY(probe) probes;
    uint64_t calm_bytes; // For a collector that stalls: its comfortable heap.
} search;

typedef struct {
    hs_source source;
    hs_replay_options options;
    search *searches;
    size_t count;
    hs_error *error;
} campaign;

static probe *find_probe(const search *self, uint64_t heap_bytes) {
    for (size_t i = 0; i < self->probes.count; i++)
        if (self->probes.items[i].heap_bytes == heap_bytes)
            return &self->probes.items[i];
    return NULL;
}

// False if that size is out of the policy's range or has been asked for before.
static bool ask(search *self, uint64_t heap_bytes) {
    if (heap_bytes < self->bracket.smallest_bytes || heap_bytes > self->bracket.largest_bytes ||
        find_probe(self, heap_bytes))
        return false;
    hs_array_push(&self->probes, (probe){.heap_bytes = heap_bytes});
    return true;
}

static hs_trial trial_at(const search *self, uint64_t heap_bytes) {
    hs_trial plain = {.policy = self->trial.policy,
                      .config = self->trial.config,
                      .calibration = self->trial.calibration,
                      .verdict_only = true};
    return hs_trial_resized(&plain, heap_bytes);
}

static bool run_probes(const campaign *all) {
    HS_ARRAY(hs_trial) trials = {0};
    HS_ARRAY(probe *) open = {0};
    for (search *each = all->searches; each < all->searches + all->count; each++)
        for (size_t i = 0; i < each->probes.count; i++)
            if (!each->probes.items[i].is_done) {
                hs_array_push(&open, &each->probes.items[i]);
                hs_array_push(&trials, trial_at(each, each->probes.items[i].heap_bytes));
            }
    hs_result *results = hs_alloc(open.count, sizeof *results);
    hs_stream stream = {0};
    bool ok = hs_replay_in_batches(all->source, &stream, trials.items, open.count, all->options,
                                   results, all->error);
    for (size_t i = 0; i < open.count; i++)
        *open.items[i] = (probe){open.items[i]->heap_bytes, true, results[i]};
    hs_stream_free(&stream);
    hs_array_free(&trials);
    hs_array_free(&open);
    free(results);
    return ok;
}

// A heap that was full tells what share of itself the collector can use, and so where to look next.
static void learn(search *self, const probe *latest) {
    const hs_result *result = &latest->result;
    hs_bracket_learn(&self->bracket, latest->heap_bytes, !hs_result_has_failed(result));
    uint64_t usable_bytes = result->failure.heap.usage.usable_bytes;
    if (self->probes.count == 1 && result->refusals && result->failure.cause == HS_CAUSE_FULL &&
        usable_bytes < self->peak_live_bytes && usable_bytes > self->peak_live_bytes / 2 &&
        hs_bracket_next(&self->bracket))
        hs_bracket_aim(&self->bracket,
                       (uint64_t)((double)self->peak_live_bytes / (double)usable_bytes *
                                  (double)latest->heap_bytes));
}

static bool close_brackets(const campaign *all) {
    for (bool is_open = true; is_open;) {
        is_open = false;
        for (search *each = all->searches; each < all->searches + all->count; each++)
            is_open |= ask(each, hs_bracket_next(&each->bracket));
        if (!run_probes(all))
            return false;
        for (search *each = all->searches; each < all->searches + all->count; each++) {
            const probe *latest = find_probe(each, hs_bracket_next(&each->bracket));
            if (latest)
                learn(each, latest);
        }
    }
    return true;
}

static uint64_t smallest_survivor(const search *self) {
    uint64_t smallest = HS_UNKNOWN;
    for (size_t i = 0; i < self->probes.count; i++)
        if (self->probes.items[i].is_done && !hs_result_has_failed(&self->probes.items[i].result))
            smallest = hs_min(smallest, self->probes.items[i].heap_bytes);
    return smallest;
}

// 0 if there is none.
static uint64_t largest_failure_below(const search *self, uint64_t bound_bytes) {
    uint64_t largest = 0;
    for (size_t i = 0; i < self->probes.count; i++) {
        const probe *each = &self->probes.items[i];
        if (each->heap_bytes < bound_bytes && hs_result_has_failed(&each->result))
            largest = hs_max(largest, each->heap_bytes);
    }
    return largest;
}

// Whether a failure came from where objects happened to lie, which another size may change either
// way.
static bool depends_on_placement(const search *self) {
    for (size_t i = 0; i < self->probes.count; i++) {
        const probe *each = &self->probes.items[i];
        const hs_failure *failure = &each->result.failure;
        if (each->result.refusals && failure->cause != HS_CAUSE_FULL &&
            (failure->cause == HS_CAUSE_FRAGMENTATION ||
             failure->request_bytes >= each->heap_bytes / LARGE_REQUEST_DIVISOR))
            return true;
    }
    return false;
}

// Tries the sizes below the smallest survivor and above the largest failure.
static bool ask_around_edges(search *self, const hs_result *unlimited) {
    uint64_t reach = hs_clamp(SCAN_BUDGET_ALLOCATIONS / hs_max(unlimited->end.allocations, 1),
                              LEAST_SCAN_REACH, MOST_SCAN_REACH);
    uint64_t step = self->bracket.step_bytes, minimum = smallest_survivor(self);
    if (minimum == HS_UNKNOWN || (reach < CHEAP_SCAN_REACH && !depends_on_placement(self)))
        return false;
    uint64_t top = hs_max(minimum - step, largest_failure_below(self, HS_UNKNOWN));
    bool has_asked = false;
    for (uint64_t distance = step; distance <= reach * step; distance += step) {
        if (hs_minus(minimum, distance) >= unlimited->peak_live_bytes)
            has_asked |= ask(self, hs_minus(minimum, distance));
        has_asked |= ask(self, top + distance);
    }
    return has_asked;
}

static bool scan_edges(const campaign *all, const hs_minimum *minima) {
    bool has_asked = true;
    for (unsigned round = 0; has_asked && round < MOST_SCAN_ROUNDS; round++) {
        has_asked = false;
        for (size_t i = 0; i < all->count; i++)
            has_asked |= ask_around_edges(&all->searches[i], &minima[i].unlimited);
        if (!run_probes(all))
            return false;
    }
    return true;
}

// A program survives with its soft cache emptied, but nobody would want it to. So the heaps to
// recommend start from the minimum with the cache in it.
static uint64_t multiple_of_minimum(const search *self, unsigned quarters) {
    uint64_t bytes = smallest_survivor(self) + self->soft_cache_bytes;
    return hs_min(hs_round_up(hs_divide_up(bytes * quarters, 4), self->bracket.step_bytes),
                  self->bracket.largest_bytes);
}

static bool try_roomy_heaps(const campaign *all) {
    for (search *each = all->searches; each < all->searches + all->count; each++)
        for (size_t i = 0; i < HS_LENGTH(COMFORT_QUARTERS); i++)
            if (smallest_survivor(each) != HS_UNKNOWN)
                ask(each, multiple_of_minimum(each, COMFORT_QUARTERS[i]));
    return run_probes(all);
}

static const probe *roomiest_probe(const search *self) {
    return find_probe(self,
                      multiple_of_minimum(self, COMFORT_QUARTERS[HS_LENGTH(COMFORT_QUARTERS) - 1]));
}

static uint64_t least_comfortable(const search *self, const hs_minimum *minimum,
                                  const hs_stream *stream) {
    uint64_t least_bytes = largest_failure_below(self, HS_UNKNOWN) + 1;
    if (stream->origin.basis == HS_BASIS_SNAPSHOT)
        least_bytes = hs_max(least_bytes, multiple_of_minimum(self, SNAPSHOT_QUARTERS));
    // The top of a recording's range is remote, but that of an estimate is a real prospect.
    if (hs_stream_is_estimate(stream))
        least_bytes =
            hs_max(least_bytes, hs_min(minimum->high_bytes, roomiest_probe(self)->heap_bytes));
    return least_bytes;
}

static uint64_t comfortable_heap(const search *self, const hs_minimum *minimum,
                                 const hs_stream *stream) {
    if (self->trial.policy->cautious_parameters)
        return self->calm_bytes;
    const probe *roomy = roomiest_probe(self);
    uint64_t least_bytes = least_comfortable(self, minimum, stream);
    for (size_t i = 0; i < HS_LENGTH(COMFORT_QUARTERS); i++) {
        const probe *each = find_probe(self, multiple_of_minimum(self, COMFORT_QUARTERS[i]));
        if (each->heap_bytes >= least_bytes && !hs_result_empties_soft_cache(&each->result) &&
            hs_effort_is_at_ease(hs_result_effort(&each->result), hs_result_effort(&roomy->result)))
            return each->heap_bytes;
    }
    return HS_UNKNOWN;
}

static hs_result copy_result(const search *self, uint64_t heap_bytes) {
    const probe *found = find_probe(self, heap_bytes);
    return found ? hs_result_copy(&found->result) : (hs_result){0};
}

static void conclude(const search *self, const hs_stream *stream, hs_minimum *minimum) {
    uint64_t smallest = minimum->min_heap_bytes;
    minimum->failed_heap_bytes = largest_failure_below(self, smallest);
    minimum->failed = copy_result(self, minimum->failed_heap_bytes);
    minimum->comfortable_heap_bytes = minimum->scanned_to_bytes = smallest;
    if (smallest == HS_UNKNOWN)
        return;
    for (size_t i = 0; i < self->probes.count; i++) {
        const probe *each = &self->probes.items[i];
        if (each->heap_bytes > smallest && hs_result_has_failed(&each->result))
            hs_array_push(&minimum->failing_heaps, each->heap_bytes);
    }
    hs_array_sort(&minimum->failing_heaps, hs_ascending);
    while (find_probe(self, minimum->scanned_to_bytes + self->bracket.step_bytes))
        minimum->scanned_to_bytes += self->bracket.step_bytes;
    minimum->comfortable_heap_bytes = comfortable_heap(self, minimum, stream);
    minimum->at_minimum = copy_result(self, smallest);
    minimum->at_comfortable = copy_result(self, minimum->comfortable_heap_bytes);
}

static void campaign_free(campaign *all) {
    for (search *each = all->searches; each < all->searches + all->count; each++) {
        for (size_t i = 0; i < each->probes.count; i++)
            hs_result_free(&each->probes.items[i].result);
        hs_array_free(&each->probes);
    }
    free(all->searches);
}

// If nothing died before a checkpoint, a recording with long intervals would need any heap at all.
// That bound tops the range only where it is close.
static bool has_loose_bound(const hs_minimum *minimum, const hs_origin *origin) {
    double close_bytes = (1 + CLOSE_BOUND) * (double)minimum->unlimited.peak_live_bytes;
    hs_unseen_peak unseen = minimum->unlimited.unseen_peak;
    return origin->basis == HS_BASIS_RECORDED &&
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
static hs_bracket bracket_around(const search *own, luck way, uint64_t min_heap_bytes) {
    hs_bracket bracket = hs_bracket_start(own->trial.policy, min_heap_bytes);
    if (!way.lifetimes.read)
        hs_bracket_aim(&bracket, min_heap_bytes);
    if (depends_on_placement(own))
        return bracket;
    if (way.is_best)
        hs_bracket_learn(&bracket, min_heap_bytes, true);
    else
        hs_bracket_raise(&bracket, min_heap_bytes);
    return bracket;
}

static bool widen_range(const campaign *likely, luck way, const hs_origin *origin,
                        hs_minimum *minima) {
    campaign extreme = {.source = way.lifetimes.read ? way.lifetimes : likely->source,
                        .options = {way.placement, likely->options.jobs},
                        .searches = hs_alloc(likely->count, sizeof(search)),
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
        extreme.searches[extreme.count++] = (search){
            trial, .bracket = bracket_around(&likely->searches[i], way, minima[i].min_heap_bytes)};
    }
    ok = ok && close_brackets(&extreme);
    for (size_t i = 0; ok && i < extreme.count; i++) {
        hs_minimum *minimum = &minima[owners[i]];
        uint64_t edge_bytes = extreme.searches[i].bracket.surviving_bytes;
        minimum->low_bytes = hs_min(minimum->low_bytes, edge_bytes);
        minimum->high_bytes = hs_max(minimum->high_bytes, edge_bytes);
    }
    campaign_free(&extreme);
    free(owners);
    return ok;
}

// Whether a run stalls is partly luck, so the next size up has to keep up too.
static uint64_t smallest_calm_heap(const search *cautious, uint64_t least_bytes) {
    const probe *probes = cautious->probes.items;
    for (size_t i = 0; i < cautious->probes.count; i++)
        if (probes[i].heap_bytes >= least_bytes && hs_result_keeps_up(&probes[i].result) &&
            hs_result_keeps_up(&probes[hs_min(i + 1, cautious->probes.count - 1)].result))
            return probes[i].heap_bytes;
    return HS_UNKNOWN;
}

static bool find_calm_heaps(const campaign *likely, const hs_stream *stream,
                            const hs_minimum *minima) {
    campaign cautious = *likely;
    cautious.searches = hs_alloc(likely->count, sizeof(search));
    bool ok = true;
    for (size_t i = 0; ok && i < likely->count; i++) {
        const search *own = &likely->searches[i];
        const char *parameters = own->trial.policy->cautious_parameters;
        if (!parameters || minima[i].min_heap_bytes == HS_UNKNOWN)
            continue;
        cautious.searches[i] = (search){.trial = own->trial, .bracket = own->bracket};
        ok = hs_config_suggest_all(&cautious.searches[i].trial.config, parameters, likely->error);
        for (size_t rung = 0; rung < HS_LENGTH(CALM_QUARTERS); rung++)
            ask(&cautious.searches[i], multiple_of_minimum(own, CALM_QUARTERS[rung]));
    }
    ok = ok && run_probes(&cautious);
    for (size_t i = 0; ok && i < likely->count; i++) {
        search *own = &likely->searches[i];
        if (!cautious.searches[i].probes.count)
            continue;
        own->calm_bytes =
            smallest_calm_heap(&cautious.searches[i], least_comfortable(own, &minima[i], stream));
        ask(own, own->calm_bytes);
    }
    campaign_free(&cautious);
    return ok && run_probes(likely);
}

// Bytes of heap for each further live byte, from what the collector can use of two heaps.
static double marginal_heap(const search *self) {
    const probe *tight = find_probe(self, smallest_survivor(self));
    const probe *roomy = roomiest_probe(self);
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
    double unseen_bytes = is_loose ? (double)unlimited->unseen_peak.plausible_bytes - peak_bytes : 0;
    return (doubt){(double)figures->peak_less_bytes + error_bytes + slight_bytes,
                   (double)figures->peak_more_bytes + error_bytes + fmax(slight_bytes, unseen_bytes)};
}

static void add_doubt(const search *self, doubt off, hs_minimum *minimum) {
    if (minimum->min_heap_bytes == HS_UNKNOWN)
        return;
    double step = (double)self->bracket.step_bytes, steps_per_byte = marginal_heap(self) / step;
    // Rounding up to a step left some room. Where more is unused, that is not for live objects.
    uint64_t usable_bytes =
        find_probe(self, minimum->min_heap_bytes)->result.end.usage.usable_bytes;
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

static bool find_ranges(const hs_minheap_request *request, const campaign *all, hs_stream *stream,
                        hs_minimum *minima) {
    bool is_loose = all->count && has_loose_bound(minima, &stream->origin);
    luck best = {true, HS_PLACE_EARLIEST, request->shortest_lived};
    luck worst = {false, is_loose ? HS_PLACE_LIKELY : HS_PLACE_LATEST, request->longest_lived};
    if (!widen_range(all, best, &stream->origin, minima) ||
        !widen_range(all, worst, &stream->origin, minima))
        return false;
    for (size_t i = 0; i < all->count; i++) {
        const search *own = &all->searches[i];
        if (depends_on_placement(own) &&
            !hs_widen_by_chance(request, &own->trial, &minima[i], all->error))
            return false;
        add_doubt(own, doubt_about(stream, &minima[i].unlimited, is_loose), &minima[i]);
    }
    if (is_loose)
        hs_notes_add(&stream->assumptions,
                     "The range takes live bytes to move between two checkpoints as they do around "
                     "them. A lone spike there, up to %s live, would not show: 'record --precision "
                     "high' rules one out.",
                     hs_size_label(minima->unlimited.unseen_peak.possible_bytes).text);
    return true;
}

bool hs_minheap(const hs_minheap_request *request, hs_stream *stream, const hs_trial *trials,
                size_t trial_count, hs_minimum *minima, hs_error *error) {
    campaign all = {.source = request->likely,
                    .options = {HS_PLACE_LIKELY, request->jobs},
                    .searches = hs_alloc(trial_count, sizeof(search)),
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
    ok = ok && close_brackets(&all) && scan_edges(&all, minima) && try_roomy_heaps(&all);
    for (size_t i = 0; ok && i < trial_count; i++)
        minima[i].min_heap_bytes = minima[i].low_bytes = minima[i].high_bytes =
            smallest_survivor(&all.searches[i]);
    ok = ok && (request->skips_range || find_ranges(request, &all, stream, minima));
    ok = ok && find_calm_heaps(&all, stream, minima);
    for (size_t i = 0; ok && i < trial_count; i++)
        conclude(&all.searches[i], stream, &minima[i]);
    campaign_free(&all);
    return ok;
}

void hs_minimum_free(hs_minimum *minimum) {
    hs_array_free(&minimum->failing_heaps);
    hs_result_free(&minimum->unlimited);
    hs_result_free(&minimum->at_minimum);
    hs_result_free(&minimum->at_comfortable);
    hs_result_free(&minimum->failed);
}
