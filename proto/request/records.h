/* Vectors of records in JSON: {"ids": [...], "values": {"dist": [...], "parent": [...]}}. */
#pragma once

#include "proto/request/request.h"

/* Whether it is an object whose `values` have an array for each field. */
bool spells_records(const Input *input);

/* The record type of the job that the input is a part of, or NULL if it gives none. */
bool read_record_of_call(const Input *input, const RecordType **record);

/* The type is `given`, or else the vector's own `type`, or else that which its values ask for. The
 * object may also have the fields of the two groups. */
bool read_record_literal(const Input *input, const RecordType *given, FieldGroup more,
                         FieldGroup last, Literal *literal);

/* The same as a vector that the request keeps. Its job's type serves if it has none of its own. */
bool read_record_operand(const Input *input, FieldGroup more, FieldGroup last, Graph **vector);
