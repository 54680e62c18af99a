#include "engine/program/bind.h"

#include <math.h>

#include "engine/device/memory.h"
#include "engine/io/vector.h"

static const char *kind_of(const Local *local) {
    return !local->graph ? "a scalar" : graph_is_vector(local->graph) ? "a vector" : "a matrix";
}

static const char *kind_taken(const Reference *reference) {
    if (reference->takes_matrix) {
        return reference->takes_vector ? "a matrix or a vector" : "a matrix";
    }
    return reference->takes_vector ? "a vector" : "a number";
}

static bool is_taken(const Reference *reference, const Local *local) {
    if (local->graph) {
        return graph_is_vector(local->graph) ? reference->takes_vector : reference->takes_matrix;
    }
    /* A number stands for a vector that has it in every entry. */
    return reference->kind == REFERENCE_OPERAND ? reference->takes_vector && !reference->lists_ids
                                                : reference->kind != REFERENCE_VERTICES;
}

static bool refuse_number(ProgramState *state, const Reference *reference, const char *expected) {
    const Local *local = &state->locals[reference->local];
    const char *name = state->program->names[reference->local].plain;
    if (type_kind(local->number.type) >= TYPE_KIND_COMPLEX) {
        return fail(&state->run->error, STATUS_MISMATCH, "`%s` must be %s, but %s is %s",
                    reference->field, expected, name, TYPE_NAMES[local->number.type]);
    }
    return fail(&state->run->error, STATUS_INVALID, "`%s` must be %s, but %s is %.15g",
                reference->field, expected, name, scalar_to_double(local->number));
}

/* A value that is only foreseen leaves the parameter at its default, which is in range. */
static bool write_real(ProgramState *state, const Reference *reference, const Local *local,
                       double *target) {
    if (type_kind(local->number.type) >= TYPE_KIND_COMPLEX) {
        return refuse_number(state, reference, "a real number");
    }
    if (local->is_foreseen) {
        return true;
    }
    *target = scalar_to_double(local->number);
    return isfinite(*target) || refuse_number(state, reference, "finite");
}

static bool write_integer(ProgramState *state, const Reference *reference, const Local *local,
                          int64_t *target) {
    bool is_count = reference->kind == REFERENCE_COUNT;
    const char *expected = is_count ? "a whole number, 1 or more" : "a whole number";
    if (type_kind(local->number.type) >= TYPE_KIND_COMPLEX) {
        return refuse_number(state, reference, expected);
    }
    if (local->is_foreseen) {
        *target = is_count ? 1 : *target;
        return true;
    }
    *target = scalar_to_int64(local->number);
    return (scalar_fits(local->number, TYPE_INT64) && *target > (is_count ? 0 : NOT_GIVEN)) ||
           refuse_number(state, reference, expected);
}

static Graph *graph_for(ProgramState *state, const Reference *reference, const Operand *operand,
                        Graph *graph) {
    bool is_outline = reference->kind == REFERENCE_VERTICES;
    if (!is_outline && operand->as != AS_DIAGONAL) {
        return graph;
    }
    Graph *made = is_outline ? vertices_outline(state->run, graph, reference->side)
                             : vector_with_ids(state->run, graph);
    state->lent[state->lent_count++] = made;
    return made;
}

/* A bound is compared with positions among the labels, which the reader finds for a stored name. */
static bool write_operand(ProgramState *state, const Reference *reference, const Local *local,
                          Operand *operand) {
    if (!local->graph) {
        operand->kind = OPERAND_NUMBER;
        operand->number = local->number;
        return true;
    }
    operand->graph = graph_for(state, reference, operand, local->graph);
    return operand->graph &&
           (operand->select.kind != SELECT_VALUE || !operand->graph->labels ||
            fail(&state->run->error, STATUS_MISMATCH,
                 "`%s`: the values of %s are text ids, so `select` cannot compare them with a "
                 "number; number them with a `copy` step and \"type\": \"int64\"",
                 reference->field, state->program->names[reference->local].plain));
}

