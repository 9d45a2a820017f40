// The text is read twice: for clues, which may stand before a failure or after it, and for errors.
#include "policies/explain/explain.h"

#include "policies/explain/failures.h"
#include "policies/explain/joiner.h"
#include "policies/explain/plain_words.h"
#include "policies/explain/trouble.h"
#include "sim/base/arithmetic.h"
#include "sim/base/units.h"

enum {
    MOST_FAILURES = 100,
    MOST_COLLECTIONS = 10,
    // At each end. Between them a long log is searched only for errors and flags.
    SURVEYED_LINES = 5000,
};

// Warnings of one kind.
typedef struct {
    const hs_trouble *trouble;
    uint64_t first_line, count;
} warning;

typedef struct {
    hs_paste *paste;
    uint64_t given_limit_bytes;
    hs_joiner joiner;
    hs_clues clues;
    hs_printouts printouts;
    hs_noted_failures failures;
    HS_ARRAY(warning) warnings;
    hs_incident last;
} explainer;

static void survey(explainer *self) {
    hs_paste *paste = self->paste;
    hs_message *message = &self->joiner.message;
    uint64_t number;
    for (const char *line; (line = paste->next_line(paste, &number));) {
        if (number > SURVEYED_LINES && number + SURVEYED_LINES < paste->line_count)
            continue;
        hs_message_set(message, line);
        hs_clues_take(&self->clues, message, number);
        hs_printouts_take(&self->printouts, message, number);
    }
}

