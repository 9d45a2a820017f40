// The agent inside real JVMs. Expected values are those written into Subject.java.
#include <string.h>

#include "sim/base/arithmetic.h"
#include "tests/traces/support/recorded.h"

#define LINK "Subject$Link"

static int jdk_of(void **state) {
    return *(int *)*state;
}

// What the JVM itself holds is under 1 MiB on JDK 17, and under 2 MiB with JDK 25's archive.
static void assert_peak(const recorded *recording, uint64_t least_bytes, uint64_t held_bytes) {
    assert_in_range(recording->peak_bytes, least_bytes, held_bytes + 2 * HS_MIB);
}

static void every_birth_and_death_is_told_under_each_collector(void **state) {
    static const char *const collectors[] = {"Serial", "Parallel", "G1"};
    for (size_t i = 0; i < HS_LENGTH(collectors); i++) {
        const char *flags = text_of("-Xmx48m -XX:+Use%sGC", collectors[i]);
        const recorded *recording = record_subject("", jdk_of(state), flags, "counted");
        assert_int_equal(count_born(recording, LINK), 50000);
        assert_int_equal(count_alive(recording, LINK), 5000);
        assert_int_equal(recording->explicit_gcs, 2);
        assert_int_equal(recording->stream.origin.version, jdk_of(state));
        assert_int_equal(recording->stream.warnings.count, 0);
        assert_string_equal(hs_stream_property(&recording->stream, "collector"), collectors[i]);
    }
}

static void objects_keep_their_fields_length_and_thread(void **state) {
    const recorded *recording = record_subject(
        "", jdk_of(state), "-Dkey=secret -XX:OnError=secret -Xss2m", "counted --password=secret");
    const hs_catalog *catalog = &recording->stream.catalog;
    uint64_t link_object = find_object(recording, LINK, 0);
    const hs_type *link = &catalog->types.items[shape_of(recording, link_object)->type];
    const hs_type *base = &catalog->types.items[link->superclass];
    assert_memory_equal(link->fields, ((uint32_t[]){1, 0, 1, 1, 0}), sizeof link->fields);
    assert_memory_equal(base->fields, ((uint32_t[]){0, 1, 0, 0, 1}), sizeof base->fields);
    assert_string_equal(base->name, "Subject$Base");
    assert_string_equal(catalog->threads.items[recording->threads.items[link_object]], "main");

    uint64_t array = find_object(recording, "short[]", 12345);
    assert_int_equal(shape_of(recording, array)->bytes, 24712);
    assert_string_equal(catalog->threads.items[recording->threads.items[array]],
                        "worker \"one\" \U0001f600");

    assert_string_equal(hs_stream_property(&recording->stream, "jit"), "C1 only");
    assert_string_equal(hs_stream_property(&recording->stream, "command"), "Subject");
    assert_contains(hs_stream_property(&recording->stream, "flags"), "-Xss2m");
    assert_null(strstr(run_ok("heapsim convert %s -o - | head -40", scratch_path("subject.hst")),
                       "secret"));
}

// The layout is right if it gives the sizes that the JVM reported.
static void assert_layout_explains_sizes(int jdk, const char *flags) {
    const recorded *recording = record_subject("", jdk, flags, "brief");
    const hs_catalog *catalog = &recording->stream.catalog;
    hs_sizer sizer = {.layout = recording->stream.origin.layout};
    for (size_t i = 0; i < catalog->shapes.count; i++) {
        const hs_shape *shape = &catalog->shapes.items[i];
        const hs_type *type = &catalog->types.items[shape->type];
        if (type->is_array || !strcmp(type->name, LINK) || !strcmp(type->name, "java.lang.Object"))
            assert_int_equal(hs_sizer_computed_bytes(&sizer, catalog, shape->type, shape->length),
                             shape->bytes);
    }
    hs_sizer_free(&sizer);
}

static void the_layout_follows_the_flags(void **state) {
    assert_layout_explains_sizes(jdk_of(state), "");
    assert_layout_explains_sizes(jdk_of(state), "-XX:-UseCompressedOops");
    assert_layout_explains_sizes(jdk_of(state), "-XX:-UseCompressedClassPointers");
    assert_layout_explains_sizes(jdk_of(state), "-XX:ObjectAlignmentInBytes=32");
    if (jdk_of(state) >= 25)
        assert_layout_explains_sizes(jdk_of(state), "-XX:+UseCompactObjectHeaders");
}

