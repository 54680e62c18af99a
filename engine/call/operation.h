/* An operation is one record, which stands beside its method. Parsing, checking, scheduling and
 * running all read it, and `make generate` writes the contract, the Python methods and the manual's
 * tables from it. */
#pragma once

#include "engine/backend/need.h"
#include "engine/call/cost.h"
#include "engine/call/foresight.h"
#include "engine/call/parameter.h"
#include "engine/call/result.h"

/* What a method starts from. */
typedef struct {
    const void *parameters; /* The operation's own struct, checked. */
    /* If the first parameter is a PARAMETER_GRAPH: that graph after `select` and `transpose`, which
     * may have no rows, and the ids of both its sides. */
    Matrix *matrix;
    Ids *ids;
    bool is_reused;        /* The first operand is used often enough to be worth a plan. */
    Missing missing;       /* For the ids in a list of vertices or of pairs. */
    bool ignores_changes;  /* Nobody reads the result's `changed`, so it need not be counted. */
    bool refuses_wrapping; /* Of integers, in the expression of ewise or apply. */
} OperationInput;

typedef struct {
    Graph *graph;
    int reads; /* A sum of READ_ flags. */
} CallInput;

/* What the scheduler must know of a call that is made of others. */
typedef struct {
    CallInput *inputs; /* Distinct, the largest first. */
    int input_count;
    Cost *parts; /* Each for all the times that it is expected to run. */
    int part_count;
} Composition;

/* All that takes `parameters` alone is quick whatever the operands' size, and reads no device. */
typedef struct {
    const char *name;
    const char *summary;
    const char *gives;      /* What `values` holds, for the manual. */
    const char *complexity; /* With n vertices and m entries, for the manual. */
    bool gives_scores;      /* The largest values matter most, so a form starts with `top`. */

    /* The first is the operand that the operation is about. They end with an empty one. */
    const Parameter *parameters;
    size_t size;           /* Of the operation's own struct. */
    const void *initial;   /* That struct before the defaults are set, or NULL for zeros. */
    const Output *outputs; /* They end with an empty one. May be NULL. */

    /* Refuses what the parameters' rows cannot, such as two that conflict. May be NULL. */
    bool (*check)(const void *parameters, Error *error);
    /* How to ask for entries if the result will be a single number, else NULL. May be NULL. */
    const char *(*single_number_hint)(const void *parameters);
    /* Says that nothing but these rows of the result will be read. May be NULL. */
    void (*choose_rows)(void *parameters, IdList vertices);
    /* Describes its result, after `check`. NULL if that is like its first operand. In a program,
     * this, `check`, `cost` and `list_needs` are also given operands that have a type, ids and
     * sizes but no entries to read. */
    Foresight (*foresee)(const void *parameters);
    /* The type that it takes an operand's written numbers in. NULL or TYPE_AUTO for their own. */
    Type (*written_type)(const void *parameters, const Operand *operand);
    Cost (*cost)(const void *parameters);
    /* Names the products, mappings and sums that it will run, beside its cost's query. It is asked
     * after `check`. The operands' `select` functions are its to name too. May be NULL. */
    void (*list_needs)(const void *parameters, NeedVisitor visitor);
    /* Adds the columns that it reads of this table. NULL if it reads no table. */
    void (*mark_columns)(const void *parameters, const Graph *table, ColumnSet *columns);
    /* NULL but for a program, which has no operands of its own. */
    const Composition *(*composition)(const void *parameters);
    /* How it divides among several devices. NULL for not at all. */
    Sharding (*sharding)(const void *parameters);
    /* Whether this call can run on the parts of the distributed graphs that it reads, in all of a
     * cluster's processes at once. NULL for never: its graphs are then gathered to one. */
    bool (*runs_on_parts)(const void *parameters);
    /* Fills in a zeroed result, which the caller frees on failure. An operand that is a program's
     * local has a private matrix, which only this run's device can read. */
    bool (*run)(Run *run, const OperationInput *input, Result *result);
    /* Passes on what it knows of the operands to a result that is to be an operand in turn. It
     * reads no entries. May be NULL. */
    void (*annotate)(const void *parameters, Graph *stored);
} Operation;

Sharding always_split(const void *parameters);
Sharding always_replicated(const void *parameters);

/* An operation with its arguments, which belong to whoever filled them in. */
typedef struct {
    const Operation *operation;
    void *parameters;
} OperationCall;

#define FOR_EACH_PARAMETER(parameter, operation)                                                   \
    for (const Parameter *(parameter) = (operation)->parameters; (parameter)->name; (parameter)++)

/* The member that a parameter fills. */
static inline void *call_argument(OperationCall call, const Parameter *parameter) {
    return (char *)call.parameters + parameter->offset;
}

void call_set_defaults(OperationCall call);

static inline const Operand *call_first_operand(OperationCall call) {
    return call_argument(call, call.operation->parameters);
}

static inline bool call_is_on_graph(OperationCall call) {
    return call.operation->parameters->kind == PARAMETER_GRAPH;
}

/* The numbers that its expressions may name, or NULL if it takes none. To give a call more of them,
 * copy its struct and point this at a longer list. */
Arguments *call_arguments(OperationCall call);

/* Hands those numbers to its operands' `select` expressions. It must follow any change to them. */
void call_share_arguments(OperationCall call, Arguments arguments);

/* Whether the call reads an operand's values, and not just its pattern. */
bool call_reads_values(OperationCall call, const Parameter *parameter);

/* The READ_ flags of what it reads of an operand, its `select` included. */
int call_reads(OperationCall call, const Parameter *parameter);

/* Visits each segment's part of each column that it reads of an input, if that is a table. */
typedef void ColumnVisitor(void *context, int column, const Matrix *values);
void call_visit_columns(OperationCall call, const Graph *input, ColumnVisitor *visit,
                        void *context);

/* All that the call foresees asking of a compiler. `cost` is its own. */
void call_list_needs(OperationCall call, const Cost *cost, NeedVisitor visitor);

enum { MAX_CALL_INPUTS = 8 }; /* The operands of one operation. */

/* The stored graph or vector that a parameter gives, or NULL. A distributed graph whose ids alone
 * are read does not count, since every process has those. */
Graph *call_input_at(OperationCall call, const Parameter *parameter);

/* The distinct stored graphs and vectors that a call reads, and then NULL. */
Graph *call_input(OperationCall call, int index);

/* The graph or vector that the call is about, or NULL if that was written in the request. */
Graph *call_subject(OperationCall call);

const Composition *call_composition(OperationCall call);

/* Refuses a call that its fields and its operands' kinds make impossible. It reads no entries. */
bool call_check(OperationCall call, Error *error);

/* Of a call that is checked. It fills in the input's parameters, matrix and ids. */
bool call_run(Run *run, OperationCall call, OperationInput input, Result *result);

const char *call_single_number_hint(OperationCall call);
Sharding call_sharding(OperationCall call);

/* Whether one of its inputs is a distributed graph. call_run then refuses it, unless its record
 * says that it runs on parts and the run is a rank among all the processes. */
bool call_reads_parts(OperationCall call);
bool call_runs_on_parts(OperationCall call);
