#include "tests/fuzz/support/targets.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "policies/dump_rules.h"
#include "policies/hotspot/flags/flags.h"
#include "policies/log_rules.h"
#include "policies/registry.h"
#include "replay/cli/console.h"
#include "replay/dumps/views.h"
#include "replay/holders/views.h"
#include "replay/logs/analysis.h"
#include "replay/logs/explanation.h"
#include "sim/analysis/statistics.h"
#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/engine/replay.h"
#include "traces/described/generator.h"
#include "traces/live/perfdata.h"

// A few bytes may rightly stand for billions of objects, so only a stream's start is replayed.
enum { MOST_BLOCKS = 2, MOST_COHORT_MEMBERS = 20000, HEAP_MIB = 8 };

typedef struct {
    hs_source source;
    hs_sink sink;
    uint64_t blocks, members;
} opening;

static hs_flow begin_opening(void *context, hs_stream *stream, hs_error *error) {
    opening *self = context;
    return self->sink.begin(self->sink.context, stream, error);
}

static hs_flow take_opening(void *context, const hs_block *block, hs_error *error) {
    opening *self = context;
    for (size_t i = 0; i < block->events.count; i++)
        if (block->events.items[i].kind == HS_EVENT_COHORT)
            self->members += block->events.items[i].value;
    hs_flow flow = self->sink.take(self->sink.context, block, error);
    return flow == HS_FLOW_MORE && ++self->blocks == MOST_BLOCKS ? HS_FLOW_ENOUGH : flow;
}

static bool read_opening(void *context, hs_stream *stream, hs_sink sink, hs_error *error) {
    opening *self = context;
    *self = (opening){.source = self->source, .sink = sink};
    return self->source.read(self->source.context, stream,
                             (hs_sink){begin_opening, take_opening, self}, error);
}

// Other messages may quote these words from the input, but do not open with a policy's name.
static bool tells_of_broken_invariant(const char *message) {
    const char *words = strstr(message, " breaks an invariant");
    if (!words)
        return false;
    char *subject = hs_copy_substring(message, (size_t)(words - message));
    bool is_policy = hs_policy_named(subject);
    free(subject);
    return is_policy;
}

static bool is_accepted(bool has_passed, const hs_error *error) {
    if (!has_passed && (!*error->message || tells_of_broken_invariant(error->message))) {
        fprintf(stderr, "not a proper refusal: '%s'\n", error->message);
        abort();
    }
    return has_passed;
}

static void replay(hs_source source, const hs_policy *policy) {
    hs_trial trial = {.policy = policy, .check = true, .may_not_start = true};
    hs_stream stream = {0};
    hs_result result;
    hs_error error = {0};
    hs_config_start(&trial.config, policy->parameters, &error);
    trial.config.heap_bytes = HEAP_MIB * HS_MIB;
    is_accepted(hs_replay(source, &stream, &trial, 1, (hs_replay_options){0}, &result, &error),
                &error);
    hs_result_free(&result);
    hs_stream_free(&stream);
}

static bool run_stream(hs_source whole, size_t policy_choice) {
    opening start = {.source = whole};
    hs_source source = {read_opening, &start};
    hs_stream stream = {0};
    hs_statistics statistics = {0};
    hs_error error = {0};
    bool is_read = is_accepted(hs_statistics_read(source, &stream, &statistics, &error), &error);
    hs_statistics_free(&statistics);
    hs_stream_free(&stream);
    size_t policy_count = 1;
    while (hs_policy_at(policy_count))
        policy_count++;
    if (is_read && start.members <= MOST_COHORT_MEMBERS)
        replay(source, hs_policy_at(policy_choice % policy_count));
    return is_read;
}

static void examine_dump(hs_files *files) {
    dump_findings *findings =
        dump_examine(files, (dump_question){HS_DEPTH_TRACED, HEAP_MIB * HS_MIB, HS_MIB, 3, true});
    console_set_verbose(true);
    dump_frag_print_text(findings);
    json_decref(dump_frag_document(findings));
    hs_model ideal = {.trial = {.policy = hs_policy_named("ideal")}, .label = "ideal"};
    hs_config_start(&ideal.trial.config, ideal.trial.policy->parameters, &(hs_error){0});
    holders_findings holders;
    holders_examine(&holders, findings, (holders_question){3, 4, true, "byte[]"},
                    &(model_choice){.list = {&ideal, 1, 1}});
    holders_print_text(&holders);
    json_decref(holders_document(&holders));
    holders_findings_free(&holders);
    dump_findings_free(findings);
}

static bool examine_log(hs_files *files) {
    hs_gclog log;
    hs_error error = {0};
    bool is_read = is_accepted(hs_log_read_files(files, &log, &error), &error);
    if (is_read) {
        log_analysis analysis = log_analyse("log", &log, 0);
        log_print_text(&analysis);
        json_decref(log_document(&analysis));
        log_analysis_free(&analysis);
    }
    hs_gclog_free(&log);
    return is_read;
}

static const char *path_to(hs_bytes bytes) {
    static int file;
    static char path[32];
    if (!file)
        snprintf(path, sizeof path, "/proc/self/fd/%d", file = memfd_create("input", MFD_CLOEXEC));
    if (ftruncate(file, 0) || pwrite(file, bytes.bytes, bytes.length, 0) != (ssize_t)bytes.length)
        abort();
    return path;
}

