#include "engine/call/operand.h"

#include "engine/call/id_values.h"
#include "engine/ops/index.h"

bool operand_is_vector(const Operand *operand) {
    return operand->kind != OPERAND_STORED ||
           (graph_is_vector(operand->graph) && operand->as != AS_DIAGONAL);
}

bool operand_is_bipartite(const Operand *operand) {
    return operand->kind == OPERAND_STORED && graph_is_bipartite(operand->graph);
}

ScalarList operand_numbers(const Operand *operand) {
    if (operand->kind == OPERAND_NUMBER) {
        return (ScalarList){&operand->number, 1};
    }
    return (ScalarList){operand->literal.values, operand->literal.count};
}

/* A stored operand's own type, or the one that holds the numbers written for it. */
static Type operand_type(const Operand *operand) {
    Type type = operand->kind == OPERAND_STORED ? operand->graph->matrix->type : TYPE_BOOL;
    ScalarList numbers = operand_numbers(operand);
    for (size_t i = 0; i < numbers.count; i++) {
        type = type_promote(type, numbers.items[i].type);
    }
    return type;
}

ValueType operand_value_type(const Operand *operand) {
    return operand->kind == OPERAND_STORED ? graph_value_type(operand->graph)
                                           : (ValueType){operand_type(operand), NULL};
}

bool check_not_broadcast(const Operand *operand, const char *field, Error *error) {
    return !operand_is_broadcast(operand) ||
           fail(error, STATUS_INVALID,
                "`%s`: a vector `as` a row or a column takes the entries of a graph, so it stands "
                "only beside one in ewise, or there as a column beside a row",
                field);
}

bool check_diagonal(const Operand *operand, const char *field, Error *error) {
    return operand->as != AS_DIAGONAL ||
           (operand->kind == OPERAND_STORED && operand->graph->col_ids) ||
           fail(error, STATUS_INVALID,
                "`%s`: a diagonal needs a vector that has ids; ewise with {\"vertices\": ...} and "
                "the operator first gives it some",
                field);
}

bool operand_is_complex(const Operand *operand) {
    return type_is_complex(operand_type(operand));
}

Extent operand_extent(const Operand *operand, double vector_length) {
    if (operand->kind != OPERAND_STORED) {
        double entries = operand->kind == OPERAND_LITERAL  ? (double)operand->literal.count
                         : operand->kind == OPERAND_NUMBER ? vector_length
                                                           : 0;
        return (Extent){FORMAT_FULL, 1, vector_length, entries};
    }
    const Matrix *matrix = operand->graph->matrix;
    bool halved = operand->select.kind == SELECT_LOWER || operand->select.kind == SELECT_UPPER;
    Extent extent = matrix_extent(matrix, operand->transpose);
    if (operand->as == AS_DIAGONAL) {
        return (Extent){FORMAT_SPARSE, extent.cols, extent.cols, extent.entries};
    }
    if (operand->select.kind == SELECT_DIAG) {
        extent.entries = fmin(extent.entries, fmin(extent.rows, extent.cols));
    }
    extent.entries /= halved ? 2 : 1;
    return extent;
}

bool check_is_numeric(const Operand *operand, const char *field, Error *error) {
    return operand->kind != OPERAND_STORED || !operand->graph->labels || operand->graph->record ||
           fail(error, STATUS_MISMATCH,
                "`%s`: the values of \"%s\" are text ids, not numbers; use it as a `mask`, or "
                "number them with a `copy` job and \"type\": \"int64\"",
                field, operand->graph->name);
}

bool refuse_complex(const char *field, Error *error) {
    return fail(error, STATUS_INVALID,
                "`%s`: complex numbers have no order, so this needs real ones; a `copy` job with "
                "\"type\": \"fp64\" takes their real parts",
                field);
}

Ids *operand_row_ids(const Operand *operand) {
    return operand->transpose || operand->as == AS_DIAGONAL ? operand->graph->col_ids
                                                            : operand->graph->row_ids;
}

Ids *operand_col_ids(const Operand *operand) {
    return operand->transpose ? operand->graph->row_ids : operand->graph->col_ids;
}

