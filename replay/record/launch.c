// record -- COMMAND: runs a Java program with the agent.
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policies/own.h"
#include "replay/cli/console.h"
#include "replay/record/jvm_agent.h"
#include "replay/record/summary.h"

#define TOOL_OPTIONS "JAVA_TOOL_OPTIONS"

typedef HS_ARRAY(char *) word_list;

// Each JVM adds the path of its recording to the manifest, or `!` and why there is none. A script
// may start one as another user, so the file is open to all who know its name, which nobody can
// list.
static FILE *create_manifest(hs_text *path, hs_error *error) {
    const char *folder = getenv("TMPDIR");
    hs_text_printf(path, "%s/heapsim-XXXXXX", folder && folder[0] == '/' ? folder : "/tmp");
    int file = -1;
    if (mkdtemp(path->items) && chmod(path->items, 0711) == 0) {
        hs_text_printf(path, "/XXXXXX");
        file = mkostemp(path->items, O_CLOEXEC);
    }
    if (file >= 0 && fchmod(file, 0622) == 0)
        return fdopen(file, "r");
    hs_fail(error, "cannot create %s: %s; set TMPDIR", path->items, strerror(errno));
    return NULL;
}

static void remove_manifest(hs_text *path) {
    unlink(path->items);
    rmdir(dirname(path->items));
    hs_array_free(path);
}

static bool may_choose_collector(const char *words) {
    static const char *const patterns[] = {"*-XX:[+-]Use*GC*",
                                           "*-XX:+AggressiveHeap*",
                                           "*-XX:Flags=*",
                                           "*-XX:VMOptionsFile=*",
                                           "@*",
                                           "* @*"};
    for (size_t i = 0; words && i < HS_LENGTH(patterns); i++)
        if (fnmatch(patterns[i], words, 0) == 0)
            return true;
    return false;
}

// A JVM refuses to start with two collectors, so any doubt counts as a choice.
static bool user_chooses_collector(char *const *command_line) {
    static const char *const variables[] = {TOOL_OPTIONS, "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"};
    for (size_t i = 0; i < HS_LENGTH(variables); i++)
        if (may_choose_collector(getenv(variables[i])))
            return true;
    for (; *command_line; command_line++)
        if (may_choose_collector(*command_line))
            return true;
    return false;
}

// Otherwise every checkpoint shrinks the heap, and the program has to grow it again.
static char KEEP_HEAP_FLAG[] = HS_RECORDER_HEAP_FLAG;
// What is recorded does not depend on the collector, and Serial's checkpoints cost least.
static char SERIAL_FLAG[] = HS_RECORDER_COLLECTOR_FLAG;

static bool is_java(const char *command_name) {
    const char *slash = strrchr(command_name, '/');
    return strcmp(slash ? slash + 1 : command_name, "java") == 0;
}

// The user's flags come later, and so override these. A sampled program runs as it always does.
static word_list add_agent(char **command_line, char *agent_flag, bool is_sampled) {
    word_list words = {0};
    hs_array_push(&words, command_line[0]);
    if (is_java(command_line[0])) {
        hs_array_push(&words, agent_flag);
        if (!is_sampled)
            hs_array_push(&words, KEEP_HEAP_FLAG);
        if (!is_sampled && !user_chooses_collector(command_line + 1))
            hs_array_push(&words, SERIAL_FLAG);
    } else {
        const char *earlier = getenv(TOOL_OPTIONS);
        hs_text options = {0};
        add_quoted(&options, agent_flag);
        hs_text_printf(&options, " %s %s", is_sampled ? "" : KEEP_HEAP_FLAG,
                       earlier ? earlier : "");
        setenv(TOOL_OPTIONS, options.items, true);
        hs_array_free(&options);
    }
    do
        hs_array_push(&words, *++command_line);
    while (*command_line);
    return words;
}

// Waits for the child and passes signals on. Those from the terminal have reached it already.
static int wait_for(pid_t child, const sigset_t *signals) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t received;
        if (sigwaitinfo(signals, &received) > 0 && received.si_signo != SIGCHLD &&
            received.si_code != SI_KERNEL)
            kill(child, received.si_signo);
    }
    return status;
}

static bool run_program(char *const *words, int *status, hs_error *error) {
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < HS_LENGTH(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int failure = posix_spawnp(&child, words[0], NULL, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    if (!failure)
        *status = wait_for(child, &signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (failure == ENOENT)
        return hs_fail(error,
                       "cannot run %s: not found; install JDK 17 or later (default-jdk-headless "
                       "on Debian) or give the command's full path",
                       words[0]);
    return !failure || hs_fail(error, "cannot run %s: %s", words[0], strerror(failure));
}

static const char *likely_cause(const char *command_name) {
    return is_java(command_name)
               ? "no Java program ran"
               : "no JVM loaded the recorder and ran a program. If the script starts one through "
                 "sudo, 'su -', a service manager or a container, " TOOL_OPTIONS
                 " does not reach it, "
                 "and another user may not be able to read the recorder: attach to it with --pid";
}

// False if there are none.
static bool describe_recordings(FILE *manifest, const record_request *request) {
    hs_error cause;
    hs_fail(&cause, "%s", likely_cause(request->given->operands[0]));
    char *entry = NULL;
    bool has_recorded = false;
    for (size_t capacity = 0; getdelim(&entry, &capacity, '\0', manifest) > 0;) {
        bool is_asked_for = strcmp(entry, request->output_path) == 0;
        if (entry[0] == '!')
            hs_fail(&cause, "%s", entry + 1);
        else
            describe_recording(entry, is_asked_for ? request->shown_output : entry);
        has_recorded |= entry[0] != '!';
    }
    free(entry);
    if (!has_recorded)
        inform("heapsim: nothing was recorded, so %s was not written: %s", request->shown_output,
               cause.message);
    return has_recorded;
}

// A shell tells a death by a signal from an exit, so heapsim ends as the program did.
static int pass_on(int status) {
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

int record_by_launching(const record_request *request) {
    hs_text settings = jvm_agent_settings(request), manifest_path = {0}, flag = {0};
    char agent[PATH_MAX];
    hs_error error;
    FILE *manifest = jvm_agent_find(agent, &error) ? create_manifest(&manifest_path, &error) : NULL;
    if (!manifest)
        exit_failure(&error);
    hs_text_printf(&flag, "-agentpath:%s=%s", agent, settings.items);
    jvm_agent_add_path(&flag, "output", request->output_path);
    jvm_agent_add_path(&flag, "manifest", manifest_path.items);

    const arguments *given = request->given;
    word_list words =
        add_agent(given->operands, flag.items,
                  option_is_given(given, "sample") || option_is_given(given, "no-gc"));
    int status = 0;
    bool has_run = run_program(words.items, &status, &error);
    remove_manifest(&manifest_path);
    if (!has_run)
        exit_failure(&error);
    bool has_recorded = describe_recordings(manifest, request);
    fclose(manifest);
    hs_array_free(&words);
    hs_array_free(&settings);
    hs_array_free(&flag);
    return has_recorded || status ? pass_on(status) : EXIT_BAD_INPUT;
}
