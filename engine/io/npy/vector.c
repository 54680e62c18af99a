#include "engine/io/vector.h"

#include <inttypes.h>

#include "engine/device/memory.h"
#include "engine/io/npy/stream.h"

/* A row or a column will do. */
static bool check_vector(const NpyHeader *header, Error *error) {
    if (!header->is_vector) {
        return fail(error, STATUS_INVALID,
                    "the array has more than one dimension; a vector has one");
    }
    return header->count <= MAX_DIMENSION ||
           fail(error, STATUS_TOO_LARGE, "the array is past the limit of %" PRIu32 " values",
                MAX_DIMENSION);
}

/* Text stays text, even if it is all digits. */
static Ids *ids_of_records(Run *run, IdList listed, NpyDtype dtype) {
    SCOPED_IDS *ids = ids_from_list(run, listed);
    bool is_text = ids && (dtype.kind == 'S' || dtype.kind == 'U');
    return is_text ? ids_as_text(run, ids) : ids_retain(ids);
}

/* Those of `id` and `value` are numbers, whatever stands beside them, unless a type says not. */
static bool holds_records(const NpyHeader *header, ValueType type) {
    if (type_is_given(type.type)) {
        return type.type == TYPE_RECORD;
    }
    bool has_value = npy_field(header, "id") && npy_field(header, "value");
    return !has_value || (type.record && record_find(type.record, "value", strlen("value")));
}

static Graph *vector_of_values(Run *run, const NpyHeader *header, const char *items, IdList listed,
                               Ids *ids, Type type) {
    const NpyField *value = npy_field(header, "value");
    if (!listed.items || !value) {
        fail(&run->error, STATUS_INVALID,
             "a vector of %s needs an array of numbers, or one with the fields `id` and `value`",
             TYPE_NAMES[type]);
        return NULL;
    }
    if (!npy_number_type(value->dtype, &type, &run->error)) {
        return NULL;
    }
    NpyItems numbers = {value->dtype, items + value->offset, header->dtype.size, header->count, 0};
    void *values = memory_allocate(run, header->count, type_size(type));
    if (!values || !npy_convert(run, numbers, type, values)) {
        memory_free(values);
        return NULL;
    }
    return vector_from_entries(run, listed, values, type, ids, "npy");
}

static Graph *vector_from_fields(InputStream *stream, const NpyHeader *header, Ids *ids_from,
                                 ValueType type) {
    Run *run = stream->run;
    const NpyField *id = npy_field(header, "id");
    SCOPED_MEMORY char *items = npy_read_values(stream, header, TYPE_AUTO);
    SCOPED_MEMORY Id *ids = items && id ? memory_allocate(run, header->count, sizeof *ids) : NULL;
    IdList listed = {ids, header->count};
    SCOPED_IDS *own = NULL;
    if (ids && npy_read_ids(run, header, id, items, 0, listed) && !ids_from) {
        own = ids_of_records(run, listed, id->dtype);
    }
    if (failed(&run->error)) {
        return NULL;
    }
    return holds_records(header, type)
               ? npy_record_vector(run, header, items, listed, ids_from, own, type.record)
               : vector_of_values(run, header, items, listed, ids_from ? ids_from : own, type.type);
}

Graph *vector_from_npy(Run *run, ByteSource source, Ids *ids_from, ValueType type) {
    InputStream stream = {.run = run, .source = source};
    NpyHeader header = {0};
    if (!npy_read_header(&stream, &header) || !check_vector(&header, &run->error)) {
        return NULL;
    }
    if (header.field_count > 0) {
        return vector_from_fields(&stream, &header, ids_from, type);
    }
    if (type.type == TYPE_RECORD) {
        fail(&run->error, STATUS_INVALID, "a record `type` needs an array that has those fields");
        return NULL;
    }
    if (!npy_number_type(header.dtype, &type.type, &run->error)) {
        return NULL;
    }
    void *values = npy_read_values(&stream, &header, type.type);
    return values ? vector_from_array(run, values, header.count, type.type, ids_from, "npy") : NULL;
}

Graph *vector_from_npy_bytes(Run *run, const void *bytes, size_t length, Ids *ids_from,
                             ValueType type) {
    UnreadBytes unread = {bytes, length};
    return vector_from_npy(run, source_of_bytes(&unread), ids_from, type);
}
