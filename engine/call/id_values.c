#include "engine/call/id_values.h"

#include <math.h>

#include "engine/device/memory.h"
#include "engine/ops/index.h"

static Matrix *vector_from_host(Run *run, Type type, const void *values, uint32_t length) {
    SCOPED_BUFFER *buffer = buffer_from_host(run, values, length, type_size(type));
    Matrix *vector = buffer ? matrix_constant(run, 1, length, scalar_zero(type)) : NULL;
    if (vector) {
        matrix_set_component(vector, COMPONENT_VALUES, buffer);
    }
    return vector;
}

static Matrix *integers_as_vector(Run *run, const Ids *ids) {
    SCOPED_ID_ARRAYS arrays = {0};
    return ids_open_arrays(run, ids, &arrays)
               ? vector_from_host(run, TYPE_INT64, arrays.integers, ids->count)
               : NULL;
}

static bool build_ids(Run *run, Matrix *anchor, const void *argument, Derived *derived) {
    (void)anchor;
    const Ids *ids = argument;
    derived->matrix = ids->kind == IDS_INTEGER ? integers_as_vector(run, ids)
                      : ids->kind == IDS_RANGE
                          ? vector_counting(run, TYPE_INT64, ids->first, ids->count)
                          : vector_counting(run, TYPE_INT32, 0, ids->count);
    return derived->matrix != NULL;
}

Matrix *ids_as_vector(Run *run, const Ids *ids) {
    if (ids_serial(ids) != 0) {
        return derive_matrix(run, ids->anchor, (DerivedKey){.name = "ids"}, build_ids, ids);
    }
    Derived once = {0};
    return build_ids(run, NULL, ids, &once) ? once.matrix : NULL;
}

static Scalar furthest_from_zero(const Ids *ids) {
    if (ids->kind == IDS_TEXT) {
        return scalar_cast(scalar_int64(ids->count), TYPE_INT32);
    }
    int64_t least = ids->count > 0 ? ids_get(ids, 0).integer : 0;
    int64_t greatest = ids->count > 0 ? ids_get(ids, ids->count - 1).integer : 0;
    return scalar_int64(least < 0 && -(least + 1) >= greatest ? least : greatest);
}

Graph *vector_with_ids(Run *run, Graph *vector) {
    if (!vector || vector->col_ids) {
        return graph_retain(vector);
    }
    SCOPED_IDS *positions = ids_by_position(run, vector->matrix->cols);
    SCOPED_GRAPH *with_ids = positions ? graph_wrap(run, vector->matrix, NULL, positions) : NULL;
    if (!with_ids || !graph_set_record(run, with_ids, vector->record)) {
        return NULL;
    }
    with_ids->labels = ids_retain(vector->labels);
    return graph_retain(with_ids);
}

Graph *vertices_outline(Run *run, const Graph *source, VertexSide side) {
    Ids *ids = side == SIDE_OF_ROWS && source->row_ids ? source->row_ids : source->col_ids;
    if (!ids || (side == SIDE_OF_BOTH && graph_is_bipartite(source))) {
        fail(&run->error, STATUS_INVALID, "\"%s\" %s", source->name,
             ids ? "has two kinds of vertices; give `side`: rows or cols"
                 : "is an array, with no ids");
        return NULL;
    }
    SCOPED_MATRIX *constant = matrix_constant(run, 1, ids->count, furthest_from_zero(ids));
    Graph *outline = graph_wrap(run, constant, NULL, ids);
    if (outline && ids->kind == IDS_TEXT) {
        outline->labels = ids_retain(ids);
    } else if (outline) {
        report_flag(&outline->load, LABELS_FACT, true);
    }
    return outline;
}

Matrix *labels_spelled_out(Run *run, Matrix *matrix, Ids *labels) {
    if (matrix && labels->kind == IDS_RANGE) {
        SCOPED_MATRIX *first = matrix_with_iso(run, matrix, scalar_int64(labels->first));
        return matrix_ewise(run, matrix, first, MULTIPLY_PLUS, false, TYPE_INT64);
    }
    SCOPED_MATRIX *ids = matrix ? ids_as_vector(run, labels) : NULL;
    return vector_gather(run, ids, matrix);
}

/* NO_INDEX is -1 as an int32. */
static Matrix *positions_of_labels(Run *run, Matrix *values, const Ids *labels,
                                   const Ids *targets) {
    SCOPED_BUFFER *map = ids_alignment(run, labels, targets);
    SCOPED_MATRIX *moved =
        map ? matrix_constant(run, 1, labels->count, scalar_zero(TYPE_INT32)) : NULL;
    if (moved) {
        matrix_set_component(moved, COMPONENT_VALUES, map);
    }
    return vector_gather(run, moved, values);
}

