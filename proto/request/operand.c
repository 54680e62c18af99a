#include "proto/request/operand.h"

#include "engine/call/id_values.h"
#include "proto/request/form.h"
#include "proto/request/local.h"
#include "proto/request/operator.h"
#include "proto/request/records.h"
#include "proto/request/values.h"

static const char *kind_name(int takes) {
    if (!(takes & TAKES_VECTOR)) {
        return "graph";
    }
    return takes & TAKES_MATRIX ? "graph or vector" : "vector";
}

static bool find_stored(const Input *input, int takes, Graph **graph) {
    const char *name = NULL;
    if (!read_string(input, &name) || !request_may_name(input->request, name)) {
        return false;
    }
    *graph = request_find(input->request, name);
    if (!*graph) {
        return fail(input->request->error, STATUS_NOT_FOUND,
                    "`%s`: there is no %s named \"%.128s\"; GET /v1/%s lists them", input->name,
                    kind_name(takes), name, takes & TAKES_MATRIX ? "graphs" : "vectors");
    }
    if (graph_is_table(*graph)) {
        return fail(input->request->error, STATUS_MISMATCH,
                    "`%s` must be a %s, but \"%s\" is a table; a `project` job makes one of it",
                    input->name, kind_name(takes), name);
    }
    int kind = graph_is_vector(*graph) ? TAKES_VECTOR : TAKES_MATRIX;
    return (takes & kind) ||
           fail(input->request->error, STATUS_MISMATCH, "`%s` must be a %s, but \"%s\" is a %s",
                input->name, kind_name(takes), name, kind_name(kind));
}

bool read_graph(const Input *input, void *target) {
    return find_stored(input, TAKES_MATRIX, target);
}

/* A local leaves its `graph` NULL. */
static bool read_stored(const Input *input, int takes, Operand *operand) {
    operand->kind = OPERAND_STORED;
    Reference reference = {REFERENCE_OPERAND, .takes_matrix = takes & TAKES_MATRIX,
                           .takes_vector = takes & TAKES_VECTOR};
    return names_local(input) ? read_local(input, reference, operand)
                              : find_stored(input, takes, &operand->graph);
}

static bool read_named_matrix(const Input *input, void *target) {
    return read_stored(input, TAKES_MATRIX, target);
}

bool read_named_operand(const Input *input, void *target) {
    return read_stored(input, TAKES_MATRIX | TAKES_VECTOR, target);
}

bool read_table_operand(const Input *input, void *target) {
    Operand *operand = target;
    const char *name = NULL;
    if (!read_string(input, &name) || !request_may_name(input->request, name)) {
        return false;
    }
    operand->kind = OPERAND_STORED;
    operand->graph = request_find(input->request, name);
    if (!operand->graph) {
        return fail(input->request->error, STATUS_NOT_FOUND,
                    "`%s`: there is no table named \"%.128s\"; GET /v1/tables lists them",
                    input->name, name);
    }
    return graph_is_table(operand->graph) ||
           fail(input->request->error, STATUS_MISMATCH, "`%s` must be a table, but \"%s\" is a %s",
                input->name, name, graph_is_vector(operand->graph) ? "vector" : "graph");
}

#define COMPARISON_NAME(constant, name) name,
static const char *const COMPARISON_NAMES[] = {COMPARISON_LIST(COMPARISON_NAME)};

/* Text labels are held as positions among their ids, which are in the same order. */
static bool read_label(const Input *input, const Graph *labelled, Scalar *position) {
    Id id;
    if (!read_id(input, &id)) {
        return false;
    }
    uint32_t index = ids_find(labelled->labels, id);
    *position = scalar_int64(index);
    return index != NO_INDEX ||
           fail(input->request->error, STATUS_UNKNOWN_ID,
                "`%s`: the values of \"%s\" are text ids, and %s is not a vertex of their graph",
                input->name, labelled->name, id_quote(id).text);
}

/* A label beyond 2^53 is given out as a string, so it may come back as one. */
static bool read_bound(const Input *input, void *target) {
    Operand *operand = target;
    Scalar *bound = &operand->select.bound;
    if (operand->graph && operand->graph->labels) {
        return read_label(input, operand->graph, bound);
    }
    Id text = {.text = json_string_value(input->json), .length = json_string_length(input->json)};
    *bound = scalar_int64(0);
    return (text.text && id_as_integer(text, &bound->as.int64)) || read_scalar(input, bound);
}

