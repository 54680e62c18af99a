#include "engine/base/charconv.h"

#include <charconv>

namespace {

template <typename Number> size_t format(char *destination, Number value) {
    return std::to_chars(destination, destination + MAX_NUMBER_LENGTH, value).ptr - destination;
}

template <typename Number> ParseStatus parse(const char *text, size_t length, Number *value) {
    auto [end, error] = std::from_chars(text, text + length, *value);
    if (end != text + length || error == std::errc::invalid_argument) {
        return PARSE_MALFORMED;
    }
    return error == std::errc() ? PARSE_OK : PARSE_OUT_OF_RANGE;
}

} // namespace

size_t format_int64(char *destination, int64_t value) {
    return format(destination, value);
}

size_t format_uint64(char *destination, uint64_t value) {
    return format(destination, value);
}

size_t format_fp32(char *destination, float value) {
    return format(destination, value);
}

size_t format_fp64(char *destination, double value) {
    return format(destination, value);
}

ParseStatus parse_int64(const char *text, size_t length, int64_t *value) {
    return parse(text, length, value);
}

ParseStatus parse_uint64(const char *text, size_t length, uint64_t *value) {
    return parse(text, length, value);
}

ParseStatus parse_fp32(const char *text, size_t length, float *value) {
    return parse(text, length, value);
}

ParseStatus parse_fp64(const char *text, size_t length, double *value) {
    return parse(text, length, value);
}
