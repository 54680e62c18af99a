#include "engine/algebra/unary.h"

#define UNARY_NAME(constant, name, expression, gives) name,
const char *const UNARY_NAMES[UNARY_COUNT] = {UNARY_LIST(UNARY_NAME)};

UnaryGives unary_gives(Unary unary) {
#define UNARY_GIVES(constant, name, expression, gives) gives,
    static const UnaryGives GIVES[UNARY_COUNT] = {UNARY_LIST(UNARY_GIVES)};
    return GIVES[unary];
}
