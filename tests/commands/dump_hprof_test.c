// The HPROF container, reachability, and HotSpot's sizes, on files written here.
#include <stdio.h>

#include "policies/dump_rules.h"
#include "sim/dump/pins.h"
#include "sim/dump/prospects.h"
#include "sim/dump/tally.h"
#include "tests/commands/support/hprof_writer.h"
#include "traces/dumps/dump.h"
#include "traces/registry.h"

// Each class object is 96 bytes from the next, and the other objects follow them.
#define BASE UINT64_C(0xfc000000)
#define OBJECT BASE
#define CLASS (BASE + 96)
#define NODE (BASE + 2 * 96)
#define NODES (BASE + 3 * 96)
#define REFERENCE (BASE + 4 * 96)
#define SOFT (BASE + 5 * 96)
#define WEAK (BASE + 6 * 96)
#define FIRST (BASE + 7 * 96)

static hprof start_at(uint64_t milliseconds) {
    hprof dump = hprof_start("1.0.2", 8, milliseconds);
    hprof_string(&dump, "17.0.15+6");
    hprof_add_class(&dump, (hprof_class){OBJECT, .name = "java/lang/Object"});
    hprof_add_class(&dump, (hprof_class){CLASS, OBJECT, .name = "java/lang/Class"});
    hprof_declare(&dump, (hprof_class){NODE, OBJECT, "app/Node", .fields = {"Lnext", "Jcount"}});
    hprof_add_class(&dump, (hprof_class){NODES, OBJECT, .name = "[Lapp/Node;"});
    hprof_add_class(&dump, (hprof_class){REFERENCE, OBJECT, "java/lang/ref/Reference",
                                         .fields = {"Lreferent"}});
    hprof_add_class(&dump, (hprof_class){SOFT, REFERENCE, .name = "java/lang/ref/SoftReference"});
    hprof_add_class(&dump, (hprof_class){WEAK, REFERENCE, .name = "java/lang/ref/WeakReference"});
    return dump;
}

// With compressed pointers a node takes 12 + 4 + 8 bytes, and a reference 12 + 4.
static hprof small_heap(void) {
    hprof dump = start_at(0);
    hprof_root(&dump, FIRST);
    hprof_object_array(&dump, FIRST, NODES, 2, FIRST + 24); // 24 bytes
    hprof_instance(&dump, FIRST + 24, NODE, FIRST + 48);    // It comes before its class.
    hprof_end_segment(&dump);
    hprof_describe(&dump, NODE);
    hprof_array(&dump, FIRST + 48, 'I', 4);                  // 32 bytes, live
    hprof_array(&dump, FIRST + 80, 'I', 996);                // A filler of 4000 bytes
    hprof_instance(&dump, FIRST + 4080, NODE, FIRST + 4104); // Garbage,
    hprof_array(&dump, FIRST + 4104, 'I', 6);                // and so are these 40 bytes.
    hprof_root(&dump, FIRST + 4144);
    hprof_instance(&dump, FIRST + 4144, SOFT, FIRST + 4160);
    hprof_array(&dump, FIRST + 4160, 'B', 984); // 1000 bytes, softly held
    hprof_root(&dump, FIRST + 5160);
    hprof_instance(&dump, FIRST + 5160, WEAK, FIRST + 5176);
    hprof_array(&dump, FIRST + 5176, 'I', 46); // 200 bytes, weakly held
    return dump;
}

static const char *small_file(void) {
    hprof dump = small_heap();
    return hprof_save(&dump, "small.hprof");
}

static void records_are_counted_as_written(void **state) {
    (void)state;
    json_t *info = run_json("heapsim info %s --json", small_file());
    assert_string_equal(string_at(info, "format"), "hprof");
    assert_int_equal(integer_at(info, "records.classes"), 7);
    assert_int_equal(integer_at(info, "records.instances"), 4);
    assert_int_equal(integer_at(info, "records.object_arrays"), 1);
    assert_int_equal(integer_at(info, "records.primitive_arrays"), 5);
    assert_int_equal(integer_at(info, "allocated_bytes"), 7 * 96 + 5376);
    assert_int_equal(integer_at(info, "runtime_version"), 17);
    assert_contains(run_ok("heapsim info %s", small_file()), "7 classes, 4 instances");
    assert_contains(run_ok("heapsim info %s --csv", small_file()), "class,app.Node,2,48");
}

