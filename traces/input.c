// A buffer over a descriptor, over memory, or over a layer that reads another such buffer.
#include "traces/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/arithmetic.h"
#include "sim/base/array.h"
#include "sim/base/clock.h"
#include "sim/base/memory.h"
#include "traces/layer.h"

enum {
    FIRST_READ_BYTES = 4096, // Reads double from here, so that a small input needs a small buffer.
    READ_BYTES = 256 * 1024, // Small enough to be still in the cache when it is parsed.
    HEAD_WAIT_MILLISECONDS = 250,
};

struct hs_input {
    char *name;
    HS_ARRAY(uint8_t) buffer;
    size_t start;           // Of the unread bytes in the buffer.
    uint64_t buffer_offset; // Of the buffer in the input.
    uint64_t line_number;
    bool has_ended, has_failed, is_refused;
    hs_error failure;

    // Where the bytes come from: `layer` if there is one, else `descriptor`, else `memory`.
    hs_layer *layer;
    int descriptor;
    hs_bytes memory;

    uint64_t total_bytes;
    hs_progress progress;
};

hs_input *hs_input_open(const char *path, hs_progress progress, hs_error *error) {
    bool is_standard = strcmp(path, "-") == 0;
    const char *name = is_standard ? "standard input" : path;
    int descriptor =
        is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        hs_fail(error, "%s: cannot open it: %s", name, strerror(errno));
    } else if (S_ISDIR(status.st_mode)) {
        hs_fail(error, "%s: this is a folder; name a file in it", name);
    } else {
        hs_input *input = hs_input_open_memory(name, (hs_bytes){0});
        input->descriptor = descriptor;
        input->total_bytes = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
        input->progress = progress;
        return input;
    }
    if (descriptor >= 0)
        close(descriptor);
    return NULL;
}

hs_input *hs_input_open_memory(const char *name, hs_bytes bytes) {
    hs_input *input = hs_alloc(1, sizeof *input);
    *input = (hs_input){.name = hs_copy_string(name), .descriptor = -1, .memory = bytes};
    hs_array_reserve(&input->buffer, 1);
    return input;
}

void hs_input_close(hs_input *input) {
    if (!input)
        return;
    if (input->layer) {
        if (input->layer->release)
            input->layer->release(input->layer);
        hs_input_close(input->layer->below);
        free(input->layer);
    }
    if (input->descriptor >= 0)
        close(input->descriptor);
    hs_array_free(&input->buffer);
    free(input->name);
    free(input);
}

const char *hs_input_name(const hs_input *input) {
    return input->name;
}

void hs_input_rename(hs_input *input, const char *name) {
    char *copy = hs_copy_string(name);
    free(input->name);
    input->name = copy;
}

uint64_t hs_input_offset(const hs_input *input) {
    return input->buffer_offset + input->start;
}

void hs_input_tell_progress(const hs_input *input) {
    if (input->progress.report)
        input->progress.report(input->progress.context, hs_input_offset(input), input->total_bytes);
}

uint64_t hs_input_line_number(const hs_input *input) {
    return input->line_number;
}

bool hs_input_check(const hs_input *input, hs_error *error) {
    return !input->is_refused || hs_fail(error, "%s", input->failure.message);
}

const hs_error *hs_input_failure(const hs_input *input) {
    return input->has_failed ? &input->failure : NULL;
}

static size_t unread_bytes(const hs_input *input) {
    return input->buffer.count - input->start;
}

// The lowest layer to fail is the cause.
static void note_layer_failure(hs_input *input) {
    const hs_layer *layer = input->layer;
    input->has_failed = layer->problem || layer->below->has_failed;
    input->is_refused = layer->is_corrupt || layer->below->is_refused;
    if (layer->below->has_failed)
        input->failure = layer->below->failure;
    else if (layer->is_corrupt)
        hs_fail(&input->failure, "%s: the file is corrupt (%s); copy it again", input->name,
                layer->problem);
    else if (layer->problem)
        hs_fail(&input->failure,
                "%s: cannot unpack it past %" PRIu64 " bytes (%s): the file is cut short or "
                "corrupt; copy it again",
                input->name, input->buffer_offset + input->buffer.count, layer->problem);
}

