// `holders` on files written here, whose sizes follow from arithmetic, and on the corpus.
#include "tests/commands/support/hprof_writer.h"

// Objects lie 64 KiB apart, so no size is taken from a neighbour.
#define AT(index) (UINT64_C(0x10000000) + 0x10000 * (uint64_t)(index))
#define LAYOUT "--layout hotspot-compressed:align=8"
#define VALUES(...) (const uint64_t[]){__VA_ARGS__}, HS_LENGTH(((uint64_t[]){__VA_ARGS__}))

enum { OBJECT, CLASS, OBJECTS, REFERENCE, WEAK, MAIN, FIRST_FREE };

static hprof start_jvm(uint64_t seconds) {
    hprof dump = hprof_start("1.0.2", 8, 1000 * (1700000000 + seconds));
    hprof_string(&dump, "17.0.15+6");
    hprof_add_class(&dump, (hprof_class){AT(OBJECT), .name = "java/lang/Object"});
    hprof_add_class(&dump, (hprof_class){AT(CLASS), AT(OBJECT), .name = "java/lang/Class"});
    hprof_add_class(&dump, (hprof_class){AT(OBJECTS), AT(OBJECT), .name = "[Ljava/lang/Object;"});
    hprof_add_class(&dump, (hprof_class){AT(REFERENCE), AT(OBJECT), "java/lang/ref/Reference",
                                         .fields = {"Lreferent"}});
    hprof_add_class(&dump,
                    (hprof_class){AT(WEAK), AT(REFERENCE), .name = "java/lang/ref/WeakReference"});
    hprof_root(&dump, AT(OBJECT));
    return dump;
}

enum { RANDOM_OBJECTS = 40, RANDOM_ROOTS = 3 };

// An object without targets is a weak reference to the first.
typedef struct {
    uint32_t length;
    uint64_t targets[3];
} random_object;

static uint64_t marked_bytes(const random_object *objects, uint64_t index, bool *is_seen) {
    if (is_seen[index])
        return 0;
    is_seen[index] = true;
    uint64_t bytes = 16 + (4 * objects[index].length + 7) / 8 * 8;
    for (uint32_t i = 0; i < objects[index].length; i++)
        bytes +=
            marked_bytes(objects, (objects[index].targets[i] - AT(FIRST_FREE)) / 0x10000, is_seen);
    return bytes;
}

static uint64_t live_bytes_without(const random_object *objects, size_t removed) {
    bool is_seen[RANDOM_OBJECTS + 1] = {0};
    uint64_t bytes = 0;
    is_seen[removed] = true;
    for (size_t root = 0; root < RANDOM_ROOTS; root++)
        bytes += marked_bytes(objects, root, is_seen);
    return bytes;
}

static void an_object_retains_what_its_removal_frees(void **state) {
    (void)state;
    for (unsigned round = 0, seed = 1; round < 30; round++) {
        hprof dump = start_jvm(0);
        random_object objects[RANDOM_OBJECTS];
        for (size_t i = 0; i < RANDOM_OBJECTS; i++) {
            objects[i].length = (uint32_t)rand_r(&seed) % 4;
            for (size_t j = 0; j < 3; j++)
                objects[i].targets[j] = AT(FIRST_FREE + rand_r(&seed) % RANDOM_OBJECTS);
            if (objects[i].length)
                hprof_filled_array(&dump, AT(FIRST_FREE + i), AT(OBJECTS), objects[i].targets,
                                   objects[i].length);
            else
                hprof_instance(&dump, AT(FIRST_FREE + i), AT(WEAK), objects[i].targets[0]);
            if (i < RANDOM_ROOTS)
                hprof_root(&dump, AT(FIRST_FREE + i));
        }
        json_t *found =
            json_at(run_json("heapsim holders %s " LAYOUT " --policy ideal --top 99 --json",
                             hprof_save(&dump, "random.hprof")),
                    "largest_objects");
        uint64_t retained[FIRST_FREE + RANDOM_OBJECTS] = {0};
        for (size_t i = 0; i < json_array_size(found); i++)
            retained[(strtoull(string_at(json_array_get(found, i), "address"), NULL, 16) - AT(0)) /
                     0x10000] = integer_at(json_array_get(found, i), "retained_bytes");
        for (size_t i = 0; i < RANDOM_OBJECTS; i++)
            assert_int_equal(retained[FIRST_FREE + i], live_bytes_without(objects, RANDOM_OBJECTS) -
                                                           live_bytes_without(objects, i));
    }
}

