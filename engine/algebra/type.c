#include "engine/algebra/type.h"

#define TYPE_NAME(constant, name, c_type, member, kind, numpy) name,
const char *const TYPE_NAMES[TYPE_COUNT] = {TYPE_LIST(TYPE_NAME)};

#define NUMPY_NAME(constant, name, c_type, member, kind, numpy) numpy,
static const char *const NUMPY_NAMES[TYPE_COUNT] = {TYPE_LIST(NUMPY_NAME)};

_Static_assert(sizeof(((Scalar *)NULL)->as) == MAX_VALUE_BYTES, "a type is too wide for a Scalar");

const char *type_numpy_name(Type type) {
    return NUMPY_NAMES[type];
}

static Type signed_type_holding(Type type) {
    if (!type_is_unsigned(type)) {
        return type;
    }
    return type == TYPE_UINT8    ? TYPE_INT16
           : type == TYPE_UINT16 ? TYPE_INT32
           : type == TYPE_UINT32 ? TYPE_INT64
                                 : TYPE_FP64;
}

static bool is_single_precision(Type type) {
    return type == TYPE_FP32 || type == TYPE_FC32;
}

Type type_promote(Type a, Type b) {
    if (a == TYPE_BOOL || b == TYPE_BOOL) {
        return a == TYPE_BOOL ? b : a;
    }
    if (type_is_unsigned(a) != type_is_unsigned(b)) {
        a = signed_type_holding(a);
        b = signed_type_holding(b);
    }
    if (type_kind(a) == type_kind(b)) {
        return type_size(a) >= type_size(b) ? a : b;
    }
    if (type_is_complex(a) || type_is_complex(b)) {
        return is_single_precision(a) && is_single_precision(b) ? TYPE_FC32 : TYPE_FC64;
    }
    return TYPE_FP64;
}

/* A long double holds every real value of every type exactly. */
static long double real_part(Scalar value) {
    if (value.type == TYPE_UINT64) {
        return (long double)value.as.uint64;
    }
    return type_is_inexact(value.type) ? (long double)scalar_to_double(value)
                                       : (long double)scalar_to_int64(value);
}

static bool same_number(long double a, long double b) {
    return a == b || (isnan(a) && isnan(b));
}

bool scalar_fits(Scalar value, Type type) {
    Scalar cast = scalar_cast(value, type);
    return same_number(real_part(cast), real_part(value)) &&
           same_number(scalar_imaginary(cast), scalar_imaginary(value));
}

Type type_with_fill(Type type, Scalar fill) {
    if (scalar_imaginary(fill) != 0) {
        return type == TYPE_FC32 ? TYPE_FC32 : TYPE_FC64;
    }
    if (type_is_inexact(type) || scalar_fits(fill, type)) {
        return type;
    }
    return scalar_fits(fill, TYPE_INT64) ? type_promote(type, TYPE_INT64) : TYPE_FP64;
}
