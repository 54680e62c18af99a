/* Takes the wrappings off a table's file, and hands what is left to its format's reader. */
#include "engine/io/table/load.h"

#include <stdio.h>

#include "engine/io/formats/members.h"
#include "engine/io/stream/wrapping.h"
#include "engine/io/table/columnar.h"
#include "engine/io/table/csv.h"

const char *const TABLE_FORMAT_NAMES[TABLE_FORMAT_COUNT] = {
    [TABLE_CSV] = "csv", [TABLE_PARQUET] = "parquet", [TABLE_ARROW] = "arrow"};

typedef struct {
    const TableOptions *options;
    Wrappings wrappings;
    Table *table;
    LoadReport report;

    /* Of an archive. */
    uint64_t unpacked;
    FileParts parts;
    int candidates; /* The parts count as one. */
    char listing[256];
    Error fault; /* Why the first candidate could not be read. */
} TableLoad;

TableOptions table_load_defaults(void) {
    return (TableOptions){.file = load_defaults(), .format = TABLE_AUTO, .date_order = DATE_AUTO};
}

static bool read_csv(void *context, InputStream *stream) {
    TableLoad *load = context;
    load->table = csv_read(stream, load->options, &load->report);
    return load->table != NULL;
}

/* Spreadsheets and PowerShell save UTF-16 with a byte-order mark. */
static const char *marked_encoding(const InputStream *stream) {
    const unsigned char *bytes = stream->peeked;
    if (stream->peeked_end >= 4 &&
        (memcmp(bytes, "\xff\xfe\0\0", 4) == 0 || memcmp(bytes, "\0\0\xfe\xff", 4) == 0)) {
        return "utf-32";
    }
    bool is_marked = stream->peeked_end >= 2 &&
                     (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
    return is_marked ? "utf-16" : NULL;
}

static bool read_parts(TableLoad *load, Run *run, FileParts *parts) {
    load->table = table_from_parts(run, parts, load->options, &load->report);
    report_text(&load->report, "compression", wrappings_text(&load->wrappings));
    return load->table != NULL;
}

static bool read_unwrapped(TableLoad *load, InputStream *stream) {
    const LoadOptions *options = &load->options->file;
    if (!wrappings_check_member(&load->wrappings, options->member, &stream->run->error)) {
        return false;
    }
    TableFormat format = load->options->format;
    if (format == TABLE_AUTO ? stream_is_columnar(stream) : format != TABLE_CSV) {
        SCOPED_PARTS parts = {0};
        return parts_add(&parts, stream, "") && read_parts(load, stream->run, &parts);
    }
    report_text(&load->report, "format", TABLE_FORMAT_NAMES[TABLE_CSV]);
    report_text(&load->report, "compression", wrappings_text(&load->wrappings));
    const char *encoding = options->encoding ? options->encoding : marked_encoding(stream);
    return encoding ? input_decode(stream, encoding, read_csv, load) : read_csv(load, stream);
}

static bool read_source(void *context, InputStream *stream);

/* An archive is read once, so its first candidate is parsed before it is known to be the only one.
 */
static bool visit_member(TableLoad *load, const char *path, InputStream *stream) {
    Error *error = &stream->run->error;
    const char *wanted = load->options->file.member;
    MemberKind kind = member_kind(path, wanted);
    if (kind == MEMBER_WORKBOOK) {
        return fail(error, STATUS_BAD_FILE,
                    "the file is a spreadsheet workbook; save the sheet as CSV");
    }
    bool had_parts = load->parts.count > 0;
    bool is_part = false;
    input_peek(stream);
    if (load->options->format != TABLE_CSV &&
        !parts_offer(&load->parts, stream, path, wanted, &is_part)) {
        return false;
    }
    bool is_candidate = is_part ? !had_parts && load->parts.count > 0
                                : kind == MEMBER_MAIN || kind == MEMBER_CANDIDATE;
    if (is_candidate || wanted) {
        size_t used = strlen(load->listing);
        snprintf(load->listing + used, sizeof load->listing - used, "%s%s", used ? ", " : "", path);
    }
    if (!is_candidate || load->candidates++ > 0 || is_part) {
        return true;
    }
    if (read_source(load, stream)) {
        report_text(&load->report, "member", path);
        return true;
    }
    if (stream->broken || error->status == STATUS_NO_MEMORY) {
        return false;
    }
    fail(&load->fault, error->status, "%.100s: %s", path, error->message);
    error_clear(error);
    return true;
}

/* The members share one limit, those that are passed over included. */
static bool read_member(void *context, const char *path, InputStream *stream) {
    TableLoad *load = context;
    stream->limit = load->options->file.max_unpacked_bytes;
    stream->passed = load->unpacked;
    bool done = visit_member(load, path, stream) && input_drain(stream);
    load->unpacked = stream->passed;
    return done;
}

static bool read_archive(TableLoad *load, InputStream *stream) {
    Error *error = &stream->run->error;
    if (!input_unpack(stream, read_member, load)) {
        return false;
    }
    if (load->candidates == 0) {
        return fail(error, STATUS_INVALID, "the archive holds no table%s%s%s",
                    load->options->file.member ? " by the name in `member`" : "",
                    load->listing[0] ? "; its files are " : "", load->listing);
    }
    if (load->candidates > 1) {
        return fail(
            error, STATUS_AMBIGUOUS,
            "the archive holds several files that may be the table; give `member` as one of %s",
            load->listing);
    }
    return load->parts.count > 0 ? read_parts(load, stream->run, &load->parts)
                                 : run_take_error(stream->run, &load->fault);
}

static bool read_source(void *context, InputStream *stream) {
    TableLoad *load = context;
    stream->limit = load->options->file.max_unpacked_bytes;
    input_peek(stream);
    const Wrapping *wrapping = wrapping_of(stream);
    if (!wrapping) {
        return read_unwrapped(load, stream);
    }
    if (!wrappings_add(&load->wrappings, wrapping, &stream->run->error)) {
        return false;
    }
    return wrapping->codec ? input_decompress(stream, wrapping->codec, read_source, load)
                           : read_archive(load, stream);
}

Graph *table_load(Run *run, ByteSource source, const TableOptions *options) {
    TableLoad load = {.options = options};
    bool is_read = read_source(&load, &(InputStream){.run = run, .source = source});
    parts_free(&load.parts);
    SCOPED_TABLE *table = load.table;
    if (is_read && !table) {
        fail(&run->error, STATUS_BAD_FILE, "the file unpacks to nothing");
    }
    Graph *holder = is_read ? graph_of_table(run, table) : NULL;
    if (holder) {
        holder->load = load.report;
    }
    return holder;
}
