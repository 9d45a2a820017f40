// Elephant Tracks, GCTrace and GarCoSim traces, read through the command.
#include <string.h>

#include "sim/base/text.h"
#include "tests/traces/support/imported.h"

static const char *trace(const char *content) {
    return scratch_file("trace", content);
}

static void et1_is_hexadecimal_and_takes_every_known_form_of_a_record(void **state) {
    (void)state;
    const char *path = trace("# a comment\n"
                             "M 1 0 1\n"
                             "N a 10 Ljava/lang/String; 1 0 1\n"
                             "A b 110 [I 2 40 2\n"
                             "U 0 a b 1\nU 0 a b 3 1\nR a 1\nC 10 2 3 4 5\nX 1 0 9 1\n"
                             "\n"
                             "D a 1\n"
                             "V 0xc 0x20 Ljava/lang/Class; 0x0 0x1\r\n"
                             "I d 18 Ljava/lang/Thread; 0 0 1\n"
                             "P e 18 Ljava/lang/Thread; 0 0 1\n"
                             "D 0xb\n"
                             "E 1 0 1\n");
    json_t *info = info_json(path);
    assert_string_equal(string_at(info, "format"), "et1");
    assert_string_equal(string_at(info, "basis"), "recorded");
    assert_totals(info, 5, 16 + 272 + 32 + 48, 2, 272 + 32 + 48);
    assert_string_equal(string_at(info, "types.0.name"), "int[]");
    assert_string_equal(string_at(info, "threads.0.name"), "thread 0x2");
    assert_string_equal(story_of(path), "+0 +1 -0 +2 +3 +4 -1");
}

static void et1_names_label_sites_and_a_wrong_names_file_is_refused(void **state) {
    (void)state;
    const char *path = trace("N 1 10 LFoo; 1a 0 1\nD 1 1\n");
    const char *names = scratch_file("names", "C 0x1 a/Foo\nS 0x7 0x1 0x1a LFoo; 0\n"
                                              "N 0x7 0x1 a/Foo run ()V I\nE 0x1 a/Foo\n");
    assert_string_equal(string_at(info_json(text_of("%s --names %s", path, names)), "sites.0.name"),
                        "site 0x1a in a.Foo.run");
    assert_contains(refusal_of(text_of("%s --names %s", path, scratch_file("m", "5, Foo, run\n"))),
                    "names no class or method");
    assert_contains(refusal_of(text_of("%s --names %s", path, scratch_path("none"))),
                    "cannot open");
}

static void the_generation_is_found_when_method_records_fill_the_head(void **state) {
    (void)state;
    const char *forms[][3] = {{"M 1 0 1\nE 1 0 1\n", "N 1 10 LFoo; 1 0 1\n", "et1"},
                              {"M 1 0 1\nE 1 1\n", "N 1 16 7 1 0 1\n", "et2"}};
    for (size_t i = 0; i < HS_LENGTH(forms); i++) {
        hs_text text = {0};
        while (text.count < 300000)
            hs_text_printf(&text, "%s", forms[i][0]);
        hs_text_printf(&text, "%s", forms[i][1]);
        json_t *info = info_json(trace(text.items));
        assert_string_equal(string_at(info, "format"), forms[i][2]);
        assert_totals(info, 1, 16, 0, 16);
        hs_array_free(&text);
    }
}

static void an_id_is_found_after_others_have_taken_its_slot(void **state) {
    (void)state;
    assert_string_equal(story_of(trace("N 5 10 LA; 1 0 1\nN 10005 10 LA; 1 0 1\nN 5 10 LA; 1 0 1\n"
                                       "N 5 10 LA; 1 0 1\nD 5\nD 10005\nD 5\nD 5\nD 5\n")),
                        "+0 +1 +2 +3 -0 -1 -2 -3");
}

