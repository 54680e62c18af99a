/* Linked in place of the GPU back end when there is no nvcc. */
#include "cuda/backend.h"

const Backend *cuda_backend(void) {
    return NULL;
}
