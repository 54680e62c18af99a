/* A job sent as a multipart form: its JSON, and the .npy parts that the JSON names. */
#pragma once

#include "proto/request/request.h"

enum { MAX_PARTS = 16, MAX_PART_NAME = 64, MAX_ARRAY_USES = 64 };

typedef struct {
    char name[MAX_PART_NAME + 1];
    char *bytes;
    size_t length;
    size_t capacity;
    bool is_used;
} FormPart;

/* A zeroed one is empty. */
struct Form {
    FormPart parts[MAX_PARTS];
    int part_count;
    int array_uses; /* Each makes a copy. */
};

/* Takes the next bytes of the part with this name, `offset` bytes into it. */
bool form_add(Run *run, Form *form, const char *name, uint64_t offset, const char *bytes,
              size_t count);
void form_free(Form *form);

/* Parses the part named `job` as the request's body. The form must last until that is read. */
bool request_read_form(Request *request, Form *form);

/* Takes over the form, if there is one, so that the body can be read again later. */
bool request_keep_form(Request *request);

/* Fails if the form has a part that the job does not name. */
bool request_check_parts_used(const Request *request);

/* Whether this object is {"part": "x"} for an array of two dimensions. */
bool names_matrix_part(const Input *input);

/* The readers below take a name, the value of `part` in {"part": "x"}. */
FieldReader read_part_vector; /* Graph *, which the request owns. It keeps the array's type. */
FieldReader read_part_matrix; /* The same, of two dimensions. */
FieldReader read_part_ids;    /* IdList */

/* The same vector, with an id for each value. */
Graph *part_with_ids(const Input *input, Graph *array, IdList ids);
