#include <inttypes.h>
#include <stdio.h>

#include "engine/io/records.h"
#include "engine/io/snapshot.h"
#include "engine/io/snapshot/table.h"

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

static Ids *id_set(const Graph *graph, int set) {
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
        .text_bytes = ids_text_bytes(ids),
    };
}

static StoredPart describe_part(const Graph *graph) {
    PartPlace place = graph->place;
    return (StoredPart){
        .set = graph->stored_set,
        .index = place.index,
        .count = graph->stored_set ? place.count : 0,
        .first_row = place.rows.begin,
        .end_row = place.rows.end,
        .flags = place.is_symmetric ? PART_OF_SYMMETRIC : 0,
    };
}

static SnapshotHeader describe(const Graph *graph, const SnapshotNotes *notes) {
    const Matrix *matrix = graph->matrix;
    SnapshotHeader header = {
        .version = graph->version,
        .flags = (graph->directed ? FLAG_DIRECTED : 0) | (matrix_is_iso(matrix) ? FLAG_ISO : 0) |
                 (matrix->wide_offsets ? FLAG_WIDE_OFFSETS : 0) |
                 (matrix->symmetric ? FLAG_SYMMETRIC : 0) |
                 (matrix->loop_free ? FLAG_LOOP_FREE : 0),
        .type = matrix->type,
        .rows = matrix->rows,
        .cols = matrix->cols,
        .stored_rows = matrix->stored_rows,
        .entries = matrix->entries,
        .self_loops = graph->self_loops,
        .notes_bytes = notes->length,
        .part = describe_part(graph),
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

uint64_t section_bytes(uint64_t body_bytes) {
    return sizeof(SectionHeading) + body_bytes + 2 * (uint64_t)CHECKSUM_BYTES;
}

uint64_t snapshot_bytes(const Graph *graph) {
    SnapshotNotes notes;
    make_notes(graph, &notes);
    SnapshotHeader header = describe(graph, &notes);
    uint64_t total =
        sizeof(Opening) + CHECKSUM_BYTES + section_bytes(sizeof(MatrixSection)) + section_bytes(0);
    if (graph->table) {
        total += table_sections_bytes(graph->table);
    }
    if (header.part.count > 0) {
        total += section_bytes(sizeof header.part);
    }
    if (graph->record) {
        total += section_bytes(graph->record->count * sizeof(StoredField));
    }
    for (int array = 0; array < ARRAY_COUNT; array++) {
        uint64_t bytes = 0;
        total += stored_array(&header, array, &bytes) ? section_bytes(bytes) : 0;
    }
    return total;
}

bool write_section(SnapshotFile *file, int section, const void *body, uint64_t bytes) {
    SectionHeading heading = {.index = SECTIONS[section].index, .bytes = bytes};
    snprintf(heading.name, sizeof heading.name, "%s", SECTIONS[section].name);
    return block_write(file, &heading, sizeof heading) && block_write(file, body, bytes);
}

static bool write_matrix_section(SnapshotFile *file, const SnapshotHeader *header) {
    MatrixSection matrix = {
        .version = header->version,
        .flags = header->flags,
        .format = header->format,
        .rows = header->rows,
        .cols = header->cols,
        .stored_rows = header->stored_rows,
        .entries = header->entries,
        .self_loops = header->self_loops,
        .iso_value = header->iso_value,
    };
    snprintf(matrix.type, sizeof matrix.type, "%s", TYPE_NAMES[header->type]);
    memcpy(matrix.ids, header->ids, sizeof matrix.ids);
    return write_section(file, SECTION_MATRIX, &matrix, sizeof matrix);
}

static bool write_record_section(SnapshotFile *file, const RecordType *record) {
    StoredField fields[MAX_RECORD_FIELDS] = {0};
    for (int i = 0; i < record->count; i++) {
        const RecordField *field = &record->fields[i];
        snprintf(fields[i].name, sizeof fields[i].name, "%s", field->name);
        snprintf(fields[i].type, sizeof fields[i].type, "%s", field_type_name(field));
        fields[i].offset = field->offset;
    }
    return write_section(file, SECTION_RECORD, fields, record->count * sizeof *fields);
}

/* Of an array other than the notes. It may fail the run. `opened` holds each set of ids that has
 * been asked for. */
static const void *array_data(Run *run, const Graph *graph, int array, IdArrays opened[ID_SETS]) {
    if (array >= ARRAY_FIRST_COMPONENT) {
        Component component = STORED_COMPONENTS[array - ARRAY_FIRST_COMPONENT];
        return buffer_read(run, graph->matrix->components[component]);
    }
    int set = (array - ARRAY_FIRST_IDS) / 2;
    const Ids *ids = id_set(graph, set);
    IdArrays *arrays = &opened[set];
    if (!arrays->owner && !ids_open_arrays(run, ids, arrays)) {
        return NULL;
    }
    if (ids->kind == IDS_INTEGER) {
        return arrays->integers;
    }
    return array == array_of_ids(set) ? (const void *)arrays->text_offsets : arrays->text;
}

bool write_contents(SnapshotFile *file, const Graph *graph) {
    Run *run = file->run;
    Opening opening = {.version = SNAPSHOT_VERSION};
    memcpy(opening.magic, SNAPSHOT_MAGIC, sizeof opening.magic);
    SnapshotNotes notes;
    make_notes(graph, &notes);
    SnapshotHeader header = describe(graph, &notes);
    bool done = block_write(file, &opening, sizeof opening) &&
                write_matrix_section(file, &header) &&
                (header.part.count == 0 ||
                 write_section(file, SECTION_PART, &header.part, sizeof header.part)) &&
                (!graph->record || write_record_section(file, graph->record));
    IdArrays opened[ID_SETS] = {0};
    for (int array = 0; done && array < ARRAY_COUNT; array++) {
        uint64_t bytes = 0;
        if (stored_array(&header, array, &bytes)) {
            const void *data =
                array == ARRAY_NOTES ? notes.text : array_data(run, graph, array, opened);
            done = !failed(&run->error) && write_section(file, array, data, bytes);
        }
    }
    for (int set = 0; set < ID_SETS; set++) {
        ids_close_arrays(&opened[set]);
    }
    return done && (!graph->table || write_table_sections(file, graph->table)) &&
           write_section(file, SECTION_END, "", 0);
}

bool snapshot_write(Run *run, const Graph *graph, int descriptor) {
    return write_contents(&(SnapshotFile){.run = run, .descriptor = descriptor}, graph);
}
