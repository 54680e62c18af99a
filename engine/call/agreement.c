#include "engine/call/agreement.h"

#include "engine/ops/distributed_ops.h"

static bool run_alone(Run *run, OperationCall call, OperationInput input, Result *result) {
    Comm *comm = run->comm;
    run->comm = NULL;
    bool done = call_run(run, call, input, result);
    run->comm = comm;
    return done;
}

/* The products, which alone divide among devices, and the algorithms. */
static bool may_vary(OperationCall call) {
    return call.operation->sharding || call_is_on_graph(call);
}

/* All take the copy, so that they agree on its format too, but for a first process whose result has
 * columns in the format of its own. A graph that others hold is an operand, and the same in all. */
static bool follow_first(Run *run, Result *result) {
    Graph *whole = result->whole;
    SCOPED_MATRIX *first = matrix_from_rank(run, whole->matrix, 0);
    bool is_made_here = __atomic_load_n(&whole->references, __ATOMIC_RELAXED) == 1;
    if (first && is_made_here && !(run_leads(run) && result->column_count > 0)) {
        first->symmetric = whole->matrix->symmetric;
        first->loop_free = whole->matrix->loop_free;
        matrix_replace(&whole->matrix, matrix_retain(first));
    }
    return first != NULL;
}

bool call_run_in_step(Run *run, OperationCall call, OperationInput input, Result *result) {
    bool reads_parts = call_reads_parts(call);
    if (!(reads_parts ? call_run : run_alone)(run, call, input, result) ||
        (!reads_parts && result->whole && may_vary(call) && !follow_first(run, result))) {
        return false;
    }
    for (int i = 0; i < result->scalar_count; i++) {
        if (!comm_agree(run, &result->scalars[i].value, sizeof(Scalar))) {
            return false;
        }
    }
    return true;
}
