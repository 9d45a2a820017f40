#include "traces/registry.h"

// Formats with a sure mark come first, and those known only by the look of their lines last.
static const hs_format *const FORMATS[] = {
    &hs_hst_format,          &hs_hprof_format,         &hs_phd_format,
    &hs_classic_dump_format, &hs_hprof_sites_format,   &hs_hprof_text_dump_format,
    &hs_aprof_format,        &hs_android_alloc_format, &hs_openj9_log_format,
    &hs_csv_format,          &hs_jstat_format,         &hs_unified_log_format,
    &hs_legacy_log_format,   &hs_logcat_format,        &hs_gctrace_format,
    &hs_garcosim_format,     &hs_et1_format,           &hs_et2_format,
    &hs_et3_oracle_format,
};

const hs_format *hs_format_at(size_t index) {
    return index < HS_LENGTH(FORMATS) ? FORMATS[index] : NULL;
}
