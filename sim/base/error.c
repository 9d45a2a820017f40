#include "sim/base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool hs_fail(hs_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool hs_fail_within(hs_error *error, const char *place_format, ...) {
    hs_error cause = *error;
    char place[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, place_format);
    vsnprintf(place, sizeof place, place_format, arguments);
    va_end(arguments);
    return hs_fail(error, "%s: %s", place, cause.message);
}
