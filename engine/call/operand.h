/* Operands, and turning them into matrices that are matched by id. In all of these, `field` names
 * the operand in messages. */
#pragma once

#include "engine/algebra/expression/expression.h"
#include "engine/backend/need.h"
#include "engine/call/vertices.h"
#include "engine/io/load.h"
#include "engine/ops/form.h"
#include "engine/ops/ops.h"

typedef enum {
    OPERAND_NONE,
    OPERAND_STORED,  /* `graph`: a graph or a named vector. */
    OPERAND_NUMBER,  /* `number`: a vector with it in every entry. */
    OPERAND_LITERAL, /* `literal` */
    OPERAND_IDS,     /* `ids`: a list of them, for PARAMETER_MEMBERS. */
} OperandKind;

/* How a vector stands for a matrix: as every row, as every column, or as the diagonal. */
typedef enum { AS_VECTOR, AS_ROW, AS_COLUMN, AS_DIAGONAL } VectorRole;

typedef struct {
    OperandKind kind;
    Graph *graph;
    Scalar number;
    Literal literal;
    Select select;          /* Applied before the transpose. */
    const Expression *test; /* For SELECT_EXPRESSION, with the call's `arguments`. */
    Arguments arguments;
    IdList ids;
    VectorRole as;
    bool is_vertices; /* Its values are its ids. `graph` is only their vertices_outline. */
    bool transpose;
    bool structural; /* Masks only. */
    bool complement; /* Masks only. */
} Operand;

/* A matrix with the ids of its two sides, which are borrowed. A vector has no `row_ids`, and an
 * array that is matched by position has no `col_ids` either. */
typedef struct {
    Matrix *matrix;
    Ids *row_ids;
    Ids *col_ids;
} Labelled;

static inline void labelled_cleanup(Labelled *labelled) {
    matrix_release(labelled->matrix);
}

#define SCOPED_LABELLED CLEANUP(labelled_cleanup) Labelled

/* A row or a column still counts as one, and a diagonal does not. */
bool operand_is_vector(const Operand *operand);
bool operand_is_complex(const Operand *operand);
bool operand_is_bipartite(const Operand *operand);

static inline bool operand_is_broadcast(const Operand *operand) {
    return operand->as == AS_ROW || operand->as == AS_COLUMN;
}

bool check_not_broadcast(const Operand *operand, const char *field, Error *error);
bool check_diagonal(const Operand *operand, const char *field, Error *error);

/* A stored operand's own, or the one that holds the numbers written for it. */
ValueType operand_value_type(const Operand *operand);

static inline bool select_reads_values(const Operand *operand) {
    return operand->select.kind == SELECT_VALUE || (operand->select.kind == SELECT_EXPRESSION &&
                                                    (expression_reads(operand->test) & READS_X));
}

bool check_select_expression(const Operand *operand, Error *error);
void list_select_needs(const Operand *operand, NeedVisitor visitor);

/* The entries of the operand's own matrix that its expression keeps. */
Matrix *select_by_expression(Run *run, const Operand *operand, Matrix *matrix);

typedef struct {
    const Scalar *items;
    size_t count;
} ScalarList;

/* Those written for it in the request. */
ScalarList operand_numbers(const Operand *operand);

/* After `select` and `transpose`. A vector that is written in the request has `vector_length`. */
Extent operand_extent(const Operand *operand, double vector_length);

/* Text labels are held as positions among the ids, which must not pass for values. */
bool check_is_numeric(const Operand *operand, const char *field, Error *error);

/* Fails, saying that `field` needs real numbers. */
bool refuse_complex(const char *field, Error *error);

/* The ids along a matrix operand's rows and columns, after its transpose. */
Ids *operand_row_ids(const Operand *operand);
Ids *operand_col_ids(const Operand *operand);

/* A stored operand after `select` but before `transpose`. If its values will not be read, only its
 * pattern is touched, unless `select` compares them. `matrix` is NULL on failure. */
Labelled operand_selected(Run *run, const Operand *operand, bool values_are_read);

/* The same after `transpose`. */
Labelled operand_oriented(Run *run, const Operand *operand, bool values_are_read);

/* The matrix over other ids. With `strict`, an entry that they cannot name is an error; without,
 * it is dropped. Equal ids cost nothing, and a stored operand is relabelled only once. */
Matrix *match_by_id(Run *run, Labelled source, Ids *row_ids, Ids *col_ids, bool strict,
                    const char *field);

/* A triangle of a matrix whose sides have different ids: an entry is on the diagonal if its two ids
 * are equal, whatever their positions. */
Matrix *select_by_id(Run *run, Labelled source, Select select);

/* Of two sides that meet, the one that has ids, if the first matches by position. */
static inline Ids *named_side(Ids *side, Ids *other) {
    return side->by_position ? other : side;
}

/* For each of `from`, its index in `to` or NO_INDEX, on the run's device. */
Buffer *ids_alignment(Run *run, const Ids *from, const Ids *to);

/* The ids that either side has. */
Ids *aligned_union(Run *run, Ids *a, Ids *b);

/* Fails if two sides each declare a range of ids, and not the same one, or if one matches by
 * position and their lengths differ. */
bool check_same_range(Run *run, const Ids *left, const Ids *right, const char *left_name,
                      const char *right_name);

/* The same, and also if they share no id. */
bool check_joinable(Run *run, const Ids *left, const Ids *right, const char *left_name,
                    const char *right_name);

/* A vector operand over exactly `ids`, selected. Numbers in the request are taken as `written`. */
Matrix *operand_vector(Run *run, const Operand *operand, const char *field, Ids *ids, Type written);

/* The same with only its pattern read. `strict` is as for match_by_id. */
Matrix *operand_entries(Run *run, const Operand *operand, const char *field, Ids *ids, bool strict);

/* No text is a zero, not even the label at position 0, and nor is a record. */
bool mask_counts_every_entry(const Operand *mask);

/* Those of a mask's entries that count: all if it is structural, else those that are not zero. */
Matrix *mask_counted_entries(Run *run, Matrix *mask, bool structural);

/* The job's mask over a result's ids; `row_ids` is NULL for a vector. The caller releases the
 * pattern, which stays NULL if there is no mask. `strict` is as for match_by_id. */
bool operand_mask(Run *run, const Operand *operand, Ids *row_ids, Ids *col_ids, bool strict,
                  Matrix **pattern);
