// Every parser on its files in tests/fuzz/inputs/. A seed must be read; then it is cut and its bits
// are flipped. A finding is an input that once crashed or hung. Nothing may crash, hang or leak.
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/array.h"
#include "sim/base/random.h"
#include "tests/fuzz/support/targets.h"
#include "tests/support/support.h"

enum { DAMAGES = 40, MOST_FLIPS = 4, HANG_SECONDS = 300 };

// On the heap and exactly as long, so that a sanitizer sees any read past the end.
static bool run_copy(const char *target, const char *content, size_t length, hs_random *flips) {
    uint8_t *bytes = memcpy(malloc(length + !length), content, length);
    for (uint64_t left = flips ? 1 + hs_random_below(flips, MOST_FLIPS) : 0; left; left--)
        bytes[hs_random_below(flips, length)] ^= 1 << hs_random_below(flips, 8);
    bool is_read = target_run(target, (hs_bytes){bytes, length});
    free(bytes);
    return is_read;
}

static void survives_damage(void **state) {
    const char *target = *state;
    glob_t files;
    assert_int_equal(glob(text_of("tests/fuzz/inputs/%s/*", target), 0, NULL, &files), 0);
    hs_random random = {1};
    for (size_t i = 0; i < files.gl_pathc; i++) {
        size_t length;
        const char *content = file_content(files.gl_pathv[i], &length);
        bool is_read = run_copy(target, content, length, NULL);
        if (strstr(files.gl_pathv[i], "/finding-"))
            continue;
        if (!is_read)
            fail_msg("the seed %s is refused", files.gl_pathv[i]);
        for (int round = 0; round < DAMAGES; round++) {
            run_copy(target, content, hs_random_below(&random, length), NULL);
            run_copy(target, content, length, &random);
        }
    }
    globfree(&files);
}

int main(void) {
    HS_ARRAY(struct CMUnitTest) tests = {0};
    for (const char *name; (name = target_name(tests.count));)
        hs_array_push(&tests, (struct CMUnitTest){name, survives_damage, NULL, NULL, (void *)name});
    alarm(HANG_SECONDS);
    int failures = _cmocka_run_group_tests("damage", tests.items, tests.count, NULL, NULL);
    hs_array_free(&tests);
    return failures;
}
