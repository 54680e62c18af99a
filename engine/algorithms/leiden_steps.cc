#include <parallel/sorting.h>
#include <parallel/tally.h>

#include "engine/algorithms/leiden_links.h"
#include "engine/algorithms/shared/lowering.h"
#include "engine/algorithms/shared/stretches.h"

extern "C" {
#include "engine/algorithms/leiden_steps.h"
}

namespace {

constexpr uint32_t BATCHES = 16;
constexpr double LEAST_GAIN = 1e-3; // Of modularity, for another sweep.
constexpr int MOST_SWEEPS = 20;     // Vertices of one batch could swap places for ever.

// One of the turns in which a sweep visits the vertices. Of each BATCHES consecutive vertices it
// has one, so no list of them is needed.
struct VertexBatch {
    uint64_t seed;
    uint32_t number;
    uint32_t vertices;

    DEVICE uint64_t vertex_at(uint64_t position) const {
        return position * BATCHES + ((number + scramble(seed + position)) % BATCHES);
    }

    DEVICE bool has(uint32_t vertex) const {
        return vertex_at(vertex / BATCHES) == vertex;
    }
};

// A key orders choices by their scores, and equal ones by their labels.
PORTABLE uint64_t key_of_choice(float score, uint32_t label) {
    uint32_t bits = 0;
    memcpy(&bits, &score, sizeof bits);
    return ballot_key(label, bits >> 31 ? ~bits : bits | 1U << 31);
}

PORTABLE float score_of_key(uint64_t key) {
    auto bits = static_cast<uint32_t>(key >> 32);
    bits = bits >> 31 ? bits ^ 1U << 31 : ~bits;
    float score = 0;
    memcpy(&score, &bits, sizeof score);
    return score;
}

// What a sweep reads and writes: the communities, or the groups within them.
struct Partition {
    uint32_t *labels;
    uint64_t *totals; // Of the strengths, by label.
    uint8_t *active;  // The vertex is yet to be looked at. In refining, it is still alone.
    const uint64_t *strengths;
    const uint32_t *bounds; // The communities that groups stay within, or null.
    double penalty;         // The resolution over the total strength.
    Verdict *verdicts;      // By position in the batch, and zero between batches.
    VertexBatch batch;

    // One vertex's choices.
    struct Row {
        const Partition &partition;
        uint32_t vertex;
        uint32_t own_label;
        uint32_t bound;
        uint64_t strength;

        DEVICE uint32_t label_of(uint32_t neighbour) const {
            if (!partition.bounds) {
                return neighbour == vertex ? NO_INDEX : partition.labels[neighbour];
            }
            // One that is choosing too might leave the group that this vertex joins it in.
            bool is_open = partition.bounds[neighbour] == bound && !partition.takes_part(neighbour);
            return is_open ? partition.labels[neighbour] : NO_INDEX;
        }

        // The weight to some others, less what chance would give. The product is rounded before it
        // is subtracted, so no compiler fuses the two and every back end gets the same bits.
        DEVICE float score(uint64_t weight, uint64_t others) const {
            double pull = partition.penalty * static_cast<double>(strength);
            return static_cast<float>(weight) -
                   static_cast<float>(pull * static_cast<double>(others));
        }

        DEVICE uint64_t key(uint32_t label, uint64_t weight) const {
            return key_of_choice(score(weight, partition.totals[label]), label);
        }

        DEVICE uint64_t own_key(uint64_t weight) const {
            return key_of_choice(score(weight, partition.totals[own_label] - strength), own_label);
        }

        // It may go alone, if no community has its number.
        DEVICE uint64_t default_key() const {
            return partition.totals[vertex] == 0 ? key_of_choice(0, vertex) : 0;
        }
    };

    DEVICE Row row(uint32_t vertex) const {
        return {*this, vertex, labels[vertex], bounds ? bounds[vertex] : 0, strengths[vertex]};
    }

    DEVICE uint32_t vertex_at(uint64_t position) const {
        uint64_t vertex = batch.vertex_at(position);
        return vertex < batch.vertices && active[vertex] ? static_cast<uint32_t>(vertex) : NO_INDEX;
    }

    DEVICE bool takes_part(uint32_t vertex) const {
        return batch.has(vertex) && active[vertex];
    }

    DEVICE Verdict *verdict(uint32_t vertex) const {
        return verdicts + vertex / BATCHES;
    }

