/* The event loop: it serves, keeps house, and winds down on a signal or a device's fault. */
#pragma once

#include "daemon/http/listener.h"
#include "daemon/service/service.h"

/* Returns once no work is left. False if it could not start, or a device's fault ended it. */
bool loop_run(Service *service, const Listener *listener, Error *error);
