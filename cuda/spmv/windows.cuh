// The SpMV plan for a matrix with locality.
//
// Where the cache already holds the part of x in use, the limit is streaming the matrix, and the
// way past it is fewer bytes. So each step of row_sums.cuh has a window of columns, and an entry is
// 16 bits: its column within the window, or its place in the step's list of far columns. One more
// bit says whether it ends its row. The values are read from the matrix, so that one plan serves
// every matrix of a pattern, in every type.
#pragma once

#include "cuda/kernels/spmv/windows.cuh"
#include "cuda/spmv/shares.cuh"

using LaneCodes = Pack<uint16_t, LANE_TERMS>;

enum WindowPart {
    PART_WINDOWS,
    PART_CODES,       // A LaneCodes for each lane of each step.
    PART_ROW_ENDS,    // And a byte.
    PART_FAR_COLUMNS, // uint32
    PART_NONEMPTY,    // A byte for each row. Absent if no row is empty.
};

enum WindowNumber { NUMBER_LONG_ROWS }; // Those with more entries than a step.
