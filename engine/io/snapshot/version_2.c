#include "engine/io/snapshot/version_2.h"

#include <inttypes.h>

#include "engine/io/records.h"

const char *printable(char *name, size_t capacity) {
    name[capacity - 1] = '\0';
    for (char *at = name; *at; at++) {
        *at = (char)(*at >= ' ' && *at <= '~' ? *at : '?');
    }
    return name;
}

bool refuse_section(Run *run, SectionHeading heading) {
    return fail(&run->error, STATUS_CONFLICT,
                "the snapshot has a section `%s` (number %" PRIu32
                ") that this release cannot read; use a newer release",
                printable(heading.name, sizeof heading.name), heading.index);
}

static int section_of(const SectionHeading *heading) {
    int section = 0;
    while (section < SECTION_COUNT && (strcmp(SECTIONS[section].name, heading->name) != 0 ||
                                       SECTIONS[section].index != heading->index)) {
        section++;
    }
    return section;
}

/* Notes where the next section's body lies, and moves past it. */
static bool pass_section(SnapshotFile *file, uint64_t file_bytes, Place places[SECTION_COUNT]) {
    SectionHeading heading;
    if (!block_read(file, &heading, sizeof heading)) {
        return false;
    }
    printable(heading.name, sizeof heading.name);
    int section = section_of(&heading);
    bool is_known = section < SECTION_COUNT && heading.flags <= SECTION_OPTIONAL;
    bool is_column =
        places[SECTION_SEGMENTS].offset != 0 && strcmp(heading.name, COLUMN_SECTION) == 0;
    if (!is_known && !is_column &&
        !(section == SECTION_COUNT && heading.flags & SECTION_OPTIONAL)) {
        return refuse_section(file->run, heading);
    }
    Place body = {file->offset, heading.bytes};
    if (body.bytes > file_bytes || body.offset + body.bytes + CHECKSUM_BYTES > file_bytes) {
        return snapshot_damaged(file->run, "it is cut off");
    }
    file->offset += body.bytes + CHECKSUM_BYTES;
    if (is_known && places[section].offset != 0) {
        return snapshot_damaged(file->run, "it has a section twice");
    }
    if (is_known) {
        places[section] = body;
    }
    return true;
}

bool refuse_type(Run *run, const char *name) {
    return fail(&run->error, STATUS_CONFLICT,
                "the snapshot has the type `%s`, which this release lacks; use a newer release",
                name);
}

static bool read_record(const SnapshotFile *file, Place place, RecordType *record) {
    StoredField fields[MAX_RECORD_FIELDS];
    size_t count = place.bytes / sizeof *fields;
    if (count == 0 || place.bytes > sizeof fields || place.bytes % sizeof *fields != 0) {
        return snapshot_damaged(file->run, "its record type is missing or has the wrong size");
    }
    if (!block_read_at(file, place, fields)) {
        return false;
    }
    Error ignored = {0};
    bool is_sound = true;
    for (StoredField *field = fields; is_sound && field < fields + count; field++) {
        Type type = TYPE_AUTO;
        bool is_vertex = false;
        if (!field_type_named(printable(field->type, sizeof field->type), &type, &is_vertex)) {
            return refuse_type(file->run, field->type);
        }
        is_sound = record_add_field(record, printable(field->name, sizeof field->name), type,
                                    is_vertex, &ignored);
    }
    is_sound = is_sound && record_lay_out(record);
    for (size_t i = 0; is_sound && i < count; i++) {
        is_sound = record->fields[i].offset == fields[i].offset;
    }
    return is_sound || snapshot_damaged(file->run, "its record type breaks the rules for one");
}

static bool read_matrix_section(const SnapshotFile *file, const Place places[SECTION_COUNT],
                                SnapshotHeader *header) {
    MatrixSection matrix;
    if (places[SECTION_MATRIX].bytes != sizeof matrix) {
        return snapshot_damaged(file->run, "its section `matrix` is missing or has the wrong size");
    }
    if (!block_read_at(file, places[SECTION_MATRIX], &matrix)) {
        return false;
    }
    *header = (SnapshotHeader){
        .version = matrix.version,
        .flags = matrix.flags,
        .format = matrix.format,
        .rows = matrix.rows,
        .cols = matrix.cols,
        .stored_rows = matrix.stored_rows,
        .entries = matrix.entries,
        .self_loops = matrix.self_loops,
        .notes_bytes = places[ARRAY_NOTES].bytes,
        .iso_value = matrix.iso_value,
        .table = places[SECTION_TABLE],
        .segments = places[SECTION_SEGMENTS],
    };
    memcpy(header->ids, matrix.ids, sizeof matrix.ids);
    memcpy(header->places, places, sizeof header->places);
    const char *name = printable(matrix.type, sizeof matrix.type);
    for (int type = 0; type < TYPE_COUNT; type++) {
        if (strcmp(TYPE_NAMES[type], name) == 0) {
            header->type = (Type)type;
            return type != TYPE_RECORD ||
                   read_record(file, places[SECTION_RECORD], &header->record);
        }
    }
    return refuse_type(file->run, name);
}

static bool read_part_section(const SnapshotFile *file, Place place, SnapshotHeader *header) {
    StoredPart *part = &header->part;
    if (place.offset == 0) {
        return true;
    }
    if (place.bytes != sizeof *part) {
        return snapshot_damaged(file->run, "its section `part` has the wrong size");
    }
    if (!block_read_at(file, place, part)) {
        return false;
    }
    if (part->count > MAX_DEVICES) {
        return fail(&file->run->error, STATUS_CONFLICT,
                    "the snapshot is one of %" PRIu64 " parts, and this release reads up to %d; "
                    "use a newer release",
                    part->count, MAX_DEVICES);
    }
    return (part->set != 0 && part->index < part->count && part->first_row <= part->end_row &&
            part->end_row <= header->rows && part->flags <= PART_OF_SYMMETRIC &&
            header->ids[ROW_IDS].kind != STORED_NONE && header->table.offset == 0) ||
           snapshot_damaged(file->run, "its section `part` is out of range");
}

static bool arrays_match(const SnapshotHeader *header) {
    for (int array = 0; array < ARRAY_COUNT; array++) {
        uint64_t bytes = 0;
        Place place = header->places[array];
        if (stored_array(header, array, &bytes) ? place.offset == 0 || place.bytes != bytes
                                                : place.offset != 0) {
            return false;
        }
    }
    return true;
}

bool read_version_2_header(SnapshotFile *file, uint64_t file_bytes, SnapshotHeader *header) {
    Place places[SECTION_COUNT] = {0};
    while (file->offset < file_bytes && places[SECTION_END].offset == 0) {
        if (!pass_section(file, file_bytes, places)) {
            return false;
        }
    }
    if (places[SECTION_END].offset == 0 || places[SECTION_END].bytes != 0) {
        return snapshot_damaged(file->run, "it is cut off");
    }
    return block_read_at(file, places[SECTION_END], &(char){0}) &&
           read_matrix_section(file, places, header) &&
           read_part_section(file, places[SECTION_PART], header) &&
           ((header_is_in_range(header, file_bytes) && arrays_match(header)) ||
            snapshot_damaged(file->run, "its sections are not what its header says"));
}
