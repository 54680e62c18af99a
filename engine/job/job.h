/* A job as the engine takes it: typed, with its names already resolved to graphs. The engine only
 * reads a job; whoever fills it in owns the graph references, the arrays and the ids' text. */
#pragma once

#include "engine/device/backend.h"
#include "engine/graph/graph.h"
#include "engine/ops/form.h"

/* X(constant, name). The algorithms come last. */
#define OPERATION_LIST(X)                                                                          \
    X(OP_MXM, "mxm")                                                                               \
    X(OP_SPMV, "spmv")                                                                             \
    X(OP_EWISE, "ewise")                                                                           \
    X(OP_COPY, "copy")                                                                             \
    X(OP_TRIANGLES, "triangles")                                                                   \
    X(OP_CLUSTERING, "clustering")                                                                 \
    X(OP_KTRUSS, "ktruss")                                                                         \
    X(OP_JACCARD, "jaccard")                                                                       \
    X(OP_CORE, "core")                                                                             \
    X(OP_PAGERANK, "pagerank")                                                                     \
    X(OP_BFS, "bfs")                                                                               \
    X(OP_SSSP, "sssp")                                                                             \
    X(OP_COMPONENTS, "components")                                                                 \
    X(OP_LABEL_PROPAGATION, "label_propagation")                                                   \
    X(OP_BETWEENNESS, "betweenness")

#define OPERATION_CONSTANT(constant, name) constant,
typedef enum { OPERATION_LIST(OPERATION_CONSTANT) OPERATION_COUNT } Operation;
#undef OPERATION_CONSTANT

extern const char *const OPERATION_NAMES[OPERATION_COUNT];

static inline bool operation_is_product(Operation operation) {
    return operation == OP_MXM || operation == OP_SPMV;
}

static inline bool operation_is_algorithm(Operation operation) {
    return operation >= OP_TRIANGLES;
}

/* A vector written in a request. Each number is a bool, int64, fp64 or fc64 scalar. */
typedef struct {
    Scalar *values;
    size_t count;
    Id *ids; /* One for each value, or NULL for an array in id order. */
} Literal;

typedef enum {
    OPERAND_NONE,
    OPERAND_STORED,  /* `graph`: a graph or a named vector. */
    OPERAND_NUMBER,  /* `number`: a vector with it in every entry. */
    OPERAND_LITERAL, /* `literal` */
} OperandKind;

typedef struct {
    OperandKind kind;
    Graph *graph;
    Scalar number;
    Literal literal;
    Select select; /* Applied before the transpose. */
    bool transpose;
    bool structural; /* Masks only. */
    bool complement; /* Masks only. */
} Operand;

#define NOT_GIVEN INT64_MIN
#define NO_LIMIT UINT64_MAX

/* Which of a result's entries to show, applied in the order of these fields. */
typedef struct {
    bool has_vertices;
    IdList vertices;
    uint64_t top_per_row; /* NO_LIMIT if not given. */
    uint64_t top;         /* NO_LIMIT if not given. */
    bool ascending;
    uint64_t offset;
    uint64_t limit;
} Selection;

/* The algorithms' fields. Each algorithm checks its own ranges and supplies its own defaults for
 * an integer that is NOT_GIVEN or a float that is NaN. */
typedef struct {
    bool per_vertex;
    bool directed;
    bool weighted;
    bool parents;
    bool normalized; /* True unless the request says otherwise. */
    int64_t k;
    int64_t iterations;
    int64_t max_iterations;
    int64_t max_depth;
    int64_t samples;
    int64_t seed;
    double damping;
    double tolerance;
    Operand personalization;
    bool has_source;
    Id source;
    bool has_sources;
    IdList sources;
    bool has_target;
    Id target;
    bool has_pairs;
    IdList pairs; /* Two ids for each pair. */
} AlgorithmOptions;

typedef enum { WHERE_AUTO, WHERE_CPU, WHERE_GPU, WHERE_LISTED } Where;

typedef struct {
    Operation operation;
    Where where;
    int devices[MAX_DEVICES]; /* For WHERE_LISTED. */
    int device_count;

    Operand a; /* Also an algorithm's `graph`. */
    Operand b; /* Also spmv's `x`. */
    Operand mask;
    Semiring semiring; /* ewise's `operator` is its multiply. */
    Type type;         /* TYPE_AUTO if not given. */
    Reduce reduce;
    Method method;
    KeepPerRow keep;
    bool is_union;
    bool has_fill;
    Scalar fill[2]; /* What a union takes an absent entry of `a`, and of `b`, to be. */
    bool deterministic;
    AlgorithmOptions algorithm;

    Selection selection; /* What comes inline. */
    bool store;          /* Also make the result into a graph or vector fit for the catalog. */
} Job;

/* A job with every field at its default. */
Job job_defaults(Operation operation);

/* A selection of everything, in id order. */
Selection selection_of_all(void);

/* Whether linear algebra reads the values of `a` or `b`, and not just its pattern. */
bool job_reads_values(const Job *job, const Operand *operand);

/* The distinct stored graphs and vectors that a job reads. Returns how many. */
enum { MAX_JOB_INPUTS = 4 };
int job_inputs(const Job *job, Graph *inputs[MAX_JOB_INPUTS]);
