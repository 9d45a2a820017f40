// The agent's binary form, where it holds allocation sites. Heap dumps are for traces/dumps/.
#include <inttypes.h>

#include "sim/base/memory.h"
#include "traces/cursor.h"
#include "traces/profiles/sites.h"

static const char MAGIC[] = "JAVA PROFILE 1.0.1";

enum {
    HEADER_BYTES = sizeof MAGIC + 4 + 8,
    RECORD_HEAD_BYTES = 1 + 4 + 4,
    SITE_BYTES = 1 + 6 * 4,
    MAX_RECORD_BYTES = 256 * 1024 * 1024,
    MAX_PEEKED_BYTES = 256 * 1024 * 1024,
};

enum {
    TAG_STRING = 0x01,
    TAG_CLASS = 0x02,
    TAG_FRAME = 0x04,
    TAG_TRACE = 0x05,
    TAG_SITES = 0x06,
    TAG_DUMP = 0x0c,
    TAG_DUMP_SEGMENT = 0x1c,
};

typedef struct {
    hs_agent_output output;
    hs_input *input;
    unsigned id_bytes;
    hs_names text;
    hs_idmap strings, classes, frames; // To an index in `text`.
} reader;

typedef struct {
    uint8_t tag;
    uint32_t length;
} record_head;

static record_head head_at(const uint8_t *bytes) {
    hs_cursor length = hs_cursor_over((hs_bytes){bytes + RECORD_HEAD_BYTES - 4, 4});
    return (record_head){bytes[0], hs_cursor_u32(&length)};
}

bool hs_agent_is_binary(hs_bytes head) {
    return head.length >= sizeof MAGIC && memcmp(head.bytes, MAGIC, sizeof MAGIC - 2) == 0 &&
           !head.bytes[sizeof MAGIC - 1];
}

// Only names and stack traces come before a heap dump, so one is let go after little of it.
bool hs_agent_has_only_sites(hs_input *input) {
    if (!hs_agent_is_binary(hs_input_head(input)))
        return false;
    bool has_sites = false;
    for (size_t at = HEADER_BYTES; at < MAX_PEEKED_BYTES;) {
        hs_bytes seen = hs_input_peek(input, at + RECORD_HEAD_BYTES);
        if (seen.length < at + RECORD_HEAD_BYTES)
            return has_sites;
        record_head record = head_at(seen.bytes + at);
        if (record.tag == TAG_DUMP || record.tag == TAG_DUMP_SEGMENT || !record.tag)
            return false;
        has_sites |= record.tag == TAG_SITES;
        at += RECORD_HEAD_BYTES + (size_t)record.length;
    }
    return has_sites;
}

static const char *text_or(const reader *self, const hs_idmap *map, uint64_t key,
                           const char *fallback) {
    uint64_t index = hs_idmap_get(map, key);
    return index == HS_ABSENT ? fallback : self->text.names.items[index];
}

static const char *next_string(const reader *self, hs_cursor *body) {
    return text_or(self, &self->strings, hs_cursor_number(body, self->id_bytes), "unknown");
}

static void take_string(reader *self, hs_cursor *body) {
    uint64_t id = hs_cursor_number(body, self->id_bytes);
    size_t length = hs_cursor_left(body);
    char *text = hs_copy_substring((const char *)body->next,
                                   length < HS_MAX_NAME_BYTES / 4 ? length : HS_MAX_NAME_BYTES / 4);
    hs_idmap_put(&self->strings, id, hs_names_intern(&self->text, text));
    free(text);
}

static void take_class(reader *self, hs_cursor *body) {
    uint32_t serial = hs_cursor_u32(body);
    hs_cursor_take(body, self->id_bytes + 4);
    char *name = hs_type_source_name(next_string(self, body));
    hs_idmap_put(&self->classes, serial, hs_names_intern(&self->text, name));
    free(name);
}

// Spelled as the text form spells it.
static void take_frame(reader *self, hs_cursor *body) {
    uint64_t id = hs_cursor_number(body, self->id_bytes);
    const char *method = next_string(self, body);
    next_string(self, body);
    const char *file = next_string(self, body);
    const char *owner = text_or(self, &self->classes, hs_cursor_u32(body), "unknown");
    int32_t line = (int32_t)hs_cursor_u32(body);
    hs_text frame = {0};
    hs_text_printf(&frame, "%s.%s(%s:", owner, method, file);
    if (line > 0)
        hs_text_printf(&frame, "%" PRId32 ")", line);
    else
        hs_text_printf(&frame, "%s)",
                       line == -2   ? "Compiled method"
                       : line == -3 ? "Native method"
                                    : "Unknown line");
    hs_idmap_put(&self->frames, id, hs_names_intern(&self->text, frame.items));
    hs_array_free(&frame);
}

static void take_trace(reader *self, hs_cursor *body) {
    uint32_t serial = hs_cursor_u32(body);
    hs_cursor_u32(body);
    for (uint32_t left = hs_cursor_u32(body); left && !body->overrun; left--) {
        const char *frame =
            text_or(self, &self->frames, hs_cursor_number(body, self->id_bytes), NULL);
        if (frame)
            hs_agent_add_frame(&self->output, serial, frame);
    }
}

