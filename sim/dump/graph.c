// Building a heap graph and sealing it.
#include "sim/dump/graph.h"

#include <string.h>

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"
#include "sim/dump/references.h"

#define MAX_NODES (UINT64_C(1) << 31)
enum { FIRST_NODE_CAPACITY = 4096, SHORT_RUN = 12 };

static const char *interned(hs_graph *graph, const char *name) {
    uint32_t index = hs_names_intern(&graph->names, name);
    return graph->names.names.items[index];
}

uint32_t hs_graph_add_type(hs_graph *graph, const char *name, hs_error *error) {
    if (graph->types.count == HS_MAX_CATALOG_ENTRIES) {
        hs_fail(error, "more than %d classes, which is the limit", HS_MAX_CATALOG_ENTRIES);
        return HS_NONE;
    }
    hs_array_push(&graph->types, (hs_graph_type){.shape = hs_type_named(interned(graph, name))});
    return (uint32_t)graph->types.count - 1;
}

void hs_graph_name_type(hs_graph *graph, uint32_t type, const char *name) {
    graph->types.items[type].shape = hs_type_named(interned(graph, name));
}

uint32_t hs_graph_find_type(const hs_graph *graph, const char *name) {
    for (uint32_t type = 0; type < graph->types.count; type++)
        if (strcmp(graph->types.items[type].shape.name, name) == 0)
            return type;
    return HS_NONE;
}

bool hs_graph_type_extends(const hs_graph *graph, uint32_t type, const char *name) {
    for (unsigned depth = 0; type != HS_NONE && depth <= HS_MAX_CLASS_DEPTH; depth++) {
        const hs_type *shape = &graph->types.items[type].shape;
        if (strcmp(shape->name, name) == 0)
            return true;
        type = shape->superclass;
    }
    return false;
}

bool hs_graph_grow(hs_graph *graph, hs_error *error) {
    if (graph->nodes.count >= MAX_NODES)
        return hs_fail(error, "more than 2^31 objects, which is the limit");
    size_t wanted = hs_max(FIRST_NODE_CAPACITY, 2 * graph->nodes.count);
    hs_array_reserve(&graph->nodes, wanted);
    return true;
}

static bool enter_type(hs_graph *graph, uint32_t index, unsigned depth, hs_error *error) {
    hs_graph_type *type = &graph->types.items[index];
    if (type->entry != HS_NONE)
        return true;
    if (depth > HS_MAX_CLASS_DEPTH)
        return hs_fail(error, "class %s is its own superclass, or has more than %d",
                       type->shape.name, HS_MAX_CLASS_DEPTH);
    hs_type entry = type->shape;
    if (entry.superclass != HS_NONE) {
        if (!enter_type(graph, entry.superclass, depth + 1, error))
            return false;
        entry.superclass = graph->types.items[entry.superclass].entry;
    }
    type->entry = hs_catalog_add_type(&graph->catalog, &entry, error);
    return type->entry != HS_NONE;
}

static void insertion_sort(hs_node *nodes, size_t count) {
    for (size_t i = 1; i < count; i++) {
        hs_node node = nodes[i];
        size_t at = i;
        for (; at > 0 && nodes[at - 1].address > node.address; at--)
            nodes[at] = nodes[at - 1];
        nodes[at] = node;
    }
}

static void merge_upwards(hs_node *nodes, size_t lower_count, size_t count, hs_node *spare) {
    memcpy(spare, nodes, lower_count * sizeof *nodes);
    for (size_t to = 0, lower = 0, upper = lower_count; lower < lower_count; to++) {
        bool takes_upper = upper < count && nodes[upper].address < spare[lower].address;
        nodes[to] = takes_upper ? nodes[upper++] : spare[lower++];
    }
}

static void merge_downwards(hs_node *nodes, size_t lower_count, size_t count, hs_node *spare) {
    size_t upper_count = count - lower_count;
    memcpy(spare, nodes + lower_count, upper_count * sizeof *nodes);
    while (upper_count) {
        bool takes_lower =
            lower_count && nodes[lower_count - 1].address > spare[upper_count - 1].address;
        nodes[--count] = takes_lower ? nodes[--lower_count] : spare[--upper_count];
    }
}

// Only the shorter part is copied aside, which bounds the spare memory at half the nodes.
static void merge(hs_node *nodes, size_t lower_count, size_t count, hs_node *spare) {
    if (lower_count < count - lower_count)
        merge_upwards(nodes, lower_count, count, spare);
    else
        merge_downwards(nodes, lower_count, count, spare);
}

// The places at which a node's address is below that of the one before.
typedef HS_ARRAY(uint32_t) run_starts;

// Dumps come as a few long ascending runs, which qsort would neither notice nor sort in place.
// `starts` has an entry past the last run.
static void merge_runs(hs_node *nodes, const uint32_t *starts, size_t run_count, hs_node *spare) {
    size_t first = starts[0], count = starts[run_count] - first;
    if (run_count == 1)
        return;
    if (count <= SHORT_RUN) {
        insertion_sort(nodes + first, count);
        return;
    }
    size_t split = 1;
    while (split + 1 < run_count && starts[split + 1] - first <= count / 2)
        split++;
    merge_runs(nodes, starts, split, spare);
    merge_runs(nodes, starts + split, run_count - split, spare);
    merge(nodes + first, starts[split] - first, count, spare);
}

static void sort_nodes(hs_graph *graph) {
    hs_node *nodes = graph->nodes.items;
    run_starts starts = {0};
    hs_array_push(&starts, 0);
    uint64_t latest = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (i && nodes[i].address < nodes[i - 1].address)
            hs_array_push(&starts, i);
        if (!nodes[i].is_class) {
            graph->descents += nodes[i].address < latest;
            latest = nodes[i].address;
        }
    }
    hs_array_push(&starts, (uint32_t)graph->nodes.count);
    hs_node *spare = hs_resize(NULL, graph->nodes.count / 2, sizeof *spare);
    merge_runs(nodes, starts.items, starts.count - 1, spare);
    free(spare);
    hs_array_free(&starts);
}

bool hs_graph_seal(hs_graph *graph, hs_error *error) {
    if (graph->reference_codes.count > HS_MAX_REFERENCE_BYTES)
        return hs_fail(error, "the references take more than 16 GiB, which is the limit");
    for (size_t i = 0; i < graph->types.count; i++)
        graph->types.items[i].entry = HS_NONE;
    for (uint32_t i = 0; i < graph->types.count; i++)
        if (!enter_type(graph, i, 0, error))
            return false;
    for (size_t i = 0; i < graph->nodes.count && !graph->first_written; i++)
        if (!graph->nodes.items[i].is_class)
            graph->first_written = graph->nodes.items[i].address;
    sort_nodes(graph);
    return true;
}

void hs_graph_free(hs_graph *graph) {
    for (size_t i = 0; i < graph->types.count; i++) {
        hs_array_free(&graph->types.items[i].slots);
        hs_array_free(&graph->types.items[i].class_slots);
    }
    hs_array_free(&graph->nodes);
    hs_array_free(&graph->types);
    hs_array_free(&graph->roots);
    hs_array_free(&graph->reference_codes);
    hs_array_free(&graph->spaces);
    hs_names_free(&graph->names);
    hs_notes_free(&graph->warnings);
    hs_notes_free(&graph->assumptions);
    hs_idmap_free(&graph->readings);
    hs_catalog_free(&graph->catalog);
    free(graph->holders);
    *graph = (hs_graph){0};
}
