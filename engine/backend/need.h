/* What a job will ask of a back end that may have to be compiled first. Listing a need is quick,
 * and harmless where a compiled-in kernel serves it, so an operation lists all that it foresees.
 * One that it leaves out is compiled while the job waits. */
#pragma once

#include "engine/backend/registry.h"

typedef enum { NEED_PRODUCT, NEED_MAP } NeedKind;

/* What it points at is read during the visit alone, so it may be on the caller's stack. The values
 * of a function's arguments do not matter, but their types do. */
typedef struct {
    NeedKind kind;
    const KernelQuery *query; /* Only its `operation` and `signature` have to be right. */
    const Function *function;
} Need;

typedef struct {
    void (*visit)(void *context, const Need *need);
    void *context;
} NeedVisitor;

/* A product, with the signature that the back end will be given. */
static inline void need_product(NeedVisitor visitor, const KernelQuery *query) {
    Need need = {NEED_PRODUCT, query, NULL};
    visitor.visit(visitor.context, &need);
}

/* A call of matrix_map. */
static inline void need_map(NeedVisitor visitor, const Function *function) {
    Need need = {NEED_MAP, NULL, function};
    visitor.visit(visitor.context, &need);
}

/* The product whose sums are those of its first operand's values, by the semiring's monoid. */
Signature sums_signature(Semiring semiring, Type type);

/* A sum of values of this type by the semiring's monoid: of a whole matrix, or of its rows or
 * columns. It is an SpMV's need, since that compiles the monoid's own kernels too. */
void need_sum(NeedVisitor visitor, Semiring semiring, Type type);
