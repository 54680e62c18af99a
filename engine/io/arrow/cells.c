#include "engine/io/arrow/cells.h"

#include "engine/io/arrow/decimal.h"
#include "engine/matrix/view.h"

enum { VALIDITY, VALUES, TEXT_DATA }; /* An array's buffers. */
enum { SECONDS_IN_DAY = 86400, UUID_LENGTH = 36, MOST_INLINE_BYTES = 12 };

/* Text of up to MOST_INLINE_BYTES starts at `prefix`. */
typedef struct {
    int32_t length;
    char prefix[4];
    int32_t buffer;
    int32_t offset;
} StringView;

typedef struct {
    const CellLayout *layout;
    const struct ArrowArray *rows;
    const struct ArrowArray *values; /* The same, or its dictionary. */
} Decoding;

static bool bit_at(const void *bits, int64_t slot) {
    return ((const uint8_t *)bits)[slot / 8] >> slot % 8 & 1;
}

static bool may_have_nulls(const struct ArrowArray *array) {
    return array->null_count != 0 && array->buffers[VALIDITY];
}

static bool is_valid(const struct ArrowArray *array, int64_t slot) {
    return !may_have_nulls(array) || bit_at(array->buffers[VALIDITY], slot);
}

/* An index or an offset, which is never negative. */
static int64_t position_at(const void *positions, uint32_t size, int64_t slot) {
    switch (size) {
    case sizeof(uint8_t):
        return ((const uint8_t *)positions)[slot];
    case sizeof(uint16_t):
        return ((const uint16_t *)positions)[slot];
    case sizeof(uint32_t):
        return ((const uint32_t *)positions)[slot];
    default:
        return ((const int64_t *)positions)[slot];
    }
}

/* Where a row's value is in `values`, or -1 for a null. */
static inline int64_t slot_of_row(const Decoding *decoding, uint64_t row) {
    const struct ArrowArray *rows = decoding->rows;
    int64_t slot = rows->offset + (int64_t)row;
    if (!is_valid(rows, slot)) {
        return -1;
    }
    if (decoding->values == rows) {
        return slot;
    }
    slot = decoding->values->offset +
           position_at(rows->buffers[VALUES], decoding->layout->index.size, slot);
    return is_valid(decoding->values, slot) ? slot : -1;
}

static Id text_at(const Decoding *decoding, int64_t slot) {
    const void **buffers = decoding->values->buffers;
    if (decoding->layout->encoding == ENCODING_TEXT_VIEWS) {
        const StringView *view = (const StringView *)buffers[VALUES] + slot;
        const char *text = view->length <= MOST_INLINE_BYTES
                               ? (const char *)view + offsetof(StringView, prefix)
                               : (const char *)buffers[TEXT_DATA + view->buffer] + view->offset;
        return (Id){.text = text, .length = view->length};
    }
    uint32_t size = decoding->layout->item.size;
    int64_t begin = position_at(buffers[VALUES], size, slot);
    int64_t length = position_at(buffers[VALUES], size, slot + 1) - begin;
    return (Id){.text = length > 0 ? (const char *)buffers[TEXT_DATA] + begin : "",
                .length = length};
}

static Id spell_uuid(const Decoding *decoding, int64_t slot, char *text) {
    uint32_t size = decoding->layout->item.size;
    const uint8_t *bytes = (const uint8_t *)decoding->values->buffers[VALUES] + slot * size;
    char *end = text;
    for (uint32_t i = 0; i < size; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0) {
            *end++ = '-';
        }
        *end++ = "0123456789abcdef"[bytes[i] >> 4];
        *end++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return (Id){.text = text, .length = UUID_LENGTH};
}

static bool decode_texts(Pool *pool, const Decoding *decoding, ColumnCells *cells) {
    bool are_uuids = decoding->layout->encoding == ENCODING_UUIDS;
    char *spelt = pool_allocate(pool, are_uuids ? cells->count : 0, UUID_LENGTH);
    cells->texts = spelt ? pool_allocate(pool, cells->count, sizeof *cells->texts) : NULL;
    for (uint64_t row = 0; cells->texts && row < cells->count; row++) {
        int64_t slot = slot_of_row(decoding, row);
        cells->texts[row] = slot < 0    ? (Id){.text = ""}
                            : are_uuids ? spell_uuid(decoding, slot, spelt + row * UUID_LENGTH)
                                        : text_at(decoding, slot);
    }
    return cells->texts != NULL;
}

/* False for a whole decimal that is past int64. */
static bool decode_number(const Decoding *decoding, int64_t slot, ColumnCells *cells, void *numbers,
                          uint64_t row) {
    Type type = cells->column->type;
    const CellLayout *layout = decoding->layout;
    const char *items = decoding->values->buffers[VALUES];
    size_t size = layout->item.size;
    const char *item = items + slot * size;
    if (layout->encoding == ENCODING_BITS) {
        ((bool *)numbers)[row] = bit_at(items, slot);
    } else if (layout->encoding == ENCODING_DAYS) {
        ((int64_t *)numbers)[row] = (int64_t)SECONDS_IN_DAY * ((const int32_t *)items)[slot];
    } else if (layout->encoding == ENCODING_DECIMALS && type == TYPE_INT64) {
        return decimal_as_integer(item, size, (int64_t *)numbers + row);
    } else if (layout->encoding == ENCODING_DECIMALS) {
        ((double *)numbers)[row] =
            decimal_as_double(item, size, layout->scale, &cells->has_rounded);
    } else if (size == type_size(type)) {
        value_copy(numbers, row, items, slot, size);
    } else {
        scalar_store(scalar_cast(npy_decode(layout->item, item), type), numbers, row);
    }
    return true;
}

