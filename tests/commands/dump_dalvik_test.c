// Dalvik dumps with known holes, and replays that start from them. No real dump from ARM was at
// hand, so these files follow Dalvik's source.
#include "tests/commands/support/hprof_writer.h"

enum {
    ZYGOTE = 0x41000000,
    APP = ZYGOTE + 0x2000,
    FIRST = 488,
    // A class object is 160 bytes and 24 for each static field, in a chunk with 4 more.
    OBJECT = ZYGOTE + FIRST,
    CLASS = OBJECT + 168,
    VERSION = CLASS + 168,
    CACHE = VERSION + 192,
    ENTRY = CACHE + 192,
    LISTENER = ENTRY + 168,
    ZYGOTE_ARRAY = LISTENER + 168 + 64, // After a hole.
    // The app's first page is full but for its seam of 40 bytes.
    FIRST_ENTRY = APP + 4096 + 8,
    CHAIN = 3,
    PIN = FIRST_ENTRY + 16 * CHAIN + 100000,
    GARBAGE = PIN + 16 + 50000,
    LAST = GARBAGE + 10008 + 8, // Slack too small to be a chunk.
    END = LAST + 1024,
};

typedef struct {
    uint32_t array_base_bytes;
    bool is_converted; // By hprof-conv, which drops the names of the heaps.
    bool is_stripped;
} variant;

static void write_zygote(hprof *dump, uint32_t base_bytes) {
    hprof_add_class(dump, (hprof_class){OBJECT, 0, "java.lang.Object", .instance_bytes = 8});
    hprof_add_class(dump, (hprof_class){CLASS, OBJECT, "java.lang.Class", .instance_bytes = 160});
    hprof_array(dump, VERSION + 1, 'B', 24);
    hprof_add_class(
        dump, (hprof_class){VERSION, OBJECT, "android.os.Build$VERSION", 8,
                            .statics = {{"L$staticOverhead", VERSION + 1}, {"ISDK_INT", 19}}});
    hprof_array(dump, CACHE + 1, 'B', 24);
    hprof_add_class(
        dump, (hprof_class){CACHE, OBJECT, "app.Cache", 8,
                            .statics = {{"L$staticOverhead", CACHE + 1}, {"Lfirst", FIRST_ENTRY}}});
    hprof_add_class(dump, (hprof_class){ENTRY, OBJECT, "app.Entry", 12, .fields = {"Lnext"}});
    hprof_add_class(dump, (hprof_class){LISTENER, OBJECT, "app.Listener", 12, .fields = {"Zon"}});
    // The header shows by the 4 bytes: ARM's would overlap on x86, and x86's leave slack on ARM.
    for (uint32_t i = 0; i < 8; i++)
        hprof_array(dump, ZYGOTE_ARRAY + 32 * i, 'B', base_bytes == 16 ? 8 : 16);
}

static const char *dalvik_file(variant kind) {
    hprof dump = hprof_start(kind.is_converted ? "1.0.2" : "1.0.3", 4, 0);
    uint32_t overhead_bytes = kind.array_base_bytes + 4;
    hprof_area(&dump, 'Z');
    write_zygote(&dump, kind.array_base_bytes);
    hprof_end_segment(&dump);
    hprof_area(&dump, 'A');
    hprof_rooted_array(&dump, APP + FIRST, 'B', 4096 + 8 - 40 - FIRST - overhead_bytes);
    for (uint32_t i = 0; i < CHAIN; i++)
        hprof_instance(&dump, FIRST_ENTRY + 16 * i, ENTRY,
                       i + 1 < CHAIN ? FIRST_ENTRY + 16 * (i + 1) : PIN);
    if (!kind.is_stripped)
        hprof_instance(&dump, PIN, LISTENER, 0);
    hprof_array(&dump, GARBAGE, 'B', 10008 - overhead_bytes);
    hprof_rooted_array(&dump, LAST, 'B', 1024 - overhead_bytes);
    return hprof_save(&dump, "dalvik.hprof");
}

static const char *arm_file(void) {
    return dalvik_file((variant){.array_base_bytes = 16});
}

