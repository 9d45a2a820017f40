// The limit on the properties, assumptions and warnings that a file may bring. Each new one is
// compared with all before it, so without a limit a small file could take hours.
#pragma once

#include "sim/stream.h"

enum { HS_MAX_REMARKS = 10000 };

static inline bool hs_remarks_check(const hs_stream *stream, hs_error *error) {
    return stream->properties.count + stream->assumptions.count + stream->warnings.count <=
               HS_MAX_REMARKS ||
           hs_fail(error, "more than %d properties and notes, which is the limit", HS_MAX_REMARKS);
}
