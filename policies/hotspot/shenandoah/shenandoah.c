// The Shenandoah collector as a policy, with one generation. See docs/hotspot.md.
#include <stdio.h>

#include "policies/hotspot/flags/flag.h"
#include "policies/hotspot/shared/journal.h"
#include "policies/hotspot/shenandoah/heap.h"
#include "policies/registry.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"

#define SMALLEST_REGION_BYTES (256 * HS_KIB)
#define LARGEST_REGION_BYTES (32 * HS_MIB)

enum {
    FIRST_JDK = 8, // In the builds of most vendors.
    LAST_JDK_WITH_PACING = 25,
    TARGET_REGION_COUNT = 2048,
    LEAST_REGION_COUNT = 10,
    MOST_REGION_COUNT = 1 << 22, // This model's limit.
    PACER_HISTORY = 5,
};

static uint64_t region_bytes_of(const hs_config *config) {
    uint64_t bytes = hs_config_is_given(config, "region")
                         ? hs_config_integer(config, "region")
                         : config->heap_bytes / TARGET_REGION_COUNT;
    return hs_bit(hs_highest_bit(hs_clamp(bytes, SMALLEST_REGION_BYTES, LARGEST_REGION_BYTES)));
}

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    hs_concurrent_settings settings;
    if (!hs_concurrent_settings_read(&settings, config, world, "Shenandoah", FIRST_JDK, error))
        return NULL;
    uint64_t region_bytes = region_bytes_of(config);
    uint64_t region_count = hs_divide_up(settings.jvm.heap_bytes, region_bytes);
    if (region_count != hs_clamp(region_count, LEAST_REGION_COUNT, MOST_REGION_COUNT)) {
        hs_fail(error, "it needs from %d to %s regions, and this heap has %s of %s",
                LEAST_REGION_COUNT, hs_count_label(MOST_REGION_COUNT).text,
                hs_count_label(region_count).text, hs_size_label(region_bytes).text);
        return NULL;
    }
    settings.jvm.heap_bytes = region_count * region_bytes;

    hs_shenandoah *heap = hs_alloc(1, sizeof *heap);
    heap->settings = settings;
    heap->pacer.is_on =
        hs_config_integer(config, "pacing") && settings.jvm.jdk <= LAST_JDK_WITH_PACING;
    heap->pacer.marked_bytes.length = PACER_HISTORY;
    hs_pages_start(&heap->pages, world, &settings.jvm, region_bytes, region_count, region_bytes);
    hs_shenandoah_start_heuristics(&heap->heuristics);
    hs_shenandoah_rebuild_free_set(heap);
    return heap;
}

static void destroy(void *context) {
    hs_shenandoah *heap = context;
    hs_pages_free(&heap->pages);
    hs_array_free(&heap->free_set.partial);
    hs_array_free(&heap->free_set.reserve);
    hs_array_free(&heap->cycle.chosen);
    free(heap);
}

static uint64_t longest_free_bytes(const hs_pages *pages) {
    return hs_first_fit_longest_run(&pages->row, UINT64_MAX) * pages->unit_bytes;
}

// The reserve counts as waste, since the program cannot have it.
static void measure(const void *context, hs_usage *usage) {
    const hs_shenandoah *heap = context;
    const hs_pages *pages = &heap->pages;
    uint64_t object_bytes = hs_pages_total(pages).object_bytes;
    uint64_t free_bytes = hs_shenandoah_available_bytes(heap);
    usage->used_bytes = hs_shenandoah_used_bytes(heap);
    usage->committed_bytes = pages->limit_bytes;
    usage->usable_bytes =
        hs_minus(pages->limit_bytes,
                 pages->own_bytes + hs_shenandoah_reserve_count(heap) * pages->unit_bytes);
    usage->spaces[usage->space_count++] = (hs_space_usage){
        .name = "regions",
        .object_bytes = object_bytes,
        .waste_bytes = pages->limit_bytes - object_bytes - free_bytes,
        .free_bytes = free_bytes,
        .largest_free_bytes =
            hs_max(longest_free_bytes(pages), hs_page_room_bytes(pages, heap->free_set.present)),
    };
}

