#include "engine/io/arrow/parts.h"

#include <unistd.h>

#include "engine/device/memory.h"
#include "engine/io/arrow/library.h"
#include "engine/io/text/scanner.h"

enum { LEAST_SPOOL_GROWTH = 64 << 10, STREAM_END_BYTES = 8 };

static bool starts_with(const void *bytes, size_t length, const char *magic, size_t magic_length) {
    return length >= magic_length && memcmp(bytes, magic, magic_length) == 0;
}

/* Text may start with the same letters, but has no control characters after them. */
static bool starts_with_word(const void *bytes, size_t length, const char *word) {
    const unsigned char *characters = bytes;
    bool is_binary = false;
    for (size_t i = 0; i < length; i++) {
        is_binary |= characters[i] < '\t' || (characters[i] > '\r' && characters[i] < 0x1a);
    }
    return is_binary && starts_with(bytes, length, word, strlen(word));
}

static bool starts_as_parquet(const void *bytes, size_t length) {
    return starts_with_word(bytes, length, "PAR1");
}

static bool starts_as_stream(const void *bytes, size_t length) {
    return starts_with(bytes, length, "\xff\xff\xff\xff", 4);
}

static bool starts_as_arrow(const void *bytes, size_t length) {
    return starts_with_word(bytes, length, "ARROW1") || starts_as_stream(bytes, length);
}

bool starts_as_columnar(const void *bytes, size_t length) {
    return starts_as_parquet(bytes, length) || starts_as_arrow(bytes, length);
}

bool stream_is_columnar(const InputStream *stream) {
    const OpenFiles *files = files_of_source(stream->source);
    return (files && files->is_folder) || starts_as_columnar(stream->peeked, stream->peeked_end);
}

void parts_free(FileParts *parts) {
    for (size_t i = 0; i < parts->count; i++) {
        memory_free(parts->items[i].path);
        memory_free((void *)parts->items[i].input.bytes);
    }
    memory_free(parts->items);
    spool_free(parts->spool);
    *parts = (FileParts){0};
}

/* With no input yet. A daemon that lacks the module refuses it before it is spooled. */
static FilePart *add_part(Run *run, FileParts *parts, const char *path, const void *first_bytes,
                          size_t length) {
    ArrowContainer container = starts_as_parquet(first_bytes, length)  ? CONTAINER_PARQUET
                               : starts_as_stream(first_bytes, length) ? CONTAINER_IPC_STREAM
                                                                       : CONTAINER_IPC_FILE;
    if (!starts_as_columnar(first_bytes, length)) {
        fail(&run->error, STATUS_BAD_FILE, "%.150s%sthe file is %s", path, path[0] ? ": " : "",
             length == 0 ? "empty" : "neither Parquet nor Arrow");
        return NULL;
    }
    if (parts->count == MAX_PARTS) {
        fail(&run->error, STATUS_TOO_LARGE, "there are more than the limit of %d parts", MAX_PARTS);
        return NULL;
    }
    FilePart *items = arrow_module(container, &run->error)
                          ? memory_resize(run, parts->items, parts->count + 1, sizeof *items)
                          : NULL;
    parts->items = items ? items : parts->items;
    char *copy = items ? memory_allocate(run, strlen(path) + 1, 1) : NULL;
    if (!copy) {
        return NULL;
    }
    items[parts->count] =
        (FilePart){.path = memcpy(copy, path, strlen(path) + 1), .container = container};
    return &items[parts->count++];
}

/* Arrow takes a stream that stops between two batches for a whole one. */
static bool check_end(Run *run, const FilePart *part) {
    const ArrowInput *input = &part->input;
    char end[STREAM_END_BYTES] = "";
    if (part->container != CONTAINER_IPC_STREAM) {
        return true;
    }
    if (input->size >= sizeof end && input->bytes) {
        memcpy(end, (const char *)input->bytes + input->size - sizeof end, sizeof end);
    } else if (input->size >= sizeof end && input->read) {
        input->read(input->context, input->start + input->size - sizeof end, end, sizeof end);
    } else if (input->size >= sizeof end &&
               pread(input->descriptor, end, sizeof end, (off_t)(input->size - sizeof end)) < 0) {
        return fail(&run->error, STATUS_BAD_FILE, "`path`: the file cannot be read: %m");
    }
    ArrowClient client = {run, part->container, .path = part->path[0] ? part->path : NULL};
    return memcmp(end, "\xff\xff\xff\xff\0\0\0\0", sizeof end) == 0 ||
           arrow_refuse_damage(&client,
                               "the stream has no end mark, which its writer's close adds");
}

