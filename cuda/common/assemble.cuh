// Putting a compressed matrix together on the device.
#pragma once

#include "cuda/common/marks.cuh"
#include "cuda/common/payloads.cuh"

// Allocates `offsets` for the matrix's stored rows, as wide as its entries need.
struct OffsetWriter {
    OffsetWriter(Run *run, Matrix *matrix);

    __device__ void set(uint64_t position, uint64_t offset) const {
        offset_store(offsets, wide, position, offset);
    }

    void *offsets = nullptr;
    bool wide = false;
};

// A sparse matrix with a row for each offset but the last. The caller adds its indices and values.
OwnedMatrix matrix_with_offsets(Run *run, Type type, uint32_t cols, const Array<uint64_t> &offsets,
                                uint64_t entries);

// An iso matrix with the entries of `count` sorted, distinct keys. The caller may add values.
OwnedMatrix matrix_from_keys(Run *run, KeyLayout layout, const uint64_t *keys, uint64_t count,
                             Type type, bool may_list_rows = true);

// Sorts distinct keys and makes them a matrix. `values` has one for each key, or is empty
// for a matrix that is all `iso_value`.
OwnedMatrix matrix_from_unsorted(Run *run, KeyLayout layout, Array<uint64_t> keys, Payloads values,
                                 Scalar iso_value);

// The marked slots of a matrix, with their values if `view` has them. A dense matrix gives a sparse
// one; any other keeps its format.
OwnedMatrix keep_slots(Run *run, Matrix *matrix, const View &view, const Marks &marks);

// A compressed pattern with new values, without the slots whose byte in `found` is zero.
OwnedMatrix keep_found(Run *run, Matrix *pattern, Type type, Buffer *values, const uint8_t *found);
