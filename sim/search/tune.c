// Heap sizes are the rungs of a ladder that starts at peak live. Each model first tries every few
// rungs as it was given. Then it changes one setting at a time, at a size that just misses the
// goals, and keeps the change that helps most. All models share each reading of the stream.
#include "sim/search/tune.h"

#include <math.h>
#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"
#include "sim/search/batches.h"

const char *const hs_binding_names[] = {"survival", "stalls", "pause", "share", "input-length"};

#define RUNG_RATIO 1.07
// A small live set under fast allocation needs far more than the usual top, of 20 times peak live.
enum { FAR_RUNG = 80, FEW_COLLECTIONS = 3 };
enum { COARSE_STRIDE = 4, TOP_RUNG = 44, SAFETY_RUNGS = 2, MOST_CHANGES = 3 };

// A change must promise more than the model's own noise.
#define WORTHWHILE 0.9
// Where full collections are just under 1% of the pauses, a few more would make the p99 leap. So
// the pause that counts is the one that only this share exceeds.
#define TAIL_SHARE 0.0025
// About the models' errors, as docs/accuracy.md has them.
static const hs_goals CALIBRATED_MARGINS = {1.4, 1.25}, UNCALIBRATED_MARGINS = {2, 2};

typedef struct {
    hs_config config;
    bool is_done;
    hs_result result;
} attempt;

typedef struct {
    const hs_trial *given;
    uint64_t peak_bytes;
    int safety_rungs;
    hs_config settings; // The best so far, at any size.
    bool is_settled;
    HS_ARRAY(attempt) attempts;
} tuner;

typedef struct {
    const hs_tune_request *request;
    hs_tuned *tuned;
    tuner *tuners;
    size_t count;
    hs_error *error;
} tuning_job;

static hs_trial trial_at(const tuner *self, const hs_config *settings, int rung) {
    const hs_policy *policy = self->given->policy;
    uint64_t bytes = (uint64_t)((double)self->peak_bytes * pow(RUNG_RATIO, rung));
    bytes =
        hs_round_up(hs_max(bytes, hs_max(policy->smallest_heap_bytes, 1)), policy->heap_step_bytes);
    hs_trial trial = {
        .policy = policy, .config = *settings, .calibration = self->given->calibration};
    trial.config.initial_heap_bytes = self->given->config.initial_heap_bytes;
    return hs_trial_resized(&trial, bytes);
}

static bool is_same(const hs_config *a, const hs_config *b) {
    bool is_alike = a->heap_bytes == b->heap_bytes && a->given == b->given;
    for (size_t i = 0; is_alike && i < HS_MAX_PARAMETERS; i++)
        is_alike = a->values[i] == b->values[i];
    return is_alike;
}

// Asks for that run if it is new, and gives NULL until it is done.
static const hs_result *result_at(tuner *self, const hs_config *settings, int rung) {
    hs_config config = trial_at(self, settings, rung).config;
    for (size_t i = 0; i < self->attempts.count; i++)
        if (is_same(&self->attempts.items[i].config, &config))
            return self->attempts.items[i].is_done ? &self->attempts.items[i].result : NULL;
    hs_array_push(&self->attempts, (attempt){.config = config});
    return NULL;
}

static bool run_attempts(const tuning_job *job, bool *has_run) {
    HS_ARRAY(hs_trial) trials = {0};
    HS_ARRAY(attempt *) open = {0};
    bool ok = true;
    for (tuner *each = job->tuners; each < job->tuners + job->count; each++)
        for (size_t i = 0; i < each->attempts.count; i++) {
            if (each->attempts.items[i].is_done)
                continue;
            hs_trial trial = {each->given->policy, each->attempts.items[i].config,
                              each->given->calibration, .verdict_only = true,
                              .may_not_start = true};
            const char *cautious = trial.policy->cautious_parameters;
            ok &= hs_config_suggest_all(&trial.config, cautious ? cautious : "", job->error);
            hs_array_push(&trials, trial);
            hs_array_push(&open, &each->attempts.items[i]);
        }
    hs_result *results = hs_alloc(open.count, sizeof *results);
    hs_stream stream = {0};
    ok = ok &&
         hs_replay_in_batches(job->request->source, &stream, trials.items, open.count,
                              (hs_replay_options){.jobs = job->request->jobs}, results, job->error);
    for (size_t i = 0; i < open.count; i++)
        *open.items[i] = (attempt){open.items[i]->config, true, results[i]};
    *has_run = open.count;
    job->tuned->replay_count += open.count;
    hs_stream_free(&stream);
    hs_array_free(&trials);
    hs_array_free(&open);
    free(results);
    return ok;
}

