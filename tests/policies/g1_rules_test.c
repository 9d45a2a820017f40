// One stream for each of G1's rules. Unless a test says otherwise a region is 1 MiB.
#include <string.h>

#include "policies/hotspot/g1/heap.h"
#include "tests/support/script.h"
#include "tests/support/support.h"

// A heap with none of the JVM's own objects, so that the arithmetic is plain.
#define BARE "archive=off:startup=0"
#define BYTES "byte[]"

typedef struct {
    hs_result result;
    const char *log;
    uint64_t first_offset_bytes, last_offset_bytes;
} outcome;

static void note_lines(void *context, const char *lines) {
    outcome *seen = context;
    seen->log = text_of("%s%s", seen->log, lines);
}

static void note_offset(void *context, uint64_t allocation, uint64_t offset_bytes) {
    outcome *seen = context;
    if (!allocation)
        seen->first_offset_bytes = offset_bytes;
    seen->last_offset_bytes = offset_bytes;
}

static outcome watch(script stream, hs_trial trial) {
    outcome seen = {.log = ""};
    trial.listener = (hs_listener){.logged = note_lines, .placed = note_offset, .context = &seen};
    seen.result = script_replay(&stream, trial);
    return seen;
}

// `count` objects. Each dies at once, except one in every `keep_every`.
typedef struct {
    uint64_t count, bytes, keep_every;
    const char *type;
} batch;

static void write_batch(script *self, batch objects) {
    for (uint64_t i = 0; i < objects.count; i++) {
        uint64_t object = script_allocate_type(self, objects.type, objects.bytes);
        if (!objects.keep_every || i % objects.keep_every)
            script_free(self, object);
    }
}

static void write_one_batch(script *self) {
    write_batch(self, *(const batch *)self->argument);
}

static outcome run_batch(batch objects, uint64_t heap_mib, const char *parameters) {
    return watch((script){.write = write_one_batch, .argument = &objects},
                 trial_of(&hs_hotspot_g1, heap_mib * HS_MIB, parameters));
}

static outcome run_script(void (*write)(script *), uint64_t heap_mib, const char *parameters) {
    return watch((script){.write = write}, trial_of(&hs_hotspot_g1, heap_mib * HS_MIB, parameters));
}

static void eden_comes_from_the_top_and_humongous_objects_from_the_bottom(void **state) {
    (void)state;
    assert_int_equal(run_batch((batch){1, HS_MIB / 2, 1, BYTES}, 64, BARE).first_offset_bytes,
                     63 * HS_MIB);
    outcome humongous = run_batch((batch){3, HS_MIB / 2 + 8, 1, BYTES}, 64, BARE);
    assert_int_equal(humongous.first_offset_bytes, 0);
    assert_int_equal(humongous.last_offset_bytes, 2 * HS_MIB);
}

static void a_leak_of_small_objects_ends_full(void **state) {
    (void)state;
    for (int jdk = 17; jdk <= 25; jdk += 4) {
        hs_result result =
            run_batch((batch){40000, 1000, 2, BYTES}, 16, text_of("jdk=%d", jdk)).result;
        assert_int_equal(result.refusals, 1);
        assert_int_equal(result.failure.cause, HS_CAUSE_FULL);
    }
}

static void rounding_to_regions_is_a_sizing_rule(void **state) {
    (void)state;
    hs_failure failure = run_batch((batch){99, HS_MIB + 16, 1, BYTES}, 64, BARE).result.failure;
    assert_int_equal(failure.heap.allocations, 32);
    assert_int_equal(failure.cause, HS_CAUSE_SIZING_RULE);
    assert_contains(failure.obstacle.rule, "wastes 32.0 MiB on the 32 now live");
}

static void ordinary_objects_never_span_regions(void **state) {
    (void)state;
    hs_failure failure = run_batch((batch){99, 400 * HS_KIB, 1, BYTES}, 32, BARE).result.failure;
    assert_int_equal(failure.heap.allocations, 2 * 32);
    assert_int_equal(failure.cause, HS_CAUSE_SIZING_RULE);
    assert_contains(failure.obstacle.rule, "leaves 7 MiB unused at their ends");
}

static void a_fixed_eden_is_collected_each_time_it_fills(void **state) {
    (void)state;
    outcome seen =
        run_batch((batch){8 * 1024 * 5 + 1, HS_KIB, 0, BYTES}, 64, BARE ":young=8m:tlab=off");
    assert_int_equal(seen.result.collections[HS_COLLECTION_YOUNG], 5);
    assert_contains(seen.log, "GC(4) Eden regions: 8->0(8)");
    assert_contains(seen.log, "GC(4) Pause Young (Normal) (G1 Evacuation Pause) 8M->0M(64M) ");
}

