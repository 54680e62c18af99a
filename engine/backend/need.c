#include "engine/backend/need.h"

void need_sum(NeedVisitor visitor, Semiring semiring, Type type) {
    KernelQuery query = {
        .operation = KERNEL_SPMV,
        .signature = {semiring_with_multiply(semiring, MULTIPLY_FIRST), type, type, type},
    };
    need_product(visitor, &query);
}
