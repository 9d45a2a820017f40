// The holders of several dumps: which grow, and when the heap is full.
#include <inttypes.h>
#include <math.h>

#include "replay/cli/console.h"
#include "replay/dumps/views.h"
#include "replay/holders/views.h"
#include "sim/base/arithmetic.h"

static hs_label hourly(double bytes_per_second) {
    return bytes_per_second > 0 ? hs_size_label((uint64_t)fmin(3600 * bytes_per_second, 0x1p63))
                                : (hs_label){"-"};
}

static void say_fastest(const holders_findings *findings) {
    static const char *const VERDICTS[HS_TREND_COUNT] = {
        [HS_TREND_UNKNOWN] = "The dumps do not show how fast.",
        [HS_TREND_STEADY] = "The growth is not steady.",
        [HS_TREND_UNPROVEN] =
            "It may be a leak, or start-up; more dumps over a longer time would tell.",
        [HS_TREND_LEAK] = "It looks like a leak.",
    };
    const hs_holder_growth *own = &findings->growths.items[0];
    bool is_heap_steady = hs_series_trend(&findings->dump->dumps.series).trend == HS_TREND_STEADY;
    hs_text pace = {0};
    if (own->forecast.bytes_per_second > 0)
        hs_text_printf(&pace, ", by %s an hour", hourly(own->forecast.bytes_per_second).text);
    say_wrapped("", "Over the %zu dumps, %s grew most: from %s to %s%s. %s",
                findings->dump->dumps.series.dumps.count, own->name,
                hs_size_label(own->first_bytes).text, hs_size_label(own->last_bytes).text,
                hs_text_string(&pace),
                is_heap_steady ? "The heap as a whole shows no steady growth."
                               : VERDICTS[own->forecast.trend]);
    hs_array_free(&pace);
}

static void say_time_left(const holders_findings *findings, size_t index) {
    const hs_model *model = &findings->replays.models[index];
    const hs_result *result = &findings->replays.results[index];
    const hs_forecast *forecast = &result->forecast;
    hs_label heap = hs_size_label(model->trial.config.heap_bytes);
    double now = result->end.seconds;
    if (hs_result_has_failed(result))
        say_wrapped("", "Under %s these dumps do not all fit in %s.", model->label, heap.text);
    else if (isnan(forecast->oom_seconds))
        say_wrapped("", "The heap as a whole does not grow, so it is not forecast to fill %s.",
                    heap.text);
    else
        say_wrapped("",
                    "If the growth goes on, %s fills %s about %s after the last dump (%s to %s).",
                    model->label, heap.text, hs_duration_label(forecast->oom_seconds - now).text,
                    hs_duration_label(forecast->low_seconds - now).text,
                    hs_duration_label(forecast->high_seconds - now).text);
}

void holders_print_growth(const holders_findings *findings) {
    static const char *const HEADINGS[] = {">first", ">last",  ">an hour", ">rose in",
                                           "trend",  "holder", NULL};
    const hs_series *series = &findings->dump->dumps.series;
    if (!findings->dump->dumps.history.dumps.count)
        return;
    if (!findings->growths.count) {
        say("No holder has grown from the first dump to the last.");
        return;
    }
    say_fastest(findings);
    for (size_t i = 0; i < findings->replays.count; i++)
        say_time_left(findings, i);
    if (!findings->replays.count)
        say("Give the heap's limit with --heap to learn when it will be full.");
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i < findings->growths.count; i++) {
        const hs_holder_growth *own = &findings->growths.items[i];
        table_add(&rows, "%s", hs_size_label(own->first_bytes).text);
        table_add(&rows, "%s", hs_size_label(own->last_bytes).text);
        table_add(&rows, "%s", hourly(own->forecast.bytes_per_second).text);
        table_add(&rows, "%" PRIu64 " of %zu", own->rises, series->dumps.count - 1);
        table_add(&rows, "%s", hs_trend_names[own->forecast.trend]);
        table_add(&rows, "%s", own->name);
    }
    say_table(rows);
    say_blank_line();
}

json_t *holders_json_series(const holders_findings *findings) {
    const hs_series *series = &findings->dump->dumps.series;
    if (!series->dumps.count)
        return json_null();
    json_t *growth = json_array(), *results = json_array();
    for (size_t i = 0; i < findings->growths.count; i++) {
        const hs_holder_growth *own = &findings->growths.items[i];
        json_array_append_new(growth, json_pack("{so so so so so ss}", "name", json_text(own->name),
                                                "first_bytes", json_bytes(own->first_bytes),
                                                "last_bytes", json_bytes(own->last_bytes), "rises",
                                                json_bytes(own->rises), "growth_bytes_per_second",
                                                json_number(own->forecast.bytes_per_second),
                                                "trend", hs_trend_names[own->forecast.trend]));
    }
    for (size_t i = 0; i < findings->replays.count; i++) {
        const hs_trial *trial = &findings->replays.models[i].trial;
        json_array_append_new(results,
                              json_pack("{ss so so}", "policy", trial->policy->name, "heap_bytes",
                                        json_bytes(trial->config.heap_bytes), "forecast",
                                        json_forecast(&findings->replays.results[i].forecast)));
    }
    return json_pack("{so so so}", "dumps", dump_json_series_dumps(series), "growth", growth,
                     "results", results);
}
