/* A vector from a column of values, and perhaps one of ids. A null value is an absent entry. */
#include "engine/io/arrow/vector.h"

#include <inttypes.h>

#include "engine/io/arrow/scan.h"
#include "engine/io/vector.h"
#include "engine/matrix/view.h"

typedef struct {
    int value;
    int imaginary; /* -1 if there is none; so is `id`. */
    int id;
} VectorColumns;

typedef struct {
    VectorColumns columns;
    Type type;
    Ids *ids_from;

    uint64_t count;
    uint64_t capacity;
    char *values;
    uint8_t *present;
    Id *ids;
    Pool texts;
} VectorRows;

static void free_rows(VectorRows *rows) {
    memory_free(rows->values);
    memory_free(rows->present);
    memory_free(rows->ids);
    pool_free(&rows->texts);
}

static int find_ids(const Dataset *dataset) {
    int id = dataset_find(dataset, "id");
    for (int column = 0; id < 0 && column < dataset->column_count; column++) {
        const DatasetColumn *own = &dataset->columns[column];
        id = own->is_index && !column_counts_rows(own) ? column : id;
    }
    return id;
}

static bool choose_columns(const Dataset *dataset, VectorColumns *chosen) {
    *chosen = (VectorColumns){dataset_find(dataset, "value"), -1, find_ids(dataset)};
    if (chosen->value < 0 && dataset_find(dataset, "value_im") >= 0) {
        chosen->value = dataset_find(dataset, "value_re");
        chosen->imaginary = chosen->value >= 0 ? dataset_find(dataset, "value_im") : -1;
    }
    int others[MAX_COLUMNS];
    int other_count = 0;
    for (int column = 0; column < dataset->column_count; column++) {
        if (column != chosen->value && column != chosen->imaginary && column != chosen->id &&
            !column_is_unnamed_index(&dataset->columns[column])) {
            others[other_count++] = column;
        }
    }
    bool has_names = chosen->value >= 0 && chosen->id >= 0 &&
                     !column_is_unnamed_index(&dataset->columns[chosen->id]);
    if (!has_names && other_count != (chosen->value < 0)) {
        return fail(&dataset->run->error, STATUS_INVALID,
                    "a vector's file has one column of values, and perhaps an index or a column "
                    "named id; among other columns, name the two id and value");
    }
    chosen->value = chosen->value < 0 ? others[0] : chosen->value;
    return dataset_check_numbers(dataset, chosen->value, "a vector's values") &&
           (chosen->imaginary < 0 ||
            dataset_check_numbers(dataset, chosen->imaginary, "a vector's values")) &&
           (chosen->id < 0 || dataset_check_ids(dataset, chosen->id));
}

static bool make_room(Run *run, VectorRows *rows, uint64_t more) {
    if (rows->count + more > MAX_DIMENSION) {
        return fail(&run->error, STATUS_TOO_LARGE,
                    "the file is past the limit of %" PRIu32 " values", MAX_DIMENSION);
    }
    if (rows->values && rows->count + more <= rows->capacity) {
        return true;
    }
    rows->capacity = rows->count + rows->count / 2 + more;
    char *values = memory_resize(run, rows->values, rows->capacity, type_size(rows->type));
    rows->values = values ? values : rows->values;
    uint8_t *present = memory_resize(run, rows->present, rows->capacity, 1);
    rows->present = present ? present : rows->present;
    Id *ids = memory_resize(run, rows->ids, rows->columns.id < 0 ? 0 : rows->capacity, sizeof *ids);
    rows->ids = ids ? ids : rows->ids;
    return values && present && ids;
}

static bool keep_ids(VectorRows *rows, const RowSlice *slice, const ColumnCells *cells) {
    const Id *ids = slice_ids(slice, cells, false);
    uint64_t bytes = 0;
    for (uint64_t row = 0; ids && row < slice->count; row++) {
        bytes += ids[row].length;
    }
    char *text = ids ? pool_allocate(&rows->texts, bytes, 1) : NULL;
    for (uint64_t row = 0; text && row < slice->count; row++) {
        Id *kept = &rows->ids[rows->count + row];
        *kept = ids[row];
        kept->text = kept->text ? memcpy(text, kept->text, kept->length) : NULL;
        text += kept->length;
    }
    return text != NULL;
}

