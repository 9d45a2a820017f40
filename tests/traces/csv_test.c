// The text form of a stream, as heapsim writes it and as people save it.
#include <string.h>

#include "sim/base/array.h"
#include "tests/traces/support/imported.h"

static const char *table(const char *content) {
    return scratch_file("stream.csv", content);
}

static void the_documented_example_means_what_it_says(void **state) {
    (void)state;
    json_t *info = info_json(table("op,id,size,type,length,thread,time\n"
                                   "alloc,1,24,java.lang.String,,main,0.001\n"
                                   "alloc,2,,byte[],1048576,main,0.002\n"
                                   "free,1,,,,,\n"
                                   "gc,,,,,,0.5\n"));
    assert_totals(info, 2, 24 + 16 + 1048576, 1, 24 + 16 + 1048576);
    assert_int_equal(integer_at(info, "explicit_collections"), 1);
    assert_near(number_at(info, "seconds"), 0.499, 1e-9);
}

static void ids_are_any_text_and_can_be_used_again(void **state) {
    (void)state;
    assert_string_equal(story_of(table("op,id,size\nalloc,a b,8\nalloc,7,8\nalloc,07,8\nfree,7\n"
                                       "free,a b\nalloc,a b,8\nfree,07\nfree,a b\n")),
                        "+0 +1 +2 -1 -0 +3 -2 -3");
}

static void files_as_people_save_them_read_like_a_clean_one(void **state) {
    (void)state;
    const char *clean = run_ok("heapsim convert %s -o -",
                               table("op,id,size,time\nalloc,1,2048,0.5\nfree,1,,1.25\n"));
    const char *forms[] = {
        "\xef\xbb\xbfOP;Id;Size;Time\r\nAlloc;1;2.048;0,5\r\n;;;\r\nFREE;1;;1,25",
        "My trace\n\ntime\tsize\tid\top\n500ms\t2k\t1\talloc\n1.25\t\t1\tfree\n",
        "\"op\", \"id\", \"size\", \"time\"\r\"alloc\", \"1\", \"2,048\", 5e-1\r# note\rfree, 1, , "
        "1.25\r",
        "op|id|size|time|\nalloc|1|2048.00|0.5|\nop|id|time\nfree|1|1.25\n",
    };
    for (size_t i = 0; i < HS_LENGTH(forms); i++)
        assert_string_equal(run_ok("heapsim convert %s -o -", table(forms[i])), clean);
}

static void a_row_that_could_be_misread_is_refused_with_its_line(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"alloc,1,8", "duplicate id"},
        {"free,2", "unknown id"},
        {"soft,2", "unknown id"},
        {"alloc,,8", "no id"},
        {"alloc,2,", "no size"},
        {"alloc,2,-8", "negative"},
        {"alloc,2,1.000", "decimals or thousands"},
        {"alloc,2,2t", "1 TiB"},
        {"alloc,2,8,\"1,500\"", "decimals or thousands"},
        {"alloc,2,8,noon", "not a time"},
        {"alloc,2,8,,0", "from 1 to"},
        {"free,1,,,2", "from 1 to 1"},
        {"alloc,2,8,,2,0x10", "share an address"},
        {"alloc,2,8,,,high", "not an address"},
        {"alloc,2,8,,,,,more", "more cells"},
        {"alloc,\"2,8", "never closed"},
        {"origin,basis,,,,,described", "move it to the top"},
        {"type,t,,,,,", "type"},
        {"space,,,,,0x10,attic", "none of"},
        {"malloc,2,8", "unknown op"},
    };
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        const char *message = refusal_of(
            table(text_of("op,id,size,time,count,address,value\nalloc,1,8\n%s\n", cases[i][0])));
        assert_contains(message, "stream.csv: line 3: ");
        assert_contains(message, cases[i][1]);
    }
    assert_contains(refusal_of(table("op,size\nalloc,8\n")), "no column 'id'");
    assert_contains(refusal_of(table("op,id,size,size\n")), "two columns");
}

static void what_is_ignored_or_odd_gets_a_warning(void **state) {
    (void)state;
    assert_contains(notes_of(table("op,id,size,colour\nalloc,1,8,red\n")), "'colour' is unknown");
    assert_contains(notes_of(table("op,id,size,time\nalloc,1,8,2\nalloc,2,8,1\n")), "goes back");
}

static void names_stay_text_on_the_way_out_and_back(void **state) {
    (void)state;
    const char *path = table("op,id,size,type,thread,site\n"
                             "alloc,1,8,=cmd,\"a,\"\"b\"\"\nc\",\x1b[31m\\n\n");
    const char *text = run_ok("heapsim convert %s -o -", path);
    assert_contains(text, ",'=cmd,");
    assert_null(strchr(text, '\x1b'));
    json_t *info = info_json(table(text));
    assert_string_equal(string_at(info, "types.0.name"), "=cmd");
    assert_string_equal(string_at(info, "threads.0.name"), "a,\"b\"\nc");
    assert_string_equal(string_at(info, "sites.0.name"), "\x1b[31m\\n");
}

static void hst_to_text_and_back_loses_nothing(void **state) {
    (void)state;
    const char *first = scratch_path("first.hst"), *again = scratch_path("again.hst");
    const char *makers[] = {
        "convert tests/data/streams/every_event.csv",
        "generate churn count=70k size=16..99 lifetime=9k for=3s thread=a and cache count=999 "
        "length=1..9k budget=1m soft=yes external=yes then gc background",
    };
    for (size_t i = 0; i < HS_LENGTH(makers); i++) {
        run_ok("heapsim %s -o %s && heapsim convert %s -o - | heapsim convert - -o %s", makers[i],
               first, first, again);
        assert_true(strcmp(run_ok("heapsim convert %s -o -", first),
                           run_ok("heapsim convert %s -o -", again)) == 0);
        assert_string_equal(run_ok("heapsim info - --json <%s", first),
                            run_ok("heapsim info - --json <%s", again));
    }
}

static void a_failed_conversion_leaves_the_old_output(void **state) {
    (void)state;
    const char *old = scratch_file("old.hst", "precious");
    const char *bad = table("op,id,size\nalloc,1,8\nfree,2\n");
    assert_int_equal(run("heapsim convert %s -o %s", bad, old).status, 1);
    assert_string_equal(file_content(old, NULL), "precious");
    assert_int_not_equal(run("heapsim convert %s -o %s", bad, bad).status, 0);
    assert_contains(file_content(bad, NULL), "free,2");
    assert_int_equal(run("heapsim convert %s", bad).status, 2);
    assert_int_equal(run("heapsim convert %s -o - --to xml", bad).status, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_documented_example_means_what_it_says),
        cmocka_unit_test(ids_are_any_text_and_can_be_used_again),
        cmocka_unit_test(files_as_people_save_them_read_like_a_clean_one),
        cmocka_unit_test(a_row_that_could_be_misread_is_refused_with_its_line),
        cmocka_unit_test(what_is_ignored_or_odd_gets_a_warning),
        cmocka_unit_test(names_stay_text_on_the_way_out_and_back),
        cmocka_unit_test(hst_to_text_and_back_loses_nothing),
        cmocka_unit_test(a_failed_conversion_leaves_the_old_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
