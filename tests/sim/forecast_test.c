// The leak detector on seeded levels whose truth is known by construction.
#include <math.h>

#include "sim/analysis/forecast.h"
#include "sim/base/arithmetic.h"
#include "sim/base/random.h"
#include "tests/support/support.h"

enum { SEEDS = 300, MOST_LEVELS = 400, RUN_SECONDS = 3600, CEILING_MIB = 1000 };

// Measurements of 100 MiB and up to 20 of noise, that grow by 300 an hour for the first
// `growing_share` of an hour.
static hs_forecast forecast_of(uint64_t seed, double growing_share) {
    hs_random random = {seed};
    hs_level levels[MOST_LEVELS];
    size_t count = 20 + hs_random_below(&random, MOST_LEVELS - 20);
    for (size_t i = 0; i < count; i++) {
        double share = (double)i / (double)(count - 1);
        levels[i] =
            (hs_level){.seconds = share * RUN_SECONDS,
                       .bytes = (uint64_t)((100 + 300 * fmin(share, growing_share)) * HS_MIB) +
                                hs_random_below(&random, 20 * HS_MIB)};
    }
    hs_forecast forecast = hs_forecast_trend(levels, count, false);
    hs_forecast_times(&forecast, CEILING_MIB * HS_MIB);
    return forecast;
}

static void noise_and_a_warm_up_are_no_leak(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        assert_int_not_equal(forecast_of(seed, 0).trend, HS_TREND_LEAK);
        assert_int_not_equal(forecast_of(seed, 0.5).trend, HS_TREND_LEAK);
    }
}

static void even_growth_is_a_leak_that_ends_inside_the_range(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        hs_forecast forecast = forecast_of(seed, 1);
        assert_int_equal(forecast.trend, HS_TREND_LEAK);
        assert_true(forecast.low_seconds < 3 * RUN_SECONDS &&
                    3 * RUN_SECONDS < forecast.high_seconds);
    }
}

static void growth_that_was_never_measured_is_unproven(void **state) {
    (void)state;
    hs_level levels[20];
    for (uint64_t i = 0; i < 20; i++)
        levels[i] =
            (hs_level){60 * (double)i, (100 + 10 * i) * HS_MIB, i * HS_GIB, HS_EVIDENCE_AGED};
    hs_forecast forecast = hs_forecast_trend(levels, 20, false);
    assert_int_equal(forecast.trend, HS_TREND_UNPROVEN);
    assert_true(forecast.is_aged);
    levels[19].evidence = HS_EVIDENCE_MEASURED;
    assert_int_equal(hs_forecast_trend(levels, 20, false).trend, HS_TREND_LEAK);
}

// At the last pace, 2 MiB a second, the remaining 800 MiB take 400 s.
static void the_range_from_few_levels_allows_for_their_last_pace(void **state) {
    (void)state;
    const hs_level levels[] = {{.seconds = 0, .bytes = 100 * HS_MIB},
                               {.seconds = 20, .bytes = 120 * HS_MIB},
                               {.seconds = 40, .bytes = 140 * HS_MIB},
                               {.seconds = 60, .bytes = 160 * HS_MIB},
                               {.seconds = 80, .bytes = 200 * HS_MIB}};
    hs_forecast forecast = hs_forecast_trend(levels, 5, false);
    hs_forecast_times(&forecast, CEILING_MIB * HS_MIB);
    assert_true(forecast.low_seconds < 80 + 400 && 80 + 800 < forecast.high_seconds);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_and_a_warm_up_are_no_leak),
        cmocka_unit_test(even_growth_is_a_leak_that_ends_inside_the_range),
        cmocka_unit_test(growth_that_was_never_measured_is_unproven),
        cmocka_unit_test(the_range_from_few_levels_allows_for_their_last_pace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
