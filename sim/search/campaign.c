#include "sim/search/campaign.h"

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/search/batches.h"

enum { LARGE_REQUEST_DIVISOR = 100 }; // Of the heap.

hs_probe *hs_search_probe(const hs_search *self, uint64_t heap_bytes) {
    for (size_t i = 0; i < self->probes.count; i++)
        if (self->probes.items[i].heap_bytes == heap_bytes)
            return &self->probes.items[i];
    return NULL;
}

bool hs_search_ask(hs_search *self, uint64_t heap_bytes) {
    if (heap_bytes < self->bracket.smallest_bytes || heap_bytes > self->bracket.largest_bytes ||
        hs_search_probe(self, heap_bytes))
        return false;
    hs_array_push(&self->probes, (hs_probe){.heap_bytes = heap_bytes});
    return true;
}

static hs_trial trial_at(const hs_search *self, uint64_t heap_bytes) {
    hs_trial plain = {.policy = self->trial.policy,
                      .config = self->trial.config,
                      .calibration = self->trial.calibration,
                      .verdict_only = true};
    return hs_trial_resized(&plain, heap_bytes);
}

bool hs_campaign_run(const hs_campaign *all) {
    HS_ARRAY(hs_trial) trials = {0};
    HS_ARRAY(hs_probe *) open = {0};
    for (hs_search *each = all->searches; each < all->searches + all->count; each++)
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
        *open.items[i] = (hs_probe){open.items[i]->heap_bytes, true, results[i]};
    hs_stream_free(&stream);
    hs_array_free(&trials);
    hs_array_free(&open);
    free(results);
    return ok;
}

// A heap that was full tells what share of itself the collector can use, and so where to look next.
static void learn(hs_search *self, const hs_probe *latest) {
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

bool hs_campaign_close_brackets(const hs_campaign *all) {
    for (bool is_open = true; is_open;) {
        is_open = false;
        for (hs_search *each = all->searches; each < all->searches + all->count; each++)
            is_open |= hs_search_ask(each, hs_bracket_next(&each->bracket));
        if (!hs_campaign_run(all))
            return false;
        for (hs_search *each = all->searches; each < all->searches + all->count; each++) {
            const hs_probe *latest = hs_search_probe(each, hs_bracket_next(&each->bracket));
            if (latest)
                learn(each, latest);
        }
    }
    return true;
}

uint64_t hs_search_smallest_survivor(const hs_search *self) {
    uint64_t smallest = HS_UNKNOWN;
    for (size_t i = 0; i < self->probes.count; i++)
        if (self->probes.items[i].is_done && !hs_result_has_failed(&self->probes.items[i].result))
            smallest = hs_min(smallest, self->probes.items[i].heap_bytes);
    return smallest;
}

uint64_t hs_search_largest_failure(const hs_search *self, uint64_t bound_bytes) {
    uint64_t largest = 0;
    for (size_t i = 0; i < self->probes.count; i++) {
        const hs_probe *each = &self->probes.items[i];
        if (each->heap_bytes < bound_bytes && hs_result_has_failed(&each->result))
            largest = hs_max(largest, each->heap_bytes);
    }
    return largest;
}

bool hs_search_depends_on_placement(const hs_search *self) {
    for (size_t i = 0; i < self->probes.count; i++) {
        const hs_probe *each = &self->probes.items[i];
        const hs_failure *failure = &each->result.failure;
        if (each->result.refusals && failure->cause != HS_CAUSE_FULL &&
            (failure->cause == HS_CAUSE_FRAGMENTATION ||
             failure->request_bytes >= each->heap_bytes / LARGE_REQUEST_DIVISOR))
            return true;
    }
    return false;
}

void hs_campaign_free(hs_campaign *all) {
    for (hs_search *each = all->searches; each < all->searches + all->count; each++) {
        for (size_t i = 0; i < each->probes.count; i++)
            hs_result_free(&each->probes.items[i].result);
        hs_array_free(&each->probes);
    }
    free(all->searches);
}
