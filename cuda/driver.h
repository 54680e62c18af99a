/* The GPU back end's one entry point. */
#pragma once

#include "engine/device/driver.h"

/* NULL in a build without CUDA. */
const Driver *cuda_driver(void);