static void fillers_are_holes_and_the_unreachable_is_garbage(void **state) {
    (void)state;
    json_t *frag = run_json("heapsim frag %s --json", small_file());
    assert_string_equal(string_at(frag, "layout"), "hotspot-compressed");
    assert_int_equal(integer_at(frag, "overlaps"), 0);
    assert_int_equal(integer_at(frag, "spaces.0.holes"), 1);
    assert_int_equal(integer_at(frag, "spaces.0.hole_bytes"), 4000);
    assert_int_equal(integer_at(frag, "spaces.0.hole_sizes.0.from_bytes"), 2048);
    assert_int_equal(integer_at(frag, "spaces.0.garbage_bytes"), 24 + 40 + 200);
    assert_int_equal(integer_at(frag, "spaces.0.soft_bytes"), 1000);
    assert_int_equal(integer_at(frag, "spaces.0.live_bytes"), 7 * 96 + 80 + 2 * 16 + 1000);
    assert_int_equal(integer_at(frag, "compaction_gain_bytes"), 0); // A full GC packs it.
    assert_int_equal(integer_at(entry_named(frag, "classes", "int[]"), "bytes"), 32 + 40 + 200);
    assert_int_equal(integer_at(entry_named(frag, "classes", "app.Node"), "live_objects"), 1);
    assert_contains(run_ok("heapsim frag %s --csv", small_file()), "holes,heap,1,4000");
}

// Serial gives old two thirds of 12 MiB.
static void a_request_must_fit_one_generation(void **state) {
    (void)state;
    const char *command =
        text_of("heapsim frag %s --layout auto:region=0 --heap 12m --json", small_file());
    assert_true(json_is_true(json_at(run_json("%s --request 7m", command), "request.fits")));
    json_t *frag = run_json("%s --request 9m", command);
    assert_string_equal(string_at(frag, "request.cause"), "sizing-rule");
    assert_int_equal(integer_at(frag, "largest_allocation_bytes.after_gc"), (8 << 20) - 784);
    assert_string_equal(string_at(run_json("%s --request 12m", command), "request.cause"), "full");
    frag = run_json("heapsim frag %s --request 9m --json", small_file());
    assert_true(json_is_null(json_at(frag, "request.fits")));
}

// Of 12 MiB, Serial would have 8 for an array, and G1 all but the region in use.
static void an_unknown_collector_settles_only_what_all_agree_on(void **state) {
    (void)state;
    const char *command = text_of("heapsim frag %s --heap 12m --json", small_file());
    assert_true(json_is_true(json_at(run_json("%s --request 7m", command), "request.fits")));
    assert_true(json_is_false(json_at(run_json("%s --request 11265k", command), "request.fits")));
    json_t *frag = run_json("%s --request 11m", command);
    assert_true(json_is_null(json_at(frag, "request.fits")));
    assert_true(json_is_null(json_at(frag, "request.cause")));
    assert_true(json_is_null(json_at(frag, "largest_allocation_bytes.after_gc")));
    assert_contains(string_at(frag, "request.reasoning"), "depends on the collector");
}

// Serial's old has 8 of 12 MiB, and a full collection moves eden's 1 MiB into it.
static void less_may_fit_after_a_collection(void **state) {
    (void)state;
    hprof dump = start_at(0);
    hprof_rooted_array(&dump, FIRST, 'B', (1 << 20) - 7 * 96 - 16);
    hprof_rooted_array(&dump, BASE + (4 << 20), 'B', (1 << 20) - 16);
    const char *command =
        text_of("heapsim frag %s --layout auto:region=0 --heap 12m", hprof_save(&dump, "young"));
    json_t *frag = run_json("%s --json", command);
    assert_int_equal(integer_at(frag, "largest_allocation_bytes.now"), 7 << 20);
    assert_int_equal(integer_at(frag, "largest_allocation_bytes.after_gc"), 6 << 20);
    assert_contains(run_ok("%s --verbose", command), "from young to old");
}

