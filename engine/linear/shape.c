#include "engine/linear/shape.h"

#include <math.h>

ProductShape job_product_shape(const LinearJob *job) {
    bool has_mask = job->mask.kind != OPERAND_NONE;
    ProductShape shape = {
        .a = operand_extent(&job->a, 0),
        .b = operand_extent(&job->b, 0),
        .multiply = job->semiring.multiply,
        .method = job->method,
        .has_plain_mask = has_mask && !job->mask.complement,
        .mask_entries = operand_extent(&job->mask, 0).entries,
        .is_cut_down = has_mask || job->reduce != REDUCE_NONE || job->keep.count > 0,
    };
    shape.b.entries *= fmin(mean_length(shape.a.cols, shape.b.rows), 1);
    shape.b.rows = shape.a.cols;
    shape.products = even_products(shape.a, shape.b);
    return shape;
}

/* The mean length of the row of B that an entry of A draws on. On a skewed graph that is far above
 * B's mean row length, so it is sampled where A's columns and B's rows are at hand. */
static double drawn_row_length(const LinearJob *job, Extent b) {
    enum { SAMPLES = 256 };
    const Matrix *left = job->a.graph->matrix;
    const Matrix *right = job->b.graph->matrix;
    bool at_hand = (!job->a.transpose || left->symmetric) &&
                   (!job->b.transpose || right->symmetric) && left->cols == right->rows &&
                   !format_is_dense(left->format) && right->format == FORMAT_SPARSE;
    if (!at_hand || left->entries == 0 || right->entries == 0) {
        return mean_length(b.entries, b.rows);
    }
    View a_view = matrix_host_view(left);
    View b_view = matrix_host_view(right);
    uint64_t samples = min_u64(SAMPLES, left->entries);
    double total = 0;
    for (uint64_t i = 0; i < samples; i++) {
        uint64_t slot = samples == left->entries ? i : scramble(i) % left->entries;
        Span row = view_row(&b_view, a_view.indices[slot]);
        total += (double)(row.end - row.begin);
    }
    return total / (double)samples * b.entries / (double)right->entries;
}

double job_sampled_products(const LinearJob *job, const ProductShape *shape) {
    return shape->a.entries * drawn_row_length(job, shape->b);
}
