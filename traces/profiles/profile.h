// Totals by type and site, and their expansion into a stream with the same totals.
#pragma once

#include "traces/format.h"

typedef struct {
    uint32_t type, site;
    uint64_t objects, bytes;
    uint64_t live_objects, live_bytes; // Among those.
} hs_profile_row;

// Set `counts_live`; zero the rest.
typedef struct {
    HS_ARRAY(hs_profile_row) rows;
    bool counts_live;
    double seconds; // 0 if unknown.
    uint64_t report_count;
    bool is_chosen; // The report being read is the one to use, as far as is known yet.
} hs_profile;

// A file may hold several reports. The last is used, unless --dump picks another. Call this as each
// starts, and add its rows only while `is_chosen`.
bool hs_profile_begin_report(hs_profile *profile, const hs_read_options *options, hs_error *error);

// Follows --lifetimes and --scale.
bool hs_profile_play(const hs_profile *profile, const hs_reading *reading, hs_error *error);
void hs_profile_free(hs_profile *profile);

// The N of --scale, which is then stated among the assumptions; 1 without it.
bool hs_profile_scale(const hs_reading *reading, uint64_t *scale, hs_error *error);

// As in a recording, a site is the innermost frame outside the platform's own classes.
bool hs_is_platform_frame(const char *frame);
