/* The atomics. They are real ones, since a cooperative launch runs its blocks side by side. */
#pragma once

#include "sim/language.h"

namespace sim {

template <class T> using Word = OneOf<T, int, unsigned>;
template <class T> using Integer = OneOf<T, int, unsigned, long long, unsigned long long>;
template <class T> using Addable = OneOf<T, int, unsigned, unsigned long long, float, double>;
template <class T> using Exchangeable = OneOf<T, int, unsigned, unsigned long long, float>;
template <class T> using Swappable = OneOf<T, int, unsigned, unsigned long long, unsigned short>;

template <class T, class Change> T update(T *address, Change change) {
    T old;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    T changed;
    do {
        changed = change(old);
    } while (!__atomic_compare_exchange(address, &old, &changed, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED));
    return old;
}

} // namespace sim

template <class T> T atomicAdd(T *address, sim::Addable<T> value) {
    if constexpr (std::is_integral_v<T>) {
        return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
    } else {
        return sim::update(address, [=](T old) { return old + value; });
    }
}

template <class T> T atomicSub(T *address, sim::Word<T> value) {
    return __atomic_fetch_sub(address, value, __ATOMIC_RELAXED);
}

template <class T> T atomicExch(T *address, sim::Exchangeable<T> value) {
    return sim::update(address, [=](T) { return value; });
}

template <class T> T atomicMin(T *address, sim::Integer<T> value) {
    return sim::update(address, [=](T old) { return value < old ? value : old; });
}

template <class T> T atomicMax(T *address, sim::Integer<T> value) {
    return sim::update(address, [=](T old) { return value > old ? value : old; });
}

template <class T> T atomicAnd(T *address, sim::Integer<T> value) {
    return __atomic_fetch_and(address, value, __ATOMIC_RELAXED);
}

template <class T> T atomicOr(T *address, sim::Integer<T> value) {
    return __atomic_fetch_or(address, value, __ATOMIC_RELAXED);
}

template <class T> T atomicXor(T *address, sim::Integer<T> value) {
    return __atomic_fetch_xor(address, value, __ATOMIC_RELAXED);
}

template <class T> T atomicCAS(T *address, sim::Swappable<T> expected, sim::Swappable<T> value) {
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return expected;
}

inline unsigned atomicInc(unsigned *address, unsigned limit) {
    return sim::update(address, [=](unsigned old) { return old >= limit ? 0 : old + 1; });
}
