/* Takes the wrappings off a file, one at a time, and hands what is left to its format's reader. */
#include "engine/io/load.h"

#include <stdio.h>
#include <strings.h>

#include "engine/io/formats/npz.h"
#include "engine/io/formats/reader.h"
#include "engine/io/members.h"

enum { MAX_WRAPPINGS = 4 };

typedef struct {
    const char *name;
    size_t offset;
    size_t length;
    const char *magic;
    bool has_members;
} Wrapping;

static const Wrapping WRAPPINGS[] = {
    {"gzip", 0, 2, "\x1f\x8b", false},
    {"bzip2", 4, 6, "1AY&SY", false},
    {"bzip2", 4, 6, "\x17\x72\x45\x38\x50\x90", false},
    {"xz", 0, 6,
     "\xfd"
     "7zXZ\0",
     false},
    {"zstd", 0, 4, "\x28\xb5\x2f\xfd", false},
    {"zstd", 0, 4, "\x50\x2a\x4d\x18", false},
    {"zip", 0, 4, "PK\3\4", true},
    {"tar", 257, 6, "ustar\0", true},
    {"tar", 257, 8, "ustar  \0", true},
};

/* One stream to be read into an intake, and what it was found in. */
typedef struct {
    Intake *intake;
    FileFormat format;
    int depth;
    char wrappings[48];
    bool in_archive;
} Source;

/* An archive is read once, from start to end, so its first candidate is parsed before it is known
 * whether a better one follows. */
typedef struct {
    Source source;
    MemberKind best; /* The kind of the member that the intake holds. */
    int rivals;      /* Later members of that kind. */
    Error fault;     /* Why that member could not be read. */
    uint64_t unpacked;
    char listing[256];
    Ids *vertices;
    bool says_undirected;
    NpzArrays arrays;
} Archive;

LoadOptions load_defaults(void) {
    return (LoadOptions){.format = FILE_AUTO,
                         .type = TYPE_AUTO,
                         .duplicates = DUPLICATES_AUTO,
                         .storage = FORMAT_AUTO,
                         .first_id = NOT_GIVEN,
                         .max_unpacked_bytes = (uint64_t)1 << 40};
}

static const Reader *begin_reading(const Source *source, FileFormat format) {
    Intake *intake = source->intake;
    intake->first_id = READERS[format]->first_id;
    intake->repeats = READERS[format]->repeats;
    report_text(&intake->report, "format", FILE_FORMAT_NAMES[format]);
    report_text(&intake->report, "compression", source->depth ? source->wrappings : "none");
    return READERS[format];
}

static bool read_text(void *context, Stream *stream) {
    const Source *source = context;
    CLEANUP(text_file_close) TextFile file;
    if (text_file_open(&file, source->intake, stream) &&
        begin_reading(source, format_of_text(source->format, file.head))->read_text(&file)) {
        return true;
    }
    return file.fault.error.status != STATUS_OK && fault_raise(stream->run, &file.fault, 0);
}

static bool read_unwrapped(Source *source, Stream *stream) {
    const LoadOptions *options = source->intake->options;
    if (options->member && !source->in_archive) {
        return fail(&stream->run->error, STATUS_INVALID,
                    "`member` is given, but the file is not a zip or tar archive");
    }
    source->format = format_of_bytes(source->format, stream);
    if (source->format != FILE_AUTO && READERS[source->format]->read_bytes) {
        return begin_reading(source, source->format)->read_bytes(source->intake, stream);
    }
    return options->encoding ? stream_decode(stream, options->encoding, read_text, source)
                             : read_text(source, stream);
}

static const Wrapping *wrapping_of(const Stream *stream) {
    for (const Wrapping *known = WRAPPINGS; known < WRAPPINGS + COUNT_OF(WRAPPINGS); known++) {
        if (stream->peeked_end >= known->offset + known->length &&
            memcmp(stream->peeked + known->offset, known->magic, known->length) == 0) {
            return known;
        }
    }
    return NULL;
}

static bool read_source(void *context, Stream *stream);

static bool read_decompressed(void *context, const char *path, Stream *stream) {
    (void)path;
    return read_source(context, stream);
}

static bool read_vertex_member(Archive *archive, Stream *stream) {
    LoadOptions options = load_defaults();
    options.comments = archive->source.intake->options->comments;
    options.quotes = archive->source.intake->options->quotes;
    options.encoding = archive->source.intake->options->encoding;
    options.max_unpacked_bytes = archive->source.intake->options->max_unpacked_bytes;
    SCOPED_INTAKE intake;
    SCOPED_IDS *same = NULL;
    Source source = archive->source;
    source.intake = &intake;
    source.format = FILE_VERTICES;
    ids_release(archive->vertices);
    archive->vertices = NULL;
    return intake_begin(&intake, stream->run, &options) && read_source(&source, stream) &&
           intake_resolve_ids(&intake, &archive->vertices, &same);
}

