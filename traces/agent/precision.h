// How much time a recording may spend on finding deaths. Shared by the agent and `heapsim record`.
#pragma once

#include <strings.h>

#include "sim/base/error.h"

typedef enum {
    HS_PRECISION_LOW,
    HS_PRECISION_NORMAL,
    HS_PRECISION_HIGH,
    HS_PRECISION_COUNT
} hs_precision;

static inline const char *hs_precision_name(hs_precision precision) {
    static const char *const names[HS_PRECISION_COUNT] = {"low", "normal", "high"};
    return names[precision];
}

static inline bool hs_parse_precision(const char *text, hs_precision *precision, hs_error *error) {
    for (*precision = 0; *precision < HS_PRECISION_COUNT; ++*precision)
        if (strcasecmp(text, hs_precision_name(*precision)) == 0)
            return true;
    return hs_fail(error, "'%s' is not a precision; use low, normal or high", text);
}
