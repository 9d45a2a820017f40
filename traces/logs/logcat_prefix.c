#include "traces/logs/logcat_prefix.h"

#include <math.h>

#include "sim/base/arithmetic.h"
#include "traces/logs/scan.h"

hs_logcat_prefixes hs_logcat_prefixes_start(void) {
    return (hs_logcat_prefixes){
        .process = hs_pattern_compile(
            "(?|(?:^|\\s)(\\d++)\\s++\\d++\\s[VDIWEFA]\\s" // threadtime, after any uid
            "|(?:^|\\s)(\\d++)-\\d++[/\\s](?!\\d\\d:)"     // Android Studio
            "|\\(\\s*+(?:\\w++:\\s*+(?=\\d++\\):))?(\\d++)(?::\\s*+\\w++)?\\)" // brief, time,
                                                                               // thread
            "|\\s(\\d++)\\s++\\d++ \\w++\\.cc:\\d++\\]"                        // ART on a host
            "|\\s(\\d++):\\s*+\\w++ [VDIWEFA]/)"),                             // long
        .writer.process = UINT64_MAX,
        .name =
            hs_pattern_compile("[/\\s]([a-z]\\w*+(?:\\.\\w++)++(?::\\w++)?)\\s++[VDIWEFA][/:\\s]")};
}

void hs_logcat_prefixes_free(hs_logcat_prefixes *prefixes) {
    hs_pattern_free(prefixes->process);
    hs_pattern_free(prefixes->name);
}

// A date with or without its year, or the seconds of `-v epoch` and `-v monotonic`.
static double scan_time(const char **at) {
    double seconds;
    if (!hs_is_digit(**at))
        *at += strspn(*at, "[ \t");
    if (hs_scan_date(at, &seconds) || hs_scan_date_in_year(at, HS_ASSUMED_YEAR, &seconds))
        return seconds;
    const char *next = *at;
    if (!hs_scan_real(&next, &seconds) || *next != ' ' || !memchr(*at, '.', (size_t)(next - *at)))
        return NAN;
    *at = next;
    return seconds;
}

double hs_logcat_time(const char *line) {
    return scan_time(&line);
}

// For a line that another tool has put something before.
static double find_time(const char *line, const char *end) {
    const ptrdiff_t before_colon = strlen("01-31 10");
    double seconds;
    for (const char *colon = line; (colon = memchr(colon, ':', (size_t)(end - colon))); colon++) {
        const char *at = colon - line < before_colon ? line : colon - before_colon;
        if (hs_scan_date_in_year(&at, HS_ASSUMED_YEAR, &seconds))
            return seconds;
    }
    return NAN;
}

static void find_writer(hs_logcat_prefixes *prefixes, const char *text, size_t length) {
    text = memcpy(prefixes->last, text, length);
    prefixes->last[length] = '\0';
    prefixes->last_length = length;
    prefixes->writer = (hs_logcat_prefix){.process = UINT64_MAX};
    if (hs_pattern_find(prefixes->process, text, length))
        prefixes->writer.process = hs_pattern_count(prefixes->process, 1);
    if (memchr(text, '.', length) && hs_pattern_find(prefixes->name, text, length))
        prefixes->writer.name = hs_pattern_group(prefixes->name, 1);
}

hs_logcat_prefix hs_logcat_prefix_of(hs_logcat_prefixes *prefixes, const char *line,
                                     size_t length) {
    const char *at = line, *end = line + hs_min(length, HS_LONGEST_LOGCAT_PREFIX);
    double seconds = scan_time(&at);
    size_t rest = at < end ? (size_t)(end - at) : 0;
    if (rest != prefixes->last_length || memcmp(at, prefixes->last, rest) != 0)
        find_writer(prefixes, at, rest);
    hs_logcat_prefix prefix = prefixes->writer;
    prefix.seconds = isnan(seconds) ? find_time(line, end) : seconds;
    return prefix;
}