// Main.leak holds arrays of 32 KiB, and Main.table one of 48 KiB.
static const char *leaking_heap(uint64_t seconds, uint32_t arrays) {
    hprof dump = start_jvm(seconds);
    hprof_add_class(&dump, (hprof_class){AT(MAIN), AT(OBJECT), "app/Main",
                                         .statics = {{"Lleak", AT(FIRST_FREE)},
                                                     {"Ltable", AT(FIRST_FREE + 1)}}});
    uint64_t targets[64];
    for (uint32_t i = 0; i < arrays; i++)
        hprof_array(&dump, targets[i] = AT(FIRST_FREE + 2 + i), 'B', 32768 - 16);
    hprof_filled_array(&dump, AT(FIRST_FREE), AT(OBJECTS), targets, arrays);
    hprof_array(&dump, AT(FIRST_FREE + 1), 'B', 49152 - 16);
    return hprof_save(&dump, text_of("%lu.hprof", seconds));
}

static void several_dumps_name_the_holder_that_grows(void **state) {
    (void)state;
    const char *command =
        text_of("heapsim holders %s %s %s %s " LAYOUT " --policy ideal", leaking_heap(600, 4),
                leaking_heap(1800, 8), leaking_heap(0, 2), leaking_heap(1200, 6));
    json_t *found = run_json("%s --heap 1m --json", command);
    const double pace = 2 * (32768 + 4) / 600.0;
    assert_int_equal(json_array_size(json_at(found, "series.growth")), 1);
    assert_string_equal(string_at(found, "series.growth.0.name"), "app.Main.leak");
    assert_int_equal(integer_at(found, "series.growth.0.rises"), 3);
    assert_near(number_at(found, "series.growth.0.growth_bytes_per_second"), pace, 0.01);
    assert_near(number_at(found, "series.results.0.forecast.oom_seconds"),
                1800 + ((1 << 20) - number_at(found, "live_bytes")) / pace, 1);
    assert_contains(run_ok("%s", command), "app.Main.leak grew most");
}

static void a_holder_that_creeps_in_a_steady_heap_is_no_leak(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 5; i++) {
        hprof dump = start_jvm(600 * i);
        hprof_rooted_array(&dump, AT(FIRST_FREE), 'B', 60000);
        hprof_rooted_array(&dump, AT(FIRST_FREE + 1), 'C', 40 * (i + 1));
        hprof_save(&dump, text_of("creep-%u", i));
    }
    const char *text =
        run_ok("heapsim holders %s* " LAYOUT " | tr '\\n' ' '", scratch_path("creep-"));
    assert_contains(text, "char[] grew most");
    assert_contains(text, "The heap as a whole shows no steady growth.");
}

