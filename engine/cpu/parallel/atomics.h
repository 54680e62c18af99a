// Access to memory that other threads use too, on the CPU: see engine/parallel/README.md.
#pragma once

#include <stdint.h>

inline namespace openmp {

struct Atomics {
    template <class T> static T load(const T *address) {
        T value;
        __atomic_load(address, &value, __ATOMIC_RELAXED);
        return value;
    }

    template <class T> static T peek(const T *address) {
        return load(address);
    }

    template <class T> static void store(T *address, T value) {
        __atomic_store(address, &value, __ATOMIC_RELAXED);
    }

    template <class T> static T exchange(T *address, T value) {
        return load(address) == value ? value
                                      : __atomic_exchange_n(address, value, __ATOMIC_RELAXED);
    }

    template <class T> static T compare_and_swap(T *address, T expected, T value) {
        __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
        return expected;
    }

    template <class T> static T fetch_min(T *address, T value) {
        T before = load(address);
        while (value < before && !replace(address, before, value)) {
        }
        return before;
    }

    template <class T> static T fetch_or(T *address, T bits) {
        T before = load(address);
        return (bits & ~before) == 0 ? before : __atomic_fetch_or(address, bits, __ATOMIC_RELAXED);
    }

    static void add(uint64_t *address, uint64_t term) {
        __atomic_fetch_add(address, term, __ATOMIC_RELAXED);
    }

    static void add(double *address, double term) {
        double before = load(address);
        while (!replace(address, before, before + term)) {
        }
    }

    template <class T> static T count_down(T *address, T floor) {
        T before = load(address);
        return before > floor ? __atomic_fetch_sub(address, 1, __ATOMIC_RELAXED) : before;
    }

  private:
    template <class T> static bool replace(T *address, T &expected, T value) {
        return __atomic_compare_exchange(address, &expected, &value, true, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED);
    }
};

// The same for a phase that one thread has to itself.
struct Unshared {
    template <class T> static T load(const T *address) {
        return *address;
    }

    template <class T> static T exchange(T *address, T value) {
        T before = *address;
        *address = value;
        return before;
    }

    template <class T> static T compare_and_swap(T *address, T expected, T value) {
        return exchange(address, *address == expected ? value : *address);
    }

    template <class T> static T fetch_min(T *address, T value) {
        return exchange(address, value < *address ? value : *address);
    }

    template <class T> static T fetch_or(T *address, T bits) {
        return exchange(address, *address | bits);
    }

    template <class T> static void add(T *address, T term) {
        *address += term;
    }

    template <class T> static T count_down(T *address, T) {
        return (*address)--;
    }
};

} // namespace openmp
