// Sizes, counts and durations, as people type and read them.
#pragma once

#include <stdint.h>

#include "sim/base/error.h"

// 64m, 64M, 64MB, 64MiB, 1.5g: all binary, as the JVM reads them. At most 1 PiB.
bool hs_parse_size(const char *text, uint64_t *bytes, hs_error *error);
// Digits only.
bool hs_parse_count(const char *text, uint64_t *count, hs_error *error);
// Finite and not negative.
bool hs_parse_real(const char *text, double *value, hs_error *error);
// 90, 90s, 250ms, 10m, 10min, 2h, 7d.
bool hs_parse_duration(const char *text, double *seconds, hs_error *error);

// Returned by value, so that `hs_size_label(n).text` can be an argument of printf. The text lasts
// only until the end of that statement.
typedef struct {
    char text[32];
} hs_label;

hs_label hs_size_label(uint64_t bytes);      // 512 B, 21.1 MiB
hs_label hs_size_flag_label(uint64_t bytes); // 24m, 1536k: exact, to paste after -Xmx
hs_label hs_count_label(uint64_t count);     // 5,307,121
hs_label hs_duration_label(double seconds);  // 3.2 ms, 1.25 s, 14.0 min, 2.5 h, 3.1 days; - for NAN
