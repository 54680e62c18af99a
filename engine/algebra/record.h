/* Record types. A matrix of them has TYPE_RECORD, and whoever holds the matrix holds its
 * RecordType. */
#pragma once

#include "engine/algebra/type.h"

enum { MAX_RECORD_FIELDS = MAX_VALUE_BYTES, MAX_FIELD_NAME_LENGTH = 31 };

typedef struct {
    char name[MAX_FIELD_NAME_LENGTH + 1];
    Type type;      /* A number's. */
    bool is_vertex; /* An int32 position in id order, shown as the id. A negative one is none. */
    uint32_t offset;
} RecordField;

/* The fields stand as declared. Their offsets put the widest first, so there is no padding. */
typedef struct {
    RecordField fields[MAX_RECORD_FIELDS];
    int count;
} RecordType;

typedef struct {
    Type type;
    const RecordType *record; /* Borrowed; for TYPE_RECORD alone. */
} ValueType;

/* Sets the offsets. False if the fields take more than MAX_VALUE_BYTES. */
bool record_lay_out(RecordType *record);

bool record_equals(const RecordType *a, const RecordType *b);

/* NULL if it has none of that name. */
const RecordField *record_find(const RecordType *record, const char *name, size_t length);

Scalar record_get(const RecordField *field, Scalar value);

/* The number is cast to the field's type. */
void record_set(const RecordField *field, Scalar *value, Scalar number);
