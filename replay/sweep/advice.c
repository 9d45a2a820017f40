#include "replay/sweep/advice.h"

#include <math.h>

#include "replay/results/records.h"
#include "sim/base/arithmetic.h"

#define HEADROOM 1.25
// With less memory than this, a JVM sizes its heap by MinRAMPercentage instead.
#define SMALL_CONTAINER_BYTES (256 * HS_MIB)

const char *const ADVICE_RULE =
    "Safe is the smallest size tried that is above every failure. The knee is at least a quarter "
    "above every failure, and from it on the collector marks and copies at most 0.25 more bytes "
    "per allocated byte than at the largest size tried. A container gets the heap and an allowance "
    "for the rest of the JVM (--outside-heap: by default a quarter of the heap, and at least 256 "
    "MiB); its flags replace -Xms and -Xmx.";

static json_t *container_record(uint64_t heap_bytes, allowance outside_heap) {
    uint64_t outside_bytes = allowance_bytes(outside_heap, heap_bytes);
    uint64_t limit_bytes = hs_round_up(hs_max(heap_bytes + outside_bytes, 1), HS_MIB);
    double percent = ceil(1000 * (double)heap_bytes / (double)limit_bytes) / 10;
    hs_text flags = {0};
    hs_text_printf(&flags, "-XX:InitialRAMPercentage=%.1f -XX:MaxRAMPercentage=%.1f", percent,
                   percent);
    if (limit_bytes <= SMALL_CONTAINER_BYTES)
        hs_text_printf(&flags, " -XX:MinRAMPercentage=%.1f", percent);
    json_t *record = json_pack("{so so sf ss}", "memory_limit_bytes", json_bytes(limit_bytes),
                               "outside_heap_bytes", json_bytes(outside_bytes),
                               "max_ram_percentage", percent, "flags", flags.items);
    hs_array_free(&flags);
    return record;
}

static double effort_at(const json_t *results, size_t index) {
    return json_real_at(json_array_get(results, index), "gc.effort");
}

// Of the results from `first` to just before `end`, which are one policy's.
static json_t *advise(const json_t *results, size_t first, size_t end, allowance outside_heap) {
    size_t safe = end, knee = end;
    while (safe > first && !record_is_oom(json_array_get(results, safe - 1)))
        safe--;
    while (knee > safe &&
           hs_effort_is_at_ease(effort_at(results, knee - 1), effort_at(results, end - 1)))
        knee--;
    double failing_bytes =
        safe > first ? json_real_at(json_array_get(results, safe - 1), "heap_bytes") : 0;
    while (knee + 1 < end &&
           json_real_at(json_array_get(results, knee), "heap_bytes") < HEADROOM * failing_bytes)
        knee++;
    const json_t *any = json_array_get(results, first);
    const json_t *at_safe = safe < end ? json_array_get(results, safe) : NULL;
    const json_t *at_knee = knee < end ? json_array_get(results, knee) : NULL;
    uint64_t knee_bytes = json_count_at(at_knee, "heap_bytes");
    bool is_jvm =
        at_knee && strcmp(json_text_at(any, "runtime"), hs_runtime_names[HS_RUNTIME_HOTSPOT]) == 0;
    return json_pack("{ss ss so so sb sb sO? so}", "policy", json_text_at(any, "policy"), "label",
                     json_text_at(any, "label"), "safe_heap_bytes",
                     json_bytes(json_count_at(at_safe, "heap_bytes")), "knee_heap_bytes",
                     json_bytes(knee_bytes), "safe_is_smallest_tried", safe == first,
                     "knee_is_largest_tried", knee + 1 == end, "flags", json_find(at_knee, "flags"),
                     "container",
                     is_jvm ? container_record(knee_bytes, outside_heap) : json_null());
}

json_t *advice_of(const json_t *results, allowance outside_heap) {
    json_t *advice = json_array();
    for (size_t first = 0, end = 0; first < json_array_size(results); first = end) {
        const char *label = json_text_at(json_array_get(results, first), "label");
        while (end < json_array_size(results) &&
               strcmp(json_text_at(json_array_get(results, end), "label"), label) == 0)
            end++;
        json_array_append_new(advice, advise(results, first, end, outside_heap));
    }
    return advice;
}

static void tell_one(const json_t *record, hs_text *text) {
    hs_text_printf(text, "%s ", json_text_at(record, "label"));
    if (json_count_at(record, "safe_heap_bytes") == HS_UNKNOWN) {
        hs_text_printf(text, "fails at the largest size tried.");
        return;
    }
    hs_text_printf(
        text, "is safe from %s%s", size_at(record, "safe_heap_bytes").text,
        json_is_true(json_find(record, "safe_is_smallest_tried")) ? ", the smallest tried" : "");
    hs_text_printf(text,
                   json_is_true(json_find(record, "knee_is_largest_tried"))
                       ? "; its knee is at %s or beyond, so try larger sizes before you set one"
                       : "; past %s more memory buys little",
                   size_at(record, "knee_heap_bytes").text);
    hs_text_printf(text, ".");
}

void tell_advice(const json_t *advice, hs_notes *sentences) {
    for (size_t i = 0; i < json_array_size(advice); i++) {
        hs_text text = {0};
        tell_one(json_array_get(advice, i), &text);
        hs_notes_add(sentences, "%s", text.items);
        hs_array_free(&text);
    }
}

table advice_table(const json_t *advice) {
    static const char *const headings[] = {"at the knee", "set", NULL};
    table rows = table_start(headings);
    for (size_t i = 0; i < json_array_size(advice); i++) {
        const json_t *record = json_array_get(advice, i),
                     *container = json_find(record, "container");
        if (!*json_text_at(record, "flags"))
            continue;
        table_add(&rows, "%s", json_text_at(record, "label"));
        table_add(&rows, "%s", json_text_at(record, "flags"));
        if (!json_is_object(container))
            continue;
        table_add(&rows, "  in a container of %s",
                  hs_size_flag_label(json_count_at(container, "memory_limit_bytes")).text);
        table_add(&rows, "%s", json_text_at(container, "flags"));
    }
    return rows;
}
