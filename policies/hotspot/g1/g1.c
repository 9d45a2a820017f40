// The G1 collector as a policy. See docs/hotspot.md.
#include "policies/hotspot/flags/flag.h"
#include "policies/hotspot/g1/heap.h"

#include "sim/base/memory.h"

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    hs_g1_settings settings;
    if (!hs_g1_settings_read(&settings, config, hs_world_origin(world), error))
        return NULL;
    hs_jvm_note_release(world, settings.jvm.jdk);
    if (settings.jvm.jdk != settings.profile->jdk)
        hs_assume(world, "G1 of JDK %u follows the rules of JDK %u.", settings.jvm.jdk,
                  settings.profile->jdk);

    hs_g1 *heap = hs_alloc(1, sizeof *heap);
    *heap = (hs_g1){.world = world,
                    .settings = settings,
                    .young = {.present = HS_G1_NO_REGION, .retained = HS_G1_NO_REGION},
                    .old_target = HS_G1_NO_REGION};
    hs_g1_regions_start(&heap->regions, settings.region_count, settings.region_bytes);
    hs_g1_commit(&heap->regions, settings.initial_region_count);
    hs_tlabs_start(&heap->tlabs, 0, settings.region_bytes / 2);
    hs_g1_start_young_sizing(heap);
    hs_g1_load_own_objects(heap);
    return heap;
}

static void destroy(void *context) {
    hs_g1 *heap = context;
    hs_g1_regions_free(&heap->regions);
    hs_tlabs_free(&heap->tlabs);
    hs_array_free(&heap->young.eden);
    hs_array_free(&heap->young.survivors);
    hs_g1_survival_free(&heap->young.eden_survival);
    hs_g1_survival_free(&heap->young.survivor_survival);
    hs_array_free(&heap->cycle.candidates);
    hs_array_free(&heap->cycle.failed);
    hs_array_free(&heap->stand_ins);
    hs_roster_free(&heap->cargo);
    free(heap);
}

static void notify(void *context, hs_event_kind event) {
    hs_g1 *heap = context;
    if (hs_jvm_is_asked_to_collect(&heap->settings.jvm, heap->world, event))
        hs_g1_collect_fully(heap, HS_G1_FULL_ORDINARY, "System.gc()");
}

static const hs_flag FLAGS[] = {
    {.name = "UseG1GC"},
    {.name = "G1HeapRegionSize", .parameter = "region"},
    {.name = "MaxGCPauseMillis", .parameter = "pause-goal"},
    {.name = "InitiatingHeapOccupancyPercent", .parameter = "ihop"},
    {.name = "G1UseAdaptiveIHOP", .parameter = "adaptive-ihop", .first_jdk = 9},
    {.name = "G1ReservePercent", .parameter = "reserve"},
    {.name = "G1NewSizePercent",
     .parameter = "min-young-percent",
     .experimental_until = HS_EVERY_JDK},
    {.name = "G1MaxNewSizePercent",
     .parameter = "max-young-percent",
     .experimental_until = HS_EVERY_JDK},
    {.name = "UseSharedSpaces", .parameter = "archive"},
    {0},
};

const hs_policy hs_hotspot_g1 = {
    HS_JVM_POLICY_MEMBERS(1, HS_JVM_LARGEST_HEAP_BYTES),
    .name = "hotspot-g1",
    .summary = "HotSpot's G1: regions, humongous objects, concurrent marking and mixed collections",
    .checked = "against real JVMs: minimum heaps on JDK 17 and 25, fill counts on 8 and 21 too",
    .parameters = hs_g1_parameters,
    .flags = FLAGS,
    .costs =
        {
            [HS_COLLECTION_YOUNG] = HS_JVM_COST(1.5, 45, 0.45),
            [HS_COLLECTION_MIXED] = HS_JVM_COST(1.5, 45, 0.45),
            [HS_COLLECTION_FULL] = HS_JVM_COST(3, 45, 0.1),
            [HS_COLLECTION_CYCLE] = HS_JVM_COST(0.8, 50, 0),
        },
    .parallel_kinds = 1 << HS_COLLECTION_YOUNG | 1 << HS_COLLECTION_MIXED | 1 << HS_COLLECTION_FULL,
    .layout = hs_g1_layout,
    .create = create,
    .destroy = destroy,
    .allocate = hs_g1_allocate,
    .explain = hs_g1_explain,
    .allocate_span = hs_g1_allocate_span,
    .notify = notify,
    .adopt = hs_g1_adopt,
    .measure = hs_g1_measure,
    .walk = hs_g1_walk,
    .check = hs_g1_check,
    .log_collection = hs_g1_log_collection,
    // With luck one worker claims every region of a full collection, and leaves no gaps.
    .lucky_parameters = "gc-speed=4:gc-threads=1",
    .unlucky_parameters = "gc-speed=0.25",
    .wake = hs_g1_advance_marking,
};
