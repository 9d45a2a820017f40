#include "sim/gclog/source.h"

#include <math.h>
#include <strings.h>

#include "sim/analysis/run_totals.h"
#include "sim/base/arithmetic.h"
#include "sim/base/units.h"
#include "sim/gclog/cohorts.h"
#include "sim/gclog/outlook.h"

bool hs_log_placement_named(const char *lifetimes, hs_placement *placement, hs_error *error) {
    static const char *const NAMES[] = {[HS_PLACE_LIKELY] = "likely",
                                        [HS_PLACE_EARLIEST] = "shortest",
                                        [HS_PLACE_LATEST] = "longest"};
    for (*placement = 0; *placement < HS_LENGTH(NAMES); ++*placement)
        if (strcasecmp(lifetimes ? lifetimes : NAMES[HS_PLACE_LIKELY], NAMES[*placement]) == 0)
            return true;
    return hs_fail(error, "for a GC log, --lifetimes is shortest, likely or longest, not '%s'",
                   lifetimes);
}

// The stream must fail where the run did, also if the log does not name the error.
static bool write_stream(void *context, hs_stream *stream, hs_sink sink, hs_error *error) {
    const hs_logged_run *run = context;
    hs_gclog log = run->log;
    const hs_log_entry *last = hs_silent_failure(run->rules, &log, false);
    hs_log_failure failure = {0};
    if (last) {
        failure.request_bytes = last->request_bytes;
        failure.entries_before = last->collection.index + 1;
        log.failures.items = &failure;
        log.failures.count = 1;
    }
    stream->format = log.format;
    hs_stream_add_knowledge(stream, &run->known);
    return hs_gclog_write_stream(&log, &run->live, run->placement, stream, sink, error);
}

// Android's logs give the limit only near it. Far from it, any limit gives the same collections.
static void set_logged_sizes(const hs_logged_run *run, hs_trial *trial) {
    const hs_gclog *log = &run->log;
    uint64_t heap_bytes = run->rules->ceiling(log, 0).limit_bytes;
    if (!heap_bytes)
        heap_bytes = hs_max(2 * hs_gclog_capacities(log).heap_bytes, 32 * HS_MIB);
    heap_bytes = hs_round_up(heap_bytes, hs_max(trial->policy->heap_step_bytes, 1));
    uint64_t initial_bytes = log->setup.initial_bytes;
    uint64_t first_bytes = run->live.points.items[0].entry->collection.heap.capacity_bytes;
    if (!initial_bytes && log->setup.runtime == HS_RUNTIME_HOTSPOT &&
        first_bytes < heap_bytes / 4 * 3)
        initial_bytes = first_bytes;
    trial->config.heap_bytes = heap_bytes;
    trial->config.initial_heap_bytes = hs_min(initial_bytes, heap_bytes);
}

// False if no policy models the logged collector.
static bool set_logged_model(const hs_logged_run *run, hs_trial *trial) {
    hs_text parameters = {0};
    hs_error ignored;
    trial->policy = run->rules->model ? run->rules->model(&run->log, &parameters) : NULL;
    bool is_ready = trial->policy &&
                    hs_config_start(&trial->config, trial->policy->parameters, &ignored) &&
                    hs_config_suggest_all(&trial->config, hs_text_string(&parameters), &ignored);
    hs_array_free(&parameters);
    return is_ready;
}

static void add_totals(hs_text *text, const hs_run_totals *totals, bool has_cycles_only) {
    if (has_cycles_only)
        hs_text_printf(text, "%s timed collections", hs_count_label(totals->timed).text);
    else
        hs_text_printf(text, "%s young and %s full collections", hs_count_label(totals->young).text,
                       hs_count_label(totals->full).text);
    if (totals->peak_after_bytes)
        hs_text_printf(text, " that leave at most %s",
                       hs_size_label(totals->peak_after_bytes).text);
    if (totals->has_failed)
        hs_text_printf(text, ", and runs out of memory");
}