static void expect_known_holes(variant kind, const char *layout) {
    json_t *frag = run_json("heapsim frag %s --json", dalvik_file(kind));
    json_t *app = entry_named(frag, "spaces", "app");
    assert_string_equal(string_at(frag, "runtime"), "dalvik");
    assert_string_equal(string_at(frag, "layout"), layout);
    assert_int_equal(integer_at(frag, "overlaps"), 0);
    assert_int_equal(integer_at(app, "objects"), 7);
    assert_int_equal(integer_at(app, "holes"), 2);
    assert_int_equal(integer_at(app, "hole_bytes"), 150000);
    assert_int_equal(integer_at(app, "largest_hole_bytes"), 100000);
    assert_near(number_at(app, "fragmentation"), 1.0 / 3, 1e-9);
    assert_int_equal(integer_at(app, "garbage_bytes"), 10004);
    assert_int_equal(integer_at(app, "waste_bytes"), 7 * 4 + 40 + 8);
    assert_int_equal(integer_at(entry_named(frag, "spaces", "zygote"), "hole_bytes"), 64);
    json_t *classes = entry_named(frag, "classes", "java.lang.Class");
    assert_int_equal(integer_at(classes, "bytes"), 6 * 160 + 2 * 24);
    assert_int_equal(integer_at(entry_named(frag, "classes", "byte[]"), "objects"), 8 + 3);
}

static void the_processor_is_found_and_the_holes_are_exact(void **state) {
    (void)state;
    expect_known_holes((variant){.array_base_bytes = 16}, "dalvik-arm");
    expect_known_holes((variant){.array_base_bytes = 12}, "dalvik-x86");
}

static void the_heaps_are_found_again_after_hprof_conv(void **state) {
    (void)state;
    expect_known_holes((variant){.array_base_bytes = 16, .is_converted = true}, "dalvik-arm");
}

static void a_stripped_dump_gives_no_holes(void **state) {
    (void)state;
    const char *path = dalvik_file((variant){.array_base_bytes = 16, .is_stripped = true});
    json_t *frag = run_json("heapsim frag %s --json", path);
    assert_contains(string_at(frag, "warnings.0"), "stripped");
    assert_true(json_is_null(json_at(entry_named(frag, "spaces", "app"), "hole_bytes")));
}

static void the_pin_is_named_with_its_range_and_its_path(void **state) {
    (void)state;
    json_t *frag = run_json("heapsim frag %s --json", arm_file());
    assert_int_equal(json_array_size(json_at(frag, "pins")), 1);
    assert_string_equal(string_at(frag, "pins.0.name"), "app.Listener");
    json_t *pin = json_at(frag, "pins.0.strongest.0");
    assert_int_equal(integer_at(pin, "opens_bytes"), 100000 + 16 + 50000 + 10008 + 8);
    assert_string_equal(string_at(pin, "path.0"), "static app.Cache.first");
    assert_string_equal(string_at(pin, "path.1"), "app.Entry.next (the last of 3 in a chain)");
    assert_string_equal(string_at(pin, "path.2"), "app.Listener");
    assert_contains(run_ok("heapsim frag %s", arm_file()), "-> app.Listener");
}

// The two heaps span 8 KiB and 166,256 bytes, which leaves about 5 KiB under a limit of 176 KiB.
static json_t *request(const char *size) {
    return json_at(run_json("heapsim frag %s --heap 176k --request %s --json", arm_file(), size),
                   "request");
}

static void a_request_needs_one_hole(void **state) {
    (void)state;
    assert_true(json_is_true(json_at(request("99996"), "fits_now")));
    json_t *refused = request("99997");
    assert_true(json_is_false(json_at(refused, "fits")));
    assert_string_equal(string_at(refused, "cause"), "fragmentation");
    assert_true(json_is_true(json_at(refused, "fits_after_compaction")));
    assert_int_equal(integer_at(refused, "min_heap_bytes"), 1 << 20);
    assert_string_equal(string_at(request("170k"), "cause"), "full");
    assert_contains(run_ok("heapsim frag %s --request 120k", arm_file()), "has to grow");
    assert_contains(run("heapsim frag %s --heap 8k", arm_file()).err, "ran with more");
}

static void the_map_shows_every_space_and_kind(void **state) {
    (void)state;
    const char *map = scratch_path("map.svg");
    run_ok("heapsim frag %s --plot %s", arm_file(), map);
    assert_contains(file_content(map, NULL), "146.5 KiB in holes, largest 97.7 KiB");
    assert_contains(file_content(map, NULL), "zygote: ");
    assert_contains(run_ok("heapsim info %s --plot -", arm_file()), "..ggg");
}

