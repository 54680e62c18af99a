/* The GPU back end's one entry point. */
#pragma once

#include "engine/device/backend.h"

/* NULL in a build without CUDA. */
const Backend *cuda_backend(void);
