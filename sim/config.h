// A policy's parameters, and the values that one run gives them.
#pragma once

#include <stdint.h>

#include "sim/base/error.h"
#include "sim/base/text.h"

enum { HS_MAX_PARAMETERS = 48 };

typedef enum {
    HS_PARAMETER_SIZE,     // Read with hs_config_integer.
    HS_PARAMETER_COUNT,    // Read with hs_config_integer.
    HS_PARAMETER_SWITCH,   // on or off; read with hs_config_integer.
    HS_PARAMETER_CHOICE,   // hs_config_integer gives the index in `choices`.
    HS_PARAMETER_REAL,     // Read with hs_config_real.
    HS_PARAMETER_DURATION, // Read with hs_config_real, in seconds.
} hs_parameter_type;

// A table of these ends with a row whose name is NULL.
typedef struct {
    const char *name; // Lower case with hyphens.
    hs_parameter_type type;
    const char
        *fallback; // As a user would type it. NULL: the policy works it out, and help says how.
    const char *help;
    double minimum, maximum; // A maximum of 0 means none.
    const char *choices;     // "first|next|best".
} hs_parameter;

typedef struct {
    uint64_t heap_bytes;
    uint64_t initial_heap_bytes; // 0 leaves it to the policy.
    const hs_parameter *parameters;
    uint64_t given; // A bit for each parameter that a user or a preset set.
    double values[HS_MAX_PARAMETERS];
} hs_config;

// Every parameter at its fallback; 0 where it has none. `parameters` may be NULL.
bool hs_config_start(hs_config *config, const hs_parameter *parameters, hs_error *error);
bool hs_config_set(hs_config *config, const char *name, const char *value, hs_error *error);
// "key=value:key=value"
bool hs_config_set_all(hs_config *config, const char *assignments, hs_error *error);
// The same for a preset: it passes over parameters that are already given or that do not exist.
bool hs_config_suggest_all(hs_config *config, const char *assignments, hs_error *error);

bool hs_config_has_parameter(const hs_config *config, const char *name);

// These search by name: read them once, when the heap is created. A name that is not in the table
// reads as not given and 0, so that policies with different tables can share code.
bool hs_config_is_given(const hs_config *config, const char *name);
uint64_t hs_config_integer(const hs_config *config, const char *name);
double hs_config_real(const hs_config *config, const char *name);

// Appends ":key=value" for each parameter that was given.
void hs_config_describe(const hs_config *config, hs_text *text);
