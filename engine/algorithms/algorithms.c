#include "engine/algorithms/algorithms.h"

#include <math.h>

#include "engine/algorithms/each.h"
#include "engine/comm/sharded.h"
#include "engine/job/sharding.h"

/* What one repetition of an algorithm typically costs: a source, an iteration, or the whole. */
typedef struct {
    Algorithm *run;
    double passes;        /* Over the entries. */
    bool intersects_rows; /* Each entry also costs about the mean row length. */
    double steps;
    double vertex_bytes;
    double entry_bytes;
} Profile;

static const Profile PROFILES[OPERATION_COUNT] = {
    [OP_TRIANGLES] = {run_triangles, 0.25, true, 4, 32, 12},
    [OP_CLUSTERING] = {run_clustering, 0.5, true, 6, 48, 12},
    [OP_KTRUSS] = {run_ktruss, 2, true, 40, 32, 40},
    [OP_JACCARD] = {run_jaccard, 1, true, 12, 16, 28},
    [OP_CORE] = {run_core, 6, false, 100, 56, 0},
    [OP_PAGERANK] = {run_pagerank, 1, false, 2, 64, 8},
    [OP_BFS] = {run_bfs, 0.5, false, 6, 40, 0},
    [OP_SSSP] = {run_sssp, 6, false, 50, 56, 0},
    [OP_COMPONENTS] = {run_components, 1, false, 4, 24, 0},
    [OP_LABEL_PROPAGATION] = {run_label_propagation, 6, false, 3, 24, 16},
    [OP_BETWEENNESS] = {run_betweenness, 6, false, 1, 56, 0},
};

enum { TYPICAL_PAGERANK_ITERATIONS = 50, SOURCES_PER_PASS = 8 };

static double given_or(int64_t option, double otherwise) {
    return option > 0 ? (double)option : otherwise;
}

static double source_count(const AlgorithmOptions *options) {
    return options->has_sources ? (double)options->sources.count : 1;
}

static double repetitions(const Job *job, double vertices) {
    const AlgorithmOptions *options = &job->algorithm;
    switch (job->operation) {
    case OP_PAGERANK:
        return given_or(options->iterations, TYPICAL_PAGERANK_ITERATIONS);
    case OP_LABEL_PROPAGATION:
        return given_or(options->iterations, DEFAULT_LABEL_ITERATIONS);
    case OP_BETWEENNESS:
        return fmin(given_or(options->samples, vertices), vertices);
    case OP_BFS:
        return ceil(source_count(options) / SOURCES_PER_PASS);
    case OP_SSSP:
        return source_count(options);
    default:
        return 1;
    }
}

/* A traversal's result has a slot for each source and vertex. */
static double traversal_bytes(const Job *job, double vertices) {
    if (job->operation != OP_BFS && job->operation != OP_SSSP) {
        return 0;
    }
    double slot = (job->operation == OP_BFS ? 5 : 9) + (job->algorithm.parents ? 4 : 0);
    return fmin(source_count(&job->algorithm), vertices) * vertices * slot;
}

/* How many of the graph's entries the job starts from. */
static double entries_visited(const Job *job, double entries, double mean_degree) {
    const AlgorithmOptions *options = &job->algorithm;
    if (job->operation == OP_JACCARD && options->has_pairs) {
        return (double)options->pairs.count;
    }
    return job->operation == OP_JACCARD && options->has_source ? mean_degree : entries;
}

static bool reads_weights(const Job *job) {
    return job->operation == OP_SSSP || (job->operation == OP_PAGERANK && job->algorithm.weighted);
}

AlgorithmCost algorithm_cost(const Job *job) {
    const Profile *profile = &PROFILES[job->operation];
    const Matrix *matrix = job->a.graph->matrix;
    double vertices = matrix->rows;
    double mean_degree = (double)matrix->entries / fmax(vertices, 1);
    double entries = entries_visited(job, (double)matrix->entries, mean_degree);
    double pass = entries * (profile->intersects_rows ? fmax(mean_degree, 1) : 1);
    double repeats = repetitions(job, vertices);

    /* A graph that is not symmetric also needs its transpose, or its undirected form. */
    bool needs_mirror = !matrix->symmetric && job->operation != OP_COMPONENTS;
    double bytes = vertices * profile->vertex_bytes + entries * profile->entry_bytes +
                   (needs_mirror ? (double)matrix->entries * sizeof(uint32_t) : 0) +
                   traversal_bytes(job, vertices);
    return (AlgorithmCost){
        .work = fmin(repeats * (pass * profile->passes + vertices), 0x1p62),
        .steps = repeats * profile->steps,
        .scratch_bytes = (uint64_t)fmin(bytes, 0x1p62),
        .reads_values = reads_weights(job),
    };
}

/* Or a table of distances would give counts of edges. */
static bool check_weights_were_read(Run *run, const Job *job) {
    const LoadFact *column = report_find(&job->a.graph->load, UNREAD_NUMBERS_FACT);
    return !column || !reads_weights(job) ||
           fail(&run->error, STATUS_INVALID,
                "graph: '%s' has no weights, but its file had numbers in a column that was left "
                "out; load it with weight=%s, or with weight=none if each edge counts as 1",
                job->a.graph->name, column->text);
}

bool algorithm_run(Run *run, const Job *job, Result *result) {
    if (!check_weights_were_read(run, job)) {
        return false;
    }
    Run *staging = job_sharding(job) == SHARDING_SPLIT ? staging_run(run) : run;
    SCOPED_MATRIX *matrix = matrix_select(staging, job->a.graph->matrix, job->a.select);
    if (job->a.transpose) {
        matrix_replace(&matrix, matrix_transpose(staging, matrix));
    }
    Question question = {matrix, job->a.graph->col_ids, job->type, &job->algorithm};
    return matrix && PROFILES[job->operation].run(run, &question, result);
}
