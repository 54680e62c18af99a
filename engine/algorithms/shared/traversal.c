#include "engine/algorithms/shared/traversal.h"

#include <math.h>

#include "engine/algorithms/shared/answer.h"
#include "engine/device/memory.h"
#include "engine/job/operand.h"
#include "engine/matrix/indices.h"
#include "engine/ops/ops.h"

static bool find_sources(Run *run, const Question *question, Traversal *traversal) {
    const AlgorithmOptions *options = question->options;
    if (options->has_source == options->has_sources) {
        return fail(&run->error, STATUS_BAD_FIELD,
                    "source: give either `source`, one id, or `sources`, a list of ids");
    }
    const char *field = options->has_source ? "source" : "sources";
    const Id *ids = options->has_source ? &options->source : options->sources.items;
    size_t count = options->has_source ? 1 : options->sources.count;
    if (count == 0) {
        return fail(&run->error, STATUS_INVALID, "sources: the list is empty; give one id or more");
    }
    uint32_t *sources = traversal->sources = memory_allocate(run, count, sizeof *sources);
    if (!sources) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!find_vertex(run, question->ids, ids[i], field, &sources[i])) {
            return false;
        }
    }
    traversal->source_count = sort_distinct(sources, count);
    return true;
}

bool traversal_begin(Run *run, const Question *question, Type type, bool with_parents,
                     Traversal *traversal) {
    if (!find_sources(run, question, traversal)) {
        return false;
    }
    traversal->vertices = question->matrix->rows;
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

bool traversal_answer(Run *run, const Question *question, const Traversal *traversal,
                      Result *result) {
    SCOPED_IDS *row_ids = NULL;
    if (question->options->has_sources) {
        row_ids = ids_subset(run, question->ids, traversal->sources, traversal->source_count);
        if (!row_ids) {
            return false;
        }
    }
    if (question->options->parents) {
        result->parents = matrix_with_values(run, traversal->rows, TYPE_INT32, traversal->parents);
        if (!result->parents || !matrix_share(run, result->parents)) {
            return false;
        }
    }
    result->whole = graph_wrap(run, traversal->rows, row_ids, question->ids);
    if (result->whole) {
        bool has_infinity = type_is_float(traversal->rows->type);
        graph_set_fill(result->whole, has_infinity ? scalar_fp64(INFINITY) : scalar_int64(-1));
    }
    return result->whole != NULL;
}