typedef struct {
    double shortfall; // At most 1 where the goals are met. NAN until the runs are done.
    hs_binding binding;
} grade;

// A trial with no calibration of its own may take that of the log which it replays.
static bool is_calibration_borrowed(const hs_stream *stream, const hs_trial *trial) {
    const char *logged = hs_stream_property(stream, HS_CHECKED_POLICY);
    if (trial->calibration.work_scale != 0 || !logged)
        return trial->calibration.is_borrowed;
    size_t length = strcspn(logged, ":");
    return strncmp(logged, trial->policy->name, length) != 0 || trial->policy->name[length];
}

// Where a recorder could not see all that was alive, collections may have that much more to do.
static hs_goals margins_for(const tuning_job *job, const tuner *self, const hs_result *result) {
    const hs_stream *stream = &job->tuned->peaks.stream;
    hs_goals margins = result->is_calibrated && !is_calibration_borrowed(stream, self->given)
                           ? CALIBRATED_MARGINS
                           : UNCALIBRATED_MARGINS;
    double unseen = stream->origin.basis == HS_BASIS_RECORDED
                        ? 1 + (double)stream->figures.peak_more_bytes / (double)self->peak_bytes
                        : 1;
    return (hs_goals){unseen * margins.pause_seconds, unseen * margins.gc_share};
}

static bool has_cost(const hs_policy *policy, hs_collection_kind kind) {
    return hs_cost_seconds(&policy->costs[kind], (hs_work){1, 1, 1, 1}) > 0;
}

// Part of a run may end before the old generation first fills. A collector that has no cycles then
// owes this share of a full collection, which a longer run would show.
static double owed_share(const hs_policy *policy, const hs_result *result) {
    return result->collections[HS_COLLECTION_FULL] || has_cost(policy, HS_COLLECTION_CYCLE)
               ? 0
               : result->old_filled_share;
}

static double owed_pause_seconds(const hs_policy *policy, const hs_result *result) {
    bool is_in_tail = owed_share(policy, result) > TAIL_SHARE * (double)result->pauses.count;
    return is_in_tail ? result->full_pause_seconds : 0;
}

static hs_goals expected_of(const hs_policy *policy, const hs_result *result) {
    double owed_seconds = owed_share(policy, result) * result->full_pause_seconds;
    double growth = owed_seconds > 0 ? 1 + owed_seconds / result->pauses.total_seconds : 1;
    return (hs_goals){fmax(result->pauses.p99_75_seconds, owed_pause_seconds(policy, result)),
                      growth * fmax(hs_result_gc_share(result), 0)};
}

static grade grade_run(const tuning_job *job, const tuner *self, const hs_result *result) {
    if (!result)
        return (grade){NAN, HS_BINDS_SURVIVAL};
    if (hs_result_has_failed(result) || hs_result_is_thrashing(result) ||
        hs_result_empties_soft_cache(result))
        return (grade){INFINITY, HS_BINDS_SURVIVAL};
    if (self->given->policy->cautious_parameters && !hs_result_keeps_up(result))
        return (grade){INFINITY, HS_BINDS_STALLS};
    hs_basis basis = job->tuned->peaks.stream.origin.basis;
    if (result->pauses.count < FEW_COLLECTIONS &&
        (basis == HS_BASIS_SAMPLED || basis == HS_BASIS_INFERRED))
        return (grade){INFINITY, HS_BINDS_LENGTH};
    hs_goals goals = job->request->goals, margins = margins_for(job, self, result);
    hs_goals expected = expected_of(self->given->policy, result);
    // A few pauses average out less than many.
    double scatter = 1 + 1 / sqrt((double)result->pauses.count + 1);
    double pause = scatter * margins.pause_seconds * expected.pause_seconds / goals.pause_seconds;
    double share = scatter * margins.gc_share * expected.gc_share / goals.gc_share;
    return (grade){fmax(pause, share), pause > share ? HS_BINDS_PAUSE : HS_BINDS_SHARE};
}

