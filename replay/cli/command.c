#include "replay/cli/command.h"

#include <getopt.h>
#include <stdio.h>

#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "replay/cli/suggest.h"
#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"

// getopt_long returns this plus an option's index, which keeps clear of the letters.
enum { FIRST_OPTION_CODE = 256, HELP_COLUMN = 26, MAX_PERCENT = 10000 };

static const option_spec HELP_OPTION = {"help", NULL, "show this text", 'h'};

typedef HS_ARRAY(const option_spec *) option_list;

static option_list options_of(const command *chosen) {
    option_list list = {0};
    for (size_t i = 0; i < MAX_OPTION_TABLES && chosen->options[i]; i++)
        for (const option_spec *option = chosen->options[i]; option->name; option++)
            hs_array_push(&list, option);
    hs_array_push(&list, &HELP_OPTION);
    return list;
}

static int argument_kind(const option_spec *option) {
    if (!option->value_name)
        return no_argument;
    return option->value_name[0] == '[' ? optional_argument : required_argument;
}

static void print_indented(const char *lines) {
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        printf("  %.*s\n", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void print_help(const command *chosen, const option_list *options) {
    printf("Usage: heapsim %s %s\n\n%s\n", chosen->name, chosen->synopsis, chosen->summary);
    if (chosen->description)
        printf("\n%s%s", chosen->description,
               chosen->description[strlen(chosen->description) - 1] == '\n' ? "" : "\n");
    printf("\nExample:\n");
    print_indented(chosen->example);
    printf("\nOptions:\n");
    for (size_t i = 0; i < options->count; i++) {
        const option_spec *option = options->items[i];
        hs_text lead = {0};
        hs_text_printf(&lead, "  ");
        if (option->letter)
            hs_text_printf(&lead, "-%c, ", option->letter);
        hs_text_printf(&lead, "--%s%s%s ", option->name,
                       argument_kind(option) == optional_argument ? "" : " ",
                       option->value_name ? option->value_name : "");
        while (lead.count < HELP_COLUMN)
            hs_text_add(&lead, " ", 1);
        say_wrapped(lead.items, "%s", option->help);
        hs_array_free(&lead);
    }
}

void exit_bad_usage(const arguments *given, const char *format, ...) {
    hs_error error;
    va_list values;
    va_start(values, format);
    vsnprintf(error.message, sizeof error.message, format, values);
    va_end(values);
    inform("heapsim %s: %s", given->command->name, error.message);
    inform("See 'heapsim %s --help'.", given->command->name);
    exit(EXIT_BAD_USAGE);
}

static _Noreturn void exit_bad_option(const arguments *given, const option_list *options,
                                      const char *word) {
    if (optopt >= FIRST_OPTION_CODE)
        exit_bad_usage(given, "--%s takes no value",
                       options->items[optopt - FIRST_OPTION_CODE]->name);
    if (optopt)
        exit_bad_usage(given, "unknown option '-%c'", optopt);
    suggestion guess = {.typed = word + strspn(word, "-"), .prefix = "--"};
    for (size_t i = 0; i < options->count; i++)
        suggestion_offer(&guess, options->items[i]->name);
    exit_bad_usage(given, "unknown option '%s'%s", word, suggestion_question(&guess));
}

static const option_spec *option_with_code(const option_list *options, int code) {
    if (code >= FIRST_OPTION_CODE)
        return options->items[code - FIRST_OPTION_CODE];
    for (size_t i = 0; i < options->count; i++)
        if (options->items[i]->letter == code)
            return options->items[i];
    return NULL;
}

static void read_options(arguments *given, const option_list *options, int count, char **words) {
    HS_ARRAY(struct option) long_options = {0};
    hs_text letters = {0};
    hs_text_add(&letters, ":", 1);
    for (size_t i = 0; i < options->count; i++) {
        const option_spec *option = options->items[i];
        hs_array_push(&long_options, (struct option){option->name, argument_kind(option), NULL,
                                                     FIRST_OPTION_CODE + (int)i});
        if (option->letter)
            hs_text_printf(&letters, "%c%s", option->letter, option->value_name ? ":" : "");
    }
    hs_array_push(&long_options, (struct option){0});
    for (int code;
         (code = getopt_long(count, words, letters.items, long_options.items, NULL)) >= 0;) {
        const option_spec *option = option_with_code(options, code);
        if (code == ':')
            exit_bad_usage(given, "%s needs a value", words[optind - 1]);
        if (!option)
            exit_bad_option(given, options, words[optind - 1]);
        if (option == &HELP_OPTION) {
            print_help(given->command, options);
            output_commit(&(output_file){.file = stdout});
            exit(EXIT_SUCCESS);
        }
        hs_array_push(&given->options, (option_use){option->name, optarg ? optarg : ""});
    }
    hs_array_free(&long_options);
    hs_array_free(&letters);
}

arguments arguments_parse(const command *chosen, int count, char **words) {
    arguments given = {.command = chosen};
    for (int i = count - 1; i > 0; i--)
        if (strcmp(words[i], "--") == 0)
            given.program_length = (size_t)(count - 1 - i);
    option_list options = options_of(chosen);
    read_options(&given, &options, count, words);
    hs_array_free(&options);
    given.operands = words + optind;
    given.operand_count = (size_t)(count - optind);
    if (given.operand_count < chosen->min_operands)
        exit_bad_usage(&given, "something is missing: heapsim %s %s", chosen->name,
                       chosen->synopsis);
    if (given.operand_count > chosen->max_operands)
        exit_bad_usage(&given, "'%s' is one word too many: heapsim %s %s",
                       given.operands[chosen->max_operands], chosen->name, chosen->synopsis);
    return given;
}

arguments arguments_with_operands(const arguments *given, size_t first, size_t count) {
    arguments some = *given;
    some.operands += first;
    some.operand_count = count;
    return some;
}

const char *option_text(const arguments *given, const char *name) {
    for (size_t i = given->options.count; i-- > 0;)
        if (strcmp(given->options.items[i].name, name) == 0)
            return given->options.items[i].value;
    return NULL;
}

bool option_is_given(const arguments *given, const char *name) {
    return option_text(given, name) != NULL;
}

static uint64_t option_integer(const arguments *given, const char *name, uint64_t value,
                               bool (*parse)(const char *, uint64_t *, hs_error *)) {
    hs_error error;
    if (option_is_given(given, name) && !parse(option_text(given, name), &value, &error))
        exit_bad_usage(given, "--%s: %s", name, error.message);
    return value;
}

uint64_t option_size(const arguments *given, const char *name, uint64_t fallback) {
    return option_integer(given, name, fallback, hs_parse_size);
}

uint64_t option_count(const arguments *given, const char *name, uint64_t fallback) {
    return option_integer(given, name, fallback, hs_parse_count);
}

double option_duration(const arguments *given, const char *name, double fallback) {
    hs_error error;
    if (option_is_given(given, name) &&
        !hs_parse_duration(option_text(given, name), &fallback, &error))
        exit_bad_usage(given, "--%s: %s", name, error.message);
    return fallback;
}

allowance option_allowance(const arguments *given, const char *name, allowance fallback) {
    const char *text = option_text(given, name);
    if (!text)
        return fallback;
    if (!*text || text[strlen(text) - 1] != '%')
        return (allowance){.bytes = option_size(given, name, 0)};
    char *number = hs_copy_substring(text, strlen(text) - 1);
    double percent;
    hs_error error;
    if (!hs_parse_real(number, &percent, &error))
        exit_bad_usage(given, "--%s: %s", name, error.message);
    if (percent > MAX_PERCENT)
        exit_bad_usage(given, "--%s: the limit is %d%%", name, MAX_PERCENT);
    free(number);
    return (allowance){.share = percent / 100};
}

uint64_t allowance_bytes(allowance allowed, uint64_t whole_bytes) {
    return hs_max(allowed.bytes, (uint64_t)(allowed.share * (double)whole_bytes));
}
