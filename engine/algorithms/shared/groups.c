#include "engine/algorithms/shared/groups.h"

#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/direction.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/groups_steps.h"
#include "engine/matrix/draft.h"

static Matrix *group_sizes(Run *run, Matrix *labels) {
    SCOPED_DRAFT sizes = {0};
    uint64_t count = 0;
    bool counted =
        draft_dense(run, &sizes, FORMAT_BITMAP, 1, labels->cols, content_valued(TYPE_INT64)) &&
        (labels->cols == 0 || RUN_STEP(count_members, run, values_of(labels), labels->cols,
                                       sizes.bitmap, sizes.values, &count));
    return counted ? draft_finish_bitmap(&sizes, count) : NULL;
}

bool answer_with_groups(Run *run, const OperationInput *input, Matrix *labels, bool sizes,
                        Result *result) {
    if (!sizes) {
        return answer_with_labels(run, input, labels, result);
    }
    SCOPED_MATRIX *counts = group_sizes(run, labels);
    return answer_by_vertex(run, input, counts, result);
}

Foresight foresee_groups(const Operand *graph, bool sizes) {
    if (!sizes) {
        return foresee_labels(graph);
    }
    Foresight counts = foresee_by_vertex(graph, TYPE_INT64);
    counts.extent.format = FORMAT_BITMAP;
    return counts;
}

bool modularity_is_weighted(const void *parameters) {
    return ((const ModularityParameters *)parameters)->weighted;
}

static bool build_links(Run *run, Matrix *matrix, const void *argument, Derived *derived) {
    bool is_undirected = *(const bool *)argument;
    SCOPED_PINS(run); /* Neither the real weights nor their transpose is read again. */
    SCOPED_MATRIX *both =
        is_undirected ? matrix_cast(run, matrix, TYPE_FP64) : add_transpose(run, matrix, TYPE_FP64);
    SCOPED_MATRIX *reals = matrix_as_sparse(run, both);
    Scalar greatest;
    if (!reals || !matrix_reduce(run, reals, MONOID_MAX, &greatest)) {
        return false;
    }
    if (isinf(greatest.as.fp64)) {
        return fail(&run->error, STATUS_INVALID,
                    "graph: a weight is infinite, or two opposite edges add up to that, so there "
                    "is no modularity; leave such entries out with `select`");
    }
    SCOPED_BUFFER *scaled = buffer_create(run, reals->entries, sizeof(uint64_t));
    if (!scaled || !RUN_STEP(scale_weights, run, reals, greatest.as.fp64 > 0 ? greatest.as.fp64 : 1,
                             is_undirected, buffer_data(scaled))) {
        return false;
    }
    /* A derived matrix must not hold its source, which `reals` may be. */
    derived->matrix = matrix_alias(run, reals);
    if (derived->matrix) {
        derived->matrix->type = TYPE_INT64;
        derived->matrix->iso_value = scalar_int64(1);
        matrix_set_component(derived->matrix, COMPONENT_VALUES, scaled);
    }
    return derived->matrix != NULL;
}

static Matrix *weighted_links(Run *run, const OperationInput *input) {
    double mean = 0;
    bool is_undirected = false;
    if (!check_weights(run, input->matrix, "graph", &mean) ||
        !find_undirected(run, input, &is_undirected)) {
        return NULL;
    }
    if (input->matrix->entries == 0 ||
        (is_undirected && matrix_is_iso(input->matrix) && mean > 0 && isfinite(mean))) {
        return undirected_form(run, input->matrix);
    }
    DerivedKey key = {.name = "links", .details = {is_undirected}};
    return derive_matrix(run, input->matrix, key, build_links, &is_undirected);
}

bool network_open(Run *run, const OperationInput *input, Network *network) {
    network->links = modularity_is_weighted(input->parameters)
                         ? weighted_links(run, input)
                         : undirected_form(run, input->matrix);
    network->strengths =
        network->links ? buffer_create(run, network->links->rows, sizeof(uint64_t)) : NULL;
    return network->strengths && (network->links->rows == 0 ||
                                  RUN_STEP(sum_strengths, run, network->links,
                                           buffer_data(network->strengths), &network->total));
}

void network_free(Network *network) {
    matrix_release(network->links);
    buffer_release(network->strengths);
}

bool network_modularity(Run *run, const Network *network, const uint32_t *labels, double resolution,
                        double *modularity) {
    GroupShares shares = {0};
    if (network->total > 0 &&
        !RUN_STEP(measure_groups, run, network->links, buffer_data(network->strengths),
                  network->total, labels, &shares)) {
        return false;
    }
    *modularity = shares.inside - resolution * shares.expected;
    return true;
}

CostModel with_network_cost(const ModularityParameters *parameters, CostModel model) {
    const Operand *graph = &parameters->graph;
    bool is_lopsided = !graph->graph->matrix->symmetric || graph->select.kind != SELECT_ALL;
    model.entry_bytes *= is_lopsided ? 2 : 1;
    model.passes *= is_lopsided ? 2 : 1;
    if (parameters->weighted) { /* As fp64 and scaled, and a transpose's. */
        model.entry_bytes += is_lopsided ? 48 : 16;
    }
    model.vertex_bytes += 2 * sizeof(uint64_t);
    return model;
}
