/* The operation project: a table's chosen rows as a graph, a vector or a dense matrix. */
#pragma once

#include "engine/call/operation.h"
#include "engine/matrix/build.h"
#include "engine/project/row_function.h"

extern const Operation OP_PROJECT;

typedef struct {
    Operand table;
    RowFormula source;
    RowFormula target;
    RowFormula weight;
    RowFormula id;
    RowFormula value;
    ListedColumns values;
    RowFormula where;
    Duplicates duplicates;
    bool directed;
    bool bipartite;
    Operand ids_from;
    Type type;
    Arguments args;
} Projection;

static inline bool makes_graph(const Projection *job) {
    return !job->id.text;
}

/* As in a load, a bipartite graph has a direction whatever is asked. */
static inline bool makes_undirected(const Projection *job) {
    return !job->directed && !job->bipartite;
}

/* The columns of ids. The second is NULL unless it makes a graph. */
static inline const RowFormula *end_of(const Projection *job, int side) {
    return makes_graph(job) ? (side == 0 ? &job->source : &job->target)
                            : (side == 0 ? &job->id : NULL);
}

/* Its weight, its value or its values: none if it counts rows or gives a pattern. */
typedef struct {
    const char *field;
    const RowFormula *items;
    size_t count;
} ValueFormulas;
ValueFormulas value_formulas(const Projection *job);

bool compile_where(const Projection *job, RowFunction *function, Error *error);
bool compile_value(const Projection *job, size_t index, RowQuestion question, RowFunction *function,
                   Error *error);

/* The result's. It fails if any of those values cannot be compiled. */
bool projection_type(const Projection *job, Type *type, Error *error);

/* The columns that it reads. */
void projection_columns(const Projection *job, ColumnSet *columns);