static bool take_site(reader *self, hs_cursor *body, hs_error *error) {
    static const char *const ARRAYS[] = {
        [2] = "[Ljava/lang/Object;", [4] = "[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J"};
    uint8_t element = hs_cursor_u8(body);
    const char *array = element < HS_LENGTH(ARRAYS) ? ARRAYS[element] : NULL;
    const char *name =
        text_or(self, &self->classes, hs_cursor_u32(body), array ? array : "unknown");
    uint32_t trace = hs_cursor_u32(body);
    hs_profile_row row = {0};
    row.live_bytes = hs_cursor_u32(body);
    row.live_objects = hs_cursor_u32(body);
    row.bytes = hs_cursor_u32(body);
    row.objects = hs_cursor_u32(body);
    return hs_agent_add_site(&self->output, row, name, trace, error);
}

static bool take_sites(reader *self, hs_cursor *body, hs_error *error) {
    hs_profile *sites = &self->output.sites;
    if (!hs_profile_begin_report(sites, self->output.reading->options, error))
        return false;
    hs_cursor_take(body, 2 + 4); // Flags and cutoff.
    double live_bytes = hs_cursor_u32(body), listed_bytes = 0;
    hs_cursor_take(body, 4 + 8 + 8); // More totals.
    uint32_t count = hs_cursor_u32(body);
    if (count > hs_cursor_left(body) / SITE_BYTES)
        return hs_fail(error, "the record is too short for its %" PRIu32 " sites", count);
    for (uint32_t i = 0; sites->is_chosen && i < count; i++) {
        if (!take_site(self, body, error))
            return false;
        listed_bytes += (double)hs_array_last(&sites->rows)->live_bytes;
        self->output.listed_share = live_bytes > 0 ? listed_bytes / live_bytes : 1;
    }
    return true;
}

static bool take_record(reader *self, uint8_t tag, hs_cursor body, hs_error *error) {
    if (tag == TAG_STRING)
        take_string(self, &body);
    else if (tag == TAG_CLASS)
        take_class(self, &body);
    else if (tag == TAG_FRAME)
        take_frame(self, &body);
    else if (tag == TAG_TRACE)
        take_trace(self, &body);
    else if (tag == TAG_SITES && !take_sites(self, &body, error))
        return false;
    return !body.overrun || hs_fail(error, "a record with tag %u is too short", tag);
}

static bool read_records(reader *self, hs_error *error) {
    hs_input *input = self->input;
    for (hs_bytes next; (next = hs_input_peek(input, RECORD_HEAD_BYTES)).length;) {
        uint64_t offset = hs_input_offset(input);
        record_head record =
            next.length < RECORD_HEAD_BYTES ? (record_head){0} : head_at(next.bytes);
        size_t length = RECORD_HEAD_BYTES + (size_t)record.length;
        if (record.tag <= TAG_SITES && record.length > MAX_RECORD_BYTES)
            return hs_input_fail_offset(input, error, "a record is longer than the limit of %d MiB",
                                        MAX_RECORD_BYTES >> 20);
        if (record.tag <= TAG_SITES && (next = hs_input_peek(input, length)).length >= length) {
            hs_bytes body = {next.bytes + RECORD_HEAD_BYTES, record.length};
            if (!take_record(self, record.tag, hs_cursor_over(body), error))
                return hs_fail_within(error, "%s: offset %" PRIu64, hs_input_name(input), offset);
        }
        if (hs_input_skip(input, length) == length)
            continue;
        hs_fail(error, "%s: offset %" PRIu64 ": the file is truncated inside this record",
                hs_input_name(input), offset);
        hs_notes_add(&self->output.reading->stream->warnings, "%s", error->message);
        return self->output.sites.report_count > 0;
    }
    return self->output.sites.report_count ||
           hs_fail(error, "%s: it holds no allocation sites; run the agent with heap=sites",
                   hs_input_name(input));
}

static bool read_header(reader *self, hs_error *error) {
    hs_cursor header = hs_cursor_over(hs_input_peek(self->input, HEADER_BYTES));
    hs_cursor_take(&header, sizeof MAGIC);
    self->id_bytes = hs_cursor_u32(&header);
    if (self->id_bytes != 4 && self->id_bytes != 8)
        return hs_input_fail_offset(self->input, error, "the header gives ids %u bytes, not 4 or 8",
                                    self->id_bytes);
    hs_input_skip(self->input, HEADER_BYTES);
    return true;
}

bool hs_agent_read_binary(const hs_reading *reading, hs_error *error) {
    reader self = {.output = {reading, .sites.counts_live = true}, .input = reading->inputs[0]};
    bool is_read = read_header(&self, error) && read_records(&self, error) &&
                   hs_agent_play_sites(&self.output, error);
    hs_agent_output_free(&self.output);
    hs_names_free(&self.text);
    hs_idmap_free(&self.strings);
    hs_idmap_free(&self.classes);
    hs_idmap_free(&self.frames);
    return is_read;
}
