#include "engine/algorithms/shared/near_far_parts.h"

extern "C" {
#include "engine/algorithms/sssp_steps.h"
}

namespace {

struct LoneSource {
    uint32_t vertex;
    uint32_t count = 1;

    DEVICE uint32_t operator[](uint32_t) const {
        return vertex;
    }
};

template <class Weight>
bool relax_buckets(Run *run, const PathSearch &search, Values<Weight> weights) {
    Matrix *graph = search.weights;
    if (search.is_part) {
        NearFarPartSearch parts(run, graph, search.first_vertex, StoredLengths<Weight>{weights},
                                search.distances);
        return parts.find(search.source, search.bucket_width);
    }
    NearFarSearch buckets(run, graph, adjacency_of(run, graph), 1, graph->rows,
                          search.bucket_width);
    return buckets.find(StoredLengths<Weight>{weights}, LoneSource{search.source},
                        search.distances);
}

template <class Weight>
bool mark_tight(Run *run, const PathSearch &search, Values<Weight> weights, bool *tight) {
    const uint64_t *distances = search.distances;
    const uint64_t *of_row = distances + search.first_vertex;
    return for_each_entry(
        run, search.weights, [=] DEVICE(uint32_t from, uint32_t to, uint64_t slot) {
            tight[slot] = of_row[from] != UNREACHED_DISTANCE &&
                          distance_after(of_row[from], weights[slot]) == distances[to];
        });
}

template <class Use> bool with_weights(Run *run, Matrix *matrix, Use use) {
    View view = view_of(run, matrix, READ_VALUES);
    bool is_wide = type_size(matrix->type) == sizeof(uint64_t);
    if (type_is_float(matrix->type)) {
        return is_wide ? use(Values<double>(view)) : use(Values<float>(view));
    }
    return is_wide ? use(Values<int64_t>(view)) : use(Values<int32_t>(view));
}

} // namespace

bool STEP(shortest_paths)(Run *run, const PathSearch *search, uint64_t *entries) {
    uint32_t vertices = search->weights->cols;
    uint64_t *distances = search->distances;
    uint8_t *reached = search->reached;
    run_note_kernel(run, "near_far");
    fill_bytes(run, distances, 0xff, vertices * sizeof *distances);
    with_weights(run, search->weights,
                 [&](auto weights) { return relax_buckets(run, *search, weights); });
    *entries += sum_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        return reached[vertex] = distances[vertex] != UNREACHED_DISTANCE;
    });
    return ok(run);
}

bool STEP(mark_tight_edges)(Run *run, const PathSearch *search, bool *tight) {
    return with_weights(run, search->weights,
                        [&](auto weights) { return mark_tight(run, *search, weights, tight); });
}

bool STEP(sample_weights)(Run *run, Matrix *weights, uint32_t count, double *sample) {
    View view = view_of(run, weights, READ_VALUES);
    Array<double> on_device(run, count);
    double *values = on_device.data();
    return for_each(run, count,
                    [=] DEVICE(uint64_t i) {
                        values[i] = scalar_to_double(view_value(&view, scramble(i) % view.slots));
                    }) &&
           copy_to_host(run, sample, values, count * sizeof *sample);
}
