// Liveness against a plain table, and the placing of deaths against arithmetic.
#include "policies/registry.h"
#include "sim/base/arithmetic.h"
#include "sim/base/random.h"
#include "tests/support/script.h"
#include "tests/support/support.h"

// Several blocks, so that pages are repacked and released.
enum { OBJECTS = 200000, NEVER = OBJECTS };

static struct {
    uint64_t bytes;
    uint64_t softens_at, dies_at; // Just before that birth.
} plan[OBJECTS];
static uint64_t live_before[OBJECTS], births_checked;

static void random_lives(script *self) {
    hs_random random = {7};
    uint64_t live_bytes = 0;
    for (uint64_t next = 0; next < OBJECTS; next++) {
        for (int tries = 0; next && tries < 3; tries++) {
            uint64_t reach = hs_min(next, hs_bit(hs_random_below(&random, 18)));
            uint64_t object = next - 1 - hs_random_below(&random, reach);
            if (plan[object].dies_at != NEVER)
                continue;
            bool is_strong = plan[object].softens_at == NEVER;
            live_bytes -= is_strong ? plan[object].bytes : 0;
            plan[object].softens_at = hs_min(plan[object].softens_at, next);
            if (is_strong && hs_random_below(&random, 8) == 0) {
                hs_builder_soften(&self->builder, object);
            } else {
                plan[object].dies_at = next;
                script_free(self, object);
            }
        }
        live_before[next] = live_bytes;
        plan[next].bytes = 16 + 8 * hs_random_below(&random, 40);
        plan[next].softens_at = plan[next].dies_at = NEVER;
        live_bytes += plan[next].bytes;
        script_allocate(self, plan[next].bytes);
    }
}

static const hs_world *watched;

static void *create_watched(const hs_config *config, hs_world *world, hs_error *error) {
    watched = world;
    return hs_ideal.create(config, world, error);
}

static bool allocate_watched(void *heap, const hs_request *request, uint64_t *offset_bytes) {
    uint64_t now = request->object;
    assert_int_equal(request->bytes, plan[now].bytes);
    assert_int_equal(hs_live_bytes(watched), live_before[now]);
    for (uint64_t back = 1; back <= now; back = 3 * back + now % 5) {
        assert_int_equal(hs_is_live(watched, now - back, HS_CLEAR_SOFT),
                         plan[now - back].softens_at > now);
        assert_int_equal(hs_is_live(watched, now - back, HS_KEEP_SOFT),
                         plan[now - back].dies_at > now);
    }
    births_checked++;
    return hs_ideal.allocate(heap, request, offset_bytes);
}

static void a_policy_sees_exactly_what_is_alive_at_each_birth(void **state) {
    (void)state;
    hs_policy policy = hs_ideal;
    policy.create = create_watched;
    policy.allocate = allocate_watched;
    policy.allocate_span = NULL;
    hs_result result =
        script_replay(&(script){.write = random_lives}, trial_of(&policy, HS_GIB, ""));
    assert_int_equal(births_checked, OBJECTS);
    uint64_t peak_bytes = 0;
    for (size_t i = 0; i < OBJECTS; i++)
        peak_bytes = hs_max(peak_bytes, live_before[i] + plan[i].bytes);
    assert_int_equal(result.peak_live_bytes, peak_bytes);
}

static uint64_t live_mib[32];

static void note_live(void *context, uint64_t allocation, uint64_t offset_bytes) {
    (void)context;
    live_mib[allocation] = offset_bytes / HS_MIB; // `ideal` places each object after the live ones.
}

// Eight old objects, of which `old_deaths` die while eight more are born, of which four stay.
static void turnover(script *self) {
    for (int i = 0; i < 8; i++)
        script_allocate(self, HS_MIB);
    hs_builder_mark(&self->builder, HS_EVENT_CHECKPOINT);
    for (int i = 0; i < 8; i++)
        script_allocate(self, HS_MIB);
    for (int i = 0; i < *(const int *)self->argument; i++) {
        script_free(self, i);
        hs_builder_flush(&self->builder); // Else they are one death, which cannot be spread.
    }
    for (int i = 9; i < 16; i += 2)
        script_free(self, i);
    hs_builder_mark(&self->builder, HS_EVENT_CHECKPOINT);
    script_allocate(self, HS_MIB);
}

static const char *live_in_interval(int old_deaths, hs_placement placement) {
    script stream = {
        .write = turnover, .argument = &old_deaths, .origin.deaths_at_checkpoints = true};
    hs_trial trial = trial_of(&hs_ideal, HS_GIB, "");
    trial.listener.placed = note_live;
    hs_stream read = {0};
    hs_result result;
    hs_error error;
    assert_true(hs_replay(script_source(&stream), &read, &trial, 1,
                          (hs_replay_options){placement, 1}, &result, &error));
    assert_int_equal(result.end.allocations, 16);
    assert_int_equal(result.end.live_bytes, (12 - old_deaths) * HS_MIB);
    assert_contains(read.warnings.items[0], "after the last checkpoint");
    hs_result_free(&result);
    hs_stream_free(&read);
    const char *text = "";
    for (int i = 8; i < 16; i++)
        text = text_of("%s %ju", text, live_mib[i]);
    return text + 1;
}

static void the_old_make_room_for_survivors_and_the_extremes_bound_that(void **state) {
    (void)state;
    assert_string_equal(live_in_interval(4, HS_PLACE_LIKELY), "7 8 7 8 7 8 7 8");
    assert_string_equal(live_in_interval(0, HS_PLACE_LIKELY), "8 9 9 10 10 11 11 12");
    assert_string_equal(live_in_interval(4, HS_PLACE_EARLIEST), "4 5 5 6 6 7 7 8");
    assert_string_equal(live_in_interval(4, HS_PLACE_LATEST), "8 9 10 11 12 13 14 15");
}

static void dying_cohort(script *self) {
    uint64_t cohort = hs_builder_cohort(&self->builder, script_shape(self, "A", 100), 50000000);
    hs_builder_deaths(&self->builder, HS_DEATH_COHORT, cohort, 20000000);
    hs_builder_cohort(&self->builder, script_shape(self, "B", 1000), 9000000);
}

static void a_cohort_fails_at_the_member_that_does_not_fit(void **state) {
    (void)state;
    hs_result result =
        script_replay(&(script){.write = dying_cohort}, trial_of(&hs_ideal, 6000000500, ""));
    assert_int_equal(result.failure.heap.allocations, 53000000);
    assert_int_equal(result.failure.heap.allocated_bytes, 8000000000);
    assert_int_equal(result.failure.types.items[0].objects, 30000000);
    assert_int_equal(result.failure.types.items[1].objects, 3000000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_policy_sees_exactly_what_is_alive_at_each_birth),
        cmocka_unit_test(the_old_make_room_for_survivors_and_the_extremes_bound_that),
        cmocka_unit_test(a_cohort_fails_at_the_member_that_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
