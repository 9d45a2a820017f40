#include "replay/cli/models.h"

#include <strings.h>

#include "policies/android/devices.h"
#include "policies/android/recorded_device.h"
#include "policies/hotspot/flags/flags.h"
#include "policies/plugin.h"
#include "policies/registry.h"
#include "replay/cli/console.h"
#include "replay/cli/inputs.h"
#include "replay/cli/suggest.h"
#include "sim/base/memory.h"
#include "sim/stream/android_properties.h"

enum { MAX_MODELS = 256 };

const option_spec model_options[] = {
    {"policy", "P,P...", "NAME[:key=value]... or ./plugin.so; 'heapsim policies' lists them", 0},
    {"initial-heap", "SIZE", "-Xms, or Android's start size", 0},
    {"device", "NAME", "the heap settings of a class of Android device", 0},
    {"large-heap", NULL, "with --device: the app sets android:largeHeap", 0},
    {"jvm-flags", "FLAGS", "take collector, sizes and parameters from JVM flags", 0},
    {"container", "SIZE", "the JVM's defaults under this memory limit", 0},
    {0},
};

static _Noreturn void exit_unknown_policy(const arguments *given, const char *name) {
    suggestion guess = {.typed = name};
    const hs_policy *policy;
    for (size_t i = 0; (policy = hs_policy_at(i)); i++) {
        suggestion_offer(&guess, policy->name);
        if (hs_policy_alias(policy))
            suggestion_offer(&guess, hs_policy_alias(policy));
    }
    exit_bad_usage(given, "unknown policy '%s'%s ('heapsim policies' lists them)", name,
                   suggestion_question(&guess));
}

hs_trial trial_named(const arguments *given, const char *specification) {
    hs_trial trial = {0};
    hs_error error;
    if (hs_policy_choose(specification, &trial.policy, &trial.config, &error))
        return trial;
    if (trial.policy)
        exit_bad_usage(given, "%s", error.message);
    const char *name = strndupa(specification, strcspn(specification, ":"));
    if (hs_is_plugin_path(name))
        exit_failure(&error);
    exit_unknown_policy(given, name);
}

static void add_model(const arguments *given, model_choice *choice, const char *specification) {
    if (choice->list.count == MAX_MODELS)
        exit_bad_usage(given, "more than %d policies and parameter values, which is the limit",
                       MAX_MODELS);
    hs_trial trial = trial_named(given, specification);
    hs_text label = {0};
    hs_text_printf(&label, "%s", trial.policy->name);
    hs_config_describe(&trial.config, &label);
    hs_array_push(&choice->list, (hs_model){trial, label.items});
}

// Splits the first parameter that has several values, and leaves the others to the calls below.
static void add_combinations(const arguments *given, model_choice *choice, const char *text) {
    const char *slash = strchr(text + strcspn(text, ":"), '/');
    if (!slash) {
        add_model(given, choice, text);
        return;
    }
    const char *value = slash, *end = slash + strcspn(slash, ":");
    while (value[-1] != '=' && value[-1] != ':')
        value--;
    for (int head_length = (int)(value - text); value <= end; value += strcspn(value, "/:") + 1) {
        hs_text one = {0};
        hs_text_printf(&one, "%.*s%.*s%s", head_length, text, (int)strcspn(value, "/:"), value,
                       end);
        add_combinations(given, choice, one.items);
        hs_array_free(&one);
    }
}

static void add_list(const arguments *given, model_choice *choice, const char *list) {
    char *copy = hs_copy_string(list), *rest = copy;
    for (char *next; (next = strsep(&rest, ","));) {
        next += strspn(next, " ");
        for (size_t length = strlen(next); length && next[length - 1] == ' ';)
            next[--length] = '\0';
        if (*next)
            add_combinations(given, choice, next);
    }
    free(copy);
}

static const hs_device *find_device(const arguments *given) {
    const char *name = option_text(given, "device");
    if (!name && option_is_given(given, "large-heap"))
        exit_bad_usage(given, "--large-heap needs --device, which says how large that is");
    if (!name)
        return NULL;
    suggestion guess = {.typed = name};
    for (const hs_device *device = hs_devices; device->name; device++) {
        if (strcasecmp(device->name, name) == 0)
            return device;
        suggestion_offer(&guess, device->name);
    }
    exit_bad_usage(given, "unknown device '%s'%s ('heapsim policies --verbose' lists them)", name,
                   suggestion_question(&guess));
}

static hs_jvm_choice read_jvm_options(const arguments *given) {
    hs_jvm_choice jvm = {0};
    hs_error error;
    if ((option_is_given(given, "jvm-flags") || option_is_given(given, "container")) &&
        !hs_jvm_choose(option_text(given, "jvm-flags"), option_size(given, "container", 0), &jvm,
                       &error))
        exit_bad_usage(given, "%s", error.message);
    return jvm;
}

