// The dlmalloc model against the real allocator's recorded answers, and against a naive twin.
#include "policies/allocators/dlmalloc.h"

#include <string.h>

#include "sim/base/random.h"
#include "tests/support/support.h"

typedef struct {
    hs_mspace mspace;
    HS_ARRAY(hs_place) places; // By id.
    hs_located_list batch;
    bool frees_in_batches;
    size_t failures;
} recording;

static uint64_t next_number(char **words) {
    return strtoull(strsep(words, " "), NULL, 10);
}

static void replay_allocation(recording *run, char **words) {
    uint64_t id = next_number(words), bytes = next_number(words), offset = next_number(words);
    hs_array_extend(&run->places, id + 1);
    hs_place *place = &run->places.items[id];
    bool is_placed = hs_mspace_allocate(&run->mspace, bytes, place);
    assert_int_equal(is_placed ? place->offset_bytes : 0, offset);
    run->failures += !is_placed;
}

static void replay_line(recording *run, char *words) {
    char operation = *strsep(&words, " ");
    if (operation == 'a') {
        replay_allocation(run, &words);
    } else if (operation == 'f') {
        hs_chunk chunk = hs_chunk_of(run->places.items[next_number(&words)]);
        if (run->frees_in_batches)
            hs_array_push(&run->batch, (hs_located){chunk.offset_bytes, chunk.bytes});
        else
            hs_mspace_free(&run->mspace, chunk);
    } else if (operation == 'b') {
        hs_mspace_free_all(&run->mspace, &run->batch);
        hs_mspace_trim_if_due(&run->mspace);
    } else if (operation == 'l') {
        hs_mspace_set_limit(&run->mspace, next_number(&words));
    } else {
        hs_mspace_trim(&run->mspace);
    }
    if (words)
        assert_int_equal(run->mspace.footprint_bytes, next_number(&words));
}

// Returns how many requests failed.
static size_t replay_file(const char *name, hs_dlmalloc_version version, uint64_t footprint_bytes,
                          uint64_t region_bytes) {
    recording run = {.frees_in_batches = footprint_bytes < region_bytes};
    hs_mspace_start(&run.mspace, version, footprint_bytes, region_bytes);
    char *text = strdup(run_ok("zstd -dc tests/data/dlmalloc/%s.zst", name)), *rest = text, *line;
    while ((line = strsep(&rest, "\n")) && *line)
        replay_line(&run, line);
    assert_true(run.places.count > 18000);
    free(text);
    hs_mspace_destroy(&run.mspace);
    hs_array_free(&run.places);
    hs_array_free(&run.batch);
    return run.failures;
}

static void every_address_and_failure_in_a_fixed_capacity_is_the_real_one(void **state) {
    (void)state;
    static const struct {
        const char *name;
        uint64_t kibibytes;
        size_t failures;
    } files[] = {{"small", 1024, 0},      {"mixed", 49152, 0}, {"sweep", 32768, 0},
                 {"exhaust", 2048, 2074}, {"ties", 8192, 217}, {"bitmaps", 24576, 44}};
    for (size_t i = 0; i < HS_LENGTH(files); i++) {
        uint64_t bytes = files[i].kibibytes * HS_KIB;
        const char *name = text_of("%s-%dk.ops", files[i].name, (int)files[i].kibibytes);
        assert_int_equal(replay_file(name, HS_DLMALLOC_2_8_6, bytes, bytes), files[i].failures);
    }
}

static void kitkat_grows_and_trims_as_the_real_one(void **state) {
    (void)state;
    assert_int_equal(replay_file("kitkat.gops", HS_DLMALLOC_2_8_6, 4096, HS_GIB), 349);
}

static void gingerbread_grows_as_the_real_one(void **state) {
    (void)state;
    assert_int_equal(replay_file("gingerbread.gops", HS_DLMALLOC_2_8_3, 256 * HS_KIB, 12 * HS_MIB),
                     90);
}

// The twin keeps its binned chunks in one list, oldest first, and searches all of it every time.
typedef struct {
    HS_ARRAY(hs_chunk) binned;
    hs_chunk victim, top;
} twin;

static hs_chunk twin_unbin(twin *self, hs_chunk *chunk) {
    hs_chunk taken = *chunk;
    memmove(chunk, chunk + 1, (size_t)(hs_array_last(&self->binned) - chunk) * sizeof *chunk);
    self->binned.count--;
    return taken;
}

static hs_chunk twin_cut(hs_chunk *from, uint64_t bytes, uint64_t least_rest_bytes) {
    hs_chunk taken = {from->offset_bytes,
                      from->bytes - bytes < least_rest_bytes ? from->bytes : bytes};
    *from = (hs_chunk){taken.offset_bytes + taken.bytes, from->bytes - taken.bytes};
    return taken;
}

