#include "traces/exact/merlin.h"

#include "sim/base/arithmetic.h"
#include "sim/base/memory.h"

// An object with more edges than this has them indexed.
enum { MAX_SEARCHED_EDGES = 8 };

typedef struct {
    uint32_t field;
    hs_node target;
} edge;

typedef struct {
    uint64_t id, object, stamp;
    HS_ARRAY(edge) edges;
    uint64_t root_count;
    hs_node next_in_bucket;
    bool is_marked;
} vertex;

typedef struct {
    uint32_t shape, thread;
} birth;

typedef HS_ARRAY(hs_node) node_list;

struct hs_merlin {
    hs_builder *builder;
    uint64_t grace_births;
    uint64_t now, told;      // Births so far, and those passed on.
    HS_ARRAY(birth) waiting; // The difference.
    uint64_t next_marking;
    HS_ARRAY(vertex) vertices;
    node_list known, spare, doomed, stack; // `known` and `doomed` are in order of birth.
    node_list buckets;                     // Doomed nodes by stamp, from `told` on.
    hs_idmap nodes_by_id, edge_places, roots, statics;
};

hs_merlin *hs_merlin_create(hs_builder *builder, uint64_t grace_births) {
    hs_merlin *graph = hs_alloc(1, sizeof *graph);
    graph->builder = builder;
    graph->grace_births = grace_births;
    graph->next_marking = 2 * grace_births;
    return graph;
}

void hs_merlin_destroy(hs_merlin *graph) {
    for (size_t i = 0; i < graph->vertices.count; i++)
        hs_array_free(&graph->vertices.items[i].edges);
    node_list *lists[] = {&graph->known, &graph->spare, &graph->doomed, &graph->stack,
                          &graph->buckets};
    for (size_t i = 0; i < HS_LENGTH(lists); i++)
        hs_array_free(lists[i]);
    hs_array_free(&graph->vertices);
    hs_array_free(&graph->waiting);
    hs_idmap_free(&graph->nodes_by_id);
    hs_idmap_free(&graph->edge_places);
    hs_idmap_free(&graph->roots);
    hs_idmap_free(&graph->statics);
    free(graph);
}

static vertex *vertex_of(const hs_merlin *graph, hs_node node) {
    return &graph->vertices.items[node];
}

static uint64_t key_of(hs_node node, uint32_t part) {
    return (uint64_t)node << 32 | part;
}

hs_node hs_merlin_birth(hs_merlin *graph, uint64_t id, uint32_t shape, uint32_t thread) {
    hs_node node = graph->spare.count ? graph->spare.items[--graph->spare.count]
                                      : (hs_node)graph->vertices.count;
    hs_array_extend(&graph->vertices, (size_t)node + 1);
    vertex *born = vertex_of(graph, node);
    born->id = id;
    born->object = graph->now;
    born->stamp = ++graph->now;
    hs_array_push(&graph->known, node);
    hs_array_push(&graph->waiting, (birth){shape, thread});
    hs_idmap_put(&graph->nodes_by_id, id, node);
    return node;
}

hs_node hs_merlin_find(const hs_merlin *graph, uint64_t id) {
    return (hs_node)hs_idmap_get(&graph->nodes_by_id, id);
}

static edge *find_edge(const hs_merlin *graph, hs_node holder, uint32_t field) {
    vertex *from = vertex_of(graph, holder);
    if (from->edges.count > MAX_SEARCHED_EDGES) {
        uint64_t place = hs_idmap_get(&graph->edge_places, key_of(holder, field));
        return place == HS_ABSENT ? NULL : &from->edges.items[place];
    }
    for (size_t i = 0; i < from->edges.count; i++)
        if (from->edges.items[i].field == field)
            return &from->edges.items[i];
    return NULL;
}

static void add_edge(hs_merlin *graph, hs_node holder, edge added) {
    vertex *from = vertex_of(graph, holder);
    hs_array_push(&from->edges, added);
    size_t count = from->edges.count;
    if (count > MAX_SEARCHED_EDGES)
        for (size_t i = count == MAX_SEARCHED_EDGES + 1 ? 0 : count - 1; i < count; i++)
            hs_idmap_put(&graph->edge_places, key_of(holder, from->edges.items[i].field), i);
}

void hs_merlin_store(hs_merlin *graph, hs_node holder, uint32_t field, hs_node target) {
    edge *old = find_edge(graph, holder, field);
    if (old && old->target != HS_NONE)
        vertex_of(graph, old->target)->stamp = graph->now;
    if (old)
        old->target = target;
    else if (target != HS_NONE)
        add_edge(graph, holder, (edge){field, target});
}

static void drop_root(hs_merlin *graph, hs_node node) {
    vertex_of(graph, node)->root_count--;
    vertex_of(graph, node)->stamp = graph->now;
}

void hs_merlin_store_static(hs_merlin *graph, uint64_t variable, hs_node target) {
    hs_node old = (hs_node)hs_idmap_put(&graph->statics, variable, target);
    if (old != HS_NONE)
        drop_root(graph, old);
    if (target != HS_NONE)
        vertex_of(graph, target)->root_count++;
}

void hs_merlin_add_root(hs_merlin *graph, uint32_t owner, hs_node node) {
    uint64_t count = hs_idmap_put(&graph->roots, key_of(node, owner), 1);
    if (count != HS_ABSENT)
        hs_idmap_put(&graph->roots, key_of(node, owner), count + 1);
    vertex_of(graph, node)->root_count++;
}

