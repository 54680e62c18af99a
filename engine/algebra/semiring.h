/* Monoids and multiplies. These two lists yield the names, the parser and both back ends'
 * dispatch; arithmetic.h gives them their meaning. */
#pragma once

#include "engine/algebra/type.h"

/* X(constant, name) */
#define MONOID_LIST(X)                                                                             \
    X(MONOID_PLUS, "plus")                                                                         \
    X(MONOID_TIMES, "times")                                                                       \
    X(MONOID_MIN, "min")                                                                           \
    X(MONOID_MAX, "max")                                                                           \
    X(MONOID_ANY, "any")                                                                           \
    X(MONOID_LOR, "lor")                                                                           \
    X(MONOID_LAND, "land")                                                                         \
    X(MONOID_LXOR, "lxor")

/* X(constant, name, its form with the operands swapped, reads the first, reads the second).
 * One with no name cannot be asked for: it exists as another's flipped form. */
#define MULTIPLY_LIST(X)                                                                           \
    X(MULTIPLY_TIMES, "times", MULTIPLY_TIMES, true, true)                                         \
    X(MULTIPLY_PLUS, "plus", MULTIPLY_PLUS, true, true)                                            \
    X(MULTIPLY_MINUS, "minus", MULTIPLY_REVERSE_MINUS, true, true)                                 \
    X(MULTIPLY_MIN, "min", MULTIPLY_MIN, true, true)                                               \
    X(MULTIPLY_MAX, "max", MULTIPLY_MAX, true, true)                                               \
    X(MULTIPLY_FIRST, "first", MULTIPLY_SECOND, true, false)                                       \
    X(MULTIPLY_SECOND, "second", MULTIPLY_FIRST, false, true)                                      \
    X(MULTIPLY_PAIR, "pair", MULTIPLY_PAIR, false, false)                                          \
    X(MULTIPLY_LAND, "land", MULTIPLY_LAND, true, true)                                            \
    X(MULTIPLY_LOR, "lor", MULTIPLY_LOR, true, true)                                               \
    X(MULTIPLY_REVERSE_MINUS, NULL, MULTIPLY_MINUS, true, true)

#define OPERATOR_CONSTANT(constant, ...) constant,
typedef enum { MONOID_LIST(OPERATOR_CONSTANT) MONOID_COUNT } Monoid;
typedef enum { MULTIPLY_LIST(OPERATOR_CONSTANT) MULTIPLY_COUNT } Multiply;
#undef OPERATOR_CONSTANT

extern const char *const MONOID_NAMES[MONOID_COUNT];
extern const char *const MULTIPLY_NAMES[MULTIPLY_COUNT];

typedef struct {
    Monoid monoid;
    Multiply multiply;
} Semiring;

/* Reads MONOID_MULTIPLY, such as "min_plus". */
bool semiring_parse(const char *name, Semiring *semiring);

bool monoid_is_logical(Monoid monoid);
Multiply multiply_flip(Multiply multiply);
bool multiply_reads_first(Multiply multiply);
bool multiply_reads_second(Multiply multiply);
