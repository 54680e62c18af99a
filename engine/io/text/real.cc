#include "engine/io/text/real.h"

#include <charconv>

template <typename Real>
static RealStatus parse(const char *begin, const char *end, double *value) {
    Real parsed = 0;
    std::from_chars_result result = std::from_chars(begin, end, parsed);
    *value = parsed;
    if (result.ptr != end || result.ec == std::errc::invalid_argument) {
        return REAL_MALFORMED;
    }
    return result.ec == std::errc() ? REAL_OK : REAL_OUT_OF_RANGE;
}

RealStatus real_from_chars(const char *begin, const char *end, bool single, double *value) {
    return single ? parse<float>(begin, end, value) : parse<double>(begin, end, value);
}
