/* Takes the wrappings off a file, one at a time, and hands what is left to its format's reader. */
#include "engine/io/load.h"

#include <stdio.h>
#include <strings.h>

#include "engine/io/formats/columnar.h"
#include "engine/io/formats/members.h"
#include "engine/io/formats/npz.h"
#include "engine/io/formats/reader.h"
#include "engine/io/stream/wrapping.h"

/* One stream to be read into a loader, and what it was found in. */
typedef struct {
    Loader *loader;
    FileFormat format;
    Wrappings wrappings;
} Source;

/* An archive is read once, from start to end, so its first candidate is parsed before it is known
 * whether a better one follows. */
typedef struct {
    Source source;
    MemberKind best; /* The kind of the member that the loader holds. */
    int rivals;      /* Later members of that kind. */
    Error fault;     /* Why that member could not be read. */
    uint64_t unpacked;
    char listing[256];
    Ids *vertices;
    bool says_undirected;
    NpzArrays *arrays;
    FileParts *parts;
} Archive;

LoadOptions load_defaults(void) {
    return (LoadOptions){.format = FILE_AUTO,
                         .type = TYPE_AUTO,
                         .duplicates = DUPLICATES_AUTO,
                         .storage = FORMAT_AUTO,
                         .first_id = NOT_GIVEN,
                         .max_unpacked_bytes = (uint64_t)1 << 40};
}

#define FILE_FORMAT_NAME(constant, name, reader) name,
const char *const FILE_FORMAT_NAMES[FILE_FORMAT_COUNT] = {FILE_FORMAT_LIST(FILE_FORMAT_NAME)};

#define FILE_FORMAT_READER(constant, name, reader) &(reader),
static const Reader *const READERS[FILE_FORMAT_COUNT] = {FILE_FORMAT_LIST(FILE_FORMAT_READER)};

/* Gives `given` unless that is FILE_AUTO, and then FILE_AUTO for text. */
static FileFormat format_of_bytes(FileFormat given, const InputStream *peeked) {
    for (FileFormat format = 0; given == FILE_AUTO && format < FILE_FORMAT_COUNT; format++) {
        const Reader *reader = READERS[format];
        if (reader->recognises_bytes &&
            reader->recognises_bytes(peeked->peeked, peeked->peeked_end)) {
            return format;
        }
    }
    return given;
}

/* Any text that no reader recognises is taken for an edge list. */
static FileFormat format_of_text(FileFormat given, Scanner head) {
    for (FileFormat format = 0; given == FILE_AUTO && format < FILE_FORMAT_COUNT; format++) {
        const Reader *reader = READERS[format];
        if (reader->recognises_text && reader->recognises_text(head)) {
            return format;
        }
    }
    return given == FILE_AUTO ? FILE_EDGES : given;
}

static const Reader *begin_reading(const Source *source, FileFormat format) {
    Loader *loader = source->loader;
    loader->first_id = READERS[format]->first_id;
    loader->repeats = READERS[format]->repeats;
    report_text(&loader->report, "format", FILE_FORMAT_NAMES[format]);
    report_text(&loader->report, "compression", wrappings_text(&source->wrappings));
    return READERS[format];
}

static bool read_text(void *context, InputStream *stream) {
    const Source *source = context;
    CLEANUP(text_file_close) TextFile file;
    if (text_file_open(&file, source->loader, stream) &&
        begin_reading(source, format_of_text(source->format, file.head))->read_text(&file)) {
        return true;
    }
    return file.fault.error.status != STATUS_OK && fault_raise(stream->run, &file.fault, 0);
}

static bool read_unwrapped(Source *source, InputStream *stream) {
    const LoadOptions *options = source->loader->options;
    if (!wrappings_check_member(&source->wrappings, options->member, &stream->run->error)) {
        return false;
    }
    if (format_may_be_columnar(source->format) && stream_is_columnar(stream)) {
        source->format = FILE_PARQUET;
    }
    source->loader->files = options->encoding ? NULL : files_of_source(stream->source);
    source->format = format_of_bytes(source->format, stream);
    if (source->format != FILE_AUTO && READERS[source->format]->read_bytes) {
        return begin_reading(source, source->format)->read_bytes(source->loader, stream);
    }
    return options->encoding ? input_decode(stream, options->encoding, read_text, source)
                             : read_text(source, stream);
}

static bool read_source(void *context, InputStream *stream);

static bool read_vertex_member(Archive *archive, InputStream *stream) {
    LoadOptions options = load_defaults();
    options.comments = archive->source.loader->options->comments;
    options.quotes = archive->source.loader->options->quotes;
    options.encoding = archive->source.loader->options->encoding;
    options.max_unpacked_bytes = archive->source.loader->options->max_unpacked_bytes;
    SCOPED_LOADER loader;
    SCOPED_IDS *same = NULL;
    Source source = archive->source;
    source.loader = &loader;
    source.format = FILE_VERTICES;
    ids_release(archive->vertices);
    archive->vertices = NULL;
    return loader_begin(&loader, stream->run, &options) && read_source(&source, stream) &&
           loader_resolve_ids(&loader, &archive->vertices, &same);
}

/* Graphalytics has "graph.NAME.directed = false" near the start. */
static bool read_properties(Archive *archive, InputStream *stream) {
    char text[8192];
    int64_t length = input_read(stream, text, sizeof text - 1);
    if (length < 0) {
        return false;
    }
    text[length] = '\0';
    const char *key = strstr(text, ".directed");
    const char *value = key ? key + strlen(".directed") : "";
    value += strspn(value, " \t=:");
    archive->says_undirected = strncasecmp(value, "false", strlen("false")) == 0;
    return true;
}

