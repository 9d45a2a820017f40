// The .hst container: old files, an independent decoder, and files that are damaged or too new.
#include <string.h>

#include "sim/base/array.h"
#include "tests/traces/support/imported.h"

#define VERSION_1 "tests/data/streams/version1.hst"
#define PYTHON "/usr/bin/python3"

// Four blocks.
#define LONG_WORKLOAD                                                                              \
    "churn count=200k size=16..4k mean-lifetime=100k for=1s and leak count=99 size=8"

static void need_cbor2(void) {
    if (run(PYTHON " -c 'import cbor2'").status != 0)
        skip();
}

static const char *decoded(const char *path) {
    return run_ok("zstd -dc %s | " PYTHON " docs/examples/read_hst.py", path);
}

// The version 1 file, uncompressed, after Python has changed its `header`, `block` or `end`.
static const char *edited(const char *statement) {
    const char *script = scratch_file(
        "edit.py",
        text_of("import cbor2, io, sys\nsource = io.BytesIO(sys.stdin.buffer.read())\n"
                "items = header, block, end = [cbor2.load(source) for _ in range(3)]\n%s\n"
                "sys.stdout.buffer.write(b''.join(map(cbor2.dumps, items)))\n",
                statement));
    run_ok("zstd -dc " VERSION_1 " | " PYTHON " %s >%s", script, scratch_path("edited.hst"));
    return scratch_path("edited.hst");
}

static void a_version_1_file_still_reads_as_the_stream_it_was_made_from(void **state) {
    (void)state;
    assert_totals(info_json(VERSION_1), 1005, 416 + 32 + 16 + 4016 + 24000 + 64, 403,
                  416 + 32 + 16 + 4016 + 24000);
    assert_string_equal(run_ok("heapsim convert " VERSION_1 " -o -"),
                        run_ok("heapsim convert tests/data/streams/every_event.csv -o -"));
}

static void an_independent_decoder_finds_every_kind_of_event(void **state) {
    (void)state;
    need_cbor2();
    run_ok("heapsim convert tests/data/streams/every_event.csv -o %s", scratch_path("new.hst"));
    assert_string_equal(decoded(scratch_path("new.hst")),
                        "heapsim 1 recorded\nspace 65536 2\naddress 65600\nalloc 0 416 int[]\n"
                        "clock 1000000\nalloc 1 32 app.Node\n"
                        "clock 2000000\nthread 1\nalloc 2 16 app.Node\n"
                        "thread 2\nalloc 3 4016 byte[]\n"
                        "clock 250000000\nthread 0\ncohort 1000\nalloc 4 24 java.lang.String\n"
                        "soft 3\nfree 4 x400\nfree 1\nfree 2\nclock 500000000\ngc 0\nbackground 0\n"
                        "free 3\ncheckpoint 0\nforeground 0\nalloc 5 64 b'=SUM(A1)\\x1b\\xff'\n"
                        "clock 2000000000\nend 6\n");
}

// More than 65,536 shapes need the widest column, and their list spills over several items.
static void an_independent_decoder_agrees_over_many_blocks_and_shapes(void **state) {
    (void)state;
    need_cbor2();
    const char *rows = scratch_path("rows"), *path = scratch_path("wide.hst");
    run_ok(
        "awk 'BEGIN { for (i = 0; i < 70000; i++) { print \"alloc\", i, 8 + i, \"byte[]\"; if (i "
        "%% 3 == 2) print \"free\", (i - 2) / 3 } }' >%s",
        rows);
    run_ok("(echo op id size type; cat %s) | tr ' ' , | heapsim convert - -o %s", rows, path);
    const char *expected = text_of("heapsim 1 recorded\n%send 70000\n", file_content(rows, NULL));
    assert_true(strcmp(decoded(path), expected) == 0);
}

static void unknown_keys_and_items_are_passed_over(void **state) {
    (void)state;
    need_cbor2();
    const char *path =
        edited("header['later'] = {'a': [1.5, None, -3]}; block['types'][0]['x'] = 1; "
               "block[7] = cbor2.CBORTag(99, b'x'); items.insert(1, {'note': True})");
    assert_string_equal(totals_of(info_json(path)), totals_of(info_json(VERSION_1)));
}

static void a_newer_version_asks_for_a_newer_heapsim(void **state) {
    (void)state;
    need_cbor2();
    const char *message = refusal_of(edited("header['version'] = 2; header['basis'] = 'new'"));
    assert_contains(message, "format version 2");
    assert_contains(message, "upgrade");
}

