/* Each vertex with all that share a neighbour with it. The rows go in batches, and each batch is
 * scored and cut down to its best entries before the next begins. */
#include <inttypes.h>

#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/similarity.h"
#include "engine/device/memory.h"
#include "engine/ops/rows.h"

enum {
    BATCH_ENTRY_BYTES = 16,  /* An index, a count and a score. */
    RESULT_ENTRY_BYTES = 24, /* An index and a score: in their batch, and joined. */
    MOST_SAMPLED_ROWS = 64,
};

/* A GPU's batch has a fixed cost, and the CPU's should stay in the cache. */
static const uint64_t MOST_CPU_ENTRIES = (uint64_t)1 << 22;
static const uint64_t MOST_GPU_ENTRIES = (uint64_t)1 << 27;

double similar_vertices_bytes(double product_entries, double result_entries) {
    return fmin(product_entries, (double)MOST_GPU_ENTRIES) * BATCH_ENTRY_BYTES +
           result_entries * RESULT_ENTRY_BYTES;
}

typedef struct {
    const Neighbourhoods *all;
    IndexSet sources;
    Buffer *sources_on_device;
    Matrix *rows; /* Those of the sources, as are `links`. */
    Matrix *links;
    HubShortcut shortcut;
    int64_t *terms; /* On the host, for each row. */
    double all_terms;
    uint64_t batch_entries;
} RowComparison;

static void comparison_free(RowComparison *job) {
    buffer_release(job->sources_on_device);
    matrix_release(job->rows);
    matrix_release(job->links);
    hub_shortcut_free(&job->shortcut);
    memory_free(job->terms);
}

static Matrix *chosen_rows(Run *run, Matrix *matrix, IndexSet rows) {
    if (!rows.items) {
        return matrix_retain(matrix);
    }
    bool is_valued = matrix->type == TYPE_FP64;
    MxmOptions options = {.semiring = semiring_of(MONOID_PLUS, MULTIPLY_SECOND), .type = TYPE_FP64};
    SCOPED_MATRIX *selecting = matrix_selecting(run, rows.items, rows.count, matrix->rows);
    SCOPED_MATRIX *chosen = matrix_mxm(run, selecting, matrix, &options);
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, chosen);
    return is_valued ? matrix_retain(sparse) : matrix_pattern(run, sparse);
}

/* An int64 vector's values, with zero where it has none. */
static bool read_counts(Run *run, Matrix *vector, int64_t *counts) {
    Scalar zero = scalar_int64(0);
    SCOPED_MATRIX *zeros = vector ? matrix_constant(run, 1, vector->cols, zero) : NULL;
    SCOPED_MATRIX *full = matrix_values_at(run, zeros, vector, LOOKUP_ENTRY, &zero);
    View view;
    if (!full || !matrix_view(run, full, READ_VALUES, &view)) {
        return false;
    }
    for (uint32_t i = 0; !view.values && i < view.cols; i++) {
        counts[i] = view.iso_value.as.int64;
    }
    return !view.values || copy_to_host(run, counts, view.values, view.cols * sizeof *counts);
}

static bool count_terms(Run *run, RowComparison *job, Matrix *transpose) {
    SpmvOptions options = {.semiring = semiring_of(MONOID_PLUS, MULTIPLY_SECOND),
                           .type = TYPE_INT64};
    SCOPED_MATRIX *lengths = matrix_row_lengths(run, transpose);
    SCOPED_MATRIX *terms = matrix_spmv(run, job->rows, lengths, &options);
    if (!read_counts(run, terms, job->terms)) {
        return false;
    }
    job->all_terms = 0;
    for (uint32_t row = 0; row < job->rows->rows; row++) {
        job->all_terms += (double)job->terms[row];
    }
    return true;
}

static bool takes_shortcut(const RowComparison *job, uint64_t row) {
    return hub_shortcut_serves(&job->shortcut, job->sources.items ? job->sources.items[row] : row);
}

