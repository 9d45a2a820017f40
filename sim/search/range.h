// How sure a minimum heap is. See docs/replaying.md.
#pragma once

#include "sim/search/campaign.h"
#include "sim/search/minheap.h"

// Widens each minimum's range. The searches must have tried their roomy heaps.
bool hs_find_ranges(const hs_minheap_request *request, const hs_campaign *all,
                    const hs_stream *stream, hs_minimum *minima);
// Whether a recording leaves room for a spike of live bytes that its range does not cover.
bool hs_has_loose_bound(const hs_result *whole, const hs_stream *stream);
