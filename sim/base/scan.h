// Takes words and numbers from the front of a NUL-terminated text. Each function moves `*at` past
// what it took, or returns false and leaves it. Logs and traces are mostly numbers, and strtod
// takes several times as long over one, and knows only one decimal mark.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool hs_is_digit(char c) {
    return c >= '0' && c <= '9';
}

// The first letters settle most comparisons, and all of short words, without a call.
static inline bool hs_starts_with(const char *text, const char *word) {
    if (text[0] != word[0] || !word[0] || !word[1])
        return text[0] == word[0];
    return text[1] == word[1] && strncmp(text + 2, word + 2, strlen(word) - 2) == 0;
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

// 1 to 19 digits.
static inline bool hs_scan_count(const char **at, uint64_t *count) {
    const char *next = *at;
    uint64_t value = 0;
    for (; hs_is_digit(*next); next++)
        value = value * 10 + (uint64_t)(*next - '0');
    if (next == *at || next - *at > 19)
        return false;
    *at = next;
    *count = value;
    return true;
}

// Also 8,294,412 or 8.294.412 or 8'294'412.
bool hs_scan_grouped_count(const char **at, uint64_t *count);
// With a decimal point or comma. In two parts, the seconds of a date keep their nanoseconds.
bool hs_scan_decimal(const char **at, uint64_t *whole, double *fraction);
bool hs_scan_real(const char **at, double *value);
// B, K, KB, KiB and so on up to T, in either case and all binary. 0 if there is none.
uint64_t hs_scan_unit_bytes(const char **at);
// ns, us, ms, s, secs, m, min, h, d. 0 if there is none.
double hs_scan_unit_nanoseconds(const char **at);
// 512B, 24K, 3,5M, 16KB, 64 MB. At most 1 PiB.
bool hs_scan_size(const char **at, uint64_t *bytes);
// 73us, 1.5ms, 2s, 3 secs: no longer unit, since 24M is a size.
bool hs_scan_duration(const char **at, double *seconds);
