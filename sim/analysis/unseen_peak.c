#include "sim/analysis/unseen_peak.h"

#include "sim/base/arithmetic.h"

// The most that would have been missed without any one checkpoint.
static uint64_t largest_jump(const hs_checkpoint *checkpoints, size_t count) {
    uint64_t jump_bytes = 0;
    for (const hs_checkpoint *at = checkpoints + 1; at + 1 < checkpoints + count; at++)
        jump_bytes = hs_max(jump_bytes,
                            hs_minus(at->live_bytes, hs_max(at[-1].live_bytes, at[1].live_bytes)));
    return jump_bytes;
}

// Over the last `length_bytes` of allocation up to checkpoint `end`. With too short a past, all of
// them may have stayed alive.
static uint64_t rise_before(const hs_checkpoint *checkpoints, size_t end, uint64_t length_bytes) {
    if (checkpoints[end].allocated_bytes - checkpoints[0].allocated_bytes < length_bytes)
        return length_bytes;
    uint64_t start_bytes = checkpoints[end].allocated_bytes - length_bytes;
    size_t before = 0;
    for (size_t open = end; open > 1; open -= open / 2)
        before += checkpoints[before + open / 2].allocated_bytes <= start_bytes ? open / 2 : 0;
    hs_checkpoint from = checkpoints[before], to = checkpoints[before + 1];
    double share = (double)(start_bytes - from.allocated_bytes) /
                   (double)(to.allocated_bytes - from.allocated_bytes);
    double live_bytes = (1 - share) * (double)from.live_bytes + share * (double)to.live_bytes;
    return hs_minus(checkpoints[end].live_bytes, (uint64_t)live_bytes);
}

hs_unseen_peak hs_unseen_peak_of(const hs_checkpoint *checkpoints, size_t count) {
    hs_unseen_peak peak = {0};
    if (!count)
        return peak;
    peak.plausible_bytes = peak.possible_bytes = checkpoints[0].allocated_bytes;
    uint64_t jump_bytes = largest_jump(checkpoints, count);
    for (size_t i = 0; i + 1 < count; i++) {
        hs_checkpoint from = checkpoints[i], to = checkpoints[i + 1];
        uint64_t length_bytes = to.allocated_bytes - from.allocated_bytes;
        if (!length_bytes)
            continue;
        uint64_t possible_bytes = from.live_bytes + length_bytes;
        uint64_t plausible_bytes =
            hs_max(from.live_bytes + rise_before(checkpoints, i, length_bytes),
                   hs_max(from.live_bytes, to.live_bytes) + jump_bytes);
        peak.possible_bytes = hs_max(peak.possible_bytes, possible_bytes);
        peak.plausible_bytes =
            hs_max(peak.plausible_bytes, hs_min(plausible_bytes, possible_bytes));
    }
    return peak;
}
