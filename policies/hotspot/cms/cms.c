// The concurrent mark-sweep collector as a policy. See docs/hotspot.md.
#include <inttypes.h>

#include "policies/hotspot/cms/heap.h"
#include "policies/hotspot/flags/flag.h"
#include "policies/hotspot/shared/generations.h"
#include "policies/registry.h"
#include "sim/base/memory.h"

enum { JDK = 8, LAST_JDK = 13, DEFAULT_MAX_TENURING = 6 };

#define YOUNG_BYTES_PER_WORKER UINT64_C(87241520) // CMSYoungGenPerWorker

// Whatever JDK made the input, the objects are laid out as by one that has this collector.
static hs_config with_jdk(const hs_config *config) {
    hs_config copy = *config;
    hs_error unused;
    hs_config_suggest_all(&copy, "jdk=8", &unused);
    return copy;
}

static hs_layout layout(const hs_config *config, const hs_origin *origin) {
    hs_config own = with_jdk(config);
    return hs_jvm_usual_layout(&own, origin);
}

static bool read_settings(hs_cms *heap, const hs_config *config, hs_error *error) {
    hs_jvm_settings *settings = &heap->settings;
    hs_config own = with_jdk(config);
    if (!hs_jvm_settings_read(settings, &own, hs_world_origin(heap->world), error) ||
        !hs_old_sizer_read(&heap->sizer, config, error))
        return false;
    if (settings->jdk > LAST_JDK)
        return hs_fail(error, "JDK %u has no CMS: the last one with it is JDK %d", settings->jdk,
                       LAST_JDK);
    if (!hs_config_is_given(config, "max-tenuring"))
        settings->max_tenuring = DEFAULT_MAX_TENURING;

    // The VM sizes young from -Xmx rounded down, and the heap from -Xmx rounded up.
    uint64_t young_cap_bytes = hs_min(hs_round_down(config->heap_bytes, HS_JVM_HEAP_STEP_BYTES) /
                                          (settings->new_ratio + 1),
                                      YOUNG_BYTES_PER_WORKER * settings->gc_threads);
    heap->geometry = hs_geometry_of(settings, HS_SERIAL_GRAIN_BYTES,
                                    settings->is_new_ratio_given ? UINT64_MAX : young_cap_bytes);
    return hs_geometry_hold_startup(&heap->geometry, settings, error);
}

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    hs_cms *heap = hs_alloc(1, sizeof *heap);
    heap->world = world;
    if (!read_settings(heap, config, error)) {
        free(heap);
        return NULL;
    }
    hs_jvm_note_release(world, heap->settings.jdk);
    hs_geometry *geometry = &heap->geometry;
    heap->is_snapshot = hs_world_origin(world)->basis == HS_BASIS_SNAPSHOT;
    if (heap->is_snapshot) { // No collection will come to grow them.
        geometry->young.initial_bytes = geometry->young.largest_bytes;
        geometry->old.initial_bytes = geometry->old.largest_bytes;
    }
    hs_young_start(&heap->young, config, &heap->settings, geometry);
    heap->old.capacity_bytes = geometry->old.initial_bytes;
    heap->old.largest_bytes = geometry->old.largest_bytes;
    heap->old.base_bytes = heap->settings.startup_bytes;
    hs_cms_old_start(&heap->old, heap->settings.gc_threads);
    heap->promoted.weight_percent = HS_CMS_AVERAGE_WEIGHT;
    hs_cms_cycle_start(&heap->cycle, config);
    heap->journal = (hs_journal){
        .world = world,
        .young = &heap->young,
        .names = {.young = "ParNew", .old = "CMS", .are_generations_timed = true},
        .jdk = JDK,
    };
    return heap;
}

static void destroy(void *state) {
    hs_cms *heap = state;
    hs_young_free(&heap->young);
    hs_cms_old_free(&heap->old);
    free(heap);
}

static void measure(const void *state, hs_usage *usage) {
    const hs_cms *heap = state;
    const hs_geometry *geometry = &heap->geometry;
    uint64_t eden_limit_bytes = hs_max(hs_eden_bytes(geometry, geometry->young.largest_bytes),
                                       heap->young.eden.capacity_bytes);
    hs_young_measure(&heap->young, geometry->young.largest_bytes, eden_limit_bytes, usage);
    usage->spaces[HS_OLD] = hs_cms_old_usage(&heap->old);
    usage->used_bytes += hs_cms_old_used_bytes(&heap->old);
    usage->committed_bytes += heap->old.capacity_bytes;
    usage->usable_bytes = heap->old.largest_bytes - usage->spaces[HS_OLD].waste_bytes +
                          eden_limit_bytes + heap->young.from.capacity_bytes;
}

