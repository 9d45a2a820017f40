// When ART collects, and what follows a collection.
#include "policies/art/heap.h"

#include <math.h>

#include "sim/base/memory.h"

static const double TRANSITION_DELAY_SECONDS = 5; // kCollectorTransitionWait
static const double LAUNCH_SECONDS = 2;           // kPostForkMaxHeapDurationMS

static const char *const CAUSE_NAMES[] = {
    [HS_ART_FOR_BACKGROUND] = "Background",
    [HS_ART_FOR_ALLOCATION] = "Alloc",
    [HS_ART_FOR_EXPLICIT] = "Explicit",
    [HS_ART_FOR_TRANSITION] = "CollectorTransition",
    [HS_ART_FOR_COMPACTION] = "HomogeneousSpaceCompact",
};

// PostForkChildAction lifts the target, so that no collection slows the app's start.
static void begin_launch(hs_art_heap *heap) {
    hs_art_footprint *footprint = &heap->footprint;
    heap->launch_seconds = LAUNCH_SECONDS;
    heap->launch_target_bytes = footprint->target_bytes;
    hs_art_set_target(footprint, footprint->limit_bytes);
    if (!hs_art_has(heap, HS_ART_SHRINKS_AFTER_LAUNCH))
        footprint->start_bytes = footprint->trigger_bytes = footprint->limit_bytes / 2;
}

static void wind_down_launch(hs_art_heap *heap) {
    hs_art_footprint *footprint = &heap->footprint;
    if (!hs_art_has(heap, HS_ART_SHRINKS_AFTER_LAUNCH)) {
        hs_art_collect(heap, (hs_art_gc){heap->next_type, .cause = HS_ART_FOR_BACKGROUND});
    } else if (heap->launch_seconds == LAUNCH_SECONDS) {
        hs_art_set_target(footprint, hs_max(footprint->limit_bytes / 4, heap->launch_target_bytes));
        heap->launch_seconds = 5 * LAUNCH_SECONDS;
    } else {
        hs_art_set_target(footprint, heap->launch_target_bytes);
        heap->launch_seconds = NAN;
    }
}

// A dump's addresses make sense only to the collector that chose them.
static bool is_own_origin(const hs_art_heap *heap, const hs_origin *origin) {
    double release = hs_art_origin_release(origin);
    if (release == 0)
        return origin->layout.external_is_native == hs_art_has(heap, HS_ART_NATIVE_BITMAPS);
    return release >= heap->collector->releases.first && release <= heap->collector->releases.last;
}

void *hs_art_create(const hs_art_collector *collector, const hs_config *config, hs_world *world,
                    hs_error *error) {
    const hs_origin *origin = hs_world_origin(world);
    hs_art_profile profile = hs_art_choose_profile(config, origin, collector->releases);
    hs_art_heap *heap = hs_alloc(1, collector->state_bytes);
    *heap = (hs_art_heap){
        .world = world,
        .collector = collector,
        .capacity_bytes = hs_max(hs_config_integer(config, "heap-size"), config->heap_bytes),
        .zygote.waste_bytes = hs_config_integer(config, "zygote"),
        .next_type = HS_ART_GC_STICKY, // The zygote's last collection was a full one.
        .sticky = (hs_art_choice)hs_config_integer(config, "sticky"),
        .compaction = (hs_art_choice)hs_config_integer(config, "compaction"),
        .times_collections =
            !hs_config_is_given(config, "overlap") && !hs_timing_of(config).is_random,
        .timing = hs_timing_of(config),
        .transition_seconds = NAN,
        .launch_seconds = NAN,
        .oom_compaction_seconds = -INFINITY,
    };
    if (!hs_art_footprint_start(&heap->footprint, config, profile, error)) {
        free(heap);
        return NULL;
    }
    if (hs_art_has(heap, HS_ART_CLAMPS_ALL_SPACES))
        heap->capacity_bytes = config->heap_bytes;
    // With a mapping for each object, only address space limits them.
    bool is_map = hs_config_integer(config, "large-objects");
    heap->large_space.capacity_bytes = is_map ? HS_LEDGER_LIMIT_BYTES : heap->capacity_bytes;
    heap->takes_addresses = is_own_origin(heap, origin);
    if (hs_config_integer(config, "launch") && hs_art_has(heap, HS_ART_DEFERS_LAUNCH_GC) &&
        (!heap->footprint.is_low_ram || hs_art_has(heap, HS_ART_SHRINKS_AFTER_LAUNCH)))
        begin_launch(heap);

    if (!hs_config_is_given(config, "android"))
        hs_assume(world, "%s follows Android %g; android= selects another release.",
                  collector->name, profile.release);
    if (hs_config_real(config, "android") >= 16)
        hs_assume(world, "Android 16 is modelled as 15: its young mark-compact GC is left out.");
    return heap;
}

