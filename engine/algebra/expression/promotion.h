/* The type in which two of an expression's values meet. */
#pragma once

#include "engine/algebra/record.h"

typedef struct {
    Type type;
    /* A number that is written out or an untyped argument, or made of those and bools alone. It
     * is held in its kind's widest type, and takes the type of what it meets. */
    bool is_weak;
    bool is_position;      /* So never negative. */
    bool is_negative;      /* Known of an integer argument. */
    const Scalar *literal; /* Its value if the text gives it, or NULL. */
} TermType;

/* What an operand of this type is computed in when the job names none. */
Type default_operand_type(Type stored);

/* The type that holds a weak value of this type's kind. */
Type weak_type(Type type);

/* `chosen` is the job's type or TYPE_AUTO. With `wraps`, an integer that is too wide may be cut,
 * since the result is the same. TYPE_AUTO if no integer type holds both. */
TermType typing_join(TermType a, TermType b, Type chosen, bool wraps);
