#pragma once

#include <cub/util_type.cuh>

namespace cub {

struct DeviceScan {
    /* As in CUB, the sum is kept in the input's type, however wide the output is. */
    template <class In, class Out, class Count>
    static cudaError_t ExclusiveSum(void *scratch, size_t &scratch_bytes, In *input, Out *output,
                                    Count count, cudaStream_t = nullptr) {
        return sim::with_scratch(scratch, scratch_bytes, count, [&] {
            sim::require_device_memory(input, count * sizeof(In), "a scan's input");
            sim::require_device_memory(output, count * sizeof(Out), "a scan's output");
            decltype(+*input) sum = 0;
            for (Count i = 0; i < count; i++) {
                auto value = input[i];
                output[i] = sum;
                sum += value;
            }
        });
    }

    template <class T, class Count, class = std::enable_if_t<std::is_integral_v<Count>>>
    static cudaError_t ExclusiveSum(void *scratch, size_t &scratch_bytes, T *data, Count count,
                                    cudaStream_t stream = nullptr) {
        return ExclusiveSum(scratch, scratch_bytes, data, data, count, stream);
    }
};

} // namespace cub
