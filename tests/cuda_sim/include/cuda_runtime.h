/* A stand-in for the CUDA runtime, with which g++ compiles the .cu files and runs their kernels on
 * the CPU. tests/cuda_sim/README.md says what it checks and what it cannot. */
#pragma once

#include "sim/atomics.h"
#include "sim/collectives.h"
#include "sim/intrinsics.h"
#include "sim/language.h"
#include "sim/launch.h"
#include "sim/managed.h"
#include "sim/peers.h"
#include "sim/runtime.h"
