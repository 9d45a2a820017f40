// hotspot-serial against 16 real runs of a seeded workload, collection by collection.
#include <stdlib.h>
#include <string.h>

#include "policies/registry.h"
#include "sim/base/arithmetic.h"
#include "tests/support/script.h"
#include "tests/support/support.h"

enum {
    SLOT_COUNT = 16384,
    RUN_COUNT = 16,
    // JDK 25 starts with these archived objects in old; its first collection promotes the rest.
    ARCHIVE_BYTES = 1194680,
};

typedef struct {
    unsigned jdk, dead_ratio;
    uint64_t seed, start_bytes, failing_allocation;
    uint64_t young_count, full_count;
} real_run;

static uint64_t draw(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *state >> 33;
}

static uint64_t archive_bytes(const real_run *run) {
    return run->jdk == 25 ? ARCHIVE_BYTES : 0;
}

// Object 0 is what the JVM held before the workload began.
static void write_workload(script *self) {
    const real_run *run = self->argument;
    script_allocate(self, run->start_bytes - archive_bytes(run));
    hs_builder_mark(&self->builder, HS_EVENT_EXPLICIT_GC);
    uint64_t state = run->seed, *slots = calloc(SLOT_COUNT, sizeof *slots);
    for (uint64_t i = 0; i < run->failing_allocation + 1000; i++) {
        uint64_t a = draw(&state), b = draw(&state), c = draw(&state), d = draw(&state);
        uint64_t object = script_allocate(self, 16 + 8 * (b % (a % 1000 < 2 ? 131072 : 1024)));
        uint64_t *slot = &slots[d % (c % 8 == 0 ? hs_min(SLOT_COUNT, 64 + i / 32) : 64)];
        if (*slot)
            script_free(self, *slot);
        *slot = object;
    }
    free(slots);
}

static void read_runs(real_run runs[RUN_COUNT]) {
    size_t count = 0;
    const char *line = file_content("tests/data/hotspot/serial_sequences.tsv", NULL);
    while ((line = strchr(line, '\n')) && *++line) {
        char *end;
        real_run run = {.jdk = (unsigned)strtoul(line, NULL, 10)};
        run.dead_ratio = (unsigned)strtoul(strchr(line, '\t'), &end, 10);
        run.seed = strtoull(end, &end, 10);
        run.start_bytes = strtoull(end, &end, 10);
        run.failing_allocation = strtoull(end, &end, 10);
        if (strtoul(end, &end, 10) == 1) {
            assert_true(count < RUN_COUNT);
            runs[count++] = run;
        }
        *(end[1] == 'y' ? &runs[count - 1].young_count : &runs[count - 1].full_count) += 1;
    }
    assert_int_equal(count, RUN_COUNT);
}

typedef struct {
    uint64_t count;
    bool was_young;
    uint64_t allocated_bytes;
    unsigned jdk;
} tally;

// On 17 the table has one row for a young attempt and the full collection that it turned into.
static void count_row(void *context, const hs_world *world, const hs_collection *collection) {
    (void)world;
    tally *rows = context;
    bool is_same_pause = rows->was_young && rows->allocated_bytes == collection->allocated_bytes;
    rows->count += collection->index > 0 && !(rows->jdk == 17 && is_same_pause);
    rows->was_young = collection->kind == HS_COLLECTION_YOUNG;
    rows->allocated_bytes = collection->allocated_bytes;
}

static void every_run_fails_at_the_real_allocation(void **state) {
    (void)state;
    real_run runs[RUN_COUNT];
    read_runs(runs);
    for (const real_run *run = runs; run < runs + RUN_COUNT; run++) {
        hs_trial trial = trial_of(&hs_hotspot_serial, 33 * HS_MIB,
                                  text_of("jdk=%u:tlab=off:dead-ratio=%u:startup=%lu", run->jdk,
                                          run->dead_ratio, archive_bytes(run)));
        tally rows = {.jdk = run->jdk};
        trial.listener = (hs_listener){.collected = count_row, .context = &rows};
        trial.check = run->seed == 1;
        hs_result result =
            script_replay(&(script){.write = write_workload, .argument = run}, trial);
        assert_int_equal(result.failure.heap.allocations - 1, run->failing_allocation);
        // The order of copying, which no stream holds, decides how much dead wood stays.
        uint64_t real_count = run->young_count + run->full_count;
        assert_near(rows.count, real_count, 0.06 * (double)real_count);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_run_fails_at_the_real_allocation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
