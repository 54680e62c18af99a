// Generating a graph: draw each edge in both directions, sort, and drop the repeats.
#include "engine/cpu/passes.h"

Matrix *cpu_generate(Run *run, const Generator *generator) {
    constexpr uint64_t STEPS_PER_DRAW = 16;
    auto vertices = static_cast<uint32_t>(generator_vertices(generator));
    uint64_t draws = generator_draws(generator);
    uint64_t no_edge = key_of(vertices, 0); // It sorts after every edge's key.
    SCOPED_KEYED drawn = {};
    keyed_allocate(run, &drawn, 2 * draws, false);
    each_in_parts(run, split_steps(run, draws, draws * STEPS_PER_DRAW), [=](uint64_t number) {
        Draw draw = generator_draw(generator, number);
        bool is_edge = draw.from != NO_INDEX;
        drawn.keys[2 * number] = is_edge ? key_of(draw.from, draw.to) : no_edge;
        drawn.keys[2 * number + 1] = is_edge ? key_of(draw.to, draw.from) : no_edge;
    });
    keyed_sort(run, &drawn, UINT64_MAX);

    Gathering edges(run, split_items(run, drawn.count), [=](Part part, auto emit) {
        for (uint64_t i = part.begin; i < part.end; i++) {
            if (drawn.keys[i] != no_edge && (i == 0 || drawn.keys[i] != drawn.keys[i - 1])) {
                emit(key_row(drawn.keys[i]), key_column(drawn.keys[i]));
            }
        }
    });
    Content content = content_valued(generator->type);
    content.valued = generator->weighted;
    return assemble_gathered(
        run, edges, vertices, vertices, content,
        [=](uint32_t row, uint32_t col) { return generator_weight(generator, row, col); });
}
