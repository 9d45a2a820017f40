// Makes a source of a list of files: finds their one format, and the logs in archives among them.
#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/memory.h"
#include "traces/format.h"

enum { MOST_MEMBERS = 2000 };

typedef struct {
    FILE *file; // Nameless, so that it goes away with the process.
    char *pipe_name;
} pipe_copy;

typedef struct {
    hs_input *input;
    const hs_format *format; // NULL if it is empty or unknown.
    hs_bytes copy;           // Of an archive's member: a mapped file, which `input` reads.
    bool is_empty;
} part;

struct hs_opened_files {
    const hs_format *format;
    pipe_copy *copies; // By path.
    HS_ARRAY(part) parts;
    HS_ARRAY(hs_input *) inputs; // Those of the parts that are to be read.
    bool are_unread, were_opened;
};

static bool is_pipe(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)));
}

FILE *hs_temporary_file(void) {
    const char *folder = getenv("TMPDIR");
    hs_text path = {0};
    hs_text_printf(&path, "%s/heapsim-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkstemp(path.items);
    if (descriptor >= 0)
        unlink(path.items);
    hs_array_free(&path);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

// The rest of the input, in a temporary file.
static FILE *copy_of(hs_input *input, hs_error *error) {
    FILE *file = hs_temporary_file();
    bool is_copied = file != NULL;
    for (hs_bytes next; is_copied && (next = hs_input_peek(input, 1)).length;) {
        is_copied = fwrite(next.bytes, 1, next.length, file) == next.length;
        hs_input_skip(input, next.length);
    }
    if (is_copied && fflush(file) == 0)
        return file;
    hs_fail(error,
            "%s: cannot keep a copy to read again: %s; set TMPDIR to a folder with room, or give a "
            "plain file",
            hs_input_name(input), strerror(errno));
    if (file)
        fclose(file);
    return NULL;
}

static bool copy_pipe(const char *path, hs_progress progress, pipe_copy *copy, hs_error *error) {
    hs_input *input = hs_input_open(path, progress, error);
    if (!input)
        return false;
    copy->pipe_name = hs_copy_string(hs_input_name(input));
    copy->file = copy_of(input, error);
    bool is_copied = copy->file && (!hs_input_failure(input) ||
                                    hs_fail(error, "%s", hs_input_failure(input)->message));
    hs_input_close(input);
    return is_copied;
}

static hs_input *open_path(hs_files *files, size_t index, hs_error *error) {
    const char *path = files->paths[index];
    pipe_copy *copy = &files->opened->copies[index];
    if (!copy->file && is_pipe(path)) {
        if (files->opened->were_opened) {
            hs_fail(error, "%s: a pipe cannot be read twice; save it to a file first", path);
            return NULL;
        }
        if (files->will_reread && !copy_pipe(path, files->options.progress, copy, error))
            return NULL;
    }
    if (!copy->file)
        return hs_input_open(path, files->options.progress, error);
    char copy_path[32];
    snprintf(copy_path, sizeof copy_path, "/proc/self/fd/%d", fileno(copy->file));
    hs_input *input = hs_input_open(copy_path, files->options.progress, error);
    if (input)
        hs_input_rename(input, copy->pipe_name);
    return input;
}

// The files of a rotated set are read in the order of their times, and an archive only in its own.
static bool keep_member(hs_files *files, hs_input *member, const hs_format *format,
                        hs_error *error) {
    if (files->opened->parts.count >= MOST_MEMBERS)
        return hs_fail(error, "%s: the archive holds more logs than the limit of %d",
                       hs_input_name(member), MOST_MEMBERS);
    FILE *file = copy_of(member, error);
    if (!file)
        return false;
    size_t length = (size_t)ftell(file);
    const void *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (bytes == MAP_FAILED)
        hs_fail(error, "%s: cannot read its copy: %s", hs_input_name(member), strerror(errno));
    fclose(file);
    if (bytes == MAP_FAILED)
        return false;
    hs_bytes copy = {bytes, length};
    hs_array_push(&files->opened->parts,
                  (part){hs_input_open_memory(hs_input_name(member), copy), format, copy, false});
    return true;
}

static bool check_member(hs_files *files, const hs_input *member, hs_error *error) {
    if (hs_input_failure(member))
        hs_notes_add(&files->warnings, "%s", hs_input_failure(member)->message);
    return hs_input_check(member, error);
}

// Takes all the logs, unless a file of another kind comes first. That is read where it lies, since
// it may be a dump of any size. The archive is the part at `index`.
static bool take_members(hs_files *files, size_t index, hs_error *error) {
    struct hs_opened_files *opened = files->opened;
    hs_input *member = opened->parts.items[index].input;
    const hs_format *format = opened->parts.items[index].format;
    const hs_format *named = files->options.format ? format : NULL;
    unsigned wanted = files->wanted_families ? files->wanted_families : HS_ANY_FAMILY;
    for (bool has_member = true; has_member;) {
        if (format && format->families & wanted & HS_FAMILY_LOG) {
            if (!keep_member(files, member, format, error))
                return false;
        } else if (format && format->families & wanted && opened->parts.count == index + 1) {
            opened->parts.items[index].format = format;
            return true;
        }
        if (!check_member(files, member, error))
            return false;
        has_member = hs_input_next_member(member);
        format = has_member ? hs_format_find(member, named, error) : NULL;
    }
    opened->parts.items[index].format = NULL;
    opened->parts.items[index].is_empty = true;
    if (!check_member(files, member, error))
        return false;
    if (opened->parts.count > index + 1)
        return true;
    if (hs_input_failure(member))
        return hs_fail(error, "%s", hs_input_failure(member)->message);
    return hs_fail(error, "%s: no file in this archive is %s that heapsim knows",
                   hs_input_name(member),
                   wanted == HS_FAMILY_LOG    ? "a GC log"
                   : wanted == HS_FAMILY_DUMP ? "a heap dump"
                                              : "a stream, trace, heap dump or GC log");
}

// Why a file has no format goes to `problem`: among logs that does not stop the rest.
static bool add_parts(hs_files *files, size_t index, hs_error *problem, hs_error *error) {
    const hs_format *named = NULL;
    if (files->options.format && !(named = hs_format_named(files->options.format, error)))
        return false;
    hs_input *input = open_path(files, index, error);
    if (!input)
        return false;
    part added = {.input = input, .format = hs_format_find(input, named, problem)};
    added.is_empty = !hs_input_peek(input, 1).length && !hs_input_failure(input);
    hs_array_push(&files->opened->parts, added);
    if (hs_input_is_member(input))
        return take_members(files, files->opened->parts.count - 1, error);
    return added.format || hs_input_check(input, error);
}

static void close_parts(hs_files *files) {
    struct hs_opened_files *opened = files->opened;
    for (size_t i = 0; i < opened->parts.count; i++) {
        const part *each = &opened->parts.items[i];
        hs_input_close(each->input);
        if (each->copy.bytes)
            munmap((void *)each->copy.bytes, each->copy.length);
    }
    opened->parts.count = opened->inputs.count = 0;
    opened->are_unread = false;
}

// The first file that was named decides. Of an archive's logs, the largest does.
static const part *leading_part(const struct hs_opened_files *opened) {
    const part *leader = NULL;
    for (size_t i = 0; i < opened->parts.count; i++) {
        const part *each = &opened->parts.items[i];
        if (each->format && !each->copy.bytes)
            return each;
        if (each->format && (!leader || each->copy.length > leader->copy.length))
            leader = each;
    }
    return leader;
}

static bool choose_inputs(hs_files *files, const hs_error *problem, hs_error *error) {
    struct hs_opened_files *opened = files->opened;
    const part *leader = leading_part(opened);
    for (size_t i = 0; i < opened->parts.count; i++) {
        const part *each = &opened->parts.items[i];
        const char *name = hs_input_name(each->input);
        if (!leader || (!each->format && !(leader->format->families & HS_FAMILY_LOG)))
            return hs_fail(error, "%s", problem->message);
        if (each->format == leader->format)
            hs_array_push(&opened->inputs, each->input);
        else if (each->format && !each->copy.bytes)
            return hs_fail(error, "%s is %s but %s is %s; give files of one format",
                           hs_input_name(leader->input), leader->format->name, name,
                           each->format->name);
        else if (!each->is_empty)
            hs_notes_add(
                &files->warnings,
                "%s was left out: it shows nothing to read in the format of the others, %s.", name,
                leader->format->name);
    }
    if (!leader)
        return hs_fail(error, "no input file was named");
    if (opened->inputs.count > 1 && !leader->format->reads_series)
        return hs_fail(error, "several %s files do not make one stream; give one at a time",
                       leader->format->name);
    opened->format = leader->format;
    files->input_count = opened->inputs.count;
    return true;
}

static bool open_all(hs_files *files, hs_error *error) {
    hs_error problem = {0};
    for (size_t i = 0; i < files->path_count; i++)
        if (!add_parts(files, i, &problem, error))
            return false;
    return choose_inputs(files, &problem, error);
}

static bool make_ready(hs_files *files, hs_error *error) {
    if (!files->opened) {
        files->opened = hs_alloc(1, sizeof *files->opened);
        files->opened->copies = hs_alloc(files->path_count, sizeof *files->opened->copies);
    }
    if (!files->opened->are_unread) {
        close_parts(files);
        files->opened->are_unread = open_all(files, error);
        files->opened->were_opened = true;
    }
    return files->opened->are_unread;
}

const hs_format *hs_files_format(hs_files *files, hs_error *error) {
    bool is_known = files->opened && files->opened->format;
    return is_known || make_ready(files, error) ? files->opened->format : NULL;
}

hs_input *const *hs_files_inputs(hs_files *files, hs_error *error) {
    if (!make_ready(files, error))
        return NULL;
    files->opened->are_unread = false;
    return files->opened->inputs.items;
}

static bool read_files(void *context, hs_stream *stream, hs_sink sink, hs_error *error) {
    hs_files *files = context;
    hs_input *const *inputs = hs_files_inputs(files, error);
    if (!inputs)
        return false;
    const hs_format *format = files->opened->format;
    stream->format = format->name;
    hs_reading reading = {format, inputs, files->input_count, &files->options, stream, sink};
    bool is_read = format->read(&reading, error);
    hs_notes_add_all(&stream->warnings, &files->warnings);
    for (size_t i = 0; is_read && i < files->input_count; i++)
        is_read = hs_input_finish(inputs[i], &stream->warnings, error);
    close_parts(files);
    return is_read;
}

hs_source hs_files_source(hs_files *files) {
    return (hs_source){read_files, files};
}

void hs_files_close(hs_files *files) {
    struct hs_opened_files *opened = files->opened;
    if (!opened)
        return;
    close_parts(files);
    for (size_t i = 0; i < files->path_count; i++) {
        if (opened->copies[i].file)
            fclose(opened->copies[i].file);
        free(opened->copies[i].pipe_name);
    }
    hs_array_free(&opened->parts);
    hs_array_free(&opened->inputs);
    hs_notes_free(&files->warnings);
    free(opened->copies);
    free(opened);
    files->opened = NULL;
}
