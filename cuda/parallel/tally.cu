#include "cuda/parallel/tally.h"

static __device__ uint64_t hub_pieces_for(uint32_t length) {
    return length > TALLY_PIECE_ENTRIES ? divide_up(length, TALLY_PIECE_ENTRIES) : 0;
}

HubTables plan_hub_tables(Run *run, Adjacency rows, uint32_t row_count) {
    enum { PIECES, CELLS, COUNTS };
    uint64_t piece_count = sum_each(run, row_count, [=] __device__(uint64_t row) {
        return hub_pieces_for(rows.length(static_cast<uint32_t>(row)));
    });
    HubTables tables;
    if (piece_count == 0) {
        return tables;
    }
    tables.pieces = Array<TallyPiece>(run, piece_count);
    auto totals = Array<uint64_t>::zeroed(run, COUNTS);
    TallyPiece *pieces = tables.pieces.data();
    uint64_t *taken = totals.data();
    for_each(run, row_count, [=] __device__(uint64_t row) {
        auto vertex = static_cast<uint32_t>(row);
        uint32_t length = rows.length(vertex);
        uint64_t own = hub_pieces_for(length);
        if (own > 0) {
            uint64_t first = Atomics::add(taken + PIECES, own);
            uint64_t table = Atomics::add(taken + CELLS, tally_cells_for(length) + uint64_t{1});
            for (uint32_t number = 0; number < own; number++) {
                pieces[first + number] = {vertex, number, table};
            }
        }
    });
    tables.cells = Array<HubCell>(run, ok(run) ? read_back(run, taken + CELLS) : 0);
    return tables;
}
