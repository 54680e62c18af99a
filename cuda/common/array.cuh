// Owners of device memory and matrices, which release them on every path out of a function.
#pragma once

#include <memory>

#include "cuda/common/launch.cuh"

struct ReleaseBuffer {
    void operator()(Buffer *buffer) const {
        buffer_release(buffer);
    }
};

struct ReleaseMatrix {
    void operator()(Matrix *matrix) const {
        matrix_release(matrix);
    }
};

using OwnedBuffer = std::unique_ptr<Buffer, ReleaseBuffer>;
using OwnedMatrix = std::unique_ptr<Matrix, ReleaseMatrix>;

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

template <class T> T *allocate(Run *run, Matrix *matrix, Component component, uint64_t count) {
    return matrix && ok(run)
               ? static_cast<T *>(matrix_allocate(run, matrix, component, count, sizeof(T)))
               : nullptr;
}

// A value for each of the matrix's slots.
inline void *allocate_values(Run *run, Matrix *matrix) {
    return matrix && ok(run) ? matrix_allocate(run, matrix, COMPONENT_VALUES, matrix_slots(matrix),
                                               type_size(matrix->type))
                             : nullptr;
}

// What a back-end entry returns: the matrix, unless any step has failed.
inline Matrix *finished(Run *run, OwnedMatrix &matrix) {
    return ok(run) ? matrix.release() : nullptr;
}
