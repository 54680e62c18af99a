/* A matrix with its ids: a graph, a named vector, or a job's whole result. Reference-counted, and
 * immutable once other threads can see it. */
#pragma once

#include "engine/algebra/record.h"
#include "engine/graph/ids.h"
#include "engine/matrix/matrix.h"
#include "engine/matrix/reading.h"

enum { MAX_NAME_LENGTH = 128, MAX_LOAD_FACTS = 16, MAX_LOAD_WARNINGS = 8 };

/* One field of a description's `load`. */
typedef struct {
    char name[24];
    enum { LOAD_FACT_TEXT, LOAD_FACT_NUMBER, LOAD_FACT_FLAG } kind;
    char text[104];
    int64_t number; /* Also the flag. */
} LoadFact;

/* How a graph came to be. Texts may quote users' bytes, cut anywhere. */
typedef struct {
    LoadFact facts[MAX_LOAD_FACTS];
    int fact_count;
    char warnings[MAX_LOAD_WARNINGS][256];
    int warning_count;
} LoadReport;

/* Set on a stored vector, or a copy of one, whose values are integer ids of its own vertices. */
#define LABELS_FACT "labels"

/* Set on a pattern whose file had a column of numbers that no option chose or turned down. Its text
 * names the column. */
#define UNREAD_NUMBERS_FACT "unread_numbers"

/* NULL if there is no such fact. */
const LoadFact *report_find(const LoadReport *report, const char *name);
bool report_has_flag(const LoadReport *report, const char *name);

void report_text(LoadReport *report, const char *name, const char *text);
void report_number(LoadReport *report, const char *name, int64_t number);
void report_flag(LoadReport *report, const char *name, bool flag);
void report_warning(LoadReport *report, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Where an ordinary graph stands among the parts of a distributed one. */
typedef struct {
    int count; /* Of the parts, or 0 if the graph is not one. */
    int index;
    Span rows;         /* It has entries in no others, and a patch edits no others. */
    bool is_symmetric; /* Known of the whole. */
} PartPlace;

typedef struct Graph {
    int references;
    Matrix *matrix; /* Shared. */
    Ids *row_ids;   /* NULL for a vector. */
    Ids *col_ids;   /* A vector's ids; NULL for an array that is matched by position. */
    Ids *labels;    /* If set, the values are int32 indices into these, and stand for ids. */
    /* For TYPE_RECORD, and else NULL: its own copy. Then `labels` are for its vertex fields. */
    RecordType *record;
    struct Table *table;       /* If set, it is only the catalog's holder for this table. */
    struct Revision *revision; /* If it is a patched version: what its matrix is merged from. */
    uint64_t first_stamp;      /* And the stamp of the version that its patches began with. */
    /* If `matrix` is distributed: an ordinary graph of this process's part, to store or patch. */
    struct Graph *part;
    uint64_t parts_bytes; /* And the bytes of all the parts' matrices. */
    PartPlace place;
    bool directed;
    uint64_t self_loops; /* Counted by graph_create. */
    LoadReport load;

    /* Set by the catalog. */
    char name[MAX_NAME_LENGTH + 1];
    int64_t version;
    uint64_t stamp; /* Tells it from whatever else has had its name and version. 0 until then. */
    uint64_t stored_set; /* If it is stored in parts: what tells those files from others. */
    bool is_regrouped;   /* And it has been read into other parts than those, or into one. */

    /* Of a distributed graph, and else 0 and NULL: daemon/cluster/graphs.h. */
    uint64_t cluster_key;
    void (*when_freed)(const struct Graph *graph);
} Graph;

/* A graph or vector fit for the catalog. `matrix` comes from matrix_settle, and the run is on the
 * host. It shares the matrix, counts the loops, and finds out whether the matrix is symmetric.
 * Retains its arguments. */
Graph *graph_create(Run *run, Matrix *matrix, Ids *row_ids, Ids *col_ids, bool directed);

/* A job's result: the matrix is shared as it is and where it is. Retains its arguments. */
Graph *graph_wrap(Run *run, Matrix *matrix, Ids *row_ids, Ids *col_ids);

/* The same for the catalog, from a run on the host: its ids are interned, and in unified mode it
 * moves to managed memory. */
Graph *graph_keep(Run *run, Matrix *matrix, Ids *row_ids, Ids *col_ids);

/* Both take NULL. */
Graph *graph_retain(Graph *graph);
void graph_release(Graph *graph);

/* An undirected edge counts once, and so does a loop. */
uint64_t graph_edges(const Graph *graph);

/* Whether the rows and the columns are different things, even if their ids happen to agree. */
bool graph_is_bipartite(const Graph *graph);

/* Whether it is undirected, or else has the mirror of each entry. It may fail the run. */
bool graph_is_mirrored(Run *run, const Graph *graph);

/* What an absent entry means: 0 unless it was set. It is kept as a fact of the report. */
Scalar graph_fill(const Graph *graph);
void graph_set_fill(Graph *graph, Scalar fill);

/* Copies the record. A NULL one changes nothing. */
bool graph_set_record(Run *run, Graph *graph, const RecordType *record);

static inline ValueType graph_value_type(const Graph *graph) {
    return (ValueType){graph->matrix->type, graph->record};
}

/* Host bytes of the matrix, with all its parts, and one copy of the ids; or of the table. */
uint64_t graph_bytes(const Graph *graph);

/* The same for all the versions that patches make of a graph. */
static inline uint64_t graph_first_stamp(const Graph *graph) {
    return graph->first_stamp ? graph->first_stamp : graph->stamp;
}

static inline bool graph_is_part(const Graph *graph) {
    return graph->place.count > 0;
}

static inline bool graph_is_table(const Graph *graph) {
    return graph->table != NULL;
}

static inline bool graph_is_vector(const Graph *graph) {
    return !graph->row_ids && !graph->table;
}

static inline void graph_cleanup(Graph **variable) {
    graph_release(*variable);
}

#define SCOPED_GRAPH CLEANUP(graph_cleanup) Graph
