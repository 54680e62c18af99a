/* A request with an Idempotency-Key is handled once, and its repeats get the same job or reply. */
#pragma once

#include "daemon/http/call.h"

/* In place of the route's handler, once the whole body has been read into the call's digest. For a
 * repeat of a job, the handler still runs, and finds call->job set. */
bool handle_once(Call *call);
