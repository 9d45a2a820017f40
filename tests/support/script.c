#include "tests/support/script.h"

#include "tests/support/support.h"

uint32_t script_shape(script *self, const char *type_name, uint64_t bytes) {
    hs_error error;
    uint32_t type = hs_catalog_opaque_type(self->catalog, type_name, &error);
    uint32_t shape = hs_catalog_shape(self->catalog, (hs_shape){type, HS_NONE, 0, bytes}, &error);
    assert_int_not_equal(shape, HS_NONE);
    return shape;
}

uint64_t script_allocate_type(script *self, const char *type_name, uint64_t bytes) {
    return hs_builder_birth(&self->builder, script_shape(self, type_name, bytes));
}

uint64_t script_allocate(script *self, uint64_t bytes) {
    return script_allocate_type(self, "byte[]", bytes);
}

void script_free(script *self, uint64_t object) {
    hs_builder_death(&self->builder, object);
}

static bool read_script(void *context, hs_stream *stream, hs_sink sink, hs_error *error) {
    script *self = context;
    stream->format = "script";
    stream->origin = self->origin;
    self->catalog = &stream->catalog;
    self->stream = stream;
    hs_builder_start(&self->builder, stream, sink, error);
    self->write(self);
    return hs_builder_finish(&self->builder);
}

hs_source script_source(script *self) {
    return (hs_source){read_script, self};
}

hs_trial trial_of(const hs_policy *policy, uint64_t heap_bytes, const char *parameters) {
    hs_trial trial = {.policy = policy, .check = true};
    hs_error error;
    if (!hs_config_start(&trial.config, policy->parameters, &error) ||
        !hs_config_set_all(&trial.config, parameters, &error))
        fail_msg("%s", error.message);
    trial.config.heap_bytes = heap_bytes;
    return trial;
}

hs_result script_replay(script *self, hs_trial trial) {
    hs_stream stream = {0};
    hs_result result;
    hs_error error;
    if (!hs_replay(script_source(self), &stream, &trial, 1, (hs_replay_options){0}, &result,
                   &error))
        fail_msg("%s", error.message);
    hs_result_free(&result);
    hs_stream_free(&stream);
    return result;
}
