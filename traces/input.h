// The bytes of a user's file: a path or standard input, compressed or not, read once from the
// start.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "sim/base/text.h"

enum {
    HS_INPUT_HEAD_BYTES = 256 * 1024, // What a format gets to see to know its own files.
    HS_MAX_LINE_BYTES = 64 * 1024 * 1024,
};

typedef struct hs_input hs_input;

typedef struct {
    const uint8_t *bytes;
    size_t length;
} hs_bytes;

static inline bool hs_bytes_have(hs_bytes bytes, size_t offset, const char *mark) {
    return bytes.length >= offset + strlen(mark) &&
           !memcmp(bytes.bytes + offset, mark, strlen(mark));
}

// `total_bytes` is 0 for a pipe. Both count the file as it is stored.
typedef struct {
    void (*report)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void *context;
} hs_progress;

// "-" is standard input. It gives the stored bytes until hs_input_unpack is called.
hs_input *hs_input_open(const char *path, hs_progress progress, hs_error *error);
// The bytes must outlive the input.
hs_input *hs_input_open_memory(const char *name, hs_bytes bytes);
// From here on, gives what is inside gzip, zstd, xz and bzip2, UTF-16 as UTF-8, and the first
// member of a zip or tar, however these nest. Nothing may have been skipped yet.
void hs_input_unpack(hs_input *input);
bool hs_input_is_member(const hs_input *input);
// Starts again on the archive's next member, unpacked, and takes its name. False after the last,
// or with a failure if the archive breaks.
bool hs_input_next_member(hs_input *input);
void hs_input_close(hs_input *input);

// For messages: the path, or "standard input".
const char *hs_input_name(const hs_input *input);
// Changes that name, for a copy that stands in for a pipe.
void hs_input_rename(hs_input *input, const char *name);
uint64_t hs_input_offset(const hs_input *input);
// Each read does this. It is for a format in which few bytes can mean much work.
void hs_input_tell_progress(const hs_input *input);

// All that is buffered from the current offset on: at least `wanted_bytes`, unless the input ends
// or breaks first. The buffer grows only as real bytes arrive, and a pipe is not waited on for
// more than is wanted. Valid until the next peek, line, or skip past its end.
hs_bytes hs_input_peek(hs_input *input, size_t wanted_bytes);
// The first HS_INPUT_HEAD_BYTES; of a live pipe, as many of them as come within a moment.
hs_bytes hs_input_head(hs_input *input);
// Returns how many bytes there were to skip.
uint64_t hs_input_skip(hs_input *input, uint64_t bytes);

// The next line, NUL-terminated and writable, without its LF or CRLF, and without a UTF-8 byte
// order mark. NULL at the end, or when the input breaks.
char *hs_input_line(hs_input *input, size_t *length);
// Of the line last returned, from 1.
uint64_t hs_input_line_number(const hs_input *input);

// Why the input ended early (a read error, a cut or corrupt archive, a line past the limit), with
// its name and place. NULL if it did not.
const hs_error *hs_input_failure(const hs_input *input);
// A file that breaks off is good as far as it goes, but one that passes a limit or fails its
// checksum is refused.
bool hs_input_check(const hs_input *input, hs_error *error);
// The same once a reader is done with it, with a warning for all that was left unread.
bool hs_input_finish(hs_input *input, hs_notes *warnings, hs_error *error);

// "NAME: line N: ..." and "NAME: offset N: ...". Both return false.
bool hs_input_fail_line(const hs_input *input, hs_error *error, const char *format, ...)
    HS_PRINTF(3, 4);
bool hs_input_fail_offset(const hs_input *input, hs_error *error, const char *format, ...)
    HS_PRINTF(3, 4);
