// The joined origin needs both origins before the first block. So the dump is read from inside the
// workload's `begin`, and the joined stream begins inside the dump's.
#include "sim/stream/sequel.h"

#include "sim/stream/block_walk.h"
#include "sim/stream/builder.h"

// One of the two streams, and where its entries are in the joined one.
typedef struct {
    struct joiner *joiner;
    hs_stream stream;
    hs_sizer sizer;
    uint32_t first_type;
    uint64_t first_object;
    HS_ARRAY(uint32_t) shapes;
} part;

typedef struct joiner {
    const hs_sequel *sequel;
    hs_stream *stream;
    hs_sink sink;
    hs_builder out;
    part dump, workload;
} joiner;

static bool join_types_and_threads(part *self, hs_catalog *joined, hs_error *error) {
    const hs_catalog *own = &self->stream.catalog;
    for (size_t i = joined->types.count - self->first_type; i < own->types.count; i++) {
        hs_type type = own->types.items[i];
        if (type.superclass != HS_NONE)
            type.superclass += self->first_type;
        if (hs_catalog_add_type(joined, &type, error) == HS_NONE)
            return false;
    }
    for (size_t i = joined->threads.count; i < own->threads.count; i++)
        if (hs_catalog_add_thread(joined, own->threads.items[i], error) == HS_NONE)
            return false;
    return true;
}

static bool join_shapes(part *self, hs_catalog *joined, hs_error *error) {
    const hs_catalog *own = &self->stream.catalog;
    for (size_t i = self->shapes.count; i < own->shapes.count; i++) {
        hs_shape shape = own->shapes.items[i];
        shape.bytes = hs_sizer_bytes(&self->sizer, own, &shape);
        shape.type += self->first_type;
        if (shape.site != HS_NONE &&
            (shape.site = hs_catalog_site(joined, own->sites.names.items[shape.site], error)) ==
                HS_NONE)
            return false;
        hs_array_push(&self->shapes, hs_catalog_shape(joined, shape, error));
        if (*hs_array_last(&self->shapes) == HS_NONE)
            return false;
    }
    return true;
}

// Renumbered, the objects of one group fall into two.
static void pass_death(const part *self, const hs_death *death) {
    hs_builder *out = &self->joiner->out;
    if (death->kind == HS_DEATH_COHORT) {
        hs_builder_deaths(out, death->kind, death->group + self->first_object, death->members);
        return;
    }
    uint64_t group = death->group + self->first_object / HS_GROUP_OBJECTS;
    uint64_t shift = self->first_object % HS_GROUP_OBJECTS;
    hs_builder_deaths(out, death->kind, group, death->members << shift);
    if (shift)
        hs_builder_deaths(out, death->kind, group + 1,
                          death->members >> (HS_GROUP_OBJECTS - shift));
}

// The addresses of a workload that is itself a dump belong to another heap.
static bool is_passed(const part *self, const hs_event *event) {
    return self == &self->joiner->dump ||
           (event->kind != HS_EVENT_SPACE && event->kind != HS_EVENT_ADDRESS);
}

static hs_flow take(void *context, const hs_block *block, hs_error *error) {
    part *self = context;
    joiner *whole = self->joiner;
    if (!join_types_and_threads(self, &whole->stream->catalog, error) ||
        !join_shapes(self, &whole->stream->catalog, error))
        return HS_FLOW_FAILED;
    whole->out.error = error;
    hs_block_step step;
    for (hs_block_walk walk = {.block = block}; hs_block_next(&walk, &step);) {
        for (size_t i = step.first_birth; i < step.end_birth; i++)
            hs_builder_birth(&whole->out, self->shapes.items[block->births.items[i]]);
        if (step.death)
            pass_death(self, step.death);
        else if (step.event && is_passed(self, step.event))
            hs_builder_event(&whole->out, step.event);
    }
    return whole->out.flow;
}

static hs_flow begin_dump(void *context, hs_stream *dump, hs_error *error) {
    joiner *self = ((part *)context)->joiner;
    const hs_stream *workload = &self->workload.stream;
    if (dump->origin.basis != HS_BASIS_SNAPSHOT) {
        hs_fail(error, "%s is not a heap dump; --from takes a dump, or a stream converted from one",
                self->sequel->dump_name);
        return HS_FLOW_FAILED;
    }
    self->stream->format = workload->format;
    self->stream->origin = dump->origin;
    self->stream->origin.basis = workload->origin.basis;
    self->stream->origin.deaths_at_checkpoints = workload->origin.deaths_at_checkpoints;
    self->workload.sizer =
        (hs_sizer){.layout = dump->origin.layout, .recorded = workload->origin.layout};
    hs_stream_add_knowledge(self->stream, workload);
    self->stream->figures.opens_mid_run = false; // The dump's objects keep their addresses.
    hs_stream_set_property(self->stream, "from", self->sequel->dump_name);
    hs_notes_add(&self->stream->assumptions,
                 "The heap starts with the objects of %s, which count as its first allocations. "
                 "Those that were live in it never die.",
                 self->sequel->dump_name);
    if (workload->origin.runtime && workload->origin.runtime != dump->origin.runtime)
        hs_notes_add(
            &self->stream->assumptions,
            "The workload comes from another runtime than the dump. Its objects are resized to the "
            "dump's layout, but it keeps the class library that it ran with.");
    hs_builder_start(&self->out, self->stream, self->sink, error);
    return self->out.flow;
}

static hs_flow begin_workload(void *context, hs_stream *workload, hs_error *error) {
    joiner *self = ((part *)context)->joiner;
    const hs_source *dump = &self->sequel->dump;
    if (!dump->read(dump->context, &self->dump.stream, (hs_sink){begin_dump, take, &self->dump},
                    error))
        return HS_FLOW_FAILED;
    if (workload->origin.deaths_at_checkpoints)
        hs_builder_mark(&self->out, HS_EVENT_CHECKPOINT);
    self->workload.first_type = (uint32_t)self->stream->catalog.types.count;
    self->workload.first_object = self->out.block.first_object + self->out.block.births.count;
    return self->out.flow;
}

static void part_free(part *self) {
    hs_stream_free(&self->stream);
    hs_sizer_free(&self->sizer);
    hs_array_free(&self->shapes);
}

static bool read_sequel(void *context, hs_stream *stream, hs_sink sink, hs_error *error) {
    joiner self = {.sequel = context, .stream = stream, .sink = sink};
    self.dump.joiner = self.workload.joiner = &self;
    const hs_source *workload = &self.sequel->workload;
    bool ok = workload->read(workload->context, &self.workload.stream,
                             (hs_sink){begin_workload, take, &self.workload}, error);
    self.out.error = error;
    ok = ok && hs_builder_finish(&self.out);
    hs_builder_abandon(&self.out);
    hs_notes_add_all(&stream->warnings, &self.dump.stream.warnings);
    hs_stream_add_knowledge(stream, &self.workload.stream);
    part_free(&self.dump);
    part_free(&self.workload);
    return ok;
}

hs_source hs_sequel_source(hs_sequel *sequel) {
    return (hs_source){read_sequel, sequel};
}
