// How library code reports a failure: it fills an hs_error and returns false or NULL.
#pragma once

#include <stdbool.h>

#define HS_PRINTF(format_index, first_argument)                                                    \
    __attribute__((format(printf, format_index, first_argument)))

typedef struct {
    char message[1024]; // Place, cause and remedy. May hold raw text from the input.
} hs_error;

// Always returns false, so that a caller can `return hs_fail(...)`.
bool hs_fail(hs_error *error, const char *format, ...) HS_PRINTF(2, 3);

// Puts "PLACE: " before the message already there. Always returns false.
bool hs_fail_within(hs_error *error, const char *place_format, ...) HS_PRINTF(2, 3);
