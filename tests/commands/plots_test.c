// Every plot in every format, the report, and names that try to be more than text.
#include <string.h>
#include <unistd.h>

#include "sim/base/array.h"
#include "tests/support/support.h"

#define SAMPLE "traces/samples/gallery.hst"

// Parses the SVG as XML, and prints its text.
static const char *svg_text(const char *path) {
    return run_ok("python3 -c 'import sys, xml.etree.ElementTree as t; "
                  "print(*t.parse(sys.argv[1]).getroot().itertext())' %s",
                  path);
}

static const char *small_stream(void) {
    const char *path = scratch_path("small.hst");
    run_ok("heapsim generate churn rate=2m/s size=1k..64k lifetime=2m for=20s and leak rate=400k/s "
           "size=32k -o %s",
           path);
    return path;
}

static void every_view_is_drawn_with_its_units_and_key(void **state) {
    (void)state;
    static const char *const views[][3] = {
        {"compare --heap 8m", "OutOfMemoryError (", "program time"},
        {"compare --heap 8m --view fragmentation", "largest range", "100%"},
        {"compare --heap 16m --view spaces", "survivors by age", "eden"},
        {"replay --policy hotspot --heap 16m --view addresses", "garbage", "allocated (MiB)"},
        {"sweep --heap 4m..16m:4m", "out of memory", "heap (MiB)"},
        {"sweep --heap 4m..16m:4m --view oom-time", "time of the OOM", "forecast"},
        {"minheap --policy art,hotspot --no-range", "peak live", "heap (MiB)"},
    };
    const char *stream = small_stream(), *image = scratch_path("plot");
    for (size_t i = 0; i < HS_LENGTH(views); i++) {
        const char *command = text_of("heapsim %s %s --plot", views[i][0], stream);
        run_ok("%s %s.svg", command, image);
        const char *text = svg_text(text_of("%s.svg", image));
        assert_contains(text, views[i][1]);
        assert_contains(text, views[i][2]);
        assert_contains(run_ok("%s -", command), "-----+");
    }
    run_ok("heapsim compare %s --heap 8m --plot %s.PNG", stream, image);
    assert_memory_equal(file_content(text_of("%s.PNG", image), NULL), "\x89PNG", 4);
    run_ok("heapsim compare %s --heap 8m --plot %s.pdf", stream, image);
    assert_memory_equal(file_content(text_of("%s.pdf", image), NULL), "%PDF", 4);
}

static void streams_with_next_to_nothing_can_be_drawn(void **state) {
    (void)state;
    static const char *const commands[] = {"compare --heap 8m",
                                           "compare --heap 2g --view addresses",
                                           "compare --heap 2g --view spaces",
                                           "compare --heap 8m --view fragmentation",
                                           "sweep --heap 8m",
                                           "sweep --heap 1k --policy dalvik",
                                           "sweep --heap 8m --view oom-time",
                                           "minheap"};
    const char *streams[] = {scratch_file("one.csv", "op,id,size\nalloc,1,16\n"),
                             scratch_file("none.csv", "op,id,size\n")};
    for (size_t i = 0; i < HS_LENGTH(commands); i++)
        for (size_t stream = 0; stream < HS_LENGTH(streams); stream++) {
            run_ok("heapsim %s %s --plot %s", commands[i], streams[stream],
                   scratch_path("tiny.svg"));
            assert_contains(svg_text(scratch_path("tiny.svg")), ".csv");
        }
}

static void the_kept_script_draws_the_same_plot(void **state) {
    (void)state;
    const char *image = scratch_path("kept.svg");
    run_ok("heapsim sweep %s --heap 8m,16m --plot %s --keep-data", small_stream(), image);
    assert_string_equal(run_ok("gnuplot %s.gp", image), file_content(image, NULL));
}

