// The child's three streams are files in memory, so neither side can block on a full pipe.
#include "plots/gnuplot.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAM_COUNT = 3 };

static void read_back(int file, hs_text *text) {
    char buffer[65536];
    ssize_t got;
    for (off_t at = 0; (got = pread(file, buffer, sizeof buffer, at)) > 0; at += got)
        hs_text_add(text, buffer, (size_t)got);
}

static bool fail_with_complaint(int file, hs_error *error) {
    hs_text complaint = {0};
    read_back(file, &complaint);
    while (complaint.count && *hs_array_last(&complaint) == '\n')
        complaint.items[--complaint.count] = '\0';
    const char *last_line = strrchr(hs_text_string(&complaint), '\n');
    hs_fail(error, "gnuplot failed (version 5.4 or later is needed): %s",
            last_line ? last_line + 1 : hs_text_string(&complaint));
    hs_array_free(&complaint);
    return false;
}

static bool run_child(const int streams[STREAM_COUNT], hs_error *error) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAM_COUNT; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    // If it ignored the limit on file size, gnuplot would pass off half an image as whole.
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &fatal);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    // Unless it is named as a file, gnuplot reads its input a byte at a time.
    char *words[] = {"gnuplot", "--default-settings", "/proc/self/fd/0", NULL};
    pid_t child;
    int cause = posix_spawnp(&child, words[0], &actions, &attributes, words, environ), status = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (cause)
        return hs_fail(error,
                       "cannot run gnuplot, which draws the plots (%s): install it, on Debian or "
                       "Ubuntu with `apt install gnuplot-nox`",
                       strerror(cause));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (WIFSIGNALED(status))
        return hs_fail(error, "cannot draw the plot, since gnuplot was stopped: %s",
                       strsignal(WTERMSIG(status)));
    return status == 0 || fail_with_complaint(streams[STDERR_FILENO], error);
}

bool hs_gnuplot_run(const hs_text *script, hs_text *output, hs_error *error) {
    int streams[STREAM_COUNT];
    bool ok = true;
    for (int i = 0; i < STREAM_COUNT; i++)
        ok &= (streams[i] = memfd_create("gnuplot", MFD_CLOEXEC)) >= 0;
    ok = ok && pwrite(streams[STDIN_FILENO], hs_text_string(script), script->count, 0) ==
                   (ssize_t)script->count;
    ok = ok ? run_child(streams, error)
            : hs_fail(error, "cannot hand a script to gnuplot: %s", strerror(errno));
    if (ok)
        read_back(streams[STDOUT_FILENO], output);
    for (int i = 0; i < STREAM_COUNT; i++)
        close(streams[i]);
    return ok;
}

bool hs_gnuplot_check(hs_error *error) {
    hs_text nothing = {0}, output = {0};
    bool ok = hs_gnuplot_run(&nothing, &output, error);
    hs_array_free(&output);
    return ok;
}
