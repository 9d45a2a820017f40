// What `make install`, `make deb` and `make dist` leave.
#include <string.h>
#include <unistd.h>

#include "sim/base/array.h"
#include "tests/support/support.h"

// The folder as make names it, so that nothing is built again.
static void make(const char *arguments) {
    run_ok("MAKEFLAGS= make %s BUILD=\"$(realpath --relative-base=. %s)\"", arguments,
           build_path(""));
}

static void uninstall_removes_all_that_install_put(void **state) {
    (void)state;
    const char *stage = scratch_path("stage"), *places = text_of("DESTDIR=%s PREFIX=/opt/x", stage);
    make(text_of("install %s", places));
    assert_contains(file_content(text_of("%s/opt/x/lib/pkgconfig/heapsim.pc", stage), NULL),
                    "=/opt/x\n");
    const char *manual = file_content(text_of("%s/opt/x/share/man/man1/heapsim.1", stage), NULL);
    assert_contains(manual, ".SS heapsim sweep INPUT");
    assert_contains(manual, ".TP\n.B \\-\\-shard I/N");
    make(text_of("uninstall %s", places));
    assert_string_equal(run_ok("find %s -type f", stage), "");
}

static const char *completions(const char *line) {
    return run_ok("bash -c '. replay/package/heapsim.bash; COMP_WORDS=(%s); "
                  "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _heapsim heapsim; echo ${COMPREPLY[*]}'",
                  line);
}

static void the_package_works_away_from_the_source(void **state) {
    (void)state;
    if (run("command -v dpkg-shlibdeps").status != 0)
        skip();
    make("deb");
    const char *root = scratch_path("root"),
               *package = build_path("heapsim_" HEAPSIM_VERSION "_*.deb");
    assert_contains(run_ok("dpkg-deb -f %s Depends", package), "libcbor");
    run_ok("dpkg-deb -x %s %s && cp traces/samples/gallery.hst %s", package, root, root);
    run_ok("cd %s && usr/bin/heapsim compare gallery.hst --heap 22m --plot a.svg", root);
    assert_contains(file_content(text_of("%s/a.svg", root), NULL), "OutOfMemoryError");

    run_ok("cp tests/fuzz/inputs/hprof/hotspot %1$s/app.hprof && cp "
           "tests/fuzz/inputs/unified-log/g1 %1$s/gc.log",
           root);
    const char *const lines[] = {
        "explain gc.log",
        "holders app.hprof --plot b.svg",
        "gclog gc.log --plot c.svg",
        "watch",
        text_of("record -o new.hst -- %s -m jdk.jartool/sun.tools.jar.Main --version",
                java_path(0)),
        "minheap new.hst",
        "tune new.hst --policy hotspot",
        "report app.hprof -o a.html",
        "frag app.hprof",
        "info new.hst",
        "replay new.hst --policy art --heap 16m",
        "compare new.hst --heap 16m",
        "sweep new.hst --policy ideal --shard 1/1 --json >shard.json",
        "merge shard.json",
        "diff new.hst new.hst",
        "convert new.hst -o new.csv",
        "generate keep count=3 size=1k -o kept.hst",
        "policies",
        "check ideal"};
    char *names = (char *)run_ok("heapsim --help | awk '/^  [a-z]/ { print $1 }'");
    const char *manual = run_ok("zcat -f %s/usr/share/man/man1/heapsim.1*", root);
    for (size_t i = 0; *names; i++) {
        const char *name = strsep(&names, "\n");
        assert_true(i < HS_LENGTH(lines) && strncmp(lines[i], name, strlen(name)) == 0);
        run_ok("cd %s && usr/bin/heapsim %s", root, lines[i]);
        assert_contains(manual, text_of(".SS heapsim %s", name));
        assert_contains(completions(text_of("heapsim %s --he", name)), "--help");
    }
}

static void the_archive_holds_all_that_the_build_reads(void **state) {
    (void)state;
    make("dist");
    assert_contains(run_ok("cd %s && tar -xzf %s && MAKEFLAGS= make -n -C heapsim-" HEAPSIM_VERSION
                           " demo test install",
                           scratch_path(""), build_path("heapsim-" HEAPSIM_VERSION ".tar.gz")),
                    "gallery.hst");
}

static void bash_completes_commands_options_policies_and_devices(void **state) {
    (void)state;
    assert_string_equal(completions("heapsim rep"), "report replay\n");
    assert_string_equal(completions("heapsim sweep --sh"), "--shard\n");
    assert_string_equal(completions("heapsim sweep --policy dalvik,art-cm"),
                        "dalvik,art-cms dalvik,art-cmc\n");
    assert_string_equal(completions("heapsim sweep --device tablet-1"), "tablet-10in-xhdpi-2048\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uninstall_removes_all_that_install_put),
        cmocka_unit_test(the_package_works_away_from_the_source),
        cmocka_unit_test(the_archive_holds_all_that_the_build_reads),
        cmocka_unit_test(bash_completes_commands_options_policies_and_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
