#include "engine/linear/typing.h"

#include "engine/algebra/arithmetic.h"
#include "engine/linear/record.h"

bool job_reads_values(const LinearJob *job, const Operand *operand) {
    if (operand->kind == OPERAND_NONE) {
        return false;
    }
    return job->mode == MODE_UNION ||
           binary_reads(job->semiring.multiply) & (operand == &job->a ? READS_X : READS_Y);
}

bool linear_reads_a(const void *parameters) {
    const LinearJob *job = parameters;
    return job_reads_values(job, &job->a);
}

bool linear_reads_b(const void *parameters) {
    const LinearJob *job = parameters;
    return job_reads_values(job, &job->b);
}

bool job_typing(const LinearJob *job, Typing *typing, Error *error) {
    OperatorUse use = {
        .field = job_is_product(job) ? "semiring" : "operator",
        .x = values_of_operand(&job->a),
        .y = values_of_operand(&job->b),
        .type = job->type,
        .arguments = job->args,
        .positions = job_is_product(job) ? READS_POSITION : READS_I | READS_J,
        .is_union = job->mode == MODE_UNION,
        .fill = {job->fill.items, job->fill.is_given ? COUNT_OF(job->fill.items) : 0},
    };
    return job_is_product(job) ? type_semiring(job->semiring, &use, typing, error)
                               : type_binary(job->semiring.multiply, &use, typing, error);
}

void checked_job_typing(const LinearJob *job, Typing *typing) {
    Error ignored = {0};
    if (!job_typing(job, typing, &ignored)) {
        *typing = (Typing){.semiring = semiring_of(MONOID_ANY, MULTIPLY_PAIR)};
    }
}

Scalar typing_fill(const Typing *typing) {
    Monoid monoid = typing->semiring.monoid;
    if (monoid == MONOID_OWN) {
        return typing->own_monoid.identity;
    }
    return monoid == MONOID_ANY
               ? scalar_int64(0)
               : scalar_empty_sum(monoid, typing->gives_ids ? TYPE_INT64 : typing->output);
}

Scalar fill_as_type(const Graph *graph, Type type) {
    static const Monoid EXTREMES[] = {MONOID_MIN, MONOID_MAX};
    Scalar fill = graph_fill(graph);
    Type own = graph->matrix->type;
    if (type_kind(own) != TYPE_KIND_INTEGER || graph->labels || scalar_is_zero(fill) ||
        !scalar_fits(fill, own) || !(type_kind(type) == TYPE_KIND_INTEGER || type_is_float(type))) {
        return fill;
    }
    for (size_t i = 0; i < COUNT_OF(EXTREMES); i++) {
        if (scalar_same_bits(scalar_cast(fill, own), scalar_empty_sum(EXTREMES[i], own))) {
            return scalar_empty_sum(EXTREMES[i], type);
        }
    }
    return fill;
}
