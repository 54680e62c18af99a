// Histograms of labels on the GPU: see engine/parallel/README.md.
//
// In an election, a thread compares a short row's labels in registers. Longer rows are cut into
// pieces, each of which a warp tallies in a hash table in shared memory. A hub, with several
// pieces, then merges its pieces' distinct labels in a table of its own in device memory.
#include "cuda/parallel/loops.h"
#include "cuda/parallel/short_rows.cuh"
#include "engine/parallel/walk.h"

namespace {

constexpr int THREAD_VOTES = 8;
constexpr int PIECE_VOTES = THREAD_VOTES * WARP_THREADS;
constexpr int CELLS_PER_VOTE = 2;

struct VoteCell {
    uint32_t key; // The label plus one, or zero if empty.
    uint32_t votes;
};

struct VotePiece {
    uint32_t vertex;
    uint32_t number; // Within the row.
    uint64_t table;  // A hub's first cell, which holds its best ballot_key; the table follows.
};

enum { PLAN_PIECES, PLAN_CELLS, PLAN_COUNTS };

__device__ uint32_t pieces_for(uint32_t length) {
    return length > THREAD_VOTES ? (length + PIECE_VOTES - 1) / PIECE_VOTES : 0;
}

bool list_pieces(Run *run, Matrix *votes, const void *, Derived *plan) {
    Adjacency rows = adjacency_of(run, votes);
    uint64_t count = sum_each(run, votes->rows, [=] __device__(uint64_t vertex) {
        return pieces_for(rows.length(static_cast<uint32_t>(vertex)));
    });
    Array<VotePiece> list(run, count);
    auto totals = Array<Counter>::zeroed(run, PLAN_COUNTS);
    VotePiece *pieces = list.data();
    Counter *taken = totals.data();
    for_each(run, votes->rows, [=] __device__(uint64_t row) {
        auto vertex = static_cast<uint32_t>(row);
        uint32_t length = rows.length(vertex);
        Counter own = pieces_for(length);
        Counter first = own > 0 ? atomicAdd(taken + PLAN_PIECES, own) : 0;
        Counter cells = Counter{length} * CELLS_PER_VOTE + 1;
        Counter table = own > 1 ? atomicAdd(taken + PLAN_CELLS, cells) : 0;
        for (uint32_t number = 0; number < own; number++) {
            pieces[first + number] = {vertex, number, table};
        }
    });
    plan->parts[0] = list.release();
    plan->numbers[PLAN_PIECES] = count;
    plan->numbers[PLAN_CELLS] = ok(run) ? read_back(run, taken + PLAN_CELLS) : 0;
    return ok(run);
}

struct Ballots {
    uint32_t labels[THREAD_VOTES];
    uint32_t votes[THREAD_VOTES]; // Zero past the end.
};

struct Election {
    View votes;
    Adjacency rows;
    const uint32_t *labels;
    uint32_t *next;
    VoteCell *hub_cells;

    // Returns the label's ballot_key so far. The greatest one returned is therefore the winner's.
    __device__ uint64_t add_votes(VoteCell *cells, uint32_t cell_count, uint32_t label,
                                  uint32_t more) const {
        uint32_t cell = hash_cell(label, votes.hash_secret, cell_count);
        for (;;) {
            uint32_t key = atomicCAS(&cells[cell].key, 0U, label + 1);
            if (key == 0 || key == label + 1) {
                return ballot_key(label, atomicAdd(&cells[cell].votes, more) + more);
            }
            cell = cell + 1 == cell_count ? 0 : cell + 1;
        }
    }

    __device__ Ballots collect(Span slots, int stride) const {
        Ballots ballots;
#pragma unroll
        for (int i = 0; i < THREAD_VOTES; i++) {
            uint64_t slot = slots.begin + i * stride;
            ballots.labels[i] = slot < slots.end ? rows.indices[slot] : 0;
            ballots.votes[i] = slot < slots.end ? votes_at(&votes, slot) : 0;
        }
#pragma unroll
        for (int i = 0; i < THREAD_VOTES; i++) {
            ballots.labels[i] = ballots.votes[i] > 0 ? label_of(labels, ballots.labels[i]) : 0;
        }
        return ballots;
    }

    __device__ void elect_short_row(uint32_t vertex) const {
        Span row = rows.of(vertex);
        if (row.end - row.begin > THREAD_VOTES) {
            return;
        }
        Ballots ballots = collect(row, 1);
        uint64_t best = 0;
#pragma unroll
        for (int i = 0; i < THREAD_VOTES; i++) {
            uint32_t total = weight_from(i, ballots.labels, ballots.votes);
            best = max_u64(best, ballot_key(ballots.labels[i], total));
        }
        next[vertex] = row.begin < row.end ? ballot_label(best) : label_of(labels, vertex);
    }

    // Once labels have spread, most lanes hold the same one. Those that agree with the first lane
    // hand it their votes, so that they do not queue for one cell.
    __device__ uint64_t tally_piece(Span slots, VoteCell *cells, uint32_t cell_count) const {
        Ballots ballots = collect({slots.begin + lane_number(), slots.end}, WARP_THREADS);
        for (uint32_t cell = lane_number(); cell < cell_count; cell += WARP_THREADS) {
            cells[cell] = {};
        }
        __syncwarp();
        uint64_t best = 0;
#pragma unroll
        for (int i = 0; i < THREAD_VOTES; i++) {
            if (slots.begin + i * WARP_THREADS < slots.end) {
                bool agrees = ballots.labels[i] == __shfl_sync(ALL_LANES, ballots.labels[i], 0);
                uint32_t pooled = warp_sum(agrees ? ballots.votes[i] : 0);
                uint32_t own = lane_number() == 0 ? pooled : agrees ? 0 : ballots.votes[i];
                if (own > 0) {
                    best = max_u64(best, add_votes(cells, cell_count, ballots.labels[i], own));
                }
            }
        }
        __syncwarp();
        return best;
    }