static bool decode_numbers(Pool *pool, const Decoding *decoding, ColumnCells *cells) {
    const struct ArrowArray *rows = decoding->rows;
    Type type = cells->column->type;
    if (decoding->layout->encoding == ENCODING_NUMBERS && decoding->values == rows &&
        !cells->present && npy_is_native(decoding->layout->item, type)) {
        cells->numbers = (const char *)rows->buffers[VALUES] + rows->offset * type_size(type);
        return true;
    }
    void *numbers = pool_zeroed(pool, cells->count, type_size(type));
    for (uint64_t row = 0; numbers && row < cells->count; row++) {
        int64_t slot = slot_of_row(decoding, row);
        if (slot >= 0 && !decode_number(decoding, slot, cells, numbers, row)) {
            return fail(&pool->run->error, STATUS_INVALID,
                        "the column \"%s\" has a whole decimal that is past int64; save the column "
                        "as text or as floats",
                        cells->column->name);
        }
    }
    cells->numbers = numbers;
    return numbers != NULL;
}

bool cells_decode(Pool *pool, const CellLayout *layout, const struct ArrowArray *array,
                  ColumnCells *cells) {
    if (layout->encoding == ENCODING_NULLS) {
        return cells_repeat(pool, NULL, cells);
    }
    Decoding decoding = {layout, array, layout->index.size > 0 ? array->dictionary : array};
    if (may_have_nulls(array) || may_have_nulls(decoding.values)) {
        uint8_t *present = pool_allocate(pool, cells->count, 1);
        if (!present) {
            return false;
        }
        for (uint64_t row = 0; row < cells->count; row++) {
            present[row] = slot_of_row(&decoding, row) >= 0;
        }
        cells->present = memchr(present, 0, cells->count) ? present : NULL;
    }
    return cells->column->content == HOLDS_TEXT ? decode_texts(pool, &decoding, cells)
                                                : decode_numbers(pool, &decoding, cells);
}

bool cells_repeat(Pool *pool, const Id *value, ColumnCells *cells) {
    cells->present = value ? NULL : pool_zeroed(pool, cells->count, 1);
    if (cells->column->content == HOLDS_TEXT) {
        cells->texts = pool_allocate(pool, cells->count, sizeof *cells->texts);
        for (uint64_t row = 0; cells->texts && row < cells->count; row++) {
            cells->texts[row] = value ? *value : (Id){.text = ""};
        }
    } else {
        int64_t *numbers = pool_zeroed(pool, cells->count, sizeof *numbers);
        for (uint64_t row = 0; value && numbers && row < cells->count; row++) {
            numbers[row] = value->integer;
        }
        cells->numbers = numbers;
    }
    return !failed(&pool->run->error);
}

uint64_t cells_first_null(const ColumnCells *cells) {
    const uint8_t *null = cells->present ? memchr(cells->present, 0, cells->count) : NULL;
    return null ? (uint64_t)(null - cells->present) : cells->count;
}

#define TRY_WIDENING(from, from_c_type, to, to_c_type)                                             \
    if (cells->column->type == (from) && type == (to)) {                                           \
        for (uint64_t row = 0; row < cells->count; row++) {                                        \
            ((to_c_type *)values)[row] = ((const from_c_type *)cells->numbers)[row];               \
        }                                                                                          \
        return cells->count;                                                                       \
    }

static bool store_number(Scalar number, Type type, void *values, uint64_t row) {
    number = type == TYPE_BOOL ? scalar_cast(number, type) : number;
    bool fits = weight_cast(&number, type);
    if (fits) {
        scalar_store(number, values, row);
    }
    return fits;
}

uint64_t cells_convert(const ColumnCells *cells, Type type, void *values) {
    if (cells->column->type == type) {
        memcpy(values, cells->numbers, cells->count * type_size(type));
        return cells->count;
    }
    TRY_WIDENING(TYPE_INT32, int32_t, TYPE_INT64, int64_t)
    TRY_WIDENING(TYPE_UINT32, uint32_t, TYPE_INT64, int64_t)
    TRY_WIDENING(TYPE_FP32, float, TYPE_FP64, double)
    uint64_t row = 0;
    while (row < cells->count &&
           store_number(scalar_load(cells->column->type, cells->numbers, row), type, values, row)) {
        row++;
    }
    return row;
}

static double double_at(const ColumnCells *cells, uint64_t row) {
    return scalar_to_double(scalar_load(cells->column->type, cells->numbers, row));
}

uint64_t cells_convert_complex(const ColumnCells *real, const ColumnCells *imaginary, Type type,
                               void *values) {
    uint64_t row = 0;
    while (row < real->count &&
           store_number(scalar_fc64(double_at(real, row), double_at(imaginary, row)), type, values,
                        row)) {
        row++;
    }
    return row;
}
