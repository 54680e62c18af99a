// Every sum of products here is an explicit fma, so that each compiler rounds it alike.
#include <parallel/sorting.h>

#include "engine/algorithms/shared/draws.h"
#include "engine/algorithms/shared/lowering.h"
#include "engine/parallel/queue.h"

extern "C" {
#include "engine/algorithms/random_walks_steps.h"
}

namespace {

// Chooses among a row's edges by their shares.
struct EdgeChooser {
    Adjacency rows;
    const uint64_t *shares;

    DEVICE uint64_t share_of(Span slots) const {
        return shares ? shares[slots.end] - shares[slots.begin] : slots.end - slots.begin;
    }

    DEVICE uint32_t draw(Span row, Draws &draws) const {
        uint64_t point = draws.below(share_of(row));
        if (!shares) {
            return read_only(rows.indices + row.begin + point);
        }
        uint64_t start = shares[row.begin];
        while (row.end - row.begin > 1) {
            uint64_t middle = row.begin + (row.end - row.begin) / 2;
            (shares[middle] - start <= point ? row.begin : row.end) = middle;
        }
        return rows.indices[row.begin];
    }

    // One slot, or none.
    DEVICE Span find(Span row, uint32_t vertex) const {
        uint64_t slot = lower_bound_u32(rows.indices, row.begin, row.end, vertex);
        return {slot, slot + (slot < row.end && rows.indices[slot] == vertex)};
    }
};

// Each kind of walk has `next`, for a vertex whose row has edges. `last` is NO_INDEX at the start.
struct FirstOrder {
    EdgeChooser edges;

    DEVICE uint32_t next(uint32_t, Span row, Draws &draws) const {
        return edges.draw(row, draws);
    }
};

// node2vec by rejection: a candidate is drawn as in a first-order walk, and kept if a random height
// under the ceiling is also under its bias. What the step back has above the ceiling is drawn
// apart.
struct SecondOrder {
    EdgeChooser edges;
    double back_bias;
    double away_bias;

    DEVICE double bias(uint32_t last, uint32_t candidate) const {
        if (candidate == last) {
            return back_bias;
        }
        Span link = edges.find(edges.rows.of(last), candidate);
        return link.begin < link.end ? 1 : away_bias;
    }

    // Adds up the biased shares until they pass `limit`, and returns the slot where they did.
    DEVICE uint64_t add_up(uint32_t last, Span row, double limit, double &sum) const {
        sum = 0;
        for (uint64_t slot = row.begin;; slot++) {
            auto share = static_cast<double>(edges.share_of({slot, slot + 1}));
            sum = fma(bias(last, edges.rows.indices[slot]), share, sum);
            if (sum > limit || slot + 1 == row.end) {
                return slot;
            }
        }
    }

    DEVICE uint32_t scan(uint32_t last, Span row, Draws &draws) const {
        double total = 0;
        add_up(last, row, INFINITY, total);
        return edges.rows.indices[add_up(last, row, draws.fraction() * total, total)];
    }

    DEVICE uint32_t next(uint32_t last, Span row, Draws &draws) const {
        constexpr uint64_t SPARE_TRIES = 8;
        if (last == NO_INDEX || row.end - row.begin == 1) {
            return edges.draw(row, draws);
        }
        double ceiling = fmax(away_bias, 1.0);
        double excess = fmax(back_bias - ceiling, 0.0);
        double above = excess > 0 ? excess * edges.share_of(edges.find(row, last)) : 0;
        double area = fma(ceiling, static_cast<double>(edges.share_of(row)), above);
        // After a try for each edge, it is cheaper to weigh them all.
        for (uint64_t left = row.end - row.begin + SPARE_TRIES; left > 0; left--) {
            if (above > 0 && draws.fraction() * area < above) {
                return last;
            }
            uint32_t candidate = edges.draw(row, draws);
            double height = draws.fraction() * ceiling;
            bool needs_no_search = candidate != last && height < fmin(away_bias, 1.0);
            if (needs_no_search || height < bias(last, candidate)) {
                return candidate;
            }
        }
        return scan(last, row, draws);
    }
};

// A row for each walk, in which NO_INDEX follows the end until `finish_walks`.
struct WalkTable {
    uint32_t *vertices;
    uint64_t width;
    uint64_t seed;

    DEVICE uint32_t *row(uint64_t walk) const {
        return vertices + walk * width;
    }
};

// Fills in some columns of up to GRAIN walks. The walks step in turn, so that a CPU's cache misses
// overlap. Their vertices are stored some at a time, so that a GPU writes whole sectors.
template <class Kind>
DEVICE void extend(const Kind &kind, WalkTable table, uint64_t first, uint32_t count,
                   Span columns) {
    constexpr uint64_t BURST = 16;
    uint64_t keys[GRAIN];
    uint32_t last[GRAIN];
    uint32_t now[GRAIN];
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *row = table.row(first + i);
        keys[i] = Draws(table.seed, (first + i) << 32 | row[0]).bits();
        last[i] = columns.begin > 1 ? row[columns.begin - 2] : NO_INDEX;
        now[i] = row[columns.begin - 1];
    }
    for (uint64_t column = columns.begin; column < columns.end; column += BURST) {
        uint32_t taken[GRAIN][BURST];
        uint64_t steps = min_u64(BURST, columns.end - column);
        for (uint64_t step = 0; step < steps; step++) {
            for (uint32_t i = 0; i < count; i++) {
                Span row = now[i] == NO_INDEX ? Span{0, 0} : kind.edges.rows.of(now[i]);
                Draws draws(keys[i], column + step);
                uint32_t next = row.begin < row.end ? kind.next(last[i], row, draws) : NO_INDEX;
                last[i] = now[i];
                taken[i][step] = now[i] = next;
            }
        }
        for (uint32_t i = 0; i < count; i++) {
            for (uint64_t step = 0; step < steps; step++) {
                table.row(first + i)[column + step] = taken[i][step];
            }
        }
    }
}

