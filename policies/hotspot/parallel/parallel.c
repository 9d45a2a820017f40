// The Parallel collector: Serial's generations, with spaces that resize to meet a throughput goal.
#include <string.h>

#include "policies/hotspot/flags/flag.h"
#include "policies/hotspot/parallel/compact.h"
#include "policies/hotspot/parallel/promotion.h"
#include "policies/hotspot/parallel/sizing.h"
#include "policies/registry.h"
#include "sim/base/memory.h"
#include "sim/engine/world.h"

enum {
    INITIAL_SURVIVOR_RATIO = 8,     // InitialSurvivorRatio
    INITIAL_TENURING = 7,           // InitialTenuringThreshold
    YOUNG_BUFFER_BYTES = 32 * 1024, // YoungPLABSize
    OVERHEAD_LIMIT_COUNT = 5,       // GCOverheadLimitThreshold
    DEATH_MARCH_LENGTH = 64,
};

typedef struct {
    uint32_t first_jdk;
    bool collects_old_early; // Right after a scavenge, if the next one looks unsafe.
    // Ends its ladder sooner, scavenges before no full collection, and counts on old to expand.
    bool has_short_ladder;
    bool splits_at_objects;
    uint64_t dead_percent;
} parallel_profile;

static const parallel_profile PROFILES[] = {
    {.first_jdk = 24, .has_short_ladder = true, .splits_at_objects = true, .dead_percent = 5},
    {.first_jdk = 23, .has_short_ladder = true, .dead_percent = 5},
    {.first_jdk = 17, .dead_percent = 1},
    {.first_jdk = 0, .collects_old_early = true, .dead_percent = 1},
};

typedef struct {
    hs_generations heap;
    const parallel_profile *profile;
    bool is_adaptive, has_overhead_limit;
    hs_adaptive_policy policy;
    hs_compactor compactor;
    uint32_t death_march_count; // Small requests that went to old since eden last stayed full.
    hs_work last_full_work;
    bool is_over_limit;
    bool is_seen_to_scavenge; // The input is a log of such collections, in a heap no larger.
} parallel_heap;

static const char ERGONOMICS[] = "Ergonomics";

static void note_pause(parallel_heap *parallel, hs_collection_kind kind, const char *cause,
                       hs_work work) {
    const hs_world *world = parallel->heap.world;
    double pause_seconds = hs_work_seconds(world, kind, work);
    double end_seconds = hs_clock_seconds(world) + hs_paused_seconds(world) + pause_seconds;
    hs_gc_load_add(kind == HS_COLLECTION_FULL ? &parallel->policy.major : &parallel->policy.minor,
                   (hs_pause_time){end_seconds, pause_seconds}, cause != hs_system_gc);
}

static bool is_promotion_safe(const parallel_heap *parallel) {
    const hs_generations *heap = &parallel->heap;
    uint64_t room_bytes =
        parallel->profile->has_short_ladder ? hs_old_room(heap) : hs_bump_room(&heap->old);
    return hs_bump_is_empty(&heap->young.to) &&
           hs_min(hs_average_padded(&heap->promoted), hs_young_used_bytes(&heap->young)) <
               room_bytes;
}

// False if it was unsafe or its promotion failed.
static bool collect_young(parallel_heap *parallel, const char *cause) {
    hs_generations *heap = &parallel->heap;
    hs_young *young = &heap->young;
    if (!is_promotion_safe(parallel))
        return false;
    hs_generations_begin(heap);
    uint64_t old_before_bytes = heap->old.top_bytes;
    hs_promotion_buffer buffer = {.heap = heap};
    hs_scavenge scavenge = hs_young_scavenge(young, heap->world, hs_buffered_promotion(&buffer));
    note_pause(parallel, HS_COLLECTION_YOUNG, cause, scavenge.work);

    if (scavenge.has_failed) {
        heap->journal.remark = hs_promotion_failed;
    } else {
        if (scavenge.survived_bytes)
            hs_waste_copy_buffers(&young->to, heap->settings.gc_threads, YOUNG_BUFFER_BYTES);
        if (scavenge.promoted_bytes)
            hs_waste_copy_buffers(&heap->old, heap->settings.gc_threads, HS_PROMOTION_BUFFER_BYTES);
        scavenge.survived_bytes = young->to.top_bytes;
        scavenge.promoted_bytes = heap->old.top_bytes - old_before_bytes;
        hs_average_add_promotion(&heap->promoted, scavenge.promoted_bytes);
        hs_adaptive_swap_survivors(&parallel->policy, young);
        if (parallel->is_adaptive)
            hs_adaptive_after_scavenge(&parallel->policy, heap, &scavenge, cause == hs_system_gc);
    }
    hs_generations_end(heap, HS_COLLECTION_YOUNG, cause, scavenge.work);
    return !scavenge.has_failed;
}

