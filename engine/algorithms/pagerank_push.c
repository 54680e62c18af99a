/* Local PageRank, by the push of Andersen, Chung and Lang, for a batch of sources at once.
 *
 * A row of one sparse matrix has a source's residuals: what has arrived at each vertex and not gone
 * on. In a round, all those above epsilon times their vertex's degree go on, as one product. A
 * score is (1 - damping) times all that arrived. What is missing from it would have come from the
 * residuals, and in an undirected graph that is at most epsilon times the vertex's own degree. */
#include "engine/algorithms/pagerank.h"
#include "engine/algorithms/pagerank_steps.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/ops/rows.h"

enum { FIRST_BATCH = 256, ENTRY_BYTES = 64 };

/* The residuals that a batch may hold. A GPU's rounds cost much the same however small they are. */
static const uint64_t MOST_CPU_ENTRIES = (uint64_t)1 << 22;
static const uint64_t MOST_GPU_ENTRIES = (uint64_t)1 << 26;

typedef struct {
    const PagerankParameters *settings;
    Matrix *edges;
    PushRule rule;
    uint64_t most_entries;
} PushJob;

typedef struct {
    Matrix *residuals;
    Matrix *pushed;   /* What has gone on from each vertex. */
    Matrix *finished; /* The scores of the rows that have left those two. */
    uint64_t live_rows;
    uint64_t peak_entries;
    int64_t rounds;
} PushBatch;

static void push_batch_free(PushBatch *batch) {
    matrix_release(batch->residuals);
    matrix_release(batch->pushed);
    matrix_release(batch->finished);
}

static Matrix *add_up(Run *run, Matrix *a, Matrix *b, Type type) {
    SCOPED_MATRIX *sum = matrix_ewise(run, a, b, MULTIPLY_PLUS, true, type);
    return matrix_as_compressed(run, sum);
}

static Matrix *above_zero(Run *run, Matrix *pattern, Buffer *values) {
    SCOPED_MATRIX *all = matrix_with_values(run, pattern, TYPE_FP64, values);
    return entries_above_zero(run, all);
}

/* Gives the residuals that are to go on, and leaves zeros in their place. */
static Matrix *take_due(Run *run, const PushJob *job, PushBatch *batch) {
    Matrix *residuals = batch->residuals;
    SCOPED_BUFFER *due = buffer_create(run, residuals->entries, sizeof(double));
    SCOPED_BUFFER *rest = due ? buffer_create(run, residuals->entries, sizeof(double)) : NULL;
    if (!rest ||
        !RUN_STEP(split_residuals, run, &job->rule, residuals, buffer_data(due),
                  buffer_data(rest)) ||
        !matrix_replace(&batch->residuals, matrix_with_values(run, residuals, TYPE_FP64, rest))) {
        return NULL;
    }
    return above_zero(run, batch->residuals, due);
}

static Matrix *scores_of(Run *run, const PushJob *job, Matrix *arrived) {
    SCOPED_BUFFER *values = arrived ? buffer_create(run, arrived->entries, sizeof(double)) : NULL;
    if (!values || !RUN_STEP(score_arrivals, run, &job->rule, arrived, buffer_data(values))) {
        return NULL;
    }
    SCOPED_MATRIX *reached = above_zero(run, arrived, values);
    SCOPED_MATRIX *typed = matrix_cast(run, reached, job->settings->type);
    return matrix_keep_per_row(run, typed, job->settings->keep_per_row);
}

/* Most rows finish in a few rounds, and must not be carried through the slowest one's. */
static bool retire_rows(Run *run, const PushJob *job, PushBatch *batch, Matrix *due) {
    SCOPED_MATRIX *live = matrix_reduce_rows(run, due, MONOID_PLUS);
    if (!live || live->entries > batch->live_rows / 2) {
        return live != NULL;
    }
    batch->live_rows = live->entries;
    Filter is_live = {.pattern = live, .by_row = true};
    Filter is_finished = {.pattern = live, .by_row = true, .complement = true};
    SCOPED_MATRIX *left = matrix_filter(run, batch->residuals, &is_finished);
    SCOPED_MATRIX *gone = matrix_filter(run, batch->pushed, &is_finished);
    SCOPED_MATRIX *arrived = add_up(run, left, gone, TYPE_FP64);
    SCOPED_MATRIX *scores = scores_of(run, job, arrived);
    return matrix_replace(&batch->finished,
                          add_up(run, batch->finished, scores, job->settings->type)) &&
           matrix_replace(&batch->residuals, matrix_filter(run, batch->residuals, &is_live)) &&
           matrix_replace(&batch->pushed, matrix_filter(run, batch->pushed, &is_live));
}

static bool is_too_large(const PushJob *job, const PushBatch *batch) {
    return batch->peak_entries > job->most_entries && batch->residuals->rows > 1;
}

