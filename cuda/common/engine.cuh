// The engine's C types, for CUDA code.
#pragma once

#include <cuda_runtime.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#include "engine/algebra/ring.h"

extern "C" {
#include "engine/algebra/arithmetic.h"
#include "engine/backend/backend.h"
#include "engine/device/memory.h"
#include "engine/matrix/derived.h"
}