static hs_chunk *twin_best_fit(twin *self, uint64_t bytes) {
    hs_chunk *best = NULL;
    for (size_t i = 0; i < self->binned.count; i++) {
        hs_chunk *chunk = &self->binned.items[i];
        if (chunk->bytes >= bytes && (!best || chunk->bytes < best->bytes ||
                                      (chunk->bytes == best->bytes && best->bytes < 256)))
            best = chunk;
    }
    return best;
}

static hs_chunk twin_allocate(twin *self, uint64_t request_bytes) {
    uint64_t bytes = request_bytes < 12 ? 16 : (request_bytes + 11) / 8 * 8;
    hs_chunk *best = twin_best_fit(self, bytes);
    bool victim_fits = self->victim.bytes >= bytes;
    if (best && (!victim_fits || (bytes < 256 ? best->bytes <= hs_min(bytes + 8, 248)
                                              : best->bytes < self->victim.bytes))) {
        hs_chunk rest = twin_unbin(self, best), taken = twin_cut(&rest, bytes, 16);
        hs_chunk to_bin = bytes < 256 && rest.bytes ? self->victim : rest;
        if (bytes < 256 && rest.bytes)
            self->victim = rest;
        if (to_bin.bytes)
            hs_array_push(&self->binned, to_bin);
        return taken;
    }
    if (victim_fits)
        return twin_cut(&self->victim, bytes, 16);
    return bytes < self->top.bytes ? twin_cut(&self->top, bytes, 0) : (hs_chunk){0};
}

static bool twin_join(hs_chunk *chunk, hs_chunk other) {
    bool touches = other.offset_bytes + other.bytes == chunk->offset_bytes ||
                   other.offset_bytes == chunk->offset_bytes + chunk->bytes;
    if (touches && other.bytes)
        *chunk =
            (hs_chunk){hs_min(chunk->offset_bytes, other.offset_bytes), chunk->bytes + other.bytes};
    return touches && other.bytes;
}

static void twin_free(twin *self, hs_chunk chunk) {
    for (size_t i = self->binned.count; i-- > 0;)
        if (twin_join(&chunk, self->binned.items[i]))
            twin_unbin(self, &self->binned.items[i]);
    bool has_victim = twin_join(&chunk, self->victim);
    if (has_victim)
        self->victim.bytes = 0;
    if (twin_join(&chunk, self->top))
        self->top = chunk;
    else if (has_victim)
        self->victim = chunk;
    else
        hs_array_push(&self->binned, chunk);
}

// The twin frees one at a time what the model frees in one call.
static void sweep_both(hs_mspace *mspace, twin *naive, hs_located_list *held, hs_random *random) {
    hs_located_list dead = {0};
    uint64_t percent_dying = hs_random_below(random, 100);
    size_t kept = 0;
    for (size_t i = 0; i < held->count; i++) {
        if (hs_random_below(random, 100) < percent_dying)
            hs_array_push(&dead, held->items[i]);
        else
            held->items[kept++] = held->items[i];
    }
    held->count = kept;
    hs_sort_by_offset(&dead);
    for (size_t i = 0; i < dead.count; i++)
        twin_free(naive, (hs_chunk){dead.items[i].offset_bytes, dead.items[i].value});
    hs_mspace_free_all(mspace, &dead);
    hs_array_free(&dead);
}

static void random_requests_and_sweeps_go_as_in_a_naive_twin(void **state) {
    (void)state;
    const uint64_t capacity_bytes = 2 * HS_MIB;
    hs_random random = {7};
    hs_mspace mspace;
    hs_mspace_start(&mspace, HS_DLMALLOC_2_8_6, capacity_bytes, capacity_bytes);
    twin naive = {.top = {480, capacity_bytes - 520}};
    hs_located_list held = {0};
    size_t failures = 0;
    for (int step = 0; step < 200000; step++) {
        uint64_t kind = hs_random_below(&random, 100);
        uint64_t bytes = kind < 3 ? 16384 * hs_random_below(&random, 8)
                                  : hs_random_below(&random, kind < 15 ? 2000 : 280);
        hs_place place;
        hs_chunk expected = twin_allocate(&naive, bytes);
        assert_int_equal(hs_mspace_allocate(&mspace, bytes, &place), expected.bytes > 0);
        if (expected.bytes) {
            hs_chunk chunk = hs_chunk_of(place);
            assert_memory_equal(&chunk, &expected, sizeof chunk);
            hs_array_push(&held, (hs_located){chunk.offset_bytes, chunk.bytes});
        }
        failures += !expected.bytes;
        if (hs_random_below(&random, 400) == 0)
            sweep_both(&mspace, &naive, &held, &random);
    }
    assert_true(failures > 0);
    hs_mspace_destroy(&mspace);
    hs_array_free(&naive.binned);
    hs_array_free(&held);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_address_and_failure_in_a_fixed_capacity_is_the_real_one),
        cmocka_unit_test(kitkat_grows_and_trims_as_the_real_one),
        cmocka_unit_test(gingerbread_grows_as_the_real_one),
        cmocka_unit_test(random_requests_and_sweeps_go_as_in_a_naive_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
