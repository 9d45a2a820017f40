// G1 shows by objects that never cross the edge of a region. The generational collectors show by
// spaces that each start on a multiple of 64 KiB, and by the order in which they are written.
#include "policies/hotspot/dump_spaces.h"

#include "policies/hotspot/geometry.h"
#include "sim/graph/spaces.h"

enum {
    SMALLEST_REGION_BYTES = 1 << 20,
    LARGEST_REGION_BYTES = 1 << 29,
    ARCHIVE_REGIONS = 2,
    FIRST_JDK_WITH_G1 = 7,
    FIRST_JDK_WITHOUT_PERMANENT_CLASSES = 7,
    FIRST_JDK_WITH_ARCHIVE = 12,
    FIRST_JDK_THAT_MOVES_HUMONGOUS = 21, // It also stopped pinning the archive.
    MOST_SPACES = 5,                     // Eden, two survivors, old and permanent.
    SMALLEST_OBJECT_BYTES = 16,
    // A heap that is written by following references steps back this often, at least.
    NODES_PER_DESCENT = 16,
};

// What the addresses say for or against one size of region.
typedef struct {
    uint64_t regions;       // In which an object starts.
    uint64_t aligned_count; // Of those, the ones that start with an object.
    uint64_t aligned_bits;  // The addresses of these objects, or-ed together.
} region_evidence;

static bool fits_regions(const hs_graph *graph, uint64_t region_bytes, region_evidence *evidence) {
    *evidence = (region_evidence){0};
    uint64_t region_end = 0;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const hs_node *node = &graph->nodes.items[i];
        uint64_t offset_bytes = node->address & (region_bytes - 1);
        if (offset_bytes && offset_bytes + node->bytes > region_bytes &&
            node->sizing != HS_SIZE_UNSTATED)
            return false;
        if (node->address >= region_end) {
            region_end = node->address - offset_bytes + region_bytes;
            evidence->regions++;
            evidence->aligned_count += !offset_bytes;
            evidence->aligned_bits |= offset_bytes ? 0 : node->address;
        }
    }
    return true;
}

// Too small a region is crossed by objects. Too large a one leaves their alignment unexplained.
static uint64_t find_region_bytes(const hs_graph *graph) {
    if (graph->origin.version && graph->origin.version < FIRST_JDK_WITH_G1)
        return 0;
    region_evidence evidence;
    uint64_t region_bytes = SMALLEST_REGION_BYTES;
    while (!fits_regions(graph, region_bytes, &evidence))
        if ((region_bytes *= 2) > LARGEST_REGION_BYTES)
            return 0;
    if (evidence.aligned_count < 2 || 3 * evidence.aligned_count < 2 * evidence.regions)
        return 0;
    return hs_bit(hs_lowest_bit(evidence.aligned_bits | LARGEST_REGION_BYTES));
}

static uint64_t size_or_regions(const hs_space *space, uint64_t bytes) {
    return bytes > space->unit_bytes / 2 ? hs_round_up(bytes, space->unit_bytes) : bytes;
}

// The class-data archive is mapped into the two highest regions, and java.lang.Object's class is
// in the lower one. Returns the archive's first node, or the count of nodes.
static size_t find_archive(const hs_graph *graph, uint64_t region_bytes) {
    const hs_node *nodes = graph->nodes.items;
    size_t count = graph->nodes.count, first = count;
    uint64_t top_region = hs_round_down(nodes[count - 1].address, region_bytes);
    uint32_t object = hs_graph_find_type(graph, "java.lang.Object");
    bool has_object = false;
    for (; first && nodes[first - 1].address + region_bytes >= top_region; first--)
        has_object |= nodes[first - 1].is_class && nodes[first - 1].length == object &&
                      nodes[first - 1].address < top_region;
    uint32_t jdk = graph->origin.version;
    bool can_have_one = jdk >= FIRST_JDK_WITH_ARCHIVE && jdk < FIRST_JDK_THAT_MOVES_HUMONGOUS &&
                        graph->origin.layout.reference_bytes == 4;
    return can_have_one && has_object && first ? first : count;
}

