#include "policies/log_rules.h"

#include <ctype.h>

// Not the name of a flag, of a constructor in a stack trace or of a class in source code.
static hs_report report_in(const char *line) {
    const char *name = strstr(line, "lang.OutOfMemoryError");
    if (!name)
        return HS_REPORT_NONE;
    const char *rest = name + strlen("lang.OutOfMemoryError");
    if (isalnum((unsigned char)*rest) || *rest == ';' || (*rest == '.' && rest[1] == '<'))
        return HS_REPORT_NONE;
    return *rest == ':' && rest[1] ? HS_REPORT_ERROR : HS_REPORT_ECHO;
}

static void diagnose(const hs_incident *incident, hs_diagnosis *diagnosis) {
    (void)incident;
    hs_text_printf(&diagnosis->reasoning,
                   "The line gives no figures, and no words by which to know the runtime. Dalvik "
                   "and native code throw the error bare, and libraries with words of their own.");
    hs_text_printf(&diagnosis->next_step,
                   "On Android, paste what `adb logcat -d -v threadtime` shows before it. On a "
                   "JVM, run with `-Xlog:gc*:file=gc.log -XX:+HeapDumpOnOutOfMemoryError`.");
}

static hs_log_ceiling ceiling(const hs_gclog *log, uint64_t limit_bytes) {
    (void)log;
    return (hs_log_ceiling){.limit_bytes = limit_bytes, .usable_bytes = limit_bytes};
}

static const hs_other_error OTHER_ERRORS[] = {
    {"OOMKilled",
     "The kernel killed the process, because all its memory together passed the "
     "container's limit. The runtime threw no error.",
     "Raise the container's limit, or lower -Xmx or -XX:MaxRAMPercentage to leave room for "
     "threads, class metadata and buffers.",
     "Run with `-XX:NativeMemoryTracking=summary`, then `jcmd PID VM.native_memory summary`."},
    {"out of memory: Kill",
     "The kernel killed the process for want of memory. The runtime threw "
     "no error.",
     "Add memory, or lower -Xmx to leave room for threads, class metadata and buffers.",
     "Run with `-XX:NativeMemoryTracking=summary`, then `jcmd PID VM.native_memory summary`."},
    {0},
};

static const hs_log_rules UNKNOWN_RULES = {
    .name = "an unknown runtime",
    .causes = &(const hs_gloss){0},
    .how_to_measure = "Log a full collection near the peak.",
    .other_errors = OTHER_ERRORS,
    .report_in = report_in,
    .diagnose = diagnose,
    .ceiling = ceiling,
};

static const hs_log_rules *const RULES[] = {&hs_art_log_rules, &hs_dalvik_log_rules,
                                            &hs_openj9_log_rules, &hs_hotspot_log_rules,
                                            &UNKNOWN_RULES};

const hs_log_rules *hs_log_rules_of(hs_runtime runtime) {
    for (size_t i = 0; i < HS_LENGTH(RULES); i++)
        if (RULES[i]->runtime == runtime)
            return RULES[i];
    return &UNKNOWN_RULES;
}

hs_error_line hs_error_line_of(const char *line) {
    for (size_t i = 0; i < HS_LENGTH(RULES); i++) {
        for (const hs_other_error *other = RULES[i]->other_errors; other && other->words; other++)
            if (strcasestr(line, other->words))
                return (hs_error_line){HS_REPORT_ERROR, RULES[i], other};
        hs_report report = RULES[i]->report_in(line);
        if (report != HS_REPORT_NONE)
            return (hs_error_line){report, RULES[i], NULL};
    }
    return (hs_error_line){HS_REPORT_NONE, &UNKNOWN_RULES, NULL};
}