static bool write_local(ProgramState *state, const Reference *reference, void *parameters) {
    const Local *local = &state->locals[reference->local];
    if (!is_taken(reference, local)) {
        return fail(&state->run->error, STATUS_MISMATCH, "`%s` must be %s, but %s is %s",
                    reference->field, kind_taken(reference),
                    state->program->names[reference->local].plain, kind_of(local));
    }
    void *target = (char *)parameters + reference->offset;
    switch (reference->kind) {
    case REFERENCE_OPERAND:
    case REFERENCE_VERTICES:
        return write_operand(state, reference, local, target);
    case REFERENCE_SCALAR:
        *(Scalar *)target = local->number;
        return true;
    case REFERENCE_INTEGER:
    case REFERENCE_COUNT:
        return write_integer(state, reference, local, target);
    case REFERENCE_REAL:
        return write_real(state, reference, local, target);
    case REFERENCE_VERTEX:
        return write_integer(state, reference, local, &((Id *)target)->integer);
    case REFERENCE_ARGUMENT:
        state->arguments[reference->offset].value = local->number;
        return true;
    }
    return false;
}

static bool write_locals(ProgramState *state, const ProgramStep *step, OperationCall call) {
    const Arguments *own = call_arguments(step->call);
    Arguments arguments;
    if (!state_arguments(state, own ? *own : (Arguments){0}, step->mentions, &arguments)) {
        return false;
    }
    if (own) {
        *call_arguments(call) = arguments;
    }
    call_share_arguments(call, arguments);
    state_unbind(state);
    for (int i = 0; i < step->reference_count; i++) {
        if (!write_local(state, &step->references[i], call.parameters)) {
            return false;
        }
    }
    return true;
}

static uint64_t digest_of(const ProgramState *state, const ProgramStep *step) {
    uint64_t digest = 1;
    for (int i = 0; i < step->reference_count; i++) {
        digest = local_digest(digest, &state->locals[step->references[i].local]);
    }
    LocalSet mentions = step->mentions;
    for (int local = locals_take(&mentions); local != NO_LOCAL; local = locals_take(&mentions)) {
        digest = local_digest(digest, &state->locals[local]);
    }
    return digest;
}

/* An algorithm's checks ask about its graph's ids, and a number may be out of range. */
static bool checks_more_than_types(const ProgramState *state, const ProgramStep *step) {
    bool takes_number = false;
    for (int i = 0; i < step->reference_count; i++) {
        takes_number |= !state->locals[step->references[i].local].graph;
    }
    return takes_number || call_is_on_graph(step->call);
}

static Graph *vector_of_literal(Run *run, OperationCall call, const Operand *operand) {
    const Operation *operation = call.operation;
    Type type =
        operation->written_type ? operation->written_type(call.parameters, operand) : TYPE_AUTO;
    type = type == TYPE_AUTO ? operand_value_type(operand).type : type;
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    Graph *vector = vector_from_literal(&host, &operand->literal, NULL, type);
    run_end_part(&host, run);
    return vector;
}

/* As stored vectors they are built, sent to the device and matched by id only once. Each takes its
 * type while the others are still as they were written. That of `into` depends on the result. */
static bool store_literals(Run *run, OperationCall call, BoundCall *bound) {
    Operand *operands[MAX_CALL_INPUTS];
    int count = 0;
    FOR_EACH_PARAMETER (parameter, call.operation) {
        Operand *operand = call_argument(call, parameter);
        if (parameter_is_operand(parameter) && operand->kind == OPERAND_LITERAL &&
            strcmp(parameter->name, "into") != 0) {
            graph_release(bound->literals[count]);
            bound->literals[count] = vector_of_literal(run, call, operand);
            operands[count++] = operand;
        }
    }
    for (int i = 0; i < count; i++) {
        operands[i]->kind = OPERAND_STORED;
        operands[i]->graph = bound->literals[i];
        operands[i]->literal = (Literal){0};
    }
    return !failed(&run->error);
}

bool state_bind(ProgramState *state, const ProgramStep *step, OperationCall *call) {
    Run *run = state->run;
    BoundCall *bound = &state->calls[step->number];
    size_t size = step->call.operation->size;
    uint64_t digest = digest_of(state, step);
    bool is_new = !bound->parameters || digest != bound->checked_for;
    if (!bound->parameters && !(bound->parameters = memory_allocate(run, 1, size))) {
        return false;
    }
    if (is_new) {
        memcpy(bound->parameters, step->call.parameters, size);
        bound->checked_for = digest;
    }
    *call = (OperationCall){step->call.operation, bound->parameters};
    if (!write_locals(state, step, *call) ||
        ((is_new || checks_more_than_types(state, step)) && !call_check(*call, &run->error))) {
        return false;
    }
    return !is_new || !step->is_in_loop || state->is_rehearsal || store_literals(run, *call, bound);
}
