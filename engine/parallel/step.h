/* A step is what an algorithm cannot say in algebra, or says many times more slowly. It is written
 * once, in a *_steps.cc file over the parallel layer, and compiled for each back end. README.md in
 * this folder describes the layer.
 *
 * Unless a step says otherwise, its matrices are square and FORMAT_SPARSE with at least one row,
 * and its plain pointers are addresses on the run's device, with an item for each vertex. A step
 * may leave work queued on the stream. */
#pragma once

#include "engine/parallel/partition.h"

/* How many vertices of independent walks a GPU takes at once. At some 20 bytes each, it is about
 * what the L2 cache holds. */
enum { GPU_BATCH_VERTICES = 1 << 21 };

/* The first parameter is the run. A build with no CUDA has no GPU's version, and never calls it. */
#define DECLARE_STEP(name, ...)                                                                    \
    bool name##_on_cpu(__VA_ARGS__);                                                               \
    __attribute__((weak)) bool name##_on_gpu(__VA_ARGS__)

#define RUN_STEP(name, run, ...)                                                                   \
    (device_is_cpu((run)->device) ? name##_on_cpu : name##_on_gpu)(run, __VA_ARGS__)
