#include "engine/io/snapshot/table.h"

#include <stdio.h>
#include <unistr.h>

#include "engine/device/memory.h"
#include "engine/io/load.h"
#include "engine/matrix/view.h"

typedef struct {
    char name[MAX_COLUMN_NAME_BYTES + 1];
    char type[STORED_NAME_BYTES];
    int64_t ticks_per_second;
    uint64_t has_zone;
} StoredColumn;

/* One column of one segment. */
typedef struct {
    uint64_t rows;
    uint64_t entries;
    uint64_t texts;
    uint64_t text_bytes;
} StoredPiece;

static_assert(sizeof(StoredColumn) == 288 && sizeof(StoredPiece) == 32, "neither may have padding");

/* A piece's arrays in their order, which is also their sections' index. */
enum { PIECE_TEXT_OFFSETS, PIECE_TEXT, PIECE_BITMAP, PIECE_VALUES, PIECE_ARRAYS };

/* Whether the piece has this array, and its length. */
static bool piece_array(const ColumnSchema *schema, StoredPiece piece, int array, uint64_t *bytes) {
    switch (array) {
    case PIECE_TEXT_OFFSETS:
        *bytes = (piece.texts + 1) * sizeof(uint64_t);
        return schema->content == HOLDS_TEXT;
    case PIECE_TEXT:
        *bytes = piece.text_bytes;
        return schema->content == HOLDS_TEXT;
    case PIECE_BITMAP:
        *bytes = piece.rows;
        return piece.entries < piece.rows;
    default:
        *bytes = piece.rows * type_size(schema->type);
        return true;
    }
}

static uint64_t piece_bytes(const ColumnSchema *schema, StoredPiece piece) {
    uint64_t total = 0;
    for (int array = 0; array < PIECE_ARRAYS; array++) {
        uint64_t bytes = 0;
        total += piece_array(schema, piece, array, &bytes) ? section_bytes(bytes) : 0;
    }
    return total;
}

static size_t count_pieces(const Table *table) {
    return (size_t)table->segment_count * table->column_count;
}

static TableColumn *piece_at(const Table *table, size_t position) {
    return &table->segments[position / table->column_count].columns[position % table->column_count];
}

static const ColumnSchema *schema_at(const Table *table, size_t position) {
    return &table->schema[position % table->column_count];
}

static StoredPiece describe_piece(const TableColumn *column) {
    const Ids *texts = column->dictionary;
    return (StoredPiece){column->values->cols, column->values->entries, texts ? texts->count : 0,
                         texts ? ids_text_bytes(texts) : 0};
}

uint64_t table_sections_bytes(const Table *table) {
    uint64_t total = section_bytes(table->column_count * sizeof(StoredColumn)) +
                     section_bytes(count_pieces(table) * sizeof(StoredPiece));
    for (size_t i = 0; i < count_pieces(table); i++) {
        total += piece_bytes(schema_at(table, i), describe_piece(piece_at(table, i)));
    }
    return total;
}

static const void *array_of_piece(Run *run, const TableColumn *column, const IdArrays *texts,
                                  int array) {
    if (array >= PIECE_BITMAP) {
        return buffer_read(
            run, column->values
                     ->components[array == PIECE_BITMAP ? COMPONENT_BITMAP : COMPONENT_VALUES]);
    }
    return array == PIECE_TEXT ? (const void *)texts->text : texts->text_offsets;
}

static bool write_piece(SnapshotFile *file, const ColumnSchema *schema, const TableColumn *column) {
    SCOPED_ID_ARRAYS texts = {0};
    if (column->dictionary && !ids_open_arrays(file->run, column->dictionary, &texts)) {
        return false;
    }
    for (int array = 0; array < PIECE_ARRAYS; array++) {
        SectionHeading heading = {.name = COLUMN_SECTION, .index = array};
        if (!piece_array(schema, describe_piece(column), array, &heading.bytes)) {
            continue;
        }
        const void *data = array_of_piece(file->run, column, &texts, array);
        if (failed(&file->run->error) || !block_write(file, &heading, sizeof heading) ||
            !block_write(file, data, heading.bytes)) {
            return false;
        }
    }
    return true;
}

