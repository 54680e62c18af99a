#include "engine/io/table/builder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistr.h>

#include "engine/device/memory.h"
#include "engine/io/batch/dictionary.h"
#include "engine/io/load.h"
#include "engine/matrix/view.h"

typedef struct {
    void *values;     /* Of text, the dictionary's codes. */
    uint8_t *present; /* NULL if there are no nulls. */
    uint32_t nulls;
} BatchColumn;

struct TableBatch {
    TableBuilder *builder;
    uint32_t rows;
    uint64_t position;
    int segment;
    uint32_t first_row; /* In its segment. */
    BatchColumn columns[];
};

struct TableBuilder {
    Run *run;
    int column_count;
    ColumnSchema *schema;
    Dictionary **dictionaries; /* For each column of text. */
    TableBatch **batches;
    size_t batch_count;
    size_t batch_capacity;
};

static bool is_utf8(const char *text, size_t length) {
    return !u8_check((const uint8_t *)text, length);
}

static bool check_schema(Run *run, const ColumnSchema *schema, int column_count) {
    if (column_count < 1 || column_count > MAX_COLUMNS) {
        return fail(&run->error, column_count < 1 ? STATUS_BAD_FILE : STATUS_TOO_LARGE,
                    "the file has %d columns, and a table has from 1 to %d", column_count,
                    MAX_COLUMNS);
    }
    for (int column = 0; column < column_count; column++) {
        const char *name = schema[column].name;
        if (!name[0] || !is_utf8(name, strlen(name))) {
            return fail(&run->error, STATUS_BAD_FILE, "the name of column %d is %s", column + 1,
                        name[0] ? "not UTF-8" : "empty");
        }
        if (schema_find_column(schema, column, name, strlen(name)) >= 0) {
            return fail(&run->error, STATUS_BAD_FILE, "two columns are named \"%s\"; rename one",
                        name);
        }
    }
    return true;
}

static bool take_schema(TableBuilder *builder, const ColumnSchema *schema, int column_count) {
    Run *run = builder->run;
    builder->schema = memory_allocate(run, column_count, sizeof *schema);
    builder->dictionaries = memory_zeroed(run, column_count, sizeof(Dictionary *));
    if (!builder->schema || !builder->dictionaries) {
        return false;
    }
    builder->column_count = column_count;
    for (int column = 0; column < column_count; column++) {
        builder->schema[column] = schema[column];
        if (schema[column].content == HOLDS_TEXT) {
            builder->schema[column].type = TYPE_INT32;
            builder->dictionaries[column] = dictionary_create(run);
        }
    }
    return !failed(&run->error);
}

TableBuilder *table_builder_create(Run *run, const ColumnSchema *schema, int column_count) {
    TableBuilder *builder =
        check_schema(run, schema, column_count) ? memory_zeroed(run, 1, sizeof *builder) : NULL;
    if (!builder) {
        return NULL;
    }
    builder->run = run;
    if (!take_schema(builder, schema, column_count)) {
        table_builder_free(builder);
        return NULL;
    }
    return builder;
}

static void free_column(TableBuilder *builder, int column) {
    for (size_t i = 0; i < builder->batch_count; i++) {
        BatchColumn *own = &builder->batches[i]->columns[column];
        memory_free(own->values);
        memory_free(own->present);
        *own = (BatchColumn){0};
    }
    dictionary_free(builder->dictionaries[column]);
    builder->dictionaries[column] = NULL;
}

void table_builder_free(TableBuilder *builder) {
    if (!builder) {
        return;
    }
    for (int column = 0; column < builder->column_count; column++) {
        free_column(builder, column);
    }
    for (size_t i = 0; i < builder->batch_count; i++) {
        memory_free(builder->batches[i]);
    }
    memory_free(builder->batches);
    memory_free(builder->dictionaries);
    memory_free(builder->schema);
    memory_free(builder);
}

static bool make_room_for_batch(TableBuilder *builder) {
    if (builder->batch_count < builder->batch_capacity) {
        return true;
    }
    size_t capacity = 2 * builder->batch_capacity + 16;
    TableBatch **batches =
        memory_resize(builder->run, builder->batches, capacity, sizeof(TableBatch *));
    if (batches) {
        builder->batches = batches;
        builder->batch_capacity = capacity;
    }
    return batches != NULL;
}