static bool read_comparison(const Input *input, void *target) {
    Operand *operand = target;
    Select *select = &operand->select;
    if (input_has(input, "expr")) {
        WrittenUnary test = {0};
        select->kind = SELECT_EXPRESSION;
        bool is_read = read_unary(input, &test);
        operand->test = test.expression;
        return is_read;
    }
    for (int i = 0; json_object_size(input->json) == 1 && i < COMPARISON_COUNT; i++) {
        if (input_has(input, COMPARISON_NAMES[i])) {
            select->kind = SELECT_VALUE;
            select->comparison = (Comparison)i;
            Field bound = {.name = COMPARISON_NAMES[i], .read = read_bound};
            return read_field(input, &bound, operand);
        }
    }
    return input_reject(
        input, "one comparison, such as {\"ge\": 2}, by ge, gt, le, lt, eq or ne; or `expr`");
}

static bool read_select(const Input *input, void *target) {
    Operand *operand = target;
    return json_is_object(input->json) ? read_comparison(input, operand)
                                       : read_choice(input, &operand->select.kind);
}

static const Field PART_FIELDS[] = {{"part", read_part_vector, .offset = 0}, {0}};

static bool read_part(const Input *input, Graph **array) {
    return read_object(input, (FieldGroup[]){{PART_FIELDS, array}, {0}});
}

typedef struct {
    Literal *literal;
    IdList ids;
    Graph *array; /* If the values are a part of the form. */
} LiteralParts;

static bool read_values(const Input *input, void *target) {
    LiteralParts *parts = target;
    Literal *literal = parts->literal;
    if (input_has(input, "part")) {
        bool is_read = read_part(input, &parts->array);
        literal->count = is_read ? parts->array->matrix->cols : 0;
        return is_read;
    }
    literal->values = read_array(input, read_scalar, sizeof(Scalar), &literal->count);
    return literal->values != NULL;
}

static const Field LITERAL_FIELDS[] = {
    {"ids", read_ids, .offset = offsetof(LiteralParts, ids)},
    {"values", read_values, .offset = 0, .required = true},
    {0},
};

static bool join_literal(const Input *input, const LiteralParts *parts) {
    parts->literal->ids = parts->ids.items;
    return !parts->ids.items || parts->ids.count == parts->literal->count ||
           fail(input->request->error, STATUS_BAD_FIELD,
                "`%s` has %zu `ids` but %zu `values`; give one value for each id",
                *input->name ? input->name : "vector", parts->ids.count, parts->literal->count);
}

bool read_literal(const Input *input, void *target) {
    LiteralParts parts = {.literal = target};
    if (json_is_array(input->json)) {
        Input values = *input;
        values.name = *input->name ? input->name : "values";
        return read_values(&values, &parts);
    }
    if (!json_is_object(input->json)) {
        return input_reject(input, "an array, or an object with `ids` and `values`");
    }
    return read_object(input, (FieldGroup[]){{LITERAL_FIELDS, &parts}, {0}}) &&
           join_literal(input, &parts);
}

/* A string is a name, unless it spells a number that JSON lacks and nothing has that name. */
static bool is_name(const Input *input) {
    const char *text = json_string_value(input->json);
    return text && (!spells_number(input->json) || request_find(input->request, text));
}

/* An array from a part is like a named vector, in that it has a type of its own. */
static bool read_written_vector(const Input *input, Operand *operand, FieldGroup more,
                                FieldGroup mask) {
    if (spells_records(input)) {
        operand->kind = OPERAND_STORED;
        return read_record_operand(input, more, mask, &operand->graph);
    }
    LiteralParts parts = {.literal = &operand->literal};
    operand->kind = OPERAND_LITERAL;
    if (!read_object(input, (FieldGroup[]){{LITERAL_FIELDS, &parts}, more, mask, {0}}) ||
        !join_literal(input, &parts)) {
        return false;
    }
    if (!parts.array) {
        return true;
    }
    operand->kind = OPERAND_STORED;
    operand->literal = (Literal){0};
    operand->graph = parts.ids.items ? part_with_ids(input, parts.array, parts.ids) : parts.array;
    return operand->graph != NULL;
}

