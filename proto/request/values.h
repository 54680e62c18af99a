/* Field readers for plain values. The comment gives the target's type. */
#pragma once

#include "proto/request/request.h"
#include "proto/text/text.h"

FieldReader read_flag;     /* bool */
FieldReader read_yes_no;   /* Choice */
FieldReader read_integer;  /* int64_t, never NOT_GIVEN */
FieldReader read_count;    /* uint64_t, from 0 */
FieldReader read_positive; /* uint64_t, from 1 */
FieldReader read_real;     /* double, finite */
FieldReader read_seconds;  /* double, from 0 */
FieldReader read_scalar;   /* Scalar: a bool or any number, complex or not finite too */
FieldReader read_string;   /* const char * */
FieldReader read_name;     /* const char *, valid as a graph's name */
FieldReader read_choice;   /* An enum: the position among the field's choices. */
FieldReader read_either;   /* bool: whether it is the second of the field's two choices */
FieldReader read_id;       /* Id */
FieldReader read_ids;      /* IdList: an array or a part; in a query, separated by commas */

FieldReader read_number_type; /* Type, by its name */
FieldReader read_load_type;   /* Type: the same, or TYPE_DECLARED */
FieldReader
    read_record_type; /* const RecordType *, the request's: {"record": [[name, type], ...]} */
FieldReader read_value_type; /* ValueType: a number's name, or a record */

/* Whether it is a string that stands for a number: one that is not finite, or a large integer. */
bool spells_number(const json_t *json);

/* Whether it is an object with `re` or `im`. */
bool spells_complex(const Input *input);

/* In a query, an object is the text of its JSON. The caller frees what that is parsed into. */
Input input_as_json(const Input *input, json_t **parsed, Charge *charge);

/* The first two items of an array. */
bool read_id_pair(const Input *input, Id *first, Id *second);

/* Adds "one of a, b, c" to a message, passing over the names that are NULL. */
void list_choices(Text *text, const char *const *choices, int count);
