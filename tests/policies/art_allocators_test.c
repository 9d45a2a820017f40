// RosAlloc and the large-object space against the real allocators' recorded answers.
#include <string.h>

#include "policies/allocators/large_objects.h"
#include "policies/allocators/rosalloc.h"
#include "tests/support/support.h"

typedef struct {
    uint64_t id, bytes, offset_bytes; // No bytes for a free; HS_UNKNOWN as a failure's offset.
} operation;

typedef HS_ARRAY(operation) operations;

static operations read_operations(const char *name, size_t expected_failures) {
    operations list = {0};
    size_t failures = 0;
    for (char *next = (char *)run_ok("zstd -dc tests/data/art/%s.ops.zst", name); *next;
         next = strchr(next, '\n') + 1) {
        bool is_request = *next == 'a';
        operation read = {.id = strtoull(next + 1, &next, 10)};
        if (is_request) {
            read.bytes = strtoull(next, &next, 10);
            read.offset_bytes = next[1] == '-' ? HS_UNKNOWN : strtoull(next, &next, 10);
        }
        failures += read.offset_bytes == HS_UNKNOWN;
        hs_array_push(&list, read);
    }
    assert_int_equal(failures, expected_failures);
    return list;
}

static void replay_rosalloc(const char *name, uint64_t kibibytes, size_t failures) {
    operations list = read_operations(text_of("%s-%dk", name, (int)kibibytes), failures);
    bool sweeps = strncmp(name, "sweep", 5) == 0;
    hs_rosalloc_space space;
    hs_rosalloc_start(&space, HS_ROSALLOC_ANDROID_7, kibibytes * HS_KIB);
    HS_ARRAY(hs_place) places = {0}, dead = {0};
    for (const operation *next = list.items; next < list.items + list.count; next++) {
        hs_array_extend(&places, next->id + 1);
        hs_place *place = &places.items[next->id];
        if (!next->bytes && sweeps) {
            hs_array_push(&dead, *place);
        } else if (!next->bytes) {
            hs_rosalloc_release(&space, *place);
        } else {
            if (dead.count) {
                hs_rosalloc_revoke(&space);
                hs_rosalloc_release_all(&space, dead.items, dead.count);
                dead.count = 0;
            }
            *place = (hs_place){HS_UNKNOWN, next->bytes, 0};
            bool is_placed = hs_rosalloc_allocate(&space, 0, next->bytes, &place->offset_bytes);
            assert_int_equal(is_placed ? place->offset_bytes : HS_UNKNOWN, next->offset_bytes);
        }
    }
    hs_rosalloc_free(&space);
    hs_array_free(&places);
    hs_array_free(&dead);
    hs_array_free(&list);
}

static void single_frees_give_every_real_address_and_failure(void **state) {
    (void)state;
    replay_rosalloc("free-small", 4096, 2008);
    replay_rosalloc("free-edges", 3072, 2443);
}

static void revoking_and_bulk_frees_give_every_real_address_and_failure(void **state) {
    (void)state;
    replay_rosalloc("sweep-small", 2048, 105);
    replay_rosalloc("sweep-phases", 4096, 72);
}

static void the_bare_policy_places_objects_as_the_real_allocator_does(void **state) {
    (void)state;
    const char *lines = "zstd -dc tests/data/art/free-edges-3072k.ops.zst";
    run_ok(
        "%s | awk 'BEGIN { print \"op,id,size\" } { print ($1 == \"a\" ? \"alloc,\" : \"free,\") "
        "$2 "
        "\",\" $3 }' | heapsim replay - --policy rosalloc --heap 3m --keep-going --placements %s",
        lines, scratch_path("places.csv"));
    const char *real =
        run_ok("%s | awk 'BEGIN { print \"allocation,offset\" } $1 == \"a\" { print $2 - "
               "1 \",\" ($4 == \"-\" ? \"\" : $4) }'",
               lines);
    assert_true(strlen(real) > 17640 * 4);
    assert_true(strcmp(file_content(scratch_path("places.csv"), NULL), real) == 0);
}

