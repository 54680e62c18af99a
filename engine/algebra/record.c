#include "engine/algebra/record.h"

bool record_lay_out(RecordType *record) {
    uint32_t offset = 0;
    for (uint32_t size = MAX_VALUE_BYTES; size > 0; size /= 2) {
        for (int i = 0; i < record->count; i++) {
            if (type_size(record->fields[i].type) == size) {
                record->fields[i].offset = offset;
                offset += size;
            }
        }
    }
    return offset <= MAX_VALUE_BYTES;
}

static bool field_equals(const RecordField *a, const RecordField *b) {
    return strcmp(a->name, b->name) == 0 && a->type == b->type && a->is_vertex == b->is_vertex;
}

bool record_equals(const RecordType *a, const RecordType *b) {
    bool is_equal = a->count == b->count;
    for (int i = 0; is_equal && i < a->count; i++) {
        is_equal = field_equals(&a->fields[i], &b->fields[i]);
    }
    return is_equal;
}

const RecordField *record_find(const RecordType *record, const char *name, size_t length) {
    for (int i = 0; i < record->count; i++) {
        const RecordField *field = &record->fields[i];
        if (strlen(field->name) == length && memcmp(field->name, name, length) == 0) {
            return field;
        }
    }
    return NULL;
}

Scalar record_get(const RecordField *field, Scalar value) {
    Scalar number = scalar_zero(field->type);
    memcpy(&number.as, (const char *)&value.as + field->offset, type_size(field->type));
    return number;
}

void record_set(const RecordField *field, Scalar *value, Scalar number) {
    Scalar cast = scalar_cast(number, field->type);
    memcpy((char *)&value->as + field->offset, &cast.as, type_size(field->type));
}
