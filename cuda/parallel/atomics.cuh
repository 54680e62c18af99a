// Access to memory that other threads use too, on the GPU: see engine/parallel/README.md.
#pragma once

#include "cuda/common/warp.cuh"

struct Atomics {
    // The L1 caches are not coherent.
    template <class T> static __device__ T load(const T *address) {
        return __ldcg(address);
    }

    template <class T> static __device__ T peek(const T *address) {
        return *address;
    }

    template <class T> static __device__ void store(T *address, T value) {
        *address = value;
    }

    template <class T> static __device__ T exchange(T *address, T value) {
        return atomicExch(word(address), value);
    }

    template <class T> static __device__ T compare_and_swap(T *address, T expected, T value) {
        return atomicCAS(word(address), expected, value);
    }

    template <class T> static __device__ T fetch_min(T *address, T value) {
        return atomicMin(word(address), value);
    }

    template <class T> static __device__ T fetch_max(T *address, T value) {
        return atomicMax(word(address), value);
    }

    template <class T> static __device__ T fetch_or(T *address, T bits) {
        return atomicOr(word(address), bits);
    }

    template <class T> static __device__ T add(T *address, T term) {
        return atomicAdd(word(address), term);
    }

    // Looking first would only double the wait.
    template <class T> static __device__ T count_down(T *address, T) {
        return atomicSub(address, 1);
    }

  private:
    template <class T> static __device__ T *word(T *address) {
        return address;
    }

    static __device__ Counter *word(uint64_t *address) {
        return reinterpret_cast<Counter *>(address);
    }
};
