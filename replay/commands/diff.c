// heapsim diff: what a change did to the minimum heap, and which types did it.
#include <math.h>

#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "replay/results/defaults.h"
#include "replay/results/present.h"
#include "replay/results/study.h"
#include "replay/results/tables.h"
#include "sim/analysis/statistics.h"
#include "sim/base/arithmetic.h"

enum { BEFORE, AFTER, SIDE_COUNT };

static const option_spec OPTIONS[] = {
    {"fail-on-growth", "SIZE|N%", "exit with status 3 if a minimum heap grows by more than this",
     0},
    {"top", "N", "how many types to list" TOP_DEFAULT_HELP, 0},
    {0},
};

typedef struct {
    const char *name;
    uint64_t live_bytes[SIDE_COUNT], allocated_bytes[SIDE_COUNT];
} type_change;

typedef struct {
    hs_names names;
    HS_ARRAY(type_change) changes; // In step with the names, until they are sorted.
} type_changes;

static void count_types(study *subject, size_t side, type_changes *types) {
    hs_stream stream = {0};
    hs_statistics statistics = {0};
    hs_error error;
    if (!hs_statistics_read(study_source(subject), &stream, &statistics, &error))
        exit_failure(&error);
    for (size_t i = 0; i < statistics.types.count; i++) {
        const hs_allocator_total *total = &statistics.types.items[i];
        size_t index = hs_names_intern(&types->names, total->name);
        hs_array_extend(&types->changes, index + 1);
        type_change *change = &types->changes.items[index];
        change->name = types->names.names.items[index];
        change->live_bytes[side] = total->at_peak.bytes;
        change->allocated_bytes[side] = total->allocated.bytes;
    }
    hs_statistics_free(&statistics);
    hs_stream_free(&stream);
}

static answer study_side(const arguments *given, size_t side, model_choice *models,
                         type_changes *types) {
    arguments one = arguments_with_operands(given, side, 1);
    study subject;
    study_open(&subject, &one, true);
    if (side == BEFORE)
        *models = study_models(&subject, DEFAULTS_FOR_TEXT, 0);
    answer done = study_minheap(&subject, models);
    count_types(&subject, side, types);
    study_close(&subject);
    return done;
}

static uint64_t distance(const uint64_t bytes[SIDE_COUNT]) {
    return hs_minus(bytes[AFTER], bytes[BEFORE]) + hs_minus(bytes[BEFORE], bytes[AFTER]);
}

static int most_changed_first(const void *a, const void *b) {
    const type_change *left = a, *right = b;
    int order = hs_order(distance(right->live_bytes), distance(left->live_bytes));
    order =
        order ? order : hs_order(distance(right->allocated_bytes), distance(left->allocated_bytes));
    return order ? order : strcmp(left->name, right->name);
}

static json_t *change_record(uint64_t before, uint64_t after) {
    bool is_known = before != HS_UNKNOWN && after != HS_UNKNOWN;
    return json_pack("{so so so}", "before", json_bytes(before), "after", json_bytes(after),
                     "change",
                     is_known ? json_integer((json_int_t)after - (json_int_t)before) : json_null());
}

static json_t *type_records(type_changes *types, size_t top_count) {
    hs_array_sort(&types->changes, most_changed_first);
    json_t *records = json_array();
    for (size_t i = 0; i < hs_min(types->changes.count, top_count); i++) {
        const type_change *type = &types->changes.items[i];
        if (distance(type->live_bytes) || distance(type->allocated_bytes))
            json_array_append_new(
                records, json_pack("{so so so}", "name", json_text(type->name), "peak_live_bytes",
                                   change_record(type->live_bytes[BEFORE], type->live_bytes[AFTER]),
                                   "allocated_bytes",
                                   change_record(type->allocated_bytes[BEFORE],
                                                 type->allocated_bytes[AFTER])));
    }
    return records;
}

static json_t *policy_record(const json_t *before, const json_t *after) {
    static const char *const keys[] = {"min_heap_bytes", "low_bytes", "high_bytes",
                                       "comfortable_heap_bytes", "peak_live_bytes"};
    json_t *record = json_pack("{sO sO sO}", "policy", json_find(after, "policy"), "label",
                               json_find(after, "label"), "checked", json_find(after, "checked"));
    for (size_t i = 0; i < HS_LENGTH(keys); i++)
        json_object_set_new(
            record, keys[i],
            change_record(json_count_at(before, keys[i]), json_count_at(after, keys[i])));
    return record;
}

static void add_difference(table *rows, double bytes) {
    if (fabs(bytes) > 0)
        table_add(rows, "%c%s", bytes > 0 ? '+' : '-', hs_size_label((uint64_t)fabs(bytes)).text);
    else
        table_add(rows, "-");
}

static void add_change(table *rows, const json_t *record, const char *key) {
    const json_t *sizes = json_find(record, key);
    table_add(rows, "%s", size_at(sizes, "before").text);
    table_add(rows, "%s", size_at(sizes, "after").text);
    add_difference(rows, json_real_at(sizes, "change"));
}

