#include "sim/search/bracket.h"

#include "sim/base/arithmetic.h"

// Where a policy names no largest heap.
#define LARGEST_HEAP_BYTES (UINT64_C(1) << 50)

// Minimum heaps lie some percent above a good guess, and seldom below it.
enum { UPWARD_STRIDE_DIVISOR = 16, CLOSE_STRIDE_DIVISOR = 128 };

hs_bracket hs_bracket_start(const hs_policy *policy, uint64_t guess_bytes) {
    uint64_t step = policy->heap_step_bytes;
    uint64_t smallest = hs_round_up(hs_max(policy->smallest_heap_bytes, 1), step);
    uint64_t largest = hs_round_down(
        policy->largest_heap_bytes ? policy->largest_heap_bytes : LARGEST_HEAP_BYTES, step);
    return (hs_bracket){.step_bytes = step,
                        .smallest_bytes = smallest,
                        .largest_bytes = largest,
                        .guess_bytes = hs_clamp(hs_round_up(guess_bytes, step), smallest, largest),
                        .surviving_bytes = HS_UNKNOWN};
}

void hs_bracket_raise(hs_bracket *bracket, uint64_t least_bytes) {
    least_bytes = hs_round_up(hs_min(least_bytes, bracket->largest_bytes), bracket->step_bytes);
    bracket->smallest_bytes = hs_max(bracket->smallest_bytes, least_bytes);
    bracket->guess_bytes = hs_max(bracket->guess_bytes, least_bytes);
}

void hs_bracket_aim(hs_bracket *bracket, uint64_t guess_bytes) {
    bracket->floor_bytes =
        hs_max(bracket->smallest_bytes, bracket->failing_bytes + bracket->step_bytes);
    bracket->guess_bytes = hs_clamp(hs_round_up(guess_bytes, bracket->step_bytes),
                                    bracket->floor_bytes, bracket->largest_bytes);
    bracket->failing_bytes = bracket->stride_bytes = 0;
}

uint64_t hs_bracket_next(const hs_bracket *bracket) {
    uint64_t failing = bracket->failing_bytes, surviving = bracket->surviving_bytes;
    uint64_t lowest = hs_max(bracket->smallest_bytes, bracket->floor_bytes);
    if (failing == bracket->largest_bytes || surviving == lowest)
        return 0;
    if (surviving == HS_UNKNOWN)
        return failing ? hs_min(failing + bracket->stride_bytes, bracket->largest_bytes)
                       : bracket->guess_bytes;
    if (!failing)
        return hs_max(hs_minus(surviving, bracket->stride_bytes), lowest);
    uint64_t half = hs_round_down((surviving - failing) / 2, bracket->step_bytes);
    return half ? failing + half : 0;
}

void hs_bracket_learn(hs_bracket *bracket, uint64_t heap_bytes, bool has_survived) {
    uint64_t step = bracket->step_bytes;
    uint64_t divisor = bracket->floor_bytes ? CLOSE_STRIDE_DIVISOR : UPWARD_STRIDE_DIVISOR;
    if (bracket->stride_bytes)
        bracket->stride_bytes = hs_min(2 * bracket->stride_bytes, LARGEST_HEAP_BYTES);
    else if (has_survived)
        bracket->stride_bytes = step;
    else
        bracket->stride_bytes = hs_max(step, hs_round_down(heap_bytes / divisor, step));
    if (has_survived)
        bracket->surviving_bytes = heap_bytes;
    else
        bracket->failing_bytes = heap_bytes;
}