static void the_own_model_keeps_the_addresses(void **state) {
    (void)state;
    const char *placements = scratch_path("placements.csv");
    json_t *replay = run_json("heapsim replay %s --policy dalvik --heap 2m --placements %s --json",
                              arm_file(), placements);
    assert_string_equal(string_at(replay, "basis"), "snapshot");
    assert_contains(file_content(placements, NULL), text_of("\n19,%d\n", LAST - APP));
    const char *stream = scratch_path("dalvik.hst");
    run_ok("heapsim convert %s -o %s", arm_file(), stream);
    json_t *info = run_json("heapsim info %s --json", stream);
    assert_int_equal(integer_at(info, "allocations"), 14 + 6); // Less the large dead array.
    assert_int_equal(integer_at(info, "deaths"), 8);
    json_t *frag = run_json("heapsim frag %s --json", arm_file());
    assert_int_equal(integer_at(info, "peak_live_bytes"), integer_at(frag, "total.live_bytes"));
}

// After the first array the heap cannot grow, and dlmalloc gives the second the best hole.
static void a_workload_meets_the_holes_of_the_dump(void **state) {
    (void)state;
    const char *placements = scratch_path("placements.csv");
    const char *work = scratch_file("work.csv", "op,id,size\nalloc,a,1900000\nalloc,b,90000\n"
                                                "free,b,\nalloc,c,120000\n");
    json_t *replay = run_json("heapsim replay %s --from %s --policy dalvik --heap 2m --json "
                              "--placements %s",
                              work, arm_file(), placements);
    assert_string_equal(string_at(replay, "basis"), "recorded");
    assert_contains(file_content(placements, NULL),
                    text_of("\n21,%d\n", FIRST_ENTRY + 16 * CHAIN - APP));
    assert_int_equal(integer_at(replay, "results.0.oom.allocation"), 22);
    assert_string_equal(string_at(replay, "results.0.oom.cause"), "fragmentation");
    replay =
        run_json("heapsim replay %s --from %s --policy ideal --heap 2m --json", work, arm_file());
    assert_string_equal(string_at(replay, "results.0.outcome"), "ok");
    assert_contains(run("heapsim replay %s --from %s --policy ideal --heap 2m", work, work).err,
                    "not a heap dump");
    assert_int_equal(run("heapsim replay - --from - --policy ideal --heap 2m <%s", work).status, 2);
}

// Every object of the workload is renumbered, so a death that went astray would change the peak.
static void a_workload_keeps_its_own_lifetimes(void **state) {
    (void)state;
    const char *work = scratch_path("work.hst");
    run_ok("heapsim generate churn count=200000 size=16..256 lifetime=1m -o %s", work);
    const char *minheap = "--policy ideal --json";
    uint64_t alone =
        integer_at(run_json("heapsim minheap %s %s", work, minheap), "results.0.min_heap_bytes");
    uint64_t joined =
        integer_at(run_json("heapsim minheap %s --from - %s <%s", work, minheap, arm_file()),
                   "results.0.min_heap_bytes");
    json_t *frag = run_json("heapsim frag %s --json", arm_file());
    assert_int_equal(joined, alone + integer_at(frag, "total.live_bytes"));
}

// The recording tells deaths only at checkpoints. Its int[3] has 32 bytes, where ARM Dalvik has 28.
static void a_recording_is_resized_to_the_layout_of_the_dump(void **state) {
    (void)state;
    const char *work = scratch_file("work.csv", "op,id,size,type,length,thread,site,value\n"
                                                "origin,runtime,,,,,,hotspot\n"
                                                "origin,deaths_at_checkpoints,,,,,,1\n"
                                                "alloc,a,,int[],3,main,App.run,\n"
                                                "alloc,b,,int[],3,worker,App.run,\n"
                                                "checkpoint,,,,,,,\n");
    json_t *replay =
        run_json("heapsim replay %s --from %s --policy ideal --heap 2m --json", work, arm_file());
    json_t *alone = run_json("heapsim replay %s --policy ideal --heap 2m --json", arm_file());
    assert_int_equal(integer_at(replay, "results.0.allocated_bytes"),
                     integer_at(alone, "results.0.allocated_bytes") + 2 * 28);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_processor_is_found_and_the_holes_are_exact),
        cmocka_unit_test(the_heaps_are_found_again_after_hprof_conv),
        cmocka_unit_test(a_stripped_dump_gives_no_holes),
        cmocka_unit_test(the_pin_is_named_with_its_range_and_its_path),
        cmocka_unit_test(a_request_needs_one_hole),
        cmocka_unit_test(the_map_shows_every_space_and_kind),
        cmocka_unit_test(the_own_model_keeps_the_addresses),
        cmocka_unit_test(a_workload_meets_the_holes_of_the_dump),
        cmocka_unit_test(a_workload_keeps_its_own_lifetimes),
        cmocka_unit_test(a_recording_is_resized_to_the_layout_of_the_dump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