static bool read_plain_vector(const Input *input, void *target) {
    Operand *operand = target;
    if (is_name(input)) {
        return read_stored(input, TAKES_VECTOR, operand);
    }
    if (input_has(input, "part")) {
        operand->kind = OPERAND_STORED;
        return read_part(input, &operand->graph);
    }
    if (json_is_number(input->json) || json_is_boolean(input->json) ||
        json_is_string(input->json) || spells_complex(input)) {
        operand->kind = OPERAND_NUMBER;
        return read_scalar(input, &operand->number);
    }
    if (json_is_object(input->json)) {
        return read_written_vector(input, operand, (FieldGroup){0}, (FieldGroup){0});
    }
    operand->kind = OPERAND_LITERAL;
    return read_literal(input, &operand->literal);
}

static const char *const SELECT_NAMES[] = {[SELECT_LOWER] = "lower",
                                           [SELECT_UPPER] = "upper",
                                           [SELECT_OFFDIAG] = "offdiag",
                                           [SELECT_DIAG] = "diag"};

static const Field NAMED_MATRIX_FIELDS[] = {{"graph", read_named_matrix, .required = true}, {0}};

static const Field PART_MATRIX_FIELDS[] = {
    {"part", read_part_matrix, .offset = offsetof(Operand, graph)},
    {0},
};

static const Field MATRIX_FIELDS[] = {
    {"transpose", read_flag, .offset = offsetof(Operand, transpose)},
    {"select", read_select, .offset = 0, CHOICES(SELECT_NAMES)},
    {0},
};

static const Field NAMED_VECTOR_FIELDS[] = {{"vector", read_plain_vector, .required = true}, {0}};

static const char *const ROLE_NAMES[] = {
    [AS_ROW] = "row", [AS_COLUMN] = "column", [AS_DIAGONAL] = "diagonal"};
static const char *const MATRIX_ROLE_NAMES[] = {[AS_DIAGONAL] = "diagonal"};

static const Field VECTOR_FIELDS[] = {
    {"select", read_comparison, .offset = 0},
    {0},
};

/* Where a matrix is taken too, a vector may stand for one. */
static const Field ROLE_FIELDS[] = {
    {"select", read_comparison, .offset = 0},
    {"as", read_choice, .offset = offsetof(Operand, as), CHOICES(ROLE_NAMES)},
    {0},
};

static const Field DIAGONAL_FIELDS[] = {
    {"select", read_comparison, .offset = 0},
    {"as", read_choice, .offset = offsetof(Operand, as), CHOICES(MATRIX_ROLE_NAMES)},
    {0},
};

static const Field *vector_fields(int takes) {
    if (!(takes & TAKES_MATRIX)) {
        return VECTOR_FIELDS;
    }
    return (takes & TAKES_VECTOR) && !(takes & IS_MASK) ? ROLE_FIELDS : DIAGONAL_FIELDS;
}

/* Ends a run that has made a vector for the request. */
static Graph *keep_made(const Input *input, Run *run, Graph *vector, const char *name) {
    run_end(run);
    if (failed(&run->error)) {
        fail(input->request->error, run->error.status, "`%s`: %s", input->name, run->error.message);
    }
    return request_keep_array(input->request, vector, name);
}

typedef struct {
    Operand *operand;
    VertexSide side;
} VertexSet;

static bool read_vertex_source(const Input *input, void *target) {
    const VertexSet *set = target;
    if (names_local(input)) {
        Reference reference = {REFERENCE_VERTICES, .takes_matrix = true, .takes_vector = true,
                               .side = set->side};
        return read_local(input, reference, set->operand);
    }
    Graph *source = NULL;
    if (!find_stored(input, TAKES_MATRIX | TAKES_VECTOR, &source)) {
        return false;
    }
    Run run;
    run_begin_on_host(&run, input->request->engine);
    set->operand->graph =
        keep_made(input, &run, vertices_outline(&run, source, set->side), source->name);
    return set->operand->graph != NULL;
}

static const char *const SIDE_NAMES[] = {[SIDE_OF_ROWS] = "rows", [SIDE_OF_COLS] = "cols"};

