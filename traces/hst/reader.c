// Reads a .hst file: a header, blocks, and an end mark whose totals must agree with them.
#include <inttypes.h>

#include "traces/hst/decode.h"
#include "traces/hst/items.h"
#include "traces/hst/schema.h"
#include "traces/hst/writer.h"
#include "traces/registry.h"

typedef struct {
    hs_stream *stream;
    hs_sink sink;
    hs_flow flow;
    hs_hst_items items;
    hs_block block;
    uint64_t deaths, events, nanoseconds;
    bool has_block, has_end_mark;
} reader;

static const char *file_name(const reader *self) {
    return hs_input_name(self->items.input);
}

// Adds the place and the remedy to the cause in `error`.
static bool fail_corrupt(const reader *self, hs_error *error) {
    hs_error cause = *error;
    return hs_fail(error,
                   "%s: offset %" PRIu64 ": the file is corrupt (%s); copy or record it again%s",
                   file_name(self), self->items.offset, cause.message,
                   self->has_block && self->items.offset
                       ? ", or keep the part before that offset with `head -c`"
                       : "");
}

static bool fail_cut(const reader *self, const char *part, hs_error *error) {
    if (hs_input_failure(self->items.input))
        return hs_fail(error, "%s", hs_input_failure(self->items.input)->message);
    return hs_fail(error,
                   "%s: offset %" PRIu64 ": the file is truncated before the end of its %s; copy "
                   "or record it again",
                   file_name(self), hs_input_offset(self->items.input), part);
}

static bool read_header(reader *self, hs_error *error) {
    hs_cbor_map header = {0};
    hs_item_status status = hs_hst_next_item(&self->items, &header.value, error);
    if (status == HS_ITEM_CORRUPT)
        return fail_corrupt(self, error);
    if (status != HS_ITEM_READ)
        return fail_cut(self, "header", error);
    uint64_t version = hs_cbor_member(&header, "version", HS_CBOR_NUMBER).number;
    if (!hs_cbor_is_text(hs_cbor_member(&header, "format", HS_CBOR_STRING), HS_HST_FORMAT_NAME) ||
        !version)
        return hs_fail(error, "%s: offset 0: this is not the header of a .hst file",
                       file_name(self));
    if (version > HS_FORMAT_VERSION)
        return hs_fail(error,
                       "%s: offset 0: the file has format version %" PRIu64 ", and this heapsim "
                       "reads up to version %d; upgrade to a newer heapsim",
                       file_name(self), version, HS_FORMAT_VERSION);
    if (!hs_hst_decode_origin(&header, &self->stream->origin, error) ||
        !hs_hst_decode_additions(&header, self->stream, error) ||
        !hs_cbor_map_check(&header, error))
        return fail_corrupt(self, error);
    self->flow = self->sink.begin(self->sink.context, self->stream, error);
    return true;
}

static bool check_clock(reader *self, hs_error *error) {
    for (size_t i = 0; i < self->block.events.count; i++) {
        const hs_event *event = &self->block.events.items[i];
        if (event->kind != HS_EVENT_CLOCK)
            continue;
        if (event->value < self->nanoseconds)
            return hs_fail(error, "the clock goes back");
        self->nanoseconds = event->value;
    }
    return true;
}

static bool check_totals(const reader *self, hs_cbor_map totals, hs_error *error) {
    uint64_t births = self->block.first_object + self->block.births.count;
    return (hs_cbor_member(&totals, "births", HS_CBOR_NUMBER).number == births &&
            hs_cbor_member(&totals, "deaths", HS_CBOR_NUMBER).number == self->deaths &&
            hs_cbor_member(&totals, "events", HS_CBOR_NUMBER).number == self->events) ||
           hs_fail(error, "the totals of the end mark differ from the blocks");
}

static bool decode_item(reader *self, hs_cbor_map item, hs_error *error) {
    const hs_catalog *catalog = &self->stream->catalog;
    if (self->has_end_mark || hs_cbor_member(&item, "format", HS_CBOR_STRING).kind)
        return hs_fail(error, "more follows the end of the stream, as if two files were joined");
    hs_cbor_value totals = hs_cbor_member(&item, "end", HS_CBOR_MAP);
    hs_block_advance(&self->block);
    if (!hs_hst_decode_additions(&item, self->stream, error) ||
        !hs_hst_decode_block(&item, &self->block, error) ||
        !hs_block_check(&self->block, catalog->shapes.count, catalog->threads.count, error) ||
        !check_clock(self, error))
        return false;
    self->deaths += self->block.deaths.count;
    self->events += self->block.events.count;
    self->has_end_mark = totals.kind;
    return !totals.kind || check_totals(self, (hs_cbor_map){.value = totals}, error);
}

static bool accept_cut(const reader *self, hs_error *error) {
    if (!self->has_block)
        return fail_cut(self, "first block", error);
    hs_notes_add(&self->stream->warnings,
                 "%s is truncated at offset %" PRIu64 ", as when a recording is killed or a copy "
                 "breaks off: it was read up to its last %s",
                 file_name(self), hs_input_offset(self->items.input),
                 self->stream->origin.deaths_at_checkpoints ? "checkpoint" : "whole block");
    // These flags end a JVM before the recorder hears of the error.
    const char *flags = hs_stream_property(self->stream, "flags");
    if (flags &&
        (strstr(flags, "+ExitOnOutOfMemoryError") || strstr(flags, "+CrashOnOutOfMemoryError")))
        hs_notes_add(
            &self->stream->warnings,
            "The JVM's flags made it stop at an OutOfMemoryError. If that ended the program, "
            "it needs more than the recording shows: record it with a larger -Xmx.");
    return true;
}

static bool read_blocks(reader *self, hs_error *error) {
    const hs_block *block = &self->block;
    while (self->flow == HS_FLOW_MORE) {
        hs_cbor_map item = {0};
        hs_item_status status = hs_hst_next_item(&self->items, &item.value, error);
        if (status == HS_ITEM_NONE_LEFT && self->has_end_mark)
            return true;
        if (status == HS_ITEM_NONE_LEFT || status == HS_ITEM_CUT)
            return accept_cut(self, error);
        if (status == HS_ITEM_CORRUPT || !decode_item(self, item, error))
            return fail_corrupt(self, error);
        if (block->births.count || block->deaths.count || block->events.count) {
            self->has_block = true;
            hs_input_tell_progress(self->items.input);
            self->flow = self->sink.take(self->sink.context, block, error);
        }
    }
    return self->flow != HS_FLOW_FAILED;
}

static bool read_hst(const hs_reading *reading, hs_error *error) {
    reader self = {
        .stream = reading->stream, .sink = reading->sink, .items.input = reading->inputs[0]};
    bool is_read = read_header(&self, error) && read_blocks(&self, error);
    hs_hst_items_free(&self.items);
    hs_block_free(&self.block);
    return is_read;
}

const hs_format hs_hst_format = {
    .name = "hst",
    .summary = "heapsim's own stream, as `record`, `convert` and `generate` write it",
    .families = HS_FAMILY_STREAM,
    .reads_stored_bytes = true,
    .recognises = hs_hst_recognises,
    .read = read_hst,
};