static void without_reaches_replays_and_from(void **state) {
    (void)state;
    const char *dump = leaking_heap(0, 20),
               *work = scratch_file("work.csv", "op,id,size\nalloc,1,500000\n");
    const char *on_top = text_of(
        "heapsim replay %s --from %s " LAYOUT " --policy ideal --heap 1m --json", work, dump);
    assert_string_equal(string_at(run_json("%s", on_top), "results.0.outcome"), "oom");
    assert_string_equal(string_at(run_json("%s --without Main.leak", on_top), "results.0.outcome"),
                        "ok");
    const char *alone =
        text_of("heapsim replay %s " LAYOUT " --policy ideal --heap 1m --json", dump);
    json_t *cut = run_json("%s --without app.Main.leak", alone);
    assert_int_equal(integer_at(run_json("%s", alone), "results.0.peak_live_bytes") -
                         integer_at(cut, "results.0.peak_live_bytes"),
                     20 * (32768 + 4) + 16);
    assert_contains(string_at(cut, "assumptions.0"), "Without app.Main.leak");

    run_result unknown = run("heapsim frag %s --without ain.leak", dump);
    assert_int_equal(unknown.status, 1);
    assert_contains(unknown.err, "the largest is app.Main.leak");
    assert_contains(run("heapsim minheap %s --without leak", work).err, "needs a heap dump");
    assert_int_equal(run("heapsim frag %s --without leak --without table", dump).status, 2);
}

// Each loader has a class app.Plugin with an array, and two roots keep that class.
static json_t *holders_of_copies(uint64_t copies) {
    enum { LOADER = FIRST_FREE, OWN_LOADER, FIRST_COPY };
    hprof dump = start_jvm(0);
    hprof_add_class(&dump, (hprof_class){AT(LOADER), AT(OBJECT), .name = "java/lang/ClassLoader"});
    hprof_add_class(&dump, (hprof_class){AT(OWN_LOADER), AT(LOADER), .name = "app/Loader"});
    for (uint64_t at = FIRST_COPY; at < FIRST_COPY + 5 * copies; at += 5) {
        hprof_instance(&dump, AT(at), AT(OWN_LOADER), 0);
        hprof_add_class(&dump,
                        (hprof_class){AT(at + 1), AT(OBJECT), "app/Plugin",
                                      .statics = {{"LTABLE", AT(at + 2)}}, .loader = AT(at)});
        hprof_array(&dump, AT(at + 2), 'B', 50000);
        for (uint64_t instance = at + 3; instance < at + 5; instance++) {
            hprof_root(&dump, AT(instance));
            hprof_instance(&dump, AT(instance), AT(at + 1), 0);
        }
    }
    return run_json("heapsim holders %s " LAYOUT " --json", hprof_save(&dump, "copies.hprof"));
}

static void many_copies_of_a_class_blame_their_loaders(void **state) {
    (void)state;
    assert_string_equal(string_at(holders_of_copies(2), "suspects.0.name"), "app.Plugin.TABLE");
    json_t *found = holders_of_copies(3);
    assert_string_equal(string_at(found, "suspects.0.name"), "class loader app.Loader");
    assert_int_equal(integer_at(found, "suspects.0.class_loaders"), 3);
    assert_string_equal(string_at(found, "suspects.0.held_by.0"), "JNI global root app.Plugin");
}

static void a_dump_without_roots_states_what_it_assumes(void **state) {
    (void)state;
    const char *path =
        scratch_file("heapdump.txt", "// Version: JRE 17 Linux amd64-64\n"
                                     "0x1000 [64] CLS app/Main\n\t0x2000 \n"
                                     "0x2000 [32] OBJ [Ljava/lang/Object;\n\t0x3000 0x4000 \n"
                                     "0x3000 [4000] OBJ [B\n\t\n"
                                     "0x4000 [2000] OBJ [B\n\t\n"
                                     "0x5000 [96] OBJ app/Ring\n\t0x6000 \n"
                                     "0x6000 [96] OBJ app/Ring\n\t0x5000 0x4000 \n"
                                     "// EOF\n");
    json_t *found = run_json("heapsim holders %s --json", path);
    assert_string_equal(string_at(found, "suspects.0.name"), "app.Main.<unnamed field>");
    assert_int_equal(integer_at(found, "suspects.0.retained_bytes"), 6032);
    assert_string_equal(string_at(found, "suspects.1.name"), "assumed root app.Ring");
    assert_int_equal(integer_at(found, "suspects.1.retained_bytes"), 192);
    assert_contains(string_at(found, "assumptions.0"), "names no roots");
}

