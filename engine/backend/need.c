#include "engine/backend/need.h"

Signature sums_signature(Semiring semiring, Type type) {
    return (Signature){semiring_with_multiply(semiring, MULTIPLY_FIRST), type, type, type};
}

/* A built-in monoid's sum of a whole matrix is compiled in for every type. */
void need_sum(NeedVisitor visitor, Semiring semiring, Type type) {
    if (semiring.monoid == MONOID_OWN) {
        KernelQuery query = {.operation = KERNEL_SPMV, .signature = sums_signature(semiring, type)};
        need_product(visitor, &query);
    }
}