static Matrix *select_from(Run *run, Matrix *matrix, Select select, bool values_are_read) {
    bool keep_values = values_are_read || select.kind == SELECT_VALUE;
    SCOPED_MATRIX *source = keep_values ? matrix_retain(matrix) : matrix_pattern(run, matrix);
    SCOPED_MATRIX *selected = matrix_select(run, source, select);
    return values_are_read ? matrix_retain(selected) : matrix_pattern(run, selected);
}

static Matrix *selected_entries(Run *run, Matrix *matrix, const Operand *operand,
                                bool values_are_read) {
    if (operand->select.kind != SELECT_EXPRESSION) {
        return select_from(run, matrix, operand->select, values_are_read);
    }
    bool keep_values = values_are_read || select_reads_values(operand);
    SCOPED_MATRIX *source = matrix_as_operand(run, matrix, keep_values, false);
    SCOPED_MATRIX *selected = select_by_expression(run, operand, source);
    return matrix_as_operand(run, selected, values_are_read, false);
}

/* Of the operand's graph, or of one that is made of its literal. */
static Matrix *selected_of_graph(Run *run, const Graph *graph, const Operand *operand,
                                 bool values_are_read) {
    bool needs_ids = operand->is_vertices && (values_are_read || select_reads_values(operand));
    SCOPED_MATRIX *whole =
        needs_ids ? ids_as_vector(run, graph->col_ids) : matrix_retain(graph->matrix);
    return whole ? selected_entries(run, whole, operand, values_are_read) : NULL;
}

static bool select_is_triangle(Select select) {
    return select.kind != SELECT_ALL && select.kind != SELECT_VALUE &&
           select.kind != SELECT_EXPRESSION;
}

/* Whether row i and column i have the same id wherever both exist. */
static bool positions_compare_as_ids(const Graph *graph) {
    const Ids *rows = graph->row_ids;
    const Ids *cols = graph->col_ids;
    return ids_equal(rows, cols) ||
           (rows->kind == IDS_RANGE && cols->kind == IDS_RANGE && rows->first == cols->first);
}

Labelled operand_selected(Run *run, const Operand *operand, bool values_are_read) {
    const Graph *graph = operand->graph;
    Labelled labelled = {NULL, graph->row_ids, graph->col_ids};
    if (operand->as == AS_DIAGONAL) {
        SCOPED_MATRIX *vector = selected_of_graph(run, graph, operand, values_are_read);
        return (Labelled){vector_as_diagonal(run, vector), graph->col_ids, graph->col_ids};
    }
    if (select_is_triangle(operand->select) && !positions_compare_as_ids(graph)) {
        SCOPED_LABELLED source = labelled;
        source.matrix = matrix_as_operand(run, graph->matrix, values_are_read, false);
        labelled.matrix = select_by_id(run, source, operand->select);
    } else {
        labelled.matrix = selected_of_graph(run, graph, operand, values_are_read);
    }
    return labelled;
}

static Labelled orient(Run *run, Matrix *selected, const Operand *operand) {
    Matrix *matrix = operand->transpose ? matrix_transpose(run, selected) : matrix_retain(selected);
    return (Labelled){matrix, operand_row_ids(operand), operand_col_ids(operand)};
}

Labelled operand_oriented(Run *run, const Operand *operand, bool values_are_read) {
    SCOPED_LABELLED selected = operand_selected(run, operand, values_are_read);
    return orient(run, selected.matrix, operand);
}

static Graph *literal_vector(Run *run, const Literal *literal, Type type) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    Graph *vector = vector_from_literal(&host, literal, NULL, type);
    run_end_part(&host, run);
    return vector;
}

static bool check_vector(Run *run, const Operand *operand, const char *field) {
    if (!operand_is_vector(operand)) {
        return fail(&run->error, STATUS_MISMATCH, "`%s` must be a vector, and '%s' is a graph",
                    field, operand->graph->name);
    }
    if (operand->transpose || select_is_triangle(operand->select)) {
        return fail(&run->error, STATUS_INVALID,
                    "`%s` is a vector, so it has no transpose or triangle; `select` may compare "
                    "its values",
                    field);
    }
    return true;
}

