// The parallel layer's tally, on CUDA: see engine/parallel/README.md.
//
// A thread compares a short row's labels in registers. A team of eight lanes adds up a middling row
// in a hash table in shared memory, and a warp does so for a long row or one piece of a hub. A
// hub's pieces then merge their labels in a table of its own in device memory. A key never falls as
// its weight grows, so the greatest key of any partial sum is that of a whole one, and nothing has
// to read the hub's table afterwards.
//
// The time goes in waiting for scattered loads and atomics, so a thread issues those of all its
// entries before it looks at any.
#pragma once

#include "cuda/parallel/loops.h"
#include "cuda/parallel/short_rows.cuh"
#include "engine/parallel/tally.h"
#include "engine/parallel/walk.h"

constexpr int TALLY_THREAD_ENTRIES = 8;
constexpr int TALLY_TEAM_THREADS = 8;
constexpr int TALLY_TEAM_ENTRIES = TALLY_THREAD_ENTRIES * TALLY_TEAM_THREADS;
constexpr int TALLY_PIECE_ENTRIES = TALLY_THREAD_ENTRIES * WARP_THREADS;

__host__ __device__ constexpr uint32_t tally_cells_for(uint32_t entries) {
    return entries + entries / 2;
}

constexpr uint32_t TALLY_THREAD_CELLS = tally_cells_for(TALLY_THREAD_ENTRIES);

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
    const TallyPiece *hub_pieces; // Of the hubs that take part.
    const uint64_t *hub_piece_count;
    HubCell *hub_cells;

    // One that does not count, or whose weight is in `own` or in another entry, has no weight and
    // the row's own label.
    struct Entries {
        uint32_t labels[TALLY_THREAD_ENTRIES];
        uint64_t weights[TALLY_THREAD_ENTRIES];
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
            entries.own += entries.labels[i] == row.own_label ? entries.weights[i] : 0;
            entries.labels[i] = entries.labels[i] == NO_INDEX ? row.own_label : entries.labels[i];
            entries.weights[i] = entries.labels[i] == row.own_label ? 0 : entries.weights[i];
        }
        return entries;
    }

    // It takes every entry's key, since a branch around each would put their loads in series.
    template <class Row> __device__ Verdict judge(const Row &row, const Entries &entries) const {
        Verdict verdict = {row.own_key(entries.own), row.default_key()};
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            uint64_t key = row.key(entries.labels[i], entries.weights[i]);
            verdict.other = max_u64(verdict.other, entries.weights[i] > 0 ? key : 0);
        }
        return verdict;
    }

    template <class Row> __device__ Verdict judge_short_row(const Row &row, Span slots) const {
        Entries entries = collect(row, slots.begin, slots.end, 1);
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            entries.weights[i] = weight_from(i, entries.labels, entries.weights);
        }
        return judge(row, entries);
    }

    // Returns the label's cell if this call was the first to take it, and otherwise NO_INDEX.
    __device__ uint32_t add_to_table(PieceCell *cells, uint32_t cell_count, uint32_t label,
                                     uint64_t weight) const {
        uint32_t cell = hash_cell(label, matrix.hash_secret, cell_count);
        uint32_t key = atomicCAS(&cells[cell].key, 0U, label + 1);
        while (key != 0 && key != label + 1) {
            cell = cell + 1 == cell_count ? 0 : cell + 1;
            key = atomicCAS(&cells[cell].key, 0U, label + 1);
        }
        cells[cell].add(weight);
        return key == 0 ? cell : NO_INDEX;
    }

    // Among the lanes that share a table, one entry of each label gets all of its weight. The table
    // is empty before and after. Every lane of the warp takes part.
    __device__ void merge_in_table(Entries &entries, uint32_t own_label, PieceCell *cells,
                                   uint32_t cell_count) const {
        uint32_t taken[TALLY_THREAD_ENTRIES];
        __syncwarp();
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            taken[i] = entries.weights[i] > 0
                           ? add_to_table(cells, cell_count, entries.labels[i], entries.weights[i])
                           : NO_INDEX;
        }
        __syncwarp();
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            if (taken[i] == NO_INDEX) {
                entries.labels[i] = own_label;
                entries.weights[i] = 0;
            } else {
                entries.weights[i] = uint64_t{cells[taken[i]].high} << 32 | cells[taken[i]].low;
                cells[taken[i]] = {};
            }
        }
    }

    // Adds the entries to a hub's table, and to each entry what its label had there before.
    __device__ void merge_in_hub(Entries &entries, HubCell *cells, uint32_t cell_count) const {
        uint32_t places[TALLY_THREAD_ENTRIES];
        unsigned unplaced = 0;
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            places[i] = hash_cell(entries.labels[i], matrix.hash_secret, cell_count);
            unplaced |= entries.weights[i] > 0 ? 1U << i : 0;
        }
        while (unplaced != 0) {
            uint32_t keys[TALLY_THREAD_ENTRIES];
#pragma unroll
            for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
                keys[i] = unplaced >> i & 1
                              ? atomicCAS(&cells[places[i]].key, 0U, entries.labels[i] + 1)
                              : 0;
            }
