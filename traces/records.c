#include "traces/records.h"

#include <inttypes.h>

enum { LINES_TO_JUDGE_BY = 100 };

const uint8_t hs_hex_digits[256] = {
    ['0'] = 1,  2,  3,  4,  5,  6,  7, 8, 9, 10, //
    ['A'] = 11, 12, 13, 14, 15, 16,              //
    ['a'] = 11, 12, 13, 14, 15, 16,
};

char *hs_field_word(hs_fields *fields) {
    fields->is_bad |= !hs_fields_left(fields);
    char *word = fields->next;
    fields->next += strcspn(word, " \t");
    if (*fields->next)
        *fields->next++ = '\0';
    return word;
}

// Such a file would pass for one long record.
static bool check_line_ends(hs_input *input, hs_error *error) {
    hs_bytes head = hs_input_head(input);
    if (head.length < 2 || memchr(head.bytes, '\n', head.length) ||
        !memchr(head.bytes, '\r', head.length - 1))
        return true;
    return hs_fail(error, "%s: its lines end in CR alone; pass it through `tr '\\r' '\\n'`",
                   hs_input_name(input));
}

bool hs_read_records(hs_input *input, hs_stream *stream, const hs_builder *builder,
                     hs_record_reader *read, void *context, hs_error *error) {
    if (!check_line_ends(input, error))
        return false;
    size_t length;
    uint64_t end_offset = hs_input_offset(input);
    for (char *line; (line = hs_input_line(input, &length));) {
        uint64_t offset = end_offset;
        end_offset = hs_input_offset(input);
        bool is_read;
        hs_fields fields = {.next = line};
        if (hs_fields_left(&fields))
            is_read = read(context, line, error);
        else
            is_read = fields.next == line + length ||
                      hs_fail(error, "it holds NUL bytes: the file is damaged, or is no text");
        if (builder && !hs_builder_wants_more(builder))
            return builder->flow != HS_FLOW_FAILED;
        bool has_no_end = offset && end_offset - offset == length;
        if (is_read && has_no_end)
            hs_notes_add(&stream->warnings,
                         "%s: line %" PRIu64 " has no line end: if the file is truncated, its last "
                         "field may be too",
                         hs_input_name(input), hs_input_line_number(input));
        if (is_read)
            continue;
        hs_fail_within(error, "%s: line %" PRIu64, hs_input_name(input),
                       hs_input_line_number(input));
        if (!has_no_end)
            return false;
        hs_notes_add(&stream->warnings, "%s (the file seems truncated: that line was left out)",
                     error->message);
    }
    if (!hs_input_failure(input) || hs_input_line_number(input))
        return true;
    *error = *hs_input_failure(input);
    return false;
}

bool hs_head_has(hs_bytes head, const char *pattern) {
    hs_text source = {0};
    hs_text_printf(&source, "(*ANYCRLF)(?m)%s", pattern);
    hs_pattern *compiled = hs_pattern_compile(source.items);
    bool is_found = hs_pattern_find(compiled, (const char *)head.bytes, head.length);
    hs_pattern_free(compiled);
    hs_array_free(&source);
    return is_found;
}

bool hs_head_mostly_matches(hs_bytes head, const char *pattern, char comment_mark) {
    hs_pattern *compiled = hs_pattern_compile(pattern);
    hs_input *input = hs_input_open_memory("", head);
    size_t judged = 0, matching = 0;
    for (hs_fields line; judged < LINES_TO_JUDGE_BY && (line.next = hs_input_line(input, NULL));) {
        if (!hs_fields_left(&line) || *line.next == comment_mark)
            continue;
        judged++;
        matching += hs_pattern_find(compiled, line.next, strlen(line.next));
    }
    hs_input_close(input);
    hs_pattern_free(compiled);
    return matching && 2 * matching >= judged;
}
