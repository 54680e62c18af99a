/* A function is an expression whose types are settled: three-address code, which the CPU interprets
 * and a GPU compiles. It has no pointers but to its types' records, so it may be copied. */
#pragma once

#include "engine/algebra/record.h"
#include "engine/algebra/semiring.h"

enum { MAX_FUNCTION_ARGUMENTS = 16 };

struct Function {
    ValueType x; /* An operand that it does not read is a bool. */
    ValueType y;
    ValueType output;
    int reads; /* A sum of READS_ flags. */

    /* The named numbers that it reads. Its code does not depend on their values. */
    Scalar arguments[MAX_FUNCTION_ARGUMENTS];
    int argument_count;
};

/* Its operands, its sums and these values have one type. */
struct OwnMonoid {
    Function plus;
    Scalar identity;
    bool has_terminal;
    Scalar terminal;
};
