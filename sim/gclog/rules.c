#include "sim/gclog/rules.h"

#include "sim/base/arithmetic.h"

const char *hs_verdict_name(unsigned verdict) {
    if (verdict < HS_CAUSE_COUNT)
        return hs_cause_names[verdict];
    return verdict == HS_VERDICT_NOT_HEAP ? "not-heap" : "unknown";
}

void hs_diagnosis_free(hs_diagnosis *diagnosis) {
    hs_array_free(&diagnosis->reasoning);
    hs_array_free(&diagnosis->remedy);
    hs_array_free(&diagnosis->next_step);
}

const char *hs_gloss_for(const hs_gloss *glossary, const char *text) {
    for (; glossary->word; glossary++)
        if (strncmp(text, glossary->word, strlen(glossary->word)) == 0)
            return glossary->meaning;
    return NULL;
}

const hs_log_entry *hs_silent_failure(const hs_log_rules *rules, const hs_gclog *log,
                                      bool is_excerpt) {
    return rules->silent_failure && !log->failures.count ? rules->silent_failure(log, is_excerpt)
                                                         : NULL;
}

static uint64_t larger_capacity(uint64_t bytes, const hs_occupancy *space) {
    return hs_max(bytes, hs_known_or(space->capacity_bytes, 0));
}

hs_log_capacities hs_gclog_capacities(const hs_gclog *log) {
    hs_log_capacities largest = {0};
    for (size_t i = log->last_run; i < log->entries.count; i++) {
        const hs_collection *collection = &log->entries.items[i].collection;
        largest.heap_bytes = larger_capacity(largest.heap_bytes, &collection->heap);
        largest.young_bytes = larger_capacity(largest.young_bytes, &collection->young);
        largest.old_bytes = larger_capacity(largest.old_bytes, &collection->old);
    }
    return largest;
}

const hs_log_entry *hs_incident_last_entry(const hs_incident *incident) {
    enum { MOST_STEPS = 16 }; // Of concurrent cycles in a row.
    const hs_log_entry *entries = incident->log->entries.items;
    for (size_t i = incident->entries_before; i > hs_minus(incident->entries_before, MOST_STEPS);)
        if (hs_entry_has_level(&entries[--i]))
            return &entries[i];
    return NULL;
}

bool hs_is_full(uint64_t live_bytes, uint64_t request_bytes, uint64_t usable_bytes) {
    return hs_judge(live_bytes, request_bytes, usable_bytes, &(hs_obstacle){0}) == HS_CAUSE_FULL;
}