static bool begin_again(Loader *loader) {
    Run *run = loader->run;
    const LoadOptions *options = loader->options;
    loader_free(loader);
    return loader_begin(loader, run, options);
}

static bool read_graph_member(Archive *archive, const char *path, InputStream *stream) {
    Loader *loader = archive->source.loader;
    const LoadOptions *options = loader->options;
    Error *error = &stream->run->error;
    error_clear(&archive->fault);
    if (options->preview) {
        options->preview->column_count = 0;
    }
    if (begin_again(loader) && read_source(&archive->source, stream)) {
        report_text(&loader->report, "member", path);
        return true;
    }
    if (stream->broken || error->status == STATUS_NO_MEMORY) {
        return false;
    }
    fail(&archive->fault, error->status, "%.100s: %s", path, error->message);
    error_clear(error);
    return true;
}

static void list_member(Archive *archive, const char *path) {
    size_t used = strlen(archive->listing);
    snprintf(archive->listing + used, sizeof archive->listing - used, "%s%s", used ? ", " : "",
             path);
}

static bool visit_member(Archive *archive, const char *path, InputStream *stream) {
    MemberKind kind = member_kind(path, archive->source.loader->options->member);
    if (!archive->source.loader->options->member && npz_is_array(path, stream)) {
        return npz_read_array(archive->arrays, archive->source.loader->options, path, stream);
    }
    size_t parts_before = archive->parts->count;
    bool is_part = false;
    if (format_may_be_columnar(archive->source.format) &&
        !parts_offer(archive->parts, stream, path, archive->source.loader->options->member,
                     &is_part)) {
        return false;
    }
    if (is_part) {
        if (parts_before == 0 && archive->parts->count > 0) {
            list_member(archive, path);
        }
        return true;
    }
    if (kind == MEMBER_PROPERTIES) {
        return read_properties(archive, stream);
    }
    if (kind == MEMBER_WORKBOOK) {
        return fail(&stream->run->error, STATUS_BAD_FILE,
                    "the file is a spreadsheet workbook; save the sheet as CSV");
    }
    if (kind != MEMBER_OTHER || archive->source.loader->options->member) {
        list_member(archive, path);
    }
    if (kind == MEMBER_VERTICES) {
        return read_vertex_member(archive, stream);
    }
    archive->rivals += kind != MEMBER_OTHER && kind == archive->best;
    if (kind <= archive->best) {
        return true;
    }
    archive->best = kind;
    archive->rivals = 0;
    return read_graph_member(archive, path, stream);
}

/* The members share one limit, those that are passed over included. */
static bool read_member(void *context, const char *path, InputStream *stream) {
    Archive *archive = context;
    stream->limit = archive->source.loader->options->max_unpacked_bytes;
    stream->passed = archive->unpacked;
    input_peek(stream);
    bool done = visit_member(archive, path, stream) && input_drain(stream);
    archive->unpacked = stream->passed;
    stream->abandoned = false; /* A later member may be the graph. */
    return done;
}

static bool read_archive(Source source, InputStream *stream) {
    Error *error = &stream->run->error;
    CLEANUP(npz_free) NpzArrays arrays = {0};
    SCOPED_PARTS parts = {.dealer = source.loader->options->dealer};
    Archive archive = {.source = source, .arrays = &arrays, .parts = &parts};
    bool done = input_unpack(stream, read_member, &archive);
    source.loader->more_vertices = archive.vertices;
    source.loader->undirected |= archive.says_undirected && archive.best == MEMBER_MAIN;
    if (!done) {
        return false;
    }
    if (arrays.items[NPZ_FORMAT] || (arrays.found && archive.best != MEMBER_MAIN)) {
        return begin_again(source.loader) && begin_reading(&source, FILE_NPZ) &&
               npz_finish(&arrays, source.loader);
    }
    if (parts.count > 0 && archive.best == MEMBER_OTHER) {
        return begin_reading(&source, FILE_PARQUET) && read_columnar_parts(source.loader, &parts);
    }
    if (archive.best == MEMBER_OTHER) {
        return fail(error, STATUS_INVALID, "the archive holds no graph%s%s%s",
                    source.loader->options->member ? " by the name in `member`" : "",
                    archive.listing[0] ? "; its files are " : "", archive.listing);
    }
    if (archive.rivals > 0 || (parts.count > 0 && archive.best == MEMBER_CANDIDATE)) {
        return fail(error, STATUS_AMBIGUOUS,
                    "the archive holds several files that may be the graph; give `member` as one "
                    "of %s",
                    archive.listing);
    }
    return run_take_error(stream->run, &archive.fault);
}

static bool read_source(void *context, InputStream *stream) {
    Source source = *(const Source *)context;
    const LoadOptions *options = source.loader->options;
    stream->limit = options->max_unpacked_bytes;
    input_peek(stream);
    const Wrapping *wrapping = wrapping_of(stream);
    if (!wrapping) {
        return read_unwrapped(&source, stream);
    }
    if (!wrappings_add(&source.wrappings, wrapping, &stream->run->error)) {
        return false;
    }
    return wrapping->codec ? input_decompress(stream, wrapping->codec, read_source, &source)
                           : read_archive(source, stream);
}

Graph *graph_load(Run *run, ByteSource source, const LoadOptions *options) {
    SCOPED_LOADER loader;
    InputStream stream = {.run = run, .source = source};
    if (!loader_begin(&loader, run, options) ||
        !read_source(&(Source){.loader = &loader, .format = options->format}, &stream)) {
        return NULL;
    }
    if (loader.array) {
        return loader_finish_array(&loader);
    }
    if (loader.batches.count == 0) {
        fail(&run->error, STATUS_BAD_FILE, "the file unpacks to nothing");
        return NULL;
    }
    return loader_finish(&loader);
}
