/* How alike two vertices' neighbours are. One product sums over the neighbours that each pair
 * shares, and the sizes of the two sets give the rest. */
#include "engine/algorithms/similarity.h"

#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/pairs.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/device/memory.h"

typedef enum { COMPARES_ROWS, COMPARES_COLS } ComparedSide;

static const char *const SIDE_NAMES[] = {"rows", "cols"};
static const char *const METRIC_NAMES[SIMILARITY_COUNT] = {"jaccard", "overlap",     "sorensen",
                                                           "cosine",  "adamic_adar", "common"};

typedef struct {
    Operand graph;
    SimilarityMetric metric;
    ComparedSide side;
    bool weighted;
    IdList sources;
    IdList pairs;
    bool unlinked;
    KeepPerRow keep_per_row;
} SimilarityParameters;

static Ids *compared_ids(const SimilarityParameters *parameters) {
    return (parameters->side == COMPARES_ROWS ? operand_row_ids
                                              : operand_col_ids)(&parameters->graph);
}

static Type score_type(const SimilarityParameters *parameters) {
    return parameters->metric == SIMILARITY_COMMON ? TYPE_INT64 : TYPE_FP64;
}

static Matrix *sparse_transpose(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *transpose = matrix_transpose(run, matrix);
    return matrix_as_sparse(run, transpose);
}

/* A row whose divisor is zero stays as it is. */
static Matrix *divide_rows(Run *run, Matrix *matrix, Matrix *divisors) {
    Scalar one = scalar_fp64(1);
    SCOPED_MATRIX *positive = entries_above_zero(run, divisors);
    SCOPED_MATRIX *by_entry = matrix_values_at(run, matrix, positive, LOOKUP_ROW, &one);
    return matrix_ewise(run, matrix, by_entry, MULTIPLY_DIV, false, TYPE_FP64);
}

/* Each row is first scaled by its largest weight, so that no square overflows or vanishes. */
static bool build_unit_rows(Run *run, Matrix *weights, const void *argument, Derived *derived) {
    (void)argument;
    SCOPED_MATRIX *magnitudes = matrix_apply(run, weights, UNARY_ABS);
    SCOPED_MATRIX *largest = matrix_reduce_rows(run, magnitudes, MONOID_MAX);
    SCOPED_MATRIX *scaled = divide_rows(run, weights, largest);
    SCOPED_MATRIX *squares = matrix_ewise(run, scaled, scaled, MULTIPLY_TIMES, false, TYPE_FP64);
    SCOPED_MATRIX *sums = matrix_reduce_rows(run, squares, MONOID_PLUS);
    SCOPED_MATRIX *lengths = matrix_apply(run, sums, UNARY_SQRT);
    SCOPED_MATRIX *units = divide_rows(run, scaled, lengths);
    Scalar least;
    Scalar sum;
    if (!matrix_reduce(run, units, MONOID_MIN, &least) ||
        !matrix_reduce(run, units, MONOID_PLUS, &sum)) {
        return false;
    }
    if (!isfinite(sum.as.fp64)) {
        return fail(&run->error, STATUS_INVALID,
                    "weighted: a weight is infinite or not a number, so its row has no cosine");
    }
    derived->numbers[0] = least.as.fp64 < 0;
    derived->matrix = matrix_as_sparse(run, units);
    return derived->matrix != NULL;
}

/* Each entry is worth 1 / log of its column's length. One that is alone joins no two vertices. */
static bool build_rarities(Run *run, Matrix *pattern, const void *transpose, Derived *derived) {
    SCOPED_MATRIX *counts = matrix_row_lengths(run, (Matrix *)transpose);
    SCOPED_MATRIX *twos = matrix_constant(run, 1, pattern->cols, scalar_fp64(2));
    SCOPED_MATRIX *lengths = matrix_ewise(run, counts, twos, MULTIPLY_MAX, false, TYPE_FP64);
    SCOPED_MATRIX *logarithms = matrix_apply(run, lengths, UNARY_LOG);
    SCOPED_MATRIX *worths = matrix_apply(run, logarithms, UNARY_MINV);
    SCOPED_MATRIX *valued = matrix_values_at(run, pattern, worths, LOOKUP_COL, NULL);
    /* The matrix itself would hold a reference to the pattern. */
    derived->parts[0] = valued ? buffer_retain(valued->components[COMPONENT_VALUES]) : NULL;
    return valued != NULL;
}

