// Making a matrix, which is released on every path out of a function that does not finish it.
#pragma once

#include <memory>

#include "cuda/common/launch.cuh"

struct ReleaseMatrix {
    void operator()(Matrix *matrix) const {
        matrix_release(matrix);
    }
};

using OwnedMatrix = std::unique_ptr<Matrix, ReleaseMatrix>;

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