static void without_gnuplot_the_remedy_is_named(void **state) {
    (void)state;
    run_result result = run("PATH=/nowhere %s compare " SAMPLE " --heap 8m --plot %s",
                            build_path("heapsim"), scratch_path("no.png"));
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "apt install gnuplot-nox");
    assert_null(file_content(scratch_path("no.png"), NULL));
}

// A file, a thread and types with such names. Running any of it would create the file `ran`.
static const char *awkward_folder(void) {
    run_ok("mkdir -p %s", scratch_path("awkward"));
    scratch_file(
        "awkward/`touch ran` @x \"<b>&#x\n.csv",
        "op,id,size,type,thread\n"
        "alloc,1,4000000,\"=1+`touch ran`\"\";system('touch ran')\",<script>alert(1)</script>\n"
        "alloc,2,3000000,\"<script>alert(2)</script>&#x0;\x1b[2J\xff\nEND\n@a\",main\n"
        "alloc,3,2000000,\"=cmd\",main\n");
    return scratch_path("awkward");
}

static void names_stay_text_in_every_output(void **state) {
    (void)state;
    const char *in_folder = text_of("cd %s &&", awkward_folder());
    const char *replay = text_of("%s heapsim replay *.csv --policy ideal --heap 8m", in_folder);
    const char *text = run_ok("%s --plot out.svg", replay);
    assert_contains(text, "\\x1b[2J\\xff\\nEND\\n@a");
    assert_null(strpbrk(text, "\x1b\xff"));
    assert_contains(svg_text(scratch_path("awkward/out.svg")), "`touch ran` @x \"<b>&");
    assert_contains(run_ok("%s --csv", replay), ",'=cmd,");
    assert_string_equal(string_at(run_json("%s --json", replay), "results.0.oom.type"), "=cmd");

    run_ok("%s heapsim info *.csv --plot out.svg", in_folder);
    assert_contains(svg_text(scratch_path("awkward/out.svg")), "<script>alert(2)</script>");
    run_ok("%s heapsim report *.csv --heap 8m -o out.html", in_folder);
    const char *page = file_content(scratch_path("awkward/out.html"), NULL);
    assert_null(strstr(page, "<script>alert"));
    assert_contains(page, "&#60;script&#62;alert(1)");
    assert_null(file_content(scratch_path("awkward/ran"), NULL));
}

static void a_report_covers_any_input_and_needs_no_network(void **state) {
    (void)state;
    const char *path = scratch_path("all.html");
    run_ok("heapsim report %s tests/fuzz/inputs/hprof/dalvik tests/fuzz/inputs/unified-log/serial "
           "tests/fuzz/inputs/jstat/gcutil --heap 8m --policy hotspot-g1,art -o %s",
           small_stream(), path);
    const char *page = file_content(path, NULL), *next = page;
    static const char *const order[] = {"<h1>small.hst",
                                        "runs out of memory",
                                        "<nav",
                                        ">What fills the heap</h2>",
                                        ">Simulated: a run",
                                        "humongous",
                                        ">Assumptions</h2>",
                                        "<details>",
                                        "<h1>dalvik",
                                        "Fragmentation costs",
                                        ">Who holds the heap</h2>",
                                        "The real heap, as it was dumped",
                                        ">Simulated: the minimum heap</h2>",
                                        "<h1>serial",
                                        ">The log</h2>",
                                        "Basis: inferred",
                                        "<h1>gcutil",
                                        ">The log</h2>"};
    for (size_t i = 0; i < HS_LENGTH(order); i++) {
        assert_contains(next, order[i]);
        next = strstr(next, order[i]);
    }
    assert_string_equal(
        run_ok("grep -oE '(src|href)=\"[a-z]*' %s | sort -u | xargs -d '\\n'", path),
        "href=\" href=\"data src=\"data\n");
}

