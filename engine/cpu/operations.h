/* The CPU's entries in the back-end table; engine/backend/backend.h says what each one does. */
#pragma once

#include "engine/backend/backend.h"

extern const Backend CPU_BACKEND;

bool cpu_fill(Run *run, void *memory, int byte, uint64_t bytes);
Matrix *cpu_filter(Run *run, Matrix *matrix, const Filter *filter);
Matrix *cpu_compress(Run *run, Matrix *bitmap);
Matrix *cpu_transpose(Run *run, Matrix *matrix);
Matrix *cpu_relabel(Run *run, Matrix *matrix, const Relabel *relabel);
Matrix *cpu_ewise(Run *run, Matrix *a, Matrix *b, const Pairing *pairing);
Matrix *cpu_map(Run *run, const Mapping *mapping);
bool cpu_reduce(Run *run, Matrix *matrix, Semiring semiring, Scalar *sum);

Matrix *cpu_mxm_dot(Run *run, const Product *product);
Matrix *cpu_mxm_rows(Run *run, const Product *product);
Matrix *cpu_spmm(Run *run, const Product *product);
Matrix *cpu_sddmm(Run *run, const Product *product);
Matrix *cpu_spmv(Run *run, const Spmv *spmv);
bool cpu_plan_spmv(Run *run, Matrix *matrix);
bool cpu_count_triangles(Run *run, Matrix *pattern, Portion *portion, uint64_t *total,
                         Matrix **by_vertex);

bool cpu_entries(Run *run, Matrix *matrix, uint64_t first, uint64_t count, Entries *entries);
bool cpu_top(Run *run, Matrix *matrix, uint64_t count, bool ascending, Entries *entries);
Matrix *cpu_top_per_row(Run *run, Matrix *matrix, uint64_t count, bool ascending);

Matrix *cpu_generate(Run *run, const Generator *generator);
