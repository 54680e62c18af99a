#include "engine/io/records.h"

#include <ctype.h>
#include <inttypes.h>

#include "engine/device/memory.h"
#include "engine/io/vector.h"

static bool is_identifier(const char *name) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return length > 0 && length <= MAX_FIELD_NAME_LENGTH && name[length] == '\0' &&
           !isdigit((unsigned char)*name);
}

bool record_add_field(RecordType *record, const char *name, Type type, bool is_vertex,
                      Error *error) {
    if (!is_identifier(name)) {
        return fail(error, STATUS_BAD_FIELD,
                    "a record's field needs a name of 1 to %d letters, digits or '_' that does not "
                    "start with a digit, and \"%.64s\" is not one",
                    MAX_FIELD_NAME_LENGTH, name);
    }
    if (record_find(record, name, strlen(name))) {
        return fail(error, STATUS_BAD_FIELD, "the record has two fields named `%s`", name);
    }
    if (record->count == MAX_RECORD_FIELDS) {
        return fail(error, STATUS_INVALID, "a record may have at most %d fields, in %d bytes",
                    MAX_RECORD_FIELDS, MAX_VALUE_BYTES);
    }
    RecordField *field = &record->fields[record->count++];
    *field = (RecordField){.type = is_vertex ? TYPE_INT32 : type, .is_vertex = is_vertex};
    memcpy(field->name, name, strlen(name));
    return true;
}

bool record_finish(RecordType *record, Error *error) {
    size_t bytes = 0;
    for (int i = 0; i < record->count; i++) {
        bytes += type_size(record->fields[i].type);
    }
    if (record->count == 0) {
        return fail(error, STATUS_BAD_FIELD, "a record needs at least one field");
    }
    return record_lay_out(record) ||
           fail(error, STATUS_INVALID,
                "a record may take at most %d bytes, and these fields take %zu; give a `type` with "
                "narrower ones, such as {\"record\": [[\"dist\", \"fp64\"], [\"hops\", \"int32\"], "
                "[\"parent\", \"vertex\"]]}",
                MAX_VALUE_BYTES, bytes);
}

bool field_type_named(const char *name, Type *type, bool *is_vertex) {
    *is_vertex = strcmp(name, "vertex") == 0;
    *type = TYPE_INT32;
    for (int number = 0; number < NUMBER_TYPE_COUNT; number++) {
        if (strcmp(name, TYPE_NAMES[number]) == 0) {
            *type = (Type)number;
            return true;
        }
    }
    return *is_vertex;
}

int record_vertex_fields(const RecordType *record) {
    int count = 0;
    for (int i = 0; i < record->count; i++) {
        count += record->fields[i].is_vertex;
    }
    return count;
}

bool field_store(const RecordField *field, Scalar *record, Scalar number, uint64_t position,
                 Error *error) {
    number = field->type == TYPE_BOOL ? scalar_cast(number, TYPE_BOOL) : number;
    if (!weight_cast(&number, field->type)) {
        return fail(error, STATUS_INVALID,
                    "the `%s` at position %" PRIu64
                    " does not fit %s; give the field a type that holds it",
                    field->name, position, TYPE_NAMES[field->type]);
    }
    record_set(field, record, number);
    return true;
}

static bool names_vertex(Id id) {
    return !id.text || id.length > 0;
}

static Ids *ids_named(Run *run, const Literal *literal, Ids *own) {
    size_t most = literal->count * record_vertex_fields(literal->record);
    SCOPED_MEMORY Id *items = memory_allocate(run, most, sizeof *items);
    IdList named = {items, 0};
    for (size_t i = 0; items && i < most; i++) {
        Id id = literal->vertices[i];
        if (names_vertex(id)) {
            if (!id_check_listed(run, "values", i % literal->count, &id)) {
                return NULL;
            }
            items[named.count++] = id;
        }
    }
    SCOPED_IDS *ids = items ? ids_from_list(run, named) : NULL;
    SCOPED_IDS *all = ids && own ? ids_union(run, own, ids) : ids_retain(ids);
    return ids_intern(run, all);
}

static bool place_vertices(Run *run, const RecordField *field, IdList named, const Ids *labels,
                           RecordBytes *values) {
    for (size_t i = 0; i < named.count; i++) {
        Id id = named.items[i];
        uint32_t index = names_vertex(id) ? ids_find(labels, id) : NO_INDEX;
        if (index == NO_INDEX && names_vertex(id)) {
            return fail(&run->error, STATUS_UNKNOWN_ID,
                        "the `%s` at position %zu is %s, which is not a vertex of the graph in "
                        "`ids_from`; write null for none",
                        field->name, i, id_quote(id).text);
        }
        memcpy((char *)&values[i] + field->offset, &index, sizeof index);
    }
    return true;
}

static RecordBytes *packed_values(Run *run, const Literal *literal, const Ids *labels) {
    RecordBytes *values = memory_allocate(run, literal->count, sizeof *values);
    for (size_t i = 0; values && i < literal->count; i++) {
        values[i] = literal->values[i].as.record;
    }
    size_t passed = 0;
    for (int i = 0; values && i < literal->record->count; i++) {
        const RecordField *field = &literal->record->fields[i];
        if (!field->is_vertex) {
            continue;
        }
        IdList named = {literal->vertices + passed, literal->count};
        if (!place_vertices(run, field, named, labels, values)) {
            memory_free(values);
            return NULL;
        }
        passed += literal->count;
    }
    return values;
}

Graph *vector_of_records(Run *run, const Literal *literal, Ids *ids_from, Ids *own,
                         const char *format) {
    IdList listed = {literal->ids, literal->count};
    SCOPED_IDS *ids = ids_retain(ids_from ? ids_from : own);
    if (!ids && literal->ids && !(ids = ids_from_list(run, listed))) {
        return NULL;
    }
    SCOPED_IDS *labels = NULL;
    if (record_vertex_fields(literal->record) > 0) {
        labels = ids_from ? ids_retain(ids_from) : ids_named(run, literal, ids);
    }
    RecordBytes *values = failed(&run->error) ? NULL : packed_values(run, literal, labels);
    if (!values) {
        return NULL;
    }
    SCOPED_GRAPH *vector =
        literal->ids ? vector_from_entries(run, listed, values, TYPE_RECORD, ids, format)
                     : vector_from_array(run, values, literal->count, TYPE_RECORD, ids, format);
    if (!vector || !graph_set_record(run, vector, literal->record)) {
        return NULL;
    }
    vector->labels = ids_retain(labels);
    return graph_retain(vector);
}
