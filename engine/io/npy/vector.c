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

static Graph *vector_from_records(InputStream *stream, const NpyHeader *header, Ids *ids_from,
                                  Type type) {
    Run *run = stream->run;
    const NpyField *id = npy_field(header, "id");
    const NpyField *value = npy_field(header, "value");
    if (!id || !value) {
        fail(&run->error, STATUS_INVALID,
             "a vector's dtype must be bool, integer, float or complex, or records with the fields "
             "`id` and "
             "`value`");
        return NULL;
    }
    if (!npy_number_type(value->dtype, &type, &run->error)) {
        return NULL;
    }
    SCOPED_MEMORY char *records = npy_read_values(stream, header, TYPE_AUTO);
    SCOPED_MEMORY Id *ids = records ? memory_allocate(run, header->count, sizeof *ids) : NULL;
    IdList listed = {ids, header->count};
    if (!ids || !npy_read_ids(run, header, id, records, 0, listed)) {
        return NULL;
    }
    SCOPED_IDS *all = ids_from ? ids_retain(ids_from) : ids_of_records(run, listed, id->dtype);
    if (!all) {
        return NULL;
    }
    NpyItems items = {value->dtype, records + value->offset, header->dtype.size, header->count, 0};
    void *values = memory_allocate(run, header->count, type_size(type));
    if (!values || !npy_convert(run, items, type, values)) {
        memory_free(values);
        return NULL;
    }
    return vector_from_entries(run, listed, values, type, all, "npy");
}

Graph *vector_from_npy(Run *run, ByteSource source, Ids *ids_from, Type type) {
    InputStream stream = {.run = run, .source = source};
    NpyHeader header = {0};
    if (!npy_read_header(&stream, &header) || !check_vector(&header, &run->error)) {
        return NULL;
    }
    if (header.field_count > 0) {
        return vector_from_records(&stream, &header, ids_from, type);
    }
    if (!npy_number_type(header.dtype, &type, &run->error)) {
        return NULL;
    }
    void *values = npy_read_values(&stream, &header, type);
    return values ? vector_from_array(run, values, header.count, type, ids_from, "npy") : NULL;
}

Graph *vector_from_npy_bytes(Run *run, const void *bytes, size_t length, Ids *ids_from, Type type) {
    UnreadBytes unread = {bytes, length};
    return vector_from_npy(run, source_of_bytes(&unread), ids_from, type);
}
