// Takes words and numbers from the front of a NUL-terminated line. Each function moves `*at` past
// what it took, or returns false and leaves it. These serve the lines that make up most of a log;
// rarer ones are matched with patterns.
#pragma once

#include <string.h>

#include "sim/collection.h"

static inline bool hs_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool hs_starts_with(const char *text, const char *word) {
    return text[0] == word[0] && strncmp(text, word, strlen(word)) == 0;
}

static inline bool hs_scan_word(const char **at, const char *word) {
    if (!hs_starts_with(*at, word))
        return false;
    *at += strlen(word);
    return true;
}

static inline void hs_scan_blanks(const char **at) {
    while (**at == ' ' || **at == '\t')
        ++*at;
}

bool hs_scan_count(const char **at, uint64_t *count);
// Also 8,294,412 or 8.294.412 or 8'294'412.
bool hs_scan_grouped_count(const char **at, uint64_t *count);
// With a decimal point or comma.
bool hs_scan_real(const char **at, double *value);
// 512B, 24K, 3,5M, 16KB, 64 MB. At most 1 PiB.
bool hs_scan_size(const char **at, uint64_t *bytes);
// 24M->8M(256M), with anything in brackets after the first size, and with a percentage or nothing
// for the capacity, which is then HS_UNKNOWN.
bool hs_scan_change(const char **at, hs_occupancy *occupancy);
// 73us, 1.5ms, 2s, 3 secs.
bool hs_scan_duration(const char **at, double *seconds);
// 2024-01-31T10:20:30.456+0200 as seconds since 1970. The zone is optional.
bool hs_scan_date(const char **at, double *seconds);
// The part after the year: 01-31 10:20:30.456.
bool hs_scan_date_in_year(const char **at, uint64_t year, double *seconds);
// In round brackets, which may nest. Gives what is inside.
bool hs_scan_bracketed(const char **at, const char **start, size_t *length);