// The program that wrote this dump keeps all its collections in one object.
static void a_real_portable_heap_dump_has_holders(void **state) {
    (void)state;
    json_t *found = run_json("heapsim holders %s --json",
                             corpus_path("dumps/phd/heapdump.20160404.083909.9480.0002.phd"));
    assert_string_equal(string_at(found, "suspects.0.type"),
                        "org.eclipse.mat.tests.CreateCollectionDump");
}

// LeakCanary's authors took this dump of a service that its binder leaks.
static void a_real_leaked_service_is_found(void **state) {
    (void)state;
    json_t *found = run_json("heapsim holders %s --json",
                             corpus_path("dumps/android/leak_service_binder_ignored.hprof"));
    assert_int_equal(json_array_size(json_at(found, "android.destroyed")), 1);
    assert_string_equal(string_at(found, "android.destroyed.0.name"),
                        "com.example.leakcanary.LeakyService");
    assert_contains(string_at(found, "android.destroyed.0.path.0"), "MyBinder.service");
}

enum {
    ACTIVITY = FIRST_FREE,
    SCREEN,
    FRAGMENT,
    VIEW,
    BITMAP,
    CLEANER,
    THUNK,
    REGISTRY,
    FIRST_INSTANCE
};

static hprof start_app(void) {
    hprof dump = hprof_start("1.0.3", 4, 0);
    hprof_area(&dump, 'A');
    const hprof_class classes[] = {
        {AT(OBJECT), 0, "java.lang.Object", .instance_bytes = 8},
        {AT(CLASS), AT(OBJECT), "java.lang.Class", .instance_bytes = 0},
        {AT(OBJECTS), AT(OBJECT), .name = "java.lang.Object[]"},
        {AT(REFERENCE), AT(OBJECT), "java.lang.ref.Reference", 16, .fields = {"Lreferent"}},
        {AT(WEAK), AT(REFERENCE), "java.lang.ref.PhantomReference", .instance_bytes = 16},
        {AT(MAIN), AT(OBJECT), "android.os.Build$VERSION", 8,
         .statics = {{"ISDK_INT", 30}, {"Lheld", AT(FIRST_INSTANCE)}}},
        {AT(ACTIVITY), AT(OBJECT), "android.app.Activity", 16,
         .fields = {"ZmDestroyed", "LmDecor"}},
        {AT(SCREEN), AT(ACTIVITY), "app.Screen", 24, .fields = {"Lphoto"}},
        {AT(FRAGMENT), AT(OBJECT), "androidx.fragment.app.Fragment", 24,
         .fields = {"ZmCalled", "LmFragmentManager", "LmView", "Lbinding"}},
        {AT(VIEW), AT(OBJECT), "android.view.View", 24,
         .fields = {"LmContext", "ImWindowAttachCount", "LmAttachInfo", "LmParent"}},
        {AT(BITMAP), AT(OBJECT), "android.graphics.Bitmap", .instance_bytes = 48},
        {AT(CLEANER), AT(WEAK), "sun.misc.Cleaner", 24, .fields = {"Lthunk"}},
        {AT(THUNK), AT(OBJECT), "libcore.util.NativeAllocationRegistry$CleanerThunk", 16,
         .fields = {"Lthis$0"}},
        {AT(REGISTRY), AT(OBJECT), "libcore.util.NativeAllocationRegistry", 16,
         .fields = {"Jsize"}},
    };
    for (size_t i = 0; i < HS_LENGTH(classes); i++)
        hprof_add_class(&dump, classes[i]);
    return dump;
}

