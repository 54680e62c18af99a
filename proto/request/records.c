#include "proto/request/records.h"

#include "engine/io/records.h"
#include "proto/request/values.h"

bool spells_records(const Input *input) {
    const json_t *values = json_object_get(input->json, "values");
    return json_is_object(values) && !json_is_string(json_object_get(values, "part"));
}

bool read_record_of_call(const Input *input, const RecordType **record) {
    Input type = {input->request, .name = "type", .json = json_object_get(input->call, "type")};
    return !json_is_object(type.json) || read_record_type(&type, record);
}

static bool read_vertex(const Input *input, void *target) {
    *(Id *)target = NO_VERTEX;
    return json_is_null(input->json) || read_id(input, target);
}

/* One field's values, as the JSON has them. */
typedef struct {
    Scalar *numbers;
    Id *vertices;
    size_t count;
} FieldValues;

static bool read_numbers(const Input *input, void *target) {
    FieldValues *values = target;
    values->numbers = read_array(input, read_scalar, sizeof(Scalar), &values->count);
    return values->numbers != NULL;
}

static bool read_vertices(const Input *input, void *target) {
    FieldValues *values = target;
    values->vertices = read_array(input, read_vertex, sizeof(Id), &values->count);
    return values->vertices != NULL;
}

static bool has_text_or_null(const json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        if (json_is_null(item) || (json_is_string(item) && !spells_number(item))) {
            return true;
        }
    }
    return false;
}

/* A field with a text or a null holds vertices, and any other has the type of its numbers. */
static const RecordType *record_as_written(const Input *input) {
    Error *error = input->request->error;
    RecordType *record = request_allocate(input->request, 1, sizeof *record);
    for (void *item = json_object_iter(input->json); record && item;
         item = json_object_iter_next(input->json, item)) {
        Field field = {json_object_iter_key(item), read_numbers, .required = true};
        FieldValues values = {0};
        bool is_vertex = has_text_or_null(json_object_iter_value(item));
        if (!is_vertex && !read_field(input, &field, &values)) {
            return NULL;
        }
        Type type = values.count > 0 ? TYPE_BOOL : TYPE_FP64;
        for (size_t i = 0; i < values.count; i++) {
            type = type_promote(type, type_as_written(values.numbers[i]));
        }
        if (!record_add_field(record, field.name, type, is_vertex, error)) {
            return NULL;
        }
    }
    return record && record_finish(record, error) ? record : NULL;
}

static bool check_lengths(const Input *input, const RecordType *record,
                          const FieldValues *columns) {
    for (int i = 1; i < record->count; i++) {
        if (columns[i].count != columns[0].count) {
            return fail(input->request->error, STATUS_BAD_FIELD,
                        "`%s` has %zu of `%s` but %zu of `%s`; give each field one for each entry",
                        input->name, columns[0].count, record->fields[0].name, columns[i].count,
                        record->fields[i].name);
        }
    }
    return true;
}

static bool join_fields(Request *request, const FieldValues *columns, Literal *literal) {
    const RecordType *record = literal->record;
    size_t count = literal->count = columns[0].count;
    literal->values = request_allocate(request, count, sizeof(Scalar));
    literal->vertices = request_allocate(request, count * record_vertex_fields(record), sizeof(Id));
    if (!literal->values || !literal->vertices) {
        return false;
    }
    Id *next_vertex = literal->vertices;
    for (int field = 0; field < record->count; field++) {
        for (size_t i = 0; i < count; i++) {
            literal->values[i].type = TYPE_RECORD;
            if (columns[field].vertices) {
                *next_vertex++ = columns[field].vertices[i];
            } else if (!field_store(&record->fields[field], &literal->values[i],
                                    columns[field].numbers[i], i, request->error)) {
                return false;
            }
        }
    }
    return true;
}

typedef struct {
    const RecordType *own;
    IdList ids;
    Literal *literal; /* Its `record` is the one that was given, if any. */
} RecordParts;

static bool read_fields(const Input *input, void *target) {
    const RecordParts *parts = target;
    Literal *literal = parts->literal;
    if (!literal->record) {
        literal->record = parts->own ? parts->own : record_as_written(input);
    }
    if (!literal->record) {
        return false;
    }
    FieldValues columns[MAX_RECORD_FIELDS] = {0};
    Field fields[MAX_RECORD_FIELDS + 1] = {0};
    for (int i = 0; i < literal->record->count; i++) {
        const RecordField *field = &literal->record->fields[i];
        fields[i] = (Field){field->name, field->is_vertex ? read_vertices : read_numbers,
                            i * sizeof *columns, .required = true};
    }
    return read_object(input, (FieldGroup[]){{fields, columns}, {0}}) &&
           check_lengths(input, literal->record, columns) &&
           join_fields(input->request, columns, literal);
}

bool read_record_literal(const Input *input, const RecordType *given, FieldGroup more,
                         FieldGroup last, Literal *literal) {
    static const Field FIELDS[] = {
        {"type", read_record_type, .offset = offsetof(RecordParts, own)},
        {"ids", read_ids, .offset = offsetof(RecordParts, ids)},
        {"values", read_fields, .required = true},
        {0},
    };
    RecordParts parts = {.literal = literal};
    literal->record = given;
    if (!read_object(input, (FieldGroup[]){{FIELDS, &parts}, more, last, {0}})) {
        return false;
    }
    literal->ids = parts.ids.items;
    return !literal->ids || parts.ids.count == literal->count ||
           fail(input->request->error, STATUS_BAD_FIELD,
                "`%s` has %zu `ids` but %zu of each field; give one for each id",
                *input->name ? input->name : "vector", parts.ids.count, literal->count);
}

bool read_record_operand(const Input *input, FieldGroup more, FieldGroup last, Graph **vector) {
    const RecordType *record = NULL;
    Literal literal = {0};
    if ((!input_has(input, "type") && !read_record_of_call(input, &record)) ||
        !read_record_literal(input, record, more, last, &literal)) {
        return false;
    }
    Run run;
    run_begin_on_host(&run, input->request->engine);
    Graph *made = vector_from_literal(&run, &literal, NULL, TYPE_RECORD);
    run_end(&run);
    if (!made) {
        return fail(input->request->error, run.error.status, "`%s`: %s", input->name,
                    run.error.message);
    }
    *vector = request_keep_array(input->request, made, input->name);
    return *vector != NULL;
}
