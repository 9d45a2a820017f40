// A complete plug-in: mark-sweep in a fixed heap, with first, next or best fit.
//
//   cc -shared -fPIC -O2 $(pkg-config --cflags heapsim) mark_sweep.c -o mark_sweep.so
//   heapsim check ./mark_sweep.so:fit=best
#include "sim/policy.h"

enum { GRANULE_BYTES = 8 };
typedef enum { FIRST_FIT, NEXT_FIT, BEST_FIT } fit_rule;

typedef struct {
    uint64_t offset_bytes, bytes;
} hole;

typedef struct {
    hs_object object;
    uint64_t offset_bytes, bytes;
} resident;

typedef struct {
    hs_world *world;
    fit_rule fit;
    uint64_t capacity_bytes, used_bytes, object_bytes;
    HS_ARRAY(resident) residents;
    HS_ARRAY(hole) holes; // In address order.
    size_t rover;         // The hole at which the next search starts.
} heap;

static uint64_t cell_bytes(uint64_t bytes) {
    return bytes ? (bytes + GRANULE_BYTES - 1) / GRANULE_BYTES * GRANULE_BYTES : GRANULE_BYTES;
}

static int by_offset(const void *a, const void *b) {
    const resident *left = a, *right = b;
    return (left->offset_bytes > right->offset_bytes) - (left->offset_bytes < right->offset_bytes);
}

static void *create(const hs_config *config, hs_world *world, hs_error *error) {
    heap *self = calloc(1, sizeof *self);
    if (!self) {
        hs_fail(error, "out of memory");
        return NULL;
    }
    self->world = world;
    self->fit = (fit_rule)hs_config_integer(config, "fit");
    self->capacity_bytes = config->heap_bytes;
    hs_array_push(&self->holes, (hole){0, config->heap_bytes});
    return self;
}

static void destroy(void *context) {
    heap *self = context;
    hs_array_free(&self->residents);
    hs_array_free(&self->holes);
    free(self);
}

static hole *find_hole(heap *self, uint64_t bytes) {
    hole *found = NULL;
    for (size_t i = 0; i < self->holes.count; i++) {
        hole *next = &self->holes.items[(self->rover + i) % self->holes.count];
        if (next->bytes >= bytes && (!found || next->bytes < found->bytes))
            found = next;
        if (found && (self->fit != BEST_FIT || found->bytes == bytes))
            break;
    }
    return found;
}

// The engine does the marking: it knows what is alive. What lies between survivors is free.
static void collect(heap *self, hs_soft_rule rule) {
    uint64_t before_bytes = self->used_bytes, end_bytes = 0;
    size_t count = self->residents.count;
    hs_array_sort(&self->residents, by_offset);
    self->residents.count = self->holes.count = self->rover = 0;
    self->used_bytes = self->object_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        resident next = self->residents.items[i];
        if (!hs_is_live(self->world, next.object, rule))
            continue;
        if (next.offset_bytes > end_bytes)
            hs_array_push(&self->holes, (hole){end_bytes, next.offset_bytes - end_bytes});
        end_bytes = next.offset_bytes + cell_bytes(next.bytes);
        self->used_bytes += cell_bytes(next.bytes);
        self->object_bytes += next.bytes;
        self->residents.items[self->residents.count++] = next;
    }
    hs_array_push(&self->holes, (hole){end_bytes, self->capacity_bytes - end_bytes});
    hs_collection record = {
        .kind = HS_COLLECTION_FULL,
        .cause = "Allocation Failure",
        .heap = {before_bytes, self->used_bytes, self->capacity_bytes},
        .work = {.marked_bytes = self->used_bytes, .swept_bytes = before_bytes}};
    hs_collected(self->world, &record);
}

static hole *collect_and_find(heap *self, uint64_t bytes, hs_soft_rule rule) {
    collect(self, rule);
    return find_hole(self, bytes);
}

static bool allocate(void *context, const hs_request *request, uint64_t *offset_bytes) {
    heap *self = context;
    uint64_t bytes = cell_bytes(request->bytes);
    hole *found = find_hole(self, bytes);
    found = found ? found : collect_and_find(self, bytes, HS_KEEP_SOFT);
    found = found ? found : collect_and_find(self, bytes, HS_CLEAR_SOFT);
    if (!found)
        return false;
    *offset_bytes = found->offset_bytes;
    *found = (hole){found->offset_bytes + bytes, found->bytes - bytes};
    if (self->fit == NEXT_FIT)
        self->rover = (size_t)(found - self->holes.items);
    hs_array_push(&self->residents, (resident){request->object, *offset_bytes, request->bytes});
    self->used_bytes += bytes;
    self->object_bytes += request->bytes;
    return true;
}

static void measure(const void *context, hs_usage *usage) {
    const heap *self = context;
    hs_space_usage *space = &usage->spaces[usage->space_count++];
    *space = (hs_space_usage){.name = "heap",
                              .object_bytes = self->object_bytes,
                              .waste_bytes = self->used_bytes - self->object_bytes,
                              .free_bytes = self->capacity_bytes - self->used_bytes};
    for (size_t i = 0; i < self->holes.count; i++)
        if (self->holes.items[i].bytes > space->largest_free_bytes)
            space->largest_free_bytes = self->holes.items[i].bytes;
    usage->used_bytes = self->used_bytes;
    usage->committed_bytes = self->capacity_bytes;
    usage->usable_bytes = self->capacity_bytes - space->waste_bytes;
}

static void show(hs_extent_visitor visitor, hs_extent_kind kind, uint64_t from, uint64_t to) {
    if (to > from)
        visitor.visit(visitor.context, &(hs_extent){0, kind, from, to - from});
}

static void walk(const void *context, hs_extent_visitor visitor) {
    const heap *self = context;
    uint64_t end_bytes = 0;
    hs_array_sort(&self->residents, by_offset); // Nothing depends on their order.
    for (size_t i = 0; i < self->residents.count; i++) {
        resident next = self->residents.items[i];
        bool is_live = hs_is_live(self->world, next.object, HS_CLEAR_SOFT);
        uint64_t tail_bytes = next.offset_bytes + next.bytes;
        show(visitor, HS_EXTENT_FREE, end_bytes, next.offset_bytes);
        show(visitor, is_live ? HS_EXTENT_LIVE : HS_EXTENT_GARBAGE, next.offset_bytes, tail_bytes);
        end_bytes = next.offset_bytes + cell_bytes(next.bytes);
        show(visitor, HS_EXTENT_WASTE, tail_bytes, end_bytes);
    }
    show(visitor, HS_EXTENT_FREE, end_bytes, self->capacity_bytes);
}

static const hs_parameter PARAMETERS[] = {
    {"fit", HS_PARAMETER_CHOICE, "next", "which hole to use", .choices = "first|next|best"},
    {0},
};

const hs_policy hs_plugin = {
    .version = HS_POLICY_VERSION,
    .name = "mark-sweep",
    .summary = "Mark-sweep in a fixed heap, with first, next or best fit",
    .checked = "an example: it models no real VM",
    .parameters = PARAMETERS,
    .heap_step_bytes = 4096,
    .create = create,
    .destroy = destroy,
    .allocate = allocate,
    .measure = measure,
    .walk = walk,
};
