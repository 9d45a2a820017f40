#include "sim/base/scan.h"

#include "sim/base/array.h"

static bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

bool hs_scan_grouped_count(const char **at, uint64_t *count) {
    if (!hs_scan_count(at, count))
        return false;
    while (**at && strchr(",.'", **at) && *count < UINT64_MAX / 1000) {
        const char *next = *at + 1;
        uint64_t group;
        if (!hs_scan_count(&next, &group) || next != *at + 4)
            break;
        *count = *count * 1000 + group;
        *at = next;
    }
    return true;
}

inline bool hs_scan_decimal(const char **at, uint64_t *whole, double *fraction) {
    const char *next = *at;
    int64_t digits = 0, divisor = 1;
    *whole = 0;
    if (!hs_scan_count(&next, whole) && !(*next == '.' && hs_is_digit(next[1])))
        return false;
    if ((*next == '.' || *next == ',') && hs_is_digit(next[1]))
        for (next++; hs_is_digit(*next); next++)
            if (divisor < INT64_MAX / 10) {
                digits = digits * 10 + (*next - '0');
                divisor *= 10;
            }
    *at = next;
    *fraction = digits ? (double)digits / (double)divisor : 0;
    return true;
}

inline bool hs_scan_real(const char **at, double *value) {
    uint64_t whole;
    if (!hs_scan_decimal(at, &whole, value))
        return false;
    *value += (double)whole;
    return true;
}

inline uint64_t hs_scan_unit_bytes(const char **at) {
    static const char LETTERS[] = "bkmgt";
    const char *next = *at + (**at == ' ');
    unsigned power = 0;
    while (LETTERS[power] != (*next | 0x20))
        if (!LETTERS[++power])
            return 0;
    next++;
    next += power && (*next | 0x20) == 'i';
    next += power && (*next | 0x20) == 'b';
    if (is_letter(*next))
        return 0;
    *at = next;
    return UINT64_C(1) << 10 * power;
}

inline double hs_scan_unit_nanoseconds(const char **at) {
    static const struct {
        char name[sizeof "secs"];
        double nanoseconds;
    } UNITS[] = {{"ms", 1e6}, {"s", 1e9},  {"secs", 1e9}, {"sec", 1e9},  {"us", 1e3},
                 {"ns", 1},   {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
    for (size_t i = 0; i < HS_LENGTH(UNITS); i++) {
        const char *next = *at + (**at == ' '), *letter = UNITS[i].name;
        for (; *letter && *letter == (*next | 0x20); letter++)
            next++;
        if (!*letter && !is_letter(*next) && !hs_is_digit(*next)) {
            *at = next;
            return UNITS[i].nanoseconds;
        }
    }
    return 0;
}

bool hs_scan_size(const char **at, uint64_t *bytes) {
    const uint64_t most_bytes = UINT64_C(1) << 50;
    const char *next = *at;
    uint64_t whole;
    // Most sizes in logs are like 24K, and need no floating point.
    if (hs_scan_count(&next, &whole) && whole <= most_bytes >> 20 &&
        (*next == 'K' || *next == 'M') && !is_letter(next[1])) {
        *at = next + 1;
        *bytes = whole << (*next == 'K' ? 10 : 20);
        return true;
    }
    next = *at;
    double number, unit = hs_scan_real(&next, &number) ? (double)hs_scan_unit_bytes(&next) : 0;
    if (unit == 0 || number * unit > (double)most_bytes)
        return false;
    *at = next;
    *bytes = (uint64_t)(number * unit);
    return true;
}

bool hs_scan_duration(const char **at, double *seconds) {
    const char *next = *at;
    double number, unit = hs_scan_real(&next, &number) ? hs_scan_unit_nanoseconds(&next) : 0;
    if (unit == 0 || unit > 1e9)
        return false;
    *at = next;
    *seconds = number / (1e9 / unit);
    return true;
}
