// heapsim info on a stream small enough to add up on paper.
#include <string.h>

#include "sim/base/array.h"
#include "tests/support/support.h"

// The peak, 9 KiB, is after the second Page. The first Temp lives for 4 KiB of allocation.
static const char *stream(void) {
    return scratch_file("stream.csv", "op,id,size,type,site,thread,time\n"
                                      "alloc,t,5120,Temp,parse,main,1\n"
                                      "alloc,a,2048,Page,load,io,\n"
                                      "alloc,b,2048,Page,load,io,2\n"
                                      "free,t\n"
                                      "alloc,t,1024,Temp,parse,main,\n"
                                      "free,t\n"
                                      "alloc,n,16,`rm`<b>@x,load,main,5\n");
}

static void types_and_sites_are_ranked_by_bytes_allocated_and_at_the_peak(void **state) {
    (void)state;
    json_t *info = run_json("heapsim info %s --json", stream());
    assert_int_equal(integer_at(info, "peak_live_bytes"), 9216);
    assert_int_equal(integer_at(info, "end_live_bytes"), 4112);
    assert_string_equal(string_at(info, "types.0.name"), "Temp");
    assert_int_equal(integer_at(info, "types.0.allocated_bytes"), 6144);
    assert_int_equal(integer_at(info, "types_at_peak.0.peak_live_bytes"), 5120);
    assert_int_equal(integer_at(info, "sites.1.allocated_bytes"), 4112);
    assert_int_equal(integer_at(info, "sites.1.peak_live_bytes"), 4096);
    assert_int_equal(integer_at(info, "threads.1.allocations"), 2);
    assert_near(number_at(info, "seconds"), 4, 0);
    assert_int_equal(
        json_array_size(json_at(run_json("heapsim info %s --json --top 1", stream()), "types")), 1);
}

static void sizes_and_lifetimes_fall_into_powers_of_two(void **state) {
    (void)state;
    const char *rows = run_ok("heapsim info %s --csv", stream());
    assert_contains(rows, "size,16,1,16\nsize,1024,1,1024\nsize,2048,2,4096\nsize,4096,1,5120\n");
    assert_contains(rows, "lifetime,0,1,1024\nlifetime,4096,1,5120\n");
    assert_contains(rows, "total,peak_live,3,9216\n");
}

static void survival_follows_the_lifetimes_that_were_described(void **state) {
    (void)state;
    json_t *curve =
        json_at(run_json("heapsim generate churn count=90k size=100 lifetime=5000 and keep "
                         "count=10k size=100 -o - --to hst | heapsim info - --json"),
                "survival");
    assert_true(json_array_size(curve) > 8);
    for (size_t i = 0; i < json_array_size(curve); i++) {
        json_t *point = json_array_get(curve, i);
        assert_near(number_at(point, "share_of_objects"),
                    integer_at(point, "age_bytes") <= 5000 ? 1 : 0.1, 0.002);
    }
}

static void the_text_says_the_same_to_people(void **state) {
    (void)state;
    assert_contains(run_ok("heapsim info %s | sed -n 1p", stream()), "9 KiB live at the peak");
    const char *text = run_ok("heapsim info %s --verbose", stream());
    assert_contains(text, "9 KiB in 3 objects");
    assert_contains(text, "Live at the peak, by site");
    assert_contains(run_ok("heapsim info tests/data/streams/version1.hst"), "hotspot 17");
    assert_contains(run_ok("echo op,id,size | heapsim info -"), "0 objects");
}

static void the_plot_shows_names_as_text(void **state) {
    (void)state;
    if (run("gnuplot --version").status != 0)
        skip();
    run_ok("heapsim info %s --plot %s", stream(), scratch_path("info.svg"));
    const char *picture = file_content(scratch_path("info.svg"), NULL);
    assert_contains(picture, "Survival by age");
    assert_contains(picture, "`rm`&lt;b");
    run_ok("echo op,id,size | heapsim info - --plot %s", scratch_path("empty.svg"));
    assert_contains(run_ok("heapsim info %s --plot -", stream()), "Object sizes");
}

static void input_options_that_are_wrong_or_idle_are_reported(void **state) {
    (void)state;
    const char *path = scratch_file("one.csv", "op,id,size\nalloc,1,16\n");
    const char *wrong[] = {"--format garcosm", "--scale 0", "--lifetimes lonest", "--layout nope",
                           "--dump last"};
    for (size_t i = 0; i < HS_LENGTH(wrong); i++)
        assert_int_equal(run("heapsim info %s %s", path, wrong[i]).status, 2);
    assert_string_equal(run("heapsim info %s --scale 10", path).err,
                        "heapsim: warning: --scale has no effect on csv input\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_and_sites_are_ranked_by_bytes_allocated_and_at_the_peak),
        cmocka_unit_test(sizes_and_lifetimes_fall_into_powers_of_two),
        cmocka_unit_test(survival_follows_the_lifetimes_that_were_described),
        cmocka_unit_test(the_text_says_the_same_to_people),
        cmocka_unit_test(the_plot_shows_names_as_text),
        cmocka_unit_test(input_options_that_are_wrong_or_idle_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
