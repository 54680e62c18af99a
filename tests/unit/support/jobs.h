/* Jobs as a request would write them. */
#pragma once

#include "proto/request/request.h"

/* The text is JSON with single quotes. It finds `graphs`, which end with NULL, under the names "g",
 * "h" and so on. The job lasts until request_free. Aborts if the text is not a job. */
Job parse_job(Request *request, Engine *engine, Graph **graphs, const char *text);