static bool apply_jvm_choice(hs_jvm_choice *jvm, hs_trial *trial, hs_error *error) {
    hs_config *config = &trial->config;
    if (!config->heap_bytes)
        config->heap_bytes = jvm->heap_bytes;
    if (trial->policy->runtime != HS_RUNTIME_HOTSPOT)
        return true;
    hs_jvm_choice_note_ignored(jvm, trial->policy, config);
    if (!config->initial_heap_bytes)
        config->initial_heap_bytes = jvm->initial_heap_bytes;
    if (config->heap_bytes && config->initial_heap_bytes > config->heap_bytes)
        config->initial_heap_bytes = config->heap_bytes;
    return hs_config_suggest_all(config, hs_text_string(&jvm->parameters), error);
}

// An Android recording tells the size of its zygote a little after its start.
static hs_flow await_zygote(void *stream, const hs_block *block, hs_error *error) {
    (void)block, (void)error;
    bool is_due =
        hs_recorded_device_policy(stream) && !hs_stream_property(stream, HS_ANDROID_ZYGOTE_SIZE);
    return is_due ? HS_FLOW_MORE : HS_FLOW_ENOUGH;
}

static hs_flow begin(void *context, hs_stream *stream, hs_error *error) {
    (void)context;
    return await_zygote(stream, NULL, error);
}

// Zeroed for another kind of input. Faults are left for the reading proper to report.
static hs_stream start_of_recording(const arguments *given) {
    hs_stream start = {0};
    if (!given->operand_count || !is_regular_file(given->operands[0]))
        return start;
    hs_files files = {.paths = (const char *const *)given->operands, .path_count = 1};
    hs_source source = hs_files_source(&files);
    const hs_format *format = hs_files_format(&files, &(hs_error){0});
    if (format && (format->families & HS_FAMILY_STREAM))
        source.read(source.context, &start, (hs_sink){begin, await_zygote, &start}, &(hs_error){0});
    hs_files_close(&files);
    return start;
}

model_choice models_choose(const arguments *given, const char *default_policies,
                           uint64_t heap_bytes) {
    model_choice choice = {0};
    const hs_device *device = find_device(given);
    hs_jvm_choice jvm = read_jvm_options(given);
    // A preset replaces the device on which the input was recorded.
    hs_stream recorded = device || jvm.policy ? (hs_stream){0} : start_of_recording(given);
    const char *recorded_policy = hs_recorded_device_policy(&recorded);
    if (recorded_policy && !*default_policies)
        default_policies = recorded_policy;
    if (device && jvm.policy)
        exit_bad_usage(given, "--device is for Android, and --jvm-flags and --container are for a "
                              "JVM: give one kind");
    for (size_t i = 0; i < given->options.count; i++)
        if (strcmp(given->options.items[i].name, "policy") == 0)
            add_list(given, &choice, given->options.items[i].value);
    if (!choice.list.count)
        add_list(given, &choice, jvm.policy ? jvm.policy->name : default_policies);
    if (!choice.list.count)
        exit_bad_usage(given, "name a policy with --policy ('heapsim policies' lists them)");

    uint64_t initial_heap_bytes = option_size(given, "initial-heap", 0);
    if (heap_bytes && initial_heap_bytes > heap_bytes)
        exit_bad_usage(given, "--initial-heap is larger than --heap");
    for (size_t i = 0; i < choice.list.count; i++) {
        hs_trial *trial = &choice.list.items[i].trial;
        trial->config.heap_bytes = heap_bytes;
        trial->config.initial_heap_bytes = initial_heap_bytes;
        hs_error error;
        if ((device && !hs_device_apply(device, option_is_given(given, "large-heap"), trial->policy,
                                        &trial->config, &error)) ||
            !apply_jvm_choice(&jvm, trial, &error))
            exit_bad_usage(given, "%s: %s", trial->policy->name, error.message);
        if (recorded_policy)
            hs_recorded_device_apply(&recorded, trial->policy, &trial->config, &choice.assumptions);
    }
    const hs_policy *first = choice.list.items[0].trial.policy;
    choice.limits =
        device ? hs_device_limits(device, first->runtime) : hs_recorded_device_limits(&recorded);
    hs_stream_free(&recorded);
    hs_notes_add_all(&choice.assumptions, &jvm.notes);
    hs_jvm_choice_free(&jvm);
    return choice;
}

void models_free(model_choice *choice) {
    for (size_t i = 0; i < choice->list.count; i++)
        free(choice->list.items[i].label);
    hs_array_free(&choice->list);
    hs_notes_free(&choice->assumptions);
}
