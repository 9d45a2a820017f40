#include "sim/engine/trial.h"

#include <math.h>

#include "sim/base/units.h"
#include "sim/engine/refusal.h"
#include "sim/roster.h"

// Each sample comes a thousandth of the run so far after the one before.
enum { SAMPLE_DIVISOR = 1000, MIN_SAMPLE_BYTES = 256 };

static void sample(hs_world *world) {
    const hs_listener *listener = &world->trial->listener;
    if (!listener->sampled)
        return;
    listener->sampled(listener->context, world);
    uint64_t allocated_bytes = hs_allocated_bytes(world);
    world->next_sample_bytes =
        allocated_bytes + hs_max(MIN_SAMPLE_BYTES, allocated_bytes / SAMPLE_DIVISOR);
    if (!isnan(world->seconds))
        world->next_sample_seconds = world->seconds + world->seconds / SAMPLE_DIVISOR;
}

static void release_members(hs_world *world, size_t index, uint64_t members) {
    const hs_death *death = &world->census->block.deaths.items[index];
    if (death->kind == HS_DEATH_OBJECTS) {
        for (; members; members &= members - 1)
            world->policy->release(world->heap,
                                   death->group * HS_GROUP_OBJECTS + hs_lowest_bit(members));
    } else if (death->kind == HS_DEATH_COHORT) {
        uint64_t first = hs_census_cohort_of(world->census, death->group)->count -
                         world->census->links.items[index].before.strong;
        for (uint64_t member = first; member < first + members; member++)
            world->policy->release(world->heap, hs_cohort_member(death->group, member));
    }
}

static void pass_deaths(hs_world *world, uint32_t count) {
    bool has_refused = world->result->refusals != 0;
    if (!has_refused && !world->policy->release)
        world->deaths_passed = count;
    while (world->deaths_passed < count) {
        size_t index = world->deaths_passed++;
        uint64_t members = has_refused ? hs_refusal_discount(world, index)
                                       : world->census->block.deaths.items[index].members;
        if (world->policy->release)
            release_members(world, index, members);
    }
}

static void pass_deaths_before_next_birth(hs_world *world) {
    const hs_block *block = &world->census->block;
    uint32_t count = world->deaths_passed;
    while (count < block->deaths.count && block->deaths.items[count].at <= world->births_passed)
        count++;
    pass_deaths(world, count);
}

static bool place(hs_world *world, const hs_request *request, uint64_t *offset_bytes) {
    const hs_policy *policy = world->policy;
    if (world->is_resident && policy->adopt && policy->runtime == world->origin.runtime &&
        policy->adopt(world->heap, request, &world->residence)) {
        *offset_bytes = world->residence.address - world->residence.space_address;
        return true;
    }
    return policy->allocate(world->heap, request, offset_bytes);
}

// The slow path, on which a policy may collect.
static bool allocate_one(hs_world *world, hs_object object) {
    const hs_listener *listener = &world->trial->listener;
    uint32_t shape = world->census->block.births.items[world->births_passed];
    hs_request request = hs_world_request(world, object, shape);
    request.thread = world->thread;
    pass_deaths_before_next_birth(world);
    hs_clock_ring(world);
    if (listener->sampled && hs_allocated_bytes(world) >= world->next_sample_bytes)
        sample(world);
    uint64_t offset_bytes = 0;
    bool is_placed = place(world, &request, &offset_bytes);
    if (listener->placed)
        listener->placed(listener->context, hs_world_allocations(world),
                         is_placed ? offset_bytes : HS_UNKNOWN);
    if (is_placed)
        return true;
    if (!world->result->refusals)
        sample(world);
    hs_refusal_note(world, &request, shape);
    if (!world->trial->keep_going)
        hs_trial_end(world);
    return false;
}

static bool has_fast_path(const hs_world *world) {
    return world->policy->allocate_span && hs_world_takes_shortcuts(world);
}

static uint64_t allocate_span(hs_world *world, hs_span span) {
    uint64_t allocated_bytes = hs_allocated_bytes(world), end_bytes = world->clock.due_bytes;
    if (world->trial->listener.sampled)
        end_bytes = hs_min(end_bytes, world->next_sample_bytes);
    span.thread = world->thread;
    span.count =
        allocated_bytes < end_bytes ? hs_span_fit(&span, end_bytes - allocated_bytes - 1) : 0;
    return span.count ? world->policy->allocate_span(world->heap, &span) : 0;
}