static size_t read_layer(hs_input *input, uint8_t *to, size_t room) {
    hs_layer *layer = input->layer;
    size_t length = layer->read(layer, to, room);
    // A member that is whole does not suffer from a break after it.
    if (!length && (layer->problem || !layer->next_member))
        note_layer_failure(input);
    return length;
}

static size_t read_descriptor(hs_input *input, uint8_t *to, size_t room) {
    uint64_t offset = input->buffer_offset + input->buffer.count;
    ssize_t length;
    while ((length = read(input->descriptor, to, room)) < 0 && (errno == EINTR || errno == EAGAIN))
        poll(&(struct pollfd){.fd = input->descriptor, .events = POLLIN}, 1, -1);
    if (length < 0) {
        input->has_failed = true;
        hs_fail(&input->failure, "%s: offset %" PRIu64 ": cannot read it: %s", input->name, offset,
                strerror(errno));
        return 0;
    }
    hs_input_tell_progress(input);
    return (size_t)length;
}

static size_t read_memory(hs_input *input, uint8_t *to, size_t room) {
    size_t length = hs_min(room, input->memory.length);
    if (length) {
        memcpy(to, input->memory.bytes, length);
        input->memory = (hs_bytes){input->memory.bytes + length, input->memory.length - length};
    }
    return length;
}

// One read. False at the end.
static bool read_more(hs_input *input) {
    if (input->has_ended)
        return false;
    // Moving no more than was used up keeps the work linear for a reader that peeks far ahead.
    if (input->start >= unread_bytes(input)) {
        memmove(input->buffer.items, input->buffer.items + input->start, unread_bytes(input));
        input->buffer_offset += input->start;
        input->buffer.count -= input->start;
        input->start = 0;
    }
    size_t room =
        hs_clamp(input->buffer_offset + input->buffer.count, FIRST_READ_BYTES, READ_BYTES);
    hs_array_reserve(&input->buffer, input->buffer.count + room + 1); // 1 for a line's NUL.
    uint8_t *to = input->buffer.items + input->buffer.count;
    size_t length = input->layer             ? read_layer(input, to, room)
                    : input->descriptor >= 0 ? read_descriptor(input, to, room)
                                             : read_memory(input, to, room);
    input->buffer.count += length;
    input->has_ended = length == 0;
    return length > 0;
}

hs_bytes hs_input_peek(hs_input *input, size_t wanted_bytes) {
    while (unread_bytes(input) < wanted_bytes && read_more(input))
        ;
    return (hs_bytes){input->buffer.items + input->start, unread_bytes(input)};
}

static bool has_more_by(const hs_input *input, int64_t deadline_milliseconds) {
    int64_t wait = deadline_milliseconds - hs_now_milliseconds();
    struct pollfd source = {.fd = input->descriptor, .events = POLLIN};
    return input->descriptor < 0 || poll(&source, 1, wait > 0 ? (int)wait : 0) != 0;
}

hs_bytes hs_input_head(hs_input *input) {
    hs_input_peek(input, 1);
    int64_t deadline = hs_now_milliseconds() + HEAD_WAIT_MILLISECONDS;
    while (unread_bytes(input) < HS_INPUT_HEAD_BYTES && has_more_by(input, deadline) &&
           read_more(input))
        ;
    return (hs_bytes){input->buffer.items + input->start,
                      hs_min(unread_bytes(input), HS_INPUT_HEAD_BYTES)};
}

uint64_t hs_input_skip(hs_input *input, uint64_t bytes) {
    uint64_t left = bytes;
    do {
        size_t step = hs_min(left, unread_bytes(input));
        input->start += step;
        left -= step;
    } while (left && read_more(input));
    return bytes - left;
}