static void a_site_is_the_innermost_frame_of_the_program(void **state) {
    const recorded *recording = record_subject("--sites", jdk_of(state), "", "listed");
    const char *line = run_ok("grep -n 'new long\\[77' tests/data/recorder/Subject.java");
    const char *site = text_of("Subject.listed(Subject.java:%ld)", strtol(line, NULL, 10));
    char **names = recording->stream.catalog.sites.names.items;
    assert_string_equal(names[shape_of(recording, find_object(recording, "long[]", 77))->site],
                        site);
    // An ArrayList grows by half from 10, and so comes to 1234.
    uint64_t backing = find_object(recording, "java.lang.Object[]", 1234);
    assert_string_equal(names[shape_of(recording, backing)->site], site);
}

static void a_steady_program_need_not_rebuild_its_soft_cache_at_each_checkpoint(void **state) {
    assert_in_range(count_born(record_subject("", jdk_of(state), "", "rebuilt"), LINK), 1, 10);
}

// The program fills 32 MiB, of which the recorder clears a little before it knows it for a cache.
static void a_soft_cache_is_not_live_but_the_recommended_heap_keeps_it(void **state) {
    const recorded *recording = record_subject("--precision high", jdk_of(state), "", "soft");
    assert_peak(recording, 4 * HS_MIB, 4 * HS_MIB);
    assert_contains(hs_stream_property(&recording->stream, HS_SOFT_CACHE),
                    "MiB, mostly through java.lang.ref.SoftReference to byte[]");
    json_t *answer = run_json("heapsim minheap %s --policy hotspot-serial --no-range --json",
                              scratch_path("subject.hst"));
    assert_in_range(integer_at(answer, "results.0.min_heap_bytes"), 6 * HS_MIB, 10 * HS_MIB);
    assert_true(integer_at(answer, "results.0.comfortable_heap_bytes") > 38 * HS_MIB);
    assert_contains(string_at(answer, "warnings.0"), "soft cache");
}

static void a_brief_peak_is_seen(void **state) {
    assert_peak(record_subject("", jdk_of(state), "", "spike"), 21 * HS_MIB / 2, 12 * HS_MIB);
}

static void a_growing_array_is_seen_with_its_copy(void **state) {
    assert_peak(record_subject("", jdk_of(state), "", "doubling"), 24 * HS_MIB, 24 * HS_MIB);
}

static void critical_sections_do_not_hide_deaths(void **state) {
    assert_peak(record_subject("", jdk_of(state), "", "critical"), 4 * HS_MIB, 8 * HS_MIB);
}

static void sixty_four_threads_lose_no_allocation(void **state) {
    const recorded *recording = record_subject("", jdk_of(state), "-XX:+UseG1GC", "threads");
    assert_int_equal(count_born(recording, LINK), 64 * 2000);
    assert_true(recording->stream.catalog.threads.count > 64);
    // A thread's turn lasts for a batch or until the clock's next tick, not for an object or two.
    size_t turns = 0;
    for (size_t i = 1; i < recording->threads.count; i++)
        turns += recording->threads.items[i] != recording->threads.items[i - 1];
    assert_in_range(turns, 64, recording->threads.count / 20);
}

static void virtual_threads_count_as_their_carriers(void **state) {
    const char *flags = "-Djdk.virtualThreadScheduler.parallelism=4";
    const recorded *recording = record_subject("--sites", jdk_of(state), flags, "virtual");
    assert_int_equal(count_born(recording, LINK), 500 * 100);
    assert_true(recording->stream.catalog.threads.count < 50);
}

static void the_stacks_of_virtual_threads_are_found(void **state) {
    const char *path = scratch_path("parked.hst");
    const char *flags = "-Djdk.virtualThreadScheduler.parallelism=1 -XX:MarkSweepDeadRatio=0 "
                        "-XX:TLABSize=16k -XX:-ResizeTLAB";
    double used_bytes = strtod(
        run_ok("heapsim record -o %s -- %s", path, subject_command(jdk_of(state), flags, "parked")),
        NULL);
    const recorded *recording = read_recording(path);
    assert_near(count_alive(recording, "jdk.internal.vm.StackChunk"), 2000, 100);
    assert_near(recording->peak_bytes, used_bytes, 0.05 * used_bytes);
}

