#include "proto/request/graph.h"

#include "engine/base/charconv.h"
#include "proto/request/job.h"
#include "proto/request/operand.h"
#include "proto/request/records.h"
#include "proto/request/values.h"

#define IN_REQUEST(member) .offset = offsetof(GraphRequest, member)
#define IN_OPTIONS(member) IN_REQUEST(options.member)
#define IN_GENERATOR(member) .offset = offsetof(Generator, member)

static bool read_offset_width(const Input *input, void *target) {
    const char *text = json_string_value(input->json);
    *(bool *)target = true;
    return json_integer_value(input->json) == 64 || (text && strcmp(text, "64") == 0) ||
           input_reject(input, "64, or be left out");
}

static bool read_preview(const Input *input, void *target) {
    bool wanted = false;
    if (!read_flag(input, &wanted)) {
        return false;
    }
    *(Preview **)target = wanted ? request_allocate(input->request, 1, sizeof(Preview)) : NULL;
    return !wanted || *(Preview **)target;
}

static bool read_first_id(const Input *input, void *target) {
    uint64_t first = 1;
    bool is_count = read_count(input, &first);
    *(int64_t *)target = (int64_t)first;
    return is_count && (first <= 1 || input_reject(input, "0 or 1"));
}

/* The engine takes a column's number as text. */
static bool read_column(const Input *input, void *target) {
    if (!json_is_integer(input->json)) {
        return read_string(input, target);
    }
    char *digits = request_allocate(input->request, MAX_NUMBER_LENGTH + 1, 1);
    if (digits) {
        format_int64(digits, json_integer_value(input->json));
    }
    *(const char **)target = digits;
    return digits != NULL;
}

static bool read_edge(const Input *input, void *target) {
    Edge *edge = target;
    size_t length = json_array_size(input->json);
    if (length != 2 && length != 3) {
        return input_reject(input, "an edge, [u, v] or [u, v, weight]");
    }
    Input weight = input_item(input, 2);
    edge->has_weight = length == 3;
    return read_id_pair(input, &edge->from, &edge->to) &&
           (!edge->has_weight || read_scalar(&weight, &edge->weight));
}

static bool read_edges(const Input *input, void *target) {
    EdgeList *list = target;
    list->items = read_array(input, read_edge, sizeof(Edge), &list->count);
    return list->items != NULL;
}

static const char *const WEIGHTS_NAMES[] = {[false] = "none", [true] = "uniform"};

static const Field GENERATOR_FIELDS[] = {
    {"kind", read_choice, IN_GENERATOR(kind), .required = true, CHOICES(GENERATOR_NAMES)},
    {"weights", read_either, IN_GENERATOR(weighted), CHOICES(WEIGHTS_NAMES)},
    {"type", read_number_type, IN_GENERATOR(type)},
    {"seed", read_count, IN_GENERATOR(seed)},
    {0},
};

static const Field WHEEL_FIELDS[] = {
    {"spokes", read_integer, IN_GENERATOR(spokes), .required = true},
    {0},
};

static const Field GRID_FIELDS[] = {
    {"width", read_integer, IN_GENERATOR(width), .required = true},
    {"self_loops", read_flag, IN_GENERATOR(self_loops)},
    {0},
};

static const Field RANDOM_FIELDS[] = {
    {"scale", read_integer, IN_GENERATOR(scale), .required = true},
    {"edge_factor", read_integer, IN_GENERATOR(edge_factor)},
    {0},
};

static const Field *const FIELDS_OF_KIND[GENERATOR_COUNT] = {
    [GENERATOR_WHEEL] = WHEEL_FIELDS,    [GENERATOR_GRID2D] = GRID_FIELDS,
    [GENERATOR_GRID3D] = GRID_FIELDS,    [GENERATOR_KRONECKER] = RANDOM_FIELDS,
    [GENERATOR_UNIFORM] = RANDOM_FIELDS,
};

static bool read_generator(const Input *input, void *target) {
    Generator *generator = target;
    *generator = (Generator){.edge_factor = 16, .type = TYPE_AUTO};
    if (!json_is_object(input->json)) {
        return input_reject(input, "an object, such as {\"kind\": \"wheel\", \"spokes\": 10}");
    }
    if (!read_field(input, &GENERATOR_FIELDS[0], generator)) {
        return false;
    }
    const Field *own_fields = FIELDS_OF_KIND[generator->kind];
    return read_object(input,
                       (FieldGroup[]){{GENERATOR_FIELDS, generator}, {own_fields, generator}, {0}});
}