static Matrix *positions_of_integers(Run *run, Matrix *values, const Ids *targets,
                                     const char *field) {
    if (targets->kind == IDS_TEXT) {
        fail(&run->error, STATUS_MISMATCH,
             "`%s` holds integers, and the ids that it must name are text; {\"vertices\": ...} is "
             "a vector of those",
             field);
        return NULL;
    }
    /* A uint64 past int64 must not wrap around to a negative id. */
    Filter fits = {.select = {SELECT_VALUE, COMPARE_LE, scalar_int64(INT64_MAX)}};
    SCOPED_MATRIX *small =
        values->type == TYPE_UINT64 ? matrix_filter(run, values, &fits) : matrix_retain(values);
    SCOPED_MATRIX *sorted = targets->kind == IDS_INTEGER ? ids_as_vector(run, targets) : NULL;
    return failed(&run->error)
               ? NULL
               : vector_positions_among(run, small, sorted, targets->first, targets->count);
}

/* Fails, naming one of the ids that have no position. */
static void name_stray(Run *run, Matrix *ids, Matrix *found, const Ids *labels, const Ids *targets,
                       const char *field) {
    SCOPED_MATRIX *strays = matrix_mask(run, ids, (Mask){found, true});
    Scalar least;
    if (matrix_reduce(run, strays, MONOID_MIN, &least)) {
        int64_t integer = least.type == TYPE_UINT64 ? (int64_t)min_u64(least.as.uint64, INT64_MAX)
                                                    : scalar_to_int64(least);
        Id id = labels ? ids_get(labels, (uint32_t)integer) : (Id){.integer = integer};
        uint32_t index = 0;
        (void)find_vertex(run, targets, id, field, &index);
        fail(&run->error, STATUS_UNKNOWN_ID, "`%s` holds a value that is no id", field);
    }
}

Matrix *positions_of_ids(Run *run, Matrix *ids, const Ids *labels, const Ids *targets,
                         Missing missing, const char *field) {
    if (!ids) {
        return NULL;
    }
    if (ids->entries == 0 || (labels && ids_equal(labels, targets))) {
        return matrix_cast(run, ids, TYPE_INT32);
    }
    SCOPED_MATRIX *positions = labels ? positions_of_labels(run, ids, labels, targets)
                                      : positions_of_integers(run, ids, targets, field);
    Scalar least;
    if (!matrix_reduce(run, positions, MONOID_MIN, &least)) {
        return NULL;
    }
    Filter is_found = {.select = {SELECT_VALUE, COMPARE_GE, scalar_int64(0)}};
    SCOPED_MATRIX *found =
        least.as.int32 < 0 ? matrix_filter(run, positions, &is_found) : matrix_retain(positions);
    if (found && found->entries < ids->entries && missing == MISSING_ERROR) {
        name_stray(run, ids, found, labels, targets, field);
        return NULL;
    }
    return matrix_retain(found);
}

static Matrix *listed_members(Run *run, IdList list, const char *field, const Ids *ids,
                              Missing missing) {
    uint32_t offsets[] = {0, 0};
    SCOPED_MEMORY uint32_t *indices = find_vertices(run, ids, list, field, missing, &offsets[1]);
    SCOPED_MATRIX *members =
        indices ? matrix_create(run, FORMAT_SPARSE, TYPE_BOOL, 1, ids->count) : NULL;
    if (!members) {
        return NULL;
    }
    members->entries = offsets[1];
    members->components[COMPONENT_OFFSETS] =
        buffer_from_host(run, offsets, COUNT_OF(offsets), sizeof *offsets);
    members->components[COMPONENT_INDICES] =
        buffer_from_host(run, indices, members->entries, sizeof *indices);
    return failed(&run->error) ? NULL : matrix_retain(members);
}

bool operand_members(Run *run, const Operand *operand, const char *field, Ids *ids, Missing missing,
                     Matrix **members) {
    if (operand->kind == OPERAND_NONE) {
        return true;
    }
    *members = operand->kind == OPERAND_IDS
                   ? listed_members(run, operand->ids, field, ids, missing)
                   : operand_entries(run, operand, field, ids, missing == MISSING_ERROR);
    return *members != NULL;
}

double members_extent(const Operand *operand, double ids) {
    if (operand->kind == OPERAND_NONE) {
        return ids;
    }
    return fmin(ids, operand->kind == OPERAND_IDS ? (double)operand->ids.count
                                                  : operand_extent(operand, ids).entries);
}
