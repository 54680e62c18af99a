// The parallel layer's tally, on CUDA: see engine/parallel/README.md.
//
// A thread compares a short row's labels in registers. A warp adds up a longer row, or one piece of
// a hub, in a hash table in shared memory. A hub's pieces then merge their labels in a table of its
// own in device memory. A key never falls as its weight grows, so the greatest key of any partial
// sum is that of a whole one, and nothing has to read the hub's table afterwards.
#pragma once

#include "cuda/parallel/loops.h"
#include "engine/parallel/tally.h"
#include "engine/parallel/walk.h"

constexpr int TALLY_THREAD_ENTRIES = 8;
constexpr int TALLY_PIECE_ENTRIES = TALLY_THREAD_ENTRIES * WARP_THREADS;

__host__ __device__ constexpr uint32_t tally_cells_for(uint32_t entries) {
    return entries + entries / 2;
}

// Shared memory has no atomic sum of 64 bits, so the halves are added apart.
struct PieceCell {
    uint32_t key; // The label plus one, or zero if empty.
    uint32_t low;
    uint32_t high;

    __device__ void add(uint64_t weight) {
        auto more = static_cast<uint32_t>(weight);
        uint32_t carry = atomicAdd(&low, more) > ~more;
        carry += static_cast<uint32_t>(weight >> 32);
        if (carry > 0) {
            atomicAdd(&high, carry);
        }
    }
};

struct HubCell {
    uint32_t key;
    uint64_t weight;
};

struct TallyPiece {
    uint32_t vertex;
    uint32_t number; // Within the row.
    uint64_t table;  // A hub's first cell, which is for its own label; the table follows.
};

struct TallyKernel {
    WeightedRows matrix;
    const TallyPiece *hub_pieces;
    uint64_t hub_piece_count;
    HubCell *hub_cells;

    struct Entries {
        uint32_t labels[TALLY_THREAD_ENTRIES];
        uint64_t weights[TALLY_THREAD_ENTRIES]; // Zero for one that does not count, or is `own`.
        uint64_t own;
    };

    template <class Row>
    __device__ Entries collect(const Row &row, uint64_t first, uint64_t end, int stride) const {
        Entries entries = {};
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            uint64_t slot = first + i * stride;
            entries.labels[i] = slot < end ? read_only(matrix.rows.indices + slot) : 0;
            entries.weights[i] = slot < end ? matrix.weight(slot) : 0;
        }
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            entries.labels[i] = entries.weights[i] > 0 ? row.label_of(entries.labels[i]) : NO_INDEX;
        }
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            bool is_own = entries.labels[i] == row.own_label;
            entries.own += is_own ? entries.weights[i] : 0;
            entries.weights[i] = is_own || entries.labels[i] == NO_INDEX ? 0 : entries.weights[i];
        }
        return entries;
    }

    template <class Row> __device__ Verdict judge_short_row(const Row &row, Span slots) const {
        Entries entries = collect(row, slots.begin, slots.end, 1);
        Verdict verdict = {row.own_key(entries.own), row.default_key()};
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            uint64_t sum = 0;
#pragma unroll
            for (int j = i; j < TALLY_THREAD_ENTRIES; j++) {
                sum += entries.labels[j] == entries.labels[i] ? entries.weights[j] : 0;
            }
            if (sum > 0) {
                verdict.other = max_u64(verdict.other, row.key(entries.labels[i], sum));
            }
        }
        return verdict;
    }

    template <class Cell>
    __device__ Cell *claim(Cell *cells, uint32_t cell_count, uint32_t label) const {
        uint32_t cell = hash_cell(label, matrix.hash_secret, cell_count);
        for (;;) {
            uint32_t key = atomicCAS(&cells[cell].key, 0U, label + 1);
            if (key == 0 || key == label + 1) {
                return cells + cell;
            }
            cell = cell + 1 == cell_count ? 0 : cell + 1;
        }
    }

    __device__ void fill_table(const Entries &entries, PieceCell *cells, uint32_t count) const {
        __syncwarp();
        for (uint32_t cell = lane_number(); cell < count; cell += WARP_THREADS) {
            cells[cell] = {};
        }
        __syncwarp();
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            if (entries.weights[i] > 0) {
                claim(cells, count, entries.labels[i])->add(entries.weights[i]);
            }
        }
        __syncwarp();
    }

    // By a whole warp.
    template <class Voter>
    __device__ void judge_piece(const Voter &voter, TallyPiece piece, PieceCell *cells) const {
        auto row = voter.row(piece.vertex);
        Span slots = matrix.rows.of(piece.vertex);
        auto length = static_cast<uint32_t>(slots.end - slots.begin);
        uint64_t begin = slots.begin + uint64_t{piece.number} * TALLY_PIECE_ENTRIES;
        uint64_t end = min_u64(begin + TALLY_PIECE_ENTRIES, slots.end);
        uint32_t cell_count = tally_cells_for(static_cast<uint32_t>(end - begin));
        Entries entries = collect(row, begin + lane_number(), end, WARP_THREADS);
        fill_table(entries, cells, cell_count);

        HubCell *hub = length > TALLY_PIECE_ENTRIES ? hub_cells + piece.table : nullptr;
        uint64_t best = 0;
        for (uint32_t cell = lane_number(); cell < cell_count; cell += WARP_THREADS) {
            PieceCell found = cells[cell];
            if (found.key != 0) {
                uint32_t label = found.key - 1;
                uint64_t sum = uint64_t{found.high} << 32 | found.low;
                if (hub) {
                    sum +=
                        Atomics::add(&claim(hub + 1, tally_cells_for(length), label)->weight, sum);
                }
                best = max_u64(best, row.key(label, sum));
            }
        }
        best = warp_reduce(best, Greater{});
        uint64_t own = warp_sum(entries.own);
        if (lane_number() == 0) {
            own += hub ? Atomics::add(&hub->weight, own) : 0;
            Verdict *verdict = voter.verdict(piece.vertex);
            Atomics::fetch_max(&verdict->own, row.own_key(own));
            Atomics::fetch_max(&verdict->other, max_u64(best, row.default_key()));
        }
    }

    // What an item leaves for its warp, whose vertex is NO_INDEX if that is nothing. The hubs'
    // pieces come first, being the longest.
    template <class Voter>
    __device__ TallyPiece start_item(const Voter &voter, uint64_t item, uint64_t positions) const {
        const TallyPiece none = {NO_INDEX, 0, 0};
        if (item < hub_piece_count) {
            TallyPiece piece = hub_pieces[item];
            return voter.takes_part(piece.vertex) ? piece : none;
        }
        uint64_t position = item - hub_piece_count;
        uint32_t vertex = position < positions ? voter.vertex_at(position) : NO_INDEX;
        if (vertex == NO_INDEX) {
            return none;
        }
        Span slots = matrix.rows.of(vertex);
        if (slots.end - slots.begin <= TALLY_THREAD_ENTRIES) {
            *voter.verdict(vertex) = judge_short_row(voter.row(vertex), slots);
            return none;
        }
        return slots.end - slots.begin <= TALLY_PIECE_ENTRIES ? TallyPiece{vertex, 0, 0} : none;
    }
};