static bool spool(InputStream *stream, ArrowInput *input) {
    while (!stream->ended || stream->peeked_begin < stream->peeked_end) {
        uint64_t growth = max_u64(input->size / 8, LEAST_SPOOL_GROWTH);
        char *bytes = memory_resize(stream->run, (void *)input->bytes, input->size + growth, 1);
        input->bytes = bytes ? bytes : input->bytes;
        int64_t got = bytes ? input_read(stream, bytes + input->size, growth) : -1;
        if (got < 0) {
            return false;
        }
        input->size += got;
    }
    const void *fitted = memory_resize(stream->run, (void *)input->bytes, input->size, 1);
    input->bytes = fitted ? fitted : input->bytes;
    return fitted != NULL;
}

static bool read_spool(void *spool, uint64_t offset, void *destination, uint64_t count) {
    return spool_read(spool, offset, destination, count);
}

static bool spool_in_cluster(FileParts *parts, InputStream *stream, ArrowInput *input) {
    Spool *spool = parts->spool ? parts->spool : spool_create(stream->run, parts->dealer);
    parts->spool = spool;
    if (!spool) {
        return false;
    }
    *input = (ArrowInput){.read = read_spool, .context = spool, .start = spool_size(spool)};
    char bytes[LEAST_SPOOL_GROWTH];
    int64_t got = 0;
    while ((got = input_read(stream, bytes, sizeof bytes)) > 0 && spool_append(spool, bytes, got)) {
        input->size += got;
    }
    return got == 0;
}

static TextField after_last(const char *path, char mark) {
    const char *start = strrchr(path, mark) ? strrchr(path, mark) + 1 : path;
    return (TextField){(char *)start, strlen(start), BARE};
}

/* Any other file in a folder may hold rows, so it is refused and not passed over. */
static bool is_note(const char *path) {
    TextField name = after_last(path, '/');
    return field_starts_with(name, "readme") || field_starts_with(name, "licen") ||
           field_is_among(after_last(path, '.'), "md html pdf json yaml yml");
}

/* What Spark and its like leave beside the parts. */
static bool is_marker(const char *path) {
    TextField name = after_last(path, '/');
    return field_is(name, "_SUCCESS") || field_starts_with(name, "_committed") ||
           field_starts_with(name, "_started");
}

static bool add_open_file(Run *run, FileParts *parts, const OpenFile *file) {
    char first_bytes[PEEK_BYTES];
    ssize_t length = pread(file->descriptor, first_bytes, sizeof first_bytes, 0);
    if (length < 0) {
        return fail(&run->error, STATUS_BAD_FILE, "`path`: the file cannot be read: %m");
    }
    if (is_note(file->path) && !starts_as_columnar(first_bytes, length)) {
        return true;
    }
    if (file->path[0] && length > 0 && !starts_as_columnar(first_bytes, length)) {
        return fail(
            &run->error, STATUS_INVALID,
            "`path` is not a regular file, or a folder of Parquet or Arrow parts: it holds %.200s",
            file->path);
    }
    FilePart *part = add_part(run, parts, file->path, first_bytes, length);
    if (!part) {
        return false;
    }
    part->input = (ArrowInput){.descriptor = file->descriptor, .size = file->size};
    return check_end(run, part);
}

bool parts_add(FileParts *parts, InputStream *stream, const char *path) {
    Run *run = stream->run;
    const OpenFiles *files = files_of_source(stream->source);
    if (!files) {
        FilePart *part = add_part(run, parts, path, stream->peeked, stream->peeked_end);
        return part &&
               (parts->dealer ? spool_in_cluster(parts, stream, &part->input)
                              : spool(stream, &part->input)) &&
               check_end(run, part);
    }
    for (size_t i = 0; i < files->count; i++) {
        if (!add_open_file(run, parts, &files->items[i])) {
            return false;
        }
    }
    return parts->count > 0 ||
           fail(&run->error, STATUS_INVALID, "`path` is a folder with no Parquet or Arrow file");
}

/* What follows the folder, or NULL if the path is not within it. */
static const char *within_folder(const char *path, const char *folder) {
    size_t length = strlen(folder);
    length -= length > 0 && folder[length - 1] == '/';
    path += strncmp(path, "./", 2) == 0 && strncmp(folder, "./", 2) != 0 ? 2 : 0;
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

bool parts_offer(FileParts *parts, InputStream *stream, const char *path, const char *wanted,
                 bool *is_taken) {
    const char *own = wanted ? within_folder(path, wanted) : path;
    if (own && !check_not_table_log(own, &stream->run->error)) {
        return false;
    }
    *is_taken = own && (is_marker(own) || stream_is_columnar(stream) || (wanted && !is_note(own)));
    return !*is_taken || path_is_hidden(own) || parts_add(parts, stream, own);
}