static void walk(const void *state, hs_extent_visitor visitor) {
    const hs_cms *heap = state;
    hs_young_walk(&heap->young, heap->world, visitor);
    hs_cms_old_walk(&heap->old, heap->world, HS_OLD, visitor);
}

static bool check(const void *state, hs_error *error) {
    const hs_cms *heap = state;
    return hs_cms_old_check(&heap->old, heap->world, error);
}

// A refusal follows a compaction, so old's holes are never its cause.
static void explain(const void *state, const hs_request *request, hs_obstacle *obstacle) {
    const hs_cms *heap = state;
    uint64_t free_bytes = hs_cms_old_usage(&heap->old).largest_free_bytes;
    hs_explain_generation_split(&heap->young, heap->old.largest_bytes, free_bytes, request->bytes,
                                obstacle);
}

static void log_collection(const void *state, const hs_collection *collection, hs_text *log) {
    const hs_cms *heap = state;
    if (collection->kind != HS_COLLECTION_CYCLE) {
        hs_journal_log(&heap->journal, collection, log);
        return;
    }
    bool is_remark = collection->cause == hs_cms_final_remark;
    double seconds = hs_log_seconds(collection);
    hs_text_printf(log,
                   "%.3f: [GC (%s) [1 CMS-%s: %" PRIu64 "K(%" PRIu64 "K)] %" PRIu64 "K(%" PRIu64
                   "K), %.7f secs]",
                   seconds, collection->cause, is_remark ? "remark" : "initial-mark",
                   collection->old.after_bytes / HS_KIB, collection->old.capacity_bytes / HS_KIB,
                   collection->heap.after_bytes / HS_KIB, collection->heap.capacity_bytes / HS_KIB,
                   collection->pause_seconds);
    hs_log_times(collection->pause_seconds, log);
    hs_text_printf(log, "%.3f: [CMS-concurrent-%s-start]\n", seconds + collection->pause_seconds,
                   is_remark ? "sweep" : "mark");
}

// clang-format off
static const hs_parameter PARAMETERS[] = {
    HS_JVM_PARAMETERS,
    HS_FREE_RATIO_PARAMETERS,
    HS_PRETENURE_PARAMETER,
    HS_CLOCK_PARAMETERS("200m"),
    {.name = "occupancy", .type = HS_PARAMETER_COUNT, .fallback = "92", .maximum = 100,
     .help = "percent of old in use that starts a cycle (CMSInitiatingOccupancyFraction)"},
    {.name = "occupancy-only", .type = HS_PARAMETER_SWITCH, .fallback = "off",
     .help = "start no cycle from a forecast (UseCMSInitiatingOccupancyOnly)"},
    {0},
};
// clang-format on

static const hs_flag FLAGS[] = {
    {.name = "UseConcMarkSweepGC"},
    {.name = "CMSInitiatingOccupancyFraction", .parameter = "occupancy"},
    {.name = "UseCMSInitiatingOccupancyOnly", .parameter = "occupancy-only"},
    {0},
};

const hs_policy hs_hotspot_cms = {
    HS_JVM_POLICY_MEMBERS(1, HS_LEDGER_LIMIT_BYTES),
    HS_GC_SPEED_MEMBERS,
    .name = "hotspot-cms",
    .summary = "JDK 8's concurrent mark-sweep: old is free lists, compacted only after a failure",
    .checked = "against a real JVM: JDK 8",
    .parameters = PARAMETERS,
    .flags = FLAGS,
    .costs =
        {
            [HS_COLLECTION_YOUNG] = HS_JVM_COST(2, 140, 1),
            [HS_COLLECTION_FULL] = HS_JVM_COST(2, 130, 0.1),
            [HS_COLLECTION_CYCLE] = HS_JVM_COST(2, 50, 0),
        },
    .parallel_kinds = 1 << HS_COLLECTION_YOUNG,
    .layout = layout,
    .create = create,
    .destroy = destroy,
    .allocate = hs_cms_allocate,
    .explain = explain,
    .allocate_span = hs_cms_allocate_span,
    .notify = hs_cms_notify,
    .adopt = hs_cms_adopt,
    .measure = measure,
    .walk = walk,
    .check = check,
    .log_collection = log_collection,
    .log_refusal = hs_log_heap_space_error,
    .wake = hs_cms_end_phase,
};
