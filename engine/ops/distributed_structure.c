/* Rearranging, dropping, converting and summing the entries of a distributed matrix. */
#include "engine/ops/convert.h"
#include "engine/ops/convert_steps.h"
#include "engine/ops/distributed_ops.h"

static bool build_recut(Run *run, Matrix *source, const void *cuts, Derived *derived) {
    SCOPED_MATRIX *part = matrix_deal_rows(run, matrix_part(source), cuts);
    if (part) {
        part->loop_free = source->loop_free;
    }
    derived->matrix = matrix_distribute(run, part, cuts, source->symmetric);
    return derived->matrix != NULL;
}

Matrix *distributed_recut(Run *run, Matrix *matrix, const Matrix *like) {
    const RowCuts *cuts = &like->distribution->cuts;
    if (!matrix_is_distributed(matrix) || cuts_equal(&matrix->distribution->cuts, cuts)) {
        return matrix_retain(matrix);
    }
    DerivedKey key = {.name = "recut"};
    _Static_assert(sizeof key.details >= MAX_DEVICES * sizeof(uint32_t), "a key holds the cuts");
    memcpy(key.details, cuts->first_rows, cuts->count * sizeof(uint32_t));
    return derive_structure(run, matrix, key, build_recut, cuts);
}

Matrix *distributed_filter(Run *run, Matrix *matrix, const Filter *filter) {
    SCOPED_MATRIX *pattern = distributed_recut(run, filter->pattern, matrix);
    if (filter->pattern && !pattern) {
        return NULL;
    }
    Filter on_part = *filter;
    on_part.pattern = matrix_part(pattern);
    SCOPED_MATRIX *kept = matrix_filter(run, matrix_part(matrix), &on_part);
    return matrix_distribute_like(run, kept, matrix);
}

Matrix *distributed_as_sparse(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, matrix_part(matrix));
    return matrix_distribute_like(run, sparse, matrix);
}

Matrix *distributed_cast(Run *run, Matrix *matrix, Type type) {
    Matrix *part = matrix_part(matrix);
    SCOPED_MATRIX *cast =
        matrix_is_iso(part) ? matrix_cast(run, part, type) : convert_type(run, part, type);
    return matrix_distribute_like(run, cast, matrix);
}

/* A part's transpose has some of the columns, and a lower rank's lie to the left. */
Matrix *distributed_transpose(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *columns = run->device->backend->transpose(run, matrix_part(matrix));
    return matrix_distribute_evenly(run, columns);
}

Matrix *distributed_relabel(Run *run, Matrix *matrix, const Relabel *relabel) {
    SCOPED_MATRIX *moved = matrix_relabel(run, matrix_part(matrix), relabel);
    return relabel->row_map || relabel->rows != matrix->rows
               ? matrix_distribute_evenly(run, moved)
               : matrix_distribute_like(run, moved, matrix);
}

Matrix *distributed_row_lengths(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *part = matrix_as_sparse(run, matrix_part(matrix));
    SCOPED_MATRIX *lengths = part ? vector_create(run, TYPE_INT64, matrix->rows) : NULL;
    if (!lengths || !RUN_STEP(measure_rows, run, part, values_of(lengths))) {
        return NULL;
    }
    Region own = region_of(values_of(lengths), matrix_own_rows(matrix), sizeof(int64_t));
    return comm_all_gather(run, &own, 1) ? matrix_retain(lengths) : NULL;
}

/* The partial sums become a vector, so that any monoid adds them as it does entries. */
Matrix *sum_of_pieces(Run *run, Matrix *piece, Semiring semiring) {
    struct {
        bool exists;
        Scalar sum;
    } own = {.exists = piece && piece->entries > 0}, all[MAX_DEVICES] = {0};
    if (!matrix_sum(run, piece, semiring, &own.sum) || !comm_exchange(run, &own, all, sizeof own)) {
        return NULL;
    }
    uint64_t sums[MAX_DEVICES][2] = {0};
    uint32_t count = 0;
    Scalar first = own.sum;
    for (int rank = 0; rank < run->comm->size; rank++) {
        if (all[rank].exists) {
            first = count == 0 ? all[rank].sum : first;
            scalar_store(all[rank].sum, sums, count++);
        }
    }
    if (count == 0) {
        return matrix_empty(run, own.sum.type, 1, 1);
    }
    SCOPED_MATRIX *slots = matrix_constant(run, 1, count, first);
    SCOPED_BUFFER *values =
        slots ? buffer_from_host(run, sums, count, type_size(first.type)) : NULL;
    SCOPED_MATRIX *vector = matrix_with_values(run, slots, first.type, values);
    return matrix_sum_to_matrix(run, vector, semiring);
}

bool distributed_sum(Run *run, Matrix *matrix, Semiring semiring, Scalar *sum) {
    SCOPED_MATRIX *total = sum_of_pieces(run, matrix_part(matrix), semiring);
    if (total) {
        *sum = total->iso_value;
    }
    return total != NULL;
}

Matrix *distributed_pair_up(Run *run, Matrix *a, Matrix *b, Pairing pairing, Type type) {
    SCOPED_MATRIX *right = distributed_recut(run, b, a);
    SCOPED_MATRIX *paired = matrix_pair_up(run, matrix_part(a), matrix_part(right), pairing, type);
    return matrix_distribute_like(run, paired, a);
}

bool distributed_count_changes(Run *run, Matrix *before, Matrix *after, uint64_t *changes) {
    SCOPED_MATRIX *right = distributed_recut(run, after, before);
    uint64_t own = 0;
    return matrix_count_changes(run, matrix_part(before), matrix_part(right), &own) &&
           comm_sum(run, own, changes, NULL);
}