typedef struct {
    Type written;
    bool values_are_read;
    bool strict;
} Reading;

static Matrix *read_vector(Run *run, const Operand *operand, const char *field, Ids *ids,
                           Reading reading) {
    if (!check_vector(run, operand, field)) {
        return NULL;
    }
    if (operand->kind == OPERAND_NUMBER) {
        SCOPED_MATRIX *constant =
            matrix_constant(run, 1, ids->count, scalar_cast(operand->number, reading.written));
        return selected_entries(run, constant, operand, reading.values_are_read);
    }
    SCOPED_GRAPH *vector = operand->kind == OPERAND_STORED
                               ? graph_retain(operand->graph)
                               : literal_vector(run, &operand->literal, reading.written);
    if (!vector) {
        return NULL;
    }
    SCOPED_LABELLED selected = {selected_of_graph(run, vector, operand, reading.values_are_read),
                                NULL, vector->col_ids};
    return match_by_id(run, selected, NULL, ids, reading.strict, field);
}

Matrix *operand_vector(Run *run, const Operand *operand, const char *field, Ids *ids,
                       Type written) {
    return read_vector(run, operand, field, ids, (Reading){written, true, true});
}

Matrix *operand_entries(Run *run, const Operand *operand, const char *field, Ids *ids,
                        bool strict) {
    return read_vector(run, operand, field, ids, (Reading){operand_type(operand), false, strict});
}

Matrix *mask_counted_entries(Run *run, Matrix *mask, bool structural) {
    Select nonzero = {SELECT_VALUE, COMPARE_NE, scalar_int64(0)};
    return structural ? matrix_retain(mask) : select_from(run, mask, nonzero, false);
}

/* Whether the mask is a graph on the vertices of one side of the result, and the other side is some
 * of them, as a search's sources are. Its other entries then name no stranger. */
static bool covers_result(Run *run, Labelled mask, Ids *row_ids, Ids *col_ids) {
    if (!ids_equal(mask.row_ids, mask.col_ids) ||
        !(ids_equal(mask.row_ids, row_ids) || ids_equal(mask.col_ids, col_ids))) {
        return false;
    }
    SCOPED_IDS *both = aligned_union(run, row_ids, col_ids);
    return both && both->count == mask.row_ids->count;
}

bool mask_counts_every_entry(const Operand *mask) {
    return mask->structural || mask->is_vertices ||
           (mask->kind == OPERAND_STORED && (mask->graph->labels || mask->graph->record));
}

static Matrix *matrix_mask_pattern(Run *run, const Operand *operand, Ids *row_ids, Ids *col_ids,
                                   bool strict) {
    if (operand_is_vector(operand)) {
        fail(&run->error, STATUS_MISMATCH, "`mask` must be a graph, since the result is a matrix");
        return NULL;
    }
    bool structural = mask_counts_every_entry(operand);
    SCOPED_LABELLED selected = operand_selected(run, operand, !structural);
    SCOPED_MATRIX *counted = mask_counted_entries(run, selected.matrix, structural);
    SCOPED_LABELLED oriented = orient(run, counted, operand);
    strict =
        strict && (ids_equal(row_ids, col_ids) || !covers_result(run, oriented, row_ids, col_ids));
    return match_by_id(run, oriented, row_ids, col_ids, strict, "mask");
}

bool operand_mask(Run *run, const Operand *operand, Ids *row_ids, Ids *col_ids, bool strict,
                  Matrix **pattern) {
    if (operand->kind == OPERAND_NONE) {
        return true;
    }
    if (row_ids) {
        *pattern = matrix_mask_pattern(run, operand, row_ids, col_ids, strict);
    } else {
        bool structural = mask_counts_every_entry(operand);
        Reading reading = {operand_type(operand), !structural, strict};
        SCOPED_MATRIX *vector = read_vector(run, operand, "mask", col_ids, reading);
        *pattern = mask_counted_entries(run, vector, structural);
    }
    return *pattern != NULL;
}
