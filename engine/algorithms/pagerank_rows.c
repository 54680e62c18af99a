/* PageRank personalised to each of many sources. A batch of them iterates together as the columns
 * of a dense matrix, so that one SpMM reads the edges for all. */
#include "engine/algorithms/pagerank.h"
#include "engine/algorithms/pagerank_steps.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/comm/comm.h"
#include "engine/matrix/draft.h"
#include "engine/ops/rows.h"

/* Wider batches make an SpMM no quicker for each column. */
enum { WIDEST_BATCH = 64 };

static uint32_t widest_batch(Type type) {
    return type == TYPE_FP32 ? WIDEST_BATCH : WIDEST_BATCH / 2;
}

/* At the end a score is held three times: as it is, transposed with a flag, and with its index. */
static uint64_t bytes_of_slot(Type type) {
    return 3 * type_size(type) + 1 + sizeof(uint32_t);
}

static bool choose_width(Run *run, Type type, uint32_t vertices, uint32_t *width) {
    *width = widest_batch(type);
    while (*width > 1 && bytes_of_slot(type) * vertices * *width > run->device->budget / 2) {
        *width /= 2;
    }
    return comm_agree(run, width, sizeof *width);
}

static bool measure_batch(Run *run, const PagerankParameters *settings, const ColumnUpdate *update,
                          Convergence *state) {
    ColumnSums sums[WIDEST_BATCH];
    uint32_t width = update->shares->cols;
    if (!copy_to_host(run, sums, update->sums, width * sizeof *sums)) {
        return false;
    }
    double worst = 0;
    for (uint32_t column = 0; column < width && !isnan(worst); column++) {
        worst = sums[column].residual <= worst ? worst : sums[column].residual;
    }
    if (!comm_agree(run, &worst, sizeof worst)) {
        return false;
    }
    pagerank_note_residual(settings, state, worst);
    return true;
}

typedef struct {
    const PagerankParameters *settings;
    Matrix *incoming;
    Matrix *out_weights;
    IndexSet sources;
} RowsJob;

static bool iterate_batch(Run *run, const RowsJob *job, Span batch, ColumnUpdate *update,
                          Convergence *state) {
    const PagerankParameters *settings = job->settings;
    MxmOptions spread = {
        .semiring = semiring_of(MONOID_PLUS, settings->weighted ? MULTIPLY_TIMES : MULTIPLY_SECOND),
        .type = settings->type};
    for (bool finished = false; !finished;) {
        finished = ++state->iterations == settings->max_iterations;
        update->measures = finished || !has_exact_iterations(settings);
        SCOPED_MATRIX *product = matrix_mxm(run, job->incoming, update->shares, &spread);
        SCOPED_MATRIX *received = matrix_as_dense(run, product);
        if (!received || !RUN_STEP(update_columns, run, update, received) ||
            !(update->measures ? measure_batch(run, settings, update, state) : run_wait(run))) {
            return false;
        }
        finished |= update->measures && (state->has_converged || isnan(state->residual));
        double done = pagerank_progress(settings, *state) * (double)(batch.end - batch.begin);
        run_progress_outer(run, ((double)batch.begin + done) / job->sources.count);
        if (!run_continues(run)) {
            return false;
        }
    }
    return true;
}

static Matrix *scores_of_batch(Run *run, const RowsJob *job, Span batch, Convergence *state) {
    uint32_t width = (uint32_t)(batch.end - batch.begin);
    SCOPED_BUFFER *sources =
        buffer_from_host(run, job->sources.items + batch.begin, width, sizeof(uint32_t));
    SCOPED_BUFFER *sums = sources ? buffer_create(run, width, sizeof(ColumnSums)) : NULL;
    SCOPED_DRAFT shares = {0};
    if (!sums || !draft_dense(run, &shares, FORMAT_FULL, job->incoming->rows, width,
                              content_valued(job->settings->type))) {
        return NULL;
    }
    ColumnUpdate update = {.damping = job->settings->damping,
                           .sources = buffer_data(sources),
                           .out_weights = job->out_weights,
                           .shares = shares.matrix,
                           .sums = buffer_data(sums)};
    bool is_done = RUN_STEP(start_columns, run, &update) &&
                   iterate_batch(run, job, batch, &update, state) &&
                   RUN_STEP(finish_columns, run, &update);
    return is_done ? matrix_transpose(run, shares.matrix) : NULL;
}

Matrix *iterate_rows(Run *run, const PagerankParameters *settings, const Chain *chain,
                     IndexSet sources, Convergence *state) {
    SCOPED_MATRIX *transpose = matrix_transpose(run, chain->edges);
    SCOPED_MATRIX *incoming = matrix_as_sparse(run, transpose);
    SCOPED_MATRIX *out_weights = incoming ? matrix_cast(run, chain->out_weights, TYPE_FP64) : NULL;
    uint32_t width = 0;
    if (!out_weights || !choose_width(run, settings->type, incoming->rows, &width)) {
        return NULL;
    }
    RowsJob job = {settings, incoming, out_weights, sources};
    SCOPED_ROW_STACK stack = {0};
    for (uint64_t first = 0; first < sources.count && isfinite(state->residual); first += width) {
        Convergence own = {0};
        Span batch = {first, min_u64(first + width, sources.count)};
        SCOPED_MATRIX *scores = scores_of_batch(run, &job, batch, &own);
        SCOPED_MATRIX *reached = entries_above_zero(run, scores);
        SCOPED_MATRIX *kept = matrix_keep_per_row(run, reached, settings->keep_per_row);
        if (!stack_rows(run, settings, &stack, kept, sources.count)) {
            return NULL;
        }
        state->iterations = own.iterations > state->iterations ? own.iterations : state->iterations;
        state->residual = own.residual <= state->residual ? state->residual : own.residual;
        state->has_converged &= own.has_converged;
    }
    return row_stack_join(run, &stack, settings->type, incoming->rows);
}

Cost iterated_rows_cost(const PagerankParameters *parameters, double iterations) {
    const double of_an_spmv = 0.3; /* What a column of an SpMM takes. */
    double vertices = parameters->graph.graph->matrix->rows;
    double sources = fmax(fmin((double)parameters->sources.count, vertices), 1);
    double width = fmin(sources, widest_batch(parameters->type));
    CostModel model = {.passes = fmax(width * of_an_spmv, 1),
                       .steps = 2,
                       .vertex_bytes = 16 + width * (double)bytes_of_slot(parameters->type),
                       .repeats = iterations * ceil(sources / width)};
    Cost cost = algorithm_cost(&parameters->graph, model);
    double result_bytes = kept_entries(parameters, vertices) * kept_entry_bytes(parameters);
    cost.scratch_bytes = estimated_bytes((double)cost.scratch_bytes + result_bytes);
    cost.vector_bytes = estimated_bytes(vertices * model.vertex_bytes + result_bytes);
    cost.shards_only_to_fit = true; /* Every iteration would exchange the whole batch. */
    /* A batch is narrowed until it takes half of the budget. */
    cost.panels = in_row_panels(&parameters->graph, model.repeats, 16);
    cost.panels.held_bytes += estimated_bytes(result_bytes);
    cost.panels.budget_share = 0.5;
    return cost;
}