/* It leaves the residuals alone if the batch would grow too large. */
static bool push_on(Run *run, const PushJob *job, PushBatch *batch, Matrix *due) {
    SCOPED_BUFFER *values = buffer_create(run, due->entries, sizeof(double));
    uint64_t terms = 0;
    if (!values ||
        !RUN_STEP(share_residuals, run, &job->rule, due, job->edges, buffer_data(values), &terms)) {
        return false;
    }
    uint64_t entries = min_u64(batch->residuals->entries + terms, batch->live_rows * due->cols);
    batch->peak_entries = max_u64(batch->peak_entries, entries);
    if (is_too_large(job, batch)) {
        return true;
    }
    Multiply multiply = job->settings->weighted ? MULTIPLY_TIMES : MULTIPLY_FIRST;
    MxmOptions spread = {.semiring = semiring_of(MONOID_PLUS, multiply), .type = TYPE_FP64};
    SCOPED_MATRIX *shares = matrix_with_values(run, due, TYPE_FP64, values);
    SCOPED_MATRIX *received = matrix_mxm(run, shares, job->edges, &spread);
    batch->rounds++;
    return matrix_replace(&batch->residuals, add_up(run, batch->residuals, received, TYPE_FP64)) &&
           matrix_replace(&batch->pushed, add_up(run, batch->pushed, due, TYPE_FP64));
}

static bool push_batch(Run *run, const PushJob *job, IndexSet sources, PushBatch *batch) {
    uint32_t vertices = job->edges->rows;
    *batch = (PushBatch){
        .residuals = matrix_selecting(run, sources.items, sources.count, vertices),
        .pushed = matrix_empty(run, TYPE_FP64, sources.count, vertices),
        .finished = matrix_empty(run, job->settings->type, sources.count, vertices),
        .live_rows = sources.count,
    };
    while (run_continues(run) && batch->live_rows > 0 && !is_too_large(job, batch)) {
        SCOPED_MATRIX *due = take_due(run, job, batch);
        if (!due || !retire_rows(run, job, batch, due) ||
            (due->entries > 0 && !push_on(run, job, batch, due))) {
            return false;
        }
    }
    return !failed(&run->error);
}

/* Weights above 1 are scaled down, so that the bound holds by the count of a vertex's edges too. */
static bool choose_threshold(Run *run, const PagerankParameters *settings, Matrix *edges,
                             double *threshold) {
    double heaviest = 1;
    if (settings->weighted && !heaviest_weight(run, edges, &heaviest)) {
        return false;
    }
    *threshold = settings->epsilon / fmax(heaviest, 1);
    return true;
}

Matrix *push_rows(Run *run, const PagerankParameters *settings, const Chain *chain,
                  IndexSet sources, Convergence *state) {
    SCOPED_MATRIX *edges = matrix_as_sparse(run, chain->edges);
    SCOPED_MATRIX *out_weights = edges ? matrix_cast(run, chain->out_weights, TYPE_FP64) : NULL;
    PushJob job = {settings,
                   edges,
                   {settings->damping, .out_weights = out_weights},
                   min_u64(device_is_cpu(run->device) ? MOST_CPU_ENTRIES : MOST_GPU_ENTRIES,
                           run->device->budget / 2 / ENTRY_BYTES)};
    if (!out_weights || !choose_threshold(run, settings, edges, &job.rule.threshold)) {
        return NULL;
    }
    /* How far a source reaches is not known beforehand, so each batch is sized by the last. */
    SCOPED_ROW_STACK stack = {0};
    uint64_t size = FIRST_BATCH;
    while (stack.rows < sources.count) {
        IndexSet some = {sources.items + stack.rows,
                         (uint32_t)min_u64(size, sources.count - stack.rows)};
        CLEANUP(push_batch_free) PushBatch batch = {0};
        if (!push_batch(run, &job, some, &batch) ||
            (!is_too_large(&job, &batch) &&
             !stack_rows(run, settings, &stack, batch.finished, sources.count))) {
            return NULL;
        }
        double growth = (double)job.most_entries / 2 / fmax((double)batch.peak_entries, 1);
        size = (uint64_t)fmax(some.count * fmin(growth, 16), 1);
        state->iterations = batch.rounds > state->iterations ? batch.rounds : state->iterations;
        run_progress_outer(run, (double)stack.rows / sources.count);
    }
    return row_stack_join(run, &stack, settings->type, edges->rows);
}

Cost pushed_rows_cost(const PagerankParameters *parameters) {
    const double typical_rounds = 20;
    const double waits_per_round = 12;
    const double effort_per_term = 20; /* It is sorted, merged and tested, in several rounds. */
    const Matrix *matrix = parameters->graph.graph->matrix;
    double sources = fmax(fmin((double)parameters->sources.count, matrix->rows), 1);
    double most_terms = 1 / (parameters->epsilon * (1 - parameters->damping));
    double terms = fmin(most_terms, typical_rounds * (double)matrix->entries) + 1;
    double reached = fmin(terms, matrix->rows);
    double held = fmin(sources * reached, fmax((double)MOST_GPU_ENTRIES, reached));
    double work = fmin(sources * terms * effort_per_term, 0x1p62);
    double batches = ceil(sources * reached / fmax(held, 1));
    return (Cost){.work = work,
                  .cpu_effort = work,
                  .gpu_effort = work,
                  .steps = batches * typical_rounds * waits_per_round,
                  .scratch_bytes = estimated_bytes(held * ENTRY_BYTES + 16.0 * matrix->rows +
                                                   kept_entries(parameters, reached) *
                                                       kept_entry_bytes(parameters))};
}