TableBatch *table_builder_insert(TableBuilder *builder, uint64_t rows, uint64_t position) {
    Run *run = builder->run;
    if (rows > MAX_DIMENSION) {
        fail(&run->error, STATUS_TOO_LARGE, "a batch may have at most %" PRIu32 " rows",
             MAX_DIMENSION);
        return NULL;
    }
    size_t bytes = sizeof(TableBatch) + builder->column_count * sizeof(BatchColumn);
    TableBatch *batch = make_room_for_batch(builder) ? memory_zeroed(run, 1, bytes) : NULL;
    if (!batch) {
        return NULL;
    }
    batch->builder = builder;
    batch->rows = rows;
    batch->position = position;
    builder->batches[builder->batch_count++] = batch;
    return batch;
}

TableBatch *table_builder_add(TableBuilder *builder, uint64_t rows) {
    return table_builder_insert(builder, rows, builder->batch_count);
}

static bool is_present(const ColumnRows *rows, uint32_t row) {
    return !rows->present || rows->present[row];
}

/* Which of the texts a row has. */
static uint32_t text_place(const ColumnRows *rows, uint32_t row) {
    return rows->values ? ((const uint32_t *)rows->values)[row] : row;
}

/* Only the texts that some row has are coded, so the dictionary holds no other. */
static bool encode_texts(TableBatch *batch, int column, const ColumnRows *rows, uint32_t *codes) {
    Run *run = batch->builder->run;
    uint64_t most = min_u64(batch->rows, rows->texts.count);
    SCOPED_MEMORY Id *used = memory_allocate(run, most, sizeof *used);
    SCOPED_MEMORY uint32_t *used_codes = memory_allocate(run, most, sizeof *used_codes);
    /* A file's dictionary may be far longer than a batch, which must not then pay for all of it. */
    bool finds_repeats = rows->values && rows->texts.count < batch->rows;
    SCOPED_MEMORY uint32_t *places_after =
        memory_zeroed(run, finds_repeats ? rows->texts.count : 0, sizeof *places_after);
    if (!used || !used_codes || !places_after) {
        return false;
    }
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        if (!is_present(rows, row)) {
            continue;
        }
        uint32_t place = text_place(rows, row);
        if (place >= rows->texts.count) {
            return fail(&run->error, STATUS_BAD_FILE,
                        "the column \"%s\" has an index outside its dictionary",
                        batch->builder->schema[column].name);
        }
        if (finds_repeats && places_after[place] > 0) {
            codes[row] = places_after[place] - 1;
            continue;
        }
        codes[row] = count;
        used[count++] = rows->texts.items[place];
        if (finds_repeats) {
            places_after[place] = count;
        }
    }
    if (!dictionary_encode(batch->builder->dictionaries[column], used, count, used_codes)) {
        return false;
    }
    for (uint32_t row = 0; row < batch->rows; row++) {
        codes[row] = is_present(rows, row) ? used_codes[codes[row]] : 0;
    }
    return true;
}

static bool keep_nulls(const TableBatch *batch, BatchColumn *own, const uint8_t *present) {
    for (uint32_t row = 0; row < batch->rows; row++) {
        own->nulls += !present[row];
    }
    if (own->nulls == 0) {
        return true;
    }
    own->present = memory_allocate(batch->builder->run, batch->rows, 1);
    if (own->present) {
        memcpy(own->present, present, batch->rows);
    }
    return own->present != NULL;
}

bool table_batch_set(TableBatch *batch, int column, ColumnRows rows) {
    if (batch->rows == 0) {
        return true;
    }
    Run *run = batch->builder->run;
    const ColumnSchema *schema = &batch->builder->schema[column];
    BatchColumn *own = &batch->columns[column];
    size_t size = type_size(schema->type);
    own->values = memory_allocate(run, batch->rows, size);
    if (!own->values || (rows.present && !keep_nulls(batch, own, rows.present))) {
        return false;
    }
    if (schema->content == HOLDS_TEXT) {
        return encode_texts(batch, column, &rows, own->values);
    }
    memcpy(own->values, rows.values, batch->rows * size);
    for (uint32_t row = 0; own->present && row < batch->rows; row++) {
        if (!own->present[row]) {
            memset((char *)own->values + row * size, 0, size);
        }
    }
    return true;
}