void hs_art_destroy(void *heap) {
    hs_art_heap *art = heap;
    art->collector->free_space(art);
    hs_large_objects_free(&art->large_space);
    hs_ledger_free(&art->large_objects);
    hs_roster_free(&art->non_moving.roster);
    hs_roster_free(&art->zygote.roster);
    free(art);
}

bool hs_art_has_sticky_gc(const hs_art_heap *heap) {
    hs_art_collector_kind kind = heap->collector->kind;
    return kind == HS_ART_MARK_SWEEP ||
           (kind == HS_ART_COPYING && hs_art_has(heap, HS_ART_GENERATIONAL_COPYING));
}

// ART compares bytes freed a second, by the wall clock. The cost model stands in for that clock.
// Large objects count in the mean of the whole collections, but not for the sticky one.
static bool is_sticky_quicker(hs_art_heap *heap, uint64_t freed_bytes, double seconds) {
    if (heap->sticky != HS_ART_AUTO)
        return heap->sticky == HS_ART_ALWAYS;
    double handicap = heap->collector->kind == HS_ART_COPYING ? 0.5 : 1;
    double rate = (double)hs_minus(freed_bytes, heap->last_gc.freed_large_bytes) / seconds;
    return heap->whole_seconds > 0 &&
           hs_timing_coin_or(&heap->timing,
                             handicap * rate >= heap->whole_freed_bytes / heap->whole_seconds);
}

static void plan_next(hs_art_heap *heap, const hs_collection *done, uint64_t freed_bytes) {
    double seconds = hs_work_seconds(heap->world, done->kind, done->work);
    bool was_sticky = done->kind == HS_COLLECTION_YOUNG;
    if (was_sticky) {
        bool stays_sticky = is_sticky_quicker(heap, freed_bytes, seconds) &&
                            hs_art_sticky_sufficed(&heap->footprint);
        heap->next_type = stays_sticky ? HS_ART_GC_STICKY : HS_ART_GC_PARTIAL;
    } else {
        heap->whole_freed_bytes += (double)freed_bytes;
        heap->whole_seconds += seconds;
        heap->next_type = HS_ART_GC_STICKY;
    }
    hs_art_grow(&heap->footprint, was_sticky);
    heap->footprint.trigger_bytes += hs_timing_bytes_or(&heap->timing, 0);
    heap->footprint.wants_collection = false;
    if (heap->times_collections && !isnan(hs_seconds(heap->world)))
        hs_set_alarm(heap->world, seconds, UINT64_MAX);
    heap->survived_bytes = heap->footprint.charged_bytes;
    heap->launch_seconds = NAN;
}

static hs_soft_rule soft_rule_of(const hs_art_heap *heap, const hs_art_gc *gc) {
    bool is_whole_sweep = heap->collector->kind == HS_ART_MARK_SWEEP &&
                          gc->type != HS_ART_GC_STICKY && gc->cause != HS_ART_FOR_COMPACTION;
    return gc->is_last_resort || is_whole_sweep ? HS_CLEAR_SOFT : HS_KEEP_SOFT;
}

