#include "engine/algorithms/shared/pivots.h"

#include "engine/algorithms/shared/forms.h"
#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"

uint32_t pivot_count(const Operand *graph, int64_t samples) {
    uint32_t vertices = graph->graph->matrix->rows;
    return samples == NOT_GIVEN ? vertices : (uint32_t)min_u64((uint64_t)samples, vertices);
}

/* All vertices, shuffled so far that the first `count` are an even sample. */
static uint32_t *shuffle_vertices(Run *run, uint32_t vertices, uint32_t count, uint64_t seed) {
    uint32_t *sources = memory_allocate(run, vertices, sizeof *sources);
    if (!sources) {
        return NULL;
    }
    Pacer pacer = {run, 0};
    for (uint32_t vertex = 0; vertex < vertices && pacer_continues(&pacer, 1); vertex++) {
        sources[vertex] = vertex;
    }
    for (uint32_t i = 0; count < vertices && i < count && !failed(&run->error) &&
                         pacer_continues(&pacer, SCATTERED_STEPS);
         i++) {
        uint32_t other = i + (uint32_t)(scramble(scramble(seed) + i) % (vertices - i));
        uint32_t chosen = sources[other];
        sources[other] = sources[i];
        sources[i] = chosen;
    }
    if (failed(&run->error)) {
        memory_free(sources);
        return NULL;
    }
    return sources;
}

SearchSources sample_pivots(Run *run, const Operand *graph, int64_t samples, int64_t seed) {
    uint32_t count = pivot_count(graph, samples);
    return (SearchSources){shuffle_vertices(run, graph->graph->matrix->rows, count, (uint64_t)seed),
                           .count = count};
}

bool fold_pivots(Run *run, Matrix *graph, Pivots *pivots) {
    bool folds = pivots->sample.count == graph->rows && graph->symmetric && graph->entries > 0;
    return !folds || fold_trees(run, graph, &pivots->trees);
}

void pivots_free(Pivots *pivots) {
    memory_free(pivots->sample.vertices);
    trees_free(&pivots->trees);
}

bool unfold_sums(Run *run, const Trees *trees, Unfold *unfold, Buffer **sums) {
    if (trees->folded_count == 0) {
        return true;
    }
    uint64_t count = buffer_bytes(*sums) / sizeof(double);
    SCOPED_MEMORY double *copy = buffer_copy_out(run, *sums);
    if (!copy || !unfold(run, trees, copy)) {
        return false;
    }
    buffer_release(*sums);
    *sums = buffer_from_host(run, copy, count, sizeof *copy);
    return *sums != NULL;
}

Matrix *real_lengths_form(Run *run, Matrix *matrix, EdgeDirection direction) {
    double mean = 0;
    SCOPED_MATRIX *reals =
        check_weights(run, matrix, "weighted", &mean) ? matrix_cast(run, matrix, TYPE_FP64) : NULL;
    return followed_form(run, reals, direction);
}
