#include "engine/algebra/type.h"

#define TYPE_NAME(constant, name, c_type, member, kind, numpy) name,
const char *const TYPE_NAMES[TYPE_COUNT] = {TYPE_LIST(TYPE_NAME)};

#define NUMPY_NAME(constant, name, c_type, member, kind, numpy) numpy,
static const char *const NUMPY_NAMES[TYPE_COUNT] = {TYPE_LIST(NUMPY_NAME)};

_Static_assert(sizeof(((Scalar *)NULL)->as) == MAX_VALUE_BYTES, "a type is too wide for a Scalar");

const char *type_numpy_name(Type type) {
    return NUMPY_NAMES[type];
}

Type type_promote(Type a, Type b) {
    if (a == TYPE_BOOL || b == TYPE_BOOL) {
        return a == TYPE_BOOL ? b : a;
    }
    if (type_kind(a) != type_kind(b)) {
        return type_is_complex(a) || type_is_complex(b) ? TYPE_FC64 : TYPE_FP64;
    }
    return type_size(a) >= type_size(b) ? a : b;
}

/* A long double holds every real value of every type exactly. */
static long double real_part(Scalar value) {
    return type_is_inexact(value.type) ? (long double)scalar_to_double(value)
                                       : (long double)scalar_to_int64(value);
}

bool scalar_fits(Scalar value, Type type) {
    if (scalar_imaginary(value) != 0) {
        return type_is_complex(type);
    }
    if (isnan(scalar_to_double(value))) {
        return type_is_inexact(type);
    }
    return real_part(scalar_cast(value, type)) == real_part(value);
}

Type type_with_fill(Type type, Scalar fill) {
    if (scalar_imaginary(fill) != 0) {
        return TYPE_FC64;
    }
    if (type_is_inexact(type) || scalar_fits(fill, type)) {
        return type;
    }
    return scalar_fits(fill, TYPE_INT64) ? TYPE_INT64 : TYPE_FP64;
}
