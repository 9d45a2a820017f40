#include "sim/config.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"

enum { NOT_FOUND = HS_MAX_PARAMETERS };

static size_t index_of(const hs_config *config, const char *name) {
    for (size_t i = 0; config->parameters && config->parameters[i].name; i++)
        if (strcasecmp(config->parameters[i].name, name) == 0)
            return i;
    return NOT_FOUND;
}

// The choice at `index` in "a|b|c", and its length. NULL past the last.
static const char *choice_at(const char *choices, size_t index, size_t *length) {
    for (; choices && index; index--) {
        choices = strchr(choices, '|');
        choices = choices ? choices + 1 : NULL;
    }
    *length = choices ? strcspn(choices, "|") : 0;
    return choices;
}

static bool parse_choice(const char *choices, const char *text, uint64_t *index) {
    const char *choice;
    size_t length;
    for (*index = 0; (choice = choice_at(choices, *index, &length)); ++*index)
        if (strlen(text) == length && strncasecmp(choice, text, length) == 0)
            return true;
    return false;
}

static bool parse_integer(const hs_parameter *parameter, const char *text, uint64_t *value,
                          hs_error *error) {
    switch (parameter->type) {
    case HS_PARAMETER_SIZE:
        return hs_parse_size(text, value, error);
    case HS_PARAMETER_SWITCH:
        if (!parse_choice("off|on|false|true|no|yes|0|1", text, value))
            return hs_fail(error, "'%s' is neither on nor off", text);
        *value %= 2;
        return true;
    case HS_PARAMETER_CHOICE:
        return parse_choice(parameter->choices, text, value) ||
               hs_fail(error, "'%s' is not one of %s", text, parameter->choices);
    default:
        return hs_parse_count(text, value, error) &&
               (*value <= hs_bit(50) || hs_fail(error, "the number %s is too large", text));
    }
}

static bool parse_value(const hs_parameter *parameter, const char *text, double *value,
                        hs_error *error) {
    if (parameter->type == HS_PARAMETER_REAL)
        return hs_parse_real(text, value, error);
    if (parameter->type == HS_PARAMETER_DURATION)
        return hs_parse_duration(text, value, error);
    uint64_t integer = 0;
    bool parsed = parse_integer(parameter, text, &integer, error);
    *value = (double)integer;
    return parsed;
}

static void describe_value(const hs_parameter *parameter, double value, hs_text *text) {
    size_t length;
    if (parameter->type == HS_PARAMETER_SIZE) {
        hs_text_printf(text, "%s", hs_size_flag_label((uint64_t)value).text);
    } else if (parameter->type == HS_PARAMETER_SWITCH) {
        hs_text_printf(text, "%s", value != 0 ? "on" : "off");
    } else if (parameter->type == HS_PARAMETER_CHOICE) {
        const char *choice = choice_at(parameter->choices, (size_t)value, &length);
        hs_text_add(text, choice, length);
    } else {
        hs_text_printf(text, "%.15g%s", value, parameter->type == HS_PARAMETER_DURATION ? "s" : "");
    }
}

static bool check_range(const hs_parameter *parameter, double value, hs_error *error) {
    bool is_low = value < parameter->minimum;
    if (!is_low && (parameter->maximum == 0 || value <= parameter->maximum))
        return true;
    hs_text bound = {0};
    describe_value(parameter, is_low ? parameter->minimum : parameter->maximum, &bound);
    hs_fail(error, "it must be at %s %s", is_low ? "least" : "most", hs_text_string(&bound));
    hs_array_free(&bound);
    return false;
}

bool hs_config_start(hs_config *config, const hs_parameter *parameters, hs_error *error) {
    *config = (hs_config){.parameters = parameters};
    for (size_t i = 0; parameters && parameters[i].name; i++) {
        if (i == HS_MAX_PARAMETERS)
            return hs_fail(error, "a policy may have at most %d parameters", HS_MAX_PARAMETERS);
        const char *fallback = parameters[i].fallback;
        if (fallback && !parse_value(&parameters[i], fallback, &config->values[i], error))
            return hs_fail_within(error, "the default of parameter %s", parameters[i].name);
    }
    return true;
}

static bool fail_unknown(const hs_config *config, const char *name, hs_error *error) {
    hs_text known = {0};
    for (size_t i = 0; config->parameters && config->parameters[i].name; i++)
        hs_text_printf(&known, "%s%s", i ? ", " : "", config->parameters[i].name);
    hs_fail(error, "unknown parameter '%s'; this policy takes %s", name,
            known.count ? known.items : "none");
    hs_array_free(&known);
    return false;
}

bool hs_config_set(hs_config *config, const char *name, const char *value, hs_error *error) {
    size_t index = index_of(config, name);
    if (index == NOT_FOUND)
        return fail_unknown(config, name, error);
    const hs_parameter *parameter = &config->parameters[index];
    double parsed;
    if (!parse_value(parameter, value, &parsed, error) || !check_range(parameter, parsed, error))
        return hs_fail_within(error, "parameter %s", parameter->name);
    config->values[index] = parsed;
    config->given |= hs_bit(index);
    return true;
}

static bool set_each(hs_config *config, const char *assignments, bool only_open, hs_error *error) {
    char *copy = hs_copy_string(assignments), *rest = copy, *name;
    bool ok = true;
    while (ok && (name = strsep(&rest, ":"))) {
        char *value = strchr(name, '=');
        if (!value) {
            ok = !*name || hs_fail(error, "the parameter '%s' has no value: write key=value", name);
            continue;
        }
        *value++ = '\0';
        bool is_open = hs_config_has_parameter(config, name) && !hs_config_is_given(config, name);
        if (is_open || !only_open)
            ok = hs_config_set(config, name, value, error);
    }
    free(copy);
    return ok;
}

bool hs_config_set_all(hs_config *config, const char *assignments, hs_error *error) {
    return set_each(config, assignments, false, error);
}

bool hs_config_suggest_all(hs_config *config, const char *assignments, hs_error *error) {
    return set_each(config, assignments, true, error);
}

bool hs_config_has_parameter(const hs_config *config, const char *name) {
    return index_of(config, name) != NOT_FOUND;
}

bool hs_config_is_given(const hs_config *config, const char *name) {
    return config->given & hs_bit(index_of(config, name));
}

double hs_config_real(const hs_config *config, const char *name) {
    size_t index = index_of(config, name);
    return index == NOT_FOUND ? 0 : config->values[index];
}

uint64_t hs_config_integer(const hs_config *config, const char *name) {
    return (uint64_t)hs_config_real(config, name);
}

void hs_config_describe(const hs_config *config, hs_text *text) {
    for (uint64_t left = config->given; left; left &= left - 1) {
        const hs_parameter *parameter = &config->parameters[hs_lowest_bit(left)];
        hs_text_printf(text, ":%s=", parameter->name);
        describe_value(parameter, config->values[hs_lowest_bit(left)], text);
    }
}