#pragma unroll
            for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
                bool is_placed = keys[i] == 0 || keys[i] == entries.labels[i] + 1;
                uint32_t next = places[i] + 1 == cell_count ? 0 : places[i] + 1;
                places[i] = is_placed ? places[i] : next;
                unplaced &= is_placed ? ~(1U << i) : ~0U;
            }
        }
        uint64_t before[TALLY_THREAD_ENTRIES];
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            uint64_t weight = entries.weights[i];
            before[i] = weight > 0 ? Atomics::add(&cells[places[i]].weight, weight) : 0;
        }
#pragma unroll
        for (int i = 0; i < TALLY_THREAD_ENTRIES; i++) {
            entries.weights[i] += before[i];
        }
    }

    // Each group of WIDTH lanes has a piece, and its own part of the warp's cells.
    template <int WIDTH, class Voter>
    __device__ void judge_piece(const Voter &voter, TallyPiece piece, PieceCell *warp_cells) const {
        int member = lane_number() % WIDTH;
        auto row = voter.row(piece.vertex);
        Span slots = matrix.rows.of(piece.vertex);
        auto length = static_cast<uint32_t>(slots.end - slots.begin);
        uint64_t begin = slots.begin + uint64_t{piece.number} * TALLY_PIECE_ENTRIES;
        Entries entries = collect(row, begin + member, slots.end, WIDTH);
        entries.own = warp_sum<WIDTH>(entries.own);
        merge_in_table(entries, row.own_label,
                       warp_cells + (lane_number() - member) * TALLY_THREAD_CELLS,
                       WIDTH * TALLY_THREAD_CELLS);
        if (WIDTH == WARP_THREADS && length > TALLY_PIECE_ENTRIES) {
            HubCell *hub = hub_cells + piece.table;
            uint64_t own_before = member == 0 ? Atomics::add(&hub->weight, entries.own) : 0;
            merge_in_hub(entries, hub + 1, tally_cells_for(length));
            entries.own += own_before;
        }
        Verdict found = judge(row, entries);
        found.other = warp_reduce<WIDTH>(found.other, Greater{});
        if (member == 0) {
            Verdict *verdict = voter.verdict(piece.vertex);
            Atomics::fetch_max(&verdict->own, found.own);
            Atomics::fetch_max(&verdict->other, found.other);
        }
    }

    // Judges the rows that some `lanes` hold, one for each team at a time. A team that is left
    // without a row repeats the one before, which changes no verdict.
    template <class Voter>
    __device__ void judge_in_teams(const Voter &voter, unsigned lanes, uint32_t vertex,
                                   PieceCell *warp_cells) const {
        while (lanes != 0) {
            int holder = 0;
#pragma unroll
            for (int first = 0; first < WARP_THREADS; first += TALLY_TEAM_THREADS) {
                holder = lanes != 0 && first <= lane_number() ? lowest_bit(lanes) : holder;
                lanes &= lanes - 1;
            }
            judge_piece<TALLY_TEAM_THREADS>(voter, {shuffle(vertex, holder), 0, 0}, warp_cells);
        }
    }

    enum class Judge { NOBODY, TEAM, WARP };

    struct Leftover {
        Judge judge;
        TallyPiece piece;
    };

    // Returns what one thread cannot do of an item. The hubs' pieces come first, being the longest.
    template <class Voter>
    __device__ Leftover start_item(const Voter &voter, uint64_t item, uint64_t pieces,
                                   uint64_t positions) const {
        if (item < pieces) {
            return {Judge::WARP, hub_pieces[item]};
        }
        uint64_t position = item - pieces;
        uint32_t vertex = position < positions ? voter.vertex_at(position) : NO_INDEX;
        if (vertex == NO_INDEX) {
            return {};
        }
        Span slots = matrix.rows.of(vertex);
        uint64_t length = slots.end - slots.begin;
        if (length <= TALLY_THREAD_ENTRIES) {
            *voter.verdict(vertex) = judge_short_row(voter.row(vertex), slots);
            return {};
        }
        if (length > TALLY_PIECE_ENTRIES) {
            return {};
        }
        return {length <= TALLY_TEAM_ENTRIES ? Judge::TEAM : Judge::WARP, {vertex, 0, 0}};
    }
};

