#include "engine/algorithms/layout_field.h"
#include "engine/algorithms/shared/lowering.h"
#include "engine/algorithms/shared/stretches.h"

extern "C" {
#include "engine/algorithms/layout_steps.h"
}

namespace {

constexpr float REPULSION = 2;
constexpr float GRAVITY = 1;
constexpr float PULL_STEPS = 1 << 20; // To a unit of force.

// The sum of a vertex's attractions, in integers so that their order does not matter. They wrap.
struct Attraction {
    uint64_t x;
    uint64_t y;
};

// The greatest coordinate, without its sign. Its bits are inverted, so that a minimum finds it.
struct DrawingReach {
    uint32_t *inverted;

    DEVICE void include(Planar position) const {
        float reach = fmaxf(fmaxf(fabsf(position.x), fabsf(position.y)), 1);
        uint32_t bits = 0;
        memcpy(&bits, &reach, sizeof bits);
        lower_to(inverted, ~bits);
    }

    DEVICE float value() const {
        uint32_t bits = ~*inverted;
        float reach = 0;
        memcpy(&reach, &bits, sizeof reach);
        return reach;
    }
};

struct Drawing {
    View graph;
    Planar *positions;
    Attraction *pulls; // Zero between iterations.
    DrawingReach reach;
    Repulsion field;

    DEVICE uint64_t mass_of(uint64_t vertex) const {
        return view_row_length(&graph, vertex) + 1;
    }

    DEVICE float cells_per_unit() const {
        return static_cast<float>(field.side) / (2 * reach.value());
    }

    DEVICE Planar in_grid(Planar position) const {
        return (position + Planar{reach.value(), reach.value()}) * cells_per_unit();
    }

    DEVICE void attract(uint32_t vertex, Span slots) const {
        Planar position = positions[vertex];
        Planar sum = {};
        for (uint64_t slot = slots.begin; slot < slots.end; slot++) {
            Planar toward = positions[graph.indices[slot]] - position;
            float distance = toward.length();
            sum = sum + toward * (distance > 0 ? logf(1 + distance) / distance : 0);
        }
        Atomics::add(&pulls[vertex].x, static_cast<uint64_t>(llrintf(sum.x * PULL_STEPS)));
        Atomics::add(&pulls[vertex].y, static_cast<uint64_t>(llrintf(sum.y * PULL_STEPS)));
    }

    // The force on each unit of a vertex's mass.
    DEVICE Planar acceleration_of(uint64_t vertex) const {
        Planar position = positions[vertex];
        uint64_t mass = mass_of(vertex);
        Planar push = field.push_on(in_grid(position), mass) * (REPULSION * cells_per_unit());
        Planar fall = position * (-GRAVITY / fmaxf(position.length(), 1));
        Planar pull = {static_cast<float>(static_cast<int64_t>(pulls[vertex].x)),
                       static_cast<float>(static_cast<int64_t>(pulls[vertex].y))};
        return push + fall + pull * (1 / (PULL_STEPS * static_cast<float>(mass)));
    }

    // The longest step is `heat` times the reach. A vertex takes it if all its edges are that long
    // and pull the same way.
    DEVICE void move(uint64_t vertex, float heat) const {
        Planar acceleration = acceleration_of(vertex);
        float strongest = fmaxf(GRAVITY + logf(1 + reach.value()), acceleration.length());
        positions[vertex] = positions[vertex] + acceleration * (heat * reach.value() / strongest);
        pulls[vertex] = {};
    }
};

bool measure_reach(Run *run, Drawing drawing) {
    fill_bytes(run, drawing.reach.inverted, 0xff, sizeof(uint32_t));
    return for_each(run, drawing.graph.rows, [=] DEVICE(uint64_t vertex) {
        drawing.reach.include(drawing.positions[vertex]);
    });
}

// Gravity and repulsion balance at about the total mass from the middle.
bool scatter(Run *run, Drawing drawing, uint64_t seed) {
    auto total_mass = static_cast<float>(drawing.graph.slots + drawing.graph.rows);
    for_each(run, drawing.graph.rows, [=] DEVICE(uint64_t vertex) {
        uint64_t bits = scramble(scramble(seed) + vertex);
        Planar drawn = {static_cast<float>(static_cast<int32_t>(bits)),
                        static_cast<float>(static_cast<int32_t>(bits >> 32))};
        drawing.positions[vertex] = drawn * (total_mass * 0x1p-31F);
    });
    return measure_reach(run, drawing);
}

bool iterate(Run *run, Drawing drawing, float heat) {
    constexpr uint64_t STEPS_PER_VERTEX = 32;
    uint32_t vertices = drawing.graph.rows;
    Repulsion field = drawing.field;
    fill_bytes(run, field.sums, 0, uint64_t{field.side} * field.side * sizeof *field.sums);
    for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        field.deposit(drawing.in_grid(drawing.positions[vertex]), drawing.mass_of(vertex));
    });
    solve_field(run, field);
    for_each_stretch(run, drawing.graph,
                     [=] DEVICE(uint32_t vertex, Span slots) { drawing.attract(vertex, slots); });
    for_each_grain(run, vertices, STEPS_PER_VERTEX * vertices,
                   [=] DEVICE(uint64_t first, uint32_t count) {
                       for (uint64_t vertex = first; vertex < first + count; vertex++) {
                           drawing.move(vertex, heat);
                       }
                   });
    return measure_reach(run, drawing);
}

// From 1 down to a fraction of the usual gap between two vertices.
float heat_at(double fraction, uint32_t vertices) {
    return static_cast<float>(pow(fmin(0.01, 0.5 / sqrt(vertices)), fraction * fraction));
}

} // namespace

bool STEP(force_atlas)(Run *run, Matrix *simple, uint64_t iterations, uint64_t seed,
                       float *positions) {
    uint32_t vertices = simple->rows;
    uint32_t side = layout_grid_side(vertices);
    Array<CellSums> sums(run, uint64_t{side} * side);
    Array<Body> bodies(run, Repulsion::cells_before(2 * uint64_t{side}));
    Array<Expansion> series(run, bodies.size());
    auto pulls = Array<Attraction>::zeroed(run, vertices);
    Array<uint32_t> reach(run, 1);
    Drawing drawing = {view_of(run, simple, READ_PATTERN),
                       reinterpret_cast<Planar *>(positions),
                       pulls.data(),
                       {reach.data()},
                       {side, sums.data(), bodies.data(), series.data()}};

    run_note_kernel(run, "force_atlas");
    scatter(run, drawing, seed);
    for (uint64_t done = 1; done <= iterations && run_continues(run); done++) {
        double fraction = static_cast<double>(done) / static_cast<double>(iterations);
        if (iterate(run, drawing, heat_at(fraction, vertices)) && run_wait(run)) {
            run_progress_outer(run, fraction);
        }
    }
    return for_each(run, 2 * uint64_t{vertices},
                    [=] DEVICE(uint64_t i) { positions[i] /= drawing.reach.value(); });
}
