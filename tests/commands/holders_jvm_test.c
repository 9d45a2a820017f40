// `holders` and --without on dumps that a real JVM writes of tests/data/dumps/Hoarder.java.
#include "tests/commands/support/hprof_writer.h"

enum { KIB = 1024 };

static const char *dump_with_fix(const char *fix) {
    const char *path = scratch_path(text_of("%s.hprof", fix)), *folder = scratch_path("");
    if (!file_content(scratch_path("Hoarder.class"), NULL))
        run_ok("%sc -J-XX:TieredStopAtLevel=1 -d %s tests/data/dumps/Hoarder.java", java_path(17),
               folder);
    run_ok("[ -e %1$s ] || %2$s -Xint -XX:+UseSerialGC -Xmx128m -cp %3$s Hoarder %4$s %1$s", path,
           java_path(17), folder, fix);
    return path;
}

static json_t *holders(void) {
    static json_t *document;
    return document =
               document ? document : run_json("heapsim holders %s --json", dump_with_fix("none"));
}

// The arrays are 1 KiB each, and what holds them is less than a tenth of that.
static json_t *expect_suspect(size_t rank, const char *name, const char *kind, uint64_t arrays) {
    json_t *suspect = json_array_get(json_at(holders(), "suspects"), rank);
    assert_string_equal(string_at(suspect, "name"), name);
    assert_string_equal(string_at(suspect, "kind"), kind);
    assert_in_range(integer_at(suspect, "retained_bytes"), arrays * KIB, arrays * KIB * 11 / 10);
    return suspect;
}

static void a_static_field_keeps_its_list_though_a_frame_has_it_too(void **state) {
    (void)state;
    json_t *suspect = expect_suspect(0, "Hoarder.PENDING", "static", 12000);
    assert_string_equal(string_at(suspect, "type"), "java.util.ArrayList");
    assert_int_equal(integer_at(suspect, "pile.entries"), 12000);
    assert_int_equal(integer_at(suspect, "pile.contents.0.retained_bytes"), 12000 * KIB);
    assert_string_equal(string_at(suspect, "path.0"), "static Hoarder.PENDING");
    assert_string_equal(string_at(suspect, "also_in_frame"), "Hoarder.main");
    assert_near(number_at(suspect, "share"),
                number_at(suspect, "retained_bytes") / number_at(holders(), "live_bytes"), 1e-6);
}

static void one_thread_local_in_many_threads_is_one_suspect(void **state) {
    (void)state;
    assert_int_equal(
        integer_at(expect_suspect(1, "ThreadLocal Hoarder.CONTEXT", "thread-local", 9000),
                   "members"),
        3);
}

static void a_thread_is_named_by_the_frame_that_passed_its_object_down(void **state) {
    (void)state;
    assert_contains(
        string_at(expect_suspect(2, "thread in Hoarder.batch", "thread", 5000), "path.0"),
        "local variable in Hoarder.batch, line");
}

static void an_instance_keeps_its_class_loader(void **state) {
    (void)state;
    assert_int_equal(
        integer_at(expect_suspect(3, "Hoarder.PLUGINS", "static", 4000), "class_loaders"), 4);
}

static void the_field_of_a_shared_object_is_a_suspect(void **state) {
    (void)state;
    assert_int_equal(
        integer_at(expect_suspect(4, "Hoarder$Registry.sessions", "field", 3000), "pile.entries"),
        3000);
}

static void shared_and_soft_memory_is_credited_to_none(void **state) {
    (void)state;
    assert_in_range(integer_at(holders(), "shared.0.retained_bytes"), 7000 * KIB, 7100 * KIB);
    const char *keepers = text_of("%s %s", string_at(holders(), "shared.0.held_by.0"),
                                  string_at(holders(), "shared.0.held_by.1"));
    assert_contains(keepers, "Hoarder.left");
    assert_contains(keepers, "Hoarder.right");
    assert_string_equal(string_at(holders(), "soft.0.name"), "Hoarder.CACHE");
    assert_in_range(integer_at(holders(), "soft.0.soft_bytes"), 2000 * KIB, 2050 * KIB);
    json_t *frag = run_json("heapsim frag %s --json", dump_with_fix("none"));
    assert_int_equal(integer_at(holders(), "live_bytes") + integer_at(holders(), "soft_bytes"),
                     integer_at(frag, "total.live_bytes"));
}