// Regions 0, 10 and 20 are in use, and the array in 10 is humongous.
static const char *sparse_g1_command(void) {
    hprof dump = start_at(0);
    hprof_rooted_array(&dump, FIRST, 'B', 8);
    hprof_rooted_array(&dump, BASE + (10 << 20), 'B', 1000000);
    hprof_rooted_array(&dump, BASE + (20 << 20), 'B', 8);
    return text_of("heapsim frag %s --layout auto:region=1m --json", hprof_save(&dump, "sparse"));
}

static void holes_beyond_the_limit_serve_no_request(void **state) {
    (void)state;
    json_t *frag = run_json("%s --heap 8m --request 6m", sparse_g1_command());
    assert_int_equal(integer_at(frag, "largest_allocation_bytes.now"), (8 - 3) << 20);
    assert_true(json_is_false(json_at(frag, "request.fits_now")));
    assert_contains(run("%s --heap 8m", sparse_g1_command()).err, "span 21 MiB");
}

// A collection leaves regions 0 to 10, and compaction two.
static void compaction_gains_only_what_a_collection_does_not(void **state) {
    (void)state;
    json_t *frag = run_json("%s", sparse_g1_command());
    assert_int_equal(integer_at(frag, "compaction_gain_bytes"), (11 - 2) << 20);
}

// HotSpot's longest array has Integer.MAX_VALUE - 2 elements.
static void no_array_is_larger_than_the_longest_of_longs(void **state) {
    (void)state;
    json_t *frag = run_json("heapsim frag %s --heap 100g --request 20g --json", small_file());
    assert_true(json_is_false(json_at(frag, "request.fits")));
    assert_true(json_is_null(json_at(frag, "request.min_heap_bytes")));
    assert_contains(string_at(frag, "request.reasoning"), "fits no heap");
    assert_int_equal(integer_at(frag, "largest_allocation_bytes.now"),
                     16 + 8 * (INT32_MAX - UINT64_C(2)));
}

static void the_user_may_name_the_layout(void **state) {
    (void)state;
    json_t *frag = run_json("heapsim frag %s --layout HotSpot-Uncompressed --json", small_file());
    assert_string_equal(string_at(frag, "layout"), "hotspot-uncompressed");
    assert_true(integer_at(frag, "overlaps") > 0);
    assert_contains(string_at(frag, "warnings.0"), "leave --layout out");
    frag = run_json("heapsim frag %s --layout auto:region=2m --json", small_file());
    assert_int_equal(integer_at(frag, "spaces.0.unit_bytes"), 2 << 20);
    assert_contains(run("heapsim frag %s --layout arm", small_file()).err, "dalvik-arm");
    assert_contains(run("heapsim frag %s --layout auto:align=24", small_file()).err, "of two");
}

static void gzip_members_and_pipes_give_the_same(void **state) {
    (void)state;
    const char *path = small_file(), *plain = run_ok("heapsim frag %s --csv", path);
    assert_string_equal(run_ok("cat %s | heapsim frag - --csv", path), plain);
    assert_string_equal(
        run_ok("{ head -c 777 %s | gzip; tail -c +778 %s | gzip; } | heapsim frag - --csv", path,
               path),
        plain);
}

static void the_last_of_several_dumps_is_the_default(void **state) {
    (void)state;
    hprof dump = small_heap();
    hprof_end_dump(&dump);
    hprof_describe(&dump, OBJECT);
    hprof_array(&dump, FIRST, 'J', 10);
    const char *path = hprof_save(&dump, "two.hprof");
    assert_int_equal(integer_at(run_json("heapsim info %s --json", path), "records.classes"), 1);
    json_t *first = run_json("heapsim info %s --dump 0 --json", path);
    assert_int_equal(integer_at(first, "records.classes"), 7);
    assert_int_equal(integer_at(first, "dumps_in_file"), 2);
    assert_contains(run("heapsim info %s --dump 2", path).err, "the file holds 2");
}