static void state_check(hs_stream *known, const hs_trial *trial) {
    const hs_run_totals *replayed = &known->figures.replayed, *logged = &known->figures.logged;
    hs_text label = {0};
    hs_text_printf(&label, "%s", trial->policy->name);
    hs_config_describe(&trial->config, &label);
    hs_stream_set_property(known, HS_CHECKED_POLICY, label.items);
    known->figures.checked_heap_bytes = trial->config.heap_bytes;
    known->figures.checked_initial_bytes = trial->config.initial_heap_bytes;
    hs_text sentence = {0};
    hs_text_printf(&sentence, "Check against the log: at its settings (%s, %s) the stream gives ",
                   label.items, hs_size_label(trial->config.heap_bytes).text);
    bool has_cycles_only = !logged->young && !logged->full;
    add_totals(&sentence, replayed, has_cycles_only);
    hs_text_printf(&sentence, ". The log has ");
    add_totals(&sentence, logged, has_cycles_only);
    hs_notes_add(&known->assumptions, "%s.", sentence.items);
    hs_array_free(&sentence);
    hs_array_free(&label);
}

// A log may start anywhere in a run, so the program's pace is taken after its first collection.
static void add_up_log(const hs_logged_run *run, hs_run_totals *totals) {
    const hs_gclog *log = &run->log;
    const hs_log_entry *first = &log->entries.items[log->last_run],
                       *last = hs_array_last(&log->entries);
    if (run->known.figures.opens_mid_run) {
        // A replay has no pause for the opening to set against this one.
        for (; first <= run->live.points.items[0].entry; first++) {
            hs_collection untimed = first->collection;
            untimed.pause_seconds = NAN;
            hs_run_totals_add(totals, &untimed, first->count);
        }
    }
    hs_run_totals earliest = {0};
    hs_run_totals_add(&earliest, &first->collection, first->count);
    for (const hs_log_entry *entry = first; entry <= last; entry++)
        hs_run_totals_add(totals, &entry->collection, entry->count);
    uint64_t later_bytes = totals->allocated_bytes - earliest.allocated_bytes;
    double later_seconds = hs_entry_end_seconds(last) - hs_entry_end_seconds(first) -
                           (double)(totals->pause_nanoseconds - earliest.pause_nanoseconds) / 1e9;
    if (first > log->entries.items)
        totals->allocated_bytes -= first[-1].collection.allocated_bytes;
    if (later_bytes && later_seconds > 0)
        totals->program_nanoseconds = (uint64_t)fmin(
            1e9 * later_seconds * (double)totals->allocated_bytes / (double)later_bytes, 0x1p63);
    if (log->omits_collections || log->is_relative)
        totals->timed = 0;
}

// Replays the stream at the log's own settings.
static bool check_against_log(hs_logged_run *run, hs_error *error) {
    hs_figures *figures = &run->known.figures;
    add_up_log(run, &figures->logged);
    hs_stream_set_property(&run->known, HS_CHECKED_POLICY, "no policy");
    hs_trial trial = {.verdict_only = true,
                      .may_not_start = true,
                      .forces_gc = true,
                      .listener = hs_run_totals_listener(&figures->replayed)};
    if (!set_logged_model(run, &trial)) {
        hs_notes_add(&run->known.assumptions, "Check against the log: none, because it names no "
                                              "collector that heapsim models.");
        return true;
    }
    set_logged_sizes(run, &trial);
    figures->checked_gc_threads = hs_config_is_given(&trial.config, "gc-threads")
                                      ? hs_config_integer(&trial.config, "gc-threads")
                                      : run->log.setup.gc_threads;
    trial.calibration = hs_calibration_start(figures->checked_gc_threads);
    hs_stream stream = {0};
    hs_result result;
    bool ok = hs_replay((hs_source){write_stream, run}, &stream, &trial, 1, (hs_replay_options){0},
                        &result, error);
    figures->replayed.has_failed = result.refusals != 0;
    if (result.did_not_start)
        hs_notes_add(&run->known.assumptions, "Check against the log: none. %s",
                     *hs_array_last(&result.assumptions));
    else if (ok)
        state_check(&run->known, &trial);
    hs_result_free(&result);
    hs_stream_free(&stream);
    return ok;
}