uint64_t hs_art_collect(hs_art_heap *heap, hs_art_gc gc) {
    if (gc.type == HS_ART_GC_STICKY && !hs_art_has_sticky_gc(heap))
        gc.type = HS_ART_GC_PARTIAL;
    gc.rule = soft_rule_of(heap, &gc);
    uint64_t before_bytes = heap->footprint.charged_bytes;
    hs_art_sweep_side_spaces(heap, &gc);
    heap->collector->collect(heap, &gc);
    uint64_t after_bytes = heap->footprint.charged_bytes;
    uint64_t freed_bytes = hs_minus(before_bytes, after_bytes + gc.revoked_bytes);

    hs_collection collection = {
        .kind = gc.type == HS_ART_GC_STICKY ? HS_COLLECTION_YOUNG : HS_COLLECTION_FULL,
        .cause = CAUSE_NAMES[gc.cause],
        .is_concurrent = gc.cause != HS_ART_FOR_ALLOCATION && gc.cause != HS_ART_FOR_COMPACTION,
        .work = gc.work,
    };
    heap->last_gc = gc;
    plan_next(heap, &collection, freed_bytes);
    collection.heap = (hs_occupancy){before_bytes, after_bytes, heap->footprint.target_bytes};
    heap->collection_count++;
    hs_collected(heap->world, &collection);
    heap->last_gc_end_seconds = collection.seconds + collection.pause_seconds;
    heap->discarded = (hs_art_refusal){0};
    return freed_bytes;
}

// The last collection has ended before the app allocated all of the overlap.
void hs_art_wake(void *heap) {
    hs_art_footprint *footprint = &((hs_art_heap *)heap)->footprint;
    footprint->trigger_bytes = footprint->start_bytes;
}

void hs_art_catch_up(hs_art_heap *heap) {
    if (heap->footprint.wants_collection)
        hs_art_collect(heap, (hs_art_gc){heap->next_type, .cause = HS_ART_FOR_BACKGROUND});
}

// DoPendingCollectorTransition: nobody is watching, so compact as well as the collector can.
static void transition(hs_art_heap *heap) {
    const hs_art_footprint *footprint = &heap->footprint;
    heap->transition_seconds = NAN;
    uint64_t new_bytes = hs_minus(footprint->charged_bytes, heap->survived_bytes);
    if (hs_art_has(heap, HS_ART_SKIPS_IDLE_TRANSITION) &&
        new_bytes < hs_minus(footprint->target_bytes, heap->survived_bytes) / 4)
        return;
    bool sweeps = heap->collector->kind == HS_ART_MARK_SWEEP;
    hs_art_gc_cause cause = sweeps ? HS_ART_FOR_COMPACTION : HS_ART_FOR_TRANSITION;
    hs_art_collect(heap, (hs_art_gc){HS_ART_GC_FULL, .cause = cause});
}

static void enter_background(hs_art_heap *heap) {
    heap->footprint.is_background = true;
    heap->transition_seconds = hs_seconds(heap->world) + TRANSITION_DELAY_SECONDS;
    if (isnan(heap->transition_seconds) || hs_art_has(heap, HS_ART_TRANSITIONS_AT_ONCE))
        transition(heap);
}

void hs_art_notify(void *heap, hs_event_kind event) {
    hs_art_heap *art = heap;
    if (event == HS_EVENT_EXPLICIT_GC) {
        hs_art_catch_up(art);
        hs_art_collect(art, (hs_art_gc){HS_ART_GC_FULL, .cause = HS_ART_FOR_EXPLICIT});
    } else if (event == HS_EVENT_BACKGROUND && !art->footprint.is_background) {
        enter_background(art);
    } else if (event == HS_EVENT_FOREGROUND) {
        hs_art_enter_foreground(&art->footprint);
        art->transition_seconds = NAN;
    } else if (event == HS_EVENT_CLOCK) {
        while (hs_seconds(art->world) >= art->launch_seconds)
            wind_down_launch(art);
        if (hs_seconds(art->world) >= art->transition_seconds)
            transition(art);
    }
}
