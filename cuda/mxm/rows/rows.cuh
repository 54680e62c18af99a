// The steps of a product by rows.
#pragma once

#include "cuda/common/assemble.cuh"
#include "cuda/common/semiring.cuh"
#include "cuda/common/slots.cuh"
#include "cuda/kernels/rows/rows.cuh"

// Short rows. The first adds each row's number of entries to `lengths`, and leaves the order for
// the second.
void order_terms(Run *run, const RowOperands &operands, RowBatch batch, SortedRows rows,
                 uint64_t *lengths);
void sum_ordered_terms(Run *run, const RowOperands &operands, RowBatch batch, SortedRows rows,
                       RowOutput output);

// Long rows, which are summed a window of columns at a time. The ring needs an atomic.
constexpr uint32_t WINDOW_COLUMNS = 1 << 17;

struct WindowTasks {
    Array<WindowTask> tasks;
    Array<uint32_t> order; // In which they start.
    Array<uint64_t> entries_before;
};

// These pair up as the two above do.
WindowTasks count_by_windows(Run *run, const RowOperands &operands, RowBatch batch,
                             const uint32_t *rows, uint64_t count, uint64_t *lengths);
void sum_by_windows(Run *run, const RowOperands &operands, RowBatch batch, const WindowTasks &tasks,
                    RowOutput output);

// Each gives a batch's rows of the product as a sparse matrix.
OwnedMatrix accumulate_rows(Run *run, const RowOperands &operands, RowBatch batch,
                            AccumulatorHint hint);
OwnedMatrix expand_rows(Run *run, const RowOperands &operands, RowBatch batch);

// A matrix with entries among A's, each the sum of the terms that it takes part in.
OwnedMatrix sum_terms_by_slot(Run *run, const RowOperands &operands, Matrix *a, uint64_t terms);