static void eden_grows_to_sixty_percent_when_nothing_survives(void **state) {
    (void)state;
    assert_contains(run_batch((batch){8000, 128 * HS_KIB, 0, BYTES}, 100, BARE).log, "60->0(60)");
}

static void a_shorter_pause_goal_makes_more_pauses(void **state) {
    (void)state;
    batch objects = {4000, 64 * HS_KIB, 4, BYTES};
    assert_true(run_batch(objects, 256, "pause-goal=5ms").result.collections[HS_COLLECTION_YOUNG] >
                run_batch(objects, 256, "pause-goal=5s").result.collections[HS_COLLECTION_YOUNG]);
}

static void survivors_past_an_eighth_of_young_go_to_old(void **state) {
    (void)state;
    const char *log =
        run_batch((batch){16 * 16 + 1, 64 * HS_KIB, 1, BYTES}, 64, BARE ":young=16m:tlab=off").log;
    assert_contains(log, "GC(0) Survivor regions: 0->2(2)");
    assert_contains(log, "GC(0) Old regions: 0->14");
}

static void a_young_pause_frees_only_primitive_humongous_arrays(void **state) {
    (void)state;
    batch arrays = {65, HS_MIB, 0, "long[]"};
    outcome primitive = run_batch(arrays, 64, BARE ":ihop=100:allocation-rate=1t");
    assert_contains(primitive.log, "GC(0) Humongous regions: 64->0");
    assert_int_equal(primitive.result.collections[HS_COLLECTION_FULL], 0);

    arrays.type = "java.lang.Object[]";
    outcome references = run_batch(arrays, 64, BARE ":ihop=100:allocation-rate=1t");
    assert_contains(references.log, "GC(0) Humongous regions: 64->64");
    assert_int_equal(references.result.collections[HS_COLLECTION_FULL], 1);
}

static void write_array_that_outlives_a_full_collection(script *self) {
    uint64_t array = script_allocate(self, 4 * HS_MIB);
    hs_builder_mark(&self->builder, HS_EVENT_EXPLICIT_GC);
    script_free(self, array);
    write_batch(self, (batch){100, 64 * HS_KIB, 0, BYTES});
}

static void a_full_collection_suspends_eager_reclaim(void **state) {
    (void)state;
    const char *log = run_script(write_array_that_outlives_a_full_collection, 64, "young=4m").log;
    assert_contains(log, "GC(0) Pause Full (System.gc())");
    assert_contains(log, "GC(1) Humongous regions: 4->4");
    log =
        run_script(write_array_that_outlives_a_full_collection, 64, "young=4m:explicit-gc=off").log;
    assert_contains(log, "GC(0) Humongous regions: 4->0");
}

static void marking_starts_at_45_percent_and_frees_dead_regions(void **state) {
    (void)state;
    outcome seen = run_batch((batch){200, HS_MIB, 0, "java.lang.Object[]"}, 100,
                             "jdk=8:startup=0:allocation-rate=1m");
    assert_contains(seen.log, "GC(0) Pause Young (Concurrent Start) (G1 Humongous Allocation) 45M");
    // The array that started the cycle came too late to be found dead.
    assert_contains(seen.log, "GC(1) Pause Remark 46M->1M(100M)");
    assert_int_equal(seen.result.collections[HS_COLLECTION_FULL], 0);
}

static void marking_is_undone_when_eager_reclaim_was_enough(void **state) {
    (void)state;
    outcome seen = run_batch((batch){50, HS_MIB, 0, BYTES}, 100, BARE);
    assert_contains(seen.log, "GC(1) Concurrent Undo Cycle");
    assert_int_equal(seen.result.collections[HS_COLLECTION_CYCLE], 0);
}

// Every round leaves old regions a quarter live.
static void write_sparse_old_regions(script *self) {
    enum { ROUND = 320 };
    for (uint64_t first = 0; first < 5 * ROUND; first += ROUND) {
        write_batch(self, (batch){ROUND, 64 * HS_KIB, 1, BYTES});
        for (uint64_t i = 0; i < ROUND; i++)
            if (i % 4)
                script_free(self, first + i);
    }
}

static void mixed_pauses_spare_a_full_collection_only_if_marking_ends_in_time(void **state) {
    (void)state;
    outcome slow = run_script(write_sparse_old_regions, 72, "young=2m:allocation-rate=1m");
    assert_contains(slow.log, "Pause Young (Prepare Mixed)");
    assert_true(slow.result.collections[HS_COLLECTION_MIXED] > 0);
    assert_int_equal(slow.result.collections[HS_COLLECTION_FULL], 0);

    hs_result fast = run_script(write_sparse_old_regions, 72, "young=2m:allocation-rate=1t").result;
    assert_int_equal(fast.collections[HS_COLLECTION_MIXED], 0);
    assert_true(fast.collections[HS_COLLECTION_FULL] > 0);
    assert_int_equal(fast.refusals, 0);
}