static uint64_t most_entries_of(const RowComparison *job, uint64_t row) {
    uint64_t vertices = job->all->rows->rows;
    bool is_counted = !job->shortcut.transpose || takes_shortcut(job, row);
    return is_counted ? min_u64((uint64_t)job->terms[row], vertices) : vertices;
}

static uint64_t kept_of(const RowComparison *job, uint64_t entries) {
    return job->all->keep.count > 0 ? min_u64(entries, job->all->keep.count) : entries;
}

/* The part of its bound that the result will fill, from a few rows drawn in proportion to theirs.
 */
static bool sample_filled_share(Run *run, const RowComparison *job, double bound, double *share) {
    uint32_t rows[MOST_SAMPLED_ROWS] = {0};
    uint64_t wanted = min_u64(job->batch_entries / job->all->rows->rows + 1, MOST_SAMPLED_ROWS);
    uint32_t count = 0;
    double passed = 0;
    for (uint32_t row = 0; row < job->rows->rows; row++) {
        passed += (double)kept_of(job, most_entries_of(job, row));
        while (count < wanted && passed * (double)wanted >= (count + 0.5) * bound) {
            rows[count++] = row;
        }
    }
    SCOPED_MATRIX *sample = chosen_rows(run, job->rows, (IndexSet){rows, count});
    SCOPED_MATRIX *product = matrix_mxm(run, sample, job->all->transpose, &job->all->product);
    SCOPED_MATRIX *lengths = product ? matrix_row_lengths(run, product) : NULL;
    int64_t entries[MOST_SAMPLED_ROWS] = {0};
    if (!read_counts(run, lengths, entries)) {
        return false;
    }
    *share = 0;
    for (uint32_t i = 0; i < count; i++) {
        double others = (double)kept_of(job, (uint64_t)entries[i] - 1);
        *share += fmin(others / (double)kept_of(job, most_entries_of(job, rows[i])), 1) / count;
    }
    return true;
}

static bool check_result_fits(Run *run, const RowComparison *job) {
    double room = (double)run->device->budget / RESULT_ENTRY_BYTES;
    double bound = 0;
    for (uint32_t row = 0; row < job->rows->rows; row++) {
        bound += (double)kept_of(job, most_entries_of(job, row));
    }
    double share = 1;
    if (bound > room && !sample_filled_share(run, job, bound, &share)) {
        return false;
    }
    return bound * share <= room ||
           fail(run_oversized_error(run), STATUS_NO_MEMORY,
                "the result would have about %.2g pairs, which need %.2g bytes where the budget is "
                "%" PRIu64 "; ask for fewer with `keep_per_row`, `sources` or `pairs`",
                bound * share, bound * share * RESULT_ENTRY_BYTES, run->device->budget);
}

static Span next_batch(const RowComparison *job, uint64_t first) {
    uint64_t end = first + 1;
    uint64_t entries = most_entries_of(job, first);
    for (; end < job->rows->rows && takes_shortcut(job, end) == takes_shortcut(job, first); end++) {
        entries += most_entries_of(job, end);
        if (entries > job->batch_entries) {
            break;
        }
    }
    return (Span){first, end};
}

/* Ranking a row can take several passes over its scores, so one pass first drops most entries. */
static Matrix *contenders_of(Run *run, const PairScoring *scoring, Matrix *sums, KeepPerRow keep) {
    const uint64_t least_entries_for_each_kept = 16;
    if (!sums || keep.count == 0 ||
        sums->entries / sums->rows / least_entries_for_each_kept < keep.count) {
        return matrix_retain(sums);
    }
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, sums);
    SCOPED_BUFFER *marks = sparse ? buffer_create(run, sparse->entries, sizeof(bool)) : NULL;
    if (!marks || !RUN_STEP(mark_contenders, run, scoring, sparse, keep, buffer_data(marks))) {
        return NULL;
    }
    if (device_is_cpu(run->device)) {
        SCOPED_MATRIX *flags = matrix_with_values(run, sparse, TYPE_BOOL, marks);
        return matrix_where(run, sparse, flags);
    }
    /* On a GPU that would search for every entry, and this only for the few that stay. */
    SCOPED_MATRIX *marked = marked_entries(run, sparse, marks);
    return matrix_values_at(run, marked, sparse, LOOKUP_ENTRY, NULL);
}

