#include "engine/algebra/type.h"

#include <math.h>

#define TYPE_NAME(constant, name, c_type) name,
const char *const TYPE_NAMES[TYPE_COUNT] = {TYPE_LIST(TYPE_NAME)};

Type type_promote(Type a, Type b) {
    if (a == TYPE_BOOL) {
        return b == TYPE_BOOL ? TYPE_INT64 : b;
    }
    if (b == TYPE_BOOL) {
        return a;
    }
    if (type_is_float(a) != type_is_float(b)) {
        return TYPE_FP64;
    }
    return type_size(a) >= type_size(b) ? a : b;
}

/* A long double holds every value of every type exactly. */
static long double exact(Scalar value) {
    return type_is_float(value.type) ? (long double)scalar_to_double(value)
                                     : (long double)scalar_to_int64(value);
}

bool scalar_fits(Scalar value, Type type) {
    if (isnan(scalar_to_double(value))) {
        return type_is_float(type);
    }
    return exact(scalar_cast(value, type)) == exact(value);
}