static void what_stays_unexplained_is_told_and_widens_the_range(void **state) {
    const recorded *recording = record_subject("", jdk_of(state), "", "arrayClasses");
    assert_true(recording->stream.figures.peak_more_bytes > HS_MIB / 2);
    json_t *answer =
        run_json("heapsim minheap %s --policy ideal --json", scratch_path("subject.hst"));
    assert_contains(string_at(answer, "warnings.0"), "more than the recorder could account for");
    assert_true(integer_at(answer, "results.0.high_bytes") >
                integer_at(answer, "results.0.min_heap_bytes") + HS_MIB / 2);
}

static void the_resident_set_is_kept_with_the_part_beside_the_heap(void **state) {
    const hs_figures *figures =
        &record_subject("", jdk_of(state), "-Xms200m -Xmx200m -XX:+AlwaysPreTouch", "brief")
             ->stream.figures;
    assert_in_range(figures->committed_heap_bytes, 190 * HS_MIB, 200 * HS_MIB);
    assert_near(figures->peak_resident_bytes - figures->beside_heap_bytes, 200 * HS_MIB,
                2 * HS_MIB);
    assert_in_range(figures->beside_heap_bytes, 10 * HS_MIB, 100 * HS_MIB);
}

static void classes_can_still_be_unloaded(void **state) {
    const char *path = scratch_path("unloading.hst");
    assert_string_equal(run_ok("heapsim record --sites -o %s -- %s", path,
                               subject_command(jdk_of(state), "-Xcheck:jni", "unloading")),
                        "still loaded: 0\n");
    assert_int_equal(count_born(read_recording(path), "Subject$Base"), 200);
}

static void running_out_of_memory_leaves_the_full_heap_on_record(void **state) {
    const char *path = scratch_path("leak.hst");
    run_result result =
        run("heapsim record -o %s -- %s", path, subject_command(jdk_of(state), "-Xmx30m", "leak"));
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "java.lang.OutOfMemoryError");
    assert_contains(result.err, "ran out of memory while it was recorded");
    assert_contains(result.out, "held ");
    uint64_t held_bytes = strtoull(strstr(result.out, "held ") + 5, NULL, 10) * (16 * HS_KIB + 16);
    assert_true(held_bytes > 24 * HS_MIB);
    assert_peak(read_recording(path), held_bytes, held_bytes);
}

static void the_clock_counts_idle_time(void **state) {
    assert_true(record_subject("", jdk_of(state), "", "nap")->nanoseconds >= 400000000);
}

#define ON_JDK(test, jdk)                                                                          \
    {                                                                                              \
#test " on JDK " #jdk, test, NULL, NULL, &(int) {                                          \
            jdk                                                                                    \
        }                                                                                          \
    }
#define ON_OLD_AND_NEW(test) ON_JDK(test, 17), ON_JDK(test, 25)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OLD_AND_NEW(every_birth_and_death_is_told_under_each_collector),
        ON_JDK(every_birth_and_death_is_told_under_each_collector, 21),
        ON_OLD_AND_NEW(objects_keep_their_fields_length_and_thread),
        ON_OLD_AND_NEW(the_layout_follows_the_flags),
        ON_JDK(a_site_is_the_innermost_frame_of_the_program, 17),
        ON_OLD_AND_NEW(a_steady_program_need_not_rebuild_its_soft_cache_at_each_checkpoint),
        ON_OLD_AND_NEW(a_soft_cache_is_not_live_but_the_recommended_heap_keeps_it),
        ON_JDK(a_brief_peak_is_seen, 17),
        ON_JDK(a_growing_array_is_seen_with_its_copy, 17),
        ON_OLD_AND_NEW(critical_sections_do_not_hide_deaths),
        ON_OLD_AND_NEW(sixty_four_threads_lose_no_allocation),
        ON_JDK(virtual_threads_count_as_their_carriers, 21),
        ON_JDK(virtual_threads_count_as_their_carriers, 25),
        ON_JDK(the_stacks_of_virtual_threads_are_found, 21),
        ON_JDK(the_stacks_of_virtual_threads_are_found, 25),
        ON_JDK(what_stays_unexplained_is_told_and_widens_the_range, 17),
        ON_JDK(the_resident_set_is_kept_with_the_part_beside_the_heap, 17),
        ON_OLD_AND_NEW(classes_can_still_be_unloaded),
        ON_OLD_AND_NEW(running_out_of_memory_leaves_the_full_heap_on_record),
        ON_JDK(the_clock_counts_idle_time, 17),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
