// What the kernels of a product by rows share. A term is one multiplication, A[i,k] B[k,j].
#pragma once

#include "cuda/kernels/ring.cuh"
#include "cuda/kernels/slot_view.cuh"

struct RowOperands {
    Signature signature;
    SlotView a;
    View b;
    View mask;
    bool is_masked;
    bool complement;
    const uint64_t *terms_before; // Each of A's slots, and then the total.

    __device__ uint64_t terms_before_row(uint64_t position) const {
        return terms_before[view_offset(&a, position)];
    }

    __device__ uint64_t terms_of_row(uint64_t position) const {
        return terms_before_row(position + 1) - terms_before_row(position);
    }

    __device__ Span mask_row(uint32_t row) const {
        return is_masked ? view_row(&mask, row) : Span{};
    }

    __device__ bool allows(Span row_of_mask, uint32_t col) const {
        if (!is_masked) {
            return true;
        }
        return (view_find_in(&mask, row_of_mask, col) != NO_SLOT) != complement;
    }
};

// Stored rows of A that are multiplied together, and the numbers of their terms.
struct RowBatch {
    Span rows;
    Span terms;

    __host__ __device__ uint64_t row_count() const {
        return rows.end - rows.begin;
    }
};

// Where a batch's entries go. Its rows count from the batch's first.
struct RowOutput {
    const uint64_t *offsets;
    uint32_t *indices;
    void *values;
};

// Short rows, whose terms are sorted by column. A row of class c has at most LEAST_SORTED << c.
constexpr uint32_t LEAST_SORTED = 16;
constexpr int SORTED_CLASSES = 9;
constexpr uint32_t MOST_SORTED = LEAST_SORTED << (SORTED_CLASSES - 1);
constexpr uint32_t MOST_SORTED_SLOTS = (1 << 19) - 1; // Of A's row.

struct SortedRows {
    const uint32_t *rows;
    uint64_t count;
    int size_class;
    uint32_t *order; // The class's capacity for each row.
};

struct WindowTask {
    uint32_t row;
    uint32_t first_of_row; // The task that has the row's first columns.
    uint32_t begin;        // Its columns.
    uint32_t end;
};
