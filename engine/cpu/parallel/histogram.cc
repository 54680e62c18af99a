// Histograms of labels on the CPU: see engine/parallel/README.md.
#include "engine/cpu/parallel/loops.h"
#include "engine/parallel/queue.h"

namespace {

constexpr uint64_t CELLS_PER_VOTE = 2;

struct LabelVotes {
    uint32_t label;
    uint32_t votes; // Zero in an empty cell.
};

uint32_t elect(const View &votes, Span row, const uint32_t *labels, LabelVotes *cells) {
    auto cell_count = static_cast<uint32_t>(CELLS_PER_VOTE * span_length(row));
    memset(cells, 0, cell_count * sizeof *cells);
    uint64_t best = 0;
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        uint32_t label = label_of(labels, votes.indices[slot]);
        uint32_t cell = hash_cell(label, votes.hash_secret, cell_count);
        while (cells[cell].votes > 0 && cells[cell].label != label) {
            cell = cell + 1 == cell_count ? 0 : cell + 1;
        }
        cells[cell].label = label;
        cells[cell].votes += votes_at(&votes, slot);
        best = max_u64(best, ballot_key(label, cells[cell].votes));
    }
    return ballot_label(best);
}

} // namespace

inline namespace openmp {

bool elect_labels(Run *run, Matrix *votes, const uint32_t *labels, uint32_t *elected) {
    View view = view_of(run, votes, READ_ENTRIES);
    Adjacency rows = adjacency_of(run, votes);
    sum_parts(run, split_steps(run, view.rows, view.slots + view.rows), [=](Part part) {
        uint32_t longest = 0;
        for (uint32_t vertex = part.begin; vertex < part.end; vertex++) {
            longest = max_u64(longest, rows.length(vertex));
        }
        Array<LabelVotes> table(run, CELLS_PER_VOTE * longest);
        LabelVotes *cells = table.data();
        Pacer pacer = {run, 0};
        for (uint32_t vertex = part.begin;
             cells && vertex < part.end && pacer_continues(&pacer, rows.length(vertex)); vertex++) {
            Span row = rows.of(vertex);
            elected[vertex] =
                row.begin < row.end ? elect(view, row, labels, cells) : label_of(labels, vertex);
        }
        return 0;
    });
    return ok(run);
}

LabelCounts count_labels(Run *run, const uint32_t *labels, uint32_t vertices,
                         const uint32_t *likely_member) {
    auto others = Array<uint32_t>::zeroed(run, vertices);
    uint32_t *members = others.data();
    uint64_t in_commonest = 0;
    uint64_t most_others = 0;
    // The arrays are captured by value, or each atomic addition would have them read again.
    auto count_part = [=, &in_commonest, &most_others](Part part) {
        uint32_t commonest = labels[*likely_member];
        uint64_t own_labels = 0;
        uint64_t common = 0;
        uint64_t most = 0;
        for (uint64_t vertex = part.begin; vertex < part.end; vertex++) {
            uint32_t label = labels[vertex];
            own_labels += label == vertex;
            if (label == commonest) {
                common++;
            } else if (label != vertex) {
                most = max_u64(most, __atomic_add_fetch(members + label, 1, __ATOMIC_RELAXED));
            }
        }
#pragma omp critical(count_labels)
        {
            in_commonest += common;
            most_others = max_u64(most_others, most);
        }
        return own_labels;
    };
    uint64_t distinct = sum_parts(run, split_items(run, vertices), count_part);
    return {distinct, max_u64(in_commonest, most_others + 1)};
}

} // namespace openmp
