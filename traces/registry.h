// The built-in formats.
#pragma once

#include "traces/format.h"

extern const hs_format hs_hst_format, hs_csv_format;
extern const hs_format hs_hprof_format, hs_phd_format, hs_classic_dump_format;
extern const hs_format hs_hprof_sites_format, hs_hprof_text_dump_format, hs_aprof_format,
    hs_android_alloc_format;
extern const hs_format hs_et1_format, hs_et2_format, hs_et3_oracle_format, hs_gctrace_format,
    hs_garcosim_format;
extern const hs_format hs_openj9_log_format, hs_jstat_format, hs_unified_log_format,
    hs_legacy_log_format, hs_logcat_format;
