/* A function is an expression whose types are settled: three-address code, which the CPU interprets
 * and a GPU compiles. It has no pointers but to its types' records, so it may be copied. */
#pragma once

#include "engine/algebra/record.h"
#include "engine/algebra/semiring.h"

enum { MAX_FUNCTION_ARGUMENTS = 16, MAX_INSTRUCTIONS = 544 };

/* An instruction's value is known by the instruction's place in the code. */
typedef struct {
    uint8_t opcode; /* An Opcode of expression/code.h, which says what `detail` is. */
    uint8_t detail;
    uint8_t type;         /* Of its value. */
    uint8_t home;         /* The interpreter's register for that value. */
    bool is_uniform;      /* The same for all operands, so worked out once for a batch, */
    bool is_spread;       /* and then copied across the batch. */
    uint16_t operands[4]; /* Earlier instructions, or a constant's eight bytes. */
} Instruction;

struct Function {
    ValueType x; /* An operand that it does not read is a bool. */
    ValueType y;
    ValueType output;
    int reads;     /* A sum of READS_ flags. */
    bool commutes; /* Its code shows that x and y may be swapped. */

    /* The named numbers that it reads. Its code does not depend on their values. */
    Scalar arguments[MAX_FUNCTION_ARGUMENTS];
    int argument_count;

    int register_count;
    int widest; /* The size of its largest type. */
    int result; /* The instruction whose value it gives. */
    int length;
    Instruction code[MAX_INSTRUCTIONS]; /* Unset past `length`. */
};

/* Its operands, its sums and these values have one type. */
struct OwnMonoid {
    Function plus;
    Scalar identity;
    bool has_terminal;
    Scalar terminal;
};
