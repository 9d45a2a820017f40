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

uint64_t hs_gclog_largest_capacity(const hs_gclog *log) {
    uint64_t largest_bytes = 0;
    for (size_t i = hs_gclog_last_run(log); i < log->entries.count; i++)
        largest_bytes = hs_max(
            largest_bytes, hs_known_or(log->entries.items[i].collection.heap.capacity_bytes, 0));
    return largest_bytes;
}

const hs_log_entry *hs_incident_last_entry(const hs_incident *incident) {
    enum { MOST_STEPS = 16 }; // Of concurrent cycles in a row.
    const hs_log_entry *entries = incident->log->entries.items;
    for (size_t i = incident->entries_before; i > hs_minus(incident->entries_before, MOST_STEPS);)
        if (hs_entry_has_level(&entries[--i]))
            return &entries[i];
    return NULL;
}
