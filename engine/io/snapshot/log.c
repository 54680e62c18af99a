/* The log at a snapshot's end. A record is a section `change`, and then the change's parts, each as
 * a snapshot of its own. A record is synced before the next begins, so only the last can be torn.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "engine/io/snapshot/dedup.h"
#include "engine/io/snapshot/version_2.h"

typedef struct {
    int64_t version; /* These two are of the graph that the change gives. */
    uint64_t stamp;
    char duplicates[STORED_NAME_BYTES]; /* Empty for DUPLICATES_AUTO. */
    uint64_t removed_bytes;             /* 0 for a part that is absent. */
    uint64_t added_bytes;
} ChangeSection;

static_assert(sizeof(ChangeSection) == 48, "it may have no padding");

static const SectionHeading CHANGE_HEADING = {.name = "change", .bytes = sizeof(ChangeSection)};

enum { CHANGE_SECTION_BYTES = sizeof(SectionHeading) + sizeof(ChangeSection) + 2 * CHECKSUM_BYTES };

static uint64_t part_bytes(const Graph *part) {
    return part ? snapshot_bytes(part) : 0;
}

uint64_t snapshot_record_bytes(const Change *change) {
    return CHANGE_SECTION_BYTES + part_bytes(change->removed) + part_bytes(change->added);
}

bool snapshot_append(Run *run, const Change *change, const Graph *next, int descriptor,
                     uint64_t offset) {
    SnapshotFile file = {.run = run, .descriptor = descriptor, .offset = offset, .is_live = true};
    ChangeSection section = {
        .version = next->version,
        .stamp = next->stamp,
        .removed_bytes = part_bytes(change->removed),
        .added_bytes = part_bytes(change->added),
    };
    if (change->duplicates != DUPLICATES_AUTO) {
        snprintf(section.duplicates, sizeof section.duplicates, "%s",
                 DUPLICATES_NAMES[change->duplicates]);
    }
    return block_write(&file, &CHANGE_HEADING, sizeof CHANGE_HEADING) &&
           block_write(&file, &section, sizeof section) &&
           (!change->removed || write_contents(&file, change->removed)) &&
           (!change->added || write_contents(&file, change->added));
}

typedef struct {
    SnapshotFile file;
    uint64_t file_bytes;
    int64_t last_version;
    SnapshotLog log;
    DedupTable *dedup;
    DedupEntry *before_file; /* The table's latest entry that is another file's. */
} LogReader;

static bool read_duplicates(Run *run, ChangeSection *section, Duplicates *duplicates) {
    const char *name = printable(section->duplicates, sizeof section->duplicates);
    for (*duplicates = 0; *duplicates < DUPLICATES_COUNT; ++*duplicates) {
        if (strcmp(DUPLICATES_NAMES[*duplicates], name) == 0) {
            return true;
        }
    }
    return name[0] == '\0' ||
           fail(&run->error, STATUS_CONFLICT,
                "the snapshot has a change with `duplicates` of `%s`, which this release lacks; "
                "use a newer release",
                name);
}

static bool read_change_section(SnapshotFile *file, ChangeSection *section) {
    SectionHeading heading;
    if (!block_read(file, &heading, sizeof heading)) {
        return false;
    }
    return memcmp(&heading, &CHANGE_HEADING, sizeof heading) == 0
               ? block_read(file, section, sizeof *section)
               : refuse_section(file->run, heading);
}

static bool read_part(SnapshotFile *file, uint64_t bytes, Graph **part) {
    uint64_t end = file->offset + bytes;
    if (bytes > 0 && !(*part = read_contents(file, end, NULL))) {
        return false;
    }
    return file->offset == end || snapshot_damaged(file->run, "a change has the wrong length");
}

/* After a record could not be read. It is the log's tail, unless another came after it. */
static void end_at_unreadable_record(LogReader *reader, bool is_last) {
    Error *error = &reader->file.run->error;
    error_clear(error);
    if (is_last) {
        reader->log.tail = TAIL_UNREADABLE;
        return;
    }
    fail(error, STATUS_BAD_FILE,
         "the snapshot is damaged: record %" PRIu64 " of its log cannot be read, and is not the "
         "last; the file's first %" PRIu64 " bytes are an earlier version",
         reader->log.records + 1, reader->log.end);
}

/* With its length unknown, only a later heading can show that a record is not the last. */
static void end_at_unreadable_section(LogReader *reader) {
    Error *error = &reader->file.run->error;
    error_clear(error);
    if (reader->file_bytes - reader->log.end < CHANGE_SECTION_BYTES) {
        reader->log.tail = TAIL_CUT_OFF;
        return;
    }
    bool has_later = file_has_bytes(&reader->file, reader->log.end + 1, reader->file_bytes,
                                    &CHANGE_HEADING, sizeof CHANGE_HEADING);
    if (!failed(error)) {
        end_at_unreadable_record(reader, !has_later);
    }
}