bool write_table_sections(SnapshotFile *file, const Table *table) {
    SCOPED_MEMORY StoredColumn *columns =
        memory_zeroed(file->run, table->column_count, sizeof *columns);
    SCOPED_MEMORY StoredPiece *pieces =
        memory_allocate(file->run, count_pieces(table), sizeof *pieces);
    if (!columns || !pieces) {
        return false;
    }
    for (int i = 0; i < table->column_count; i++) {
        const ColumnSchema *schema = &table->schema[i];
        memcpy(columns[i].name, schema->name, strlen(schema->name));
        snprintf(columns[i].type, sizeof columns[i].type, "%s", column_type_name(schema));
        columns[i].ticks_per_second = schema->content == HOLDS_TIMES ? schema->ticks_per_second : 0;
        columns[i].has_zone = schema->content == HOLDS_TIMES && schema->has_zone;
    }
    for (size_t i = 0; i < count_pieces(table); i++) {
        pieces[i] = describe_piece(piece_at(table, i));
    }
    bool done =
        write_section(file, SECTION_TABLE, columns, table->column_count * sizeof *columns) &&
        write_section(file, SECTION_SEGMENTS, pieces, count_pieces(table) * sizeof *pieces);
    for (size_t i = 0; done && i < count_pieces(table); i++) {
        done = write_piece(file, schema_at(table, i), piece_at(table, i));
    }
    return done;
}

static bool read_schema(Run *run, StoredColumn *stored, ColumnSchema *schema) {
    size_t length = strnlen(stored->name, sizeof stored->name);
    if (length == 0 || length == sizeof stored->name ||
        u8_check((const uint8_t *)stored->name, length)) {
        return snapshot_damaged(run, "a column's name breaks the rules for one");
    }
    memcpy(schema->name, stored->name, length);
    if (!column_set_type(schema, printable(stored->type, sizeof stored->type))) {
        return refuse_type(run, stored->type);
    }
    int64_t ticks = schema->ticks_per_second = stored->ticks_per_second;
    schema->has_zone = stored->has_zone != 0;
    return schema->content != HOLDS_TIMES || ticks == 1 || ticks == 1000 || ticks == 1000000 ||
           ticks == 1000000000 || snapshot_damaged(run, "a column of times has no known unit");
}

static Table *read_empty_table(const SnapshotFile *file, const SnapshotHeader *header) {
    Run *run = file->run;
    uint64_t count = header->table.bytes / sizeof(StoredColumn);
    uint64_t segment_bytes = count * sizeof(StoredPiece);
    if (count == 0 || count > MAX_COLUMNS || header->table.bytes % sizeof(StoredColumn) != 0 ||
        header->segments.offset == 0 || header->segments.bytes % segment_bytes != 0 ||
        header->segments.bytes / segment_bytes > INT32_MAX || header->rows != 1 ||
        header->cols != 0 || header->ids[ROW_IDS].kind != STORED_NONE) {
        snapshot_damaged(run, "its table's sections are missing or have the wrong size");
        return NULL;
    }
    SCOPED_MEMORY StoredColumn *stored = memory_allocate(run, count, sizeof *stored);
    SCOPED_MEMORY ColumnSchema *schema = memory_zeroed(run, count, sizeof *schema);
    bool done = schema && block_read_at(file, header->table, stored);
    for (int i = 0; done && i < (int)count; i++) {
        done = read_schema(run, &stored[i], &schema[i]) &&
               (schema_find_column(schema, i, schema[i].name, strlen(schema[i].name)) < 0 ||
                snapshot_damaged(run, "two columns have one name"));
    }
    return done ? table_create(run, schema, (int)count,
                               (int)(header->segments.bytes / segment_bytes))
                : NULL;
}