// Two arrays of 2.25 GiB, in one record whose length has wrapped. Each is 36 frames of zeros.
static void a_dump_may_pass_4_gib(void **state) {
    (void)state;
    const uint64_t length = 9 << 25, array_bytes = 16 + 8 * length;
    hprof dump = start_at(0);
    put_number(&dump.file, 0x0c, 1);
    put_number(&dump.file, 0, 4);
    put_number(&dump.file, dump.heap.count + 2 * (18 + 8 * length), 4);
    hs_array_append(&dump.file, dump.heap.items, dump.heap.count);
    dump.heap.count = 0;
    const char *path = scratch_path("large.zst"), *zeros = scratch_path("zeros.zst");
    run_ok("zstd <%s >%s && head -c 64M /dev/zero | zstd >%s", hprof_save(&dump, "start"), path,
           zeros);
    for (uint64_t i = 0; i < 2; i++) {
        hs_text head = {0};
        put_number(&head, 0x23, 1);
        put_number(&head, FIRST + i * array_bytes, 8);
        put_number(&head, length, 8);
        put_number(&head, 11, 1);
        run_ok("{ zstd <%s; for i in $(seq 36); do cat %s; done; } >>%s",
               scratch_bytes("head", head.items, head.count), zeros, path);
        hs_array_free(&head);
    }
    json_t *info = run_json("heapsim info %s --json", path);
    assert_int_equal(integer_at(entry_named(info, "classes", "long[]"), "bytes"), 2 * array_bytes);
    assert_int_equal(json_array_size(json_at(info, "warnings")), 0);
}

// HotSpot writes 2^32 - 1 bytes of a record at most, of which the array's head takes 18.
static json_t *frag_of_cut_array(uint64_t next_address) {
    const uint64_t data_bytes = (UINT32_MAX - 18) / 8 * 8;
    hprof dump = start_at(0);
    hprof_rooted_array(&dump, next_address, 'B', 8);
    hprof_root(&dump, FIRST);
    hprof_end_segment(&dump);
    put_number(&dump.file, 0x1c, 1);
    put_number(&dump.file, 18 + data_bytes, 8);
    put_number(&dump.file, 0x23, 1);
    put_number(&dump.file, FIRST, 8);
    put_number(&dump.file, data_bytes / 8, 8);
    put_number(&dump.file, 11, 1);
    const char *path = hprof_save(&dump, "cut.hprof");
    run_ok("truncate -s +%lu %s && printf '\\054' >>%s && truncate -s +8 %s", data_bytes, path,
           path, path);
    return run_json("heapsim frag %s --layout hotspot-compressed --json", path);
}

static void an_array_that_was_cut_short_leaves_no_hole(void **state) {
    (void)state;
    const uint64_t real_bytes = 16 + 8 * UINT64_C(700000000);
    json_t *frag = frag_of_cut_array(FIRST + real_bytes);
    assert_int_equal(integer_at(entry_named(frag, "classes", "long[]"), "bytes"), real_bytes);
    assert_contains(string_at(frag, "warnings.0"), "cut the long[]");
    assert_true(json_is_null(json_at(frag_of_cut_array(BASE - 24), "total.hole_bytes")));
}

static json_t *frag_of_parked_thread(const char *jdk) {
    hprof dump = start_at(0);
    hprof_string(&dump, jdk);
    hprof_add_class(
        &dump, (hprof_class){BASE - 96, OBJECT, "jdk/internal/vm/StackChunk", .fields = {"Isize"}});
    hprof_array(&dump, FIRST, 'B', 984);
    hprof_root(&dump, FIRST + 1000);
    hprof_instance(&dump, FIRST + 1000, BASE - 96, 10);
    return run_json("heapsim frag %s --json", hprof_save(&dump, "parked.hprof"));
}

static void jdk_21_hides_what_virtual_threads_hold(void **state) {
    (void)state;
    json_t *frag = frag_of_parked_thread("21.0.1+12");
    assert_int_equal(integer_at(frag, "total.garbage_bytes"), 0);
    assert_contains(string_at(frag, "warnings.0"), "virtual threads");
    assert_int_equal(integer_at(frag_of_parked_thread("22.0.1+8"), "total.garbage_bytes"), 1000);
}