static bool open_weights(Run *run, Matrix *matrix, Neighbourhoods *all) {
    SCOPED_MATRIX *reals = matrix_cast(run, matrix, TYPE_FP64);
    SCOPED_MATRIX *weights = matrix_as_sparse(run, reals);
    DerivedKey key = {.name = "unit_rows"};
    const Derived *units = weights ? derive(run, weights, key, build_unit_rows, NULL) : NULL;
    if (!units) {
        return false;
    }
    all->rows = matrix_retain(units->matrix);
    all->has_negative_weight = units->numbers[0];
    all->product = (MxmOptions){semiring_of(MONOID_PLUS, MULTIPLY_TIMES), .type = TYPE_FP64};
    all->scoring.is_cosine = true;
    return matrix_replace(&all->transpose, sparse_transpose(run, all->rows));
}

static bool open_pattern(Run *run, Matrix *matrix, Neighbourhoods *all) {
    all->rows = directed_form(run, matrix);
    all->transpose = sparse_transpose(run, all->rows);
    all->product = (MxmOptions){semiring_of(MONOID_PLUS, MULTIPLY_PAIR), .type = TYPE_INT32};
    if (!all->transpose || all->scoring.metric != SIMILARITY_ADAMIC_ADAR) {
        return all->transpose != NULL;
    }
    DerivedKey key = {.name = "rarities"};
    all->product = (MxmOptions){semiring_of(MONOID_PLUS, MULTIPLY_FIRST), .type = TYPE_FP64};
    const Derived *rarities = derive(run, all->rows, key, build_rarities, all->transpose);
    return rarities && matrix_replace(&all->rows, matrix_with_values(run, all->rows, TYPE_FP64,
                                                                     rarities->parts[0]));
}

static bool open_neighbourhoods(Run *run, const OperationInput *input, Neighbourhoods *all) {
    const SimilarityParameters *parameters = input->parameters;
    all->scoring.metric = parameters->metric;
    all->keep = parameters->keep_per_row;
    SCOPED_MATRIX *read = matrix_as_operand(run, input->matrix, parameters->weighted,
                                            parameters->side == COMPARES_COLS);
    if (!read || !(parameters->weighted ? open_weights : open_pattern)(run, read, all)) {
        return false;
    }
    SCOPED_MATRIX *sizes = matrix_row_lengths(run, all->rows);
    all->scoring.sizes = matrix_cast(run, sizes, TYPE_INT32);
    if (parameters->unlinked && !operand_is_bipartite(&parameters->graph)) {
        all->links = undirected_form(run, input->matrix);
    }
    return !failed(&run->error);
}

static void neighbourhoods_free(Neighbourhoods *all) {
    matrix_release(all->rows);
    matrix_release(all->transpose);
    matrix_release(all->scoring.sizes);
    matrix_release(all->links);
}

Matrix *scores_of_sums(Run *run, const PairScoring *scoring, Matrix *sums) {
    SCOPED_MATRIX *listed = matrix_as_compressed(run, sums);
    SCOPED_BUFFER *scores = listed ? buffer_create(run, listed->entries, sizeof(double)) : NULL;
    return scores && RUN_STEP(score_pairs, run, scoring, listed, buffer_data(scores))
               ? matrix_with_values(run, listed, TYPE_FP64, scores)
               : NULL;
}