    // Carries out a verdict, and returns the gain in weight.
    DEVICE float settle(uint64_t position, uint32_t vertex) const {
        Verdict found = verdicts[position];
        verdicts[position] = {};
        if (found.other >> 32 <= found.own >> 32) {
            return 0;
        }
        uint32_t label = ballot_label(found.other);
        Atomics::add(totals + labels[vertex], 0 - strengths[vertex]);
        Atomics::add(totals + label, strengths[vertex]);
        labels[vertex] = label;
        return score_of_key(found.other) - score_of_key(found.own);
    }
};

// Once a batch has chosen.
struct Settling {
    Partition partition;
    float *gains; // By vertex, or null in refining.

    DEVICE void operator()(uint64_t position) const {
        uint64_t vertex = partition.batch.vertex_at(position);
        if (vertex >= partition.batch.vertices) {
            return;
        }
        float gain = partition.settle(position, static_cast<uint32_t>(vertex));
        Atomics::store(partition.active + vertex, uint8_t{0});
        if (gains) {
            gains[vertex] = gain;
        } else if (gain > 0) {
            Atomics::store(partition.active + partition.labels[vertex], uint8_t{0});
        }
    }
};

// The vertices of a batch choose at once, from what the batches before have done.
bool sweep(Run *run, const Matrix *links, Tally &tally, Partition partition, uint64_t seed,
           float *gains) {
    constexpr uint64_t STEPS_PER_ENTRY = 4;
    uint64_t positions = divide_up(links->rows, BATCHES);
    uint64_t steps = STEPS_PER_ENTRY * (links->entries + links->rows) / BATCHES;
    tally.begin_sweep();
    for (uint32_t number = 0; number < BATCHES && run_continues(run); number++) {
        partition.batch = {seed, number, links->rows};
        tally.count(positions, steps, partition);
        for_each(run, positions, Settling{partition, gains});
    }
    return ok(run);
}

// A vertex that has moved is looked at again, and so are the neighbours that it did not join.
bool wake_neighbours(Run *run, Matrix *links, Partition partition, const float *gains) {
    View view = view_of(run, links, READ_PATTERN);
    return for_each_stretch(run, view, [=] DEVICE(uint32_t row, Span slots) {
        if (gains[row] == 0) {
            return;
        }
        Atomics::store(partition.active + row, uint8_t{1});
        for (uint64_t slot = slots.begin; slot < slots.end; slot++) {
            uint32_t neighbour = view.indices[slot];
            if (partition.labels[neighbour] != partition.labels[row]) {
                Atomics::store(partition.active + neighbour, uint8_t{1});
            }
        }
    });
}

bool move_vertices(Run *run, const Level &level, Tally &tally, Partition partition) {
    constexpr double ONE = 0x1p30;
    uint32_t vertices = level.links->rows;
    Array<float> vertex_gains(run, vertices);
    float *gains = vertex_gains.data();
    double scale = 2 * ONE / static_cast<double>(level.total);
    fill_bytes(run, partition.totals, 0, vertices * sizeof *partition.totals);
    for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        Atomics::add(partition.totals + partition.labels[vertex], partition.strengths[vertex]);
        partition.active[vertex] = 1;
    });
    for (int done = 1;
         sweep(run, level.links, tally, partition, scramble(level.seed + done), gains); done++) {
        uint64_t gain = sum_each(run, vertices, [=] DEVICE(uint64_t vertex) {
            return static_cast<uint64_t>(ceil(fmin(gains[vertex] * scale, ONE)));
        });
        if (done == MOST_SWEEPS || static_cast<double>(gain) < LEAST_GAIN * ONE) {
            break;
        }
        run_progress_outer(run, level.progress + level.share * done / (done + 4));
        wake_neighbours(run, level.links, partition, gains);
    }
    return ok(run);
}

// Each vertex that is still alone when its turn comes may join a group in its own community.
bool refine(Run *run, const Level &level, Tally &tally, Partition partition) {
    for_each(run, level.links->rows, [=] DEVICE(uint64_t vertex) {
        partition.labels[vertex] = static_cast<uint32_t>(vertex);
        partition.totals[vertex] = partition.strengths[vertex];
        partition.active[vertex] = 1;
    });
    return sweep(run, level.links, tally, partition, scramble(level.seed), nullptr);
}

} // namespace

