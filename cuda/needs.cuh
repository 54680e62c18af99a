// Which run-time kernels a job's needs come to.
#pragma once

#include "cuda/compiler/compiler.cuh"

extern const Compiler CUDA_COMPILER;
