#include "engine/linear/chosen_rows.h"

#include "engine/device/memory.h"
#include "engine/ops/pick.h"

void product_choose_rows(void *parameters, IdList vertices) {
    LinearJob *job = parameters;
    if (job->reduce != REDUCE_NONE || job->into.kind != OPERAND_NONE) {
        return;
    }
    job->has_chosen_rows = true;
    job->chosen_rows = vertices;
    /* Dot products would need all of a sparse B transposed. The job is not checked yet. */
    if (job->operation == &OP_MXM && job->method == METHOD_AUTO &&
        !format_is_dense(operand_extent(&job->b, 0).format)) {
        job->method = METHOD_SAXPY;
    }
}

/* Values are compared after picking, so that a new bound costs no pass over the graph. */
static Matrix *rows_of_operand(Run *host, Operand operand, bool values_are_read, IndexSet rows) {
    Select by_value = {.kind = SELECT_ALL};
    if (operand.select.kind == SELECT_VALUE) {
        by_value = operand.select;
        operand.select.kind = SELECT_ALL;
    }
    SCOPED_LABELLED whole =
        operand_oriented(host, &operand, values_are_read || by_value.kind == SELECT_VALUE);
    SCOPED_MATRIX *picked = pick_rows(host, whole.matrix, rows);
    SCOPED_MATRIX *selected = matrix_select(host, picked, by_value);
    return values_are_read ? matrix_retain(selected) : matrix_pattern(host, selected);
}

static Matrix *rows_of_matrix_mask(Run *host, const LinearJob *job, IndexSet rows) {
    const Operand *mask = &job->mask;
    Ids *row_ids = operand_row_ids(&job->a);
    Ids *col_ids = operand_col_ids(&job->b);
    if (!operand_is_vector(mask) && ids_equal(operand_row_ids(mask), row_ids) &&
        ids_equal(operand_col_ids(mask), col_ids)) {
        bool structural = mask_counts_every_entry(mask);
        SCOPED_MATRIX *picked = rows_of_operand(host, *mask, !structural, rows);
        return mask_counted_entries(host, picked, structural);
    }
    SCOPED_MATRIX *matched = NULL;
    return operand_mask(host, mask, row_ids, col_ids, true, &matched)
               ? pick_rows(host, matched, rows)
               : NULL;
}

static Matrix *rows_of_vector_mask(Run *host, const LinearJob *job, IndexSet rows) {
    SCOPED_MATRIX *matched = NULL;
    return operand_mask(host, &job->mask, NULL, operand_row_ids(&job->a), true, &matched)
               ? pick_entries_of_vector(host, matched, rows)
               : NULL;
}

/* Leaves a matrix only if it is shared, and so may outlive the run. */
static bool hand_over(Run *host, Matrix *made, Matrix **operand) {
    SCOPED_MATRIX *matrix = made;
    *operand = matrix && matrix_share(host, matrix) ? matrix_retain(matrix) : NULL;
    return *operand != NULL;
}

static bool pick_operands(Run *host, MatchedJob *operands) {
    const LinearJob *job = operands->job;
    uint32_t count = 0;
    SCOPED_MEMORY uint32_t *indices = find_vertices(host, product_row_ids(job), job->chosen_rows,
                                                    "vertices", MISSING_SKIP, &count);
    if (!indices) {
        return false;
    }
    IndexSet rows = {indices, count};
    if (job->mask.kind != OPERAND_NONE) {
        Matrix *mask = job->operation == &OP_MXM ? rows_of_matrix_mask(host, job, rows)
                                                 : rows_of_vector_mask(host, job, rows);
        if (!hand_over(host, mask, &operands->mask)) {
            return false;
        }
    }
    return hand_over(host, rows_of_operand(host, job->a, job_reads_values(job, &job->a), rows),
                     &operands->a);
}

bool match_chosen_rows(Run *run, MatchedJob *operands) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    host.comm = run->comm; /* A distributed graph's rows come from all the processes. */
    host.host = run->host;
    bool is_picked = pick_operands(&host, operands);
    run->plan_ms += host.plan_ms;
    return run_end_part(&host, run) && is_picked;
}

enum { SAMPLED_ROWS = 16, SAMPLED_IN_ROW = 16 };

/* About the summed lengths of the rows of B that a row of A draws on. */
static double sample_drawn(const View *a, Span row, const View *b) {
    uint64_t length = row.end - row.begin;
    uint64_t samples = min_u64(SAMPLED_IN_ROW, length);
    double total = 0;
    for (uint64_t i = 0; i < samples; i++) {
        Span drawn = view_row(b, view_column(a, row.begin + i * length / samples));
        total += (double)(drawn.end - drawn.begin);
    }
    return mean_length(total, (double)samples) * (double)length;
}

RowSample sample_chosen_rows(const LinearJob *job, const View *b) {
    const Matrix *a = job->a.graph->matrix;
    IdList rows = job->chosen_rows;
    Extent whole = operand_extent(&job->a, 0);
    View a_view;
    if ((job->a.transpose && !a->symmetric) || !matrix_host_view(a, &a_view)) {
        double entries = (double)rows.count * mean_length(whole.entries, whole.rows);
        return (RowSample){.entries = fmin(entries, whole.entries)};
    }
    uint64_t samples = min_u64(SAMPLED_ROWS, rows.count);
    double entries = 0;
    double products = 0;
    for (uint64_t i = 0; i < samples; i++) {
        uint32_t index = ids_find(product_row_ids(job), rows.items[i * rows.count / samples]);
        Span row = index < a->rows ? view_row(&a_view, index) : (Span){0, 0};
        entries += (double)(row.end - row.begin);
        products += b ? sample_drawn(&a_view, row, b) : 0;
    }
    return (RowSample){
        .entries = fmin(mean_length(entries, (double)samples) * (double)rows.count, whole.entries),
        .drawn_length = mean_length(products, entries),
    };
}
