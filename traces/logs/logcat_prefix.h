// What logcat and Android Studio put before a message, in any of their layouts.
#pragma once

#include "sim/base/pattern.h"

typedef struct {
    double seconds;   // Since 1970, in an assumed year if the line gives none. NAN without a time.
    uint64_t process; // UINT64_MAX without one.
    hs_slice name;    // Of the app, where Studio shows it.
} hs_logcat_prefix;

enum { HS_LONGEST_LOGCAT_PREFIX = 400 };

typedef struct {
    hs_pattern *process, *name;
    // What followed the time on the last line, and what that says. Most lines repeat it.
    char last[HS_LONGEST_LOGCAT_PREFIX + 1];
    size_t last_length;
    hs_logcat_prefix writer;
} hs_logcat_prefixes;

hs_logcat_prefixes hs_logcat_prefixes_start(void);
void hs_logcat_prefixes_free(hs_logcat_prefixes *prefixes);

// `line` is NUL-terminated, and its message starts `length` bytes in. The name is good until the
// next call.
hs_logcat_prefix hs_logcat_prefix_of(hs_logcat_prefixes *prefixes, const char *line, size_t length);
// The time that the line starts with, or NAN.
double hs_logcat_time(const char *line);
