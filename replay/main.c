// The heapsim command: picks a subcommand and runs it.
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "replay/cli/command.h"
#include "replay/cli/console.h"
#include "replay/cli/inputs.h"
#include "replay/cli/obvious.h"
#include "replay/cli/output.h"
#include "replay/cli/suggest.h"
#include "sim/base/memory.h"
#include "sim/policy.h"
#include "traces/hst/writer.h"

extern const command record_command, replay_command, compare_command, minheap_command,
    sweep_command, report_command, frag_command, holders_command, explain_command, gclog_command,
    info_command, convert_command, generate_command, merge_command, diff_command, policies_command,
    check_command, watch_command, tune_command;

// In the order in which a newcomer needs them.
static const command *const COMMANDS[] = {
    &explain_command, &holders_command,  &gclog_command,    &watch_command, &record_command,
    &minheap_command, &tune_command,     &report_command,   &frag_command,  &info_command,
    &replay_command,  &compare_command,  &sweep_command,    &merge_command, &diff_command,
    &convert_command, &generate_command, &policies_command, &check_command,
};

static void print_usage(FILE *file) {
    fputs(
        "heapsim tells why a Java or Android heap ran out of memory, and which size would do.\n"
        "Usage: heapsim COMMAND [ARGUMENTS]    'heapsim COMMAND --help' has options and examples\n"
        "       heapsim FILE                   runs the command that suits the file\n\n",
        file);
    for (size_t i = 0; i < HS_LENGTH(COMMANDS); i++)
        fprintf(file, "  %-10s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
}

static const command *command_named(const char *name) {
    for (size_t i = 0; i < HS_LENGTH(COMMANDS); i++)
        if (strcmp(COMMANDS[i]->name, name) == 0)
            return COMMANDS[i];
    return NULL;
}

static _Noreturn void exit_unknown_command(const char *name) {
    suggestion guess = {.typed = name};
    for (size_t i = 0; i < HS_LENGTH(COMMANDS); i++)
        suggestion_offer(&guess, COMMANDS[i]->name);
    inform(strpbrk(name, "./") ? "heapsim: '%s' is neither a command nor a file%s"
                               : "heapsim: unknown command '%s'%s",
           name, suggestion_question(&guess));
    inform("See 'heapsim --help'.");
    exit(EXIT_BAD_USAGE);
}

static void exit_out_of_memory(void) {
    fputs("heapsim: this machine has too little memory for the job\n", stderr);
    exit(EXIT_BAD_INPUT);
}

static int run_command(const char *name, int count, char **words) {
    const command *chosen = command_named(name);
    if (!chosen)
        exit_unknown_command(name);
    arguments given = arguments_parse(chosen, count, words);
    console_set_verbose(option_is_given(&given, "verbose"));
    int status = given.command->run(&given);
    hs_array_free(&given.options);
    return status;
}

static int dispatch(int count, char **words) {
    const char *first = words[1];
    if (strcmp(first, "help") == 0 && count > 2)
        return run_command(words[2], 2, (char *[]){words[2], "--help", NULL});
    if (strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0)
        print_usage(stdout);
    else if (strcmp(first, "--version") == 0)
        printf("heapsim %s (trace format %d, policy interface %d)\n", HEAPSIM_VERSION,
               HS_FORMAT_VERSION, HS_POLICY_VERSION);
    else if (!command_named(first) && is_regular_file(first))
        return run_command(obvious_command(first), count, words);
    else
        return run_command(first, count - 1, words + 1);
    return EXIT_SUCCESS;
}

// They would be a quarter of a replay. So malloc keeps what each round of a search frees, and takes
// the start of its heap in one piece, which can then have huge pages.
static void avoid_page_faults(void) {
    enum { KEPT_BYTES = 256 << 20, MAPPED_BYTES = 4 << 20, FIRST_PIECE_BYTES = 32 << 20 };
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
    mallopt(M_TOP_PAD, FIRST_PIECE_BYTES);
    char *start = sbrk(0);
    free(hs_resize(NULL, MAPPED_BYTES / 2, 1));
    hs_prefer_huge_pages(start, (size_t)((char *)sbrk(0) - start));
}

int main(int count, char **words) {
    if (count < 2) {
        print_usage(stderr);
        return EXIT_BAD_USAGE;
    }
    hs_on_out_of_memory(exit_out_of_memory);
    avoid_page_faults();
    int status = dispatch(count, words);
    progress_clear();
    output_commit(&(output_file){.file = stdout});
    return status;
}
