// A view's values, iso or not, for C++. This header compiles under NVRTC.
#pragma once

#include "engine/algebra/values.h"

extern "C" {
#include "engine/matrix/reading.h"
}

// Of a type that only the kernel knows.
struct AnyValues {
    const void *stored;
    Scalar iso;
};

PORTABLE AnyValues values_in(const View &view) {
    return {view.values, view.iso_value};
}

template <class T> struct Values {
    const T *stored;
    T iso;

    HOST_DEVICE explicit Values(const AnyValues &values)
        : stored(static_cast<const T *>(values.stored)), iso(from_scalar<T>(values.iso)) {
    }

    HOST_DEVICE explicit Values(const View &view)
        : stored(static_cast<const T *>(view.values)), iso(from_scalar<T>(view.iso_value)) {
    }

    HOST_DEVICE T operator[](uint64_t slot) const {
        return stored ? stored[slot] : iso;
    }
};