static void state_doubt(hs_logged_run *run) {
    uint64_t low_bytes = hs_gclog_stream_peak(&run->log, &run->live, HS_PLACE_EARLIEST);
    uint64_t likely_bytes = hs_gclog_stream_peak(&run->log, &run->live, HS_PLACE_LIKELY);
    uint64_t high_bytes = hs_gclog_stream_peak(&run->log, &run->live, HS_PLACE_LATEST);
    if (!run->lifetimes) {
        run->known.figures.peak_less_bytes = likely_bytes - low_bytes;
        run->known.figures.peak_more_bytes = high_bytes - likely_bytes;
    }
    if (run->live.is_overstated)
        hs_notes_add(
            &run->known.warnings,
            "The log gives the heap in use after each concurrent cycle, which can be several "
            "times the live set, so sizes may be too high. ZGC logs its live set with -Xlog:gc*.");
    if (!run->live.is_peak_known || high_bytes > low_bytes + low_bytes / 5)
        hs_notes_add(&run->known.assumptions, "To narrow the range: %s",
                     run->rules->how_to_measure);
}

static bool analyse(hs_logged_run *run, hs_error *error) {
    const hs_gclog *log = &run->log;
    if (!hs_gclog_is_replayable(log, error))
        return hs_fail_within(error, "%s", run->name);
    if (!hs_log_placement_named(run->lifetimes, &run->placement, error))
        return false;
    run->live = hs_live_set_of(log);
    hs_notes_add_all(&run->known.warnings, &log->warnings);
    hs_gclog_state_assumptions(log, &run->live, &run->known.assumptions);
    state_doubt(run);
    run->known.figures.opens_mid_run = run->live.points.count > 1 && hs_gclog_opens_mid_run(log);
    run->known.figures.footprint_bytes = log->footprint_bytes;
    if (log->footprint_bytes)
        hs_notes_add(
            &run->known.assumptions,
            "The real heap reached a footprint of %s, with holes that the stream lacks. No "
            "minimum heap for that runtime is put lower, though a replay may survive there.",
            hs_size_label(log->footprint_bytes).text);
    hs_log_outlook outlook = hs_log_outlook_of(log, &run->live, run->rules, 0);
    hs_forecast_store(&outlook.forecast, &run->known.figures);
    if (outlook.forecast.is_aged && outlook.forecast.trend == HS_TREND_UNPROVEN)
        hs_notes_add(&run->known.warnings,
                     "The heap after GC was still growing when the log ended, and no recent "
                     "collection of the old generation has "
                     "tested whether that is a leak. A heap that survives this long may not "
                     "survive longer. %s",
                     run->rules->how_to_measure);
    run->known.figures.logged.has_failed = log->failures.count || outlook.has_failed;
    if (run->known.figures.logged.has_failed)
        hs_stream_set_lower_bound(&run->known, "The logged run ran out of memory");
    else if (outlook.is_full)
        hs_stream_set_lower_bound(&run->known, "The logged run ends with a full heap");
    return check_against_log(run, error);
}

static bool read_run(void *context, hs_stream *stream, hs_sink sink, hs_error *error) {
    hs_logged_run *run = context;
    return (run->live.points.count || analyse(run, error)) &&
           write_stream(run, stream, sink, error);
}

hs_source hs_logged_run_source(hs_logged_run *run) {
    return (hs_source){read_run, run};
}

void hs_logged_run_free(hs_logged_run *run) {
    hs_gclog_free(&run->log);
    hs_live_set_free(&run->live);
    hs_stream_free(&run->known);
}
