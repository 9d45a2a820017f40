#include "traces/logs/scan.h"

#include "sim/base/arithmetic.h"
#include "sim/base/array.h"

enum { MOST_DIGITS = 19 };

bool hs_scan_count(const char **at, uint64_t *count) {
    const char *next = *at;
    uint64_t value = 0;
    for (; hs_is_digit(*next); next++)
        value = value * 10 + (uint64_t)(*next - '0');
    if (next == *at || next - *at > MOST_DIGITS)
        return false;
    *at = next;
    *count = value;
    return true;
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

bool hs_scan_real(const char **at, double *value) {
    uint64_t whole, fraction = 0, divisor = 1;
    if (!hs_scan_count(at, &whole))
        return false;
    const char *next = *at;
    if ((*next == '.' || *next == ',') && hs_is_digit(next[1]))
        for (next++; hs_is_digit(*next); next++)
            if (divisor < UINT32_MAX) {
                fraction = fraction * 10 + (uint64_t)(*next - '0');
                divisor *= 10;
            }
    *at = next;
    *value = (double)whole + (fraction ? (double)fraction / (double)divisor : 0);
    return true;
}

static double unit_bytes(char letter) {
    switch (letter) {
    case 'B':
        return 1;
    case 'K':
        return 0x1p10;
    case 'M':
        return 0x1p20;
    case 'G':
        return 0x1p30;
    case 'T':
        return 0x1p40;
    default:
        return 0;
    }
}

bool hs_scan_size(const char **at, uint64_t *bytes) {
    const char *next = *at;
    double number;
    if (!hs_scan_real(&next, &number))
        return false;
    hs_scan_word(&next, " ");
    double unit = unit_bytes(*next);
    if (unit == 0 || number * unit > 0x1p50)
        return false;
    *at = next + (unit > 1 && next[1] == 'B' ? 2 : 1);
    *bytes = (uint64_t)(number * unit);
    return true;
}

static bool scan_capacity(const char **at, uint64_t *bytes) {
    uint64_t percent;
    *bytes = HS_UNKNOWN;
    if (!hs_scan_word(at, "("))
        return true;
    return hs_scan_size(at, bytes) ? hs_scan_word(at, ")")
                                   : hs_scan_count(at, &percent) && hs_scan_word(at, "%)");
}

bool hs_scan_change(const char **at, hs_occupancy *occupancy) {
    const char *next = *at;
    hs_occupancy found;
    if (!hs_scan_size(&next, &found.before_bytes) || !scan_capacity(&next, &found.capacity_bytes) ||
        !hs_scan_word(&next, "->") || !hs_scan_size(&next, &found.after_bytes) ||
        !scan_capacity(&next, &found.capacity_bytes))
        return false;
    *at = next;
    *occupancy = found;
    return true;
}

bool hs_scan_duration(const char **at, double *seconds) {
    static const struct {
        const char *name;
        double per_second;
    } UNITS[] = {{"ms", 1e3}, {"secs", 1}, {"sec", 1}, {"s", 1}, {"us", 1e6}, {"ns", 1e9}};
    const char *next = *at;
    double number;
    if (!hs_scan_real(&next, &number))
        return false;
    hs_scan_word(&next, " ");
    for (size_t i = 0; i < HS_LENGTH(UNITS); i++)
        if (hs_scan_word(&next, UNITS[i].name)) {
            *at = next;
            *seconds = number / UNITS[i].per_second;
            return true;
        }
    return false;
}

static bool scan_two_digits(const char **at, uint64_t *value) {
    if (!hs_is_digit((*at)[0]) || !hs_is_digit((*at)[1]))
        return false;
    *value = (uint64_t)((*at)[0] - '0') * 10 + (uint64_t)((*at)[1] - '0');
    *at += 2;
    return true;
}

// timegm would take longer than the rest of a line. Years here start in March, after the leap day.
static double days_since_1970(uint64_t year, uint64_t month, uint64_t day) {
    enum { DAYS_BEFORE_1970 = 719469 };
    uint64_t years = year - (month <= 2), months = (month + 9) % 12;
    uint64_t days = years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5;
    return (double)(days + day) - DAYS_BEFORE_1970;
}

static double scan_zone_seconds(const char **at) {
    const char *next = *at + 1;
    uint64_t hours, minutes = 0;
    if (hs_scan_word(at, "Z") || (**at != '+' && **at != '-') || !scan_two_digits(&next, &hours))
        return 0;
    hs_scan_word(&next, ":");
    scan_two_digits(&next, &minutes);
    double sign = **at == '-' ? -1 : 1;
    *at = next;
    return sign * (double)(hours * 3600 + minutes * 60);
}

bool hs_scan_date_in_year(const char **at, uint64_t year, double *seconds) {
    const char *next = *at;
    uint64_t month, day, hour, minute;
    double second;
    if (!scan_two_digits(&next, &month) || !hs_scan_word(&next, "-") ||
        !scan_two_digits(&next, &day) || !(hs_scan_word(&next, "T") || hs_scan_word(&next, " ")) ||
        !scan_two_digits(&next, &hour) || !hs_scan_word(&next, ":") ||
        !scan_two_digits(&next, &minute) || !hs_scan_word(&next, ":") ||
        !hs_scan_real(&next, &second))
        return false;
    *seconds = days_since_1970(year, month, day) * 86400 + (double)(hour * 3600 + minute * 60) +
               second - scan_zone_seconds(&next);
    *at = next;
    return true;
}

bool hs_scan_date(const char **at, double *seconds) {
    const char *next = *at;
    uint64_t year;
    if (!hs_scan_count(&next, &year) || hs_clamp(year, 1970, 9999) != year ||
        !hs_scan_word(&next, "-") || !hs_scan_date_in_year(&next, year, seconds))
        return false;
    *at = next;
    return true;
}

bool hs_scan_bracketed(const char **at, const char **start, size_t *length) {
    enum { LONGEST = 200 }; // Keeps a line of unclosed brackets from taking quadratic time.
    const char *open = *at;
    if (*open != '(')
        return false;
    size_t depth = 0;
    for (size_t i = 0; open[i] && i < LONGEST; i++) {
        depth += open[i] == '(';
        if (open[i] == ')' && --depth == 0) {
            *start = open + 1;
            *length = i - 1;
            *at = open + i + 1;
            return true;
        }
    }
    return false;
}
