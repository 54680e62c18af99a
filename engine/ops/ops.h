/* Linear algebra on the run's device, for any format and type. Each function returns a new
 * reference, and passes a NULL operand on as a NULL result, so that a chain of calls needs one
 * check. Those marked "cached" keep their result with the operand (engine/matrix/derived.h).
 *
 * In a job on several devices each runs the same calls and gets the whole results. The products and
 * the triangle count divide their work among them: divide.c. They also stream a graph that one
 * device cannot hold: panels.h. */
#pragma once

#include "engine/algebra/unary.h"
#include "engine/backend/backend.h"
#include "engine/matrix/derived.h"
#include "engine/ops/form.h"

/* derive_matrix for a builder that only moves or drops entries. An iso matrix keeps the outcome
 * with its pattern, so that every type and value shares it. */
Matrix *derive_structure(Run *run, Matrix *matrix, DerivedKey key, DerivedBuilder *build,
                         const void *argument);

/* Cached. */
Matrix *matrix_transpose(Run *run, Matrix *matrix);
Matrix *matrix_select(Run *run, Matrix *matrix, Select select);
Matrix *matrix_cast(Run *run, Matrix *matrix, Type type);
Matrix *matrix_as_sparse(Run *run, Matrix *matrix);
Matrix *matrix_as_compressed(Run *run, Matrix *matrix); /* Sparse or hypersparse. */
Matrix *matrix_as_dense(Run *run, Matrix *matrix);      /* Bitmap or full. */
Matrix *matrix_row_lengths(Run *run, Matrix *matrix);   /* A full int64 vector. */

/* Whether so few slots hold an entry that it pays to list the entries instead. */
static inline bool fills_few(uint64_t entries, uint64_t slots) {
    return entries < slots / 32;
}

/* The entries that a mask has, or with `complement` lacks. Only the mask's pattern counts. */
typedef struct {
    Matrix *pattern; /* NULL for no mask. */
    bool complement;
} Mask;

Matrix *matrix_mask(Run *run, Matrix *matrix, Mask mask);
/* The same in time that grows with the mask, if that has few entries and the matrix is dense. */
Matrix *matrix_within(Run *run, Matrix *matrix, Mask mask);

/* The entries at which `flags`, of the same shape, has a value other than zero. */
Matrix *matrix_where(Run *run, Matrix *matrix, Matrix *flags);
Matrix *matrix_filter(Run *run, Matrix *matrix, const Filter *filter);
Matrix *matrix_relabel(Run *run, Matrix *matrix, const Relabel *relabel);
Matrix *matrix_top_per_row(Run *run, Matrix *matrix, uint64_t count, bool ascending);
Matrix *matrix_keep_per_row(Run *run, Matrix *matrix, KeepPerRow keep);

/* Operands, and fills, are cast to `type` first, or to the types of the pairing's function. A
 * comparison gives bool. Records take a function, `first` or `second`. */
Matrix *matrix_pair_up(Run *run, Matrix *a, Matrix *b, Pairing pairing, Type type);
Matrix *matrix_ewise(Run *run, Matrix *a, Matrix *b, Multiply multiply, bool is_union, Type type);

/* Where an entry (i, j) finds its value: at (i, j) of a matrix, or at i or j of a vector. */
typedef enum { LOOKUP_ENTRY, LOOKUP_ROW, LOOKUP_COL } Lookup;

/* The entries of `pattern` with the values of `source`. Where that has none they get `fill`, or if
 * it is NULL any value of the type. */
Matrix *matrix_values_at(Run *run, Matrix *pattern, Matrix *source, Lookup lookup,
                         const Scalar *fill);

/* The same from a vector, without the entries for which it has no value. */
Matrix *matrix_broadcast(Run *run, Matrix *pattern, Matrix *vector, Lookup lookup);

/* How many entries were added, removed or given another value. NaN is the same as NaN. */
bool matrix_count_changes(Run *run, Matrix *before, Matrix *after, uint64_t *changes);

/* The sum of the products of two full matrices' values, in fp32 or fp64, in one pass. */
bool matrix_inner_product(Run *run, Matrix *a, Matrix *b, Type type, Scalar *sum);

/* In the matrix's own type. */
Matrix *matrix_apply(Run *run, Matrix *matrix, Unary unary);

/* Operands are cast to the function's types first. */
Matrix *matrix_map(Run *run, Mapping mapping);

/* By the semiring's monoid. With no entries: its identity, but infinity for a float's min and max.
 */
bool matrix_sum(Run *run, Matrix *matrix, Semiring semiring, Scalar *sum);

/* The same as a 1 x 1 matrix, which is empty if this one is. */
Matrix *matrix_sum_to_matrix(Run *run, Matrix *matrix, Semiring semiring);

/* A vector with an entry for each row that has one. */
Matrix *matrix_sum_rows(Run *run, Matrix *matrix, Semiring semiring);

/* The same by a built-in monoid. */
bool matrix_reduce(Run *run, Matrix *matrix, Monoid monoid, Scalar *sum);
Matrix *matrix_reduce_rows(Run *run, Matrix *matrix, Monoid monoid);

/* A product's operand. One that the multiply ignores is read as a pattern. */
Matrix *matrix_as_operand(Run *run, Matrix *matrix, bool values_are_read, bool transpose);

/* In both kinds of product `type` is what the operands are read in, and signature_of gives the
 * result's. With `estimate`, int64 products are summed in fp64. */
typedef struct {
    Semiring semiring;
    Type type;
    Mask mask;
    Reduce reduce;    /* See Product for the result's shape. */
    bool transpose_b; /* Multiply by b', which a masked product does without transposing. */
    bool estimate;
    Method method;
    bool deterministic;
    KeepPerRow keep; /* Never with `reduce`. */
} MxmOptions;

Matrix *matrix_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options);

typedef struct {
    Semiring semiring;
    Type type;
    Mask mask;
    bool transpose_a;
    bool always_pull;
    bool deterministic;
    bool reused; /* The matrix will be multiplied again, so a plan is worth building. */
    bool estimate;
    bool count_later; /* See Spmv. */
} SpmvOptions;

static inline bool spmv_pushes(uint64_t x_entries, uint32_t x_length) {
    return x_entries < x_length / 32;
}

/* y = A x. Pushes a sparse x and pulls a dense one. */
Matrix *matrix_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options);

/* Builds now whatever a `reused` matrix_spmv would. */
bool matrix_plan_spmv(Run *run, Matrix *matrix);

/* Of a symmetric matrix, ignoring its values and loops. `by_vertex` may be NULL. */
bool matrix_count_triangles(Run *run, Matrix *symmetric, uint64_t *total, Matrix **by_vertex);

/* copy_to_host of a few bytes that decide what the caller does next, such as a sum of floats. All
 * of a job's devices get the same bits. */
bool read_agreed(Run *run, void *destination, const void *source, size_t bytes);

/* For a step whose outcome, an array and a flag, depends on the timing of its threads. The run that
 * leads has taken it, and all of the job's devices get that outcome. */
bool follow_leader(Run *run, Buffer *array, bool *flag);
