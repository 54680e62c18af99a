// The parallel layer's tally, on OpenMP: see engine/parallel/README.md.
#pragma once

#include "engine/cpu/parallel/loops.h"
#include "engine/parallel/tally.h"

inline namespace openmp {

class Tally {
  public:
    Tally(Run *run, Matrix *sparse) : run_(run), matrix_(weighted_rows_of(run, sparse)) {
    }

    void begin_sweep() {
    }

    template <class Voter> bool count(uint64_t positions, uint64_t steps, Voter voter) {
        Run *run = run_;
        WeightedRows matrix = matrix_;
        sum_parts(run, split_steps(run, positions, steps), [=](Part part) {
            Table table(run);
            Pacer pacer = {run, 0};
            for (uint64_t position = part.begin; position < part.end; position++) {
                uint32_t vertex = voter.vertex_at(position);
                if (vertex == NO_INDEX) {
                    continue;
                }
                Span slots = matrix.rows.of(vertex);
                if (!pacer_continues(&pacer, span_length(slots)) ||
                    !table.reserve(span_length(slots))) {
                    break;
                }
                *voter.verdict(vertex) = table.judge(matrix, slots, voter.row(vertex));
            }
            return 0;
        });
        return ok(run);
    }

  private:
    struct Cell {
        uint64_t weight; // Zero in an empty cell.
        uint32_t label;
        uint32_t filled; // The cells that are in use, listed from the first one on.
    };

    // Empty between rows.
    class Table {
      public:
        explicit Table(Run *run) : run_(run) {
        }

        bool reserve(uint64_t length) {
            if (CELLS_PER_ENTRY * length > capacity_) {
                capacity_ = CELLS_PER_ENTRY * length;
                large_ = {};
                large_ = Array<Cell>::zeroed(run_, capacity_);
                cells_ = large_.data();
            }
            return cells_ != nullptr;
        }

        template <class Row> Verdict judge(const WeightedRows &matrix, Span slots, const Row &row) {
            Cell *cells = cells_;
            uint64_t cell_count = min_u64(capacity_, SPARSE_CELLS_PER_ENTRY * span_length(slots));
            uint64_t own = 0;
            uint32_t filled = 0;
            for (uint64_t slot = slots.begin; slot < slots.end; slot++) {
                uint32_t label = row.label_of(matrix.rows.indices[slot]);
                uint64_t weight = matrix.weight(slot);
                if (label == row.own_label) {
                    own += weight;
                } else if (label != NO_INDEX && weight > 0) {
                    uint32_t cell = hash_cell(label, matrix.hash_secret, cell_count);
                    while (cells[cell].weight > 0 && cells[cell].label != label) {
                        cell = cell + 1 == cell_count ? 0 : cell + 1;
                    }
                    cells[filled].filled = cell;
                    filled += cells[cell].weight == 0;
                    cells[cell].label = label;
                    cells[cell].weight += weight;
                }
            }
            Verdict verdict = {row.own_key(own), row.default_key()};
            for (uint32_t i = 0; i < filled; i++) {
                Cell &cell = cells[cells[i].filled];
                verdict.other = max_u64(verdict.other, row.key(cell.label, cell.weight));
                cell.weight = 0;
            }
            return verdict;
        }

      private:
        static constexpr uint64_t CELLS_PER_ENTRY = 2;
        static constexpr uint64_t SPARSE_CELLS_PER_ENTRY = 8; // Where there is room: fewer probes.
        static constexpr uint64_t SMALL_CELLS = 512;

        Run *run_;
        Cell small_[SMALL_CELLS] = {};
        Array<Cell> large_;
        Cell *cells_ = small_;
        uint64_t capacity_ = SMALL_CELLS;
    };

    Run *run_;
    WeightedRows matrix_;
};

} // namespace openmp
