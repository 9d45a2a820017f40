#include "replay/tune/verify.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policies/hotspot/flags/flag.h"
#include "replay/cli/console.h"
#include "replay/logs/analysis.h"
#include "sim/base/arithmetic.h"
#include "sim/base/clock.h"

enum { FIRST_JDK_WITH_UNIFIED_LOG = 9, SIGNAL_STATUS = 128 };

// This variable comes after the command line, so it wins, and it reaches a JVM behind a script.
static void set_flags(const char *flags, uint32_t jdk, const char *log_path) {
    hs_text options = {0};
    const char *users = getenv("_JAVA_OPTIONS");
    hs_text_printf(&options, "%s %s ", users ? users : "", flags);
    hs_text_printf(&options,
                   jdk < FIRST_JDK_WITH_UNIFIED_LOG ? "-XX:+PrintGCDetails -Xloggc:%s"
                                                    : "-Xlog:gc*:file=%s::filecount=0",
                   log_path);
    setenv("_JAVA_OPTIONS", options.items, true);
    hs_array_free(&options);
}

static bool run_to_end(char *const *program, real_run *run, hs_error *error) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child;
    int cause = posix_spawnp(&child, program[0], &actions, NULL, program, environ), status = 0;
    posix_spawn_file_actions_destroy(&actions);
    if (cause)
        return hs_fail(error, "cannot run %s: %s", program[0], strerror(cause));
    struct rusage usage = {0};
    while (wait4(child, &status, 0, &usage) < 0 && errno == EINTR) {
    }
    *run = (real_run){.status = WIFEXITED(status) ? WEXITSTATUS(status)
                                                  : SIGNAL_STATUS + WTERMSIG(status),
                      .resident_bytes = (uint64_t)usage.ru_maxrss * HS_KIB};
    return true;
}

// A JVM does not start with two collectors.
static const char *rival_collector(char *const *program, const char *flags) {
    static const char ON[] = "-XX:+";
    const hs_policy *owner;
    const hs_flag *flag;
    for (; *program; program++)
        for (size_t i = 0; (flag = hs_flag_at(i, &owner)); i++)
            if (owner && flag == owner->flags && strncmp(*program, ON, strlen(ON)) == 0 &&
                strcmp(*program + strlen(ON), flag->name) == 0 && !strstr(flags, *program))
                return *program;
    return NULL;
}

static void read_pauses(const char *path, double run_seconds, real_run *run) {
    hs_files files = {.paths = &path, .path_count = 1};
    hs_gclog log = log_read_files(&files);
    hs_log_summary summary = hs_log_summarise(&log);
    run->pauses = summary.pauses;
    run->stall_seconds = log.stall_seconds;
    // As in calibration, the program's pace is that between its collections.
    bool has_pace = summary.pauses.count > 2;
    double span_seconds = has_pace ? summary.end_seconds - summary.start_seconds : run_seconds;
    double pause_share =
        has_pace ? 1 - summary.throughput : summary.pauses.total_seconds / span_seconds;
    run->gc_share = fmin(pause_share + log.stall_seconds / span_seconds, 1);
    hs_log_summary_free(&summary);
    hs_gclog_free(&log);
    hs_files_close(&files);
}

bool verify_flags(char *const *program, const char *flags, uint32_t jdk, real_run *run,
                  hs_error *error) {
    const char *rival = rival_collector(program, flags);
    if (rival)
        return hs_fail(error,
                       "--verify: the command's %s conflicts with the best flags, %s. Take it out, "
                       "or name its collector with --policy",
                       rival, flags);
    FILE *log_file = hs_temporary_file();
    if (!log_file)
        return hs_fail(error, "cannot make a temporary file: %s", strerror(errno));
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), fileno(log_file));
    set_flags(flags, jdk, path);
    progress_clear();
    fflush(stdout);
    int64_t start = hs_now_milliseconds();
    bool ok = run_to_end(program, run, error) &&
              (lseek(fileno(log_file), 0, SEEK_END) > 0 ||
               hs_fail(error,
                       "--verify: %s ended with status %d and wrote no GC log. It must start a "
                       "HotSpot JVM as this user, and choose no collector of its own",
                       program[0], run->status));
    if (ok)
        read_pauses(path, (double)(hs_now_milliseconds() - start) / 1000, run);
    fclose(log_file);
    return ok;
}

bool real_run_meets(const real_run *run, hs_goals goals) {
    return run->status == 0 && !(run->pauses.p99_seconds > goals.pause_seconds) &&
           !(run->gc_share > goals.gc_share);
}
