/* A job whose operands are .npy files, as in x=@x.npy, travels as a multipart form. */
#pragma once

#include <curl/curl.h>
#include <jansson.h>

#include "clients/cli/invocation.h"

/* Makes each such operand of the job name a part, and adds its path to `files` under that name. */
ExitCode form_take_files(json_t *job, json_t *schemas, json_t *files);

/* Free it with curl_mime_free, after the transfer. */
curl_mime *form_create(CURL *curl, const char *job, json_t *files);