static void evacuation_failure_is_not_an_error(void **state) {
    (void)state;
    batch objects = {13 * 16, 64 * HS_KIB, 1, BYTES};
    outcome seen = run_batch(objects, 16, BARE ":jdk=25:young=12m:tlab=off");
    assert_contains(seen.log, "(G1 Evacuation Pause) (Evacuation Failure: Allocation)");
    assert_int_equal(seen.result.refusals, 0);
    assert_contains(run_batch(objects, 16, "jdk=8:young=12m").log, "To-space exhausted");
}

static void only_jdk_17_collects_preventively(void **state) {
    (void)state;
    batch objects = {30 * 16, 64 * HS_KIB, 1, BYTES};
    assert_contains(run_batch(objects, 32, "jdk=17").log, "(G1 Preventive Collection)");
    assert_null(strstr(run_batch(objects, 32, "jdk=21").log, "Preventive"));
}

static void write_soft_cache(script *self) {
    for (int i = 0; i < 100; i++)
        hs_builder_soften(&self->builder, script_allocate(self, 256 * HS_KIB));
}

static void soft_references_go_in_the_last_full_collection(void **state) {
    (void)state;
    outcome seen = run_script(write_soft_cache, 16, BARE ":jdk=21:tlab=off");
    assert_int_equal(seen.result.refusals, 0);
    assert_contains(seen.log, "Pause Full (G1 Compaction Pause) 16M->16M(16M)");
    assert_contains(seen.log, "Pause Full (G1 Compaction Pause) 16M->0M(16M)");
}

static void write_rise_and_fall(script *self) {
    write_batch(self, (batch){60, HS_MIB, 1, BYTES});
    hs_builder_mark(&self->builder, HS_EVENT_EXPLICIT_GC);
    for (uint64_t object = 6; object < 60; object++)
        script_free(self, object);
    hs_builder_mark(&self->builder, HS_EVENT_EXPLICIT_GC);
}

static void a_full_collection_leaves_40_to_70_percent_free(void **state) {
    (void)state;
    hs_trial trial = trial_of(&hs_hotspot_g1, 512 * HS_MIB, BARE ":allocation-rate=1m");
    trial.config.initial_heap_bytes = 8 * HS_MIB;
    const char *log = watch((script){.write = write_rise_and_fall}, trial).log;
    assert_contains(log, "(System.gc()) 60M->60M(100M)");
    assert_contains(log, "(System.gc()) 60M->6M(20M)");
}

static void the_heap_grows_when_pauses_take_too_much_time(void **state) {
    (void)state;
    script garbage = {.write = write_one_batch, .argument = &(batch){2000, 64 * HS_KIB, 0, BYTES}};
    hs_trial idle = trial_of(&hs_hotspot_g1, 512 * HS_MIB, BARE ":allocation-rate=1m");
    hs_trial busy = trial_of(&hs_hotspot_g1, 512 * HS_MIB, BARE ":allocation-rate=1g");
    idle.config.initial_heap_bytes = busy.config.initial_heap_bytes = 8 * HS_MIB;
    assert_int_equal(watch(garbage, idle).result.end.usage.committed_bytes, 8 * HS_MIB);
    assert_true(watch(garbage, busy).result.end.usage.committed_bytes >= 16 * HS_MIB);
}

// The 1.2 MiB that JDK 25 starts with, then arrays of one region until the heap is full.
static void write_recording(script *self) {
    write_batch(self, (batch){1200, HS_KIB, 1, BYTES});
    hs_builder_clock(&self->builder, 1000);
    write_batch(self, (batch){99, HS_MIB, 1, BYTES});
}

static void start_up_objects_in_a_recording_are_not_counted_twice(void **state) {
    (void)state;
    script recording = {.write = write_recording,
                        .origin = {HS_BASIS_RECORDED, HS_RUNTIME_HOTSPOT, 25}};
    hs_trial trial = trial_of(&hs_hotspot_g1, 64 * HS_MIB, "");
    assert_int_equal(watch(recording, trial).result.failure.heap.allocations, 1200 + 62);
    recording.origin.basis = HS_BASIS_DESCRIBED;
    assert_int_equal(watch(recording, trial).result.failure.heap.allocations, 1200 + 62);
    trial = trial_of(&hs_hotspot_g1, 64 * HS_MIB, "archive=on");
    assert_int_equal(watch(recording, trial).result.failure.heap.allocations, 1200 + 61);
}

// Arrays in every second region from 0 to 60, then a request for two regions.
static void write_dump_and_request(script *self) {
    const uint64_t base = 4 * HS_GIB - 64 * HS_MIB, *misalignment = self->argument;
    hs_builder_space(&self->builder, HS_SPACE_MAIN, base);
    for (uint64_t region = 0; region <= 60; region += 2)
        hs_builder_birth_at(&self->builder, script_shape(self, "byte[]", HS_MIB),
                            base + region * HS_MIB + *misalignment);
    script_allocate(self, 2 * HS_MIB);
}

