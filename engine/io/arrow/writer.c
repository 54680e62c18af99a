#include "engine/io/arrow/writer.h"

enum { MOST_BUFFERS = 3 }; /* Of an array: its validity, its values or offsets, and its text. */

/* All the memory is a pool's, so there is nothing to give back. */
static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array) {
    array->release = NULL;
}

static const char *format_of(const ColumnSchema *column) {
    static const char *const NUMBERS[NUMBER_TYPE_COUNT] = {
        [TYPE_BOOL] = "b",   [TYPE_INT8] = "c",  [TYPE_UINT8] = "C",  [TYPE_INT16] = "s",
        [TYPE_UINT16] = "S", [TYPE_INT32] = "i", [TYPE_UINT32] = "I", [TYPE_INT64] = "l",
        [TYPE_UINT64] = "L", [TYPE_FP32] = "f",  [TYPE_FP64] = "g"};
    static const char *const TIMES[][2] = {
        {"tss:", "tss:UTC"}, {"tsm:", "tsm:UTC"}, {"tsu:", "tsu:UTC"}, {"tsn:", "tsn:UTC"}};
    if (column->content != HOLDS_TIMES) {
        return column->content == HOLDS_TEXT ? "U" : NUMBERS[column->type];
    }
    int64_t ticks = column->ticks_per_second;
    return TIMES[(ticks > 1) + (ticks > 1000) + (ticks > 1000000)][column->has_zone];
}

static bool make_schema(Pool *pool, const ColumnSchema *columns, int count,
                        struct ArrowSchema *schema) {
    struct ArrowSchema *fields = pool_allocate(pool, count, sizeof *fields);
    struct ArrowSchema **children = pool_allocate(pool, count, sizeof(struct ArrowSchema *));
    if (!fields || !children) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        fields[i] = (struct ArrowSchema){format_of(&columns[i]), columns[i].name,
                                         .flags = ARROW_FLAG_NULLABLE, .release = release_schema};
        children[i] = &fields[i];
    }
    *schema = (struct ArrowSchema){"+s", "", .n_children = count, .children = children,
                                   .release = release_schema};
    return true;
}

static const uint8_t *pack_bits(Pool *pool, const uint8_t *bytes, uint64_t count) {
    uint8_t *bits = pool_zeroed(pool, divide_up(count, 8), 1);
    for (uint64_t i = 0; bits && i < count; i++) {
        bits[i / 8] |= (bytes[i] != 0) << i % 8;
    }
    return bits;
}

static void pack_texts(Pool *pool, const ColumnCells *cells, const void **buffers) {
    int64_t *offsets = pool_zeroed(pool, cells->count + 1, sizeof *offsets);
    for (uint64_t row = 0; offsets && row < cells->count; row++) {
        offsets[row + 1] = offsets[row] + (int64_t)cells->texts[row].length;
    }
    char *text = offsets ? pool_allocate(pool, offsets[cells->count], 1) : NULL;
    for (uint64_t row = 0; text && row < cells->count; row++) {
        memcpy(text + offsets[row], cells->texts[row].text, cells->texts[row].length);
    }
    buffers[1] = offsets;
    buffers[2] = text;
}

static bool make_array(Pool *pool, const ColumnCells *cells, struct ArrowArray *array) {
    const void **buffers = pool_zeroed(pool, MOST_BUFFERS, sizeof(void *));
    if (!buffers) {
        return false;
    }
    bool is_text = cells->column->content == HOLDS_TEXT;
    buffers[0] = cells->present ? pack_bits(pool, cells->present, cells->count) : NULL;
    if (is_text) {
        pack_texts(pool, cells, buffers);
    } else {
        bool is_bool = cells->column->type == TYPE_BOOL;
        buffers[1] = is_bool ? pack_bits(pool, cells->numbers, cells->count) : cells->numbers;
    }
    *array = (struct ArrowArray){.length = (int64_t)cells->count,
                                 .null_count = cells->present ? -1 : 0,
                                 .n_buffers = is_text ? MOST_BUFFERS : 2,
                                 .buffers = buffers,
                                 .release = release_array};
    return !failed(&pool->run->error);
}

static bool make_batch(Pool *pool, const ColumnCells *cells, int count, struct ArrowArray *batch) {
    static const void *no_validity[1];
    struct ArrowArray *arrays = pool_allocate(pool, count, sizeof *arrays);
    struct ArrowArray **children = pool_allocate(pool, count, sizeof(struct ArrowArray *));
    for (int i = 0; i < count; i++) {
        if (!arrays || !children || !make_array(pool, &cells[i], &arrays[i])) {
            return false;
        }
        children[i] = &arrays[i];
    }
    *batch = (struct ArrowArray){.length = (int64_t)cells->count,
                                 .n_buffers = 1,
                                 .n_children = count,
                                 .buffers = no_validity,
                                 .children = children,
                                 .release = release_array};
    return true;
}

bool write_columnar(Run *run, ArrowContainer container, ArrowOutput output,
                    const ColumnSchema *columns, int column_count, NextCells *next, void *context) {
    const ArrowModule *module = arrow_module(container, &run->error);
    ArrowClient client = {run, container, .is_writing = true};
    ArrowHost host = arrow_host(&client);
    SCOPED_POOL lasting = {.run = run};
    struct ArrowSchema schema;
    ColumnCells *cells = module ? pool_allocate(&lasting, column_count, sizeof *cells) : NULL;
    ArrowWriter *writer = cells && make_schema(&lasting, columns, column_count, &schema)
                              ? module->begin_writing(&host, container, output, &schema)
                              : NULL;
    if (!writer) {
        return false;
    }
    for (bool has_more = true; has_more && run_continues(run);) {
        SCOPED_POOL scratch = {.run = run};
        struct ArrowArray batch;
        for (int i = 0; i < column_count; i++) {
            cells[i] = (ColumnCells){.column = &columns[i]};
        }
        has_more = next(context, &scratch, cells) && cells->count > 0 &&
                   make_batch(&scratch, cells, column_count, &batch) &&
                   module->write_rows(writer, &batch);
    }
    return module->end_writing(writer, !failed(&run->error)) && !failed(&run->error);
}
