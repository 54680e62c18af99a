/* What the records of the linear algebra operations have in common. */
#pragma once

#include "engine/linear/into.h"

#define MASK_PARAMETER(kind)                                                                       \
    PARAMETER(LinearJob, mask, kind, "Limits the result to where the mask has a nonzero entry.")
#define TYPE_PARAMETER                                                                             \
    PARAMETER(LinearJob, type, PARAMETER_VALUE_TYPE,                                               \
              "The type to compute in. By default it is chosen to keep the answer right.")
#define ARGS_PARAMETER                                                                             \
    PARAMETER(LinearJob, args, PARAMETER_ARGUMENTS, "Named numbers, for expressions.")
#define KEEP_PARAMETER                                                                             \
    {                                                                                              \
        "keep_per_row", PARAMETER_KEEP, offsetof(LinearJob, keep),                                 \
            .help = "The result holds only each row's best entries by `order`, ties by id."        \
    }

#define ENTRIES_PARAMETER                                                                          \
    PARAMETER(LinearJob, a, PARAMETER_MATRIX_OR_VECTOR, "A matrix or a vector.", .required = true, \
              .reads_values = linear_reads_a)
#define OPERATOR_PARAMETER                                                                         \
    {                                                                                              \
        "operator", PARAMETER_OPERATOR, offsetof(LinearJob, semiring.multiply),                    \
            .help = "Combines two values."                                                         \
    }
#define MONOID_PARAMETER                                                                           \
    {                                                                                              \
        "monoid", PARAMETER_MONOID, offsetof(LinearJob, semiring.monoid),                          \
            .help = "How values are summed."                                                       \
    }

#define INTO_HELP "The result is a copy of this operand, updated under the mask."
#define ACCUM_PARAMETER                                                                            \
    PARAMETER(LinearJob, accum, PARAMETER_ACCUM,                                                   \
              "Combines a value x of `into` with the result's y.", .has_no_default = true)
#define CLEAR_PARAMETER                                                                            \
    PARAMETER(LinearJob, clear, PARAMETER_FLAG,                                                    \
              "Drops the entries of `into` that the mask rules out.")
#define INTO_PARAMETERS(kind)                                                                      \
    PARAMETER(LinearJob, into, kind, INTO_HELP, .reads_values = always), ACCUM_PARAMETER,          \
        CLEAR_PARAMETER

#define CHANGED_OUTPUT                                                                             \
    {                                                                                              \
        "changed", OUTPUT_INTEGER,                                                                 \
            .help = "The entries of `into` that were added, removed or given another value."       \
    }

extern const Output INTO_OUTPUTS[];
extern const Output SUM_OUTPUTS[];
extern const char *const SUM_NAMES[SUM_COUNT];

#define LINEAR_STRUCT(record)                                                                      \
    .gives_scores = true, .size = sizeof(LinearJob),                                               \
    .initial = &(const LinearJob)LINEAR_DEFAULTS(record), .annotate = linear_annotate

/* A product's. */
#define LINEAR_RECORD(record)                                                                      \
    LINEAR_STRUCT(record), .check = linear_check, .written_type = linear_written_type

ParameterTest linear_reads_a;
ParameterTest linear_reads_b;

bool linear_check(const void *parameters, Error *error);
bool check_fill(const LinearJob *job, const Typing *typing, Error *error);
bool check_keep(const LinearJob *job, const Typing *typing, Error *error);

Foresight foresee_product(const void *parameters);
Type linear_written_type(const void *parameters, const Operand *operand);

/* By the kernels that will run them. */
Cost mxm_cost(const void *parameters);
Cost spmv_cost(const void *parameters);

/* Of streaming so many entries in, and so many of this type out. */
Cost cost_of_pass(double read, double written, Type type);

/* Of an operation that takes one such pass over its result, and writes that into `into`. */
Cost one_pass_cost(const void *parameters);

/* Those of the operands' `select`, and of `accum`. */
void list_shared_needs(const void *parameters, NeedVisitor visitor);

void list_product_needs(const void *parameters, NeedVisitor visitor);

Sharding mxm_sharding(const void *parameters);
Sharding spmv_sharding(const void *parameters);

void linear_annotate(const void *parameters, Graph *stored);
