// For steps in which many threads offer a value to one minimum.
#pragma once

#include <parallel/loops.h>

// Most offers lose, and looking first spares them a turn at the address.
template <class T> DEVICE void lower_to(T *least, T value) {
    if (value < Atomics::load(least)) {
        Atomics::fetch_min(least, value);
    }
}