// The next birth that has to take the slow path because of what it is.
static uint32_t next_loner(hs_world *world) {
    const uint32_t *loners = world->view->loners.items;
    while (loners[world->loners_passed] < world->births_passed)
        world->loners_passed++;
    return loners[world->loners_passed];
}

static void allocate_cohort(hs_world *world) {
    const hs_block *block = &world->census->block;
    uint64_t number = block->first_object + world->births_passed, count = world->cohort_count;
    hs_span span = {
        .member_bytes =
            world->view->bytes_by_shape.items[block->births.items[world->births_passed]]};
    bool is_fast = has_fast_path(world) && next_loner(world) != world->births_passed;
    while (world->members_passed < count && !world->has_ended) {
        span.first = hs_cohort_member(number, world->members_passed);
        span.count = count - world->members_passed;
        world->members_passed += is_fast ? allocate_span(world, span) : 0;
        if (world->members_passed == count ||
            !allocate_one(world, hs_cohort_member(number, world->members_passed)))
            break;
        world->members_passed++;
    }
    world->extra_allocations += count - 1;
    world->members_passed = world->cohort_count = 0;
}

static void allocate_until(hs_world *world, uint32_t end) {
    uint64_t first_object = world->census->block.first_object;
    bool is_fast = has_fast_path(world);
    while (world->births_passed < end && !world->has_ended) {
        if (is_fast && !world->cohort_count && !world->is_resident) {
            hs_span span = {.first = first_object + world->births_passed,
                            .count = hs_min(end, next_loner(world)) - world->births_passed,
                            .starts = world->view->born_bytes.items + world->births_passed};
            world->births_passed += (uint32_t)allocate_span(world, span);
            if (world->births_passed == end)
                return;
        }
        if (world->cohort_count)
            allocate_cohort(world);
        else
            allocate_one(world, first_object + world->births_passed);
        world->is_resident = false;
        world->births_passed++;
    }
}

static void notify(hs_world *world, hs_event_kind kind) {
    if (world->policy->notify)
        world->policy->notify(world->heap, kind);
}

static void tell_time(hs_world *world, const hs_event *event) {
    double seconds = fmax(world->seconds, (double)event->value / 1e9);
    hs_clock_read(world, seconds);
    hs_clock_ring(world);
    hs_clock_look_ahead(world, (size_t)(event - world->census->block.events.items) + 1);
    world->seconds = seconds;
    if (seconds >= world->next_sample_seconds)
        sample(world);
    notify(world, event->kind);
}

// The objects that a running program already had are old, so the opening ends with a collection.
static void pass_checkpoint(hs_world *world) {
    if (!world->is_opening && !world->trial->forces_gc)
        return;
    hs_clock_ring(world);
    world->is_forcing = true;
    notify(world, HS_EVENT_EXPLICIT_GC);
    world->is_forcing = false;
    if (!world->is_opening)
        return;
    world->is_opening = false;
    world->opening_bytes = hs_allocated_bytes(world);
    world->result->opening_seconds = fmax(world->seconds, 0);
    world->opening_clock_seconds = hs_clock_seconds(world);
    world->result->stall_seconds = world->reported_stall_seconds = 0;
}

static void handle_event(hs_world *world, const hs_event *event) {
    switch (event->kind) {
    case HS_EVENT_THREAD:
        world->thread = (uint32_t)event->value;
        break;
    case HS_EVENT_CLOCK:
        tell_time(world, event);
        break;
    case HS_EVENT_COHORT:
        world->cohort_count = event->value;
        world->result->has_cohorts |= event->value > 1;
        break;
    case HS_EVENT_SPACE:
        world->residence = (hs_residence){.role = event->detail, .space_address = event->value};
        break;
    case HS_EVENT_ADDRESS:
        world->residence.address = event->value;
        world->is_resident = event->value >= world->residence.space_address;
        break;
    case HS_EVENT_CHECKPOINT:
        pass_checkpoint(world);
        break;
    default:
        hs_clock_ring(world);
        notify(world, event->kind);
    }
}

void hs_trial_run_block(hs_world *world) {
    const hs_block *block = &world->census->block;
    world->births_passed = world->deaths_passed = world->loners_passed = 0;
    hs_clock_look_ahead(world, 0);
    for (size_t i = 0; i < block->events.count; i++) {
        const hs_event *event = &block->events.items[i];
        allocate_until(world, event->at);
        if (world->has_ended)
            return;
        pass_deaths(world, event->deaths_before);
        handle_event(world, event);
    }
    allocate_until(world, (uint32_t)block->births.count);
    if (!world->has_ended)
        pass_deaths(world, (uint32_t)block->deaths.count);
    hs_losses_close_block(world);
}

