#include "engine/algebra/expression/promotion.h"

Type default_operand_type(Type stored) {
    return type_kind(stored) == TYPE_KIND_INTEGER && stored != TYPE_UINT64 ? TYPE_INT64 : stored;
}

Type weak_type(Type type) {
    return type_is_complex(type) ? TYPE_FC64
           : type_is_float(type) ? TYPE_FP64
                                 : default_operand_type(type);
}

/* A fraction may be rounded, but not to zero or infinity. */
static bool suits_single_precision(const Scalar *literal) {
    if (!literal || scalar_fits(*literal, TYPE_FP32)) {
        return true;
    }
    return literal->type == TYPE_FP64 && isnormal(scalar_to_float(*literal));
}

static Type join_typed(TermType a, TermType b, Type chosen) {
    Type type = type_promote(a.type, b.type);
    if (!type_is_integer(a.type) || !type_is_integer(b.type) || type_is_integer(type)) {
        return type;
    }
    return a.is_position || b.is_position ? TYPE_UINT64 : chosen;
}

static Type join_weak(TermType typed, TermType weak, Type chosen, bool wraps) {
    if (type_is_inexact(typed.type)) {
        bool keeps = typed.type == chosen || suits_single_precision(weak.literal);
        Type type = keeps ? typed.type : weak_type(typed.type);
        return type_is_complex(weak.type) ? type_promote(type, TYPE_FC32) : type;
    }
    if (type_is_inexact(weak.type)) {
        return weak.type;
    }
    /* An argument's size has no say, so only a 64-bit type is taken to hold it. */
    bool fits = weak.literal
                    ? scalar_fits(*weak.literal, typed.type)
                    : (typed.type == TYPE_UINT64 && !weak.is_negative) || typed.type == weak.type;
    return fits || wraps ? typed.type : join_typed(typed, weak, chosen);
}

TermType typing_join(TermType a, TermType b, Type chosen, bool wraps) {
    if (a.type == TYPE_BOOL || b.type == TYPE_BOOL) {
        TermType other = a.type == TYPE_BOOL ? b : a;
        return (TermType){.type = other.type, .is_weak = other.is_weak};
    }
    if (a.is_weak && b.is_weak) {
        bool are_integers = type_is_integer(a.type) && type_is_integer(b.type);
        Type type = are_integers && a.type != b.type ? TYPE_UINT64 : type_promote(a.type, b.type);
        return (TermType){.type = type, .is_weak = true};
    }
    return (TermType){.type = a.is_weak   ? join_weak(b, a, chosen, wraps)
                              : b.is_weak ? join_weak(a, b, chosen, wraps)
                                          : join_typed(a, b, chosen)};
}