// One size may be lucky, as when a full collection just fails to come before the input ends. So
// the next size up has to do as well, and a smaller one has to survive.
static grade grade_rung(const tuning_job *job, tuner *self, int rung) {
    grade own = grade_run(job, self, result_at(self, &self->settings, rung));
    if (!(own.shortfall <= 1))
        return own;
    grade above = grade_run(job, self, result_at(self, &self->settings, rung + 1));
    const hs_result *below = result_at(self, &self->settings, rung - self->safety_rungs);
    if (!below || isnan(above.shortfall))
        return (grade){NAN, own.binding};
    if (hs_result_has_failed(below))
        return (grade){INFINITY, HS_BINDS_SURVIVAL};
    return above.shortfall > 1 ? above : own;
}

typedef struct {
    int rung;
    grade graded;
} choice;

// A reading of the stream costs as much as several runs. So one that has to be made also takes the
// rungs that may be wanted next.
static choice await_rungs(tuner *self, int rung, int stride, hs_binding binding) {
    for (int ahead = 1; ahead < COARSE_STRIDE; ahead++)
        if (rung + ahead * stride >= 0 && rung + ahead * stride <= FAR_RUNG)
            result_at(self, &self->settings, rung + ahead * stride);
    return (choice){rung, {NAN, binding}};
}

// The lowest rung that meets the goals, or else the nearest miss. Its shortfall is NAN while there
// are runs to do.
static choice choose_rung(const tuning_job *job, tuner *self) {
    choice best = {TOP_RUNG, {INFINITY, HS_BINDS_SURVIVAL}};
    for (int rung = COARSE_STRIDE; rung <= FAR_RUNG && !(best.graded.shortfall <= 1);
         rung += COARSE_STRIDE) {
        grade graded = grade_rung(job, self, rung);
        if (isnan(graded.shortfall))
            return await_rungs(self, rung, COARSE_STRIDE, graded.binding);
        if (graded.shortfall < WORTHWHILE * best.graded.shortfall || graded.shortfall <= 1 ||
            isinf(best.graded.shortfall))
            best = (choice){rung, graded};
        if (rung >= TOP_RUNG && graded.binding == HS_BINDS_PAUSE)
            break;
    }
    while (best.graded.shortfall <= 1 && best.rung > self->safety_rungs) {
        grade lower = grade_rung(job, self, best.rung - 1);
        if (isnan(lower.shortfall))
            return await_rungs(self, best.rung - 1, -1, lower.binding);
        best.graded.binding = lower.binding;
        if (lower.shortfall > 1)
            return best;
        best = (choice){best.rung - 1, lower};
    }
    if (best.graded.shortfall <= 1)
        best.graded.binding = HS_BINDS_SURVIVAL;
    return best;
}

static bool settle(const tuning_job *job) {
    for (bool has_run = true; has_run;) {
        for (size_t i = 0; i < job->count; i++)
            choose_rung(job, &job->tuners[i]);
        if (!run_attempts(job, &has_run))
            return false;
    }
    return true;
}

