/* Generating a graph: draw each edge in both directions, sort, and drop the repeats. */
#include "engine/cpu/operations.h"
#include "engine/cpu/support/assemble.h"
#include "engine/cpu/support/parts.h"

enum { STEPS_PER_DRAW = 16 };

typedef struct {
    const Generator *generator;
    uint64_t no_edge; /* A key that sorts after every edge's. */
    const Keyed *drawn;
    const uint64_t *starts;
    Draft *draft;
    uint64_t *distinct;
} DrawnEdges;

static uint64_t draw_edges(void *context, Part part) {
    const DrawnEdges *generation = context;
    uint64_t *keys = generation->drawn->keys;
    for (uint64_t number = part.begin; number < part.end; number++) {
        Draw draw = generator_draw(generation->generator, number);
        bool is_edge = draw.from != NO_INDEX;
        keys[2 * number] = is_edge ? key_of(draw.from, draw.to) : generation->no_edge;
        keys[2 * number + 1] = is_edge ? key_of(draw.to, draw.from) : generation->no_edge;
    }
    return 0;
}

static bool is_new_edge(const DrawnEdges *generation, uint64_t i) {
    const uint64_t *keys = generation->drawn->keys;
    return keys[i] != generation->no_edge && (i == 0 || keys[i] != keys[i - 1]);
}

static uint64_t count_edges(void *context, Part part) {
    uint64_t count = 0;
    for (uint64_t i = part.begin; i < part.end; i++) {
        count += is_new_edge(context, i);
    }
    return count;
}

static uint64_t write_edges(void *context, Part part) {
    const DrawnEdges *generation = context;
    const Draft *draft = generation->draft;
    uint64_t out = generation->starts[part.index];
    for (uint64_t i = part.begin; i < part.end; i++) {
        if (!is_new_edge(generation, i)) {
            continue;
        }
        uint64_t key = generation->drawn->keys[i];
        generation->distinct[out] = key;
        draft->indices[out] = key_column(key);
        if (draft->values) {
            scalar_store(generator_weight(generation->generator, key_row(key), key_column(key)),
                         draft->values, out);
        }
        out++;
    }
    return 0;
}

Matrix *cpu_generate(Run *run, const Generator *generator) {
    uint32_t vertices = (uint32_t)generator_vertices(generator);
    uint64_t draws = generator_draws(generator);
    SCOPED_KEYED drawn = {0};
    SCOPED_DRAFT draft = {0};
    DrawnEdges generation = {generator, key_of(vertices, 0), &drawn, .draft = &draft};
    if (!keyed_allocate(run, &drawn, 2 * draws, false) ||
        !parts_run(run, split_steps(run, draws, draws * STEPS_PER_DRAW), draw_edges, &generation) ||
        !keyed_sort(run, &drawn, UINT64_MAX)) {
        return NULL;
    }
    Split split = split_items(run, drawn.count);
    SCOPED_MEMORY uint64_t *starts = parts_scan(run, split, count_edges, &generation);
    if (!starts) {
        return NULL;
    }
    SCOPED_MEMORY uint64_t *distinct = memory_allocate(run, starts[split.parts], sizeof *distinct);
    generation.starts = starts;
    generation.distinct = distinct;
    Content content = content_valued(generator->type);
    content.valued = generator->weighted;
    bool done = distinct &&
                draft_entries(run, &draft, vertices, vertices, starts[split.parts], content) &&
                parts_run(run, split, write_edges, &generation) &&
                draft_rows_from_keys(run, &draft, distinct);
    return done ? draft_finish(&draft) : NULL;
}