// A region of 16 MiB with an array that starts in its very middle, and a tail of 64 bytes.
static void a_region_size_in_doubt_is_said_to_be(void **state) {
    (void)state;
    const uint64_t mib = 1 << 20;
    hprof dump = start_at(0);
    uint64_t address = FIRST;
    for (; address < BASE + 7 * mib; address += mib)
        hprof_rooted_array(&dump, address, 'B', mib - 16);
    hprof_rooted_array(&dump, address, 'B', (uint32_t)(BASE + 8 * mib - address - 16));
    for (address = BASE + 8 * mib; address < BASE + 15 * mib; address += mib - 8)
        hprof_rooted_array(&dump, address, 'B', mib - 24);
    hprof_rooted_array(&dump, BASE + 16 * mib, 'B', 1000);
    json_t *frag = run_json("heapsim frag %s --json", hprof_save(&dump, "regions.hprof"));
    assert_int_equal(integer_at(frag, "spaces.0.unit_bytes"), 8 * mib);
    assert_contains(string_at(frag, "warnings.0"), "auto:region=SIZE");
}

static void a_truncated_dump_is_analysed_as_far_as_it_goes(void **state) {
    (void)state;
    size_t length;
    const char *bytes = file_content(small_file(), &length);
    json_t *frag = run_json("heapsim frag %s --json", scratch_bytes("cut", bytes, length - 300));
    assert_contains(string_at(frag, "warnings.0"), text_of("offset %zu", length - 300));
    assert_true(json_is_null(json_at(frag, "spaces.0.garbage_bytes")));
    assert_int_equal(integer_at(entry_named(frag, "classes", "app.Node"), "objects"), 2);
    run_result early = run("heapsim frag %s", scratch_bytes("cut", bytes, 100));
    assert_int_equal(early.status, 1);
    assert_contains(early.err, "truncated before its first object");
}

static void a_truncated_dump_can_only_refuse(void **state) {
    (void)state;
    size_t length;
    const char *bytes = file_content(small_file(), &length);
    const char *command =
        text_of("heapsim frag %s --heap 12m --json", scratch_bytes("cut", bytes, length - 300));
    json_t *frag = run_json("%s --request 1k", command);
    const char *const unknown[] = {"request.fits",
                                   "request.fits_now",
                                   "request.fits_after_compaction",
                                   "request.free_bytes",
                                   "largest_allocation_bytes.now",
                                   "spaces.0.unit_bytes",
                                   "total.hole_bytes"};
    for (size_t i = 0; i < HS_LENGTH(unknown); i++)
        assert_true(json_is_null(json_at(frag, unknown[i])));
    assert_contains(string_at(frag, "request.reasoning"), "cannot be judged");
    assert_true(json_is_false(json_at(run_json("%s --request 12m", command), "request.fits")));
}

static void expect_corrupt(const char *record, size_t length, const char *cause) {
    hprof dump = start_at(0);
    hprof_end_segment(&dump);
    size_t offset = dump.file.count + 9;
    hs_text_add(&dump.heap, record, length);
    run_result result = run("heapsim frag %s", hprof_save(&dump, "bad.hprof"));
    assert_int_equal(result.status, 1);
    assert_contains(result.err, text_of("offset %zu", offset));
    assert_contains(result.err, cause);
}

static void a_corrupt_dump_gets_the_offset_and_the_cause(void **state) {
    (void)state;
    expect_corrupt("\x77", 1, "unknown tag 0x77");
    expect_corrupt("\x23\0\0\0\0\0\0\0\x08\0\0\0\0\xff\xff\xff\xff\x0b", 18, "longer than");
    expect_corrupt("\x23\0\0\0\0\0\0\0\x08\0\0\0\0\0\0\0\0\x63", 18, "element type 99");
    expect_corrupt("\x23\xff\0\0\0\0\0\0\x08\0\0\0\0\0\0\0\0\x08", 18, "impossible address");
    expect_corrupt("\x21\0\0\0\0\0\0\0\x08\0\0\0\0\0\0\0\0\0\0\0\x08\xff\0\0\0", 25, "claims");
}

