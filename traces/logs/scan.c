#include "traces/logs/scan.h"

#include <time.h>

#include "sim/base/arithmetic.h"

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

// The calendar takes longer than the rest of a line, so it is asked once for each minute of a log.
static bool scan_minute(const char **at, uint64_t year, double *seconds) {
    static _Thread_local struct {
        char text[sizeof "01-31 10:20"];
        uint64_t year;
        double seconds;
    } last;
    const size_t length = sizeof last.text;
    if (year != last.year || strncmp(*at, last.text, length) != 0) {
        struct tm time = {.tm_year = (int)year - 1900};
        if (strnlen(*at, length) < length || !hs_is_digit(**at) || (*at)[2] != '-' ||
            strptime(*at, (*at)[5] == 'T' ? "%m-%dT%H:%M:" : "%m-%d %H:%M:", &time) != *at + length)
            return false;
        memcpy(last.text, *at, length);
        last.year = year;
        last.seconds = (double)timegm(&time);
    }
    *at += length;
    *seconds = last.seconds;
    return true;
}

bool hs_scan_date_in_year(const char **at, uint64_t year, double *seconds) {
    const char *next = *at;
    double minute, second;
    if (!scan_minute(&next, year, &minute) || !hs_scan_real(&next, &second))
        return false;
    struct tm zone = {0};
    const char *end =
        *next == 'Z' || *next == '+' || *next == '-' ? strptime(next, "%z", &zone) : NULL;
    *seconds = minute + second - (double)zone.tm_gmtoff;
    *at = end ? end : next;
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
    for (size_t i = 0; open[i] && i < LONGEST; i += 1 + strcspn(open + i + 1, "()")) {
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
