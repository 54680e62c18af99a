#include "proto/export/columnar.h"

#include <stdio.h>

#include "proto/export/stretch.h"

/* A complex value takes two columns. */
enum { MAX_WRITTEN_COLUMNS = 2 * MAX_LISTED_COLUMNS };

typedef struct {
    ListingCursor cursor;
    int listed_count; /* Of the listing's columns, those that are written. */
    ColumnSchema columns[MAX_WRITTEN_COLUMNS];
    int column_count;
} ListingWriter;

static ArrowContainer container_of(ExportFormat format) {
    return format == EXPORT_PARQUET ? CONTAINER_PARQUET
           : format == EXPORT_ARROW ? CONTAINER_IPC_FILE
                                    : CONTAINER_IPC_STREAM;
}

bool check_columnar_export(ExportFormat format, Error *error) {
    return arrow_module(container_of(format), error) != NULL;
}

static bool write_to_text(void *context, const void *bytes, size_t count) {
    Text *text = context;
    text_bytes(text, bytes, count);
    return !text->failed;
}

bool export_cells(Run *run, Text *text, ExportFormat format, const ColumnSchema *columns,
                  int column_count, NextCells *next, void *context) {
    ArrowOutput output = {write_to_text, text};
    if (!write_columnar(run, container_of(format), output, columns, column_count, next, context) &&
        text->failed && run->error.status == STATUS_INTERNAL) {
        error_clear(&run->error);
    }
    return !failed(&run->error);
}

static Type type_of_parts(Type complex) {
    return complex == TYPE_FC32 ? TYPE_FP32 : TYPE_FP64;
}

static void add_column(ListingWriter *writer, const char *name, const char *suffix, Type type,
                       bool is_text) {
    ColumnSchema *column = &writer->columns[writer->column_count++];
    *column = (ColumnSchema){.content = is_text ? HOLDS_TEXT : HOLDS_NUMBERS, .type = type};
    snprintf(column->name, sizeof column->name, "%s%s", name, suffix);
}

static void add_number_columns(ListingWriter *writer, const char *name, Type type) {
    if (type_is_complex(type)) {
        add_column(writer, name, "_re", type_of_parts(type), false);
        add_column(writer, name, "_im", type_of_parts(type), false);
    } else {
        add_column(writer, name, "", type, false);
    }
}

static bool shows_ids(const ListingColumn *column) {
    return column->ids || !column_has_values(column) || (column->field && column->field->is_vertex);
}

/* Items of `size` bytes that lie `stride` apart, side by side. */
static const void *gather(Pool *pool, const char *first, size_t stride, size_t size,
                          uint64_t count) {
    void *items = pool_allocate(pool, count, size);
    for (uint64_t i = 0; items && i < count; i++) {
        value_copy(items, i, first + i * stride, 0, size);
    }
    return items;
}

static const void *items_of(Pool *pool, const ListingStretch *stretch,
                            const ListingColumn *column) {
    switch (column->kind) {
    case COLUMN_ROW:
        return stretch->rows;
    case COLUMN_COL:
        return stretch->cols;
    case COLUMN_FIELD:
        return gather(pool, (const char *)stretch->values + column->field->offset,
                      sizeof(RecordBytes), type_size(column->field->type), stretch->count);
    case COLUMN_EXTRA:
        return stretch->extras[column->extra];
    default:
        return stretch->values;
    }
}

/* An array that was given no ids is numbered from 0. */
static const int64_t *integer_ids(Pool *pool, const Ids *ids, const uint32_t *indices,
                                  uint64_t count) {
    int64_t *integers = pool_allocate(pool, count, sizeof *integers);
    if (integers && ids && ids->kind == IDS_INTEGER) {
        for (uint64_t i = 0; i < count; i++) {
            integers[i] = indices[i] < ids->count ? ids_get(ids, indices[i]).integer : 0;
        }
    } else if (integers) {
        uint64_t first = ids ? ids->first : 0;
#pragma omp simd
        for (uint64_t i = 0; i < count; i++) {
            integers[i] = (int64_t)(first + indices[i]);
        }
    }
    return integers;
}