static bool check_heap_size(const hs_policy *policy, const hs_config *config, hs_error *error) {
    if (config->heap_bytes < policy->smallest_heap_bytes)
        return hs_fail(error, "it needs a heap of at least %s",
                       hs_size_label(policy->smallest_heap_bytes).text);
    if (policy->largest_heap_bytes && config->heap_bytes > policy->largest_heap_bytes)
        return hs_fail(error, "its heap can be at most %s",
                       hs_size_label(policy->largest_heap_bytes).text);
    return true;
}

static void start_costs(hs_world *world) {
    hs_calibration calibration = world->trial->calibration;
    const hs_figures *figures = &world->figures;
    hs_calibration own = hs_calibration_start(figures->checked_gc_threads);
    if (calibration.work_scale == 0 && world->policy->runtime == world->origin.runtime &&
        hs_calibration_correct(&own, &figures->logged, &figures->replayed))
        calibration = own;
    world->result->is_calibrated = calibration.work_scale != 0;
    world->result->pauses = hs_no_pauses();
    world->costs = hs_costs_of(calibration, &world->trial->config);
}

bool hs_trial_start(hs_world *world, hs_error *error) {
    const hs_config *config = &world->trial->config;
    world->policy = world->trial->policy;
    world->seconds = NAN;
    world->is_opening = world->figures.opens_mid_run;
    hs_clock_start(&world->clock, config);
    start_costs(world);
    if (check_heap_size(world->policy, config, error))
        world->heap = world->policy->create(config, world, error);
    if (!world->heap)
        return hs_fail_within(error, "%s does not start with %s", world->policy->name,
                              hs_size_label(config->heap_bytes).text);
    sample(world);
    return true;
}

static hs_forecast forecast(const hs_world *world) {
    const hs_result *result = world->result;
    const hs_level *levels = world->view->levels.items;
    size_t count = world->trial->verdict_only ? 0 : world->view->levels.count;
    while (count && !(levels[count - 1].seconds <= world->seconds))
        count--;
    hs_level end = {.seconds = world->seconds, .bytes = result->end.live_bytes};
    hs_forecast expected = world->figures.trend ? hs_forecast_stored(&world->figures, end)
                                                : hs_forecast_trend(levels, count, false);
    if (!expected.is_brief)
        hs_forecast_times(&expected, result->end.usage.usable_bytes);
    if (result->refusals)
        expected.oom_seconds = expected.low_seconds = expected.high_seconds =
            result->failure.heap.seconds;
    return expected;
}

void hs_trial_end(hs_world *world) {
    if (world->has_ended)
        return;
    hs_result *result = world->result;
    hs_world_check(world);
    sample(world);
    result->end = hs_world_state(world);
    result->clock_seconds = hs_clock_seconds(world) - world->opening_clock_seconds;
    result->peak_live_bytes = hs_max(world->view->peak_live_bytes.items[world->deaths_passed],
                                     result->end.live_bytes + world->refused_live_bytes);
    result->peak_held_bytes = hs_max(hs_max(world->view->peak_held_bytes, result->peak_live_bytes),
                                     result->end.live_bytes + world->view->soft_bytes);
    if (world->origin.deaths_at_checkpoints && !world->trial->verdict_only)
        result->unseen_peak =
            hs_unseen_peak_of(world->view->checkpoints.items, world->view->checkpoints.count);
    result->forecast = forecast(world);
    hs_pause_bins_rank(&world->pause_bins, &result->pauses);
    hs_pause_totals_scale_tail(&result->pauses, world->costs.calibration.tail_scale);
    double pace = world->costs.calibration.program_seconds_per_byte;
    result->program_seconds =
        pace > 0 ? pace * (double)(result->end.allocated_bytes - world->opening_bytes)
                 : hs_result_covered_seconds(result, &result->end);
    world->has_ended = true;
}

void hs_trial_release(hs_world *world) {
    if (world->heap)
        world->policy->destroy(world->heap);
    world->heap = NULL;
    hs_array_free(&world->pause_bins);
    hs_idmap_free(&world->unrefused_by_group);
    hs_idmap_free(&world->first_refused_by_cohort);
    hs_array_free(&world->losses.list);
    hs_array_free(&world->log);
}
