// heapsim policies: the policies, their parameters and the device presets.
#include "policies/android/devices.h"
#include "policies/registry.h"
#include "replay/cli/console.h"
#include "replay/cli/json.h"
#include "replay/cli/models.h"
#include "replay/cli/output.h"
#include "replay/results/tables.h"
#include "sim/base/arithmetic.h"
#include "sim/base/units.h"

enum { PARAMETER_COLUMNS = 26 };

static json_t *parameter_record(const hs_parameter *parameter) {
    static const char *const types[] = {
        [HS_PARAMETER_SIZE] = "size",     [HS_PARAMETER_COUNT] = "count",
        [HS_PARAMETER_SWITCH] = "switch", [HS_PARAMETER_CHOICE] = "choice",
        [HS_PARAMETER_REAL] = "number",   [HS_PARAMETER_DURATION] = "duration"};
    return json_pack("{so ss so so so}", "name", json_text(parameter->name), "type",
                     types[parameter->type], "choices", json_text(parameter->choices), "default",
                     json_text(parameter->fallback), "help", json_text(parameter->help));
}

static json_t *policy_record(const hs_policy *policy) {
    json_t *parameters = json_array();
    for (const hs_parameter *each = policy->parameters; each && each->name; each++)
        json_array_append_new(parameters, parameter_record(each));
    return json_pack("{so so ss so so so so}", "name", json_text(policy->name), "alias",
                     json_text(hs_policy_alias(policy)), "runtime",
                     hs_runtime_names[policy->runtime], "summary", json_text(policy->summary),
                     "checked", json_text(policy->checked), "heap_step_bytes",
                     json_bytes(policy->heap_step_bytes), "parameters", parameters);
}

static json_t *device_records(void) {
    json_t *records = json_array();
    for (const hs_device *device = hs_devices; device->name; device++)
        json_array_append_new(
            records, json_pack("{ss so so so}", "name", device->name, "start_bytes",
                               json_bytes(device->start_mib * HS_MIB), "limit_bytes",
                               json_bytes(hs_device_limit_bytes(device, HS_RUNTIME_ART, false)),
                               "large_heap_bytes",
                               json_bytes(hs_device_limit_bytes(device, HS_RUNTIME_ART, true))));
    return records;
}

static void say_policy(const json_t *policy) {
    const char *alias = json_text_at(policy, "alias");
    say("%s%s%s", json_text_at(policy, "name"), *alias ? ", or " : "", alias);
    say_wrapped("    ", "%s.", json_text_at(policy, "summary"));
    if (*json_text_at(policy, "checked"))
        say_wrapped("    ", "Checked: %s.", json_text_at(policy, "checked"));
}

static void say_parameters(const json_t *parameters) {
    say_blank_line();
    say(json_array_size(parameters) ? "Parameters, as in NAME:key=value:key=value"
                                    : "It has no parameters.");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const json_t *each = json_array_get(parameters, i);
        const char *type = json_text_at(each, "type"), *choices = json_text_at(each, "choices");
        const char *fallback = json_text_at(each, "default");
        const char *form = *choices ? choices : strcmp(type, "switch") == 0 ? "on|off" : type;
        hs_text lead = {0};
        hs_text_printf(&lead, "  %s=%s", json_text_at(each, "name"), form);
        hs_text_printf(&lead, "%*s  ", (int)hs_minus(PARAMETER_COLUMNS, lead.count), "");
        say_wrapped(lead.items, "%s%s%s", json_text_at(each, "help"), *fallback ? "; default " : "",
                    fallback);
        hs_array_free(&lead);
    }
}

static void say_devices(const json_t *devices) {
    static const char *const headings[] = {"--device", ">start", ">limit", ">--large-heap", NULL};
    static const char *const keys[] = {"start_bytes", "limit_bytes", "large_heap_bytes"};
    table rows = table_start(headings);
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        table_add(&rows, "%s", json_text_at(device, "name"));
        for (size_t key = 0; key < HS_LENGTH(keys); key++)
            table_add(&rows, "%s", hs_size_flag_label(json_count_at(device, keys[key])).text);
    }
    say_table(rows);
}

static void say_all(const json_t *policies, const json_t *devices) {
    say("A policy models one collector. Choose with --policy; 'heapsim policies NAME' lists "
        "parameters.");
    say_blank_line();
    for (size_t i = 0; i < json_array_size(policies); i++) {
        const json_t *policy = json_array_get(policies, i);
        if (console_is_verbose())
            say_policy(policy);
        else
            say("%-20s%s", json_text_at(policy, "name"), json_text_at(policy, "summary"));
    }
    if (console_is_verbose())
        say_devices(devices);
    say_blank_line();
    say("--jvm-flags and --container set up a JVM, and --device an Android device.");
    say_what_verbose_adds("the devices, and how far each policy was checked");
}

static int run(const arguments *given) {
    output_style style = output_style_of(given);
    json_t *policies = json_array(), *document = json_document(NULL, NULL, &(hs_notes){0});
    if (given->operand_count)
        json_array_append_new(policies,
                              policy_record(trial_named(given, given->operands[0]).policy));
    for (size_t i = 0; !given->operand_count && hs_policy_at(i); i++)
        json_array_append_new(policies, policy_record(hs_policy_at(i)));
    json_object_set_new(document, "policies", policies);
    json_object_set_new(document, "devices", device_records());
    if (style == STYLE_JSON) {
        json_print(json_incref(document));
    } else if (style == STYLE_CSV) {
        print_records_csv(policies, "name alias runtime summary checked");
    } else if (given->operand_count) {
        say_policy(json_array_get(policies, 0));
        say_parameters(json_find(json_array_get(policies, 0), "parameters"));
    } else {
        say_all(policies, json_find(document, "devices"));
    }
    json_decref(document);
    return EXIT_SUCCESS;
}

const command policies_command = {
    .name = "policies",
    .summary = "List the policies, their parameters and presets, and how far each was checked",
    .synopsis = "[NAME]",
    .example = "heapsim policies hotspot-g1",
    .max_operands = 1,
    .options = {style_options},
    .run = run,
};
