// libFuzzer's entry point. TARGET in the environment names what to fuzz.
#include <stdlib.h>

#include "tests/fuzz/support/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    target_run(getenv("TARGET"), (hs_bytes){bytes, length});
    return 0;
}
