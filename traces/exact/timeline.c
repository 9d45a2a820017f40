// An external merge sort: late deaths are stored in sorted runs, which are merged as the births are
// played.
#include "traces/exact/timeline.h"

#include <errno.h>
#include <unistd.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "traces/format.h"

enum { RUN_LENGTH = 1 << 17, READ_LENGTH = 1 << 9 };

// A step is a birth (its time, and its shape above its thread) or else this and an object.
static const uint64_t DEATH_STEP = UINT64_C(1) << 63;

static int compare_appointments(const void *a, const void *b) {
    const hs_appointment *first = a, *second = b;
    return hs_appointment_precedes(*second, *first) - hs_appointment_precedes(*first, *second);
}

static void spool_add(hs_spool *spool, hs_appointment entry) {
    if (spool->tail.count == RUN_LENGTH) {
        if (!spool->file && !spool->failure)
            spool->file = hs_temporary_file();
        if (!spool->failure &&
            (!spool->file ||
             fwrite(spool->tail.items, sizeof entry, RUN_LENGTH, spool->file) != RUN_LENGTH ||
             fflush(spool->file) != 0))
            spool->failure = errno;
        spool->stored_count += RUN_LENGTH;
        spool->tail.count = 0;
    }
    hs_array_push(&spool->tail, entry);
}

uint64_t hs_timeline_birth(hs_timeline *timeline, uint64_t time, uint32_t shape, uint32_t thread) {
    spool_add(&timeline->steps, (hs_appointment){time, (uint64_t)shape << 32 | thread});
    return timeline->births++;
}

void hs_timeline_death(hs_timeline *timeline, uint64_t object) {
    spool_add(&timeline->steps, (hs_appointment){0, DEATH_STEP | object});
}

void hs_timeline_death_before(hs_timeline *timeline, uint64_t time, uint64_t object) {
    if (timeline->late_deaths.tail.count == RUN_LENGTH)
        hs_array_sort(&timeline->late_deaths.tail, compare_appointments);
    spool_add(&timeline->late_deaths, (hs_appointment){time, object});
}

typedef struct {
    hs_spool *spool;
    uint64_t next, end;
    hs_appointment current, buffer[READ_LENGTH];
} spool_reader;

// Moves `current` on. False at the end, or if the file cannot be read.
static bool advance(spool_reader *reader) {
    hs_spool *spool = reader->spool;
    uint64_t at = reader->next++;
    if (at >= reader->end || spool->failure)
        return false;
    if (at >= spool->stored_count) {
        reader->current = spool->tail.items[at - spool->stored_count];
        return true;
    }
    if (at % READ_LENGTH == 0 &&
        pread(fileno(spool->file), reader->buffer, sizeof reader->buffer,
              (off_t)(at * sizeof reader->current)) != (ssize_t)sizeof reader->buffer)
        spool->failure = EIO;
    reader->current = reader->buffer[at % READ_LENGTH];
    return !spool->failure;
}

typedef struct {
    hs_builder builder;
    uint64_t births;
    spool_reader *runs;
    hs_agenda next_runs; // By the time of each run's current death.
    hs_agenda unborn;    // Objects that are due to die, by number.
} player;

static void queue_run(player *self, uint64_t run) {
    if (advance(&self->runs[run]))
        hs_agenda_add(&self->next_runs, self->runs[run].current.due, run);
}

static void bury_until(player *self, uint64_t time) {
    for (hs_appointment first; hs_agenda_take(&self->next_runs, time, &first);) {
        uint64_t object = self->runs[first.value].current.value;
        if (object < self->births)
            hs_builder_death(&self->builder, object);
        else
            hs_agenda_add(&self->unborn, object, object);
        queue_run(self, first.value);
    }
}

static void play_step(player *self, hs_appointment step) {
    if (step.value & DEATH_STEP) {
        hs_builder_death(&self->builder, step.value & ~DEATH_STEP);
        return;
    }
    bury_until(self, step.due);
    hs_builder_thread(&self->builder, (uint32_t)step.value);
    uint64_t object = hs_builder_birth(&self->builder, (uint32_t)(step.value >> 32));
    self->births++;
    if (hs_agenda_take(&self->unborn, object, &step))
        hs_builder_death(&self->builder, object);
}

static bool check_spools(const hs_timeline *timeline, hs_error *error) {
    int failure = timeline->steps.failure ? timeline->steps.failure : timeline->late_deaths.failure;
    return !failure || hs_fail(error,
                               "cannot sort the trace's deaths in a temporary file: %s; set TMPDIR "
                               "to a folder with room",
                               strerror(failure));
}

bool hs_timeline_play(hs_timeline *timeline, hs_stream *stream, hs_sink sink, hs_error *error) {
    if (!check_spools(timeline, error))
        return false;
    hs_spool *deaths = &timeline->late_deaths;
    hs_array_sort(&deaths->tail, compare_appointments);
    uint64_t death_count = deaths->stored_count + deaths->tail.count;
    size_t run_count = deaths->stored_count / RUN_LENGTH + 1;
    player self = {.runs = hs_alloc(run_count, sizeof *self.runs)};
    for (uint64_t run = 0; run < run_count; run++) {
        self.runs[run] = (spool_reader){deaths, .next = run * RUN_LENGTH,
                                        .end = hs_min(death_count, (run + 1) * RUN_LENGTH)};
        queue_run(&self, run);
    }
    hs_builder_start(&self.builder, stream, sink, error);
    spool_reader steps = {&timeline->steps,
                          .end = timeline->steps.stored_count + timeline->steps.tail.count};
    while (hs_builder_wants_more(&self.builder) && advance(&steps))
        play_step(&self, steps.current);
    if (hs_builder_wants_more(&self.builder))
        bury_until(&self, UINT64_MAX);
    bool is_played = check_spools(timeline, error) && hs_builder_finish(&self.builder);
    hs_builder_abandon(&self.builder);
    free(self.runs);
    hs_agenda_free(&self.next_runs);
    hs_agenda_free(&self.unborn);
    return is_played;
}

static void spool_free(hs_spool *spool) {
    hs_array_free(&spool->tail);
    if (spool->file)
        fclose(spool->file);
}

void hs_timeline_free(hs_timeline *timeline) {
    spool_free(&timeline->steps);
    spool_free(&timeline->late_deaths);
}