static const char *const ID_TYPE_NAMES[] = {[ID_TYPE_INTEGER] = "integer", [ID_TYPE_TEXT] = "text"};

static const char *const USUAL_NAMES[] = {[CHOICE_NO] = "none", [CHOICE_YES] = "usual"};
static const char *const ZEROS_NAMES[] = {[CHOICE_NO] = "drop", [CHOICE_YES] = "keep"};

static const Field NAME_FIELDS[] = {{"name", read_name, IN_REQUEST(name), .required = true}, {0}};

static const Field REPLACE_FIELDS[] = {
    {"replace", read_flag, IN_REQUEST(replace)},
    {"if_version", read_count, IN_REQUEST(if_version)},
    {0},
};

static const Field MATRIX_OPTIONS[] = {
    {"directed", read_yes_no, IN_OPTIONS(directed)},
    {"type", read_load_type, IN_OPTIONS(type)},
    {"storage", read_choice, IN_OPTIONS(storage), CHOICES(FORMAT_NAMES)},
    {"offsets", read_offset_width, IN_OPTIONS(wide_offsets)},
    {"distributed", read_yes_no, IN_OPTIONS(distributed)},
    {0},
};

static const Field EDGE_OPTIONS[] = {
    {"id_type", read_choice, IN_OPTIONS(id_type), CHOICES(ID_TYPE_NAMES)},
    {"duplicates", read_choice, IN_OPTIONS(duplicates), CHOICES(DUPLICATES_NAMES)},
    {"ids_from", read_graph, IN_OPTIONS(ids_from)},
    {"bipartite", read_yes_no, IN_OPTIONS(bipartite)},
    {"weight", read_column, IN_OPTIONS(weight)},
    {"zeros", read_choice, IN_OPTIONS(zeros), CHOICES(ZEROS_NAMES)},
    {0},
};

static const Field FILE_OPTIONS[] = {
    {"format", read_choice, IN_OPTIONS(format), CHOICES(FILE_FORMAT_NAMES)},
    {"preview", read_preview, IN_OPTIONS(preview)},
    {"first_id", read_first_id, IN_OPTIONS(first_id)},
    {"header", read_yes_no, IN_OPTIONS(header)},
    {"delimiter", read_string, IN_OPTIONS(delimiter)},
    {"comments", read_choice, IN_OPTIONS(comments), CHOICES(USUAL_NAMES)},
    {"quotes", read_choice, IN_OPTIONS(quotes), CHOICES(USUAL_NAMES)},
    {"encoding", read_string, IN_OPTIONS(encoding)},
    {"decimal", read_string, IN_OPTIONS(decimal)},
    {"member", read_string, IN_OPTIONS(member)},
    {"source", read_column, IN_OPTIONS(source)},
    {"target", read_column, IN_OPTIONS(target)},
    {0},
};

static const Field GENERATE_FIELDS[] = {
    {"generate", read_generator, IN_REQUEST(generator)},
    {"device", read_choice, IN_REQUEST(where), CHOICES(WHERE_NAMES)},
    {0},
};

static const Field PATH_FIELDS[] = {{"path", read_string, IN_REQUEST(path)}, {0}};

static const Field EDGES_FIELDS[] = {
    {"edges", read_edges, IN_REQUEST(edges)},
    {"vertices", read_ids, IN_REQUEST(vertices)},
    {0},
};

enum { MAX_ORIGIN_GROUPS = 6 };

static const Field *const ORIGIN_FIELDS[][MAX_ORIGIN_GROUPS] = {
    [ORIGIN_UPLOAD] = {REPLACE_FIELDS, MATRIX_OPTIONS, EDGE_OPTIONS, FILE_OPTIONS},
    [ORIGIN_GENERATE] = {NAME_FIELDS, GENERATE_FIELDS, REPLACE_FIELDS, MATRIX_OPTIONS},
    [ORIGIN_PATH] = {NAME_FIELDS, PATH_FIELDS, REPLACE_FIELDS, MATRIX_OPTIONS, EDGE_OPTIONS,
                     FILE_OPTIONS},
    [ORIGIN_EDGES] = {NAME_FIELDS, EDGES_FIELDS, REPLACE_FIELDS, MATRIX_OPTIONS, EDGE_OPTIONS},
};

