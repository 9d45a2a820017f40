// One trial in progress: a policy's heap, and its place in the stream.
#pragma once

#include "sim/engine/clock.h"
#include "sim/engine/losses.h"
#include "sim/engine/replay.h"
#include "sim/engine/view.h"

struct hs_world {
    const hs_census *census;
    const hs_view *view;
    const hs_trial *trial;
    const hs_policy *policy;
    hs_origin origin;
    hs_figures figures; // As they stood when the stream began.
    void *heap;
    hs_result *result;
    hs_world_clock clock;
    hs_costs costs;
    hs_pause_bins pause_bins;
    double reported_stall_seconds; // By the collections so far.

    // Its place in the census's block.
    uint32_t births_passed, deaths_passed, loners_passed;
    uint64_t members_passed;    // Of the cohort being born.
    uint64_t extra_allocations; // Cohorts hold this many more objects than they take numbers.

    // What events have said.
    uint32_t thread;
    double seconds;
    uint64_t cohort_count; // Of the next birth, or 0.
    bool is_resident;      // The next birth is at `residence`.
    hs_residence residence;

    // While the stream rebuilds the heap of a running program, collections are not reported.
    bool is_opening;
    bool is_forcing; // The collection in hand is that of a checkpoint.
    uint64_t opening_bytes;
    double opening_clock_seconds;
    uint64_t old_floor_bytes; // What the opening left in the old generation.

    // Refused objects are alive in the stream, but not in this heap. A group maps to the members
    // that it did not refuse, and a cohort to its first refused member.
    hs_idmap unrefused_by_group, first_refused_by_cohort;
    uint64_t refused_live_bytes;

    hs_losses losses;
    uint64_t next_sample_bytes;
    double next_sample_seconds;
    hs_text log;
    bool has_ended;
    bool is_broken; // An invariant failed, as `error` says.
    hs_error error;
};

// Without them every object is allocated and pruned on its own, which tests compare them with.
static inline bool hs_world_takes_shortcuts(const hs_world *world) {
    return !world->trial->listener.placed;
}

static inline uint64_t hs_world_members(const hs_world *world, uint64_t group, hs_soft_rule rule) {
    hs_liveness liveness = hs_census_liveness(
        world->census, hs_census_group_of(world->census, group), world->deaths_passed);
    return rule == HS_CLEAR_SOFT ? liveness.strong : liveness.held;
}

// Members before this one are dead; `cohort` may be NULL.
uint64_t hs_world_first_live_member(const hs_world *world, const hs_census_cohort *cohort);

uint64_t hs_world_allocations(const hs_world *world);
hs_request hs_world_request(const hs_world *world, hs_object object, uint32_t shape);

// Hands the lines in world->log to the listener.
void hs_world_send_log(hs_world *world);
// Runs the invariants if the trial asks for that.
void hs_world_check(hs_world *world);
