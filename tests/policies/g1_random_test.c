// hotspot-g1 on seeded random streams, with every invariant checked after every collection.
#include "policies/hotspot/g1/heap.h"
#include "sim/base/random.h"
#include "tests/support/script.h"
#include "tests/support/support.h"

enum { SLOT_COUNT = 1500, STEP_COUNT = 12000, THREAD_COUNT = 3, COHORT_COUNT = 3000 };

static uint64_t random_size(hs_random *random) {
    uint64_t kind = hs_random_below(random, 1000);
    uint64_t limit = kind < 4 ? 3 * HS_MIB : kind < 60 ? 200 * HS_KIB : kind < 990 ? 4000 : 8;
    return hs_round_down(hs_random_below(random, limit), 8);
}

static void write_rare_event(script *self, hs_random *random, uint64_t step) {
    uint64_t kind = hs_random_below(random, 4000);
    if (kind == 0) {
        hs_builder_mark(&self->builder, HS_EVENT_EXPLICIT_GC);
    } else if (kind < 20) {
        uint64_t cohort =
            hs_builder_cohort(&self->builder, script_shape(self, "int[]", 104), COHORT_COUNT);
        hs_builder_deaths(&self->builder, HS_DEATH_COHORT, cohort, COHORT_COUNT - kind * 10);
    } else if (kind < 200) {
        hs_builder_thread(&self->builder, (uint32_t)hs_random_below(random, THREAD_COUNT));
        hs_builder_clock(&self->builder, step * 100000);
    }
}

static void write_random_stream(script *self) {
    hs_random random = {*(const uint64_t *)self->argument};
    hs_error error;
    for (int i = 0; i < THREAD_COUNT; i++)
        hs_catalog_add_thread(self->catalog, "worker", &error);
    uint64_t slots[SLOT_COUNT] = {0};
    for (uint64_t step = 0; step < STEP_COUNT; step++) {
        write_rare_event(self, &random, step);
        const char *type = hs_random_below(&random, 2) ? "byte[]" : "java.lang.Object[]";
        uint64_t object = script_allocate_type(self, type, random_size(&random));
        uint64_t *slot = &slots[hs_random_below(&random, step % 2 ? SLOT_COUNT : 20)];
        if (*slot && hs_random_below(&random, 50))
            script_free(self, *slot);
        else if (*slot)
            hs_builder_soften(&self->builder, *slot);
        *slot = object;
    }
}

static void ignore_placement(void *context, uint64_t allocation, uint64_t offset_bytes) {
    (void)context, (void)allocation, (void)offset_bytes;
}

static void invariants_hold_and_the_fast_path_changes_nothing(void **state) {
    (void)state;
    static const char *const SETTINGS[] = {
        "jdk=8",
        "jdk=17",
        "jdk=21:region=2m",
        "jdk=25",
        "jdk=17:tlab=off",
        "jdk=25:gc-threads=8:startup=3m",
        "jdk=25:young=9m",
        "jdk=17:ihop=0:max-tenuring=0",
    };
    uint64_t seen[HS_COLLECTION_KIND_COUNT] = {0}, refusals = 0;
    for (uint64_t seed = 0; seed < 3 * HS_LENGTH(SETTINGS); seed++) {
        script stream = {.write = write_random_stream, .argument = &seed};
        hs_trial trial = trial_of(&hs_hotspot_g1, (24 + 16 * (seed % 3)) * HS_MIB,
                                  SETTINGS[seed % HS_LENGTH(SETTINGS)]);
        trial.config.initial_heap_bytes = seed % 5 ? 0 : 4 * HS_MIB;
        trial.keep_going = true;
        hs_result fast = script_replay(&stream, trial);
        trial.listener.placed = ignore_placement;
        trial.check = false;
        hs_result slow = script_replay(&stream, trial);

        assert_memory_equal(fast.collections, slow.collections, sizeof fast.collections);
        assert_memory_equal(&fast.work, &slow.work, sizeof fast.work);
        assert_int_equal(fast.end.usage.used_bytes, slow.end.usage.used_bytes);
        assert_int_equal(fast.refusals, slow.refusals);
        refusals += fast.refusals;
        for (int kind = 0; kind < HS_COLLECTION_KIND_COUNT; kind++)
            seen[kind] += fast.collections[kind];
    }
    assert_true(refusals > 0);
    for (int kind = 0; kind < HS_COLLECTION_KIND_COUNT; kind++)
        assert_true(seen[kind] > 0);
}

static uint32_t plain_first_fit(const bool *members, uint32_t limit, uint32_t from,
                                uint32_t count) {
    for (uint32_t index = from, run = 0; index < limit; index++) {
        run = members[index] ? run + 1 : 0;
        if (run == count)
            return index + 1 - count;
    }
    return HS_G1_NO_REGION;
}

static void a_region_set_agrees_with_a_plain_table(void **state) {
    (void)state;
    enum { LIMIT = 200 };
    bool members[LIMIT] = {0};
    hs_g1_region_set set;
    hs_g1_set_start(&set, LIMIT, false);
    hs_random random = {1};
    for (uint64_t step = 0; step < 20000; step++) {
        uint32_t index = (uint32_t)hs_random_below(&random, LIMIT);
        // The set fills and drains in turn.
        members[index] = hs_random_below(&random, 100) < (step / 2000 % 2 ? 0 : 95);
        hs_g1_set_put(&set, index, members[index]);

        uint32_t count = 1 + (uint32_t)hs_random_below(&random, 30), highest = LIMIT - 1;
        assert_int_equal(hs_g1_set_first_fit(&set, index, count),
                         plain_first_fit(members, LIMIT, index, count));
        assert_int_equal(hs_g1_set_lowest(&set), plain_first_fit(members, LIMIT, 0, 1));
        while (highest != HS_G1_NO_REGION && !members[highest])
            highest--;
        assert_int_equal(hs_g1_set_highest(&set), highest);
        assert_int_equal(hs_g1_set_longest_run(&set) >= count,
                         plain_first_fit(members, LIMIT, 0, count) != HS_G1_NO_REGION);
    }
    hs_g1_set_free(&set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(invariants_hold_and_the_fast_path_changes_nothing),
        cmocka_unit_test(a_region_set_agrees_with_a_plain_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
