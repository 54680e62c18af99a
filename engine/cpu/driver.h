/* The CPU's one entry point. */
#pragma once

#include "engine/device/driver.h"

/* Serves the host, and CPU ranks. */
const Driver *cpu_driver(void);