    __device__ Counter *hub_best(const VotePiece &piece) const {
        return reinterpret_cast<Counter *>(hub_cells + piece.table);
    }

    __device__ void elect_piece(const VotePiece &piece, VoteCell *cells) const {
        Span row = rows.of(piece.vertex);
        auto length = static_cast<uint32_t>(row.end - row.begin);
        uint64_t begin = row.begin + static_cast<uint64_t>(piece.number) * PIECE_VOTES;
        Span slots = {begin, min_u64(begin + PIECE_VOTES, row.end)};
        auto cell_count = static_cast<uint32_t>(slots.end - slots.begin) * CELLS_PER_VOTE;
        uint64_t best = tally_piece(slots, cells, cell_count);

        bool is_hub = length > PIECE_VOTES;
        for (uint32_t cell = lane_number(); is_hub && cell < cell_count; cell += WARP_THREADS) {
            if (cells[cell].key != 0) {
                best = max_u64(best, add_votes(hub_cells + piece.table + 1, length * CELLS_PER_VOTE,
                                               cells[cell].key - 1, cells[cell].votes));
            }
        }
        best = warp_reduce(best, Greater{});
        if (lane_number() == 0 && is_hub) {
            atomicMax(hub_best(piece), Counter{best});
        } else if (lane_number() == 0) {
            next[piece.vertex] = ballot_label(best);
        }
    }

    __device__ void announce_hub(const VotePiece &piece) const {
        if (piece.number == 1) { // Only a hub has a second piece.
            next[piece.vertex] = ballot_label(*hub_best(piece));
        }
    }
};

__global__ void pieces_kernel(const __grid_constant__ Election election, const VotePiece *pieces,
                              uint64_t count) {
    __shared__ VoteCell cells[BLOCK_THREADS / WARP_THREADS][PIECE_VOTES * CELLS_PER_VOTE];
    for (uint64_t i = warp_number(); i < count; i += warp_count()) {
        VotePiece piece = pieces[i];
        election.elect_piece(piece, cells[threadIdx.x / WARP_THREADS]);
    }
}

struct Census {
    Counter distinct;
    Counter outside_commonest;
    uint32_t most_others;
};

// `members` leaves out the vertices that are labels and the commonest label's, which spares most
// atomics.
__global__ void census_kernel(const uint32_t *labels, uint32_t vertices,
                              const uint32_t *likely_member, uint32_t *members, Census *census) {
    uint32_t commonest = labels[*likely_member];
    Counter distinct = 0;
    Counter outside = 0;
    uint32_t most = 0;
    for (uint64_t first = warp_number() * WARP_THREADS; first < vertices; first += thread_count()) {
        uint64_t vertex = first + lane_number();
        uint32_t label = vertex < vertices ? labels[vertex] : commonest;
        distinct += label == vertex;
        outside += label != commonest;
        bool counts = label != commonest && label != vertex;
        if (__any_sync(ALL_LANES, counts)) {
            unsigned alike = __match_any_sync(ALL_LANES, counts ? label : NO_INDEX);
            if (counts && (alike & lanes_before(lane_number())) == 0) {
                uint32_t added = __popc(alike);
                most = max(most, atomicAdd(members + label, added) + added);
            }
        }
    }
    block_add_to(&census->distinct, distinct);
    block_add_to(&census->outside_commonest, outside);
    most = block_reduce(most, Greater{});
    if (threadIdx.x == 0 && most > 0) {
        atomicMax(&census->most_others, most);
    }
}

} // namespace

bool elect_labels(Run *run, Matrix *votes, const uint32_t *labels, uint32_t *elected) {
    const Derived *plan =
        ok(run) ? derive(run, votes, {"vote_pieces", {}}, list_pieces, nullptr) : nullptr;
    if (!plan) {
        return false;
    }
    uint64_t count = plan->numbers[PLAN_PIECES];
    const VotePiece *pieces = read_as<VotePiece>(run, plan->parts[0]);
    auto hub_cells = Array<VoteCell>::zeroed(run, plan->numbers[PLAN_CELLS]);
    Election election = {view_of(run, votes, READ_ENTRIES), adjacency_of(run, votes), labels,
                         elected, hub_cells.data()};
    for_each(run, votes->rows, [=] __device__(uint64_t vertex) {
        election.elect_short_row(static_cast<uint32_t>(vertex));
    });
    launch(run, grid_for(run, count * WARP_THREADS), pieces_kernel, election, pieces, count);
    return for_each(run, count, [=] __device__(uint64_t i) { election.announce_hub(pieces[i]); });
}

LabelCounts count_labels(Run *run, const uint32_t *labels, uint32_t vertices,
                         const uint32_t *likely_member) {
    auto members = Array<uint32_t>::zeroed(run, vertices);
    auto census = Array<Census>::zeroed(run, 1);
    launch(run, resident_grid(run, census_kernel), census_kernel, labels, vertices, likely_member,
           members.data(), census.data());
    Census totals = read_back(run, census.data());
    return {totals.distinct,
            max_u64(totals.most_others + uint64_t{1}, vertices - totals.outside_commonest)};
}
