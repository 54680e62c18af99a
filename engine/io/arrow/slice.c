/* A slice's cells as ids and as values, with refusals that name the row. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistr.h>

#include "engine/io/arrow/scan.h"
#include "engine/io/text/number.h"

bool slice_refuse(const RowSlice *slice, uint64_t row, const ColumnCells *cells, Status status,
                  const char *fault) {
    const char *path = slice->part->client.path;
    return fail(&slice->scratch->run->error, status, "%.150s%srow %" PRIu64 ": its \"%.80s\" %s",
                path ? path : "", path ? ": " : "", slice->first_row + row + 1, cells->column->name,
                fault);
}

static bool check_ids_present(const RowSlice *slice, const ColumnCells *cells) {
    uint64_t row = cells_first_null(cells);
    return row == cells->count ||
           slice_refuse(
               slice, row, cells, STATUS_BAD_FILE,
               "is null, but an id is needed; remove such rows, or load the file as a table");
}

/* A data frame keeps integers as floats once they have had a gap. Large ones may then be rounded,
 * which cells_convert sees in a double. */
static uint64_t first_rounded_single(const ColumnCells *cells) {
    const float largest_exact = 1 << 24;
    const float *singles = cells->numbers;
    uint64_t row = cells->column->type == TYPE_FP32 ? 0 : cells->count;
    while (row < cells->count && fabsf(singles[row]) < largest_exact) {
        row++;
    }
    return row;
}

bool slice_integer_ids(const RowSlice *slice, const ColumnCells *cells, const int64_t **integers) {
    Type type = cells->column->type;
    *integers = NULL;
    if (!check_ids_present(slice, cells) || cells->texts) {
        return !cells->present;
    }
    if (type == TYPE_INT64) {
        *integers = cells->numbers;
        return true;
    }
    int64_t *widened = pool_allocate(slice->scratch, cells->count, sizeof *widened);
    if (!widened) {
        return false;
    }
    uint64_t row = min_u64(cells_convert(cells, TYPE_INT64, widened), first_rounded_single(cells));
    *integers = row == cells->count ? widened : NULL;
    return row == cells->count || type == TYPE_UINT64 ||
           slice_refuse(slice, row, cells, STATUS_INVALID,
                        "is an id, but is a float that is not whole or may have been rounded; save "
                        "the ids as integers or as text");
}

/* As in a text file, those past int64 are text. */
static Id *spell_unsigned(const RowSlice *slice, const ColumnCells *cells) {
    Id *ids = pool_allocate(slice->scratch, cells->count, sizeof *ids);
    IdDigits *digits = ids ? pool_allocate(slice->scratch, cells->count, sizeof *digits) : NULL;
    for (uint64_t row = 0; digits && row < cells->count; row++) {
        uint64_t number = ((const uint64_t *)cells->numbers)[row];
        ids[row] =
            (Id){.text = digits[row].text, .length = format_uint64(digits[row].text, number)};
    }
    return digits ? ids : NULL;
}

static bool check_text_id(const RowSlice *slice, const ColumnCells *cells, uint64_t row, Id id,
                          bool must_be_integer) {
    if (id.length > MAX_ID_BYTES) {
        char fault[64];
        snprintf(fault, sizeof fault, "is longer than the limit of %d bytes", MAX_ID_BYTES);
        return slice_refuse(slice, row, cells, STATUS_TOO_LARGE, fault);
    }
    const char *fault =
        id.length == 0 ? "is empty, but an id is needed"
        : memchr(id.text, 0, id.length) || u8_check((const uint8_t *)id.text, id.length)
            ? "is not UTF-8 text"
        : must_be_integer ? "is not a 64-bit integer; correct it, or give id_type=text"
                          : NULL;
    return !fault || slice_refuse(slice, row, cells, STATUS_BAD_FILE, fault);
}

Id *slice_ids(const RowSlice *slice, const ColumnCells *cells, bool must_be_integers) {
    const int64_t *integers = NULL;
    if (!slice_integer_ids(slice, cells, &integers)) {
        return NULL;
    }
    Id *ids = cells->texts;
    if (cells->numbers) {
        ids = integers ? pool_allocate(slice->scratch, cells->count, sizeof *ids)
                       : spell_unsigned(slice, cells);
    }
    for (uint64_t row = 0; ids && row < cells->count; row++) {
        int64_t integer = integers ? integers[row] : 0;
        if (integers || id_as_integer(ids[row], &integer) ||
            (must_be_integers &&
             field_as_whole((TextField){(char *)ids[row].text, ids[row].length, BARE}, &integer))) {
            ids[row] = (Id){.integer = integer};
        } else if (!check_text_id(slice, cells, row, ids[row], must_be_integers)) {
            return NULL;
        }
    }
    return ids;
}

bool slice_numbers(const RowSlice *slice, const ColumnCells *real, const ColumnCells *imaginary,
                   Type type, void *values) {
    uint64_t row = imaginary ? cells_convert_complex(real, imaginary, type, values)
                             : cells_convert(real, type, values);
    char fault[64];
    snprintf(fault, sizeof fault, "does not fit %s; give a `type` that holds it", TYPE_NAMES[type]);
    return row == real->count || slice_refuse(slice, row, real, STATUS_INVALID, fault);
}
