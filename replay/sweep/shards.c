#include "replay/sweep/shards.h"

#include <inttypes.h>
#include <math.h>

#include "policies/registry.h"
#include "replay/cli/console.h"

static bool record_is_oom(const json_t *record) {
    return strcmp(json_text_at(record, "outcome"), "oom") == 0;
}

static bool is_result(const json_t *result, uint64_t point_count) {
    const char *amount = record_is_oom(result) ? "oom.allocated_bytes" : "allocated_bytes";
    return json_count_at(result, "point") < point_count && *json_text_at(result, "label") &&
           json_count_at(result, "heap_bytes") != HS_UNKNOWN &&
           json_count_at(result, amount) != HS_UNKNOWN && json_real_at(result, "gc.effort") >= 0;
}

static bool is_shard(const json_t *document) {
    uint64_t point_count = json_count_at(document, "shard.points");
    const json_t *results = json_find(document, "results");
    bool is_valid = point_count <= MAX_SWEEP_POINTS && json_array_size(results) &&
                    json_count_at(document, "shard.count") - 1 < point_count &&
                    json_is_array(json_find(document, "warnings")) &&
                    json_is_array(json_find(document, "assumptions"));
    for (size_t i = 0; is_valid && i < json_array_size(results); i++)
        is_valid = is_result(json_array_get(results, i), point_count);
    return is_valid;
}

static json_t *load(const char *path, hs_error *error) {
    json_error_t problem;
    json_t *document =
        strcmp(path, "-") == 0 ? json_loadf(stdin, 0, &problem) : json_load_file(path, 0, &problem);
    if (!document && problem.line > 0)
        hs_fail(error, "%s:%d: this is not JSON: %s", path, problem.line, problem.text);
    else if (!document)
        hs_fail(error, "%s", problem.text);
    else if (is_shard(document))
        return document;
    else
        hs_fail(error, "%s is not the output of 'heapsim sweep --shard I/N --json'", path);
    json_decref(document);
    return NULL;
}

static bool add_shard(json_t *merged, json_t *points, const json_t *part, hs_error *error) {
    static const char *const shared_keys[] = {"shard.count", "shard.points", "shard.sweep",
                                              "format"};
    for (size_t i = 0; i < HS_LENGTH(shared_keys); i++)
        if (!json_equal(json_find(merged, shared_keys[i]), json_find(part, shared_keys[i])))
            return hs_fail(error,
                           "it is of another sweep: policies, sizes or the shard count differ");
    if (strcmp(json_text_at(merged, "input"), json_text_at(part, "input")) != 0)
        json_add_note(json_find(merged, "warnings"),
                      "The shards name different inputs, %s and %s, which are taken to be copies.",
                      json_text_at(merged, "input"), json_text_at(part, "input"));
    const json_t *results = json_find(part, "results");
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i);
        size_t point = json_count_at(result, "point");
        if (!json_is_null(json_array_get(points, point)))
            return hs_fail(error, "shard %s is given twice", count_at(part, "shard.index").text);
        json_array_set(points, point, result);
    }
    json_add_notes(merged, part, "warnings");
    json_add_notes(merged, part, "assumptions");
    return true;
}

// Every run that survives has seen the whole input.
static bool are_of_one_input(const json_t *points) {
    const json_t *allocations = NULL;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *result = json_array_get(points, i);
        if (record_is_oom(result))
            continue;
        if (allocations && !json_equal(allocations, json_find(result, "allocations")))
            return false;
        allocations = json_find(result, "allocations");
    }
    return true;
}

static hs_run_summary summary_of(const json_t *record) {
    bool is_jvm = !strcmp(json_text_at(record, "runtime"), hs_runtime_names[HS_RUNTIME_HOTSPOT]);
    bool is_oom = record_is_oom(record);
    const hs_policy *policy = hs_policy_named(json_text_at(record, "policy"));
    bool stalls = policy && policy->cautious_parameters;
    return (hs_run_summary){
        .label = json_text_at(record, "label"),
        .runtime = is_jvm ? HS_RUNTIME_HOTSPOT : HS_RUNTIME_UNKNOWN,
        .heap_bytes = json_count_at(record, "heap_bytes"),
        .peak_live_bytes = json_count_at(record, "peak_live_bytes"),
        .young_collections = json_count_at(record, "collections.young"),
        .full_collections = json_count_at(record, "collections.full"),
        .cycles = stalls ? json_count_at(record, "collections.cycle_pauses") : 0,
        .gc_share = json_real_at(record, "pauses.share"),
        .p99_seconds = json_real_at(record, "pauses.p99_seconds"),
        .effort = json_real_at(record, "gc.effort"),
        .is_calibrated = json_is_true(json_find(record, "pauses.calibrated")),
        .is_thrashing = json_is_true(json_find(record, "gc.thrashing")),
        .empties_soft_cache = json_is_true(json_find(record, "gc.empties_soft_cache")),
        .did_not_start = is_oom && json_count_at(record, "oom.request_bytes") == HS_UNKNOWN,
        .oom_cause = is_oom ? json_text_at(record, "oom.cause") : NULL,
        .oom_allocated_bytes = json_count_at(record, "oom.allocated_bytes"),
        .oom_seconds = json_real_at(record, "forecast.oom_seconds"),
    };
}

sweep shards_merge(char *const *paths, size_t count) {
    json_t *merged = NULL, *points = json_array();
    hs_error error;
    for (size_t i = 0; i < count; i++) {
        json_t *part = load(paths[i], &error);
        if (!part)
            exit_failure(&error);
        merged = merged ? merged : json_incref(part);
        while (json_array_size(points) < json_count_at(merged, "shard.points"))
            json_array_append_new(points, json_null());
        if (!add_shard(merged, points, part, &error)) {
            hs_fail_within(&error, "%s", paths[i]);
            exit_failure(&error);
        }
        json_decref(part);
    }
    uint64_t shard_count = json_count_at(merged, "shard.count");
    for (size_t point = 0; point < json_array_size(points); point++)
        if (json_is_null(json_array_get(points, point))) {
            hs_fail(&error, "shard %" PRIu64 "/%" PRIu64 " is missing", point % shard_count + 1,
                    shard_count);
            exit_failure(&error);
        }
    if (!are_of_one_input(points)) {
        hs_fail(&error, "the shards are of different inputs: their counts of allocations differ");
        exit_failure(&error);
    }
    json_object_set_new(merged, "results", points);
    json_object_set_new(merged, "shard", json_null());
    sweep whole = {.is_whole = true,
                   .beside_heap_bytes =
                       (uint64_t)fmin(fmax(json_real_at(merged, "beside_heap_bytes"), 0), 0x1p50),
                   .document = merged};
    for (size_t point = 0; point < json_array_size(points); point++)
        hs_array_push(&whole.runs, summary_of(json_array_get(points, point)));
    return whole;
}
