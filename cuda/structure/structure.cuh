// The back-end entries that rearrange, combine or pick entries. engine/backend/backend.h says what
// each one does.
#pragma once

#include "cuda/common/engine.cuh"

Matrix *cuda_filter(Run *run, Matrix *matrix, const Filter *filter);
Matrix *cuda_compress(Run *run, Matrix *bitmap);
Matrix *cuda_transpose(Run *run, Matrix *matrix);
Matrix *cuda_relabel(Run *run, Matrix *matrix, const Relabel *relabel);
Matrix *cuda_ewise(Run *run, Matrix *a, Matrix *b, const Pairing *pairing);
Matrix *cuda_map(Run *run, const Mapping *mapping);
bool cuda_reduce(Run *run, Matrix *matrix, Semiring semiring, Scalar *sum);
bool cuda_entries(Run *run, Matrix *matrix, uint64_t first, uint64_t count, Entries *entries);
bool cuda_top(Run *run, Matrix *matrix, uint64_t count, bool ascending, Entries *entries);
Matrix *cuda_top_per_row(Run *run, Matrix *matrix, uint64_t count, bool ascending);
Matrix *cuda_generate(Run *run, const Generator *generator);