bool hs_merlin_remove_root(hs_merlin *graph, uint32_t owner, hs_node node) {
    uint64_t count = hs_idmap_remove(&graph->roots, key_of(node, owner));
    if (count == HS_ABSENT)
        return false;
    if (count > 1)
        hs_idmap_put(&graph->roots, key_of(node, owner), count - 1);
    drop_root(graph, node);
    return true;
}

// Marks all unmarked nodes that `start` leads to, and raises their stamps to `stamp`.
static void flood(hs_merlin *graph, hs_node start, uint64_t stamp) {
    if (vertex_of(graph, start)->is_marked)
        return;
    vertex_of(graph, start)->is_marked = true;
    hs_array_push(&graph->stack, start);
    while (graph->stack.count) {
        vertex *from = vertex_of(graph, graph->stack.items[--graph->stack.count]);
        from->stamp = hs_max(from->stamp, stamp);
        for (size_t i = 0; i < from->edges.count; i++) {
            hs_node target = from->edges.items[i].target;
            if (target != HS_NONE && !vertex_of(graph, target)->is_marked) {
                vertex_of(graph, target)->is_marked = true;
                hs_array_push(&graph->stack, target);
            }
        }
    }
}

// Moves the nodes that had died by `horizon` from `known` to `doomed`.
static void find_doomed(hs_merlin *graph, uint64_t horizon) {
    for (size_t i = 0; i < graph->known.count; i++) {
        const vertex *next = vertex_of(graph, graph->known.items[i]);
        if (next->root_count || next->stamp > horizon)
            flood(graph, graph->known.items[i], 0);
    }
    size_t kept = graph->doomed.count = 0;
    for (size_t i = 0; i < graph->known.count; i++) {
        hs_node node = graph->known.items[i];
        if (vertex_of(graph, node)->is_marked)
            graph->known.items[kept++] = node;
        else
            hs_array_push(&graph->doomed, node);
    }
    graph->known.count = kept;
}

// Each bucket lists its nodes in order of birth.
static void sort_doomed_by_stamp(hs_merlin *graph, uint64_t horizon) {
    graph->buckets.count = 0;
    for (uint64_t time = graph->told; time <= horizon; time++)
        hs_array_push(&graph->buckets, HS_NONE);
    for (size_t i = graph->doomed.count; i-- > 0;) {
        vertex *next = vertex_of(graph, graph->doomed.items[i]);
        hs_node *bucket = &graph->buckets.items[hs_minus(next->stamp, graph->told)];
        next->next_in_bucket = *bucket;
        *bucket = graph->doomed.items[i];
    }
}

// Latest first, so that the first stamp to reach a node is its death.
static void propagate_stamps(hs_merlin *graph) {
    for (size_t bucket = graph->buckets.count; bucket-- > 0;)
        for (hs_node node = graph->buckets.items[bucket]; node != HS_NONE;
             node = vertex_of(graph, node)->next_in_bucket)
            flood(graph, node, graph->told + bucket);
}

static void forget(hs_merlin *graph, hs_node node) {
    vertex *dead = vertex_of(graph, node);
    hs_node holder_of_id = (hs_node)hs_idmap_remove(&graph->nodes_by_id, dead->id);
    if (holder_of_id != node && holder_of_id != HS_NONE)
        hs_idmap_put(&graph->nodes_by_id, dead->id, holder_of_id);
    if (dead->edges.count > MAX_SEARCHED_EDGES) {
        for (size_t i = 0; i < dead->edges.count; i++)
            hs_idmap_remove(&graph->edge_places, key_of(node, dead->edges.items[i].field));
        hs_array_free(&dead->edges);
    }
    dead->edges.count = 0;
    dead->is_marked = false;
    hs_array_push(&graph->spare, node);
}

static void tell_until(hs_merlin *graph, uint64_t horizon) {
    size_t births = horizon - graph->told;
    for (size_t time = 0; time <= births; time++) {
        for (hs_node node = graph->buckets.items[time]; node != HS_NONE;
             node = vertex_of(graph, node)->next_in_bucket) {
            hs_builder_death(graph->builder, vertex_of(graph, node)->object);
            forget(graph, node);
        }
        if (time < births) {
            hs_builder_thread(graph->builder, graph->waiting.items[time].thread);
            hs_builder_birth(graph->builder, graph->waiting.items[time].shape);
        }
    }
    graph->told = horizon;
    graph->waiting.count -= births;
    if (births)
        memmove(graph->waiting.items, graph->waiting.items + births,
                graph->waiting.count * sizeof *graph->waiting.items);
}

static void settle(hs_merlin *graph, uint64_t horizon) {
    find_doomed(graph, horizon);
    sort_doomed_by_stamp(graph, horizon);
    propagate_stamps(graph);
    sort_doomed_by_stamp(graph, horizon);
    tell_until(graph, horizon);
    size_t work = graph->known.count;
    for (size_t i = 0; i < graph->known.count; i++) {
        vertex *survivor = vertex_of(graph, graph->known.items[i]);
        survivor->is_marked = false;
        work += survivor->edges.count / MAX_SEARCHED_EDGES;
    }
    graph->next_marking = graph->now + hs_max(work, 1);
}

void hs_merlin_catch_up(hs_merlin *graph) {
    if (graph->now >= graph->next_marking)
        settle(graph, graph->now - graph->grace_births);
}

void hs_merlin_finish(hs_merlin *graph) {
    settle(graph, graph->now);
}