/* Finds where the piece's arrays lie, and moves past them. */
static bool place_piece(SnapshotFile *file, const ColumnSchema *schema, StoredPiece piece,
                        Place places[PIECE_ARRAYS]) {
    for (int array = 0; array < PIECE_ARRAYS; array++) {
        SectionHeading heading;
        uint64_t bytes = 0;
        if (!piece_array(schema, piece, array, &bytes)) {
            continue;
        }
        if (!block_read(file, &heading, sizeof heading)) {
            return false;
        }
        if (strncmp(heading.name, COLUMN_SECTION, sizeof heading.name) != 0 ||
            heading.index != (uint32_t)array || heading.bytes != bytes) {
            return snapshot_damaged(file->run, "a column is not what its table says");
        }
        places[array] = (Place){file->offset, bytes};
        file->offset += bytes + CHECKSUM_BYTES;
    }
    return true;
}

static Matrix *read_values(const SnapshotFile *file, Type type, StoredPiece piece,
                           const Place places[PIECE_ARRAYS]) {
    SCOPED_MATRIX *values = column_create(file->run, type, piece.rows, piece.rows - piece.entries);
    if (!values || !block_read_at(file, places[PIECE_VALUES], values_of(values))) {
        return NULL;
    }
    Buffer *bitmap = values->components[COMPONENT_BITMAP];
    if (bitmap && !block_read_at(file, places[PIECE_BITMAP], buffer_data(bitmap))) {
        return NULL;
    }
    uint8_t *bools = values_of(values);
    for (uint64_t row = 0; type == TYPE_BOOL && row < piece.rows; row++) {
        bools[row] = bools[row] != 0;
    }
    return matrix_retain(values);
}

static bool read_piece(SnapshotFile *file, const ColumnSchema *schema, StoredPiece piece,
                       TableColumn *column) {
    Place places[PIECE_ARRAYS] = {0};
    if (!place_piece(file, schema, piece, places)) {
        return false;
    }
    bool is_text = schema->content == HOLDS_TEXT;
    StoredIds stored = {.kind = STORED_TEXTS, .count = piece.texts, .text_bytes = piece.text_bytes};
    SCOPED_IDS *texts =
        is_text ? read_stored_ids(file, &stored, &places[PIECE_TEXT_OFFSETS]) : NULL;
    SCOPED_MATRIX *values =
        texts || !is_text ? read_values(file, schema->type, piece, places) : NULL;
    return values && check_stored_matrix(file->run, values, texts) &&
           column_keep(file->run, column, values, texts);
}

Table *read_table_sections(const SnapshotFile *file, const SnapshotHeader *header) {
    Run *run = file->run;
    SCOPED_TABLE *table = read_empty_table(file, header);
    SCOPED_MEMORY StoredPiece *pieces =
        table ? memory_allocate(run, count_pieces(table), sizeof *pieces) : NULL;
    if (!pieces || !block_read_at(file, header->segments, pieces)) {
        return NULL;
    }
    SnapshotFile columns = *file;
    columns.offset = header->segments.offset + header->segments.bytes + CHECKSUM_BYTES;
    for (size_t i = 0; i < count_pieces(table); i++) {
        StoredPiece piece = pieces[i];
        TableSegment *segment = &table->segments[i / table->column_count];
        if (segment->rows == 0) {
            segment->rows = piece.rows;
            table->rows += piece.rows;
        }
        if (piece.rows == 0 || piece.rows > MAX_DIMENSION || piece.rows != segment->rows ||
            piece.entries > piece.rows || piece.texts > MAX_DIMENSION ||
            piece.text_bytes > file->offset ||
            columns.offset + piece_bytes(schema_at(table, i), piece) > file->offset) {
            snapshot_damaged(run, "a column's sizes are out of range");
            return NULL;
        }
        if (!read_piece(&columns, schema_at(table, i), piece, piece_at(table, i))) {
            return NULL;
        }
    }
    return table_retain(table);
}