static size_t entries_before_line(const hs_gclog *log, uint64_t line) {
    size_t low = 0, high = log->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (log->entries.items[middle].line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static hs_incident incident_at(explainer *self, const hs_gclog *log, hs_runtime runtime,
                               uint64_t line) {
    hs_incident incident = {.message = &self->joiner.message,
                            .line = line,
                            .log = log,
                            .entries_before = entries_before_line(log, line),
                            .request_bytes = HS_UNKNOWN,
                            .clues = &self->clues,
                            .printout = hs_printouts_fullest(&self->printouts)};
    const hs_clue *clue = hs_heap_limit_clue(&self->clues);
    if (self->given_limit_bytes) {
        incident.limit_bytes = self->given_limit_bytes;
        incident.limit_source = "--heap";
    } else if (log->entries.count && log->setup.limit_bytes) {
        // Messages with no collections among them may come from a crash reporter, and many devices.
        incident.limit_bytes = log->setup.limit_bytes;
        incident.limit_source = "the log";
    } else if (clue->row && !hs_is_android(runtime)) {
        incident.limit_bytes = clue->figure;
        incident.limit_source = clue->row->source;
    }
    return incident;
}

// The last step is a failure only where the text ends with it, and it made too little room.
static bool ends_in_last_step(hs_incident *incident) {
    const hs_gclog *log = incident->log;
    if (incident->entries_before + 1 != log->entries.count)
        return incident->entries_before == log->entries.count;
    const hs_log_entry *last = &log->entries.items[incident->entries_before++];
    const hs_occupancy *heap = &last->collection.heap;
    return hs_minus(heap->before_bytes, heap->after_bytes) < last->request_bytes;
}

static void note_warning(explainer *self, const hs_trouble *trouble, uint64_t line) {
    size_t i = 0;
    while (i < self->warnings.count && self->warnings.items[i].trouble != trouble)
        i++;
    if (i == self->warnings.count)
        hs_array_push(&self->warnings, (warning){trouble, line, 0});
    self->warnings.items[i].count++;
}

static void take_message(explainer *self) {
    hs_joiner *joiner = &self->joiner;
    hs_error_line said = joiner->said;
    // These change as the text goes on, and a failure belongs to the last one before it.
    if (hs_message_has(&joiner->message, "-Xmx|GCLocker too|Clamp target"))
        hs_clues_take(&self->clues, &joiner->message, joiner->line);
    if (!said.wording)
        return;
    // Gradle prints an error's message alone on a line. Elsewhere these are names of memory pools.
    if (!self->clues.of[HS_CLUE_LAUNCHER].row &&
        hs_message_has(&joiner->message, "^(?:Metaspace|Compressed class space)$"))
        return;
    if (said.wording->report == HS_REPORT_WARNING) {
        note_warning(self, said.wording->trouble, joiner->line);
        return;
    }
    const hs_gclog *log = self->paste->log_around(self->paste, joiner->message.text.items);
    if (!log)
        return;
    // OpenJ9 words its errors as HotSpot does, and its log reports a failure of the heap itself.
    bool is_logged_openj9 = log->setup.runtime == HS_RUNTIME_OPENJ9;
    if (is_logged_openj9 && log->failures.count && !said.wording->trouble)
        return;
    if (said.rules->runtime == HS_RUNTIME_HOTSPOT &&
        (is_logged_openj9 || self->clues.of[HS_CLUE_OPENJ9].row))
        said.rules = hs_error_rules_of(HS_RUNTIME_OPENJ9);
    hs_incident incident = incident_at(self, log, said.rules->runtime, joiner->line);
    if (joiner->is_repeat && log == self->last.log &&
        incident.limit_bytes == self->last.limit_bytes &&
        incident.entries_before == self->last.entries_before)
        return;
    self->last = incident;
    if (said.wording->report != HS_REPORT_LAST_STEP || ends_in_last_step(&incident))
        hs_failures_note(&self->failures, &incident, said, &joiner->frames);
}

static bool has_heap_failure(const hs_noted_failures *failures) {
    for (size_t i = 0; i < failures->count; i++)
        if (hs_verdict_of(&failures->items[i].explained.diagnosis) != HS_VERDICT_NOT_HEAP)
            return true;
    return false;
}

// Those that no line puts into words.
static void add_logged_failures(explainer *self, const hs_gclog *log) {
    hs_runtime runtime = log->setup.runtime;
    static const hs_wording LOGGED = {.report = HS_REPORT_ERROR},
                            SILENT = {.report = HS_REPORT_SILENCE};
    hs_error_line said = {hs_error_rules_of(runtime), &LOGGED};
    hs_message *blank = &self->joiner.message;
    hs_message_set(blank, "");
    for (size_t i = 0; i < hs_min(log->failures.count, MOST_FAILURES + 1); i++) {
        const hs_log_failure *failure = &log->failures.items[i];
        hs_incident incident = incident_at(self, log, runtime, failure->line);
        incident.entries_before = failure->entries_before;
        incident.request_bytes = failure->request_bytes;
        incident.is_overhead_limit = failure->is_overhead_limit;
        hs_failures_note(&self->failures, &incident, said, blank);
    }
    const hs_log_entry *last = hs_silent_failure(hs_log_rules_of(runtime), log, true);
    if (last) {
        hs_incident incident = incident_at(self, log, runtime, last->line);
        incident.entries_before = last->collection.index + 1;
        incident.is_silent = true;
        said.wording = &SILENT;
        hs_failures_note(&self->failures, &incident, said, blank);
    }
}

static void observe(explainer *self, hs_explanation *found) {
    const hs_gclog *log = self->paste->log;
    bool has_failed = has_heap_failure(&self->failures);
    for (size_t i = 0; !has_failed && i < self->warnings.count; i++) {
        const warning *seen = &self->warnings.items[i];
        hs_text *text =
            hs_observe(&found->observations, seen->first_line, seen->trouble->next_step);
        hs_text_printf(text, "%s", seen->trouble->reasoning);
        if (seen->count > 1)
            hs_text_printf(text, " The text has %s such lines.", hs_count_label(seen->count).text);
    }
    hs_incident end = incident_at(self, log, log->setup.runtime, 0);
    if (end.printout && !log->entries.count && !has_failed)
        hs_observe_printout(&found->observations, end.printout, end.limit_bytes);
    if (self->paste->histogram.class_count)
        hs_observe_histogram(&found->observations, &self->paste->histogram);
    hs_observe_meminfo(&found->observations, &self->clues);
    for (size_t i = hs_minus(log->entries.count, MOST_COLLECTIONS); i < log->entries.count; i++) {
        const hs_log_entry *entry = &log->entries.items[i];
        hs_describe_entry(log, entry, hs_observe(&found->collections, entry->line, NULL));
    }
}

hs_explanation hs_explain_paste(hs_paste *paste, uint64_t limit_bytes) {
    const hs_gclog *log = paste->log;
    explainer self = {.paste = paste, .given_limit_bytes = limit_bytes, .joiner.paste = paste};
    survey(&self);
    while (self.failures.count <= MOST_FAILURES && hs_joiner_next(&self.joiner))
        take_message(&self);
    if (!has_heap_failure(&self.failures))
        add_logged_failures(&self, log);

    hs_explanation found = {.format = paste->format, .collection_count = log->entries.count};
    observe(&self, &found);
    hs_notes_add_all(&found.warnings, &paste->warnings);
    if (self.failures.count > MOST_FAILURES)
        hs_notes_add(&found.warnings, "Only the first %d failures are explained.", MOST_FAILURES);
    for (size_t i = 0; i < log->unparsed_examples.count; i++)
        hs_notes_add(&found.warnings, "Not understood: %s", log->unparsed_examples.items[i]);
    hs_failures_finish(&self.failures, MOST_FAILURES, &self.clues, &found);
    hs_joiner_free(&self.joiner);
    hs_array_free(&self.warnings);
    return found;
}

void hs_explanation_free(hs_explanation *found) {
    for (size_t i = 0; i < found->failures.count; i++)
        hs_diagnosis_free(&found->failures.items[i].diagnosis);
    hs_array_free(&found->failures);
    hs_observations_free(&found->observations);
    hs_observations_free(&found->collections);
    hs_notes_free(&found->warnings);
}
