/* Vectors of records, from what users send. All of these need a run on the host. */
#pragma once

#include "engine/io/load.h"

/* In a Literal's `vertices`. */
#define NO_VERTEX ((Id){.text = ""})

/* Appends a field, unless its name is taken or is none that an expression could use. */
bool record_add_field(RecordType *record, const char *name, Type type, bool is_vertex,
                      Error *error);

/* Lays out a record whose fields have all been added, or says why they do not fit. */
bool record_finish(RecordType *record, Error *error);

/* As a request spells it: a number's type, or "vertex". */
static inline const char *field_type_name(const RecordField *field) {
    return field->is_vertex ? "vertex" : TYPE_NAMES[field->type];
}

/* The reverse. False if no field can have that type. */
bool field_type_named(const char *name, Type *type, bool *is_vertex);

int record_vertex_fields(const RecordType *record);

/* Stores a number in a field of the record at `position`, or fails if it does not fit. */
bool field_store(const RecordField *field, Scalar *record, Scalar number, uint64_t position,
                 Error *error);

/* The vertex fields name vertices of `ids_from`. With none, the vector's labels are its own ids and
 * those that the fields name. `own`, if set, is the literal's ids as a set. */
Graph *vector_of_records(Run *run, const Literal *literal, Ids *ids_from, Ids *own,
                         const char *format);
