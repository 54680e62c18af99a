// The SpMV plan for a matrix whose columns are scattered.
//
// What limits SpMV on a skewed or random graph is gathering x, not streaming the matrix. So the
// rows are cut into tiles whose sums fit one block's shared memory, and each tile's entries are
// sorted by column. A block then sweeps x once, in order, and scatters into shared memory. Neither
// x nor y is permuted.
//
// - A cell is one sum in shared memory. An empty row has none. A long row has several, so that
//   lanes seldom meet on one, and these may straddle tiles.
// - An entry is 32 bits: its cell within the tile above its column within a panel.
// - A group is 128 entries of one tile and panel, four to a lane, ordered so that the lanes hit
//   different banks. A panel's last group is padded with entries that add to spare cells.
#pragma once

#include "cuda/common/semiring.cuh"
#include "cuda/kernels/spmv/tiles.cuh"

enum TilePart {
    PART_TILES,
    PART_ROW_CELLS, // uint16: each row's first cell within its tile.
    PART_PANELS,    // uint32: the first column of each group's panel.
    PART_ENTRIES,
    PART_VALUES, // Absent for an iso matrix.
};

enum TileNumber { NUMBER_TILES, NUMBER_MOST_CELLS, NUMBER_THREADS, NUMBER_CARRIES };
