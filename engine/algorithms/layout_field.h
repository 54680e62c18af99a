// The repulsion among all the vertices of a layout, in time that grows with their number alone.
//
// The vertices lie in a square grid, above which are coarser ones, each with half the side. A cell
// acts as one body at its centre of mass. It feels the cells that do not touch it but whose parents
// touch its own, and inherits the field of all that are farther from its parent. A vertex adds the
// nine cells around it. This is the fast multipole method, with one term for a source.
//
// Lengths here are in cells of the finest grid.
#pragma once

#include <parallel/loops.h>

// NOLINTNEXTLINE(cert-dcl59-cpp): each back end needs a copy of its own.
namespace {

// As a complex number, a body of mass m at b has the field m / (z - b), whose conjugate is the
// push.
struct Planar {
    float x;
    float y;

    DEVICE Planar operator+(Planar other) const {
        return {x + other.x, y + other.y};
    }

    DEVICE Planar operator-(Planar other) const {
        return {x - other.x, y - other.y};
    }

    DEVICE Planar operator*(float factor) const {
        return {x * factor, y * factor};
    }

    DEVICE Planar operator*(Planar other) const {
        return {x * other.x - y * other.y, x * other.y + y * other.x};
    }

    DEVICE Planar conjugate() const {
        return {x, -y};
    }

    DEVICE float squared() const {
        return x * x + y * y;
    }

    DEVICE float length() const {
        return sqrtf(squared());
    }
};

struct Body {
    Planar centre;
    float mass;
    float spread; // The mean squared distance from the centre, in the finest grid.

    DEVICE Planar push_at(Planar place) const {
        constexpr float LEAST_SQUARED = 1e-6F;
        Planar away = place - centre;
        return away * (mass / (away.squared() + spread + LEAST_SQUARED));
    }
};

// The first terms of a field's Taylor series about a cell's centre of mass.
struct Expansion {
    Planar constant;
    Planar linear;
    Planar quadratic;

    DEVICE void add(const Body &source, Planar centre) {
        Planar away = centre - source.centre;
        Planar inverse = away.conjugate() * (1 / away.squared());
        Planar term = inverse * source.mass;
        constant = constant + term;
        linear = linear - term * inverse;
        quadratic = quadratic + term * inverse * inverse;
    }

    DEVICE Expansion shifted(Planar by) const {
        return {constant + (linear + quadratic * by) * by, linear + quadratic * by * 2, quadratic};
    }
};

// A finest cell's vertices, in integers so that the order in which they are added does not matter.
struct CellSums {
    static constexpr uint32_t STEPS = 1 << 12; // Along a cell's side.

    uint64_t mass;
    uint64_t x;
    uint64_t y;
    uint64_t squares;

    DEVICE Body body(uint32_t column, uint32_t row) const {
        if (mass == 0) {
            return {};
        }
        double each = 1 / static_cast<double>(mass);
        double across = static_cast<double>(x) * each;
        double down = static_cast<double>(y) * each;
        double spread = static_cast<double>(squares) * each - across * across - down * down;
        Planar centre = {static_cast<float>(column + (across + 0.5) / STEPS),
                         static_cast<float>(row + (down + 0.5) / STEPS)};
        return {centre, static_cast<float>(mass),
                static_cast<float>(fmax(spread, 0.0) / (STEPS * STEPS))};
    }
};

struct Repulsion {
    uint32_t side; // Of the finest grid.
    CellSums *sums;
    Body *bodies;      // For all the grids, the coarsest first.
    Expansion *series; // The same, but only for cells that have mass.

    static HOST_DEVICE uint64_t cells_before(uint64_t grid_side) {
        return grid_side * grid_side / 3;
    }

    static DEVICE uint64_t cell_at(uint32_t grid_side, uint32_t column, uint32_t row) {
        return cells_before(grid_side) + uint64_t{row} * grid_side + column;
    }

    struct Spot {
        uint32_t column;
        uint32_t row;
        CellSums sums;
    };

    DEVICE Spot spot_of(Planar place, uint64_t mass) const {
        constexpr uint32_t STEPS = CellSums::STEPS;
        auto steps = [&](float coordinate) {
            float inside = fminf(fmaxf(coordinate, 0), static_cast<float>(side));
            return min_u64(static_cast<uint64_t>(inside * STEPS), uint64_t{side} * STEPS - 1);
        };
        uint64_t across = steps(place.x);
        uint64_t down = steps(place.y);
        uint64_t x = across % STEPS;
        uint64_t y = down % STEPS;
        return {static_cast<uint32_t>(across / STEPS),
                static_cast<uint32_t>(down / STEPS),
                {mass, mass * x, mass * y, mass * (x * x + y * y)}};
    }

