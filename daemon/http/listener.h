/* The socket that the daemon serves on. */
#pragma once

#include "daemon/process/config.h"

typedef struct {
    int descriptor; /* Bound, but not listening yet. */
    bool is_loopback;
    char url[320]; /* With the real port. */
} Listener;

/* Refuses an address beyond loopback, unless there is a token or --allow-anonymous. */
bool listener_bind(Listener *listener, const Config *config, Error *error);
