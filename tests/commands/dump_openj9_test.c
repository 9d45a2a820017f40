// Portable Heap Dumps and classic text dumps with known holes, written from the formats' rules.
#include "tests/commands/support/hprof_writer.h"

enum { HEAP = 0x400000, NURSERY = 0x900000, NODE_CLASS = HEAP - 0x100000 };
enum { FLAG_64_BIT = 1, FLAG_ALL_HASHED = 2, FLAG_J9 = 4 };

typedef struct {
    hs_text bytes;
    unsigned version, flags;
    int64_t address;
} phd;

static void put(phd *dump, uint64_t value, unsigned width_bytes) {
    put_number(&dump->bytes, value, width_bytes);
}

static void put_string(phd *dump, const char *text) {
    put(dump, strlen(text), 2);
    hs_text_printf(&dump->bytes, "%s", text);
}

static void put_word(phd *dump, uint64_t value) {
    put(dump, value, dump->flags & FLAG_64_BIT ? 8 : 4);
}

static void put_step(phd *dump, int64_t address, unsigned width_bytes) {
    put(dump, (uint64_t)((address - dump->address) / (dump->version == 4 ? 8 : 4)), width_bytes);
    dump->address = address;
}

static void put_hash(phd *dump) {
    if (dump->flags & FLAG_ALL_HASHED && dump->flags & FLAG_J9)
        put(dump, 0xabcd, 2);
}

static void put_size(phd *dump, uint64_t bytes) {
    if (dump->version == 6)
        put(dump, bytes / 4, 4);
}

static void put_long_object(phd *dump, int64_t address) {
    put(dump, 0x0480, 2);
    put_step(dump, address, 4);
    put_word(dump, NODE_CLASS);
    put_hash(dump);
    put(dump, 0, 4);
}

// Nodes take 32 bytes and arrays 128 in every version. The holes are of 1000 and 200 bytes.
static void put_objects(phd *dump, unsigned array_base_bytes) {
    unsigned data_bytes = 128 - array_base_bytes;
    put_long_object(dump, HEAP);
    put(dump, 0x88, 1); // A short object of the cached class, with one reference.
    put_step(dump, HEAP + 32, 1);
    put_hash(dump);
    put(dump, 4, 1);
    put(dump, 0x44, 1); // A medium one.
    put_step(dump, HEAP + 1064, 2);
    put_word(dump, NODE_CLASS);
    put_hash(dump);
    put(dump, 0x31, 1); // byte[]
    put_step(dump, HEAP + 1096, 2);
    put(dump, data_bytes, 2);
    put_hash(dump);
    put_size(dump, 128);
    put(dump, 0x07c0, 2); // int[], in the long form.
    put_step(dump, HEAP + 1224, 1);
    put(dump, data_bytes / 4, 1);
    put_hash(dump);
    put_size(dump, 128);
    put(dump, dump->version == 4 ? 0x0500 : 0x0800, 2); // Version 4 gives no length.
    put_step(dump, HEAP + 1352, 1);
    put_word(dump, NODE_CLASS);
    put_hash(dump);
    put(dump, 0, 4);
    if (dump->version > 4)
        put(dump, data_bytes / 4, 4);
    put_size(dump, 128);
    put_long_object(dump, HEAP + 1480);
    put_long_object(dump, HEAP + 1712);
}

static const char *phd_file(unsigned version, unsigned flags, const char *vm,
                            unsigned array_base_bytes) {
    phd dump = {.version = version, .flags = flags};
    put_string(&dump, "portable heap dump");
    put(&dump, version, 4);
    put(&dump, flags, 4);
    put(&dump, 0x0101, 2);
    put(&dump, 0, 8);
    put(&dump, 4, 1);
    put_string(&dump, vm);
    put(&dump, 0x0202, 2);
    put_objects(&dump, array_base_bytes);
    if (flags & FLAG_J9)
        put_long_object(&dump, NURSERY);
    put(&dump, 0x0680, 2);
    put_step(&dump, NODE_CLASS, 4);
    put(&dump, flags & FLAG_J9 ? 32 : 32 - 12, 4);
    put_hash(&dump);
    put_word(&dump, 0);
    put_string(&dump, "app/Node");
    put(&dump, 0, 4);
    put(&dump, 3, 1);
    const char *path = scratch_bytes("dump.phd", dump.bytes.items, dump.bytes.count);
    hs_array_free(&dump.bytes);
    return path;
}

static const char *newest_phd(void) {
    return phd_file(6, FLAG_J9 | FLAG_64_BIT, "JRE 17 Linux amd64-64", 8);
}

static json_t *expect_known_holes(const char *path, const char *layout, const char *space) {
    json_t *frag = run_json("heapsim frag %s --json", path);
    json_t *heap = entry_named(frag, "spaces", space);
    assert_string_equal(string_at(frag, "runtime"), "openj9");
    assert_string_equal(string_at(frag, "layout"), layout);
    assert_int_equal(integer_at(frag, "overlaps"), 0);
    assert_int_equal(integer_at(heap, "live_bytes"), 5 * 32 + 3 * 128);
    assert_int_equal(integer_at(heap, "hole_bytes"), 1200);
    assert_int_equal(integer_at(heap, "largest_hole_bytes"), 1000);
    assert_true(json_is_null(json_at(heap, "garbage_bytes")));
    assert_int_equal(integer_at(entry_named(frag, "classes", "app.Node[]"), "bytes"), 128);
    return frag;
}