static bool read_origin_fields(const Input *input, GraphOrigin origin, GraphRequest *parsed) {
    *parsed = (GraphRequest){.origin = origin, .if_version = NOT_GIVEN, .options = load_defaults()};
    FieldGroup groups[MAX_ORIGIN_GROUPS + 1] = {0};
    for (int i = 0; i < MAX_ORIGIN_GROUPS; i++) {
        groups[i] = (FieldGroup){ORIGIN_FIELDS[origin][i], parsed};
    }
    return read_object(input, groups);
}

bool read_upload_query(Request *request, json_t *query, GraphRequest *parsed) {
    Input input = query_input(request, query);
    return read_origin_fields(&input, ORIGIN_UPLOAD, parsed);
}

static bool settle_generator(GraphRequest *parsed, Error *error) {
    Type *type = &parsed->generator.type;
    if (parsed->options.directed == CHOICE_YES) {
        return fail(error, STATUS_INVALID, "`generate` makes undirected graphs; drop `directed`");
    }
    if (parsed->options.distributed == CHOICE_YES && parsed->where == WHERE_GPU) {
        return fail(error, STATUS_INVALID,
                    "a `distributed` graph is generated on the CPUs; drop `device`");
    }
    if (parsed->options.type == TYPE_DECLARED) {
        return fail(error, STATUS_INVALID, "`generate` has no file to declare a `type`; name one");
    }
    if (*type == TYPE_AUTO) {
        *type = parsed->options.type;
    }
    return parsed->options.type == TYPE_AUTO || parsed->options.type == *type ||
           fail(error, STATUS_INVALID, "`type` and `generate.type` differ; give only one");
}

bool read_graph_request(Request *request, json_t *query, GraphRequest *parsed) {
    Input body = body_input(request);
    bool generates = input_has(&body, "generate");
    bool has_path = input_has(&body, "path");
    if (json_is_object(body.json) && generates + has_path + input_has(&body, "edges") != 1) {
        return fail(request->error, STATUS_BAD_FIELD,
                    "give exactly one of `generate`, `path` and `edges`, or upload a file with "
                    "PUT /v1/graphs/{name}");
    }
    GraphOrigin origin = generates ? ORIGIN_GENERATE : has_path ? ORIGIN_PATH : ORIGIN_EDGES;
    Input parameters = query_input(request, query);
    return read_origin_fields(&body, origin, parsed) &&
           read_object(&parameters, (FieldGroup[]){{REPLACE_FIELDS, parsed}, {0}}) &&
           (!generates || settle_generator(parsed, request->error));
}

static const char *const PATCH_RULES[] = {[DUPLICATES_SUM] = "sum",
                                          [DUPLICATES_MIN] = "min",
                                          [DUPLICATES_MAX] = "max",
                                          [DUPLICATES_LAST] = "last"};

/* The graph settles the other options of a load. */
static const Field ADDED_FILE_OPTIONS[] = {
    {"duplicates", read_choice, IN_OPTIONS(duplicates), CHOICES(PATCH_RULES)},
    {"if_version", read_count, IN_REQUEST(if_version)},
    {"id_type", read_choice, IN_OPTIONS(id_type), CHOICES(ID_TYPE_NAMES)},
    {"weight", read_column, IN_OPTIONS(weight)},
    {"zeros", read_choice, IN_OPTIONS(zeros), CHOICES(ZEROS_NAMES)},
    {0},
};

bool read_edges_query(Request *request, json_t *query, GraphRequest *parsed) {
    *parsed = (GraphRequest){.if_version = NOT_GIVEN, .options = load_defaults()};
    parsed->options.duplicates = DUPLICATES_LAST;
    Input input = query_input(request, query);
    return read_object(&input,
                       (FieldGroup[]){{ADDED_FILE_OPTIONS, parsed}, {FILE_OPTIONS, parsed}, {0}});
}

static const Field PATCH_FIELDS[] = {
    {"add", read_edges, .offset = offsetof(PatchRequest, add)},
    {"remove", read_edges, .offset = offsetof(PatchRequest, remove)},
    {"duplicates", read_choice, .offset = offsetof(PatchRequest, duplicates), CHOICES(PATCH_RULES)},
    {"if_version", read_integer, .offset = offsetof(PatchRequest, if_version)},
    {0},
};

