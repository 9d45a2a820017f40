// The policies that matter to whoever holds a stream: those that its runtime offers.
#pragma once

#include "sim/stream/stream.h"

// The recorder starts a JVM with these flags, in this order, if the user names no collector.
#define HS_RECORDER_HEAP_FLAG "-XX:MaxHeapFreeRatio=100"
#define HS_RECORDER_COLLECTOR_FLAG "-XX:+UseSerialGC"

// The policy for a collector as a recording or a dump names it; NULL if there is none.
const char *hs_policy_of_collector(const char *collector);

// A list as for --policy, led by the collector that the run had if that is known. Nothing for a
// stream of no runtime. Collectors that stall come in only as that one, or if `wants_all`.
void hs_own_policies(const hs_stream *stream, bool wants_all, hs_text *list);
