#include <inttypes.h>
#include <stdio.h>

#include "engine/io/snapshot.h"
#include "engine/io/snapshot/format.h"

/* The name and the report, as pairs of terminated strings. */
typedef struct {
    size_t length;
    char text[sizeof(LoadReport) + MAX_NAME_LENGTH + 96];
} SnapshotNotes;

static void add_note(SnapshotNotes *notes, char kind, const char *name, const char *value) {
    notes->length += 1 + snprintf(notes->text + notes->length, sizeof notes->text - notes->length,
                                  "%c%s%c%s", kind, name, '\0', value);
}

static void make_notes(const Graph *graph, SnapshotNotes *notes) {
    const LoadReport *report = &graph->load;
    notes->length = 0;
    add_note(notes, 'G', "", graph->name);
    char stamp[24];
    snprintf(stamp, sizeof stamp, "%016" PRIx64, graph->stamp);
    add_note(notes, 'S', "", stamp);
    for (const LoadFact *fact = report->facts; fact < report->facts + report->fact_count; fact++) {
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, fact->number);
        if (fact->kind == LOAD_FACT_TEXT) {
            add_note(notes, 'T', fact->name, fact->text);
        } else {
            add_note(notes, fact->kind == LOAD_FACT_FLAG ? 'F' : 'N', fact->name, number);
        }
    }
    for (int i = 0; i < report->warning_count; i++) {
        add_note(notes, 'W', "", report->warnings[i]);
    }
}

static const Ids *id_set(const Graph *graph, int set) {
    return set == COLUMN_IDS ? graph->col_ids : set == ROW_IDS ? graph->row_ids : graph->labels;
}

static StoredIds describe_ids(const Graph *graph, int set) {
    const Ids *ids = id_set(graph, set);
    if (!ids || (set != COLUMN_IDS && ids == graph->col_ids)) {
        return (StoredIds){.kind = ids ? STORED_AS_COLUMNS : STORED_NONE};
    }
    return (StoredIds){
        .kind = ids->kind == IDS_RANGE     ? STORED_RANGE
                : ids->kind == IDS_INTEGER ? STORED_INTEGERS
                                           : STORED_TEXTS,
        .count = ids->count,
        .declared = ids->by_position ? COUNT_OF_POSITIONS : ids->declared,
        .first = ids->kind == IDS_RANGE ? ids->first : 0,
        .text_bytes = ids->kind == IDS_TEXT ? ids->text_offsets[ids->count] : 0,
    };
}

/* Past the end of STORED_TYPES if it is not among them. */
static size_t stored_type(Type type) {
    size_t position = 0;
    while (position < COUNT_OF(STORED_TYPES) && STORED_TYPES[position] != type) {
        position++;
    }
    return position;
}

bool snapshot_can_hold(const Graph *graph, Error *error) {
    Type type = graph->matrix->type;
    return stored_type(type) < COUNT_OF(STORED_TYPES) ||
           fail(error, STATUS_INVALID,
                "values of the type %s cannot be kept in the data directory; send them with each "
                "job, or use a daemon with no --data-dir",
                TYPE_NAMES[type]);
}

static SnapshotHeader describe(const Graph *graph, const SnapshotNotes *notes) {
    const Matrix *matrix = graph->matrix;
    SnapshotHeader header = {
        .version = graph->version,
        .flags = (graph->directed ? FLAG_DIRECTED : 0) | (matrix_is_iso(matrix) ? FLAG_ISO : 0) |
                 (matrix->wide_offsets ? FLAG_WIDE_OFFSETS : 0) |
                 (matrix->symmetric ? FLAG_SYMMETRIC : 0) |
                 (matrix->loop_free ? FLAG_LOOP_FREE : 0),
        .type = stored_type(matrix->type),
        .rows = matrix->rows,
        .cols = matrix->cols,
        .stored_rows = matrix->stored_rows,
        .entries = matrix->entries,
        .self_loops = graph->self_loops,
        .notes_bytes = notes->length,
    };
    while (STORED_FORMATS[header.format] != matrix->format) {
        header.format++;
    }
    if (matrix_is_iso(matrix)) {
        memcpy(&header.iso_value, &matrix->iso_value.as, type_size(matrix->type));
    }
    for (int set = 0; set < ID_SETS; set++) {
        header.ids[set] = describe_ids(graph, set);
    }
    return header;
}

uint64_t snapshot_bytes(const Graph *graph) {
    SnapshotNotes notes;
    make_notes(graph, &notes);
    SnapshotHeader header = describe(graph, &notes);
    return stored_bytes(&header);
}

static bool write_ids(Sections *file, const StoredIds *stored, const Ids *ids) {
    if (stored->kind == STORED_INTEGERS) {
        return section_write(file, ids->integers, stored->count * sizeof *ids->integers);
    }
    return stored->kind != STORED_TEXTS ||
           (section_write(file, ids->text_offsets, (stored->count + 1) * sizeof(uint64_t)) &&
            section_write(file, ids->text, stored->text_bytes));
}

bool snapshot_write(Run *run, const Graph *graph, int descriptor) {
    Sections file = {.run = run, .descriptor = descriptor};
    Opening opening = {.version = SNAPSHOT_VERSION};
    memcpy(opening.magic, SNAPSHOT_MAGIC, sizeof opening.magic);
    SnapshotNotes notes;
    make_notes(graph, &notes);
    SnapshotHeader header = describe(graph, &notes);
    bool done = section_write(&file, &opening, sizeof opening) &&
                section_write(&file, &header, sizeof header) &&
                section_write(&file, notes.text, notes.length);
    for (int set = 0; done && set < ID_SETS; set++) {
        done = write_ids(&file, &header.ids[set], id_set(graph, set));
    }
    for (size_t i = 0; done && i < COUNT_OF(STORED_COMPONENTS); i++) {
        uint64_t bytes = 0;
        if (stored_component(&header, STORED_COMPONENTS[i], &bytes)) {
            const void *data = buffer_read(run, graph->matrix->components[STORED_COMPONENTS[i]]);
            done = data && section_write(&file, data, bytes);
        }
    }
    return done;
}