static void a_report_advises_a_size_unless_the_heap_leaks(void **state) {
    (void)state;
    const char *stream = scratch_path("run.hst"), *path = scratch_path("advice.html");
    for (int leaks = 0; leaks <= 1; leaks++) {
        run_ok("heapsim generate churn rate=1m/s size=1k..64k lifetime=2m for=10min %s -o %s",
               leaks ? "and leak rate=50k/s size=32k" : "", stream);
        run_ok("heapsim report %s --policy hotspot -o %s", stream, path);
        const char *page = file_content(path, NULL);
        assert_int_equal(strstr(page, "No heap size is advised") != NULL, leaks);
        assert_int_equal(strstr(page, "-Xmx") != NULL, !leaks);
        assert_int_equal(strstr(page, "tuning for pauses") != NULL, !leaks);
    }
}

// 8 MiB are live and 2 GiB are allocated each second, so a few times the minimum is mostly GC.
static void a_report_leads_with_the_tuning_where_the_recommended_heap_is_slow(void **state) {
    (void)state;
    const char *stream = scratch_path("busy.hst"), *path = scratch_path("busy.html");
    run_ok("heapsim generate keep total=8m size=64k and churn rate=2g/s size=32k lifetime=64k "
           "for=1s -o %s",
           stream);
    assert_contains(run_ok("heapsim minheap %s --policy hotspot-g1", stream), "Caution");
    run_ok("heapsim report %s --policy hotspot-g1 -o %s", stream, path);
    assert_contains(run_ok("sed '/<nav/q' %s", path), "The least memory that is predicted");
}

// The page is framed at a phone's width by one that measures it, and drags from the left edge of
// the first chart (46 pixels in) to its middle: over half of the stream's 20 seconds.
static void a_browser_shows_every_plot_and_fits_the_page_to_a_phone(void **state) {
    (void)state;
    if (run("command -v chromium").status != 0)
        skip();
    run_ok("heapsim report %s -o %s", small_stream(), scratch_path("report.html"));
    const char *frame = scratch_file(
        "frame.html",
        "<iframe width=375 src=report.html onload=\"let page = this.contentDocument;"
        "let shown = [...page.images].filter(image => image.naturalWidth).length;"
        "let root = page.documentElement, canvas = page.querySelector('canvas');"
        "let middle = (46 + canvas.clientWidth - 10) / 2;"
        "canvas.onpointerdown({offsetX: 46}); canvas.onpointermove({offsetX: middle});"
        "let tip = page.querySelector('.tip').textContent;"
        "canvas.onpointerup({offsetX: middle});"
        "let end = page.querySelector('.range').textContent.match(/0 to ([0-9.]+) s/)[1];"
        "document.title = `${page.images.length - shown} missing, "
        "${root.scrollWidth - root.clientWidth} too wide, zoomed to ${Math.round(end)} s, "
        "values: ${/live: [0-9.]+ MiB/.test(tip)}`\"></iframe>");
    assert_contains(
        run_ok("chromium --headless --disable-gpu --disable-quic --no-first-run "
               "--disable-background-networking --disable-component-update --disable-sync "
               "--allow-file-access-from-files %s --user-data-dir=%s --dump-dom file://%s",
               geteuid() == 0 ? "--no-sandbox" : "", scratch_path("browser"), frame),
        "<title>0 missing, 0 too wide, zoomed to 10 s, values: true</title>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_view_is_drawn_with_its_units_and_key),
        cmocka_unit_test(streams_with_next_to_nothing_can_be_drawn),
        cmocka_unit_test(the_kept_script_draws_the_same_plot),
        cmocka_unit_test(without_gnuplot_the_remedy_is_named),
        cmocka_unit_test(names_stay_text_in_every_output),
        cmocka_unit_test(a_report_covers_any_input_and_needs_no_network),
        cmocka_unit_test(a_report_advises_a_size_unless_the_heap_leaks),
        cmocka_unit_test(a_report_leads_with_the_tuning_where_the_recommended_heap_is_slow),
        cmocka_unit_test(a_browser_shows_every_plot_and_fits_the_page_to_a_phone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
