// JSON output, on top of jansson.
#pragma once

#include <jansson.h>

#include "sim/base/text.h"
#include "sim/forecast.h"

// Any bytes become a valid string. NULL becomes null.
json_t *json_text(const char *raw);
// HS_UNKNOWN becomes null.
json_t *json_bytes(uint64_t count);
// NAN becomes null.
json_t *json_number(double value);
json_t *json_notes(const hs_notes *notes);
json_t *json_forecast(const hs_forecast *forecast);

// An object with the keys that every command gives: input, format and warnings.
json_t *json_document(const char *input, const char *format, const hs_notes *warnings);
// Prints it to standard output and releases it.
void json_print(json_t *document);
