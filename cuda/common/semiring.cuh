// Finding a kernel for a ring: compiled in, generic, or made at run time.
#pragma once

#include "cuda/common/warp.cuh"
#include "cuda/compiler/compiler.cuh"
#include "cuda/kernels/ring.cuh"

// X(input, output, monoid, multiply): the rings that get kernels of their own.
#define GPU_RING_LIST(X)                                                                           \
    X(TYPE_FP32, TYPE_FP32, MONOID_PLUS, MULTIPLY_TIMES)                                           \
    X(TYPE_FP64, TYPE_FP64, MONOID_PLUS, MULTIPLY_TIMES)                                           \
    X(TYPE_INT32, TYPE_INT32, MONOID_PLUS, MULTIPLY_TIMES)                                         \
    X(TYPE_INT64, TYPE_INT64, MONOID_PLUS, MULTIPLY_TIMES)                                         \
    X(TYPE_FP32, TYPE_FP32, MONOID_MIN, MULTIPLY_PLUS)                                             \
    X(TYPE_BOOL, TYPE_BOOL, MONOID_LOR, MULTIPLY_LAND)

// An operand that the multiply ignores is iso 1, which lets `times`, or for bools `land`, stand for
// `first`, `second` and `pair`.
inline Signature as_compiled(Signature signature) {
    Multiply &multiply = signature.semiring.multiply;
    if (multiply == MULTIPLY_TIMES || multiply == MULTIPLY_FIRST || multiply == MULTIPLY_SECOND ||
        multiply == MULTIPLY_PAIR) {
        multiply = signature.first == TYPE_BOOL ? MULTIPLY_LAND : MULTIPLY_TIMES;
    }
    return signature;
}

// Whether its operators are fixed in its code, as those of one's own always are.
inline bool gpu_has_compiled(Signature signature) {
#define TRY_RING(input, output, monoid, multiply)                                                  \
    if (signature_is(as_compiled(signature), monoid, multiply, input, output)) {                   \
        return true;                                                                               \
    }
    GPU_RING_LIST(TRY_RING)
#undef TRY_RING
    return semiring_needs_own_kernel(signature.semiring);
}

RingParameters ring_parameters(const Semiring &semiring);

// It launches nothing if it could not be had, since the run has then failed.
template <class Pointer> struct RingKernel {
    Pointer function;
    RingParameters parameters;
    HeldModule module; // Null if it is compiled in.

    template <class... Arguments> bool launch(Run *run, Grid grid, Arguments... arguments) const {
        return ::launch(run, grid, function, parameters, arguments...);
    }
};

template <class R> struct RingTag { using Tagged = R; };

// Gives a kernel template's instance for a ring, which it calls R. All have one type.
#define INSTANCE(...)                                                                              \
    [](auto tag) {                                                                                 \
        using R = typename decltype(tag)::Tagged;                                                  \
        return instance_pointer(__VA_ARGS__);                                                      \
    }

template <class... Parameters> auto instance_pointer(void (*kernel)(Parameters...)) {
    return kernel;
}

template <class Instance>
using InstancePointer =
    decltype(std::declval<Instance>()(RingTag<BuiltInRing<TYPE_BOOL, TYPE_BOOL>>{}));

// Waits for it to be compiled, if the scheduler did not foresee it.
template <class Pointer>
RingKernel<Pointer> run_time_kernel(Run *run, KernelTemplate name, const Signature &signature) {
    HeldModule module = await_module(run, name, signature);
    auto function = reinterpret_cast<Pointer>(module ? module_kernel(*module) : nullptr);
    return {function, ring_parameters(signature.semiring), std::move(module)};
}

// For a kernel whose time does not go on the arithmetic, so that the generic rings serve.
template <class Instance, class Pointer = InstancePointer<Instance>>
RingKernel<Pointer> generic_kernel(Run *run, KernelTemplate name, const Signature &signature,
                                   Instance instance) {
    if (signature_has_generic_ring(signature)) {
#define TRY_RING(input_type, output_type)                                                          \
    if (signature.first == (input_type) && signature.output == (output_type)) {                    \
        return {instance(RingTag<BuiltInRing<input_type, output_type>>{}),                         \
                ring_parameters(signature.semiring), nullptr};                                     \
    }
        GENERIC_RING_LIST(TRY_RING)
#undef TRY_RING
    }
    return run_time_kernel<Pointer>(run, name, signature);
}

template <class Instance, class Pointer = InstancePointer<Instance>>
RingKernel<Pointer> ring_kernel(Run *run, KernelTemplate name, const Signature &signature,
                                Instance instance) {
#define TRY_RING(input, output, monoid, multiply)                                                  \
    if (signature_is(as_compiled(signature), monoid, multiply, input, output)) {                   \
        return {instance(RingTag<BuiltInRing<input, output, monoid, multiply>>{}),                 \
                ring_parameters(signature.semiring), nullptr};                                     \
    }
    GPU_RING_LIST(TRY_RING)
#undef TRY_RING
    return generic_kernel(run, name, signature, instance);
}

// For a kernel that only adds. Every built-in monoid is compiled in, for every type.
template <class Instance, class Pointer = InstancePointer<Instance>>
RingKernel<Pointer> sums_kernel(Run *run, KernelTemplate name, const Signature &signature,
                                Instance instance) {
    const Semiring &semiring = signature.semiring;
#define TRY_RING(input, type, fixed_monoid, multiply)                                              \
    if (signature.output == (type) && semiring.monoid == (fixed_monoid)) {                         \
        return {instance(RingTag<BuiltInSums<type, fixed_monoid>>{}), ring_parameters(semiring),   \
                nullptr};                                                                          \
    }
    GPU_RING_LIST(TRY_RING)
#undef TRY_RING
#define TRY_TYPE(type, ...)                                                                        \
    if (signature.output == (type) && semiring.monoid != MONOID_OWN) {                             \
        return {instance(RingTag<BuiltInSums<type>>{}), ring_parameters(semiring), nullptr};       \
    }
    NUMBER_TYPE_LIST(TRY_TYPE)
#undef TRY_TYPE
    return run_time_kernel<Pointer>(run, name, signature);
}

// The size of a template's instance that depends on nothing but the size of its value.
template <template <class> class Holder> size_t size_holding(Type type) {
    switch (type_size(type)) {
    case sizeof(uint8_t):
        return sizeof(Holder<uint8_t>);
    case sizeof(uint16_t):
        return sizeof(Holder<uint16_t>);
    case sizeof(uint32_t):
        return sizeof(Holder<uint32_t>);
    case sizeof(uint64_t):
        return sizeof(Holder<uint64_t>);
    default:
        return sizeof(Holder<RecordBytes>);
    }
}
