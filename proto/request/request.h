/* Reading a request's JSON body and query into typed structs, by tables of fields. */
#pragma once

#include <jansson.h>

#include "engine/device/charge.h"
#include "engine/job/job.h"
#include "proto/export/export.h"

enum { MAX_JSON_BYTES = 64 << 20, MAX_REQUEST_GRAPHS = 2048 };

/* `find` returns a new reference to the graph or vector of that name, or NULL. */
typedef struct {
    Graph *(*find)(void *context, const char *name);
    void *context;
    const char *prefix; /* Of every name that the request may use. NULL or empty for any. */
} Names;

typedef struct Allocation Allocation;
typedef struct Form Form;
typedef struct KeptArray KeptArray;
typedef struct LocalReader LocalReader;

/* Owns all that the typed structs point to. Start with the first group of fields set. */
typedef struct {
    Engine *engine;
    Names names;
    Error *error;
    RunControl *control;   /* Stops a long check. Borrowed while the body is read, or NULL. */
    ExportFormat accepted; /* By the Accept header, for an export that names no format. */

    json_t *body;
    Charge body_charge;
    Allocation *allocations;
    Graph **graphs;
    int graph_count;
    KeptArray *arrays; /* Vectors that came with the request, or were made for it. */
    Form *form;        /* Borrowed while the body is read, if it came in one. */
    bool owns_form;
    LocalReader *locals; /* Borrowed while a step of a program is read. */
} Request;

/* Reads and parses the body. A body of no bytes leaves it NULL. */
bool request_read_body(Request *request, ByteSource source);
bool request_parse_body(Request *request, const char *text, size_t length);
bool refuse_large_json(Error *error);

/* Zeroed, charged to the host's budget, and freed with the request. */
void *request_allocate(Request *request, size_t count, size_t size);

/* Refuses a name outside the prefix, whether or not anything has that name. */
bool request_may_name(const Request *request, const char *name);

/* Borrowed, or NULL. A name means one version throughout the request. */
Graph *request_find(Request *request, const char *name);

/* Takes over a graph that the request names, also when it fails. */
bool request_keep_graph(Request *request, Graph *graph);

/* The same as request_find, but only if the request has asked for that name before. */
Graph *request_found(const Request *request, const char *name);

/* Takes over a vector that came with the request, names it for messages, and lends it back.
 * Passes NULL on. */
Graph *request_keep_array(Request *request, Graph *vector, const char *name);

/* May be called twice. */
void request_free(Request *request);

/* Whether the text is an integer as JSON writes one, of any size. */
bool spells_integer(const char *text, size_t length);

/* Names of graphs and vectors are safe as file names, in URLs and in headers. */
bool name_is_valid(const char *name);
bool check_name(const char *name, const char *field, Error *error);

typedef struct Field Field;

/* One value on its way in. */
typedef struct {
    Request *request;
    const Field *field;
    const char *name; /* For messages, as in "mask.select". Empty for the body or query itself. */
    json_t *json;
    bool in_query; /* Every value is then a string. */
    json_t *call;  /* The job or step that it is a part of, or NULL. */
} Input;

typedef bool FieldReader(const Input *input, void *target);

struct Field {
    const char *name;
    FieldReader *read;
    size_t offset;
    bool required;
    const char *const *choices; /* For read_choice. A NULL one cannot be chosen. */
    int choice_count;
    int takes; /* For read_operand. */
};

/* Fields, ending with an empty one, and the struct that their offsets are in. */
typedef struct {
    const Field *fields;
    void *target;
} FieldGroup;

Input body_input(Request *request);
Input query_input(Request *request, json_t *query);

/* Reads an object by `groups`, which end with an empty one. A member that no group has is an
 * error, and a null member counts as absent. */
bool read_object(const Input *input, const FieldGroup *groups);

/* Reads one field of an object and passes over the rest. */
bool read_field(const Input *input, const Field *field, void *target);

bool input_has(const Input *input, const char *key);

/* An item of an array, under the array's name. */
Input input_item(const Input *array, size_t index);

/* Fails with "`name` must be <expected>, not <what it is>". */
bool input_reject(const Input *input, const char *expected);

/* Reads each item of an array into a new array of items of `size` bytes. */
void *read_array(const Input *input, FieldReader *read_item, size_t size, size_t *count);

/* The same into `items`, which has room for them all. */
bool read_items(const Input *array, FieldReader *read_item, size_t size, void *items);