static void what_a_trace_lacks_is_said(void **state) {
    (void)state;
    assert_contains(notes_of(trace("N 1 16 7 1 0 1\nU 1 2 3 1\n")), "nothing dies");
    assert_contains(notes_of(trace("N 1 10 LA; 1 0 1\n")), "nothing dies");
    assert_contains(notes_of(trace("M 1 0 1\nE 1 1\n")), "no allocations");
    assert_contains(notes_of(trace("N 1 10 LA; 1 0 1\nD 1 1\nD 1 1\nD 9 1\n")), "left out: 2");
    assert_contains(notes_of(trace("N 1 16 7 1 0 1\nN 1 16 7 1 0 1\n")), "of the oldest: 1");
    assert_contains(notes_of(trace("a T1 O1 S8 N1\n+ T1 O2\n")), "taken as null: 1");
    assert_contains(notes_of(trace("+ T1 O2\n")), "no allocations");
}

static void et3_deaths_go_to_their_time_wherever_the_file_has_them(void **state) {
    (void)state;
    const char *path = trace("N 11 24 5 1 0 9\nM 1 0 9\nN 12 24 5 1 0 9\nE 1 9\n"
                             "A 13 40 6 2 5 9\nW 13 6 9\nM 1 0 9\nA 14 40 6 2 5 1 9\n"
                             "D 14 9 0\nD 12 9 3\nD 11 9 1\n");
    assert_string_equal(story_of(path), "+0 -0 +1 +2 -1 +3 -3");
    const char *names = scratch_file("classes.list", "5  java/lang/String\n6  java/lang/Object\n");
    json_t *info = info_json(text_of("%s --names %s", path, names));
    assert_string_equal(string_at(info, "types.0.name"), "java.lang.Object[]");
    assert_int_equal(json_array_size(json_at(info, "threads")), 1);
    assert_string_equal(story_of(trace("N 1 8 5 1 0 9\nN 2 8 5 1 0 9\nD 1 9\nN 3 8 5 1 0 9\n")),
                        "+0 +1 -0 +2");
}

// Object i is born at time i and dies at time i + 10, and the deaths are told last to first.
static void more_late_deaths_than_one_run_holds_are_merged_from_disk(void **state) {
    (void)state;
    const char *path = scratch_path("long");
    run_ok(
        "awk 'BEGIN { n = 300000; for (i = 1; i <= n; i++) print \"M 1 0 1\\nN\", i, 16, 1, 1, 0, "
        "1; for (i = n; i; i--) print \"D\", i, 1, i + 10 }' >%s",
        path);
    assert_totals(info_json(path), 300000, 16 * 300000, 300000, 16 * 10);
    run_result result = run("TMPDIR=%s heapsim info %s", scratch_path("missing"), path);
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "set TMPDIR");
}

static void the_oracle_table_is_read_in_its_order(void **state) {
    (void)state;
    const char *header = "timestamp,event_type,object_id,size,site_id,thread_id,type_id\n";
    assert_string_equal(story_of(trace(text_of("%s5,alloc,70,24,1,9,2\n6,alloc,71,8,1,9,2\n"
                                               "7,free,70,24,1,9,2\n",
                                               header))),
                        "+0 +1 -0");
    assert_contains(refusal_of(trace(text_of("%s5,move,70,24,1,9,2\n", header))), "line 2");
    assert_string_equal(
        story_of(trace(
            "Run 7;;\r\n\"Timestamp\"; \"Event_Type\";object_id;size;site_id;thread_id;type_id\r\n"
            ";;;;;;\r\n5;\"alloc\";70;24;1;9;2\r\n7;free;70;24;1;9;2\r\n")),
        "+0 -0");
    assert_contains(
        refusal_of(trace("timestamp,event_type,size,object_id,site_id,thread_id,type_id\n")),
        "in that order");
}

