/* A field of NumPy's records as ids. */
#include <inttypes.h>
#include <unistr.h>

#include "engine/base/integer.h"
#include "engine/io/npy.h"

enum { CHUNK = 1024 };

const NpyField *npy_field(const NpyHeader *header, const char *name) {
    for (int i = 0; i < header->field_count; i++) {
        if (strcmp(header->fields[i].name, name) == 0) {
            return &header->fields[i];
        }
    }
    return NULL;
}

/* Rewrites UTF-32 in place, and returns its new length. What is no character stays invalid. */
static size_t utf8_from_utf32(NpyDtype dtype, char *text) {
    const uint8_t never_in_utf8 = 0xff;
    uint8_t *bytes = (uint8_t *)text;
    size_t length = 0;
    for (size_t at = 0; at < dtype.size; at += sizeof(uint32_t)) {
        uint32_t point = 0;
        memcpy(&point, text + at, sizeof point);
        point = dtype.big_endian ? __builtin_bswap32(point) : point;
        int width = u8_uctomb(bytes + length, point, sizeof point);
        if (width < 0) {
            bytes[length] = never_in_utf8;
            width = 1;
        }
        length += width;
    }
    return length;
}

static bool read_text(Run *run, const NpyField *field, char *text, uint64_t position, Id *id) {
    size_t length =
        field->dtype.kind == 'U' ? utf8_from_utf32(field->dtype, text) : field->dtype.size;
    while (length > 0 && text[length - 1] == '\0') {
        length--;
    }
    *id = (Id){.text = text, .length = length};
    int64_t integer = 0;
    if (id_as_integer(*id, &integer)) {
        *id = (Id){.integer = integer};
        return true;
    }
    if (length > MAX_ID_BYTES) {
        return fail(&run->error, STATUS_TOO_LARGE,
                    "record %" PRIu64 ": its `%s` is longer than the limit of %d bytes", position,
                    field->name, MAX_ID_BYTES);
    }
    return (length > 0 && !memchr(text, 0, length) && !u8_check((const uint8_t *)text, length)) ||
           fail(&run->error, STATUS_BAD_FILE,
                "record %" PRIu64 ": its `%s` is empty, or is not UTF-8 text", position,
                field->name);
}

static bool read_integers(Run *run, const NpyField *field, NpyItems items, Id *ids) {
    int64_t integers[CHUNK];
    if (!npy_convert(run, items, TYPE_INT64, integers)) {
        error_clear(&run->error);
        return fail(&run->error, STATUS_INVALID,
                    "the field `%s` has an id beyond int64; save the ids as text", field->name);
    }
    for (uint64_t i = 0; i < items.count; i++) {
        ids[i] = (Id){.integer = integers[i]};
    }
    return true;
}

bool npy_read_ids(Run *run, const NpyHeader *header, const NpyField *field, char *records,
                  uint64_t first, IdList ids) {
    bool is_text = strchr("SU", field->dtype.kind) != NULL;
    if (!is_text && !strchr("iu", field->dtype.kind)) {
        return fail(&run->error, STATUS_INVALID,
                    "the field `%s` holds ids, so its dtype must be integer or text", field->name);
    }
    size_t stride = header->dtype.size;
    for (uint64_t i = 0; i < ids.count; i += is_text ? 1 : CHUNK) {
        char *item = records + i * stride + field->offset;
        NpyItems items = {field->dtype, item, stride, min_u64(CHUNK, ids.count - i), first + i};
        if (!(is_text ? read_text(run, field, item, first + i, &ids.items[i])
                      : read_integers(run, field, items, &ids.items[i]))) {
            return false;
        }
    }
    return true;
}
