// C++: for loops that only move values, and so need a copy for each size and not for each type.
#pragma once

extern "C" {
#include "engine/algebra/type.h"
}

template <size_t SIZE> struct Sized;

template <> struct Sized<1> { using Bits = uint8_t; };

template <> struct Sized<2> { using Bits = uint16_t; };

template <> struct Sized<4> { using Bits = uint32_t; };

template <> struct Sized<8> { using Bits = uint64_t; };

template <> struct Sized<MAX_VALUE_BYTES> { using Bits = RecordBytes; };

// Calls `body` with the Sized of a type's size.
template <class Body> auto with_size(size_t size, Body body) {
    switch (size) {
    case 1:
        return body(Sized<1>{});
    case 2:
        return body(Sized<2>{});
    case 4:
        return body(Sized<4>{});
    case 8:
        return body(Sized<8>{});
    default:
        return body(Sized<MAX_VALUE_BYTES>{});
    }
}
