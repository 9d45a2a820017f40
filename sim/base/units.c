#include "sim/base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/base/arithmetic.h"
#include "sim/base/array.h"

static const char DIGITS[] = "0123456789";

// Reads digits with an optional decimal point. Returns the unit after them, or NULL with no number.
static const char *read_decimal(const char *text, double *value) {
    double digits = 0, divisor = 1;
    bool past_point = false, has_digit = false;
    for (text += strspn(text, " \t");; text++) {
        if (isdigit((unsigned char)*text)) {
            digits = digits * 10 + (*text - '0');
            divisor *= past_point ? 10 : 1;
            has_digit = true;
        } else if (*text == '.' && !past_point) {
            past_point = true;
        } else {
            break;
        }
    }
    *value = digits / divisor;
    return has_digit ? text + strspn(text, " \t") : NULL;
}

// The bytes in one unit, or 0 for an unknown one.
static uint64_t size_unit_bytes(const char *unit) {
    static const char prefixes[] = "kmgt";
    if (!*unit || strcasecmp(unit, "b") == 0)
        return 1;
    const char *prefix = strchr(prefixes, tolower((unsigned char)*unit));
    const char *rest = unit + 1;
    if (!prefix || (*rest && strcasecmp(rest, "b") != 0 && strcasecmp(rest, "ib") != 0 &&
                    strcasecmp(rest, "i") != 0))
        return 0;
    return HS_KIB << (10 * (prefix - prefixes));
}

bool hs_parse_size(const char *text, uint64_t *bytes, hs_error *error) {
    if (text[strspn(text, " \t")] == '-')
        return hs_fail(error, "the size '%s' is negative: give a number of bytes such as 64m",
                       text);
    double value;
    const char *unit = read_decimal(text, &value);
    if (unit && *unit == ',')
        return hs_fail(error,
                       "the comma in the size '%s' could mean decimals or thousands: "
                       "write it as 1.5g or 1500m",
                       text);
    uint64_t unit_bytes = unit ? size_unit_bytes(unit) : 0;
    if (!unit_bytes)
        return hs_fail(error, "'%s' is not a size: write it as 4096, 512k, 64m or 1.5g", text);
    if (unit_bytes == 1 && value != floor(value))
        return hs_fail(error, "the size '%s' is not a whole number of bytes: add a unit", text);
    value *= (double)unit_bytes;
    if (!(value <= 0x1p50))
        return hs_fail(error, "the size '%s' is past the limit of 1024t", text);
    *bytes = (uint64_t)(value + 0.5);
    return true;
}

bool hs_parse_count(const char *text, uint64_t *count, hs_error *error) {
    if (!*text || text[strspn(text, DIGITS)])
        return hs_fail(error, "'%s' is not a whole number of 0 or more", text);
    errno = 0;
    *count = strtoull(text, NULL, 10);
    return errno == 0 || hs_fail(error, "the number %s is too large", text);
}

bool hs_parse_real(const char *text, double *value, hs_error *error) {
    const char *rest = read_decimal(text, value);
    if (!rest || *rest || !isfinite(*value))
        return hs_fail(error, "'%s' is not a number of 0 or more, such as 0.75", text);
    return true;
}

bool hs_parse_duration(const char *text, double *seconds, hs_error *error) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},   {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                 {"m", 60}, {"min", 60},  {"h", 3600},  {"d", 86400}};
    const char *unit = read_decimal(text, seconds);
    for (size_t i = 0; unit && *seconds < 1e9 && i < HS_LENGTH(units); i++) {
        if (strcasecmp(unit, units[i].name) == 0) {
            *seconds *= units[i].seconds;
            return true;
        }
    }
    return hs_fail(error, "'%s' is not a duration: write it as 250ms, 90s, 10m or 2h", text);
}

hs_label hs_size_label(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned power = bytes ? hs_highest_bit(bytes) / 10 : 0;
    uint64_t unit_bytes = hs_bit(10 * power);
    double value = (double)bytes / (double)unit_bytes;
    int decimals = bytes % unit_bytes == 0 ? 0 : value < 10 ? 2 : 1;
    hs_label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", decimals, value, units[power]);
    return label;
}

hs_label hs_size_flag_label(uint64_t bytes) {
    static const char *const units[] = {"", "k", "m", "g"};
    size_t unit = 0;
    for (; bytes && bytes % 1024 == 0 && unit + 1 < HS_LENGTH(units); unit++)
        bytes /= 1024;
    hs_label label;
    snprintf(label.text, sizeof label.text, "%" PRIu64 "%s", bytes, units[unit]);
    return label;
}

hs_label hs_count_label(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    hs_label label = {{0}};
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            label.text[to++] = ',';
        label.text[to++] = digits[from];
    }
    return label;
}

hs_label hs_duration_label(double seconds) {
    static const struct {
        double below_seconds, unit_seconds;
        int decimals;
        const char *name;
    } scales[] = {{1, 1e-3, 1, "ms"},
                  {120, 1, 2, "s"},
                  {7200, 60, 1, "min"},
                  {172800, 3600, 1, "h"},
                  {INFINITY, 86400, 1, "days"}};
    if (isnan(seconds))
        return (hs_label){"-"};
    size_t i = 0;
    while (i + 1 < HS_LENGTH(scales) && !(fabs(seconds) < scales[i].below_seconds))
        i++;
    hs_label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", scales[i].decimals,
             seconds / scales[i].unit_seconds, scales[i].name);
    return label;
}
