#include "engine/io/batch/batch.h"

#include "engine/base/integer.h"
#include "engine/device/memory.h"

static bool make_room(Run *run, BatchList *list, size_t more) {
    if (list->count + more > list->capacity) {
        size_t capacity = 2 * (list->count + more) + 8;
        Batch **items = memory_resize(run, list->items, capacity, sizeof(Batch *));
        if (!items) {
            return false;
        }
        list->items = items;
        list->capacity = capacity;
    }
    return true;
}

bool batch_list_move(Run *run, BatchList *to, BatchList *from) {
    if (!make_room(run, to, from->count)) {
        return false;
    }
    for (size_t i = 0; i < from->count; i++) {
        to->items[to->count++] = from->items[i];
    }
    from->count = 0;
    return true;
}

Batch *batch_list_add(Run *run, BatchList *list, const BatchSchema *schema, int column_count) {
    if (!make_room(run, list, 1)) {
        return NULL;
    }
    Batch *batch = memory_zeroed(run, 1, sizeof *batch + column_count * sizeof(Column));
    if (!batch) {
        return NULL;
    }
    batch->run = run;
    batch->is_first = list->count == 0;
    batch->column_count = column_count;
    for (int i = 0; i < column_count; i++) {
        batch->columns[i].schema = schema[i];
        batch->columns[i].type = schema[i].type == TYPE_AUTO ? TYPE_BOOL : schema[i].type;
    }
    list->items[list->count++] = batch;
    return batch;
}

void batch_free_arrays(Batch *batch) {
    for (Column *column = batch->columns; column < batch->columns + batch->column_count; column++) {
        memory_free(column->codes);
        memory_free(column->pending);
        memory_free(column->numbers);
        column->codes = NULL;
        column->pending = NULL;
        column->numbers = NULL;
    }
    batch->capacity = 0;
}

void batch_list_truncate(BatchList *list, size_t count) {
    for (size_t i = count; i < list->count; i++) {
        batch_free_arrays(list->items[i]);
        memory_free(list->items[i]);
    }
    list->count = count;
}

void batch_list_free(BatchList *list) {
    batch_list_truncate(list, 0);
    memory_free(list->items);
    *list = (BatchList){0};
}

size_t schema_item_bytes(const BatchSchema *schema) {
    return schema->holds_numbers ? type_size(schema->type == TYPE_AUTO ? TYPE_INT64 : schema->type)
                                 : sizeof(uint32_t);
}

static bool resize_column(Run *run, Column *column, uint64_t rows) {
    if (column->schema.holds_numbers) {
        void *numbers =
            memory_resize(run, column->numbers, rows, schema_item_bytes(&column->schema));
        column->numbers = numbers ? numbers : column->numbers;
        return numbers != NULL;
    }
    uint32_t *codes = memory_resize(run, column->codes, rows, sizeof *codes);
    column->codes = codes ? codes : column->codes;
    if (!codes || !column->pending) {
        return codes != NULL;
    }
    Id *pending = memory_resize(run, column->pending, rows, sizeof *pending);
    column->pending = pending ? pending : column->pending;
    return pending != NULL;
}

static bool resize(Batch *batch, uint64_t rows) {
    for (int i = 0; i < batch->column_count; i++) {
        if (!resize_column(batch->run, &batch->columns[i], rows)) {
            return false;
        }
    }
    batch->capacity = rows;
    return true;
}

bool batch_reserve(Batch *batch, uint64_t more_rows) {
    uint64_t rows = batch->count + more_rows;
    return (batch->capacity > 0 && rows <= batch->capacity) ||
           resize(batch, max_u64(rows, 2 * batch->capacity));
}

bool batch_close(Batch *batch) {
    for (Column *column = batch->columns; column < batch->columns + batch->column_count; column++) {
        if (column->pending) {
            column->encoded = dictionary_encode(column->schema.dictionary, column->pending,
                                                batch->count, column->codes);
            memory_free(column->pending);
            column->pending = NULL;
        }
    }
    bool is_loose = batch->count < batch->capacity - batch->capacity / 8;
    bool is_closed = !failed(&batch->run->error) && (!is_loose || resize(batch, batch->count));
    __atomic_store_n(&batch->is_closed, is_closed, __ATOMIC_RELEASE);
    return is_closed;
}

bool batch_defer_id(Batch *batch, int column, Id id) {
    Column *ids = &batch->columns[column];
    if (!ids->pending) {
        ids->pending = memory_allocate(batch->run, batch->capacity, sizeof *ids->pending);
        if (!ids->pending) {
            return false;
        }
        for (uint64_t i = 0; i < batch->count; i++) {
            ids->pending[i] = (Id){.integer = ids->codes[i]};
        }
    }
    ids->pending[batch->count] = id;
    return true;
}

bool batch_encode_ids(Batch *batch, int column) {
    Column *ids = &batch->columns[column];
    if (ids->encoded) {
        return true;
    }
    SCOPED_MEMORY Id *integers = memory_allocate(batch->run, batch->count, sizeof *integers);
    if (!integers) {
        return false;
    }
    for (uint64_t i = 0; i < batch->count; i++) {
        integers[i] = (Id){.integer = ids->codes[i]};
    }
    ids->encoded = dictionary_encode(ids->schema.dictionary, integers, batch->count, ids->codes);
    return ids->encoded;
}

void batch_settle_numbers(Batch *batch, int column, Type type) {
    Column *numbers = &batch->columns[column];
    if (type == TYPE_BOOL || (type == TYPE_FP64 && numbers->type != TYPE_FP64)) {
        char *bytes = numbers->numbers;
        for (uint64_t i = 0; i < batch->count; i++) {
            Scalar number = scalar_zero(TYPE_INT64);
            memcpy(&number.as, bytes + i * sizeof(int64_t), sizeof(int64_t));
            number = scalar_cast(number, type);
            memcpy(bytes + i * type_size(type), &number.as, type_size(type));
        }
    }
    numbers->type = type;
}

void batch_set_number(Batch *batch, int column, Scalar number) {
    Column *numbers = &batch->columns[column];
    if (numbers->schema.type == TYPE_AUTO) {
        if (number.type > numbers->type) {
            batch_settle_numbers(batch, column, number.type);
        }
        if (number.type != numbers->type || number.type == TYPE_BOOL) {
            number = scalar_cast(number, numbers->type == TYPE_FP64 ? TYPE_FP64 : TYPE_INT64);
        }
    }
    scalar_store(number, numbers->numbers, batch->count);
}

Scalar batch_number(const Batch *batch, int column, uint64_t row) {
    const Column *numbers = &batch->columns[column];
    bool bools_are_wide = numbers->schema.type == TYPE_AUTO && numbers->type == TYPE_BOOL;
    return scalar_load(bools_are_wide ? TYPE_INT64 : numbers->type, numbers->numbers, row);
}