static void gctrace_deaths_are_sorted_back_among_the_vms_other_output(void **state) {
    (void)state;
    const char *path = trace("Booting the VM\n"
                             "B 0x00000008 0x00000020\nB 0x00000004 0x00000010\n"
                             "0x1f->[0x7]La/Main;:run()V:12\t[I\n"
                             "A 0x00000010 0x00000040 0x00001000 0x00000000\nT 0x10 0x4\n"
                             "a 0x00000020 0x00000010 0x00001000 0x00000000\n"
                             "U 0x10 0x8 0x20\nA line of the program's own\n"
                             "i 0x00000024 0x00000010 0x00001000 0x00000000\n"
                             "A 40 16 4096 0\n"
                             "GCB\nD 0x20 0x24\nD 0x10 0x10\nD 0x4 0x8\nGCE\n"
                             "A 44 16 4096 0\nD 40\n");
    assert_string_equal(story_of(path), "+0 -0 +1 +2 -1 +3 +4 -3");
    json_t *info = info_json(path);
    assert_totals(info, 5, 128, 3, 64);
    assert_int_equal(json_array_size(json_at(info, "warnings")), 0);
    assert_string_equal(string_at(info, "types_at_peak.0.name"), "int[]");
    assert_string_equal(string_at(info, "sites_at_peak.0.name"), "a.Main.run()V:12");
    assert_contains(notes_of(path), "boot image (48 B)");
}

static void garcosim_follows_roots_slots_and_statics(void **state) {
    (void)state;
    const char *path = trace("% a cycle that a static holds for a while\n"
                             "a T1 O1 S32 N1 C7\n+ T1 O1\n+ T2 O1\n"
                             "a S16 O2 N1 T1 C7\nw T1 P1 #0 O2\nw T1 P2 #0 O1 F16 S8 V0\n"
                             "- T1 O1\n- T1 O1\nc T1 C7 F8 O2\n- T2 O1\nr T1 O1 F16 S8 V0\n"
                             "a T1 O3 S8 N0 % never rooted\n"
                             "x L1\na T1 O4 S8 N1\na T2 O5 S8 P4 #0\n+ T1 O4\nx L0\n"
                             "c T1 C7 F8 O0\n"
                             "a T1 O6 S8\n+ T1 O6\n");
    assert_string_equal(story_of(path), "+0 +1 +2 -2 +3 +4 -0 -1 +5");
    assert_contains(notes_of(path), "had no effect: 1");
    const char *names = scratch_file("cls", "C7 I16 #0 [java/util/List\n");
    assert_string_equal(string_at(info_json(text_of("%s --names %s", path, names)), "types.0.name"),
                        "java.util.List[]");
}

static void a_bad_record_is_refused_with_its_line(void **state) {
    (void)state;
    const char *et1 = "N 1 10 LA; 1 0 1\n", *et2 = "N 1 16 7 1 0 1\n", *gctrace = "A 4 16 0 0\n",
               *garcosim = "a T1 O1 S8 N0\n";
    const char *cases[][3] = {
        {et1, "N 2 1g LA; 1 0 1", "hexadecimal"},
        {et1, "N 2", "hexadecimal"},
        {et1, "N 2 10000000001 LA; 1 0 1", "1 TiB"},
        {et1, "N 2 10 77 1 0 1", "--format et2"},
        {et1, "D 11112222333344445", "needs an id"},
        {et1, "Exception in thread main", "no Elephant Tracks record"},
        {et2, "N 2 -16 7 1 0 1", "decimal"},
        {et2, "D 1 1 2 3", "a death needs"},
        {gctrace, "A 8 16 0", "four numbers"},
        {gctrace, "D 4 soon", "a death needs"},
        {gctrace, "B 4", "boot image"},
        {garcosim, "a T1 O2 N0", "attribute S"},
        {garcosim, "a T1 O2 S1x", "'S1x'"},
        {garcosim, "- T1 R0", "older form"},
        {garcosim, "w P1 #4294967296 O1", "2^32"},
        {garcosim, "q T1", "no GarCoSim operation"},
    };
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        const char *message = refusal_of(trace(text_of("%s%s\n", cases[i][0], cases[i][1])));
        assert_contains(message, "trace: line 2: ");
        assert_contains(message, cases[i][2]);
    }
    assert_contains(refusal_of(scratch_bytes("zeros", "N 1 10 LA; 1 0 1\n\0\0\n", 20)), "NUL");
    assert_contains(refusal_of(trace("M 1 0 1\rN 1 10 LA; 1 0 1\r")), "CR alone");
    assert_contains(refusal_of(trace("a T1 O1 S8 N0\r+ T1 O1\r")), "CR alone");
}