static void collect_full(parallel_heap *parallel, const char *cause, hs_soft_rule rule) {
    hs_generations *heap = &parallel->heap;
    uint32_t *futile_count = &parallel->policy.futile_count;
    if (parallel->has_overhead_limit && *futile_count == OVERHEAD_LIMIT_COUNT - 1)
        rule = HS_CLEAR_SOFT;
    hs_generations_begin(heap);
    hs_work work = hs_parallel_compact(&parallel->compactor, heap, rule,
                                       rule == HS_CLEAR_SOFT || cause == hs_system_gc);
    parallel->last_full_work = work;
    note_pause(parallel, HS_COLLECTION_FULL, cause, work);
    if (parallel->is_adaptive && cause != hs_system_gc)
        hs_adaptive_after_full(&parallel->policy, heap);
    if (parallel->has_overhead_limit && *futile_count == OVERHEAD_LIMIT_COUNT) {
        parallel->is_over_limit = true;
        *futile_count = 0;
    }
    hs_generations_end(heap, HS_COLLECTION_FULL, cause, work);
}

static void collect_all(parallel_heap *parallel, const char *cause, hs_soft_rule rule) {
    if (!parallel->profile->has_short_ladder)
        collect_young(parallel, cause);
    collect_full(parallel, cause, rule);
}

static bool is_large(const hs_generations *heap, uint64_t bytes) {
    return bytes >= heap->young.eden.capacity_bytes / 2;
}

static bool fits_eden(const hs_generations *heap, uint64_t bytes) {
    return bytes <= hs_bump_room(&heap->young.eden);
}

static bool fits(const hs_generations *heap, uint64_t bytes) {
    return fits_eden(heap, bytes) || bytes <= hs_old_room(heap);
}

static void note_death_march(parallel_heap *parallel, uint64_t bytes) {
    if (fits_eden(&parallel->heap, bytes))
        parallel->death_march_count = 0;
    else if (!parallel->death_march_count && !is_large(&parallel->heap, bytes))
        parallel->death_march_count = 1;
}

static void climb_short_ladder(parallel_heap *parallel, uint64_t bytes) {
    const hs_generations *heap = &parallel->heap;
    if (is_large(heap, bytes) || !collect_young(parallel, hs_allocation_failure))
        collect_full(parallel, hs_allocation_failure, HS_KEEP_SOFT);
    note_death_march(parallel, bytes);
    if (!fits(heap, bytes))
        collect_full(parallel, hs_allocation_failure, HS_CLEAR_SOFT);
}

static void climb_long_ladder(parallel_heap *parallel, uint64_t bytes) {
    const hs_generations *heap = &parallel->heap;
    if (!collect_young(parallel, hs_allocation_failure) ||
        (parallel->profile->collects_old_early &&
         hs_average_padded(&heap->promoted) > hs_bump_room(&heap->old)))
        collect_full(parallel, ERGONOMICS, HS_KEEP_SOFT);
    else if (!fits_eden(heap, bytes))
        collect_all(parallel, hs_allocation_failure, HS_KEEP_SOFT);
    note_death_march(parallel, bytes);
    if (!fits(heap, bytes))
        collect_all(parallel, hs_allocation_failure, HS_CLEAR_SOFT);
}

// When a full collection has left eden full, a run of small requests goes straight to old.
static bool is_on_death_march(parallel_heap *parallel) {
    if (parallel->death_march_count)
        parallel->death_march_count = (parallel->death_march_count + 1) % (DEATH_MARCH_LENGTH + 1);
    return parallel->death_march_count != 0;
}