    DEVICE void deposit(Planar place, uint64_t mass) const {
        Spot spot = spot_of(place, mass);
        CellSums *cell = sums + uint64_t{spot.row} * side + spot.column;
        Atomics::add(&cell->mass, spot.sums.mass);
        Atomics::add(&cell->x, spot.sums.x);
        Atomics::add(&cell->y, spot.sums.y);
        Atomics::add(&cell->squares, spot.sums.squares);
    }

    DEVICE void gather(uint32_t grid_side, uint32_t column, uint32_t row) const {
        Body body = {};
        if (grid_side == side) {
            body = sums[uint64_t{row} * side + column].body(column, row);
        } else {
            for (uint32_t child = 0; child < 4; child++) {
                Body part =
                    bodies[cell_at(2 * grid_side, 2 * column + child % 2, 2 * row + child / 2)];
                body.centre = body.centre + part.centre * part.mass;
                body.mass += part.mass;
            }
            body.centre = body.centre * (1 / fmaxf(body.mass, 1));
        }
        bodies[cell_at(grid_side, column, row)] = body;
    }

    static DEVICE bool touches(uint32_t a, uint32_t b) {
        return a + 1 >= b && b + 1 >= a;
    }

    // The `width` cells from `first`, and as many on either side.
    static DEVICE Span around(uint32_t first, uint32_t width, uint32_t grid_side) {
        return {first >= width ? first - width : 0, min_u64(first + 2 * width, grid_side)};
    }

    DEVICE void expand(uint32_t grid_side, uint32_t column, uint32_t row) const {
        Body own = bodies[cell_at(grid_side, column, row)];
        if (own.mass == 0) {
            return;
        }
        Expansion field = {};
        if (grid_side > COARSEST_SIDE) {
            uint64_t parent = cell_at(grid_side / 2, column / 2, row / 2);
            field = series[parent].shifted(own.centre - bodies[parent].centre);
        }
        Span columns = around(column - column % 2, 2, grid_side);
        Span rows = around(row - row % 2, 2, grid_side);
        for (uint32_t y = rows.begin; y < rows.end; y++) {
            for (uint32_t x = columns.begin; x < columns.end; x++) {
                const Body &source = bodies[cell_at(grid_side, x, y)];
                if (source.mass > 0 && !(touches(x, column) && touches(y, row))) {
                    field.add(source, own.centre);
                }
            }
        }
        series[cell_at(grid_side, column, row)] = field;
    }

    // On each unit of the mass of a vertex that was deposited, from all the others.
    DEVICE Planar push_on(Planar place, uint64_t mass) const {
        Spot spot = spot_of(place, mass);
        uint64_t own = cell_at(side, spot.column, spot.row);
        Planar push = series[own].shifted(place - bodies[own].centre).constant.conjugate();
        Span columns = around(spot.column, 1, side);
        Span rows = around(spot.row, 1, side);
        for (uint32_t y = rows.begin; y < rows.end; y++) {
            for (uint32_t x = columns.begin; x < columns.end; x++) {
                uint64_t cell = cell_at(side, x, y);
                push = cell == own ? push : push + bodies[cell].push_at(place);
            }
        }
        CellSums all = sums[uint64_t{spot.row} * side + spot.column];
        CellSums others = {all.mass - spot.sums.mass, all.x - spot.sums.x, all.y - spot.sums.y,
                           all.squares - spot.sums.squares};
        return push + others.body(spot.column, spot.row).push_at(place);
    }

    static constexpr uint32_t COARSEST_SIDE = 4; // In a coarser grid all the cells touch.
};

// Once every vertex is deposited.
inline bool solve_field(Run *run, Repulsion field) {
    constexpr uint64_t STEPS_PER_CELL = 32;
    for (uint32_t side = field.side; side >= Repulsion::COARSEST_SIDE; side /= 2) {
        for_each(run, uint64_t{side} * side, [=] DEVICE(uint64_t i) {
            auto cell = static_cast<uint32_t>(i);
            field.gather(side, cell % side, cell / side);
        });
    }
    for (uint32_t side = Repulsion::COARSEST_SIDE; side <= field.side; side *= 2) {
        uint64_t cells = uint64_t{side} * side;
        for_each_grain(
            run, cells, STEPS_PER_CELL * cells, [=] DEVICE(uint64_t first, uint32_t count) {
                for (auto cell = static_cast<uint32_t>(first); cell < first + count; cell++) {
                    field.expand(side, cell % side, cell / side);
                }
            });
    }
    return ok(run);
}

} // namespace