static void half_a_last_line_is_left_out_with_a_warning(void **state) {
    (void)state;
    const char *path = trace("N 1 10 LA; 1 0 1\nD 1 1\nN 2 10 LA");
    assert_string_equal(story_of(path), "+0 -0");
    assert_contains(notes_of(path), "seems truncated");
    assert_contains(notes_of(trace("a T1 O1 S4096 N1 C1\n+ T1 O1\na T1 O2 S40")), "no line end");
}

static void elephant_tracks_samples_match_an_independent_reader(void **state) {
    (void)state;
    const char *folders[] = {"traces/et1", "traces/et2", "traces/et3"};
    for (size_t folder = 0; folder < HS_LENGTH(folders); folder++) {
        json_t *rows = expected_rows(folders[folder]);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            // That reader ignores death times. The row before is the same run with them honoured.
            json_t *row = json_array_get(rows, i);
            bool has_late_deaths = strstr(string_at(row, "path"), "with_deaths");
            json_t *in_order = json_array_get(rows, i - has_late_deaths);
            assert_totals(info_json(string_at(row, "path")), integer_at(row, "allocs"),
                          integer_at(row, "bytes"), integer_at(row, "deaths"),
                          integer_at(in_order, "peak_live_file_order"));
        }
        json_decref(rows);
    }
}

static void garcosim_samples_match_an_independent_reachability_count(void **state) {
    (void)state;
    json_t *rows = expected_rows("traces/garcosim");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i), *info = info_json(string_at(row, "path"));
        assert_totals(info, integer_at(row, "allocs"), integer_at(row, "bytes"),
                      integer_at(row, "dead_at_end"), integer_at(row, "peak_reachable_bytes"));
        assert_int_equal(integer_at(info, "end_live_bytes"), integer_at(row, "live_bytes_at_end"));
    }
    json_decref(rows);
}

static void computed_deaths_fall_where_the_recorded_ones_of_the_same_workload_do(void **state) {
    (void)state;
    const char *list =
        "heapsim convert %s -o - | awk -F, '$1 == \"alloc\" { n++ } $1 == \"free\" { "
        "print n, $2 }' | sort";
    const char *recorded = run_ok(list, corpus_path("traces/et1/synthetic-100k.trace.zst"));
    assert_true(strlen(recorded) > 93816 * 4);
    assert_true(strcmp(recorded,
                       run_ok(list, corpus_path("traces/garcosim/synthetic-100k.trace.zst"))) == 0);
}

static void names_that_fit_nothing_are_reported(void **state) {
    (void)state;
    const char *input = text_of("%s --names %%s", trace("a T1 O1 S40 N1 C1\n+ T1 O1\n"));
    assert_contains(notes_of(text_of(input, scratch_file("other.cls", "2 Foo\n"))), "names none");
    assert_null(strstr(notes_of(text_of(input, scratch_file("own.cls", "1 Foo\n"))), "names none"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(et1_is_hexadecimal_and_takes_every_known_form_of_a_record),
        cmocka_unit_test(et1_names_label_sites_and_a_wrong_names_file_is_refused),
        cmocka_unit_test(the_generation_is_found_when_method_records_fill_the_head),
        cmocka_unit_test(an_id_is_found_after_others_have_taken_its_slot),
        cmocka_unit_test(what_a_trace_lacks_is_said),
        cmocka_unit_test(et3_deaths_go_to_their_time_wherever_the_file_has_them),
        cmocka_unit_test(more_late_deaths_than_one_run_holds_are_merged_from_disk),
        cmocka_unit_test(the_oracle_table_is_read_in_its_order),
        cmocka_unit_test(gctrace_deaths_are_sorted_back_among_the_vms_other_output),
        cmocka_unit_test(garcosim_follows_roots_slots_and_statics),
        cmocka_unit_test(a_bad_record_is_refused_with_its_line),
        cmocka_unit_test(half_a_last_line_is_left_out_with_a_warning),
        cmocka_unit_test(elephant_tracks_samples_match_an_independent_reader),
        cmocka_unit_test(garcosim_samples_match_an_independent_reachability_count),
        cmocka_unit_test(computed_deaths_fall_where_the_recorded_ones_of_the_same_workload_do),
        cmocka_unit_test(names_that_fit_nothing_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
