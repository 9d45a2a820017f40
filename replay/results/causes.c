#include "replay/results/causes.h"

#include "sim/base/arithmetic.h"
#include "sim/base/units.h"

static void add_occupancy(const hs_failure *failure, uint64_t heap_bytes, hs_text *text) {
    uint64_t usable_bytes = failure->heap.usage.usable_bytes;
    if (!usable_bytes) {
        hs_text_printf(text,
                       "With these settings the collector can use none of its %s: give it a "
                       "larger heap, or smaller regions.",
                       hs_size_label(heap_bytes).text);
        return;
    }
    double wanted_bytes = (double)(failure->heap.live_bytes + failure->request_bytes);
    hs_text_printf(text, "%s of live objects and the request of %s make %.1f%% of the %s ",
                   hs_size_label(failure->heap.live_bytes).text,
                   hs_size_label(failure->request_bytes).text,
                   100 * wanted_bytes / (double)usable_bytes, hs_size_label(usable_bytes).text);
    if (usable_bytes < heap_bytes)
        hs_text_printf(text, "that this collector can use of its %s.",
                       hs_size_label(heap_bytes).text);
    else
        hs_text_printf(text, "heap.");
}

static void add_rule(const hs_failure *failure, hs_text *text) {
    const hs_obstacle *obstacle = &failure->obstacle;
    if (*obstacle->rule) {
        hs_text_printf(text, "%s%s ", obstacle->rule,
                       obstacle->rule[strlen(obstacle->rule) - 1] == '.' ? "" : ".");
        return;
    }
    hs_text_printf(text,
                   "The object needs %s, %s is free in the spaces that can take it, and %s is lost "
                   "to rounding. ",
                   hs_size_label(obstacle->needed_bytes).text,
                   hs_size_label(obstacle->free_bytes).text,
                   hs_size_label(hs_usage_total(&failure->heap.usage).waste_bytes).text);
}

void explain_failure(const hs_result *result, uint64_t heap_bytes, hs_text *text) {
    if (result->did_not_start) {
        hs_text_printf(text, "%s", *hs_array_last(&result->assumptions));
        return;
    }
    const hs_failure *failure = &result->failure;
    const hs_obstacle *obstacle = &failure->obstacle;
    switch (failure->cause) {
    case HS_CAUSE_FRAGMENTATION:
        hs_text_printf(text,
                       "The object needs %s of contiguous space. %s is free, but the largest free "
                       "block is %s. The heap is not full: ",
                       hs_size_label(obstacle->needed_bytes).text,
                       hs_size_label(obstacle->free_bytes).text,
                       hs_size_label(obstacle->largest_free_bytes).text);
        break;
    case HS_CAUSE_SIZING_RULE:
        add_rule(failure, text);
        hs_text_printf(text, "The heap is not full: ");
        break;
    case HS_CAUSE_OVERHEAD_LIMIT:
        hs_text_printf(text, "The VM gives up, because repeated full GCs free too little: ");
        break;
    default:
        hs_text_printf(text, "The heap is full: ");
    }
    add_occupancy(failure, heap_bytes, text);
}
