#include "engine/algorithms/shared/traversal.h"

#include <math.h>

#include "engine/algorithms/shared/answer.h"
#include "engine/device/memory.h"
#include "engine/ops/ops.h"

bool check_has_sources(IdList sources, Error *error) {
    return !sources.items || sources.count > 0 ||
           fail(error, STATUS_INVALID, "sources: the list is empty; give one id or more");
}

bool check_traversal(const void *arguments, Error *error) {
    const TraversalParameters *parameters = arguments;
    if (parameters->source.is_given == (parameters->sources.items != NULL)) {
        return fail(error, STATUS_BAD_FIELD,
                    "source: give either `source`, one id, or `sources`, a list of ids");
    }
    return check_has_sources(parameters->sources, error);
}

Foresight foresee_traversal(const TraversalParameters *parameters, Type type) {
    Foresight rows = foresee_by_vertex(&parameters->graph, type);
    if (parameters->sources.items) {
        rows.kind = RESULT_MATRIX;
        rows.extent.rows = (double)parameters->sources.count;
        rows.extent.entries *= rows.extent.rows;
    }
    return rows;
}

Cost traversal_cost(const TraversalParameters *parameters, CostModel model, double sources_per_pass,
                    double value_bytes) {
    double sources = fmax((double)parameters->sources.count, 1);
    double slot_bytes = value_bytes + 1 + (parameters->parents ? sizeof(uint32_t) : 0);
    model.repeats = ceil(sources / sources_per_pass);
    model.vertex_bytes += fmin(sources, parameters->graph.graph->matrix->rows) * slot_bytes;
    Cost cost = algorithm_cost(&parameters->graph, model);
    cost.shards_only_to_fit = true; /* Its steps are too many and too small. */
    return cost;
}

static bool find_sources(Run *run, const OperationInput *input, Traversal *traversal) {
    const TraversalParameters *parameters = input->parameters;
    bool is_one = parameters->source.is_given;
    Id source = parameters->source.id;
    uint32_t *count = &traversal->source_count;
    traversal->sources =
        is_one
            ? find_vertices(run, input->ids, (IdList){&source, 1}, "source", MISSING_ERROR, count)
            : find_vertices(run, input->ids, parameters->sources, "sources", input->missing, count);
    return traversal->sources != NULL;
}

bool traversal_begin(Run *run, const OperationInput *input, Type type, bool with_parents,
                     Traversal *traversal) {
    if (!find_sources(run, input, traversal)) {
        return false;
    }
    traversal->vertices = input->matrix->rows;
    uint64_t slots = (uint64_t)traversal->source_count * traversal->vertices;
    Matrix *rows = traversal->rows =
        matrix_create(run, FORMAT_BITMAP, type, traversal->source_count, traversal->vertices);
    if (!rows || !matrix_allocate(run, rows, COMPONENT_VALUES, slots, type_size(type)) ||
        !matrix_allocate(run, rows, COMPONENT_BITMAP, slots, 1)) {
        return false;
    }
    traversal->parents = with_parents ? buffer_create(run, slots, sizeof(uint32_t)) : NULL;
    return !with_parents || traversal->parents;
}

void traversal_free(Traversal *traversal) {
    memory_free(traversal->sources);
    matrix_release(traversal->rows);
    buffer_release(traversal->parents);
}

uint8_t *traversal_reached(const Traversal *traversal, uint32_t row) {
    uint8_t *bitmap = buffer_data(traversal->rows->components[COMPONENT_BITMAP]);
    return bitmap + (uint64_t)row * traversal->vertices;
}

void *traversal_values(const Traversal *traversal, uint32_t row) {
    char *values = values_of(traversal->rows);
    return values + (uint64_t)row * traversal->vertices * type_size(traversal->rows->type);
}

uint32_t *traversal_parents(const Traversal *traversal, uint32_t row) {
    uint32_t *parents = buffer_data(traversal->parents);
    return parents + (uint64_t)row * traversal->vertices;
}

bool traversal_answer(Run *run, const OperationInput *input, const Traversal *traversal,
                      Result *result) {
    static const Output PARENTS = PARENTS_OUTPUT;
    const TraversalParameters *parameters = input->parameters;
    SCOPED_IDS *row_ids = NULL;
    if (parameters->sources.items) {
        row_ids = ids_subset(run, input->ids, traversal->sources, traversal->source_count);
        if (!row_ids) {
            return false;
        }
    }
    if (parameters->parents) {
        SCOPED_MATRIX *parents =
            matrix_with_values(run, traversal->rows, TYPE_INT32, traversal->parents);
        if (!result_add_column(run, result, &PARENTS, parents)) {
            return false;
        }
    }
    result->whole = graph_wrap(run, traversal->rows, row_ids, input->ids);
    if (result->whole) {
        bool has_infinity = type_is_float(traversal->rows->type);
        graph_set_fill(result->whole, has_infinity ? scalar_fp64(INFINITY) : scalar_int64(-1));
    }
    return result->whole != NULL;
}
