#include "engine/graph/edges.h"

#include <inttypes.h>

static const double LARGEST_EXACT = 9007199254740992.0; /* 2^53 */

bool id_check_listed(Run *run, const char *field, size_t position, Id *id) {
    int64_t integer = 0;
    if (id_as_integer(*id, &integer)) {
        *id = (Id){.integer = integer};
        return true;
    }
    if (id->length > MAX_ID_BYTES) {
        return fail(&run->error, STATUS_TOO_LARGE,
                    "`%s[%zu]` has an id that is longer than the limit of %d bytes", field,
                    position, MAX_ID_BYTES);
    }
    return (id->length > 0 && !memchr(id->text, 0, id->length)) ||
           fail(&run->error, STATUS_BAD_FIELD,
                "`%s[%zu]` has an id that is empty or holds a null character", field, position);
}

static bool stays_finite(double given, double cast) {
    return isfinite(cast) || !isfinite(given);
}

bool weight_cast(Scalar *weight, Type type) {
    if (weight->type == type) {
        return true;
    }
    if (scalar_imaginary(*weight) != 0 && !type_is_complex(type)) {
        return false;
    }
    double given = scalar_to_double(*weight);
    Scalar cast = scalar_cast(*weight, type);
    /* From 2^53 on, a float may not be the integer that was written. */
    bool holds = type_is_inexact(type)
                     ? stays_finite(given, scalar_to_double(cast)) &&
                           stays_finite(scalar_imaginary(*weight), scalar_imaginary(cast))
                     : scalar_fits(*weight, type) &&
                           !(type_is_inexact(weight->type) && fabs(given) >= LARGEST_EXACT);
    *weight = cast;
    return holds;
}

bool value_store(Run *run, Scalar value, Type type, void *values, uint64_t slot,
                 uint64_t position) {
    value = type == TYPE_BOOL ? scalar_cast(value, type) : value;
    if (!weight_cast(&value, type)) {
        return fail(&run->error, STATUS_INVALID,
                    "the value at position %" PRIu64
                    " does not fit %s; give a `type` that holds it",
                    position, TYPE_NAMES[type]);
    }
    scalar_store(value, values, slot);
    return true;
}