// The line's length without its LF. False if it is past the limit.
static bool find_line_end(hs_input *input, size_t *length) {
    size_t searched = 0;
    do {
        const uint8_t *line = input->buffer.items + input->start;
        const uint8_t *end = memchr(line + searched, '\n', unread_bytes(input) - searched);
        *length = searched = end ? (size_t)(end - line) : unread_bytes(input);
        if (end)
            break;
    } while (searched <= HS_MAX_LINE_BYTES && read_more(input));
    return *length <= HS_MAX_LINE_BYTES;
}

char *hs_input_line(hs_input *input, size_t *length) {
    size_t count;
    if (!find_line_end(input, &count)) {
        input->has_ended = input->has_failed = input->is_refused = true;
        input->start = input->buffer.count;
        hs_fail(&input->failure, "%s: line %" PRIu64 " is longer than the limit of %d MiB",
                input->name, input->line_number + 1, HS_MAX_LINE_BYTES >> 20);
        return NULL;
    }
    // Half a line from a broken input would be misread as a whole one.
    if (count == unread_bytes(input) && (!count || input->has_failed))
        return NULL;
    char *line = (char *)input->buffer.items + input->start;
    input->start += hs_min(count + 1, unread_bytes(input));
    if (count && line[count - 1] == '\r')
        count--;
    line[count] = '\0';
    if (input->line_number++ == 0 && strncmp(line, "\xef\xbb\xbf", 3) == 0) {
        line += 3;
        count -= 3;
    }
    if (length)
        *length = count;
    return line;
}

static void swap(hs_input *a, hs_input *b) {
    hs_input kept = *a;
    *a = *b;
    *b = kept;
}

void hs_input_add_layer(hs_input *input, hs_layer *layer) {
    layer->below = hs_input_open_memory(input->name, (hs_bytes){0});
    swap(input, layer->below);
    input->layer = layer;
}

size_t hs_input_depth(const hs_input *input) {
    return input->layer ? 1 + hs_input_depth(input->layer->below) : 0;
}

bool hs_input_is_member(const hs_input *input) {
    return input->layer && (input->layer->next_member || hs_input_is_member(input->layer->below));
}

static void drop_layer(hs_input *input) {
    hs_input *below = input->layer->below;
    input->layer->below = NULL;
    swap(input, below);
    hs_input_close(below);
}

bool hs_input_open_member(hs_input *input) {
    while (hs_input_is_member(input)) {
        hs_layer *layer = input->layer;
        if (layer->next_member) {
            const char *member = layer->next_member(layer);
            hs_text name = {0};
            hs_text_printf(&name, "%s%s%s", layer->below->name, member ? ": " : "",
                           member ? member : "");
            free(input->name);
            input->name = name.items;
            input->buffer.count = input->start = input->buffer_offset = input->line_number = 0;
            input->has_failed = input->is_refused = false;
            input->has_ended = !member;
            if (member)
                return true;
            note_layer_failure(input);
            if (input->has_failed || !hs_input_is_member(layer->below))
                return false;
        }
        drop_layer(input);
    }
    return false;
}

bool hs_input_finish(hs_input *input, hs_notes *warnings, hs_error *error) {
    if (input->has_ended && !input->has_failed && hs_input_is_member(input)) {
        char *name = hs_copy_string(input->name);
        if (hs_input_open_member(input))
            hs_notes_add(warnings, "%s: of the files in the archive, only this one was read", name);
        hs_input_rename(input, name);
        free(name);
    }
    bool is_told = !input->has_failed;
    for (size_t i = 0; !is_told && i < warnings->count; i++)
        is_told = strstr(warnings->items[i], input->failure.message);
    if (!is_told)
        hs_notes_add(warnings, "%s", input->failure.message);
    return hs_input_check(input, error);
}

bool hs_input_fail_line(const hs_input *input, hs_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return hs_fail_within(error, "%s: line %" PRIu64, input->name, input->line_number);
}

bool hs_input_fail_offset(const hs_input *input, hs_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return hs_fail_within(error, "%s: offset %" PRIu64, input->name, hs_input_offset(input));
}
