/* Sizing the engine to this machine. */
#pragma once

#include "daemon/process/config.h"
#include "daemon/process/log.h"

/* An engine with the configured devices, calibrated. */
Engine *node_open_engine(const Config *config, const Log *log, Error *error);