static json_t *minimum(const char *dump, const char *options) {
    return json_at(
        run_json("heapsim minheap %s %s --policy hotspot-serial --no-range --json", dump, options),
        "results.0");
}

static void cutting_a_holder_foretells_the_fixed_program(void **state) {
    (void)state;
    const char *const cases[][2] = {{"static", "Hoarder.PENDING"},
                                    {"thread-local", "CONTEXT"},
                                    {"loaders", "PLUGINS"},
                                    {"shared", "Hoarder.left,Hoarder.right"}};
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        json_t *cut =
            run_json("heapsim frag %s --without %s --json", dump_with_fix("none"), cases[i][1]);
        json_t *fixed = run_json("heapsim frag %s --json", dump_with_fix(cases[i][0]));
        assert_near(integer_at(cut, "total.live_bytes"), integer_at(fixed, "total.live_bytes"),
                    100 * KIB);
    }
    json_t *half =
        run_json("heapsim holders %s --without Hoarder.left --json", dump_with_fix("none"));
    assert_int_equal(integer_at(half, "live_bytes"), integer_at(holders(), "live_bytes"));
    json_t *relief =
        run_json("heapsim holders %s --policy hotspot-serial --json", dump_with_fix("none"));
    assert_near(integer_at(relief, "minima.0.without_first_bytes"),
                integer_at(minimum(dump_with_fix("static"), ""), "min_heap_bytes"), 2048 * KIB);
    assert_int_equal(
        integer_at(relief, "minima.0.without_first_bytes"),
        integer_at(minimum(dump_with_fix("none"), "--without PENDING"), "min_heap_bytes"));
}

static void every_view_is_written_and_holds_no_string(void **state) {
    (void)state;
    const char *dump = dump_with_fix("none"),
               *all = "--depth 4 --classes --paths java.lang.String --top 50";
    const char *text =
        run_ok("heapsim holders %s %s --plot %s", dump, all, scratch_path("tree.svg"));
    const char *csv = run_ok("heapsim holders %s %s --csv", dump, all);
    const char *json = run_ok("heapsim holders %s %s --json", dump, all);
    run_ok("heapsim report %s --policy ideal -o %s", dump, scratch_path("report.html"));
    const char *const views[] = {text, csv, json, file_content(scratch_path("tree.svg"), NULL),
                                 file_content(scratch_path("report.html"), NULL)};
    for (size_t i = 0; i < HS_LENGTH(views); i++) {
        assert_contains(views[i], "Hoarder.PENDING");
        assert_null(strstr(views[i], "hunter2"));
    }
    assert_contains(text, "The static field Hoarder.PENDING retains 11.8 MiB");
    assert_contains(text, "elementData: java.lang.Object[]");
    assert_contains(csv, "static,Hoarder.PENDING,12002,");
    assert_contains(run_ok("heapsim frag %s", dump), "The heap is not fragmented");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_static_field_keeps_its_list_though_a_frame_has_it_too),
        cmocka_unit_test(one_thread_local_in_many_threads_is_one_suspect),
        cmocka_unit_test(a_thread_is_named_by_the_frame_that_passed_its_object_down),
        cmocka_unit_test(an_instance_keeps_its_class_loader),
        cmocka_unit_test(the_field_of_a_shared_object_is_a_suspect),
        cmocka_unit_test(shared_and_soft_memory_is_credited_to_none),
        cmocka_unit_test(cutting_a_holder_foretells_the_fixed_program),
        cmocka_unit_test(every_view_is_written_and_holds_no_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