// Newer versions have no such relief, and collect for each of those requests. So little changes
// from one to the next that the model counts them without running them.
static void repeat_full_collection(parallel_heap *parallel) {
    hs_generations_begin(&parallel->heap);
    note_pause(parallel, HS_COLLECTION_FULL, hs_allocation_failure, parallel->last_full_work);
    hs_generations_end(&parallel->heap, HS_COLLECTION_FULL, hs_allocation_failure,
                       parallel->last_full_work);
}

static bool allocate(void *state, const hs_request *request, uint64_t *offset_bytes) {
    parallel_heap *parallel = state;
    hs_generations *heap = &parallel->heap;
    if (hs_generations_is_loading(heap) && hs_generations_settle(heap, request, offset_bytes))
        return true;
    if (hs_young_allocate(&heap->young, request, offset_bytes))
        return true;
    if (is_large(heap, request->bytes) && hs_old_allocate(heap, request, offset_bytes))
        return true;
    if (is_on_death_march(parallel) && request->bytes <= hs_old_room(heap)) {
        if (parallel->profile->has_short_ladder)
            repeat_full_collection(parallel);
        return hs_old_allocate(heap, request, offset_bytes);
    }

    parallel->is_over_limit = false;
    if (parallel->profile->has_short_ladder)
        climb_short_ladder(parallel, request->bytes);
    else
        climb_long_ladder(parallel, request->bytes);
    return !parallel->is_over_limit &&
           (hs_young_allocate_directly(&heap->young, request, offset_bytes) ||
            hs_old_allocate(heap, request, offset_bytes));
}

static uint64_t allocate_span(void *state, const hs_span *span) {
    hs_generations *heap = state;
    return hs_generations_is_loading(heap) ? hs_generations_settle_span(heap, span)
                                           : hs_young_allocate_span(&heap->young, span);
}

// Only a young collection mends the average of promotions. So a start-up that raised it above the
// room in old rules them out for good, and part of a run does not show how the program started.
static void end_opening(parallel_heap *parallel) {
    hs_generations *heap = &parallel->heap;
    if (parallel->is_seen_to_scavenge ||
        hs_min(hs_average_padded(&heap->promoted), heap->young.eden.capacity_bytes) <
            hs_old_room(heap))
        hs_average_forget(&heap->promoted);
    else
        hs_assume(heap->world,
                  "Where its old generation is nearly full, Parallel is taken to do only full "
                  "collections, as it does after a program loads its data in one go. It may do far "
                  "better. The input lacks the start-up: a whole recording would tell.");
}

static void notify(void *state, hs_event_kind event) {
    parallel_heap *parallel = state;
    if (!hs_jvm_is_asked_to_collect(&parallel->heap.settings, parallel->heap.world, event))
        return;
    collect_all(parallel, hs_system_gc, HS_KEEP_SOFT);
    if (hs_is_opening(parallel->heap.world))
        end_opening(parallel);
}

static void explain(const void *state, const hs_request *request, hs_obstacle *obstacle) {
    const parallel_heap *parallel = state;
    hs_generations_explain(state, request, obstacle);
    obstacle->is_overhead_limit = parallel->is_over_limit;
}

static void measure(const void *state, hs_usage *usage) {
    const parallel_heap *parallel = state;
    const hs_generations *heap = &parallel->heap;
    uint64_t uncommitted_bytes =
        heap->geometry.young.largest_bytes - parallel->policy.committed_bytes;
    hs_generations_measure(heap, heap->young.eden.capacity_bytes + uncommitted_bytes, usage);
    usage->usable_bytes += heap->young.from.top_bytes;
}

static void log_refusal(const void *state, const hs_request *request, hs_text *log) {
    (void)request;
    const parallel_heap *parallel = state;
    hs_log_out_of_memory(parallel->is_over_limit ? "GC overhead limit exceeded" : "Java heap space",
                         log);
}

// A log gives its heap only to within a survivor space, which may be a ninth of it.
static bool is_seen_to_scavenge(const hs_world *world, uint64_t heap_bytes) {
    const hs_figures *real = &world->figures;
    return world->origin.collector && strcmp(world->origin.collector, "Parallel") == 0 &&
           real->logged.young > real->logged.full && heap_bytes >= real->checked_heap_bytes / 9 * 8;
}

