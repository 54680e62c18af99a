/* Random operands, and the naive operations that the engine's are held to. */
#pragma once

#include "engine/ops/ops.h"
#include "tests/unit/support/own.h"

/* One matrix in both forms. */
typedef struct {
    CellTable table;
    Matrix *matrix;
} Sample;

Sample sample_in(Run *run, Random *random, Layout layout, Type type, uint32_t rows, uint32_t cols,
                 uint32_t percent);

/* In a random layout. */
Sample sample_random(Run *run, Random *random, Type type, uint32_t rows, uint32_t cols,
                     uint32_t percent);

/* Square, and marked as symmetric. */
Sample sample_symmetric(Run *run, Random *random, Layout layout, Type type, uint32_t size,
                        uint32_t percent);

void sample_free(Sample *sample);

#define SCOPED_SAMPLE CLEANUP(sample_free) Sample

Type random_type(Random *random);

/* One whose sums come out the same in any order: `any` is left out, and so are `times` and sums of
 * fractions among floats. */
Semiring random_built_in_semiring(Random *random, Type type);

/* That, or one time in three random_own_semiring. */
Semiring random_semiring(Random *random, Type type);

/* Adds a term to a sum, which it starts if it is absent. */
void cell_add(Cell *sum, Semiring semiring, Scalar term);

CellTable reference_transpose(const CellTable *table);
CellTable reference_multiply(const CellTable *a, const CellTable *b, Semiring semiring, Type type);
CellTable reference_reduce(const CellTable *table, Semiring semiring, Reduce reduce);
void reference_mask(CellTable *table, const CellTable *mask, bool complement);

/* A label for assert_matrix_equals: case_label(seed).text */
typedef struct {
    char text[32];
} CaseLabel;
CaseLabel case_label(uint64_t seed);