static Matrix *score_named_pairs(Run *run, const OperationInput *input, const Neighbourhoods *all) {
    const SimilarityParameters *parameters = input->parameters;
    SCOPED_MATRIX *named =
        pattern_of_pairs(run, compared_ids(parameters), parameters->pairs, "pairs", input->missing);
    SCOPED_MATRIX *distinct = matrix_filter(run, named, &(Filter){.select.kind = SELECT_OFFDIAG});
    SCOPED_MATRIX *wanted = matrix_mask(run, distinct, (Mask){all->links, true});
    MxmOptions options = all->product;
    options.mask.pattern = wanted;
    options.transpose_b = true;
    SCOPED_MATRIX *sums = wanted ? matrix_mxm(run, all->rows, all->rows, &options) : NULL;
    SCOPED_MATRIX *scores = scores_of_sums(run, &all->scoring, sums);
    return matrix_keep_per_row(run, scores, all->keep);
}

static bool run_similarity(Run *run, const OperationInput *input, Result *result) {
    const SimilarityParameters *parameters = input->parameters;
    Ids *ids = compared_ids(parameters);
    uint32_t count = 0;
    SCOPED_MEMORY uint32_t *sources = NULL;
    SCOPED_IDS *source_ids = NULL;
    if (parameters->sources.items) {
        sources = find_vertices(run, ids, parameters->sources, "sources", input->missing, &count);
        source_ids = sources ? ids_subset(run, ids, sources, count) : NULL;
    }
    CLEANUP(neighbourhoods_free) Neighbourhoods all = {0};
    if (failed(&run->error) || !open_neighbourhoods(run, input, &all)) {
        return false;
    }
    SCOPED_MATRIX *scores = parameters->pairs.items
                                ? score_named_pairs(run, input, &all)
                                : similar_vertices(run, &all, (IndexSet){sources, count});
    SCOPED_MATRIX *typed = matrix_cast(run, scores, score_type(parameters));
    result->whole = graph_wrap(run, typed, source_ids ? source_ids : ids, ids);
    return result->whole != NULL;
}

static bool check_similarity(const void *arguments, Error *error) {
    const SimilarityParameters *parameters = arguments;
    if (parameters->weighted && parameters->metric != SIMILARITY_COSINE) {
        return fail(error, STATUS_INVALID,
                    "weighted: only the `metric` cosine reads weights, not %s",
                    METRIC_NAMES[parameters->metric]);
    }
    if (parameters->pairs.items && parameters->sources.items) {
        return fail(error, STATUS_BAD_FIELD, "pairs: give `pairs` or `sources`, not both");
    }
    return check_has_sources(parameters->sources, error);
}

/* With a row for each vertex that is compared. */
static Extent compared_extent(const SimilarityParameters *parameters) {
    Extent given = operand_extent(&parameters->graph, 0);
    return parameters->side == COMPARES_ROWS
               ? given
               : (Extent){given.format, given.cols, given.rows, given.entries};
}

/* The chance that two entries have the same neighbour, from a sample. Hubs raise it a great deal.
 */
static double sampled_coincidence(const SimilarityParameters *parameters) {
    enum { SAMPLES = 512 };
    const Matrix *matrix = parameters->graph.graph->matrix;
    View view;
    if (!matrix_host_view(matrix, &view) || format_is_dense(matrix->format) ||
        matrix->entries == 0) {
        return 0;
    }
    bool is_row = parameters->graph.transpose != (parameters->side == COMPARES_COLS);
    uint32_t neighbours[SAMPLES];
    uint32_t alike = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        uint64_t slot = scramble(i) % view.slots;
        neighbours[i] = is_row ? view_position_holding(&view, slot) : view.indices[slot];
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            alike += neighbours[earlier] == neighbours[i];
        }
    }
    return alike / (SAMPLES * (SAMPLES - 1) / 2.0);
}

typedef struct {
    double rows;
    double terms;
    double product_entries;
    double result_entries;
} SimilarityEstimate;