static Ids *close_dictionary(TableBuilder *builder, int column) {
    Run *run = builder->run;
    SCOPED_IDS *texts = dictionary_close_as_text(builder->dictionaries[column]);
    if (!texts) {
        return NULL;
    }
    bool is_valid = true;
#pragma omp parallel for reduction(& : is_valid) num_threads(run_threads(run, texts->count))
    for (uint32_t i = 0; i < texts->count; i++) {
        Id text = ids_get(texts, i);
        is_valid &= is_utf8(text.text, text.length);
    }
    if (!is_valid) {
        fail(&run->error, STATUS_BAD_FILE, "the column \"%s\" has text that is not UTF-8",
             builder->schema[column].name);
        return NULL;
    }
    return ids_intern(run, texts);
}

static void copy_batch(const TableBatch *batch, int column, Matrix *vector) {
    const BatchColumn *own = &batch->columns[column];
    const Dictionary *dictionary = batch->builder->dictionaries[column];
    size_t size = type_size(vector->type);
    void *values = (char *)values_of(vector) + batch->first_row * size;
    memcpy(values, own->values, batch->rows * size);
    column_set_present(vector, batch->first_row, own->present, batch->rows);
    for (uint32_t row = 0; dictionary && row < batch->rows; row++) {
        if (!own->present || own->present[row]) {
            dictionary_decode(dictionary, (uint32_t *)values + row, 1);
        }
    }
}

static Matrix *join_batches(TableBuilder *builder, int segment, uint32_t rows, int column) {
    Run *run = builder->run;
    uint32_t nulls = 0;
    for (size_t i = 0; i < builder->batch_count; i++) {
        const TableBatch *batch = builder->batches[i];
        nulls += batch->segment == segment ? batch->columns[column].nulls : 0;
    }
    Matrix *vector = column_create(run, builder->schema[column].type, rows, nulls);
    if (!vector) {
        return NULL;
    }
#pragma omp parallel for schedule(dynamic) num_threads(run_threads(run, rows))
    for (size_t i = 0; i < builder->batch_count; i++) {
        const TableBatch *batch = builder->batches[i];
        if (batch->segment == segment && batch->rows > 0) {
            copy_batch(batch, column, vector);
        }
    }
    return vector;
}

static bool finish_column(TableBuilder *builder, Table *table, int column) {
    bool is_text = builder->dictionaries[column] != NULL;
    SCOPED_IDS *texts = is_text ? close_dictionary(builder, column) : NULL;
    if (is_text && !texts) {
        return false;
    }
    for (int i = 0; i < table->segment_count; i++) {
        TableSegment *segment = &table->segments[i];
        SCOPED_MATRIX *values = join_batches(builder, i, segment->rows, column);
        if (!column_keep(builder->run, &segment->columns[column], values, texts)) {
            return false;
        }
    }
    return true;
}

static int compare_positions(const void *a, const void *b) {
    uint64_t left = (*(TableBatch *const *)a)->position;
    uint64_t right = (*(TableBatch *const *)b)->position;
    return (left > right) - (left < right);
}

/* Gives each batch its place, and returns the number of segments. */
static int place_batches(TableBuilder *builder) {
    if (builder->batch_count > 0) {
        qsort(builder->batches, builder->batch_count, sizeof(TableBatch *), compare_positions);
    }
    int segments = 0;
    uint64_t rows = 0; /* In the last. */
    for (size_t i = 0; i < builder->batch_count; i++) {
        TableBatch *batch = builder->batches[i];
        if (batch->rows > 0 && (segments == 0 || rows + batch->rows > MAX_DIMENSION)) {
            segments++;
            rows = 0;
        }
        batch->segment = segments - 1;
        batch->first_row = rows;
        rows += batch->rows;
    }
    return segments;
}

Table *table_builder_finish(TableBuilder *builder) {
    Run *run = builder->run;
    SCOPED_TABLE *table =
        table_create(run, builder->schema, builder->column_count, place_batches(builder));
    if (!table) {
        return NULL;
    }
    for (size_t i = 0; i < builder->batch_count; i++) {
        const TableBatch *batch = builder->batches[i];
        table->rows += batch->rows;
        if (batch->rows > 0) {
            table->segments[batch->segment].rows += batch->rows;
        }
    }
    /* A column at a time, so that only one is ever held twice. */
    for (int column = 0; column < builder->column_count; column++) {
        if (!run_continues(run) || !finish_column(builder, table, column)) {
            return NULL;
        }
        free_column(builder, column);
    }
    return table_retain(table);
}
