// C++: a real number of any type as one 64-bit word: the bits of the int64, uint64 or fp64 that has
// its value. So code over words needs three versions, and not one for each type.
#pragma once

#include "engine/algebra/values.h"

template <class T> HOST_DEVICE T from_word(uint64_t word) {
    T value;
    memcpy(&value, &word, sizeof value);
    return value;
}

template <class T> HOST_DEVICE uint64_t to_word(T value) {
    if constexpr (IS_FLOAT<T>) {
        double wide = value;
        uint64_t word = 0;
        memcpy(&word, &wide, sizeof word);
        return word;
    } else {
        return static_cast<uint64_t>(value); // NOLINT(*-signed-char-misuse,cert-str34-c)
    }
}

// The type whose bits a word of this type has.
PORTABLE Type word_type(Type type) {
    return type_is_float(type) ? TYPE_FP64 : type == TYPE_UINT64 ? TYPE_UINT64 : TYPE_INT64;
}

PORTABLE Scalar word_as_scalar(uint64_t word, Type type) {
    Scalar scalar = scalar_zero(word_type(type));
    scalar.as.words[0] = word;
    return scalar;
}

PORTABLE uint64_t scalar_as_word(Scalar scalar) {
    return scalar_cast(scalar, word_type(scalar.type)).as.words[0];
}
