/* Linked in place of the GPU back end when there is no nvcc. */
#include "cuda/driver.h"

const Driver *cuda_driver(void) {
    return NULL;
}
