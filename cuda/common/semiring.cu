#include "cuda/common/semiring.cuh"

static_assert(RING_ARGUMENTS == MAX_FUNCTION_ARGUMENTS, "a kernel takes all of a function's");

static void copy_arguments(const Function &function, RecordBytes *arguments) {
    for (int i = 0; i < function.argument_count; i++) {
        arguments[i] = function.arguments[i].as.record;
    }
}

RingParameters ring_parameters(const Semiring &semiring) {
    RingParameters parameters = {};
    parameters.monoid = semiring.monoid;
    parameters.multiply = semiring.multiply;
    if (semiring.monoid == MONOID_OWN) {
        const OwnMonoid &monoid = *semiring.own_monoid;
        parameters.has_terminal = monoid.has_terminal;
        parameters.identity = monoid.identity.as.record;
        parameters.terminal = monoid.terminal.as.record;
        copy_arguments(monoid.plus, parameters.plus_arguments);
    }
    if (semiring.multiply == MULTIPLY_OWN) {
        copy_arguments(*semiring.own_multiply, parameters.times_arguments);
    }
    return parameters;
}
