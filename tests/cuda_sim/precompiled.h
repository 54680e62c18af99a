/* What nearly every file that is compiled for the stand-in includes. */
#include <cuda_runtime.h>

#include <memory>