// Neighbouring items go to different warps, so that few items, or a hub's, are still spread out.
template <class Voter>
__global__ void tally_kernel(const __grid_constant__ TallyKernel tally,
                             const __grid_constant__ Voter voter, uint64_t positions) {
    __shared__ PieceCell cells[BLOCK_THREADS / WARP_THREADS][tally_cells_for(TALLY_PIECE_ENTRIES)];
    for (uint64_t first = warp_number(); first < tally.hub_piece_count + positions;
         first += thread_count()) {
        TallyPiece piece = tally.start_item(voter, first + lane_number() * warp_count(), positions);
        for (unsigned left = __ballot_sync(ALL_LANES, piece.vertex != NO_INDEX); left != 0;
             left &= left - 1) {
            tally.judge_piece(voter, shuffle(piece, lowest_bit(left)),
                              cells[threadIdx.x / WARP_THREADS]);
        }
    }
}

struct HubTables {
    Array<TallyPiece> pieces;
    Array<HubCell> cells;
};

HubTables plan_hub_tables(Run *run, Adjacency rows, uint32_t row_count);

class Tally {
  public:
    Tally(Run *run, Matrix *sparse)
        : run_(run), matrix_(weighted_rows_of(run, sparse)),
          hubs_(plan_hub_tables(run, matrix_.rows, sparse->rows)) {
    }

    void begin_sweep() {
        fill_bytes(run_, hubs_.cells.data(), 0, hubs_.cells.size() * sizeof(HubCell));
    }

    template <class Voter> bool count(uint64_t positions, uint64_t, Voter voter) {
        TallyKernel tally = {matrix_, hubs_.pieces.data(), hubs_.pieces.size(), hubs_.cells.data()};
        Grid grid = resident_grid(run_, tally_kernel<Voter>);
        grid.blocks = min_u64(grid.blocks, divide_up(tally.hub_piece_count + positions,
                                                     BLOCK_THREADS / WARP_THREADS));
        return launch(run_, grid, tally_kernel<Voter>, tally, voter, positions);
    }

  private:
    Run *run_;
    WeightedRows matrix_;
    HubTables hubs_;
};
