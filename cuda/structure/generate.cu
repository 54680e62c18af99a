// Generated graphs: draw each edge in both directions, sort, and drop the repeats.
#include "cuda/common/assemble.cuh"
#include "cuda/structure/structure.cuh"

// A draw that is no edge gets the row after the last, and so sorts to the end.
static Array<uint64_t> sorted_draws(Run *run, Generator generator, KeyLayout layout) {
    uint64_t draws = generator_draws(&generator);
    Array<uint64_t> keys(run, 2 * draws);
    uint64_t *key = keys.data();
    for_each(run, draws, [=] __device__(uint64_t number) {
        Draw draw = generator_draw(&generator, number);
        bool is_edge = draw.from != NO_INDEX;
        key[number] = is_edge ? layout.key(draw.from, draw.to) : layout.key(layout.rows, 0);
        key[draws + number] = is_edge ? layout.key(draw.to, draw.from) : layout.key(layout.rows, 0);
    });
    sort_keys(run, keys, bits_for(layout.rows + uint64_t{1}) + layout.col_bits);
    return keys;
}

static Array<uint64_t> distinct_edges(Run *run, const Array<uint64_t> &draws, KeyLayout layout) {
    const uint64_t *drawn = draws.data();
    Marks firsts = mark(run, draws.size(), [=] __device__(uint64_t i) {
        return layout.row(drawn[i]) < layout.rows && (i == 0 || drawn[i] != drawn[i - 1]);
    });
    Array<uint64_t> edges(run, firsts.total);
    uint64_t *edge = edges.data();
    for_each_marked(run, firsts,
                    [=] __device__(uint64_t i, uint64_t index) { edge[index] = drawn[i]; });
    return edges;
}

Matrix *cuda_generate(Run *run, const Generator *specification) {
    Generator generator = *specification;
    uint32_t vertices = static_cast<uint32_t>(generator_vertices(&generator));
    KeyLayout layout(vertices, vertices);
    Array<uint64_t> edges = distinct_edges(run, sorted_draws(run, generator, layout), layout);
    const uint64_t *edge = edges.data();
    OwnedMatrix matrix = matrix_from_keys(run, layout, edge, edges.size(), generator.type);
    if (generator.weighted) {
        void *values = allocate_values(run, matrix.get());
        for_each(run, edges.size(), [=] __device__(uint64_t i) {
            Scalar weight = generator_weight(&generator, layout.row(edge[i]), layout.col(edge[i]));
            scalar_store(weight, values, i);
        });
    }
    return finished(run, matrix);
}