static void every_version_of_phd_gives_the_same_holes(void **state) {
    (void)state;
    expect_known_holes(phd_file(4, 0, "J2RE 1.4.2 IBM", 12), "ibm-classic", "heap");
    expect_known_holes(phd_file(5, FLAG_J9 | FLAG_ALL_HASHED, "JRE 1.6.0 IBM J9", 16), "j9-32",
                       "tenured");
    json_t *frag = expect_known_holes(newest_phd(), "j9-compressed", "tenured");
    assert_int_equal(integer_at(entry_named(frag, "spaces", "nursery"), "objects"), 1);
    assert_int_equal(integer_at(frag, "runtime_version"), 17);
    assert_int_equal(integer_at(frag, "largest_allocation_bytes.now"), 1000);
    json_t *info = run_json("heapsim info %s --json", newest_phd());
    assert_int_equal(integer_at(info, "records.instances"), 6);
    assert_int_equal(integer_at(info, "records.primitive_arrays"), 2);
}

static void a_damaged_phd_says_where(void **state) {
    (void)state;
    size_t length;
    char *bytes = (char *)file_content(newest_phd(), &length);
    json_t *frag = run_json("heapsim frag %s --json", scratch_bytes("cut.phd", bytes, length - 9));
    assert_contains(string_at(frag, "warnings.0"), text_of("offset %zu", length - 9));
    bytes[length - 1] = 9;
    assert_contains(
        run("heapsim frag %s", scratch_bytes("bad.phd", bytes, length)).err,
        text_of("offset %zu: the dump is corrupt: a record has the unknown tag", length - 1));
    bytes[23] = 7;
    assert_contains(run("heapsim frag %s", scratch_bytes("new.phd", bytes, length)).err,
                    "version 7");
}

static void the_names_of_phd_files_give_a_series_its_times(void **state) {
    (void)state;
    const char *first = scratch_path("heapdump.20240301.235900.77.0001.phd");
    const char *second = scratch_path("heapdump.20240302.000130.77.0002.phd");
    run_ok("tee %s >%s <%s", first, second, newest_phd());
    json_t *frag = run_json("heapsim frag %s %s --json", second, first);
    assert_near(number_at(frag, "series.dumps.1.seconds"), 150, 0);
}

#define CLASSIC_OBJECTS                                                                            \
    "// Version: JRE 1.8.0 Linux x86-32\n"                                                         \
    "0x00300000 [80] CLS app/Node\n\t\n"                                                           \
    "0x00400000 [32] OBJ app/Node\n\t0x00400020 0x00400428 \n"                                     \
    "0x00400020 [32] OBJ app/Node\n\t\n"                                                           \
    "0x00400428 [32] OBJ app/Node\n\t\n"                                                           \
    "0x00400448 [128] OBJ [B\n\t\n"                                                                \
    "0x004004C8 [128] OBJ [I\n\t\n"                                                                \
    "0x00400548 [128] OBJ [Lapp/Node;\n\t\n"                                                       \
    "0x004005C8 [32] OBJ app/Node\n\t\n"                                                           \
    "0x004006B0 [32] OBJ app/Node\n\t\n"
#define CLASSIC_END(objects)                                                                       \
    "// Breakdown - Classes: 1, Objects: " #objects ", ObjectArrays: 1, PrimitiveArrays: 2\n"      \
    "// EOF:  Total 'Objects',Refs(null) : 9,2(0)\n"

static void classic_text_gives_the_same_holes(void **state) {
    (void)state;
    const char *path = scratch_file("heapdump.txt", CLASSIC_OBJECTS CLASSIC_END(5));
    expect_known_holes(path, "j9-32", "heap");
    const char *plain = run_ok("heapsim frag %s --csv", path);
    assert_string_equal(
        run_ok("{ echo 'From the server'; sed 's/$/\\r/' %s; } | heapsim frag - --csv", path),
        plain);
    json_t *minheap = run_json("heapsim minheap %s --policy ideal --json", path);
    assert_int_equal(integer_at(minheap, "results.0.min_heap_bytes"), 5 * 32 + 3 * 128);
}

static void damaged_classic_text_says_so(void **state) {
    (void)state;
    json_t *frag = run_json("heapsim frag %s --json",
                            scratch_file("lost.txt", CLASSIC_OBJECTS CLASSIC_END(6)));
    assert_contains(string_at(frag, "warnings.0"), "counts 10 objects but lists 9");
    assert_true(json_is_null(json_at(frag, "spaces.0.holes")));
    assert_contains(run("heapsim frag %s", scratch_file("cut.txt", CLASSIC_OBJECTS)).err,
                    "truncated");
    const char *bad =
        scratch_file("bad.txt", CLASSIC_OBJECTS "0x00400700 [3,2] OBJ x\n" CLASSIC_END(6));
    assert_contains(run("heapsim frag %s", bad).err, "line 20");
    const char *two = scratch_file("two.txt", CLASSIC_OBJECTS CLASSIC_END(5) CLASSIC_OBJECTS);
    assert_contains(run("heapsim frag %s", two).err, "a second dump");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_of_phd_gives_the_same_holes),
        cmocka_unit_test(a_damaged_phd_says_where),
        cmocka_unit_test(the_names_of_phd_files_give_a_series_its_times),
        cmocka_unit_test(classic_text_gives_the_same_holes),
        cmocka_unit_test(damaged_classic_text_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
