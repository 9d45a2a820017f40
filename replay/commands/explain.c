// heapsim explain: the verdict on a pasted error or a piece of a log.
#include <unistd.h>

#include "replay/cli/command.h"
#include "replay/cli/console.h"
#include "replay/cli/json.h"
#include "replay/logs/explanation.h"

static const option_spec OPTIONS[] = {
    {"heap", "SIZE", "the heap's limit, if the text does not give it", 0},
    {"json", NULL, "write the result as JSON", 0},
    {"verbose", NULL, "explain more failures and collections than fit a screen", 'v'},
    {0},
};

static int run(const arguments *given) {
    const char *path = given->operand_count ? given->operands[0] : "-";
    uint64_t limit_bytes = option_size(given, "heap", 0);
    if (strcmp(path, "-") == 0 && isatty(STDIN_FILENO))
        inform("Paste the error or the GC lines, then press Ctrl-D on a new line.");
    hs_explanation found = explain_file(path, limit_bytes);
    warn_all(&found.warnings);
    if (option_is_given(given, "json"))
        json_print(explanation_document(path, &found));
    else
        explanation_print_text(&found);
    hs_explanation_free(&found);
    return EXIT_SUCCESS;
}

const command explain_command = {
    .name = "explain",
    .summary = "Give the verdict on a pasted OutOfMemoryError, or put GC lines into words",
    .synopsis = "[FILE]",
    .description =
        "Without FILE it reads standard input. Paste all that you have: GC lines, the stack\n"
        "trace, an hs_err file, a build's output, `kubectl describe pod`, a class histogram.\n",
    .example = "heapsim explain gc.log\n"
               "adb logcat -d | heapsim explain",
    .max_operands = 1,
    .options = {OPTIONS},
    .run = run,
};
