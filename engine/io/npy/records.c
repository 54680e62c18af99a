/* A structured array as a vector of records. */
#include "engine/io/records.h"

#include "engine/device/memory.h"
#include "engine/io/npy/stream.h"

static bool is_text(NpyDtype dtype) {
    return dtype.kind == 'S' || dtype.kind == 'U';
}

static bool is_value_field(const NpyField *field) {
    return strcmp(field->name, "id") != 0;
}

static bool record_of_dtypes(const NpyHeader *header, RecordType *record, Error *error) {
    for (const NpyField *field = header->fields; field < header->fields + header->field_count;
         field++) {
        Type type = TYPE_DECLARED;
        bool is_vertex = is_text(field->dtype);
        if (is_value_field(field) &&
            ((!is_vertex && !npy_number_type(field->dtype, &type, error)) ||
             !record_add_field(record, field->name, type, is_vertex, error))) {
            return false;
        }
    }
    return record_finish(record, error);
}

static bool check_fields(const NpyHeader *header, const RecordType *record, Error *error) {
    for (const NpyField *field = header->fields; field < header->fields + header->field_count;
         field++) {
        if (is_value_field(field) && !record_find(record, field->name, strlen(field->name))) {
            return fail(error, STATUS_INVALID, "the array has a field `%s`, which `type` lacks",
                        field->name);
        }
    }
    for (int i = 0; i < record->count; i++) {
        const RecordField *wanted = &record->fields[i];
        const NpyField *field = npy_field(header, wanted->name);
        if (!field || !is_value_field(field) || (is_text(field->dtype) && !wanted->is_vertex)) {
            return fail(error, STATUS_INVALID, "the array has no field `%s` of %s, as `type` has",
                        wanted->name, field_type_name(wanted));
        }
    }
    return true;
}

/* As in an export, -1 and the empty text are no vertex. */
static bool is_no_vertex(NpyDtype dtype, const char *item) {
    static const char NULLS[sizeof(uint32_t)] = {0};
    if (is_text(dtype)) {
        return memcmp(item, NULLS, dtype.kind == 'U' ? sizeof NULLS : 1) == 0;
    }
    return dtype.kind == 'i' && npy_decode(dtype, item).as.int64 == -1;
}

static bool read_fields(Run *run, const NpyHeader *header, char *items, Literal *literal) {
    Id *next_vertex = literal->vertices;
    for (int i = 0; i < literal->record->count; i++) {
        const RecordField *wanted = &literal->record->fields[i];
        const NpyField *field = npy_field(header, wanted->name);
        for (size_t position = 0; position < literal->count; position++) {
            char *item = items + position * header->dtype.size;
            if (!wanted->is_vertex) {
                field_store(wanted, &literal->values[position],
                            npy_decode(field->dtype, item + field->offset), position, &run->error);
            } else if (is_no_vertex(field->dtype, item + field->offset)) {
                *next_vertex++ = NO_VERTEX;
            } else {
                npy_read_ids(run, header, field, item, position, (IdList){next_vertex++, 1});
            }
            if (failed(&run->error)) {
                return false;
            }
        }
    }
    return true;
}

Graph *npy_record_vector(Run *run, const NpyHeader *header, char *items, IdList listed,
                         Ids *ids_from, Ids *own, const RecordType *record) {
    RecordType declared = {0};
    if (!(record ? check_fields(header, record, &run->error)
                 : record_of_dtypes(header, &declared, &run->error))) {
        return NULL;
    }
    record = record ? record : &declared;
    SCOPED_MEMORY Scalar *values = memory_zeroed(run, header->count, sizeof *values);
    SCOPED_MEMORY Id *vertices =
        memory_allocate(run, header->count * record_vertex_fields(record), sizeof *vertices);
    Literal literal = {values, header->count, listed.items, record, vertices};
    return values && vertices && read_fields(run, header, items, &literal)
               ? vector_of_records(run, &literal, ids_from, own, "npy")
               : NULL;
}