static void other_files_are_named_for_what_they_are(void **state) {
    (void)state;
    hprof dump = hprof_start("6.0.1", 4, 0);
    assert_contains(run("heapsim frag %s", hprof_save(&dump, "tailor")).err, "Tailor");
    dump = hprof_start("1.0.1", 4, 0);
    assert_contains(run("heapsim frag %s", hprof_save(&dump, "cpu")).err, "holds no objects");
    dump = hprof_start("1.0.1", 3, 0);
    assert_contains(run("heapsim frag %s", hprof_save(&dump, "odd")).err, "3 bytes wide");
    const char *stream = scratch_file("stream.csv", "op,id,size\nalloc,1,16\n");
    assert_contains(run("heapsim frag %s", stream).err, "not a heap dump");
    assert_int_equal(run("heapsim frag %s --request 0", small_file()).status, 2);
}

static void serial_ids_give_no_holes(void **state) {
    (void)state;
    hprof dump = hprof_start("1.0.1", 4, 0);
    hprof_add_class(&dump, (hprof_class){0x50000001, .name = "java.lang.Object"});
    for (uint64_t i = 2; i < 50; i++)
        hprof_rooted_array(&dump, 0x50000000 + i, 'B', 100);
    const char *path = hprof_save(&dump, "agent.hprof");
    json_t *frag = run_json("heapsim frag %s --request 1k --heap 1m --json", path);
    assert_contains(string_at(frag, "warnings.0"), "not addresses");
    assert_true(json_is_null(json_at(frag, "spaces.0.hole_bytes")));
    assert_true(json_is_null(json_at(frag, "request.fits")));
    assert_int_equal(integer_at(entry_named(frag, "classes", "byte[]"), "bytes"), 48 * 120);
    assert_contains(run_ok("heapsim frag %s --plot -", path), "cannot be");
}

static void a_heap_written_by_following_references_gives_no_holes(void **state) {
    (void)state;
    hprof dump = start_at(0);
    for (uint64_t i = 100; i; i--)
        hprof_rooted_array(&dump, FIRST + 64 * i, 'B', 16);
    json_t *frag = run_json("heapsim frag %s --json", hprof_save(&dump, "zgc.hprof"));
    assert_contains(string_at(frag, "warnings.0"), "ZGC");
    assert_true(json_is_null(json_at(frag, "spaces.0.fragmentation")));
}

// Parallel on JDK 6 has the permanent generation lowest, then old, then eden, which it writes
// first.
static void generations_are_split_and_permanent_is_set_aside(void **state) {
    (void)state;
    hprof dump = hprof_start("1.0.1", 4, 0);
    hprof_string(&dump, "1.6.0_30-b12");
    hprof_add_class(&dump, (hprof_class){0x10000010, .name = "java/lang/Object"});
    hprof_add_class(&dump, (hprof_class){0x10008000, 0x10000010, .name = "java/lang/Class"});
    const uint64_t starts[] = {0x18000000, 0x18420000, 0x14000000};
    for (size_t i = 0; i < 30; i++)
        hprof_rooted_array(&dump, starts[i / 10] + 16 * (i % 10), 'B', 4);
    json_t *frag = run_json("heapsim frag %s --json", hprof_save(&dump, "six.hprof"));
    assert_string_equal(string_at(frag, "layout"), "hotspot-32");
    assert_string_equal(string_at(frag, "collector"), "Parallel");
    assert_true(json_is_false(json_at(entry_named(frag, "spaces", "permanent"), "in_heap")));
    assert_string_equal(string_at(entry_named(frag, "spaces", "old"), "address"), "0x14000000");
    assert_string_equal(string_at(entry_named(frag, "spaces", "eden"), "address"), "0x18000000");
    assert_int_equal(integer_at(entry_named(frag, "spaces", "survivor"), "live_bytes"), 160);
    assert_int_equal(integer_at(frag, "total.hole_bytes"), 0);
}

