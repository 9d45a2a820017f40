// hotspot-g1, with default parameters, against what real JVMs did.
#include "policies/hotspot/g1/heap.h"
#include "tests/support/script.h"
#include "tests/support/support.h"

enum { SLOT_ARRAY_BYTES = 16 + 4 * 4096, ARRAY_HEADER_BYTES = 16 };

static void write_fill(script *self) {
    const uint64_t *bytes = self->argument;
    script_allocate_type(self, "byte[][]", SLOT_ARRAY_BYTES);
    for (int i = 0; i < 4096; i++)
        script_allocate(self, *bytes);
}

static uint64_t fill_count(uint64_t object_bytes, uint64_t heap_bytes, const char *parameters) {
    script fill = {.write = write_fill, .argument = &object_bytes};
    hs_result result = script_replay(&fill, trial_of(&hs_hotspot_g1, heap_bytes, parameters));
    assert_int_equal(result.refusals, 1);
    return result.failure.heap.allocations - 1;
}

static void write_one_array(script *self) {
    script_allocate(self, *(const uint64_t *)self->argument);
}

static bool array_fits(uint64_t bytes, uint64_t heap_bytes, const char *parameters) {
    script one = {.write = write_one_array, .argument = &bytes};
    return !script_replay(&one, trial_of(&hs_hotspot_g1, heap_bytes, parameters)).refusals;
}

// Counted on JDK 8, 17, 21 and 25 with a program that keeps byte arrays until it fails.
static void humongous_fill_counts_are_exact_on_every_jdk(void **state) {
    (void)state;
    static const int JDKS[] = {8, 17, 21, 25};
    static const struct {
        uint64_t heap_mib, region_mib, object_bytes, counts[4];
    } SETUPS[] = {
        {100, 4, 4 * HS_MIB + ARRAY_HEADER_BYTES, {12, 11, 12, 12}},
        {100, 4, 4 * HS_MIB, {24, 22, 24, 24}},
        {128, 1, HS_MIB + ARRAY_HEADER_BYTES, {63, 62, 63, 63}},
        {64, 1, HS_MIB / 2 + 8, {63, 61, 62, 62}},
    };
    for (size_t i = 0; i < HS_LENGTH(SETUPS); i++)
        for (size_t j = 0; j < HS_LENGTH(JDKS); j++)
            assert_int_equal(fill_count(SETUPS[i].object_bytes, SETUPS[i].heap_mib * HS_MIB,
                                        text_of("archive=on:jdk=%d:region=%dm", JDKS[j],
                                                (int)SETUPS[i].region_mib)),
                             SETUPS[i].counts[j]);
}

static void one_array_may_take_more_than_two_thirds_of_the_heap(void **state) {
    (void)state;
    assert_true(array_fits(400 * HS_MIB + ARRAY_HEADER_BYTES, 600 * HS_MIB, ""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(humongous_fill_counts_are_exact_on_every_jdk),
        cmocka_unit_test(one_array_may_take_more_than_two_thirds_of_the_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