/* Graphalytics has "graph.NAME.directed = false" near the start. */
static bool read_properties(Archive *archive, Stream *stream) {
    char text[8192];
    int64_t length = stream_read(stream, text, sizeof text - 1);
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

static bool read_graph_member(Archive *archive, const char *path, Stream *stream) {
    Intake *intake = archive->source.intake;
    const LoadOptions *options = intake->options;
    Error *error = &stream->run->error;
    intake_free(intake);
    error_clear(&archive->fault);
    if (options->preview) {
        options->preview->column_count = 0;
    }
    if (intake_begin(intake, stream->run, options) && read_source(&archive->source, stream)) {
        report_text(&intake->report, "member", path);
        return true;
    }
    if (stream->broken || error->status == STATUS_NO_MEMORY) {
        return false;
    }
    fail(&archive->fault, error->status, "%.100s: %s", path, error->message);
    error_clear(error);
    return true;
}

static bool visit_member(Archive *archive, const char *path, Stream *stream) {
    MemberKind kind = member_kind(path, archive->source.intake->options->member);
    if (!archive->source.intake->options->member && npz_is_array(path, stream)) {
        return npz_read_array(&archive->arrays, archive->source.intake->options, path, stream);
    }
    if (kind == MEMBER_PROPERTIES) {
        return read_properties(archive, stream);
    }
    if (kind == MEMBER_WORKBOOK) {
        return fail(&stream->run->error, STATUS_BAD_FILE,
                    "the file is a spreadsheet workbook; save the sheet as CSV");
    }
    if (kind != MEMBER_OTHER || archive->source.intake->options->member) {
        size_t used = strlen(archive->listing);
        snprintf(archive->listing + used, sizeof archive->listing - used, "%s%s", used ? ", " : "",
                 path);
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
static bool read_member(void *context, const char *path, Stream *stream) {
    Archive *archive = context;
    stream->limit = archive->source.intake->options->max_unpacked_bytes;
    stream->passed = archive->unpacked;
    stream_peek(stream);
    bool done = visit_member(archive, path, stream) && stream_drain(stream);
    archive->unpacked = stream->passed;
    stream->abandoned = false; /* A later member may be the graph. */
    return done;
}

static bool read_npz(Archive *archive) {
    Intake *intake = archive->source.intake;
    Run *run = intake->run;
    const LoadOptions *options = intake->options;
    intake_free(intake);
    if (!intake_begin(intake, run, options)) {
        return false;
    }
    begin_reading(&archive->source, FILE_NPZ);
    return npz_finish(&archive->arrays, intake);
}

static void archive_free(Archive *archive) {
    npz_free(&archive->arrays);
}

static bool read_archive(Source source, Stream *stream) {
    Error *error = &stream->run->error;
    CLEANUP(archive_free) Archive archive = {.source = source};
    archive.source.in_archive = true;
    bool done = stream_unpack(stream, true, read_member, &archive);
    source.intake->more_vertices = archive.vertices;
    source.intake->undirected |= archive.says_undirected && archive.best == MEMBER_MAIN;
    if (!done) {
        return false;
    }
    if (archive.arrays.items[NPZ_FORMAT] || (archive.arrays.found && archive.best != MEMBER_MAIN)) {
        return read_npz(&archive);
    }
    if (archive.best == MEMBER_OTHER) {
        return fail(error, STATUS_INVALID, "the archive holds no graph%s%s%s",
                    source.intake->options->member ? " by the name in `member`" : "",
                    archive.listing[0] ? "; its files are " : "", archive.listing);
    }
    if (archive.rivals > 0) {
        return fail(error, STATUS_AMBIGUOUS,
                    "the archive holds several files that may be the graph; give `member` as one "
                    "of %s",
                    archive.listing);
    }
    return !failed(&archive.fault) ||
           fail(error, archive.fault.status, "%s", archive.fault.message);
}

static bool read_source(void *context, Stream *stream) {
    Source source = *(const Source *)context;
    const LoadOptions *options = source.intake->options;
    stream->limit = options->max_unpacked_bytes;
    stream_peek(stream);
    const Wrapping *wrapping = wrapping_of(stream);
    if (!wrapping) {
        return read_unwrapped(&source, stream);
    }
    if (source.depth++ == MAX_WRAPPINGS || (wrapping->has_members && source.in_archive)) {
        return fail(&stream->run->error, STATUS_TOO_LARGE,
                    "the file is packed past the limit of %d layers and one archive; unpack it "
                    "first",
                    MAX_WRAPPINGS);
    }
    size_t used = strlen(source.wrappings);
    snprintf(source.wrappings + used, sizeof source.wrappings - used, "%s%s", used ? ", " : "",
             wrapping->name);
    if (wrapping->has_members) {
        return read_archive(source, stream);
    }
    return strcmp(wrapping->name, "gzip") == 0
               ? stream_gunzip(stream, read_source, &source)
               : stream_unpack(stream, false, read_decompressed, &source);
}

Graph *graph_load(Run *run, ByteSource source, const LoadOptions *options) {
    SCOPED_INTAKE intake;
    Stream stream = {.run = run, .source = source};
    if (!intake_begin(&intake, run, options) ||
        !read_source(&(Source){.intake = &intake, .format = options->format}, &stream)) {
        return NULL;
    }
    if (intake.array) {
        return intake_finish_array(&intake);
    }
    if (intake.batches.count == 0) {
        fail(&run->error, STATUS_BAD_FILE, "the file unpacks to nothing");
        return NULL;
    }
    return intake_finish(&intake);
}