// The table is filled a tile at a time, so that the job can be cancelled however long the walks.
template <class Kind>
void extend_all(Run *run, Kind kind, WalkTable table, uint64_t walks, uint64_t tries) {
    constexpr uint64_t TRIES_PER_WALK = 1 << 10;
    uint64_t tile_tries = device_is_cpu(run->device) ? 1 << 24 : 1 << 28;
    uint64_t tile_width = min_u64(divide_up(TRIES_PER_WALK, tries), table.width);
    uint64_t tile_height = divide_up(tile_tries, tile_width * min_u64(tries, TRIES_PER_WALK));
    for (uint64_t top = 0; top < walks; top += tile_height) {
        uint64_t height = min_u64(tile_height, walks - top);
        for (uint64_t left = 1; left < table.width; left += tile_width) {
            Span columns = {left, min_u64(left + tile_width, table.width)};
            for_each_grain(run, height, height * tile_width * tries,
                           [=] DEVICE(uint64_t first, uint32_t count) {
                               extend(kind, table, top + first, count, columns);
                           });
            if (!run_wait(run) || !run_continues(run)) {
                return;
            }
            auto done = static_cast<double>(top * table.width + height * columns.end);
            run_progress_outer(run, done / static_cast<double>(walks * table.width));
        }
    }
}

void start_walks(Run *run, const RandomWalks &walks, WalkTable table, uint64_t count) {
    const uint32_t *sources = read_as<uint32_t>(run, walks.sources);
    uint32_t per_source = walks.per_source;
    for_each(run, count, [=] DEVICE(uint64_t walk) {
        auto number = static_cast<uint32_t>(walk / per_source);
        table.row(walk)[0] = sources ? sources[number] : number;
    });
}

uint64_t finish_walks(Run *run, uint32_t *vertices, uint8_t *bitmap, uint64_t slots) {
    return sum_each(run, slots, [=] DEVICE(uint64_t slot) {
        bool is_present = vertices[slot] != NO_INDEX;
        if (!is_present) {
            vertices[slot] = 0;
        }
        return bitmap[slot] = is_present;
    });
}

// The bits of numbers above zero are in their order.
DEVICE uint64_t weight_bits(const View &weights, uint64_t slot) {
    double weight = scalar_to_double(view_value(&weights, slot));
    uint64_t bits = 0;
    memcpy(&bits, &weight, sizeof bits);
    return bits;
}

} // namespace

bool STEP(sum_shares)(Run *run, Matrix *weights, uint64_t *shares) {
    View view = view_of(run, weights, READ_ENTRIES);
    auto inverted_heaviest = Array<uint64_t>::filled_with_byte(run, weights->rows, 0xff);
    uint64_t *heaviest = inverted_heaviest.data();
    for_each_entry(run, weights, [=] DEVICE(uint32_t row, uint32_t, uint64_t slot) {
        lower_to(heaviest + row, ~weight_bits(view, slot));
    });
    for_each_entry(run, weights, [=] DEVICE(uint32_t row, uint32_t, uint64_t slot) {
        uint64_t bits = ~heaviest[row];
        double most = 0;
        memcpy(&most, &bits, sizeof most);
        double part = scalar_to_double(view_value(&view, slot)) / most;
        double whole = 0x1p62 / static_cast<double>(view_row_length(&view, row));
        shares[slot] = max_u64(static_cast<uint64_t>(part * whole), 1);
    });
    fill_bytes(run, shares + weights->entries, 0, sizeof *shares);
    return exclusive_sum(run, shares, weights->entries + 1);
}

bool STEP(take_walks)(Run *run, const RandomWalks *walks, Matrix *paths) {
    EdgeChooser edges = {adjacency_of(run, walks->edges), read_as<uint64_t>(run, walks->shares)};
    WalkTable table = {static_cast<uint32_t *>(values_of(paths)), paths->cols,
                       scramble(walks->seed)};
    auto tries = static_cast<uint64_t>(walks->tries);
    start_walks(run, *walks, table, paths->rows);
    if (walks->back_bias == 1 && walks->away_bias == 1) {
        run_note_kernel(run, "walk_first_order");
        extend_all(run, FirstOrder{edges}, table, paths->rows, tries);
    } else {
        run_note_kernel(run, "walk_second_order");
        SecondOrder kind = {edges, walks->back_bias, walks->away_bias};
        extend_all(run, kind, table, paths->rows, tries);
    }
    auto *bitmap = static_cast<uint8_t *>(buffer_data(paths->components[COMPONENT_BITMAP]));
    paths->entries = finish_walks(run, table.vertices, bitmap, matrix_slots(paths));
    return ok(run);
}
