/* The instruction set of a Function. */
#pragma once

#include "engine/algebra/function.h"
#include "engine/algebra/unary.h"

/* What an operator of two operands takes and gives. */
typedef enum {
    RULE_WRAPPING, /* Numbers. An integer result's low bits depend on the operands' alone. */
    RULE_QUOTIENT, /* Numbers. */
    RULE_POWER,    /* Numbers, and with no `type` integers are made fp64. */
    RULE_MODULO,   /* Real numbers. */
    RULE_EXTREME,  /* Real numbers or bools, of which it gives one. */
    RULE_BITS,     /* Integers or bools. */
    RULE_SHIFT,    /* An integer and an int64. */
    RULE_EQUALITY, /* Numbers, for a bool. */
    RULE_ORDER,    /* Real numbers, for a bool. */
    RULE_LOGIC,    /* Bools. */
    RULE_RANDOM,   /* Two int64s, for a float. */
} Rule;

/* X(constant, spelling, precedence or 0 for a function, rule, expression of x and y that gives T)
 */
#define BINARY_LIST(X)                                                                             \
    X(BINARY_OR, "||", 1, RULE_LOGIC, x | y)                                                       \
    X(BINARY_AND, "&&", 2, RULE_LOGIC, x &y)                                                       \
    X(BINARY_BOR, "|", 3, RULE_BITS, x | y)                                                        \
    X(BINARY_BXOR, "^", 4, RULE_BITS, x ^ y)                                                       \
    X(BINARY_BAND, "&", 5, RULE_BITS, x &y)                                                        \
    X(BINARY_EQ, "==", 6, RULE_EQUALITY, is_equal(x, y))                                           \
    X(BINARY_NE, "!=", 6, RULE_EQUALITY, !is_equal(x, y))                                          \
    X(BINARY_LT, "<", 7, RULE_ORDER, x < y)                                                        \
    X(BINARY_LE, "<=", 7, RULE_ORDER, x <= y)                                                      \
    X(BINARY_GT, ">", 7, RULE_ORDER, x > y)                                                        \
    X(BINARY_GE, ">=", 7, RULE_ORDER, x >= y)                                                      \
    X(BINARY_LEFT, "<<", 8, RULE_SHIFT, shift_of(x, convert<T>(shift_count(y))))                   \
    X(BINARY_RIGHT, ">>", 8, RULE_SHIFT, shift_of(x, convert<T>(-shift_count(y))))                 \
    X(BINARY_PLUS, "+", 9, RULE_WRAPPING, sum_of(x, y))                                            \
    X(BINARY_MINUS, "-", 9, RULE_WRAPPING, difference_of(x, y))                                    \
    X(BINARY_TIMES, "*", 10, RULE_WRAPPING, product_of(x, y))                                      \
    X(BINARY_DIV, "/", 10, RULE_QUOTIENT, quotient_of(x, y))                                       \
    X(BINARY_MODULO, "%", 10, RULE_MODULO, remainder_of(x, y))                                     \
    X(BINARY_MIN, "min", 0, RULE_EXTREME, lesser_of(x, y))                                         \
    X(BINARY_MAX, "max", 0, RULE_EXTREME, greater_of(x, y))                                        \
    X(BINARY_POW, "pow", 0, RULE_POWER, power_of(x, y))                                            \
    X(BINARY_RANDOM, "random", 0, RULE_RANDOM, random_of<T>(x, y))

#define BINARY_CONSTANT(constant, ...) constant,
typedef enum { BINARY_LIST(BINARY_CONSTANT) BINARY_COUNT } Binary;
#undef BINARY_CONSTANT

typedef struct {
    const char *spelling;
    int precedence;
    Rule rule;
} BinaryTraits;

extern const BinaryTraits BINARY_TRAITS[BINARY_COUNT];

/* In the order of their READS_ flags. A position is a uint32. */
typedef enum { INPUT_X, INPUT_Y, INPUT_I, INPUT_K, INPUT_J, INPUT_COUNT } FunctionInput;

typedef enum {
    OPCODE_INPUT,     /* `detail` is a FunctionInput. */
    OPCODE_CONSTANT,  /* Any bytes past its eight are zero. */
    OPCODE_ARGUMENT,  /* `detail` is its place among the function's. */
    OPCODE_CAST,      /* Of a number. */
    OPCODE_UNARY,     /* `detail` is a Unary, whose result has its operand's type. */
    OPCODE_GET_FIELD, /* `detail` is the field's offset. */
    OPCODE_BINARY,    /* `detail` is a Binary. */
    OPCODE_SET_FIELD, /* Of a record and a number. `detail` is the field's offset. */
    OPCODE_CHOOSE,    /* By a bool, between two values of one type. */
} Opcode;

static inline int opcode_operand_count(Opcode opcode) {
    return opcode < OPCODE_CAST ? 0 : opcode < OPCODE_BINARY ? 1 : opcode < OPCODE_CHOOSE ? 2 : 3;
}

enum { MAX_REGISTERS = UINT8_MAX + 1 };

/* Whether finished code is the same with x and y swapped, but for the order of the operands of
 * operators that commute. It may miss one that does, such as a long one. */
bool function_commutes(const Function *function);

/* Settles what the interpreter needs of finished code: uniform values, and registers. An
 * instruction's register is none of its operands'. False if there are too few. */
bool function_assign_registers(Function *function);