// Asks for the variants' runs, and takes the best of those that are done.
static bool find_change(const tuning_job *job, tuner *self, hs_config *changed) {
    choice now = choose_rung(job, self);
    int rung = now.rung;
    if (now.graded.shortfall <= 1)
        rung -= now.graded.binding == HS_BINDS_SURVIVAL ? self->safety_rungs + 1 : 1;
    if (self->is_settled || rung < 0)
        return false;
    hs_trial trial = trial_at(self, &self->settings, rung);
    hs_configs variants = {0};
    job->request->vary(&trial, &self->given->config, &job->tuned->peaks.stream.origin,
                       job->request->goals, &variants);
    double bar =
        WORTHWHILE * grade_run(job, self, result_at(self, &self->settings, rung)).shortfall;
    bool is_found = false;
    for (size_t i = 0; i < variants.count; i++) {
        double shortfall =
            grade_run(job, self, result_at(self, &variants.items[i], rung)).shortfall;
        if (shortfall < bar) {
            bar = shortfall;
            *changed = variants.items[i];
            is_found = true;
        }
    }
    hs_array_free(&variants);
    return is_found;
}

static bool is_better(choice now, choice before) {
    if (before.graded.shortfall <= 1)
        return now.graded.shortfall <= 1 && now.rung < before.rung;
    return now.graded.shortfall <= 1 || now.graded.shortfall < WORTHWHILE * before.graded.shortfall;
}

static bool change_one_setting(const tuning_job *job) {
    struct {
        hs_config settings;
        choice chosen;
    } *before = hs_alloc(job->count, sizeof *before);
    bool has_run;
    for (size_t i = 0; i < job->count; i++)
        find_change(job, &job->tuners[i], &before[i].settings);
    bool ok = run_attempts(job, &has_run);
    for (size_t i = 0; ok && i < job->count; i++) {
        tuner *each = &job->tuners[i];
        hs_config changed = before[i].settings = each->settings;
        before[i].chosen = choose_rung(job, each);
        find_change(job, each, &changed);
        each->settings = changed;
    }
    ok = ok && settle(job);
    for (size_t i = 0; ok && i < job->count; i++) {
        tuner *each = &job->tuners[i];
        each->is_settled = !is_better(choose_rung(job, each), before[i].chosen);
        if (each->is_settled)
            each->settings = before[i].settings;
    }
    free(before);
    return ok;
}

static bool has_costs(const hs_policy *policy) {
    for (hs_collection_kind kind = 0; kind < HS_COLLECTION_KIND_COUNT; kind++)
        if (has_cost(policy, kind))
            return true;
    return false;
}

static bool check_input(const hs_answer *peaks, hs_goals goals, hs_error *error) {
    for (size_t i = 0; i < peaks->count; i++)
        if (!has_costs(peaks->models[i].trial.policy))
            return hs_fail(error, "%s has no pauses, and so nothing to tune: leave it out",
                           peaks->models[i].label);
    const hs_result *whole = &peaks->results[0];
    if (peaks->stream.origin.basis == HS_BASIS_SNAPSHOT)
        return hs_fail(error,
                       "one moment of a heap shows no collections to tune: give a recording, "
                       "a GC log or a JFR file");
    if (!whole->end.allocations)
        return hs_fail(error, "the input allocates nothing, so there is nothing to tune on");
    if (whole->forecast.trend == HS_TREND_LEAK)
        return hs_fail(error,
                       "the live set leaks, by %s a minute, so no heap size will do for long. Find "
                       "the leak first: 'heapsim holders' names it in a heap dump",
                       hs_size_label((uint64_t)(60 * whole->forecast.bytes_per_second)).text);
    if (peaks->stream.figures.is_lower_bound)
        return hs_fail(error, "this run never showed how much memory it needs, so there is nothing "
                              "to tune on: capture one in a heap that is large enough");
    if (isfinite(goals.gc_share) && !(whole->end.seconds > 0) &&
        peaks->models[0].trial.calibration.program_seconds_per_byte == 0)
        return hs_fail(error, "the input has no clock, so the share of time in GC is unknown: give "
                              "--calibrate LOG, or only --max-pause");
    return true;
}

