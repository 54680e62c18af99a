/* The form that a product of matrices takes. It follows from sizes alone, so that the scheduler can
 * ask before the job is queued, and get the answer that the job will. */
#pragma once

#include "engine/backend/registry.h"

/* X(constant, name): GraphBLAS's hints. None changes the answer. */
#define METHOD_LIST(X)                                                                             \
    X(METHOD_AUTO, "auto")                                                                         \
    X(METHOD_DOT, "dot")                                                                           \
    X(METHOD_GUSTAVSON, "gustavson")                                                               \
    X(METHOD_HASH, "hash")                                                                         \
    X(METHOD_SAXPY, "saxpy")

#define METHOD_CONSTANT(constant, name) constant,
typedef enum { METHOD_LIST(METHOD_CONSTANT) METHOD_COUNT } Method;
#undef METHOD_CONSTANT

extern const char *const METHOD_NAMES[METHOD_COUNT];

AccumulatorHint method_accumulator(Method method);

/* An operand as it is multiplied, after any transpose. */
typedef struct {
    Format format;
    double rows;
    double cols;
    double entries;
} Extent;

Extent matrix_extent(const Matrix *matrix, bool transpose);

/* Whether it is bitmap or full, with enough entries for the dense kernels to pay. */
bool extent_is_crowded(Extent extent);

/* The mean entries of so many rows or columns. */
static inline double mean_length(double entries, double lines) {
    return lines > 0 ? entries / lines : 0;
}

typedef struct {
    Extent a;
    Extent b;
    int reads; /* The multiply's READS_ flags. */
    Method method;
    bool has_plain_mask;
    double mask_entries;
    bool is_cut_down; /* A mask, `reduce` or `keep` leaves less than the whole product. */
    double products;  /* Of the unmasked product. */
} ProductShape;

typedef enum {
    FORM_DOTS,
    FORM_ROWS,
    FORM_SPMM,
    FORM_SPMM_TRANSPOSED, /* A dense A and a sparse B, as (B' A')'. */
} ProductForm;

ProductForm product_form(const ProductShape *shape);

/* What `products` is if B's rows are equally long. */
double even_products(Extent a, Extent b);

/* The steps along rows that a plain mask's dot products take. */
double dot_steps(const ProductShape *shape);

/* The rows that an SpMM with this left operand computes. */
double spmm_rows(Extent a);
