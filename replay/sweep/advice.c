#include "replay/sweep/advice.h"

#include "replay/cli/console.h"

static json_t *advice_record(const sweep *whole, hs_knee at, outside_heap outside) {
    const hs_run_summary *runs = whole->runs.items;
    const json_t *results = json_find(whole->document, "results");
    bool survives = at.safe < at.end;
    bool is_advised = survives && !runs[at.knee].empties_soft_cache;
    hs_container box = container_for(survives ? runs[at.knee].heap_bytes : 0, outside);
    return json_pack(
        "{ss so so so sb sb sO? so}", "policy",
        json_text_at(json_array_get(results, at.first), "policy"), "label",
        json_text(runs[at.first].label), "safe_heap_bytes",
        json_bytes(survives ? runs[at.safe].heap_bytes : HS_UNKNOWN), "knee_heap_bytes",
        json_bytes(survives ? runs[at.knee].heap_bytes : HS_UNKNOWN), "safe_is_smallest_tried",
        at.safe == at.first, "knee_is_largest_tried", at.knee + 1 == at.end, "flags",
        is_advised ? json_find(json_array_get(results, at.knee), "flags") : NULL, "container",
        is_advised && runs[at.knee].runtime == HS_RUNTIME_HOTSPOT ? container_record(&box, outside)
                                                                  : json_null());
}

json_t *advice_records(const sweep *whole, outside_heap outside) {
    json_t *advice = json_array();
    for (hs_knee at = {0}; at.end < whole->runs.count;) {
        at = hs_knee_from(&whole->runs, at.end);
        json_array_append_new(advice, advice_record(whole, at, outside));
    }
    return advice;
}

static void say_sizes(const hs_run_summary *runs, hs_knee at) {
    if (at.safe == at.end) {
        say_wrapped("", "%s fails at the largest size tried.", runs[at.first].label);
        return;
    }
    say_wrapped("",
                at.knee + 1 == at.end
                    ? "%s survives from %s%s; more memory still helps at %s, so try larger sizes."
                    : "%s survives from %s%s; above %s more memory saves little GC work.",
                runs[at.first].label, hs_size_label(runs[at.safe].heap_bytes).text,
                at.safe == at.first ? ", the smallest tried" : "",
                hs_size_label(runs[at.knee].heap_bytes).text);
}

void say_advice(const sweep *whole, outside_heap outside) {
    const hs_run_summary *runs = whole->runs.items;
    const json_t *results = json_find(whole->document, "results");
    bool has_container = false;
    for (hs_knee at = {0}; at.end < whole->runs.count;) {
        at = hs_knee_from(&whole->runs, at.end);
        say_sizes(runs, at);
        const char *flags = at.safe < at.end && !runs[at.knee].empties_soft_cache
                                ? json_text_at(json_array_get(results, at.knee), "flags")
                                : "";
        if (!*flags)
            continue;
        say("  %s", flags);
        bool is_known = outside.is_given || outside.measured_bytes;
        if (runs[at.knee].runtime != HS_RUNTIME_HOTSPOT ||
            ((has_container || !is_known) && !console_is_verbose()))
            continue;
        hs_container box = container_for(runs[at.knee].heap_bytes, outside);
        say_wrapped("  ", "In a container of %s, replace -Xms and -Xmx with %s",
                    hs_size_flag_label(box.limit_bytes).text, box.flags);
        has_container = true;
    }
    if (has_container)
        say_wrapped("", "A container's non-heap memory is %s.", allowance_origin(outside));
}

hs_run_summaries key_runs(const hs_run_summaries *runs) {
    hs_run_summaries key = {0};
    for (hs_knee at = {0}; at.end < runs->count;) {
        at = hs_knee_from(runs, at.end);
        for (size_t i = at.first; i < at.end; i++)
            if (i + 1 == at.safe || i == at.safe || i == at.knee)
                hs_array_push(&key, runs->items[i]);
    }
    return key;
}