static tuner tuner_for(const hs_answer *peaks, size_t index) {
    const hs_figures *figures = &peaks->stream.figures;
    const hs_result *whole = &peaks->results[index];
    uint64_t peak_bytes = hs_max(whole->peak_live_bytes + hs_result_soft_cache_bytes(whole), 1);
    double doubt = (double)figures->peak_more_bytes / (double)peak_bytes +
                   (double)figures->peak_error_ppm / 1e6;
    return (tuner){.given = &peaks->models[index].trial,
                   .peak_bytes = peak_bytes,
                   .safety_rungs =
                       SAFETY_RUNGS + (int)fmin(log1p(doubt) / log(RUNG_RATIO), TOP_RUNG / 2.0),
                   .settings = peaks->models[index].trial.config};
}

static void conclude(const tuning_job *job, size_t index) {
    tuner *self = &job->tuners[index];
    hs_tuned *tuned = job->tuned;
    for (int rung = COARSE_STRIDE; rung <= TOP_RUNG; rung += COARSE_STRIDE) {
        hs_model model = {trial_at(self, &self->given->config, rung),
                          tuned->peaks.models[index].label};
        hs_array_push(&tuned->tried,
                      hs_summarise_run(&model, result_at(self, &self->given->config, rung)));
    }
    choice chosen = choose_rung(job, self);
    const hs_result *result = result_at(self, &self->settings, chosen.rung);
    tuned->tunings[index] = (hs_tuning){trial_at(self, &self->settings, chosen.rung),
                                        hs_result_copy(result),
                                        chosen.graded.shortfall <= 1,
                                        chosen.graded.shortfall,
                                        chosen.graded.binding,
                                        owed_pause_seconds(self->given->policy, result)};
    if (chosen.graded.shortfall <= 1 && result->pauses.count < FEW_COLLECTIONS)
        hs_notes_add(&tuned->peaks.stream.warnings,
                     "%s hardly collects in %s before the input ends, so a longer run may miss the "
                     "goals there.",
                     tuned->peaks.models[index].label,
                     hs_size_label(tuned->tunings[index].trial.config.heap_bytes).text);
    if (index == 0)
        tuned->margins = margins_for(job, self, result);
    hs_answer_qualify(&tuned->peaks, result, &tuned->peaks.results[index]);
}

bool hs_tune(const hs_tune_request *request, const hs_model *models, size_t count, hs_tuned *tuned,
             hs_error *error) {
    *tuned = (hs_tuned){.tunings = hs_alloc(count, sizeof *tuned->tunings)};
    if (!hs_answer_peaks(request->source, models, count, &tuned->peaks, error) ||
        !check_input(&tuned->peaks, request->goals, error))
        return false;
    tuning_job job = {request, tuned, hs_alloc(count, sizeof(tuner)), count, error};
    for (size_t i = 0; i < count; i++) {
        job.tuners[i] = tuner_for(&tuned->peaks, i);
        for (int rung = COARSE_STRIDE; rung <= TOP_RUNG; rung += COARSE_STRIDE)
            result_at(&job.tuners[i], &models[i].trial.config, rung);
    }
    bool ok = settle(&job);
    for (unsigned change = 0; ok && change < MOST_CHANGES; change++)
        ok = change_one_setting(&job);
    for (size_t i = 0; i < count; i++) {
        if (ok)
            conclude(&job, i);
        for (size_t n = 0; n < job.tuners[i].attempts.count; n++)
            hs_result_free(&job.tuners[i].attempts.items[n].result);
        hs_array_free(&job.tuners[i].attempts);
    }
    free(job.tuners);
    return ok;
}

void hs_tuned_free(hs_tuned *tuned) {
    for (size_t i = 0; i < tuned->peaks.count; i++)
        hs_result_free(&tuned->tunings[i].result);
    free(tuned->tunings);
    hs_array_free(&tuned->tried);
    hs_answer_free(&tuned->peaks);
}

bool hs_tuning_is_better(const hs_tuning *tuning, const hs_tuning *other) {
    uint64_t heap_bytes = tuning->trial.config.heap_bytes,
             other_bytes = other->trial.config.heap_bytes;
    if (tuning->meets_goals && other->meets_goals && heap_bytes != other_bytes)
        return heap_bytes < other_bytes;
    return tuning->shortfall < other->shortfall;
}
