// Input past a limit of docs/limits.md is refused quickly, in little memory. Deep structures below
// the limits need no deep stack.
#include <string.h>

#include "sim/catalog.h"
#include "tests/commands/support/hprof_writer.h"

// A sanitizer reserves terabytes of address space, and is several times slower.
#ifdef __SANITIZE_ADDRESS__
#define CAPPED "timeout 120 heapsim"
enum { CHAIN_LENGTH = 1000000 };
#else
#define CAPPED "prlimit --as=2000000000 --cpu=20 --stack=1000000 heapsim"
enum { CHAIN_LENGTH = 10000000 };
#endif

#define ENDLESS(byte) "tr '\\0' '" byte "' </dev/zero"
// The start of a .hst header in plain CBOR, whose third key is still to get its value.
#define HST_START "printf '\\243\\146format\\147heapsim\\147version\\001\\141x'"

static void assert_refused(const char *input, const char *command, const char *cause) {
    run_result result = run("{ %s; } 2>/dev/null | " CAPPED " %s", input, command);
    assert_contains(result.err, cause);
    assert_in_range(result.status, 1, 2);
}

static void endless_lines_and_rows_are_refused(void **state) {
    (void)state;
    assert_refused("echo op,id,size; " ENDLESS("a"), "info -", "limit");
    assert_refused("echo op,id,size; echo 'alloc,\"'; yes", "info -", "never closed");
    assert_refused("echo 'N 1 10 LA; 1 0 1'; " ENDLESS("a"), "info -", "limit");
    assert_refused(ENDLESS("a"), "explain", "limit");
    assert_refused(ENDLESS("a") " | zstd -1", "gclog - --format logcat", "limit");
}

static void names_and_objects_have_a_largest_size(void **state) {
    (void)state;
    assert_refused("echo op,id,size,type; printf 'alloc,1,16,%065536d\\n' 0", "info -", "65535");
    assert_refused("echo op,id,size; echo alloc,1,1099511627777", "info -", "1 TiB");
}

static void a_block_that_unpacks_to_gigabytes_is_refused(void **state) {
    (void)state;
    assert_refused("{ " HST_START
                   "; printf '\\132\\377\\377\\377\\377'; cat /dev/zero; } | zstd -1",
                   "info - --format hst", "64 MiB");
}

static void endless_nesting_is_refused(void **state) {
    (void)state;
    assert_refused(HST_START "; " ENDLESS("\\201"), "info - --format hst", "64 MiB");
    assert_refused("echo '<verbosegc>'; yes '<a>' | head -n 20000000",
                   "gclog - --format openj9-log", "limit");
}

static void there_is_a_most_of_types(void **state) {
    (void)state;
    hs_catalog catalog = {0};
    hs_error error;
    // Pretends to hold them: the check comes before any entry is touched.
    catalog.types.count = HS_MAX_CATALOG_ENTRIES;
    assert_int_equal(hs_catalog_add_type(&catalog, &(hs_type){"A", .superclass = HS_NONE}, &error),
                     HS_NONE);
    assert_contains(error.message, "limit");
}

static void heaps_and_sweeps_have_a_largest_size(void **state) {
    (void)state;
    const char *stream = "echo op,id,size; echo alloc,1,16";
    assert_refused(stream, "replay - --policy ideal --heap 1025t", "limit of 1024t");
    assert_refused(stream, "replay - --policy hotspot --heap 65t", "at most 64 TiB");
    assert_refused(stream, "sweep - --heap 1m..1t:1m", "limit is 4096");
    assert_refused(stream, "sweep - --heap 1m..1g:1m --policy art,art-cms,art-cmc,hotspot,ideal",
                   "4096");
    assert_contains(run_ok("{ %s; } | " CAPPED " compare - --heap 600g --policy "
                           "hotspot,hotspot-parallel,hotspot-g1,hotspot-cms --csv | grep -c ,ok,",
                           stream),
                    "4");
}

#define BASE UINT64_C(0x700000000)
#define NODE (BASE + 96)
#define FIRST (BASE + 1024)

static void a_class_that_is_its_own_ancestor_is_refused(void **state) {
    (void)state;
    hprof dump = hprof_start("1.0.2", 8, 0);
    hprof_add_class(&dump, (hprof_class){BASE, NODE, .name = "app/Hen"});
    hprof_add_class(&dump, (hprof_class){NODE, BASE, .name = "app/Egg"});
    dump.classes.items[0].superclass = 0; // The writer itself would go round for ever.
    hprof_instance(&dump, FIRST, NODE, 0);
    assert_refused(text_of("cat %s", hprof_save(&dump, "cycle.hprof")), "frag -", "superclass");
}

static void a_chain_of_millions_is_followed_to_its_end(void **state) {
    (void)state;
    hprof dump = hprof_start("1.0.2", 8, 0);
    hprof_add_class(&dump, (hprof_class){BASE, .name = "java/lang/Object"});
    hprof_add_class(&dump, (hprof_class){NODE, BASE, "app/Node", .fields = {"Lnext"}});
    hprof_root(&dump, FIRST);
    for (uint64_t i = 0; i < CHAIN_LENGTH; i++)
        hprof_instance(&dump, FIRST + 16 * i, NODE,
                       i + 1 < CHAIN_LENGTH ? FIRST + 16 * (i + 1) : 0);
    json_t *answer = run_json(CAPPED " frag %s --json", hprof_save(&dump, "chain.hprof"));
    assert_int_equal(integer_at(entry_named(answer, "classes", "app.Node"), "live_bytes"),
                     16 * CHAIN_LENGTH);
}

static void a_stream_made_from_a_dump_holds_no_values(void **state) {
    (void)state;
    hprof dump = hprof_start("1.0.2", 8, 0);
    hprof_add_class(&dump, (hprof_class){BASE, .name = "java/lang/Object"});
    hprof_add_class(&dump, (hprof_class){NODE, BASE, "app/Account", .fields = {"Jpin"}});
    hprof_root(&dump, FIRST);
    hprof_instance(&dump, FIRST, NODE, 0x5345435245542121); // "SECRET!!"
    hprof_rooted_array(&dump, FIRST + 24, 'B', 8);
    memcpy(dump.heap.items + dump.heap.count - 8, "PASSWORD", 8);
    const char *path = hprof_save(&dump, "private.hprof");
    assert_string_equal(run_ok("grep -ao 'SECRET\\|PASSWORD' %s | xargs", path),
                        "SECRET PASSWORD\n");
    const char *shared = run_ok("heapsim convert %s -o - --to hst | zstd -dc | md5sum", path);
    run_ok("sed -i 's/SECRET/PUBLIC/; s/PASSWORD/ANYTHING/' %s", path);
    assert_string_equal(run_ok("heapsim convert %s -o - --to hst | zstd -dc | md5sum", path),
                        shared);
    assert_contains(run_ok("heapsim convert %s -o -", path), "app.Account");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endless_lines_and_rows_are_refused),
        cmocka_unit_test(names_and_objects_have_a_largest_size),
        cmocka_unit_test(a_block_that_unpacks_to_gigabytes_is_refused),
        cmocka_unit_test(endless_nesting_is_refused),
        cmocka_unit_test(there_is_a_most_of_types),
        cmocka_unit_test(heaps_and_sweeps_have_a_largest_size),
        cmocka_unit_test(a_class_that_is_its_own_ancestor_is_refused),
        cmocka_unit_test(a_chain_of_millions_is_followed_to_its_end),
        cmocka_unit_test(a_stream_made_from_a_dump_holds_no_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