bool read_patch_request(Request *request, PatchRequest *parsed) {
    *parsed = (PatchRequest){.duplicates = DUPLICATES_LAST, .if_version = NOT_GIVEN};
    Input input = body_input(request);
    return read_object(&input, (FieldGroup[]){{PATCH_FIELDS, parsed}, {0}});
}

/* In the order of graph_prefetch's bits. */
#define COMPONENT_NAME(constant, name) name,
static const char *const PREFETCH_NAMES[] = {COMPONENT_LIST(COMPONENT_NAME) "plan"};

static bool read_components(const Input *input, void *target) {
    unsigned *components = target;
    size_t count = 0;
    const int *listed = read_array(input, read_choice, sizeof *listed, &count);
    *components = 0;
    for (size_t i = 0; listed && i < count; i++) {
        *components |= 1U << listed[i];
    }
    return listed != NULL;
}

static bool read_position(const Input *input, void *target) {
    const char *text = json_string_value(input->json);
    if (!text) {
        return read_count(input, target);
    }
    *(int64_t *)target = HOST_POSITION;
    return strcmp(text, "cpu") == 0 || input_reject(input, "a position in --devices, or \"cpu\"");
}

static bool read_hold(const Input *input, void *target) {
    bool pin = false;
    bool is_flag = read_flag(input, &pin);
    *(Hold *)target = pin ? HOLD_ON : HOLD_OFF;
    return is_flag;
}

static const Field PREFETCH_FIELDS[] = {
    {"components", read_components, .offset = offsetof(PrefetchRequest, components),
     CHOICES(PREFETCH_NAMES)},
    {"device", read_position, .offset = offsetof(PrefetchRequest, device)},
    {"pin", read_hold, .offset = offsetof(PrefetchRequest, hold)},
    {0},
};

bool read_prefetch_request(Request *request, PrefetchRequest *parsed) {
    *parsed = (PrefetchRequest){.components = PREFETCH_PLAN - 1, .device = NOT_GIVEN};
    Input input = body_input(request);
    return !input.json || read_object(&input, (FieldGroup[]){{PREFETCH_FIELDS, parsed}, {0}});
}

static bool read_vector_type(const Input *input, void *target) {
    const char *text = json_string_value(input->json);
    return text && *text != '{' ? read_load_type(input, &((ValueType *)target)->type)
                                : read_value_type(input, target);
}

static const Field VECTOR_FIELDS[] = {
    {"replace", read_flag, .offset = offsetof(VectorRequest, replace)},
    {"if_version", read_count, .offset = offsetof(VectorRequest, if_version)},
    {"ids_from", read_graph, .offset = offsetof(VectorRequest, ids_from)},
    {"type", read_vector_type, .offset = offsetof(VectorRequest, type)},
    {0},
};

bool read_vector_query(Request *request, json_t *query, VectorRequest *parsed) {
    *parsed = (VectorRequest){.if_version = NOT_GIVEN, .type.type = TYPE_AUTO};
    Input input = query_input(request, query);
    return read_object(&input, (FieldGroup[]){{VECTOR_FIELDS, parsed}, {0}});
}

bool read_vector_json(Request *request, ValueType *type, Literal *literal) {
    static const Field TYPE_FIELD = {.name = "type", .read = read_vector_type};
    static const char *const EXPORTED[] = {"name", "version", "count", "type", "truncated"};
    Input input = body_input(request);
    if (!type_is_given(type->type) && !read_field(&input, &TYPE_FIELD, type)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(EXPORTED); i++) {
        json_object_del(input.json, EXPORTED[i]);
    }
    if (spells_records(&input) && (type->record || !type_is_given(type->type))) {
        return read_record_literal(&input, type->record, (FieldGroup){0}, (FieldGroup){0}, literal);
    }
    if (spells_records(&input) || type->record) {
        return fail(request->error, STATUS_BAD_FIELD,
                    "a record `type` goes with `values` that have an array for each field, as in "
                    "{\"dist\": [0.5], \"hops\": [1]}, and any other `type` with one array");
    }
    return read_literal(&input, literal);
}