static SimilarityEstimate estimate_similarity(const SimilarityParameters *parameters) {
    Extent all = compared_extent(parameters);
    double length = mean_length(all.entries, all.rows);
    if (parameters->pairs.items) {
        double pairs = (double)parameters->pairs.count / 2;
        return (SimilarityEstimate){all.rows, pairs * length, pairs, pairs};
    }
    double rows =
        parameters->sources.items ? fmin((double)parameters->sources.count, all.rows) : all.rows;
    double coincidence = fmax(sampled_coincidence(parameters), mean_length(1, all.cols));
    double terms = length * all.entries * coincidence;
    double entries = fmin(terms, all.rows);
    double most = (double)parameters->keep_per_row.count;
    return (SimilarityEstimate){rows, rows * terms, rows * entries,
                                rows * (most > 0 ? fmin(most, entries) : entries)};
}

static Foresight foresee_similarity(const void *arguments) {
    const SimilarityParameters *parameters = arguments;
    SimilarityEstimate estimate = estimate_similarity(parameters);
    Ids *ids = compared_ids(parameters);
    return (Foresight){.kind = RESULT_MATRIX,
                       .type = {.type = score_type(parameters)},
                       .extent = {FORMAT_SPARSE, estimate.rows, compared_extent(parameters).rows,
                                  estimate.result_entries},
                       .row_ids = parameters->sources.items ? NULL : ids,
                       .col_ids = ids};
}

static Cost similarity_cost(const void *arguments) {
    const SimilarityParameters *parameters = arguments;
    const double effort_per_entry = 8; /* Of scoring and ranking it. */
    SimilarityEstimate estimate = estimate_similarity(parameters);
    bool has_values = parameters->weighted || parameters->metric == SIMILARITY_ADAMIC_ADAR;
    CostModel model = {.steps = 24, .vertex_bytes = 32, .entry_bytes = has_values ? 24 : 0};
    Cost cost = algorithm_cost(&parameters->graph, model);
    cost.workload = WORKLOAD_MXM;
    cost.work = fmin(estimate.terms, 0x1p62);
    cost.cpu_effort = cost.work + estimate.product_entries * effort_per_entry;
    cost.gpu_effort = cost.cpu_effort;
    cost.scratch_bytes =
        estimated_bytes((double)cost.scratch_bytes +
                        similar_vertices_bytes(estimate.product_entries, estimate.result_entries));
    return cost;
}

static bool is_weighted(const void *arguments) {
    const SimilarityParameters *parameters = arguments;
    return parameters->weighted;
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as directed, or as bipartite.", .reads_values = is_weighted,
                    .may_be_bipartite = true),
    PARAMETER(SimilarityParameters, metric, PARAMETER_CHOICE, "How a pair is scored.",
              CHOICES(METRIC_NAMES), DEFAULT(SIMILARITY_JACCARD)),
    PARAMETER(SimilarityParameters, side, PARAMETER_CHOICE,
              "Compares rows by where their edges go, or columns by where theirs come from.",
              CHOICES(SIDE_NAMES), DEFAULT(COMPARES_ROWS)),
    PARAMETER(SimilarityParameters, weighted, PARAMETER_FLAG,
              "With cosine, compares the vectors of weights."),
    PARAMETER(SimilarityParameters, sources, PARAMETER_VERTICES,
              "Only these vertices get a row. By default all."),
    PARAMETER(SimilarityParameters, pairs, PARAMETER_VERTEX_PAIRS,
              "In place of `sources`, only these pairs. A repeated pair appears once."),
    PARAMETER(SimilarityParameters, unlinked, PARAMETER_FLAG,
              "Leaves out the pairs that an edge joins, in either direction."),
    PARAMETER(SimilarityParameters, keep_per_row, PARAMETER_KEEP,
              "The result holds only each row's best entries by `order`, ties by id."),
    {0},
};

const Operation OP_SIMILARITY = {
    .name = "similarity",
    .summary = "How alike the neighbours of two vertices are, for each pair that shares one.",
    .gives = "fp64 or int64 by pair",
    .complexity = "the paths of two edges from each row",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(SimilarityParameters),
    .check = check_similarity,
    .foresee = foresee_similarity,
    .cost = similarity_cost,
    .run = run_similarity,
};
