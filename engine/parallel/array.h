// Memory on the run's device, for C++. Everything here does nothing once the run has failed.
#pragma once

#include <math.h>
#include <pthread.h>

#include <memory>

#include "engine/algebra/ring.h"
#include "engine/parallel/values.h"

extern "C" {
#include "engine/backend/backend.h"
}

inline bool ok(const Run *run) {
    return !failed(&run->error);
}

inline bool fill_bytes(Run *run, void *memory, int byte, uint64_t bytes) {
    return ok(run) && run->device->backend->fill(run, memory, byte, bytes);
}

// Waits for the stream and reads one value. Zero if the run has failed.
template <class T> T read_back(Run *run, const T *on_device) {
    T value = {};
    return ok(run) && copy_to_host(run, &value, on_device, sizeof value) ? value : T{};
}

struct ReleaseBuffer {
    void operator()(Buffer *buffer) const {
        buffer_release(buffer);
    }
};

using OwnedBuffer = std::unique_ptr<Buffer, ReleaseBuffer>;

// A private buffer with a type. If it cannot be allocated the run has failed and data() is null.
// Device lambdas capture data(), never the array.
template <class T> class Array {
  public:
    Array() = default;

    Array(Run *run, uint64_t count)
        : buffer_(ok(run) ? buffer_create(run, count, sizeof(T)) : nullptr), count_(count) {
    }

    static Array filled_with_byte(Run *run, uint64_t count, int byte) {
        Array array(run, count);
        fill_bytes(run, array.data(), byte, count * sizeof(T));
        return array;
    }

    static Array zeroed(Run *run, uint64_t count) {
        return filled_with_byte(run, count, 0);
    }

    T *data() const {
        return buffer_ ? static_cast<T *>(buffer_data(buffer_.get())) : nullptr;
    }

    uint64_t size() const {
        return count_;
    }

    Buffer *buffer() const {
        return buffer_.get();
    }

    // Hands the reference to a matrix or a plan.
    Buffer *release() {
        return buffer_.release();
    }

  private:
    OwnedBuffer buffer_;
    uint64_t count_ = 0;
};

// A buffer's address on the run's device, or null if the run has failed.
template <class T> const T *read_as(Run *run, Buffer *buffer) {
    return buffer && ok(run) ? static_cast<const T *>(buffer_read(run, buffer)) : nullptr;
}

// Empty if the run has failed.
inline View view_of(Run *run, Matrix *matrix, int reads) {
    View view = {};
    return matrix && ok(run) && matrix_view(run, matrix, reads, &view) ? view : View{};
}

// A dense vector of type T, in which an absent entry is zero.
template <class T> struct DenseNumbers {
    Values<T> values;
    const uint8_t *present;

    explicit DenseNumbers(const View &view) : values(view), present(view.bitmap) {
    }

    HOST_DEVICE T operator[](uint64_t i) const {
        T value = values[i];
        return !present || present[i] ? value : 0;
    }
};

// Of memory that no thread writes meanwhile.
template <class T> HOST_DEVICE T read_only(const T *address) {
#ifdef __CUDA_ARCH__
    return __ldg(address);
#else
    return *address;
#endif
}
