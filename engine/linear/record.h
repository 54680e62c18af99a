/* What the records of the linear algebra operations have in common. */
#pragma once

#include "engine/linear/linear.h"

#define MASK_PARAMETER(kind)                                                                       \
    PARAMETER(LinearJob, mask, kind, "Only where this has an entry that is not zero.")
#define TYPE_PARAMETER                                                                             \
    PARAMETER(LinearJob, type, PARAMETER_VALUE_TYPE, "By default one that keeps the answer right.")
#define ARGS_PARAMETER                                                                             \
    PARAMETER(LinearJob, args, PARAMETER_ARGUMENTS, "Named numbers, for expressions.")
#define KEEP_PARAMETER                                                                             \
    {                                                                                              \
        "keep_per_row", PARAMETER_KEEP, offsetof(LinearJob, keep),                                 \
            .help = "The result holds only each row's best entries by `order`, ties by id."        \
    }

#define LINEAR_RECORD(record)                                                                      \
    .gives_scores = true, .size = sizeof(LinearJob),                                               \
    .initial = &(const LinearJob)LINEAR_DEFAULTS(record), .check = linear_check,                   \
    .written_type = linear_written_type, .annotate = linear_annotate

ParameterTest linear_reads_a;
ParameterTest linear_reads_b;

bool linear_check(const void *parameters, Error *error);

Foresight foresee_product(const void *parameters);
Foresight foresee_elementwise(const void *parameters);
Type linear_written_type(const void *parameters, const Operand *operand);

/* By the kernels that will run them. */
Cost mxm_cost(const void *parameters);
Cost spmv_cost(const void *parameters);
Cost elementwise_cost(const void *parameters);

void list_product_needs(const void *parameters, NeedVisitor visitor);

Sharding mxm_sharding(const void *parameters);
Sharding spmv_sharding(const void *parameters);

void linear_annotate(const void *parameters, Graph *stored);