/* The outline comes before a `select`, which finds its bound among the labels. */
static bool read_vertices(const Input *input, Operand *operand, FieldGroup more, FieldGroup mask) {
    static const Field FIELDS[] = {
        {"side", read_choice, .offset = offsetof(VertexSet, side), CHOICES(SIDE_NAMES)},
        {"vertices", read_vertex_source, .offset = 0, .required = true},
        {0},
    };
    VertexSet set = {operand, SIDE_OF_BOTH};
    operand->kind = OPERAND_STORED;
    operand->is_vertices = true;
    return read_object(input, (FieldGroup[]){{FIELDS, &set}, more, mask, {0}});
}

static bool settle_diagonal(const Input *input, Operand *operand) {
    bool is_written = operand->kind == OPERAND_LITERAL;
    if (operand->as != AS_DIAGONAL ||
        !(is_written || (operand->graph && !operand->graph->col_ids))) {
        return true;
    }
    Run run;
    run_begin_on_host(&run, input->request->engine);
    SCOPED_GRAPH *vector = is_written
                               ? vector_from_literal(&run, &operand->literal, NULL, TYPE_AUTO)
                               : graph_retain(operand->graph);
    Graph *with_ids = vector_with_ids(&run, vector);
    operand->kind = OPERAND_STORED;
    operand->literal = (Literal){0};
    operand->graph = keep_made(input, &run, with_ids, vector ? vector->name : "");
    return !failed(input->request->error);
}

static const Field MASK_FIELDS[] = {
    {"structural", read_flag, .offset = offsetof(Operand, structural)},
    {"complement", read_flag, .offset = offsetof(Operand, complement)},
    {0},
};

static bool read_operand_object(const Input *input, int takes, Operand *operand) {
    FieldGroup mask = {takes & IS_MASK ? MASK_FIELDS : NULL, operand};
    FieldGroup vector = {vector_fields(takes), operand};
    bool is_literal = input_has(input, "values") || input_has(input, "ids");
    bool is_matrix_part =
        (takes & TAKES_MATRIX) && !input_has(input, "as") && names_matrix_part(input);
    bool looks_like_vector = is_literal || input_has(input, "vector") ||
                             (input_has(input, "part") && !is_matrix_part) ||
                             input_has(input, "vertices");
    bool may_be_vector = (takes & TAKES_VECTOR) || (input_has(input, "as") && !(takes & IS_NAMED));
    if (!may_be_vector || ((takes & TAKES_MATRIX) && !looks_like_vector)) {
        bool is_part =
            !(takes & IS_NAMED) && input_has(input, "part") && !input_has(input, "graph");
        FieldGroup source = {is_part ? PART_MATRIX_FIELDS : NAMED_MATRIX_FIELDS, operand};
        operand->kind = OPERAND_STORED;
        return read_object(input, (FieldGroup[]){source, {MATRIX_FIELDS, operand}, mask, {0}});
    }
    if (!looks_like_vector) {
        return fail(input->request->error, STATUS_BAD_FIELD,
                    "`%s` must be a vector, so as an object it needs `vector`, a name; `ids` "
                    "and `values`, two arrays; or `part`, a part of a multipart form",
                    input->name);
    }
    if (input_has(input, "vertices")) {
        return read_vertices(input, operand, vector, mask);
    }
    if (is_literal) {
        return read_written_vector(input, operand, vector, mask);
    }
    FieldGroup source = {NAMED_VECTOR_FIELDS, operand};
    if (!input_has(input, "vector")) {
        operand->kind = OPERAND_STORED;
        source = (FieldGroup){PART_FIELDS, &operand->graph};
    }
    return read_object(input, (FieldGroup[]){source, vector, mask, {0}});
}

bool read_operand(const Input *input, void *target) {
    Operand *operand = target;
    int takes = input->field->takes;
    if (json_is_object(input->json) && !spells_complex(input)) {
        return read_operand_object(input, takes, operand) && settle_diagonal(input, operand);
    }
    if (is_name(input)) {
        return read_stored(input, takes, operand);
    }
    if (takes & TAKES_VECTOR) {
        return read_plain_vector(input, operand);
    }
    return input_reject(input, "a graph's name, or an object with `graph`");
}

bool read_members(const Input *input, void *target) {
    Operand *operand = target;
    if (json_is_array(input->json) || input_has(input, "part")) {
        operand->kind = OPERAND_IDS;
        return read_ids(input, &operand->ids);
    }
    bool is_vector = json_is_object(input->json) ? !spells_complex(input) : is_name(input);
    return is_vector ? read_operand(input, operand)
                     : input_reject(input, "a list of ids, or a vector");
}