static bool run_format(const char *name, hs_bytes bytes) {
    const char *path = path_to(bytes);
    hs_files files = {.paths = &path,
                      .path_count = 1,
                      .options = {.format = name,
                                  .dump_rules = &hs_builtin_dump_rules,
                                  .log_rules = hs_log_rules_of}};
    hs_format_of(bytes, HS_ANY_FAMILY);
    hs_error error = {0};
    const hs_format *format = hs_files_format(&files, &error);
    bool is_read = is_accepted(format, &error);
    if (is_read && format->families & HS_FAMILY_LOG) {
        is_read = examine_log(&files);
        run_stream(hs_files_source(&files), bytes.length);
    } else if (is_read) {
        is_read = run_stream(hs_files_source(&files), bytes.length);
    }
    if (is_read && format->families & HS_FAMILY_DUMP)
        examine_dump(&files);
    hs_files_close(&files);
    return is_read;
}

// `explain` exits on what is not text, so this starts with text and has no NUL.
static bool run_pasted(char *text) {
    hs_text pasted = {0};
    hs_text_printf(&pasted, "pasted\n%s", text);
    hs_explanation found =
        explain_file(path_to((hs_bytes){(uint8_t *)pasted.items, pasted.count}), 0);
    explanation_print_text(&found);
    json_decref(explanation_document("-", &found));
    bool has_failure = found.failures.count;
    hs_explanation_free(&found);
    hs_array_free(&pasted);
    return has_failure;
}

static bool run_jvm_flags(char *text) {
    hs_jvm_choice choice = {0};
    hs_error error = {0};
    bool is_read =
        is_accepted(hs_jvm_choose(text, strlen(text) % 2 * HS_GIB, &choice, &error), &error);
    hs_jvm_choice_free(&choice);
    return is_read;
}

static bool run_description(char *text) {
    HS_ARRAY(char *) words = {0};
    for (char *word; (word = strsep(&text, " \n"));)
        if (*word)
            hs_array_push(&words, word);
    hs_array_push(&words, NULL);
    hs_description description = {.seed = 1};
    hs_error error = {0};
    bool is_read = is_accepted(hs_description_parse(words.items, &description, &error), &error) &&
                   run_stream(hs_description_source(&description), words.count);
    hs_description_free(&description);
    hs_array_free(&words);
    return is_read;
}

// "NAME:key=value...", which then replays a fixed workload.
static bool run_policy(char *text) {
    text[strcspn(text, "\n")] = '\0';
    const hs_policy *policy = hs_policy_named(strsep(&text, ":"));
    hs_trial trial = {.policy = policy, .check = true, .may_not_start = true};
    hs_error error = {0};
    if (!policy || !hs_config_start(&trial.config, policy->parameters, &error) ||
        !is_accepted(hs_config_set_all(&trial.config, text ? text : "", &error), &error))
        return false;
    trial.config.heap_bytes = HEAP_MIB * HS_MIB;
    char *words[] = {"churn", "count=300", "size=16..1m", "spread=log", "lifetime=6m", NULL};
    hs_description description = {.seed = 1};
    hs_stream stream = {0};
    hs_result result = {0};
    bool is_read = is_accepted(hs_description_parse(words, &description, &error) &&
                                   hs_replay(hs_description_source(&description), &stream, &trial,
                                             1, (hs_replay_options){0}, &result, &error),
                               &error);
    hs_result_free(&result);
    hs_stream_free(&stream);
    hs_description_free(&description);
    return is_read;
}

static const struct {
    const char *name;
    bool (*run)(char *text);
} TEXT_TARGETS[] = {
    {"pasted", run_pasted},
    {"jvm-flags", run_jvm_flags},
    {"description", run_description},
    {"policy", run_policy},
};

static bool run_perfdata(hs_bytes bytes) {
    hs_perfdata data = {0};
    hs_error error = {0};
    bool is_read = is_accepted(hs_perfdata_parse(&data, bytes, &error), &error) &&
                   strlen(hs_perfdata_text(&data, "sun.gc.policy.name"));
    hs_perfdata_free(&data);
    return is_read;
}

const char *target_name(size_t index) {
    if (index-- == 0)
        return "perfdata";
    if (index < HS_LENGTH(TEXT_TARGETS))
        return TEXT_TARGETS[index].name;
    const hs_format *format = hs_format_at(index - HS_LENGTH(TEXT_TARGETS));
    return format ? format->name : NULL;
}

bool target_run(const char *name, hs_bytes bytes) {
    if (strcmp(name, "perfdata") == 0)
        return run_perfdata(bytes);
    hs_page page = {0};
    console_write_to(&page);
    size_t index = 0;
    while (index < HS_LENGTH(TEXT_TARGETS) && strcmp(name, TEXT_TARGETS[index].name) != 0)
        index++;
    char *text = hs_copy_substring((const char *)bytes.bytes, bytes.length);
    bool is_read =
        index < HS_LENGTH(TEXT_TARGETS) ? TEXT_TARGETS[index].run(text) : run_format(name, bytes);
    free(text);
    console_write_to(NULL);
    hs_array_free(&page.html);
    return is_read;
}