static const char *significance(const hs_minimum *before, const hs_minimum *after) {
    if (after->min_heap_bytes == before->min_heap_bytes)
        return "the same";
    if (after->low_bytes > before->high_bytes)
        return "larger";
    return after->high_bytes < before->low_bytes ? "smaller" : "within the margin of error";
}

static void say_verdict(const json_t *document, const hs_minimum *before, const hs_minimum *after) {
    const json_t *first = json_array_get(json_find(document, "results"), 0);
    const json_t *type = json_array_get(json_find(document, "types"), 0);
    hs_text text = {0};
    hs_text_printf(
        &text, "After the change, the minimum heap under %s is %s: %s, against %s before.",
        json_text_at(first, "label"), significance(before, after),
        size_at(first, "min_heap_bytes.after").text, size_at(first, "min_heap_bytes.before").text);
    if (fabs(json_real_at(type, "peak_live_bytes.change")) > 0)
        hs_text_printf(&text, " Look first at %s, whose live objects changed most.",
                       json_text_at(type, "name"));
    say_text("", &text);
}

static void print_text(const json_t *document, const hs_minimum *before, const hs_minimum *after) {
    static const char *const policy_headings[] = {
        "policy", ">minimum before", ">after", ">change", "", NULL};
    static const char *const type_headings[] = {">live before", ">after", ">change",
                                                ">allocated",   "type",   NULL};
    say_verdict(document, before, after);
    const json_t *results = json_find(document, "results"), *types = json_find(document, "types");
    table rows = table_start(policy_headings);
    for (size_t i = 0; i < json_array_size(results); i++) {
        table_add(&rows, "%s", json_text_at(json_array_get(results, i), "label"));
        add_change(&rows, json_array_get(results, i), "min_heap_bytes");
        table_add(&rows, "%s", significance(&before[i], &after[i]));
    }
    say_table(rows);
    rows = table_start(type_headings);
    for (size_t i = 0; i < json_array_size(types); i++) {
        add_change(&rows, json_array_get(types, i), "peak_live_bytes");
        add_difference(&rows, json_real_at(json_array_get(types, i), "allocated_bytes.change"));
        table_add(&rows, "%s", json_text_at(json_array_get(types, i), "name"));
    }
    say_table(rows);
}

static void print_csv(const json_t *results) {
    print_records_csv(
        results, "policy label min_heap_bytes.before min_heap_bytes.after min_heap_bytes.change "
                 "peak_live_bytes.before peak_live_bytes.after peak_live_bytes.change");
}

static bool has_outgrown(const hs_answer *before, const hs_answer *after, allowance allowed) {
    for (size_t i = 0; i < before->count; i++) {
        uint64_t bytes = before->minima[i].min_heap_bytes;
        if (hs_minus(after->minima[i].min_heap_bytes, bytes) > allowance_bytes(allowed, bytes))
            return true;
    }
    return false;
}

static int run(const arguments *given) {
    output_style_of(given);
    allowance allowed = option_allowance(given, "fail-on-growth", (allowance){.bytes = HS_UNKNOWN});
    size_t top_count = top_count_of(given);
    model_choice models = {0};
    type_changes types = {0};
    answer old = study_side(given, BEFORE, &models, &types);
    answer new = study_side(given, AFTER, &models, &types);
    json_t *before = old.document, *document = new.document, *results = json_array();
    for (size_t i = 0; i < models.list.count; i++)
        json_array_append_new(results,
                              policy_record(json_array_get(json_find(before, "results"), i),
                                            json_array_get(json_find(document, "results"), i)));
    json_add_notes(document, before, "warnings");
    json_add_notes(document, before, "assumptions");
    json_object_update_new(document,
                           json_pack("{sO so so}", "baseline", json_find(before, "input"),
                                     "results", results, "types", type_records(&types, top_count)));
    if (present(given, document, print_csv)) {
        print_text(document, old.found.minima, new.found.minima);
        say_caveats(document);
    }
    int status = has_outgrown(&old.found, &new.found, allowed) ? EXIT_OOM_PREDICTED : EXIT_SUCCESS;
    answer_free(&old);
    answer_free(&new);
    hs_names_free(&types.names);
    hs_array_free(&types.changes);
    models_free(&models);
    return status;
}

const command diff_command = {
    .name = "diff",
    .summary = "Compare two inputs, before and after a change, by minimum heap and by type",
    .synopsis = "BEFORE AFTER [--policy P,P...]",
    .description = OWN_POLICIES_HELP,
    .example = "heapsim diff before.hst after.hst --policy hotspot-g1 --fail-on-growth 10%",
    .min_operands = SIDE_COUNT,
    .max_operands = SIDE_COUNT,
    .options = {model_options, OPTIONS, style_options, study_options, input_options},
    .run = run,
};