bool STEP(number_vertices)(Run *run, uint64_t count, uint32_t *numbers) {
    return for_each(run, count, [=] DEVICE(uint64_t i) { numbers[i] = static_cast<uint32_t>(i); });
}

bool STEP(move_and_refine)(Run *run, const Level *level, uint32_t *communities, uint32_t *groups) {
    uint32_t vertices = level->links->rows;
    Array<uint64_t> totals(run, vertices);
    Array<uint8_t> active(run, vertices);
    auto verdicts = Array<Verdict>::zeroed(run, divide_up(vertices, BATCHES));
    Tally tally(run, level->links);
    Partition partition = {};
    partition.labels = communities;
    partition.totals = totals.data();
    partition.active = active.data();
    partition.strengths = level->strengths;
    partition.penalty = level->resolution / static_cast<double>(level->total);
    partition.verdicts = verdicts.data();

    run_note_kernel(run, "tally");
    move_vertices(run, *level, tally, partition);
    partition.labels = groups;
    partition.bounds = communities;
    return groups ? refine(run, *level, tally, partition) : ok(run);
}

bool STEP(number_groups)(Run *run, uint32_t vertices, const uint32_t *groups, uint32_t *numbers,
                         uint32_t *count) {
    auto flags = Array<uint8_t>::zeroed(run, vertices);
    uint8_t *is_used = flags.data();
    for_each(run, vertices,
             [=] DEVICE(uint64_t vertex) { Atomics::store(is_used + groups[vertex], uint8_t{1}); });
    Marks used = mark(run, vertices, [=] DEVICE(uint64_t group) { return is_used[group] != 0; });
    MarkView view = used.view();
    *count = static_cast<uint32_t>(used.total);
    return for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        numbers[vertex] = static_cast<uint32_t>(view.before(groups[vertex]));
    });
}

bool STEP(describe_groups)(Run *run, const Level *level, const uint32_t *communities,
                           const uint32_t *numbers, uint32_t count, uint64_t *group_strengths,
                           uint32_t *group_communities) {
    uint32_t vertices = level->links->rows;
    const uint64_t *strengths = level->strengths;
    auto first_groups = Array<uint32_t>::filled_with_byte(run, vertices, 0xff);
    uint32_t *firsts = first_groups.data();
    fill_bytes(run, group_strengths, 0, count * sizeof *group_strengths);
    for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        Atomics::add(group_strengths + numbers[vertex], strengths[vertex]);
        lower_to(firsts + communities[vertex], numbers[vertex]);
    });
    return for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        Atomics::store(group_communities + numbers[vertex], firsts[communities[vertex]]);
    });
}

bool STEP(sum_links)(Run *run, Matrix *links, const uint32_t *numbers, Matrix *between) {
    GroupPairs pairs = {bits_for(between->rows)};
    GroupLinks upper = merge_equal_links(run, list_upper_links(run, links, numbers, pairs));
    return mirror_links(run, upper, pairs, between);
}

bool STEP(follow_groups)(Run *run, uint32_t vertices, const uint32_t *numbers,
                         const uint32_t *group_labels, uint32_t *labels) {
    return for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        labels[vertex] = group_labels[numbers[vertex]];
    });
}

bool STEP(split_communities)(Run *run, Matrix *links, uint32_t *communities,
                             CommunitySizes *sizes) {
    uint32_t vertices = links->rows;
    WeightedRows matrix = weighted_rows_of(run, links);
    Array<uint32_t> parents(run, vertices);
    Forest forest = {parents.data()};
    STEP(number_vertices)(run, vertices, forest.parents);
    for_each_stretch(run, view_of(run, links, READ_PATTERN), [=] DEVICE(uint32_t row, Span slots) {
        for (uint64_t slot = slots.begin; slot < slots.end && matrix.rows.indices[slot] < row;
             slot++) {
            uint32_t neighbour = matrix.rows.indices[slot];
            if (communities[neighbour] == communities[row] && matrix.weight(slot) > 0) {
                forest.join(row, neighbour);
            }
        }
    });
    for_each_in_order(run, vertices, [=] DEVICE(uint64_t vertex) {
        forest.flatten(static_cast<uint32_t>(vertex));
    });
    for_each(run, vertices,
             [=] DEVICE(uint64_t vertex) { communities[vertex] = forest.parents[vertex]; });
    LabelCounts counts = count_labels(run, communities, vertices, communities);
    *sizes = {counts.distinct, counts.largest};
    return ok(run);
}
