/* Making graphs and vectors from what users send. Everything here needs a run on the host. */
#pragma once

#include "engine/base/integer.h"
#include "engine/graph/edges.h"
#include "engine/graph/graph.h"
#include "engine/matrix/build.h"

/* X(constant, name, reader) */
#define FILE_FORMAT_LIST(X)                                                                        \
    X(FILE_MTX, "mtx", MTX_READER)                                                                 \
    X(FILE_EDGES, "edges", EDGES_READER)                                                           \
    X(FILE_DIMACS, "dimacs", DIMACS_READER)                                                        \
    X(FILE_VERTICES, "vertices", VERTICES_READER)                                                  \
    X(FILE_METIS, "metis", METIS_READER)                                                           \
    X(FILE_ADJACENCY, "adjacency", ADJACENCY_READER)                                               \
    X(FILE_MATRIX, "matrix", MATRIX_READER)                                                        \
    X(FILE_NPY, "npy", NPY_READER)                                                                 \
    X(FILE_NPZ, "npz", NPZ_READER)                                                                 \
    X(FILE_PARQUET, "parquet", PARQUET_READER)                                                     \
    X(FILE_ARROW, "arrow", ARROW_READER)

#define FILE_FORMAT_CONSTANT(constant, name, reader) constant,
typedef enum {
    FILE_FORMAT_LIST(FILE_FORMAT_CONSTANT) FILE_FORMAT_COUNT,
    FILE_AUTO = FILE_FORMAT_COUNT
} FileFormat;
#undef FILE_FORMAT_CONSTANT

extern const char *const FILE_FORMAT_NAMES[FILE_FORMAT_COUNT];

/* The stated limits. Fuzzers shorten the line, so that small inputs span several blocks. */
#ifndef MAX_LINE_BYTES
#define MAX_LINE_BYTES (1 << 20)
#endif
enum { MAX_COLUMNS = 1024 };

/* As a load's type: the one that the file itself names, where TYPE_AUTO might widen it. */
#define TYPE_DECLARED ((Type)(TYPE_AUTO + 1))

static inline bool type_is_given(Type type) {
    return type != TYPE_AUTO && type != TYPE_DECLARED;
}

typedef enum { CHOICE_AUTO, CHOICE_NO, CHOICE_YES } Choice;
typedef enum { ID_TYPE_AUTO, ID_TYPE_INTEGER, ID_TYPE_TEXT } IdType;

enum { PREVIEW_EDGES = 20 };

/* By the indices of the graph that the load returns. */
typedef struct {
    uint32_t row;
    uint32_t col;
    Scalar weight;
} PreviewEdge;

typedef struct {
    QuotedId columns[MAX_COLUMNS]; /* As `source` would name them. */
    int column_count;
    PreviewEdge edges[PREVIEW_EDGES]; /* In the order of the file. */
    int edge_count;
    bool weighted;
} Preview;

typedef struct Dealer Dealer;       /* engine/io/batch/deal.h */
typedef struct FileShare FileShare; /* engine/io/loader/shares.h */

/* Where a `path` was looked for, so that other processes can open it too. */
typedef struct {
    const char *root;
    const char *team;
    const char *path;
} FileOrigin;

/* Strings and `ids_from` are borrowed, and NULL if not given. */
typedef struct {
    FileFormat format;
    Choice directed;
    Choice header;
    Choice bipartite;
    Choice comments; /* Whether a line can be a comment. */
    Choice quotes;   /* Whether a field can be quoted. */
    Choice zeros;    /* Whether a zero is an entry. */
    Choice distributed;
    Type type;
    IdType id_type;
    Duplicates duplicates;
    Format storage;
    bool wide_offsets;
    bool is_for_patch; /* Sums are checked as a patch's are, and unread numbers always noted. */
    int64_t first_id;  /* Of a file that declares its size: 0, 1 or NOT_GIVEN. */
    const char *delimiter;
    const char *encoding;
    const char *decimal; /* "point" or "comma": the mark in weights that have separators. */
    const char *member;  /* The file to read from an archive. */
    const char *source;  /* A column's name or 1-based number. */
    const char *target;
    const char *weight; /* The same, or "none". */
    Graph *ids_from;
    uint64_t max_unpacked_bytes;
    Preview *preview; /* If set, and zeroed, it is filled, and the graph may be of the file's start
                         alone. */

    /* For a graph that may be distributed. */
    const Dealer *dealer;
    FileOrigin origin;
    FileShare *share; /* Set in a follower, which reads that much of the file and no more. */
} LoadOptions;

LoadOptions load_defaults(void);

/* A file's bytes. `read` blocks until it has some, and returns how many it gave, 0 at the end, or
 * -1 after setting the error. Several threads may call it, one at a time. */
typedef struct {
    int64_t (*read)(void *context, void *destination, size_t capacity, Error *error);
    void *context;
} ByteSource;

typedef Graph *FileLoader(Run *run, ByteSource source, const void *options);

/* May fail before it has read everything. */
Graph *graph_load(Run *run, ByteSource source, const LoadOptions *options);

Graph *graph_from_edges(Run *run, EdgeList edges, IdList vertices, const LoadOptions *options);

/* A vector written in a request. Each number is a bool, int64, fp64 or fc64 scalar, or a uint64 if
 * it is past int64. */
typedef struct {
    Scalar *values;
    size_t count;
    Id *ids; /* One for each value, or NULL for an array in id order. */

    /* If set, the values are such records, and `vertices` has what their vertex fields name: for
     * each of those fields in turn, an id for each value. An empty text names none. */
    const RecordType *record;
    Id *vertices;
} Literal;

/* Named vectors. `ids_from` (or NULL) gives an array its ids; `type` may be TYPE_AUTO or
 * TYPE_DECLARED. A literal of records has its own. */
Graph *vector_from_literal(Run *run, const Literal *literal, Ids *ids_from, Type type);
Graph *vector_from_npy(Run *run, ByteSource source, Ids *ids_from, ValueType type);
