/* The back-end table: what a device can compute. Callers use engine/ops/ops.h, which prepares the
 * operands, caches what is derived, and then calls these. An entry opens views of just what it
 * reads, returns a private matrix on the run's device, and may leave work queued on the stream.
 *
 * Unless an entry says otherwise, it takes every format, iso or not, with either offset width,
 * and matrices with no rows, columns or entries. "Compressed" means sparse or hypersparse: a
 * result is hypersparse where a full offsets array would dwarf it (prefers_hypersparse). */
#pragma once

#include "engine/algebra/semiring.h"
#include "engine/backend/compiler.h"
#include "engine/backend/registry.h"
#include "engine/matrix/filter.h"
#include "engine/matrix/generator.h"

typedef struct CommTransport CommTransport;

/* An element-wise operation. Where only one operand has an entry, a union takes its value, or with
 * `fills` multiplies it by the other's fill. */
typedef struct {
    Multiply multiply;
    bool is_union;
    bool fills;
    Scalar fill[2]; /* Of the operands' type. */

    /* For matrix_pair_up, in place of `multiply`. A back end never gets one. */
    const Function *function;
    bool is_vector; /* As in a Mapping. */
} Pairing;

/* A function of each of a's entries, and of the value in the same slot of `b`. */
typedef struct {
    const Function *function;
    Matrix *a;      /* Of the function's type for x, unless it does not read x. */
    Matrix *b;      /* Of its type for y: iso, or with a's slots. NULL if it does not read y. */
    bool is_vector; /* Then i is an entry's place in the vector, and j is 0. */
} Mapping;

/* One rank's turn in dealing out a list of tasks, among which neighbours cost much the same. */
typedef struct {
    uint32_t number;
    uint32_t count;
    uint64_t work; /* Out: about how many indices its tasks read. */
} Portion;

/* New indices for a matrix's rows and columns. Each map is a buffer of distinct uint32 indices,
 * with NO_INDEX to drop the row or column, or NULL to leave that side as it is. */
typedef struct {
    uint32_t rows;
    uint32_t cols;
    Buffer *row_map;
    Buffer *col_map;
} Relabel;

enum { MAX_EXTRA_COLUMNS = 4 };

/* Some of a matrix's entries, in host arrays from memory_allocate. */
typedef struct {
    uint64_t count;
    Type type;
    uint32_t *rows;
    uint32_t *cols;
    void *values;
    void *extras[MAX_EXTRA_COLUMNS]; /* A result's other columns, each in its own type. */
} Entries;

bool entries_allocate(Run *run, Entries *entries, uint64_t count, Type type);

/* Also takes a zeroed or half-filled Entries. */
void entries_free(Entries *entries);

struct Backend {
    const char *name; /* "cpu" or "gpu" */

    bool (*fill)(Run *run, void *memory, int byte, uint64_t bytes);
    /* From any device of this back end, the run's own included. */
    bool (*copy)(Run *run, void *destination, Device *from, const void *source, uint64_t bytes);
    /* The entries that pass. A dense matrix gives a bitmap, any other keeps its format. */
    Matrix *(*filter)(Run *run, Matrix *matrix, const Filter *filter);
    /* From FORMAT_BITMAP to FORMAT_SPARSE. */
    Matrix *(*compress)(Run *run, Matrix *bitmap);
    /* For both: compressed in, compressed out. */
    Matrix *(*transpose)(Run *run, Matrix *matrix);
    Matrix *(*relabel)(Run *run, Matrix *matrix, const Relabel *relabel);
    /* Compressed, of equal shape and of one type of number. The result has that type. */
    Matrix *(*ewise)(Run *run, Matrix *a, Matrix *b, const Pairing *pairing);
    /* The result has a's pattern, and the function's output type. */
    Matrix *(*map)(Run *run, const Mapping *mapping);
    /* By the semiring's monoid, whose identity it gives if there are no entries. */
    bool (*reduce)(Run *run, Matrix *matrix, Semiring semiring, Scalar *sum);

    Registry registry; /* The products. */
    /* Builds now what an SpMV would for a reused sparse matrix. NULL if the back end needs nothing.
     */
    bool (*plan_spmv)(Run *run, Matrix *matrix);
    /* NULL, or if such a plan of so many entries is too large to build whole on the device, the
     * entries of a panel that is worth planning by itself. Otherwise 0. */
    uint64_t (*planned_panel_entries)(const Device *device, uint64_t entries);
    /* The triangles of a symmetric sparse pattern, loops ignored, counted in degree order. If
     * `by_vertex` is not NULL it receives a full int64 vector of each vertex's triangles. With
     * a `portion`, only those that its tasks find. */
    bool (*count_triangles)(Run *run, Matrix *pattern, Portion *portion, uint64_t *total,
                            Matrix **by_vertex);

    /* `count` entries from the `first`, in id order. The range lies within the matrix. */
    bool (*entries)(Run *run, Matrix *matrix, uint64_t first, uint64_t count, Entries *entries);
    /* The best `count` (1 to all) by scalar_sort_key, best first, ties in id order. */
    bool (*top)(Run *run, Matrix *matrix, uint64_t count, bool ascending, Entries *entries);
    /* The best `count` of each row by the same rule. Compressed in, compressed out. */
    Matrix *(*top_per_row)(Run *run, Matrix *matrix, uint64_t count, bool ascending);

    /* Compressed. */
    Matrix *(*generate)(Run *run, const Generator *generator);

    const Compiler *compiler;           /* NULL if all its kernels are compiled in. */
    const CommTransport *between_cards; /* Preferred where no card is listed twice, or NULL. */
};
