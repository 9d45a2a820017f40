// Searches over heap sizes that advance together: each round reads the stream once, for all the
// sizes that any of them has asked for.
#pragma once

#include "sim/engine/replay.h"
#include "sim/search/bracket.h"

typedef struct {
    uint64_t heap_bytes;
    bool is_done;
    hs_result result;
} hs_probe;

typedef struct {
    hs_trial trial;
    hs_bracket bracket;
    uint64_t peak_live_bytes, soft_cache_bytes;
    HS_ARRAY(hs_probe) probes;
    uint64_t roomy_bytes; // The largest candidate for a comfortable heap.
    uint64_t calm_bytes;  // For a collector that stalls: its comfortable heap.
} hs_search;

typedef struct {
    hs_source source;
    hs_replay_options options;
    hs_search *searches;
    size_t count;
    hs_error *error;
} hs_campaign;

// False if that size is out of the policy's range or has been asked for before.
bool hs_search_ask(hs_search *self, uint64_t heap_bytes);
// NULL if it has not been asked for.
hs_probe *hs_search_probe(const hs_search *self, uint64_t heap_bytes);
// HS_UNKNOWN if there is none.
uint64_t hs_search_smallest_survivor(const hs_search *self);
// Below that bound; 0 if there is none.
uint64_t hs_search_largest_failure(const hs_search *self, uint64_t bound_bytes);
// Whether a failure came from where objects happened to lie, which another size may change either
// way.
bool hs_search_depends_on_placement(const hs_search *self);

// One round.
bool hs_campaign_run(const hs_campaign *all);
// Rounds until every bracket has found its edge.
bool hs_campaign_close_brackets(const hs_campaign *all);
void hs_campaign_free(hs_campaign *all);