static void the_free_list_space_gives_every_real_address_and_failure(void **state) {
    (void)state;
    operations list = read_operations("freelist-65536k", 69);
    hs_large_objects space = {.capacity_bytes = 64 * HS_MIB};
    HS_ARRAY(uint64_t) offsets = {0};
    for (const operation *next = list.items; next < list.items + list.count; next++) {
        hs_array_extend(&offsets, next->id + 1);
        uint64_t *offset_bytes = &offsets.items[next->id];
        if (next->bytes) {
            bool is_placed = hs_large_objects_allocate(&space, next->bytes, offset_bytes);
            assert_int_equal(is_placed ? *offset_bytes : HS_UNKNOWN, next->offset_bytes);
        } else {
            hs_large_objects_release(&space, *offset_bytes);
        }
    }
    hs_large_objects_free(&space);
    hs_array_free(&offsets);
    hs_array_free(&list);
}

// Those of Android 7 are the real allocator's. The older ones follow from its source.
static void runs_have_the_slots_and_headers_of_their_release(void **state) {
    (void)state;
    static const struct {
        hs_rosalloc_geometry geometry;
        uint32_t request_bytes, slot_bytes, slot_count, header_bytes;
    } runs[] = {
        {HS_ROSALLOC_ANDROID_7, 1, 8, 502, 80},
        {HS_ROSALLOC_ANDROID_7, 72, 72, 54, 208},
        {HS_ROSALLOC_ANDROID_7, 129, 144, 27, 208},
        {HS_ROSALLOC_ANDROID_7, 464, 464, 7, 848},
        {HS_ROSALLOC_ANDROID_7, 1025, 2048, 7, 2048},
        {HS_ROSALLOC_ANDROID_5_1, 8, 16, 249, 112},
        {HS_ROSALLOC_ANDROID_5_1, 72, 80, 50, 96},
        {HS_ROSALLOC_ANDROID_5_1, 272, 272, 119, 400},
        {HS_ROSALLOC_ANDROID_5_1, 1025, 2048, 63, 2048},
        {HS_ROSALLOC_ANDROID_5_0, 80, 80, 101, 112},
        {HS_ROSALLOC_ANDROID_5_0, 128, 128, 63, 128},
    };
    for (size_t i = 0; i < HS_LENGTH(runs); i++) {
        hs_rosalloc_bracket bracket =
            hs_rosalloc_bracket_of(runs[i].geometry, runs[i].request_bytes);
        assert_int_equal(bracket.slot_bytes, runs[i].slot_bytes);
        assert_int_equal(bracket.slot_count, runs[i].slot_count);
        assert_int_equal(bracket.header_bytes, runs[i].header_bytes);
    }
}

static void older_releases_reuse_the_lowest_slot_and_newer_ones_the_last_freed(void **state) {
    (void)state;
    for (hs_rosalloc_geometry geometry = 0; geometry <= HS_ROSALLOC_ANDROID_7; geometry++) {
        hs_rosalloc_space space;
        hs_rosalloc_start(&space, geometry, HS_MIB);
        hs_place places[4] = {{.bytes = 256}, {.bytes = 256}, {.bytes = 256}};
        for (size_t i = 0; i < 3; i++)
            assert_true(hs_rosalloc_allocate(&space, 0, 256, &places[i].offset_bytes));
        hs_rosalloc_release_all(&space, places, 2);
        assert_true(hs_rosalloc_allocate(&space, 0, 256, &places[3].offset_bytes));
        assert_int_equal(places[3].offset_bytes, geometry == HS_ROSALLOC_ANDROID_7 ? 512 : 256);
        hs_rosalloc_free(&space);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_frees_give_every_real_address_and_failure),
        cmocka_unit_test(revoking_and_bulk_frees_give_every_real_address_and_failure),
        cmocka_unit_test(the_bare_policy_places_objects_as_the_real_allocator_does),
        cmocka_unit_test(the_free_list_space_gives_every_real_address_and_failure),
        cmocka_unit_test(runs_have_the_slots_and_headers_of_their_release),
        cmocka_unit_test(older_releases_reuse_the_lowest_slot_and_newer_ones_the_last_freed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