static void explain(const void *context, const hs_request *request, hs_obstacle *obstacle) {
    const hs_shenandoah *heap = context;
    const hs_pages *pages = &heap->pages;
    hs_page_totals totals = hs_pages_total(pages);
    uint64_t tail_bytes = pages->used_bytes - totals.object_bytes - totals.single_tail_bytes;
    if (request->bytes > pages->unit_bytes)
        obstacle->needed_bytes = hs_round_up(request->bytes, pages->unit_bytes);
    obstacle->free_bytes = (pages->row.unit_count - pages->row.taken_count) * pages->unit_bytes;
    obstacle->largest_free_bytes = longest_free_bytes(pages);
    bool is_humongous = totals.single_tail_bytes > tail_bytes;
    snprintf(obstacle->rule, sizeof obstacle->rule,
             "Shenandoah keeps %d%% of the heap for evacuation. Its regions are %s, and %s, which "
             "wastes %s.",
             HS_SHENANDOAH_RESERVE_PERCENT, hs_size_label(pages->unit_bytes).text,
             is_humongous ? "a larger object is rounded up to whole regions"
                          : "a smaller object never spans two",
             hs_size_label(is_humongous ? totals.single_tail_bytes : tail_bytes).text);
}

// clang-format off
static const hs_parameter PARAMETERS[] = {
    HS_JDK_PARAMETER,
    HS_COMPRESSED_OOPS_PARAMETER,
    HS_HEADER_AND_TLAB_PARAMETERS,
    HS_PROGRAM_PARAMETERS,
    HS_CONCURRENT_PARAMETERS,
    {.name = "region", .type = HS_PARAMETER_SIZE, .minimum = SMALLEST_REGION_BYTES,
     .maximum = LARGEST_REGION_BYTES,
     .help = "region size (ShenandoahRegionSize); by default heap / 2048, 256k to 32m"},
    {.name = "pacing", .type = HS_PARAMETER_SWITCH, .fallback = "on",
     .help = "slow the program down so that a cycle keeps up (ShenandoahPacing); up to JDK 25"},
    {0},
};
// clang-format on

static const hs_flag FLAGS[] = {
    {.name = "UseShenandoahGC", .experimental_until = 14},
    {.name = "ShenandoahRegionSize", .parameter = "region", .experimental_until = HS_EVERY_JDK},
    {.name = "ShenandoahPacing", .parameter = "pacing", .experimental_until = HS_EVERY_JDK},
    {0},
};

const hs_policy hs_hotspot_shenandoah = {
    HS_JVM_POLICY_MEMBERS(2, HS_JVM_LARGEST_HEAP_BYTES),
    HS_CONCURRENT_MEMBERS,
    .name = "hotspot-shenandoah",
    .summary = "HotSpot's Shenandoah: regions evacuated beside the program, which it paces",
    .checked = "against real JVMs: minimum heaps and stalls on JDK 17, 21 and 25, fill counts on "
               "17 and 25",
    .parameters = PARAMETERS,
    .costs =
        {
            [HS_COLLECTION_FULL] = HS_JVM_COST(3, 60, 0.1),
            [HS_COLLECTION_CYCLE] = HS_JVM_COST(0.3, 60, 0.3),
        },
    .layout = hs_jvm_usual_layout,
    .create = create,
    .destroy = destroy,
    .allocate = hs_shenandoah_allocate,
    .explain = explain,
    .notify = hs_shenandoah_notify,
    .measure = measure,
    .log_collection = hs_shenandoah_log_collection,
    .log_refusal = hs_log_heap_space_error,
    .wake = hs_shenandoah_wake,
    .flags = FLAGS,
};