static void split_g1(hs_graph *graph, uint64_t region_bytes) {
    graph->collector = "G1";
    hs_space regions = {
        .name = "heap",
        .reuses_holes = true,
        .unit_bytes = region_bytes,
        .smallest_hole_bytes = SMALLEST_OBJECT_BYTES,
        .stays_from_bytes = region_bytes / 2 + 1,
        .moves_all_as_last_resort = graph->origin.version >= FIRST_JDK_THAT_MOVES_HUMONGOUS,
        .footprint = size_or_regions,
        .overhead = hs_region_tail,
        .remark = "G1 allocates only in wholly free regions, and an array of more than half a "
                  "region needs them side by side."};
    // The archive's gaps are objects that the program has not used yet.
    hs_space archive = {.name = "archive",
                        .is_frozen = true,
                        .unit_bytes = region_bytes,
                        .smallest_hole_bytes = UINT64_MAX};
    size_t first_archived = find_archive(graph, region_bytes);
    hs_graph_assign(graph, 0, first_archived, hs_graph_add_space(graph, regions));
    hs_graph_assign(graph, first_archived, graph->nodes.count, hs_graph_add_space(graph, archive));
    if (first_archived < graph->nodes.count)
        graph->least_heap_bytes =
            hs_round_up(hs_node_end(hs_array_last(&graph->nodes)), region_bytes) -
            hs_round_down(graph->nodes.items[0].address, region_bytes);
}

typedef struct {
    size_t first, end;
} cluster;

static void add_bump_space(hs_graph *graph, cluster own, const char *name, hs_space_role role) {
    hs_space space = {.name = name,
                      .role = role,
                      .smallest_hole_bytes = SMALLEST_OBJECT_BYTES,
                      .stays_from_bytes = HS_ALL_MOVE};
    hs_graph_assign(graph, own.first, own.end, hs_graph_add_space(graph, space));
}

static bool is_permanent(const hs_graph *graph, cluster own) {
    if (graph->origin.version >= FIRST_JDK_WITHOUT_PERMANENT_CLASSES ||
        graph->origin.layout.field_rule != HS_FIELDS_PADDED)
        return false;
    for (size_t i = own.first; i < own.end; i++)
        if (graph->nodes.items[i].is_class)
            return true;
    return false;
}

static uint64_t start_of(const hs_graph *graph, cluster own) {
    return graph->nodes.items[own.first].address;
}

// Serial and CMS have young below old, and Parallel has it above. All write eden first.
static void name_generations(hs_graph *graph, const cluster *clusters, size_t count) {
    bool is_parallel = false;
    for (size_t i = 1; i < count; i++)
        is_parallel |= graph->first_written >= start_of(graph, clusters[i]);
    if (count > 1)
        graph->collector = is_parallel ? "Parallel" : "Serial or CMS";
    size_t old = is_parallel ? 0 : count - 1, eden = is_parallel ? 1 : 0;
    for (size_t i = 0; i < count; i++) {
        if (i == old)
            add_bump_space(graph, clusters[i], count > 1 ? "old" : "heap", HS_SPACE_MAIN);
        else
            add_bump_space(graph, clusters[i], i == eden ? "eden" : "survivor", HS_SPACE_YOUNG);
    }
}

static void split_generations(hs_graph *graph) {
    // The gaps of the permanent generation are the VM's own data, which a dump leaves out.
    uint8_t permanent = hs_graph_add_space(
        graph, (hs_space){.name = "permanent", .is_outside_heap = true, .is_scattered = true});
    cluster clusters[MOST_SPACES];
    size_t count = 0;
    for (cluster own = {0}; own.end < graph->nodes.count;) {
        own = (cluster){own.end, hs_graph_next_boundary(graph, own.end, HS_SERIAL_GRAIN_BYTES)};
        if (own.end - own.first < graph->nodes.count && is_permanent(graph, own))
            hs_graph_assign(graph, own.first, own.end, permanent);
        else if (count < MOST_SPACES)
            clusters[count++] = own;
        else
            clusters[count - 1].end = own.end;
    }
    name_generations(graph, clusters, count);
}

void hs_hotspot_split(hs_graph *graph, uint64_t region_bytes) {
    if (graph->descents > hs_max(MOST_SPACES, graph->nodes.count / NODES_PER_DESCENT)) {
        graph->collector = "ZGC or Shenandoah";
        hs_graph_hide_holes(graph, "ZGC and Shenandoah write only reachable objects, so a gap may "
                                   "be garbage or free, and holes cannot be measured");
        return;
    }
    if (region_bytes == HS_UNKNOWN)
        region_bytes = find_region_bytes(graph);
    if (region_bytes)
        split_g1(graph, region_bytes);
    else
        split_generations(graph);
}
