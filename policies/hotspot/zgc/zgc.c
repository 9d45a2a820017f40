// The Z collector as a policy. See docs/hotspot.md.
#include <math.h>
#include <stdio.h>

#include "policies/hotspot/flags/flag.h"
#include "policies/hotspot/zgc/heap.h"
#include "policies/registry.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"

enum {
    FIRST_JDK = 11,
    FIRST_GENERATIONAL_JDK = 21,
    LAST_JDK_WITH_ONE_GENERATION = 23,
    // Until then a thread wished for a buffer of a whole page and got an eighth, and so threw away
    // eight times as much of each.
    FIRST_JDK_WITH_SMALL_TLAB_WISH = 25,
    ADDRESS_SPACE_FACTOR = 16, // ZVirtualToPhysicalRatio
    MEDIUM_PAGES_PER_HEAP = 32,
};

#define LARGEST_MEDIUM_PAGE_BYTES (32 * HS_MIB)

static uint64_t medium_page_bytes(uint64_t heap_bytes) {
    uint64_t bytes = hs_min(heap_bytes / MEDIUM_PAGES_PER_HEAP, LARGEST_MEDIUM_PAGE_BYTES);
    bytes = hs_bit(hs_highest_bit(bytes));
    return bytes > HS_Z_SMALL_PAGE_BYTES ? bytes : 0;
}

static bool read_settings(hs_z *heap, const hs_config *config, hs_world *world, hs_error *error) {
    if (!hs_concurrent_settings_read(&heap->settings, config, world, "ZGC", FIRST_JDK, error))
        return false;
    uint32_t jdk = heap->settings.jvm.jdk;
    heap->is_generational = hs_config_is_given(config, "generational")
                                ? hs_config_integer(config, "generational")
                                : jdk >= FIRST_GENERATIONAL_JDK;
    // Where nothing names the JDK, the mode does.
    bool is_jdk_known = hs_config_is_given(config, "jdk");
    if (is_jdk_known && heap->is_generational && jdk < FIRST_GENERATIONAL_JDK)
        return hs_fail(error, "ZGC has generations from JDK %d", FIRST_GENERATIONAL_JDK);
    if (is_jdk_known && !heap->is_generational && jdk > LAST_JDK_WITH_ONE_GENERATION)
        return hs_fail(error, "ZGC is always generational after JDK %d",
                       LAST_JDK_WITH_ONE_GENERATION);
    heap->garbage_limit_percent = heap->is_generational ? 5 : 25;
    if (hs_config_is_given(config, "fragmentation-limit"))
        heap->garbage_limit_percent = hs_config_integer(config, "fragmentation-limit");
    return true;
}

static void state_assumptions(const hs_z *heap, const hs_config *config, hs_world *world) {
    const hs_origin *origin = hs_world_origin(world);
    uint32_t jdk = heap->settings.jvm.jdk;
    if (origin->basis == HS_BASIS_INFERRED && !hs_origin_is_zgc(origin))
        hs_assume(world, "ZGC has 8-byte references, but this input does not say how many its "
                         "objects hold, so their sizes stand. Small objects can really take up to "
                         "half as much again; a recording settles it.");
    if (jdk >= FIRST_GENERATIONAL_JDK && jdk < LAST_JDK_WITH_ONE_GENERATION &&
        !hs_config_is_given(config, "generational"))
        hs_assume(world, "ZGC is generational, for which JDK %u needs -XX:+ZGenerational.", jdk);
}

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    hs_z *heap = hs_alloc(1, sizeof *heap);
    if (!read_settings(heap, config, world, error)) {
        free(heap);
        return NULL;
    }
    state_assumptions(heap, config, world);
    const hs_jvm_settings *jvm = &heap->settings.jvm;
    uint64_t tlab_divisor = jvm->jdk < FIRST_JDK_WITH_SMALL_TLAB_WISH ? 1 : HS_Z_OBJECT_DIVISOR;
    hs_pages_start(&heap->pages, world, jvm, HS_Z_SMALL_PAGE_BYTES,
                   ADDRESS_SPACE_FACTOR * jvm->heap_bytes / HS_Z_SMALL_PAGE_BYTES,
                   HS_Z_SMALL_PAGE_BYTES / tlab_divisor);
    heap->page_bytes[HS_Z_SMALL] = HS_Z_SMALL_PAGE_BYTES;
    heap->page_bytes[HS_Z_MEDIUM] = medium_page_bytes(jvm->heap_bytes);
    heap->present[HS_Z_SMALL] = heap->present[HS_Z_MEDIUM] = HS_NO_FIT;
    heap->young.phase_ends_at = heap->old.phase_ends_at = INFINITY;
    hs_z_start_director(heap);
    return heap;
}

static void destroy(void *context) {
    hs_z *heap = context;
    hs_pages_free(&heap->pages);
    hs_array_free(&heap->young.chosen);
    hs_array_free(&heap->old.chosen);
    free(heap);
}

