#include "replay/results/study.h"

#include <math.h>
#include <sched.h>

#include "replay/cli/console.h"
#include "replay/logs/analysis.h"
#include "replay/results/records.h"
#include "traces/profiles/search.h"

enum { MAX_JOBS = 1024 };

const option_spec study_options[] = {
    {"from", "DUMP", "start from the heap in this dump, and run the input on top of it", 0},
    {"calibrate", "LOG", "fit GC times to a GC log or JFR of this program; one for each collector",
     0},
    {"jobs", "N", "threads to use; all cores by default", 'j'},
    {0},
};

static unsigned jobs_of(const arguments *given) {
    cpu_set_t cores;
    int core_count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    uint64_t jobs = option_count(given, "jobs", (uint64_t)core_count);
    if (jobs < 1 || jobs > MAX_JOBS)
        exit_bad_usage(given, "--jobs must be from 1 to %d", MAX_JOBS);
    return (unsigned)jobs;
}

// A log is read only once, so the progress of a replay is told by its clock.
typedef struct {
    hs_sink sink;
    hs_progress progress;
    uint64_t end_nanoseconds;
} relay;

static hs_flow begin_relay(void *context, hs_stream *stream, hs_error *error) {
    const relay *self = context;
    self->progress.report(self->progress.context, 0, 1);
    return self->sink.begin(self->sink.context, stream, error);
}

static hs_flow relay_block(void *context, const hs_block *block, hs_error *error) {
    const relay *self = context;
    size_t count = block->events.count;
    while (count && block->events.items[count - 1].kind != HS_EVENT_CLOCK)
        count--;
    if (count)
        self->progress.report(self->progress.context, block->events.items[count - 1].value,
                              self->end_nanoseconds);
    return self->sink.take(self->sink.context, block, error);
}

static bool read_log(void *context, hs_stream *stream, hs_sink sink, hs_error *error) {
    hs_logged_run *run = context;
    double seconds =
        run->log.entries.count ? hs_entry_end_seconds(hs_array_last(&run->log.entries)) : 0;
    relay watcher = {sink, progress_start("replaying"),
                     (uint64_t)fmin(fmax(1e9 * seconds, 1), 0x1p63)};
    hs_source source = hs_logged_run_source(run);
    return source.read(source.context, stream, (hs_sink){begin_relay, relay_block, &watcher},
                       error);
}

static hs_source input_source(study *self) {
    return self->replayed.rules ? (hs_source){read_log, &self->replayed}
                                : hs_files_source(&self->files);
}

void study_open(study *self, const arguments *given, bool will_reread) {
    *self = (study){.given = given, .files = input_files(given), .jobs = jobs_of(given)};
    self->files.will_reread = will_reread || option_is_given(given, "calibrate");
    self->files.options.progress = progress_start("replaying");
    self->format = input_format(&self->files);
    if (self->format->families & HS_FAMILY_LOG)
        self->replayed = log_read_run(&self->files);
    self->sequel.dump_name = option_text(given, "from");
    if (self->sequel.dump_name) {
        self->dump_files = input_dump_files(given, &self->files, &self->sequel.dump_name);
        self->sequel.dump = hs_files_source(&self->dump_files);
        self->sequel.workload = input_source(self);
    }
}

void study_close(study *self) {
    hs_files_close(&self->files);
    hs_files_close(&self->dump_files);
    hs_logged_run_free(&self->replayed);
}

hs_source study_source(study *self) {
    return self->sequel.dump_name ? hs_sequel_source(&self->sequel) : input_source(self);
}

json_t *study_document(study *self, const model_choice *choice, const hs_stream *stream,
                       json_t *results) {
    hs_notes assumptions = {0};
    hs_notes_add_all(&assumptions, &choice->assumptions);
    hs_notes_add_all(&assumptions, &stream->assumptions);
    json_t *document =
        json_document(self->given->operands[0], self->format->name, &stream->warnings);
    json_object_update_new(document, json_pack("{so ss so so}", "input_count",
                                               json_bytes(self->given->operand_count), "basis",
                                               hs_basis_names[stream->origin.basis], "assumptions",
                                               json_notes(&assumptions), "results", results));
    hs_notes_free(&assumptions);
    json_add_figures(document, stream);
    return document;
}

void answer_free(answer *done) {
    hs_answer_free(&done->found);
    json_decref(done->document);
}

answer study_replay(study *self, const model_choice *choice) {
    answer done;
    hs_error error;
    if (!hs_answer_replays(study_source(self), choice->list.items, choice->list.count, self->jobs,
                           &done.found, &error))
        exit_failure(&error);
    done.document = study_document(self, choice, &done.found.stream, records_of(&done.found));
    return done;
}

answer study_minheap(study *self, const model_choice *choice) {
    hs_file_search search = {&self->files, study_source(self)};
    hs_minheap_request request = hs_file_search_request(&search);
    request.jobs = self->jobs;
    request.skips_range = option_is_given(self->given, "no-range");
    answer done;
    hs_error error;
    if (!hs_answer_minima(&request, choice->list.items, choice->list.count, &done.found, &error))
        exit_failure(&error);
    done.document = study_document(self, choice, &done.found.stream, records_of(&done.found));
    const hs_heap_state *end = &done.found.minima[0].unlimited.end;
    json_object_update_new(done.document,
                           json_pack("{so so}", "allocations", json_bytes(end->allocations),
                                     "seconds", json_number(end->seconds)));
    return done;
}
