// This machine's own time, for waits and progress.
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t hs_now_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
