// The parallel layer's sorts and compaction, on CUDA: see engine/parallel/README.md. They are those
// of cuda/common.
#pragma once

#include "cuda/common/marks.cuh"
#include "cuda/parallel/loops.h"
