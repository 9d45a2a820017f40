// Placed deaths for a reader other than the replay loop, which keeps its own census.
#include "sim/engine/placer.h"

typedef struct {
    hs_census census;
    hs_sink sink;
} relay;

static hs_flow begin(void *context, hs_stream *stream, hs_error *error) {
    const relay *self = context;
    return self->sink.begin(self->sink.context, stream, error);
}

static hs_flow take(void *context, const hs_block *block, hs_error *error) {
    relay *self = context;
    if (!hs_census_admit(&self->census, block, error))
        return HS_FLOW_FAILED;
    return self->sink.take(self->sink.context, block, error);
}

static bool read_placed(void *context, hs_stream *stream, hs_sink sink, hs_error *error) {
    const hs_placed_source *placed = context;
    relay self = {.sink = sink};
    bool ok = hs_read_placing_deaths(placed->source, stream, placed->placement, &self.census,
                                     (hs_sink){begin, take, &self}, error);
    hs_census_free(&self.census);
    return ok;
}

hs_source hs_source_with_placed_deaths(hs_placed_source *placed) {
    return (hs_source){read_placed, placed};
}
