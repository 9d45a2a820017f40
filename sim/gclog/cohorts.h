// A log as a stream: cohorts that allocate, survive and stay live as the log's collections show.
#pragma once

#include "sim/gclog/live.h"

// False for a log that gives no sizes, or absurd ones.
bool hs_gclog_is_replayable(const hs_gclog *log, hs_error *error);

// `placement` picks the lower bound of the live set, its estimate or its upper bound.
bool hs_gclog_write_stream(const hs_gclog *log, hs_placement placement, hs_stream *stream,
                           hs_sink sink, hs_error *error);

// The most by which the live set grew after the last collection.
uint64_t hs_gclog_final_growth(const hs_gclog *log, const hs_live_set *live);