// Neighbouring items go to different warps, so that few items, or a hub's, are still spread out.
template <class Voter>
__global__ void __launch_bounds__(BLOCK_THREADS, 3)
    tally_kernel(const __grid_constant__ TallyKernel tally, const __grid_constant__ Voter voter,
                 uint64_t positions) {
    using Judge = TallyKernel::Judge;
    __shared__ PieceCell block_cells[BLOCK_THREADS * TALLY_THREAD_CELLS];
    PieceCell *cells = block_cells + (threadIdx.x - lane_number()) * TALLY_THREAD_CELLS;
    for (uint32_t i = 0; i < TALLY_THREAD_CELLS; i++) {
        cells[i * WARP_THREADS + lane_number()] = {};
    }
    uint64_t pieces = *tally.hub_piece_count;
    for (uint64_t first = warp_number(); first < pieces + positions; first += thread_count()) {
        TallyKernel::Leftover left =
            tally.start_item(voter, first + lane_number() * warp_count(), pieces, positions);
        unsigned for_teams = __ballot_sync(ALL_LANES, left.judge == Judge::TEAM);
        for (unsigned lanes = __ballot_sync(ALL_LANES, left.judge == Judge::WARP); lanes != 0;
             lanes &= lanes - 1) {
            tally.judge_piece<WARP_THREADS>(voter, shuffle(left.piece, lowest_bit(lanes)), cells);
        }
        tally.judge_in_teams(voter, for_teams, left.piece.vertex, cells);
    }
}

struct HubTables {
    Array<TallyPiece> pieces;
    Array<HubCell> cells;
};

HubTables plan_hub_tables(Run *run, Adjacency rows, uint32_t row_count);

// Lists the pieces whose hubs take part, so that each warp gets as many as any other.
template <class Voter> struct PieceListing {
    Voter voter;
    const TallyPiece *pieces;
    TallyPiece *listed;
    uint64_t *count;
    uint64_t *next_count; // The next listing's, which this one clears.

    __device__ void operator()(uint64_t i) const {
        if (i == 0) {
            *next_count = 0;
        }
        if (voter.takes_part(pieces[i].vertex)) {
            listed[Atomics::add(count, uint64_t{1})] = pieces[i];
        }
    }
};

class Tally {
  public:
    Tally(Run *run, Matrix *sparse)
        : run_(run), matrix_(weighted_rows_of(run, sparse)),
          hubs_(plan_hub_tables(run, matrix_.rows, sparse->rows)),
          listed_(run, hubs_.pieces.size()), counts_(Array<uint64_t>::zeroed(run, 2)) {
    }

    void begin_sweep() {
        fill_bytes(run_, hubs_.cells.data(), 0, hubs_.cells.size() * sizeof(HubCell));
    }

    template <class Voter> bool count(uint64_t positions, uint64_t, Voter voter) {
        if (!ok(run_)) {
            return false;
        }
        uint64_t *listed_count = counts_.data() + turn_;
        turn_ ^= 1;
        for_each(run_, hubs_.pieces.size(),
                 PieceListing<Voter>{voter, hubs_.pieces.data(), listed_.data(), listed_count,
                                     counts_.data() + turn_});
        TallyKernel tally = {matrix_, listed_.data(), listed_count, hubs_.cells.data()};
        Grid grid = resident_grid(run_, tally_kernel<Voter>);
        grid.blocks = min_u64(
            grid.blocks, divide_up(hubs_.pieces.size() + positions, BLOCK_THREADS / WARP_THREADS));
        return launch(run_, grid, tally_kernel<Voter>, tally, voter, positions);
    }

  private:
    Run *run_;
    WeightedRows matrix_;
    HubTables hubs_;
    Array<TallyPiece> listed_;
    Array<uint64_t> counts_; // Listings use them by turns.
    int turn_ = 0;
};
