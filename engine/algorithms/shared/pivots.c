#include "engine/algorithms/shared/pivots.h"

#include "engine/algorithms/shared/forms.h"
#include "engine/device/memory.h"

uint32_t pivot_count(const Operand *graph, int64_t samples) {
    uint32_t vertices = graph->graph->matrix->rows;
    return samples == NOT_GIVEN ? vertices : (uint32_t)min_u64((uint64_t)samples, vertices);
}

uint32_t *choose_pivots(Run *run, uint32_t vertices, uint32_t count, uint64_t seed) {
    uint32_t *sources = memory_allocate(run, vertices, sizeof *sources);
    if (!sources) {
        return NULL;
    }
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        sources[vertex] = vertex;
    }
    for (uint32_t i = 0; count < vertices && i < count; i++) {
        uint32_t other = i + (uint32_t)(scramble(scramble(seed) + i) % (vertices - i));
        uint32_t chosen = sources[other];
        sources[other] = sources[i];
        sources[i] = chosen;
    }
    return sources;
}

Matrix *real_lengths_form(Run *run, Matrix *matrix, EdgeDirection direction) {
    double mean = 0;
    SCOPED_MATRIX *reals =
        check_weights(run, matrix, "weighted", &mean) ? matrix_cast(run, matrix, TYPE_FP64) : NULL;
    return followed_form(run, reals, direction);
}