// That JVM reported its permanent generation at 0xf8e00000, and nothing in old.
static void the_permanent_generation_of_jdk_7_is_not_heap(void **state) {
    (void)state;
    json_t *frag = run_json("heapsim frag tests/data/dumps/jdk7-parallel.hprof.gz --json");
    assert_string_equal(string_at(entry_named(frag, "spaces", "permanent"), "address"),
                        "0xf8e01000");
    assert_true(integer_at(frag, "total.hole_bytes") < 1676 * 1024);

    hprof dump = hprof_start("1.0.1", 4, 0);
    hprof_string(&dump, "1.7.0_80-b15");
    for (uint64_t i = 0; i < 200; i++)
        hprof_rooted_array(&dump, 0x10000000 + 16 * i, 'B', 4);
    for (uint64_t i = 0; i < 200; i++)
        hprof_array(&dump, 0x14000d00 + 400 * i, 'S', 2);
    frag = run_json("heapsim frag %s --json", hprof_save(&dump, "above.hprof"));
    assert_int_equal(integer_at(entry_named(frag, "spaces", "permanent"), "objects"), 200);
    assert_int_equal(integer_at(frag, "total.hole_bytes"), 0);
}

static void analyse_in_memory(const char *bytes, size_t length) {
    hs_input *input = hs_input_open_memory("damaged", (hs_bytes){(const uint8_t *)bytes, length});
    hs_read_options options = {.dump_rules = &hs_builtin_dump_rules};
    hs_dumps dumps = {0};
    hs_error error;
    if (hs_dumps_read(&hs_hprof_format, &input, 1, &options, HS_DEPTH_TRACED, &dumps, &error)) {
        uint64_t objects = 0;
        for (size_t i = 0; i < dumps.graph.spaces.count; i++)
            objects += hs_tally_of_space(&dumps.graph, i).objects;
        assert_true(objects <= dumps.graph.nodes.count);
        hs_prospects prospects = hs_prospects_of(&dumps.graph, 64 << 20);
        assert_true(hs_prospects_largest_request(&prospects, HS_MOMENT_COMPACTED).end <= 64 << 20);
        hs_prospects_free(&prospects);
        hs_pin_classes pins = hs_graph_pins(&dumps.graph);
        hs_pin_classes_free(&pins);
    } else {
        assert_contains(error.message, "damaged: ");
    }
    hs_dumps_free(&dumps);
    hs_input_close(input);
}

static void no_cut_and_no_changed_byte_does_harm(void **state) {
    (void)state;
    size_t length;
    char *bytes = (char *)file_content(small_file(), &length);
    for (size_t i = 0; i < length; i++) {
        if (i > 8 && !memcmp(bytes + i - 8, (char[16]){0}, i + 8 < length ? 16 : 8))
            continue; // The contents of an array.
        analyse_in_memory(bytes, i);
        bytes[i] = (char)~bytes[i];
        analyse_in_memory(bytes, length);
        bytes[i] = (char)~bytes[i];
    }
}

static const char *leaking_heap(const char *name, uint64_t seconds, uint64_t arrays) {
    hprof dump = start_at(1000 * (1700000000 + seconds));
    for (uint64_t i = 0; i < arrays; i++)
        hprof_rooted_array(&dump, FIRST + 1024 * i, 'B', 1008);
    hprof_array(&dump, FIRST + 1024 * arrays, 'C', 5000); // Garbage does not count.
    hprof_rooted_array(&dump, FIRST + 1024 * arrays + 10016, 'J', (uint32_t)(2000 - seconds));
    return hprof_save(&dump, name);
}

