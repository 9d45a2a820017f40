// The source decodes the next block while the workers take the views, and then the trials, through
// this one. The census changes only between rounds, and a view only before its first trial runs.
#include "sim/engine/replay.h"

#include <pthread.h>

#include "sim/base/memory.h"
#include "sim/engine/placer.h"
#include "sim/engine/trial.h"
#include "sim/engine/versions.h"
#include "sim/engine/workers.h"

typedef struct {
    hs_view view;
    pthread_mutex_t lock;
    bool is_behind, is_broken;
    hs_error error;
} shared_view;

typedef struct {
    hs_world *world;
    shared_view *shared;
} runner;

typedef struct {
    const hs_trial *trials;
    hs_result *results;
    size_t trial_count;
    hs_stream *stream;
    hs_census census;
    shared_view *views;
    size_t view_count;
    hs_world *worlds;
    HS_ARRAY(runner) running;
    hs_workers *workers;
} replay;

static bool catch_up(shared_view *shared, const hs_census *census) {
    pthread_mutex_lock(&shared->lock);
    if (shared->is_behind)
        shared->is_broken = !hs_view_update(&shared->view, census, &shared->error);
    shared->is_behind = false;
    bool is_good = !shared->is_broken;
    pthread_mutex_unlock(&shared->lock);
    return is_good;
}

// The views come first, so that each has a worker of its own.
static void run_task(void *context, size_t index) {
    const replay *self = context;
    if (index < self->view_count) {
        catch_up(&self->views[index], &self->census);
        return;
    }
    runner next = self->running.items[index - self->view_count];
    if (catch_up(next.shared, &self->census))
        hs_trial_run_block(next.world);
}

static shared_view *view_for(replay *self, const hs_layout *layout) {
    for (size_t i = 0; i < self->view_count; i++)
        if (hs_layout_equal(&self->views[i].view.sizer.layout, layout))
            return &self->views[i];
    shared_view *shared = &self->views[self->view_count++];
    *shared =
        (shared_view){.view.sizer = {.layout = *layout, .recorded = self->stream->origin.layout},
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    return shared;
}

static void state_assumptions(hs_world *world) {
    hs_runtime own = world->policy->runtime, recorded = world->origin.runtime;
    if (own != HS_RUNTIME_UNKNOWN && recorded != HS_RUNTIME_UNKNOWN && own != recorded)
        hs_assume(world,
                  "On another runtime, objects are resized to its layout, but the program keeps "
                  "the class library it ran with: a String, for one, holds its text the same way.");
}

static bool start_trial(replay *self, size_t index, hs_error *error) {
    const hs_trial *trial = &self->trials[index];
    hs_origin origin = self->stream->origin;
    origin.collector = hs_stream_property(self->stream, "collector");
    if (origin.basis >= HS_VERSIONS[trial->policy->version].basis_count)
        origin.basis = HS_BASIS_INFERRED;
    hs_layout layout =
        trial->policy->layout ? trial->policy->layout(&trial->config, &origin) : (hs_layout){0};
    if (!hs_layout_check(&layout, error))
        return hs_fail_within(error, "%s", trial->policy->name);
    shared_view *shared = view_for(self, &layout);
    hs_view_size_shapes(&shared->view, &self->stream->catalog);
    if (!hs_view_update(&shared->view, &self->census, error))
        return false;
    hs_world *world = &self->worlds[index];
    *world = (hs_world){.census = &self->census,
                        .view = &shared->view,
                        .trial = trial,
                        .figures = self->stream->figures,
                        .origin = origin,
                        .result = &self->results[index]};
    if (!hs_trial_start(world, error)) {
        world->result->did_not_start = true;
        hs_assume(world, "%s.", error->message);
        return trial->may_not_start;
    }
    state_assumptions(world);
    hs_array_push(&self->running, (runner){world, shared});
    return true;
}

static hs_flow begin(void *context, hs_stream *stream, hs_error *error) {
    replay *self = context;
    if (stream->origin.deaths_at_checkpoints)
        hs_notes_add(&stream->assumptions, HS_CHECKPOINT_ASSUMPTION);
    for (size_t i = 0; i < self->trial_count; i++)
        if (!start_trial(self, i, error))
            return HS_FLOW_FAILED;
    return HS_FLOW_MORE;
}

// Waits for the round, and lets go of the trials that ended in it.
static bool finish_round(replay *self, hs_error *error) {
    hs_workers_finish_round(self->workers);
    size_t kept = 0;
    for (size_t i = 0; i < self->running.count; i++) {
        runner each = self->running.items[i];
        if (each.shared->is_broken || each.world->is_broken) {
            *error = each.shared->is_broken ? each.shared->error : each.world->error;
            return false;
        }
        if (each.world->has_ended)
            hs_trial_release(each.world);
        else
            self->running.items[kept++] = each;
    }
    self->running.count = kept;
    return true;
}

static hs_flow take(void *context, const hs_block *block, hs_error *error) {
    replay *self = context;
    if (!finish_round(self, error))
        return HS_FLOW_FAILED;
    if (!self->running.count)
        return HS_FLOW_ENOUGH;
    if (!hs_census_admit(&self->census, block, error))
        return HS_FLOW_FAILED;
    for (size_t i = 0; i < self->running.count; i++) {
        shared_view *shared = self->running.items[i].shared;
        hs_view_size_shapes(&shared->view, &self->stream->catalog);
        shared->is_behind = true;
    }
    hs_workers_start_round(self->workers, self->view_count + self->running.count);
    return HS_FLOW_MORE;
}

static bool end_trials(replay *self, hs_error *error) {
    if (!finish_round(self, error))
        return false;
    for (size_t i = 0; i < self->running.count; i++)
        hs_trial_end(self->running.items[i].world);
    return finish_round(self, error);
}

static void release(replay *self) {
    hs_workers_destroy(self->workers);
    for (size_t i = 0; i < self->trial_count; i++)
        hs_trial_release(&self->worlds[i]);
    for (size_t i = 0; i < self->view_count; i++)
        hs_view_free(&self->views[i].view);
    hs_census_free(&self->census);
    hs_array_free(&self->running);
    free(self->views);
    free(self->worlds);
}

bool hs_replay(hs_source source, hs_stream *stream, const hs_trial *trials, size_t trial_count,
               hs_replay_options options, hs_result *results, hs_error *error) {
    for (size_t i = 0; i < trial_count; i++)
        results[i] = (hs_result){0};
    replay self = {.trials = trials,
                   .results = results,
                   .trial_count = trial_count,
                   .stream = stream,
                   .views = hs_alloc(trial_count, sizeof *self.views),
                   .worlds = hs_alloc(trial_count, sizeof *self.worlds)};
    self.workers = hs_workers_create((unsigned)hs_min(options.jobs, trial_count), run_task, &self);
    bool ok = hs_read_placing_deaths(source, stream, options.placement, &self.census,
                                     (hs_sink){begin, take, &self}, error) &&
              end_trials(&self, error);
    release(&self);
    return ok;
}

hs_trial hs_trial_resized(const hs_trial *trial, uint64_t heap_bytes) {
    hs_trial resized = *trial;
    resized.config.heap_bytes = heap_bytes;
    resized.config.initial_heap_bytes = hs_min(trial->config.initial_heap_bytes, heap_bytes);
    resized.may_not_start = true;
    return resized;
}
