#include "engine/linear/triangle_product.h"

#include "engine/algebra/arithmetic.h"
#include "engine/ops/ops.h"

static bool is_loopless_part_of(const Operand *operand, const Graph *graph) {
    SelectKind kind = operand->select.kind;
    bool has_no_loops = kind == SELECT_LOWER || kind == SELECT_UPPER || kind == SELECT_OFFDIAG ||
                        (kind == SELECT_ALL && graph->matrix->loop_free);
    return operand->kind == OPERAND_STORED && operand->graph == graph && has_no_loops;
}

bool is_triangle_product(const LinearJob *job, Type type) {
    if (job->operation != &OP_MXM || job->reduce != REDUCE_SCALAR ||
        job->semiring.monoid.name != MONOID_PLUS || type == TYPE_BOOL || job->mask.complement ||
        job->a.kind != OPERAND_STORED) {
        return false;
    }
    Multiply multiply = job->semiring.multiply.name;
    if (multiply == MULTIPLY_OWN || multiply_is_positional(multiply) ||
        multiply_is_comparison(multiply)) {
        return false;
    }
    const Graph *graph = job->a.graph;
    const Matrix *matrix = graph->matrix;
    bool iso = matrix_is_iso(matrix);
    bool mask_is_pattern = job->mask.structural || (iso && !scalar_is_zero(matrix->iso_value));
    return matrix->symmetric && matrix->format == FORMAT_SPARSE && mask_is_pattern &&
           (iso || multiply == MULTIPLY_PAIR) && is_loopless_part_of(&job->a, graph) &&
           is_loopless_part_of(&job->b, graph) && is_loopless_part_of(&job->mask, graph);
}

static bool has_entry(const Operand *operand, int row, int col) {
    bool below_diagonal = operand->transpose ? row < col : col < row;
    switch (operand->select.kind) {
    case SELECT_LOWER:
        return below_diagonal;
    case SELECT_UPPER:
        return !below_diagonal;
    default:
        return true;
    }
}

/* The ways to lay a triangle's vertices on (i, j, k) so that M[i,j], A[i,k] and B[k,j] exist. */
static uint64_t visits_per_triangle(const LinearJob *job) {
    uint64_t visits = 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            int k = 3 - i - j;
            visits += i != j && has_entry(&job->mask, i, j) && has_entry(&job->a, i, k) &&
                      has_entry(&job->b, k, j);
        }
    }
    return visits;
}

bool triangle_product_sum(Run *run, const LinearJob *job, Type type, Scalar *sum) {
    Matrix *matrix = job->a.graph->matrix;
    uint64_t triangles = 0;
    if (!matrix_count_triangles(run, matrix, &triangles, NULL)) {
        return false;
    }
    uint64_t products = triangles * visits_per_triangle(job);
    Scalar value = scalar_cast(matrix->iso_value, type);
    Scalar product = scalar_multiply(job->semiring.multiply.name, value, value);
    Scalar count = scalar_cast(scalar_int64((int64_t)products), type);
    *sum = products ? scalar_multiply(MULTIPLY_TIMES, count, product) : scalar_zero(type);
    return true;
}