// 100 KiB more every 10 minutes, less 4800 bytes of a shrinking array.
static void a_series_gives_growth_and_a_time_to_oom(void **state) {
    (void)state;
    const char *paths = text_of("%s %s %s", leaking_heap("a", 0, 100), leaking_heap("c", 1200, 300),
                                leaking_heap("b", 600, 200));
    json_t *frag = run_json("heapsim frag %s --json", paths);
    assert_string_equal(string_at(frag, "input"), scratch_path("c"));
    assert_near(number_at(frag, "series.dumps.1.seconds"), 600, 0);
    assert_string_equal(string_at(frag, "series.growth.0.name"), "byte[]");
    assert_int_equal(integer_at(frag, "series.growth.0.last_objects"), 300);
    assert_int_equal(integer_at(frag, "series.growth.0.rises"), 2);
    assert_near(number_at(frag, "series.growth.0.growth_bytes_per_second"), 102400.0 / 600, 1e-6);
    assert_contains(run_ok("heapsim frag %s", paths), "600 KiB");
    assert_contains(run_ok("heapsim info %s --csv", paths), "class_in_first,byte[],100,102400");

    json_t *replay = run_json("heapsim replay %s --policy ideal --heap 1m --json", paths);
    assert_contains(run_ok("heapsim replay %s --policy ideal --heap 1m --plot -", paths),
                    "and 2 more");
    assert_contains(run_ok("heapsim minheap %s --policy ideal --plot -", paths), "and 2 more");
    assert_contains(run_ok("heapsim sweep %s --policy ideal --plot -", paths), "and 2 more");
    double first_bytes = number_at(frag, "series.dumps.0.live_bytes");
    assert_string_equal(string_at(replay, "basis"), "inferred");
    assert_near(number_at(replay, "results.0.forecast.oom_seconds"),
                ((1 << 20) - first_bytes) / (102400 - 4800) * 600, 1);
}

static void a_series_must_be_of_one_process_and_whole(void **state) {
    (void)state;
    const char *whole = leaking_heap("a", 0, 10);
    hprof dump = hprof_start("1.0.1", 4, 0);
    hprof_rooted_array(&dump, BASE, 'B', 4);
    assert_contains(run("heapsim frag %s %s", whole, hprof_save(&dump, "other")).err,
                    "not of one process");
    const char *cut = scratch_bytes("cut", file_content(whole, NULL), 5000);
    assert_contains(run("heapsim frag %s %s", whole, cut).err, "false drop");
    assert_contains(run("heapsim replay %s %s --policy ideal --heap 1m", whole, whole).err,
                    "no forecast");
    dump = start_at(0);
    hprof_string(&dump, "21.0.1+12");
    hprof_rooted_array(&dump, FIRST, 'B', 8);
    assert_contains(run("heapsim frag %s %s", whole, hprof_save(&dump, "newer")).err,
                    "runtime's version");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_are_counted_as_written),
        cmocka_unit_test(fillers_are_holes_and_the_unreachable_is_garbage),
        cmocka_unit_test(a_request_must_fit_one_generation),
        cmocka_unit_test(an_unknown_collector_settles_only_what_all_agree_on),
        cmocka_unit_test(less_may_fit_after_a_collection),
        cmocka_unit_test(holes_beyond_the_limit_serve_no_request),
        cmocka_unit_test(compaction_gains_only_what_a_collection_does_not),
        cmocka_unit_test(no_array_is_larger_than_the_longest_of_longs),
        cmocka_unit_test(the_user_may_name_the_layout),
        cmocka_unit_test(gzip_members_and_pipes_give_the_same),
        cmocka_unit_test(the_last_of_several_dumps_is_the_default),
        cmocka_unit_test(a_dump_may_pass_4_gib),
        cmocka_unit_test(an_array_that_was_cut_short_leaves_no_hole),
        cmocka_unit_test(jdk_21_hides_what_virtual_threads_hold),
        cmocka_unit_test(a_region_size_in_doubt_is_said_to_be),
        cmocka_unit_test(the_permanent_generation_of_jdk_7_is_not_heap),
        cmocka_unit_test(a_truncated_dump_is_analysed_as_far_as_it_goes),
        cmocka_unit_test(a_truncated_dump_can_only_refuse),
        cmocka_unit_test(a_corrupt_dump_gets_the_offset_and_the_cause),
        cmocka_unit_test(other_files_are_named_for_what_they_are),
        cmocka_unit_test(serial_ids_give_no_holes),
        cmocka_unit_test(a_heap_written_by_following_references_gives_no_holes),
        cmocka_unit_test(generations_are_split_and_permanent_is_set_aside),
        cmocka_unit_test(no_cut_and_no_changed_byte_does_harm),
        cmocka_unit_test(a_series_gives_growth_and_a_time_to_oom),
        cmocka_unit_test(a_series_must_be_of_one_process_and_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
