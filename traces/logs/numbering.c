#include "traces/logs/numbering.h"

#include <inttypes.h>

#include "sim/base/arithmetic.h"
#include "sim/base/scan.h"

// A JVM may use up a number without a line: for a collection that it calls off.
enum { SHORTEST_GAP = 2, LEAST_DISORDER = 3 };

// A JVM numbers each run from 0, and ends its pauses in order, unless a young one holds a full one.
static void check_order(hs_numbering *self, uint64_t id, const char *message) {
    bool encloses_last = id + 2 == self->next_pause_id && hs_starts_with(message, "Pause Young") &&
                         hs_starts_with(hs_text_string(&self->last_pause), "Pause Full");
    self->disorder_count += id < self->next_pause_id && id > SHORTEST_GAP && !encloses_last;
    self->next_pause_id = id + 1;
}

bool hs_numbering_take(hs_numbering *self, hs_log_reading *reading, uint64_t id,
                       const char *message) {
    reading->checks_numbers = true;
    reading->log->first_number = hs_known_or(reading->log->first_number, id);
    if (self->restart_count != reading->restart_count)
        self->next_id = 0;
    self->restart_count = reading->restart_count;
    if (self->next_id && hs_minus(id, self->next_id) >= SHORTEST_GAP) {
        self->missing_count += id - self->next_id;
        if (!self->gap_count++) {
            self->first_missing_id = self->next_id;
            self->last_missing_id = id - 1;
        }
    }
    // The line that begins another run is the one that shows it.
    self->next_id = id <= SHORTEST_GAP ? id + 1 : hs_max(self->next_id, id + 1);
    if (!hs_starts_with(message, "Pause ") || !strchr(message, '>'))
        return true;
    if (id + 1 == self->next_pause_id && strcmp(message, hs_text_string(&self->last_pause)) == 0)
        return false;
    if (message[strlen("Pause ")] == 'Y' || message[strlen("Pause ")] == 'F')
        check_order(self, id, message);
    self->last_pause.count = 0;
    hs_text_add(&self->last_pause, message, strlen(message));
    return true;
}

void hs_numbering_finish(hs_numbering *self, hs_gclog *log) {
    hs_notes *warnings = &log->warnings;
    log->is_mixed = self->disorder_count >= LEAST_DISORDER;
    if (log->is_mixed)
        hs_notes_add(
            warnings,
            "The numbers of the collections keep going back, so the lines of several JVMs seem to "
            "be mixed, and the figures describe none of them. Keep the lines of one, with grep.");
    else if (self->gap_count)
        hs_notes_add(
            warnings,
            "%" PRIu64 " collections are missing from the log: GC(%" PRIu64 ") to GC(%" PRIu64
            ")%s. Their time counts as free of pauses, so GC time and allocation are lower bounds.",
            self->missing_count, self->first_missing_id, self->last_missing_id,
            self->gap_count > 1 ? ", and more later" : "");
    hs_array_free(&self->last_pause);
}
