#include "engine/linear/typing.h"

#include "engine/algebra/arithmetic.h"
#include "engine/linear/record.h"

/* TYPE_AUTO stands for an operand that has no say. */
static Type promote(Type a, Type b) {
    if (a == TYPE_AUTO || b == TYPE_AUTO) {
        return a == TYPE_AUTO ? b : a;
    }
    return type_promote(a, b);
}

/* The other operand's type if that holds every number exactly, and else the type as written. */
static Type type_beside(ScalarList numbers, Type other) {
    Type written = TYPE_BOOL;
    bool all_fit = other != TYPE_AUTO && other != TYPE_BOOL;
    for (size_t i = 0; i < numbers.count; i++) {
        written = type_promote(written, numbers.items[i].type);
        all_fit = all_fit && scalar_fits(numbers.items[i], other);
    }
    return all_fit && type_kind(written) <= type_kind(other) ? other : written;
}

bool job_reads_values(const LinearJob *job, const Operand *operand) {
    if (operand->kind == OPERAND_NONE) {
        return false;
    }
    return job->operation == &OP_COPY || job->mode == MODE_UNION ||
           (operand == &job->a ? semiring_reads_first(job->semiring)
                               : semiring_reads_second(job->semiring));
}

bool linear_reads_a(const void *parameters) {
    const LinearJob *job = parameters;
    return job_reads_values(job, &job->a);
}

bool linear_reads_b(const void *parameters) {
    const LinearJob *job = parameters;
    return job_reads_values(job, &job->b);
}

static Type stored_type(const LinearJob *job, const Operand *operand) {
    bool has_say = operand->kind == OPERAND_STORED && job_reads_values(job, operand);
    return has_say ? operand->graph->matrix->type : TYPE_AUTO;
}

/* Fills in `written`, and returns the type that holds all the values which the job reads. */
static Type common_type(const LinearJob *job, Type written[2]) {
    const Operand *operands[] = {&job->a, &job->b};
    Type stored = promote(stored_type(job, &job->a), stored_type(job, &job->b));
    Type common = stored;
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        written[i] =
            type_beside(operand_numbers(operands[i]), job->type == TYPE_AUTO ? stored : job->type);
        if (operands[i]->kind != OPERAND_STORED && job_reads_values(job, operands[i])) {
            common = promote(common, written[i]);
        }
    }
    if (job->fill.is_given) {
        common = promote(
            common, type_beside((ScalarList){job->fill.items, COUNT_OF(job->fill.items)}, stored));
    }
    return common == TYPE_AUTO ? TYPE_BOOL : common;
}

/* A position that is shown as an id counts from nowhere. */
static Multiply from_zero(Multiply multiply) {
    int reads = multiply_traits(multiply).reads;
    return reads == READS_I   ? MULTIPLY_FIRSTI
           : reads == READS_K ? MULTIPLY_SECONDI
                              : MULTIPLY_SECONDJ;
}

/* An element-wise operation sums nothing, which is as harmless as `any`. */
static Monoid monoid_of(const LinearJob *job) {
    return job_is_product(job) ? job->semiring.monoid : MONOID_ANY;
}

static Type default_input(const LinearJob *job, Multiply multiply, Type common) {
    Monoid monoid = monoid_of(job);
    Gives gives = multiply_traits(multiply).gives;
    if (job->operation == &OP_COPY) {
        return common == TYPE_BOOL && job->a.kind != OPERAND_STORED ? TYPE_INT64 : common;
    }
    if (multiply_is_comparison(multiply)) {
        return common;
    }
    if (monoid_is_logical(monoid) && (gives == GIVES_LOGIC || gives == GIVES_OPERAND)) {
        return TYPE_BOOL;
    }
    if (gives == GIVES_LOGIC && monoid == MONOID_PLUS && common == TYPE_FP32) {
        return TYPE_FP64; /* It counts, and fp32 stops at 2^24. */
    }
    bool grows = gives == GIVES_ARITHMETIC || monoid_is_arithmetic(monoid);
    return common == TYPE_BOOL || (grows && !type_is_inexact(common)) ? TYPE_INT64 : common;
}

Typing job_typing(const LinearJob *job) {
    Typing typing = {.semiring = semiring_of(monoid_of(job), job->semiring.multiply),
                     .input = job->type};
    Multiply *multiply = &typing.semiring.multiply;
    Monoid monoid = typing.semiring.monoid;
    Type common = common_type(job, typing.written);
    if (job->type == TYPE_AUTO) {
        if (monoid_is_logical(monoid) && *multiply == MULTIPLY_TIMES) {
            *multiply = MULTIPLY_LAND; /* Which cannot wrap or underflow to zero. */
        }
        typing.gives_ids = multiply_is_positional(*multiply);
        *multiply = typing.gives_ids ? from_zero(*multiply) : *multiply;
        typing.input = default_input(job, *multiply, common);
        Gives gives = multiply_traits(*multiply).gives;
        bool sums_values = gives == GIVES_OPERAND || gives == GIVES_EXTREME;
        typing.is_checked =
            job->operation != &OP_COPY && typing.input == TYPE_INT64 &&
            (gives == GIVES_ARITHMETIC || (sums_values && monoid_is_arithmetic(monoid)));
    }
    typing.output = signature_of(typing.semiring, typing.input).output;
    if (multiply_is_positional(*multiply)) {
        Type asked = typing.gives_ids ? TYPE_INT32 : job->type;
        typing.output = monoid_is_logical(monoid) ? TYPE_BOOL : asked;
    }
    return typing;
}

Scalar typing_fill(const LinearJob *job, const Typing *typing) {
    Monoid monoid = typing->semiring.monoid;
    if (job->operation == &OP_COPY && job->a.kind == OPERAND_STORED) {
        return graph_fill(job->a.graph);
    }
    return monoid == MONOID_ANY
               ? scalar_int64(0)
               : scalar_empty_sum(monoid, typing->gives_ids ? TYPE_INT64 : typing->output);
}