static Matrix *score_batch(Run *run, const RowComparison *job, Span batch, double own_score) {
    bool is_short = takes_shortcut(job, batch.begin);
    PairScoring scoring = job->all->scoring;
    scoring.hubs = is_short ? job->shortcut.hubs : (HubSet){0};
    scoring.first_row = (uint32_t)batch.begin;
    scoring.vertices = job->sources.items ? buffer_data(job->sources_on_device) : NULL;
    scoring.own_score = own_score;

    SCOPED_MATRIX *rows = matrix_row_range(run, job->rows, batch);
    SCOPED_MATRIX *links = matrix_row_range(run, job->links, batch);
    if (failed(&run->error)) {
        return NULL;
    }
    MxmOptions options = job->all->product;
    options.mask = (Mask){links, links != NULL};
    SCOPED_MATRIX *sums =
        matrix_mxm(run, rows, is_short ? job->shortcut.transpose : job->all->transpose, &options);
    matrix_replace(&sums, contenders_of(run, &scoring, sums, job->all->keep));
    return scores_of_sums(run, &scoring, sums);
}

/* A vertex ranks last against itself, and is dropped once few entries are left. */
static Matrix *best_of_batch(Run *run, const RowComparison *job, Span batch) {
    double last = job->all->keep.ascending ? INFINITY : -INFINITY;
    Filter is_other = {.select = {SELECT_VALUE, COMPARE_NE, scalar_fp64(last)}};
    SCOPED_MATRIX *scores = score_batch(run, job, batch, last);
    SCOPED_MATRIX *kept = matrix_keep_per_row(run, scores, job->all->keep);
    return matrix_filter(run, kept, &is_other);
}

static bool begin_comparison(Run *run, RowComparison *job) {
    const Neighbourhoods *all = job->all;
    IndexSet sources = job->sources;
    job->batch_entries = min_u64(device_is_cpu(run->device) ? MOST_CPU_ENTRIES : MOST_GPU_ENTRIES,
                                 run->device->budget / 2 / BATCH_ENTRY_BYTES);
    job->batch_entries /= all->product.type == TYPE_FP64 ? 2 : 1; /* Its sums are wider. */
    if (sources.items) {
        job->sources_on_device =
            buffer_from_host(run, sources.items, sources.count, sizeof(uint32_t));
    }
    job->rows = chosen_rows(run, all->rows, sources);
    job->links = all->links ? chosen_rows(run, all->links, sources) : NULL;
    job->terms = job->rows ? memory_allocate(run, job->rows->rows, sizeof *job->terms) : NULL;
    return job->terms && !failed(&run->error) && count_terms(run, job, all->transpose) &&
           hub_shortcut_begin(run, all, job->all_terms, &job->shortcut) &&
           (!job->shortcut.transpose || count_terms(run, job, job->shortcut.transpose));
}

Matrix *similar_vertices(Run *run, const Neighbourhoods *all, IndexSet sources) {
    uint32_t vertices = all->rows->rows;
    uint32_t count = sources.items ? sources.count : vertices;
    if (count == 0 || all->rows->entries == 0) {
        return matrix_empty(run, TYPE_FP64, count, vertices);
    }
    CLEANUP(comparison_free) RowComparison job = {.all = all, .sources = sources};
    if (!begin_comparison(run, &job) || !check_result_fits(run, &job)) {
        return NULL;
    }
    SCOPED_ROW_STACK stack = {0};
    double terms_done = 0;
    while (stack.rows < count) {
        Span batch = next_batch(&job, stack.rows);
        SCOPED_MATRIX *best = best_of_batch(run, &job, batch);
        if (!row_stack_push(run, &stack, best) || !run_continues(run)) {
            return NULL;
        }
        for (uint64_t row = batch.begin; row < batch.end; row++) {
            terms_done += (double)job.terms[row];
        }
        run_progress_outer(run, terms_done / fmax(job.all_terms, 1));
    }
    return row_stack_join(run, &stack, TYPE_FP64, vertices);
}