static void notify(void *context, hs_event_kind event) {
    hs_z *heap = context;
    if (event == HS_EVENT_CLOCK)
        hs_z_direct(heap);
    else if (hs_jvm_is_asked_to_collect(&heap->settings.jvm, heap->pages.world, event))
        hs_z_collect_on_request(heap);
}

// Pages are mapped wherever there are addresses, so all that is free is one piece.
static void measure(const void *context, hs_usage *usage) {
    const hs_z *heap = context;
    const hs_pages *pages = &heap->pages;
    uint64_t object_bytes = hs_pages_total(pages).object_bytes;
    uint64_t free_bytes = pages->limit_bytes - pages->used_bytes;
    // One page is left partly filled by relocation.
    uint64_t overhead_bytes = pages->own_bytes + heap->young.tolerated_bytes +
                              heap->old.tolerated_bytes + HS_Z_SMALL_PAGE_BYTES;
    usage->used_bytes = pages->used_bytes;
    usage->committed_bytes = pages->limit_bytes;
    usage->usable_bytes =
        hs_max(hs_minus(pages->limit_bytes, overhead_bytes), hs_live_bytes(pages->world));
    usage->spaces[usage->space_count++] = (hs_space_usage){
        "pages", object_bytes, pages->used_bytes - object_bytes, free_bytes, free_bytes};
}

static void explain(const void *context, const hs_request *request, hs_obstacle *obstacle) {
    const hs_z *heap = context;
    hs_page_totals totals = hs_pages_total(&heap->pages);
    uint64_t lost_bytes = heap->pages.used_bytes - hs_live_bytes(heap->pages.world);
    uint64_t largest_page_bytes = hs_max(HS_Z_SMALL_PAGE_BYTES, heap->page_bytes[HS_Z_MEDIUM]);
    obstacle->needed_bytes = hs_z_page_bytes_for(heap, request->bytes);
    hs_text rule = {0};
    hs_text_printf(&rule, "ZGC needs a page of %s for this object and has %s free.",
                   hs_size_label(obstacle->needed_bytes).text,
                   hs_size_label(obstacle->free_bytes).text);
    if (2 * totals.single_tail_bytes > lost_bytes)
        hs_text_printf(&rule,
                       " In this heap an object over %s gets its own page, rounded up to 2 MiB, "
                       "which wastes %s on the %s now live.",
                       hs_size_label(largest_page_bytes / HS_Z_OBJECT_DIVISOR).text,
                       hs_size_label(totals.single_tail_bytes).text,
                       hs_count_label(totals.single_count).text);
    else
        hs_text_printf(&rule,
                       " It compacts only where that frees whole pages, which leaves %s unused "
                       "inside the others.",
                       hs_size_label(lost_bytes - totals.single_tail_bytes).text);
    snprintf(obstacle->rule, sizeof obstacle->rule, "%s", hs_text_string(&rule));
    hs_array_free(&rule);
}

// clang-format off
static const hs_parameter PARAMETERS[] = {
    HS_JDK_PARAMETER,
    HS_HEADER_AND_TLAB_PARAMETERS,
    HS_PROGRAM_PARAMETERS,
    HS_CONCURRENT_PARAMETERS,
    {.name = "generational", .type = HS_PARAMETER_SWITCH,
     .help = "a young and an old generation (ZGenerational); by default from JDK 21"},
    {.name = "fragmentation-limit", .type = HS_PARAMETER_COUNT, .maximum = 100,
     .help = "percent of garbage left in an old page (ZFragmentationLimit); by default 25, "
             "generational 5"},
    {0},
};
// clang-format on

static const hs_flag FLAGS[] = {
    {.name = "UseZGC", .experimental_until = 14},
    {"ZGenerational", "generational", .first_jdk = 21, .last_jdk = 23, .is_implied = true},
    {.name = "ZFragmentationLimit", .parameter = "fragmentation-limit"},
    {0},
};

const hs_policy hs_hotspot_zgc = {
    HS_JVM_POLICY_MEMBERS(1, 16 * 1024 * HS_GIB),
    HS_CONCURRENT_MEMBERS,
    .name = "hotspot-zgc",
    .summary = "HotSpot's ZGC: pages, 8-byte references, and stalls where others pause",
    .checked = "against real JVMs: fill counts, minimum heaps and stalls on JDK 17, 21 and 25",
    .parameters = PARAMETERS,
    .costs =
        {
            [HS_COLLECTION_YOUNG] = HS_JVM_COST(0.05, 80, 0.3),
            [HS_COLLECTION_CYCLE] = HS_JVM_COST(0.05, 80, 0.3),
        },
    .layout = hs_jvm_wide_layout,
    .create = create,
    .destroy = destroy,
    .allocate = hs_z_allocate,
    .explain = explain,
    .notify = notify,
    .measure = measure,
    .log_collection = hs_z_log_collection,
    .log_refusal = hs_z_log_refusal,
    .wake = hs_z_end_phase,
    .flags = FLAGS,
};