/* A record's field may name no vertex. */
static void set_ids(Pool *pool, const ListingColumn *column, const uint32_t *indices,
                    ColumnCells *cells) {
    uint32_t id_count = column->ids ? column->ids->count : MAX_DIMENSION;
    uint8_t *present = column->field ? pool_allocate(pool, cells->count, 1) : NULL;
    for (uint64_t i = 0; present && i < cells->count; i++) {
        present[i] = indices[i] < id_count;
    }
    cells->present = present;
    if (!column_is_text(column)) {
        cells->numbers = integer_ids(pool, column->ids, indices, cells->count);
        return;
    }
    cells->texts = pool_allocate(pool, cells->count, sizeof *cells->texts);
    for (uint64_t i = 0; cells->texts && i < cells->count; i++) {
        cells->texts[i] =
            indices[i] < id_count ? ids_get(column->ids, indices[i]) : (Id){.text = ""};
    }
}

/* Returns the cells after those that it has set. */
static ColumnCells *set_numbers(Pool *pool, Type type, const char *numbers, ColumnCells *cells) {
    if (!type_is_complex(type)) {
        cells->numbers = numbers;
        return cells + 1;
    }
    size_t size = type_size(type_of_parts(type));
    cells[0].numbers = gather(pool, numbers, 2 * size, size, cells->count);
    cells[1].numbers = gather(pool, numbers + size, 2 * size, size, cells->count);
    return cells + 2;
}

static bool next_entries(void *context, Pool *scratch, ColumnCells *cells) {
    ListingWriter *writer = context;
    const Listing *listing = writer->cursor.listing;
    ListingStretch stretch;
    if (!cursor_next_stretch(&writer->cursor, scratch, EXPORT_BATCH_ROWS, &stretch)) {
        return false;
    }
    for (int i = 0; i < writer->column_count; i++) {
        cells[i].count = stretch.count;
    }
    for (int i = 0; stretch.count > 0 && i < writer->listed_count; i++) {
        const ListingColumn *column = &listing->columns[i];
        const void *items = items_of(scratch, &stretch, column);
        if (items && shows_ids(column)) {
            set_ids(scratch, column, items, cells++);
        } else if (items) {
            cells = set_numbers(scratch, column_type(listing, column), items, cells);
        }
    }
    return !failed(&scratch->run->error);
}

/* A result that is one number is one row. */
static bool next_number(void *context, Pool *scratch, ColumnCells *cells) {
    ListingWriter *writer = context;
    Scalar *number = pool_allocate(scratch, 1, sizeof *number);
    if (!number || writer->cursor.visited++ > 0) {
        return number != NULL;
    }
    *number = result_number(writer->cursor.listing->result);
    for (int i = 0; i < writer->column_count; i++) {
        cells[i].count = 1;
    }
    set_numbers(scratch, number->type, (const char *)&number->as, cells);
    return !failed(&scratch->run->error);
}

bool export_columnar(Run *run, Text *text, const Listing *listing, const ExportOptions *options) {
    const Graph *whole = listing->result->whole;
    ListingWriter writer = {.cursor = listing_cursor(listing)};
    if (!whole) {
        add_number_columns(&writer, "value", result_number(listing->result).type);
    } else {
        bool is_pattern = options->is_stored && !graph_is_vector(whole) && is_unweighted(whole);
        writer.listed_count = is_pattern ? 2 : listing->column_count;
    }
    for (int i = 0; whole && i < writer.listed_count; i++) {
        const ListingColumn *column = &listing->columns[i];
        const char *name = column_heading(listing, column, options);
        if (shows_ids(column)) {
            add_column(&writer, name, "", TYPE_INT64, column_is_text(column));
        } else {
            add_number_columns(&writer, name, column_type(listing, column));
        }
    }
    return export_cells(run, text, options->format, writer.columns, writer.column_count,
                        whole ? next_entries : next_number, &writer);
}