static void destroyed_components_and_native_pixels_are_found(void **state) {
    (void)state;
    enum {
        HELD = FIRST_INSTANCE,
        DEAD,
        DECOR,
        PHOTO,
        ALIVE,
        WEAKLY_HELD,
        PHANTOM,
        DETACHED,
        UNUSED,
        ON_BACK_STACK,
        LEFT_VIEW,
        POOLED_VIEW,
        ITS_CLEANER,
        ITS_THUNK,
        ITS_REGISTRY
    };
    hprof dump = start_app();
    hprof_filled_array(&dump, AT(HELD), AT(OBJECTS),
                       VALUES(AT(DEAD), AT(ALIVE), AT(PHANTOM), AT(DETACHED), AT(UNUSED),
                              AT(ON_BACK_STACK), AT(POOLED_VIEW)));
    hprof_filled_instance(&dump, AT(DEAD), AT(SCREEN), VALUES(AT(PHOTO), true, AT(DECOR)));
    hprof_filled_instance(&dump, AT(DECOR), AT(VIEW), VALUES(AT(DEAD), 1));
    hprof_instance(&dump, AT(PHOTO), AT(BITMAP), 0);
    hprof_filled_instance(&dump, AT(ALIVE), AT(SCREEN), VALUES(0, false));
    hprof_filled_instance(&dump, AT(WEAKLY_HELD), AT(SCREEN), VALUES(0, true));
    hprof_instance(&dump, AT(PHANTOM), AT(WEAK), AT(WEAKLY_HELD));
    hprof_instance(&dump, AT(DETACHED), AT(FRAGMENT), true);
    hprof_instance(&dump, AT(UNUSED), AT(FRAGMENT), false);
    hprof_filled_instance(&dump, AT(ON_BACK_STACK), AT(FRAGMENT),
                          VALUES(true, AT(ALIVE), 0, AT(LEFT_VIEW)));
    hprof_filled_instance(&dump, AT(LEFT_VIEW), AT(VIEW), VALUES(AT(ALIVE), 1));
    hprof_filled_instance(&dump, AT(POOLED_VIEW), AT(VIEW), VALUES(AT(ALIVE), 1));
    hprof_root(&dump, AT(ITS_CLEANER));
    hprof_filled_instance(&dump, AT(ITS_CLEANER), AT(CLEANER), VALUES(AT(ITS_THUNK), AT(PHOTO)));
    hprof_instance(&dump, AT(ITS_THUNK), AT(THUNK), AT(ITS_REGISTRY));
    hprof_instance(&dump, AT(ITS_REGISTRY), AT(REGISTRY), 8294400);
    const char *path = hprof_save(&dump, "app.hprof");
    json_t *android = json_at(run_json("heapsim holders %s --json", path), "android");
    assert_int_equal(json_array_size(json_at(android, "destroyed")), 3);
    json_t *screen = entry_named(android, "destroyed", "app.Screen");
    assert_int_equal(integer_at(screen, "objects"), 1);
    assert_int_equal(integer_at(screen, "retained_bytes"), 24 + 24 + 48);
    assert_int_equal(integer_at(screen, "native_bytes"), 8294400);
    assert_int_equal(
        integer_at(entry_named(android, "destroyed", "androidx.fragment.app.Fragment"), "objects"),
        1);
    json_t *view = entry_named(android, "destroyed", "android.view.View");
    assert_int_equal(integer_at(view, "objects"), 1);
    assert_string_equal(string_at(view, "path.2"), "androidx.fragment.app.Fragment.binding");
    assert_int_equal(integer_at(android, "bitmaps.0.native_bytes"), 8294400);
    assert_contains(run_ok("heapsim holders %s | sed -n 1p", path),
                    "the activity app.Screen was destroyed, but is still held (1 instance");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_object_retains_what_its_removal_frees),
        cmocka_unit_test(several_dumps_name_the_holder_that_grows),
        cmocka_unit_test(a_holder_that_creeps_in_a_steady_heap_is_no_leak),
        cmocka_unit_test(without_reaches_replays_and_from),
        cmocka_unit_test(many_copies_of_a_class_blame_their_loaders),
        cmocka_unit_test(a_dump_without_roots_states_what_it_assumes),
        cmocka_unit_test(a_real_portable_heap_dump_has_holders),
        cmocka_unit_test(a_real_leaked_service_is_found),
        cmocka_unit_test(destroyed_components_and_native_pixels_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
