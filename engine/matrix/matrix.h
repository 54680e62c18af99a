/* An immutable, reference-counted matrix. A vector is a matrix of one row.
 *
 * Each format is a sequence of slots in row-major order:
 *   sparse       a slot an entry; `offsets` has rows + 1 items; `indices` ascend within a row
 *   hypersparse  the same over the ascending rows of `row_list`, some of which may be empty;
 *                `row_hash` finds a row's position in the list
 *   bitmap       rows * cols slots; `bitmap` has a byte, 0 or 1, for each. An absent slot's
 *                value is unspecified, but is a valid value of the type
 *   full         rows * cols slots, all present
 * `values` has an item for each slot, unless the matrix is iso and has none. */
#pragma once

#include "engine/algebra/type.h"
#include "engine/device/buffer.h"
#include "engine/matrix/format.h"

/* X(constant, name) */
#define COMPONENT_LIST(X)                                                                          \
    X(COMPONENT_OFFSETS, "offsets")                                                                \
    X(COMPONENT_ROW_LIST, "row_list")                                                              \
    X(COMPONENT_ROW_HASH, "row_hash")                                                              \
    X(COMPONENT_BITMAP, "bitmap")                                                                  \
    X(COMPONENT_INDICES, "indices")                                                                \
    X(COMPONENT_VALUES, "values")

#define MATRIX_CONSTANT(constant, name) constant,
typedef enum { COMPONENT_LIST(MATRIX_CONSTANT) COMPONENT_COUNT } Component;
#undef MATRIX_CONSTANT

extern const char *const COMPONENT_NAMES[COMPONENT_COUNT];

#define MAX_DIMENSION ((uint32_t)INT32_MAX)

typedef struct DerivedEntry DerivedEntry;
typedef struct Distribution Distribution;

typedef struct Matrix {
    uint32_t rows;
    uint32_t cols;
    uint64_t entries;
    Format format;
    Type type;
    uint32_t stored_rows; /* The length of `row_list` if hypersparse, else `rows`. */
    bool wide_offsets;    /* 64-bit offsets. */
    bool symmetric;       /* Known to equal its transpose, values included. */
    bool loop_free;       /* Known to have no diagonal entry. */
    Scalar iso_value;     /* Every entry's value, when there is no `values` component. */
    Buffer *components[COMPONENT_COUNT];
    Distribution *distribution; /* Set if this process holds only a part: distribution.h. */
    bool has_valued_part; /* It is distributed, and not iso, even if this process's part is. */

    /* Kept by matrix.c and derived.c. */
    Engine *engine;
    int references;
    uint64_t serial; /* Never reused, so it can stand for the matrix in a cache key. */
    uint64_t origin; /* The serial of what it is a pattern of, or was derived from on the host. */
    bool shared;
    struct Matrix *pattern;
    DerivedEntry *derived;
} Matrix;

/* A private matrix with no entries or components, iso 1. The caller fills it in before anything
 * else reads it; releasing it releases whichever components it has by then. */
Matrix *matrix_create(Run *run, Format format, Type type, uint32_t rows, uint32_t cols);

/* Creates a component on the run's device and returns its address. */
void *matrix_allocate(Run *run, Matrix *matrix, Component component, uint64_t count, size_t size);

/* Retains the buffer. NULL leaves the matrix without that component. */
void matrix_set_component(Matrix *matrix, Component component, Buffer *buffer);

/* Gives a sparse matrix, whose rows are the stored rows of `source`, their own numbers. */
void matrix_take_rows(Matrix *matrix, const Matrix *source);

/* A private matrix with the same components and flags, for the caller to alter. */
Matrix *matrix_alias(Run *run, const Matrix *source);

/* With no entries. */
Matrix *matrix_empty(Run *run, Type type, uint32_t rows, uint32_t cols);

/* A matrix with the same pattern and no copy of it: valued by `values` (retained), or iso. */
Matrix *matrix_with_values(Run *run, Matrix *source, Type type, Buffer *values);
Matrix *matrix_with_iso(Run *run, Matrix *source, Scalar value);

/* A full iso matrix, which takes no memory. */
Matrix *matrix_constant(Run *run, uint32_t rows, uint32_t cols, Scalar value);

/* A private full vector with its values unset, or NULL. */
Matrix *vector_create(Run *run, Type type, uint32_t length);

/* The address of a private matrix's values. */
static inline void *values_of(Matrix *matrix) {
    return buffer_data(matrix->components[COMPONENT_VALUES]);
}

/* The same entries, all true. Matrices that share a pattern return the same object, so whatever
 * is derived from it serves them all and never touches their values. */
Matrix *matrix_pattern(Run *run, Matrix *matrix);

/* Lets the matrix outlive its run and be read by other runs. */
bool matrix_share(Run *run, Matrix *matrix);

/* Both take NULL. Every function that returns a Matrix returns a new reference. */
Matrix *matrix_retain(Matrix *matrix);
void matrix_release(Matrix *matrix);

uint64_t matrix_bytes(const Matrix *matrix);

/* Whether a list of non-empty rows is the better way to hold this many entries. */
static inline bool prefers_hypersparse(uint32_t rows, uint64_t entries) {
    return rows > 1024 && entries < rows / 16;
}

static inline bool matrix_is_iso(const Matrix *matrix) {
    return !matrix->components[COMPONENT_VALUES] && !matrix->has_valued_part;
}

/* Takes NULL. */
static inline bool matrix_is_distributed(const Matrix *matrix) {
    return matrix && matrix->distribution;
}

/* Whether the run's device is to hold only a shard of it, or some panels. What is derived from such
 * a matrix is built on the host, and is split too. */
static inline bool matrix_is_split(const Run *run, const Matrix *matrix) {
    bool is_of_split_graph = false;
    for (int i = 0; i < MAX_SPLIT_GRAPHS; i++) {
        is_of_split_graph |= matrix->origin == run->split_origins[i];
    }
    return is_of_split_graph && run->local_depth == 0 && run->plan_depth == 0 &&
           (matrix->shared || matrix_is_iso(matrix));
}

static inline uint64_t matrix_slots(const Matrix *matrix) {
    return format_is_dense(matrix->format) ? (uint64_t)matrix->rows * matrix->cols
                                           : matrix->entries;
}

/* Releases *variable and puts `next` in its place. Returns whether `next` is a matrix. */
static inline bool matrix_replace(Matrix **variable, Matrix *next) {
    matrix_release(*variable);
    *variable = next;
    return next != NULL;
}

static inline void matrix_cleanup(Matrix **variable) {
    matrix_release(*variable);
}

/* SCOPED_MATRIX *lower = matrix_select(run, a, &select); */
#define SCOPED_MATRIX CLEANUP(matrix_cleanup) Matrix
