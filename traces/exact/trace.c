#include "traces/exact/trace.h"

#include <inttypes.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/base/units.h"

enum { RECENT_SLOTS = 1 << 16 };

bool hs_trace_start(hs_trace *trace, const hs_reading *reading, hs_error *error) {
    *trace =
        (hs_trace){.input = reading->inputs[0], .stream = reading->stream, .last_thread = HS_NONE};
    trace->recent = hs_alloc(RECENT_SLOTS, sizeof *trace->recent);
    trace->stream->origin.basis = HS_BASIS_RECORDED;
    hs_notes_add(&trace->stream->assumptions,
                 "Objects have the sizes that the traced VM gave them, under every policy.");
    const char *path = reading->options->names;
    return !path || hs_trace_names_load(&trace->names, path, trace->stream, error);
}

static hs_text label_of(const hs_trace *trace, const char *kind, uint64_t id) {
    hs_text label = {0};
    hs_text_printf(&label, trace->is_hexadecimal ? "%s 0x%" PRIx64 : "%s %" PRIu64, kind, id);
    return label;
}

static uint32_t remember(hs_idmap *map, uint64_t id, uint32_t index, hs_text *label) {
    hs_array_free(label);
    if (index != HS_NONE)
        hs_idmap_put(map, id, index);
    return index;
}

uint32_t hs_trace_type(hs_trace *trace, uint64_t class_id, bool is_array, hs_error *error) {
    uint64_t known = hs_idmap_get(&trace->types[is_array], class_id);
    if (known != HS_ABSENT)
        return (uint32_t)known;
    const char *name = hs_trace_class_name(&trace->names, class_id);
    trace->has_used_names |= name != NULL;
    hs_text label = name ? (hs_text){0} : label_of(trace, "class", class_id);
    hs_text_printf(&label, "%s", name ? name : "");
    if (is_array && !hs_type_named(label.items).is_array)
        hs_text_printf(&label, "[]");
    uint32_t type = hs_catalog_opaque_type(&trace->stream->catalog, label.items, error);
    return remember(&trace->types[is_array], class_id, type, &label);
}

uint32_t hs_trace_type_named(hs_trace *trace, const char *jvm_name, hs_error *error) {
    char *name = hs_type_source_name(jvm_name);
    uint32_t type = hs_catalog_opaque_type(&trace->stream->catalog, name, error);
    free(name);
    return type;
}

uint32_t hs_trace_site(hs_trace *trace, uint64_t site_id, hs_error *error) {
    uint64_t known = hs_idmap_get(&trace->sites, site_id);
    if (known != HS_ABSENT)
        return (uint32_t)known;
    const char *method = hs_trace_site_method(&trace->names, site_id);
    hs_text label = label_of(trace, "site", site_id);
    trace->has_used_names |= method != NULL;
    if (method)
        hs_text_printf(&label, " in %s", method);
    uint32_t site = hs_catalog_site(&trace->stream->catalog, label.items, error);
    return remember(&trace->sites, site_id, site, &label);
}

uint32_t hs_trace_thread(hs_trace *trace, uint64_t thread_id, hs_error *error) {
    if (trace->last_thread != HS_NONE && trace->last_thread_id == thread_id)
        return trace->last_thread;
    uint64_t thread = hs_idmap_get(&trace->threads, thread_id);
    if (thread == HS_ABSENT) {
        hs_text label = label_of(trace, "thread", thread_id);
        uint32_t added = hs_catalog_add_thread(&trace->stream->catalog, label.items, error);
        thread = remember(&trace->threads, thread_id, added, &label);
    }
    trace->last_thread_id = thread_id;
    return trace->last_thread = (uint32_t)thread;
}

static hs_idmap_slot *recent_slot(const hs_trace *trace, uint64_t id) {
    return &trace->recent[id % RECENT_SLOTS];
}

static uint64_t oldest_with_id(const hs_trace *trace, uint64_t id) {
    const hs_idmap_slot *slot = recent_slot(trace, id);
    if (id > trace->highest_id)
        return HS_ABSENT;
    return slot->key == id && slot->value_plus_one ? slot->value_plus_one - 1
                                                   : hs_idmap_get(&trace->oldest_by_id, id);
}

void hs_trace_note_birth(hs_trace *trace, uint64_t id, uint64_t object) {
    trace->births++;
    uint64_t oldest = oldest_with_id(trace, id);
    if (oldest != HS_ABSENT) {
        trace->duplicate_ids++;
        uint64_t newest = hs_idmap_put(&trace->newest_by_id, id, object);
        hs_idmap_put(&trace->next_with_same_id, newest == HS_ABSENT ? oldest : newest, object);
        return;
    }
    hs_idmap_slot *slot = recent_slot(trace, id);
    if (slot->value_plus_one)
        hs_idmap_put(&trace->oldest_by_id, slot->key, slot->value_plus_one - 1);
    *slot = (hs_idmap_slot){id, object + 1};
    trace->highest_id = hs_max(trace->highest_id, id);
}

uint64_t hs_trace_note_death(hs_trace *trace, uint64_t id) {
    hs_idmap_slot *slot = recent_slot(trace, id);
    uint64_t object = slot->value_plus_one - 1;
    if (slot->key == id && slot->value_plus_one)
        slot->value_plus_one = 0;
    else
        object = hs_idmap_remove(&trace->oldest_by_id, id);
    trace->unknown_deaths += object == HS_ABSENT;
    trace->deaths += object != HS_ABSENT;
    if (trace->newest_by_id.count) {
        uint64_t next = hs_idmap_remove(&trace->next_with_same_id, object);
        if (next == HS_ABSENT)
            hs_idmap_remove(&trace->newest_by_id, id);
        else
            hs_idmap_put(&trace->oldest_by_id, id, next);
    }
    return object;
}

void hs_trace_report_names(const hs_trace *trace) {
    if (trace->names.text.names.count && !trace->has_used_names)
        hs_notes_add(&trace->stream->warnings, "%s: --names names none of its classes or sites",
                     hs_input_name(trace->input));
}

void hs_trace_report(const hs_trace *trace) {
    hs_notes *warnings = &trace->stream->warnings;
    const char *name = hs_input_name(trace->input);
    if (!trace->births)
        hs_notes_add(warnings, "%s: the trace holds no allocations", name);
    else if (!trace->deaths)
        hs_notes_add(warnings,
                     "%s: the trace has no deaths, and no root set to compute them from, so "
                     "nothing dies: heap sizes are upper bounds",
                     name);
    hs_trace_report_names(trace);
    if (trace->unknown_deaths)
        hs_notes_add(warnings,
                     "%s: deaths of objects that the trace never allocated, or that were dead "
                     "already, were left out: %s",
                     name, hs_count_label(trace->unknown_deaths).text);
    if (trace->duplicate_ids)
        hs_notes_add(warnings,
                     "%s: allocations with the id of an object not yet dead were taken as new "
                     "objects, and a death as that of the oldest: %s",
                     name, hs_count_label(trace->duplicate_ids).text);
}

void hs_trace_free(hs_trace *trace) {
    hs_idmap *maps[] = {&trace->types[0],         &trace->types[1],     &trace->sites,
                        &trace->threads,          &trace->oldest_by_id, &trace->newest_by_id,
                        &trace->next_with_same_id};
    for (size_t i = 0; i < HS_LENGTH(maps); i++)
        hs_idmap_free(maps[i]);
    free(trace->recent);
    hs_trace_names_free(&trace->names);
}