static void a_g1_dump_keeps_its_holes(void **state) {
    (void)state;
    uint64_t misalignment = 0;
    script dump = {.write = write_dump_and_request,
                   .argument = &misalignment,
                   .origin = {HS_BASIS_SNAPSHOT, HS_RUNTIME_HOTSPOT, 17}};
    hs_trial trial = trial_of(&hs_hotspot_g1, 64 * HS_MIB, "");
    hs_failure failure = watch(dump, trial).result.failure;
    assert_int_equal(failure.cause, HS_CAUSE_FRAGMENTATION);
    assert_int_equal(failure.obstacle.free_bytes, 31 * HS_MIB);
    assert_int_equal(failure.obstacle.largest_free_bytes, HS_MIB);

    // No G1 put them there, so they are laid out afresh.
    misalignment = 4096;
    assert_int_equal(watch(dump, trial).result.refusals, 0);
}

static void write_terabyte(script *self) {
    uint32_t shape = script_shape(self, "byte[]", 4096);
    for (int i = 0; i < 256; i++) {
        uint64_t cohort = hs_builder_cohort(&self->builder, shape, 1 << 20);
        hs_builder_deaths(&self->builder, HS_DEATH_COHORT, cohort, (1 << 20) - 1000);
    }
}

static void cohorts_pass_in_bulk_through_a_vast_heap(void **state) {
    (void)state;
    hs_trial trial = trial_of(&hs_hotspot_g1, 600 * HS_GIB, "");
    hs_result result = script_replay(&(script){.write = write_terabyte}, trial);
    assert_int_equal(result.refusals, 0);
    assert_int_equal(result.end.allocated_bytes, 1024 * HS_GIB);
    assert_true(result.collections[HS_COLLECTION_YOUNG] > 0);
}

static void settings_that_the_jvm_refuses_are_refused(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"region=64m", "JDK 17 has no regions over 32 MiB"},
        {"min-young-percent=70", "min-young-percent=70 is above max-young-percent=60"},
    };
    for (size_t i = 0; i < HS_LENGTH(CASES); i++) {
        hs_trial trial = trial_of(&hs_hotspot_g1, HS_GIB, CASES[i][0]);
        hs_error error;
        assert_false(
            hs_g1_settings_read(&(hs_g1_settings){0}, &trial.config, &(hs_origin){0}, &error));
        assert_contains(error.message, CASES[i][1]);
    }
}

static void a_heap_too_small_to_boot_in_runs_out_at_once(void **state) {
    (void)state;
    assert_int_equal(run_batch((batch){1, 16, 1, BYTES}, 2, "").result.refusals, 1);
    assert_int_equal(run_batch((batch){1, 16, 1, BYTES}, 2, "region=32m").result.refusals, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eden_comes_from_the_top_and_humongous_objects_from_the_bottom),
        cmocka_unit_test(a_leak_of_small_objects_ends_full),
        cmocka_unit_test(rounding_to_regions_is_a_sizing_rule),
        cmocka_unit_test(ordinary_objects_never_span_regions),
        cmocka_unit_test(a_fixed_eden_is_collected_each_time_it_fills),
        cmocka_unit_test(eden_grows_to_sixty_percent_when_nothing_survives),
        cmocka_unit_test(a_shorter_pause_goal_makes_more_pauses),
        cmocka_unit_test(survivors_past_an_eighth_of_young_go_to_old),
        cmocka_unit_test(a_young_pause_frees_only_primitive_humongous_arrays),
        cmocka_unit_test(a_full_collection_suspends_eager_reclaim),
        cmocka_unit_test(marking_starts_at_45_percent_and_frees_dead_regions),
        cmocka_unit_test(marking_is_undone_when_eager_reclaim_was_enough),
        cmocka_unit_test(mixed_pauses_spare_a_full_collection_only_if_marking_ends_in_time),
        cmocka_unit_test(evacuation_failure_is_not_an_error),
        cmocka_unit_test(only_jdk_17_collects_preventively),
        cmocka_unit_test(soft_references_go_in_the_last_full_collection),
        cmocka_unit_test(a_full_collection_leaves_40_to_70_percent_free),
        cmocka_unit_test(the_heap_grows_when_pauses_take_too_much_time),
        cmocka_unit_test(start_up_objects_in_a_recording_are_not_counted_twice),
        cmocka_unit_test(a_g1_dump_keeps_its_holes),
        cmocka_unit_test(cohorts_pass_in_bulk_through_a_vast_heap),
        cmocka_unit_test(settings_that_the_jvm_refuses_are_refused),
        cmocka_unit_test(a_heap_too_small_to_boot_in_runs_out_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
