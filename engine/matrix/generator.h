/* The generators, as pure functions of an edge's number, so that every back end makes the same
 * graph. A back end mirrors the drawn edges, and removes repeats and the draws that are no edge. */
#pragma once

#include "engine/base/integer.h"
#include "engine/matrix/matrix.h"

/* X(constant, name) */
#define GENERATOR_LIST(X)                                                                          \
    X(GENERATOR_WHEEL, "wheel")                                                                    \
    X(GENERATOR_GRID2D, "grid2d")                                                                  \
    X(GENERATOR_GRID3D, "grid3d")                                                                  \
    X(GENERATOR_KRONECKER, "kronecker")                                                            \
    X(GENERATOR_UNIFORM, "uniform")

#define GENERATOR_CONSTANT(constant, name) constant,
typedef enum { GENERATOR_LIST(GENERATOR_CONSTANT) GENERATOR_COUNT } GeneratorKind;
#undef GENERATOR_CONSTANT

extern const char *const GENERATOR_NAMES[GENERATOR_COUNT];

typedef struct {
    GeneratorKind kind;
    int64_t spokes;
    int64_t width;
    int64_t scale;
    int64_t edge_factor;
    uint64_t seed;
    bool self_loops;
    bool weighted;
    Type type; /* TYPE_AUTO: fp64 if weighted, else bool. Back ends see it resolved. */
} Generator;

/* Checks the ranges, and gives the number of draws, by which a caller may choose a device. */
bool generator_check(const Generator *generator, uint64_t *draws, Error *error);

/* `from` is NO_INDEX for a draw that is no edge. */
typedef struct {
    uint32_t from;
    uint32_t to;
} Draw;

PORTABLE uint32_t grid_dimensions(const Generator *generator) {
    return generator->kind == GENERATOR_GRID2D ? 2 : 3;
}

PORTABLE uint64_t generator_vertices(const Generator *generator) {
    uint64_t width = (uint64_t)generator->width;
    switch (generator->kind) {
    case GENERATOR_WHEEL:
        return (uint64_t)generator->spokes + 1;
    case GENERATOR_GRID2D:
        return width * width;
    case GENERATOR_GRID3D:
        return width * width * width;
    default:
        return (uint64_t)1 << generator->scale;
    }
}

PORTABLE uint64_t generator_draws(const Generator *generator) {
    switch (generator->kind) {
    case GENERATOR_WHEEL:
        return 2 * (uint64_t)generator->spokes;
    case GENERATOR_GRID2D:
    case GENERATOR_GRID3D:
        return generator_vertices(generator) * (grid_dimensions(generator) + generator->self_loops);
    default:
        return generator_vertices(generator) * (uint64_t)generator->edge_factor;
    }
}

PORTABLE Draw draw_between(uint32_t from, uint32_t to) {
    Draw draw = {from == to ? NO_INDEX : from, to};
    return draw;
}

PORTABLE Draw draw_wheel(const Generator *generator, uint64_t number) {
    uint32_t rim = (uint32_t)(number / 2) + 1;
    return draw_between(rim, number % 2 ? rim % (uint32_t)generator->spokes + 1 : 0);
}

PORTABLE Draw draw_grid(const Generator *generator, uint64_t number) {
    uint32_t width = (uint32_t)generator->width;
    uint32_t per_vertex = grid_dimensions(generator) + generator->self_loops;
    uint32_t vertex = (uint32_t)(number / per_vertex);
    uint32_t axis = (uint32_t)(number % per_vertex);
    if (axis == grid_dimensions(generator)) {
        Draw loop = {vertex, vertex};
        return loop;
    }
    uint32_t stride = axis == 0 ? 1 : axis == 1 ? width : width * width;
    bool at_border = vertex / stride % width == width - 1;
    return draw_between(vertex, at_border ? vertex : vertex + stride);
}

/* A seeded bijection on numbers of `bits` bits: each step can be undone. */
PORTABLE uint32_t shuffle_vertex(uint64_t vertex, int bits, uint64_t key) {
    uint64_t mask = ((uint64_t)1 << bits) - 1;
    for (int round = 0; round < 4; round++) {
        key = scramble(key);
        vertex = (vertex * (key | 1) + (key >> 32)) & mask;
        vertex ^= vertex >> (bits / 2 + 1);
    }
    return (uint32_t)vertex;
}

/* Graph500's quadrant probabilities: 0.57, 0.19, 0.19 and 0.05. */
PORTABLE Draw draw_kronecker(const Generator *generator, uint64_t random) {
    int scale = (int)generator->scale;
    uint64_t from = 0;
    uint64_t to = 0;
    for (int level = 0; level < scale; level++) {
        random = scramble(random);
        uint64_t percent = ((random >> 32) * 100) >> 32;
        from = from * 2 + (percent >= 76);
        to = to * 2 + ((percent >= 57 && percent < 76) || percent >= 95);
    }
    return draw_between(shuffle_vertex(from, scale, generator->seed),
                        shuffle_vertex(to, scale, generator->seed));
}

PORTABLE Draw generator_draw(const Generator *generator, uint64_t number) {
    uint64_t random = scramble(scramble(generator->seed) + number);
    switch (generator->kind) {
    case GENERATOR_WHEEL:
        return draw_wheel(generator, number);
    case GENERATOR_GRID2D:
    case GENERATOR_GRID3D:
        return draw_grid(generator, number);
    case GENERATOR_KRONECKER:
        return draw_kronecker(generator, random);
    default: {
        uint32_t mask = (uint32_t)generator_vertices(generator) - 1;
        return draw_between((uint32_t)random & mask, (uint32_t)(random >> 32) & mask);
    }
    }
}

/* In (0, 1], the same in both directions, and exact in fp32. */
PORTABLE Scalar generator_weight(const Generator *generator, uint32_t row, uint32_t col) {
    uint64_t edge = min_u64(row, col) << 32 | max_u64(row, col);
    uint64_t random = scramble(scramble(~generator->seed) + edge);
    return scalar_cast(scalar_fp64((double)((random >> 40) + 1) / (1 << 24)), generator->type);
}
