#include "replay/cli/obvious.h"

#include "traces/logs/log.h"

static bool names_an_error(hs_files *files) {
    hs_gclog log = hs_gclog_start();
    bool is_named = hs_log_read_files(files, &log, &(hs_error){0}) && log.failures.count;
    hs_gclog_free(&log);
    return is_named;
}

const char *obvious_command(const char *path) {
    hs_files files = {.paths = &path, .path_count = 1};
    const hs_format *format = hs_files_format(&files, &(hs_error){0});
    const char *name = "minheap";
    if (!format)
        name = "explain";
    else if (format->families & HS_FAMILY_LOG)
        name = names_an_error(&files) ? "explain" : "gclog";
    else if (format->parse_dump)
        name = "holders";
    else if (format->families & HS_FAMILY_HISTOGRAM)
        name = "info";
    hs_files_close(&files);
    return name;
}
