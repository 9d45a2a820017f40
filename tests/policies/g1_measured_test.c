// hotspot-g1, with default parameters, against what real JVMs did.
#include <stdlib.h>
#include <string.h>

#include "policies/hotspot/g1/heap.h"
#include "tests/support/script.h"
#include "tests/support/support.h"

enum { MAX_CELLS = 20, SLOT_ARRAY_BYTES = 16 + 4 * 4096, ARRAY_HEADER_BYTES = 16 };

// Calls `check` with the cells of each G1 row, and returns how many there were.
static int each_g1_row(const char *path, void (*check)(char **cells)) {
    char *copy = strdup(file_content(path, NULL)), *rest = copy;
    int count = 0;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *cells[MAX_CELLS] = {0};
        for (size_t i = 0; i < MAX_CELLS; i++)
            cells[i] = strsep(&line, "\t");
        if (cells[1] && !strcmp(cells[1], "g1")) {
            check(cells);
            count++;
        }
    }
    free(copy);
    return count;
}

static uint64_t number(const char *text) {
    return strtoull(text, NULL, 10);
}

// The flag's value as the parameter `name`, or "" without the flag.
static const char *parameter_for(const char *flags, const char *flag, const char *name) {
    const char *value = strstr(flags, flag);
    if (!value)
        return "";
    value += strlen(flag);
    return text_of(":%s=%.*s", name, (int)strcspn(value, " "), value);
}

static void check_geometry(char **cells) {
    enum { JDK, FLAGS = 2, MAX_HEAP, INITIAL_HEAP, MAX_YOUNG = 6, REGION, COMPRESSED_OOPS };
    const char *flags = cells[FLAGS], *limit = strstr(flags, "-Xmx");
    char *unit = "";
    uint64_t heap_bytes = limit ? strtoull(limit + 4, &unit, 10) * HS_MIB : number(cells[MAX_HEAP]);
    hs_trial trial = trial_of(&hs_hotspot_g1, *unit == 'g' ? 1024 * heap_bytes : heap_bytes,
                              text_of("jdk=%d%s%s", (int)number(cells[JDK]),
                                      parameter_for(flags, "-Xmn", "young"),
                                      parameter_for(flags, "NewRatio=", "new-ratio")));
    trial.config.initial_heap_bytes = number(cells[INITIAL_HEAP]);
    hs_g1_settings settings;
    hs_origin origin = {0};
    hs_error error;
    assert_true(hs_g1_settings_read(&settings, &trial.config, &origin, &error));

    uint64_t region_bytes = settings.region_bytes;
    assert_int_equal(region_bytes, number(cells[REGION]));
    assert_int_equal(settings.region_count * region_bytes, number(cells[MAX_HEAP]));
    assert_int_equal(settings.initial_region_count * region_bytes, number(cells[INITIAL_HEAP]));
    assert_int_equal(hs_g1_young_bounds_at(&settings, settings.region_count).most * region_bytes,
                     number(cells[MAX_YOUNG]));
    assert_int_equal(hs_g1_layout(&trial.config, &origin).reference_bytes,
                     strcmp(cells[COMPRESSED_OOPS], "true") ? 8 : 4);
}

static void geometry_is_that_of_the_real_jvm(void **state) {
    (void)state;
    assert_int_equal(each_g1_row("tests/data/hotspot/geometry.tsv", check_geometry), 44);
}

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

static void write_holes(script *self) {
    script_allocate_type(self, "byte[][]", SLOT_ARRAY_BYTES);
    for (int i = 0; i < 52; i++)
        script_allocate(self, HS_MIB);
    for (uint64_t object = 1; object <= 52; object += 2)
        script_free(self, object);
    script_allocate(self, 16 * HS_MIB);
}

static void check_oom_point(char **cells) {
    enum { JDK, TEST = 3, OBJECT_BYTES, RUN };
    const char *parameters = text_of("jdk=%d", (int)number(cells[JDK]));
    uint64_t runs[] = {number(cells[RUN]), number(cells[RUN + 1]), number(cells[RUN + 2])};
    uint64_t least = hs_min(runs[0], hs_min(runs[1], runs[2]));
    uint64_t most = hs_max(runs[0], hs_max(runs[1], runs[2]));
    if (!strcmp(cells[TEST], "fill")) {
        uint64_t slack = hs_max(1, most / 50);
        assert_in_range(fill_count(number(cells[OBJECT_BYTES]), 64 * HS_MIB, parameters),
                        least - slack, most + slack);
    } else if (!strcmp(cells[TEST], "largest_kib")) {
        assert_true(array_fits(most * HS_KIB, 64 * HS_MIB, parameters));
        assert_false(array_fits((most + 1) * HS_KIB, 64 * HS_MIB, parameters));
    } else {
        hs_result result = script_replay(&(script){.write = write_holes},
                                         trial_of(&hs_hotspot_g1, 64 * HS_MIB, parameters));
        assert_int_equal(result.refusals, !strcmp(cells[RUN], "OOM"));
        if (result.refusals)
            assert_int_equal(result.failure.cause, HS_CAUSE_FRAGMENTATION);
    }
}

static void memory_runs_out_where_the_real_jvm_did(void **state) {
    (void)state;
    assert_int_equal(each_g1_row("tests/data/hotspot/oom_points.tsv", check_oom_point), 16);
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
            assert_int_equal(
                fill_count(SETUPS[i].object_bytes, SETUPS[i].heap_mib * HS_MIB,
                           text_of("jdk=%d:region=%dm", JDKS[j], (int)SETUPS[i].region_mib)),
                SETUPS[i].counts[j]);
}

static void one_array_may_take_more_than_two_thirds_of_the_heap(void **state) {
    (void)state;
    assert_true(array_fits(400 * HS_MIB + ARRAY_HEADER_BYTES, 600 * HS_MIB, ""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(geometry_is_that_of_the_real_jvm),
        cmocka_unit_test(memory_runs_out_where_the_real_jvm_did),
        cmocka_unit_test(humongous_fill_counts_are_exact_on_every_jdk),
        cmocka_unit_test(one_array_may_take_more_than_two_thirds_of_the_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