static bool start(parallel_heap *parallel, const hs_config *config, hs_world *world,
                  hs_error *error) {
    hs_generations *heap = &parallel->heap;
    if (!hs_jvm_settings_read(&heap->settings, config, hs_world_origin(world), error))
        return false;
    hs_jvm_note_release(world, heap->settings.jdk);
    heap->geometry = hs_geometry_of(&heap->settings, HS_PARALLEL_GRAIN_BYTES, UINT64_MAX);
    if (!heap->settings.is_survivor_ratio_given)
        heap->geometry.survivor_divisor = INITIAL_SURVIVOR_RATIO;
    heap->growth_bytes = heap->growth_grain_bytes = HS_PARALLEL_GRAIN_BYTES;
    hs_log_names names = {.collector = "Parallel", .young = "PSYoungGen", .old = "ParOldGen"};
    if (!hs_generations_start(heap, config, world, names, error))
        return false;

    const parallel_profile *profile = PROFILES;
    while (profile->first_jdk > heap->settings.jdk)
        profile++;
    parallel->profile = profile;
    parallel->compactor = (hs_compactor){
        .has_density_curve = !profile->has_short_ladder,
        .splits_at_objects = profile->splits_at_objects,
        .dead_percent = hs_config_is_given(config, "dead-ratio")
                            ? hs_config_integer(config, "dead-ratio")
                            : profile->dead_percent,
    };
    parallel->is_seen_to_scavenge = is_seen_to_scavenge(world, config->heap_bytes);
    parallel->is_adaptive = hs_config_integer(config, "adaptive");
    parallel->has_overhead_limit = hs_config_integer(config, "overhead-limit");
    if (parallel->is_adaptive)
        heap->young.tenuring_threshold =
            (uint32_t)hs_min(INITIAL_TENURING, heap->settings.max_tenuring);
    hs_adaptive_start(&parallel->policy, heap, hs_config_integer(config, "gc-time-ratio"));
    return true;
}

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    parallel_heap *parallel = hs_alloc(1, sizeof *parallel);
    if (start(parallel, config, world, error))
        return parallel;
    free(parallel);
    return NULL;
}

// clang-format off
static const hs_parameter PARAMETERS[] = {
    HS_JVM_PARAMETERS,
    HS_CLOCK_PARAMETERS("200m"),
    {.name = "adaptive", .type = HS_PARAMETER_SWITCH, .fallback = "on",
     .help = "resize the spaces after each collection (UseAdaptiveSizePolicy)"},
    {.name = "gc-time-ratio", .type = HS_PARAMETER_COUNT, .fallback = "99",
     .help = "spaces grow until the program runs this many times longer than GC (GCTimeRatio)"},
    {.name = "overhead-limit", .type = HS_PARAMETER_SWITCH, .fallback = "on",
     .help = "give up when collections take 98% of the time and free under 2% (UseGCOverheadLimit)"},
    {.name = "dead-ratio", .type = HS_PARAMETER_COUNT, .maximum = 100,
     .help = "percent of old left as garbage (MarkSweepDeadRatio); by default 1, from JDK 23 5"},
    {0},
};
// clang-format on

static const hs_flag FLAGS[] = {
    {.name = "UseParallelGC"},
    {.name = "UseParallelOldGC"},
    {.name = "UseAdaptiveSizePolicy", .parameter = "adaptive"},
    {.name = "UseGCOverheadLimit", .parameter = "overhead-limit"},
    {0},
};

const hs_policy hs_hotspot_parallel = {
    HS_JVM_POLICY_MEMBERS(1, HS_JVM_LARGEST_HEAP_BYTES),
    HS_GENERATIONS_MEMBERS,
    HS_GC_SPEED_MEMBERS,
    .name = "hotspot-parallel",
    .summary = "HotSpot's Parallel collector: resizes its spaces for throughput",
    .checked = "against real JVMs: JDK 8, 17 and 25",
    .parameters = PARAMETERS,
    .flags = FLAGS,
    .costs =
        {
            [HS_COLLECTION_YOUNG] = HS_JVM_COST(1, 40, 0.3),
            [HS_COLLECTION_FULL] = HS_JVM_COST(5, 70, 0.25),
        },
    .parallel_kinds = 1 << HS_COLLECTION_YOUNG | 1 << HS_COLLECTION_FULL,
    .create = create,
    .allocate = allocate,
    .explain = explain,
    .allocate_span = allocate_span,
    .notify = notify,
    .measure = measure,
    .log_refusal = log_refusal,
};
