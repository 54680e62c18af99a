#include <stdlib.h>

#include "engine/base/integer.h"
#include "engine/io/npy/stream.h"

enum { MAX_TEXT_WIDTH = 1 << 16 };

/* Where the dict begins: version 1 gives its length in two bytes, and later ones in four. */
static size_t dict_offset(const unsigned char *bytes) {
    return bytes[6] == 1 ? 10 : 12;
}

bool npy_has_magic(const void *bytes, size_t length) {
    return length >= 6 && memcmp(bytes, "\x93NUMPY", 6) == 0;
}

bool npy_cut_off(Error *error) {
    return fail(error, STATUS_BAD_FILE, "the .npy file is cut off");
}

size_t npy_header_bytes(const void *bytes, size_t length, Error *error) {
    const unsigned char *opening = bytes;
    if (length < 8 || !npy_has_magic(bytes, length) || opening[6] < 1 || opening[6] > 3) {
        return fail(error, STATUS_BAD_FILE, "the body is not a .npy file, as numpy.save writes");
    }
    if (length < NPY_OPENING_BYTES) {
        return npy_cut_off(error);
    }
    size_t dict_bytes = 0;
    for (size_t i = dict_offset(opening); i > 8; i--) {
        dict_bytes = dict_bytes << 8 | opening[i - 1];
    }
    if (dict_bytes > NPY_MAX_HEADER_BYTES - NPY_OPENING_BYTES) {
        return fail(error, STATUS_TOO_LARGE, "the .npy header is past the limit of %d bytes",
                    NPY_MAX_HEADER_BYTES - NPY_OPENING_BYTES);
    }
    return max_u64(NPY_OPENING_BYTES, dict_offset(opening) + dict_bytes);
}

/* What follows `key` and its colon in the dict, or an empty string. */
static const char *value_of(const char *dict, const char *key) {
    size_t length = strlen(key);
    for (const char *at = strstr(dict, key); at; at = strstr(at + 1, key)) {
        const char *colon = at + length + strspn(at + length, "'\" ");
        if (*colon == ':') {
            return colon + 1 + strspn(colon + 1, " ");
        }
    }
    return "";
}

static bool refuse_dtype(const char *name, size_t length, Error *error) {
    return fail(error, STATUS_INVALID,
                "the array's dtype \"%.*s\" is not bool, integer, float or complex, of a usual "
                "width; save it as one",
                (int)min_u64(length, 20), name);
}

static bool has_size(char kind, unsigned long size) {
    switch (kind) {
    case 'b':
        return size == 1;
    case 'i':
    case 'u':
        return size == 1 || size == 2 || size == 4 || size == 8;
    case 'f':
        return size == 2 || size == 4 || size == 8;
    case 'c':
        return size == 8 || size == 16;
    case 'S':
    case 'U':
        return size > 0 && size <= MAX_TEXT_WIDTH;
    default:
        return false;
    }
}

/* Reads a quoted dtype such as '<f8', and moves past it. */
static bool parse_dtype(const char **at, NpyDtype *dtype, Error *error) {
    const char *name = *at + strspn(*at, "'\"");
    size_t length = strcspn(name, "'\"");
    bool well_formed = length >= 3 && name[length] && strchr("<>|=", name[0]) &&
                       strspn(name + 2, "0123456789") == length - 2;
    unsigned long size = well_formed ? strtoul(name + 2, NULL, 10) : 0;
    if (!well_formed || !has_size(name[1], size)) {
        return refuse_dtype(name, length, error);
    }
    *dtype = (NpyDtype){name[1], name[0] == '>', name[1] == 'U' ? 4 * size : size};
    *at = name + length + 1;
    return true;
}

/* [('source', '<i8'), ('target', '<i8')] */
static bool parse_record(const char *at, NpyHeader *header, Error *error) {
    header->dtype = (NpyDtype){.kind = 'V'};
    for (at += 1 + strspn(at + 1, " "); *at == '('; at += 1 + strspn(at + 1, ", ")) {
        if (header->field_count == NPY_MAX_FIELDS) {
            return fail(error, STATUS_TOO_LARGE,
                        "the array's records are past the limit of %d fields", NPY_MAX_FIELDS);
        }
        NpyField *field = &header->fields[header->field_count++];
        at += 1 + strspn(at + 1, " '\"");
        size_t length = strcspn(at, "'\"");
        memcpy(field->name, at, min_u64(length, sizeof field->name - 1));
        at += length + (at[length] != '\0');
        at += strspn(at, ", ");
        if (!parse_dtype(&at, &field->dtype, error)) {
            return false;
        }
        field->offset = header->dtype.size;
        header->dtype.size += field->dtype.size;
        if (*at != ')') {
            return fail(error, STATUS_INVALID, "a field of the array's records is itself an array");
        }
    }
    return (*at == ']' && header->field_count > 0) ||
           fail(error, STATUS_BAD_FILE, "the .npy header's dtype is malformed");
}

static bool parse_shape(const char *at, NpyHeader *header, Error *error) {
    if (*at != '(') {
        return fail(error, STATUS_BAD_FILE, "the .npy header gives no shape");
    }
    header->rows = header->cols = 1;
    int long_dimensions = 0;
    bool overflows = false;
    for (at += 1 + strspn(at + 1, " "); *at != ')'; at += strspn(at, "L, ")) {
        if (*at < '0' || *at > '9') {
            return fail(error, STATUS_BAD_FILE, "the .npy header's shape is malformed");
        }
        char *end = NULL;
        uint64_t size = strtoull(at, &end, 10);
        at = end;
        uint64_t *product = header->ndim++ == 0 ? &header->rows : &header->cols;
        overflows |= __builtin_mul_overflow(*product, size, product);
        long_dimensions += size != 1;
    }
    header->is_vector = long_dimensions <= 1;
    overflows |= __builtin_mul_overflow(header->rows, header->cols, &header->count);
    return (!overflows && header->count <= INT64_MAX / header->dtype.size) ||
           fail(error, STATUS_TOO_LARGE, "the array's shape is past the limit of 2^63 bytes");
}

bool npy_parse_header(const void *bytes, size_t length, NpyHeader *header, Error *error) {
    *header = (NpyHeader){.data_offset = npy_header_bytes(bytes, length, error)};
    if (header->data_offset == 0) {
        return false;
    }
    if (length < header->data_offset) {
        return npy_cut_off(error);
    }
    char dict[NPY_MAX_HEADER_BYTES];
    size_t dict_bytes = header->data_offset - dict_offset(bytes);
    memcpy(dict, (const char *)bytes + dict_offset(bytes), dict_bytes);
    dict[dict_bytes] = '\0';

    header->fortran_order = strncmp(value_of(dict, "fortran_order"), "True", 4) == 0;
    const char *descr = value_of(dict, "descr");
    bool typed = *descr == '[' ? parse_record(descr, header, error)
                               : parse_dtype(&descr, &header->dtype, error);
    return typed && parse_shape(value_of(dict, "shape"), header, error);
}