static void content_that_contradicts_itself_is_refused_with_its_offset(void **state) {
    (void)state;
    need_cbor2();
    const char *cases[][2] = {
        {"header['basis'] = 'dreamt'", "basis"},
        {"header['layout']['header_bytes'] = 999", "layout"},
        {"block['births'] = 'six'", "births"},
        {"block['births'] = 70000", "65536"},
        {"block['births'] = 4", "birth_shapes"},
        {"block['first_object'] = 64", "missing or out of place"},
        {"block['birth_shapes'] = bytes([9] * 6)", "undefined shape"},
        {"block['types'][0]['superclass'] = 1", "superclass"},
        {"block['sites'] *= 2", "twice"},
        {"block['threads'] = [5]", "not text"},
        {"block['shapes'] += b'\\0'", "incomplete"},
        {"block['death_gaps'] = bytes(len(block['death_gaps']))", "before it is born"},
        {"block['death_members'] = b''", "death_members"},
        {"block['event_kinds'] = b'\\x63' + block['event_kinds'][1:]", "unknown kind"},
        {"end['end']['deaths'] += 1", "totals"},
        {"items += items", "joined"},
    };
    for (size_t i = 0; i < HS_LENGTH(cases); i++) {
        const char *message = refusal_of(edited(cases[i][0]));
        assert_contains(message, "edited.hst: offset ");
        assert_contains(message, cases[i][1]);
    }
}

static void a_cut_file_is_read_to_its_last_whole_block(void **state) {
    (void)state;
    const char *whole = scratch_path("whole.hst");
    run_ok("heapsim generate " LONG_WORKLOAD " -o %s", whole);
    size_t length;
    const char *bytes = file_content(whole, &length);
    const char *half = scratch_bytes("half.hst", bytes, length / 2);
    assert_int_equal(integer_at(info_json(half), "allocations"), 65536);
    assert_contains(notes_of(half), "truncated at offset");
    const char *unended = scratch_bytes("unended.hst", bytes, length - 1);
    assert_int_equal(integer_at(info_json(unended), "allocations"), 200099);
    assert_contains(notes_of(unended), "truncated");
    assert_contains(refusal_of(scratch_bytes("start.hst", bytes, 1000)), "truncated");
}

static void no_flipped_bit_or_cut_passes_in_silence(void **state) {
    (void)state;
    size_t length;
    char *bytes = (char *)file_content(VERSION_1, &length);
    const char *command = "heapsim convert %s -o -";
    const char *clean = run_ok(command, VERSION_1);
    for (size_t at = 0; at < length; at += 11) {
        bytes[at] = (char)(bytes[at] ^ 1 << at % 8);
        run_result flipped = run(command, scratch_bytes("flipped.hst", bytes, length));
        bytes[at] = (char)(bytes[at] ^ 1 << at % 8);
        assert_in_range(flipped.status, 0, 1);
        if (flipped.status == 0 && strcmp(flipped.out, clean) != 0)
            assert_contains(flipped.err, "truncated");
        assert_contains(run(command, scratch_bytes("cut.hst", bytes, at)).err, "cut.hst");
    }
}

static void it_reads_from_a_pipe_unpacked_or_packed_again(void **state) {
    (void)state;
    const char *filters[] = {"cat", "zstd -dc", "gzip", "zstd -dc | xz", "zstd -dc | zstd -19"};
    for (size_t i = 0; i < HS_LENGTH(filters); i++)
        assert_string_equal(
            totals_of(run_json("<" VERSION_1 " %s | heapsim info - --json", filters[i])),
            totals_of(info_json(VERSION_1)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_version_1_file_still_reads_as_the_stream_it_was_made_from),
        cmocka_unit_test(an_independent_decoder_finds_every_kind_of_event),
        cmocka_unit_test(an_independent_decoder_agrees_over_many_blocks_and_shapes),
        cmocka_unit_test(unknown_keys_and_items_are_passed_over),
        cmocka_unit_test(a_newer_version_asks_for_a_newer_heapsim),
        cmocka_unit_test(content_that_contradicts_itself_is_refused_with_its_offset),
        cmocka_unit_test(a_cut_file_is_read_to_its_last_whole_block),
        cmocka_unit_test(no_flipped_bit_or_cut_passes_in_silence),
        cmocka_unit_test(it_reads_from_a_pipe_unpacked_or_packed_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