/* False at a torn tail, with no error, or if the run has failed. */
static bool read_record(LogReader *reader, ChangeSection *section, Change *change) {
    SnapshotFile *file = &reader->file;
    const Error *error = &file->run->error;
    if (!read_change_section(file, section)) {
        if (error->status == STATUS_BAD_FILE) {
            end_at_unreadable_section(reader);
        }
        return false;
    }
    uint64_t left = reader->file_bytes - file->offset;
    if (section->removed_bytes > left || section->added_bytes > left - section->removed_bytes) {
        reader->log.tail = TAIL_CUT_OFF;
        return false;
    }
    if (!read_part(file, section->removed_bytes, &change->removed) ||
        !read_part(file, section->added_bytes, &change->added)) {
        if (error->status == STATUS_BAD_FILE) {
            end_at_unreadable_record(reader, section->removed_bytes + section->added_bytes == left);
        }
        return false;
    }
    return read_duplicates(file->run, section, &change->duplicates);
}

/* The next version. NULL with no error if the record is a torn tail. */
static Graph *replay_record(LogReader *reader, const Graph *current) {
    Run *run = reader->file.run;
    SCOPED_PINS(run); /* So that the versions on the way do not pile up. */
    ChangeSection section = {0};
    SCOPED_CHANGE change = {0};
    if (!read_record(reader, &section, &change)) {
        return NULL;
    }
    if (section.version < 1 || section.version - 1 != current->version) {
        snapshot_damaged(run, "the versions in its log do not follow one another");
        return NULL;
    }
    Graph *next = change_apply(run, current, &change);
    if (next) {
        memcpy(next->name, current->name, sizeof next->name);
        next->version = section.version;
        next->stamp = section.stamp;
    }
    return next;
}

/* Leaves the last version in `*graph`. */
static bool replay(LogReader *reader, Graph **graph) {
    SnapshotLog *log = &reader->log;
    if (log->end < reader->file_bytes && !log->takes_records) {
        return snapshot_damaged(reader->file.run, "it goes on after its end");
    }
    while (log->end < reader->file_bytes) {
        if ((*graph)->version >= reader->last_version) {
            log->tail = TAIL_UNWANTED;
            break;
        }
        Graph *next = replay_record(reader, *graph);
        if (!next) {
            break;
        }
        graph_release(*graph);
        *graph = next;
        log->end = reader->file.offset;
        log->records++;
        if (change_rebuilt(next)) {
            log->rebuilds++;
            dedup_forget_since(reader->dedup, reader->before_file);
        }
    }
    return !failed(&reader->file.run->error);
}

static Graph *read_first_version(LogReader *reader) {
    SnapshotFile *file = &reader->file;
    SCOPED_PINS(file->run);
    SCOPED_GRAPH *graph = read_contents(file, reader->file_bytes, reader->dedup);
    Opening opening;
    if (!graph || !block_read_at(file, (Place){0, sizeof opening}, &opening)) {
        return NULL;
    }
    reader->log = (SnapshotLog){
        .takes_records = opening.version > 1 && !graph_is_vector(graph),
        .begin = file->offset,
        .end = file->offset,
    };
    return graph_retain(graph);
}

SnapshotSurvey snapshot_survey(Run *run, int descriptor) {
    SnapshotFile file = {.run = run, .descriptor = descriptor};
    SnapshotHeader header = {0};
    struct stat status;
    SnapshotSurvey survey = {0};
    if (fstat(descriptor, &status) != 0 ||
        !read_opening_and_header(&file, status.st_size, &header)) {
        return survey;
    }
    survey.set = header.part.set;
    survey.log_begin = file.offset < (uint64_t)status.st_size ? file.offset : 0;
    for (size_t i = 0; i < COUNT_OF(STORED_COMPONENTS); i++) {
        Place place = header.places[ARRAY_FIRST_COMPONENT + i];
        if (STORED_COMPONENTS[i] == COMPONENT_INDICES && place.offset != 0) {
            survey.indices_mark = place.bytes << 32 | block_checksum(&file, place);
        }
    }
    return survey;
}

static Graph *read_file(Run *run, int descriptor, int64_t last_version, DedupTable *dedup,
                        SnapshotLog *log) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        fail(&run->error, STATUS_INTERNAL, "cannot find the snapshot's size");
        return NULL;
    }
    LogReader reader = {{.run = run, .descriptor = descriptor},
                        .file_bytes = status.st_size,
                        .last_version = last_version,
                        .dedup = dedup,
                        .before_file = dedup ? dedup->latest : NULL};
    SCOPED_GRAPH *graph = read_first_version(&reader);
    if (!graph || !replay(&reader, &graph)) {
        dedup_forget_since(dedup, reader.before_file);
        return NULL;
    }
    if (log) {
        *log = reader.log;
    }
    return graph_retain(graph);
}

Graph *snapshot_read(Run *run, int descriptor, DedupTable *dedup, SnapshotLog *log) {
    return read_file(run, descriptor, INT64_MAX, dedup, log);
}

Graph *snapshot_read_until(Run *run, int descriptor, int64_t version, SnapshotLog *log) {
    return read_file(run, descriptor, version, NULL, log);
}