/* The scan lists the values, and then their imaginary parts and their ids if there are any. */
static bool take_rows(void *context, const RowSlice *slice) {
    VectorRows *rows = context;
    const ColumnCells *real = slice->columns;
    bool is_complex = rows->columns.imaginary >= 0;
    const ColumnCells *imaginary = is_complex ? &slice->columns[1] : NULL;
    if (!make_room(slice->scratch->run, rows, slice->count) ||
        !slice_numbers(slice, real, imaginary, rows->type,
                       rows->values + rows->count * type_size(rows->type)) ||
        (rows->columns.id >= 0 && !keep_ids(rows, slice, &slice->columns[1 + is_complex]))) {
        return false;
    }
    if (real->present && rows->columns.id < 0 && !rows->ids_from) {
        return slice_refuse(slice, cells_first_null(real), real, STATUS_INVALID,
                            "is null, and an array has every entry; add a column named id, or "
                            "give `ids_from`");
    }
    for (uint64_t row = 0; row < slice->count; row++) {
        rows->present[rows->count++] = !real->present || real->present[row];
    }
    return true;
}

static Graph *vector_of_present(Run *run, VectorRows *rows, Ids *ids, const char *format) {
    uint64_t kept = 0;
    for (uint64_t row = 0; row < rows->count; row++) {
        if (rows->present[row] && kept < row) {
            rows->ids[kept] = rows->ids[row];
            value_copy(rows->values, kept, rows->values, row, type_size(rows->type));
        }
        kept += rows->present[row];
    }
    char *values = rows->values;
    rows->values = NULL;
    return vector_from_entries(run, (IdList){rows->ids, kept}, values, rows->type, ids, format);
}

static Graph *vector_by_position(Run *run, VectorRows *rows, const char *format) {
    Ids *ids = rows->ids_from;
    if (!ids || ids->count != rows->count || !memchr(rows->present, 0, rows->count)) {
        char *values = rows->values;
        rows->values = NULL;
        return vector_from_array(run, values, rows->count, rows->type, ids, format);
    }
    Id *listed = memory_resize(run, rows->ids, rows->count, sizeof *listed);
    if (!listed) {
        return NULL;
    }
    rows->ids = listed;
    for (uint32_t row = 0; row < rows->count; row++) {
        listed[row] = ids_get(ids, row);
    }
    return vector_of_present(run, rows, ids, format);
}

/* Text stays text, even if it is all digits. */
static Ids *ids_of_rows(const Dataset *dataset, const VectorRows *rows) {
    SCOPED_IDS *ids = ids_from_list(dataset->run, (IdList){rows->ids, rows->count});
    bool is_text = ids && dataset->columns[rows->columns.id].schema.content == HOLDS_TEXT;
    return is_text ? ids_as_text(dataset->run, ids) : ids_retain(ids);
}

static Graph *vector_from_dataset(const Dataset *dataset, Ids *ids_from, Type type) {
    Run *run = dataset->run;
    CLEANUP(free_rows) VectorRows rows = {.ids_from = ids_from, .texts.run = run};
    const VectorColumns *chosen = &rows.columns;
    if (!choose_columns(dataset, &rows.columns)) {
        return NULL;
    }
    bool is_complex = chosen->imaginary >= 0;
    rows.type = loaded_type(&dataset->columns[chosen->value].schema, is_complex, type);
    int columns[] = {chosen->value, is_complex ? chosen->imaginary : chosen->id, chosen->id};
    DatasetScan scan = {columns, 1 + is_complex + (chosen->id >= 0), take_rows, &rows,
                        .in_order = true};
    if (!make_room(run, &rows, 0) || !dataset_scan(dataset, &scan)) {
        return NULL;
    }
    if (chosen->id < 0) {
        return vector_by_position(run, &rows, dataset_format(dataset));
    }
    SCOPED_IDS *ids = ids_from ? ids_retain(ids_from) : ids_of_rows(dataset, &rows);
    return ids ? vector_of_present(run, &rows, ids, dataset_format(dataset)) : NULL;
}

Graph *vector_from_columnar(Run *run, ByteSource source, Ids *ids_from, Type type) {
    InputStream stream = {.run = run, .source = source};
    SCOPED_PARTS parts = {0};
    SCOPED_DATASET dataset = {0};
    if (type == TYPE_RECORD) {
        fail(&run->error, STATUS_INVALID, "a vector of records is read from JSON or .npy alone");
        return NULL;
    }
    input_peek(&stream);
    return parts_add(&parts, &stream, "") && dataset_open(run, &parts, &dataset)
               ? vector_from_dataset(&dataset, ids_from, type)
               : NULL;
}
