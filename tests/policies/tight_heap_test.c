// Near the minimum heap, full collections pass over what has not changed. They must find what a
// collection that looks at every object finds.
#include "policies/registry.h"
#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "tests/support/script.h"
#include "tests/support/support.h"

enum { SLOTS = 160000, REPLACEMENTS = 500000, NEIGHBOURS = 3000, BLOCK_BIRTHS = 4000 };

// Mostly neighbours die together, so that some parts of the heap change and others do not.
static void cache_with_soft_entries(script *self) {
    uint64_t *slots = hs_alloc(SLOTS, sizeof *slots), seed = 1, base = 0;
    for (uint64_t i = 0; i < SLOTS + REPLACEMENTS; i++) {
        seed = seed * 6364136223846793005u + 1442695040888963407u;
        if (i % NEIGHBOURS == 0)
            base = seed >> 33;
        uint64_t slot = i < SLOTS ? i : (base + (seed >> 40) % NEIGHBOURS) % SLOTS;
        if (i >= SLOTS && i % 12 == 0)
            hs_builder_soften(&self->builder, slots[slot]);
        else if (i >= SLOTS)
            script_free(self, slots[slot]);
        slots[slot] = script_allocate(self, 16 + 8 * (seed >> 60));
        if (i % BLOCK_BIRTHS == 0)
            hs_builder_flush(&self->builder);
    }
    free(slots);
}

static void add_to_digest(void *context, const hs_world *world, const hs_collection *collection) {
    (void)world;
    uint64_t *digest = context;
    const uint64_t figures[] = {*digest,
                                collection->allocated_bytes,
                                collection->heap.after_bytes,
                                collection->work.marked_bytes,
                                collection->work.copied_bytes,
                                collection->work.traced_objects};
    *digest = hs_hash(figures, sizeof figures);
}

static void turn_shortcuts_off(void *context, uint64_t allocation, uint64_t offset_bytes) {
    (void)context, (void)allocation, (void)offset_bytes;
}

static void every_collection_is_that_of_the_plain_path(void **state) {
    (void)state;
    static const struct {
        const char *policy, *parameters;
        uint64_t heap_mib;
    } cases[] = {
        {"hotspot-serial", "", 14},   {"hotspot-serial", "jdk=25", 14},
        {"hotspot-parallel", "", 16}, {"hotspot-parallel", "jdk=25", 16},
        {"hotspot-cms", "", 14},      {"hotspot-g1", "", 15},
    };
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        uint64_t digests[2] = {0};
        for (size_t is_plain = 0; is_plain < 2; is_plain++) {
            hs_trial trial = trial_of(hs_policy_named(cases[i].policy), cases[i].heap_mib * HS_MIB,
                                      cases[i].parameters);
            trial.check = false;
            trial.listener = (hs_listener){.collected = add_to_digest,
                                           .placed = is_plain ? turn_shortcuts_off : NULL,
                                           .context = &digests[is_plain]};
            hs_result result = script_replay(&(script){.write = cache_with_soft_entries}, trial);
            assert_true(result.collections[HS_COLLECTION_FULL] +
                            result.collections[HS_COLLECTION_CYCLE] >=
                        10);
        }
        assert_int_equal(digests[0], digests[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_collection_is_that_of_the_plain_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
